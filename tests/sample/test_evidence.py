"""Customers, counts and assumed costs, on synthetic loans."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import reading_of
from xlscore.errors import InputError
from xlscore.evaluate.bootstrap import resampled
from xlscore.evaluate.calibration import training_rows
from xlscore.evaluate.ranking import Ranking, gini_gap
from xlscore.sample.rows import Rows
from xlscore.sample.weighing.counts import as_loans
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 5)).round(3)).add_prefix("x")
    return table.assign(bad=(rng.random(count) < 1 / (1 + np.exp(1.5 + table.x0 + table.x1))) * 1)


PEOPLE = people(400)
WHOSE = np.random.default_rng(1).permutation(np.repeat(np.arange(400), 3))
BOOK = (
    PEOPLE.iloc[WHOSE]
    .reset_index(drop=True)
    .assign(amount=np.random.default_rng(2).lognormal(9, 1, 1200).round())
)


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"customer_id": 5000 + WHOSE}, {}),
        ({"customer_id": 5000 + WHOSE}, {"exclude": ["customer_id"]}),
        (
            {"Kunde": [f"K-{k:05}" for k in WHOSE], "loan_id": np.arange(1200)},
            {"exclude": ["kunde", "loan_id"]},
        ),
        ({"household": WHOSE * 0.5}, {"customer": "household"}),
        ({}, {}),
    ],
    ids=["found", "excluded", "text", "named", "no identifier"],
)
def test_a_customers_loans_are_one_family_and_share_a_fold(columns, options):
    sample = reading_of(BOOK.assign(**columns), label="bad", **options).sample
    assert same_partition(sample.family, WHOSE)
    assert pd.Series(sample.folds(5, 0)).groupby(WHOSE).nunique().max() == 1
    assert not {predictor.name for predictor in sample.predictors} & columns.keys()


def test_people_who_share_a_value_by_chance_are_not_one_customer():
    assert reading_of(people(3000).round(2), label="bad").sample.family is None


def rows_of(table, **more):
    ones = np.ones(len(table))
    return Rows(**{"labels": 1 - table.bad.to_numpy(), "cost": ones, "weight": ones, **more})


def test_three_equal_loans_each_are_as_certain_as_one():
    once, thrice = rows_of(PEOPLE), rows_of(BOOK, family=WHOSE)
    assert thrice.standard_error(BOOK.x0.to_numpy()) == pytest.approx(PEOPLE.x0.sem())
    errors = [
        (
            Ranking.of_rows(rows, table.x0.to_numpy()).gini(0.9).standard_error,
            gini_gap(rows, table.x0.to_numpy(), table.x1.to_numpy(), 0.9).standard_error,
        )
        for rows, table in ((once, PEOPLE), (thrice, BOOK))
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.01)


def test_independent_loans_lose_nothing_by_sharing_a_customer():
    table = people(6000)
    alone, shared = rows_of(table), rows_of(table, family=np.arange(6000) // 5)
    errors = [Ranking.of_rows(rows, table.x0.to_numpy()).gini(0.9).standard_error for rows in (alone, shared)]
    assert errors[1] == pytest.approx(errors[0], rel=0.05)


def test_the_bootstrap_draws_whole_customers():
    sample = reading_of(BOOK.assign(customer_id=5000 + WHOSE), label="bad").sample
    drawn = resampled(sample, np.random.default_rng(0))
    loans = pd.DataFrame({name: drawn.table.column(name).numbers for name in ("customer_id", "amount")})
    by_draw = loans.groupby(drawn.family).nunique()
    assert (len(by_draw), set(by_draw.customer_id), set(by_draw.amount)) == (400, {1}, {3})
    assert loans.customer_id.nunique() < 300


def test_a_test_tables_customers_count_once_too():
    card = xlscore.fit(people(1000, seed=5), label="bad")
    once, thrice = (
        xlscore.validate(card, table).to_json()["held_out"]
        for table in (PEOPLE, BOOK.assign(customer_id=5000 + WHOSE))
    )
    for figure in ("gini_error", "standard_error", "error_bound"):
        assert thrice[figure] == pytest.approx(once[figure], rel=0.02)


COARSE = people(4000).pipe(
    lambda t: t.assign(band=(t.x0 * 0.8).round().clip(-2, 2), home=np.where(t.x1 > 0, "a", "b"))
)
COARSE = COARSE[["band", "home", "bad"]].sort_values(["band", "home", "bad"], ignore_index=True)
COUNTS = COARSE.groupby(["band", "home", "bad"]).size().rename("w").reset_index()


def test_a_table_of_counts_gives_the_card_and_the_certainty_of_its_loans():
    counted, listed = (
        fit(open_book(COUNTS), {"label": "bad", "weight": "w"}),
        fit(open_book(COARSE), {"label": "bad"}),
    )
    assert counted.model.score(COUNTS).tolist() == listed.model.score(COUNTS).tolist()
    assert counted.to_json()["held_out"] == listed.to_json()["held_out"]
    assert xlscore.validate(listed.model, COUNTS.iloc[:-2], weight="w").to_json()[
        "held_out"
    ] == pytest.approx(
        xlscore.validate(listed.model, COARSE.iloc[: COUNTS.w[:-2].sum()]).to_json()["held_out"]
    )


def test_counts_past_the_limit_keep_their_proportions_and_their_certainty():
    reading = reading_of(COUNTS, label="bad", weight="w")
    whole, parts = reading.sample, as_loans(reading.loans.sample(), most=500)
    assert len(parts) < 800
    for rows in (whole, parts):
        assert (rows.loans(), rows.mean(~rows.is_good)) == (4000, pytest.approx(COARSE.bad.mean()))
        assert rows.standard_error(1.0 * ~rows.is_good) == pytest.approx(COARSE.bad.sem())


SMALL_NUMBERS = np.random.default_rng(3).integers(1, 6, 400)


@pytest.mark.parametrize(
    ("name", "weights", "options", "loans", "asks"),
    [
        ("freq", np.where(PEOPLE.bad, 1, 10), {}, 400, False),
        ("n", SMALL_NUMBERS + 0.5, {}, 400, False),
        ("sample_weight", SMALL_NUMBERS, {}, 400, False),
        ("count", SMALL_NUMBERS, {}, SMALL_NUMBERS.sum(), False),
        ("w", SMALL_NUMBERS, {}, 400, True),
        ("w", SMALL_NUMBERS, {"weight_kind": "counts"}, SMALL_NUMBERS.sum(), False),
        ("count", SMALL_NUMBERS, {"weight_kind": "sampling"}, 400, False),
    ],
)
def test_sampling_weights_add_no_evidence_and_unclear_ones_draw_a_question(
    name, weights, options, loans, asks
):
    reading = reading_of(PEOPLE.assign(**{name: weights}), label="bad", weight=name, **options)
    assert (reading.sample.loans(), reading.sample.accounts) == (loans, weights.sum())
    assert any("count loans that were really seen" in note.message for note in reading.notes) == asks


def test_a_fraction_is_no_count():
    with pytest.raises(InputError, match=r"row 2: the weight is 1\.5, which is no count"):
        reading_of(PEOPLE.assign(n=1.5), label="bad", weight="n", weight_kind="counts")


@pytest.mark.parametrize(
    ("table", "options", "loss"),
    [
        (PEOPLE, {}, 5),
        (PEOPLE, {"method": "svm", "inputs": "plain"}, 1),
        (PEOPLE, {"gain": 1, "loss": 1}, 1),
        ((PEOPLE > 0) * 1, {}, 1),
        ((PEOPLE > 0) * 1, {"inputs": "guided"}, 5),
    ],
)
def test_without_costs_a_bad_loan_loses_five_gains_unless_the_inputs_are_plain(table, options, loss):
    assert (
        reading_of(table, label="bad", **options).sample.cost.tolist()
        == np.where(table.bad, loss, 1).tolist()
    )
    later = people(500, seed=7) if table is PEOPLE else (people(500, seed=7) > 0) * 1
    baselines = xlscore.validate(xlscore.fit(table, label="bad", **options), later).to_json()["baselines"]
    assert baselines["accept_all"]["mean_cost"] == pytest.approx(loss * later.bad.mean())


def test_the_assumed_costs_are_said_first_and_again_at_the_next_fit(tmp_path):
    PEOPLE.to_csv(tmp_path / "loans.csv", index=False)
    workbook = str(tmp_path / "card.xlsx")
    for arguments in ([str(tmp_path / "loans.csv"), "-o", workbook], [workbook, "--in-place"]):
        output = subprocess.check_output(
            [sys.executable, "-m", "xlscore", "fit", *arguments], encoding="utf-8"
        )
        assert output.startswith("No costs were given, so a bad loan is taken to lose five times")
        assert output.count("No costs were given") == 1
    assert (
        "No costs were given"
        in pd.read_excel(workbook, "Summary", header=None, engine="openpyxl").head(5).to_string()
    )


def test_the_approved_who_took_no_loan_count_as_applicants():
    status = np.where(PEOPLE.bad, "bad", "good")
    approved = pd.concat(
        [PEOPLE.assign(bad=status), people(800, seed=1).assign(bad="not taken up")], ignore_index=True
    )
    options = {"label": "bad", "ignore": "not taken up", "rejects": people(1200, seed=2).drop(columns="bad")}
    door = fit(open_book(approved), options).to_json()["rejects"]
    assert (door["approved_without_outcome"], door["lending_so_far"]["approval_rate"]) == (800, 0.5)
    assert door["lending_so_far"]["bad_rate"] == pytest.approx(PEOPLE.bad.mean(), abs=0.02)


def test_many_categories_of_a_table_of_counts_are_not_free_text():
    towns = np.repeat([f"{first}{second}ton" for first in "abcdef" for second in "klmnop"], 2)
    table = (
        pd.DataFrame({"town": towns, "bad": [0, 1] * 36, "w": np.arange(100, 172)})
        .iloc[1:]
        .reset_index(drop=True)
    )
    assert [item.name for item in reading_of(table, label="bad", weight="w").sample.predictors] == ["town"]


def test_a_card_remembers_how_much_evidence_its_pds_rest_on():
    assert training_rows(xlscore.fit(BOOK.assign(customer_id=5000 + WHOSE), label="bad")) == pytest.approx(
        400, abs=2
    )


def test_a_card_is_cross_validated_again_on_its_table_of_counts():
    fitted = fit(open_book(COUNTS), {"label": "bad", "weight": "w"})
    assert xlscore.validate(fitted.model, COUNTS).to_json()["held_out"] == fitted.to_json()["held_out"]


def test_training_rows_in_a_test_table_are_set_aside(tmp_path):
    new = people(300, seed=9)
    figures = []
    for table in (new, pd.concat([PEOPLE[:250], new])):
        table.to_csv(tmp_path / "test.csv", index=False)
        figures.append(fit(open_book(PEOPLE), {"label": "bad", "test": str(tmp_path / "test.csv")}).to_json())
    assert figures[1]["held_out"] == figures[0]["held_out"]
    assert figures[1]["test_table"]["ledger"]["In the training table too"] == 250
    assert "truly held out" not in str(figures[1]["warnings"])
