"""The default card on synthetic loans whose true PD is known."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

import xlscore
from tests.support.cards import card_of, rows_of, section_of, trained
from tests.support.loans import reading_of
from xlscore.options import CARD_METHODS
from xlscore.sample.weighing.deal_ratio import RATIO
from xlscore.training import tuning
from xlscore.training.bins.fine import fine_classings
from xlscore.training.customers import intraclass_correlation, weighed_by_customer
from xlscore.training.evidence import evidence_weights, prior_shift
from xlscore.training.strict.relevance import inclusion_probabilities, outcome_factor
from xlscore.training.weights.shapes import shapes_of

COSTS = {"label": "bad", "gain": 1, "loss": 6}
EFFECTS = np.array([0.9, 0.6, 0.4])


def book(rows, seed=0, unrelated=0, strength=1.0, extra=0.0, **columns):
    """The table and each loan's true PD. ``extra`` is what the further ``columns`` add to the log-odds."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3 + unrelated)).round(2)
    names = ["score", "income", "savings", *(f"noise {j}" for j in range(unrelated))]
    true_pd = 1 / (1 + np.exp(2.2 + strength * x[:, :3] @ EFFECTS + extra))
    table = pd.DataFrame(x, columns=names).assign(**columns)
    return table.assign(bad=(rng.random(rows) < true_pd).astype(int)), true_pd


def names(card):
    return [section.name for section in card.sections]


def test_the_bayes_factor_is_the_ratio_of_the_marginal_likelihoods():
    """For two categories the effect is one number, which can be integrated out of the exact likelihood."""
    kind = np.repeat(["a", "b"], 1000)
    bad = np.r_[np.arange(1000) < 330, np.arange(1000) < 270].astype(int)
    classing = fine_classings(reading_of(pd.DataFrame({"kind": kind, "bad": bad})).sample)[0]
    covariance = np.tensordot(tuning.SLAB_SHAPES, shapes_of(classing.item, classing.size), axes=1)
    gap_variance = np.array([1, -1]) @ covariance @ [1, -1]

    def likelihood(gap):
        chances = 1 / (1 + np.exp(-np.log(0.3 / 0.7) - np.array([gap, -gap]) / 2))
        return stats.binom.pmf([330, 270], 1000, chances).prod()

    def marginal(variance):
        prior = stats.norm(0, np.sqrt(variance * gap_variance))
        return integrate.quad(lambda gap: likelihood(gap) * prior.pdf(gap), -1, 1)[0]

    slab = np.geomspace(tuning.SMALLEST_SLAB, tuning.LARGEST_SLAB, 12)
    assert outcome_factor(classing) == pytest.approx(
        np.log(np.mean([*map(marginal, slab)]) / likelihood(0)), abs=0.05
    )


def test_the_same_evidence_counts_for_less_among_unrelated_columns():
    among_related, among_unrelated = (
        inclusion_probabilities(np.r_[0.5, [other] * 20])[0][0] for other in (9, -3)
    )
    assert among_unrelated < 0.15
    assert among_related > 0.9
    # Alone, the prior odds are even.
    assert inclusion_probabilities(np.log([3.0]))[0] == pytest.approx(0.75)


def test_unrelated_columns_seldom_get_points_and_true_ones_do():
    cards = [names(card_of(book(1500, seed, unrelated=25)[0], **COSTS)) for seed in range(6)]
    assert sum(name.startswith("noise") for card in cards for name in card) <= 4
    assert all({"score", "income"} <= set(card) for card in cards)


@pytest.mark.parametrize("method", ["bayes", "perceptron"])
def test_where_nothing_predicts_no_card_is_made_unless_a_column_is_kept(method):
    table = book(1500, unrelated=10, strength=0)[0]
    with pytest.raises(xlscore.InputError, match="nothing predicts the outcome: none of the 13 columns"):
        xlscore.fit(table, method=method, **COSTS)
    assert names(xlscore.fit(table, method=method, keep=["income"], **COSTS)) == ["income"]


