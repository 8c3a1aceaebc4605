"""Columns that are no longer filled in, or have become constant. New applicants will never have their other values."""

from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.sample import names
from xlscore.sample.sample import Predictor
from xlscore.sample.timing.months import months_if_any, opening_column
from xlscore.table.table import Table

_LATEST_SHARES = (0.05, 0.1, 0.25)
_FEWEST_LATEST = 30
_FEWEST_MISSED = 20
"""So many of the latest loans would have had another value, at the earlier rate."""
_STRAY_SHARE = 0.05
"""Of those, so many may still have one."""

_RECORDING = names.Phrase(
    "date datum fecha data created creation decision snapshot timestamp alta solicitud demande antrag auszahlung "
    "abschluss beginn",
    "loan credit account contract vertrag vertrags kredit antrags auszahlungs on at dt",
)
"""Dates that do not plainly say when a loan began, but do say when its row was filled in."""


def opening_times(table: Table, named: str | None) -> Floats | None:
    """Numbers that put the loans in order: of the option date, or else of a column that is named for their start."""
    recorded = (x for x in table.columns if x.kind == "date" and _RECORDING.is_all_of(x.name))
    column = opening_column(table, named) or next(recorded, None)
    if not column:
        return None
    months = months_if_any(table, column) if column.kind != "date" or column.problem else None
    return months.numbers if months else column.numbers


def find_dead_fields(table: Table, predictors: Sequence[Predictor], dates: Floats) -> dict[str, str]:
    """Their names, each with what has become of it."""
    is_dated = ~np.isnan(dates)
    if is_dated.sum() < 4 * _FEWEST_LATEST:
        return {}
    starts = np.unique(np.quantile(dates[is_dated], 1 - np.array(_LATEST_SHARES), method="inverted_cdf"))
    periods = [(np.flatnonzero(dates < start), np.flatnonzero(dates >= start)) for start in starts]
    periods = [(early, late) for early, late in periods if min(len(early), len(late)) >= _FEWEST_LATEST]
    dead = {}
    for predictor in predictors:
        values, is_blank = _values(predictor, table)
        for early, late in periods:
            if _has_stopped(~is_blank, early, late):
                dead[predictor.name] = "no longer filled in: it is blank for the latest loans"
                break
            usual = np.median(values[late])
            if _has_stopped(values != usual, early, late) and not _moves_with_time(values, dates, early):
                dead[predictor.name] = "no longer in use: it has one value for all the latest loans"
                break
    return dead


def _values(predictor: Predictor, table: Table) -> tuple[Floats, Flags]:
    """A number for each cell, equal where the cells are, and which are blank."""
    if predictor.kind == "group":
        members = predictor.members(table)
        return members.astype(np.float64), members == predictor.levels
    column = table.column(predictor.name)
    if predictor.kind == "category":
        return column.categories.codes.astype(np.float64), column.is_blank
    return np.nan_to_num(column.numbers, nan=-1e300), np.isnan(column.numbers)


def _has_stopped(is_in_use: Flags, early: Ints, late: Ints) -> bool:
    expected = is_in_use[early].mean() * len(late)
    return bool(expected >= _FEWEST_MISSED and is_in_use[late].sum() <= _STRAY_SHARE * expected)


def _moves_with_time(values: Floats, dates: Floats, early: Ints) -> bool:
    """As a season or a base rate does, which was always the same for loans of one time."""
    in_order = values[early[np.argsort(dates[early], kind="stable")]]
    shares = np.unique(in_order, return_counts=True)[1] / len(in_order)
    changes_by_chance = (1 - shares @ shares) * len(in_order)
    return len(shares) > 2 and bool(np.count_nonzero(np.diff(in_order)) < 0.1 * changes_by_chance)
