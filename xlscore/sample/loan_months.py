"""A table with a row for each loan and month is no table of loans: the good ones live long, and would count most."""

from collections.abc import Collection, Iterator

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Place
from xlscore.sample import names
from xlscore.sample.months import is_named_month, months_if_any
from xlscore.table.table import Column, Table

_LEAST_ACCOUNTS, _LEAST_MONTHS = 20, 2.5
_MOST_ROWS = 50_000
"""Of whole accounts, that are looked at."""
_OF_A_LOAN = names.vocabulary(
    "loan loanid account acct acc accountid contract application app facility agreement konto vertrag contrat compte "
    "contrato cuenta"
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
    """The key and the month, if a key repeats and its rows are month after month, each once.

    A customer's several loans are not so evenly spaced. Where they are, as with payday loans, each has a number of its
    own, or the option ``customer`` says whose they are.
    """
    candidates = key_candidates(table)
    for key in (column for column in candidates if column is not table.find(customer or "")):
        if len(rows := _rows_of_some_accounts(key)) and (
            month := next(_months_in_step(table, key, rows), None)
        ):
            is_of_loans = any(_names_loans(c) and not _repeats(c) for c in candidates if c is not key)
            return None if is_of_loans else (key, month)
    return None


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
            rated.append(((round(distinct, 1), months.is_calendar, is_named), column))
    if not rated:
        raise InputError(
            "no column of this history holds months. Name it with the option month.",
            Place(history.name, history.header_row),
        )
    return max(rated, key=lambda each: each[0])[1]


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
    if len(distinct) < (2 if names.is_owner(key.name) else _LEAST_ACCOUNTS) or len(
        cells
    ) < _LEAST_MONTHS * len(distinct):
        return np.empty(0, dtype=np.intp)
    return np.flatnonzero(np.isin(cells, distinct[:: 1 + len(cells) // _MOST_ROWS]))


def _months_in_step(table: Table, key: Column, rows: Ints) -> Iterator[Column]:
    """Those of the calendar first. Unnamed numbers may count a customer's loans, unless the key is a loan's."""
    part = table.take(rows)
    account = _cells(part.column(key.name))
    is_long = _names_loans(key) or len(rows) >= 10 * len(np.unique(account))
    plain = []
    for column in (column for column in part.columns if column.name != key.name):
        months = months_if_any(part, column) if len(column.texts) < 5_000 else None
        if months and _is_in_step(account, months.numbers):
            if months.is_calendar:
                yield table.column(column.name)
            elif is_long or is_named_month(column.name):
                plain.append(table.column(column.name))
    yield from sorted(plain, key=lambda column: not is_named_month(column.name))


def _is_in_step(account: Floats, months: Floats) -> bool:
    """Whether an account's rows mostly follow each other by one month, or by three, and hardly ever share one."""
    order = np.lexsort((months, account))
    steps = np.diff(months[order])[np.diff(account[order]) == 0]
    if not len(steps):
        return False
    return bool(np.mean(steps == 0) < 0.1 and max(np.mean(steps == 1), np.mean(steps == 3)) > 0.65)
