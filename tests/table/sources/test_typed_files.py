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
from xlscore.table.sources.opening import open_book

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


def missing_codes(path, name):
    column = table_of(path).column(name).missing
    return [column.value(row) for row in range(len(column.numbers))]


def test_stata_categories_are_their_labels_and_its_missing_values_keep_their_letters(tmp_path):
    frame = pd.DataFrame({"home": [1, 2, "a", 2], "income": [10.5, "b", None, "c"]})
    pyreadstat.write_dta(
        frame,
        path := tmp_path / "loans.dta",
        variable_value_labels={"home": {1: "Own", 2: "Rent", "a": "Refused"}},
        missing_user_values={"home": ["a"], "income": ["b", "c"]},
    )
    assert values(path, "home") == ["Own", "Rent", None, "Rent"]
    assert values(path, "income") == [10.5, None, None, None]
    assert missing_codes(path, "income") == [None, ".b", None, ".c"]


@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        ([0, 1, 2], {0: "none", 2: "two or more"}, [0, 1, 2]),
        ([12, 24, 36], {12: "12 months", 24: "24 months", 36: "36 months"}, [12, 24, 36]),
        ([18, 19, 20], {18: "young", 19: "young", 20: "young"}, [18, 19, 20]),
        ([1, 8, 9], {1: "Own", 8: "Other", 9: "other"}, ["Own", "Other (8)", "other (9)"]),
        ([1, 2, 2], {1: "0", 2: "1"}, [0, 1, 1]),
        (["a", "b", "b"], {"a": "B"}, ["a", "b", "b"]),
    ],
    ids=["some labelled", "spelled out", "bands", "a shared label", "a factor of R", "a label like a code"],
)
def test_a_label_makes_no_word_of_an_amount_and_merges_no_codes(tmp_path, codes, labels, expected):
    pyreadstat.write_sav(
        pd.DataFrame({"x": codes}), path := tmp_path / "t.sav", variable_value_labels={"x": labels}
    )
    assert values(path, "x") == expected


def coded_loans():
    """Synthetic. Home 3 and a refusal to state the income (-98) are risky, and having no file (-99) is safe."""
    rng = np.random.default_rng(0)
    home, gap = rng.integers(1, 4, 2000), rng.choice([0, 0, 0, -98, -99], 2000)
    bad = rng.random(2000) < 0.12 + 0.25 * (home == 3) + 0.4 * (gap == -98) - 0.1 * (gap == -99)
    return pd.DataFrame(
        {"home": home, "income": np.where(gap, gap, rng.integers(8, 90, 2000)), "bad": bad * 1}
    )


def save_coded(frame, path):
    pyreadstat.write_sav(
        frame,
        path,
        variable_value_labels={"home": {1: "Own", 2: "Rent", 3: "Family"}},
        missing_ranges={"income": [-98, -99], "bad": [9]},
    )
    return path


def test_a_card_scores_a_coded_file_as_it_scores_the_codes(tmp_path):
    frame = coded_loans()
    path = save_coded(frame, tmp_path / "loans.sav")
    for options in ({}, {"groups": {"home": "1; 2; 3"}}):
        card = xlscore.fit(frame, special={"income": "-98; -99"}, **options)
        assert card.score(path).tolist() == card.score(frame).tolist()


def test_declared_missing_values_get_points_of_their_own_and_are_no_outcome(tmp_path):
    frame = coded_loans()
    frame.loc[:9, "bad"] = 9
    card = xlscore.fit(path := save_coded(frame, tmp_path / "loans.sav"))
    for code in (-98, -99):
        rows = (frame.income == code) & (frame.bad != 9)
        assert card.pd(path)[rows].mean() == pytest.approx(frame.bad[rows].mean(), abs=0.05)
    named = frame.assign(home=frame.home.map({1: "Own", 2: "Rent", 3: "Family"}))
    assert card.score(named).tolist() == card.score(path).tolist()


