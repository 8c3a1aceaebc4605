"""What the sources with typed columns share: Parquet, the statistics packages and databases."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from xlscore.errors import FileError, NoTableError, Place
from xlscore.table.block import Block, Cells, check_lengths, join
from xlscore.table.book import OneSheet
from xlscore.table.cells import Cell
from xlscore.table.grid import Survey, survey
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
        """The rows in order, in constant memory, with the values that reading the table whole gives.

        Each part is read by itself, until one has cells that other rows must settle, such as ``1.200``. Then the
        whole table is looked through once.
        """
        done = 0
        with closing(self._blocks()) as blocks:
            for block in blocks:
                found = self._survey([block], decimal)
                if any(reading.census.needs_all_rows for reading in found.readings):
                    break
                yield found.table(block)
                done += 1
            else:
                return
        found = self._survey(self._blocks(), decimal)
        yield from map(found.table, islice(self._blocks(), done, None))

    def head(self, decimal: str | None = None) -> Table:
        """The first rows."""
        with closing(self._blocks()) as blocks:
            return self._table(next(blocks), decimal)

    def _blocks(self) -> Generator[Block, None, None]:
        top = 2
        for columns in self.parts(max(1, CELLS_AT_ONCE // max(len(self.names), 1))):
            if rows := len(columns[0].numbers) if columns else 0:
                block = Block(np.arange(top, top + rows), dict(enumerate(columns, 1)))
                check_lengths(self.name, block)
                yield block
                top += rows
        if top == 2:
            raise NoTableError("the table has no rows. Add the loans.", Place(self.name))

    def _table(self, block: Block, decimal: str | None) -> Table:
        return self._survey([block], decimal).table(block)

    def _survey(self, blocks: Iterable[Block], decimal: str | None) -> Survey:
        return survey(self.name, known_layout(self.name, list(self.names)), blocks, decimal)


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
