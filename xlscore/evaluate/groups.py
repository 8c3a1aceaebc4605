"""The groups of applicants that a column tells apart, for comparing how they are treated."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.ranking import band_edges, band_labels, band_numbers
from xlscore.options import Options
from xlscore.program.arrays import DerivedColumn
from xlscore.sample.candidates.age import SENIOR_AGE, ages_in_years, holds_age
from xlscore.sample.candidates.eligibility import find_protected
from xlscore.sample.candidates.one_hot import find_groups
from xlscore.sample.sample import BLANK, Predictor
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

OTHERS = "(all others)"
_MOST_GROUPS = 30
_MOST_NUMBERS = 10
_AGE_EDGES = (25, 35, 45, 55, SENIOR_AGE)


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    rows: Flags


def groups_of(table: Table, name: str, weight: Floats, is_age: bool = False) -> list[Group]:
    """Those that have applicants. The smallest of many are pooled."""
    codes, labels = _codes(table, name, weight, is_age)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    largest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_GROUPS])
    groups = [Group(labels[code], codes == code) for code in largest.tolist()]
    groups += [Group(OTHERS, (codes >= 0) & ~np.isin(codes, largest)), Group(BLANK, codes < 0)]
    return [group for group in groups if weight @ group.rows]


def has_groups(table: Table, name: str) -> bool:
    """Whether the table has this column, or this group of 0/1 columns."""
    return bool(table.find(name)) or any(fold(g.name) == fold(name) for g in find_groups(table.columns))


def protected_in(table: Table, options: Options) -> dict[str, str]:
    """As `Sample.protected`, of a table that nothing is learned from."""
    columns = [column for column in table.columns if fold(column.name) != fold(options.label or "")]
    return find_protected(columns, find_groups(columns), options, {})


def attributes_to_compare(
    table: Table, protected: Mapping[str, str], options: Options
) -> dict[str, str | None]:
    """The column that the option group names, and then the table's protected ones, each with its kind.

    A derived column that is protected only because it reads a protected one says nothing new.
    """
    kinds: dict[str, str | None] = {}
    if options.group:
        kinds[next((name for name in protected if fold(name) == fold(options.group)), options.group)] = None
    named = set(map(fold, options.protected))
    for name, kind in protected.items():
        column = table.find(name)
        if isinstance(column, DerivedColumn) and not (fold(name) in named or holds_age(column)):
            continue
        if has_groups(table, name):
            kinds[name] = kind
    return kinds


def _codes(table: Table, name: str, weight: Floats, is_age: bool) -> tuple[Ints, list[str]]:
    """Codes, -1 for a blank, and labels: of a 0/1 group's columns, of ages, of categories, or of a number's fifths."""
    one_hot = () if table.find(name) else find_groups(table.columns)
    group = next((group for group in one_hot if fold(group.name) == fold(name)), None)
    if group:
        labels = [member.name for member in group.columns]
        predictor = Predictor(name, "group", tuple(labels), has_rest=True)
        codes, labels = predictor.members(table).astype(np.intp), [*labels, "(none of these)"]
        return np.where(codes < len(labels), codes, -1), labels
    column = table.column(name, "for the option group")
    if is_age and column.kind != "text" and (bands := _age_bands(column)):
        return bands
    is_known = ~np.isnan(column.numbers)
    if column.kind != "number" or len(np.unique(column.numbers[is_known])) <= _MOST_NUMBERS:
        return column.categories.codes, list(column.categories.labels)
    edges = band_edges(column.numbers[is_known], 5, weight[is_known])
    return np.where(is_known, band_numbers(column.numbers, edges), -1), band_labels(edges.tolist())


def _age_bands(column: Column) -> tuple[Ints, list[str]] | None:
    found = ages_in_years(column)
    if found is None:
        return None
    years, is_from_birth = found
    between = (f"{low} to {high - 1}" for low, high in pairwise(_AGE_EDGES))
    labels = [f"under {_AGE_EDGES[0]}", *between, f"{SENIOR_AGE} and over"]
    if is_from_birth:
        labels = [f"{label} in {date.today().year}" for label in labels]
    return np.where(np.isnan(years), -1, np.searchsorted(_AGE_EDGES, years, side="right")), labels
