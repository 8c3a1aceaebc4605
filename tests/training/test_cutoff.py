import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlscore.errors import XlscoreError
from xlscore.training.scale.cutoff import best_cutoff

ROWS = st.lists(st.tuples(st.integers(-8, 8), st.booleans(), st.integers(-3, 9)), min_size=1, max_size=25)
SHARES = st.none() | st.sampled_from([0.1, 0.25, 0.5, 0.9])


@given(ROWS, SHARES, SHARES)
def test_the_cutoff_is_the_cheapest_of_all_that_meet_the_limits(rows, min_approval, max_bad_rate):
    scores, is_good, cost = map(np.array, zip(*rows, strict=True))

    def is_allowed(accepted):
        bad = (accepted & ~is_good).sum()
        return accepted.mean() >= (min_approval or 0) and bad <= (max_bad_rate or 1) * accepted.sum()

    allowed = [scores > cutoff for cutoff in np.arange(-8.5, 9) if is_allowed(scores > cutoff)]
    if not any(accepted.any() for accepted in allowed):
        with pytest.raises(XlscoreError, match="Raise the option max_bad_rate"):
            best_cutoff(scores, is_good, cost, min_approval, max_bad_rate)
        return
    cutoff = best_cutoff(scores, is_good, cost, min_approval, max_bad_rate)
    assert cutoff % 1 == 0.5
    assert is_allowed(scores > cutoff)
    assert cost[(scores > cutoff) != is_good].sum() == min(cost[other != is_good].sum() for other in allowed)


@pytest.mark.parametrize("scores", [(0.1, 0.2), (1.0, np.nextafter(1.0, 2)), (-1e308, 1e308), (1e17, 2e17)])
def test_any_two_scores_can_be_told_apart(scores):
    cutoff = best_cutoff(np.array(scores), np.array([False, True]), np.ones(2))
    assert scores[0] <= cutoff < scores[1]
