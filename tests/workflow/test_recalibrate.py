"""Recalibrating keeps a card's points, and renews what later loans can tell."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import xlscore
from tests.support.loans import read_csv, save_workbook, text_of
from tests.support.reference import ROOT
from tests.support.shifting import COSTS, lending, mean_cost
from xlscore.engine import large
from xlscore.evaluate.renewal.calibration import slope_sigmas
from xlscore.sample.rows import Rows

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")

TRAINING, LATER, FRESH = lending(6000, 1), lending(6000, 2, level=0.85), lending(30_000, 3, level=0.85)


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(TRAINING, grades="A:0.03; B:0.08; C:0.2; D:1", **COSTS)


@pytest.fixture(scope="module")
def renewed(card):
    return xlscore.recalibrate(card, LATER)


def said(result):
    return " ".join(map(str, result.notes))


def test_after_defaults_double_the_pds_and_the_cost_are_those_of_a_new_card(card, renewed):
    new, bad_rate = renewed.model, (FRESH.outcome == "bad").mean()
    assert card.pd(FRESH).mean() < 0.6 * bad_rate
    assert new.pd(LATER).mean() == pytest.approx((LATER.outcome == "bad").mean(), rel=1e-4)
    assert new.pd(FRESH).mean() == pytest.approx(bad_rate, rel=0.05)
    assert (
        mean_cost(new, FRESH) < 1.03 * mean_cost(xlscore.fit(LATER, **COSTS), FRESH) < mean_cost(card, FRESH)
    )
    assert [x.points for x in new.sections] == [x.points for x in card.sections]
    assert (new.parent, new.policy.grades, new.edits) == (card.id, card.policy.grades, ())


def test_monitor_names_the_remedy_and_is_then_green(card, renewed):
    before = xlscore.monitor(card, LATER)
    assert (before.verdict, before.to_json()["remedy"]) == ("red", "recalibrate")
    assert "recalibrate" in str(before)
    assert [xlscore.monitor(renewed.model, table).verdict for table in (LATER, FRESH)] == ["green"] * 2
    assert xlscore.monitor(card, lending(6000, 4, slope=0.1)).to_json()["remedy"] == "refit"


def test_the_baseline_follows_a_population_that_has_moved(card):
    first, second = (table[table.years < 12] for table in (LATER, FRESH))
    assert xlscore.monitor(card, second.drop(columns="outcome")).to_json()["remedy"] == "investigate"
    assert xlscore.monitor(xlscore.recalibrate(card, first).model, second).verdict == "green"


def test_before_and_after_are_the_two_cards_figures_on_the_table(card, renewed):
    found = renewed.to_json()
    for side, each in (("before", card), ("after", renewed.model)):
        assert found[side]["mean_cost"] == pytest.approx(mean_cost(each, LATER))
        assert found[side]["mean_pd"] == pytest.approx(each.pd(LATER).mean())
        assert (found[side]["id"], found[side]["cutoff"]) == (each.id, each.cutoff)
    assert found["held_out"]["mean_cost"] < found["before"]["mean_cost"]


def test_the_slope_moves_only_on_clear_evidence_and_then_is_that_of_logistic_regression(card, renewed):
    assert renewed.to_json()["slope"] == 1
    flatter = lending(6000, 5, slope=0.5)
    log_odds = card.log_odds(card.bins(flatter))
    expected = LogisticRegression(C=1e9).fit(log_odds[:, None], flatter.outcome == "good").coef_[0, 0]
    assert xlscore.recalibrate(card, flatter).to_json()["slope"] == pytest.approx(expected, abs=0.01)


def test_the_test_of_the_slope_seldom_fires_by_chance():
    rng, sigmas = np.random.default_rng(0), []
    for _ in range(400):
        log_odds = rng.normal(2.5, 1, 300)
        labels = (rng.random(300) < 1 / (1 + np.exp(0.5 - log_odds))).astype(int)
        sigmas.append(slope_sigmas(log_odds, Rows(labels=labels, cost=np.ones(300), weight=np.ones(300))))
    assert np.mean(np.abs(sigmas) > 2.58) < 0.02
    assert 0.85 < np.std(sigmas) < 1.1


@pytest.mark.parametrize(
    "options",
    [{"method": "svm", **COSTS}, {"method": "perceptron", "inputs": "plain", **COSTS}, {"cost": "cost"}],
)
def test_other_methods_and_realised_costs_get_a_cutoff_near_the_best(options):
    def costed(table):
        return table.assign(cost=table.amount * np.where(table.outcome == "bad", 0.6, 0.01 * table.term))

    old = xlscore.fit(costed(TRAINING[:1500]).drop(columns=[] if "cost" in options else "cost"), **options)
    new = xlscore.recalibrate(old, costed(LATER)).model
    score, signed = old.score(FRESH), costed(FRESH).cost * np.where(FRESH.outcome == "bad", 1, -1)
    best = signed.groupby(-score).sum().cumsum().min() / len(FRESH) - signed[signed < 0].sum() / len(FRESH)
    assert mean_cost(new, FRESH) < 1.03 * best


def test_a_cutoff_set_by_hand_stays_until_the_analyst_moves_it(card, renewed):
    pinned = replace(card, cutoff=card.cutoff + 3, fitted_cutoff=card.cutoff)
    result = xlscore.recalibrate(pinned, LATER)
    assert result.model.cutoff == pinned.cutoff
    assert f"would put it at {renewed.model.cutoff:g}" in said(result)
    assert xlscore.recalibrate(pinned, LATER, cutoff=renewed.model.cutoff).model.id == renewed.model.id


def test_edited_points_stay_and_are_calibrated_as_they_stand(card):
    first, *others = card.sections
    points = (first.points[0] + 9, *first.points[1:])
    edited = replace(card, sections=(replace(first, points=points, fitted_points=first.points), *others))
    new = xlscore.recalibrate(edited, LATER).model
    assert new.changes == edited.changes
    assert new.pd(LATER).mean() == pytest.approx((LATER.outcome == "bad").mean(), rel=1e-4)
    assert xlscore.monitor(new, LATER).to_json()["score_psi"] == 0


def test_the_lowest_approval_rate_still_holds(card):
    result = xlscore.recalibrate(card, LATER, min_approval=0.8)
    assert 0.8 <= result.model.predict(LATER).mean() < 0.83
    assert "keeps to the option min_approval" in said(result)


def test_booked_loans_move_the_cutoff_and_leave_the_applicants_baseline(card, renewed):
    result = xlscore.recalibrate(card, LATER[card.predict(LATER)])
    new = result.model
    assert result.to_json()["booked"]
    assert [x.good for x in new.sections] == [x.good for x in card.sections]
    assert mean_cost(new, FRESH) < 1.03 * mean_cost(renewed.model, FRESH)
    assert xlscore.monitor(new, FRESH.drop(columns="outcome")).verdict == "green"
    later_book = xlscore.monitor(new, FRESH[new.predict(FRESH)])
    assert (later_book.verdict, later_book.to_json()["booked"]) == ("green", True)


def test_an_imported_card_gains_pds_and_keeps_its_cutoff_until_it_has_costs():
    rows = [
        ["Characteristic", "Bin", "Points"],
        ["years", "<10", 0],
        ["years", "10-19", 20],
        ["years", "20+", 40],
    ]
    imported = xlscore.import_card(rows, cutoff=-5)
    plain = xlscore.recalibrate(imported, LATER).model
    assert (plain.cutoff, plain.has_profit) == (-5, False)
    assert plain.pd(LATER).mean() == pytest.approx((LATER.outcome == "bad").mean(), rel=1e-3)
    costed = xlscore.recalibrate(plain, LATER, **COSTS).model
    assert costed.cutoff > 0
    assert costed.has_profit
    assert xlscore.monitor(costed, FRESH).verdict == "green"


@pytest.mark.parametrize("name", ["version1/bayes", "version2/bayes", "version2/perceptron"])
def test_a_stored_card_can_be_recalibrated(name, tmp_path):
    path = ROOT / "tests/formats" / name
    new = xlscore.recalibrate(
        path.with_suffix(".json"), path.with_suffix(".xlsx"), tmp_path / "new.xlsx", bad_rate=0.2
    )
    assert new.to_json()["after"]["mean_pd"] == pytest.approx(0.2, rel=1e-3)
    assert "no figure here is held out" in said(new)
    assert xlscore.load(tmp_path / "new.xlsx").id == new.model.id


def test_validation_knows_the_loans_that_a_recalibrated_card_has_seen(renewed):
    assert "recalibrated on loans in this table" in said(xlscore.validate(renewed.model, LATER[:4000]))
    on_training = xlscore.validate(renewed.model, TRAINING)
    assert "not truly held out" in said(on_training)
    assert on_training.to_json()["held_out"]["mean_cost"] == pytest.approx(mean_cost(renewed.model, TRAINING))
    assert "this table" not in said(xlscore.validate(renewed.model, FRESH))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LATER[:18], "at least 10 of each"),
        (lending(4000, 6, slope=-1), "does not rank these loans"),
        (LATER.drop(columns="outcome"), '"outcome"'),
    ],
)
def test_loans_that_cannot_give_pds_are_refused(card, table, message):
    with pytest.raises(xlscore.InputError, match=message):
        xlscore.recalibrate(card, table)


def test_dipol_is_refused():
    with pytest.raises(xlscore.InputError, match="cannot be recalibrated"):
        xlscore.recalibrate(ROOT / "tests/formats/version2/dipol.json", LATER)


def test_a_large_table_gives_the_same_card(card, renewed, tmp_path, monkeypatch):
    LATER.to_parquet(tmp_path / "later.parquet")
    monkeypatch.setattr(large, "MOST_ROWS", 1000)
    result = xlscore.recalibrate(card, tmp_path / "later.parquet", tmp_path / "new.xlsx")
    assert "sample" in said(result)
    assert xlscore.load(tmp_path / "new.xlsx").id == renewed.model.id


def test_the_command_saves_the_new_card_and_a_workbook_keeps_the_old(card, run, tmp_path):
    card.save(tmp_path / "old.json")
    save_workbook(tmp_path / "book.xlsx", Later=LATER[:600].to_dict("list"))
    run("score", "old.json", "book.xlsx", "--in-place")
    assert "is an input" in run("recalibrate", "old.json", "book.xlsx", "--model", "old.json", status=2)
    found = run("recalibrate", "book.xlsx", "book.xlsx", "--in-place", "--model", "new.json", "--json")
    new = xlscore.load("new.json")
    assert (
        (found["before"]["id"], found["after"]["id"])
        == (card.id, new.id)
        == (new.parent, xlscore.load("book.xlsx").id)
    )
    assert json.loads(new.to_text())["record"]["parent"] == card.id
    assert card.id in text_of("book.xlsx", "Previous card")
    assert "cut-off moves" in text_of("book.xlsx", "Recalibration")
    run("score", "book.xlsx", "book.xlsx", "-o", "scored.csv")
    assert [float(row["pd"]) for row in read_csv(tmp_path / "scored.csv")] == pytest.approx(
        new.pd(LATER[:600])
    )


def test_the_cutoff_holds_still_where_nothing_has_changed(renewed):
    assert xlscore.recalibrate(renewed.model, FRESH).model.cutoff == renewed.model.cutoff


def test_better_applicants_are_not_taken_for_booked_loans(card):
    better = lending(6000, 7).assign(income=lambda table: 2.2 * table.income)
    result = xlscore.recalibrate(card, better)
    assert 1 - card.predict(better).mean() < 0.4 * (1 - card.predict(TRAINING).mean())
    assert not result.to_json()["booked"]
