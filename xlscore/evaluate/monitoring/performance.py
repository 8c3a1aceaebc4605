"""What became of the loans, against what the card's PDs promised for those same loans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Ints
from xlscore.evaluate.calibration import Defaults, defaults_of
from xlscore.evaluate.monitoring.counts import Cohorts

_MOST_OPTIMISM = 0.3
_LEAST_OF_A_CLASS = 10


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
    bands = band_defaults(cohorts, band, band_names, training_rows)
    actual = cohorts.ranking()
    if not actual.has_both_classes:
        return Performance(total, bands, None, None, math.inf)
    expected = actual if total.expected is None else cohorts.ranking(as_expected=True)
    estimate = expected.gini(confidence=0.9)
    error = math.inf
    if min(actual.sizes) >= _LEAST_OF_A_CLASS:
        # The expected Gini has the training table's noise, and a variance falls as 1/n.
        error = estimate.standard_error * math.sqrt(1 + total.rows / training_rows)
    if total.expected is None:
        return Performance(total, bands, estimate.value, None, error)
    optimism = estimate.value * min(freedom / _chi_square(cohorts, training_rows), _MOST_OPTIMISM)
    return Performance(total, bands, actual.gini_value(), estimate.value, error, optimism)


def band_defaults(
    cohorts: Cohorts, band: Ints, names: Sequence[str], training_rows: float
) -> tuple[Defaults, ...]:
    """Each band's PD is taken to have been learned from its own share of the training rows."""
    parts = [cohorts.take(band == code) for code in range(len(names))]
    return tuple(
        _defaults(name, part, training_rows * part.accounts / cohorts.accounts)
        for name, part in zip(names, parts, strict=True)
    )


def _defaults(name: str, cohorts: Cohorts, training_rows: float) -> Defaults:
    return defaults_of(
        name, cohorts, cohorts.pd, int(cohorts.rows.sum()), cohorts.squares[:, 0], training_rows
    )


def _chi_square(cohorts: Cohorts, rows: float) -> float:
    """The likelihood-ratio χ² that these PDs would have on so many rows, against one PD for all.

    Each free weight adds about 1 to it by chance. So ``freedom`` ÷ χ² of the card's spread of log-odds is luck: this
    is the heuristic shrinkage of van Houwelingen and le Cessie (1990), and Gini is about proportional to that spread.
    """
    pd = cohorts.pd.clip(1e-12, 1 - 1e-12)
    mean = cohorts.mean(pd)
    information = cohorts.mean(pd * np.log(pd / mean) + (1 - pd) * np.log((1 - pd) / (1 - mean)))
    return 2 * rows * max(information, 1e-12)
