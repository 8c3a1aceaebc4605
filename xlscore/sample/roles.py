"""Which columns are predictors, and why each of the others is left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample import age, names
from xlscore.sample.identifiers import is_identifier
from xlscore.sample.one_hot import Group, find_groups, is_binary
from xlscore.sample.sample import Predictor
from xlscore.sample.shaping import BY_COLUMN, MOST_CATEGORIES, holds_categories, shaped
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

IDENTIFIER = "an identifier"
EXCLUDED = "excluded"
DATE = "a date"
LIKE_WEIGHTS = "named like row weights, which the option weight would use"

_DATE_WORDS = {"date", "datum", "fecha", "dt", "dob", "opened", "issued", "applied", "timestamp"}
_ASKING_FOR = ("include", "categorical", "keep", "edges", "groups", "monotone", "order")


@dataclass(frozen=True)
class Roles:
    predictors: tuple[Predictor, ...]
    left_out: Mapping[str, str]
    """What each other column, or excluded group of columns, is."""


def find_roles(
    table: Table, options: Options, taken: Mapping[str, str], is_good: Flags, amounts: Collection[str]
) -> Roles:
    """``taken`` gives the columns whose role is known already, such as the outcome; the costs read ``amounts``."""
    excluded = set(map(fold, options.exclude))
    wanted = {fold(name) for option in _ASKING_FOR for name in getattr(options, option)}
    left_out = {column.name: EXCLUDED for column in table.columns if fold(column.name) in excluded} | dict(
        taken
    )
    candidates = [column for column in table.columns if column.name not in left_out]
    groups = {column.name: group for group in find_groups(candidates) for column in group.columns}
    lone = [column for column in candidates if column.name not in groups]
    trusted = wanted | set(map(fold, amounts))
    for column in lone:
        if why := _useless(column) or (fold(column.name) not in trusted and _suspect(column, table, is_good)):
            left_out[column.name] = why
    lone = sorted((c for c in lone if c.name not in left_out), key=lambda c: fold(c.name) not in trusted)
    left_out |= {
        name: f'a copy of "{first}"' for name, first in _copies(lone).items() if fold(name) not in wanted
    }

    predictors = []
    for column in candidates:
        if group := groups.get(column.name):
            if fold(group.name) in excluded:
                left_out[group.name] = EXCLUDED
            elif column is group.columns[0]:
                members = tuple(member.name for member in group.columns)
                predictors.append(Predictor(group.name, "group", members, has_rest=group.has_rest))
        elif column.name not in left_out:
            predictors.append(_predictor(column, options))
    _check_names(table, options, groups, taken)
    if not predictors:
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:10])
        raise InputError(
            f"no column is left to learn from: {reasons}. Add what was known of each customer, "
            "or name a column with the option include.",
            Place(table.name),
        )
    return Roles(
        tuple(_with_seniors(shaped(p, table, options), table, options) for p in predictors), left_out
    )


def _with_seniors(predictor: Predictor, table: Table, options: Options) -> Predictor:
    if fold(predictor.name) in map(fold, options.include):
        return predictor
    if predictor.kind == "group":
        if not (age.is_named_age(predictor.name) or all(map(age.is_named_age, predictor.columns))):
            return predictor
        columns = predictor.columns
        return replace(predictor, seniors=age.seniors_among_bands(columns, columns, predictor.has_rest))
    if not age.is_named_age(predictor.name):
        return predictor
    find = age.seniors_among_numbers if predictor.kind == "number" else age.seniors_among_categories
    return replace(predictor, seniors=find(table.column(predictor.name)))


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


def _predictor(column: Column, options: Options) -> Predictor:
    is_category = (
        holds_categories(column) or is_binary(column) or fold(column.name) in map(fold, options.categorical)
    )
    # The option include says that they are numbers after all.
    is_code = not is_category and _holds_codes(column) and fold(column.name) not in map(fold, options.include)
    is_category |= is_code and not (_is_nested(column) or _are_too_many(column))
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
    for option in ("exclude", "include", "categorical", "keep", *BY_COLUMN):
        for name in getattr(options, option):
            if fold(name) in known:
                continue
            column = table.column(name, f"for the option {option}")
            if column.name in groups and option != "include":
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
    if _holds_serials(column) or _is_named_date(column, 19e6, 21e6):
        return DATE
    if names.is_weight(column.name) and column.kind == "number" and len(np.unique(column.numbers)) <= 10:
        return LIKE_WEIGHTS
    is_code = _holds_codes(column) and not names.is_owner(column.name)
    if is_code and _is_nested(column):
        return None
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
    if column.kind != "number" or not names.is_code(column.name, 0) or (column.numbers % 1 > 0).any():
        return False
    return names.is_code(column.name, len(column.categories.keys))


def _is_nested(column: Column) -> bool:
    return names.is_nested_code(column.name) and len(column.categories.keys) > 20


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
