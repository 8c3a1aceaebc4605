"""The strategy, grades, rules and incumbent, against deciding row by row, SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.support.loans import loans, reading_of
from xlscore.errors import InputError
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.grades import binomial_tail, grade_figures, rule_figures
from xlscore.evaluate.policy.incumbent import against_incumbent
from xlscore.evaluate.policy.strategy import Strategy, levels
from xlscore.model.decision import Grade, Policy, Rule
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit

COSTS = {"gain": "0.2*amount", "loss": "amount"}
LOANS = loans(1000)
IS_GOOD, AMOUNT = np.array(LOANS["class"]) == "good", np.array(LOANS["amount"])
EARNED = np.where(IS_GOOD, 0.2, -1) * AMOUNT
RNG = np.random.default_rng(0)
SCORE, OLD = RNG.normal(1.5 * IS_GOOD), RNG.normal(0.7 * IS_GOOD)
WEIGHT = RNG.integers(1, 6, 1000)


def held_out(pd=None, **columns):
    options = {"weight": "w"} if "w" in columns else {}
    table = {name: values.tolist() for name, values in columns.items()} | LOANS
    sample = reading_of(table, label="class", **COSTS, **options).sample
    return HeldOut(sample, "", (SCORE > 1).astype(np.int8), SCORE, SCORE, pd)


def incumbent(old, **columns):
    return against_incumbent(held_out(old=old, **columns), "old", 0.9)[0]


def test_the_strategy_equals_deciding_each_account():
    rows = held_out(w=WEIGHT).sample
    score, is_good, amount, earned = (
        np.repeat(values, WEIGHT) for values in (SCORE, IS_GOOD, AMOUNT, EARNED)
    )
    found = Strategy.of(rows, SCORE, levels(rows, SCORE, 50), AMOUNT)
    accepted = score > found.cutoffs[:, None]
    assert found.approval_rate == pytest.approx(np.linspace(1, 0, 51), abs=0.002)
    assert found.accepted == pytest.approx(accepted.sum(axis=1))
    assert found.volume == pytest.approx(accepted @ amount)
    assert found.profit == pytest.approx(accepted @ earned)
    assert found.mean_cost == pytest.approx((accepted != is_good) @ np.abs(earned) / len(score))
    assert found.bad_rate[10] == pytest.approx(np.mean(~is_good[accepted[10]]))
    assert found.marginal_bad_rate[10] == pytest.approx(np.mean(~is_good[accepted[10] & ~accepted[11]]))


@pytest.mark.parametrize(
    ("bad", "rows", "pd"), [(0, 10, 0.1), (7, 200, 0.02), (5100, 100_000, 0.05), (9, 9, 0.5)]
)
def test_the_binomial_test_is_scipys(bad, rows, pd):
    assert binomial_tail(bad, rows, pd) == pytest.approx(stats.binomtest(bad, rows, pd, "greater").pvalue)


def test_a_grade_fails_when_its_pd_is_too_low_and_larger_weights_do_not_make_it():
    policy = Policy((Grade("A", 0.05), Grade("B", 0.06), Grade("C", 1.0)))
    best = SCORE > 0
    pd = np.where(best, 0.04, np.mean(~IS_GOOD[~best]))
    a, b, c = grade_figures(policy, held_out(pd), np.inf)
    assert (a.loans, a.bad_rate, a.verdict) == (
        best.sum(),
        pytest.approx(np.mean(~IS_GOOD[best])),
        "PD too low",
    )
    assert a.p_value == pytest.approx(stats.binom.sf(np.sum(~IS_GOOD[best]) - 1, best.sum(), 0.04))
    assert (b.loans, b.p_value, c.verdict) == (0, None, "Agrees")
    assert grade_figures(policy, held_out(np.where(best, 0.9, 0.04)), np.inf)[2].verdict == "PD cautious"
    heavy = grade_figures(policy, held_out(pd, w=np.full(1000, 50)), np.inf)[2]
    assert (heavy.loans, heavy.p_value) == (50 * c.loans, pytest.approx(c.p_value))


def test_a_rule_costs_what_the_accepted_whom_it_catches_would_have_earned():
    policy = Policy(
        rules=(Rule.parse("refer if amount > 9000: Large"), Rule.parse("reject if years < 3: New"))
    )
    is_new, accepted = np.array(LOANS["years"]) < 3, SCORE > 1
    rule = rule_figures(policy, held_out())[1]
    assert (rule.caught, rule.overruled) == (is_new.sum(), np.sum(is_new & accepted))
    assert rule.cost == pytest.approx(EARNED[is_new & accepted].sum() / 1000)


@pytest.mark.parametrize(("sign", "better"), [(1, "higher"), (-1, "lower")])
def test_a_score_of_either_direction_is_cut_at_the_cards_approval_rate(sign, better):
    found, ours = incumbent(sign * OLD), SCORE > 1
    theirs = np.sort(OLD)[-ours.sum()] <= OLD
    assert better in found.read_as
    assert found.gini.value == pytest.approx(2 * roc_auc_score(IS_GOOD, OLD) - 1)
    assert found.swaps["swap_in"].loans == found.swaps["swap_out"].loans == np.sum(ours & ~theirs)
    assert found.swaps["swap_out"].bad_rate == pytest.approx(np.mean(~IS_GOOD[theirs & ~ours]))
    assert found.at_equal_approval.gain == pytest.approx((EARNED[ours].sum() - EARNED[theirs].sum()) / 1000)
    order = np.argsort(-SCORE)
    as_safe = (
        np.flatnonzero(np.cumsum(~IS_GOOD[order]) / np.arange(1, 1001) <= np.mean(~IS_GOOD[theirs])).max() + 1
    )
    assert found.at_equal_bad_rate.lending.loans == as_safe > ours.sum()


@pytest.mark.parametrize(
    "words",
    [
        ("Approved", "Not approved"),
        ("Accept", "No"),
        ("OK", "Declined"),
        ("ja", "nein"),
        (1, 0),
        (0, 1),
        (True, False),
    ],
)
def test_a_decision_is_read_however_it_is_written(words):
    theirs, ours = OLD > 0, SCORE > 1
    found = incumbent(np.where(theirs, *words))
    assert (found.swaps["swap_in"].loans, found.swaps["swap_out"].loans) == (
        np.sum(ours & ~theirs),
        np.sum(theirs & ~ours),
    )
    assert found.at_equal_approval.lending.loans == pytest.approx(theirs.sum())


def test_tied_grades_are_accepted_in_part_and_blanks_are_left_out():
    grades = np.array(["D", "C", "B", "A"], dtype=object)[np.digitize(OLD, [-0.5, 0.3, 1])]
    grades[:100] = None
    found, notes = against_incumbent(held_out(old=grades), "old", 0.9)
    assert 'the best "A"' in found.read_as
    assert (found.rows, found.lending.loans) == (900, pytest.approx(np.sum(SCORE[100:] > 1)))
    assert "100 of the rows" in notes[0].message


def test_an_empty_incumbent_is_refused():
    with pytest.raises(InputError, match="must have a score or a decision"):
        incumbent(np.full(1000, None))


def test_fit_compares_with_the_incumbent_and_does_not_learn_from_it():
    result = fit(open_book({"old": OLD.tolist()} | LOANS), {"incumbent": "old", **COSTS}).to_json()
    assert "old" not in result["characteristics"]
    assert result["incumbent"]["gini"] == pytest.approx(2 * roc_auc_score(IS_GOOD, OLD) - 1)
    assert result["incumbent"]["card_gini"] == pytest.approx(result["held_out"]["gini"])
    assert result["incumbent"]["swap_in"] == result["incumbent"]["swap_out"] > 0
