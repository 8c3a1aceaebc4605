"""What the sources with typed columns share: Parquet, the statistics packages and databases."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from xlscore.errors import FileError, NoTableError, Place
from xlscore.table.block import Block, Cells, check_lengths, join
from xlscore.table.book import OneSheet
from xlscore.table.cells import Cell
from xlscore.table.grid import survey
from xlscore.table.layout import known_layout
from xlscore.table.limits import check_size
from xlscore.table.table import Table

CELLS_AT_ONCE = 2_000_000


class TypedBook(OneSheet, ABC):
    """One table that knows its columns' names and its size before it is read."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @abstractmethod
    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        """Every column, at most ``size`` rows at a time."""

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return [self.names]

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        check_size(self.name, self.rows, len(self.names))
        return self.whole(decimal)

    def whole(self, decimal: str | None = None) -> Table:
        """Without counting the rows first."""
        return self._table(join(self.name, self._blocks()), decimal)

    def stream(self, decimal: str | None = None, needed: Collection[str] | None = None) -> Iterator[Table]:
        """The rows in order, in constant memory."""
        return (self._table(block, decimal) for block in self._blocks())

    def _blocks(self) -> Iterator[Block]:
        top = 2
        for columns in self.parts(max(1, CELLS_AT_ONCE // max(len(self.names), 1))):
            if rows := len(columns[0].numbers) if columns else 0:
                yield Block(np.arange(top, top + rows), dict(enumerate(columns, 1)))
                top += rows
        if top == 2:
            raise NoTableError("the table has no rows. Add the loans.", Place(self.name))

    def _table(self, block: Block, decimal: str | None) -> Table:
        check_lengths(self.name, block)
        return survey(self.name, known_layout(self.name, list(self.names)), [block], decimal).table(block)


def from_extra(module: str, purpose: str) -> Any:
    """A library of the extra ``data``."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise missing_extra(module, purpose) from None


def missing_extra(module: str, purpose: str) -> FileError:
    return FileError(
        f"{purpose} needs {module}, which is not installed. "
        'In your clone of xlscore, run: python -m pip install ".[data]"'
    )
