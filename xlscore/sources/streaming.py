"""A CSV file in chunks, so that scoring it takes constant memory."""

from collections.abc import Iterator
from pathlib import Path

from xlscore.sources.opening import open_book
from xlscore.table.table import Table


def is_text_table(path: Path) -> bool:
    return path.suffix == ".csv"


def stream_tables(path: Path, decimal: str | None = None) -> Iterator[Table]:
    yield open_book(path).table(path.name, decimal)
