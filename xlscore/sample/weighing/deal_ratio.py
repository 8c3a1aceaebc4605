"""The ratio of gain to loss as a characteristic, where the table has a column for either.

Such a column is no predictor, since it may have been filled in after the outcome. But if it is known at application,
and no other column says what a loan earns or risks, the decision should not ignore it. Training gives the ratio deal
points where that is so, and never risk points.
"""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.options import Options
from xlscore.sample.candidates.gini import gini
from xlscore.sample.language.derived import Derivation
from xlscore.sample.language.parser import bracketed
from xlscore.sample.sample import Sample
from xlscore.table.table import Table

RATIO = "Gain per unit of loss"
_LEAST_SPREAD = 0.05
"""Of the ratio's logarithm."""
_REALISED_GINI, _REALISED_Z = 0.2, 3.0


def as_arithmetic(amount: str, table: Table) -> str:
    """A gain or a loss may be a column's bare name, with spaces and signs in it."""
    return bracketed(amount) if table.find(amount) else amount


def ratio_of(gain: str, loss: str) -> Derivation:
    return Derivation.parse(f"{RATIO} = ({gain})/({loss})")


def offered_ratio(sample: Sample, options: Options) -> Derivation | None:
    """None where gain and loss are both formulas, keep one ratio, or are known only after the outcome."""
    table, gain, loss = sample.table, options.gain, options.loss
    if not gain or not loss or sample.gain is None or sample.loss is None:
        return None
    has_column = table.find(gain) or table.find(loss)
    gets_no_deal_points = options.method == "dipol" or options.inputs == "plain" or options.svm_c == np.inf
    if not has_column or gets_no_deal_points:
        return None
    logs = log_ratios(sample)
    is_known = np.isfinite(logs)
    if is_known.mean() < 0.5 or logs[is_known].std() < _LEAST_SPREAD or _is_realised(logs, sample):
        return None
    return ratio_of(as_arithmetic(gain, table), as_arithmetic(loss, table))


def without_ratio_on_plain_inputs(sample: Sample, options: Options) -> Sample:
    """A table of 0/1 attributes is learned from as it is, with each row's own cost and no deal points."""
    others = replace(sample, predictors=tuple(item for item in sample.predictors if item.name != RATIO))
    return others if others.has_only_attributes and not options.inputs else sample


def log_ratios(sample: Sample) -> Floats:
    """Not finite where the gain or the loss is unknown, or is not above zero."""
    assert sample.gain is not None and sample.loss is not None
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(sample.gain) - np.log(sample.loss)


def _is_realised(logs: Floats, sample: Sample) -> bool:
    """Whether the bad loans' ratios are clearly lower, as when the gain is the interest that was really paid.

    A price that is set at application is, if anything, higher for them. This is the Mann-Whitney test.
    """
    ranking = gini(np.nan_to_num(logs, nan=-np.inf), sample.is_good)
    good, bad = np.count_nonzero(sample.is_good), np.count_nonzero(~sample.is_good)
    standard_error = np.sqrt((1 / good + 1 / bad) / 3)  # Of the Gini of an unrelated column.
    return bool(ranking > _REALISED_GINI and ranking > _REALISED_Z * standard_error)
