"""The cells of a worksheet's XML, found with array operations a few megabytes at a time.

General readers show an error or an uncached formula as a blank, and hold a sheet as one dense rectangle,
which a single far cell makes enormous. This keeps all three apart, in a fraction of their time and memory.
"""

import codecs
import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Place
from xlscore.table.block import (
    NATIVE,
    NATIVE_BOOLEAN,
    NATIVE_DATE,
    Block,
    Cells,
    Vocabulary,
    compact,
    factorize,
)
from xlscore.table.cells import UNCACHED, CellError
from xlscore.table.dates import date_readings
from xlscore.table.limits import MAX_CELLS, MAX_ROW_BYTES, check_size, too_many_cells
from xlscore.table.sources.ahead import one_ahead
from xlscore.table.sources.strings import cell_string
from xlscore.table.sources.xml_tags import Tags, tags_of

CHUNK_BYTES = 2**20
_FORESIGHT = 1.2
"""By how much an estimate from a sheet's start must pass the limit."""

_START = re.compile(rb"<(\w+:)?sheetData\b[^>]*>")
_COMMENT_OR_CDATA = re.compile(rb"<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", re.DOTALL)

# A cell's type, by the first letter of its attribute t. "str", a formula's text, has a letter of its own.
_NUMBER, _SHARED, _FORMULA_TEXT, _INLINE, _BOOLEAN, _ERROR, _ISO_DATE = b"nsfibed"


@dataclass(frozen=True)
class Context:
    """What the rest of the workbook says about a sheet's cells."""

    strings: Sequence[str]
    date_styles: Sequence[int]
    date_offset: int
    """Days to add to a date, in a workbook that counts from 1904."""
    zero_is_uncached: bool = False


