from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlscore
from tests.support.loans import loans
from xlscore.model.bins import Blank, Characteristic, Member, Values, ranges
from xlscore.model.scorecard import OddsCurve, Scorecard, Section


def section(name, kind, bins, points):
    return Section(
        Characteristic(name, kind, tuple(bins)), tuple(points), (1,) * len(points), (1,) * len(points)
    )


def card_of(*sections, cutoff=10.5, **more):
    return Scorecard(sections, cutoff, OddsCurve((0, 10), (0, 1)), "pocket", **more)


RATIO = section(
    "ratio",
    "number",
    [*ranges([0.1234, 0.1235]), Values(("-999",)), Values(("3+",)), Blank()],
    [1, 2, 3, 4, 5, 6, 7],
)
HOME = section(
    "home", "category", [Values(("Own",)), Values(("NA", "3")), Values(("007",))], [10, 20, 30, 15]
)
BAND = section("band", "group", [Member("low"), Member("high")], [0, 9, 4])


@pytest.mark.parametrize(
    ("value", "points"),
    [
        (0.1233, 1),
        (0.1234, 2),
        (0.1235, 3),
        ("0.1235", 3),
        (-999, 4),
        ("-999.0", 4),
        ("3+", 5),
        (None, 6),
        ("n/a", 6),
        ("soon", 7),
    ],
)
def test_a_number_falls_in_the_bin_that_is_printed(value, points):
    assert card_of(RATIO).score({"id": [1], "ratio": [value]}).tolist() == [points]
    assert RATIO.labels[:3] == ("below 0.1234", "0.1234 to below 0.1235", "0.1235 or more")


@pytest.mark.parametrize(
    ("value", "points"), [(" OWN ", 10), ("NA", 20), (3.0, 20), ("3", 20), ("007", 30), (7, 15), (None, 15)]
)
def test_a_category_matches_its_spellings_and_nothing_else(value, points):
    assert card_of(HOME).score({"id": [1], "home": [value]}).tolist() == [points]


@pytest.mark.parametrize("line", ["12%", "€ 1 200", "007", "low"])
def test_a_category_that_reads_as_a_number_scores_the_same_alone_in_a_csv_file(tmp_path, line):
    labels = ["12%", "€ 1 200", "007", "low"]
    card = card_of(section("rate", "category", [Values((label,)) for label in labels], [0, 1, 2, 3, 9]))
    (tmp_path / "one.csv").write_text(f"id,rate\n1,{line}\n", encoding="utf-8")
    assert card.score(tmp_path / "one.csv").tolist() == [labels.index(line)]


def test_unseen_values_and_broken_groups_get_neutral_points_a_flag_and_a_referral():
    scored = card_of(HOME, BAND).apply(
        {"home": ["own", "tent", "own", None], "low": [1, 0, 1, 0], "high": [0, 1, 1, 0]}
    )
    assert scored.score.tolist() == [10, 24, 14, 19]
    assert scored.decision.tolist() == ["reject", "refer", "refer", "refer"]
    assert scored.flags.tolist() == ["", "unseen: home", "unseen: band", "unseen: home; band"]


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    card = card_of(HOME, RATIO)
    assert card.score([["extra", "RATIO ", "Home"], [5, 0.5, "own"]]).tolist() == [13]
    with pytest.raises(xlscore.XlscoreError, match='no column "ratio"'):
        card.score({"home": ["own"], "other": [1]})


def test_python_warns_when_the_scores_pass_over_a_row():
    with pytest.warns(xlscore.XlscoreWarning, match="do not line up"):
        assert len(card_of(HOME).score([["id", "home"], [1, "own"], [], [2, "own"]])) == 2


def test_the_referral_band_reaches_as_far_on_both_sides_and_predict_ignores_it():
    card = card_of(
        section("x", "number", ranges(list(range(1, 7))), [*range(7), 0]), cutoff=3.5, refer_band=2
    )
    applicants = {"x": list(range(7))}
    assert card.apply(applicants).decision.tolist() == ["reject"] * 2 + ["refer"] * 4 + ["accept"]
    assert card.predict(applicants).tolist() == [False] * 4 + [True] * 3


@given(
    st.lists(
        st.tuples(st.lists(st.integers(-5, 5), min_size=3, max_size=3), st.integers(0, 2)),
        min_size=1,
        max_size=7,
    )
)
def test_an_older_cards_reasons_are_the_largest_shortfalls_from_the_best(drawn):
    sections = [
        section(f"c{j}", "number", ranges([1, 2]), [*points, min(points)])
        for j, (points, _) in enumerate(drawn)
    ]
    applicant = {f"c{j}": [value] for j, (_, value) in enumerate(drawn)}
    shortfalls = [max(points) - points[value] for points, value in drawn]
    worst = sorted((j for j, short in enumerate(shortfalls) if short), key=lambda j: -shortfalls[j])[:4]

    reasons = [
        reason.tolist()[0]
        for reason in replace(card_of(*sections, cutoff=99.5), version=2).apply(applicant).reasons
    ]
    assert [reason for reason in reasons if reason] == [
        f"c{j}: {sections[j].labels[drawn[j][1]]}" for j in worst
    ]
    assert not any(reason.tolist()[0] for reason in card_of(*sections, cutoff=-99.5).apply(applicant).reasons)


def test_a_card_prints_as_a_table_and_escapes_its_html():
    card = card_of(section("<b>", "category", [Values(("a&b",))], [12, 3]))
    assert "a&b" in str(card)
    assert "10.5" in repr(card)
    assert "&lt;b&gt;" in card._repr_html_()
    assert "<b>" not in card._repr_html_()


def test_the_bayes_card_expects_a_profit_from_those_it_accepts():
    columns = loans(2000)
    card = xlscore.fit(columns, method="bayes", gain="0.2*amount", loss="0.6*amount")
    scored = card.apply(columns)
    assert np.mean((scored.profit > 0) == card.predict(columns)) > 0.95
    assert scored.pd.mean() == pytest.approx(np.mean(np.array(columns["class"]) == "bad"), abs=0.02)
