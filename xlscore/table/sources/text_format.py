"""How a text file is written: its encoding and its separator."""

import codecs
import csv
import io
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from xlscore.errors import FileError, InputError, Note, Place
from xlscore.table.numbers import number_readings
from xlscore.table.sources.files import open_bytes

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2**18
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5hkscs"
)
"""Those in which Windows saves text."""
_USUAL = "Windows-1252"
_SURE = 0.075
"""A guess of less confidence rests on an accent or two, and Windows-1252 is likelier."""
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][@-~\x80-\xff]*")
_DECLARATION = re.compile(r'"?sep=([^"\r])"?[,;\t]*[\r\n]', re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_IN_EXCEL = "Open it in Excel, and save it as .xlsx."
_EXPORT = "Export the table from it as .xlsx or .csv."
_OTHER_TEXT = {
    r"<\?xml.{0,2000}<(?:\w+:)?Workbook|<Workbook": ("in Excel's XML Spreadsheet 2003 format", _IN_EXCEL),
    r"(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|table|meta|head|body|div|style)|MIME-Version:": (
        "an HTML page",
        _IN_EXCEL,
    ),
    r"<\?xml|<\w+[^>]*>\s*<\w": ("an XML document", _EXPORT),
    r"(?-i:ID;P)[^\n]*\n[A-Z];": ("a SYLK spreadsheet", _IN_EXCEL),
    r'\[\s*[{\[]|\{\s*"': ("JSON", _EXPORT),
    r"\{\\rtf": ("an RTF document", _EXPORT),
}
_OTHER_FILES = {
    rb"%PDF": ("a PDF document", _EXPORT),
    rb"....Standard (?:Jet|ACE)": ("an Access database", _EXPORT),
    rb"[\x03\x30\x83\xf5].[\x01-\x0c][\x01-\x1f]...\0": ("a dBASE table", _IN_EXCEL),
    rb"ARROW1": ("an Arrow or Feather file", "Save the table as Parquet or .csv."),
    rb"\x80[\x02-\x05]": ("a pickle of Python", "Save the table as Parquet or .csv."),
    rb"7z\xbc\xaf|Rar!|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": ("a compressed archive", "Unpack it."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a picture", "Get the table as .xlsx or .csv."),
}


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252, one by one, so that a file joined from both kinds reads right."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("xlscore.windows", _as_windows)


@dataclass(frozen=True)
class TextFormat:
    encoding: str
    separator: str
    is_declared: bool = False
    """Whether the first line is Excel's ``sep=;``."""
    has_row_names: bool = False
    """Whether the header lacks a field for the first column."""
    notes: tuple[Note, ...] = ()
    is_unsure: bool = False
    """Whether the encoding is only the likeliest."""


def open_text(path: Path, encoding: str) -> TextIO:
    if codecs.lookup(encoding).name in ("utf-8", "cp1252"):
        return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", errors="xlscore.windows", newline="")
    return io.TextIOWrapper(open_bytes(path), encoding=encoding, errors="replace", newline="")


def find_format(path: Path, encoding: str | None, separator: str | None) -> TextFormat:
    """What is not given is found."""
    place, used = Place(path.name), encoding or _encoding(path)
    with open_text(path, used) as file:
        text = file.read(csv.field_size_limit()).replace("\0", "")
    if not text.strip():
        raise InputError("the file is empty. Export or save it again.", place)
    with open_bytes(path) as raw:
        start = raw.read(32)
    kinds = [kind for pattern, kind in _OTHER_FILES.items() if re.match(pattern, start, re.DOTALL)]
    kinds += [kind for pattern, kind in _OTHER_TEXT.items() if re.match(f"(?is){pattern}", text.lstrip())]
    if 100 * len(_CONTROL.findall(text)) > len(text):
        kinds.append(("neither a workbook nor a CSV file", "Save the table as .xlsx or .csv."))
    if kinds:
        raise FileError("the file is {}. {}".format(*kinds[0]), place)
    declared = _DECLARATION.match(text)
    mark = separator or (declared[1] if declared else _separator(text))
    message = (
        f'the file was read as {used}, with the separator "{mark.replace(chr(9), "tab")}". '
        "If letters or columns look wrong, give the option encoding or separator."
    )
    is_plain = (encoding or used.lower().startswith("utf-8")) and (separator or mark == ",")
    notes = () if is_plain else (Note(message, place),)
    return TextFormat(
        used,
        mark,
        bool(declared),
        not declared and _has_row_names(text, mark),
        notes,
        not encoding and used == _USUAL,
    )


def _encoding(path: Path) -> str:
    """Judged by the different words that are not ASCII, which a table's digits would drown."""
    words: dict[bytes, None] = {}
    with open_bytes(path) as file:
        start = file.read(4096)
        file.seek(0)
        for lines in iter(partial(file.read, _SAMPLE_BYTES), b""):
            if not (lines := lines + file.readline(_SAMPLE_BYTES)).isascii() and len(words) < 1000:
                words |= dict.fromkeys(_FOREIGN_WORD.findall(lines))
    if b"\0" not in start and not words:
        return "UTF-8"
    # A lone byte, such as à or £, is a whole word in too many encodings.
    if not (sample := start if b"\0" in start else b"".join(word + b" " for word in words if len(word) > 1)):
        return _USUAL
    import chardet

    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS.split())
    usual = max((guess["confidence"] for guess in found if guess["encoding"] == _USUAL), default=0)
    return (found[0]["encoding"] or _USUAL) if found[0]["confidence"] > max(_SURE, 2 * usual) else _USUAL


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
    if clean_fields(best := max(_SEPARATORS, key=clean_fields)):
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