def test_a_fold_in_which_nothing_predicts_gives_everyone_the_bad_rate():
    table = book(1500, unrelated=10, strength=0)[0]
    result = trained(table, **COSTS)[1]
    assert not result.is_supported
    assert result.model.pd(table) == pytest.approx(table.bad.mean(), rel=0.02)


@pytest.mark.parametrize("options", [{}, {"shape": "free"}, {"method": "pocket"}], ids=str)
def test_neither_the_order_of_the_columns_nor_their_names_change_a_score(options):
    table = book(1200, unrelated=20)[0]
    other = table[table.columns[::-1]].rename(columns={"score": "a", "noise 3": "b", "income": "z"})
    first, second = (card_of(own, **COSTS, **options) for own in (table, other))
    assert first.score(table).tolist() == second.score(other).tolist()
    assert first.cutoff == second.cutoff


def test_neighbouring_bins_differ_in_their_bad_rates_or_in_their_points():
    for section in card_of(book(3000)[0], **COSTS).sections:
        good, bad, points = (np.array(x[:-1]) for x in (section.good, section.bad, section.points))
        for k in range(len(points) - 1):
            counts = [good[k : k + 2], bad[k : k + 2]]
            chi_squared = stats.chi2_contingency(counts, correction=False).statistic
            assert chi_squared > 0.6 or abs(points[k + 1] - points[k]) >= 2


def test_the_scale_and_the_cutoff_hold_still_when_a_few_loans_are_dropped():
    table = book(2000)[0]
    cards = [card_of(table.sample(frac=0.99, random_state=seed), **COSTS) for seed in range(4)]
    break_even = 600 + 20 * np.log2(6 / 50)
    assert [card.cutoff for card in cards] == pytest.approx([break_even] * 4, abs=3)


def test_a_weak_card_gets_forty_points_to_double_the_odds():
    table = book(20_000, strength=0.2)[0]
    assert card_of(table, **COSTS).curve.scores == (600, 640)
    assert card_of(table, base_score=500, **COSTS).curve.scores == (500, 520)


def test_the_best_customers_of_a_small_table_get_their_true_pd():
    later, true_pd = book(5000, seed=50)
    given, true = [], []
    for seed in range(12):
        pd_of = card_of(book(500, seed)[0], **COSTS).pd(later)
        is_best = pd_of <= np.quantile(pd_of, 0.2)
        given.append(pd_of[is_best].mean())
        true.append(true_pd[is_best].mean())
    assert np.mean(given) == pytest.approx(np.mean(true), rel=0.25)


def with_blanks(share, effect, rows=6000):
    rng = np.random.default_rng(1)
    months = np.where(rng.random(rows) < share, np.nan, rng.integers(1, 60, rows))
    return book(rows, months=months, extra=np.nan_to_num(months / 60 - 1.2, nan=effect))


def test_a_blank_that_is_common_and_safest_gets_its_true_pd():
    table, true_pd = with_blanks(0.6, 0.8)
    pd_of, is_blank = card_of(table, **COSTS).pd(table), table.months.isna()
    for rows in (is_blank, ~is_blank):
        assert pd_of[rows].mean() == pytest.approx(true_pd[rows].mean(), rel=0.15)


def test_a_rare_blank_earns_no_prize_and_a_few_that_were_all_bad_get_the_fewest_points():
    *answers, blank, _ = section_of(card_of(with_blanks(0.03, 3)[0], **COSTS), "months").points
    assert blank <= max(answers)
    table = with_blanks(0, 0)[0]
    table.loc[table.index[table.bad == 1][:3], "months"] = np.nan
    *answers, blank, _ = section_of(card_of(table, **COSTS), "months").points
    assert blank == min(answers) < max(answers)


AGES = {
    "Age": lambda years: years,
    "DAYS_BIRTH": lambda years: -365 * years - 200,
    "age band": lambda years: [f"{10 * (x // 10)}-{10 * (x // 10) + 9}" for x in years],
}


def aged(column):
    years = np.random.default_rng(2).integers(20, 90, 4000)
    table = book(4000, extra=1 - np.abs(years - 45) / 15, **{column: AGES[column](years)})[0]
    return table, table.iloc[[0] * 70].assign(**{column: AGES[column](np.arange(20, 90))})


