"""Rows of cells become a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from xlscore.errors import NoTableError, Place
from xlscore.table.cells import Cell
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, number_text


def read_grid(
    name: str,
    rows: Iterable[Sequence[Cell]],
    *,
    top: int = 1,
    left: int = 1,
    decimal: str | None = None,
    at: tuple[int, int] | None = None,
    merged: Sequence[tuple[int, int, int, int]] = (),
) -> Table:
    filled = [(top + i, row) for i, row in enumerate(rows) if any(cell not in (None, "") for cell in row)]
    if len(filled) < 2:
        raise NoTableError("there is no table here. Put a row of column names above the loans.", Place(name))
    (header_row, header), *body = filled
    columns = tuple(
        _column(title, left + j, [row[j] if j < len(row) else None for _, row in body])
        for j, title in enumerate(header)
        if title not in (None, "")
    )
    return Table(name, columns, np.array([number for number, _ in body]), header_row)


def _column(title: Cell, position: int, cells: list[Cell]) -> Column:
    numbers = np.full(len(cells), np.nan)
    codes = np.full(len(cells), -1, dtype=np.int32)
    texts: dict[str, int] = {}
    words = 0
    for i, cell in enumerate(cells):
        if isinstance(cell, int | float):
            numbers[i] = cell
        elif isinstance(cell, str) and cell.strip():
            try:
                numbers[i] = float(cell)
            except ValueError:
                codes[i] = texts.setdefault(cell, len(texts))
                words += fold(cell) not in BLANK_WORDS
    name = number_text(title) if isinstance(title, float) else str(title).strip()
    is_number = np.count_nonzero(~np.isnan(numbers)) > words
    return Column(name, position, "number" if is_number else "text", numbers, codes, tuple(texts))
