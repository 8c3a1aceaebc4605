"""A monthly history, and what it says of each loan.

A history is reduced to a grid of accounts × months, in memory here and by its engine in `engine.history`. From it
each loan gains three columns, none of which depends on the horizon. The recipe makes the outcome of those.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.sample.expression import Among, Condition, IsBlank, Junction, holds, names, parse_condition
from xlscore.sample.joins import MANY_UNMATCHED
from xlscore.sample.keys import Keys, examples, positions
from xlscore.sample.months import Months, last_month, months_if_any, read_months
from xlscore.sample.sample import Outcome
from xlscore.table.block import no_codes
from xlscore.table.table import Column, Table

AGE, TURNED_BAD, TURNED_INDETERMINATE = COLUMNS = (
    "Months to end of history",
    "First bad month",
    "First indeterminate month",
)
"""Each counts from the loan's opening. The first is blank where the history does not tell the loan's outcome."""

ABSENT, BLANK, KNOWN, INDETERMINATE, BAD = range(5)
"""The states of an account in a month, for `outcome_tests`."""

MOST_MONTHS, MOST_CELLS = 1_200, 1_000_000_000
_UNSEEN_MONTHS = 3
"""So long before the history begins a loan may have been opened: it cannot yet have been 90 days late."""
_LOANS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class History:
    name: str
    accounts: Floats
    """Their `Keys`, in order."""
    states: NDArray[np.int8]
    """Accounts × months: 0 without a row, 1 where no test holds, and else 2 and on for the last test that does."""
    start: int
    """The first month, as `Months` counts."""
    is_calendar: bool
    rows: int
    unplaced: int
    """Of those rows, the ones that lack a key or a month."""

    @cached_property
    def repeats(self) -> int:
        return self.rows - self.unplaced - int(np.count_nonzero(self.states))

    @cached_property
    def end(self) -> int:
        """The last month that tells anything, counted from the first."""
        filled = (self.states > BLANK).sum(axis=0, dtype=np.int32)
        months = np.flatnonzero(filled)
        return int(last_month(months.astype(np.float64), filled[months])) if len(months) else 0


class Monthly(Protocol):
    """A table with a row for each account and month, wherever it is."""

    @property
    def head(self) -> Table:
        """All of its rows, or the first ones."""

    def values(self, name: str) -> Table:
        """A table in which this column has all of its values, each about as common as it is."""

    def reduced(self, keys: Keys, key: str, month: str, tests: Sequence[Condition]) -> History: ...


@dataclass(frozen=True, eq=False)
class MonthlyInMemory:
    head: Table

    def values(self, name: str) -> Table:
        return self.head

    def reduced(self, keys: Keys, key: str, month: str, tests: Sequence[Condition]) -> History:
        table = self.head
        months, own = read_months(table, table.column(month)), keys.of(table.column(key))
        is_placed = ~np.isnan(own) & ~np.isnan(months.numbers)
        accounts, account = np.unique(own[is_placed], return_inverse=True)
        start, span = extent(months, len(accounts), table.place(table.column(month)))
        states = np.zeros(len(accounts) * span, dtype=np.int8)
        cell = account * span + (months.numbers[is_placed] - start).astype(np.int64)
        np.maximum.at(states, cell, row_states(table, tests)[is_placed])
        unplaced = int(np.count_nonzero(~is_placed))
        return History(
            table.name, accounts, states.reshape(-1, span), start, months.is_calendar, len(table), unplaced
        )


def row_states(table: Table, tests: Sequence[Condition]) -> NDArray[np.int8]:
    """As `History.states` has them."""
    state = np.ones(len(table), dtype=np.int8)
    for code, test in enumerate(tests, 2):
        state[holds(test, table)] = code
    return state


def extent(months: Months, accounts: int, place: Place) -> tuple[int, int]:
    """The first month, and how many there are."""
    start = int(np.nanmin(months.numbers))
    span = int(np.nanmax(months.numbers)) - start + 1
    if span > MOST_MONTHS or span * accounts > MOST_CELLS:
        ends = " to ".join(month_name(m, months.is_calendar) for m in (start, start + span - 1))
        raise InputError(
            f"the months run from {ends}, for {accounts:,} accounts. The limits are {MOST_MONTHS:,} months, and "
            f"{MOST_CELLS:,} accounts × months. Correct a stray date, or name another column with the option month.",
            place,
        )
    return start, span


def month_name(month: int, is_calendar: bool) -> str:
    return f"{month // 12}-{month % 12 + 1:02}" if is_calendar else f"month {month}"


def outcome_columns(outcome: Outcome) -> tuple[str, ...]:
    read = names(parse_condition(outcome.condition, "bad_if")) if outcome.condition else ()
    return (*read, outcome.column) if outcome.column else read


def outcome_tests(outcome: Outcome) -> list[Condition]:
    """For `KNOWN`, `INDETERMINATE` and `BAD`, from what makes one row bad or indeterminate."""
    columns = outcome_columns(outcome)
    never = Junction("and", (IsBlank(columns[0]), IsBlank(columns[0], True)))
    bad: list[Condition] = [Among(outcome.column, outcome.bad)] if outcome.bad else []
    bad += [parse_condition(outcome.condition, "bad_if")] if outcome.condition else []
    return [
        Junction("or", tuple(IsBlank(name, True) for name in columns)),
        Among(outcome.column, outcome.ignored) if outcome.ignored else never,
        Junction("or", tuple(bad)),
    ]


@dataclass(frozen=True, eq=False)
class HistoryColumn(Column):
    """One of `COLUMNS` that was just made from a history. In a copy of the loans they are ordinary columns."""

    settings: Mapping[str, str | None] = field(default_factory=dict)
    """The options as they were found in the history: label, bad, month and key."""
    end: int = 0
    is_calendar: bool = False


@dataclass(frozen=True, eq=False)
class _Clock:
    """When each loan was opened."""

    opened: Floats
    """Among the history's months, counted from its first."""
    age: Floats
    """The months from then to the end of the data."""
    end: int
    is_calendar: bool
    """Of ``end``."""


