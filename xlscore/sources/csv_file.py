"""A CSV file as a table, whole or a block of rows at a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, islice, zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np

from xlscore.errors import Note, Place, XlscoreError
from xlscore.sources.dialect import find_dialect, is_windows_text
from xlscore.sources.files import reading
from xlscore.table.block import NATIVE, Block, Cells, Vocabulary, check_lengths, compact, factorize, join
from xlscore.table.body import Body
from xlscore.table.cells import ERRORS, Cell
from xlscore.table.grid import Survey, survey
from xlscore.table.layout import Hints, Layout, find_layout
from xlscore.table.limits import MAX_CELL_LENGTH, MAX_ROW_BYTES, check_size
from xlscore.table.table import Table

BLOCK_CELLS = 200_000
_BLOCK_CHARACTERS = 2**24
_LEAST_ROWS = 100

_PLAIN = {
    mark: re.compile(
        rf"-?(?:0|[1-9][0-9]{{0,14}})(?:[{mark}][0-9]+(?:[eE][-+]?[0-9]{{1,2}})?|[eE][-+][0-9]{{1,2}})? *"
    )
    for mark in ".,"
}
_PERHAPS_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3} *")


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
        found = survey(self.name, layout, loans, decimal, "." if self.dialect.separator == "," else None)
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
            top, has_row_names = 1 + self.dialect.is_declared, False
            for rows in self._chunks(file):
                widths = np.fromiter(map(len, rows), dtype=np.int32, count=len(rows))
                check_size(self.name, len(rows), int(widths.max()))
                if top <= 2 and not has_row_names and (has_row_names := _has_row_names(rows)):
                    rows[0].insert(0, "")
                    widths[0] += 1
                fields = enumerate(zip_longest(*rows, fillvalue=""), 1)
                columns = {at: _cells(texts, self.dialect.separator) for at, texts in fields if any(texts)}
                block = Block(np.arange(top, top + len(rows)), columns, widths)
                check_lengths(self.name, block)
                top += len(rows)
                yield block

    def _chunks(self, file: TextIO) -> Iterator[list[list[str]]]:
        """Lists of rows, of about `BLOCK_CELLS` cells each."""
        characters = 0

        def lines() -> Iterator[str]:
            nonlocal characters
            for line in islice(
                iter(partial(file.readline, MAX_ROW_BYTES), ""), self.dialect.is_declared, None
            ):
                if len(line) == MAX_ROW_BYTES:
                    raise csv.Error
                characters += len(line)
                yield line.replace("\0", "")

        separator = self.dialect.separator
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        rows: list[list[str]] = []
        number, line, cells = int(self.dialect.is_declared), 0, 0
        try:
            for row in reader:
                number, line, cells = number + 1, line + 1, cells + len(row)
                if reader.line_num != line:
                    line = reader.line_num
                    _check_quotes(row, separator, Place(self.name, number))
                rows.append(row)
                is_full = cells > BLOCK_CELLS and (len(rows) >= _LEAST_ROWS or cells > 10 * BLOCK_CELLS)
                if is_full or characters > _BLOCK_CHARACTERS or len(rows) > BLOCK_CELLS:
                    yield rows
                    rows, cells, characters = [], 0, 0
        except csv.Error:
            raise XlscoreError(
                f"a cell holds more than {MAX_CELL_LENGTH:,} characters, or the row more than {MAX_ROW_BYTES:,}, "
                "which are the limits. Shorten it, or close the quote that was opened here.",
                Place(self.name, number + 1),
            ) from None
        if rows or number == self.dialect.is_declared:
            yield rows or [[]]


def _check_quotes(row: list[str], separator: str, place: Place) -> None:
    """A stray quote makes one field of the lines that follow it, which would lose those loans unseen."""
    lines = separator.join(row).splitlines()
    widths = [line.count(separator) + 1 for line in lines if line.strip()]
    # The lines of a real cell share one row's separators between them. Swallowed rows each have their own.
    if (
        len(widths) > 1
        and widths[0] >= max(len(row), 2)
        and 2 * sum(width >= widths[0] for width in widths[1:]) >= len(widths)
    ):
        raise XlscoreError(
            "a quote opens here and does not close on its line, which hides the rows below. "
            "Remove it, or add the closing quote.",
            place,
        )


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether each row but the header starts with a name of its own, as R writes them."""
    header, *others = rows
    others = [row for row in others if row]
    is_longer = len(header) > 1 and all(len(row) == len(header) + 1 for row in others)
    if not is_longer or len(others) < 2 or not any(row[-1] for row in others):
        return False
    return (
        all(row[0].isdigit() for row in others)
        and len({row[0] for row in others}) == len(others)
        and (not any(field.isdigit() for field in header))
    )


def _cells(fields: Sequence[str], separator: str) -> Cells:
    """Plain numbers are read at once, which saves keeping their text. All else waits for the whole column."""
    distinct, index = factorize(fields)
    characters = "".join(distinct)
    mark = "," if separator != "," and "," in characters else "."
    is_plain = np.fromiter(map(bool, map(_PLAIN[mark].fullmatch, distinct)), dtype=bool, count=len(distinct))
    plain = list(compress(distinct, is_plain.tolist()))
    shows_mark = mark in characters and any(
        mark in text and not _PERHAPS_THOUSANDS.fullmatch(text) for text in plain
    )
    if mark in characters and not shows_mark:
        is_plain &= [mark not in text for text in distinct]
        plain = list(compress(distinct, is_plain.tolist()))

    numbers = np.full(len(distinct), np.nan)
    numbers[is_plain] = list(map(float, plain if mark == "." else (text.replace(",", ".") for text in plain)))
    others = [i for i in np.flatnonzero(~is_plain).tolist() if distinct[i]]
    codes = np.full(len(distinct), NATIVE, dtype=np.int32)
    codes[others] = np.arange(len(others))
    vocabulary = Vocabulary([ERRORS.get(distinct[i], distinct[i]) for i in others])
    return Cells(numbers[index], compact(codes[index]), vocabulary, frozenset(mark * shows_mark))
