"""How far a population has moved from the one that a card was learned on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlscore.arrays import Floats
from xlscore.evaluate.ranking import band_edges, band_numbers
from xlscore.model.scorecard import ScoreBands

WATCH, SHIFTED = 0.1, 0.25
# Standard deviations of chance. Many characteristics are looked at together, so each must be far out.
_SURE = 3.5


@dataclass(frozen=True)
class Drift:
    """The accounts in each bin of a characteristic or of the score, as they were and as they are."""

    name: str
    labels: tuple[str, ...]
    expected: tuple[float, ...]
    actual: tuple[float, ...]
    points: tuple[float, ...] = ()
    noise: float = 0.0
    """1/n + 1/m, of the rows seen on either side."""

    @cached_property
    def psi(self) -> float:
        if not any(self.actual) or not any(self.expected):  # A segment may have no applicants.
            return 0.0
        return round(float(psi_parts(self.expected, self.actual).sum()), 12)

    @property
    def chance(self) -> float:
        """The most that sampling alone gives.

        Where nothing has changed, the index is `noise` times a χ² with one degree of freedom fewer than the bins
        (Yurdakul, 2018). Its quantile is Wilson and Hilferty's: the cube root of a χ² is nearly normal.
        """
        freedom = max(int(np.count_nonzero(np.add(self.expected, self.actual))) - 1, 1)
        spread = 2 / (9 * freedom)
        return float(self.noise * freedom * (1 - spread + _SURE * math.sqrt(spread)) ** 3)

    @property
    def verdict(self) -> str:
        if self.psi < max(WATCH, self.chance):
            return "stable"
        return "watch" if self.psi < SHIFTED else "shifted"

    @property
    def moves(self) -> Floats:
        """What each bin adds to the mean score: its change of share times its points above the earlier mean."""
        before, now, points = shares(self.expected), shares(self.actual), np.array(self.points)
        return np.round((now - before) * (points - before @ points), 9) + 0.0

    @property
    def points_moved(self) -> float:
        return float(self.moves.sum())


def shares(accounts: Sequence[float]) -> Floats:
    return np.array(accounts, dtype=np.float64) / (sum(accounts) or 1)


def psi_parts(expected: Sequence[float], actual: Sequence[float]) -> Floats:
    """Each bin's (a − e)·ln(a/e), of its actual and expected shares.

    A bin that is empty on one side only counts half an account there, but no more than the other side's share.
    """
    e, a = shares(expected), shares(actual)
    e, a = (
        np.where(mine > 0, mine, np.minimum(0.5 / max(sum(counts), 1), other))
        for mine, other, counts in ((e, a, expected), (a, e, actual))
    )
    return (a - e) * np.log(np.divide(a, e, out=np.ones_like(a), where=e > 0))


def score_bands(score: Floats, weight: Floats | None = None) -> ScoreBands:
    edges = band_edges(score, 10, weight)
    counts = np.bincount(band_numbers(score, edges), weight).tolist()
    return ScoreBands(tuple(edges.tolist()), tuple(int(n) if n == int(n) else n for n in counts))
