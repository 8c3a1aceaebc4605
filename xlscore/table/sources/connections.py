"""Running SQL, by a URL, an open connection or a Spark session. No message here repeats a URL."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from xlscore.errors import FileError, InputError, XlscoreError
from xlscore.table.sources.typed import from_extra, missing_extra

Row = Sequence[Any]

_URL = re.compile(r"\s*[A-Za-z][\w+.-]+://")
_DIALECTS = {"postgresql": "postgres", "mssql": "sqlserver"}
_DRIVERS = {"sqlite3": "sqlite", "duckdb": "duckdb", "psycopg": "postgres", "psycopg2": "postgres"}
_LOST = re.compile(
    r"(?i)(terminating|lost|closed the) connection|connection (\w+ ){0,3}(closed|lost|reset|timed out)"
    r"|closed database|consuming input failed|communication link|server has gone"
)
_LOCKED = re.compile(r"(?i)set lock on file|used by another process|file is already open")
_PASSWORD = re.compile(r"(?i)(?:pwd|pass\w*|secret|token)=\{?([^;&}]+)")


class Engine(ABC):
    dialect: str
    """As `export` names it, or else as SQLAlchemy does."""

    def quoted(self, name: str) -> str:
        mark = "`" if self.dialect in ("spark", "mysql", "mariadb", "bigquery", "databricks") else '"'
        return mark + name.replace(mark, mark * 2) + mark

    @abstractmethod
    def names(self, select: str) -> list[str]:
        """The columns of a result."""

    @abstractmethod
    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]: ...

    @abstractmethod
    def create(self, table: str, select: str, *, replace: bool) -> None:
        """All of the table is written, or nothing changes."""

    @abstractmethod
    def rows(self, select: str) -> list[Row]: ...

    def tables(self) -> list[str]:
        listing = {
            "sqlite": "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')",
            "spark": "SHOW TABLES",
        }.get(
            self.dialect,
            "SELECT table_name FROM information_schema.tables "
            "WHERE lower(table_schema) NOT IN ('information_schema', 'pg_catalog')",
        )
        return sorted(row[self.dialect == "spark"] for row in self.rows(listing))


class Database(Engine):
    """Through Python's database API. ``connect`` gives a connection for the time of one statement."""

    remedy = "Check the option table or query."

    def __init__(
        self, dialect: str, connect: Callable[[], AbstractContextManager[Any]], secrets: Sequence[str] = ()
    ) -> None:
        self.dialect, self._connect, self._secrets = dialect, connect, secrets
        self.connect_to_write = connect

    def names(self, select: str) -> list[str]:
        with self._cursor() as cursor:
            cursor.execute(select)
            return [column[0] for column in cursor.description]

    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]:
        with self._cursor(is_read_in_parts=True) as cursor:
            cursor.execute(select)
            while batch := cursor.fetchmany(size):
                yield batch

    def rows(self, select: str) -> list[Row]:
        with self._cursor() as cursor:
            cursor.execute(select)
            return cursor.fetchall()

    def create(self, table: str, select: str, *, replace: bool) -> None:
        creation = f"CREATE TABLE {table} AS {select}"
        if self.dialect == "sqlserver":
            creation = f"SELECT * INTO {table} FROM ({select}) AS scores"
        with self._cursor(is_written=True) as cursor:
            # What the user has under way is committed first, so that a failure here does not undo it.
            getattr(cursor, "connection", cursor).commit()
            cursor.execute("BEGIN TRANSACTION")
            try:
                for statement in [f"DROP TABLE IF EXISTS {table}"] * replace + [creation, "COMMIT"]:
                    cursor.execute(statement)
            except BaseException:
                with suppress(Exception):
                    cursor.execute("ROLLBACK")
                raise

    @contextmanager
    def _cursor(self, *, is_read_in_parts: bool = False, is_written: bool = False) -> Iterator[Any]:
        """Drivers share no class of error, so whatever they raise is taken for theirs."""
        connection = None
        try:
            with (self.connect_to_write if is_written else self._connect)() as connection:
                if (
                    self.dialect == "duckdb"
                ):  # Its cursor is another connection, without the temporary tables.
                    yield connection
                    return
                # PostgreSQL's drivers fetch a whole result at once unless the cursor has a name.
                is_named = is_read_in_parts and type(connection).__module__.startswith("psycopg")
                settings = {"name": _fresh_name(), "withhold": connection.autocommit} if is_named else {}
                if is_named:  # Or a scan may start where another has got to, and no seed would fix a sample.
                    connection.cursor().execute("SET synchronize_seqscans = off")
                cursor = connection.cursor(**settings)
                try:
                    yield cursor
                except Exception:
                    if (
                        self.dialect == "postgres"
                    ):  # Its transaction is lost, and it refuses all else until told so.
                        with suppress(Exception):
                            connection.rollback()
                    raise
                finally:
                    with suppress(Exception):
                        cursor.close()
        except (XlscoreError, MemoryError):
            raise
        except Exception as error:
            raise self._explained(error, was_reached=connection is not None) from None

    def _explained(self, error: Exception, *, was_reached: bool) -> XlscoreError:
        cause = str(getattr(error, "orig", None) or error)
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        cause = _first_line(cause)
        if not was_reached and self.dialect == "duckdb":
            if _LOCKED.search(cause):
                return FileError(
                    "the database file is open in another program. Close it there, and try again."
                )
            return FileError(
                f"the database file cannot be opened ({cause}). Check the file and its permissions."
            )
        if not was_reached:
            return FileError(
                f"the database cannot be reached ({cause}). Check that it is running, and the URL's host, port, "
                "database, user and password."
            )
        if _LOST.search(cause):
            return FileError(
                f"the connection to the database was lost ({cause}). Nothing was written. Try again."
            )
        return InputError(f"the database refused a statement ({cause}). {self.remedy}")


