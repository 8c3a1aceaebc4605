"""Approvals, bad loans and money as the cut-off moves."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.sample.rows import Rows


@dataclass(frozen=True, eq=False)
class Strategy:
    """At each of some rising cut-offs, the totals of the accounts that score more."""

    cutoffs: Floats
    accepted: Floats
    bad: Floats
    volume: Floats
    profit: Floats
    """What the accepted good customers earn, less what the accepted bad ones lose."""
    approval_rate: Floats
    mean_cost: Floats

    @classmethod
    def of(cls, rows: Rows, score: Floats, cutoffs: Floats, amount: Floats | float = 0.0) -> "Strategy":
        first_rejecting: Ints = np.searchsorted(cutoffs, score, side="left")

        def total(values: Floats) -> Floats:
            return np.bincount(first_rejecting, values, len(cutoffs) + 1)[::-1].cumsum(dtype=float)[::-1]

        everyone, bad, volume, profit = (
            total(rows.weight * values) for values in (1, ~rows.is_good, amount, earnings(rows))
        )
        cost = (rows.total(rows.cost * rows.is_good) - profit) / rows.accounts
        return cls(
            cutoffs, *(values[1:] for values in (everyone, bad, volume, profit, everyone / everyone[0], cost))
        )

    @property
    def bad_rate(self) -> Floats:
        """Among the accepted; NaN where there are none."""
        return _rate(self.bad, self.accepted)

    @property
    def marginal_bad_rate(self) -> Floats:
        """Among those whom this cut-off accepts and the next one rejects."""
        return _rate(-np.diff(self.bad, append=0), -np.diff(self.accepted, append=0)) + 0.0


def earnings(rows: Rows) -> Floats:
    """What one account of each row earns more if it is accepted than if it is rejected."""
    return np.where(rows.is_good, rows.cost, -rows.cost)


def levels(rows: Rows, score: Floats, steps: int | None = None) -> Floats:
    """Cut-offs from accepting everyone to rejecting everyone: at each score, or in about equal steps of approval."""
    if steps:
        score = np.r_[
            score.min() - 1,
            np.quantile(score, np.arange(1, steps) / steps, method="inverted_cdf", weights=rows.weight),
            score.max(),
        ]
        return np.unique(score)
    return np.unique(np.r_[score.min() - 1, score])


def _rate(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
