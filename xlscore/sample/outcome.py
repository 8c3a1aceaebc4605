"""The outcome: its column or its condition, and which rows are bad, good or neither."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.errors import InputError, Note, Place, XlscoreError
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.language.expression import check, holds, negated, parse_condition, strangers
from xlscore.sample.outcome_column import counts_of, find_column, listed
from xlscore.sample.sample import Outcome
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, key_number

MOST_CLASSES = 20
MOST_STATUSES = 50
RARE = 0.4
UNKNOWN = -1
IGNORED = -2
YOUNG = -3


@dataclass(frozen=True)
class Status:
    value: str
    rows: int
    role: str
    """Either good, bad or ignore, or "" while that is open."""


def outcome_column(table: Table, options: Options) -> Column:
    return find_column(table, options, {*options.exclude, options.cost or "", options.date or ""})[0]


def statuses(table: Table, options: Options) -> list[Status]:
    """The outcome column's values, the commonest first. There are none if no column can be the outcome."""
    try:
        column = outcome_column(table, options)
    except XlscoreError:
        return []
    counts = counts_of(column)
    if len(counts) > MOST_STATUSES:
        return []
    roles = dict.fromkeys(map(category_key, options.ignored_values), "ignore")
    bad = options.bad_values
    rated = {value: count for value, count in counts.items() if category_key(value) not in roles}
    if not bad and len(rated) == 2:
        bad = _bad_values(column, rated)[0]
    roles |= dict.fromkeys(map(category_key, bad), "bad")
    others = "good" if bad and (len(counts) == 2 or options.bad_values) else ""
    return [
        Status(value, counts[value], roles.get(category_key(value), others))
        for value in sorted(counts, key=lambda value: -counts[value])
    ]


def find_outcome(
    table: Table, options: Options, taken: Collection[str], whole: Table
) -> tuple[Outcome, list[Note]]:
    """``taken`` are the columns that have another role. ``whole`` has the rows that a filter has left out too."""
    if options.bad_if and not (options.label or options.bad_values or options.ignored_values):
        return _by_condition(table, Outcome("", ("bad", "good"), condition=options.bad_if), [])
    column, notes = find_column(table, options, taken)
    place = table.place(column)
    bad = _spelled(whole, whole.column(column.name), "bad", options.bad_values)
    ignored = _spelled(whole, whole.column(column.name), "ignore", options.ignored_values)
    both = [value for value in bad if value in ignored]
    if both:
        raise InputError(f'"{both[0]}" is in the options bad and ignore. Take it out of one.', place)
    if options.bad_if:
        return _by_condition(
            table, Outcome(column.name, ("bad", "good"), True, bad, (), ignored, options.bad_if), notes
        )

    outcome, more = _by_values(table, column, bad, ignored, options)
    return outcome, notes + more


def _by_values(
    table: Table, column: Column, bad: tuple[str, ...], ignored: tuple[str, ...], options: Options
) -> tuple[Outcome, list[Note]]:
    """``bad`` and ``ignored`` are the values that the options name. Without any that are bad, one is looked for."""
    counts = {value: count for value, count in counts_of(column).items() if value not in ignored}
    is_several, place = options.method == "dipol" and len(bad) < 2, table.place(column)
    if ignored and len(counts) < 2:
        raise InputError(
            f'the option ignore leaves "{column.name}" without good or bad customers. Shorten it.', place
        )
    if is_several:
        most_values = MOST_CLASSES
    elif bad:
        most_values = MOST_STATUSES
    else:
        most_values = 2
    if not 2 <= len(counts) <= most_values:
        raise _not_two_values(table, column, counts, is_guess=not options.label)
    why = ""
    if not bad:
        bad, why = _bad_values(column, counts)
    good = tuple(value for value in counts if value not in bad)
    _require_bad_and_good(column.name, counts, bad, good, place)
    classes = (*bad, *good) if is_several or len(bad + good) == 2 else ("bad", "good")
    outcome = Outcome(column.name, classes, bool(bad), bad, good, ignored)
    which_is_bad = f" A bad customer is {_either(bad)}{why}." if bad else ""
    note = Note(f'the outcome is "{column.name}": {listed(counts)}.{which_is_bad}', place)
    return outcome, [note, *_doubtful_goods(outcome, place)]