@pytest.mark.parametrize(
    ("column", "options"),
    [
        *((column, {"shape": shape}) for column in AGES for shape in ("strict", "free")),
        *(("Age", {"method": method, "keep": ["Age"]}) for method in CARD_METHODS),
        ("Age", {"method": "perceptron", "inputs": "plain", "shape": "free"}),
        ("Age", {"monotone": {"Age": "peak"}}),
        ("Age", {"edges": {"Age": "30; 55; 70"}, "gain": "Age/45", "shape": "free"}),
    ],
    ids=str,
)
def test_at_62_or_over_an_applicant_gets_at_least_the_points_of_any_younger(column, options):
    table, applicants = aged(column)
    card = card_of(table, **COSTS | options)
    for scores in card.score(applicants), card.risk_score(applicants):
        assert scores[42:].min() >= scores[:42].max()


def test_include_lifts_the_rule_for_age_and_dipol_needs_it():
    table, applicants = aged("Age")
    scores = card_of(table, include=["Age"], **COSTS).score(applicants)
    assert scores[-1] < scores[25] - 30
    dipol = xlscore.fit(table[:500], method="dipol", clusters=1, **COSTS)
    assert "Age" not in dipol.columns


def repeated(is_the_customers):
    """Five loans for each customer, who either defaults on all of them or on each by itself."""
    customers, true_pd = book(500, unrelated=8, customer_id=range(70_001, 70_501))
    rng, table = np.random.default_rng(3), customers.loc[customers.index.repeat(5)].reset_index(drop=True)
    if not is_the_customers:
        table["bad"] = (rng.random(2500) < true_pd.repeat(5)).astype(int)
    return customers, table.assign(amount=rng.integers(10, 900, 2500) * 10)


@pytest.mark.parametrize(("is_the_customers", "worth"), [(True, 0.2), (False, 1)])
def test_a_customers_loans_count_by_how_alike_they_end(is_the_customers, worth):
    sample = weighed_by_customer(reading_of(repeated(is_the_customers)[1], **COSTS).sample)
    assert evidence_weights(sample).mean() == pytest.approx(worth, rel=0.15)


def test_five_loans_that_default_together_rank_new_customers_as_well_as_one():
    later = book(10_000, seed=9, unrelated=8, amount=4000)[0]
    one, five = (roc_auc_score(later.bad, card_of(table, **COSTS).pd(later)) for table in repeated(True))
    assert five > one - 0.01


def test_the_correlation_within_customers_is_that_of_estimating_equations():
    rng = np.random.default_rng(0)
    family = np.arange(400).repeat(4)
    values = rng.normal(size=400)[family] + 1.5 * rng.normal(size=1600)
    dependence = sm.cov_struct.Exchangeable()
    with warnings.catch_warnings(action="ignore"):
        sm.GEE(values, np.ones(1600), family, cov_struct=dependence).fit()
    assert intraclass_correlation(values - values.mean(), family) == pytest.approx(
        dependence.dep_params, abs=0.005
    )


def test_the_prior_shift_turns_an_extracts_odds_into_the_portfolios():
    """One good loan in nine was sampled, so the portfolio's odds are nine times the extract's."""
    is_good = np.arange(300) % 3 > 0
    assert prior_shift(rows_of(is_good, np.where(is_good, 9.0, 1.0))) == pytest.approx(np.log(9))
    assert prior_shift(replace(rows_of(is_good), worth=np.where(is_good, 0.5, 1.0))) == pytest.approx(
        np.log(2)
    )


@pytest.mark.parametrize("shape", ["strict", "free"])
def test_the_cutoff_of_an_oversampled_extract_breaks_even_in_the_portfolio(shape):
    table = book(12_000)[0]
    extract = table[(table.bad == 1) | (table.index % 6 == 0)]
    card = card_of(
        extract.assign(weight=np.where(extract.bad, 1, 6.5)), weight="weight", shape=shape, **COSTS
    )
    assert card.cutoff == pytest.approx(600 + 20 * np.log2(6 / 50), abs=3)


