"""Months, as tables write them: dates, 202401, 2024M01, or plain numbers."""

import re
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, XlscoreError
from xlscore.sample import names
from xlscore.table.dates import EPOCH
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold

_SERIALS = 25_569, 73_051
"""Excel's numbers for the years 1970 to 2099."""
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SPELLINGS = tuple(
    map(
        re.compile,
        (
            rf"{_YEAR}\W?q(?P<quarter>[1-4])",
            rf"q(?P<quarter>[1-4])\W?{_YEAR}",
            rf"{_YEAR}\D{{1,2}}(?P<month>\d\d?)月?",
            rf"(?P<month>\d\d?)\D{_YEAR}",
            r"(?:[^\W\d]+[ _]?)?(?P<number>-?\d+)",
        ),
    )
)
_MONTH_WORDS = names.vocabulary(
    "month months mth mths mon mo mob period yyyymm yearmonth ym snapshot monat periode mois mes mês mese maand "
    "miesiąc месяц 月份"
)
_OPENING_WORDS = names.vocabulary(
    "opened open opening issue issued origination originated orig booked booking disbursed disbursal disbursement "
    "funded granted approval approved application applied app vintage cohort start inception drawdown "
    "eröffnung eröffnet auszahlung antragsdatum ouverture octroi apertura concesión desembolso"
)
_AROUND_OPENING = names.vocabulary(
    "date dt d day month on at of the time loan account acct contract credit card datum fecha de data"
)


@dataclass(frozen=True, eq=False)
class Months:
    numbers: Floats
    """Each row's month, counted so that the next is one more. NaN where it is blank."""
    is_calendar: bool
    """Whether they count from January of the year 0, and not from a month that only the table knows."""


def read_months(table: Table, column: Column) -> Months:
    if column.kind == "date":
        return Months(_of_dates(column), True)
    numbers = _written_numbers(table, column)
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) and _are_years_and_months(values // 1, np.round(values % 1 * 100, 6)):  # 2024.01
        return Months(12 * (numbers // 1) + np.round(numbers % 1 * 100) - 1, True)
    if not len(values) or ((values % 1 > 0).any() and not _are_serials(values)):
        raise _no_months(table, column, None)
    for split in (_year_first, _month_first, _short_year_first):
        if _are_years_and_months(*split(values)):
            year, month = split(numbers)
            return Months(12 * year + month - 1, True)
    return Months(_of_serials(numbers), True) if _are_serials(values) else Months(numbers, False)


def _year_first(numbers: Floats) -> tuple[Floats, Floats]:
    """202401 or 20240131."""
    return np.divmod(np.where(numbers > 1e7, numbers // 100, numbers), 100)


def _month_first(numbers: Floats) -> tuple[Floats, Floats]:
    """012024."""
    return numbers % 10_000, numbers // 10_000


def _short_year_first(numbers: Floats) -> tuple[Floats, Floats]:
    """2401, which only the step from 2412 to 2501 tells from a plain number."""
    is_such = np.nanmin(numbers) > 1000 and np.nanmax(numbers) - np.nanmin(numbers) > 12
    return numbers // 100 + (2000 if is_such else np.nan), numbers % 100


def _are_years_and_months(year: Floats, month: Floats) -> bool:
    return bool(((year >= 1900) & (year < 2200) & np.isin(month, range(1, 13))).all())


def _are_serials(values: Floats) -> bool:
    return bool(_SERIALS[0] <= values[0] and values[-1] < _SERIALS[1])


def _of_serials(numbers: Floats) -> Floats:
    days = np.datetime64(EPOCH.date()) + np.floor(np.nan_to_num(numbers)).astype(np.int64)
    return np.where(np.isnan(numbers), np.nan, days.astype("M8[M]").astype(np.int64) + 12 * 1970)


def _of_dates(column: Column) -> Floats:
    """01/02/2024 and 01/03/2024 could have the day or the month first. In a column of months, the 1 is the day."""
    months = _of_serials(column.numbers)
    if not column.problem:
        return months
    is_dated = ~np.isnan(months)
    days = np.datetime64(EPOCH.date()) + np.floor(np.nan_to_num(column.numbers)).astype(np.int64)
    day = (days - days.astype("M8[M]")).astype(np.int64)
    if np.ptp(day[is_dated]) == 0:
        return months
    if np.ptp(months[is_dated] % 12) == 0:
        return np.asarray(months - months % 12 + day)
    raise column.problem


def _written_numbers(table: Table, column: Column) -> Floats:
    """With text such as 2024M01 or 2024Q1 as 202401, and Month 3 as 3."""
    if not column.texts:
        return column.numbers
    read = np.array([*map(_spelled, column.texts), np.nan])[column.text_codes]
    numbers = np.where(np.isnan(read), column.numbers, read)
    is_blank_word = np.array([*(fold(text) in BLANK_WORDS for text in column.texts), True])[column.text_codes]
    if (is_unread := np.isnan(numbers) & ~is_blank_word).any():
        raise _no_months(table, column, int(is_unread.argmax()))
    return numbers


def _spelled(text: str) -> float:
    match = next(filter(None, (spelling.fullmatch(fold(text)) for spelling in _SPELLINGS)), None)
    parts = {name: int(digits) for name, digits in match.groupdict().items()} if match else {}
    if "year" not in parts:
        return parts.get("number", np.nan)
    return 100 * parts["year"] + (3 * parts["quarter"] - 2 if "quarter" in parts else parts["month"])


def _no_months(table: Table, column: Column, row: int | None) -> InputError:
    cause = "holds no months" if row is None else f'has "{column.value(row)}", which is no month'
    return InputError(
        f'"{column.name}" {cause}. Enter dates such as 2024-01-31, months such as 202401, or whole numbers.',
        table.place(column, row),
    )


def is_named_month(name: str) -> bool:
    return bool(_MONTH_WORDS.intersection(names.plain_words(name)))


def months_if_any(table: Table, column: Column) -> Months | None:
    try:
        return read_months(table, column)
    except XlscoreError:
        return None


def opening_column(table: Table, date: str | None) -> Column | None:
    """That of the option date, or else one whose name says that it is when the loan began.

    No other date will do: by that of the last payment, the latest loans would be the good ones.
    """
    if date:
        return table.find(date)
    for column in table.columns:
        words = set(names.plain_words(column.name))
        is_named = words & _OPENING_WORDS and words <= _OPENING_WORDS | _AROUND_OPENING
        if is_named and (months := months_if_any(table, column)) and months.is_calendar:
            return column
    return None


def opening_months(table: Table, column: Column) -> Floats | None:
    """Years count as their Januaries. None for other numbered periods than months, whose length is not known."""
    values = column.numbers[~np.isnan(column.numbers)]
    if column.kind == "number" and len(values) and np.isin(values, range(1900, 2200)).all():
        return 12 * column.numbers
    months = months_if_any(table, column)
    return months.numbers if months and (months.is_calendar or is_named_month(column.name)) else None


def last_month(months: Floats, rows: Floats | Ints | None = None) -> float:
    """Where the data end. A few rows long after all the others are slips, and would make every loan look old."""
    is_dated = ~np.isnan(months)
    if not is_dated.any():
        return np.nan
    distinct, index = np.unique(months[is_dated], return_inverse=True)
    counts = np.bincount(index, None if rows is None else rows[is_dated])
    later = counts.sum() - np.cumsum(counts)[:-1]
    is_end = (np.diff(distinct) > 3) & (later < 0.005 * counts.sum())
    return float(distinct[is_end.argmax() if is_end.any() else -1])
