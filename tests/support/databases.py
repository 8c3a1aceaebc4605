"""Databases that run exported SQL. Each is started here, and listens on loopback at most."""

import contextlib
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pytest

TYPES = {
    "text": "varchar(400)",
    "integer": "bigint",
    "double": "double precision",
    "decimal": "decimal(18, 4)",
    "boolean": "boolean",
    "date": "date",
}
PASSWORD = "s3cr3t/w@rd"


class Database:
    """A DB-API connection."""

    def __init__(self, dialect, connection, placeholder="?", url=None):
        self.dialect, self.connection, self.placeholder, self.url = dialect, connection, placeholder, url

    def load(self, columns, types, table="applicants"):
        """Replaces the table. A column with no entry in ``types`` is text."""
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        declared = [f"{x} {TYPES[types.get(name, 'text')]}" for x, name in zip(names, columns, strict=True)]
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
        rows = list(zip(*columns.values(), strict=True))
        step = max(1, 30_000 // len(columns))
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            marks = ", ".join([f"({', '.join([self.placeholder] * len(columns))})"] * len(chunk))
            self.connection.execute(f"INSERT INTO {table} VALUES {marks}", [x for row in chunk for x in row])

    def execute(self, sql):
        self.connection.execute(sql)

    def select(self, sql):
        """The names of the result's columns, and its rows."""
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], [tuple(row) for row in cursor.fetchall()]


class SparkDatabase:
    dialect = "spark"

    def __init__(self, session):
        self.session = session

    def load(self, columns, types, table="applicants"):
        from pyspark.sql import types as spark

        kinds = {
            "text": spark.StringType(),
            "integer": spark.LongType(),
            "double": spark.DoubleType(),
            "decimal": spark.DecimalType(18, 4),
            "boolean": spark.BooleanType(),
            "date": spark.DateType(),
        }
        schema = spark.StructType(
            [spark.StructField(name, kinds[types.get(name, "text")]) for name in columns]
        )
        rows = list(zip(*columns.values(), strict=True))
        self.session.createDataFrame(rows, schema).createOrReplaceTempView(table)

    def select(self, sql):
        frame = self.session.sql(sql)
        return frame.columns, [tuple(row) for row in frame.collect()]


@contextlib.contextmanager
def sqlite():
    sqlite3.register_adapter(Decimal, str)
    sqlite3.register_adapter(date, str)
    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        yield Database("sqlite", connection)


@contextlib.contextmanager
def duckdb():
    with pytest.importorskip("duckdb", reason="duckdb is not installed").connect() as connection:
        yield Database("duckdb", connection)


@contextlib.contextmanager
def postgres():
    """A server of its own in a temporary folder, in the C locale, where lower() knows least."""
    psycopg = pytest.importorskip("psycopg", reason="psycopg is not installed")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found[-1]).resolve().parent
    # PostgreSQL does not run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", Path(folder) / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (Path(folder) / "password").write_text(PASSWORD, encoding="utf-8")
        login = "--username=test", "--auth=password", "--pwfile=password"
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            url = f"postgresql://test:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url, autocommit=True, client_encoding="UTF8") as connection:
                yield Database("postgres", connection, "%s", url)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextlib.contextmanager
def spark():
    pytest.importorskip("pyspark", reason="pyspark is not installed")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            # On tables this small, compiling takes longer than it saves.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield SparkDatabase(session)
