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
        (None, [["rejects", "Refused"]], "Use the Fit button"),
        ("forest", None, "Enter one of"),
        (None, [["labell", "Outcome"]], 'Did you mean "label"'),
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


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_no_cell_of_a_card_is_too_long_for_excel_and_nothing_of_it_is_lost(loan_rows, letter):
    header, *rows = loan_rows
    rows = [[*header[:3], "Home " + letter * 300, *header[4:]]] + [
        [*r[:3], letter * 600 + r[3], *r[4:]] for r in rows
    ]
    card = COSTSCORE_FIT(rows, None, [["keep", rows[0][3]]])
    refusal = COSTSCORE_FIT(rows, None, [["label", letter * 400]])
    assert max(len(str(cell).encode("utf-16-le")) for row in card + refusal for cell in row) <= 2 * 255
    assert COSTSCORE(rows, card) == [[score] for score in xlscore.fit(rows, keep=[rows[0][3]]).score(rows)]
    assert COSTSCORE(rows, card, "flags") == [[""]] * 80


def test_weights_grades_and_rules_work_as_in_python(loan_rows):
    options = {"weight": "Stake", "grades": 3, "rule": 'reject if Loan = "L001": Known fraud'}
    card = COSTSCORE_FIT(loan_rows, None, [list(item) for item in options.items()])
    model = xlscore.fit(loan_rows, **options)
    assert COSTSCORE(loan_rows, card, "risk") == [[score] for score in model.risk_score(loan_rows)]
    assert COSTSCORE(loan_rows, card, "reasons")[1][0] == "Known fraud"
    assert COSTSCORE([row[1:] for row in loan_rows], card, "pd") == COSTSCORE(loan_rows, card, "pd")
    grades = [grade for [grade] in COSTSCORE(loan_rows, card, "grade")]
    by_risk = [grade for _, grade in sorted(zip(-model.risk_score(loan_rows), grades, strict=True))]
    assert list(dict.fromkeys(by_risk)) == [grade.name for grade in model.policy.grades]
    with pytest.raises(xlscore.XlscoreError, match="no grades"):
        COSTSCORE(loan_rows, COSTSCORE_FIT(loan_rows), "grade")