def test_a_number_with_a_few_values_is_labelled_by_them_and_its_reasons_stay_true(tmp_path):
    term = np.random.default_rng(4).choice([12, 24, 36, 60], 4000)
    card = xlscore.fit(book(4000, term=term, extra=-0.8 * (term >= 24) - (term == 60))[0], **COSTS)
    section = section_of(card, "term")
    assert ", ".join(section.labels[:-1]) == "12, 24, 36, 60"
    assert section.default_wordings[-1].endswith("or more")
    card.save(tmp_path / "card.json")
    assert xlscore.load(tmp_path / "card.json") == card


def priced(rows=5000):
    """Each loan has a margin and an exposure that no other column tells."""
    table, true_pd = book(rows)
    rng = np.random.default_rng(5)
    exposure = rng.lognormal(9, 1, rows).round()
    table["net margin"], table["exposure"] = (exposure * rng.lognormal(-2, 0.7, rows)).round(), exposure
    return table, (1 - true_pd) * table["net margin"] - true_pd * exposure


@pytest.mark.parametrize("options", [{}, {"shape": "free"}, {"method": "perceptron"}], ids=str)
def test_columns_of_gain_and_loss_get_deal_points_where_nothing_else_tells_them(options, tmp_path):
    table, profit = priced()
    xlscore.fit(table, label="bad", gain="net margin", loss="exposure", **options).save(
        tmp_path / "card.json"
    )
    card = xlscore.load(tmp_path / "card.json")
    assert profit[card.predict(table.drop(columns="bad"))].sum() > 0.97 * profit.clip(lower=0).sum()
    assert np.ptp(section_of(card, RATIO).risk_points) == 0


def test_they_get_none_where_another_column_tells_them_or_they_are_known_only_afterwards():
    table, amounts = priced()[0], {"label": "bad", "gain": "net margin", "loss": "exposure"}
    with_rate = xlscore.fit(table.assign(rate=(table["net margin"] / table.exposure).round(2)), **amounts)
    assert [section.name for section in with_rate.sections if section.deal_points] == ["rate"]
    table["net margin"] *= np.where(table.bad, 0.4, 1)
    assert not {"net margin", "exposure"} & set(xlscore.fit(table, **amounts).columns)


def test_a_number_whose_blanks_alone_tell_gets_no_ranges():
    rng = np.random.default_rng(6)
    enquiries = np.where(rng.random(5000) < 0.3, np.nan, rng.integers(0, 40, 5000))
    card = card_of(book(5000, enquiries=enquiries, extra=-1.0 * np.isnan(enquiries))[0], **COSTS)
    assert section_of(card, "enquiries").labels[:-1] == ("any number", "(blank)")


def test_deal_points_learned_from_noisy_costs_turn_at_most_once():
    rng = np.random.default_rng(7)
    amount = rng.integers(10, 300, 8000) * 100
    table = book(8000, amount=amount)[0]
    ratio = np.exp(np.sin(amount / 2500) / 2 + amount / 20_000)
    table["cost"] = np.where(table.bad, 6, ratio) * rng.gamma(2, 1, 8000)
    steps = np.sign(np.diff(section_of(card_of(table, label="bad", cost="cost"), "amount").deal_points[:-1]))
    assert np.count_nonzero(np.diff(steps[steps != 0])) <= 1


@pytest.mark.slow
def test_many_small_effects_get_a_card_though_none_stands_out():
    rng = np.random.default_rng(1)
    slopes = np.pad(rng.uniform(-0.4, 0.4, 30), (0, 170))

    def loans(rows):
        numbers = rng.normal(size=(200, rows)).round(3)
        is_bad = slopes @ numbers + rng.logistic(size=rows) > 2.5
        return {f"x{k}": values for k, values in enumerate(numbers)} | {"bad": is_bad.astype(int)}

    card, later = xlscore.fit(loans(1200), label="bad"), loans(4000)
    assert 2 * roc_auc_score(1 - later["bad"], card.score(later)) - 1 > 0.3
