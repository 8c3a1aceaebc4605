"""Options read from a Setup sheet, or from a range of settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from xlscore.errors import InputError, Place
from xlscore.model.decision import as_refer_always
from xlscore.options import OPTIONS, find_option, parse_arguments, values
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.table.cells import Cell, CellError, Grid
from xlscore.table.text import category_key, fold

ROLES = ("automatic", *(x.name for x in OPTIONS if x.form == "columns" and x.name != "keep"))
VERDICTS = ("good", "bad", "ignore")
BY_COLUMN = {x.heading or x.title: x.name for x in OPTIONS if x.form == "by_column"}
"""The headers of the table of columns, each with the option that it sets."""
KEEP = "Keep"
AS_WRITTEN = "As written"
"""A hidden column, by which a status that the user changed is told from one that merely shows the options."""

Argument = tuple[str, Any, Place]


def setup_in(book: Book) -> tuple[str | None, dict[str, Any]]:
    """The name of the Setup sheet and its values: our own sheet, or one called Setup that lists options."""
    if name := own_sheets(book).get("setup"):
        return name, _in_todays_words(read_settings(book.cells(name), name), book)
    if name := find_sheet(book, "Setup"):
        grid = book.cells(name)
        labels = [
            fold(row[0]).lstrip("-").replace("-", "_")
            for row in grid
            if len(row) > 1 and isinstance(row[0], str) and row[1] is not None
        ]
        known = sum(label in {option.name for option in OPTIONS} for label in labels)
        if known and ("option" in labels or known == len(labels)):
            return name, _in_todays_words(read_settings(grid, name), book)
    return None, {}


def _in_todays_words(settings: dict[str, Any], book: Book) -> dict[str, Any]:
    """In the workbook of a card from before format version 3, a refer rule meant refer always."""
    rules = tuple(map(as_refer_always, settings.get("rule", ())))
    if rules == tuple(settings.get("rule", ())) or not (card := own_sheets(book).get("scorecard")):
        return settings
    rows = book.cells(card)
    is_older = any("format" in row and 2 in row for row in rows)
    # Today's sheet of such a card says "refer always", so beside it "refer" is meant as it is today.
    return (
        settings | {"rule": rules} if is_older and any("Rule: refer if" in row for row in rows) else settings
    )


def read_settings(grid: Grid, sheet: str, top: int = 1, left: int = 1) -> dict[str, Any]:
    """Parsed values, for `resolve`, from rows of an option and its value, and tables of statuses and of columns."""
    arguments: list[Argument] = []
    shown: dict[str, str] = {}
    changed: dict[str, str] = {}
    headers: list[str] = []
    for number, row in enumerate(grid, top):
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in (*row, None, None)]
        start, place = [fold(str(cell)) for cell in cells[:2]], Place(sheet, number, left + 1)
        if start in (["column", "role"], ["status", "counts as"], ["option", "value"]):
            headers = [] if start[0] == "option" else [fold(str(cell)) for cell in cells]
        elif cells[0] is None:
            headers = [] if headers[:1] == ["status"] else headers
        elif headers[:1] == ["column"]:
            arguments += _column_arguments(headers, cells, Place(sheet, number, left))
        elif headers:
            verdict, is_changed = _verdict(headers, cells, place)
            (changed if is_changed else shown)[values.text(cells[0])] = verdict
        elif cells[1] is not None:
            if find_option(str(cells[0]), place).topic == "Database":
                raise InputError("a sheet cannot say what to read from a database. Remove this row.", place)
            arguments.append((str(cells[0]), _checked(cells[1], place), place))
    settings = parse_arguments(arguments)
    return _with_statuses(settings, shown, changed) if changed else settings


def _verdict(headers: Sequence[str], cells: Sequence[Cell], place: Place) -> tuple[str, bool]:
    """What a status counts as, and whether that is not as we wrote it."""
    written = dict(zip(headers, cells, strict=False)).get(fold(AS_WRITTEN)) or ""
    verdict = "" if cells[1] is None else _one_of(VERDICTS, cells[1], "this status counts as", place)
    return verdict, verdict != written


def _with_statuses(
    settings: dict[str, Any], shown: Mapping[str, str], changed: Mapping[str, str]
) -> dict[str, Any]:
    """A changed drop-down overrides the rows bad and ignore, for its own status."""
    overridden = set(map(category_key, changed))
    for name in ("bad", "ignore"):
        listed = values.parted(settings.pop(name, "")) or [value for value in shown if shown[value] == name]
        kept = [value for value in listed if category_key(value) not in overridden]
        if text := values.joined([*kept, *(value for value in changed if changed[value] == name)]):
            settings[name] = text
    return settings


def _column_arguments(headers: Sequence[str], cells: Sequence[Cell], first: Place) -> Iterator[Argument]:
    """From a row of the table of columns, which starts with the column's name."""
    for column, (header, cell) in enumerate(zip(headers, cells, strict=False), first.column or 1):
        if cell is not None:
            yield from _column_argument(values.text(cells[0]), header, cell, replace(first, column=column))


def _column_argument(name: str, header: str, cell: Cell, place: Place) -> Iterator[Argument]:
    if header == "role":
        for word in str(_checked(cell, place)).split(
            ","
        ):  # A column may have several, as "include, protected".
            role = _one_of((*ROLES, "keep"), word.strip(), "the role is", place)
            if role != "automatic":
                yield role, name, place
    elif header == fold(KEEP):
        if cell is True or (cell is not False and _one_of(("yes", "no"), cell, "Keep is", place) == "yes"):
            yield "keep", name, place
    elif option := next((option for title, option in BY_COLUMN.items() if fold(title) == header), None):
        yield option, {name: _checked(cell, place)}, place


def _one_of(choices: tuple[str, ...], cell: Cell, subject: str, place: Place) -> str:
    word = fold(str(_checked(cell, place)))
    if word not in choices:
        raise InputError(f'{subject} "{cell}". Enter one of: {", ".join(choices)}.', place)
    return word


def _checked(cell: Cell, place: Place) -> Cell:
    if isinstance(cell, CellError):
        raise InputError(
            f"this setting is the error {cell.text}. Type it as text, with no = in front.", place
        )
    return cell
