"""How a card treats the groups of a column."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import Note
from xlscore.evaluate.figures import figures
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.ranking import band_edges, band_labels, band_numbers
from xlscore.sample.one_hot import find_groups
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Predictor
from xlscore.table.table import Table
from xlscore.table.text import fold

FOUR_FIFTHS = 0.8
_MOST_GROUPS = 30


@dataclass(frozen=True)
class GroupRates:
    label: str
    rows: int
    approval_rate: float
    bad_rate: float
    bad_rate_accepted: float | None


def group_rates(held_out: HeldOut, name: str) -> tuple[GroupRates, ...]:
    """The smallest of many groups are pooled."""
    codes, labels = _groups(held_out.sample.table, name, held_out.sample.weight)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    largest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_GROUPS])
    groups = [(labels[code], codes == code) for code in largest.tolist()]
    groups += [("(all others)", (codes >= 0) & ~np.isin(codes, largest)), ("(blank)", codes < 0)]
    sample, found = held_out.sample, []
    for label, rows in groups:
        if sample.total(rows):
            own = figures(Rows.take(sample, rows), held_out.decided[rows])
            bad_rate = sample.mean(~sample.is_good, rows)
            found.append(GroupRates(label, own.rows, own.approval_rate, bad_rate, own.bad_rate))
    return tuple(found)


def disparity_warnings(name: str, groups: tuple[GroupRates, ...]) -> list[Note]:
    sizeable = sorted((group for group in groups if group.rows >= 30), key=lambda group: group.approval_rate)
    if not sizeable or sizeable[0].approval_rate >= FOUR_FIFTHS * sizeable[-1].approval_rate:
        return []
    low, high = sizeable[0], sizeable[-1]
    message = (
        f'by "{name}", the approval rate of "{low.label}" ({low.approval_rate:.0%}) is under four fifths of that of '
        f'"{high.label}" ({high.approval_rate:.0%}). Check whether their bad rates justify it.'
    )
    return [Note(message, level="warning")]


def has_groups(table: Table, name: str) -> bool:
    """Whether the table has this column, or this group of 0/1 columns."""
    return bool(table.find(name)) or any(fold(g.name) == fold(name) for g in find_groups(table.columns))


def _groups(table: Table, name: str, weight: Floats) -> tuple[Ints, list[str]]:
    """Codes, -1 for a blank, and labels: of a 0/1 group's columns, of categories, or of a number's fifths."""
    one_hot = () if table.find(name) else find_groups(table.columns)
    if members := next((group.columns for group in one_hot if fold(group.name) == fold(name)), None):
        labels = [member.name for member in members]
        codes = Predictor(name, "group", tuple(labels)).members(table).astype(np.intp)
        return np.where(codes < len(labels), codes, -1), labels
    column = table.column(name, "for the option group")
    numbers = column.numbers[~np.isnan(column.numbers)]
    if column.kind != "number" or len(np.unique(numbers)) <= 10:
        return column.categories.codes, list(column.categories.labels)
    edges = band_edges(numbers, 5, weight[~np.isnan(column.numbers)])
    codes = np.where(np.isnan(column.numbers), -1, band_numbers(column.numbers, edges))
    return codes, band_labels(edges.tolist())
