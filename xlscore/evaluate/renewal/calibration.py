"""New odds and a new cut-off for the same points.

The new log-odds are level + slope × the old. The level always moves, so that the mean PD is the bad rate
("calibration in the large"). The slope stays 1 unless a score test rejects that, since on a few hundred loans a fitted
slope is mostly noise (Steyerberg and others, 2004).

The cut-off is the one that the new PDs expect to earn most. That is far steadier than the one that happened to cost
least on these loans, which is taken only where it is clearly cheaper.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError
from xlscore.evaluate.monitoring.verdict import SURE
from xlscore.evaluate.ranking import bands_of
from xlscore.learn.additive import logistic
from xlscore.model.scorecard import OddsCurve, Scorecard
from xlscore.options import Options
from xlscore.sample.rows import Rows
from xlscore.training.scale.cutoff import best_cutoff, chosen_cutoff
from xlscore.training.scale.odds import matching_offset, odds_line

WORTH_MOVING = 0.005
"""The share of the cost that a new cut-off must be expected to save. Near the best one, the cost is almost flat."""
_COST_BANDS = 5


@dataclass(frozen=True)
class Odds:
    """The new log-odds of being good are ``level`` + ``slope`` × the old."""

    level: float
    slope: float = 1.0

    def of(self, log_odds: Floats) -> Floats:
        return self.level + self.slope * log_odds

    def pd(self, log_odds: Floats) -> Floats:
        return logistic(-self.of(log_odds))


def level_only(log_odds: Floats, rows: Rows) -> Odds:
    return Odds(matching_offset(log_odds, rows.mean(rows.is_good), rows.weight))


def level_and_slope(log_odds: Floats, rows: Rows) -> Odds:
    slope, level = odds_line(log_odds, rows, 0)
    return Odds(level, slope)


def renewed_odds(log_odds: Floats, rows: Rows) -> Odds:
    is_clear = abs(slope_sigmas(log_odds, rows)) > SURE
    return level_and_slope(log_odds, rows) if is_clear else level_only(log_odds, rows)


def slope_sigmas(log_odds: Floats, rows: Rows) -> float:
    """Rao's score test of the slope 1, once the level is right. Below 0, the card tells loans apart less than it says.

    Of the model's own variance and the sandwich estimate, which counts customers, the larger is taken: with few bad
    loans the sandwich alone is too often small.
    """
    good = logistic(level_only(log_odds, rows).of(log_odds))
    information = good * (1 - good)
    centred = log_odds - rows.total(information * log_odds) / (rows.total(information) or 1.0)
    terms = rows.weight * centred * (rows.is_good - good)
    modelled = rows.total(centred**2 * information) if not rows.is_sampled else 0.0
    variance = max(rows.variance(terms - terms.mean()), modelled)
    return float(terms.sum()) / math.sqrt(variance) if variance > 1e-12 else 0.0


def with_odds(card: Scorecard, odds: Odds) -> Scorecard:
    """For a card that has no PD yet, the old log-odds are its risk score."""
    knots = card.curve or _identity(card)
    curve = OddsCurve(knots.scores, tuple(odds.of(np.array(knots.log_odds)).round(6).tolist()))
    if not card.has_pd_terms:
        return replace(card, curve=curve)
    share = Odds(odds.level / len(card.sections), odds.slope)
    sections = tuple(replace(x, terms=tuple(share.of(np.array(x.terms)).tolist())) for x in card.sections)
    return replace(card, curve=curve, sections=sections)


def _identity(card: Scorecard) -> OddsCurve:
    ends = tuple(float(sum(end(section.risk_points) for section in card.sections)) for end in (min, max))
    return OddsCurve(ends, ends)


def renewed_cutoff(score: Floats, pd: Floats, rows: Rows, present: float, options: Options) -> float:
    """Within the options' limits. The ``present`` one stays unless another is `WORTH_MOVING` to."""
    gain = _amounts(rows.gain, rows.is_good, score, rows)
    loss = _amounts(rows.loss, ~rows.is_good, score, rows)
    expected = (1 - pd) * gain - pd * loss
    by_pd = best_cutoff(score, expected > 0, np.abs(expected) * rows.weight)
    now, best = (rows.total(np.where(score > x, pd * loss, (1 - pd) * gain)) for x in (present, by_pd))
    own = by_pd if now - best > WORTH_MOVING * abs(now) else present
    return chosen_cutoff(score, own, rows, replace(options, inputs=None))[0]


def _amounts(known: Floats | None, is_own: Flags, score: Floats, rows: Rows) -> Floats:
    """Each loan's gain, or its loss. Where only realised costs are known, the mean of that class at about its score."""
    if known is not None and not np.isnan(known).any():
        return known
    own, own_score = Rows.take(rows, is_own), score[is_own]
    bands = [band for band in bands_of(own, own_score, _COST_BANDS) if band.any()]
    usual = np.interp(score, [own.mean(own_score, x) for x in bands], [own.mean(own.cost, x) for x in bands])
    return usual if known is None else np.where(np.isnan(known), usual, known)


def held_out_decisions(
    score: Floats, log_odds: Floats, rows: Rows, present: float, options: Options, *, is_line: bool
) -> Flags:
    """Whom a recalibration on the other folds accepts. With ``is_line`` the slope is always fitted."""
    folds, accepted = rows.folds(min(options.folds, len(rows)), options.seed), score > present
    for fold in np.unique(folds):
        is_in = folds != fold
        others = Rows.take(rows, is_in)
        if others.is_good.all() or not others.is_good.any():
            continue
        pd = (level_and_slope if is_line else renewed_odds)(log_odds[is_in], others).pd(log_odds[is_in])
        try:
            cutoff = renewed_cutoff(score[is_in], pd, others, present, options)
        except InputError:  # A bad rate that all the loans allow can be out of reach on a part of them.
            cutoff = renewed_cutoff(score[is_in], pd, others, present, replace(options, max_bad_rate=None))
        accepted[~is_in] = score[~is_in] > cutoff
    return accepted
