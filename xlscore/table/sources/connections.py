"""The engine behind a URL, an open connection or a Spark session. No message here repeats a URL."""

import re
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from xlscore.errors import FileError, InputError
from xlscore.table.sources.engines import Alchemy, Database, Driver, Engine, first_line
from xlscore.table.sources.spark import SparkEngine
from xlscore.table.sources.typed import from_extra, missing_extra

_URL = re.compile(r"\s*[A-Za-z][\w+.-]+://")
_DIALECTS = {
    "sqlite3": "sqlite",
    "duckdb": "duckdb",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pymssql": "sqlserver",
    "mssql_python": "sqlserver",
}
"""By the package of a connection's class."""
_ODBC_PRODUCT_NAME = 17
"""SQL_DBMS_NAME, by which an ODBC connection says what it is connected to."""
_LOCKED = re.compile(r"(?i)set lock on file|used by another process|file is already open")


def is_url(data: Any) -> bool:
    return isinstance(data, str) and bool(_URL.match(data))


def engine_of(data: Any) -> Engine | None:
    """For a URL, an engine or connection of SQLAlchemy, a driver's connection, or a Spark session."""
    kinds = {(kind.__module__.split(".")[0].lstrip("_"), kind.__name__) for kind in type(data).__mro__}
    if is_url(data):
        return _from_url(data.strip())
    if ("sqlalchemy", "URL") in kinds:
        return _from_url(data.render_as_string(hide_password=False))
    if kinds & {("sqlalchemy", "Engine"), ("sqlalchemy", "Connection")}:
        return Alchemy(data)
    if ("pyspark", "SparkSession") in kinds:
        return SparkEngine(data)
    if not (hasattr(data, "cursor") and hasattr(data, "commit")):
        return None
    dialect = next((_DIALECTS[package] for package, _ in kinds if package in _DIALECTS), "unknown")
    if ("pyodbc", "Connection") in kinds and "SQL Server" in data.getinfo(_ODBC_PRODUCT_NAME):
        dialect = "sqlserver"
    return Driver(dialect, lambda _: nullcontext(data))


def duckdb_engine(database: str = ":memory:", **settings: str) -> Database:
    duckdb = from_extra("duckdb", "a DuckDB database, or a table of this size,")

    def opened(read_only: bool) -> Any:
        try:
            return duckdb.connect(database, read_only=read_only, config=settings)
        except duckdb.ConnectionException:  # The caller has the file open in the other mode.
            return duckdb.connect(database, read_only=not read_only, config=settings)

    def connect(to_write: bool) -> Any:
        try:
            connection = opened(read_only=not to_write and database != ":memory:")
        except duckdb.Error as error:
            if _LOCKED.search(str(error)):
                message = "is open in another program. Close it there, and try again."
            else:
                message = f"cannot be opened ({first_line(str(error))}). Check the file and its permissions."
            raise FileError(f"the database file {message}") from None
        return closing(connection.execute("SET enable_progress_bar = false"))

    return Driver("duckdb", connect)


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
    return Alchemy(engine)
