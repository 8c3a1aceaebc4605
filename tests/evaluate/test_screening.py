"""Characteristic analysis, and reclassing on its sheet."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import xlscore
from tests.support.loans import loans, reading_of, save_workbook, text_of
from xlscore.errors import XlscoreError
from xlscore.table.sources.opening import open_book
from xlscore.workflow.screen import screen

LOANS = loans(1500)
IS_BAD = np.array(LOANS["class"]) == "bad"
RNG = np.random.default_rng(0)


def screened(columns, **options):
    return {item["name"]: item for item in screen(open_book(columns), options).to_json()["characteristics"]}


@pytest.mark.slow
@pytest.mark.parametrize("is_weighted", [False, True])
def test_iv_and_gini_are_optbinnings_on_the_same_bins(is_weighted):
    optbinning = pytest.importorskip("optbinning")
    weight = RNG.integers(1, 5, 1500) if is_weighted else np.ones(1500, dtype=int)
    found = screened(LOANS | {"w": weight.tolist()}, weight="w")
    for name in ("income", "years"):
        values, edges = np.array(LOANS[name], dtype=float), found[name]["edges"]
        binning = optbinning.OptimalBinning(
            user_splits=edges, user_splits_fixed=[True] * len(edges), monotonic_trend=None
        )
        table = binning.fit(values.repeat(weight), IS_BAD.repeat(weight)).binning_table
        table.build()
        assert len(edges) > 2
        assert (found[name]["iv"], found[name]["gini"]) == pytest.approx((table.iv, table.gini))


def test_candidates_are_ranked_with_their_gini_blanks_trend_and_correlate():
    older = (np.array(LOANS["years"]) + RNG.integers(18, 25, 1500)).tolist()
    found = screened(LOANS | {"age": older}, groups="housing:own; rent; free")
    assert next(iter(found)) == "income"
    assert [item["iv"] for item in found.values()] == sorted(
        (item["iv"] for item in found.values()), reverse=True
    )
    rates = pd.Series(IS_BAD).groupby(np.array(LOANS["housing"])).transform("mean")
    assert found["housing"]["gini"] == pytest.approx(2 * roc_auc_score(IS_BAD, rates) - 1)
    assert (found["income"]["blank_share"], found["income"]["trend"]) == (pytest.approx(88 / 1500), "up")
    assert found["years"]["correlate"]["name"] == "age"
    assert found["years"]["correlate"]["correlation"] > 0.8


def test_codes_and_included_leaks_and_protected_attributes_are_marked():
    extra = {
        "closed": IS_BAD.astype(int),
        "Region": RNG.integers(1, 6, 1500),
        "k7": 2 * RNG.integers(0, 6, 1500) + (RNG.random(1500) < 0.3 + 0.4 * IS_BAD),
        "gender": RNG.choice(["f", "m"], 1500),
    }
    found = screened(extra | LOANS, include=["closed", "gender"])
    assert {name: item["cautions"] for name, item in found.items() if item["cautions"]} == {
        "closed": ["a leak, which gives the outcome away: alone it has a Gini of 1.00"],
        "Region": ["a code"],
        "k7": ["may be a code"],
        "gender": ["a protected attribute (sex)"],
    }
    assert next(iter(found)) == "closed"


def test_a_leak_is_found_among_several_classes_with_no_bad_one():
    classes = RNG.choice(["a", "b", "c"], 1500)
    columns = {"later": RNG.normal(5 * (classes == "c"))} | LOANS | {"class": classes}
    assert 'with "c" as the bad outcome' in reading_of(columns, method="dipol").left_out["later"]


def test_a_characteristic_that_shifts_over_time_has_a_high_psi():
    opened = [dt.date(2020, 1, 1) + dt.timedelta(k) for k in range(1500)]
    years = np.array(LOANS["years"]) + 15 * (np.arange(1500) >= 1125)
    found = screened({"opened": opened} | LOANS | {"years": years}, edges="years:10; 20")
    early, late = (np.bincount(np.digitize(part, [10, 20])) / len(part) for part in np.split(years, [1125]))
    assert (late[0], early.min() > 0) == (0, True)
    assert found["years"]["psi"] > 0.25 > 0.1 > found["income"]["psi"]


def yellow_cells(book, name):
    """A characteristic's cells on the Characteristics sheet, by the label to their left or their bin."""
    rows = list(book["Characteristics"].iter_rows())
    top = next(k for k, row in enumerate(rows) if row[0].value == name)
    cells = {}
    for row in rows[top + 3 :]:
        for cell in (cell for cell in row if cell.fill.fgColor.rgb.endswith("FFF9E5")):
            cells[row[0].value or row[cell.column - 2].value] = cell
        if "Keep or exclude" in cells:
            break
    return cells


@pytest.fixture
def workbook(tmp_path, run):
    path = save_workbook(tmp_path / "loans.xlsx", Loans=loans(600))
    run("screen", path, "--in-place", "--edges", "years:10; 20", "--groups", "housing:own; free; rent")
    return path


@pytest.mark.slow
def test_reclassing_beside_the_chart_shapes_the_next_card_and_stays(workbook, run):
    book = openpyxl.load_workbook(workbook)
    first, second, *_ = yellow_cells(book, "years").values()
    first.value, second.value = "5; 12,5", None
    yellow_cells(book, "housing")["own"].value = "own, free"
    yellow_cells(book, "income")["Keep or exclude"].value = "exclude"
    book.save(workbook)
    for _ in range(2):
        run("fit", workbook, "--in-place")
        sections = {section.name: section for section in xlscore.load(workbook).sections}
        assert sections["years"].characteristic.edges == (5, 12.5)
        assert sections["housing"].labels[:-1] == ("own, free", "rent")
        assert "income" not in sections
    book = openpyxl.load_workbook(workbook)
    cells = yellow_cells(book, "years")
    book["Characteristics"].delete_rows(next(iter(cells.values())).row)
    book.save(workbook)
    assert [item.edges for item in xlscore.fit(workbook).characteristics if item.name == "years"] == [(12.5,)]


@pytest.mark.slow
def test_a_slip_in_reclassing_is_refused_with_its_cell(workbook):
    book = openpyxl.load_workbook(workbook)
    cell = list(yellow_cells(book, "years").values())[1]
    cell.value = "twenty"
    book.save(workbook)
    with pytest.raises(XlscoreError, match=f"Characteristics!{cell.coordinate}: .*twenty"):
        xlscore.fit(workbook)


@pytest.mark.slow
def test_after_a_fit_the_sheets_have_held_out_bad_rates_and_why_a_column_was_dropped(tmp_path, run):
    later = loans(500, seed=1)
    path = save_workbook(tmp_path / "loans.xlsx", Loans=LOANS, Later=later)
    run(
        "fit",
        path,
        "--in-place",
        "--sheet",
        "Loans",
        "--test",
        "Later",
        "--max-characteristics",
        3,
        "--groups",
        "housing:own, free; rent",
    )
    ranking = {line.split(" | ")[0]: line for line in text_of(path, "Screen").splitlines()}
    assert ranking["income"].endswith("| yes")
    assert "| no: " in ranking["amount"]
    rent = next(line for line in text_of(path, "Characteristics").splitlines() if line.startswith("rent |"))
    frame = pd.DataFrame(later).query("housing == 'rent'")
    assert float(rent.split(" | ")[5]) == pytest.approx((frame["class"] == "bad").mean())
