"""The dates of SAS, SPSS and Stata. Each is a plain number, whose display format alone says what it counts."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.table.block import NATIVE, NATIVE_DATE, Cells
from xlscore.table.dates import EPOCH, serial

_SECONDS_A_DAY = 86_400
_1960, _GREGORIAN = serial(dt.date(1960, 1, 1)), serial(dt.date(1582, 10, 14))
_LANGUAGE = "(EUR|AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)"
_SAS_FORMATS = (
    (
        rf"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM\w*|{_LANGUAGE}DFDT"
        r"|([BE]|IS|ND)8601(D[NTXZ]|LX)",
        _1960,
        _SECONDS_A_DAY,
    ),
    (
        r"DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ|YYQR)[BCDNPS]?|YYMON|MONYY|MONNAME|MONTH|YEAR|QTRR?"
        r"|WEEKDAT[EX]|WORDDAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JULIAN|JULDAY|NENGO|MINGUO|H(EB)?DATE|NLDATE\w*"
        rf"|([BE]|IS|ND)8601DA|{_LANGUAGE}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)",
        _1960,
        1,
    ),
    (r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|([BE]|IS|ND)8601(T[MXZ]|LZ)", None, _SECONDS_A_DAY),
)
_FORMATS = {
    "SAS": _SAS_FORMATS,
    "SAS transport": _SAS_FORMATS,
    "SPSS": (
        (r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", _GREGORIAN, _SECONDS_A_DAY),
        (r"[DM]?TIME", None, _SECONDS_A_DAY),
    ),
    "Stata": ((r"%-?T?D.*", _1960, 1), (r"%-?TC.*", _1960, 1000 * _SECONDS_A_DAY)),
}
"""Names without their width, the day from which they count, and their steps in a day. A time of day has no start."""
_STATA_PERIOD = re.compile(r"%-?t([wmqh])")
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def as_dates(cells: Cells, package: str, display_format: str | None) -> Cells | None:
    """The numbers as Excel's serial numbers, if the format is one of dates or times."""
    if period := package == "Stata" and _STATA_PERIOD.match(display_format or ""):
        return _dated(cells, _first_days(cells.numbers, period[1]))
    name = (display_format or "").upper().rstrip(".0123456789")
    for pattern, start, steps_a_day in _FORMATS[package]:
        if re.fullmatch(pattern, name):
            if start is None:
                return replace(cells, numbers=cells.numbers / steps_a_day)
            return _dated(cells, (cells.numbers + start * steps_a_day) / steps_a_day)
    return None


def _first_days(periods: Floats, kind: str) -> Floats:
    """Of Stata's weeks, months, quarters or half-years since 1960. Its weeks start anew with each year."""
    years, within = np.divmod(np.floor(periods), _PERIODS_A_YEAR[kind])
    months, days = (0, 7 * within) if kind == "w" else (within * 12 / _PERIODS_A_YEAR[kind], 0)
    first = np.datetime64("1960-01") + (12 * years + months).astype("m8[M]")
    return (first.astype("M8[D]") - np.datetime64(EPOCH.date())) / np.timedelta64(1, "D") + days


def _dated(cells: Cells, days: Floats) -> Cells:
    return replace(cells, numbers=days, codes=np.where(cells.codes == NATIVE, NATIVE_DATE, cells.codes))
