import numpy as np
import pytest

from tests.support.loans import awkward_loans, loans, reading_of
from xlscore.model.bins import Blank, Member, Values
from xlscore.options import resolve
from xlscore.training.bins.binning import MOST_CATEGORIES, make_characteristics


def binned(columns, **options):
    sample = reading_of(columns, **options).sample
    return {item.name: item for item in make_characteristics(sample, resolve(options))}


def test_every_training_row_falls_in_a_bin():
    sample = reading_of(awkward_loans()).sample
    for item in make_characteristics(sample, resolve({})):
        assert item.codes(sample.table).max() < item.unseen


def test_only_a_column_with_blanks_has_a_blank_bin():
    items = binned(loans())
    assert [name for name, item in items.items() if Blank() in item.bins] == ["income"]


@pytest.mark.parametrize("most", [2, 5, 10])
def test_a_number_has_at_most_max_bins_ranges(most):
    assert 1 <= len(binned(loans(), max_bins=most)["amount"].edges) < most


def test_words_and_special_codes_among_numbers_have_bins_of_their_own():
    debts = binned(awkward_loans(), special={"debts": "-999.0; 77"})["debts"]
    assert debts.bins[-4:] == (Values(("-999",)), Values(("77",)), Values(("unknown",)), Blank())
    assert min(debts.edges) > 0


def test_groups_and_lone_columns_of_zeros_and_ones_keep_their_bins():
    items = binned(awkward_loans())
    assert items["band"].bins == (Member("band_low"), Member("band_mid"), Member("band_high"))
    assert len(items["phone"].bins) == 2


def test_rare_categories_share_a_bin():
    columns = loans(900)
    columns["housing"][:3] = ["boat", "tent", "van"]
    assert [bin.label for bin in binned(columns)["housing"].bins] == [
        "free",
        "own",
        "rent",
        "boat, tent, van",
    ]


def test_a_column_of_very_many_categories_has_a_bounded_number_of_bins():
    towns = [f"town {number}" for number in np.random.default_rng(0).integers(0, 80, 3000)]
    town = binned({"town": towns} | loans(3000), include="town")["town"]
    assert len(town.bins) == MOST_CATEGORIES
    assert len(town.keys) == 80


def test_the_analysts_edges_and_groups_are_taken_as_given():
    items = binned(loans(), edges={"years": "2.5; 7; 1000"}, groups={"housing": "OWN, free, castle"})
    assert items["years"].edges == (2.5, 7, 1000)
    assert items["housing"].bins == (Values(("own", "free", "castle")), Values(("rent",)))
