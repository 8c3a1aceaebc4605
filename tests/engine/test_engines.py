"""One table in each engine: the same card, the same sample and the same figures as in Python."""

import contextlib
import datetime as dt
import socket
import sqlite3
import traceback
import zipfile
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
import sqlalchemy
from pyarrow import parquet

import xlscore
from tests.support import databases
from tests.support.loans import loans, read_csv, save_csv, save_workbook
from xlscore.engine import large, sampling
from xlscore.errors import FileError, InputError, XlscoreError
from xlscore.model.bins import Values
from xlscore.table.sources import typed
from xlscore.table.sources.connections import engine_of

ROWS = 3000
TYPES = {
    "id": "integer",
    "income": "double",
    "years": "integer",
    "amount": "integer",
    "opened": "date",
    "n": "double",
}
COSTS = {"gain": "0.1*amount", "loss": "0.75*amount"}


def book_of_loans(seed):
    columns, rng = loans(ROWS, seed), np.random.default_rng(seed)
    is_bad = (np.array(columns.pop("class")) == "bad") & (rng.random(ROWS) < 0.3)
    columns["grade"] = np.where(rng.random(ROWS) < 0.3 + 0.4 * is_bad, "Élevé", "o'k").tolist()
    columns["opened"] = [dt.date(2024, 1, 1) + dt.timedelta(int(day)) for day in rng.integers(0, 120, ROWS)]
    columns["n"] = rng.choice([0, 0.5, 1, 3], ROWS).tolist()
    return columns | {
        "status": [None if k % 50 == 7 else ["good", "bad"][bad] for k, bad in enumerate(is_bad.tolist())]
    }


LOANS = book_of_loans(1)
pytestmark = pytest.mark.slow


@dataclass
class Source:
    name: str
    data: Any
    options: dict
    database: Any = None


