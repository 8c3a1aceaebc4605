"""The text of a CSV file as cells, a few megabytes at a time, through pyarrow."""

import re
from collections import deque
from collections.abc import Container, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from xlscore.arrays import Flags, Ints
from xlscore.errors import InputError, Place
from xlscore.table.block import NATIVE, Block, Cells, Vocabulary, check_lengths, no_codes
from xlscore.table.limits import MAX_CELL_LENGTH, MAX_ROW_BYTES, check_size
from xlscore.table.numbers import TWO_WAYS, number_readings
from xlscore.table.sources.text_format import TextFormat

HEAD_CHARACTERS, BLOCK_CHARACTERS = 2**19, 2**23
_PARSED_AHEAD = 2

_PLAIN = r"^-?(0|[1-9][0-9]{0,14})([%s][0-9]+([eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{1,2})?$"
"""Numbers as programs write them: ``-12``, ``0.5``, ``1.5e-07``. Codes such as ``007`` or ``1E3`` are none."""
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How a program keeps Excel from dropping the zeros of 007."""


def read_blocks(name: str, file: TextIO, form: TextFormat, skipped: Container[int] = ()) -> Iterator[Block]:
    """At least one block, which has the first hundred lines. The columns in ``skipped`` are left out."""
    top, separator, lines = 1 + form.is_declared, form.separator, _lines(name, file)
    if form.is_declared:
        next(lines)
    text = "".join([separator * form.has_row_names, file.read(HEAD_CHARACTERS), *islice(lines, 100)]) or "\n"
    width, is_head = 1, True
    parsing: deque[Future[Any]] = deque()

    def blocks_but(last: int) -> Iterator[Block]:
        nonlocal top, width
        while len(parsing) > last:
            fields = parsing.popleft().result()
            block = _block(fields, top, separator, skipped, threads)
            check_lengths(name, block)
            top, width = top + len(block), max(width, int(fields.column_names[-1]))
            yield block

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        while text:
            # A quoted field may take further lines, so such text is parsed in its turn.
            if has_quotes := '"' in text:
                yield from blocks_but(0)
            parsing.append(
                threads.submit(_whole_rows, text, lines, separator, width, skipped, Place(name, top))
            )
            yield from blocks_but(0 if has_quotes or is_head else _PARSED_AHEAD)
            text, is_head = file.read(BLOCK_CHARACTERS) + next(lines, ""), False
        yield from blocks_but(0)


def _block(fields: Any, top: int, separator: str, skipped: Container[int], threads: Executor) -> Block:
    texts = dict(zip(map(int, fields.column_names), fields.columns, strict=True))
    widths = np.full(len(fields), max(texts))
    for at, column in reversed(texts.items()):
        if column.null_count:
            widths[_numpy(column.combine_chunks().is_null())] = at - 1
    texts = {at: column for at, column in texts.items() if at not in skipped}
    cells = threads.map(partial(_cells, marks="." if separator == "," else ".,"), texts.values())
    return Block(np.arange(top, top + len(fields)), dict(zip(texts, cells, strict=True)), widths)


def _lines(name: str, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_ROW_BYTES):
        if len(line) == MAX_ROW_BYTES:
            message = f"a row holds more than {MAX_ROW_BYTES:,} characters, which is the limit. Shorten it."
            raise InputError(message, Place(name))
        yield line


def _whole_rows(
    text: str, following: Iterator[str], separator: str, width: int, skipped: Container[int], top: Place
) -> Any:
    """The fields of these lines, and of as many ``following`` ones as a quoted field at their end needs.

    Without quotes to check, the ``skipped`` columns need not be parsed.
    """
    if '"' not in text:
        return _parse(_encoded(text, separator) or b"\n", separator, width, skipped, top.sheet)
    while True:
        # An empty line is added. It comes back as a row of its own, unless a quote is still open.
        data = _encoded(text, separator).removesuffix(b"\n") + b"\n\n"
        fields = _parse(data, separator, width, (), top.sheet)
        unclosed = _row(fields, len(fields) - 1)[-1]
        if len(unclosed) > MAX_CELL_LENGTH:
            raise _open_quote(top, len(fields) - 1, f"within {MAX_CELL_LENGTH:,} characters, a cell's limit")
        if not unclosed:
            break
        more = "".join(islice(following, 1 + len(unclosed.splitlines())))
        if not more:
            raise _open_quote(top, len(fields) - 1, "before the end of the file")
        text += more
    if len(fields) < len(data.splitlines()):
        _check_quotes(fields, separator, top)
    return fields.slice(0, len(fields) - 1)


def _encoded(text: str, separator: str) -> bytes:
    return _unindented(text.replace("\0", ""), separator).encode()


def _parse(data: bytes, separator: str, width: int, skipped: Container[int], name: str) -> Any:
    """An Arrow table of text, at least ``width`` wide. A shorter row, such as a title, ends in nulls."""
    longer: list[int] = []

    def note_longer(row: Any) -> str:
        longer.append(row.actual_columns)
        return "skip"

    names = [str(at) for at in range(1, width + 1)]
    wanted = [name for name in names if int(name) not in skipped or int(name) == width]
    fields = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=separator,
            ignore_empty_lines=False,
            newlines_in_values=True,
            pad_short_rows=True,
            invalid_row_handler=note_longer,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=wanted, check_utf8=False
        ),
    )
    check_size(name, len(fields) + len(longer), max(longer, default=width))
    return _parse(data, separator, max(longer), skipped, name) if longer else fields


def _unindented(text: str, separator: str) -> str:
    """Without the spaces that start a field, as in ``1, "a, b"``, which would hide its quotes."""
    if " " not in text or not any(start + " " in "\n" + text for start in (separator, "\n", "\r")):
        return text
    start_of_field = rf"(?<![^{re.escape(separator)}\r\n])"
    return re.sub(start_of_field + r'(?=[ "]) *("(?:[^"]|"")*+"?)?', r"\1", text)


def _row(fields: Any, row: int) -> list[str]:
    return [text for column in fields.columns if (text := column[row].as_py()) is not None] or [""]


def _open_quote(top: Place, row: int, where: str) -> InputError:
    return InputError(
        f"a quote opens here and does not close {where}. Remove it, or add the closing quote.",
        Place(top.sheet, (top.row or 1) + row),
    )


def _check_quotes(fields: Any, separator: str, top: Place) -> None:
    """A stray quote makes one field of the lines that follow it, which would lose those loans unseen."""
    has_break = np.zeros(len(fields), dtype=bool)
    for column in fields.columns:
        has_break |= _numpy(pc.match_substring_regex(_filled(column), r"[\r\n]"))
    for row in np.flatnonzero(has_break).tolist():
        if _hides_loans(_row(fields, row), _row(fields, max(row - 1, 0)), separator):
            raise _open_quote(top, row, "on its line, which hides the rows below")


def _hides_loans(row: list[str], above: list[str], separator: str) -> bool:
    lines = [line.split(separator) for line in separator.join(row).splitlines() if line.strip()]
    first, *others = lines or [[]]

    def is_loan(line: list[str]) -> bool:
        """The lines of a real cell may hold separators too, but not numbers where the first line has them."""
        pairs = ((a, b) for a, b in zip(first, line, strict=False) if a and b)
        is_alike = all(bool(number_readings(a)) == bool(number_readings(b)) for a, b in pairs)
        return len(line) >= len(first) and (len(row) != len(above) or (is_alike and len(line) == len(above)))

    return len(first) >= max(len(row), 2) and 2 * sum(map(is_loan, others)) > len(others)


def _filled(column: Any) -> Any:
    """One array, in which the fields that short rows lack are empty."""
    texts = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not texts.null_count:
        return texts
    # Not by fill_null, which imports pandas. A null takes no characters, so only the marks of nulls must go.
    return pa.Array.from_buffers(texts.type, len(texts), [None, *texts.buffers()[1:]], offset=texts.offset)


def _numpy(array: Any) -> Any:
    """Not by ``to_numpy``, which imports pandas."""
    return np.from_dlpack(array.cast(pa.int8())) > 0 if array.type == pa.bool_() else np.from_dlpack(array)


def _picked(texts: Any, rows: Flags) -> Any:
    if rows.all():
        return texts
    bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
    return texts.filter(pa.Array.from_buffers(pa.bool_(), len(texts), [None, bits]))


def _are_all_decimals(texts: Any, lengths: Ints, mark_at: Ints) -> bool:
    """Whether each field is empty, or `_PLAIN` with no exponent. Counting characters is far quicker than matching."""
    if not lengths.any():
        return True
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1]
    characters, starts = np.frombuffer(content, np.uint8), bounds[:-1]
    is_filled, is_marked = lengths > 0, mark_at >= 0
    is_signed = (characters.take(starts, mode="clip") == ord("-")) & is_filled
    digits = np.count_nonzero(characters[bounds[0] : bounds[-1]] - ord("0") < 10)
    if digits + np.count_nonzero(is_signed) + np.count_nonzero(is_marked) < bounds[-1] - bounds[0]:
        return False
    whole_digits = np.where(is_marked, mark_at, lengths) - is_signed
    is_padded = (characters.take(starts + is_signed, mode="clip") == ord("0")) & (whole_digits > 1)
    is_odd = is_padded | (whole_digits < 1) | (whole_digits > 15) | (mark_at == lengths - 1)
    return not (is_odd & is_filled).any()


def _cells(column: Any, marks: str) -> Cells:
    """Plain numbers are read at once, which saves keeping their text. All else waits for the whole column."""
    texts = _filled(column)
    lengths = _numpy(pc.binary_length(texts))
    places = {mark: _numpy(pc.find_substring(texts, mark)) for mark in marks}
    if _are_all_decimals(texts, lengths, reduce(np.maximum, places.values())):
        is_plain = lengths > 0
    else:
        is_plain = _numpy(pc.match_substring_regex(texts, _PLAIN % marks))
    plain, numbers = _picked(texts, is_plain), np.full(len(texts), np.nan)
    numbers[is_plain] = _numpy(
        (pc.replace_substring(plain, ",", ".") if "," in marks else plain).cast(pa.float64())
    )
    sizes = np.abs(numbers)
    shown: set[str] = set()
    doubtful = {}
    for mark, at in places.items():
        marked = is_plain & (at >= 0)
        # As in 1.234, where the mark could separate thousands.
        is_doubtful = marked & (lengths - at == 4) & (sizes >= 1) & (sizes < 1000)
        shown.update(mark * bool((marked & ~is_doubtful).any()))
        if is_doubtful.any():
            doubtful[mark] = np.flatnonzero(is_doubtful)
        if mark == "." and 2 * len(plain) < np.count_nonzero(lengths):
            numbers[marked] = np.nan  # Among words, 1.10 may be a code.
    forms = np.zeros(len(texts), dtype=np.int8)
    for mark, where in doubtful.items():
        forms[where] = TWO_WAYS[mark]
        # One stays text, to be named if other cells turn out to have the other mark.
        numbers[where[:1] if set(doubtful) == shown and len(shown) == 1 else where] = np.nan
    is_text = np.isnan(numbers) & (lengths > 0)
    cells = Cells(numbers, no_codes(len(numbers)), marks=frozenset(shown), forms=forms if doubtful else None)
    if not is_text.any():
        return cells
    words, codes = _picked(texts, is_text).dictionary_encode(), np.full(len(texts), NATIVE, dtype=np.int32)
    codes[is_text] = _numpy(words.indices)
    return replace(cells, codes=codes, vocabulary=Vocabulary(list(map(_entry, words.dictionary.to_pylist()))))


def _entry(text: str) -> str:
    return kept[1] if text[0] == "=" and (kept := _KEPT_AS_TEXT.fullmatch(text)) else text
