"""Cells as they were found, held by column in arrays. Every source is brought into this form."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import Place
from xlscore.progress import announce
from xlscore.table.cells import ERRORS, UNCACHED, Cell, CellError, MissingCode
from xlscore.table.coding import ValueLabels
from xlscore.table.dates import DATE_START, EPOCH, date_readings, serial
from xlscore.table.limits import MAX_CELL_LENGTH, check_size, long_cell
from xlscore.table.numbers import CURRENCY, PERCENT, TWO_WAYS, number_readings, split_unit
from xlscore.table.text import BLANK_WORDS, BOOLEANS

# The kinds of cell. A CODE is digits that are no quantity: zero-padded, or too many for a float.
EMPTY, NUMBER, CODE, DATE, WORD, BLANK_WORD, ERROR, FORMULA = range(8)

# The codes of cells that hold no text.
NATIVE, NATIVE_DATE = -1, -2

_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_SURE_WORD = re.compile(
    rf"(?!{CURRENCY}|(?i:{'|'.join([DATE_START.pattern, '[cd]r', *BOOLEANS, *map(re.escape, BLANK_WORDS)])}))[A-Za-z]"
)
_LARGEST_EXACT = 10**15
_LONG_TABLE = 20_000
_NO_READING = (math.nan, math.nan)
_A_WORD = (WORD, *_NO_READING)

Rows = Ints | Flags | slice


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A column's distinct texts and error values, each of which is read once."""

    entries: Sequence[str | CellError] = ()
    unit: str = ""
    """Numbers that have this unit are numbers, and those that have another are words."""

    @cached_property
    def _read(self) -> Floats:
        bare = (
            (
                number if unit == self.unit else entry
                for entry, (number, unit) in zip(self.entries, self.measures, strict=True)
            )
            if self.unit
            else self.entries
        )
        return np.fromiter(map(_read, bare), dtype=(np.float64, 3), count=len(self.entries))

    @cached_property
    def measures(self) -> list[tuple[str, str]]:
        """Each entry's number and unit."""
        return [split_unit(e) if isinstance(e, str) else ("", "") for e in self.entries]

    @cached_property
    def kinds(self) -> Ints:
        return self._read[:, 0].astype(np.int8)

    @property
    def readings(self) -> Floats:
        """Two values each: by a decimal point and a comma, or with the day first and the month first."""
        return self._read[:, 1:]

    @cached_property
    def forms(self) -> Ints:
        """The flags of how each number is written, but for `AS_THOUSANDS`, which its column settles."""
        by_point, by_comma = np.abs(self.readings).T
        has_percent = [
            bool(is_number) and _has_percent(e)
            for e, is_number in zip(self.entries, self.kinds == NUMBER, strict=True)
        ]
        forms = TWO_WAYS["."] * (by_point < by_comma) + TWO_WAYS[","] * (by_comma < by_point)
        return np.where(self.kinds == NUMBER, forms + PERCENT * np.array(has_percent), 0).astype(np.int8)


def _has_percent(entry: str | CellError) -> bool:
    return isinstance(entry, str) and any(sign in entry for sign in "%％﹪")


def _read(entry: str | CellError) -> tuple[float, float, float]:
    if isinstance(entry, CellError):
        return FORMULA if entry == UNCACHED else ERROR, *_NO_READING
    if isinstance(entry, MissingCode):
        return EMPTY, *_NO_READING
    if _SURE_WORD.match(entry):
        return _A_WORD
    text = entry.strip()
    if not text:
        return EMPTY, *_NO_READING
    if text.upper() in ERRORS:
        return ERROR, *_NO_READING
    if readings := number_readings(text):
        return CODE if _CODE.fullmatch(text) else NUMBER, *readings
    if readings := date_readings(text):
        return DATE, *readings
    return BLANK_WORD if text.lower() in BLANK_WORDS else WORD, *_NO_READING


