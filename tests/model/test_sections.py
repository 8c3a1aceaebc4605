"""A card's bins keep their meaning: in their labels, without their edits, and when they are checked."""

import math
from dataclasses import replace

import pytest

import xlscore
from tests.support.loans import loans
from xlscore.model.bins import Range
from xlscore.model.bins_json import check_bins


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(loans(), edges={"years": [10, 20]})


def test_a_card_without_edits_is_as_it_was_fitted(card):
    assert card.as_fitted() == card


def test_a_range_that_is_open_below_is_labelled_by_its_upper_edge():
    assert [Range(-math.inf, upper).label for upper in (5, math.inf)] == ["below 5", "any number"]


def test_a_characteristic_whose_last_range_is_closed_is_refused(card):
    years = next(item for item in card.characteristics if item.name == "years")
    check_bins(years)
    with pytest.raises(ValueError, match="open at both ends"):
        check_bins(replace(years, bins=years.bins[:2]))
