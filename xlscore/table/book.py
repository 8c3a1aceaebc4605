"""What the use cases need of a workbook, be it a file, a live Excel document or data in memory."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from xlscore.table.cells import Cell
from xlscore.table.table import Table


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