@dataclass(frozen=True, eq=False)
class Cells:
    """A column: each cell has a code into the vocabulary, or a negative code and a number, NaN if it is empty."""

    numbers: Floats
    codes: Ints
    vocabulary: Vocabulary = Vocabulary()
    marks: frozenset[str] = frozenset()
    """The decimal marks of those numbers that the source has already read from text."""
    forms: Ints | None = None
    """How those numbers were written, if any could be read in two ways."""
    labels: ValueLabels | None = None

    @cached_property
    def kinds(self) -> Ints:
        if _are_native(self.codes):
            return np.isfinite(self.numbers).view(np.int8)
        kinds = np.append(self.vocabulary.kinds, np.array([DATE, NUMBER], dtype=np.int8)).take(self.codes)
        kinds[(self.codes < 0) & np.isnan(self.numbers)] = EMPTY
        return kinds

    def cell(self, row: int) -> Cell:
        code, number = int(self.codes[row]), float(self.numbers[row])
        if code >= 0:
            return None if (entry := self.vocabulary.entries[code]) == UNCACHED else entry
        if math.isnan(number):
            return None
        if code == NATIVE_DATE and 0 <= number <= serial(dt.date.max):
            return EPOCH + dt.timedelta(seconds=round(number * 86400))
        return number

    def in_unit(self, unit: str) -> "Cells":
        return replace(self, vocabulary=Vocabulary(self.vocabulary.entries, unit)) if unit else self

    def take(self, rows: Rows) -> "Cells":
        forms = None if self.forms is None else self.forms[rows]
        return replace(self, numbers=self.numbers[rows], codes=compact(self.codes[rows]), forms=forms)


@lru_cache(maxsize=8)
def no_codes(length: int) -> Ints:
    return np.broadcast_to(np.int32(NATIVE), length)


def compact(codes: Ints) -> Ints:
    """The same codes, in no memory if they are all those of numbers."""
    return no_codes(len(codes)) if codes.strides[0] and _are_native(codes) else codes


def _are_native(codes: Ints) -> bool:
    """An array with no stride repeats one value."""
    return not np.count_nonzero((codes if codes.strides[0] else codes[:1]) != NATIVE)


def empty_cells(length: int) -> Cells:
    return Cells(np.broadcast_to(np.nan, length), no_codes(length))


def encode(values: Sequence[Any]) -> Cells:
    """Python's values, and those of numpy and the data frame libraries, as a column."""
    types = set(map(type, values))
    if not any(issubclass(kind, float) for kind in types):
        return _encode_each(values)
    if types == {float} and not np.isinf(floats := np.fromiter(values, np.float64, len(values))).any():
        return Cells(floats, no_codes(len(floats)))
    objects = np.fromiter(values, dtype=object, count=len(values))
    is_float = np.frombuffer(bytes(map(float.__instancecheck__, values)), dtype=bool)
    floats = np.zeros(len(values))
    floats[is_float] = objects[is_float]
    is_other = ~is_float | np.isinf(floats)
    others = _encode_each(objects[is_other].tolist())
    codes = np.full(len(values), NATIVE, dtype=np.int32)
    floats[is_other], codes[is_other] = others.numbers, others.codes
    return Cells(floats, compact(codes), others.vocabulary)


def _encode_each(values: Sequence[Any]) -> Cells:
    """Each distinct value is looked at once."""
    try:
        distinct, index = factorize(values)
    except TypeError:
        distinct, index = factorize([value if value.__hash__ else str(value) for value in values])
    numbers, codes = np.full(len(distinct), np.nan), np.full(len(distinct), NATIVE, dtype=np.int32)
    entries: dict[str | CellError, int] = {}
    for i, cell in enumerate(map(as_cell, distinct)):
        if isinstance(cell, str | CellError):
            codes[i] = entries.setdefault(cell, len(entries))
        elif isinstance(cell, dt.date):
            numbers[i], codes[i] = serial(cell), NATIVE_DATE
        elif cell is not None:
            numbers[i] = serial(cell) if isinstance(cell, dt.time | dt.timedelta) else cell
    return Cells(numbers[index], compact(codes[index]), Vocabulary(list(entries)))


def factorize(values: Sequence[Any]) -> tuple[list[Any], Ints]:
    """The distinct values, and each value's index among them."""
    distinct = list(dict.fromkeys(values))
    index = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(index.__getitem__, values), dtype=np.intp, count=len(values))


