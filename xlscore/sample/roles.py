"""Which columns are predictors, and why each of the others is left out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import InputError, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.one_hot import find_groups, is_binary
from xlscore.sample.sample import Kind, Predictor
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, key_number

MOST_CATEGORIES = 1_000
_FEW_CODES = 20
IDENTIFIER = "an identifier"
EXCLUDED = "excluded"

_KEY_WORDS = set(names.words("id no nr num number nummer key ref reference code obs index #"))
_DATE_WORDS = {"date", "datum", "fecha", "dt", "dob", "opened", "issued", "applied", "timestamp"}
_KEY_NAMES = {"customer", "client", "account", "applicant", "application", "contract", "row", "case", "acct"}


@dataclass(frozen=True)
class Roles:
    predictors: tuple[Predictor, ...]
    left_out: Mapping[str, str]
    """What each other column, or excluded group of columns, is."""


def find_roles(table: Table, options: Options, taken: Mapping[str, str]) -> Roles:
    """``taken`` gives the columns whose role is known already, such as the outcome."""
    excluded = set(map(fold, options.exclude))
    categorical = set(map(fold, options.categorical))
    wanted = categorical | set(
        map(fold, (*options.include, *options.edges, *options.groups, *options.monotone))
    )
    left_out = {column.name: EXCLUDED for column in table.columns if fold(column.name) in excluded} | dict(
        taken
    )
    candidates = [column for column in table.columns if column.name not in left_out]
    groups = {column.name: group for group in find_groups(candidates) for column in group.columns}

    predictors = []
    for column in candidates:
        if group := groups.get(column.name):
            if fold(group.name) in excluded:
                left_out[group.name] = EXCLUDED
            elif column is group.columns[0]:
                predictors.append(
                    Predictor(group.name, "group", tuple(member.name for member in group.columns))
                )
        elif why := _useless(column) or (fold(column.name) not in wanted and _suspect(column, table)):
            left_out[column.name] = why
        else:
            is_category = _holds_categories(column) or fold(column.name) in categorical or is_binary(column)
            kind: Kind = "category" if is_category else "number"
            predictors.append(Predictor(column.name, kind, (column.name,)))

    known = {fold(group.name) for group in groups.values()}
    for option in ("exclude", "include", "categorical", "monotone", "edges", "groups", "special", "reason"):
        for name in getattr(options, option):
            if fold(name) in known:
                continue
            column = table.column(name, f"for the option {option}")
            if column.name in groups and option != "include":
                raise InputError(
                    f'the option {option} names "{name}", which is one bin of "{groups[column.name].name}". Name that.',
                    table.place(column),
                )
    if not predictors:
        reasons = "; ".join(f'"{name}" is {why}' for name, why in list(left_out.items())[:10])
        raise InputError(
            f"no column is left to learn from: {reasons}. Add what was known of each customer, "
            "or name a column with the option include.",
            Place(table.name),
        )
    return Roles(tuple(_shaped(predictor, table, options) for predictor in predictors), left_out)


def find_identifier(table: Table, used: set[str], trained_on: str = "") -> Column | None:
    """The column that names the rows of a table to be scored. ``used`` are the folded names of the predictors."""
    if trained_on and (column := table.find(trained_on)):
        return column
    others = [column for column in table.columns if fold(column.name) not in used]
    first = table.columns[0]
    is_name = first in others and first.kind == "text" and len(first.categories.keys) > len(table) / 2
    return next((column for column in others if _is_identifier(column, table)), first if is_name else None)


def _useless(column: Column) -> str | None:
    if column.kind == "empty" or column.is_blank.all():
        return "empty"
    is_constant = (column.numbers == column.numbers[0]).all()
    if not is_constant and column.kind == "text":
        is_constant = len(column.categories.keys) == 1 and not column.is_blank.any()
    return "the same in every row" if is_constant else None


def _suspect(column: Column, table: Table) -> str | None:
    if column.kind == "date" or _is_date_as_number(column):
        return "a date"
    if _is_identifier(column, table):
        return IDENTIFIER
    if _holds_categories(column):
        distinct, filled = len(column.categories.keys), np.count_nonzero(~column.is_blank)
        if distinct > MOST_CATEGORIES or distinct > max(20, filled / 2) or distinct == filled >= 8:
            return f"a name or free text, with {distinct:,} different values"
    return None


def _holds_categories(column: Column) -> bool:
    """Text, but for many different numbers padded with zeros, as a fixed-width export writes amounts."""
    if column.kind != "text":
        return False
    numbers = column.numbers[~column.is_blank]
    return not (np.abs(numbers) < 1e12).all() or len(np.unique(numbers)) <= _FEW_CODES


def _is_date_as_number(column: Column) -> bool:
    """Named like a date, and holding Excel's serial numbers for 1927 to 2064, or numbers such as 20240131."""
    words = names.words(column.name)
    if column.kind != "number" or not _DATE_WORDS & set(words) or "to" in words:  # Not "Paid to date".
        return False
    numbers = column.numbers[~np.isnan(column.numbers)]
    return any(((numbers > low) & (numbers < high)).all() for low, high in ((1e4, 6e4), (19e6, 21e6)))


