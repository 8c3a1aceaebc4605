"""The worksheet functions, called from Python with lists."""

import copy

import pytest

import xlscore
from tests.support.small_loans import small_loans
from xlscore.host.functions import COSTSCORE, COSTSCORE_FIT, fitted_card
from xlscore.host.ranges import CellRange
from xlscore.options import CARD_METHODS


@pytest.fixture
def loan_rows():
    return small_loans()


@pytest.mark.parametrize("method", [*CARD_METHODS, "auto"])
def test_every_card_method_scores_as_in_python(loan_rows, method):
    card = COSTSCORE_FIT(loan_rows, method, [["cost", "Stake"], ["folds", 2.0]])
    expected = xlscore.fit(loan_rows, method=method, cost="Stake", folds=2).score(loan_rows)
    assert [score for [score] in COSTSCORE(loan_rows, card)] == expected.tolist()
    assert max(len(str(cell)) for row in card for cell in row) <= 255


def test_a_card_is_learned_again_only_when_a_cell_changes(loan_rows):
    def fitted(rows, seed=1.0):
        return fitted_card(CellRange(copy.deepcopy(rows)), None, CellRange([["seed", seed]]))

    assert fitted(loan_rows) is fitted(loan_rows)
    assert fitted(loan_rows) is not fitted(loan_rows[:-1])
    assert fitted(loan_rows) is not fitted(loan_rows, seed=2.0)


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("dipol", None, "DIPOL makes no card"),
        (None, [["method", "dipol"]], "DIPOL makes no card"),
        ("forest", None, "Enter one of"),
        (None, [["lable", "Outcome"]], 'Did you mean "label"'),
        (None, [["Stake"]], "two columns"),
    ],
)
def test_a_fit_says_why_it_cannot(loan_rows, method, settings, cause):
    [[reason]] = COSTSCORE_FIT(loan_rows, method, settings)
    assert cause in reason


def test_an_applicant_scores_the_same_alone_as_in_a_range(loan_rows):
    card = COSTSCORE_FIT(loan_rows)
    header, *rows = loan_rows[:6]
    rows += [
        ["Total", "1-5", " 50 ", "OWN ", None, None],
        ["x", None, None, None, None, None],
        [None] * 6,
        header,
    ]
    together = COSTSCORE([header, *rows], card)
    assert [COSTSCORE([row], card, headers=header)[0] for row in rows] == together
    assert [score == "" for [score] in together] == [False] * 7 + [True, False]


def test_an_unseen_value_is_flagged_and_referred(loan_rows):
    card, rows = (
        COSTSCORE_FIT(loan_rows, None, [["cost", "Stake"]]),
        [["Home", "Income", "Band"], ["boat", 50, "007"]],
    )
    assert (COSTSCORE(rows, card, "decision"), COSTSCORE(rows, card, "flags")) == (
        [["refer"]],
        [["unseen: Home"]],
    )
