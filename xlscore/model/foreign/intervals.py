"""Ranges of numbers or dates as they are written: ``<25``, ``25-39``, ``[25, 40)``, ``25 <= age < 40``, ``40+``."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from xlscore.model.labels import just_above
from xlscore.table.dates import date_readings
from xlscore.table.numbers import number_readings
from xlscore.table.text import fold

_LONGEST = 200
"""No range takes more characters, and the patterns below would be slow on a long list of categories."""
_SIGNS = {
    "≤": "<=", "≦": "<=", "=<": "<=", "≥": ">=", "≧": ">=", "=>": ">=", "＜": "<", "＞": ">",
    "–": "-", "—": "-", "−": "-", "～": "~", "〜": "~", "…": "...",
}  # fmt: skip
_WORDS_FOR_SIGNS = {
    "(?:less|lower|smaller) than or equal to|(?:no|not) more than|at most|\\ble\\b": "<=",
    "(?:greater|more|higher) than or equal to|(?:no|not) less than|at least|\\bge\\b": ">=",
    "(?<!and )(?<!or )(?:(?:less|fewer|lower|younger) than|below|under|before)|\\blt\\b": "<",
    "(?<!and )(?<!or )(?:(?:more|greater|higher|older) than|above|over|after)|\\bgt\\b": ">",
    "(?:and|but|or) (?:(?:less|fewer) than|below|under)(?= \\S)": "and <",
    "up to and including": "up to",
}
_LOWER, _UPPER = r"(?P<lower>.+?)", r"(?P<upper>.+)"
_VARIABLE = r"(?:[a-z_][a-z_ ]*|\.\.\.)"
_TO = r"(?:-|~|up to|to|through|thru|\.\.\.?)"

# Each form, with whether it includes its lower and its upper end. A sign that is written decides instead.
_FORMS = [
    (re.compile(form), has_lower, has_upper)
    for form, has_lower, has_upper in (
        (rf"{_LOWER} ?(?P<first><=?) ?{_VARIABLE} ?(?P<last><=?) ?{_UPPER}", True, True),
        (rf"(?P<upper>.+?) ?(?P<last>>=?) ?{_VARIABLE} ?(?P<first>>=?) ?(?P<lower>.+)", True, True),
        (rf"{_LOWER} ?(?P<first><=?) ?{_VARIABLE}", True, False),
        (rf"(?P<first>>=?) ?{_LOWER},? ?(?:and|but|&&?|,|{_TO}| ) ?(?P<last><=?) ?{_UPPER}", True, True),
        (rf"(?P<first>>=?) ?{_LOWER},? ?(?:and up to|{_TO}) ?{_UPPER}", True, True),
        (rf"(?:from )?{_LOWER} ?(?P<first><)- ?(?P<last><?) ?{_UPPER}", False, True),  # SAS: 5<-17
        (rf"(?:from )?{_LOWER} ?(?:{_TO}|and) ?(?P<last><=?) ?{_UPPER}", True, True),
        (rf"(?P<last><=?) ?{_UPPER}", False, False),
        (rf"(?:up to|max\.?|maximum|~) ?{_UPPER}", False, True),
        (rf"{_UPPER} (?:or|and|&) (?:less|fewer|under|below|lower|younger|earlier|before)", False, True),
        (rf"(?:from |between )?{_LOWER} ?(?:{_TO}|and) ?{_UPPER}", True, True),
        (r"(?P<first>>=?) ?(?P<lower>.+)", False, False),
        (r"(?:from|min\.?|minimum) (?P<lower>.+)", True, False),
        (rf"{_LOWER} ?(?:\+|plus|~|\.\.\.?)(?: (?P<unit>[a-z]+))?", True, False),
        (rf"{_LOWER} (?:or|and|&) (?:more|over|above|higher|greater|older|later|after|up)(?: (?P<unit>[a-z]+))?",
         True, False),
    )
]  # fmt: skip
_BRACKETED = re.compile(r"([\[(\]]) ?(.+) ?([\])\[])")
_BETWEEN_BRACKETS = [re.compile(mark) for mark in (";", "~", ", ", ",", r" to |\.\.\.?", r"(?<=[\w%]) ?- ?")]
_INFINITY = re.compile(r"[-+]? ?(?:inf|infinity|∞)|high(?:est)?|max|low(?:est)?|min")
_WITH_UNIT = re.compile(r"(.*[\d%]) ?(?:(k|m|mn|million|thousand)|((?:[a-z]{2,}|y))\.?(?: old)?)")
_MAGNITUDES = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6}
_NO_UNITS = {
    "to",
    "and",
    "or",
    "plus",
    "st",
    "nd",
    "rd",
    "th",
    "up",
    "more",
    "less",
    "over",
    "under",
    "onwards",
}
_NUMBERING = re.compile(r"(?:\d{1,2}|[a-z])(?:[.:)] |[.:_](?=[\[(<>]))")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?: 00:00:00)?")

_NUMBER = r"(?<![a-z\d.,])[$€£]?\d+(?:[.,]\d+)*(?:k|%)?(?![a-z\d])"
_WORDS_BETWEEN = "to|till|until|bis|à|a|al|até|tot|do|до"
_WORDS_BEFORE = (
    "from|between|up to|upto|till|until|ab|bis|unter|über|(?:weniger|mehr) als|(?:moins|plus|menos|más|mais) de|"
    "hasta|desde|até|jusqu'à|à partir de|tot|vanaf|до|от"
)
_SIGNS_OF_A_RANGE = {
    "a comparison": r"[<>~].*\d|\d.*[<>~]|[!=]= ?-?\d",
    "an infinity": r"\binf\b|∞",
    "numbers in brackets": r"^[\[(\]].*\d.*[\])\[]$",
    "two joined numbers": rf"{_NUMBER}(?: [^\W\d]+)? ?(?:-+|_|:|\.\.+|至|到|(?:{_WORDS_BETWEEN}) ) ?-?{_NUMBER}",
    "just two numbers": rf"^{_NUMBER}(?: ?/ ?| ){_NUMBER}$",
    "a comparison in letters": r"(?<![a-z])[lg][te][_ ]\d",
    "a limit after a word": rf"(?:^|\s)(?:{_WORDS_BEFORE}) ?{_NUMBER}",
    "a limit before a word": rf"{_NUMBER}(?: \w+)? (?:onwards|upwards|(?:or|and|und|oder|et|ou|o|y) (?!\d)\w+)$",
    "a limit before a sign": rf"{_NUMBER} ?[-+]$|\d\w?\w? ?(?:以上|以下|未満|以内|이상|이하|미만)",
}
_LIKE_A_RANGE = re.compile("|".join(_SIGNS_OF_A_RANGE.values()))


@dataclass(frozen=True)
class Interval:
    lower: float
    upper: float
    has_lower: bool = True
    has_upper: bool = True
    units: frozenset[str] = frozenset()
    """The words after its numbers, and ``%``."""
    is_date: bool = False
    is_loose: bool = False
    """Whether it is written as ``5-17``, with no sign or bracket that says where its ends belong."""
    keeps_upper: bool = False
    """Whether its upper end is said to be included, though it is loose."""

    @property
    def start(self) -> float:
        """The least number in it. Just above an end that is left out, by less than any figure is written to."""
        return self.lower if self.has_lower or self.lower == -math.inf else self._after(self.lower)

    @property
    def stop(self) -> float:
        """The least number above it."""
        return self._after(self.upper) if self.has_upper and self.upper < math.inf else self.upper

    def _after(self, end: float) -> float:
        """A day is included, or left out, with all its hours."""
        return end + 1 if self.is_date else just_above(end)

    def steps_to(self, above: "Interval") -> bool:
        """Whether the next starts one unit of the last digit later, as in 25-39 and 40+, or 0-0.99 and 1-2."""
        if not (self.has_upper and above.has_lower and math.isfinite(self.upper + above.lower)):
            return False
        end, start = Decimal(repr(self.upper)).normalize(), Decimal(repr(above.lower)).normalize()
        whole = -2 if "%" in self.units | above.units else 0
        last_digit = min(whole, int(end.as_tuple().exponent), int(start.as_tuple().exponent))
        return start - end == Decimal(10) ** last_digit

    def shifted(self, digits: int) -> "Interval":
        """With both ends times a power of ten."""
        return replace(self, lower=_shifted(self.lower, digits), upper=_shifted(self.upper, digits))


@dataclass(frozen=True)
class _End:
    number: float
    unit: str = ""
    magnitude: int = 0
    """The power of ten that ``%`` or ``k`` has brought to the number."""


def written_number(text: str, decimal: str | None = None) -> float | None:
    """Where ``1,000`` could be either, the decimal mark is a point unless ``decimal`` says otherwise."""
    readings = number_readings(text) or ()
    return next(filter(math.isfinite, reversed(readings) if decimal == "," else readings), None)


def read_interval(text: str, decimal: str | None = None, name: str = "") -> Interval | None:
    """The range that a text stands for, if it is one. It may repeat its characteristic's ``name``."""
    if len(text) > _LONGEST:
        return None
    text = _normal(text, name)
    is_date = bool(_DAY.search(text))
    text = _DAY.sub(_serial, text)
    units = set()
    if suffix := re.fullmatch(r"(.+) \(([^\W\d]+)\)", text):
        text, units = suffix[1], {suffix[2]}
    numbered = _NUMBERING.match(text)
    for candidate in (text[numbered.end() :], text) if numbered else (text,):
        if found := _bracketed(candidate, decimal) or _in_words(candidate, decimal):
            return replace(found, is_date=is_date, units=found.units | units)
    return None


