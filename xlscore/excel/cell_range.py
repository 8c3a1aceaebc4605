"""A rectangle of cells that knows where it came from, so that a message can name a cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xlscore.errors import Place
from xlscore.table.cells import Cell


@dataclass(frozen=True)
class CellRange:
    rows: Sequence[Sequence[Cell]]
    sheet: str = "array"
    top: int = 1
    left: int = 1

    @classmethod
    def of(cls, value: Any) -> "CellRange":
        return value if isinstance(value, CellRange) else cls(as_rows(value))

    def place(self, row: int = 0, column: int = 0) -> Place:
        """Both count from 0, within the block."""
        return Place(self.sheet, self.top + row, self.left + column)

    def with_blanks(self) -> list[list[Cell]]:
        """None for ``""``, which is how a Mac and a spilled array give an empty cell."""
        return [[None if cell == "" else cell for cell in row] for row in self.rows]


def as_rows(value: Any) -> Sequence[Sequence[Any]]:
    """One value, one row or many rows, as rows."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return [[value]]
    return value if value and isinstance(value[0], list | tuple) else [value]
