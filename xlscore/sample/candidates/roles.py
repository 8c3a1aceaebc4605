"""Which columns are predictors, and why each of the others is left out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xlscore.arrays import Flags, has_fractions
from xlscore.errors import InputError, Note, NoteCode, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.candidates.eligibility import find_barred, find_protected, why_protected, with_seniors
from xlscore.sample.candidates.identifiers import is_identifier
from xlscore.sample.candidates.one_hot import Group, find_groups, is_binary
from xlscore.sample.candidates.protected import AGE
from xlscore.sample.candidates.shaping import BY_COLUMN, MOST_CATEGORIES, holds_categories, shaped
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

IDENTIFIER = "an identifier"
EXCLUDED = "excluded"
DATE = "a date"
LIKE_WEIGHTS = "named like row weights, which the option weight would use"

_DATE_WORDS = {"date", "datum", "fecha", "dt", "dob", "opened", "issued", "applied", "timestamp"}
_ASKING_FOR = ("include", "categorical", "keep", "edges", "groups", "monotone", "order")
_FEW_CODES = 12


@dataclass(frozen=True)
class Roles:
    predictors: tuple[Predictor, ...]
    left_out: Mapping[str, str]
    """What each other column, or group of columns, is."""
    protected: Mapping[str, str]
    barred: Mapping[str, str]
    """What may not get points, and why. It is among the predictors only where the analyst has overruled that."""


def find_roles(
    sample: Sample,
    whole: Table,
    options: Options,
    taken: Mapping[str, str],
    amounts: Collection[str],
    sources: Mapping[str, Collection[str]] | None = None,
    on_card: Collection[str] = (),
) -> Roles:
    """Of a sample that has no predictors yet, and was drawn from the table ``whole``.

    ``taken`` gives the columns whose role is known already, such as the outcome. The costs read ``amounts``.
    ``sources`` gives the columns that each derived column reads. What is ``on_card`` already is not barred.
    """
    table = sample.table
    left_out = dict.fromkeys(_named(options.exclude, table.columns), EXCLUDED) | dict(taken)
    candidates = [column for column in table.columns if column.name not in left_out]
    groups = find_groups([column for column in candidates if column.name not in (sources or ())])
    group_of = {column.name: group for group in groups for column in group.columns}
    _check_names(table, options, group_of, taken)
    left_out |= dict.fromkeys(_named(options.exclude, groups), EXCLUDED)

    # Protected attributes come first, so that one is named as such even where it is free text too.
    protected = find_protected(
        [c for c in table.columns if c.name not in taken], groups, options, sources or {}
    )
    barred = {name: why_protected(kind) for name, kind in protected.items() if kind != AGE}
    overruled = _overruled((*options.include, *options.keep, *on_card), group_of)
    left_out = _without(barred, overruled) | left_out
    lone = [c for c in candidates if c.name not in group_of and c.name not in left_out]
    left_out |= _unusable(lone, sample, options, amounts)

    predictors = _predictors(candidates, group_of, left_out, options, barred)
    barred |= find_barred(sample, predictors, options, amounts, whole)
    left_out = _without(barred, overruled) | left_out
    predictors = [shaped(p, table, options) for p in predictors if p.name not in left_out]
    _require_some(predictors, left_out, table)
    return Roles(_with_rule_for_age(predictors, protected, table, options), left_out, protected, barred)


def _overruled(given: Collection[str], group_of: Mapping[str, Group]) -> set[str]:
    """Folded names. Naming one 0/1 column of a group names the group."""
    named = set(map(fold, given))
    return named | {fold(group.name) for column, group in group_of.items() if fold(column) in named}


def _with_rule_for_age(
    predictors: Sequence[Predictor], protected: Mapping[str, str], table: Table, options: Options
) -> tuple[Predictor, ...]:
    included = _named(options.include, predictors)
    return tuple(
        with_seniors(p, table) if protected.get(p.name) == AGE and p.name not in included else p
        for p in predictors
    )


def _without(reasons: Mapping[str, str], folded_names: Collection[str]) -> dict[str, str]:
    return {name: why for name, why in reasons.items() if fold(name) not in folded_names}


def _named(given: Collection[str], items: Iterable[Column | Group | Predictor]) -> list[str]:
    """The names of those that an option gives, as the table spells them."""
    folded = set(map(fold, given))
    return [item.name for item in items if fold(item.name) in folded]


def _unusable(
    columns: Sequence[Column], sample: Sample, options: Options, amounts: Collection[str]
) -> dict[str, str]:
    """Columns that are constant, identifiers, dates, free text or copies. An option that names one vouches for it."""
    wanted = {fold(name) for option in _ASKING_FOR for name in getattr(options, option)}
    trusted = wanted | set(map(fold, amounts))
    if sample.multiplicity is not None:  # In a table of counts, a category has only a row for each outcome.
        most = min(0.75 * len(sample), MOST_CATEGORIES)
        trusted |= {fold(c.name) for c in columns if c.kind == "text" and len(c.categories.keys) <= most}
    unusable = {}
    for column in columns:
        why = _useless(column)
        if not why and fold(column.name) not in trusted:
            why = _suspect(column, sample.table, sample.is_good)
        if why:
            unusable[column.name] = why
    # Of equal columns the first stays, unless a later one is trusted.
    usable = sorted((c for c in columns if c.name not in unusable), key=lambda c: fold(c.name) not in trusted)
    copies = {name: f'a copy of "{first}"' for name, first in _copies(usable).items()}
    return unusable | _without(copies, wanted)


def _predictors(
    columns: Sequence[Column],
    group_of: Mapping[str, Group],
    left_out: Collection[str],
    options: Options,
    protected: Collection[str],
) -> list[Predictor]:
    """In the table's order, a group at its first column."""
    predictors = []
    for column in columns:
        group = group_of.get(column.name)
        if group and column is group.columns[0] and group.name not in left_out:
            members = tuple(member.name for member in group.columns)
            predictors.append(Predictor(group.name, "group", members, has_rest=group.has_rest))
        elif not group and column.name not in left_out:
            predictors.append(_predictor(column, options, column.name in protected))
    return predictors


