import datetime as dt
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

import xlscore
from tests.support.loans import loans, read_csv, save_csv, table_of
from tests.support.sas import save_catalogue, save_sas
from xlscore.errors import FileError, XlscoreError
from xlscore.table.dates import serial
from xlscore.table.sources import typed

LOANS = loans(300)
LOANS["status"] = LOANS.pop("class")
WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "118.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "xpt": pyreadstat.write_xport,
    "5.xpt": lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
}


def values(path, name):
    column = table_of(path).column(name)
    return [column.value(row) for row in range(len(column.numbers))]


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    WRITERS[request.param](pd.DataFrame(LOANS), path := tmp_path / f"loans é.{request.param}")
    return path


def test_every_format_gives_the_card_of_the_csv_file(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "CELLS_AT_ONCE", 200)
    assert xlscore.fit(saved) == xlscore.fit(save_csv(tmp_path / "loans.csv", LOANS))


def test_a_truncated_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[: saved.stat().st_size * 2 // 3 + 1])
    with pytest.raises(XlscoreError, match="Copy or"):
        table_of(saved)


def test_stata_values_are_their_labels_and_its_missing_values_are_blank(tmp_path):
    frame = pd.DataFrame({"home": [1, 2, "a", 3], "income": [10.5, "b", None, 20.0]})
    pyreadstat.write_dta(
        frame,
        path := tmp_path / "loans.dta",
        variable_value_labels={"home": {1: "Own", 2: "Rent", "a": "Refused"}},
        missing_user_values={"home": ["a"], "income": ["b"]},
    )
    assert values(path, "home") == ["Own", "Rent", None, 3]
    assert values(path, "income") == [10.5, None, None, 20]


def test_stata_floats_and_dates_are_as_stata_shows_them(tmp_path):
    days = pd.to_datetime(["2024-01-31", "2023-05-01"])
    frame = pd.DataFrame({"rate": np.float32([0.1, np.nan]), "opened": days, "month": days})
    frame.to_stata(path := tmp_path / "loans.dta", convert_dates={"opened": "td", "month": "tm"})
    assert values(path, "rate") == [0.1, None]
    assert values(path, "opened") == [serial(dt.date(2024, 1, 31)), serial(dt.date(2023, 5, 1))]
    assert values(path, "month") == [serial(dt.date(2024, 1, 1)), serial(dt.date(2023, 5, 1))]


def test_spss_values_are_their_labels_and_declared_missing_values_are_blank(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"home": [1, 2, 9], "income": [10, -99, 30], "area": ["n", "s", "x"]}),
        path := tmp_path / "loans.sav",
        variable_value_labels={"home": {1: "Propriétaire", 2: "Rent", 9: "Unknown"}, "area": {"n": "North"}},
        missing_ranges={"home": [9], "income": [{"lo": -100, "hi": -1}], "area": ["x"]},
    )
    assert values(path, "home") == ["Propriétaire", "Rent", None]
    assert values(path, "income") == [10, None, 30]
    assert values(path, "area") == ["North", "s", None]


def test_sas_values_are_the_labels_of_the_catalogue_beside_them(tmp_path):
    days = [(dt.date(2024, 1, 31) - dt.date(1960, 1, 1)).days] * 3
    columns = {"home": [1, 2, "A"], "income": [10.5, "Z", 20], "day": days, "month": days, "quarter": days}
    formats = {"home": "HOME8.", "day": "DATE9.", "month": "MONYY7.", "quarter": "YYQ6."}
    path = save_sas(tmp_path / "loans.sas7bdat", columns, formats)
    assert values(path, "home") == [1, 2, None]
    save_catalogue(tmp_path / "formats.sas7bcat", "HOME", {1: "Own", 2: "Rent"})
    assert values(path, "home") == ["Own", "Rent", None]
    assert values(path, "income") == [10.5, None, 20]
    assert {values(path, name)[0] for name in ("day", "month", "quarter")} == {serial(dt.date(2024, 1, 31))}


def test_parquet_types_are_read_as_the_same_values_in_python_are(tmp_path):
    columns = {
        "long": pa.array([2**60 + 1, None, 3]),
        "whole": pa.array([1, None, 3], pa.int16()),
        "money": pa.array([Decimal("1.10"), None, Decimal("-2.25")]),
        "flag": pa.array([True, None, False]),
        "day": pa.array([dt.date(2024, 1, 31), None, dt.date(9999, 12, 31)]),
        "moment": pa.array(
            [dt.datetime(2024, 1, 31, 23, 30, tzinfo=dt.UTC), None, None], pa.timestamp("us", "+02:00")
        ),
        "word": pa.array(["a", None, "007"]).dictionary_encode(),
        "list": pa.array([[1], None, [2, 3]]),
        "nothing": pa.nulls(3),
    }
    parquet.write_table(
        pa.table(columns | {"rate": pa.array([0.1, None, 0.7], pa.float32())}), path := tmp_path / "x"
    )
    for name, array in columns.items():
        assert values(path, name) == values({name: array.to_pylist()}, name)
    assert values(path, "rate") == [0.1, None, 0.7]


def test_a_partitioned_folder_is_one_table(tmp_path):
    parquet.write_to_dataset(pa.table(LOANS), tmp_path, partition_cols=["housing"])
    (tmp_path / "_SUCCESS").touch()
    found = dict(zip(values(tmp_path, "id"), values(tmp_path, "housing"), strict=True))
    assert found == dict(zip(LOANS["id"], LOANS["housing"], strict=True))
    parquet.write_table(pa.table({"other": [1]}), tmp_path / "other.parquet")
    with pytest.raises(FileError, match="different columns"):
        table_of(tmp_path)


def test_scores_in_parquet_are_those_in_csv(tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "CELLS_AT_ONCE", 600)
    card = xlscore.fit(LOANS)
    pd.DataFrame(LOANS).to_parquet(source := tmp_path / "loans.parquet")
    xlscore.score_file(card, source, tmp_path / "scores.parquet")
    xlscore.score_file(card, LOANS, tmp_path / "scores.csv")
    written, expected = parquet.read_table(tmp_path / "scores.parquet"), read_csv(tmp_path / "scores.csv")
    assert written.column_names == list(expected[0])
    assert (written["id"].type, written["id"].to_pylist()) == (pa.int64(), LOANS["id"])
    assert written["score"].to_pylist() == card.score(LOANS).tolist()
    assert written["reason_1"].to_pylist() == [row["reason_1"] or None for row in expected]


def test_without_the_extra_the_message_names_the_command(tmp_path, monkeypatch):
    pyreadstat.write_sav(pd.DataFrame(LOANS), path := tmp_path / "loans.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(FileError, match=r'pip install "\.\[data\]"'):
        xlscore.fit(path)