def _is_identifier(column: Column, table: Table) -> bool:
    words = names.words(column.name)
    is_named = bool(words) and (words[-1] in _KEY_WORDS or "id" in words or fold(column.name) in _KEY_NAMES)
    is_first = column is table.columns[0]
    is_named |= is_first and bool(re.search("(?<!pa)id$|n(um|ummer|r)$", fold(column.name)))
    filled = int(np.count_nonzero(~column.is_blank))
    if column.kind == "text":
        distinct = len(column.categories.keys)
        return distinct > 0.9 * filled if is_named else is_first and distinct == len(table)
    numbers = column.numbers[~np.isnan(column.numbers)]
    if column.kind != "number" or not len(numbers) or (numbers != np.round(numbers)).any():
        return False
    ordered = np.sort(numbers)
    distinct = 1 + int(np.count_nonzero(np.diff(ordered)))
    if is_named:
        return bool(distinct > 0.9 * filled or (distinct > max(20, filled / 2) and words[-1] == "id"))
    if distinct < max(len(table), 5):
        return False
    is_running = ordered[-1] - ordered[0] == distinct - 1
    # Codes have one length, and unlike amounts they are not round.
    digits = np.log10(np.maximum(ordered[[0, -1]], 1)).astype(int) + 1
    is_long_code = is_first and digits[0] == digits[1] >= 6 and np.mean(numbers % 10 == 0) < 0.5
    # Falkowski and Clausen's layout: a number, and then only 0/1 columns.
    is_paper_layout = is_first and len(table.columns) > 6 and all(map(is_binary, table.columns[1:-1]))
    return bool(is_running or is_long_code or is_paper_layout or (is_first and _counts_up(numbers)))


def _counts_up(numbers: Floats) -> bool:
    """Rising in small steps, as row numbers do after some rows are gone, and sorted amounts do not."""
    steps = np.diff(numbers)
    return bool((steps > 0).all() and np.median(steps) <= 10)


def _shaped(predictor: Predictor, table: Table, options: Options) -> Predictor:
    """The predictor with what the analyst has fixed of it."""
    given = {
        option: value
        for option in ("monotone", "edges", "groups", "special", "reason")
        for name, value in getattr(options, option).items()
        if fold(name) == fold(predictor.name)
    }
    column = table.column(predictor.columns[0])
    kind = predictor.kind
    if kind != "group" and not _holds_categories(column):
        kind = "number" if "edges" in given else "category" if "groups" in given else kind

    def refuse(option: str, cause: str) -> InputError:
        message = f'the option {option} does not fit "{predictor.name}", {cause}. Clear it for this column.'
        return InputError(message, table.place(column))

    for option in given.keys() & {"edges", "groups", "special"}:
        if kind == "group":
            raise refuse(option, "whose 0/1 columns are its bins already")
        if (option, kind) == ("edges", "category"):
            raise refuse(option, "which holds categories and takes the option groups")
        if (option, kind) == ("groups", "number"):
            raise refuse(option, "which has edges")
    if kind == "number":
        column.checked_numbers()
    keys = column.categories.keys if kind == "category" else ()
    if len(keys) > MOST_CATEGORIES:
        raise InputError(
            f'"{column.name}" has {len(keys):,} categories, and the limit is {MOST_CATEGORIES:,}. '
            "Group them in the table, or leave the column out.",
            table.place(column),
        )
    if "monotone" in given and any(key_number(key) is None and key not in BLANK_WORDS for key in keys):
        raise refuse("monotone", "whose categories have no order")
    return replace(
        predictor,
        kind=kind,
        direction={"up": 1, "down": -1, None: 0}[given.get("monotone")],
        edges=given.get("edges"),
        groups=given.get("groups"),
        special=given.get("special", ()),
        reason=given.get("reason", ""),
    )