def test_a_labelled_value_can_be_named_by_its_code(tmp_path):
    frame, labels = coded_loans(), {"home": {1: "Own", 2: "Rent", 3: "Family"}, "bad": {0: "Kept", 1: "Lost"}}
    pyreadstat.write_sav(frame, path := tmp_path / "loans.sav", variable_value_labels=labels)
    options = {"label": "bad", "bad": "1", "rule": "reject if home in (2, 3): Not an owner"}
    for card in (xlscore.fit(frame, **options), xlscore.fit(path, **options)):
        assert card.apply(path).rules[:, 0].tolist() == (frame.home > 1).tolist()
        assert sum(card.sections[0].bad) == frame.bad.sum()
    card = xlscore.fit(frame[:1000], **options)
    assert xlscore.monitor(card, path).to_json() == xlscore.monitor(card, frame).to_json()


def test_the_workbook_of_a_coded_file_holds_a_table_that_scores_the_same(tmp_path):
    xlscore.fit_workbook(
        path := save_coded(coded_loans(), tmp_path / "loans.sav"), out := tmp_path / "out.xlsx"
    )
    card = xlscore.load(out)
    assert card.score(out).tolist() == card.score(path).tolist()


def test_a_missing_code_that_the_card_does_not_know_is_a_blank(tmp_path):
    frame = coded_loans()
    blanks = frame.assign(income=frame.income.where(frame.income > 0))
    card = xlscore.fit(blanks)
    assert card.score(save_coded(frame, tmp_path / "loans.sav")).tolist() == card.score(blanks).tolist()


@pytest.mark.parametrize(
    "encoding", ["latin-1", "iso8859_15", "cp1252", "utf_8", "utf-8-sig", "euc_kr", "sjis"]
)
def test_an_encoding_goes_by_any_of_its_names_in_python(tmp_path, encoding):
    pyreadstat.write_xport(pd.DataFrame({"home": ["own"]}), path := tmp_path / "t.xpt")
    assert open_book(path, encoding=encoding).table("t").columns[0].value(0) == "own"


DAY = dt.date(2024, 1, 29)
DAYS = (DAY - dt.date(1960, 1, 1)).days


@pytest.mark.parametrize(
    ("display_format", "number"),
    [
        *(
            (name, DAYS)
            for name in ["NLDATE20.", "EURDFDD10.", "DEUDFDE9.", "YYMMDDN8.", "E8601DA10.", "JULIAN7."]
        ),
        *(
            (name, DAYS * 86400)
            for name in ["DTDATE9.", "DATETIME22.3", "NLDATM30.", "E8601DN10.", "EURDFDT20."]
        ),
        ("%tdnn/dd/CCYY", DAYS),
        ("%-td", DAYS),
        ("%dD_m_Y", DAYS),
        ("%tcDDmonCCYY_HH:MM", DAYS * 86_400_000),
        ("%tw", 64 * 52 + 4),
    ],
)
def test_a_date_is_known_by_any_of_its_formats(tmp_path, display_format, number):
    if display_format.startswith("%"):
        frame = pd.DataFrame({"x": [float(number)]})
        pyreadstat.write_dta(frame, path := tmp_path / "t.dta", variable_format={"x": display_format})
    else:
        path = save_sas(tmp_path / "t.sas7bdat", {"x": [number]}, {"x": display_format})
    assert (table_of(path).column("x").kind, values(path, "x")) == ("date", [serial(DAY)])


def test_spss_dates_are_dates_and_a_format_of_the_users_own_is_none(tmp_path):
    frame = pd.DataFrame({"day": [DAY], "moment": [dt.datetime(2024, 1, 29, 6)]})
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav")
    assert values(path, "day") + values(path, "moment") == [serial(DAY), serial(DAY) + 0.25]
    assert values(save_sas(tmp_path / "t.sas7bdat", {"x": [30]}, {"x": "DATEBAND8."}), "x") == [30]


