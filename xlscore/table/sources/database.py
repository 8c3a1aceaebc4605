"""A table or a query in a database, or a Spark data frame."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from xlscore.errors import InputError, Note, Place
from xlscore.table.block import Cells
from xlscore.table.coding import ValueLabels
from xlscore.table.sources.connections import engine_of
from xlscore.table.sources.engines import Engine, fresh_name
from xlscore.table.sources.memory import cells_of
from xlscore.table.sources.spark import SparkEngine
from xlscore.table.sources.typed import TypedBook

_QUOTED = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^]]|]])+]'
_FINITE_MOMENT = (
    "CASE WHEN {0} > DATE '9999-12-31' THEN TIMESTAMP '9999-12-31' "
    "WHEN {0} < DATE '0001-01-01' THEN TIMESTAMP '0001-01-01' ELSE CAST({0} AS timestamp) END"
)
_FETCHED_AS = {
    # Single precision goes by way of its text, or 0.7 would widen to 0.699999988.
    ("duckdb", "FLOAT"): "CAST(CAST({0} AS VARCHAR) AS DOUBLE)",
    ("spark", "float"): "CAST(CAST({0} AS STRING) AS DOUBLE)",
    # A moment gets the day that the card's SQL gives it, whatever the zone of this computer.
    ("duckdb", "TIMESTAMP WITH TIME ZONE"): "timezone('UTC', {0})",
    ("spark", "timestamp"): "CAST({0} AS TIMESTAMP_NTZ)",
    # date, timestamp and timestamptz. Python has no date infinity, and psycopg reads zones only in ISO's style.
    ("postgres", "1082"): _FINITE_MOMENT,
    ("postgres", "1114"): _FINITE_MOMENT,
    ("postgres", "1184"): _FINITE_MOMENT,
}
"""The types that a driver would hand over wrongly, by their dialect."""


class DatabaseBook(TypedBook):
    def __init__(
        self,
        engine: Engine,
        source: str,
        name: str,
        notes: Sequence[Note] = (),
        labels: Mapping[str, ValueLabels] | None = None,
    ) -> None:
        """``source`` is what follows FROM. The ``name`` is all that messages and sheets say of it.

        A copy of a file has its columns' value ``labels``. Where they are categories, it holds them and not the codes.
        """
        self.labels = labels or {}
        self.engine, self.source, self.name, self.notes = engine, source, name, notes

    @cached_property
    def _columns(self) -> list[tuple[str, str]]:
        return self.engine.columns(f"SELECT * FROM {self.source} loans WHERE 1 = 0")

    @property
    def names(self) -> Sequence[str]:
        return [name for name, _ in self._columns]

    @cached_property
    def rows(self) -> int:
        return int(self.engine.rows(f"SELECT COUNT(*) FROM {self.source} loans")[0][0])

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        forms = [_FETCHED_AS.get((self.engine.dialect, kind), "{0}") for _, kind in self._columns]
        fetched = ", ".join(map(str.format, forms, map(self.engine.quoted, self.names)))
        select = f"SELECT {'*' if set(forms) == {'{0}'} else fetched} FROM {self.source} loans"
        for batch in self.engine.batches(select, size):
            yield list(map(cells_of, zip(*batch, strict=True)))

    def selecting(self, select: str) -> "DatabaseBook":
        return type(self)(self.engine, f"(\n{select}\n)", self.name, self.notes, self.labels)


def database_book(data: Any, table: str | None, query: str | None) -> DatabaseBook | None:
    """None where the data is in no database."""
    if hasattr(type(data), "createOrReplaceTempView"):
        view = fresh_name()
        return DatabaseBook(SparkEngine(data.sparkSession, **{view: data}), view, "data")
    engine = engine_of(data)
    if engine is None:
        if table or query:
            raise InputError(
                "the options table and query are for a database, such as sqlite:///loans.db. "
                "For a workbook, use the option sheet."
            )
        return None
    if query:
        book = DatabaseBook(engine, "", "query").selecting(as_subquery(query, engine.dialect))
    elif table:
        book = DatabaseBook(engine, qualified(engine, table), name_parts(table)[-1])
    else:
        raise InputError(f"say what to read, with the option table or query. {_tables(engine.tables())}")
    try:
        _ = book.names
    except InputError:
        if table and len(name_parts(table)) == 1 and book.name not in (tables := engine.tables()):
            raise InputError(f"the database has no such table. {_tables(tables)}", Place(table)) from None
        raise
    return book


def as_subquery(query: str, dialect: str) -> str:
    """SQL Server allows ORDER BY in a subquery only together with TOP or OFFSET."""
    query = query.strip().rstrip("; \n")
    if dialect != "sqlserver":
        return query
    outermost, nested = re.subn(rf"(?s)'(?:[^']|'')*'|{_QUOTED}|--[^\n]*|/\*.*?\*/", " ", query)[0], 1
    while nested:
        outermost, nested = re.subn(r"\([^()]*\)", " ", outermost)
    words = re.findall(r"\w+", outermost.upper())
    needs_offset = "ORDER" in words and "TOP" not in words and "OFFSET" not in words
    return f"{query}\nOFFSET 0 ROWS" if needs_offset else query


def qualified(engine: Engine, table: str) -> str:
    return ".".join(map(engine.quoted, name_parts(table)))


def name_parts(table: str) -> list[str]:
    """The parts of ``schema.table``. One that holds a dot is given in quotes, backticks or brackets."""
    part = rf"\s*({_QUOTED}|[^.\s][^.]*)\s*"
    if not re.fullmatch(rf"{part}(\.{part})*", table):
        raise InputError(
            f'"{table}" is not a table\'s name. Give one such as risk.applicants, or risk."loans 2.0".'
        )
    parts = [found.strip() for found in re.findall(rf"{part}(?:\.|$)", table)]
    return [
        name[1:-1].replace(name[-1] * 2, name[-1]) if re.fullmatch(_QUOTED, name) else name for name in parts
    ]


def _tables(names: Sequence[str]) -> str:
    listed = ", ".join(names[:30]) + (", …" if len(names) > 30 else ".")
    return f"Its tables are: {listed}" if names else "It has no tables that you may read."