SERVERS = [pytest.param(name, marks=pytest.mark.database) for name in ("postgres", "spark")]
DATABASES = ["sqlite", "duckdb", *SERVERS]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Each server is started once, when it is first asked for."""
    folder, made = tmp_path_factory.mktemp("engines"), {}

    def source(name):
        if name not in made:
            made[name] = make(name, folder / f"loans.{name}")
        return made[name]

    def make(name, path):
        if name == "csv":
            save_csv(path, LOANS)
        elif name == "parquet":
            parquet.write_table(pa.table(LOANS), path, row_group_size=1000)
        elif name == "dta":
            frame = pd.DataFrame(LOANS).astype({"opened": "datetime64[s]", "housing": "category"})
            frame.to_stata(path, write_index=False, version=118, convert_dates={"opened": "td"})
        else:
            database = stack.enter_context(getattr(databases, name)())
            if name == "spark":
                frame = database.session.read.parquet(str(source("parquet").data))
                frame.createOrReplaceTempView("loans")
                return Source(name, frame, {}, database)
            database.load(LOANS, TYPES, "loans")
            return Source(name, database.url or database.connection, {"table": "loans"}, database)
        return Source(name, path, {})

    with contextlib.ExitStack() as stack:
        yield source


@pytest.fixture(params=["csv", "parquet", "dta", *DATABASES])
def source(request, sources):
    return sources(request.param)


@pytest.fixture(params=DATABASES)
def stored(request, sources):
    return sources(request.param)


@pytest.fixture
def as_large(monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 2000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 600)
    monkeypatch.setattr(sampling, "_UNRATED_ROWS", 10)
    monkeypatch.setattr(typed, "CELLS_AT_ONCE", 2000)


@pytest.fixture(scope="module")
def card():
    """With grades, a rule, a referral band and an edit by hand."""
    options = {"grades": 3, "rule": "reject if years < 1: New", "refer_band": 2, "exclude": ["n", "opened"]}
    card = xlscore.fit(
        book_of_loans(0), keep="grade", groups={"housing": "own,free; rent"}, **options, **COSTS
    )
    return replace(card, sections=tuple(split(s) if s.name == "housing" else s for s in card.sections))


def split(section):
    """With points of its own for one value of the bin that has two."""
    bins = section.characteristic.bins
    at = next(k for k, bin in enumerate(bins) if len(getattr(bin, "values", ())) == 2)
    parts = Values(bins[at].values[:1]), Values(bins[at].values[1:], is_split=True)

    def widened(values, new=None):
        return values and (*values[: at + 1], values[at] if new is None else new, *values[at + 1 :])

    return replace(
        section,
        characteristic=replace(section.characteristic, bins=(*bins[:at], *parts, *bins[at + 1 :])),
        points=widened(section.points, section.points[at] - 19),
        fitted_points=widened(section.points),
        deal_points=widened(section.deal_points),
        terms=None,
        **{name: widened(getattr(section, name), 0) for name in ("good", "bad", "rows")},
    )


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, item in items for key, leaf in flat(item, f"{path}/{name}").items()}
    return {} if path.startswith(("/notes", "/warnings", "/not_applied", "/held_out/by")) else {path: value}


def test_every_source_gives_the_same_card(source):
    assert xlscore.fit(source.data, **source.options, **COSTS) == xlscore.fit(LOANS, **COSTS)


@pytest.mark.usefixtures("as_large")
def test_every_engine_gives_the_monitoring_figures_of_python(source, card):
    options = {"date": "opened", "weight": "n", "where": "years <> 5 and opened >= 2024-01-10"}
    found = xlscore.monitor(card, source.data, **source.options, **options).to_json()
    assert "run in the engine" in found["notes"][0]
    assert len(found["periods"]) == 4
    assert flat(found) == pytest.approx(flat(xlscore.monitor(card, LOANS, **options).to_json()), abs=1e-9)


@pytest.mark.usefixtures("as_large")
@pytest.mark.parametrize(
    "options",
    [{"bad_if": "income < 2000"}, {"cost_matrix": "bad>good=5"}, {"bad_rate": 0.2}, {"cost": "income"}],
    ids=str,
)
def test_outcomes_and_costs_mean_the_same_in_an_engine(sources, card, options):
    found = xlscore.monitor(card, sources("parquet").data, **options).to_json()
    assert flat(found) == pytest.approx(flat(xlscore.monitor(card, LOANS, **options).to_json()), abs=1e-9)


@pytest.mark.usefixtures("as_large")
@pytest.mark.parametrize("options", [{}, {"weight": "n", "where": "years > 0", "bad_rate": 0.2}], ids=str)
def test_validation_in_an_engine_gives_the_figures_of_python(sources, card, tmp_path, options):
    paths = tmp_path / "large.xlsx", tmp_path / "small.xlsx"
    found = xlscore.validate(card, sources("parquet").data, paths[0], **options).to_json()
    assert "run in the engine" in str(found["notes"])
    assert found["grades"] and found["rules"]
    assert flat(found) == pytest.approx(flat(xlscore.validate(card, LOANS, paths[1], **options).to_json()))
    for sheet in ("Cut-off", "Policy"):
        large_sheet, small_sheet = (
            pd.read_excel(path, sheet, header=None, engine="openpyxl")[2:] for path in paths
        )
        pd.testing.assert_frame_equal(
            *(each.apply(pd.to_numeric, errors="coerce") for each in (large_sheet, small_sheet))
        )


@pytest.mark.usefixtures("as_large")
def test_groups_and_the_incumbent_of_a_large_table_are_judged_on_a_sample(sources, card):
    found = xlscore.validate(card, sources("parquet").data, group="housing", incumbent="years").to_json()
    expected = xlscore.validate(card, LOANS, group="housing", incumbent="years").to_json()
    assert "a sample of" in str(found["warnings"] + found["notes"])
    assert found["incumbent"]["gini"] == pytest.approx(expected["incumbent"]["gini"], abs=0.1)
    assert [group["label"] for group in found["groups"]] == [group["label"] for group in expected["groups"]]


@pytest.mark.usefixtures("as_large")
def test_a_large_training_table_is_cross_validated_as_a_small_one_is(sources):
    card = xlscore.fit(path := sources("parquet").data, folds=2)
    assert xlscore.validate(card, path).to_json()["held_out"]["by"] == "2-fold cross-validation"
    card = xlscore.fit(path, where="opened < 2024-03-01")
    later = pd.DataFrame(LOANS).dropna(subset="status").opened >= dt.date(2024, 3, 1)
    assert xlscore.validate(card, path).to_json()["held_out"]["rows"] == later.sum()


@pytest.mark.usefixtures("as_large")
def test_a_large_table_is_learned_from_a_stratified_sample_that_stands_for_it(source, sources):
    with pytest.warns(xlscore.XlscoreWarning, match="3,000 rows, so a sample of"):
        card = xlscore.fit(source.data, **source.options)
    section = card.sections[0]
    assert [sum(section.good), sum(section.bad)] == pytest.approx(
        [*map(LOANS["status"].count, ("good", "bad"))]
    )
    assert sum(section.row_counts) == pytest.approx(600, abs=30)
    assert "xlscore_weight" not in card.columns
    assert card == xlscore.fit(sources("parquet").data)


@pytest.mark.usefixtures("as_large")
def test_the_sample_follows_the_seed_the_filter_and_the_definition_of_bad(sources):
    path = sources("parquet").data
    assert xlscore.fit(path, seed=1).record.data_hash != xlscore.fit(path).record.data_hash
    sample = xlscore.fit_workbook(
        path, path.with_suffix(".xlsx"), where="years > 9", bad_if="amount > 9000", keep="income"
    ).job.reading.sample
    chosen = pd.DataFrame(LOANS).query("years > 9")
    assert sample.accounts == pytest.approx(len(chosen))
    assert sample.total(~sample.is_good) == pytest.approx((chosen.amount > 9000).sum())
    assert np.mean(~sample.is_good) > 0.25


@pytest.mark.usefixtures("as_large")
def test_a_large_csv_file_as_people_save_it_is_read_as_a_small_one(card, tmp_path):
    frame = pd.DataFrame(LOANS | {"income": [value and f"{value:,.2f} €" for value in LOANS["income"]]})
    frame.loc[2900, "income"] = "unknown"
    (path := tmp_path / "loans.csv").write_text(
        "Loan book\n\n" + frame.to_csv(index=False, sep=";"), "utf-16"
    )
    found = xlscore.monitor(card, path).to_json()
    assert "run in the engine" in found["notes"][0]
    assert flat(found) == pytest.approx(flat(xlscore.monitor(card, frame).to_json()), abs=1e-9)


@pytest.mark.usefixtures("as_large")
@pytest.mark.parametrize("zone", ["UTC", "+05:00"])
def test_a_large_partitioned_folder_with_a_time_zone_is_read_as_a_small_one(card, tmp_path, zone):
    moments = [dt.datetime.combine(day, dt.time(22), dt.UTC) for day in LOANS["opened"]]
    table = pa.table(LOANS | {"opened": pa.array(moments, pa.timestamp("us", zone))})
    parquet.write_to_dataset(table, tmp_path, partition_cols=["housing"])
    found, expected = (
        xlscore.monitor(card, data, date="opened").to_json() for data in (tmp_path, table.to_pydict())
    )
    assert "run in the engine" in found["notes"][0]
    assert flat(found) == pytest.approx(flat(expected), abs=1e-9)


@pytest.mark.usefixtures("as_large")
def test_the_scores_of_a_large_file_go_to_parquet(sources, card):
    xlscore.score_file(card, path := sources("dta").data)
    assert (
        parquet.read_table(path.with_suffix(".scored.parquet"))["score"].to_pylist()
        == card.score(LOANS).tolist()
    )


def test_scores_are_written_in_the_database_and_replace_no_table_unasked(stored, card):
    def written():
        return stored.database.select("SELECT score, decision, input_grade FROM scores ORDER BY id")[1]

    scored = card.apply(LOANS)
    tally = xlscore.score_file(card, stored.data, into="scores", **stored.options)
    expected = list(zip(scored.score, scored.decision.tolist(), LOANS["grade"], strict=True))
    assert written() == expected
    assert tally.decisions["accept"] == scored.decision.tolist().count("accept")
    lenient = replace(card, cutoff=-1e6)
    with pytest.raises(InputError, match="this table exists"):
        xlscore.score_file(lenient, stored.data, into="scores", **stored.options)
    assert written() == expected
    if stored.name != "spark":
        with pytest.raises(InputError, match="is the input"):
            xlscore.score_file(card, stored.data, into="loans", replace=True, **stored.options)
    xlscore.score_file(lenient, stored.data, into="scores", replace=True, **stored.options)
    assert [row[1] for row in written()] == lenient.apply(LOANS).decision.tolist()


def test_a_failure_while_writing_leaves_the_old_table(stored):
    engine = engine_of(stored.database.session if stored.name == "spark" else stored.data)
    engine.create(kept := engine.quoted("kept"), "SELECT 7 AS x", replace=False)
    failing = "abs(-9223372036854775807 - (CASE WHEN id = 2999 THEN 1 ELSE 0 END))"
    with pytest.raises(XlscoreError):
        engine.create(kept, f"SELECT {failing} AS x FROM loans", replace=True)
    assert stored.database.select("SELECT x FROM kept")[1] == [(7,)]
    assert not [name for name in engine.tables() if "xlscore" in name]


@pytest.mark.database
def test_a_spark_frame_stays_cached_and_leaves_no_view(sources, card):
    frame = sources("spark").data.limit(5).cache()
    assert len(card.score(frame)) == 5
    assert frame.storageLevel.useMemory
    assert not [table for table in frame.sparkSession.catalog.listTables() if "xlscore" in table.name]


@pytest.fixture
def sqlite_url(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "bank.db")) as connection:
        pd.DataFrame(LOANS).astype({"opened": str}).to_sql("Past loans", connection, index=False)
    return f"sqlite:///{tmp_path / 'bank.db'}"


def test_the_command_line_takes_a_url_with_a_table_or_a_query(run, sqlite_url, tmp_path):
    assert run("fit", sqlite_url, "--table", "Past loans", "--json")["rows"] == 2940
    query = "SELECT * FROM \"Past loans\" WHERE id <= 10 AND housing LIKE '%'; "
    run("score", "Past loans.scored.xlsx", sqlite_url, "--query", query, "-o", "scores.csv")
    assert len(read_csv(tmp_path / "scores.csv")) == 10
    assert "3,000 rows" in run(
        "score", "Past loans.scored.xlsx", sqlite_url, "--table", "Past loans", "--into", "s"
    )


def test_engines_and_connections_of_sqlalchemy_are_read_and_left_open(sqlite_url):
    engine, expected = sqlalchemy.create_engine(sqlite_url), xlscore.fit(LOANS)
    assert xlscore.fit(engine, table="Past loans") == expected
    with engine.connect() as connection:
        assert xlscore.fit(connection, table="Past loans") == expected
        assert connection.exec_driver_sql("SELECT 1").scalar() == 1
    engine.dispose()


def test_mistakes_get_their_cause_and_remedy(run, sqlite_url, tmp_path):
    assert "Its tables are: Past loans." in run("fit", sqlite_url, status=2)
    assert "loan: the database has no such table" in run("fit", sqlite_url, "--table", "loan", status=2)
    assert "no such column" in run("fit", sqlite_url, "--query", 'SELECT x FROM "Past loans"', status=2)
    assert "no rows" in run("fit", sqlite_url, "--query", 'SELECT * FROM "Past loans" WHERE id < 0', status=2)
    assert "no database file" in run("fit", "sqlite:///absent.db", "--table", "loans", status=2)
    assert "sqlite:///bank.db" in run("fit", "bank.db", status=2)
    assert 'no driver for "nosuch"' in run("fit", "nosuch://127.0.0.1/x", "--table", "loans", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["bank.db"]


@pytest.mark.parametrize("option", ["test", "rejects", "table", "query"])
def test_a_setup_sheet_cannot_name_a_connection(run, sqlite_url, tmp_path, option):
    setup = [["Option", "Value"], [option, f"{sqlite_url}?password=hunter2"]]
    message = run("fit", save_workbook(tmp_path / "x.xlsx", Loans=loans(), Setup=setup), status=2)
    assert message.startswith("Setup!")
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{}/loans",
        "postgresql://me:a@hunter2@127.0.0.1:{}/loans",
        "postgresql://me@127.0.0.1:{}/loans?password=hunter2",
        "postgresql://127.0.0.1:hunter2/loans",
    ],
)
def test_an_unreachable_database_is_named_as_that_without_the_password(url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(XlscoreError, match=r"cannot be reached|URL cannot be read") as caught:
            xlscore.fit(url.format(closed.getsockname()[1]), table="loans")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.database
def test_an_open_connection_survives_a_mistake_and_keeps_its_work(sources, card):
    with psycopg.connect(sources("postgres").data) as connection:
        with pytest.raises(InputError, match="no such table"):
            xlscore.fit(connection, table="absent")
        connection.execute("CREATE TABLE mine AS SELECT 1 AS x")
        with pytest.raises(InputError, match="this table exists"):
            xlscore.score_file(card, connection, table="loans", into="mine")
        assert xlscore.monitor(card, connection, table="loans").stability.rows == ROWS
        assert connection.execute("SELECT x FROM mine").fetchall() == [(1,)]


@pytest.mark.database
def test_no_output_holds_the_password(run, sources, tmp_path):
    url = sources("postgres").data
    texts = [
        run(
            "fit",
            url,
            "--query",
            f"SELECT * FROM loans WHERE '{databases.PASSWORD}' <> ''",
            "--model",
            "card.json",
        ),
        run("monitor", "card.json", url, "--table", "public.loans", "-o", "watch.xlsx"),
        run("setup", url, "--table", "loans"),
        run("fit", url, "--query", f"SELECT CAST('{databases.PASSWORD}' AS integer)", status=2),
        run("fit", url.replace("test:", "other:"), "--table", "loans", status=2),
        run("monitor", url, url, "--table", "loans", status=2),
        (tmp_path / "card.json").read_text(encoding="utf-8"),
    ]
    for path in tmp_path.glob("*.xlsx"):
        with zipfile.ZipFile(path) as package:
            texts += [package.read(name).decode() for name in package.namelist()]
    assert len(texts) > 20
    assert not [
        text for text in texts if databases.PASSWORD in text or quote(databases.PASSWORD, safe="") in text
    ]


@pytest.mark.database
@pytest.mark.usefixtures("as_large")
def test_a_dropped_connection_leaves_no_half_written_result(sources, card, tmp_path, caplog):
    source = sources("postgres")
    dropping = "CASE WHEN id = 2500 THEN pg_terminate_backend(pg_backend_pid()) END"
    query = f"SELECT *, {dropping} AS gone FROM loans"
    for target in ({"output": tmp_path / "s.csv"}, {"output": tmp_path / "s.parquet"}, {"into": "half"}):
        with pytest.raises(FileError, match="connection to the database was lost"):
            xlscore.score_file(card, source.data, query=query, **target)
    assert not list(tmp_path.iterdir())
    assert source.database.select("SELECT to_regclass('half')")[1] == [(None,)]
    assert not caplog.records
