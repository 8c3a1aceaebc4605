"""The text of a CSV file as cells, a few megabytes at a time, through pyarrow."""

import csv
import io
import re
from collections.abc import Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from xlscore.arrays import Ints
from xlscore.errors import InputError, Place
from xlscore.table.block import NATIVE, Block, Cells, Vocabulary, check_lengths, no_codes
from xlscore.table.limits import MAX_CELL_LENGTH, MAX_ROW_BYTES, check_size
from xlscore.table.numbers import number_readings
from xlscore.table.sources.text_format import TextFormat

HEAD_CHARACTERS, BLOCK_CHARACTERS = 2**19, 2**23

_PLAIN = r"^-?(0|[1-9][0-9]{0,14})([%s][0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?$"
"""Numbers as programs write them: ``-12``, ``0.5``, ``1.5e-07``. Codes such as ``007`` or ``1E3`` are none."""
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How a program keeps Excel from dropping the zeros of 007."""

Texts = dict[int, Any]
"""Arrow arrays of text, by their columns' positions."""


def read_blocks(name: str, file: TextIO, form: TextFormat, skipped: Container[int] = ()) -> Iterator[Block]:
    """At least one block, which has the first hundred lines. The columns in ``skipped`` are not parsed."""
    top, separator, lines = 1 + form.is_declared, form.separator, _lines(name, file)
    if form.is_declared:
        next(lines)
    text = "".join([separator * form.has_row_names, file.read(HEAD_CHARACTERS), *islice(lines, 100)]) or "\n"
    while text:
        texts, widths = _even(text, separator, skipped) or _uneven(text, lines, separator, Place(name, top))
        check_size(name, len(widths), int(widths.max()))
        texts = {at: column for at, column in texts.items() if at not in skipped}
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            cells = threads.map(partial(_cells, marks="." if separator == "," else ".,"), texts.values())
            columns = dict(zip(texts, cells, strict=True))
        block = Block(np.arange(top, top + len(widths)), columns, widths)
        check_lengths(name, block)
        yield block
        top += len(block)
        text = file.read(BLOCK_CHARACTERS) + next(lines, "")


def _lines(name: str, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_ROW_BYTES):
        if len(line) == MAX_ROW_BYTES:
            message = f"a row holds more than {MAX_ROW_BYTES:,} characters, which is the limit. Shorten it."
            raise InputError(message, Place(name))
        yield line


def _even(text: str, separator: str, skipped: Container[int]) -> tuple[Texts, Ints] | None:
    """Where each line is one row, all have as many fields, and no field is indented."""
    if "\0" in text or (" " in text and any(start + " " in "\n" + text for start in (separator, "\n", "\r"))):
        return None
    with suppress(pa.ArrowInvalid, csv.Error, ValueError):
        width = len(next(csv.reader(io.StringIO(text[: csv.field_size_limit()], None), delimiter=separator)))
        names = [str(at) for at in range(1, width + 1)]
        table = arrow_csv.read_csv(
            pa.py_buffer((data := text.encode()) + b"\n" * (text[-1] not in "\r\n")),
            arrow_csv.ReadOptions(column_names=names or ["1"], block_size=len(data) + 2),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names or ["1"], pa.string()),
                include_columns=[name for name in names if int(name) not in skipped or name == names[-1]],
                check_utf8=False,
            ),
        )
        is_open = table.columns[-1][-1].as_py().endswith(("\r", "\n"))
        if '"' not in text or (len(table) == len(data.splitlines()) and not is_open):
            texts = {int(name): table[name].combine_chunks() for name in table.column_names}
            return texts, np.full(len(table), max(width, 1))
    return None


