"""The text of a CSV file, cut into fields and read as cells, about a megabyte at a time."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TextIO

import numpy as np

from xlscore.arrays import Ints
from xlscore.errors import InputError, Place
from xlscore.table.block import NATIVE, Block, Cells, Vocabulary, check_lengths, factorize, no_codes
from xlscore.table.cells import ERRORS, CellError
from xlscore.table.limits import MAX_CELL_LENGTH, MAX_ROW_BYTES, check_size
from xlscore.table.sources.dialect import SEPARATORS, Dialect
from xlscore.table.sources.digits import PlainNumbers, padded, plain_numbers, slices

BLOCK_CHARACTERS = 2**19
_LEAST_LINES = 100

_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How a program keeps Excel from dropping the zeros of 007."""


@dataclass(frozen=True)
class Fields:
    """Where the fields of some rows lie in UTF-8 text, and how many each row has."""

    data: bytes
    starts: Ints
    ends: Ints
    widths: Ints


def read_blocks(name: str, file: TextIO, dialect: Dialect) -> Iterator[Block]:
    """At least one block, which has the first hundred lines."""
    top, separator = 1 + dialect.is_declared, dialect.separator
    lines = _lines(name, file)
    if dialect.is_declared:
        next(lines)
    text = separator * dialect.has_row_names + _whole_lines(file, lines) or "\n"
    while text:
        fields = _split(text, separator) or _parse(text, lines, separator, Place(name, top))
        check_size(name, len(fields.widths), int(fields.widths.max()))
        block = _block(fields, top, comma=separator != ",")
        check_lengths(name, block)
        yield block
        top += len(block)
        text = _whole_lines(file, lines)


def _lines(name: str, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_ROW_BYTES):
        if len(line) == MAX_ROW_BYTES:
            raise InputError(
                f"a row holds more than {MAX_ROW_BYTES:,} characters, which is the limit. Shorten it.",
                Place(name),
            )
        yield line


def _whole_lines(file: TextIO, lines: Iterator[str]) -> str:
    parts = [file.read(BLOCK_CHARACTERS), next(lines, "")]
    wanted = _LEAST_LINES - max(parts[0].count("\n"), parts[0].count("\r"))
    while parts[-1] and len(parts) < wanted and sum(map(len, parts)) < MAX_ROW_BYTES // 4:
        parts.append(next(lines, ""))
    return "".join(parts)


def _split(text: str, separator: str) -> Fields | None:
    """With array operations, where quotes only enclose whole fields within a line and no field is indented."""
    if separator not in SEPARATORS or "\0" in text:
        return None
    data = text.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n") + b"\n"
    array = padded(data)
    ends = np.flatnonzero((array == ord(separator)) | (array == ord("\n")))
    quotes = np.flatnonzero(array == ord('"'))
    if len(quotes):
        ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
    last_fields = np.flatnonzero(array.take(ends) == ord("\n"))
    if len(last_fields) != data.count(b"\n"):
        return None
    starts = np.append(0, ends[:-1] + 1)
    first = array.take(starts)
    is_quoted = (first == ord('"')) & (array.take(ends - 1) == ord('"'))
    if 2 * np.count_nonzero(is_quoted) != len(quotes) or (first == ord(" ")).any():
        return None
    return Fields(data, starts + is_quoted, ends - is_quoted, np.diff(last_fields, prepend=-1))


def _parse(text: str, following: Iterator[str], separator: str, top: Place) -> Fields:
    """Any text. A quoted field may go on into the lines that follow."""
    lines = io.StringIO(text, newline="").readlines()
    cleaned = (line.replace("\0", "") for line in chain(lines, following))
    reader = csv.reader(cleaned, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []

    def place() -> Place:
        return Place(top.sheet, (top.row or 1) + len(rows))

    try:
        while (line := reader.line_num) < len(lines):
            row = next(reader, None) or [""]
            if reader.line_num > line + 1:
                _check_quotes(row, separator, place())
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"a cell holds more than {MAX_CELL_LENGTH:,} characters, which is the limit. "
            "Shorten it, or close the quote that was opened here.",
            place(),
        ) from None
    data = "\0".join(chain.from_iterable(rows)).encode() + b"\0"
    ends = np.flatnonzero(np.frombuffer(data, dtype=np.uint8) == 0)
    return Fields(data, np.append(0, ends[:-1] + 1), ends, np.array(list(map(len, rows))))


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
        raise InputError(
            "a quote opens here and does not close on its line, which hides the rows below. "
            "Remove it, or add the closing quote.",
            place,
        )


def _block(fields: Fields, top: int, comma: bool) -> Block:
    plain = plain_numbers(fields.data, fields.starts, fields.ends, comma)
    firsts, is_filled = np.cumsum(fields.widths) - fields.widths, fields.ends > fields.starts
    rows, columns = np.arange(len(firsts)), {}
    for column in range(fields.widths.max()):
        rows = rows[fields.widths.take(rows) > column]
        index = firsts.take(rows) + column
        if (filled := is_filled.take(index)).any():
            columns[column + 1] = _cells(fields, plain, index[filled], rows[filled])
    return Block(np.arange(top, top + len(firsts)), columns, fields.widths.astype(np.int32))


def _cells(fields: Fields, plain: PlainNumbers, index: Ints, rows: Ints) -> Cells:
    """Plain numbers are read at once, which saves keeping their text. All else waits for the whole column."""
    values, marks, is_doubtful = (
        plain.values.take(index),
        plain.marks.take(index),
        plain.is_doubtful.take(index),
    )
    shown = frozenset(mark for mark in ".," if ((marks == ord(mark)) & ~is_doubtful).any())
    if len(doubtful := np.flatnonzero(is_doubtful)):
        is_settled = set(map(chr, np.unique(marks[doubtful]).tolist())) == shown and len(shown) == 1
        # One stays text, to be named if other cells turn out to have the other mark.
        values[doubtful[:1] if is_settled else doubtful] = np.nan
    if 2 * np.count_nonzero(np.isnan(plain.values.take(index))) > len(index):
        values[marks == ord(".")] = np.nan  # Among words, 1.10 may be a code.
    numbers = np.full(len(fields.widths), np.nan)
    numbers[rows] = values
    if not len(texts := np.flatnonzero(np.isnan(values))):
        return Cells(numbers, no_codes(len(numbers)), marks=shown)
    codes = np.full(len(numbers), NATIVE, dtype=np.int32)
    index = index.take(texts)
    distinct, codes[rows.take(texts)] = factorize(
        slices(fields.data, fields.starts[index], fields.ends[index])
    )
    return Cells(numbers, codes, Vocabulary([_entry(text.decode()) for text in distinct]), shown)


def _entry(text: str) -> str | CellError:
    if text.startswith("=") and (kept := _KEPT_AS_TEXT.fullmatch(text)):
        return kept[1]
    return ERRORS.get(text, text)
