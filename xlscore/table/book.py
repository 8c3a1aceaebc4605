"""What the use cases need of a workbook, be it a file, a live Excel document or data in memory."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from xlscore.errors import InputError, NoTableError, Note, Place, XlscoreError
from xlscore.table.cells import Cell
from xlscore.table.table import Table
from xlscore.table.text import fold

MARK = "xlscore_sheet_"
"""A sheet is ours while a name of this prefix points at it. Names follow a renamed sheet, in every program."""

_SHEET_OF_REFERENCE = re.compile(r"=?\$?(?:'((?:[^']|'')+)'|([^'!]+))!")


class Book(Protocol):
    @property
    def name(self) -> str:
        """What messages call it: a file's name without its folder."""

    def sheet_names(self) -> Sequence[str]:
        """Every sheet in order, hidden ones and chart sheets too. A CSV file or a data frame has one."""

    def defined_names(self) -> Mapping[str, str]:
        """The workbook-level names and what they refer to, such as ``'My card'!$A$5:$H$90``, without ``=``."""

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        """A small sheet's values as they are, from A1, with None for an empty cell. Rows may differ in length."""

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        """The table on a sheet, or `NoTableError`. ``decimal`` is the decimal mark of numbers held as text."""


class OneSheet:
    """What a `Book` of a single table has: a sheet of its own name."""

    name: str

    def sheet_names(self) -> Sequence[str]:
        return [self.name]

    def defined_names(self) -> Mapping[str, str]:
        return {}


def own_sheets(book: Book) -> dict[str, str]:
    """The sheets that xlscore wrote, by their role."""
    names = set(book.sheet_names())
    sheets = {}
    for name, reference in book.defined_names().items():
        if name.startswith(MARK) and (match := _SHEET_OF_REFERENCE.match(reference)):
            sheet = match[1].replace("''", "'") if match[1] else match[2]
            if sheet in names:
                sheets[name.removeprefix(MARK)] = sheet
    return sheets


def find_sheet(book: Book, name: str) -> str | None:
    names = book.sheet_names()
    return name if name in names else next((sheet for sheet in names if fold(sheet) == fold(name)), None)


def choose_table(
    book: Book, sheet: str | None, decimal: str | None, require: Callable[[Table], object]
) -> Table:
    """The table on ``sheet``, or else the only one of the user's that ``require`` does not raise an error on.

    Among several, ``require`` prefers one by returning a true value for it alone.
    """
    if sheet is not None:
        found = find_sheet(book, sheet)
        if found is None:
            raise InputError(
                f'there is no sheet "{sheet}". Use one of: {", ".join(book.sheet_names())}.', Place(book.name)
            )
        return book.table(found, decimal)

    ours = own_sheets(book).values()
    sheets = [name for name in book.sheet_names() if name not in ours]
    usable: list[Table] = []
    plain: list[Table] = []
    errors: list[XlscoreError] = []
    for name in sheets:
        try:
            table = book.table(name, decimal)
            if require(table):
                plain.append(table)
            usable.append(table)
        except XlscoreError as error:
            errors.append(error)
    if len(usable) == 1:
        return usable[0]
    if len(plain) == 1:
        others = ", ".join(f'"{table.name}"' for table in usable if table is not plain[0])
        note = Note(f'the sheet "{plain[0].name}" is used. To use {others}, give the option sheet.')
        return replace(plain[0], notes=(note, *plain[0].notes))
    if usable:
        listed = ", ".join(f'"{table.name}" ({len(table):,} rows)' for table in usable)
        raise InputError(
            f"several sheets hold a usable table: {listed}. Name one with the option sheet.", Place(book.name)
        )
    errors = [error for error in errors if not isinstance(error, NoTableError)] or errors
    if len(errors) == 1:
        raise errors[0]
    reasons = "".join(f"\n  {error}" for error in errors[:10])
    raise InputError(f"no sheet holds a usable table. Mend one of these:{reasons}", Place(book.name))
