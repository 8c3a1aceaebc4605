"""Bins as optbinning and scorecardpy print them, and as people type them."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from xlscore.table.numbers import number_readings
from xlscore.table.text import fold

_BLANKS = {
    "missing",
    "blank",
    "(blank)",
    "(missing)",
    "empty",
    "nan",
    "null",
    "n/a",
    "not given",
    "no answer",
}
_REST = re.compile(r"\(?(?:(?:any|all) other(?:s| values?)?|(?:anything |everything )?else|otherwise)\)?")
_INTERVAL = re.compile(r"([\[(\]]) ?(.+?) ?(?:, |; ?|,(?!.*, )) ?(.+?) ?([\])\[])")
_LIST = re.compile(r"(?:<\w+>\s*|array\(|Index\()?\[(.*)\](?:,? ?dtype=.*|\s*Length: .*)?", re.DOTALL)
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "–": "-", "—": "-", "−": "-"})
# Each form with whether its lower and its upper end are included. A sign that is written decides instead.
_FORMS = [
    (re.compile(form), has_lower, has_upper)
    for form, has_lower, has_upper in (
        (r"(?P<lower>.+?) ?(?P<first><=?) ?(?:[a-z_ ]+|\.\.\.) ?(?P<last><=?) ?(?P<upper>.+)", True, True),
        (r"(?P<first>>=?) ?(?P<lower>.+?) ?(?:and|&|,|to|-| ) ?(?P<last><=?) ?(?P<upper>.+)", True, True),
        (
            r"(?:from )?(?P<lower>.+?) ?(?:to (?:below|under|less than)|(?:to|-) ?<(?!=)) ?(?P<upper>.+)",
            True,
            False,
        ),
        (r"(?:<=|=<|up to|at most|(?:low|min) ?(?:-|to)) ?(?P<upper>.+)", False, True),
        (r"(?P<upper>.+) (?:or|and) (?:less|fewer|under|below|lower|younger)", False, True),
        (r"(?:<|below|under|less than|fewer than) ?(?P<upper>.+)", False, False),
        (r"(?:from |between )?(?P<lower>.+?) ?(?:-|to|and|\.\.) ?(?:<= ?)?(?P<upper>.+)", True, True),
        (r"(?:>=|=>|at least|from) ?(?P<lower>.+)", True, False),
        (r"(?P<lower>.+?) ?(?:\+(?: [a-z]+)?|(?:or|and) (?:more|over|above|higher|older|up))", True, False),
        (r"(?:>|above|over|more than|greater than) ?(?P<lower>.+)", False, False),
    )
]


@dataclass(frozen=True)
class Interval:
    lower: float
    upper: float
    has_lower: bool = True
    has_upper: bool = True

    @property
    def start(self) -> float:
        """The least number in it. Just above an end that is left out, by less than any figure is written to."""
        return self.lower if self.has_lower or self.lower == -math.inf else _just_above(self.lower)

    @property
    def stop(self) -> float:
        """The least number above it."""
        return _just_above(self.upper) if self.has_upper and self.upper < math.inf else self.upper

    def steps_to(self, above: "Interval") -> bool:
        """Whether the next starts one unit of the last digit later, as in 25-39 and 40+, or 0-0.99 and 1-2."""
        if not (self.has_upper and above.has_lower and math.isfinite(self.upper + above.lower)):
            return False
        end, start = Decimal(repr(self.upper)).normalize(), Decimal(repr(above.lower)).normalize()
        return start - end == Decimal(10) ** min(
            0, int(end.as_tuple().exponent), int(start.as_tuple().exponent)
        )


@dataclass(frozen=True)
class Label:
    """What a bin's text says that the bin holds."""

    interval: Interval | None = None
    values: tuple[str, ...] = ()
    has_blank: bool = False
    is_rest: bool = False


def is_printed(text: str) -> bool:
    """Whether only a library would have written this."""
    return bool(re.search(r"%,%|^[\[(]-inf, ?.*[\])]|\['.*'\]", text, re.DOTALL))