def _require_some(predictors: Sequence[Predictor], left_out: Mapping[str, str], table: Table) -> None:
    if not predictors:
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:10])
        raise InputError(
            f"no column is left to learn from: {reasons}. Add what was known of each customer, "
            "or name a column with the option include.",
            Place(table.name),
        )


def role_notes(roles: Roles, table: Table, taken: Collection[str]) -> list[Note]:
    """On each column that is left out though no option says so, and each that an option has let on the card."""
    notes = []
    for name, why in roles.left_out.items():
        if (name not in taken and why != EXCLUDED) or why == "part of the outcome":
            remedy = " The option include brings it back." if name in roles.barred else ""
            column = table.find(name)
            place = table.place(column) if column else Place(table.name)
            level: Literal["info", "warning"] = "warning" if why == LIKE_WEIGHTS else "info"
            notes.append(Note(f'"{name}" is left out: it is {why}.{remedy}', place, level, NoteCode.LEFT_OUT))
    for predictor in roles.predictors:
        if why := roles.barred.get(predictor.name, ""):
            message = f'"{predictor.name}" may get points, as you asked, though it is {why}.'
            notes.append(Note(message, table.place(table.column(predictor.columns[0])), "warning"))
    return notes


def check_date(column: Column, table: Table) -> list[Note]:
    """The option date takes dates, years or numbered periods. An age or an amount would sort the loans otherwise."""
    if column.kind != "number" or names.is_time(column.name):
        return []
    if names.is_quantity(column.name):
        raise InputError(
            f'the option date names "{column.name}", which holds no dates, years or periods. '
            "Name the column that says when each loan was opened.",
            table.place(column),
        )
    message = f'"{column.name}" holds no dates. A higher number is taken for a later loan.'
    return [Note(message, table.place(column), "warning")] if (column.numbers < 1900).any() else []


def _predictor(column: Column, options: Options, is_protected: bool) -> Predictor:
    is_category = (
        holds_categories(column) or is_binary(column) or fold(column.name) in map(fold, options.categorical)
    )
    if is_protected:
        is_code = not is_category and len(column.categories.keys) <= _FEW_CODES
    else:  # The option include says that they are numbers after all.
        is_code = (
            not is_category and _holds_codes(column) and fold(column.name) not in map(fold, options.include)
        )
    is_category |= is_code and not _are_too_many(column)
    return Predictor(
        column.name,
        "category" if is_category else "number",
        (column.name,),
        is_date=_holds_serials(column),
        is_code=is_code,
    )


