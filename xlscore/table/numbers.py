"""Numbers as people write them: ``1,234.50``, ``1.234,50``, ``€ 1 200``, ``12%``, ``(300)``."""

import math
import re
import unicodedata

from xlscore.table.text import BOOLEANS, INVISIBLE

CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[£¥¢฿₠-₿]|(?i:EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB"
    r"|TRY|BRL|MXN|ZAR|SGD|HKD|AED|NGN|KES|DM|kr\.?|Rs\.?|zł|Kč))"
)
_WRITTEN = re.compile(
    rf"(?P<before>[-+(]? ?(?:{CURRENCY} ?[-+(]? ?)?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,60}[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    rf"(?P<after>\)? ?(?:%|{CURRENCY})? ?[-)]?)"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_NOT_SIGNS = re.compile(r"[^-+()]")
_TYPOGRAPHY = str.maketrans("−–’", "--'", INVISIBLE)
_ACCOUNTING_ZERO = re.compile(rf"{CURRENCY} *-|- +{CURRENCY}")


def _digits(mark: str, thousands: str) -> re.Pattern[str]:
    """Thousands come in threes, or in twos and a last three as in India."""
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands}' ])[0-9]{{3}}(?:\2[0-9]{{3}})*|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return re.compile(rf"([0-9]*|{grouped})(?:[{mark}]([0-9]*))?")


_DIGITS = (_digits(".", ","), _digits(",", "."))
_GROUPING = str.maketrans("", "", ".,' ")


def number_readings(text: str) -> tuple[float, float] | None:
    """The value if the decimal mark is a point, and if it is a comma; NaN where that mark makes no sense."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = text.strip()
    if not (written := _WRITTEN.fullmatch(text)):
        value = 0 if _ACCOUNTING_ZERO.fullmatch(text) else BOOLEANS.get(text.lower())
        return None if value is None else (float(value), float(value))
    sign = _SIGNS.get(_NOT_SIGNS.sub("", written["before"] + written["after"]))
    if sign is None:
        return None
    exponent = int(written["exponent"] or 0) - 2 * ("%" in written["after"])
    point, comma = (
        sign * float(f"0{match[1].translate(_GROUPING)}.{match[3] or 0}e{exponent}") if match else math.nan
        for match in (pattern.fullmatch(written["digits"]) for pattern in _DIGITS)
    )
    if written["exponent"] and math.isfinite(point + comma):
        # Nobody groups the thousands of a number that has an exponent.
        point = comma = min(point, comma, key=abs)
    if math.isinf(point) or math.isinf(comma) or (math.isnan(point) and math.isnan(comma)):
        return None
    return point, comma


def read_number(text: str) -> float | None:
    """The number that this text stands for, if there is exactly one."""
    values = {value for value in number_readings(text) or () if math.isfinite(value)}
    return values.pop() if len(values) == 1 else None