def read_label(text: str, is_library: bool, may_be_range: bool, decimal: str | None = None) -> Label:
    """A library writes a range only as an interval, so there ``1-5`` and ``own, rent`` are single categories."""
    text = text.strip()
    if _REST.fullmatch(fold(text)) and not is_library:
        return Label(is_rest=True)
    if (
        not is_library
        and (typed := re.fullmatch(r"(.+?),? (?:or|and|/) (\S+)", text))
        and _is_blank(typed[2])
    ):
        text = f"{typed[1]}%,%{typed[2]}"
    interval, values, has_blank = None, list[str](), False
    for part in text.split("%,%"):
        if _is_blank(part) and (not is_library or part.lower() == "missing"):
            has_blank = True
        elif may_be_range and (found := _interval(fold(part).translate(_SIGNS), is_library, decimal)):
            interval = found
        elif listed := _LIST.fullmatch(part.partition("\nCategories (")[0]):
            values += _items(listed[1])
        elif is_library or (may_be_range and written_number(part, decimal) is not None):
            values.append(part)
        else:
            items = [
                item.strip() for item in re.findall(rf'\s*"[^"]*"|[^{";" if ";" in part else ","}]+', part)
            ]
            has_blank = has_blank or any(map(_is_blank, items))
            values += [item.strip('"') for item in items if item and not _is_blank(item)]
    return Label(interval, tuple(values), has_blank)


def written_number(text: str, decimal: str | None = None) -> float | None:
    """Where ``1,000`` could be either, the decimal mark is a point unless ``decimal`` says otherwise."""
    readings = number_readings(text) or ()
    return next(filter(math.isfinite, reversed(readings) if decimal == "," else readings), None)


def _is_blank(text: str) -> bool:
    return fold(text) in _BLANKS


def _items(listed: str) -> list[str]:
    """Of a list, as numpy or pandas prints it. Where it was shortened, an item is ``...``."""
    if quoted := _QUOTED.findall(listed):
        items = [re.sub(r"\\(['\"\\])", r"\1", single or double) for single, double in quoted]
        return items + ["..."] * ("..." in _QUOTED.sub("", listed))
    is_numpy = all(number_readings(item) for item in listed.split()) and "," not in listed
    items = listed.split() if is_numpy else listed.split(",")
    return [re.sub(r"^(-?\d+)\.$", r"\1", item.strip()) for item in items if item.strip()]


def _interval(text: str, is_library: bool, decimal: str | None) -> Interval | None:
    if found := _INTERVAL.fullmatch(text):
        lower, upper = _end(found[2], decimal), _end(found[3], decimal)
        is_list = is_library and found[1] + found[4] == "[]" and "inf" not in text
        if lower is not None and upper is not None and not is_list:
            return Interval(lower, upper, found[1] == "[", found[4] == "]")
    for form, has_lower, has_upper in () if is_library else _FORMS:
        if found := form.fullmatch(text):
            parts = found.groupdict()
            lower, upper = _end(parts.get("lower", "-inf"), decimal), _end(parts.get("upper", "inf"), decimal)
            if lower is not None and upper is not None:
                if "%" in parts.get("upper", "") and "%" not in parts.get("lower", "%"):
                    lower = float(Decimal(repr(lower)) / 100)
                signs = (parts.get("first", "=" * has_lower), parts.get("last", "=" * has_upper))
                return Interval(lower, upper, *("=" in sign for sign in signs))
    return None


def _end(text: str, decimal: str | None) -> float | None:
    """A number, perhaps in thousands (10k) or with a unit (25 years), or an infinity."""
    if found := re.fullmatch(r"([-+]?)(?:inf|infinity|∞)|high|max", text):
        return -math.inf if found[1] else math.inf
    if found := re.fullmatch(r"(.*\d) ?(?:(k)| [a-z]{2,}\.?)", text):
        number = written_number(found[1], decimal)
        return number and float(Decimal(repr(number)) * (1000 if found[2] else 1))
    return written_number(text, decimal)


def _just_above(number: float) -> float:
    digits = 9 - max(0, math.floor(math.log10(abs(number) or 1)))
    return round(number + 10.0**-digits, max(digits, 0) + 3)
