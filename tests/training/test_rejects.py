import numpy as np
import pytest

import xlscore
from tests.support.loans import loans, reading_of, table_of
from tests.support.reference import reference
from xlscore.errors import InputError, XlscoreWarning
from xlscore.options import resolve
from xlscore.table.sources.opening import open_book
from xlscore.training.rejects import train_with_rejects
from xlscore.training.train import settled
from xlscore.workflow.fit import fit

COSTS = {"gain": 1, "loss": 2}
ALL = loans(3000)
IS_REFUSED = np.random.default_rng(0).random(3000) < np.where(np.array(ALL["housing"]) == "rent", 0.7, 0.1)


def part(columns, chosen, without=()):
    return {
        name: np.array(v, dtype=object)[chosen].tolist() for name, v in columns.items() if name not in without
    }


KNOWN, REFUSED = part(ALL, ~IS_REFUSED), part(ALL, IS_REFUSED, ["class"])


def inferred(refused=REFUSED, **options):
    sample = reading_of(KNOWN, **COSTS).sample
    return train_with_rejects(sample, table_of(refused), settled(sample, resolve(COSTS | options)))


def test_the_refused_are_as_much_worse_as_is_assumed():
    plain = xlscore.fit(KNOWN, **COSTS).pd(REFUSED)
    pd = inferred(reject_odds=3)[1].pd
    assert pd / (1 - pd) == pytest.approx(3 * plain / (1 - plain), rel=0.02)


def test_the_card_learns_the_bad_rate_of_all_who_applied_and_counts_only_known_outcomes():
    same, worse = (inferred(reject_odds=odds)[1] for odds in (1, 4))
    assert same.card.pd(REFUSED) == pytest.approx(same.without.pd(REFUSED), abs=0.05)
    assert worse.card.pd(ALL).sum() == pytest.approx(KNOWN["class"].count("bad") + worse.pd.sum(), rel=0.02)
    assert worse.card.predict(REFUSED).mean() < same.card.predict(REFUSED).mean()
    assert {sum(section.bad) for section in worse.card.sections} == {KNOWN["class"].count("bad")}


@pytest.mark.parametrize("years", [{}, {"years": [None] * IS_REFUSED.sum()}], ids=["absent", "blank"])
def test_a_column_that_the_refused_lack_is_named_and_keeps_its_effect(years):
    trained, inference = inferred(part(ALL, IS_REFUSED, ["class", "years"]) | years, reject_odds=1)
    assert inference.lacking == ("years",)
    assert any('lack "years"' in note.message for note in trained.notes)
    assert inference.card.pd(KNOWN) == pytest.approx(inference.without.pd(KNOWN), abs=0.05)


def test_a_value_that_no_accepted_loan_has_is_named():
    trained, inference = inferred(REFUSED | {"housing": ["boat"] * 30 + REFUSED["housing"][30:]})
    assert any('"housing" (30)' in note.message for note in trained.notes)
    assert set(inference.refused.column("housing").categories.labels) == {"own", "rent", "free"}


@pytest.mark.slow
def test_a_real_table_of_refused_applicants_leaves_no_characteristic_without_points():
    options = {"weight": "weight", "gain": "gain", "loss": "loss", "exclude": ["bureau_score"]}
    known, refused = (reference(f"data/sas_auto_{name}.csv.gz") for name in ("weighted", "rejects"))
    with pytest.warns(XlscoreWarning, match='the refused lack "loan_term"'):
        card = xlscore.fit(known, rejects=refused, **options)
    assert all(np.ptp(section.points) or section.deal_points for section in card.sections)


def test_the_row_filter_applies_to_the_refused_too():
    card = xlscore.fit(KNOWN, rejects=REFUSED, where="years >= 10", **COSTS)
    assert card.record.figures["rejects"]["rows"] == sum(years >= 10 for years in REFUSED["years"])


def test_refused_applicants_with_none_of_the_cards_columns_are_an_error():
    with pytest.raises(InputError, match="none of the card's columns"):
        inferred({"colour": ["red", "blue"], "size": [1, 2]})


@pytest.mark.slow
def test_each_fold_infers_from_its_own_outcomes_and_is_judged_on_known_ones():
    options = {"rejects": REFUSED, **COSTS}
    folds, cost = reading_of(KNOWN).sample.folds(5, 0), 0.0
    for fold in range(5):
        held = part(KNOWN, folds == fold)
        accepted = xlscore.fit(part(KNOWN, folds != fold), **options).predict(held)
        is_good = np.array(held["class"]) == "good"
        cost += np.where(is_good, 1, 2)[accepted != is_good].sum()
    result = fit(open_book(KNOWN), options).to_json()
    assert (result["held_out"]["rows"], result["held_out"]["mean_cost"]) == (
        len(folds),
        pytest.approx(cost / len(folds)),
    )
    door = result["rejects"]
    assert door["lending_so_far"]["approval_rate"] == pytest.approx(np.mean(~IS_REFUSED))
    assert door["accept_all"]["bad_rate"] == pytest.approx(
        np.where(IS_REFUSED, door["inferred_bad_rate"], door["known_bad_rate"]).mean()
    )
    assert (
        door["without_inference"]["mean_cost"]
        == fit(open_book(KNOWN), COSTS).to_json()["held_out"]["mean_cost"]
    )
