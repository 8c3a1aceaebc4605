"""A CSV file as a table, whole or a block of rows at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from xlscore.errors import Note, Place
from xlscore.table.block import Block, join
from xlscore.table.body import Body
from xlscore.table.cells import Cell
from xlscore.table.grid import Survey, survey
from xlscore.table.layout import Hints, Layout, find_layout
from xlscore.table.limits import check_size
from xlscore.table.sources.dialect import find_dialect, is_windows_text
from xlscore.table.sources.fields import read_blocks
from xlscore.table.sources.files import reading
from xlscore.table.table import Table


class CsvBook:
    """One sheet, which has the file's name."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        with reading(path):
            self.dialect = find_dialect(path)

    def sheet_names(self) -> Sequence[str]:
        return [self.name]

    def defined_names(self) -> Mapping[str, str]:
        return {}

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return join(self.name, self._blocks()).cells()

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        blocks = self._blocks()
        head = next(blocks)
        layout = find_layout(self.name, head, Hints())
        check_size(self.name, self._count_lines() - layout.header_row, len(layout.names))
        body = Body(self.name, layout, head, None)
        loans = body.sift(join(self.name, chain([head], blocks)), is_last=True)
        return self._survey(layout, [loans], decimal).noting(body.notes).table(loans, keep_text=False)

    def stream(self, decimal: str | None) -> Iterator[Table]:
        """The file is read twice, since a column's last cell can decide how its first is read."""
        head = next(self._blocks())
        layout = find_layout(self.name, head, Hints())
        body = Body(self.name, layout, head, None)
        found = self._survey(layout, self._loans(body), decimal).noting(body.notes)
        tables = (
            found.table(loans, keep_text=False) for loans in self._loans(Body(self.name, layout, head, None))
        )
        yield next(tables)
        yield from (replace(table, notes=()) for table in tables)

    def _survey(self, layout: Layout, loans: Iterable[Block], decimal: str | None) -> Survey:
        found = survey(self.name, layout, loans, decimal, self.dialect.separator)
        with reading(self.path):
            if not is_windows_text(self.path, self.dialect):
                return found
        message = (
            "the file is not UTF-8 and was read as Windows-1252. If letters look wrong, save it as CSV UTF-8."
        )
        return found.noting([Note(message, Place(self.name))])

    def _loans(self, body: Body) -> Iterator[Block]:
        """The last two blocks are sifted as one, so that a footer is seen whole."""
        held: list[Block] = []
        for block in self._blocks():
            held.append(block)
            if len(held) > 2 and len(loans := body.sift(held.pop(0), is_last=False)):
                yield loans
        if len(loans := body.sift(join(self.name, held), is_last=True)):
            yield loans

    def _count_lines(self) -> int:
        with reading(self.path), self.path.open("rb") as file:
            return sum(part.count(b"\n") for part in iter(partial(file.read, 2**20), b""))

    def _blocks(self) -> Iterator[Block]:
        with reading(self.path), self.dialect.open(self.path) as file:
            yield from read_blocks(self.name, file, self.dialect)
