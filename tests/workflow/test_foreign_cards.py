"""However a card's table is written, it gives its maker's points or a message that names the cell."""

import csv
import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import loans, save_csv
from xlscore.report.card.grid import card_grid
from xlscore.table.sources.opening import open_book
from xlscore.workflow.importing import import_card

MADE_BY_LIBRARIES = Path(__file__).parent / "foreign_cards"
YEARS = {"years": [2, 4.5, 5, 16, 17, 40]}


def imported(*labels, name="years", **arguments):
    rows = [["Characteristic", "Bin", "Points"], *([name, label, at] for at, label in enumerate(labels))]
    return import_card(open_book(rows), {"cutoff": 0, **arguments})


def scores(card, **columns):
    return card.score({**columns, "id": list(range(len(next(iter(columns.values())))))}).tolist()


@pytest.fixture
def from_text(tmp_path):
    def read(text, **arguments):
        (tmp_path / "card.csv").write_text(text, encoding="utf-8")
        return xlscore.import_card(tmp_path / "card.csv", **{"cutoff": 0, **arguments})

    return read


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("library", ["toad", "scorecardpy"])
def test_a_librarys_card_gives_the_librarys_scores(library, as_frame):
    path, applicants = MADE_BY_LIBRARIES / f"{library}.csv", pd.read_csv(MADE_BY_LIBRARIES / "applicants.csv")
    table = pd.read_csv(path, keep_default_na=False).iloc[:, -3:] if as_frame else path
    scored = xlscore.import_card(table, cutoff=450).apply(applicants)
    np.testing.assert_allclose(scored.score, applicants[library], rtol=0, atol=1e-7)
    assert "refer" not in scored.decision.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("style", ["summary", "detailed"])
def test_an_optbinning_card_with_awkward_categories_gives_optbinnings_scores(style, tmp_path):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    rng, rows = np.random.default_rng(0), 2000
    jobs, ratio = (
        rng.choice(["O'Neil", "a, b", "1-5", "x y", "< 1 year"], rows),
        rng.normal(size=rows).round(3),
    )
    table = pd.DataFrame({"ratio": ratio, "job": jobs, "zone": rng.integers(0, 5, rows)})
    is_bad = (rng.random(rows) < 0.3 + 0.1 * ratio + 0.2 * (jobs == "a, b") + 0.04 * table.zone).astype(int)
    table.loc[:99, "ratio"], table.loc[100:199, "ratio"], table.loc[200:299, "ratio"] = -9, -8, np.nan
    codes = {"ratio": {"special_codes": {"no file": [-9], "refused": [-8]}}}
    process = BinningProcess(
        list(table), categorical_variables=["job", "zone"], max_n_bins=3, binning_fit_params=codes
    )
    theirs = Scorecard(process, LogisticRegression())
    theirs.fit(table, is_bad, metric_special="empirical", metric_missing="empirical", show_digits=8)
    theirs.table(style).to_csv(tmp_path / "card.csv")
    card = import_card(open_book(tmp_path / "card.csv"), {"cutoff": 0, "special": {"ratio": "-9; -8"}}).model
    np.testing.assert_allclose(card.score(table), theirs.score(table), rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    "labels",
    [
        ("years:<5", "years:5-16", "years:17+"),
        ("Years < 5", "years >= 5 and years < 17", "years >= 17"),
        ("YEARS< 5", "5<= YEARS< 17", "17<= YEARS"),
        ("x < 5", "17 > x >= 5", "x ≥ 17"),
        ("years in (-∞, 5)", "years in [5; 17[", "years in [17, ∞)"),
        ("low -< 5", "5 -< 17", "17 - high"),
        ("~5", "5~17", "17~"),
        ("[0 - 5)", "[5 - 17)", "[17, )"),
        ("01: <5", "02: 5 to 16", "03: 17 plus"),
        ("a. under 5", "b. 5 thru 16", "c. 17 & over"),
        ("less than 5", "at least 5 but less than 17", "greater than or equal to 17"),
        ("under 5 yrs", "5 years to 16 years", "17+ years"),
        ("0 to 4 (years)", "between 5 and 16", "17 or more years"),
        ("up to 5", "5 – 17", "from 17"),
        ("[0, 5]", "[5, 17]", "[17, 99]"),
        ("[-Inf,5)", "[5,17)", "[17,Inf]"),
    ],
    ids=lambda labels: labels[1],
)
def test_ranges_however_they_are_spelled(labels):
    assert scores(imported(*labels).model, **YEARS) == [0, 0, 1, 1, 2, 2]


