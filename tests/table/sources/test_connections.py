import datetime as dt
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import psycopg
import pytest
import sqlalchemy

from tests.support import databases
from tests.support.tables import rows_of
from xlscore.cli.commands import main
from xlscore.errors import FileError
from xlscore.table.dates import serial
from xlscore.table.sources.connections import engine_of
from xlscore.table.sources.database import as_subquery, database_book


@pytest.fixture
def path(tmp_path):
    with duckdb.connect(path := tmp_path / "loans.duckdb") as connection:
        connection.execute("CREATE TABLE a AS SELECT * FROM (VALUES (1, 0.7::FLOAT), (2, NULL)) t(id, ltv)")
    return path


def opened(path):
    return database_book(f"duckdb:///{path.as_posix()}", "a", None)


def test_single_precision_is_read_as_it_is_written(path):
    column = opened(path).whole().column("ltv")
    assert (column.numbers[0], column.is_blank[1]) == (0.7, True)


def test_a_file_that_the_caller_has_open_is_read(path):
    with duckdb.connect(path):
        assert opened(path).rows == 2


@pytest.mark.slow
def test_another_reader_blocks_only_writing(path):
    code = "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert opened(path).rows == 2
        with pytest.raises(FileError, match="open in another program"):
            opened(path).engine.create("b", "SELECT 1", replace=False)
    opened(path).engine.create("b", "SELECT 1", replace=False)
    assert opened(path).engine.tables() == ["a", "b"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "jdbc:postgresql://h/db?password=SEKRET"],
        ["fit", "host=h password=SEKRET"],
        ["fit", "host=h password='a SEKRET' port=1"],
        ["fit", "DRIVER=x;PWD=a SEKRET"],
        ["fit", "DRIVER=x;PWD={a;SEKRET};UID=u"],
        ["fit", "loans.csv", "postgresql://u:SEKRET@h/db"],
        ["postgresql://u:SEKRET@h/db"],
    ],
)
def test_no_message_repeats_a_password(arguments, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    message = capsys.readouterr().err
    assert "***" in message
    assert "SEKRET" not in message
    assert "no such" in message.lower() or "unexpected" in message


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_moment_in_duckdb_has_one_day_in_every_session(zone):
    with duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        book = database_book(connection, None, "SELECT TIMESTAMPTZ '2024-01-31 18:00:00+00' AS opened")
        assert rows_of(book.whole())[1] == [serial(dt.datetime(2024, 1, 31, 18))]


def test_a_connection_of_sqlite_may_give_dictionaries_and_keeps_its_open_work():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
        connection.execute("CREATE TABLE loans (age, home)")
        connection.execute("INSERT INTO loans VALUES (30, 'own')")
        assert rows_of(database_book(connection, "loans", None).table("loans"))[1] == [30, "own"]
        assert connection.in_transaction


def test_a_connection_of_sqlalchemy_is_left_in_no_transaction():
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).connect() as connection:
        assert rows_of(database_book(connection, None, "SELECT '5%:x' AS a").whole())[1] == ["5%:x"]
        assert not connection.in_transaction()


@pytest.mark.database
def test_postgres_gives_the_same_table_however_the_connection_is_set():
    query = """SELECT * FROM (VALUES
        (DATE '2024-02-01', TIMESTAMPTZ '2024-02-01 06:00', '5%'), ('infinity', 'infinity', NULL), (NULL, NULL, 'a')
    ) AS t(day, moment, "rate %")"""
    day, last = serial(dt.date(2024, 2, 1)), serial(dt.date.max)
    expected = [["day", "moment", "rate %"], [day, day + 0.25, "5%"], [last, last, None], [None, None, "a"]]
    with databases.postgres() as server:
        server.execute("ALTER DATABASE postgres SET DateStyle = 'German'")
        alone = sqlalchemy.create_engine(
            server.url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
        )
        with psycopg.connect(server.url, row_factory=psycopg.rows.dict_row) as connection:
            for data in (connection, server.url, alone):
                table = database_book(data, None, query).table("query")
                found = [[column.value(row) for column in table.columns] for row in range(3)]
                assert [[column.name for column in table.columns], *found] == expected


@pytest.mark.database
def test_spark_gives_single_precision_as_written_and_a_moment_in_the_sessions_zone():
    with databases.spark() as server:
        server.session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        frame = server.session.sql(
            "SELECT CAST(0.7 AS FLOAT) AS ltv, TIMESTAMP '2024-02-01 06:00:00' AS opened"
        )
        table = database_book(frame, None, None).table("data")
    assert rows_of(table)[1] == [0.7, serial(dt.datetime(2024, 2, 1, 6))]


class OdbcConnection:
    """Counts transactions as Microsoft documents it for a connection that is not in autocommit."""

    def __init__(self):
        self.depth, self.pending, self.kept = 0, [], []

    def getinfo(self, kind):
        return {17: "Microsoft SQL Server"}[kind]

    def cursor(self):
        return self

    def close(self):
        pass

    def execute(self, statement):
        self.depth = max(self.depth, 1) + {"BEGIN TRANSACTION": 1, "COMMIT": -1}.get(statement, 0)
        self.pending.append(statement)
        if not self.depth:
            self.commit()

    def commit(self):
        self.depth, self.pending, self.kept = 0, [], self.kept + self.pending


def test_a_table_in_sql_server_is_committed():
    """Against a stand-in for pyodbc: no SQL Server has run this."""
    connection = type("Connection", (OdbcConnection,), {"__module__": "pyodbc"})()
    engine = engine_of(connection)
    engine.create(engine.quoted("a]b"), "SELECT 1 AS x", replace=False)
    assert "SELECT * INTO [a]]b] FROM (SELECT 1 AS x) AS scores" in connection.kept


@pytest.mark.parametrize(
    ("query", "needs_offset"),
    [
        ("SELECT * FROM loans ORDER BY id", True),
        ("select [top], (select top 1 x from b) x from loans order\nby len(id) -- offset", True),
        ("SELECT TOP (5) * FROM loans ORDER BY id", False),
        ("SELECT * FROM loans ORDER BY id OFFSET 5 ROWS", False),
        ("SELECT ROW_NUMBER() OVER (ORDER BY (id)) AS n, [order], 'order by' AS t FROM loans", False),
    ],
)
def test_an_ordered_query_becomes_a_subquery_that_sql_server_allows(query, needs_offset):
    assert as_subquery(query + ";", "sqlserver") == query + "\nOFFSET 0 ROWS" * needs_offset
    assert as_subquery(query, "postgres") == query
