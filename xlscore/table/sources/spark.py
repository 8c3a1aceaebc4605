"""Running SQL in a Spark session."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from xlscore.errors import InputError, XlscoreError
from xlscore.table.sources.engines import Engine, Row, first_line, fresh_name


class SparkEngine(Engine):
    """``views`` are data frames, by the names that statements call them."""

    dialect = "spark"
    quotes = ("`", "`")

    def __init__(self, session: Any, **views: Any) -> None:
        self._session, self._views = session, views

    def columns(self, select: str) -> list[tuple[str, str]]:
        with self._running():
            return self._session.sql(select).dtypes

    def tables(self) -> list[str]:
        return sorted(row[1] for row in self.rows("SHOW TABLES"))

    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]:
        with self._running():
            rows = iter(self._session.sql(select).toLocalIterator())
            while batch := list(islice(rows, size)):
                yield batch

    def rows(self, select: str) -> list[Row]:
        with self._running():
            return self._session.sql(select).collect()

    def create(self, table: str, select: str, *, replace: bool) -> None:
        """Spark has no transactions, so the table is written under another name first."""
        draft = re.sub(r"`(?:[^`]|``)+`$", fresh_name(), table)
        with self._running():
            if not replace and self._session.catalog.tableExists(table):
                raise InputError("the table exists already.")
            try:
                self._session.sql(f"CREATE TABLE {draft} USING parquet AS {select}")
                if replace:
                    self._session.sql(f"DROP TABLE IF EXISTS {table}")
                self._session.sql(f"ALTER TABLE {draft} RENAME TO {table}")
            finally:
                self._session.sql(f"DROP TABLE IF EXISTS {draft}")

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            for name, frame in self._views.items():
                # With a plan of its own, or dropping the view would take the frame out of the cache.
                frame.where("true").createOrReplaceTempView(name)
            yield
        except (XlscoreError, MemoryError):
            raise
        except Exception as error:
            cause = first_line(str(error))
            raise InputError(
                f"Spark failed ({cause}). Check the data frame, and that its session runs."
            ) from None
        finally:
            with suppress(Exception):
                for name in self._views:
                    self._session.catalog.dropTempView(name)
