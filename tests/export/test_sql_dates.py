"""A date in a database has one day, however the session is set to print it."""

import pytest
import sqlglot
from sqlglot import exp

import xlscore
from tests.support import databases
from xlscore.export.sql import to_sql

DAYS = ["2024-01-31 20:00:00+00", "2024-02-01 02:00:00+00", "infinity"]


@pytest.fixture(scope="module")
def card():
    opened = ["2023-06-01", "2024-06-01", "9999-12-31", "2024-09-01"] * 100
    bad = [int((k % 4 == 0 and k % 12 > 0) or k % 21 == 0) for k in range(400)]
    return xlscore.fit({"opened": opened, "bad": bad}, include="opened", edges={"opened": "2024-02-01"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind", "setting"),
    [
        ("duckdb", "TIMESTAMPTZ", "TimeZone = 'Asia/Tokyo'"),
        ("duckdb", "TIMESTAMPTZ", "TimeZone = 'America/Los_Angeles'"),
        pytest.param("postgres", "date", "DateStyle = 'German'", marks=pytest.mark.database),
        pytest.param("postgres", "timestamp", "DateStyle = 'SQL, MDY'", marks=pytest.mark.database),
    ],
)
def test_sql_and_python_give_a_date_the_same_day(card, name, kind, setting):
    expected = card.score({"opened": ["2024-01-31", "2024-02-01", "9999-12-31"]}).tolist()
    assert expected[0] != expected[1]
    with getattr(databases, name)() as database:
        database.execute(f"SET {setting}")
        database.execute(f"CREATE TABLE applicants (opened {kind})")
        database.execute("INSERT INTO applicants VALUES " + ", ".join(f"('{day}')" for day in DAYS))
        database.execute(f"CREATE VIEW scored AS {to_sql(card, name)}")
        assert database.select("SELECT score FROM scored")[1] == [(score,) for score in expected]
        xlscore.score_file(card, database.connection, table="applicants", into="scores")
        assert database.select("SELECT score FROM scores")[1] == [(score,) for score in expected]


def test_sql_server_is_asked_for_no_cast_of_a_column_that_a_date_would_not_allow(card):
    """By Microsoft's table of conversions. No SQL Server has run this."""
    statement = sqlglot.parse_one(to_sql(card, "sqlserver"), dialect="tsql")
    uses = [
        column
        for column in statement.find_all(exp.Column)
        if column.table == "applicant" and column.name != "*"
    ]
    assert uses
    assert all(isinstance(use.parent, exp.Convert) and use.parent.args["style"] for use in uses)


def test_a_file_for_sql_server_starts_with_a_byte_order_mark(card, run, tmp_path):
    card.save("card.json")
    for dialect, codec in {"sqlserver": "utf-8-sig", "postgres": "utf-8"}.items():
        run("export", "card.json", "--to", "sql", "--dialect", dialect, "-o", f"{dialect}.sql")
        assert (tmp_path / f"{dialect}.sql").read_bytes() == to_sql(card, dialect).encode(codec)