def _check_names(
    table: Table, options: Options, groups: Mapping[str, Group], taken: Mapping[str, str]
) -> None:
    known = {fold(group.name) for group in groups.values()}
    for option in ("exclude", "include", "protected", "categorical", "keep", *BY_COLUMN):
        for name in getattr(options, option):
            if fold(name) in known:
                continue
            column = table.column(name, f"for the option {option}")
            if column.name in groups and option not in ("include", "protected"):
                raise InputError(
                    f'the option {option} names "{name}", which is one bin of "{groups[column.name].name}". Name that.',
                    table.place(column),
                )
            if option == "keep" and column.name in taken:
                raise InputError(
                    f'the option keep names "{name}", which is {taken[column.name]}, and so no predictor. Clear it.',
                    table.place(column),
                )


def _useless(column: Column) -> str | None:
    if column.kind == "empty" or column.is_blank.all():
        return "empty"
    is_constant = (column.numbers == column.numbers[0]).all()
    if not is_constant and column.kind == "text":
        is_constant = len(column.categories.keys) == 1 and not column.is_blank.any()
    return "the same in every row" if is_constant else None


def _suspect(column: Column, table: Table, is_good: Flags) -> str | None:
    if _holds_serials(column) or _is_named_date(column, 19e6, 21e6):  # As in 20240131.
        return DATE
    if names.is_weight(column.name) and column.kind == "number" and len(np.unique(column.numbers)) <= 10:
        return LIKE_WEIGHTS
    is_code = _holds_codes(column) and not names.is_owner(column.name)
    if (is_code or holds_categories(column)) and _is_too_fine(column):
        return (
            f"a code with {len(column.categories.keys):,} different values, too many to learn each one's risk"
        )
    if (not is_code or names.is_key(column.name)) and is_identifier(column, table, is_good):
        return IDENTIFIER
    if (is_code or holds_categories(column)) and _are_too_many(column):
        what = "a code" if is_code else "a name or free text"
        return f"{what}, with {len(column.categories.keys):,} different values"
    return None


def _are_too_many(column: Column) -> bool:
    distinct, filled = len(column.categories.keys), np.count_nonzero(~column.is_blank)
    return bool(distinct > MOST_CATEGORIES or distinct > max(20, filled / 2) or distinct == filled >= 8)


def _holds_codes(column: Column) -> bool:
    if column.kind != "number" or not names.is_code(column.name, 0) or has_fractions(column.numbers):
        return False
    # The name may settle it however many values there are, and then they need no counting.
    return names.is_code(column.name, len(column.numbers)) or names.is_code(
        column.name, len(column.categories.keys)
    )


def _is_too_fine(column: Column) -> bool:
    """Postcodes and industry codes, of which new applicants would often have one that no loan had.

    That chance is the share of rows whose code occurs once (Good and Turing). Ranges would be no remedy: the step from
    one code to the next means nothing, and a card that rates streets stands in for origin.
    """
    if not names.is_nested_code(column.name) or len(column.categories.keys) <= 20:
        return False
    codes = column.categories.codes
    filled = codes[codes >= 0]
    share_alone = np.mean(np.bincount(filled)[filled] == 1)
    return _are_too_many(column) or bool(share_alone > 0.01)


def _holds_serials(column: Column) -> bool:
    """Dates, or under a name like a date's, Excel's serial numbers for 1927 to 2064."""
    return column.kind == "date" or _is_named_date(column, 1e4, 6e4)


def _is_named_date(column: Column, low: float, high: float) -> bool:
    words = names.words(column.name)
    if column.kind != "number" or not _DATE_WORDS & set(words) or "to" in words:  # Not "Paid to date".
        return False
    return not ((column.numbers <= low) | (column.numbers >= high)).any()


def _copies(columns: Sequence[Column]) -> dict[str, str]:
    """For each column that is the same as an earlier one in every row, that one's name."""
    copies: dict[str, str] = {}
    alike: dict[object, list[Column]] = {}
    for column in columns:
        keys = column.categories.keys if column.kind == "text" else ()
        cells = column.categories.codes if keys else column.numbers
        earlier = alike.setdefault((keys, cells[:: 1 + len(cells) // 500].tobytes()), [])
        for other in earlier:
            if np.array_equal(cells, other.categories.codes if keys else other.numbers, equal_nan=True):
                copies[column.name] = other.name
                break
        else:
            earlier.append(column)
    return copies
