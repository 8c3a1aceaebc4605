"""A CSV file in chunks, so that scoring it takes constant memory."""

from collections.abc import Iterator
from pathlib import Path

from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.files import container
from xlscore.table.table import Table


def is_text_table(path: Path) -> bool:
    """Whether the file is text, whatever its name says."""
    return container(Path(path)) == "text"


def stream_tables(path: Path, decimal: str | None = None) -> Iterator[Table]:
    """The rows in order, with the values that reading the file whole gives.

    Anything wrong with the file is raised before the first table, which carries the notes for all of them.
    """
    return CsvBook(Path(path)).stream(decimal)
