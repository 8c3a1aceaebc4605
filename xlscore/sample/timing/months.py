"""Months, as tables write them: dates, 202401, 2024M01, Jan2024, or plain numbers."""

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
_QUARTER = re.compile(rf"(?=.*{_YEAR})(?:\d{{4}}\W?)?q(?P<quarter>[1-4])(?:\W?\d{{4}})?")
_YEAR_FIRST = re.compile(rf"{_YEAR}\D{{1,2}}(?P<month>\d\d?)月?")
_MONTH_FIRST = re.compile(rf"(?P<month>\d\d?)\D{_YEAR}")
_TWO_PAIRS = re.compile(r"(\d\d?)[-/](\d\d)")
_COUNTED = re.compile(r"(?:[^\W\d]+[ _]?)?(-?\d+)")
_NAME_STARTS = (
    "jan ene gen", "feb fev", "mar maa mrz mrt", "apr avr abr", "may mai mag mei", "jun juin giu",
    "jul juil lug", "aug aou ago", "sep set", "oct okt ott out", "nov", "dec dez dic",
)  # fmt: skip
"""How each month's name begins, in English, German, French, Spanish, Portuguese, Italian and Dutch."""
_DAYS_A_MONTH = 365.25 / 12
_YEAR_WORDS = names.vocabulary("year yr yyyy jahr annee ano anno jaar")
_BACKWARD_WORDS = names.vocabulary("ago back before")
_APPLYING_WORDS = names.vocabulary(
    "decision created creation approval approved application applied app antragsdatum"
)
_MONTH_WORDS = names.vocabulary(
    "month months mth mths mon mo mob period yyyymm yearmonth ym snapshot monat periode mois mes mês mese maand "
    "miesiąc месяц 月份"
)
_OPENING_WORDS = _APPLYING_WORDS | names.vocabulary(
    "opened open opening issue issued origination originated orig booked booking disbursed disbursal disbursement "
    "funded granted vintage cohort start inception drawdown sanction sanctioned activation activated signed "
    "eröffnung eröffnet auszahlung ouverture octroi apertura concesión desembolso"
)
_DATE_WORDS = names.vocabulary("date dt dte d day month datum fecha data")
_AROUND_OPENING = _DATE_WORDS | names.vocabulary(
    "on at of the time loan account acct contract credit card de"
)


@dataclass(frozen=True, eq=False)
class Months:
    numbers: Floats
    """Each row's month, counted so that the next is one more. NaN where it is blank."""
    is_calendar: bool
    """Whether they count from January of the year 0, and not from a month that only the table knows."""
    step: int = 1
    """3 for quarters and 12 for years, each of which is given by its first month."""


def read_months(table: Table, column: Column) -> Months:
    if column.kind == "date":
        # A name in another language, such as Okt 2024, is not read as a date.
        months = _of_dates(column)
        spelled = np.array([*map(_spelled, column.texts), np.nan])[column.text_codes]
        return Months(np.where(np.isnan(months), _calendar(*_year_first(spelled)), months), True)
    if year := year_beside(table, column):
        return Months(_calendar(year.numbers, column.numbers), True)
    numbers = _written_numbers(table, column)
    values = np.unique(numbers[~np.isnan(numbers)])
    if not len(values):
        raise _no_months(table, column, None)
    for split in _SPLITS if not (values % 1).any() else (_year_point_month, _month_point_year):
        if _are_years_and_months(*split(values)):
            is_quarterly = bool(column.texts and _QUARTER.fullmatch(fold(column.texts[0])))
            return Months(_calendar(*split(numbers)), True, 3 if is_quarterly else 1)
    if _are_serials(values):
        return Months(_of_serials(numbers), True)
    if (values % 1).any():
        raise _no_months(table, column, None)
    if _are_days(values):
        months = np.cumsum(np.round(np.diff(values, prepend=0) / _DAYS_A_MONTH))
        numbers = np.append(months, np.nan)[np.searchsorted(values, numbers)]
    counts_back = _BACKWARD_WORDS.intersection(names.plain_words(column.name)) and values[0] >= 0
    return Months(-numbers if counts_back else numbers, False)


def year_beside(table: Table, month: Column) -> Column | None:
    """The column that goes with months from 1 to 12, as Report year does with Report month."""
    words = set(names.plain_words(month.name))
    if not words & _MONTH_WORDS:
        return None
    for column in table.columns:
        own = set(names.plain_words(column.name))
        if own & _YEAR_WORDS and own - _YEAR_WORDS == words - _MONTH_WORDS:
            is_filled = ~np.isnan(column.numbers + month.numbers)
            if is_filled.any() and _are_years_and_months(column.numbers[is_filled], month.numbers[is_filled]):
                return column
    return None


def _calendar(year: Floats, month: Floats) -> Floats:
    return 12 * year + month - 1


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


