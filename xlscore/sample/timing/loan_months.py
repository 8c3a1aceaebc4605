"""A table with a row for each loan and month is no table of loans: the good ones live long, and would count most."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Place
from xlscore.sample import names
from xlscore.sample.timing.months import is_named_month, months_if_any, year_beside
from xlscore.table.table import Column, Table

_LEAST_ACCOUNTS, _LEAST_MONTHS = 20, 2.5
_MOST_ROWS = 50_000
"""Of whole accounts, that are looked at."""
_ON_BOOK = names.vocabulary("mob book age seasoning since")
_OF_A_LOAN = names.vocabulary(
    "loan loanid account acct acc accountid contract application app facility agreement konto vertrag contrat compte "
    "contrato cuenta deal"
)


def key_candidates(table: Table) -> list[Column]:
    """The columns that are named like identifiers, and the first, unless it holds fractions or dates."""
    return [
        column
        for column in table.columns
        if (names.is_key(column.name) or (column is table.columns[0] and not names.is_quantity(column.name)))
        and column.kind in ("number", "text")
        and not (column.numbers[:100] % 1 > 0).any()
    ]


def find_loan_months(table: Table, customer: str | None = None) -> tuple[Column, Column] | None:
    """The key and the month, if a key repeats and its rows are month after month.

    A customer's several loans are not so evenly spaced. Where they are, as with payday loans, each has a number of its
    own, or the option ``customer`` says whose they are.
    """
    candidates = key_candidates(table)
    for key in _possible_keys(table, candidates):
        if key is table.find(customer or ""):
            continue
        rows = _rows_of_some_accounts(key)
        if not len(rows):
            continue
        part = table.take(rows)
        month = next(_months_in_step(part, part.column(key.name)), None)
        if month and (key in candidates or _is_mostly_fixed(part, part.column(key.name))):
            is_of_loans = any(_names_loans(c) and not _repeats(c) for c in candidates if c is not key)
            return None if is_of_loans else (key, table.column(month.name))
    return None


def _possible_keys(table: Table, candidates: list[Column]) -> Iterator[Column]:
    """After the candidates, any column whose value some rows with months in step share, whatever its name."""
    yield from candidates
    times = [c for c in table.columns if c.kind == "date" or is_named_month(c.name)][:3]
    lone_times = [replace(table, columns=(time,)) for time in times if not year_beside(table, time)]
    for column in table.columns if times else ():
        if column in candidates or column in times or column.kind not in ("number", "text"):
            continue
        head = _cells(column.take(np.arange(min(len(table), 2_000))))
        if len(np.unique(head)) < _LEAST_ACCOUNTS or (column.numbers[:100] % 1 > 0).any():
            continue
        rows = np.flatnonzero(np.isin(_cells(column), np.unique(head)[:: 1 + len(np.unique(head)) // 10]))
        account = _cells(column.take(rows))
        months = (months_if_any(alone.take(rows), alone.columns[0].take(rows)) for alone in lone_times)
        if any(each and _is_in_step(account, each.numbers) for each in months):
            yield column


def find_month(history: Table, key: Column, others: Collection[str] = ()) -> Column:
    """In a table that is known to be a history. ``others`` are columns that have another role."""
    rows = _rows_of_some_accounts(key)
    part = history.take(rows if len(rows) else np.arange(min(len(history), _MOST_ROWS)))
    account, rated = _cells(part.column(key.name)), []
    for column in (c for c in history.columns if c is not key and c.name not in others):
        months = months_if_any(part, part.column(column.name))
        is_named = is_named_month(column.name) or names.is_time(column.name)
        if months and (months.is_calendar or is_named or _is_in_step(account, months.numbers)):
            distinct = len(np.unique(np.column_stack([account, months.numbers]), axis=0)) / len(part)
            is_shared = _is_shared_count(column, account, months.numbers)
            rated.append(((round(distinct, 1), months.is_calendar, is_shared, is_named), column))
    if not rated:
        raise InputError(
            "no column of this history holds months. Name it with the option month.",
            Place(history.name, history.header_row),
        )
    return max(rated, key=lambda each: each[0])[1]


def _is_shared_count(column: Column, account: Floats, months: Floats) -> bool:
    """Whether accounts begin in different months, which tells their ages. By months on book, all begin together."""
    if _ON_BOOK.intersection(names.plain_words(column.name)):
        return False
    order = np.lexsort((months, account))
    first = months[order][np.diff(account[order], prepend=np.nan) != 0]
    return bool(np.mean(first > np.nanmin(months) + 1) > 0.1)


def changing_columns(table: Table, account: Ints, first_rows: Ints) -> list[Column]:
    """Those that differ from an account's first row for more than a few accounts. A later blank is no change."""

    def changes(column: Column) -> bool:
        values = column.categories.codes if column.texts else column.numbers
        differs = (values != values[first_rows][account]) & ~column.is_blank
        return len(np.unique(account[differs])) > 0.001 * len(first_rows)

    return list(filter(changes, table.columns))


