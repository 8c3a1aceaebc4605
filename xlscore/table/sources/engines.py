"""What runs SQL: a database through SQLAlchemy, or a driver's own connection. No message here repeats a URL."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import Any
from urllib.parse import quote

from xlscore.errors import FileError, InputError, XlscoreError, masked

Row = Sequence[Any]


class Engine(ABC):
    dialect: str
    """As `export` names it, or else as SQLAlchemy does."""
    quotes = ('"', '"')

    def quoted(self, name: str) -> str:
        opening, closing = self.quotes
        return opening + name.replace(closing, closing * 2) + closing

    @abstractmethod
    def columns(self, select: str) -> list[tuple[str, str]]:
        """The name of each column of a result, and its type as the driver calls it."""

    @abstractmethod
    def rows(self, select: str) -> list[Row]: ...

    @abstractmethod
    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]: ...

    @abstractmethod
    def create(self, table: str, select: str, *, replace: bool) -> None:
        """All of the table is written, or nothing changes."""

    @abstractmethod
    def tables(self) -> list[str]: ...


class Database(Engine):
    """Takes a connection for the time of one statement, and turns its errors into ours."""

    remedy = "Check the option table or query."
    password = ""

    @abstractmethod
    def _connect(self, *, to_write: bool) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _execute(
        self, connection: Any, statement: str, *, in_parts: bool = False
    ) -> AbstractContextManager[Any]:
        """The result, to fetch rows from."""

    def columns(self, select: str) -> list[tuple[str, str]]:
        with self._connection() as connection, self._execute(connection, select) as result:
            cursor = getattr(result, "description", None) or result.cursor.description
            return [(column[0], str(column[1])) for column in cursor]

    def rows(self, select: str) -> list[Row]:
        with self._connection() as connection, self._execute(connection, select) as result:
            return list(map(tuple, result.fetchall()))

    def batches(self, select: str, size: int) -> Iterator[Sequence[Row]]:
        with self._connection() as connection:
            if self.dialect == "postgres":
                # Or a scan may start where another has got to, and no seed would fix a sample.
                self._run(connection, "SET synchronize_seqscans = off")
            with self._execute(connection, select, in_parts=True) as result:
                while batch := result.fetchmany(size):
                    yield batch

    def create(self, table: str, select: str, *, replace: bool) -> None:
        """The transaction is spelled out, since a connection may be in autocommit, as SQLite's is for tables."""
        statements = [f"DROP TABLE IF EXISTS {table}"] if replace else []
        if self.dialect == "sqlserver":
            statements.append(f"SELECT * INTO {table} FROM ({select}) AS scores")
        else:
            statements.append(f"CREATE TABLE {table} AS {select}")
        with self._connection(to_write=True) as connection:
            connection.commit()  # What the user has under way, so that a failure here does not undo it.
            self._run(connection, "BEGIN TRANSACTION")
            try:
                self._run(connection, *statements, "COMMIT")
            except BaseException:
                with suppress(Exception):
                    self._run(connection, "ROLLBACK")
                raise
            # SQL Server nests our transaction in the driver's, and keeps nothing until that one is committed.
            connection.commit()

    def _run(self, connection: Any, *statements: str) -> None:
        for statement in statements:
            with self._execute(connection, statement):
                pass

    @contextmanager
    def _connection(self, *, to_write: bool = False) -> Iterator[Any]:
        """Drivers share no class of error, so whatever they raise is taken for theirs."""
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._connect(to_write=to_write))
            except XlscoreError:
                raise
            except Exception as error:
                raise FileError(
                    f"the database cannot be reached ({self._cause(error)}). Check that it is running, and the "
                    "URL's host, port, database, user and password."
                ) from None
            try:
                yield connection
            except MemoryError:
                raise
            except Exception as error:
                raise self._failure(connection, error) from None

    def _failure(self, connection: Any, error: Exception) -> XlscoreError:
        cause = self._cause(error)
        if getattr(connection, "invalidated", False) or getattr(connection, "closed", False):
            return FileError(
                f"the connection to the database was lost ({cause}). Nothing was written. Try again."
            )
        if self.dialect == "postgres":  # Its transaction is lost, and it refuses all else until told so.
            with suppress(Exception):
                connection.rollback()
        return InputError(f"the database refused a statement ({cause}). {self.remedy}")

    def _cause(self, error: Exception) -> str:
        cause = str(getattr(error, "orig", None) or error)
        if self.password:
            cause = cause.replace(self.password, "***").replace(quote(self.password, safe=""), "***")
        return first_line(masked(cause))