def _day_month_year(numbers: Floats) -> tuple[Floats, Floats]:
    """31012024, and 01012024 where it is the months that change."""
    day, month = np.divmod(numbers // 10_000, 100)
    is_such = np.nanmin(day) >= 1 and np.nanmax(day) <= 31 and np.nanmax(month) > np.nanmin(month)
    return numbers % 10_000, month if is_such else np.full_like(month, np.nan)


def _month_day_year(numbers: Floats) -> tuple[Floats, Floats]:
    """01312024."""
    month, day = np.divmod(numbers // 10_000, 100)
    return numbers % 10_000, np.where((day >= 1) & (day <= 31), month, np.nan)


_SPLITS = _year_first, _month_first, _short_year_first, _day_month_year, _month_day_year


def _year_point_month(numbers: Floats) -> tuple[Floats, Floats]:
    """2024.01."""
    return numbers // 1, np.round(numbers % 1 * 100, 6)


def _month_point_year(numbers: Floats) -> tuple[Floats, Floats]:
    """01.2024."""
    year = np.round(numbers % 1 * 10_000, 6)
    return np.where(year % 1 == 0, year, np.nan), numbers // 1


def _are_days(values: Floats) -> bool:
    """Whether they are a month apart if they count days, as the dates of SAS and Stata do without their format."""
    steps = np.diff(values)
    return bool(len(steps) > 1 and steps.min() >= 28 and np.median(steps) <= 31 and np.ptp(steps) > 0)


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
    """With dates and text such as 2024M01 or 2024Q1 as 202401, and Month 3 as 3."""
    numbers = column.numbers
    if column.dates is not None:
        year, month = np.divmod(_of_serials(np.where(column.dates, numbers, np.nan)), 12)
        numbers = np.where(column.dates, 100 * year + month + 1, numbers)
    if not column.texts:
        return numbers
    read = np.array([*map(_spelled, column.texts), np.nan])
    if np.isnan(read).all():
        read[:-1] = _of_two_pairs(column.texts) or _counted(column.texts)
    numbers = np.where(np.isnan(read[column.text_codes]), numbers, read[column.text_codes])
    is_blank_word = np.array([*(fold(text) in BLANK_WORDS for text in column.texts), True])[column.text_codes]
    is_unread = np.isnan(numbers) & ~is_blank_word
    if is_unread.any():
        raise _no_months(table, column, int(is_unread.argmax()))
    return numbers


def _spelled(text: str) -> float:
    """A month or a quarter of the calendar, as 202401."""
    text = fold(text)
    if match := _QUARTER.fullmatch(text):
        return 100 * int(match["year"]) + 3 * int(match["quarter"]) - 2
    if match := _YEAR_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        return 100 * int(match["year"]) + int(match["month"])
    words, digits = names.plain_words(text), re.findall(r"\d+", text)
    if len(words) == len(digits) == 1 and len(digits[0]) in (2, 4):
        year = int(digits[0]) if len(digits[0]) == 4 else 1950 + (int(digits[0]) + 50) % 100
        for month, starts in enumerate(_NAME_STARTS, 1):
            if words[0].startswith(tuple(starts.split())):
                return 100 * year + month
    return np.nan


def _of_two_pairs(texts: tuple[str, ...]) -> list[float]:
    """01/24 or 24-01, as 202401. Empty unless just one of the two parts can be the month throughout."""
    matches = [_TWO_PAIRS.fullmatch(text.strip()) for text in texts]
    pairs = np.array([list(map(int, match.groups())) if match else [np.nan, np.nan] for match in matches])
    can_be_month = np.isin(pairs[~np.isnan(pairs[:, 0])], range(1, 13)).all(axis=0)
    if can_be_month.sum() != 1:
        return []
    return list(100 * (2000 + pairs[:, can_be_month.argmin()]) + pairs[:, can_be_month.argmax()])


def _counted(texts: tuple[str, ...]) -> list[float]:
    """Month 3 as 3. Under several words the numbers are no count, but the years of months that have names."""
    matches = [_COUNTED.fullmatch(fold(text)) for text in texts]
    words = {word for match in matches if match for word in names.plain_words(match[0])}
    return [float(match[1]) if match and len(words) <= 1 else np.nan for match in matches]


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


def opening_column(table: Table, date: str | None, *, may_be_counted: bool = False) -> Column | None:
    """That of the option date, or else one whose name says that it is when the loan began.

    No other date will do: by that of the last payment, the latest loans would be the good ones. Of several, a month
    goes before a quarter, and the opening before the application or a mere Date. Plain numbers serve only if they
    ``may_be_counted``.
    """
    if date:
        return table.find(date)
    found = []
    for column in table.columns:
        words = set(names.plain_words(column.name))
        is_named = words & (_OPENING_WORDS | _DATE_WORDS) and words <= _OPENING_WORDS | _AROUND_OPENING
        months = months_if_any(table, column) if is_named else None
        if months and (months.is_calendar or (may_be_counted and is_named_month(column.name))):
            doubts = not months.is_calendar, is_mere_date(column), months.step, bool(words & _APPLYING_WORDS)
            found.append((doubts, column))
    return min(found, key=lambda each: each[0])[1] if found else None


def is_mere_date(column: Column) -> bool:
    """Named such as Date or Loan date, which may also be that of the extract."""
    return set(names.plain_words(column.name)) <= _AROUND_OPENING


def months_or_years(table: Table, column: Column) -> Months | None:
    values = column.numbers[~np.isnan(column.numbers)]
    if column.kind == "number" and len(values) and np.isin(values, range(1900, 2200)).all():
        return Months(12 * column.numbers, True, 12)
    return months_if_any(table, column)


def opening_months(table: Table, column: Column) -> Floats | None:
    """Years count as their Januaries. None for other numbered periods than months, whose length is not known."""
    months = months_or_years(table, column)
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
