"""A sheet's bulk rows as XML. openpyxl would make an object of each cell, which is far too slow."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlscore.batch.columns import Strings, slices, spell
from xlscore.batch.xlsx.cell_text import check_formula, escaped, text_element
from xlscore.errors import column_letters
from xlscore.report.layout.sheet import SHEET_ROWS, Bulk, BulkColumn
from xlscore.table.limits import MAX_COLUMNS

_ADDRESSED_CELLS = 500_000
"""A cell's address is optional, and is most of what a large sheet costs to pack. Some previewers want it."""


def check_bulk(bulk: Bulk) -> None:
    last = bulk.top + bulk.rows - 1
    if last > SHEET_ROWS or len(bulk.columns) > MAX_COLUMNS:
        raise ValueError(
            f"a sheet cannot hold {bulk.rows:,} x {len(bulk.columns):,} cells from row {bulk.top}"
        )
    last_source = last if bulk.source_rows is None else bulk.source_rows.max(initial=1)
    for column in bulk.columns:
        if column.formula:
            check_formula(column.formula.format(row=last, source=last_source))


def bulk_rows(bulk: Bulk, styles: Sequence[str]) -> Iterator[bytes]:
    """The ``<row>`` elements, a few megabytes at a time. ``styles`` has each column's cell format."""
    is_addressed = bulk.rows * len(bulk.columns) <= _ADDRESSED_CELLS
    for rows in slices(bulk.rows, bulk.columns):
        numbers = list(map(str, range(bulk.top + rows.start, bulk.top + rows.stop)))
        sources = numbers if bulk.source_rows is None else list(map(str, bulk.source_rows[rows].tolist()))
        row_numbers = np.array(numbers, dtype=object)
        pieces: list[str | Strings] = ['<row r="', row_numbers, '">']
        for index, (column, style) in enumerate(zip(bulk.columns, styles, strict=True), 1):
            start = f'<c s="{style}"'
            if is_addressed:
                pieces += [f'<c r="{column_letters(index)}', row_numbers]
                start = f'" s="{style}"'
            if column.formula:
                pieces += _formulas(column, rows, start, numbers, sources)
            else:
                pieces.append(_values(column, rows, start))
        pieces.append("</row>")

        grid = np.empty((len(numbers), len(pieces)), dtype=object)
        for index, piece in enumerate(pieces):
            grid[:, index] = np.array(piece, dtype=object, copy=None)
        yield "".join(grid.ravel().tolist()).encode()


def _values(column: BulkColumn, rows: slice, start: str) -> Strings:
    """Each cell, from ``start``: the last of the text before its type."""

    def text(value: str) -> str:
        return f'{start} t="inlineStr"><is>{text_element("t", value)}</is></c>' if value else f"{start}/>"

    return spell(column, rows, text, f"{start}><v>", "</v></c>")


def _formulas(
    column: BulkColumn, rows: slice, start: str, numbers: Sequence[str], sources: Sequence[str]
) -> list[Strings]:
    """Each cell in three pieces: its type, its formula and its result."""

    def text(value: str) -> str:
        return f"</f>{text_element('v', value)}</c>"

    results = spell(column, rows, text, "</f><v>", "</v></c>")
    is_number = (
        np.zeros(len(numbers), dtype=bool) if column.numbers is None else np.isfinite(column.numbers[rows])
    )
    if column.text_codes is not None:
        is_number &= column.text_codes[rows] < 0
    types = np.array([f'{start} t="str"><f>', f"{start}><f>"], dtype=object).take(is_number)
    # Filling in two marks that XML cannot hold is ten times as fast as formatting each formula.
    parts = escaped((column.formula or "")[1:]).format(row="\0", source="\1").split("\1")
    texts = [source.join(parts).replace("\0", row) for row, source in zip(numbers, sources, strict=True)]
    formulas = np.array(texts, dtype=object)
    if column.is_fixed is not None and (is_fixed := column.is_fixed[rows]).any():
        types[is_fixed] = _values(column, rows, start)[is_fixed]
        formulas[is_fixed] = results[is_fixed] = ""
    return [types, formulas, results]
