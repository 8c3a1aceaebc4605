"""Dates become months, and months become the periods that are reported."""

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, XlscoreError
from xlscore.evaluate.monitoring.counts import UNDATED, Counts
from xlscore.sample.later import without
from xlscore.sample.recipe import Recipe
from xlscore.sample.timing.months import months_if_any, read_months
from xlscore.table.table import Column, Table

MOST_MONTHS = 24
LEAST_ROWS_A_MONTH = 200


def months_of(table: Table, column: Column) -> Ints:
    """Of the calendar, and `UNDATED` where a cell is blank."""
    months = read_months(table, column) if column.kind == "date" else months_if_any(table, column)
    if not (months and months.is_calendar):
        raise InputError(
            f'"{column.name}" holds no dates. Enter dates such as 2024-01-31, or months such as 202401.',
            table.place(column),
        )
    return np.nan_to_num(months.numbers, nan=UNDATED).astype(np.int64)


def with_usable_date(recipe: Recipe, head: Table) -> Recipe:
    """A fit also takes years and numbered periods for its date, which give no months."""
    column = head.find(recipe.date or "")
    try:
        if column:
            months_of(head, column)
    except XlscoreError as error:
        return without(
            recipe, "date", Note(f"nothing is given by period: {error.message}", error.place), error
        )
    return recipe


def undated_notes(recipe: Recipe, counts: Counts) -> list[Note]:
    """On the rows that are in no period, and on a table that has only one."""
    if not recipe.date:
        return []
    notes, is_dated = [], counts.months != UNDATED
    if rows := counts.rows[~is_dated].sum():
        notes.append(
            Note(
                f'{rows:,.0f} rows have no date under "{recipe.date}". They count in the whole, but in no period.'
            )
        )
    if is_dated.sum() == 1:
        notes.append(
            Note(f'all the dates under "{recipe.date}" are of one month, so nothing is given by period.')
        )
    return notes


def periods_of(months: Ints, rows: Floats) -> dict[str, Flags]:
    """Each period's name and which of the months it has. Many months, or thin ones, are joined into quarters."""
    is_dated = months != UNDATED
    if not is_dated.any():
        return {}
    is_monthly = is_dated.sum() <= MOST_MONTHS and np.median(rows[is_dated]) >= LEAST_ROWS_A_MONTH
    is_monthly |= np.ptp(months[is_dated]) < 3
    names = np.array(
        [f"{m // 12}-{m % 12 + 1:02}" if is_monthly else f"{m // 12} Q{m % 12 // 3 + 1}" for m in months]
    )
    return {name: names == name for name in names[is_dated].tolist()}
