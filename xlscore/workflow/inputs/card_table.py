"""Finding the card that is to be imported: a table of characteristic, bin and points, or a Scorecard sheet of ours."""

import csv
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from xlscore.errors import InputError, NoTableError, Place
from xlscore.model.foreign.libraries import Library
from xlscore.model.foreign.rows import NO_CARD, Layout, Row, read_rows, titled_layout, untitled_layout
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.report.card.reader import has_card, read_card
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.table.cells import Cell, Grid
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.text_format import open_text


@dataclass(frozen=True)
class CardTable:
    rows: list[Row]
    library: Library | None
    """The one that wrote it, if its headers tell."""


def find_card(book: Book, options: Options) -> CardTable | Scorecard:
    """On the sheet that is named, or else the only one that holds a card.

    A table with a card's headers goes before any table of three columns, and that before a card of ours.
    """
    grids = {name: _as_typed(book, name) for name in _candidates(book, options.sheet)}
    ours = [name for name, grid in grids.items() if has_card(grid)]
    others = {name: grid for name, grid in grids.items() if name not in ours}
    tables = _tables(others, titled_layout, options.decimal)
    if not tables:
        # Beside a card of ours, three columns that make no card are just the loans.
        with suppress(*[InputError] if ours else []):
            tables = _tables(others, untitled_layout, options.decimal)
    if len(tables or ours) > 1:
        raise InputError("several sheets hold a card. Name one with the option sheet.", Place(book.name))
    if tables:
        return tables[0]
    if ours:
        return read_card(_with_numbers(grids[ours[0]], book), ours[0])
    raise NoTableError(NO_CARD, Place(next(iter(grids)) if options.sheet else book.name))


def _candidates(book: Book, sheet: str | None) -> list[str]:
    if not sheet:
        reports = [name for role, name in own_sheets(book).items() if role != "scorecard"]
        return [name for name in book.sheet_names() if name not in (*reports, setup_in(book)[0])]
    if found := find_sheet(book, sheet):
        return [found]
    raise InputError(
        f'there is no sheet "{sheet}". Use one of: {", ".join(book.sheet_names())}.', Place(book.name)
    )


def _tables(
    grids: Mapping[str, Grid], layout_of: Callable[[Grid], Layout | None], decimal: str | None
) -> list[CardTable]:
    tables = []
    for name, grid in grids.items():
        if layout := layout_of(grid):
            with suppress(NoTableError):
                tables.append(
                    CardTable(read_rows(grid, layout, name, decimal), "toad" if layout.is_toads else None)
                )
    return tables


def _as_typed(book: Book, sheet: str) -> Grid:
    """A CSV file's cells stay text, since 1,2 may be two values, and 10,5 tells how 1.200 is to be read."""
    cells = book.cells(sheet)  # This raises whatever is wrong with the file.
    if not isinstance(book, CsvBook):
        return cells
    with open_text(book.path, book.form.encoding) as file:
        rows = list(
            csv.reader(
                (line.replace("\0", "") for line in file),
                delimiter=book.form.separator,
                skipinitialspace=True,
            )
        )
    if book.form.has_row_names:
        rows[0].insert(0, "")
    return rows


def _with_numbers(grid: Grid, book: Book) -> Grid:
    """A Scorecard sheet that was saved as text gets its numbers back. Where commas do not divide, they are decimal."""
    if not isinstance(book, CsvBook):
        return grid
    marks = "." if book.form.separator == "," else ".,"
    number = re.compile(rf"-?(?:0|[1-9]\d{{0,14}})(?:[{marks}]\d+)?(?:[eE][-+]\d+)?")

    def value(cell: Cell) -> Cell:
        return float(str(cell).replace(",", ".")) if number.fullmatch(str(cell)) else cell

    return [list(map(value, row)) for row in grid]