def _require_bad_and_good(
    name: str, counts: dict[str, int], bad: tuple[str, ...], good: tuple[str, ...], place: Place
) -> None:
    if not bad and len(counts) == 2:
        raise InputError(
            f'"{name}" holds {listed(counts)}, and neither is rare enough to be taken for the bad '
            "customers. Name their value with the option bad.",
            place,
        )
    if bad and not counts.keys() & set(bad):
        raise InputError("no bad customer meets the option where. Widen it, or clear it.", place)
    if not good:
        raise InputError(
            f'every value of "{name}" is bad or ignored. Leave one for the good customers.', place
        )


def _doubtful_goods(outcome: Outcome, place: Place) -> list[Note]:
    """Whether a loan that is still running, or late, is good is for the analyst to say."""
    good = outcome.good
    if (
        not outcome.is_binary
        or len(good) < 2
        or outcome.ignored
        or all(names.verdict(v) == "good" for v in good)
    ):
        return []
    message = (
        f"a good customer is {_either(good)}. Values that are neither good nor bad go in the option ignore."
    )
    return [Note(message, place, "warning")]


def read_labels(table: Table, outcome: Outcome) -> Ints:
    """Each row's class; `UNKNOWN` where the outcome is blank, and `IGNORED` where it is indeterminate."""
    if not outcome.condition:
        return _labels_by_value(table, outcome)
    condition = parse_condition(outcome.condition, "bad_if")
    check(condition, table, "bad_if")
    labels = np.where(holds(condition, table), 0, np.where(holds(negated(condition), table), 1, UNKNOWN))
    labels[_has_value(table, outcome, outcome.bad)] = 0
    labels[_has_value(table, outcome, outcome.ignored) & (labels != 0)] = IGNORED
    return labels.astype(np.int8)


def _has_value(table: Table, outcome: Outcome, values: tuple[str, ...]) -> Flags:
    if not values:
        return np.zeros(len(table), dtype=bool)
    keys, categories = (
        set(map(category_key, values)),
        table.column(outcome.column, "for the outcome").categories,
    )
    return np.array([*(key in keys for key in categories.keys), False])[categories.codes]


def _labels_by_value(table: Table, outcome: Outcome) -> Ints:
    column = table.column(outcome.column, "for the outcome")
    values = {name: label for label, name in enumerate(outcome.classes)}
    if outcome.is_binary and outcome.bad:
        values = dict.fromkeys(outcome.bad, 0) | dict.fromkeys(outcome.good, 1)
    is_numeric = all(key_number(category_key(value)) is not None for value in values)
    values |= dict.fromkeys(outcome.ignored, IGNORED)
    index = {category_key(value): label for value, label in values.items()}
    categories = column.categories
    for code, key in enumerate(categories.keys):
        if key not in index and not (is_numeric and key in BLANK_WORDS):
            raise InputError(
                f'the outcome is "{categories.labels[code]}", which the training table does not have. '
                f"Enter one of {', '.join(values)}, leave it blank, or name it in the option ignore.",
                table.place(column, int(np.argmax(categories.codes == code))),
            )
    lookup = [*(index.get(key, UNKNOWN) for key in categories.keys), UNKNOWN]
    return np.array(lookup, dtype=np.int8)[categories.codes]


def _by_condition(table: Table, outcome: Outcome, notes: list[Note]) -> tuple[Outcome, list[Note]]:
    labels = read_labels(table, outcome)
    bad, good = np.count_nonzero(labels == 0), np.count_nonzero(labels == 1)
    stranger = next(strangers(parse_condition(outcome.condition, "bad_if"), table), None)
    if stranger:
        column, value = stranger
        message = f'the option bad_if has "{value}", but "{column.name}" holds {listed(counts_of(column))}.'
        if not (bad and good):
            raise InputError(f"{message} Use one of those.", table.place(column))
        notes.append(Note(f"{message} Check the spelling.", table.place(column), "warning"))
    if not (bad and good):
        blanks = (
            " A blank in one of its columns leaves a row's outcome open." if (labels == UNKNOWN).any() else ""
        )
        raise InputError(
            f'the option bad_if is "{outcome.condition}", which makes no row {"good" if bad else "bad"}. '
            f"Change it so that there are both good and bad customers.{blanks}"
        )
    also = f', or "{outcome.column}" is {_either(outcome.bad)}' if outcome.bad else ""
    return outcome, [
        *notes,
        Note(f"a customer is bad if {outcome.condition}{also}: {bad:,} bad, {good:,} good."),
    ]


