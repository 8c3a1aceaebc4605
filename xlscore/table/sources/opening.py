"""Whatever the user passes as data becomes a `Book`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xlscore.errors import FileError, Place
from xlscore.table.book import Book
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.files import check_unzipped, container, unzipped
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.sources.workbook import WorkbookFile
from xlscore.table.sources.xlsx import Xlsx, relationships
from xlscore.table.table import Table


def open_book(data: Any, encoding: str | None = None, separator: str | None = None) -> Book:
    """From a path, a data frame, an array, a mapping of columns, records, or rows with a header.

    A file is judged by its content and not by its name, and is open only while it is read.
    """
    if not isinstance(data, str | os.PathLike):
        return MemoryBook(data)
    path = Path(os.fsdecode(data))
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


def is_text_table(path: Path) -> bool:
    return container(Path(path)) == "text"


def stream_tables(path: Path, decimal: str | None = None) -> Iterator[Table]:
    return CsvBook(Path(path)).stream(decimal)