def _uneven(text: str, following: Iterator[str], separator: str, top: Place) -> tuple[Texts, Ints]:
    """Titles, footers and the like, which a columnar reader refuses. A quoted field may go on in ``following``."""
    lines = io.StringIO(text, newline="").readlines()
    cleaned = (line.replace("\0", "") for line in chain(lines, following))
    reader = csv.reader(cleaned, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        while (line := reader.line_num) < len(lines):
            row = next(reader, None) or [""]
            if reader.line_num > line + 1:
                _check_quotes(
                    row, rows[-1] if rows else row, separator, Place(top.sheet, (top.row or 1) + len(rows))
                )
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"a cell holds more than {MAX_CELL_LENGTH:,} characters, which is the limit. "
            "Shorten it, or close the quote that was opened here.",
            Place(top.sheet, (top.row or 1) + len(rows)),
        ) from None
    widths = np.array(list(map(len, rows)))
    check_size(top.sheet, len(rows), int(widths.max()))
    return {at: pa.array(texts) for at, texts in enumerate(zip_longest(*rows, fillvalue=""), 1)}, widths


def _check_quotes(row: list[str], above: list[str], separator: str, place: Place) -> None:
    """A stray quote makes one field of the lines that follow it, which would lose those loans unseen."""
    first, *others = [line.split(separator) for line in separator.join(row).splitlines() if line.strip()] or [
        []
    ]

    def is_loan(line: list[str]) -> bool:
        """The lines of a real cell may hold separators too, but not numbers where the first line has them."""
        pairs = ((a, b) for a, b in zip(first, line, strict=False) if a and b)
        is_alike = all(bool(number_readings(a)) == bool(number_readings(b)) for a, b in pairs)
        return len(line) >= len(first) and (len(row) != len(above) or (is_alike and len(line) == len(above)))

    if others and len(first) >= max(len(row), 2) and 2 * sum(map(is_loan, others)) > len(others):
        raise InputError(
            "a quote opens here and does not close on its line, which hides the rows below. "
            "Remove it, or add the closing quote.",
            place,
        )


def _numpy(array: Any) -> Any:
    """Not by ``to_numpy``, which imports pandas."""
    return np.from_dlpack(array.cast(pa.int8())) > 0 if array.type == pa.bool_() else np.from_dlpack(array)


def _cells(texts: Any, marks: str) -> Cells:
    """Plain numbers are read at once, which saves keeping their text. All else waits for the whole column."""
    lengths, is_plain = _numpy(pc.binary_length(texts)), pc.match_substring_regex(texts, _PLAIN % marks)
    plain, numbers = (
        texts if is_plain.false_count == 0 else texts.filter(is_plain),
        np.full(len(texts), np.nan),
    )
    rows = np.flatnonzero(_numpy(is_plain))
    values = _numpy((pc.replace_substring(plain, ",", ".") if "," in marks else plain).cast(pa.float64()))
    numbers[rows] = values
    shown: set[str] = set()
    doubtful = {}
    for mark in marks:
        at = _numpy(pc.find_substring(plain, mark))
        marked = at >= 0
        # As in 1.234, where the mark could separate thousands.
        is_doubtful = marked & (lengths[rows] - at == 4) & (np.abs(values) >= 1) & (np.abs(values) < 1000)
        shown.update(mark * bool((marked & ~is_doubtful).any()))
        if is_doubtful.any():
            doubtful[mark] = rows[is_doubtful]
        if mark == "." and 2 * len(rows) < np.count_nonzero(lengths):
            numbers[rows[marked]] = np.nan  # Among words, 1.10 may be a code.
    for where in doubtful.values():
        # One stays text, to be named if other cells turn out to have the other mark.
        numbers[where[:1] if set(doubtful) == shown and len(shown) == 1 else where] = np.nan
    is_text = np.isnan(numbers) & (lengths > 0)
    if not is_text.any():
        return Cells(numbers, no_codes(len(numbers)), marks=frozenset(shown))
    mask = pa.Array.from_buffers(
        pa.bool_(), len(texts), [None, pa.py_buffer(np.packbits(is_text, bitorder="little"))]
    )
    words, codes = texts.filter(mask).dictionary_encode(), np.full(len(texts), NATIVE, dtype=np.int32)
    codes[is_text] = _numpy(words.indices)
    return Cells(
        numbers, codes, Vocabulary(list(map(_entry, words.dictionary.to_pylist()))), frozenset(shown)
    )


def _entry(text: str) -> str:
    return kept[1] if text[0] == "=" and (kept := _KEPT_AS_TEXT.fullmatch(text)) else text