def _spelled(table: Table, column: Column, option: str, given: tuple[str, ...]) -> tuple[str, ...]:
    """The values of an option as the column spells them."""
    by_key = {category_key(value): value for value in column.categories.labels}
    if column.shows_labels:  # A labelled value may be named by its code.
        by_key = {category_key(code): label for code, label in column.labels.items()} | by_key
    whole = category_key("; ".join(given))
    if whole in by_key:
        return (by_key[whole],)
    for value in given:
        if category_key(value) not in by_key:
            raise InputError(
                f'the option {option} has "{value}", but "{column.name}" holds {listed(counts_of(column), 12)}. '
                "Use those, with semicolons between several.",
                table.place(column),
            )
    return tuple(dict.fromkeys(by_key[category_key(value)] for value in given))


def _bad_values(column: Column, counts: dict[str, int]) -> tuple[tuple[str, ...], str]:
    """The one value that is plainly bad, if there is one, and why it was chosen."""
    if named := tuple(value for value in counts if category_key(value) == "bad"):
        return named, ""
    if len(counts) > 2:
        return (), ""
    first, second = (names.verdict(value, column.name) for value in counts)
    if first != second and "open" not in (first, second):
        is_second_bad = second == "bad" or first == "good"
        return (list(counts)[1 if is_second_bad else 0],), ""
    rarer = min(counts, key=lambda value: counts[value])
    if counts[rarer] >= RARE * sum(counts.values()):
        return (), ""
    return (rarer,), ", the rarer value; if that is wrong, set the option bad"


def _either(values: tuple[str, ...]) -> str:
    return " or ".join(f'"{value}"' for value in values)


def _not_two_values(table: Table, column: Column, counts: dict[str, int], is_guess: bool) -> InputError:
    is_guess &= not names.is_outcome(column.name) and not any(
        names.verdict(v) == "bad" for v in list(counts)[:50]
    )
    subject = f'the last column, "{column.name}",' if is_guess else f'the outcome "{column.name}"'
    place = table.place(column)
    if not counts:
        cause, remedy = "is blank in every row", "Enter the outcomes"
    elif len(counts) == 1:
        cause, remedy = f"has only the value {listed(counts)}", "Add both good and bad customers"
    else:
        cause = f"has {len(counts):,} values where an outcome needs two: {listed(counts)}"
        remedy = f"Say which rows are bad with the option bad_if, such as [{column.name}] >= 90"
        if len(counts) <= MOST_STATUSES:
            remedy = (
                "Name the bad ones with the option bad, and any that are neither good nor bad with ignore"
            )
            likely = {
                kind: "; ".join(v for v in counts if names.verdict(v) == kind) for kind in ("bad", "open")
            }
            if likely["bad"]:
                ignore = f' and ignore "{likely["open"]}"' if likely["open"] else ""
                remedy += f' (perhaps bad "{likely["bad"]}"{ignore})'
            if len(counts) <= MOST_CLASSES:
                remedy += ", or use the method dipol for several classes"
            rarest = column.categories.labels.index(min(counts, key=lambda value: counts[value]))
            place = table.place(column, int(np.argmax(column.categories.codes == rarest)))
    if is_guess:
        head = table.take(np.arange(min(len(table), 5000)))
        candidates = [f'"{other.name}"' for other in head.columns if len(counts_of(other)) == 2]
        remedy += ", or name the outcome column with the option label"
        if 0 < len(candidates) <= 8:
            remedy += f" (with two values: {', '.join(candidates)})"
    return InputError(f"{subject} {cause}. {remedy}.", place)


def recorded_outcome(table: Table, options: Options, rated: Sequence[str] = ()) -> Outcome:
    """Of a later table, which may lack some values. Any but the ``rated`` ones, if they are known, is refused there."""
    bad, ignored = options.bad_values, options.ignored_values
    if options.bad_if:
        return Outcome(options.label or "", ("bad", "good"), True, bad, (), ignored, options.bad_if)
    if not (options.label and bad):
        raise InputError("the card does not record its outcome column. Set the options label and bad.")
    column = table.column(options.label, "for the outcome")
    if not set(map(category_key, bad)) <= set(map(category_key, rated)):
        rated = list(counts_of(column))
    others = set(map(category_key, (*bad, *ignored)))
    good = tuple(value for value in rated if category_key(value) not in others)
    classes = (*bad, *good) if len(bad) == len(good) == 1 else ("bad", "good")
    return Outcome(column.name, classes, True, bad, good, ignored)
