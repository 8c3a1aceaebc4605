"""What each bin and each characteristic of a card contributes."""

from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.scorecard import Scorecard


def weight_of_evidence(good: Sequence[float], bad: Sequence[float]) -> tuple[Floats, Floats]:
    """Each bin's WoE, ln(share of the good / share of the bad), and its part of the information value.

    A bin that lacks one class gets half a customer of each, or half the least count where weights make that
    smaller, which keeps both finite. An empty bin has 0.
    """
    goods, bads = np.array(good, dtype=np.float64), np.array(bad, dtype=np.float64)
    is_empty = goods + bads == 0
    half = 0.5 * min(1, *goods[goods > 0], *bads[bads > 0], 1) * (goods * bads == 0)
    good_share, bad_share = (goods + half) / (goods.sum() or 1), (bads + half) / (bads.sum() or 1)
    woe = np.where(is_empty, 0.0, np.log(good_share / bad_share))
    return woe, (good_share - bad_share) * woe


def weights_and_grades(card: Scorecard) -> tuple[Floats, list[Floats]]:
    """Falkowski and Clausen's form (**): a weight per characteristic, and a grade per bin on one common range.

    The range is 0 to the characteristics' mean spread of points, so the weights average 1, and points are
    weight × grade + the characteristic's lowest points. It decides as the card does, against the cut-off less
    the sum of those lowest points.
    """
    points = [np.array(section.points, dtype=np.float64) for section in card.sections]
    spreads = np.array([np.ptp(values) for values in points])
    weights = spreads / spreads.mean() if spreads.any() else spreads
    return weights, [
        (values - values.min()) / (weight or 1) for values, weight in zip(points, weights, strict=True)
    ]
