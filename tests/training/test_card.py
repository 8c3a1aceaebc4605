from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cards import card_of, messages, section_of, trained
from tests.support.loans import awkward_loans, loans, reading_of, table_of
from xlscore.errors import XlscoreError
from xlscore.options import CARD_METHODS, resolve
from xlscore.sample.sample import Outcome, Predictor, Sample
from xlscore.training.bins.binning import make_characteristics
from xlscore.training.card import train_card

every_method = pytest.mark.parametrize("method", CARD_METHODS)
COSTS = {"gain": "0.2*amount", "loss": "0.7*amount"}


@every_method
def test_a_card_beats_both_baselines_on_new_loans(method):
    card = card_of(loans(800), method=method, **COSTS)
    new = reading_of(loans(4000, seed=1), **COSTS).sample
    baseline = min(new.cost[new.is_good].sum(), new.cost[~new.is_good].sum())
    assert new.cost_of(card.predict(new.table)).sum() < 0.85 * baseline


@every_method
def test_points_are_small_whole_numbers_and_counts_add_up(method):
    sample, result = trained(awkward_loans(), method=method, refer_band=3, reason={"years": "Too new"})
    card = result.model
    assert (card.cutoff % 1, card.method, card.refer_band) == (0.5, method, 3)
    assert section_of(card, "years").reason == "Too new"
    for section in card.sections:
        codes, size = section.characteristic.codes(sample.table), len(section.points)
        assert all(type(points) is int and 0 <= points <= 1000 for points in section.points)
        assert section.good == tuple(np.bincount(codes[sample.is_good], minlength=size))
        assert section.bad == tuple(np.bincount(codes[~sample.is_good], minlength=size))


@every_method
def test_the_same_seed_gives_the_same_card_in_any_thread(method):
    sample, result = trained(loans(200), method=method, seed=5)
    with ThreadPoolExecutor(2) as pool:
        again = pool.map(train_card, [sample] * 2, [resolve({"method": method, "seed": 5})] * 2)
    assert [other.model for other in again] == [result.model] * 2


def test_unseen_values_and_special_codes_without_rows_get_the_mean_points():
    years = section_of(card_of(loans(), special={"years": "-999"}), "years")
    mean = np.average(years.points, weights=np.add(years.good, years.bad))
    assert years.labels[-2] == "-999"
    assert years.points[-2] == years.points[-1] == pytest.approx(mean, abs=1)


@every_method
def test_equal_neighbours_merge_but_the_dimension_counts_the_bins_offered(method):
    sample, result = trained(loans(), method=method, monotone={"years": "down"}, shape="free")
    offered = make_characteristics(sample, resolve({}))
    assert result.model.bin_count < sum(len(item.bins) for item in offered)
    assert result.model.dimension == sum(len(item.bins) - 1 for item in offered) + 1
    for section in result.model.sections:
        assert all(a != b for a, b in pairwise(section.points[: len(section.characteristic.edges) + 1]))


def test_the_analysts_edges_never_merge():
    years = section_of(card_of(loans(), edges={"years": "5; 10; 20"}, monotone={"years": "down"}), "years")
    assert years.characteristic.edges == (5, 10, 20)
    assert len(set(years.points)) == 1


def test_categories_run_from_best_to_worst():
    housing = section_of(card_of(loans(2000)), "housing")
    assert housing.labels[2] == "rent"
    assert list(housing.points[:3]) == sorted(housing.points[:3], reverse=True)


def test_given_characteristics_are_kept_exactly():
    sample = reading_of(loans(), monotone={"years": "down"}).sample
    kept = make_characteristics(sample, resolve({}))
    card = train_card(sample.take(np.arange(30)), resolve({"max_characteristics": 1}), kept).model
    assert card.characteristics == kept


@every_method
def test_max_characteristics_keeps_those_that_tell_most_and_no_duplicate(method):
    columns = loans(1500)
    card = card_of(
        {"months": [12 * years for years in columns["years"]]} | columns, method=method, max_characteristics=3
    )
    assert {section.name for section in card.sections} - {"years", "months"} == {"income", "housing"}
    assert len(card.sections) == 3


def test_rows_with_a_broken_group_are_counted_but_not_learned_from():
    predictors = reading_of(awkward_loans()).sample.predictors
    columns = awkward_loans()
    for name in ("band_low", "band_mid"):
        columns[name][:7] = [1] * 7
    whole = reading_of(awkward_loans()).sample
    sample = replace(
        whole, table=table_of(columns), predictors=tuple(p for p in predictors if p.kind != "number")
    )
    result = train_card(sample, resolve({"shape": "free"}))
    without = train_card(
        sample.take(np.arange(7, len(sample))), resolve({"shape": "free"}), result.model.characteristics
    )
    band = section_of(result.model, "band")
    assert band.good[-1] + band.bad[-1] == 7
    assert "7 rows have a group" in messages(result)
    assert result.model.pd(whole.table) == pytest.approx(without.model.pd(whole.table), abs=0.02)


