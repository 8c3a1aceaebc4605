"""Which tables are large, and the engine that works on them: their own database, or DuckDB for a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from xlscore.errors import InputError
from xlscore.export.dialects import BY_NAME, Dialect
from xlscore.table.book import Book
from xlscore.table.limits import MAX_CELLS
from xlscore.table.sources.connections import duckdb_engine
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.files import reading
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Table

MOST_ROWS = 1_048_575
"""As many as a sheet holds under its header."""
_MEMORY = "1GB"


def is_large(book: Book) -> bool:
    if isinstance(book, TypedBook):
        return book.rows > MOST_ROWS or book.rows * len(book.names) > MAX_CELLS
    # Without DuckDB a CSV file is read whole, up to the limits on that.
    return isinstance(book, CsvBook) and _is_long(book) and find_spec("duckdb") is not None


@contextmanager
def in_engine(
    book: Book, decimal: str | None, reading: Callable[[Table], Table] | None = None
) -> Iterator[DatabaseBook]:
    """A database's table as it is, and a file in DuckDB. ``reading`` is that of a card which is to run there."""
    if isinstance(book, DatabaseBook):
        yield book
        return
    from xlscore.engine.working_copy import in_duckdb  # pyarrow takes a tenth of a second to load.

    with TemporaryDirectory(prefix="xlscore-") as folder:
        engine = duckdb_engine(memory_limit=_MEMORY, temp_directory=folder)
        engine.remedy = f"Check {book.name}, and the free space in {Path(folder).parent}."
        assert isinstance(book, TypedBook | CsvBook)
        yield in_duckdb(engine, book, decimal, Path(folder), reading)


def dialect_of(book: DatabaseBook) -> Dialect:
    if book.engine.dialect not in BY_NAME:
        raise InputError(
            f"this work is done in the database, and xlscore writes no SQL for {book.engine.dialect}. Choose at most "
            f"{MOST_ROWS:,} rows with the option query, or save the table as Parquet."
        )
    return BY_NAME[book.engine.dialect]


def _is_long(book: CsvBook) -> bool:
    """Lines and separators are counted only if the file's start suggests that there are many."""
    with reading(book.path), book.path.open("rb") as file:
        parts, separator = iter(partial(file.read, 2**20), b""), book.form.separator.encode()

        def share(part: bytes) -> Any:
            lines = part.count(b"\n")
            return np.array([lines / (MOST_ROWS + 1), (lines + part.count(separator)) / MAX_CELLS])

        head = next(parts, b"")
        is_near = share(head).max() * book.path.stat().st_size > len(head) / 2
        return bool(is_near and sum(map(share, parts), share(head)).max() > 1)