def test_a_shared_edge_goes_in_the_bin_above_with_a_note_unless_a_sign_claims_it():
    result = imported("0-5", "5-17", "17-99")
    assert scores(result.model, **YEARS) == [0, 0, 1, 1, 2, 2]
    assert "A value there goes in the bin above" in str(result.notes[0])
    result = imported("<=5", "5-17", ">17")
    assert scores(result.model, **YEARS) == [0, 0, 0, 1, 1, 2]
    assert "A value there goes in the bin below" in str(result.notes[0])


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("variable,min,max,points\nyears,,5,1\nyears,5,17,2\nyears,17,,3", [1, 1, 2, 2, 3, 3]),
        ("Feature,From,To,Score\nyears,0,4,1\n,5,16,2\n,17,999,3", [1, 1, 2, 2, 3, 3]),
        (
            "name,lower_bound,upper_bound,pts\nyears,-inf,5,1\nyears,5,17,2\nyears,17,inf,3",
            [1, 1, 2, 2, 3, 3],
        ),
        (
            "name;Lower limit;Upper limit;Points\nyears;NA;4,5;1\nyears;4,5;17;2\nyears;17;NA;3",
            [1, 2, 2, 2, 3, 3],
        ),
        ("name,Min (exclusive),Max,points\nyears,,5,1\nyears,5,17,2\nyears,17,,3", [1, 1, 1, 2, 2, 3]),
        ("name,Min,Max (inclusive),points\nyears,,5,1\nyears,5,17,2\nyears,17,,3", [1, 1, 1, 2, 2, 3]),
        (
            "name,band,from,below,points\nyears,new,,5,1\nyears,known,5,17,2\nyears,old,17,,3",
            [1, 1, 2, 2, 3, 3],
        ),
        ("variable,from,points\nyears,0,1\nyears,17,3\nyears,5,2", [1, 1, 2, 2, 3, 3]),
        ("variable,up to,points\nyears,5,1\nyears,17,2\nyears,,3", [1, 1, 1, 2, 2, 3]),
        ("variable,below,points\nyears,5,1\nyears,17,2\nyears,,3", [1, 1, 2, 2, 3, 3]),
        ("Attribute,Points\nyears,\n<5,1\n5-16,2\n17+,3\nTotal,6", [1, 1, 2, 2, 3, 3]),
    ],
)
def test_other_layouts(text, points, from_text):
    assert scores(from_text(text), **YEARS) == points


def test_limits_beside_categories_and_blanks(from_text):
    card = from_text(
        "variable,min,max,value,points\nyears,,5,,1\nyears,5,,,2\nyears,,,Missing,4\nhome,,,own,10\nhome,rent,,,20"
    )
    assert scores(card, years=[1, 5, None], home=["own", "rent", "own"]) == [11, 22, 14]


def test_a_range_that_holds_its_upper_end_is_printed_as_it_was_written():
    card = imported("0", "(0, 2.5]", "(2.5, 1000)", "[1000, 2000]", ">2000").model
    printed = ("0 or less", "over 0 to 2.5", "over 2.5 to below 1,000", "1,000 to 2,000", "over 2,000")
    assert card.sections[0].labels[:-1] == printed
    assert scores(imported(*printed).model, years=[0, 2.5, 2.6, 1000, 2000, 2000.1]) == [0, 1, 2, 3, 3, 4]


def test_not_applicable_among_categories_takes_that_word_and_blanks_without_a_row():
    assert scores(imported("years = 'yes'", "N/A").model, years=["yes", "N/A", None]) == [0, 1, 1]
    assert scores(imported("yes", "N/A", "years is null").model, years=["yes", "N/A", None]) == [0, 1, 2]


def test_a_day_is_in_a_range_with_all_its_hours():
    card = imported("<= 2020-01-01", "after 2020-01-01").model
    assert scores(card, years=[dt.datetime(2020, 1, 1, 18), dt.datetime(2020, 1, 2)]) == [0, 1]


def test_dates_as_edges():
    card = imported("before 2020-01-01", "2020-01-01 to 2020-12-31", "2021-01-01 or later").model
    days = [dt.date(2019, 12, 31), dt.date(2020, 1, 1), dt.date(2020, 12, 31), dt.date(2021, 1, 1)]
    assert scores(card, years=days) == [0, 1, 1, 2]


@pytest.mark.parametrize(
    "joined", ["<5 or missing", "Missing, <5", "years< 5, _MISSING_", "below 5, or blank"]
)
def test_a_range_may_take_the_blanks(joined):
    assert scores(imported("5+", joined).model, years=[None, 1, 5]) == [1, 1, 0]


@pytest.mark.parametrize(
    "labels",
    [
        ("<5", "5 bis 16", "17+"),
        ("unter 5", "ab 5"),
        ("4歳以下", "5歳以上"),
        ("5세 미만", "5세 이상"),
        ("0_5", "5_17"),
        ("0/4", "5/16"),
        ("<5", "5-1x", "17+"),
        ("<> 5", "5"),
        ("[0|5)", "[5|17)"),
        ("<5", "5 onwards"),
        ("[-inf ~ 5)", "5 and up"),
    ],
    ids=str,
)
def test_what_looks_like_a_range_and_is_not_understood_is_an_error(labels):
    with pytest.raises(xlscore.InputError, match=r"!B[23]: .* looks like a range"):
        imported(*labels)