@every_method
def test_the_cutoff_keeps_within_the_limits(method):
    sample, result = trained(loans(), method=method, min_approval=0.95)
    assert result.model.predict(sample.table).mean() >= 0.95
    assert "to keep within the limits" in messages(result)
    accepted = card_of(loans(), method=method, max_bad_rate=0.12).predict(sample.table)
    assert 1 - sample.is_good[accepted].mean() <= 0.12


def test_limits_that_no_cutoff_meets_are_refused():
    with pytest.raises(
        XlscoreError, match=r"at least 90% of applicants keeps the bad rate within 1%: the lowest"
    ):
        card_of(loans(), min_approval=0.9, max_bad_rate=0.01)


def test_too_many_bins_are_refused():
    with pytest.raises(XlscoreError, match=r'the limit is .*"years" has 12,001'):
        card_of(loans(50), edges={"years": range(12_000)})


@pytest.mark.slow
@every_method
def test_hundreds_of_characteristics_are_learned(method):
    rng = np.random.default_rng(0)
    inputs = rng.integers(0, 3, (1200, 220))
    is_good = inputs[:, 0] + inputs[:, -1] + rng.normal(0, 0.5, 1200) > 1.5
    columns = {f"x{j}": column[:300].tolist() for j, column in enumerate(inputs.T)}
    card = card_of(columns | {"class": np.where(is_good[:300], "good", "bad").tolist()}, method=method)
    accepted = card.predict({f"x{j}": column[300:].tolist() for j, column in enumerate(inputs.T)})
    assert np.mean(accepted == is_good[300:]) > (0.67 if method == "pocket" else 0.75)


CELLS = st.none() | st.sampled_from([0, 1, 2.5, -1e300, 1e300, 1e-300, "n/a", "word"])
AMOUNTS = st.sampled_from([0, 1, 1, 5, -2, 1e12, 1e-12])
EXTRAS = [
    {},
    {"pdo": 20},
    {"resample": 0.5},
    {"max_characteristics": 1},
    {"min_approval": 0.5},
    {"shape": "free"},
]


@pytest.mark.slow
@every_method
@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS, st.booleans(), AMOUNTS, AMOUNTS), min_size=1, max_size=14),
    has_both=st.booleans(),
    direction=st.sampled_from(["", "up", "down", "peak", "none"]),
    extra=st.sampled_from(EXTRAS),
)
def test_any_tiny_fold_gives_a_sound_card(method, rows, has_both, direction, extra):
    number, word, is_good, gain, loss = map(
        np.array, zip(*rows, strict=True), [object, object, bool, float, float]
    )
    table = table_of({"id": range(len(rows)), "number": number.tolist(), "word": word.tolist()})
    predictors = (
        Predictor("number", "number", ("number",), direction),
        Predictor("word", "category", ("word",)),
    )
    cost = np.where(is_good, gain, loss)
    sample = Sample(
        table,
        predictors,
        Outcome("class", ("bad", "good")),
        labels=is_good.astype(np.int8),
        cost=cost,
        weight=np.ones(len(cost)),
    )
    if has_both:
        sample = replace(sample, gain=gain, loss=loss)
    with np.errstate(all="raise", under="ignore"):
        card = train_card(sample, resolve({"method": method} | (extra if cost.any() else {}))).model
        scored = card.apply(table)
    assert card.cutoff % 1 == 0.5
    assert ((scored.pd >= 0) & (scored.pd <= 1)).all()
    assert scored.profit is None or np.isfinite(scored.profit).all()
    assert (scored.flags.codes < 0).all()


@pytest.mark.parametrize("method", ["bayes", "perceptron"])
def test_whole_number_weights_give_the_card_of_the_repeated_rows(method):
    columns = loans(500)
    weight = np.random.default_rng(0).integers(1, 5, 500)
    weighted = card_of({"w": weight.tolist()} | columns, weight="w", method=method, **COSTS)
    repeated = {
        name: np.repeat(np.array(cells, dtype=object), weight).tolist() for name, cells in columns.items()
    }
    assert card_of(repeated, method=method, **COSTS) == weighted


def test_the_portfolios_bad_rate_moves_the_odds_and_leaves_the_bins_solid_in_rows():
    sample, result = trained(loans(1500), bad_rate=0.02, gain=1, loss=40)
    assert sample.mean(result.model.pd(sample.table)) == pytest.approx(0.02, abs=1e-3)
    assert min(section.rows[code] for section in result.model.sections for code in section.stated) >= 15
    assert 0.2 < result.model.predict(sample.table).mean() < 0.8
