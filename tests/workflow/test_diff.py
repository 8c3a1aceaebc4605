"""Two cards side by side, checked against pandas on the files that they score."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import xlscore
from tests.support import databases
from tests.support.loans import save_workbook, setup_cell, text_of
from tests.support.reference import ROOT
from tests.support.shifting import COSTS, lending
from xlscore.engine import large
from xlscore.host.buttons import act
from xlscore.progress import silent
from xlscore.table.sources.opening import open_book

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")

FIRST, SECOND, LATER = lending(2000, 1), lending(2000, 2, level=0.85), lending(3000, 3, level=0.85)
LATER.loc[::10, "outcome"] = None
LATER.loc[5::50, "housing"] = "boat"


@pytest.fixture(scope="module")
def old():
    return xlscore.fit(FIRST, exclude="years", grades=3, rule="refer if amount > 9000", **COSTS)


@pytest.fixture(scope="module")
def new():
    rule = "reject if burden > 4: Too much"
    return xlscore.fit(
        SECOND, grades="A:0.05; B:0.1; C:0.3; D:1", derive="burden = amount/income", rule=rule, **COSTS
    )


@pytest.fixture(scope="module")
def found(old, new):
    return xlscore.diff(old, new, LATER).to_json()


@pytest.fixture(scope="module")
def scored(old, new, tmp_path_factory):
    path, files = tmp_path_factory.mktemp("scored") / "scored.csv", []
    for card in (old, new):
        xlscore.score_file(card, LATER, path)
        files.append(pd.read_csv(path))
    return files


def imported(*rows, cutoff=10):
    return xlscore.import_card([["Characteristic", "Bin", "Points"], *rows], cutoff=cutoff)


def test_swap_sets_and_migration_equal_pandas_on_the_two_scored_files(found, scored):
    before, after = scored
    was, now = before.decision == "accept", after.decision == "accept"
    assert (found["swap_in"], found["swap_out"]) == ((now & ~was).sum(), (was & ~now).sum())
    assert "300 rows count for swap sets only" in str(found["notes"])
    assert min(found["swap_in"], found["swap_out"]) > 0
    for name, column in (("migration", "grade"), ("decisions", "decision")):
        cells = {(a, b): n for a, row in found[name].items() for b, n in row.items() if n}
        assert cells == before.groupby([before[column], after[column]]).size().to_dict()


def test_the_money_and_the_gini_have_paired_intervals(found, scored):
    is_known, outcomes = LATER.outcome.notna(), found["outcomes"]
    loans, (before, after) = LATER[is_known], (file[is_known] for file in scored)
    earned = np.where(loans.outcome == "good", 0.01 * loans.amount * loans.term, -0.6 * loans.amount)
    test = stats.ttest_rel(earned * (after.decision == "accept"), earned * (before.decision == "accept"))
    interval = outcomes["gain"]["low"], outcomes["gain"]["high"]
    assert interval == pytest.approx(test.confidence_interval(0.9), rel=1e-3, abs=0.01)
    ginis = [2 * roc_auc_score(loans.outcome == "good", file.risk_score) - 1 for file in (before, after)]
    assert outcomes["gini_gain"]["value"] == pytest.approx(ginis[1] - ginis[0])
    assert outcomes["gini_gain"]["standard_error"] < outcomes["old"]["gini"]["standard_error"]


@pytest.mark.database
def test_postgresql_runs_one_card_on_the_results_of_the_other(old, new, found, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 1000)
    with databases.postgres() as database:
        columns = LATER.astype(object).where(LATER.notna(), None).to_dict("list")
        database.load(columns, dict.fromkeys(LATER.select_dtypes("number"), "double"), "later")
        counted = xlscore.diff(old, new, database.url, table="later").to_json()
    assert (counted["migration"], counted["decisions"]) == (found["migration"], found["decisions"])


@pytest.mark.parametrize("kind", ["parquet", "sqlite"])
def test_an_engine_counts_a_large_table_to_the_same_figures(old, new, found, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 1000)
    LATER.to_parquet(tmp_path / "later.parquet")
    with closing(sqlite3.connect(tmp_path / "later.db")) as database:
        LATER.to_sql("later", database, index=False)
    if kind == "sqlite":
        counted = xlscore.diff(old, new, f"sqlite:///{tmp_path / 'later.db'}", table="later").to_json()
    else:
        counted = xlscore.diff(old, new, tmp_path / "later.parquet").to_json()
    assert "in the engine" in str(counted["notes"])
    for name in ("old", "new", "swap_in", "swap_out", "migration", "decisions"):
        assert counted[name] == found[name]
    flat = [pd.json_normalize(each["outcomes"]).iloc[0].to_dict() for each in (counted, found)]
    assert flat[0] == pytest.approx(flat[1], rel=1e-3)


def test_it_says_whose_figures_are_not_held_out(old, new, found):
    assert (found["old"]["is_held_out"], found["new"]["is_held_out"]) == (True, True)
    result = xlscore.diff(old, new, SECOND)
    assert [result.to_json()[side]["is_held_out"] for side in ("old", "new")] == [True, False]
    assert result.message.count("(not held out)") == 2
    renewed = xlscore.diff(old, xlscore.recalibrate(old, SECOND).model, SECOND).to_json()
    assert renewed["changed"] == []
    assert "PDs and cut-off were set on" in str(renewed["warnings"])


def test_applicants_without_outcomes_or_costs_still_give_swap_sets(old, new, found):
    applicants = xlscore.diff(old, new, LATER.drop(columns="outcome")).to_json()
    assert (applicants["swap_in"], applicants["outcomes"]) == (found["swap_in"], None)
    costless = xlscore.diff(old, new, LATER, gain="margin", loss="1").to_json()["outcomes"]
    assert (costless["gain"], costless["gini_gain"]) == (None, found["outcomes"]["gini_gain"])


def test_only_what_differs_is_named(old):
    assert xlscore.diff(old, old).to_json()["changed"] == []
    first, *others = old.sections
    edited = replace(old, cutoff=1.5, sections=(replace(first, points=(999, *first.points[1:])), *others))
    found = xlscore.diff(old, edited).to_json()
    assert (found["changed"], found["swap_in"]) == ([first.name], None)
    assert found["policy_changes"] == [{"name": "Cut-off", "old": f"{old.cutoff:g}", "new": "1.5"}]


def test_bins_that_overlap_stand_side_by_side():
    before = imported(
        ["Age", "<30", 1], ["Age", "30+", 5], ["Home", "own", 3], ["Home", "rent", 0], ["Car", "yes", 1]
    )
    after = imported(
        ["Home", "rent", 0], ["Home", "own", 3], ["age", "<40", 2], ["age", "40+", 7], ["Job", "yes", 1]
    )
    found = {item["name"]: item for item in xlscore.diff(before, after).to_json()["characteristics"]}
    changes = {name: item["change"] for name, item in found.items()}
    assert changes == {"Home": "the same", "age": "other bins", "Job": "added", "Car": "removed"}
    assert [(x["old_points"], x["new_points"]) for x in found["age"]["bins"][:-1]] == [(1, 2), (5, 2), (5, 7)]


def test_dipol_is_refused(old):
    with pytest.raises(xlscore.InputError, match="no points"):
        xlscore.diff(ROOT / "tests/formats/version2/dipol.json", old)


def test_the_command_works_with_and_without_a_table(old, new, found, run, tmp_path):
    old.save(tmp_path / "old.json")
    new.save(tmp_path / "new.json")
    LATER.to_csv(tmp_path / "later.csv", index=False)
    assert "years: added" in run("diff", "old.json", "new.json", "-o", "cards.xlsx")
    assert "refer if amount > 9000" in text_of("cards.xlsx", "Diff")
    printed = run("diff", "old.json", "new.json", "later.csv", "-o", "paper.xlsx", "--json")
    assert [printed[key] for key in ("changed", "swap_in")] == [found[key] for key in ("changed", "swap_in")]
    assert "Grade migration" in text_of("paper.xlsx", "Diff")


def test_the_button_compares_with_the_previous_card_or_the_one_that_setup_names(old, tmp_path):
    path = tmp_path / "book.xlsx"
    save_workbook(path, Loans=FIRST[:700].to_dict("list"))

    def compared_with():
        return act("diff", open_book(path), "Loans", silent).to_json()["old"]["id"]

    first = xlscore.fit_workbook(path, in_place=True, **COSTS).model
    with pytest.raises(xlscore.InputError, match="no earlier card"):
        compared_with()
    xlscore.fit_workbook(path, in_place=True, exclude="income")
    assert compared_with() == first.id
    old.save(tmp_path / "live.json")
    book = openpyxl.load_workbook(path)
    setup_cell(book, "replaces").value = str(tmp_path / "live.json")
    book.save(path)
    assert compared_with() == old.id


def test_a_gain_that_only_comes_from_dropping_a_referral_is_said_to(old):
    unruled = replace(old, policy=replace(old.policy, rules=()))
    assert "whom either card refers, it gains 0.00." in xlscore.diff(old, unruled, LATER).message


def test_a_joined_table_may_hold_a_column_that_only_the_old_card_reads(old, new, found, tmp_path):
    LATER[["id", "years"]].to_csv(tmp_path / "bureau.csv", index=False)
    back = xlscore.diff(new, old, LATER.drop(columns="years"), join=str(tmp_path / "bureau.csv")).to_json()
    assert (back["swap_in"], back["swap_out"]) == (found["swap_out"], found["swap_in"])
