"""A long history is reduced by its engine, to the grid that `sample.history` makes of a short one.

The engine groups the rows by account, and returns for each state a whole number whose bits are the months in which the
account was in it. That is one row for every four years of an account, and a month that is given twice shows as a row
too many. The months themselves are read here, from their distinct values, so that SQL need know no way to write them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Floats, Ints
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, NoTableError, Place
from xlscore.progress import announce
from xlscore.sample.joining.keys import Keys
from xlscore.sample.language.expression import Condition, names
from xlscore.sample.names import is_key
from xlscore.sample.timing.history import History, extent, row_states
from xlscore.sample.timing.loan_months import find_loan_months, key_candidates
from xlscore.sample.timing.months import Months, read_months, year_beside
from xlscore.table.block import Cells
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.engines import Driver
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Table
from xlscore.table.text import fold

_BITS = 48
"""Months to a number, so that it stays under the fifteen digits that a table reads exactly."""
_ROWS_AT_ONCE = 100_000
_MOST_VALUES, _VALUE_ROWS, _MOST_CASES = 100_000, 10_000, 100


class MonthlyInEngine:
    def __init__(self, book: DatabaseBook) -> None:
        self.book, self.terms = book, Terms(book)
        self.head = self.terms.head
        self._found: dict[str, tuple[list[Any], Floats]] = {}

    def values(self, name: str) -> Table:
        written, counts = self._distinct(name)
        repeats = np.ceil(_VALUE_ROWS * counts / counts.sum()).astype(np.intp)
        return self._column_of(name, written).take(np.repeat(np.arange(len(counts)), repeats))

    def _distinct(self, name: str) -> tuple[list[Any], Floats]:
        """A column's values as the driver gives them, and the rows of each."""
        column = self.terms.column(name, "for the outcome")
        if column not in self._found:
            select = f"SELECT {column}, COUNT(*) FROM {self.book.source} loans GROUP BY {column}"
            written, counts = zip(
                *self.book.engine.rows(self.terms.limited(select, _MOST_VALUES)), strict=True
            )
            self._found[column] = list(written), np.array(counts, dtype=np.float64)
        return self._found[column]

    def _column_of(self, name: str, written: list[Any]) -> Table:
        return MemoryBook({self.head.column(name).name: written}, self.book.name).table(self.book.name)

    def accounts(self, key: str) -> Table:
        """A table of the keys alone."""
        return _fetched(
            self.book.selecting(f"SELECT DISTINCT {self.terms.column(key)} FROM {self.book.source} loans")
        )

    def reduced(self, keys: Keys, key: str, month: str, tests: Sequence[Condition]) -> History:
        announce(f"Following each account through {self.book.name}")
        places, months = self._months(month)
        start, span = extent(months, 1, Place(self.book.name))
        calendar, (state, codes) = _calendar(places, months.numbers - start), self._state(tests)
        found = _fetched(self.book.selecting(self._grouped(key, month, calendar, state, codes)))
        own, (word, rows, *masks) = keys.of(found.columns[0]), (c.numbers for c in found.columns[1:])
        is_placed = ~np.isnan(own) & ~np.isnan(word)
        accounts, account = np.unique(own[is_placed], return_inverse=True)
        extent(months, len(accounts), Place(self.book.name))
        by_code = {code: mask[is_placed] for code, mask in zip(codes, masks, strict=True)}
        states, unplaced = _grid(account, word[is_placed], by_code, span), int(rows[~is_placed].sum())
        return History(self.book.name, accounts, states, start, months.is_calendar, int(rows.sum()), unplaced)

    def _months(self, month: str) -> tuple[str, Months]:
        """A query that numbers the column's distinct values, and the month of each in that order."""
        column = self._month(month)
        distinct = (
            f"SELECT DISTINCT {column} AS written FROM {self.book.source} loans WHERE {column} IS NOT NULL"
        )
        places = f"SELECT written, DENSE_RANK() OVER (ORDER BY written) AS place FROM ({distinct}) months"
        table = _fetched(self.book.selecting(places))
        table = table.take(np.argsort(table.columns[1].numbers))
        try:
            return places, read_months(table, replace(table.columns[0], name=month))
        except InputError as error:  # The rows of distinct values are not the table's.
            raise InputError(error.message, Place(self.book.name)) from None

    def _month(self, month: str) -> str:
        """SQL for the column, or for 202401 where the year has a column of its own."""
        column = self.terms.column(month, "for the option month")
        year = year_beside(self.head, self.head.column(month))
        return (
            f"(100 * CAST({self.terms.column(year.name)} AS INTEGER) + CAST({column} AS INTEGER))"
            if year
            else column
        )

    def _state(self, tests: Sequence[Condition]) -> tuple[str, list[int]]:
        """SQL for a row's state, and the states that occur, in order."""
        read = {fold(name): name for test in tests for name in names(test)}
        if len(read) == 1 and (listed := self._state_by_value(read.popitem()[1], tests)):
            return listed
        cases = (
            f"WHEN {self.terms.sql(test)} THEN {code}" for code, test in reversed([*enumerate(tests, 2)])
        )
        return f"CASE {' '.join(cases)} ELSE 1 END", [*range(1, len(tests) + 2)]

    def _state_by_value(self, name: str, tests: Sequence[Condition]) -> tuple[str, list[int]] | None:
        """Cleaning each row's text is slow in SQL, so the tests are put here to the column's distinct values."""
        written, _ = self._distinct(name)
        column, filled = self.terms.column(name), [value for value in written if value is not None]
        states = row_states(self._column_of(name, [*written, None]), tests).tolist()
        state_of = dict(zip([*written, None], states, strict=True))
        if len(written) >= _MOST_VALUES:
            return None
        if all(type(value) in (int, float, Decimal) for value in filled):
            ordered = sorted(value for value in filled if math.isfinite(value))
            cases = [
                f"WHEN {column} < {(float(low) + float(high)) / 2!r} THEN {state_of[low]}"
                for low, high in pairwise(ordered)
                if state_of[low] != state_of[high]
            ]
            cases += [f"WHEN {column} <= {float(most) + 1!r} THEN {state_of[most]}" for most in ordered[-1:]]
            otherwise = state_of[None]
        elif all(isinstance(value, str) for value in filled):
            otherwise = max(set(states), key=states.count)
            cases = [f"WHEN {column} IS NULL THEN {state_of[None]}"] + [
                f"WHEN {column} = {self.terms.dialect.literal(value)} THEN {state_of[value]}"
                for value in filled
                if state_of[value] != otherwise
            ]
        else:
            return None
        if not 0 < len(cases) <= _MOST_CASES:
            return None
        return f"CASE {' '.join(cases)} ELSE {otherwise} END", sorted(set(states[:-1]))

    def _grouped(self, key: str, month: str, calendar: str, state: str, codes: Sequence[int]) -> str:
        """Each account's key, word and count of rows, and a mask for each state. The first has all its months."""
        terms = self.terms
        selected = f"{terms.column(key)} AS account, calendar.word, calendar.flag, {state} AS state"
        join = f"LEFT JOIN ({calendar}) calendar ON {self._month(month)} = calendar.written"
        rows = f"SELECT {selected} FROM {self.book.source} loans {join}"
        has_bit_or = self.book.engine.dialect in ("duckdb", "postgres", "spark")
        flags = ["flag", *(f"CASE WHEN state = {code} THEN flag ELSE 0 END" for code in codes[1:])]
        masks = ", ".join(
            f"{f'BIT_OR({flag})' if has_bit_or else f'SUM(DISTINCT {flag})'} AS mask_{code}"
            for code, flag in zip(codes, flags, strict=True)
        )
        return (
            f"SELECT account, word, COUNT(*) AS months, {masks} FROM ({rows}) monthly GROUP BY account, word"
        )


