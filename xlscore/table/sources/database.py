"""A table or a query in a database, or a Spark data frame."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from xlscore.errors import InputError, Note, Place
from xlscore.table.block import Cells
from xlscore.table.sources.connections import Engine, SparkEngine, engine_of
from xlscore.table.sources.memory import cells_of
from xlscore.table.sources.typed import TypedBook

_QUOTED = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^]]|]])+]'


class DatabaseBook(TypedBook):
    def __init__(self, engine: Engine, source: str, name: str, notes: Sequence[Note] = ()) -> None:
        """``source`` is what follows FROM. The ``name`` is all that messages and sheets say of it."""
        self.engine, self.source, self.name, self.notes = engine, source, name, notes

    @cached_property
    def names(self) -> Sequence[str]:
        return self.engine.names(f"SELECT * FROM {self.source} loans WHERE 1 = 0")

    @cached_property
    def rows(self) -> int:
        return int(self.engine.rows(f"SELECT COUNT(*) FROM {self.source} loans")[0][0])

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        select = f"SELECT * FROM {self.source} loans"
        # DuckDB's driver widens single precision, which turns 0.7 into 0.699999988.
        described = self.engine.rows(f"DESCRIBE {select}") if self.engine.dialect == "duckdb" else []
        singles = {k for k, column in enumerate(described) if column[1] == "FLOAT"}
        for batch in self.engine.batches(select, size):
            yield [
                cells_of(np.array(values, dtype=np.float32) if k in singles else values)
                for k, values in enumerate(zip(*batch, strict=True))
            ]

    def selecting(self, select: str) -> "DatabaseBook":
        return DatabaseBook(self.engine, f"(\n{select}\n)", self.name, self.notes)


def database_book(data: Any, table: str | None, query: str | None) -> DatabaseBook | None:
    """None where the data is in no database."""
    if hasattr(type(data), "createOrReplaceTempView"):
        view = f"xlscore_{os.urandom(6).hex()}"
        return DatabaseBook(SparkEngine(data.sparkSession, **{view: data}), view, "data")
    if (engine := engine_of(data)) is None:
        if table or query:
            raise InputError(
                "the options table and query are for a database, such as sqlite:///loans.db. "
                "For a workbook, use the option sheet."
            )
        return None
    if query:
        book = DatabaseBook(engine, "", "query").selecting(query.strip().rstrip("; \n"))
    elif table:
        book = DatabaseBook(engine, qualified(engine, table), name_parts(table)[-1])
    else:
        raise InputError(f"say what to read, with the option table or query. {_tables(engine.tables())}")
    try:
        _ = book.names
    except InputError:
        if table and book.name not in (tables := engine.tables()):
            raise InputError(f"the database has no such table. {_tables(tables)}", Place(table)) from None
        raise
    return book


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