def test_codes_with_digits_and_quoted_ranges_are_categories():
    card = imported("A11, A-2", '"5 bis 16"', "2 bedrooms", "years=B7", "missing papers").model
    assert scores(card, years=["A-2", "5 bis 16", "2 bedrooms", "B7", "missing papers"]) == [0, 1, 2, 3, 4]


def test_ranges_in_two_units_are_refused_and_one_unit_is_remembered():
    with pytest.raises(xlscore.InputError, match="both month and years"):
        imported("under 1 month", "1-2 years", "3+ years")
    assert scores(imported("under 36 months", "36+ months").model, years=["24 months", "60 months"]) == [0, 1]


def test_bins_that_no_loan_matches_are_refused():
    with pytest.raises(xlscore.InputError, match='no loan falls in a bin of "years"'):
        imported("few", "many", data=loans(200))


def test_a_cutoff_found_without_costs_does_not_accept_a_bad_rate_of_a_third():
    outcomes = ["bad", "good", "good"] * 40 + ["bad", *["good"] * 19] * 6
    data = {"years": [1] * 120 + [9] * 120, "class": outcomes}
    card = imported("<5", "5+", data=data, cutoff=None).model
    assert card.predict({"years": [1, 9]}).tolist() == [False, True]


def test_percentages_follow_the_scale_of_the_loans():
    data = {"use": list(range(100)), "class": ["good", "good", "bad"] * 10 + ["bad", "good"] * 35}
    card = imported("30%+", "<30%", name="use", data=data, bad="bad").model
    assert scores(card, use=[29, 30]) == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "Characteristic;Bin;Points\nx;<1.500;10,5\nx;1.500+;1.200",
        'Characteristic,Bin,Points\nx,"<1,500",10.5\nx,"1,500+","1,200"',
        "Characteristic\tBin\tPoints\nx\t<1.499,5\t10,500\nx\t1.499,5+\t1.200",
        'Characteristic,Bin,Points\nx,"[-inf,1499.5)","10,5"\nx,"[1499.5,inf)",1200',
    ],
)
def test_one_clear_number_settles_the_decimal_mark(text, from_text):
    assert scores(from_text(text), x=[1499, 1500]) == [10.5, 1200]


@pytest.mark.parametrize("rows", ["x;<1500;10\nx;1500+;1.200", "x;<1.500;10\nx;1.500+;1200"])
def test_an_unclear_decimal_mark_is_asked_for(rows, from_text):
    text = f"Characteristic;Bin;Points\n{rows}"
    with pytest.raises(xlscore.InputError, match=r'"1\.[25]00" could be .* option decimal'):
        from_text(text)
    assert scores(from_text(text, decimal=","), x=[1499, 1500]) == [10, 1200]


def test_a_card_past_the_limit_of_bins_is_refused():
    with pytest.raises(xlscore.InputError, match="10,001 bins, and the limit is 10,000"):
        imported(*(f"c{number}" for number in range(10_001)))


@pytest.fixture(scope="module")
def ours():
    options = {"groups": {"housing": "own, free; rent"}, "rule": "reject if years > 28", "refer_band": 2}
    return xlscore.fit(loans(), gain=1, loss=5, **options)


@pytest.mark.parametrize("width", [None, 3], ids=["whole", "its first three columns"])
def test_our_own_card_saved_as_text_decides_the_same(ours, width, tmp_path):
    with (tmp_path / "card.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(row[:width] for row in card_grid(ours))
    again, before = xlscore.import_card(tmp_path / "card.csv").apply(loans()), ours.apply(loans())
    assert again.score.tolist() == before.score.tolist()
    assert again.decision.tolist() == before.decision.tolist()


def test_our_own_card_takes_a_new_cutoff_and_new_loans(ours):
    later = loans(seed=1)
    card = xlscore.import_card(card_grid(ours), cutoff=ours.cutoff + 5, data=later)
    assert (card.cutoff, card.policy.rules) == (ours.cutoff + 5, ours.policy.rules)
    assert card.score(later).tolist() == ours.score(later).tolist()
    assert card.pd(later).mean() == pytest.approx(np.mean(np.array(later["class"]) == "bad"), abs=0.01)


@pytest.mark.slow
def test_the_scorecard_sheet_of_a_fit_is_found_and_imported_whole(tmp_path, run):
    save_csv(tmp_path / "loans.csv", loans())
    run("fit", "loans.csv", "--folds", 2, "-o", "out.xlsx")
    run("import", "out.xlsx", "-o", "again.json")
    assert xlscore.load("again.json") == xlscore.load("out.xlsx")