def _names_loans(column: Column) -> bool:
    return bool(_OF_A_LOAN.intersection(names.plain_words(column.name))) and names.is_key(column.name)


def _cells(column: Column) -> Floats:
    """A number for each distinct cell as it was written, which is quicker than `Keys`."""
    return np.where(column.text_codes < 0, column.numbers, -0.5 - column.text_codes)


def _repeats(column: Column) -> bool:
    return len(np.unique(_cells(column))) < 0.9 * len(column.numbers)


def _rows_of_some_accounts(key: Column) -> Ints:
    """None at all, unless the key repeats as an account's does."""
    cells = _cells(key)
    distinct = np.unique(cells)
    fewest_accounts = 2 if names.is_owner(key.name) else _LEAST_ACCOUNTS
    if len(distinct) < fewest_accounts or len(cells) < _LEAST_MONTHS * len(distinct):
        return np.empty(0, dtype=np.intp)
    return np.flatnonzero(np.isin(cells, distinct[:: 1 + len(cells) // _MOST_ROWS]))


def _months_in_step(part: Table, key: Column) -> Iterator[Column]:
    """Those of the calendar first. Unnamed numbers may count a customer's loans, unless the key is a loan's."""
    account = _cells(key)
    is_long = _names_loans(key) or len(part) >= 10 * len(np.unique(account))
    plain = []
    for column in (column for column in part.columns if column is not key):
        months = months_if_any(part, column) if len(column.texts) < 5_000 else None
        if not months:
            continue
        is_in_step = _is_in_step(account, months.numbers)
        if not is_in_step and _names_loans(key) and (months.is_calendar or is_named_month(column.name)):
            is_in_step = _is_loosely_in_step(account, months.numbers) and _is_mostly_fixed(part, key)
        if is_in_step and months.is_calendar:
            yield column
        # A running number of the rows is in step too, but accounts do not share its values.
        elif is_in_step and (is_named_month(column.name) or (is_long and _repeats(column))):
            plain.append(
                ((_is_shared_count(column, account, months.numbers), is_named_month(column.name)), column)
            )
    # Of plain numbers, a count that all accounts share comes first, and then one that is named as a month.
    yield from (column for _, column in sorted(plain, key=lambda each: each[0], reverse=True))


def _steps(account: Floats, months: Floats) -> Floats:
    """The months from each of an account's rows to its next."""
    order = np.lexsort((months, account))
    return np.diff(months[order])[np.diff(account[order]) == 0]


def _is_in_step(account: Floats, months: Floats) -> bool:
    """Whether an account's rows mostly follow each other by one month, or by three, and hardly ever share one."""
    steps = _steps(account, months)
    if not len(steps):
        return False
    return bool(np.mean(steps == 0) < 0.1 and max(np.mean(steps == 1), np.mean(steps == 3)) > 0.65)


def _is_loosely_in_step(account: Floats, months: Floats) -> bool:
    """With many gaps, with several rows a month, or with one every half year or year."""
    steps = _steps(account, months)
    steps = steps[steps > 0]
    if len(steps) < len(np.unique(account)):
        return False
    return bool(np.mean(steps == 1) > 0.4 or max(np.mean(steps == each) for each in (3, 6, 12)) > 0.65)


def _is_mostly_fixed(part: Table, key: Column) -> bool:
    """Whether half of the columns stay the same in an account's rows, as those of its application do."""
    _, first_rows, account = np.unique(_cells(key), return_index=True, return_inverse=True)
    return len(changing_columns(part, account, first_rows)) <= len(part.columns) / 2
