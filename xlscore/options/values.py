"""Reading an option's value from a flag, a cell or a keyword, and writing it back as text.

A reader raises ``ValueError`` with what it expected.
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Reader = Callable[[Any], Any]

_QUOTED = r'"(?:[^"]|"")*"'
_MAY_BE_THOUSANDS = re.compile(r"[^;]*\d,0\d\d\b[^;]*|\s*-?\d{1,2}(,\d{3})+\s*")


def text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | set | dict):
        raise ValueError("one value")
    return str(value).strip()


def choice(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if (word := text(value).lower()) not in choices:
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
        if not accepts(result := _float(value)):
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


def edges(value: Any) -> tuple[float, ...]:
    numbers = {_float(item) for item in items(value)}
    if (
        not numbers
        or not all(map(math.isfinite, numbers))
        or (isinstance(value, str) and _MAY_BE_THOUSANDS.fullmatch(value))
    ):
        raise ValueError("numbers divided by semicolons, such as 12; 24; 36")
    return tuple(sorted(numbers))


def groups(value: Any) -> tuple[tuple[str, ...], ...]:
    parts = (
        _split(value, ";") if isinstance(value, str) else value if isinstance(value, Iterable) else [value]
    )
    if not (result := tuple(group for part in parts if (group := items(part)))):
        raise ValueError(
            "categories with commas within a group and semicolons between, such as own, free; rent"
        )
    listed = [item.lower() for group in result for item in group]
    if len(set(listed)) < len(listed):
        raise ValueError("each category once")
    return result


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
    if value is None or value == ():
        return None
    if read is groups:
        return "; ".join(", ".join(map(_quoted, group)) for group in value)
    if read is cost_matrix:
        value = tuple(f"{actual}>{decided}={text(cost)}" for actual, decided, cost in value)
    if isinstance(value, tuple):
        return "; ".join(_quoted(text(item)) for item in value)
    return "inf" if value == math.inf else value
