"""The loans gain the columns of their other tables: those that are joined, and what the history says."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from xlscore.engine.history import MonthlyInEngine, unclear_dates_as_text
from xlscore.engine.large import in_engine, is_large
from xlscore.errors import InputError, NoTableError, Note, Place, XlscoreError
from xlscore.options import Options, as_settings, values
from xlscore.sample import names
from xlscore.sample.joining.joins import Join, adds_nothing, joined
from xlscore.sample.joining.keys import KeyPair, Keys, NoMatchError, key_pair, no_match
from xlscore.sample.language.expression import check, parse_condition
from xlscore.sample.language.expression import names as columns_read
from xlscore.sample.outcome import find_outcome, recorded_outcome
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.history import (
    COLUMNS,
    History,
    Monthly,
    MonthlyInMemory,
    outcome_columns,
    outcome_tests,
    require_numbers,
    with_history,
)
from xlscore.sample.timing.loan_months import changing_columns, find_loan_months, find_month, key_candidates
from xlscore.sample.timing.months import opening_column, read_months
from xlscore.table.book import Book, choose_table, find_sheet
from xlscore.table.sources.database import DatabaseBook, as_subquery, name_parts, qualified
from xlscore.table.sources.opening import open_book
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key, fold
from xlscore.table.wording import listed

_STATUS_WORDS = names.vocabulary(
    "status state dpd arrears delinquency delinquent delinq dlq overdue late due bucket stage verzug retard mora atraso"
)


def sheet_named(book: Book, source: object) -> str | None:
    """A CSV file's one sheet has the file's name, which a file in another folder may have too."""
    return find_sheet(book, source) if isinstance(source, str) and len(book.sheet_names()) > 1 else None


def linked_sheets(book: Book, options: Options) -> set[str]:
    return {sheet for source in (options.history, *options.join) if (sheet := sheet_named(book, source))}


class NoSourceError(InputError):
    """An option names a table that is not there."""


@dataclass(frozen=True)
class Layout:
    """The columns of a history."""

    key: KeyPair
    month: str


@dataclass(frozen=True, eq=False)
class Links:
    """The other tables of one run. ``book`` holds the loans, and perhaps those tables too."""

    book: Book
    options: Options
    card_columns: Collection[str] | None = None
    """What a card needs, if there is one already. The history may then lack statuses that the options name."""
    needs_history: bool = True
    is_second: bool = False
    """Whether the loans are those of the option test or rejects, which the other tables may not cover."""

    def __bool__(self) -> bool:
        return self.options.history is not None or bool(self.options.join)

    def chosen(
        self, sheet: str | None, require: Callable[[Table], object], book: Book | None = None
    ) -> Table:
        """As `choose_table`, in the loans' book or another. ``require`` sees each table with its other columns."""
        book, linked = book or self.book, {}
        others = linked_sheets(book, self.options) if book is self.book else set()

        def is_preferred(table: Table) -> object:
            if table.name in others:
                raise NoTableError(
                    "this is a history or a table to join. Name the loans' sheet.", Place(table.name)
                )
            linked[table.name] = self.applied(table)
            return require(linked[table.name]) and len(linked[table.name]) == len(table)

        table = choose_table(book, sheet, self.options.decimal, is_preferred)
        found = linked.get(table.name)
        if found is None:
            return self.applied(table)
        return replace(found, notes=tuple(dict.fromkeys([*table.notes, *found.notes])))

    def applied(self, loans: Table) -> Table:
        if not self.needs_history:
            return self.with_joins(loans)
        if self.options.history is None and (found := self._as_loan_months(loans)):
            return self.with_joins(found)
        loans = self.with_joins(loans)
        if self.options.history is None:
            return loans
        try:
            with self.history(loans) as monthly:
                return self.with_outcomes(loans, monthly, self.layout(loans, monthly))
        except (NoMatchError, NoSourceError) as error:
            # The Setup sheet's history is that of the training loans. A copy of those keeps what it said, and later
            # loans may have outcomes of their own.
            is_dispensable = self.card_columns is not None or all(map(loans.find, COLUMNS))
            if self._must_apply("history") or not is_dispensable:
                raise
            note = Note(f'the history is not used for "{loans.name}": {error.message}', error.place)
            return replace(loans, notes=(*loans.notes, note))

    def with_joins(self, loans: Table) -> Table:
        for other in self._joined_tables(loans):
            loans = joined(loans, other, self._key(loans, other))
        return loans

    def streamed(self, parts: Iterable[Table], tell: Callable[[Note], None]) -> Iterator[Table]:
        """The joins, for a table that is scored a part at a time."""
        parts = iter(parts)
        first = next(parts)
        stream: Iterator[Table] = chain([first], parts)
        for other in self._joined_tables(first):
            pair = self._key(first, other)
            if not adds_nothing(first, other, pair):
                join = Join(other, first, pair)
                first, stream = join.onto(first, join.rows_for(first)), join.streamed(stream, tell)
        return stream

    @contextmanager
    def history(self, loans: Table) -> Iterator[Monthly]:
        source = self.options.history
        book, sheet = self._opened(source, "history")
        if is_large(book):
            with in_engine(book, self.options.decimal, unclear_dates_as_text) as large:
                yield MonthlyInEngine(large)
        else:
            yield MonthlyInMemory(self._table(book, sheet, loans))

    def layout(self, loans: Table, monthly: Monthly) -> Layout:
        head, options = monthly.head, self.options
        pair = self._key(loans, head)
        if options.month and (options.origin("month") != "card" or head.find(options.month)):
            return Layout(pair, head.column(options.month, "for the option month").name)
        read = columns_read(parse_condition(options.bad_if, "bad_if")) if options.bad_if else ()
        taken = {column.name for name in (*read, options.label or "") if (column := head.find(name))}
        return Layout(pair, find_month(head, pair.other, taken).name)

    def with_outcomes(
        self, loans: Table, monthly: Monthly, layout: Layout, outcome: Outcome | None = None
    ) -> Table:
        outcome = outcome or self.outcome(monthly, layout)
        if outcome.condition:
            require_numbers(outcome, monthly.values)
        keys = Keys(layout.key.own)
        history = monthly.reduced(keys, layout.key.other.name, layout.month, outcome_tests(outcome))
        _require_a_match(history, keys, layout.key, loans, monthly.head)
        settings = {
            "label": outcome.column or None,
            "bad": values.joined(outcome.bad) or None,
            "bad_if": outcome.condition or None,
            "month": layout.month,
        }
        loans = replace(
            loans, notes=(*loans.notes, *(() if monthly.head.name == loans.name else monthly.head.notes))
        )
        opening = opening_column(loans, self.options.date, may_be_counted=not history.is_calendar)
        return with_history(loans, history, keys, opening, settings)

    def outcome(self, monthly: Monthly, layout: Layout) -> Outcome:
        """What makes one month bad or indeterminate."""
        options = self.options
        if options.bad_if:
            check(parse_condition(options.bad_if, "bad_if"), monthly.head, "bad_if")
            if not (options.bad or options.ignore):
                return Outcome("", ("bad", "good"), condition=options.bad_if)
        options = replace(options, label=self.status_column(monthly, layout).name, method=None)
        assert options.label is not None
        table = monthly.values(options.label)
        if options.bad_if or (options.bad and self.card_columns is not None):
            return recorded_outcome(table, options)
        try:
            return find_outcome(table, options, (), table)[0]
        except XlscoreError as error:
            advice = "" if options.bad else " The command vintage suggests what to count as bad."
            place = error.place if isinstance(monthly, MonthlyInMemory) else Place(table.name)
            raise InputError(error.message + advice, place) from None

    def status_column(self, monthly: Monthly, layout: Layout) -> Column:
        """That of the option label, or else the one that holds the bad values, or is named like a status."""
        head, options = monthly.head, self.options
        if options.label:
            return head.column(options.label, "in the history, for the outcome")
        others = [c for c in head.columns if c is not layout.key.other and c.name != layout.month]
        if not others:
            raise InputError("this history has no column of statuses or arrears. Add one.", Place(head.name))
        given = set(map(category_key, (*options.bad_values, *options.ignored_values)))

        def plainness(column: Column) -> tuple[bool, ...]:
            is_few = len(np.unique(column.numbers[:2_000])) <= 60
            holds_given = is_few and bool(given & set(column.categories.keys))
            is_status = bool(_STATUS_WORDS.intersection(names.plain_words(column.name)))
            is_outcome = is_few and names.is_outcome(column.name)
            is_hinted = is_status or is_outcome or names.hints_at_outcome(column.name)
            return holds_given and is_hinted, is_outcome, is_status, is_hinted, holds_given

        return max(reversed(others), key=plainness)

    def loans_of(self, table: Table, key: Column, month: Column, outcome: Collection[str]) -> Table:
        """Each account's first row, without the ``outcome``'s columns and what changes from month to month."""
        keys, months = Keys(key).own, read_months(table, month).numbers
        rows = np.flatnonzero(~np.isnan(keys))
        rows = rows[np.lexsort((months[rows], keys[rows]))]
        is_first = np.diff(keys[rows], prepend=np.nan) != 0
        changing = changing_columns(table.take(rows), np.cumsum(is_first) - 1, np.flatnonzero(is_first))
        gone = {c.name for c in changing if c.name != key.name and not self._is_asked_for(c.name)}
        gone |= {table.column(name).name for name in outcome}
        if month is table.find(self.options.date or ""):
            gone.discard(month.name)
        loans = table.take(np.sort(rows[is_first]))
        message = (
            f'this table has a row for each "{key.name}" and "{month.name}", so it is read as the history of '
            f"{len(loans):,} loans, and its {len(table):,} rows are not taken for loans. What changes from month to "
            f"""month is no predictor: {listed([f'"{name}"' for name in sorted(gone)])}. If each row is a loan, """
            f'name "{key.name}" in the option customer.'
        )
        columns = tuple(column for column in loans.columns if column.name not in gone)
        return replace(
            loans, columns=columns, notes=(*loans.notes, Note(message, Place(table.name), "warning"))
        )

    def own_layout(self, table: Table) -> Layout | None:
        """Of a table that is its own history."""
        options = self.options
        found = find_loan_months(table, options.customer)
        month = table.find(options.month or "") if options.origin("month") != "card" else None
        if month and not found:
            key = next(filter(None, [table.find(options.key or ""), *key_candidates(table)]), None)
            found = (key, month) if key and len(key.categories.keys) < len(table) else None
        if not found:
            return None
        return Layout(KeyPair(found[0], found[0]), (month or found[1]).name)

    def _as_loan_months(self, table: Table) -> Table | None:
        layout = self.own_layout(table)
        if not layout:
            return None
        monthly = MonthlyInMemory(table)
        try:
            outcome = self.outcome(monthly, layout)
        except XlscoreError as error:
            what = (
                f'this table has a row for each "{layout.key.own.name}" and month, so it is read as a history'
            )
            raise InputError(f"{what}, but {error.message}", error.place) from None
        loans = self.loans_of(table, layout.key.own, table.column(layout.month), outcome_columns(outcome))
        pair = KeyPair(loans.column(layout.key.own.name), layout.key.other)
        return self.with_outcomes(loans, monthly, replace(layout, key=pair), outcome)

    def _must_apply(self, option: str) -> bool:
        return self.options.is_argument(option) and not self.is_second

    def _is_asked_for(self, name: str) -> bool:
        """Whether an option or the card names this column."""
        return bool(re.search(rf"(?<!\w){re.escape(fold(name))}(?!\w)", self._said))

    @cached_property
    def _said(self) -> str:
        settings = as_settings(self.options)
        named = [settings[name] for name in settings.keys() - {"month", "bad", "ignore", "exclude"}]
        return fold(json.dumps([named, list(self.card_columns or ())], ensure_ascii=False))

    def _key(self, loans: Table, other: Table) -> KeyPair:
        options = self.options
        is_only_table = len(options.join) + (options.history is not None) <= 1
        return key_pair(
            loans, other, options.key, must_apply=is_only_table and options.origin("key") != "card"
        )

    def _joined_tables(self, loans: Table) -> list[Table]:
        """Those of the Setup sheet are not needed by a table that has all of a card's columns."""
        is_complete = self.card_columns is not None and all(map(loans.find, self.card_columns))
        tables = []
        for source in self.options.join:
            try:
                tables.append(self._table(*self._opened(source, "join"), loans))
            except XlscoreError:
                if not is_complete or self._must_apply("join"):
                    raise
        if is_complete and not self._must_apply("join"):
            return [other for other in tables if self._matches(loans, other)]
        return tables

    def _matches(self, loans: Table, other: Table) -> bool:
        with suppress(XlscoreError):
            return joined(loans, other, self._key(loans, other)).columns is not loans.columns
        return False

    def _table(self, book: Book, sheet: str | None, loans: Table) -> Table:
        """In a workbook of several sheets, it is the one that shares the key."""

        def require(table: Table) -> None:
            if len(book.sheet_names()) > 1:
                self._key(loans, table)

        return choose_table(book, sheet, self.options.decimal, require)

    def _opened(self, source: Any, option: str) -> tuple[Book, str | None]:
        """A sheet beside the loans, a file, a table or query in their database, or a table in memory."""
        book, options = self.book, self.options
        if sheet := sheet_named(book, source):
            return book, sheet
        if not isinstance(source, str):
            opened = open_book(source)
            opened.name = option  # type: ignore[misc]
            return opened, None
        if os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a long name.
            return open_book(source, options.encoding, options.separator), None
        if not isinstance(book, DatabaseBook):
            raise NoSourceError(
                f'the option {option} is "{source}", which is neither a file nor a sheet. '
                f"Give a file's path, or one of: {', '.join(book.sheet_names())}."
            )
        if re.match(r"(?i)\s*(select|with)\s", source):
            return DatabaseBook(book.engine, "", option).selecting(
                as_subquery(source, book.engine.dialect)
            ), None
        table = DatabaseBook(book.engine, qualified(book.engine, source), name_parts(source)[-1])
        try:
            _ = table.names
        except InputError:
            raise InputError(
                f'the option {option} is "{source}", which is neither a file nor a table of the database. '
                f"Give a file's path, or one of: {listed(book.engine.tables())}."
            ) from None
        return table, None


def _require_a_match(history: History, keys: Keys, pair: KeyPair, loans: Table, head: Table) -> None:
    if not np.isin(keys.own, history.accounts).any():
        raise no_match(keys, history.accounts, pair, loans, head)
