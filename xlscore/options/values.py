"""Reading an option's value from a flag, a cell or a keyword, and writing it back as text.

A reader raises ``ValueError`` with what it expected.
"""

import codecs
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

Reader = Callable[[Any], Any]

_QUOTED = r'"(?:[^"]|"")*"'
_MAY_BE_THOUSANDS = re.compile(r"[^;]*\d,0\d\d\b[^;]*|\s*-?\d{1,2}(,\d{3})+\s*")
_URL = re.compile(r"\s*[\w+.-]{2,}://")
_DAY_ZERO = date(1899, 12, 30)


class SecretValueError(ValueError):
    """The value that was refused may hold a password, so no message repeats it."""


class Day(float):
    """A date as Excel numbers it, which is written as a date again."""


def text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Day):
        return str(_DAY_ZERO + timedelta(value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | set | dict):
        raise ValueError("one value")
    return str(value).strip()


def file(value: Any) -> str:
    if _URL.match(name := text(value)):
        raise SecretValueError(
            "a sheet or a file. It cannot name a database connection, so save that table as a file"
        )
    return name


def source(value: Any) -> Any:
    """A sheet, a file, or a table in memory."""
    return file(value) if isinstance(value, str | float | os.PathLike) else value


def encoding(value: Any) -> str:
    try:
        "".encode(codecs.lookup(text(value)).name)
    except LookupError:
        raise ValueError("the name of an encoding, such as utf-8, cp1252 or shift_jis") from None
    return text(value)


def separator(value: Any) -> str:
    word = str(value).strip().lower() or str(value)
    mark = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(word, word)
    if len(mark) != 1 or mark in '"\r\n' or mark.isalnum():
        raise ValueError("one mark, such as ; or |, or the word tab")
    return mark


def choice(*choices: str) -> Reader:
    def read(value: Any) -> str:
        word = text(value).lower()
        if word not in choices:
            raise ValueError("one of " + ", ".join(f'"{choice}"' for choice in choices))
        return word

    return read


def _float(value: Any) -> float:
    """NaN if it is no number. A comma is a decimal mark, except in ``1,000``, which could be either."""
    try:
        if not isinstance(value, str):
            return float(value)
        if re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", value):
            return math.nan
        digits = value.strip().replace(",", ".")
        return float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def number(expected: str, accepts: Callable[[float], bool]) -> Reader:
    def read(value: Any) -> float:
        result = _float(value)
        if not accepts(result):
            raise ValueError(expected)
        return result

    return read


def whole(least: int, most: int) -> Reader:
    read = number(
        f"a whole number from {least:,} to {most:,}", lambda n: least <= n <= most and n.is_integer()
    )
    return lambda value: int(read(value))


share = number("a share above 0 and below 1, such as 0.9 or 90%", lambda n: 1e-9 <= n <= 1 - 1e-9)


def _split(value: str, separator: str) -> list[str]:
    parts = re.findall(rf"(?:{_QUOTED}|[^{separator}])+", value)
    return [part.strip() for part in parts if part.strip()]


def _unquoted(item: str) -> str:
    return item[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, item) else item


def _quoted(item: str) -> str:
    return '"' + item.replace('"', '""') + '"' if re.search('[,;"]', item) else item


def items(value: Any) -> tuple[str, ...]:
    """A list, or text divided by semicolons, or by commas where it has no semicolon."""
    if not isinstance(value, str):
        return tuple(map(text, value)) if isinstance(value, Iterable) else (text(value),)
    separator = ";" if ";" in re.sub(_QUOTED, "", value) else ","
    return tuple(_unquoted(item) for item in _split(value, separator))


def parted(value: str) -> tuple[str, ...]:
    """Text divided at semicolons only, since a status may hold a comma."""
    return tuple(map(_unquoted, _split(value, ";")))


def joined(value: Any) -> str:
    """One value or several, as the text that `parted` divides."""
    if isinstance(value, str) and not parted(value):
        raise ValueError("one or more outcomes divided by semicolons")
    if isinstance(value, str) or not isinstance(value, Iterable):
        return text(value)
    return "; ".join(_quoted(item) if re.search('[;"]', item) else item for item in map(text, value))


def order(value: Any) -> tuple[str, ...]:
    listed = items(value)
    if len(listed) < 2 or len({item.lower() for item in listed}) < len(listed):
        raise ValueError("two or more categories, each once, such as low; middle; high")
    return listed


def _edge(item: str) -> float:
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", item):
            return Day((date.fromisoformat(item[:10]) - _DAY_ZERO).days)
    return _float(item)


def edges(value: Any) -> tuple[float, ...]:
    numbers = set(map(_edge, items(value)))
    if (
        not numbers
        or not all(map(math.isfinite, numbers))
        or (isinstance(value, str) and _MAY_BE_THOUSANDS.fullmatch(value))
    ):
        raise ValueError("numbers divided by semicolons, such as 12; 24; 36, or dates such as 2020-01-31")
    return tuple(sorted(numbers))


def groups(value: Any) -> tuple[tuple[str, ...], ...]:
    parts = (
        _split(value, ";") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    )
    result = tuple(group for part in parts if (group := items(part)))
    if not result:
        raise ValueError(
            "categories with commas within a group and semicolons between, such as own, free; rent"
        )
    listed = [item.lower() for group in result for item in group]
    if len(set(listed)) < len(listed):
        raise ValueError("each category once")
    return result


def codes(value: Any) -> tuple[tuple[str, ...], ...]:
    """As `groups`, but in text with no semicolon each code stands alone."""
    is_flat = isinstance(value, str) and ";" not in re.sub(_QUOTED, "", value)
    return groups([[item] for item in items(value)] if is_flat else value)


def grades(value: Any) -> int | tuple[tuple[str, float], ...]:
    """Their number, or each one's name and highest PD."""
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif isinstance(value, str) and ":" in value:
        pairs = [item.rpartition(":")[::2] for item in items(value)]
    else:
        return whole(2, 30)(value)
    scale = tuple((text(name), _float(pd)) for name, pd in pairs)
    names, pds = {name.lower() for name, _ in scale} - {""}, [0, *(pd for _, pd in scale)]
    if (
        not 2 <= len(names) == len(scale)
        or pds[-1] != 1
        or not all(low < high for low, high in pairwise(pds))
    ):
        raise ValueError("different names with rising PDs that end at 1, such as A:0.01; B:0.03; C:1")
    return scale


def pins(value: Any) -> tuple[tuple[str, int], ...]:
    """Each pinned bin's label and points. The word none gives no pin."""
    if isinstance(value, Mapping):
        entries = list(value.items())
    elif value is None or text(value).lower() == "none":
        return ()
    else:
        entries = [item.rpartition("=")[::2] for item in parted(text(value))]
    found = [(_unquoted(text(label)), _float(points)) for label, points in entries]
    if not all(label and abs(points) <= 1e9 and points.is_integer() for label, points in found):
        raise ValueError("a bin's label and its whole points, such as below 25=12; 25 to 39=30")
    return tuple((label, int(points)) for label, points in found)


def clusters(value: Any) -> tuple[int, ...]:
    return tuple(map(whole(1, 20), items(value)))


def cost_matrix(value: Any) -> tuple[tuple[str, str, float], ...]:
    """(actual class, decided class, cost) for each entry."""
    if isinstance(value, Mapping):
        value = [
            f"{'>'.join(map(text, key)) if isinstance(key, tuple) else key}={cost}"
            for key, cost in value.items()
        ]
    entries = []
    for item in items(value):
        match = re.fullmatch(r"(.+?)>(.+)=([^=]+)", item)
        if not match or not math.isfinite(_float(match[3])):
            raise ValueError(
                "entries ACTUAL>DECIDED=COST divided by semicolons, such as bad>good=5; good>bad=1"
            )
        entries.append((match[1].strip(), match[2].strip(), _float(match[3])))
    return tuple(entries)


def written(read: Reader, value: Any) -> str | float | None:
    """A value as a cell holds it, so that ``read`` gives it again."""
    if not isinstance(value, str | int | float | tuple) or value == ():
        return None
    if read is separator:
        return {"\t": "tab", " ": "space"}.get(str(value), str(value))
    if not isinstance(value, tuple):
        return "inf" if value == math.inf else value
    if read in (groups, codes):
        end = ";" if read is codes and len(value) == 1 < len(value[0]) else ""
        return "; ".join(", ".join(map(_quoted, group)) for group in value) + end
    if read is pins:
        return "; ".join(f"{joined([label])}={points}" for label, points in value)
    if read is grades:
        value = tuple(f"{name}:{text(pd)}" for name, pd in value)
    if read is cost_matrix:
        value = tuple(f"{actual}>{decided}={text(cost)}" for actual, decided, cost in value)
    return "; ".join(_quoted(text(item)) for item in value)
