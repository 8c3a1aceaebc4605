"""A monthly history, and what it says of each loan.

A history is reduced to a grid of accounts × months, in memory here and by its engine in `engine.history`. From it
each loan gains three columns, none of which depends on the horizon. The recipe makes the outcome of those.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.sample.joining.joins import MANY_UNMATCHED
from xlscore.sample.joining.keys import Keys, examples, positions
from xlscore.sample.language.expression import (
    Among,
    Compare,
    Condition,
    IsBlank,
    Junction,
    Name,
    Number,
    holds,
    names,
    parse_condition,
)
from xlscore.sample.language.tree import nodes
from xlscore.sample.names import plain_words, verdict, vocabulary
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.months import Months, is_mere_date, last_month, months_or_years, read_months
from xlscore.table.block import no_codes
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key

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
_LATE = vocabulary("late arrears delinquent overdue grace due collections")
_LOST = vocabulary("off chargeoff chargedoff writeoff wo w co loss repo repossessed foreclosure foreclosed")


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


def require_numbers(outcome: Outcome, values: Callable[[str], Table]) -> None:
    """A word such as 90+ or Written off among the days overdue meets no limit, and would pass for good."""
    tree = list(nodes(parse_condition(outcome.condition, "bad_if")))
    named = [value for node in tree if isinstance(node, Among) for value in node.values]
    settled = set(map(category_key, (*named, *outcome.bad, *outcome.ignored)))
    for node in tree:
        match node:
            case Compare(">=" | ">", Name(name), Number(limit)):
                table = values(name)
                column = table.column(name)
                is_word = np.isnan(column.numbers) & (column.text_codes >= 0)
                for word in (column.texts[code] for code in np.unique(column.text_codes[is_word]).tolist()):
                    if arrears_in(word) >= limit and category_key(word) not in settled and "<" not in word:
                        raise InputError(
                            f'"{column.name}" has "{word}", which is no number and so does not meet the option bad_if. '
                            f'If it is bad, add: or [{column.name}] = "{word}". If not, name it in the option ignore.',
                            Place(table.name),
                        )


def arrears_in(status: str) -> float:
    """By the first number in it, as in 30-59 or DPD90, or else by its words, which rank beyond any number."""
    words = set(plain_words(status))
    if number := re.search(r"(?:^-)?\d+", status):
        return max(float(number[0]), 0)
    if verdict(status) == "bad" or words & _LOST:
        return 2e6 if words & _LOST else 1e6
    return 0.5 if words & _LATE else 0


def outcome_tests(outcome: Outcome) -> list[Condition]:
    """For `KNOWN`, `INDETERMINATE` and `BAD`, from what makes one row bad or indeterminate."""
    columns = outcome_columns(outcome)
    never = Junction("and", (IsBlank(columns[0]), IsBlank(columns[0], True)))
    bad: list[Condition] = [Among(outcome.column, outcome.bad)] if outcome.bad else []
    if outcome.condition:
        bad.append(parse_condition(outcome.condition, "bad_if"))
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
    has_row = history.states > (BLANK if _is_padded(history) else ABSENT)
    is_found = (account >= 0) & has_row.max(axis=1)[account]
    first = np.where(is_found, has_row.argmax(axis=1)[account], np.nan)
    last = np.where(is_found, has_row.shape[1] - 1 - has_row[:, ::-1].argmax(axis=1)[account], np.nan)
    dates = months_or_years(loans, opening) if opening else None
    is_doubted = dates and opening and dates.is_calendar and history.is_calendar and is_mere_date(opening)
    if dates and is_doubted and not _are_near(first[is_found], dates.numbers[is_found] - history.start):
        dates = None
    clock, notes = _clock(history, first, last, dates, account)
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


def _is_padded(history: History) -> bool:
    """Whether every account has a row in every month, which is blank before it opened, as in a grid that was stacked.

    Where a blank means that nothing is overdue, many accounts have only blanks, or have them between other months.
    """
    states = history.states[:: 1 + len(history.states) // _LOANS_AT_ONCE]
    if np.mean(states[:, 0] > ABSENT) < 0.9:
        return False
    is_filled = states > BLANK
    has_begun, goes_on = (np.maximum.accumulate(each, axis=1) for each in (is_filled, is_filled[:, ::-1]))
    between = states[has_begun & goes_on[:, ::-1]]
    return bool(is_filled.any(axis=1).mean() > 0.8 and np.mean(between == BLANK) < 0.2)


def _clock(
    history: History, first: Floats, last: Floats, dates: Months | None, account: Ints
) -> tuple[_Clock, list[Note]]:
    """``first`` and ``last`` are the months of each loan's rows, and ``account`` its place in the history."""
    end, is_found = history.start + history.end, ~np.isnan(first)
    # Plain numbers at which all accounts begin are months on book, and say nothing of the calendar.
    is_on_book = not history.is_calendar and history.start in (0, 1) and np.mean(first[is_found] <= 1) > 0.9
    if dates and is_on_book and np.nanmax(dates.numbers) > np.nanmin(dates.numbers) + 1:
        opened = np.full(len(first), -float(history.start))
        end = int(last_month(dates.numbers + last - opened))
        age = np.where(np.isnan(dates.numbers), last - opened, end - dates.numbers)
        return _Clock(opened, age, end, dates.is_calendar), []
    opened = _opened(history, first, dates)
    age, notes = (history.end - opened).clip(0), []
    stopped = np.mean(last[is_found] < history.end) if is_on_book else 0.0
    if stopped > 0.2:
        taken = "Those are taken for closed"
        if _stop_with_the_data(last - first, _first_month(history, account, first, BAD)):
            age = last - opened
            taken = "Bad ones stop at every age too, so each is taken to be as old as its last row"
        message = (
            f"all accounts begin in the same month, and {stopped:.0%} stop before the last. {taken}. If the months "
            "are months on book, give the loans' date of opening with the option date, which tells a young loan from "
            "a closed one."
        )
        notes.append(Note(message, Place(history.name), "warning"))
    return _Clock(opened, age, end, history.is_calendar), notes


def _opened(history: History, first: Floats, dates: Months | None) -> Floats:
    """By the dates, where they count as the history does. Within a quarter or a year, the first row tells the month."""
    if not dates or dates.is_calendar != history.is_calendar:
        return first
    earliest = dates.numbers - history.start
    # Plain numbers may count from another month, or count quarters. Accounts that begin within the history show it.
    is_seen = (first > 0) & ~np.isnan(earliest)
    if not dates.is_calendar and is_seen.any() and not _are_near(first[is_seen], earliest[is_seen]):
        return first
    return np.where(np.isnan(earliest), first, first.clip(earliest, earliest + dates.step - 1))


def _are_near(first: Floats, opened: Floats) -> bool:
    """Whether most accounts have their first row when they are said to have opened, or when the history begins."""
    return bool(np.mean(np.abs(first - opened.clip(0)) <= _UNSEEN_MONTHS) >= 0.5)


def _stop_with_the_data(length: Floats, turned_bad: Floats) -> bool:
    """Whether rows by months on book stop because the loans are no older.

    If even the rows of a loan that turned bad end neither at a usual term nor so long after its default, the data do.
    A flag that is set from the first row on does not tell when that was.
    """
    has_turned = turned_bad > 1
    stops = length[~np.isnan(length)], length[has_turned], (length - turned_bad)[has_turned]
    return has_turned.sum() >= 20 and all(
        np.sort(np.bincount(months.astype(np.intp)))[-3:].sum() < 0.5 * len(months) for months in stops
    )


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