class SparkEngine(Engine):
    """``views`` are data frames, by the names that statements call them."""

    dialect = "spark"

    def __init__(self, session: Any, **views: Any) -> None:
        self._session, self._views = session, views

    def names(self, select: str) -> list[str]:
        with self._running():
            return self._session.sql(select).columns

    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]:
        with self._running():
            rows = iter(self._session.sql(select).toLocalIterator())
            while batch := [row for _, row in zip(range(size), rows, strict=False)]:
                yield batch

    def rows(self, select: str) -> list[Row]:
        with self._running():
            return self._session.sql(select).collect()

    def create(self, table: str, select: str, *, replace: bool) -> None:
        """Spark has no transactions, so the table is written under another name first."""
        draft = re.sub(r"`(?:[^`]|``)+`$", _fresh_name(), table)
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
            cause = _first_line(str(error))
            raise InputError(
                f"Spark failed ({cause}). Check the data frame, and that its session runs."
            ) from None
        finally:
            with suppress(Exception):
                for name in self._views:
                    self._session.catalog.dropTempView(name)


def is_url(data: Any) -> bool:
    return isinstance(data, str) and bool(_URL.match(data))


def engine_of(data: Any) -> Engine | None:
    """For a URL, a connection of SQLAlchemy, sqlite3, DuckDB or psycopg, or a Spark session."""
    kinds = {(kind.__module__.split(".")[0].lstrip("_"), kind.__name__) for kind in type(data).__mro__}
    if is_url(data) or ("sqlalchemy", "URL") in kinds:
        return _from_url(
            data.strip() if isinstance(data, str) else data.render_as_string(hide_password=False)
        )
    if ("pyspark", "SparkSession") in kinds:
        return SparkEngine(data)
    if ("sqlalchemy", "Engine") in kinds:
        return _from_sqlalchemy(data, lambda: _pooled(data))
    if ("sqlalchemy", "Connection") in kinds:
        return _from_sqlalchemy(data.engine, lambda: nullcontext(data.connection.driver_connection))
    if hasattr(data, "cursor") and hasattr(data, "commit"):
        dialect = next((_DRIVERS[module] for module, _ in kinds if module in _DRIVERS), "unknown")
        return Database(dialect, lambda: nullcontext(data))
    return None


def duckdb_engine(database: str = ":memory:", **settings: str) -> Database:
    duckdb = from_extra("duckdb", "a DuckDB database, or a table of this size,")

    def connect(*, read_only: bool) -> Any:
        try:
            connection = duckdb.connect(database, read_only=read_only, config=settings)
        except duckdb.ConnectionException:  # The caller has the file open in the other mode.
            connection = duckdb.connect(database, read_only=not read_only, config=settings)
        connection.execute("SET enable_progress_bar = false")
        return closing(connection)

    engine = Database("duckdb", lambda: connect(read_only=database != ":memory:"))
    engine.connect_to_write = lambda: connect(read_only=False)
    return engine


def _from_url(text: str) -> Database:
    sqlalchemy = from_extra("sqlalchemy", "a database URL")
    url = None
    with suppress(ValueError, sqlalchemy.exc.ArgumentError):
        url = sqlalchemy.make_url(re.sub("^postgres:", "postgresql:", text))
    # A bare @ in a password would make the rest of it pass for the host, and be shown as that.
    if url is None or (url.password and "@" in text.partition("@")[2]):
        raise InputError(
            "the database URL cannot be read. Write it as postgresql://user:password@host:5432/database or "
            "sqlite:///loans.db, with %40 for an @ in the password."
        )
    backend = url.get_backend_name()
    if backend in ("sqlite", "duckdb") and "uri" not in url.query and not Path(url.database or "").is_file():
        raise FileError(f'there is no database file "{url.database or ""}". Check the path in the URL.')
    if backend == "duckdb":
        return duckdb_engine(url.database)
    if backend == "postgresql" and url.get_driver_name().startswith("psycopg"):
        url = url.update_query_dict({"connect_timeout": "15", **url.query})
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (ImportError, sqlalchemy.exc.ArgumentError) as error:
        if getattr(error, "name", None) == "psycopg":
            raise missing_extra("psycopg", "PostgreSQL") from None
        raise FileError(
            f'there is no driver for "{url.drivername}" ({error}). Check the start of the URL, or install the driver '
            "that SQLAlchemy's documentation names for it."
        ) from None
    return _from_sqlalchemy(engine, lambda: _pooled(engine))


def _from_sqlalchemy(engine: Any, connect: Callable[[], AbstractContextManager[Any]]) -> Database:
    url = engine.url
    written = [url.password, *_PASSWORD.findall(unquote(url.render_as_string(hide_password=False)))]
    secrets = [form for secret in filter(None, written) for form in (secret, quote(secret, safe=""))]
    return Database(_DIALECTS.get(engine.name, engine.name), connect, secrets)


@contextmanager
def _pooled(engine: Any) -> Iterator[Any]:
    """A connection that has failed is thrown away, so that the pool does not try it again and log that."""
    pooled = engine.raw_connection()
    try:
        yield pooled.driver_connection
    except Exception:
        if getattr(pooled.driver_connection, "closed", False):
            pooled.invalidate()
        raise
    finally:
        pooled.close()


def _fresh_name() -> str:
    return f"xlscore_{os.urandom(6).hex()}"


def _first_line(text: str) -> str:
    """The later ones quote the statement."""
    return text.strip().partition("\n")[0][:300].rstrip(".")
