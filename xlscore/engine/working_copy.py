"""A large file as a table in DuckDB, with the values that reading it whole would give."""

import glob
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from xlscore.errors import FileError
from xlscore.export.dialects import BY_NAME
from xlscore.progress import announce
from xlscore.table.block import Cells, Vocabulary, encode
from xlscore.table.cells import MissingCode
from xlscore.table.coding import ValueLabels, labels_of, missing_apart
from xlscore.table.dates import EPOCH, moment_text
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.sources.engines import Engine
from xlscore.table.sources.parquet import BLANK_PARTITION, ParquetBook, arrow_array
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Column, Table
from xlscore.table.text import number_text

Reading = Callable[[Table], Table]
"""How a card reads a table, where one is to be run on it."""

_MISSING = "missing value "
"""Marks a missing-value code in a copy that is drawn from, so that no condition takes -99 for a number."""


class WorkingCopy(DatabaseBook):
    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        for columns in super().parts(size):
            labels = map(self.labels.get, self.names)
            yield list(map(_with_codes, map(_with_missing_codes, columns), labels))


def _with_codes(cells: Cells, labels: ValueLabels | None) -> Cells:
    """As the file has them: the codes, with their labels beside them."""
    if labels is None or not labels.are_categories:
        return replace(cells, labels=labels)
    code_of = {label: code for code, label in labels.by_code.items()}
    entries = [x if isinstance(x, MissingCode) else code_of.get(str(x), x) for x in cells.vocabulary.entries]
    coded = encode([*entries, None]).take(np.maximum(cells.codes, -1))
    return replace(coded, numbers=np.where(cells.codes < 0, cells.numbers, coded.numbers), labels=labels)


def _with_missing_codes(cells: Cells) -> Cells:
    entries = [
        MissingCode(entry.removeprefix(_MISSING)) if str(entry).startswith(_MISSING) else entry
        for entry in map(str, cells.vocabulary.entries)
    ]
    return replace(cells, vocabulary=Vocabulary(entries))


def in_duckdb(
    engine: Engine, book: TypedBook | CsvBook, decimal: str | None, folder: Path, reading: Reading | None
) -> DatabaseBook:
    """Plain Parquet is read in place. Any other file passes through its own reader, into ``folder``."""
    if isinstance(book, ParquetBook) and _is_plain(book):
        columns = [_in_place(engine.quoted(name), name, book.schemas[0]) for name in book.names]
        has_partitions = not set(book.names) <= set(book.schemas[0].names)
        return DatabaseBook(engine, _select(columns, book.files, has_partitions), book.name)
    # A file for each part, since a column may have words in one and none in another.
    files: list[str] = []
    for table in book.stream(decimal):
        announce(f"Making a working copy of {book.name}, row {table.row_numbers[-1]:,}")
        read = reading(table).columns if reading else [*map(_marking_missing, table.columns)]
        if not files:
            names, notes = [column.name for column in table.columns], table.notes
            labels = {column.name: own for column in read if (own := labels_of(column))}
        files.append(str(folder / f"{len(files)}.parquet"))
        try:
            parquet.write_table(pa.table(list(map(_array, read))[: len(names)], names), files[-1])
        except OSError as error:
            raise FileError(
                f"a working copy of the table cannot be written in {folder.parent} ({error}). "
                "Free some space there, or set TMPDIR to another folder."
            ) from None
    return WorkingCopy(
        engine, _select(list(map(engine.quoted, names)), files, False), book.name, notes, labels
    )


def _in_place(quoted: str, name: str, schema: Any) -> str:
    """A column of plain Parquet, as our reader gives it. One that the files do not hold is from a folder's name."""
    if name not in schema.names:
        return f"NULLIF({quoted}, '{BLANK_PARTITION}') AS {quoted}"
    return (
        f"{quoted} AT TIME ZONE 'UTC' AS {quoted}" if getattr(schema.field(name).type, "tz", None) else quoted
    )


def _select(columns: Sequence[str], files: Sequence[str], has_partitions: bool) -> str:
    """DuckDB takes a file's name as a pattern, and would make a number of the folder ``branch=007``."""
    listed = ", ".join(BY_NAME["duckdb"].literal(glob.escape(file)) for file in files)
    settings = f"union_by_name = true, hive_partitioning = {has_partitions}"
    if has_partitions:
        settings += ", hive_types_autocast = false"
    return f"(SELECT {', '.join(columns)} FROM read_parquet([{listed}], {settings}))"


def _is_plain(book: ParquetBook) -> bool:
    """Whether SQL finds the values that our reader does: its files agree in plain types, and its text is words."""
    schema = book.schemas[0]
    if any(not other.equals(schema) for other in book.schemas) or not all(map(_is_plain_type, schema.types)):
        return False
    return not any(map(_needs_reading, book.head().columns))


def _needs_reading(column: Column) -> bool:
    """Whether it has numbers or dates as text, other than bare digits."""
    read = np.unique(column.text_codes[(column.text_codes >= 0) & ~np.isnan(column.numbers)])
    return not all(column.texts[code].isdigit() for code in read.tolist())


def _is_plain_type(kind: Any) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_timestamp(kind):
        return kind.tz in (None, "UTC")
    if pa.types.is_decimal(kind):
        return kind.precision <= 38
    others = pa.bool_(), pa.float32(), pa.float64(), pa.date32(), pa.string(), pa.large_string()
    return pa.types.is_integer(kind) or kind in others


def _marking_missing(column: Column) -> Column:
    if column.missing is None:
        return column
    marked = replace(column.missing, texts=tuple(_MISSING + text for text in column.missing.texts))
    return missing_apart(replace(column, missing=marked))


def _array(column: Column) -> Any:
    """Numbers or dates where it holds nothing else, and else text in which they are spelled as SQL reads them."""
    if column.kind == "empty" and not column.texts:
        return pa.nulls(len(column.numbers))
    if column.kind == "date":
        column.checked_numbers()
    is_text = column.text_codes >= 0
    if column.kind != "text" and not (column.problem or column.shows_labels):
        is_text &= np.isnan(column.numbers)
    has_number = ~is_text & ~np.isnan(column.numbers)
    is_date = has_number & (False if column.dates is None else column.dates)
    if not is_text.any() and not is_date.any():
        return pa.array(column.numbers, from_pandas=True)
    if not is_text.any() and np.array_equal(is_date, has_number):
        seconds = np.round(column.numbers * 86400).astype("m8[s]")
        return pa.array(np.datetime64(EPOCH, "s") + seconds, from_pandas=True)
    codes, texts = np.where(is_text, column.text_codes, -1), list(column.texts)
    for rows, spell in ((is_date, moment_text), (has_number & ~is_date, _one_way_text)):
        distinct, index = np.unique(column.numbers[rows], return_inverse=True)
        codes[rows] = index + len(texts)
        texts += map(spell, distinct.tolist())
    return arrow_array(None, codes, texts)


def _one_way_text(number: float) -> str:
    """With a fourth decimal where three could be taken for thousands."""
    text = number_text(number)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