def _calendar(places: str, months: Floats) -> str:
    """SQL for each distinct value's word, and its bit in that word. ``months`` count from the first."""
    numbers = np.nan_to_num(months, nan=-1).astype(np.int64)
    ends = np.flatnonzero(np.diff(numbers, append=-2))
    runs = list(zip((ends + 1).tolist(), numbers[ends].tolist(), strict=True))
    words = " ".join(f"WHEN place <= {end} THEN {m // _BITS if m >= 0 else 'NULL'}" for end, m in runs)
    bits = " ".join(f"WHEN place <= {end} THEN {2 ** (m % _BITS)}" for end, m in runs)
    return f"SELECT written, CASE {words} END AS word, CAST(CASE {bits} END AS BIGINT) AS flag FROM ({places}) places"


def unclear_dates_as_text(table: Table) -> Table:
    """For a working copy. Whether 01/02/2024 has the day first shows only among all of a column's months."""
    return replace(
        table,
        columns=tuple(
            replace(column, kind="text") if column.kind == "date" and column.problem else column
            for column in table.columns
        ),
    )


def loan_months_in(book: DatabaseBook, customer: str | None) -> tuple[str, str] | None:
    """As `find_loan_months`, from all the rows of a large table's first few accounts."""
    if not any(map(is_key, book.names)):
        return None
    terms = Terms(book)
    for key in [column for column in key_candidates(terms.head) if is_key(column.name)][:2]:
        column = terms.column(key.name)
        first = terms.limited(f"SELECT {column} AS account FROM {book.source} loans", 2_000)
        rows = f"SELECT * FROM {book.source} loans WHERE {column} IN (SELECT account FROM ({first}) accounts)"
        with suppress(NoTableError):
            if found := find_loan_months(_fetched(book.selecting(terms.limited(rows, 200_000))), customer):
                return found[0].name, found[1].name
    return None


