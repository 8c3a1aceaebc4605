"""Dates, native or written out, as Excel's serial numbers."""

import datetime as dt
import math
import re

import numpy as np

EPOCH = dt.datetime(1899, 12, 30)
_DAY = dt.timedelta(days=1)

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: month for month, name in enumerate(_NAMES.split(), 1) for length in (3, 4, len(name))
}
_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = tuple(
    re.compile(form + _TIME, re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)\2" + _YEAR,
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,9})[.,]?[- /]?" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})[- ]" + _YEAR,
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d)/(?P<year>(?:19|20)\d\d)",
    )
)
DAY_AND_MONTH = re.compile(rf"\d\d?[-. ]+(?:{'|'.join(_MONTHS)}|mrz|mai|okt|dez)", re.IGNORECASE)
"""How Excel writes to a CSV file the date that it has made of an entry such as 5-9."""
EITHER_ORDER = re.compile(r"\s*\d\d?([-/])\d\d?\1\d\d")
"""The start of a date that some write with the day first, and some with the month."""
DATE_START = re.compile(rf"\d{{1,4}}(?:[-/. ]|[a-z]{{2}})|{'|'.join(name[:3] for name in _NAMES.split())}")


def serial(moment: dt.date | dt.time | dt.timedelta) -> float:
    """Days since Excel's epoch, by the clock on the wall: a time zone is ignored."""
    if isinstance(moment, dt.timedelta):
        return moment / _DAY
    if isinstance(moment, dt.time):
        moment = dt.datetime.combine(EPOCH, moment)
    if isinstance(moment, dt.datetime):
        return (dt.datetime.combine(moment.date(), moment.time()) - EPOCH) / _DAY
    return float(moment.toordinal() - EPOCH.toordinal())


def date_readings(text: str) -> tuple[float, float] | None:
    """The serial if the day comes first, and if the month does; NaN where there is no such date."""
    text = text.strip().lower()
    match = DATE_START.match(text) and next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return None
    parts = match.groupdict()
    year, day = int(parts["year"]), int(parts.get("day", 1))
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    time = (hour * 3600 + int(parts["minute"] or 0) * 60 + float(parts["second"] or 0)) / 86400
    day_first = _day(year, month, day) + time
    month_first = _day(year, day, month) + time if "either" in parts else day_first
    return None if math.isnan(day_first) and math.isnan(month_first) else (day_first, month_first)


def _day(year: int, month: int, day: int) -> float:
    try:
        return serial(dt.date(year, month, day)) if year >= 1800 else math.nan
    except ValueError:
        return math.nan


def date_text(day: float) -> str:
    """A serial number as 2024-01-31."""
    return str(np.datetime64(EPOCH.date()) + int(day))


def moment_text(day: float) -> str:
    """With the time of day, if it has one."""
    return str(np.datetime64(EPOCH, "s") + round(day * 86400)).replace("T", " ").removesuffix(" 00:00:00")
