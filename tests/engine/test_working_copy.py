"""DuckDB finds the values in a large file that our own reader finds in a small one."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

import xlscore
from tests.support.loans import table_of
from tests.support.tables import rows_of
from xlscore.engine import large as size
from xlscore.engine.large import in_engine
from xlscore.engine.loans import read_in_engine
from xlscore.engine.terms import Terms
from xlscore.export.sql import scoring_steps
from xlscore.sample.language.tree import Name
from xlscore.table.sources import typed
from xlscore.table.sources.opening import open_book
from xlscore.workflow.making.record import recipe_of

COLUMNS = {
    "single": pa.array([0.7, None, 0.1], pa.float32()),
    "half": pa.array(np.float16([0.7, 2, 0.1])),
    "decimal": pa.array([Decimal("1.100"), None, Decimal("-2.250")], pa.decimal64(12, 3)),
    "wide decimal": pa.array([Decimal("1.1"), None, Decimal("2.5")], pa.decimal256(50, 3)),
    "flag": pa.array([True, None, False]),
    "time": pa.array([dt.time(6), None, dt.time(18)]),
    "duration": pa.array([dt.timedelta(40), None, dt.timedelta(1.5)]),
    "bytes": pa.array([b"12", None, b"7"]),
    "nanoseconds": pa.array([dt.datetime(2024, 1, 31), None, dt.datetime(2024, 2, 1)], pa.timestamp("ns")),
    "zoned": pa.array([dt.datetime(2024, 1, 31, 15), None, None], pa.timestamp("us", "+09:00")),
    "amounts as text": pa.array(["1.200", "unknown", "1.234,50 €"]),
    "thousandths as text": pa.array(["1,234", "unknown", "0,5"]),
    "units": pa.array(["36 months", "60 months", "36 months"]),
    "dates as text": pa.array(["01/02/2024", None, "01/31/2024"]),
    "a word among dates": pa.array(["01.02.2024", "open", "31.01.2024"]),
}


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_sql_and_the_sample_get_the_values_of_a_small_file(tmp_path, monkeypatch, values):
    monkeypatch.setattr(typed, "CELLS_AT_ONCE", 2)
    parquet.write_table(pa.table({"x": values}), path := tmp_path / "t.parquet")
    small = table_of(path)
    with in_engine(open_book(path), None) as large:
        assert rows_of(large.whole()) == rows_of(small)
        found = large.engine.rows(f"SELECT {Terms(large).sql(Name('x'))} FROM {large.source} loans")
    assert np.array(found, dtype=float)[:, 0] == pytest.approx(
        small.columns[0].numbers, nan_ok=True, rel=1e-15
    )


def test_a_name_that_looks_like_a_pattern_opens_that_file(tmp_path):
    for name, value in {"loans[1].parquet": 1, "loans1.parquet": 2}.items():
        parquet.write_table(pa.table({"x": [value]}), tmp_path / name)
    with in_engine(open_book(tmp_path / "loans[1].parquet"), None) as large:
        assert rows_of(large.whole()) == [["x"], [1]]


def test_the_names_of_folders_keep_their_digits(tmp_path):
    table = pa.table({"x": [1, 2, 3], "branch": ["007", "012", None], "area": ["a/b", "c d", "é"]})
    parquet.write_to_dataset(table, tmp_path, partition_cols=["branch", "area"])
    with in_engine(open_book(tmp_path), None) as large:
        assert rows_of(large.whole()) == rows_of(table_of(table))


def test_missing_codes_and_labels_reach_the_sample(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"home": [1, 2, 1], "income": [10, -99, -98]}),
        path := tmp_path / "t.sav",
        variable_value_labels={"home": {1: "Own", 2: "Rent"}},
        missing_ranges={"income": [-98, -99]},
    )
    with in_engine(open_book(path), None) as large:
        drawn = large.selecting(f"SELECT * FROM {large.source} loans").whole()
    assert rows_of(drawn) == rows_of(table_of(path))
    assert drawn.column("income").missing.texts == ("-99", "-98")


def save_awkward(path):
    """Synthetic loans, in which every column tells something."""
    rng = np.random.default_rng(0)
    bad = rng.random(1200) < 0.3

    def level():
        return rng.integers(0, 3, 1200) + (rng.random(1200) < 0.2 + 0.6 * bad)

    if path.suffix == ".sav":
        frame = pd.DataFrame(
            {"home": level(), "income": np.array([-99, 2000, 3000, -98])[level()], "bad": bad * 1}
        )
        labels = {"home": dict(enumerate(["Own", "Rent", "Other", "Other"]))}
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"income": [-98, -99]})
        return
    columns = {
        "single": np.float32([0.1, 0.3, 0.7, 0.9])[level()],
        "waited": np.array([10, 40, 90, 400], "m8[D]").astype("m8[s]")[level()],
        "income": np.array(["980", "1.200", "2.450,50 €", "12.000"])[level()],
        "used": np.array(["5%", "20%", "55%", "90%"])[level()],
        "flag": level() > 1,
    }
    parquet.write_table(pa.table(columns | {"bad": bad * 1}), path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loans.parquet", "loans.sav"])
def test_a_large_file_is_monitored_as_a_small_one(tmp_path, monkeypatch, name):
    save_awkward(path := tmp_path / name)
    card = xlscore.fit(path, label="bad")
    assert len(card.sections) == len(table_of(path).columns) - 1
    small = xlscore.monitor(card, path).to_json()
    monkeypatch.setattr(size, "MOST_ROWS", 1000)
    found = xlscore.monitor(card, path).to_json()
    assert "run in the engine" in str(found["notes"])
    assert (found["verdict"], found["mean_score"]) == ("green", pytest.approx(small["mean_score"]))
    assert found["characteristic_psi"] == pytest.approx(small["characteristic_psi"], abs=1e-9)


HOMES = {1: "Own", 2: "Rent", 3: "Family", 4: "Hostel"}
LABELS = {
    "home": HOMES,
    "children": {1: "0", 2: "1", 3: "2+"},
    "years": {0: "none"},
    "bad": {0: "Paid", 1: "Lost"},
}


def labelled_loans():
    rng = np.random.default_rng(0)
    bad = rng.random(1200) < 0.3
    columns = {
        name: rng.integers(1, high, 1200) for name, high in (("home", 5), ("children", 4), ("years", 40))
    }
    return pd.DataFrame(columns | {"bureau": rng.normal(650 - 60 * bad, 50).round(), "bad": bad * 1}).replace(
        {"years": {5: 0}}
    )


CONDITIONS = {
    "home = 2": "home == 2",
    'home = "Rent"': "home == 2",
    "home not in (1, 2, 4)": "home == 3",
    "home > 2": "home > 2",
    'children = "1"': "children == 2",
    'years = "none"': "years == 0",
}


@pytest.mark.slow
@pytest.mark.parametrize(("condition", "query"), CONDITIONS.items())
def test_a_large_labelled_file_meets_a_condition_by_code_or_by_label(tmp_path, monkeypatch, condition, query):
    frame = labelled_loans()
    pyreadstat.write_sav(frame, path := tmp_path / "loans.sav", variable_value_labels=LABELS)
    options = {"label": "bad", "bad": "1", "gain": 1, "loss": 3}
    rule = f"reject if {condition}"
    cards = [xlscore.fit(path, rule=rule, **options)]
    cards += [] if '"' in condition else [xlscore.fit(frame, rule=rule, **options)]
    monkeypatch.setattr(size, "MOST_ROWS", 1000)
    for card in cards:
        with in_engine(open_book(path), None, card.as_known) as large:
            select = scoring_steps(Terms(large).reading(card), "duckdb", large.source)
            found = large.engine.rows(f"SELECT caught_0, unseen FROM ({select})")
        assert found == [(int(is_met), 0) for is_met in frame.eval(query)]
    chosen = xlscore.fit(path, where=condition, **options)
    assert chosen.sections[0].accounts.sum() == frame.eval(query).sum()
    assert (
        xlscore.fit(path, rule=rule, **options).apply(path).rules[:, 0].tolist() == frame.eval(query).tolist()
    )


@pytest.mark.slow
def test_a_large_files_labelled_outcome_is_read_by_the_codes_of_training(tmp_path, monkeypatch):
    frame = labelled_loans()
    pyreadstat.write_sav(frame, path := tmp_path / "loans.sav", variable_value_labels=LABELS)
    card = xlscore.fit(frame, label="bad")
    monkeypatch.setattr(size, "MOST_ROWS", 1000)
    with in_engine(open_book(path), None, card.as_known) as large:
        loans = read_in_engine(recipe_of(card), Terms(large), "testing")
        found = large.engine.rows(f"SELECT {loans.label} FROM {large.source} loans")
    assert [label for (label,) in found] == (1 - frame.bad).tolist()


@pytest.mark.parametrize(("condition", "query"), [*CONDITIONS.items()][:4])
def test_a_card_knows_the_labels_that_its_rules_were_written_for(tmp_path, condition, query):
    frame = labelled_loans()
    pyreadstat.write_sav(frame, path := tmp_path / "loans.sav", variable_value_labels=LABELS)
    xlscore.fit(path, label="bad", bad="1", rule=f"reject if {condition}").save(tmp_path / "card.json")
    card = xlscore.load(tmp_path / "card.json")
    for applicants in (frame, frame.assign(home=frame.home.map(HOMES))):
        assert card.apply(applicants).rules[:, 0].tolist() == frame.eval(query).tolist()
