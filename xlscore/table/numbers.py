"""Numbers as people write them: ``1.234,50``, ``€ 1 200``, ``12%``, ``(300)``, ``300 DR``, ``36 months``."""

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
CREDIT_OR_DEBIT = re.compile(
    r"(?P<amount>[^-(]*[0-9])[^-(a-z0-9]*\(?"
    r"(?P<side>cr|dr|(?-i:Db|DB)|(?:(?<=[.,]\d\d)|(?<=[.,]\d\d ))(?-i:[CDHS]))\.?\)?"
    r"|(?P<first>cr|dr)\.? (?P<later>[^-(]*[0-9])",
    re.IGNORECASE,
)
"""A single letter, as in the German H and S, counts only after cents."""
_DEBITS = ("dr", "db", "d", "s")

_LETTERS = r"[^\W\d_]"
_MEASURE = re.compile(
    rf"(?P<number>[-+]?(?:{CURRENCY} ?)?[0-9](?:[0-9.,' ]*[0-9])?(?: ?(?:%|{CURRENCY})(?!{_LETTERS}))?)"
    # Any other single letter that follows without a space, as in 2A, makes a code.
    rf"(?: |(?=/|{_LETTERS}{{2}}|[^\x00-\x7f]|[kKmMxyY]))(?!(?:st|nd|rd|th|plus)$|(?:or|and) )"
    rf"(?P<unit>/? ?{_LETTERS}+(?:[./ ] ?{_LETTERS}+)?[23]?)(?:\(s\))?\.?"
)
_SAME_UNITS = {
    "month": "mo mos mon mth mths monat monate monaten mois mes meses mês mese mesi maand maanden месяц месяца месяцев",
    "year": "y yr yrs jahr jahre jahren an ans año años ano anos anno anni jaar rok lata lat год года лет",
    "day": "tag tage tagen jour jours día días dia dias giorno giorni dag dagen день дня дней",
    "week": "wk wks woche wochen",
    "child": "children kind kinder",
    "person": "people personen",
}
_UNITS = {word: unit for unit, words in _SAME_UNITS.items() for word in words.split()}
MAGNITUDES = frozenset(
    {"k", "m", "mn", "mio", "bn", "thousand", "million", "lakh", "lac", "crore", "tsd", "万"}
)
TWO_WAYS = {".": 1, ",": 2}
AS_THOUSANDS, PERCENT = 4, 8
"""The flags of a number's form: with which mark it could be read in two ways, as ``4.200`` can; whether that mark
was taken to separate thousands; and whether it has a percent sign."""
_PADDED = re.compile(r"0+(?:[-/ ]0+)*")


def _digits(mark: str, thousands: str) -> re.Pattern[str]:
    """Thousands come in threes, or in twos and a last three as in India."""
    grouped = rf"[1-9][0-9]{{0,2}}([{thousands}' ])[0-9]{{3}}(?:\2[0-9]{{3}})*"
    if thousands == ",":
        grouped += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return re.compile(rf"([0-9]*|{grouped})(?:[{mark}]([0-9]*))?")


_DIGITS = (_digits(".", ","), _digits(",", "."))
_GROUPING = str.maketrans("", "", ".,' ")


def number_readings(text: str) -> tuple[float, float] | None:
    """The value if the decimal mark is a point, and if it is a comma; NaN where that mark makes no sense."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = text.strip().removesuffix("/-")
    if side := CREDIT_OR_DEBIT.fullmatch(text):
        amount = side["amount"] or side["later"]
        text = f"-{amount}" if (side["side"] or side["first"]).lower() in _DEBITS else amount
    written = _WRITTEN.fullmatch(text)
    if not written:
        value = 0 if _ACCOUNTING_ZERO.fullmatch(text) else BOOLEANS.get(text.lower())
        return None if value is None else (float(value), float(value))
    sign = _SIGNS.get(_NOT_SIGNS.sub("", written["before"] + written["after"]))
    if sign is None:
        return None
    point, comma = (sign * _magnitude(written, pattern) for pattern in _DIGITS)
    if written["exponent"] and math.isfinite(point + comma):
        # Nobody groups the thousands of a number that has an exponent.
        point = comma = min(point, comma, key=abs)
    if math.isinf(point) or math.isinf(comma) or (math.isnan(point) and math.isnan(comma)):
        return None
    return point, comma


def _magnitude(written: re.Match[str], pattern: re.Pattern[str]) -> float:
    """Without its sign, by the pattern of one decimal mark. NaN if its digits do not fit that."""
    digits = pattern.fullmatch(written["digits"])
    if not digits:
        return math.nan
    exponent = int(written["exponent"] or 0) - (2 if "%" in written["after"] else 0)
    return float(f"0{digits[1].translate(_GROUPING)}.{digits[3] or 0}e{exponent}")


def read_number(text: str) -> float | None:
    """The number that this text stands for, if there is exactly one."""
    values = {value for value in number_readings(text) or () if math.isfinite(value)}
    return values.pop() if len(values) == 1 else None


def split_unit(text: str) -> tuple[str, str]:
    """The number and the unit of ``36 months``, which is ``month``. Any other text has the unit ``""``."""
    if text[:3].isalpha() or text[-2:].isdigit():
        return text, ""
    found = _MEASURE.fullmatch(" ".join(unicodedata.normalize("NFKC", text).split()))
    if not found or number_readings(text) or not number_readings(found["number"]):
        return text, ""
    word = found["unit"].lower()
    return re.sub(r"^0+(?=\d)", "", found["number"]), _UNITS.get(
        word, word.removesuffix("s") if len(word) > 2 else word
    )


def shown_digits(number: int, number_format: str) -> str | None:
    """The text that a format such as ``00000`` or ``000-0000`` shows, where that is more than the number."""
    pattern = re.sub(r'[\\"]|;@$', "", number_format)
    if number < 0 or not _PADDED.fullmatch(pattern) or len(str(number)) > (width := pattern.count("0")):
        return None
    shown = pattern.replace("0", "{}").format(*f"{number:0{width}}")
    return shown if shown != str(number) else None