class SheetReader:
    """Reads one sheet. It raises `ValueError`, `IndexError` or `ParseError` where the XML is damaged."""

    def __init__(self, name: str, context: Context) -> None:
        self.name, self.context = name, context
        self.last_row = 0
        self.formula_values: set[bool] = set()
        """Whether formulas were seen whose value is 0 (False), and others (True)."""
        self.tail = b""
        """The XML after the cells."""

    def blocks(self, file: IO[bytes], size: int) -> Iterator[Block]:
        """``size`` is that of the whole XML, from which a sheet of too many cells is foreseen."""
        pieces = self._tagged(file, size)
        for tags in one_ahead(pieces) if size > 4 * CHUNK_BYTES else pieces:
            if len(block := self._block(tags)):
                yield block

    def _tagged(self, file: IO[bytes], size: int) -> Iterator[Tags]:
        cells = 0
        for xml in self._whole_rows(file):
            if b"!" in xml and b"<!" in xml:
                xml = _COMMENT_OR_CDATA.sub(lambda m: html.escape((m[1] or b"").decode()).encode(), xml)
            if b"<row" in xml:
                yield tags_of(xml)
            cells += xml.count(b"</v>") if size > MAX_CELLS * len(b"<c><v>1</v></c>") else 0
            if file.tell() > MAX_ROW_BYTES and cells * size > _FORESIGHT * MAX_CELLS * file.tell():
                raise too_many_cells(self.name, f"about {round(cells * size // file.tell(), -6):,}")

    def _whole_rows(self, file: IO[bytes]) -> Iterator[bytes]:
        """The content of ``sheetData``, without namespace prefixes, in pieces that end where a row does."""
        chunks: Iterator[bytes] = iter(partial(file.read, CHUNK_BYTES), b"")
        xml = file.read(2)
        if xml in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            encoding = "utf-16-le" if xml == codecs.BOM_UTF16_LE else "utf-16-be"
            chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
        prefix = None
        for chunk in chunks:
            xml += chunk
            if prefix is None and (start := _START.search(xml)):
                if start[0].endswith(b"/>"):
                    return
                prefix, xml = start[1] or b"", xml[start.end() :]
            if prefix is not None:
                last = xml.find(b"</%bsheetData" % prefix)
                end = last if last >= 0 else max(0, xml.rfind(b"<%brow" % prefix))
                rows, xml = xml[:end], xml[end:]
                yield rows.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</") if prefix else rows
                if last >= 0:
                    self.tail = b"".join([xml, *islice(chunks, MAX_ROW_BYTES // CHUNK_BYTES)])
                    return
            if len(xml) > MAX_ROW_BYTES:
                raise InputError(
                    f"a row takes more than {MAX_ROW_BYTES // 2**20} MB, which is the limit. Shorten its cells.",
                    Place(self.name, self.last_row + 1),
                )
        raise ValueError("the cells do not end")

    def _block(self, tags: Tags) -> Block:
        row_tags, cell_tags = tags.named(b"r", b"o"), tags.named(b"c")
        row_of_cell = np.repeat(
            np.arange(len(row_tags)), np.diff(np.searchsorted(cell_tags, row_tags), append=len(cell_tags))
        )
        references = tags.attribute(b"r")
        rows = _counted(tags.integers(references[row_tags]), self.last_row)
        self.last_row = int(rows[-1])
        columns = tags.letters(references[cell_tags])
        if not columns.all():
            columns[(columns == 0) & (np.diff(row_of_cell, prepend=-1) > 0)] = 1
            columns = _counted(columns, 0)
        numbers, codes, entries = self._values(tags, cell_tags)

        filled = np.flatnonzero((codes >= 0) | ~np.isnan(numbers))
        used_rows, row_index = _ranks(row_of_cell[filled])
        positions, column_index = _ranks(columns[filled])
        check_size(self.name, len(used_rows), len(positions))
        all_numbers = np.full((len(positions), len(used_rows)), np.nan)
        all_codes = np.full(all_numbers.shape, NATIVE, dtype=np.int32)
        all_numbers[column_index, row_index] = numbers[filled]
        all_codes[column_index, row_index] = codes[filled]
        cells = map(partial(self._cells, entries), all_numbers, all_codes)
        return Block(rows[used_rows], dict(zip(positions.tolist(), cells, strict=True)))

    def _cells(self, entries: list[str | CellError], numbers: Floats, codes: Ints) -> Cells:
        """Codes count through the workbook's strings and then ``entries``; a column gets its own."""
        if not (is_text := codes >= 0).any():
            return Cells(numbers, compact(codes))
        used, codes[is_text] = np.unique(codes[is_text], return_inverse=True)
        strings = self.context.strings
        texts = [
            strings[code] if code < len(strings) else entries[code - len(strings)] for code in used.tolist()
        ]
        return Cells(numbers, codes, Vocabulary(texts))

    def _values(self, tags: Tags, cells: Ints) -> tuple[Floats, Ints, list[str | CellError]]:
        context = self.context
        type_at = tags.attribute(b"t")[cells]
        types = np.where(type_at > 0, tags.bytes[type_at], _NUMBER)
        types[(types == _SHARED) & (tags.bytes[type_at + 1] == ord("t"))] = _FORMULA_TEXT
        starts, ends = tags.content(tags.named(b"v"), cells)
        has_value = ends > starts

        numbers = np.full(len(cells), np.nan)
        numeric = np.flatnonzero(has_value & ((types == _NUMBER) | (types == _SHARED) | (types == _BOOLEAN)))
        numbers[numeric] = tags.numbers(starts[numeric], ends[numeric])
        codes = np.where(types == _BOOLEAN, NATIVE_BOOLEAN, NATIVE).astype(np.int32)
        shared = np.flatnonzero(has_value & (types == _SHARED))
        if not ((numbers[shared] >= 0) & (numbers[shared] < len(context.strings))).all():
            raise IndexError("no such shared string")
        codes[shared], numbers[shared] = numbers[shared], np.nan
        if context.date_styles:
            styles = tags.integers(tags.attribute(b"s")[cells])
            is_date = has_value & (types == _NUMBER) & np.isin(styles, context.date_styles)
            codes[is_date] = NATIVE_DATE
            numbers[is_date] += context.date_offset

        entries: list[str | CellError] = [UNCACHED, CellError("#NUM!")]
        codes[np.isinf(numbers)], numbers[np.isinf(numbers)] = len(context.strings) + 1, np.nan
        closing = tags.named(b"/", b"i")
        inline = tags.named(b"i", b"s")
        inline = inline[tags.bytes[tags.starts[inline] + len(b"<is")] < ord("A")]
        closing = closing[tags.bytes[tags.starts[closing] + len(b"</i")] == ord("s")]
        holders = tags.parents(inline, cells)
        starts[holders], ends[holders] = tags.starts[inline], tags.starts[closing + 1]
        types[holders], has_value[holders] = _INLINE, True
        for kind in (_FORMULA_TEXT, _INLINE, _ERROR, _ISO_DATE):
            where = np.flatnonzero(has_value & (types == kind))
            distinct, index = factorize(tags.slices(starts[where], ends[where]))
            texts = list(map(cell_string, distinct))
            if kind == _ISO_DATE:
                serials = [
                    (date_readings(text if "-" in text else f"1899-12-30t{text}") or [np.nan])[0]
                    for text in texts
                ]
                numbers[where], codes[where] = np.array(serials)[index], NATIVE_DATE
            else:
                codes[where] = len(context.strings) + len(entries) + index
                entries += map(CellError, texts) if kind == _ERROR else texts

        formulas = tags.parents(tags.named(b"f"), cells)
        is_empty_text = (types[formulas] == _FORMULA_TEXT) & (starts[formulas] > 0)
        is_zero = numbers[formulas] == 0
        self.formula_values.update(np.unique(~is_zero).tolist())
        uncached = formulas[(~has_value[formulas] & ~is_empty_text) | (is_zero & context.zero_is_uncached)]
        codes[uncached], numbers[uncached] = len(context.strings), np.nan
        return numbers, codes, entries


def _counted(numbers: Ints, before: int) -> Ints:
    """Rows and cells need not state their place: a 0 becomes one more than its predecessor."""
    numbers = np.append(before, numbers)
    index = np.arange(len(numbers))
    stated = np.maximum.accumulate(np.where(numbers > 0, index, 0))
    return (numbers[stated] + index - stated)[1:]


def _ranks(values: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, without sorting, for small values."""
    is_used = np.bincount(values) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[values]