def test_stata_floats_and_dates_are_as_stata_shows_them(tmp_path):
    days = pd.to_datetime(["2024-01-31", "2023-05-01"])
    frame = pd.DataFrame({"rate": np.float32([0.1, np.nan]), "opened": days, "month": days})
    frame.to_stata(path := tmp_path / "loans.dta", convert_dates={"opened": "td", "month": "tm"})
    assert values(path, "rate") == [0.1, None]
    assert values(path, "opened") == [serial(dt.date(2024, 1, 31)), serial(dt.date(2023, 5, 1))]
    assert values(path, "month") == [serial(dt.date(2024, 1, 1)), serial(dt.date(2023, 5, 1))]


def test_spss_categories_are_their_labels_and_declared_missing_values_keep_their_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"home": [1, 2, 9], "income": [10, -99, -5], "area": ["n", "s", "x"]}),
        path := tmp_path / "loans.sav",
        variable_value_labels={
            "home": {1: "Propriétaire", 2: "Rent", 9: "Unknown"},
            "area": {"n": "North", "s": "South"},
        },
        missing_ranges={"home": [9], "income": [{"lo": -100, "hi": -1}], "area": ["x"]},
    )
    assert values(path, "home") == ["Propriétaire", "Rent", None]
    assert (values(path, "income"), missing_codes(path, "income")) == ([10, None, None], [None, "-99", "-5"])
    assert values(path, "area") == ["North", "South", None]


def test_sas_values_are_the_labels_of_the_catalogue_beside_them(tmp_path):
    days = [(dt.date(2024, 1, 31) - dt.date(1960, 1, 1)).days] * 3
    columns = {"home": [1, 2, "A"], "income": [10.5, "Z", 20], "day": days, "month": days, "quarter": days}
    formats = {"home": "HOME8.", "day": "DATE9.", "month": "MONYY7.", "quarter": "YYQ6."}
    path = save_sas(tmp_path / "loans.sas7bdat", columns, formats)
    assert values(path, "home") == [1, 2, None]
    save_catalogue(tmp_path / "formats.sas7bcat", "HOME", {1: "Own", 2: "Rent"})
    assert values(path, "home") == ["Own", "Rent", None]
    assert (values(path, "income"), missing_codes(path, "income")) == ([10.5, None, 20], [None, ".Z", None])
    assert {values(path, name)[0] for name in ("day", "month", "quarter")} == {serial(dt.date(2024, 1, 31))}


def test_parquet_types_are_read_as_the_same_values_in_python_are(tmp_path):
    columns = {
        "long": pa.array([2**60 + 1, None, 3]),
        "whole": pa.array([1, None, 3], pa.int16()),
        "money": pa.array([Decimal("1.10"), None, Decimal("-2.25")]),
        "narrow": pa.array([Decimal("1.10"), None, Decimal("-2.25")], pa.decimal64(12, 2)),
        "narrower": pa.array([Decimal("1.10"), None, Decimal("-2.25")], pa.decimal32(6, 2)),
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


def test_the_parts_of_a_folder_keep_their_own_types_and_the_digits_of_their_names(tmp_path):
    for folder, amounts in {"007": [1], "a%2Fb": [2.5], "__HIVE_DEFAULT_PARTITION__": ["3"]}.items():
        (tmp_path / f"branch={folder}").mkdir()
        parquet.write_table(pa.table({"amount": amounts}), tmp_path / f"branch={folder}" / "0.parquet")
    amounts = table_of(tmp_path).column("amount").numbers.tolist()
    assert dict(zip(amounts, values(tmp_path, "branch"), strict=True)) == {1: "007", 2.5: "a/b", 3: None}


def test_the_end_of_time_survives_an_old_kind_of_timestamp(tmp_path):
    table = pa.table({"closed": pa.array([dt.datetime(9999, 12, 31)], pa.timestamp("us"))})
    parquet.write_table(
        table, path := tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert values(path, "closed") == [serial(dt.date.max)]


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