def with_history(
    loans: Table,
    history: History,
    keys: Keys,
    opening: Column | None,
    settings: Mapping[str, str | None],
) -> Table:
    """The loans with `COLUMNS`, and an account of what did not match. ``opening`` is their date, if they have one."""
    account = positions(keys.own, history.accounts)
    is_found, has_row = account >= 0, history.states > ABSENT
    first = np.where(is_found, has_row.argmax(axis=1)[account], np.nan)
    last = np.where(is_found, has_row.shape[1] - 1 - has_row[:, ::-1].argmax(axis=1)[account], np.nan)
    clock, notes = _clock(history, first, last, months_if_any(loans, opening) if opening else None)
    is_early = clock.opened < -_UNSEEN_MONTHS
    is_told = is_found & ~is_early & (last >= clock.opened)
    if not settings.get("bad_if"):  # Under a condition, a blank may well mean that nothing is overdue.
        is_told &= (history.states.max(axis=1) > BLANK)[account]
    if not is_told.any():
        raise InputError(
            "no loan has a status here for the months after its opening. Check that the statuses are filled in, "
            "and that the history begins when the loans do, by the option date.",
            Place(history.name),
        )
    values = [
        clock.age,
        *(_first_month(history, account, clock.opened, state) for state in (BAD, INDETERMINATE)),
    ]
    kept = tuple(column for column in loans.columns if column.name not in COLUMNS)
    added = tuple(
        HistoryColumn(
            name, position, "number", np.where(is_told, numbers, np.nan), no_codes(len(loans)),
            source=Place(history.name), settings=settings, end=clock.end, is_calendar=clock.is_calendar,
        )
        for position, (name, numbers) in enumerate(zip(COLUMNS, values, strict=True), kept[-1].position + 1)
    )  # fmt: skip
    notes = [*_matching_notes(history, keys, account, is_early), *notes]
    return replace(loans, columns=(*kept, *added), notes=(*loans.notes, *notes))


