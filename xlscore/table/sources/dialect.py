"""How a text file is written: its encoding and its separator."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from xlscore.errors import InputError, Place
from xlscore.table.numbers import number_readings

SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2**18
_SAMPLE_ROWS = 100
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r|\n)', re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(
    r'\s*(?:<(?:\?xml|!doctype|html|table|meta|head)|\[\s*[{\[]|\{\s*"|%PDF|\{\\rtf)', re.IGNORECASE
)

# Bytes that are not UTF-8 are Windows-1252, byte by byte, so that a file joined from both kinds reads right.
_WINDOWS = "xlscore.windows-1252"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS, _as_windows)


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    is_declared: bool
    """Whether the first line is Excel's ``sep=;``."""
    has_row_names: bool = False
    """Whether the header lacks a field for the first column."""

    def open(self, path: Path) -> TextIO:
        return path.open(encoding=self.encoding, errors=_errors(self.encoding), newline="")


def _errors(encoding: str) -> str:
    return _WINDOWS if encoding == "utf-8-sig" else "replace"


def find_dialect(path: Path) -> Dialect:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    encoding = _encoding(start)
    text = start.decode(encoding, _errors(encoding)).replace("\0", "")
    if not text.strip():
        raise InputError("the file is empty. Export or save it again.", Place(path.name))
    if _MARKUP.match(text) or 100 * len(_CONTROL.findall(text)) > len(text):
        raise InputError(
            "the file is neither a workbook nor a CSV file. Save the table as .xlsx or .csv.",
            Place(path.name),
        )
    if (declared := _DECLARATION.match(text)) and declared[1] not in '"\r':
        return Dialect(encoding, declared[1], is_declared=True)
    separator = _separator(text)
    return Dialect(encoding, separator, is_declared=False, has_row_names=_has_row_names(text, separator))


def is_windows_text(path: Path, dialect: Dialect) -> bool:
    if dialect.encoding != "utf-8-sig":
        return False
    try:
        with path.open(encoding="utf-8", newline="") as file:
            while file.read(_SAMPLE_BYTES):
                pass
    except UnicodeDecodeError:
        return True
    return False


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if 4 * abs(even - odd) > len(start):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"


def _rows(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text[: csv.field_size_limit()], newline="")
    return list(
        islice(filter(None, csv.reader(lines, delimiter=separator, skipinitialspace=True)), _SAMPLE_ROWS)
    )


def _separator(text: str) -> str:
    """The one that gives the most fields that are numbers, or free of the other separators."""

    def clean_fields(separator: str) -> int:
        others = set(SEPARATORS) - {separator}
        rows = [row for row in _rows(text, separator) if len(row) > 1]
        return sum(others.isdisjoint(field) or bool(number_readings(field)) for row in rows for field in row)

    header, *lines = [row[0] for row in _rows(text, "\x1f")] or [""]
    if "," not in header and lines and all(map(number_readings, lines)):
        return ";"  # One column, perhaps with decimal commas.
    scores = {separator: clean_fields(separator) for separator in SEPARATORS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    widths = Counter(len(row) for row in _rows(text, " "))
    is_even = min(widths, default=0) > 2 and max(widths) - min(widths) <= 1
    return " " if is_even and widths.total() > 2 else ","


def _has_row_names(text: str, separator: str) -> bool:
    """Whether each row but the header starts with a number of its own, as R writes them."""
    header, *others = _rows(text, separator) or [[]]
    others = others[:-1] if len(text) > csv.field_size_limit() else others  # The last may be cut off.
    is_longer = len(header) > 1 and all(len(row) == len(header) + 1 for row in others)
    if text[0] in "\r\n" or not is_longer or len(others) < 2 or not any(row[-1] for row in others):
        return False
    names = {row[0] for row in others}
    return len(names) == len(others) and all(map(str.isdigit, names)) and not any(map(str.isdigit, header))
