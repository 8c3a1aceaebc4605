"""The statistics of monitoring and validation, each against a calculation that shares no code with it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import xlscore
from tests.support.loans import loans, reading_of, table_of
from xlscore.evaluate.calibration import AGREES, CAUTIOUS, TOO_LOW, Defaults
from xlscore.evaluate.comparison import compare_methods
from xlscore.evaluate.evaluation import key_figures
from xlscore.evaluate.figures import excess, figures
from xlscore.evaluate.holdout import HeldOut, cross_validate
from xlscore.evaluate.monitoring.counts import Cohorts
from xlscore.evaluate.monitoring.performance import Performance, performance
from xlscore.evaluate.monitoring.verdict import performance_causes
from xlscore.evaluate.overlap import training_share
from xlscore.evaluate.policy.grades import binomial_tail, rule_figures
from xlscore.evaluate.ranking import Ranking, gini_gap
from xlscore.evaluate.stability import Drift, psi_parts, score_bands
from xlscore.evaluate.warnings import baseline_warnings, sample_warnings
from xlscore.model.decision import Policy, Rule
from xlscore.options import resolve
from xlscore.progress import silent
from xlscore.sample.rows import Rows
from xlscore.workflow.making.learning import Learning


def cohorts(pd, is_bad, weight=None):
    rows, zeros = len(pd), np.zeros(len(pd), dtype=int)
    weight = np.ones(rows) if weight is None else weight
    found = Rows(labels=(~is_bad).astype(int), cost=np.ones(rows), weight=weight)
    return Cohorts.of_rows(found, month=zeros, risk=-pd, pd=pd, grade=zeros, is_accepted=zeros > 0)


def judged(pd, is_bad, training_rows=np.inf, freedom=0, weight=None):
    return performance(cohorts(pd, is_bad, weight), np.zeros(len(pd), dtype=int), (), training_rows, freedom)


def gini(is_bad, pd):
    return 2 * roc_auc_score(is_bad, pd) - 1


@pytest.mark.parametrize(("training", "later"), [(300, 3000), (3000, 300)])
def test_the_index_that_chance_allows_counts_the_rows_of_both_tables(training, later):
    card = xlscore.fit(loans(training), keep="housing", groups={"housing": "own; rent; free"})
    drifts = xlscore.monitor(card, loans(later, seed=1)).stability.characteristics
    allowed = next(drift.chance for drift in drifts if drift.name == "housing")
    rng = np.random.default_rng(0)
    e, a = (rng.multinomial(rows, [0.5, 0.4, 0.1], 200_000) / rows for rows in (training, later))
    simulated = ((a - e) * np.log(a / e)).sum(axis=1)
    assert allowed == pytest.approx(np.quantile(simulated, stats.norm.cdf(3.5)), rel=0.2)


def test_the_index_is_the_symmetric_divergence_and_an_empty_bin_counts_half_an_account():
    e, a = np.array([50, 30, 20]), np.array([10, 10, 30])
    assert psi_parts(e, a).sum() == pytest.approx(stats.entropy(e, a) + stats.entropy(a, e))
    assert psi_parts([100, 0], [90, 10])[1] == pytest.approx((0.1 - 0.005) * np.log(0.1 / 0.005))


@pytest.mark.parametrize(
    ("share", "verdict"), [(0.65, "stable"), (0.66, "watch"), (0.73, "watch"), (0.74, "shifted")]
)
def test_the_index_has_the_trades_limits(share, verdict):
    assert Drift("x", ("a", "b"), (500, 500), (1000 * share, 1000 - 1000 * share)).verdict == verdict


def test_the_allowance_for_optimism_is_the_heuristic_shrinkage():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 10))
    is_bad = rng.random(2000) < special.expit(-1.5 + 0.7 * x[:, 0])
    pd = LogisticRegression(C=1e9, tol=1e-9).fit(x, is_bad).predict_proba(x)[:, 1]
    chi_square = 2 * 2000 * (log_loss(is_bad, np.full(2000, is_bad.mean())) - log_loss(is_bad, pd))
    found = judged(pd, is_bad, 2000, 10)
    assert found.optimism == pytest.approx(found.expected_gini * 10 / chi_square, rel=1e-3)
    assert judged(pd, is_bad, 20, 10).optimism == pytest.approx(0.3 * found.expected_gini)


def test_the_allowance_for_optimism_is_about_what_overfitting_costs_on_new_loans():
    rng, lost, allowed = np.random.default_rng(1), [], []
    for _ in range(25):
        x = rng.normal(size=(5000, 20))
        is_bad = rng.random(5000) < special.expit(-1 + x[:, 0])
        pd = LogisticRegression(C=1e9).fit(x[:800], is_bad[:800]).predict_proba(x[800:])[:, 1]
        found = judged(pd, is_bad[800:], 800, 20)
        lost.append(found.expected_gini - gini(is_bad[800:], pd))
        allowed.append(found.optimism)
    assert np.mean(allowed) == pytest.approx(np.mean(lost), rel=0.35)


def causes(actual=100, sigmas=0.0, gini=0.6, error=0.01, optimism=0.0):
    found = Performance(Defaults("All", 1000, 1000, 100, actual, sigmas), (), gini, 0.6, error, optimism)
    return [cause.level for cause in performance_causes(found)]


def test_a_loss_of_gini_counts_beyond_optimism_and_beyond_chance():
    assert [causes(gini=gini) for gini in (0.52, 0.50, 0.41, 0.39)] == [[], ["amber"], ["amber"], ["red"]]
    assert [causes(gini=0.39, optimism=optimism) for optimism in (0.02, 0.13)] == [["amber"], []]
    assert [causes(gini=0.39, error=error) for error in (0.08, 0.083)] == [["red"], []]


def test_defaults_count_if_they_are_far_out_and_beyond_chance():
    assert [causes(actual, 2.6) for actual in (109, 111, 129, 131)] == [[], ["amber"], ["amber"], ["red"]]
    assert [causes(200, 2.5), causes(69, -2.5), causes(71, -2.6), causes(69, -2.6)] == [[], [], [], ["amber"]]


def test_the_standard_error_of_gini_is_its_spread_over_new_outcomes_and_grows_with_the_trainings():
    rng = np.random.default_rng(2)
    pd = special.expit(rng.normal(-1.5, 1, 1000))
    spread = np.std([gini(rng.random(1000) < pd, pd) for _ in range(300)])
    is_bad = rng.random(1000) < pd
    assert judged(pd, is_bad).gini_error == pytest.approx(spread, rel=0.15)
    assert judged(pd, is_bad, 500).gini_error == pytest.approx(judged(pd, is_bad).gini_error * np.sqrt(3))


@pytest.mark.parametrize(("bad", "rows", "pd"), [(130, 1000, 0.1), (70, 1000, 0.1), (9, 200, 0.015)])
def test_the_gap_in_defaults_is_that_of_the_binomial_test(bad, rows, pd):
    sigmas = judged(np.full(rows, pd), np.arange(rows) < bad).total.sigmas
    p_value = stats.binomtest(bad, rows, pd, "greater" if sigmas > 0 else "less").pvalue
    assert abs(sigmas) == pytest.approx(stats.norm.isf(p_value), abs=0.35)


def test_with_the_training_rows_it_is_that_of_fishers_test():
    sigmas = judged(np.full(2000, 0.1), np.arange(2000) < 280, training_rows=1000).total.sigmas
    p_value = stats.fisher_exact([[280, 1720], [100, 900]], "greater").pvalue
    assert sigmas == pytest.approx(stats.norm.isf(p_value), abs=0.1)


def test_the_gap_is_standard_normal_where_the_defaults_are_oversampled():
    rng, gaps = np.random.default_rng(3), []
    for _ in range(300):
        is_bad = rng.random(20_000) < 0.02
        is_bad = is_bad[is_bad | (rng.random(20_000) < 0.05)]
        gaps.append(judged(np.full(len(is_bad), 0.02), is_bad, weight=np.where(is_bad, 1.0, 20)).total.sigmas)
    assert (np.mean(gaps), np.std(gaps)) == pytest.approx((0, 1), abs=0.15)


@pytest.mark.parametrize(
    ("rows", "expected", "actual", "sigmas", "verdict"),
    [
        (1000, 100, 143, 3.2, TOO_LOW),
        (1000, 100, 142, 9.0, AGREES),
        (1000, 100, 300, 3.0, AGREES),
        (1000, 700, 780, 3.2, TOO_LOW),
        (1000, 100, 68, -3.2, CAUTIOUS),
        (1000, 100, 70, -9.0, AGREES),
        (19, 100, 300, 9.0, AGREES),
    ],
)
def test_a_grade_fails_if_its_odds_are_out_by_half_and_beyond_chance(rows, expected, actual, sigmas, verdict):
    assert Defaults("A", rows, 1000, expected, actual, sigmas).verdict == verdict


def test_validation_and_monitoring_judge_the_grades_alike():
    card, later = xlscore.fit(loans(3000), grades=5), pd.DataFrame(loans(3000, seed=1))
    later.loc[(card.pd(later) < 0.15) & (later.id % 4 == 0), "class"] = "bad"
    grades, bands = (
        xlscore.validate(card, later).to_json()["grades"],
        xlscore.monitor(card, later).to_json()["bands"],
    )
    assert [grade["sigmas"] for grade in grades] == pytest.approx([band["sigmas"] for band in bands])
    assert [grade["verdict"] for grade in grades] == [band["verdict"] for band in bands]
    assert (grades[0]["verdict"], grades[-1]["verdict"]) == (TOO_LOW, AGREES)


@pytest.mark.parametrize("bad", [100, 2_499_000, 2_503_000])
def test_the_binomial_test_serves_fifty_million_loans(bad):
    assert binomial_tail(bad, 50_000_000, 0.05) == pytest.approx(
        stats.binom.sf(bad - 1, 50_000_000, 0.05), rel=1e-4
    )


def test_the_standard_error_of_gini_is_delongs_by_the_pairs_themselves():
    rng = np.random.default_rng(4)
    is_good = rng.random(200) < 0.7
    score = np.round(2 * rng.normal(1.0 * is_good))
    wins = (np.sign(score[is_good, None] - score[~is_good]) + 1) / 2
    error = 2 * np.hypot(stats.sem(wins.mean(axis=1)), stats.sem(wins.mean(axis=0)))
    found = Ranking.of(score, is_good).gini(0.9)
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.9, 2 * wins.mean() - 1, error))


def test_the_key_figures_are_those_of_the_rows():
    table, rng = pd.DataFrame(loans(500)), np.random.default_rng(5)
    sample, is_good = reading_of(table, gain="amount/10", loss="amount").sample, table["class"] == "good"
    score, pd_ = rng.normal(3.0 * is_good), rng.random(500)
    accepted, stake = score > 2, table.amount / np.where(is_good, 10, 1)
    found = key_figures(HeldOut(sample, "", accepted.astype(np.int8), score, score, pd_), 0.9)
    cost = stake * (accepted != is_good)
    expected = {
        "mean_cost": cost.mean(),
        "standard_error": stats.sem(cost),
        "error_rate": np.mean(accepted != is_good),
        "approval_rate": accepted.mean(),
        "bad_rate": np.mean(~is_good[accepted]),
        "population_bad_rate": np.mean(~is_good),
        "savings": 1 - cost.sum() / min(stake[is_good].sum(), stake[~is_good].sum()),
        "mean_pd": pd_.mean(),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert figures(sample, np.zeros(500, dtype=np.int8)).bad_rate is None


def test_two_rules_differ_when_the_paired_t_test_says_so():
    sample, rng, differ = reading_of(loans(500), cost="amount").sample, np.random.default_rng(6), []
    for _ in range(40):
        first, second = (
            (sample.is_good ^ (rng.random(500) < wrong)).astype(np.int8) for wrong in (0.25, 0.2)
        )
        costs = [sample.cost * (decided != sample.labels) for decided in (first, second)]
        differ.append(abs(stats.ttest_rel(*costs).statistic) > 2)
        assert excess(sample, first, second) == pytest.approx(np.mean(costs[0] - costs[1]) * differ[-1])
    assert set(differ) == {True, False}


@pytest.mark.parametrize("case", [xlscore.validate, xlscore.monitor])
def test_four_more_loans_of_each_customer_that_end_alike_prove_no_more(case):
    card, once = (
        xlscore.fit(loans(3000), grades=3),
        pd.DataFrame(loans(600, seed=1)).rename(columns={"id": "who"}),
    )
    once.loc[once.who % 10 == 0, "class"] = "bad"
    found = [case(card, table, customer="who").to_json() for table in (once, pd.concat([once] * 5))]
    single, repeated = ([grade["sigmas"] for grade in each.get("grades") or each["bands"]] for each in found)
    assert repeated == pytest.approx(single, rel=0.02)
    assert max(single) > 2


def test_the_standard_error_of_ks_is_that_of_two_proportions_at_its_gap():
    rng = np.random.default_rng(7)
    is_good = rng.random(400) < 0.8
    score = rng.normal(1.0 * is_good)
    gap = stats.ks_2samp(score[is_good], score[~is_good]).statistic_location
    errors = [stats.sem(score[side] <= gap, ddof=0) for side in (is_good, ~is_good)]
    assert Ranking.of(score, is_good).ks(0.9).standard_error == pytest.approx(np.hypot(*errors))


@pytest.mark.parametrize("loans_each", [1, 4])
def test_the_errors_of_weighted_ginis_are_those_of_a_bootstrap_of_customers(loans_each):
    rng = np.random.default_rng(8)
    is_good, weight = rng.random(400) < 0.6, rng.choice([1.0, 5.0], 400)
    first, second = rng.normal(1.0 * is_good), rng.normal(0.5 * is_good)

    def ginis(k):
        return [
            2 * roc_auc_score(is_good[k], score[k], sample_weight=weight[k]) - 1 for score in (first, second)
        ]

    drawn = np.array([ginis(rng.integers(400, size=400)) for _ in range(150)])
    k = np.repeat(np.arange(400), loans_each)
    rows = Rows(
        labels=1 * is_good[k], cost=np.ones(len(k)), weight=weight[k], family=k if loans_each > 1 else None
    )
    assert Ranking.of_rows(rows, first[k]).gini(0.9).standard_error == pytest.approx(
        drawn[:, 0].std(), rel=0.17
    )
    gap = gini_gap(rows, first[k], second[k], 0.9)
    assert gap.standard_error == pytest.approx(np.std(drawn[:, 0] - drawn[:, 1]), rel=0.17)


def test_cohorts_give_the_standard_error_of_their_rows():
    rng = np.random.default_rng(9)
    group, cost = np.arange(300) % 3, rng.lognormal(size=300)
    sums = np.column_stack([np.bincount(group, cost**power) for power in range(3)])
    counted = replace(cohorts(np.full(3, 0.1), np.ones(3, dtype=bool)), rows=sums[:, 0], weight=sums[:, 0])
    counted, factor = replace(counted, cost=sums[:, 1] / 100, squares=sums), np.array([1, -1, 0])
    assert counted.standard_error(factor * counted.cost) == pytest.approx(stats.sem(factor[group] * cost))


def test_the_score_bands_are_the_deciles():
    score = np.random.default_rng(10).normal(size=1000)
    bands = score_bands(score)
    assert (bands.edges, bands.counts) == (tuple(np.sort(score)[99:900:100]), (100,) * 10)


def held_out_of(sample, accepted):
    return HeldOut(sample, "", accepted.astype(np.int8), 1.0 * accepted, 1.0 * accepted, None)


def test_a_rule_has_the_bad_rates_of_those_whom_it_catches():
    table = pd.DataFrame(loans(500))
    accepted, is_bad = table.years > 10, table["class"] == "bad"
    policy = Policy(rules=(Rule.parse("reject if amount > 5000"), Rule.parse("reject if amount < 0")))
    large, nobody = rule_figures(policy, held_out_of(reading_of(table).sample, accepted.to_numpy()))
    assert large.bad_rate == pytest.approx(is_bad[table.amount > 5000].mean())
    assert large.overruled_bad_rate == pytest.approx(is_bad[accepted & (table.amount > 5000)].mean())
    assert nobody.bad_rate is None


def test_a_model_is_warned_of_if_it_loses_to_a_baseline_or_barely_wins():
    sample = reading_of(loans(500), cost=1).sample
    barely = np.arange(500) != np.argmin(sample.is_good)
    worse, close, better = (
        baseline_warnings(held_out_of(sample, x)) for x in (~sample.is_good, barely, sample.is_good)
    )
    assert ("costs no less" in worse[0].message, "within noise" in close[0].message, better) == (
        True,
        True,
        [],
    )


def test_a_fold_that_has_one_class_to_learn_from_takes_everyone_for_it():
    table = loans(40) | {"class": ["bad"] + ["good"] * 39}
    found = cross_validate(
        Learning(),
        reading_of(table, include=["income", "years", "amount"]).sample,
        resolve({"shape": "free"}),
    )
    assert (found.decided[0], found.score[0] > 0) == (1, True)
    assert found.pd[0] == pytest.approx(stats.beta(0.5, 32.5).mean())


@pytest.mark.parametrize(("share", "warnings"), [(0.45, 0), (0.55, 1)])
def test_in_a_small_class_costs_are_concentrated_at_five_times_an_even_share(share, warnings):
    cost = [share / 2] * 2 + [(1 - share) / 18] * 18 + [1] * 80
    table = loans(100) | {"stake": cost, "class": ["bad"] * 20 + ["good"] * 80}
    notes = sample_warnings(reading_of(table, cost="stake").sample)
    assert sum("concentrated" in note.message for note in notes) == warnings


def test_a_comparison_also_learns_from_each_classs_mean_cost_however_small():
    table, taught = pd.DataFrame(loans(200)), []
    sample = reading_of(table, cost="amount/100000").sample

    def learn(lesson, options):
        taught.append(lesson.cost)
        return Learning()(lesson, options)

    compare_methods(learn, sample, resolve({"shape": "free"}), ["bayes"], sample, silent, variants=True)
    means = table.groupby("class").amount.transform("mean") / 100_000
    np.testing.assert_allclose(taught, [table.amount / 100_000, means, np.ones(200)])


def test_a_training_table_whose_rows_all_have_twins_is_known_by_its_counts():
    table, other = ({name: loans(seed=seed)[name] for name in ("housing", "class")} for seed in (0, 1))
    card = xlscore.fit(table, keep="housing")
    assert [training_share(card, table_of(each)) for each in (table, other)] == [1, 0]
