"""A long history is reduced by its engine, to the grid that `sample.history` makes of a short one.

The engine groups the rows by account, and returns for each state a whole number whose bits are the months in which the
account was in it. That is one row for every four years of an account, and a month that is given twice shows as a row
too many. The months themselves are read here, from their distinct values, so that SQL need know no way to write them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Floats, Ints
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, NoTableError, Place
from xlscore.sample.expression import Condition, names
from xlscore.sample.history import History, extent
from xlscore.sample.keys import Keys
from xlscore.sample.loan_months import find_loan_months, key_candidates
from xlscore.sample.months import Months, read_months
from xlscore.sample.names import is_key
from xlscore.table.block import Cells
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.engines import Driver
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Table
from xlscore.table.text import fold

_BITS = 48
"""Months to a number, so that it stays under the fifteen digits that a table reads exactly."""
_ROWS_AT_ONCE = 100_000
_MOST_VALUES, _VALUE_ROWS = 100_000, 10_000


class MonthlyInEngine:
    def __init__(self, book: DatabaseBook) -> None:
        self.book, self.terms = book, Terms(book)
        self.head = self.terms.head

    def values(self, name: str) -> Table:
        column = self.terms.column(name, "for the outcome")
        select = f"SELECT {column}, COUNT(*) AS xlscore_rows FROM {self.book.source} loans GROUP BY {column}"
        distinct = _fetched(self.book.selecting(self.terms.limited(select, _MOST_VALUES)))
        rows = distinct.columns[1].numbers
        repeated = np.repeat(np.arange(len(rows)), np.ceil(_VALUE_ROWS * rows / rows.sum()).astype(np.intp))
        return replace(distinct, columns=distinct.columns[:1]).take(repeated)

    def accounts(self, key: str) -> Table:
        """A table of the keys alone."""
        return _fetched(
            self.book.selecting(f"SELECT DISTINCT {self.terms.column(key)} FROM {self.book.source} loans")
        )

    def reduced(self, keys: Keys, key: str, month: str, tests: Sequence[Condition]) -> History:
        places, months = self._months(month)
        start, span = extent(months, 1, Place(self.book.name))
        found = _fetched(
            self.book.selecting(self._grouped(key, month, places, months.numbers - start, tests))
        )
        own, (word, rows, *masks) = keys.of(found.columns[0]), (c.numbers for c in found.columns[1:])
        is_placed = ~np.isnan(own) & ~np.isnan(word)
        accounts, account = np.unique(own[is_placed], return_inverse=True)
        extent(months, len(accounts), Place(self.book.name))
        states = _grid(account, word[is_placed], [mask[is_placed] for mask in masks], span)
        unplaced = int(rows[~is_placed].sum())
        return History(self.book.name, accounts, states, start, months.is_calendar, int(rows.sum()), unplaced)

    def _months(self, month: str) -> tuple[str, Months]:
        """A query that numbers the column's distinct values, and the month of each in that order."""
        column = self.terms.column(month, "for the option month")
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

    def _grouped(self, key: str, month: str, places: str, months: Floats, tests: Sequence[Condition]) -> str:
        """Each account's key, word, count of rows, and a mask for each state."""
        terms, source = self.terms, self.book.source
        months = np.nan_to_num(months, nan=-1).astype(np.int64)
        ends = np.flatnonzero(np.diff(months, append=-2))
        runs = list(zip((ends + 1).tolist(), months[ends].tolist(), strict=True))
        words = " ".join(f"WHEN place <= {end} THEN {m // _BITS if m >= 0 else 'NULL'}" for end, m in runs)
        bits = " ".join(f"WHEN place <= {end} THEN {2 ** (m % _BITS)}" for end, m in runs)
        flag = f"CAST(CASE {bits} END AS BIGINT)"
        calendar = f"SELECT written, CASE {words} END AS word, {flag} AS flag FROM ({places}) places"
        joins = f"LEFT JOIN ({calendar}) calendar ON {terms.column(month)} = calendar.written"

        cases = " ".join(
            f"WHEN {terms.sql(test)} THEN {code}" for code, test in reversed([*enumerate(tests, 2)])
        )
        state = f"CASE {cases} ELSE 1 END"
        read = {fold(name): name for test in tests for name in names(test)}
        if len(read) == 1:  # Cleaning text is slow, so it is done once for each distinct value.
            column = terms.column(*read.values())
            values = f"(SELECT DISTINCT {column} FROM {source} loans) loans"
            states = f"SELECT {column} AS written, {state} AS state FROM {values}"
            joins += f" LEFT JOIN ({states}) states ON {column} = states.written"
            state = f"COALESCE(states.state, {state})"
        selected = f"{terms.column(key)} AS account, calendar.word, calendar.flag, {state} AS state"
        rows = f"SELECT {selected} FROM {source} loans {joins}"
        union = (
            "BIT_OR({})"
            if self.book.engine.dialect in ("duckdb", "postgres", "spark")
            else "SUM(DISTINCT {})"
        )
        masks = ", ".join(
            union.format(f"CASE WHEN state = {code} THEN flag ELSE 0 END") + f" AS mask_{code}"
            for code in range(1, len(tests) + 2)
        )
        return (
            f"SELECT account, word, COUNT(*) AS months, {masks} FROM ({rows}) monthly GROUP BY account, word"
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


def _grid(account: Ints, word: Floats, masks: Sequence[Floats], span: int) -> NDArray[np.int8]:
    states = np.zeros((account.max(initial=-1) + 1, span), dtype=np.int8)
    for first in range(0, span, _BITS):
        rows, width = np.flatnonzero(word == first // _BITS), min(_BITS, span - first)
        # An account has several rows only where its key is written in several ways.
        is_each_once = np.bincount(account[rows]).max(initial=0) <= 1
        for some in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            block = np.zeros((len(some), width), dtype=np.int8)
            for code, mask in enumerate(masks, 1):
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
