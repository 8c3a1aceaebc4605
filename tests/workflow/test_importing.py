"""Cards made elsewhere score as their makers meant, and can be used like our own."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import loans, read_csv
from tests.support.reference import reference
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card
from xlscore.table.sources.opening import open_book
from xlscore.workflow.importing import import_card

TYPED = """Characteristic,Bin,Points
years,<5,10
,5-14,20.5
,15+,31
income,"under 2,000",0
,"2,000 to 3,999",25
,"4,000 or more",50
,Missing,12
housing,"own, free",30
,rent,5
Base points,,100
Cut-off,,165
"""


def imported(*rows, **arguments):
    book = open_book([["Characteristic", "Bin", "Points"], *map(list, rows)])
    return import_card(book, {"cutoff": 0, **arguments}).model


def scores(card, values):
    return card.score({"x": values, "id": list(range(len(values)))}).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("style", ["summary", "detailed"])
def test_an_optbinning_card_of_hmeq_gives_optbinnings_scores(style, tmp_path, run):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    applicants = pd.read_csv(hmeq := reference("data/hmeq.csv"))
    is_bad = applicants.pop("BAD")
    process = BinningProcess(list(applicants), categorical_variables=["REASON", "JOB"], special_codes=[0])
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    theirs = Scorecard(
        process, LogisticRegression(), scaling_method="pdo_odds", scaling_method_params=scaling
    )
    theirs.fit(applicants, is_bad, metric_special="empirical", metric_missing="empirical", show_digits=8)
    theirs.table(style).to_csv(table := tmp_path / "card.csv")

    codes = [flag for name in applicants.select_dtypes("number") for flag in ("--special", f"{name}:0")]
    run("import", table, "--cutoff", "530", *codes, "-o", tmp_path / "card.xlsx")
    run("score", tmp_path / "card.xlsx", hmeq, "-o", tmp_path / "scored.csv")
    ours = [float(row["score"]) for row in read_csv(tmp_path / "scored.csv")]
    np.testing.assert_allclose(ours, theirs.score(applicants), rtol=0, atol=1e-8)


def test_scorecardpys_joined_bins_special_values_and_base_points():
    card = imported(
        ("basepoints", None, 449.0),
        ("x", "-999.0", -7.0),
        ("x", "[-inf,2.5)%,%missing", -20.0),
        ("x", "[2.5,inf)", 11.0),
        ("job", "1-5%,%own, outright", 4.0),
        ("job", "missing", 1.0),
        ("job", "Other", -3.0),
    )
    applicants = {"x": [-999, None, 2.5, 2.4], "job": ["1-5", "own, outright", None, "Other"]}
    assert card.score(applicants).tolist() == [446, 433, 461, 426]


@pytest.mark.parametrize(
    "listed", ["['a b' 'c']", "['a b', 'c']", "[a b, c]", "['a b', 'c']\nCategories (3, str): ['d']"]
)
def test_a_list_as_numpy_or_pandas_prints_it(listed):
    card = imported(("x", listed, 1), ("x", "['d']", 2), ("x", "Special", 9), ("x", "Missing", 3))
    assert scores(card, ["c", "a b", "d", None]) == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("labels", "first_of_second", "first_of_third"),
    [
        (("<25", "25-39", "40+"), 25, 40),
        (("under 25 years", "25 – 39 years", "40 years and over"), 25, 40),
        (("≤24", "25 to 39", ">=40"), 25, 40),
        (("<= 25", "(25, 40]", "> 40"), 25.001, 40.001),
        (("below 25", "25 <= age < 40", "40 or more"), 25, 40),
        (("up to 0.99", "1.00-2.49", "2.50+"), 1, 2.5),
        (("<10%", "10-19%", "20%+"), 0.1, 0.2),
        (("<$10k", "$10,000 - $19,999", "20k+"), 10_000, 20_000),
        (("< -5", "-5 to -1", "0+"), -5, 0),
        ((0, 1, "2+"), 1, 2),
        (("<1", "1, 2", ">2"), 1, 2.001),
    ],
)
def test_typed_ranges_part_where_they_say(labels, first_of_second, first_of_third):
    card = imported(*reversed([("x", label, points) for points, label in enumerate(labels)]))
    below = [first - 0.001 for first in (first_of_second, first_of_third)]
    assert scores(card, [below[0], first_of_second, below[1], first_of_third]) == [0, 1, 1, 2]


def test_a_code_keeps_its_points_and_a_number_beyond_the_ends_is_referred():
    card = imported(("x", -1, 7), ("x", "18-24", 1), ("x", "25-99", 2))
    scored = card.apply({"x": [-1, 18, 99, 17, 100]})
    assert scored.score[:3].tolist() == [7, 1, 2]
    assert scored.decision.tolist() == ["accept"] * 3 + ["refer"] * 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("<25", "26-39", "40+"), 'B3: there is a gap between "<25" in row 2 and "26-39"'),
        (("<25", "25-41", "40+"), 'B4: "25-41" in row 3 and "40+" of "x" overlap'),
        (("<25", "25-39", "39"), "B4: .* overlap"),
        (("[0, 25)", "(25, 40)"), "B3: there is a gap"),
        (("<25", "39-25"), "B3: the range .* holds no number"),
        (("own, rent", "Rent"), 'B3: "Rent" of "x" overlaps with row 2'),
        (("<25", "25+", "Missing", "(blank)"), "B5: .* overlaps with row 4"),
        (("['a' ... 'z']", "['b']"), "B2: this list was cut short"),
    ],
)
def test_gaps_and_overlaps_are_named_with_their_cell(labels, message):
    with pytest.raises(xlscore.XlscoreError, match=message.replace("+", r"\+")):
        imported(*(("x", label, 1) for label in labels))


def test_a_card_needs_a_cutoff_and_may_accept_from_it():
    rows = [("x", "<1", 5), ("x", "1+", 6)]
    with pytest.raises(xlscore.XlscoreError, match="no cut-off"):
        imported(*rows, cutoff=None)
    for row, accepted in (("Cut-off", None, 6), False), (("Cut-off", ">= 6", None), True):
        assert imported(*rows, row, cutoff=None).predict({"x": [0, 1]}).tolist() == [False, accepted]


def test_loans_tell_bands_that_are_categories_from_ranges():
    data = {"x": ["1-5", "6-10"] * 20, "class": ["bad", "good", "good", "good", "bad"] * 8}
    data["class"][0:10] = ["bad", "good"] * 5
    assert scores(imported(("x", "1-5", 1), ("x", "6-10", 2), data=data), ["6-10", "1-5"]) == [2, 1]


@pytest.mark.slow
@pytest.mark.parametrize("with_loans", [False, True])
def test_a_typed_card_is_scored_validated_monitored_and_exported(with_loans, tmp_path, run):
    (tmp_path / "typed.csv").write_text(TYPED, encoding="utf-8")
    (table := pd.DataFrame(loans())).to_csv("loans.csv", index=False)
    by_hand = (
        100
        + np.select([table.years < 5, table.years < 15], [10, 20.5], 31)
        + np.select([table.income.isna(), table.income < 2000, table.income < 4000], [12, 0, 25], 50)
        + np.where(table.housing == "rent", 5, 30)
    )
    run("import", "typed.csv", "-o", "card.json", *["--data", "loans.csv"] * with_loans)
    card = xlscore.load("card.json")
    assert card.score(table).tolist() == by_hand.tolist()
    if with_loans:
        assert card.pd(table).mean() == pytest.approx((table["class"] == "bad").mean(), abs=0.01)

    held_out = run("validate", "card.json", "loans.csv", "--json")["held_out"]
    assert held_out["error_rate"] == pytest.approx(np.mean((by_hand > 165) != (table["class"] == "good")))
    assert run("monitor", "card.json", "loans.csv", "--json")["verdict"] in ("green", "amber")
    table.to_sql("applicants", database := sqlite3.connect(":memory:"))
    assert (
        pd.read_sql(run("export", "card.json", "--to", "sql"), database)["score"].tolist() == by_hand.tolist()
    )


@pytest.mark.parametrize(
    ("typed", "decision"), [("All other", "reject"), ("Other", "reject"), ('"Other"', "refer")]
)
def test_a_catch_all_is_an_answer_with_its_points_and_its_reason(typed, decision, tmp_path):
    rows = [["Characteristic", "Bin", "Points"], ["x", "own", 30], ["x", "rent", 15], ["x", typed, 12]]
    result = import_card(open_book(rows), {"cutoff": 20})
    scored = result.model.apply({"x": ["own", "boat", "other"]})
    assert scored.score.tolist() == [30, 12, 12]
    assert scored.decision.tolist() == ["accept", decision, "reject"]
    assert ("x: other" in result.model.reasons.texts) == (decision == "reject")
    assert any("is read as any value" in note.message for note in result.notes) == (typed == "Other")
    result.model.save(tmp_path / "card.json")
    assert xlscore.load(tmp_path / "card.json") == result.model == read_card(card_grid(result.model))


@pytest.mark.parametrize(
    ("name", "bins", "warning"),
    [
        ("Gender", {"1": 10, "2": 20}, "protected attribute (sex)"),
        ("x7", {"single": 10, "married": 20}, "protected attribute (marital status)"),
        ("Gender", {"M": 10, "F": 10}, ""),
        ("Age", {"<25": 5, "25-49": 30, "50+": 20}, "Regulation B"),
        ("Age", {"<25": 5, "25-49": 30, "50-61": 20, "62+": 30}, ""),
        ("Alter", {"young": 5, "middle": 30, "senior": 20}, "Regulation B"),
        ("year_of_birth", {"<1960": 5, "1960+": 30}, "Regulation B"),
        ("account_age", {"<25": 30, "25+": 5}, ""),
    ],
)
def test_points_that_a_learned_card_could_not_give_are_named(name, bins, warning):
    book = open_book([["Characteristic", "Bin", "Points"], *([name, *row] for row in bins.items())])
    warnings = [str(note) for note in import_card(book, {"cutoff": 15}).notes if note.level == "warning"]
    assert len(warnings) == bool(warning) and warning in "".join(warnings)


def test_a_table_of_counts_gives_the_pds_of_its_loans():
    counts = pd.DataFrame({"x": [*"aabbcc"], "bad": [1, 0] * 3, "n": [400, 1600, 300, 2700, 40, 1960]})
    rows = [("x", "a", 0), ("x", "b", 10), ("x", "c", 30)]
    by_counts = imported(*rows, data=counts, label="bad", weight="n", cutoff=None)
    by_loans = imported(
        *rows, data=counts.loc[counts.index.repeat(counts.n), ["x", "bad"]], label="bad", cutoff=None
    )
    assert by_counts.pd(counts) == pytest.approx(by_loans.pd(counts))
    assert (by_counts.sections, by_counts.cutoff) == (by_loans.sections, by_loans.cutoff)


def test_an_imported_card_reads_dates_as_its_loans_wrote_them():
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(400), "D")
    past = {"x": days.strftime("%d/%m/%Y"), "bad": (np.arange(400) % 10 < 1 + 3 * (days > "2023-04-01")) * 1}
    card = imported(("x", "<2023-04-01", 10), ("x", ">=2023-04-01", 0), data=past, label="bad", horizon=0)
    assert scores(card, ["02/05/2023", "05/02/2023"]) == [0, 10]