class Alchemy(Database):
    """An engine of SQLAlchemy, or one of its connections, which is left open."""

    def __init__(self, bind: Any) -> None:
        self._bind, engine = bind, bind.engine
        self.dialect = {"postgresql": "postgres", "mssql": "sqlserver"}.get(engine.name, engine.name)
        preparer = engine.dialect.identifier_preparer
        self.quotes = preparer.initial_quote, preparer.final_quote
        self.password = str(engine.url.password or engine.url.query.get("password", ""))

    def tables(self) -> list[str]:
        from sqlalchemy import inspect

        with self._connection() as connection:
            inspector = inspect(connection)
            return sorted(inspector.get_table_names() + inspector.get_view_names())

    @contextmanager
    def _connect(self, *, to_write: bool) -> Iterator[Any]:
        if self._bind is self._bind.engine:
            with self._bind.connect() as connection:
                yield connection
            return
        was_in_transaction = self._bind.in_transaction()
        try:
            yield self._bind
        finally:
            if not was_in_transaction:
                self._bind.rollback()

    def _execute(
        self, connection: Any, statement: str, *, in_parts: bool = False
    ) -> AbstractContextManager[Any]:
        # A cursor on the server lives in a transaction.
        is_streamed = (
            in_parts and getattr(connection.connection.driver_connection, "autocommit", False) is not True
        )
        options = {"no_parameters": True, "stream_results": is_streamed}
        return connection.exec_driver_sql(statement, execution_options=options)


class Driver(Database):
    """Through Python's database API: DuckDB, for which SQLAlchemy has no dialect, and a user's bare connection.

    SQLAlchemy would roll such a connection back as it took it over, and so undo the user's work.
    """

    def __init__(self, dialect: str, connect: Callable[[bool], AbstractContextManager[Any]]) -> None:
        """``connect`` is told whether something will be written."""
        self.dialect, self._open = dialect, connect
        if dialect == "sqlserver":
            self.quotes = ("[", "]")

    def tables(self) -> list[str]:
        listing = (
            "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES "
            "WHERE lower(TABLE_SCHEMA) NOT IN ('information_schema', 'pg_catalog')"
        )
        if self.dialect == "sqlite":
            listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        return sorted(row[0] for row in self.rows(listing))

    def arrow(self, select: str) -> Any:
        """Of DuckDB, a result as a table of pyarrow."""
        with self._connection() as connection:
            return connection.sql(select).to_arrow_table()

    def _connect(self, *, to_write: bool) -> AbstractContextManager[Any]:
        return self._open(to_write)

    @contextmanager
    def _execute(self, connection: Any, statement: str, *, in_parts: bool = False) -> Iterator[Any]:
        if self.dialect == "duckdb":  # Its cursor is another connection, without the temporary tables.
            yield connection.execute(statement)
            return
        with closing(self._cursor(connection, in_parts)) as cursor:
            cursor.execute(statement)
            yield cursor

    def _cursor(self, connection: Any, in_parts: bool) -> Any:
        """One that gives tuples, even if the user's connection is set to give dictionaries."""
        if self.dialect != "postgres":
            cursor = connection.cursor()
            if self.dialect == "sqlite":
                cursor.row_factory = None
            return cursor
        # PostgreSQL's drivers fetch a whole result at once unless the cursor has a name.
        named = {"name": fresh_name(), "withhold": connection.autocommit} if in_parts else {}
        if hasattr(connection, "row_factory"):
            return connection.cursor(row_factory=lambda _: tuple, **named)
        from psycopg2.extensions import cursor as plain_cursor

        return connection.cursor(cursor_factory=plain_cursor, **named)


def fresh_name() -> str:
    return f"xlscore_{os.urandom(6).hex()}"


def first_line(text: str) -> str:
    """The later ones quote the statement."""
    return text.strip().partition("\n")[0][:300].rstrip(".")
