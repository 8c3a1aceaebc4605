"""The outcome column, and which of its values is the bad one."""

from collections.abc import Collection

import numpy as np

from xlscore.arrays import Ints
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample.one_hot import find_groups
from xlscore.sample.sample import Outcome
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number

MOST_CLASSES = 20
RARE = 0.4
UNKNOWN = -1


def find_outcome(table: Table, options: Options, taken: Collection[str]) -> tuple[Outcome, list[Note]]:
    """``taken`` are the columns that have another role."""
    column = (
        table.column(options.label, "for the outcome") if options.label else _default_column(table, taken)
    )
    counts = _counts(column)
    most = MOST_CLASSES if options.method == "dipol" else 2
    if not 2 <= len(counts) <= most:
        raise _not_two_values(table, column, counts, is_guess=not options.label)

    bad, why = _bad_value(table, column, counts, options.bad)
    classes = sorted(counts, key=lambda value: value != bad)
    message = f'the outcome is "{column.name}": {_listed(counts)}.'
    if bad is not None:
        message += f' A bad customer is "{bad}"{why}.'
    return Outcome(column.name, tuple(classes), bad is not None), [Note(message, table.place(column))]


def read_labels(table: Table, outcome: Outcome) -> Ints:
    """Each row's class, or `UNKNOWN` where the outcome is blank."""
    column = table.column(outcome.column, "for the outcome")
    index = {category_key(name): label for label, name in enumerate(outcome.classes)}
    is_numeric = all(key_number(key) is not None for key in index)
    categories = column.categories
    for code, key in enumerate(categories.keys):
        if key not in index and not (is_numeric and key in BLANK_WORDS):
            raise InputError(
                f'the outcome is "{categories.labels[code]}", which the training table does not have. '
                f"Enter one of {', '.join(outcome.classes)}, or leave it blank.",
                table.place(column, int(np.argmax(categories.codes == code))),
            )
    lookup = [*(index.get(key, UNKNOWN) for key in categories.keys), UNKNOWN]
    return np.array(lookup, dtype=np.int8)[categories.codes]


def _default_column(table: Table, taken: Collection[str]) -> Column:
    columns = [column for column in table.columns if column.name not in taken] or list(table.columns)
    last = columns[-1]
    groups = find_groups(columns)
    if (
        not groups
        or last not in groups[-1].columns
        or (len(groups[-1].columns) == 2 and not groups[-1].is_named)
    ):
        return last
    # The last column is one attribute of a compound characteristic, so it cannot be the outcome.
    rated = [c for c in columns if c.kind == "text" and set(c.categories.keys) == {"good", "bad"}]
    if len(rated) == 1:
        return rated[0]
    raise InputError(
        f'the last column, "{last.name}", is part of the characteristic "{groups[-1].name}", so it is not the '
        "outcome. Name the outcome column with the option label.",
        table.place(last),
    )


def _counts(column: Column) -> dict[str, int]:
    categories = column.categories
    counts = np.bincount(categories.codes[categories.codes >= 0], minlength=len(categories.keys)).tolist()
    values = [key for key in categories.keys if key not in BLANK_WORDS]
    is_numeric = bool(values) and all(key_number(key) is not None for key in values)
    return {
        label: count
        for label, count in zip(categories.labels, counts, strict=True)
        if not (is_numeric and fold(label) in BLANK_WORDS)
    }


def _listed(counts: dict[str, int]) -> str:
    commonest = sorted(counts, key=lambda value: -counts[value])
    listed = ", ".join(f'"{value[:40]}" ({counts[value]:,})' for value in commonest[:6])
    return listed + (f" and {len(counts) - 6:,} more" if len(counts) > 6 else "")


def _not_two_values(table: Table, column: Column, counts: dict[str, int], is_guess: bool) -> InputError:
    subject = f'the last column, "{column.name}",' if is_guess else f'the outcome "{column.name}"'
    place = table.place(column)
    if not counts:
        cause, remedy = "is blank in every row", "Enter the outcomes"
    elif len(counts) == 1:
        cause, remedy = f"has only the value {_listed(counts)}", "Add both good and bad customers"
    else:
        cause = f"has {len(counts):,} values where an outcome needs two: {_listed(counts)}"
        remedy = "Make it good or bad in every row"
        if len(counts) <= MOST_CLASSES:
            remedy = "Correct or clear the others, or use the method dipol for several classes"
            rarest = column.categories.labels.index(min(counts, key=lambda value: counts[value]))
            place = table.place(column, int(np.argmax(column.categories.codes == rarest)))
    if is_guess:
        head = table.take(np.arange(min(len(table), 5000)))
        candidates = [f'"{other.name}"' for other in head.columns if len(_counts(other)) == 2]
        remedy += ", or name the outcome column with the option label"
        if 0 < len(candidates) <= 8:
            remedy += f" (with two values: {', '.join(candidates)})"
    return InputError(f"{subject} {cause}. {remedy}.", place)


def _bad_value(
    table: Table, column: Column, counts: dict[str, int], given: str | None
) -> tuple[str | None, str]:
    """The value, and why it was chosen."""
    by_key = {category_key(value): value for value in counts}
    place: Place = table.place(column)
    if given is not None:
        if category_key(given) not in by_key:
            raise InputError(
                f'the option bad is "{given}", but "{column.name}" holds {_listed(counts)}. Use one of those.',
                place,
            )
        return by_key[category_key(given)], ""
    if "bad" in by_key:
        return by_key["bad"], ""
    if len(counts) > 2:
        return None, ""
    if "good" in by_key:
        return next(value for key, value in by_key.items() if key != "good"), ""
    rarer = min(counts, key=lambda value: counts[value])
    if counts[rarer] >= RARE * sum(counts.values()):
        raise InputError(
            f'"{column.name}" holds {_listed(counts)}, and neither is rare enough to be taken for the bad '
            "customers. Name their value with the option bad.",
            place,
        )
    return rarer, ", the rarer value; if that is wrong, set the option bad"
