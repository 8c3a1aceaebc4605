"""The applicant's age, in whatever form a table holds it, and which of its values mean 62 or over.

The US Regulation B lets a statistical card use age, provided that an applicant of 62 or over gets at least the points
of the best younger age (12 CFR 1002.6(b)(2)). Training enforces that; this module says whom it is about.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from xlscore.arrays import Floats
from xlscore.sample import names
from xlscore.table.table import Column
from xlscore.table.text import BLANK_WORDS, key_number

SENIOR_AGE = 62

Span = tuple[float, float]

_YOUNGEST, _OLD_AGE, _OLDEST = 16, 75, 100
_MOST_BANDS = 12
_UNITS_PER_YEAR = (1, 12, 365.25)
_EXCEL_EPOCH = date(1899, 12, 30)

_AGE = (
    "age ages aged alter lebensalter altersgruppe altersklasse edad idade eta leeftijd wiek vek alder ika yas umur "
    "usia eletkor varsta tuoi ηλικία العمر вік возраст 年龄 年齡 年齢 나이 연령 yearsold"
)
_BIRTH = (
    "birth born birthday birthdate dob yob bday geburt geburtsdatum geburtsjahr geburtstag gebdat jahrgang naissance "
    "nacimiento nascimento nascita geboortedatum geboortejaar urodzenia рождения 出生 生年月日 生年"
)
_SENIORS = "senior seniors elderly elder older old oldest senioren rentner aine mayor mayores anciano idoso"
_FORMS = (
    "year years yr yrs month months mths day days date dt jahre jahren monate tage ans annee anos ano anni anno "
    "fecha data datum dias meses mois jours band bands group grp bracket range bin binned bucket class tranche rango "
    "grupo faixa fascia at application app origination orig opening entry current when applied last youngest "
    "negative neg год дата 段 日期 年份 月日"
)
_NOT_APPLICANTS = (
    "account accounts acct credit file history trade tr line bureau vehicle car auto company firm business property "
    "building house home dwelling asset collateral equipment phone email device address child children kid tenure "
    "relationship average avg mean median"
)
_ABOVE = "over above plus older more gt ge gte from ab uber ueber mas mais oltre старше 以上"
_BELOW = "under below less younger lt le lte up unter bis moins menos meno до 以下"

_AGE_NAME = names.Phrase(_AGE, f"{_FORMS} {_ABOVE} {_BELOW} to and or")
_BIRTH_NAME = names.Phrase(_BIRTH, f"{_FORMS} since from")
_SENIOR_NAME = names.Phrase("senior seniorcitizen elderly", _AGE)


@dataclass(frozen=True)
class Seniors:
    """Which values of an age mean 62 or over: a side of ``edge`` among numbers, or else some ``levels``."""

    edge: float | None = None
    """As with a bin's edge, it belongs to the side above it."""
    are_above: bool = True
    """False for negative days, and for a date or year of birth."""
    levels: frozenset[str] = frozenset()
    """The keys of categories, or the columns of a group, that may hold such an applicant. "" is a group's rest."""
    mixed: frozenset[str] = frozenset()
    """Those of the levels that hold younger applicants too, as ``60-69`` does."""
    by_birth: bool = False
    """Points for a date or year of birth stay while applicants age, and everybody turns 62 some day. So there is no
    edge: an earlier birth never gets fewer points than a later one."""


def is_named_age(name: str) -> bool:
    """``Age``, ``DAYS_BIRTH`` and ``age_at_application`` are; ``account_age`` and ``OWN_CAR_AGE`` are not."""
    return _AGE_NAME.is_all_of(name) or _SENIOR_NAME.is_all_of(name) or is_named_birth(name)


def holds_age(column: Column) -> bool:
    """Under a name that says more, such as ``driver_age``, the numbers decide: things are often under 16 years old."""
    if is_named_age(column.name):
        return True
    found = set(names.plain_words(column.name))
    if (
        column.kind != "number"
        or not found & names.vocabulary(_AGE)
        or found & names.vocabulary(_NOT_APPLICANTS)
    ):
        return False
    if ("loan" in found and "at" not in found) or np.isnan(column.numbers).all():
        return False
    low, middle, high = np.nanquantile(column.numbers, [0.02, 0.5, 0.98])
    return bool(low >= _YOUNGEST and 25 <= middle <= 65 and high <= _OLDEST)


