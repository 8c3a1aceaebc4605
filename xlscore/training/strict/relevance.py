"""Which candidates are related to the outcome, and which only look so by chance.

No fixed threshold suits every table: of thirty unrelated columns one or two pass a test at 5%, yet a real application
form has many weak characteristics that together rank well. So the table itself says what share of its columns are
unrelated, by a spike-and-slab model (Scott and Berger, 2010):

1. A candidate's effect is either none (the spike), or drawn from a prior with long tails (the slab). Its *Bayes
   factor* is how much likelier its bins' outcomes are under the slab.
2. Each candidate is related with the same unknown probability π, which has a uniform prior.
3. Averaging over π gives each candidate its *inclusion probability*. One minus that is its local false discovery rate.

Where most columns predict, π is large and a weak one passes. Where few do, it takes strong evidence.

Where no candidate stands out, many small effects may still add up. So before a table is called noise, it is tried once
more, with one variance of the slab for all its candidates.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.training import tuning
from xlscore.training.bins.classing import Classing
from xlscore.training.weights.shapes import shapes_of

_SHARES = (np.arange(50) + 0.5) / 50
"""The values of π that are averaged over."""
_SLAB_STEPS = 12


def supports(classings: Sequence[Classing]) -> Floats:
    """For each candidate, from 0 where its effect could be chance to 1 where it is established.

    Between the two its prior is narrowed in proportion, so that a few loans more or fewer do not move it from no points
    to its full points. All are 0 unless the table as a whole is clearly more than noise.
    """
    if not classings:
        return np.zeros(0)
    by_variance = np.array([_outcome_factors(classing) for classing in classings]).T
    log_factors = _log_mean(by_variance)
    by_factor = np.interp(log_factors, np.log(tuning.BAYES_FACTOR), (0, 1))

    def support(inclusion: Floats, log_overall_factor: float) -> Floats:
        if log_overall_factor < np.log(tuning.LEAST_OVERALL_FACTOR):
            return np.zeros(len(classings))
        return np.interp(inclusion, tuning.INCLUSION, (0, 1)) * by_factor

    found = support(*inclusion_probabilities(log_factors))
    return found if found.any() else support(*_with_one_slab(by_variance))


def _with_one_slab(by_variance: Floats) -> tuple[Floats, float]:
    """`inclusion_probabilities`, averaged over the slab's variance. From log factors as variances × candidates."""
    inclusion, log_overall = map(np.array, zip(*map(inclusion_probabilities, by_variance), strict=True))
    posterior = np.exp(log_overall - np.logaddexp.reduce(log_overall))
    return posterior @ inclusion, float(_log_mean(log_overall))


def inclusion_probabilities(log_factors: Floats) -> tuple[Floats, float]:
    """Steps 2 and 3. Also the log Bayes factor of "some are related" against "none is"."""
    related = np.log(_SHARES)[:, None] + log_factors
    either = np.logaddexp(related, np.log1p(-_SHARES)[:, None])
    log_likelihood = either.sum(axis=1)
    total = np.logaddexp.reduce(log_likelihood)
    inclusion = np.exp(log_likelihood - total) @ np.exp(related - either)
    return inclusion, float(total - np.log(len(_SHARES)))


def outcome_factor(classing: Classing) -> float:
    """The log Bayes factor for an effect of the bins on the log-odds."""
    return float(_log_mean(_outcome_factors(classing)))


def _outcome_factors(classing: Classing) -> Floats:
    good_rate = (classing.good.sum() + 0.5) / (classing.size.sum() + 1)
    return _by_variance(classing, classing.good - good_rate * classing.size, classing.curvature)


def _log_mean(logs: Floats) -> Floats:
    return np.logaddexp.reduce(logs) - np.log(len(logs))


def has_trend(classing: Classing) -> bool:
    """Whether a number's ranges differ among themselves. Telling blanks from the rest is no evidence of that."""
    is_range = np.isin(np.arange(len(classing.size)), classing.line)
    if classing.item.kind != "number" or not classing.size[~is_range].any():
        return True
    ranges = replace(classing, good=classing.good * is_range, bad=classing.bad * is_range)
    return outcome_factor(ranges) >= np.log(tuning.TREND_FACTOR)


def log_bayes_factor(classing: Classing, score: Floats, information: Floats) -> float:
    """From each bin's first derivative of the log-likelihood at no effect, and minus its second."""
    return float(_log_mean(_by_variance(classing, score, information)))


def _by_variance(classing: Classing, score: Floats, information: Floats) -> Floats:
    """The `log_bayes_factor` for each of the slab's variances.

    Near no effect the likelihood is Gaussian. With the prior N(0, v·K) on the bins' effects, the problem splits along
    the eigenvectors of √I·K·√I: one with the eigenvalue λ and the standardised score z adds
    ½·(z²·vλ ÷ (1 + vλ) − log(1 + vλ)). In the slab, log v is uniform, from the smallest v that these rows could
    tell from none.
    """
    root = np.sqrt(information + 1e-12)
    covariance = np.tensordot(tuning.SLAB_SHAPES, shapes_of(classing.item, classing.size), axes=1)
    eigenvalues, eigenvectors = np.linalg.eigh(root[:, None] * covariance * root)
    z = (score / root) @ eigenvectors

    detectable = tuning.DETECTABLE_CHI / max(float(information.sum()), 1.0)
    variances = np.geomspace(max(detectable, tuning.SMALLEST_SLAB), tuning.LARGEST_SLAB, _SLAB_STEPS)
    signal = variances[:, None] * np.maximum(eigenvalues, 0)
    return (z**2 * signal / (1 + signal) - np.log1p(signal)).sum(axis=1) / 2
