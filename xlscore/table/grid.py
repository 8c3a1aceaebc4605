"""Cells become a table: the one way of reading them, for files, Excel's ranges and data in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from xlscore.arrays import Ints
from xlscore.errors import NoTableError, Note, Place
from xlscore.table.block import Block, announce_reading, block_of_rows, check_lengths, join
from xlscore.table.body import Body
from xlscore.table.cells import Span
from xlscore.table.columns import Census, ColumnReading, settle
from xlscore.table.layout import Hints, Layout, find_layout
from xlscore.table.limits import check_size
from xlscore.table.remarks import remarks
from xlscore.table.table import Table
from xlscore.table.wording import listed

_ROWS_AT_ONCE = 20_000


def read_grid(
    name: str,
    rows: Iterable[Sequence[Any]],
    *,
    top: int = 1,
    left: int = 1,
    decimal: str | None = None,
    at: tuple[int, int] | None = None,
    merged: Sequence[Span] = (),
) -> Table:
    """The table among these rows of cells, the first of which is in the sheet's row ``top`` and column ``left``.

    ``at`` is the row and column of the cursor, which chooses between tables. ``merged`` has the first row,
    first column, last row and last column of each merged cell.
    """
    return read_block(name, join(name, blocks_of(name, iter(rows), top, left)), Hints(at, merged), decimal)


def blocks_of(name: str, rows: Iterator[Sequence[Any]], top: int, left: int) -> Iterator[Block]:
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        check_size(name, len(chunk), max(map(len, chunk)))
        yield block_of_rows(chunk, top, left)
        top += len(chunk)


def read_block(name: str, block: Block, hints: Hints, decimal: str | None) -> Table:
    """The table on a sheet whose cells are all in memory."""
    check_lengths(name, block)
    layout = find_layout(name, block, hints)
    body = Body(name, layout, block, hints.totals_row)
    loans = body.sift(block, is_last=True)
    loans, merged = _filled_down(block, loans, hints.merged)
    notes = body.notes
    if merged:
        names = listed([layout.names[position] for position in merged])
        notes.append(Note(f"a merged cell's value was read for each of its rows in {names}.", Place(name)))
    if hidden := np.count_nonzero(np.isin(loans.rows, hints.hidden_rows)):
        rows = f"{hidden:,} hidden {'row is' if hidden == 1 else 'rows are'}"
        notes.append(Note(f"{rows} included. To leave rows out, use the option where.", Place(name)))
    table = survey(name, layout, [loans], decimal).noting(notes).table(loans)
    rewritten = {*merged, *hints.rewritten}
    return replace(
        table, columns=tuple(replace(c, is_rewritten=c.position in rewritten) for c in table.columns)
    )


def _filled_down(sheet: Block, loans: Block, merged: Sequence[Span]) -> tuple[Block, list[int]]:
    """The loans with each merged cell's value in all of its rows, and the columns that this changes."""
    sources: dict[int, Ints] = {}
    own = np.searchsorted(sheet.rows, loans.rows)
    for top, left, bottom, _ in merged:
        start, end = np.searchsorted(loans.rows, [top + 1, bottom + 1])
        if start < end and left in loans.columns and left in sheet.columns and top >= loans.rows[0]:
            if left not in sources:
                sources[left] = own.copy()
            sources[left][start:end] = np.searchsorted(sheet.rows, top)
    filled = {position: sheet.columns[position].take(rows) for position, rows in sources.items()}
    return replace(loans, columns={**loans.columns, **filled}), sorted(filled)


@dataclass(frozen=True)
class Survey:
    """What a look at all of a table's loans has settled. It turns any block of them into a `Table`."""

    name: str
    layout: Layout
    readings: Sequence[ColumnReading]
    notes: tuple[Note, ...]

    def noting(self, notes: Sequence[Note]) -> "Survey":
        return replace(self, notes=(*notes, *self.notes))

    def table(self, loans: Block, keep_text: bool = True) -> Table:
        columns = tuple(
            replace(reading.column(loans.column(position), keep_text), header=self.layout.header(position))
            for position, reading in zip(self.layout.names, self.readings, strict=True)
        )
        return Table(
            self.name, columns, loans.rows, self.layout.header_row, (*self.layout.notes, *self.notes)
        )


def survey(
    name: str, layout: Layout, loans: Iterable[Block], decimal: str | None, separator: str | None = None
) -> Survey:
    """``separator`` is that of a CSV file, where it is nothing to remark on that a value is text."""
    censuses = {
        position: Census(
            title, Place(name, layout.header_row, position), layout.headings.get(position), bool(separator)
        )
        for position, title in layout.names.items()
    }
    rows = 0
    for block in loans:
        rows += len(block)
        announce_reading(name, block)
        for position, census in censuses.items():
            census.add(block.column(position), block.rows)
    if not rows:
        raise NoTableError(
            "there are no rows below the column names. Add the loans.", Place(name, layout.header_row)
        )
    readings = settle(censuses.values(), decimal, "." if separator == "," else None)
    return Survey(name, layout, readings, tuple(remarks(name, readings, decimal)))
