"""Tables of booked loans are monitored against the training loans that the card accepts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import loans, text_of

TRAINING, LATER = pd.DataFrame(loans(4000)), pd.DataFrame(loans(5000, seed=1))


@pytest.fixture(scope="module")
def card():
    options = {"refer_band": 3, "rule": "reject if years < 4: New", "gain": 1, "loss": 2}
    return xlscore.fit(TRAINING, exclude="amount", **options)


def booked(card, applicants, overrides=0.0, referrals=0.0):
    decision = np.array(card.apply(applicants).decision.tolist())
    chance = np.select([decision == "accept", decision == "refer"], [1, referrals], overrides)
    return applicants[np.random.default_rng(0).random(len(chance)) < chance]


def watched(card, table, **options):
    return xlscore.monitor(card, table, **options).to_json()


@pytest.mark.parametrize(("overrides", "referrals"), [(0, 0), (0, 1), (0.2, 0.5)])
def test_an_unchanged_book_is_green_whatever_was_overridden_or_referred(card, overrides, referrals):
    table = booked(card, LATER, overrides, referrals)
    found = watched(card, table)
    assert (found["booked"], found["verdict"], found["defaults"]["rows"]) == (True, "green", len(table))
    assert max(found["score_psi"], *found["characteristic_psi"].values()) < 0.03


def test_the_index_is_that_of_the_accepted_on_both_sides(card):
    before, now = (card.bins(booked(card, table))[:, 0] for table in (TRAINING, LATER))
    e, a = (pd.Series(codes).value_counts(normalize=True) for codes in (before, now))
    found = watched(card, booked(card, LATER, 0.1, 0.5))["characteristic_psi"][card.sections[0].name]
    assert found == pytest.approx(((a - e) * np.log(a / e)).sum())


def test_a_characteristic_that_has_shifted_among_the_booked_is_red(card, tmp_path):
    table = booked(card, LATER.assign(income=LATER.income * 0.6))
    found = xlscore.monitor(card, table, tmp_path / "watch.xlsx")
    assert (found.verdict, found.stability.is_booked) == ("red", True)
    assert '"income" has shifted' in found.message
    assert "the training loans that the card accepts" in text_of(tmp_path / "watch.xlsx", "Monitor")


def test_a_value_that_training_never_saw_is_drift_although_it_is_referred(card):
    table = booked(card, LATER)
    assert '"housing" has shifted' in xlscore.monitor(card, table.replace({"own": "owner"})).message


def test_applicants_are_not_taken_for_booked_loans_even_if_they_are_better(card):
    assert not watched(card, LATER)["booked"]
    found = watched(card, LATER.assign(income=LATER.income * 1.35).drop(columns="class"))
    assert (found["booked"], found["verdict"]) == (False, "red")


@pytest.mark.parametrize("step", [-0.5, 0.5])
def test_a_book_is_green_after_the_cutoff_was_moved_by_hand(card, step):
    cutoff = card.cutoff + round(step * card.score(TRAINING).std())
    moved = replace(card, cutoff=cutoff, fitted_cutoff=card.cutoff)
    found = watched(moved, booked(moved, LATER))
    assert (found["booked"], found["verdict"]) == (True, "green")
    assert not watched(moved, LATER)["booked"]


def test_a_book_that_began_before_the_card_is_known_by_its_latest_period(card):
    table = pd.concat([LATER[:3000].assign(month=202401), booked(card, LATER[3000:]).assign(month=202402)])
    found = watched(card, table, date="month")
    assert (found["booked"], found["verdict"]) == (True, "green")


def test_a_card_that_did_not_keep_its_accepted_loans_is_judged_by_its_score(card):
    older = replace(card, record=replace(card.record, figures={}))
    found = watched(older, booked(card, LATER))
    assert (found["booked"], found["verdict"], found["characteristic_psi"]) == (True, "green", {})
    assert "only the score's drift" in str(found["notes"])