def as_cell(value: Any) -> Cell:
    """Infinities, and integers that a float cannot hold, become text."""
    if type(value) is str:
        return value or None
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, int):
        return value if abs(value) < _LARGEST_EXACT else str(Decimal(value))
    if isinstance(value, Real | Decimal):
        number = float(value)
        return None if math.isnan(number) else str(number) if math.isinf(number) else number
    if isinstance(value, dt.date | dt.time | dt.timedelta | CellError | MissingCode):
        return value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a sheet, by their numbers, and the columns that hold anything, by their positions."""

    rows: Ints
    columns: Mapping[int, Cells]
    widths: Ints | None = None
    """How many fields each line of a CSV file has."""

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, position: int) -> Cells:
        return self.columns.get(position) or empty_cells(len(self))

    def kinds(self, positions: Iterable[int]) -> Ints:
        """A matrix with a row for each row, and a column for each position."""
        columns = [self.column(position).kinds for position in positions]
        return np.array(columns, dtype=np.int8).reshape(len(columns), len(self)).T

    def filled(self, positions: Iterable[int]) -> Flags:
        """The rows that hold anything in these columns."""
        return np.asarray(self.kinds(positions).any(axis=1))

    def take(self, rows: Rows) -> "Block":
        columns = {position: cells.take(rows) for position, cells in self.columns.items()}
        return Block(self.rows[rows], columns, None if self.widths is None else self.widths[rows])

    def cells(self) -> list[Sequence[Cell]]:
        """The values from A1."""
        rows: list[list[Cell]] = [[] for _ in range(self.rows.max(initial=0))]
        for position, cells in sorted(self.columns.items()):
            for i in np.flatnonzero((cells.codes >= 0) | ~np.isnan(cells.numbers)).tolist():
                row = rows[self.rows[i] - 1]
                row += [*[None] * (position - 1 - len(row)), cells.cell(i)]
        return list(rows)


def block_of_rows(rows: Sequence[Sequence[Any]], top: int, left: int) -> Block:
    columns = enumerate(map(encode, zip_longest(*rows)), left)
    used = {position: cells for position, cells in columns if cells.vocabulary.entries or cells.kinds.any()}
    return Block(np.arange(top, top + len(rows), dtype=np.int32), used)


def check_lengths(name: str, block: Block) -> None:
    for position, cells in block.columns.items():
        for code, entry in enumerate(cells.vocabulary.entries):
            if isinstance(entry, str) and len(entry) > MAX_CELL_LENGTH:
                raise long_cell(Place(name, int(block.rows[np.argmax(cells.codes == code)]), position))


def announce_reading(name: str, block: Block) -> None:
    if len(block) and block.rows[-1] >= _LONG_TABLE:
        announce(f"Reading {name}, row {block.rows[-1]:,}")


def join(name: str, blocks: Iterable[Block]) -> Block:
    """Blocks one below another, as one. It refuses as soon as they pass a limit."""
    parts: list[Block] = []
    positions: set[int] = set()
    length = 0
    for block in blocks:
        positions.update(block.columns)
        length += len(block)
        check_size(name, length, len(positions))
        parts.append(block)
        announce_reading(name, block)
    if len(parts) == 1:
        return parts[0]
    columns = {at: _join_cells([part.column(at) for part in parts]) for at in sorted(positions)}
    rows = np.concatenate([np.empty(0, dtype=np.int32), *(part.rows for part in parts)])
    widths = [part.widths for part in parts if part.widths is not None]
    return Block(rows, columns, np.concatenate(widths) if widths else None)


def _join_cells(parts: Sequence[Cells]) -> Cells:
    entries: dict[str | CellError, int] = {}
    codes = []
    for part in parts:
        recode = [entries.setdefault(entry, len(entries)) for entry in part.vocabulary.entries]
        lookup = np.array([*recode, NATIVE_DATE, NATIVE], dtype=np.int32)
        codes.append(lookup.take(part.codes) if recode else part.codes)
    forms = None
    if any(part.forms is not None for part in parts):
        forms = np.concatenate(
            [np.zeros(len(p.codes), np.int8) if p.forms is None else p.forms for p in parts]
        )
    numbers = np.concatenate([part.numbers for part in parts])
    return Cells(
        numbers,
        no_codes(len(numbers)) if all(map(_are_native, codes)) else np.concatenate(codes),
        Vocabulary(list(entries)),
        frozenset().union(*(part.marks for part in parts)),
        forms,
        parts[0].labels,
    )