def refuse_loan_months(book: DatabaseBook, customer: str | None) -> None:
    if found := loan_months_in(book, customer):
        raise InputError(
            f'this table has a row for each "{found[0]}" and "{found[1]}", so its rows are no loans. Give a table '
            "with one row for each loan, and this one in the option history.",
            Place(book.name),
        )


def _grid(account: Ints, word: Floats, masks: Mapping[int, Floats], span: int) -> NDArray[np.int8]:
    states = np.zeros((account.max(initial=-1) + 1, span), dtype=np.int8)
    for first in range(0, span, _BITS):
        rows, width = np.flatnonzero(word == first // _BITS), min(_BITS, span - first)
        # An account has several rows only where its key is written in several ways.
        is_each_once = np.bincount(account[rows]).max(initial=0) <= 1
        for some in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            block = np.zeros((len(some), width), dtype=np.int8)
            for code, mask in masks.items():
                octets = mask[some].astype("<u8").view(np.uint8).reshape(-1, 8)
                bits = np.unpackbits(octets, axis=1, count=width, bitorder="little").view(np.int8)
                np.maximum(block, bits * np.int8(code), out=block)
            if is_each_once:
                states[account[some], first : first + width] = block
            else:
                np.maximum.at(states[:, first : first + width], account[some], block)
    return states


class _ArrowResult(TypedBook):
    def __init__(self, result: Any, name: str) -> None:
        self._result, self.name = result, name

    @property
    def names(self) -> Sequence[str]:
        return list(self._result.column_names)

    @property
    def rows(self) -> int:
        return len(self._result)

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        from xlscore.table.sources.parquet import arrow_cells  # pyarrow takes a tenth of a second to load.

        for start in range(0, self.rows, size):
            yield list(map(arrow_cells, self._result.slice(start, size).columns))


def _fetched(book: DatabaseBook) -> Table:
    """DuckDB hands over whole columns, which is many times quicker than rows."""
    if isinstance(book.engine, Driver) and book.engine.dialect == "duckdb":
        return _ArrowResult(book.engine.arrow(f"SELECT * FROM {book.source} loans"), book.name).whole()
    return book.whole()
