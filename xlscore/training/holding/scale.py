"""Keeping an earlier card's scale, and each characteristic's level on it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.text import fold
from xlscore.training.scale.odds import odds_line

LEAST_PDO, MOST_PDO = 3.0, 1e4
"""With fewer points to double the odds, whole points would be too coarse."""


@dataclass(frozen=True)
class Scale:
    score: float
    odds: float
    pdo: float

    def given_to(self, options: Options) -> Options:
        return replace(options, base_score=self.score, base_odds=self.odds, pdo=self.pdo)


def pdo_of(card: Scorecard) -> float | None:
    """The points that double the odds, if the card was scaled to some."""
    curve = card.curve
    if curve and len(curve.scores) == 2 and math.isclose(np.ptp(curve.log_odds), math.log(2), rel_tol=1e-4):
        return curve.scores[1] - curve.scores[0]
    return None


def scale_of(card: Scorecard, sample: Sample) -> Scale | None:
    """The card's own, or the straight line nearest to its odds, or else the odds that its scores have on these loans.

    None if whole points cannot be on it.
    """
    if card.curve and (pdo := pdo_of(card)):
        return Scale(card.curve.scores[0], float(f"{math.exp(card.curve.log_odds[0]):.12g}"), pdo)
    risk = card.risk_score(sample.table)
    if not np.ptp(risk):
        return None
    if card.curve:
        slope, intercept = np.polyfit(risk, card.curve.at(risk), 1, w=np.sqrt(sample.weight)).tolist()
    else:
        slope, intercept = odds_line(risk, sample, freedom=0)
    if not math.log(2) / MOST_PDO < slope <= math.log(2) / LEAST_PDO:
        return None
    score = float(round(sample.mean(risk)))
    return Scale(score, float(f"{math.exp(intercept + slope * score):.3g}"), round(math.log(2) / slope, 1))


def is_for_all(section: Section) -> bool:
    """A segment's characteristic gives everyone else 0, so it cannot bear a part of every score."""
    return section.characteristic.segment is None


def with_level(sections: Sequence[Section], bearers: Sequence[int], level: int) -> tuple[Section, ...]:
    """Every score gains ``level`` points, spread evenly over these characteristics."""
    shares = {j: (level + k) // len(bearers) for k, j in enumerate(bearers)}
    return tuple(_raised(section, shares.get(j, 0)) for j, section in enumerate(sections))


def levelled_like(earlier: Scorecard, card: Scorecard, pinned: Collection[str], sample: Sample) -> Scorecard:
    """The same scores, with each characteristic's mean points as near to the earlier card's as can be.

    Points may be moved from one characteristic to another at will. Left to itself, training spreads the base score
    evenly, so that dropping one characteristic would raise all the others' points, and change what a pin means. What
    cannot be matched is borne by the characteristics that are not ``pinned``.
    """
    before = {fold(section.name): section for section in earlier.sections}
    sections, surplus = list(card.sections), 0
    movable = [j for j, section in enumerate(sections) if is_for_all(section)]
    for j in movable:
        if old := before.get(fold(sections[j].name)):
            gap = round(_mean_points(old, sample) - _mean_points(sections[j], sample))
            sections[j], surplus = _raised(sections[j], gap), surplus + gap
    unpinned = [j for j in movable if fold(sections[j].name) not in map(fold, pinned)]
    bearers = [j for j in unpinned if np.ptp(sections[j].risk_points)] or unpinned or movable
    return replace(card, sections=with_level(sections, bearers, -surplus))


def _mean_points(section: Section, sample: Sample) -> float:
    return sample.mean(np.take(section.risk_points, section.characteristic.codes(sample.table)))


def _raised(section: Section, points: int) -> Section:
    return replace(section, points=tuple(own + points for own in section.points))
