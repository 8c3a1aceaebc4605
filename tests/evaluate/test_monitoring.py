import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import xlscore
from tests.support.loans import loans, text_of
from xlscore.errors import InputError
from xlscore.evaluate.stability import Drift
from xlscore.model.scorecard import ScoreBands

TRAINING = loans(3000)


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(TRAINING, exclude="amount")


def watched(card, columns, **options):
    return xlscore.monitor(card, columns, **options).to_json()


def causes(found):
    return " ".join(cause["text"] for cause in found["causes"])


def shuffled(values):
    return np.random.default_rng(0).permutation(values).tolist()


def dated(columns, months):
    rows = len(columns["id"])
    firsts = [k * months // rows for k in range(rows)]
    return columns | {"opened": [dt.date(2024 + m // 12, m % 12 + 1, 28) for m in firsts]}


def halved(values, start=0):
    return [value and value / 2 if k >= start else value for k, value in enumerate(values)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "amount/300"},
        {"bad_rate": 0.05},
        {"where": "years > 3"},
        {"date": "opened"},
        {"method": "svm"},
    ],
    ids=str,
)
def test_the_training_table_is_green_with_an_index_of_0(options):
    columns = dated(loans(600), 6)
    columns["income"] = halved(columns["income"], 500)
    columns["class"][::7] = [None] * len(columns["class"][::7])
    found = watched(xlscore.fit(columns, label="class", **options), columns)
    assert found["verdict"] == "green"
    assert found["score_psi"] == max(found["characteristic_psi"].values()) == 0


def test_new_loans_of_the_same_population_are_green(card):
    result = xlscore.monitor(card, loans(2000, seed=1))
    assert result.verdict == "green"
    assert result.message.startswith("Green: ")


def test_the_training_table_with_shuffled_outcomes_is_red_for_its_gini(card):
    found = watched(card, TRAINING | {"class": shuffled(TRAINING["class"])})
    assert (found["verdict"], found["score_psi"]) == ("red", 0)
    assert "Gini is" in causes(found)


def test_more_defaults_are_red_even_for_a_card_with_a_bad_rate_of_its_own():
    card, later = xlscore.fit(TRAINING, bad_rate=0.1), loans(2000, seed=1)
    assert "times those expected" in causes(found := watched(card, later))
    assert found["verdict"] == "red"
    assert watched(card, later, bad_rate=0.1)["verdict"] == "green"


def test_gini_and_defaults_by_grade_are_those_of_the_scored_rows():
    card, later = xlscore.fit(TRAINING, grades="A:0.1; B:0.3; C:1"), loans(1500, seed=2)
    found, scored, is_bad = watched(card, later), card.apply(later), np.array(later["class"]) == "bad"
    assert found["gini"] == pytest.approx(2 * roc_auc_score(~is_bad, card.risk_score(later)) - 1)
    both = np.tile(card.risk_score(later), 2)
    promised = roc_auc_score(np.repeat([1, 0], 1500), both, sample_weight=np.r_[1 - scored.pd, scored.pd])
    assert found["expected_gini"] == pytest.approx(2 * promised - 1)
    for band, grade in zip(found["bands"], "ABC", strict=True):
        rows = np.array(scored.grade.tolist()) == grade
        assert (band["name"], band["actual"]) == (f"Grade {grade}", is_bad[rows].sum())
        assert band["expected"] == pytest.approx(scored.pd[rows].sum())


def test_outcomes_of_the_accepted_alone_raise_no_alarm(card):
    later = loans(3000, seed=3)
    later["class"] = np.where(card.pd(later) < 0.2, later["class"], None).tolist()
    found = watched(card, later)
    assert found["gini"] < 0.7 * watched(card, TRAINING)["gini"]
    assert found["verdict"] == "green"


def test_the_points_moved_add_up_to_the_change_of_the_mean_score(card):
    later = loans(2000, seed=1)
    later["income"] = halved(later["income"])
    found = watched(card, later)
    change = card.score(later).mean() - card.score(TRAINING).mean()
    assert sum(row["points_moved"] for rows in found["bins"].values() for row in rows) == pytest.approx(
        change
    )
    assert found["points_moved"]["income"] == pytest.approx(change, rel=0.1)
    assert found["verdict"] == "red"
    assert '"income" has shifted' in causes(found)


def test_a_handful_of_loans_raises_no_alarm_by_chance(card):
    results = [watched(card, loans(25, seed=seed)) for seed in range(1, 21)]
    assert max(found["score_psi"] for found in results) > 0.25
    assert {found["verdict"] for found in results} == {"green"}
    assert "the population and Gini could not be tested" in xlscore.monitor(card, loans(12, seed=1)).message


def test_the_index_that_chance_allows_is_a_quantile_of_chi_square():
    drift = Drift("x", tuple("abcdefghij"), (1.0,) * 10, (1.0,) * 10, noise=0.01)
    assert drift.chance == pytest.approx(0.01 * stats.chi2.isf(stats.norm.sf(3.5), 9), rel=0.02)


def test_whole_weights_give_the_figures_of_repeated_rows(card):
    later = loans(500, seed=4) | {"n": [1, 2, 3, 0, 5] * 100}
    repeated = {
        name: np.repeat(np.array(values, dtype=object), later["n"]).tolist() for name, values in later.items()
    }
    del repeated["id"]  # Or the copies would be the loans of one customer.
    weighted, plain = watched(card, later, weight="n"), watched(card, repeated)
    for key in ("score_psi", "characteristic_psi", "points_moved", "decisions", "gini", "expected_gini"):
        assert weighted[key] == pytest.approx(plain[key])
    assert weighted["defaults"]["expected"] == pytest.approx(plain["defaults"]["expected"])
    assert weighted["rows"] == 400
    assert weighted["realised"]["card"]["standard_error"] > plain["realised"]["card"]["standard_error"]


def test_the_realised_cost_is_that_of_a_validation(card):
    later = loans(500, seed=5) | {"n": [1, 2, 3, 4, 5] * 100}
    options = {"weight": "n", "weight_kind": "sampling", "gain": "0.1*amount", "loss": "amount"}
    realised, held_out = (
        watched(card, later, **options)["realised"],
        xlscore.validate(card, later, **options).to_json(),
    )
    assert realised["card"] == pytest.approx({key: held_out["held_out"][key] for key in realised["card"]})


def test_a_failure_in_the_latest_month_is_red_although_the_whole_hides_it(card, tmp_path):
    later = dated(loans(6000, seed=6), 12)
    later["class"][-500:] = shuffled(later["class"][-500:])
    found = xlscore.monitor(card, later, tmp_path / "watch.xlsx", date="opened").to_json()
    assert [period["period"] for period in found["periods"]] == [f"2024-{month:02}" for month in range(1, 13)]
    assert [period["verdict"] == "red" for period in found["periods"]] == [False] * 11 + [True]
    assert found["verdict"] == "red"
    assert all(
        cause["text"].startswith("in 2024-12, ") for cause in found["causes"] if cause["level"] == "red"
    )
    last = watched(card, {name: values[-500:] for name, values in later.items()})
    assert found["periods"][-1]["gini"] == pytest.approx(last["gini"])
    assert "Performance by period" in text_of(tmp_path / "watch.xlsx", "Monitor")


def test_a_lasting_drift_is_one_cause_with_its_first_month_and_a_miss_of_the_pds_another(card, tmp_path):
    later = dated(loans(6000, seed=6), 12)
    later["years"][-2000:] = [years + 12 for years in later["years"][-2000:]]
    found = xlscore.monitor(card, later, tmp_path / "watch.xlsx", date="opened").to_json()
    by_subject = {cause["subject"]: (cause["since"], cause["remedy"]) for cause in found["causes"]}
    assert len(by_subject) == len(found["causes"])
    assert by_subject['"years"'] == ("2024-09", "investigate")
    assert by_subject["defaults"][1] == "recalibrate"
    assert text_of(tmp_path / "watch.xlsx", "Monitor").count('"years" has') == 1


def test_thin_months_become_quarters_and_months_may_be_numbers(card):
    later = dated(loans(600, seed=7), 12)
    later["month"] = [None, *(100 * day.year + day.month for day in later["opened"][1:])]
    periods = watched(card, later, date="month")["periods"]
    assert [(period["period"], period["rows"]) for period in periods[:2]] == [
        ("2024 Q1", 149),
        ("2024 Q2", 150),
    ]


@pytest.mark.parametrize("option", ["date", "weight", "label"])
def test_a_column_that_was_asked_for_must_be_there(card, option):
    with pytest.raises(InputError, match='no column "absent"'):
        watched(card, TRAINING, **{option: "absent"})


def test_a_date_column_must_hold_dates(card):
    with pytest.raises(InputError, match='"years" holds no dates'):
        watched(card, TRAINING, date="years")


def test_a_missing_cost_column_does_not_hide_the_performance():
    card, later = xlscore.fit(TRAINING, cost="amount"), loans(500, seed=8)
    del later["amount"]
    found = watched(card, later | {"class": shuffled(later["class"])})
    assert (found["verdict"], found["realised"]) == ("red", {})
    assert "no realised cost" in found["warnings"][0]


def test_a_card_without_counts_or_pds_is_measured_against_its_first_period(card, tmp_path):
    sections = [replace(s, good=(0,) * len(s.good), bad=(0,) * len(s.good), rows=None) for s in card.sections]
    bare = replace(card, sections=tuple(sections), curve=None, bands=ScoreBands())
    later = dated(loans(3000, seed=9), 3)
    assert (watched(bare, later)["verdict"], watched(bare, later)["score_psi"]) == ("green", None)
    assert watched(bare, later | {"class": shuffled(later["class"])})["verdict"] == "red"
    later["income"] = halved(later["income"], 2000)
    result = xlscore.monitor(bare, later, tmp_path / "watch.xlsx", date="opened")
    assert [period.verdict for period in result.stability.periods] == ["green", "green", "red"]
    assert "against 2024-01" in text_of(tmp_path / "watch.xlsx", "Monitor")
