"""Whatever the user passes as data becomes a `Book`."""

import os
from pathlib import Path
from typing import Any

from xlscore.errors import FileError, Place
from xlscore.table.book import Book
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.database import database_book
from xlscore.table.sources.files import check_unzipped, container, reading, unzipped
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.sources.statistical import StatisticalBook, package_of
from xlscore.table.sources.workbook import WorkbookFile
from xlscore.table.sources.xlsx import Xlsx, relationships


def open_book(
    data: Any,
    encoding: str | None = None,
    separator: str | None = None,
    table: str | None = None,
    query: str | None = None,
) -> Book:
    """From a path, a database, a data frame, an array, a mapping of columns, records, or rows with a header.

    A file is judged by its content and not by its name, and is open only while it is read.
    """
    if book := database_book(data, table, query):
        return book
    if not isinstance(data, str | os.PathLike):
        return MemoryBook(data)
    path = Path(os.fsdecode(data))
    if typed := _typed_file(path, encoding):
        return typed
    kind = container(path)
    if kind == "text":
        return CsvBook(path, encoding, separator)
    if kind == "zip":
        with unzipped(path) as package:
            check_unzipped(path, package)
            main = dict(relationships(package, "").values()).get("officeDocument", "")
            if main.endswith(".xml") and not main.startswith(("word/", "ppt/")):
                return WorkbookFile(path, Xlsx(path, package, main))
            if not main.endswith(".bin") and "content.xml" not in package.namelist():
                raise FileError(
                    "the file is a zip archive or a document, and no workbook. "
                    "Unpack it, or save the table as .xlsx or .csv.",
                    Place(path.name),
                )
    return WorkbookFile(path)


def _typed_file(path: Path, encoding: str | None) -> Book | None:
    with reading(path):
        head, is_folder = b"", path.is_dir() and any([*path.glob("*.parquet"), *path.glob("*=*/")])
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(32)
    if is_folder or head.startswith(b"PAR1\x15"):
        from xlscore.table.sources.parquet import ParquetBook  # pyarrow takes a tenth of a second to load.

        return ParquetBook(path)
    if head.startswith(b"SQLite format 3\0") or (head[8:12] == b"DUCK" and b"\0" in head):
        scheme = "sqlite" if head.startswith(b"SQLite") else "duckdb"
        raise FileError(
            f'this is a database. Give it as the URL "{scheme}:///{path.as_posix()}", with the option table or query.',
            Place(path.name),
        )
    return StatisticalBook(path, package, encoding) if (package := package_of(head)) else None