def interval_between(lower: str, upper: str, decimal: str | None) -> Interval | None:
    """The range of two limits, either of which may be empty."""
    texts = [_DAY.sub(_serial, fold(text)) for text in (lower or "-inf", upper or "inf")]
    found = _between(texts[0], texts[1], decimal)
    return found and replace(found, is_date=bool(_DAY.search(lower + upper)))


def looks_like_range(text: str) -> bool:
    """Whether a text that is not understood was probably meant as a range, and so must not become a category."""
    return len(text) <= _LONGEST and bool(_LIKE_A_RANGE.search(_DAY.sub("1", _normal(text, ""))))


def _normal(text: str, name: str) -> str:
    """In lower case and with plain signs. The name goes, except from ``5 <= age``, where it becomes x."""
    text = fold(text)
    for sign, plain in _SIGNS.items():
        text = text.replace(sign, plain)
    if re.search(r"[^\W\d]", name):
        named = rf"(?<!\w)(?:{re.escape(fold(name))}|x)(?!\w)"
        text = re.sub(rf"(?<=[<>=]) ?{named}", " x", text)
        text = re.sub(
            rf"(?:^|(?<=and )|(?<=but )|(?<=[&,.:] )){named}(?: ?:| ?=(?!=)| is\b| in\b)? ?", "", text
        ).strip()
    for words, sign in _WORDS_FOR_SIGNS.items():
        text = re.sub(rf"(?<![a-z])(?:{words})(?= ?[-$€£.\d])", sign, text)
    return text


