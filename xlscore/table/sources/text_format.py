"""How a text file is written: its encoding and its separator."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path
from typing import TextIO

from xlscore.errors import FileError, InputError, Note, Place
from xlscore.table.numbers import number_readings
from xlscore.table.sources.files import open_bytes, reading

_SEPARATORS = ",;\t|"
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5hkscs"
)
"""Those in which Windows saves text."""
_PROSE = b"the income and the housing of each customer, and whether the loan was paid back"
_DECLARATION = re.compile(r'"?sep=([^"\r])"?[,;\t]*[\r\n]', re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(r'\s*(<[?!]|<\w[^>]*>\s*<|[\[{]\s*[{\["]|%PDF)')


@dataclass(frozen=True)
class TextFormat:
    encoding: str
    separator: str
    is_declared: bool = False
    """Whether the first line is Excel's ``sep=;``."""
    has_row_names: bool = False
    """Whether the header lacks a field for the first column."""
    notes: tuple[Note, ...] = ()


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        with reading(path), io.TextIOWrapper(open_bytes(path), encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        raise _not_a_table(path, encoding) from None


def find_format(path: Path, encoding: str | None, separator: str | None) -> TextFormat:
    """What is not given is found, and a note names it unless it is UTF-8 with commas."""
    used = encoding or _encoding(path)
    with open_text(path, used) as file:
        text = file.read(csv.field_size_limit()).replace("\0", "")
    if not text.strip():
        raise InputError("the file is empty. Export or save it again.", Place(path.name))
    if _MARKUP.match(text) or 100 * len(_CONTROL.findall(text)) > len(text):
        raise _not_a_table(path, used)
    declared = _DECLARATION.match(text)
    mark = separator or (declared[1] if declared else _separator(text))
    message = (
        f'the file was read as {used}, with the separator "{mark.replace(chr(9), "tab")}". '
        "If letters or columns look wrong, give the option encoding or separator."
    )
    is_plain = (encoding or used.lower().startswith("utf-8")) and (separator or mark == ",")
    notes = () if is_plain else (Note(message, Place(path.name)),)
    return TextFormat(used, mark, bool(declared), not declared and _has_row_names(text, mark), notes)


def _not_a_table(path: Path, encoding: str) -> FileError:
    return FileError(
        f"the file is neither a workbook nor a CSV file in {encoding}. Open it in Excel and save it as .xlsx, "
        "or give the option encoding if it is a CSV file in another.",
        Place(path.name),
    )


def _encoding(path: Path) -> str:
    """chardet knows prose, not tables, so it is shown the words that are not ASCII, in a sentence."""
    with open_bytes(path) as file:
        parts = iter(lambda: file.read(2**16) + file.readline(2**16), b"")
        start = next(parts, b"")
        text = b" ".join([start, *islice(filterfalse(bytes.isascii, parts), 4)])
    is_wide = b"\0" in start[:4]  # UTF-16 and UTF-32 are known by their zeros.
    if text.isascii() and not is_wide:
        return "utf-8"
    import chardet

    words = filterfalse(bytes.isascii, dict.fromkeys(re.findall(rb"[?-\xff]+", text)))
    sample = start if is_wide else b" ".join([*words, _PROSE])
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS.split())
    return found["encoding"] or "utf-8"


def _rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(filter(None, rows), 100))


def _separator(text: str) -> str:
    """The one that gives the most fields that are numbers, or free of the other separators.

    General sniffers take a decimal comma for the separator.
    """

    def clean_fields(separator: str) -> int:
        others = set(_SEPARATORS) - {separator}
        rows = [row for row in _rows(text, separator) if len(row) > 1]
        return sum(
            others.isdisjoint(field) or bool(number_readings(field)) for row in rows for field in row[:40]
        )

    header, *lines = [row[0] for row in _rows(text, "\x1f")] or [""]
    if "," not in header and lines and all(map(number_readings, lines)):
        return ";"  # One column, perhaps with decimal commas.
    best = max(_SEPARATORS, key=clean_fields)
    if clean_fields(best):
        return best
    widths = list(map(len, _rows(text, " ")))
    return " " if len(widths) > 2 and min(widths) > 2 and max(widths) - min(widths) <= 1 else ","


def _has_row_names(text: str, separator: str) -> bool:
    """Whether each row but the header starts with a number of its own, as R writes them."""
    header, *others = _rows(text, separator) or [[]]
    others = others[:-1] if len(others) > 2 else others  # The last may be cut off.
    is_longer = len(header) > 1 and all(len(row) == len(header) + 1 for row in others)
    if text[0] in "\r\n" or not is_longer or len(others) < 2 or not any(row[-1] for row in others):
        return False
    names = {row[0] for row in others}
    return len(names) == len(others) and all(map(str.isdigit, names)) and not any(map(str.isdigit, header))
