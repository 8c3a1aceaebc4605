"""A CSV file as a table, whole or a block of rows at a time."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from xlscore.table.block import Block, join
from xlscore.table.body import Body
from xlscore.table.book import OneSheet
from xlscore.table.cells import Cell
from xlscore.table.grid import Survey, survey
from xlscore.table.layout import Hints, Layout, find_layout
from xlscore.table.limits import check_size
from xlscore.table.sources.files import open_bytes, reading
from xlscore.table.sources.text_format import find_format, open_text
from xlscore.table.table import Table
from xlscore.table.text import fold

_ALWAYS_READ = 10
"""So many columns on the left are always parsed, since the labels of totals stand there."""
_CELLS_HELD = 5_000_000


class CsvBook(OneSheet):
    def __init__(self, path: Path, encoding: str | None = None, separator: str | None = None) -> None:
        self.path, self.name = path, path.name
        with reading(path):
            self.form = find_format(path, encoding, separator)

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return join(self.name, self._blocks()).cells()

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        blocks = self._blocks()
        head = next(blocks)
        layout = find_layout(self.name, head, Hints())
        lines = 0
        with reading(self.path), open_bytes(self.path) as file:
            for part in iter(partial(file.read, 2**20), b""):
                lines += int(np.count_nonzero(np.frombuffer(part, np.uint8) == 10)) or part.count(b"\r")
                check_size(self.name, lines - layout.header_row, len(layout.names))
        body = Body(self.name, layout, head, None)
        loans = body.sift(join(self.name, chain([head], blocks)), is_last=True)
        return self._survey(body, [loans], decimal).table(loans, keep_text=False)

    def stream(self, decimal: str | None = None, needed: Collection[str] | None = None) -> Iterator[Table]:
        """The rows in order, in constant memory, with the values that reading the file whole gives.

        Anything wrong with the file is raised before the first table, which carries the notes for all of them.
        Columns of quantities that are not ``needed`` may be left out. A large file is read twice, since a
        column's last cell can decide how its first is read.
        """
        head = next(self._blocks())
        layout = find_layout(self.name, head, Hints())
        skipped = set() if needed is None else _unneeded(head, layout, set(map(fold, needed)))
        layout = replace(layout, names={at: name for at, name in layout.names.items() if at not in skipped})
        first, second = (Body(self.name, layout, head, None) for _ in range(2))
        held: list[Block] = []

        def holding() -> Iterator[Block]:
            for loans in self._loans(first, skipped):
                held[:] = [*held, loans] if (loans.rows[-1] * len(layout.names) <= _CELLS_HELD) else []
                yield loans

        found = self._survey(first, holding(), decimal)
        tables = (found.table(loans, keep_text=False) for loans in held or self._loans(second, skipped))
        yield next(tables)
        yield from (replace(table, notes=()) for table in tables)

    def _survey(self, body: Body, loans: Iterable[Block], decimal: str | None) -> Survey:
        found = survey(self.name, body.layout, loans, decimal, self.form.separator)
        return found.noting([*self.form.notes, *body.notes])

    def _loans(self, body: Body, skipped: Container[int]) -> Iterator[Block]:
        """The last two blocks are sifted as one, so that a footer is seen whole."""
        held: list[Block] = []
        for block in self._blocks(skipped):
            held.append(block)
            if len(held) > 2 and len(loans := body.sift(held.pop(0), is_last=False)):
                yield loans
        loans = body.sift(join(self.name, held), is_last=True)
        if len(loans):
            yield loans

    def _blocks(self, skipped: Container[int] = ()) -> Iterator[Block]:
        from xlscore.table.sources.fields import read_blocks  # pyarrow takes a tenth of a second to load.

        with open_text(self.path, self.form.encoding) as file:
            yield from read_blocks(self.name, file, self.form, skipped)


def _unneeded(head: Block, layout: Layout, needed: set[str]) -> set[int]:
    """The columns of numbers that could not name the rows either."""

    def is_quantity(position: int) -> bool:
        numbers = head.column(position).numbers
        numbers = numbers[~np.isnan(numbers)]
        return bool((numbers % 1).any() or len(np.unique(numbers)) < len(numbers) / 2)

    others = list(layout.names)[_ALWAYS_READ:]
    return {at for at in others if fold(layout.names[at]) not in needed and is_quantity(at)}