def is_named_birth(name: str) -> bool:
    return _BIRTH_NAME.is_all_of(name)


def seniors_among_numbers(column: Column) -> Seniors | None:
    """By the unit that makes adults of the numbers. None if there is none, as for the age of a firm."""
    numbers = column.numbers[~np.isnan(column.numbers)]
    if not len(numbers):
        return None
    typical = float(np.median(numbers))
    if _holds_births(column, typical):
        return Seniors(are_above=False, by_birth=True)
    for unit in _UNITS_PER_YEAR:
        if _are_adults(np.sign(typical) * numbers / unit):
            least = math.floor(SENIOR_AGE * unit)
            return Seniors(least) if typical > 0 else Seniors(_just_above(-least, numbers), are_above=False)
    codes = np.unique(numbers)
    if (
        len(codes) <= _MOST_BANDS and (codes % 1 == 0).all()
    ):  # Numbered bands, of which the last is the oldest.
        return Seniors(float(codes[-1]))
    return None


def _holds_births(column: Column, typical: float) -> bool:
    """Dates, years, or under the name of a birth dates written as 19800131 or as Excel's serial numbers."""
    if column.kind == "date" or 1900 <= typical <= 2100:
        return True
    is_in_days = bool({"day", "days", "tage", "dias", "jours"} & set(names.plain_words(column.name)))
    return is_named_birth(column.name) and typical > 3_000 and not is_in_days


