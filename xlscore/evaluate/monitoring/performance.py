"""What became of the loans, against what the card's PDs promised for those same loans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Ints
from xlscore.evaluate.monitoring.counts import Cohorts, effective

_ONE_SIGMA = 0.6827
_MOST_OPTIMISM = 0.3


@dataclass(frozen=True)
class Defaults:
    """Of all loans, or of one grade or band of risk."""

    name: str
    rows: int
    accounts: float
    expected: float | None
    actual: float
    sigmas: float
    """How many standard errors the actual defaults lie above the expected."""

    @property
    def mean_pd(self) -> float | None:
        return self.expected and self.expected / self.accounts

    @property
    def bad_rate(self) -> float:
        return self.actual / self.accounts

    @property
    def ratio(self) -> float | None:
        return self.actual / self.expected if self.expected else None


@dataclass(frozen=True)
class Performance:
    total: Defaults
    bands: tuple[Defaults, ...]
    gini: float | None
    expected_gini: float | None
    """What it would be if every PD were right. So it is lower where only accepted applicants have outcomes."""
    gini_error: float
    """The standard error of their difference. Infinite where there are too few loans of a class to judge."""
    optimism: float = 0.0
    """How much of the expected Gini may be owed to the luck of the training rows."""


def performance(
    cohorts: Cohorts, band: Ints, band_names: Sequence[str], training_rows: float, freedom: int
) -> Performance:
    """The PDs were themselves estimated, with ``freedom`` free weights from ``training_rows``, which adds noise."""
    total = _defaults("All", cohorts, training_rows)
    parts = ((name, cohorts.take(band == code)) for code, name in enumerate(band_names))
    bands = tuple(
        _defaults(name, part, training_rows * part.accounts / total.accounts) for name, part in parts
    )
    actual = cohorts.ranking()
    if not actual.has_both_classes:
        return Performance(total, bands, None, None, math.inf)
    expected = actual if total.expected is None else cohorts.ranking(as_expected=True)
    estimate = expected.gini(_ONE_SIGMA)
    error = max(estimate.high - estimate.value, estimate.value - estimate.low)
    error = error * math.sqrt(1 + total.rows / training_rows) if min(actual.sizes) >= 10 else math.inf
    if total.expected is None:
        return Performance(total, bands, estimate.value, None, error)
    optimism = estimate.value * min(freedom / _chi_square(cohorts, training_rows), _MOST_OPTIMISM)
    return Performance(total, bands, actual.gini_value(), estimate.value, error, optimism)


def _defaults(name: str, cohorts: Cohorts, training_rows: float) -> Defaults:
    rows, accounts, actual = int(cohorts.rows.sum()), cohorts.accounts, cohorts.total(~cohorts.is_good)
    expected = cohorts.total(cohorts.pd)
    if math.isnan(expected) or not accounts:
        return Defaults(name, rows, accounts, None if accounts else 0.0, actual, 0.0)
    rate, squares = min(actual / accounts, 1.0), cohorts.squares[:, 0]
    size = effective(accounts, squares.sum())
    if 0 < rate < 1:  # Oversampled defaults tell more than their weights suggest.
        size = rate * (1 - rate) * effective(accounts, float(squares @ (~cohorts.is_good - rate) ** 2))
    # The arcsine of a rate's root has the variance 1/4n whatever the rate, and is nearly normal for few defaults.
    gap = math.asin(math.sqrt(rate)) - math.asin(math.sqrt(min(expected / accounts, 1.0)))
    return Defaults(name, rows, accounts, expected, actual, 2 * gap / math.sqrt(1 / size + 1 / training_rows))


def _chi_square(cohorts: Cohorts, rows: float) -> float:
    """The likelihood ratio of these PDs on so many rows. Each free weight adds about 1 to it by chance."""
    pd = cohorts.pd.clip(1e-12, 1 - 1e-12)
    mean = cohorts.mean(pd)
    information = cohorts.mean(pd * np.log(pd / mean) + (1 - pd) * np.log((1 - pd) / (1 - mean)))
    return 2 * rows * max(information, 1e-12)
