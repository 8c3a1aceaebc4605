"""Writing columns to a CSV file, a chunk at a time."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from xlscore.batch.columns import slices, spell
from xlscore.report.layout.sheet import BulkColumn
from xlscore.saving import atomic_write

_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]")
_IS_HARMLESS = re.compile(r"\s*[+-][\d.,]*(?:\d[eE][+-]?\d+)?%?\s*")
# Semicolons and tabs too, since a spreadsheet may take them for the separator.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(path: Path, header: Sequence[str], chunks: Iterable[Sequence[BulkColumn]]) -> None:
    """Save the columns' values as UTF-8. Each chunk holds the next rows of every column."""
    with atomic_write(path) as file:
        file.write(_lines([map(_field, header)]))
        for columns in chunks:
            for rows in slices(max(map(_length, columns), default=0), columns):
                fields = [spell(column, rows, _field).tolist() for column in columns]
                file.write(_lines(zip(*fields, strict=True)))


def _length(column: BulkColumn) -> int:
    values = column.text_codes if column.numbers is None else column.numbers
    return 0 if values is None else len(values)


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    # Readers skip a blank line, so a lone empty field is quoted.
    return "".join([(",".join(row) or '""') + "\n" for row in rows]).encode(errors="replace")


def _field(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if _STARTS_A_FORMULA.match(text) and not _IS_HARMLESS.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
