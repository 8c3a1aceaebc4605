"""Rules, grades and reasons, against what a credit officer would work out by hand."""

from dataclasses import replace

import numpy as np
import pytest

import xlscore
from tests.support.deployment import category, number
from tests.support.loans import loans
from tests.support.policies import policy_case
from xlscore.errors import Place
from xlscore.model.bins import Blank, Values
from xlscore.model.decision import DEAL_REASON, Grade, Policy, Rule
from xlscore.model.grading import found_grades
from xlscore.model.load import model_from_text
from xlscore.model.scorecard import OddsCurve, Scorecard, Section
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card


def section(item, points, **more):
    return Section(item, points, (1,) * len(points), (1,) * len(points), **more)


def card_of(*sections, cutoff, **policy):
    return Scorecard(sections, cutoff, OddsCurve((0, 10), (0, 1)), "bayes", policy=Policy(**policy))


def reasons_of(scored):
    return [[text for text in row if text] for row in zip(*(x.tolist() for x in scored.reasons), strict=True)]


ARREARS = section(
    replace(number("arrears", [1, 3], Values(("-9",)), Blank()), is_whole=True), (20, 8, 0, 25, 30, 40)
)
TERM = section(number("term", [24]), (5, 25, 15), deal_points=(-15, 25, 5))
HOME = section(category("home", "own", Values(("rent", "boat"), with_blank=True)), (10, 0, 5))


def test_reasons_are_measured_from_the_average_applicant():
    """The averages are 17 and 1. Most people rent, so that is the lesser reason, though it is 10 short of the best."""
    arrears = replace(ARREARS, good=(70, 10, 10, 4, 4, 0), bad=(0, 0, 2, 0, 0, 0))
    home = replace(HOME, good=(10, 80, 0), bad=(0, 10, 0))
    assert [x.baselines(from_average=True)[0] for x in (arrears, home)] == [17, 1]
    applicants = {"arrears": [2, 0, 0, -9], "home": ["rent", "rent", "own", "own"]}
    assert reasons_of(card_of(arrears, home, cutoff=99.5).apply(applicants)) == [
        ["arrears: 1 to 2", "home: rent"],
        ["home: rent"],
        [],
        [],
    ]


def test_someone_who_is_refused_above_the_average_gets_the_answer_furthest_from_the_best():
    first, second = (
        Section(number(name, [1, 2]), points, (80, 10, 10, 0), (0, 0, 0, 0))
        for name, points in (("a", (0, 8, 10, 0)), ("b", (0, 5, 10, 0)))
    )
    scored = card_of(first, second, cutoff=15.5).apply({"a": [1, 0], "b": [1, 1]})
    assert reasons_of(scored) == [["b: 1 to below 2"], ["a: below 1"]]


def test_an_older_cards_reasons_are_measured_from_the_best_stated_answer():
    applicants = {"arrears": [0, 2, 5, -9], "home": ["boat", "own", None, "rent"]}
    assert reasons_of(replace(card_of(ARREARS, HOME, cutoff=99.5), version=2).apply(applicants)) == [
        ["home: boat"],
        ["arrears: 1 to 2"],
        ["arrears: 3 or more", "home: not given"],
        ["home: rent"],
    ]


def test_the_analysts_words_are_not_said_of_a_blank():
    card = card_of(replace(HOME, reason="Not a home owner"), cutoff=99.5)
    assert reasons_of(card.apply({"id": [1, 2], "home": ["rent", None]})) == [
        ["Not a home owner"],
        ["home: not given"],
    ]


def test_a_refusal_is_put_down_to_the_deal_only_if_the_usual_deal_would_have_passed():
    card = card_of(
        replace(ARREARS, good=(99, 0, 0, 0, 0, 0), bad=(0, 0, 1, 0, 0, 0)), TERM, cutoff=35.5, usual_deal=5
    )
    scored = card.apply({"arrears": [0, 5, 5, 0], "term": [12, 12, 60, 60]})
    assert scored.score.tolist() == [25, 5, 25, 45]
    assert scored.risk_score.tolist() == [40, 20, 0, 20]
    assert scored.pd.tolist() == pytest.approx(1 / (1 + np.exp([4, 2, 0, 2])))
    assert reasons_of(scored) == [[DEAL_REASON], ["arrears: 3 or more"], ["arrears: 3 or more"], []]