def _clock(history: History, first: Floats, last: Floats, dates: Months | None) -> tuple[_Clock, list[Note]]:
    """``first`` and ``last`` are the months of each loan's rows."""
    end, is_found = history.start + history.end, ~np.isnan(first)
    # Plain numbers at which all accounts begin are months on book, and say nothing of the calendar.
    is_on_book = not history.is_calendar and history.start in (0, 1) and np.mean(first[is_found] <= 1) > 0.9
    if dates and is_on_book and np.nanmax(dates.numbers) > np.nanmin(dates.numbers) + 1:
        opened = np.full(len(first), -float(history.start))
        end = int(last_month(dates.numbers + last - opened))
        age = np.where(np.isnan(dates.numbers), last - opened, end - dates.numbers)
        return _Clock(opened, age, end, dates.is_calendar), []
    opened = first
    if dates and dates.is_calendar == history.is_calendar:
        opened = np.where(np.isnan(dates.numbers), first, dates.numbers - history.start)
    notes = []
    if is_on_book and (stopped := np.mean(last[is_found] < history.end)) > 0.2:
        message = (
            f"all accounts begin in the same month, and {stopped:.0%} stop before the last. Those are taken for "
            "closed. If the months are months on book, give the loans' date of opening with the option date, which "
            "tells a young loan from a closed one."
        )
        notes.append(Note(message, Place(history.name), "warning"))
    return _Clock(opened, (history.end - opened).clip(0), end, history.is_calendar), notes


def _first_month(history: History, account: Ints, opened: Floats, state: int) -> Floats:
    """Counted from the opening; NaN for a loan that has not been in this state since."""
    found, months = np.full(len(account), np.nan), np.arange(history.states.shape[1])
    loans = np.flatnonzero((history.states == state).any(axis=1)[account] & (account >= 0))
    for some in np.array_split(loans, 1 + len(loans) // _LOANS_AT_ONCE):
        is_in = (history.states[account[some]] == state) & (months >= opened[some, None])
        found[some] = np.where(is_in.any(axis=1), is_in.argmax(axis=1) - opened[some], np.nan)
    return found


def _matching_notes(history: History, keys: Keys, account: Ints, is_early: Flags) -> list[Note]:
    place, is_missing = Place(history.name), account < 0
    loans_of = np.bincount(account[~is_missing], minlength=len(history.accounts))
    ends = " to ".join(month_name(history.start + m, history.is_calendar) for m in (0, history.end))
    notes = [
        Note(
            f"the history has {history.rows:,} rows of {len(history.accounts):,} accounts, from {ends}.",
            place,
        )
    ]
    # Each count, what it is of, and whether it is a cause for concern.
    findings = [
        (
            is_missing.sum(),
            f"loans have no row in the history, such as {examples(keys, keys.own[is_missing])}, and so no outcome.",
            is_missing.mean() >= MANY_UNMATCHED,
        ),
        (
            np.sum(loans_of == 0),
            f"accounts are not among the loans, such as {examples(keys, history.accounts[loans_of == 0])}.",
            False,
        ),
        (history.repeats, "rows give an account's month twice. The worse of them counts.", True),
        (history.unplaced, "rows have no key or no month, and are skipped.", True),
        (
            loans_of[loans_of > 1].sum(),
            "loans share their key with another, and so its history. The option key names the account's own.",
            True,
        ),
        (
            np.sum(is_early & ~is_missing),
            "loans were opened before the history begins. Their first months are not known, so they have no outcome.",
            True,
        ),
    ]  # fmt: skip
    return notes + [
        Note(f"{count:,} {text}", place, "warning" if is_concern else "info")
        for count, text, is_concern in findings
        if count
    ]
