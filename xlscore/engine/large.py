"""Which tables are large, and the engine that works on them: their own database, or DuckDB for a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from xlscore.errors import FileError, InputError
from xlscore.export.dialects import BY_NAME, Dialect
from xlscore.table.book import Book
from xlscore.table.dates import EPOCH
from xlscore.table.limits import MAX_CELLS
from xlscore.table.sources.connections import duckdb_engine
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.files import reading
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Column

MOST_ROWS = 1_048_575
"""As many as a sheet holds under its header."""
_MEMORY = "1GB"


def is_large(book: Book) -> bool:
    if isinstance(book, TypedBook):
        return book.rows > MOST_ROWS or book.rows * len(book.names) > MAX_CELLS
    # Without DuckDB a CSV file is read whole, up to the limits on that.
    return isinstance(book, CsvBook) and _is_long(book) and find_spec("duckdb") is not None


@contextmanager
def in_engine(book: Book, decimal: str | None) -> Iterator[DatabaseBook]:
    """DuckDB reads Parquet in place. Other files pass through their own reader, so that size changes no value."""
    if isinstance(book, DatabaseBook):
        yield book
        return
    from xlscore.table.sources.parquet import ParquetBook

    with TemporaryDirectory(prefix="xlscore-") as folder:
        engine = duckdb_engine(memory_limit=_MEMORY, temp_directory=folder)
        engine.remedy = f"Check {book.name}, and the free space in {Path(folder).parent}."
        assert isinstance(book, TypedBook | CsvBook)
        if isinstance(book, ParquetBook) and set(book.zones.values()) <= {"UTC"}:
            files, names, notes, zoned, is_hive = book.files, list(book.names), (), book.zones, book.is_folder
        else:
            (files, names, notes), zoned, is_hive = _as_parquet(book, decimal, Path(folder)), {}, False
        columns = [
            f"{quoted} AT TIME ZONE 'UTC' AS {quoted}" if name in zoned else quoted
            for name, quoted in zip(names, map(engine.quoted, names), strict=True)
        ]
        listed = ", ".join(map(BY_NAME["duckdb"].literal, files))
        source = f"read_parquet([{listed}], union_by_name = true, hive_partitioning = {is_hive})"
        yield DatabaseBook(engine, f"(SELECT {', '.join(columns)} FROM {source})", book.name, notes)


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


def _as_parquet(
    book: TypedBook | CsvBook, decimal: str | None, folder: Path
) -> tuple[list[str], list[str], Any]:
    """A file for each part, since a column may have words in one and none in another."""
    import pyarrow as pa
    from pyarrow import parquet

    files: list[str] = []
    for table in book.stream(decimal):
        if not files:
            names, notes = [column.name for column in table.columns], table.notes
        files.append(str(folder / f"{len(files)}.parquet"))
        try:
            parquet.write_table(pa.table(list(map(_array, table.columns)), names), files[-1])
        except OSError as error:
            raise FileError(
                f"a working copy of the table cannot be written in {folder.parent} ({error}). "
                "Free some space there, or set TMPDIR to another folder."
            ) from None
    return files, names, notes


def _array(column: Column) -> Any:
    import pyarrow as pa

    from xlscore.table.sources.parquet import arrow_array

    if column.kind == "date":
        seconds = np.round(column.checked_numbers() * 86400).astype("m8[s]")
        return pa.array(np.datetime64(EPOCH, "s") + seconds, from_pandas=True)
    if column.kind == "empty":
        return pa.nulls(len(column.numbers))
    return arrow_array(column.numbers, column.text_codes if column.texts else None, column.texts)