def test_a_knock_out_goes_before_a_referral_and_both_before_the_score():
    rules = tuple(map(Rule.parse, ["refer if amount > 900: Large", "Reject if age < 18: Too young: by law"]))
    card = card_of(HOME, cutoff=5.5, rules=rules)
    applicants = {
        "home": ["own", "own", "rent", "own", "castle", "own", "own"],
        "age": [30, 17, 17, 30, 17, None, "young"],
        "amount": [1, 1000, 1, 1000, 1, 1, 1],
    }
    scored = card.apply(applicants)
    assert scored.decision.tolist() == ["accept", "reject", "reject", "refer", "reject", "refer", "refer"]
    young = "Too young: by law"
    assert reasons_of(scored) == [[], [young], [young, "home: rent"], ["Large"], [young], [], []]
    assert scored.flags.tolist()[-1] == "unseen: age"
    assert card.predict({"home": applicants["home"]}).tolist() == [True, True, False, True, False, True, True]
    with pytest.raises(xlscore.InputError, match='"amount", "age"'):
        card.apply({"home": ["own"]})


@pytest.mark.parametrize(
    ("text", "condition", "reason"),
    [
        ('refer if job = "a: b": Odd job', 'job = "a: b"', "Odd job"),
        ("reject if [a:b] < 18:21 is the limit", "[a:b] < 18", "21 is the limit"),
        ("reject if age < 18: Applicant's age isn't 18", "age < 18", "Applicant's age isn't 18"),
        ("reject if age < 18", "age < 18", "Policy: age < 18"),
    ],
)
def test_a_rules_reason_follows_the_first_colon_outside_its_condition(text, condition, reason):
    assert Rule.parse(text) == Rule(text.split()[0], condition, reason)


@pytest.mark.parametrize(
    "text", ["decline if age < 18: x", "age < 18", "reject if : x", "reject if age <: x"]
)
def test_a_malformed_rule_is_refused(text):
    with pytest.raises(xlscore.InputError, match="rule"):
        Rule.parse(text)


def test_a_pd_on_a_limit_has_that_grade():
    card = card_of(HOME, cutoff=5.5, grades=(Grade("A", 0.3), Grade("B", 0.5), Grade("C", 1)))
    assert card.apply({"home": ["own", "rent"]}).grade.tolist() == ["A", "B"]


@pytest.mark.parametrize("count", [2, 5, 10, 30])
def test_found_grades_rise_and_none_is_nearly_empty(count):
    pd = 1 / (1 + np.exp(np.random.default_rng(0).gumbel(2, 0.8, 20_000)))
    grades = found_grades(pd, np.ones(len(pd)), count)
    shares = np.bincount(Policy(grades).grade_codes(pd)) / len(pd)
    assert len(grades) == count
    assert grades[-1].highest_pd == 1
    assert 0.1 / count < shares.min() <= shares.max() < 2.5 / count


@pytest.mark.parametrize("seed", range(3))
def test_a_card_with_all_that_it_can_hold_is_the_same_after_json_and_its_range(seed):
    card = policy_case(seed)[0]
    assert model_from_text(card.to_text(), Place("card.json")) == card
    assert read_card(card_grid(card)) == card


def test_no_applicant_of_a_fitted_card_gets_a_reason_on_which_they_hold_the_best_answer():
    columns = loans(1500)
    card = xlscore.fit(
        columns, gain="0.2*amount", loss="0.6*amount", grades=4, rule="refer if amount > 9000: Large"
    )
    scored = card.apply(columns)
    assert len(set(scored.grade.tolist())) == 4
    given = 0
    for j, own in enumerate(card.sections):
        for row, reasons in enumerate(reasons_of(scored)):
            if any(reason.startswith(f"{own.name}:") for reason in reasons):
                given += 1
                for points in (own.points, own.risk_points):
                    assert points[scored.bins[row, j]] < max(points[:-1])
    assert given > 100
