"""Options read from a Setup sheet, or from a range of settings."""

from collections.abc import Iterator
from typing import Any

from xlscore.errors import InputError, Place
from xlscore.options import OPTIONS, parse_arguments
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.table.cells import Cell, CellError, Grid
from xlscore.table.text import fold, number_text

ROLES = ("automatic", "exclude", "include", "categorical")
BY_COLUMN = {
    "Monotone": "monotone",
    "Edges": "edges",
    "Groups": "groups",
    "Special codes": "special",
    "Reason": "reason",
}


def setup_in(book: Book) -> tuple[str | None, dict[str, Any]]:
    """The name of the Setup sheet and its values: our own sheet, or one called Setup that lists options."""
    if name := own_sheets(book).get("setup"):
        return name, read_settings(book.cells(name), name)
    if name := find_sheet(book, "Setup"):
        grid = book.cells(name)
        labels = [
            fold(row[0]).lstrip("-").replace("-", "_")
            for row in grid
            if len(row) > 1 and isinstance(row[0], str) and row[1] is not None
        ]
        known = sum(label in {option.name for option in OPTIONS} for label in labels)
        if known and ("option" in labels or known == len(labels)):
            return name, read_settings(grid, name)
    return None, {}


def read_settings(grid: Grid, sheet: str, top: int = 1, left: int = 1) -> dict[str, Any]:
    """Parsed values, for `resolve`, from rows of an option and its value. A table of columns may follow."""
    return parse_arguments(_arguments(grid, sheet, top, left))


def _arguments(grid: Grid, sheet: str, top: int, left: int) -> Iterator[tuple[str, Any, Place]]:
    headers: list[str] = []
    for number, row in enumerate(grid, top):
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in (*row, None, None)]
        start = [fold(str(cell)) for cell in cells[:2]]
        if start == ["column", "role"]:
            headers = [fold(str(cell)) for cell in cells]
        elif headers and cells[0] is not None:
            name = number_text(cells[0]) if isinstance(cells[0], float) else str(cells[0])
            for column, (header, cell) in enumerate(zip(headers, cells, strict=False), left):
                if cell is not None:
                    yield from _column_argument(name, header, cell, Place(sheet, number, column))
        elif cells[0] is not None and cells[1] is not None and start != ["option", "value"]:
            place = Place(sheet, number, left + 1)
            yield str(cells[0]), _checked(cells[1], place), place


def _column_argument(name: str, header: str, cell: Cell, place: Place) -> Iterator[tuple[str, Any, Place]]:
    if header == "role":
        if (role := fold(str(_checked(cell, place)))) not in ROLES:
            raise InputError(f'the role is "{cell}". Enter one of: {", ".join(ROLES)}.', place)
        if role != "automatic":
            yield role, name, place
    elif option := next((option for title, option in BY_COLUMN.items() if fold(title) == header), None):
        yield option, {name: _checked(cell, place)}, place


def _checked(cell: Cell, place: Place) -> Cell:
    if isinstance(cell, CellError):
        raise InputError(
            f"this setting is the error {cell.text}. Type it as text, with no = in front.", place
        )
    return cell