def names_years(labels: Sequence[str]) -> bool:
    """Bands such as ``1950-1959`` hold other ages each year."""
    return any(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", label) for label in labels)


def ages_in_years(column: Column) -> tuple[Floats, bool] | None:
    """Each applicant's age, and whether it is from a date of birth, and so the age that is reached this year.

    A code such as 0 or 999 is NaN. None if the numbers are no ages in any unit, as those of bands are not.
    """
    numbers = column.numbers
    if np.isnan(numbers).all():
        return None
    typical = float(np.nanmedian(numbers))
    is_from_birth = _holds_births(column, typical)
    if is_from_birth:
        years = date.today().year - _birth_years(column, typical)
    else:
        ages = np.sign(typical) * numbers
        unit = next((unit for unit in _UNITS_PER_YEAR if _are_adults(ages[~np.isnan(ages)] / unit)), None)
        if unit is None:
            return None
        years = ages / (
            SENIOR_AGE * unit // 1 / SENIOR_AGE
        )  # So that 62 falls where the rule for age puts it.
    return np.where((years > 0) & (years < 130), years.round(9), np.nan), is_from_birth


def _birth_years(column: Column, typical: float) -> Floats:
    """Of years, of dates written as 19800131, or of Excel's dates."""
    if column.kind != "date" and typical <= 2100:
        return column.numbers
    if typical > 19e6:
        return column.numbers // 10_000
    days = np.datetime64(_EXCEL_EPOCH) + np.nan_to_num(column.numbers).clip(0, 1e6).astype("timedelta64[D]")
    return np.where(np.isnan(column.numbers), np.nan, days.astype("datetime64[Y]").astype(int) + 1970)


def _are_adults(years: Floats) -> bool:
    """Nearly all, since a table may have 0 or 999 for an unknown age."""
    known = years[(years > 0) & (years < 130)]
    return bool(2 * len(known) > len(years) and np.mean((known >= _YOUNGEST) & (known <= _OLDEST)) >= 0.85)


def _just_above(limit: int, numbers: Floats) -> float:
    return limit + (1 if (numbers % 1 == 0).all() else 0.001)


def seniors_among_bands(levels: Sequence[str], labels: Sequence[str], has_rest: bool = False) -> Seniors:
    """Of categories or a group's columns, by the ages that their ``labels`` name."""
    bands = {
        level: _band(label) for level, label in zip(levels, labels, strict=True) if level not in BLANK_WORDS
    }
    spans = {level: span for level, span in bands.items() if span}
    if (
        len(spans) > 2 and max(spans.values())[0] <= _MOST_BANDS
    ):  # Numbered bands, of which the last is the oldest.
        return Seniors(levels=frozenset([max(spans, key=lambda level: spans[level])]))
    spans = _without_gaps(spans, has_rest)
    seniors = {level for level, (_, high) in spans.items() if high >= SENIOR_AGE}
    return Seniors(
        levels=frozenset(seniors), mixed=frozenset(level for level in seniors if spans[level][0] < SENIOR_AGE)
    )


def seniors_of_flag(column: Column) -> Seniors:
    """Of a column that answers yes or no to its name, such as ``age_over_65`` or ``Senior citizen``."""
    low, high = _band(column.name) or (SENIOR_AGE, math.inf)
    keys = [key for key in column.categories.keys if names.is_yes_or_no(key)]
    wanted = frozenset(key for key in keys if names.is_yes(key) == (high >= SENIOR_AGE))
    return Seniors(levels=wanted, mixed=wanted if low < SENIOR_AGE else frozenset())


def seniors_among_categories(column: Column) -> Seniors:
    """Bands, a yes or no, or numbers that are read as categories."""
    keys = column.categories.keys
    if all(names.is_yes_or_no(key) or key in BLANK_WORDS for key in keys):
        return seniors_of_flag(column)
    seniors = None if column.kind == "text" else seniors_among_numbers(column)
    if seniors and seniors.by_birth:
        return seniors
    if seniors and seniors.edge is not None:
        numbers = {key: number for key in keys if (number := key_number(key)) is not None}
        edge = seniors.edge
        return Seniors(levels=frozenset(k for k, n in numbers.items() if (n >= edge) == seniors.are_above))
    return seniors_among_bands(keys, column.categories.labels)


def _band(label: str) -> Span | None:
    """The youngest and the oldest age of ``25-34``, ``[60, 70)``, ``65+``, ``under 25``, ``60s`` or ``senior``."""
    label = re.sub(r"^\s*\d{1,2}\s*[.:)]\s+(?=\D*\d)", "", label)  # A number that only sorts the bands.
    ages = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", label)][-2:]
    found = set(names.plain_words(label))
    if not ages:
        return (SENIOR_AGE, math.inf) if found & names.vocabulary(_SENIORS) else None
    if len(ages) == 2 and ages[0] >= 1 and ages[1] >= ages[0]:
        return ages[0], ages[1] - label.rstrip().endswith((")", "["))
    age = ages[-1]
    if re.search(r"[<≤]|-inf", label) or found & names.vocabulary(_BELOW) or len(ages) == 2:
        return 0, age
    if re.search(r"[>≥+]|\d\s*-\s*$", label) or found & names.vocabulary(f"{_ABOVE} inf"):
        return age, math.inf
    return (age, age + 9) if re.search(r"\d0(s|er|代)", label) else (age, age)


def _without_gaps(spans: dict[str, Span], has_rest: bool) -> dict[str, Span]:
    """Bands that are named by one age each, such as 20, 40 and 60, reach up to the next.

    If a group's columns stop short of old age, the level that was dropped is the oldest.
    """
    lows, highs = {low for low, _ in spans.values()}, {high for _, high in spans.values()}
    if len(lows) > 1 and lows == highs:
        ends = dict(pairwise([*sorted(lows), math.inf]))
        return {level: (low, ends[low] - 1) for level, (low, _) in spans.items()}
    if has_rest and highs and max(highs) < _OLD_AGE:
        return spans | {"": (max(highs) + 1, math.inf)}
    return spans


def is_rescaled(column: Column) -> bool:
    """Whether it is standardised, or a share or a logarithm, so that its numbers are no years of anything."""
    numbers = column.numbers[~np.isnan(column.numbers)]
    return bool(len(numbers) and np.abs(numbers).max() < 6 and np.mean(numbers % 1 > 0) > 0.9)