def _serial(day: re.Match[str]) -> str:
    readings = date_readings(day[0])
    return f"{readings[0]:.0f}" if readings else "?"


def _bracketed(text: str, decimal: str | None) -> Interval | None:
    found = _BRACKETED.fullmatch(text)
    if not found:
        return None
    for mark in _BETWEEN_BRACKETS:
        ends = [end.strip() for end in mark.split(found[2])]
        if len(ends) == 2 and (interval := _between(ends[0] or "-inf", ends[1] or "inf", decimal)):
            return replace(interval, has_lower=found[1] == "[", has_upper=found[3] == "]")
    return None


def _in_words(text: str, decimal: str | None) -> Interval | None:
    for form, has_lower, has_upper in _FORMS:
        parts = found.groupdict() if (found := form.fullmatch(text)) else None
        interval = parts and _between(parts.get("lower", "-inf"), parts.get("upper", "inf"), decimal)
        if parts and interval:
            first, last = parts.get("first"), parts.get("last")
            return replace(
                interval,
                has_lower="=" in first if first else has_lower,
                has_upper="=" in last if last else has_upper,
                units=interval.units | ({parts["unit"]} if parts.get("unit") else set()),
                is_loose=not (first or last)
                and (text.startswith(("up to", "~")) or parts.keys() >= {"lower", "upper"}),
            )
    return None


def _between(first: str, last: str, decimal: str | None) -> Interval | None:
    lower, upper = _end(first.strip(), decimal), _end(last.strip(), decimal)
    if lower is None or upper is None:
        return None
    start = lower.number
    if upper.magnitude and not lower.magnitude and _shifted(start, upper.magnitude) <= upper.number:
        start = _shifted(start, upper.magnitude)  # In 10-19% and 10-20k the suffix holds for both.
    return Interval(start, upper.number, units=frozenset({lower.unit, upper.unit} - {""}))


def _end(text: str, decimal: str | None) -> _End | None:
    """A number, perhaps in thousands (10k) or with a unit (25 years), or an infinity."""
    if _INFINITY.fullmatch(text):
        return _End(-math.inf if text.startswith(("-", "low", "min")) else math.inf)
    if text.endswith(("-", "+")) or text.startswith("("):  # No limit is written as an accountant's negative.
        return None
    number = written_number(text, decimal)
    if number is not None:
        return _End(number, "%", -2) if "%" in text else _End(number)
    found = _WITH_UNIT.fullmatch(text)
    if not found or found[3] in _NO_UNITS or (number := written_number(found[1], decimal)) is None:
        return None
    magnitude = _MAGNITUDES.get(found[2], 0)
    return _End(_shifted(number, magnitude), found[3] or "", magnitude)


def _shifted(number: float, digits: int) -> float:
    return float(Decimal(repr(number)).scaleb(digits))
