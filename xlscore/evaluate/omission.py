"""What a card would do on held-out rows without each of its characteristics, with no further training.

To strike out a characteristic's points would overstate its worth, since in a refit the others take over what they
share with it. So its points are replaced by their best linear prediction from the other characteristics' points, by
least squares with the weights PD × (1 − PD). That is the one-step approximation to a refit of Lawless and Singhal
(1978), applied to whole characteristics. The prediction reads no outcome, and is made for each fold's own card, so the
rows stay held out. The bins and the cut-off stay as they are, and no other column is brought in.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.holdout import HeldOut, spread
from xlscore.evaluate.ranking import Ranking
from xlscore.model.scorecard import Scorecard
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.training.holding.pins import unpinned

_ROWS_TO_PREDICT_FROM = 20_000
_GINI_STEPS = 2**16


@dataclass(frozen=True, eq=False)
class Omission:
    """The held-out results without one characteristic."""

    name: str
    is_accepted: Flags
    gini: float | None
    mean_cost: float
    extra_cost: float
    """Per applicant, over that of the whole card."""
    extra_cost_error: float
    """Its standard error, from the difference on each row."""
    folds: int | None
    """How many of the folds' cards have the characteristic. None on a test table."""

    @property
    def costs_clearly_more(self) -> bool:
        return self.extra_cost > 2 * self.extra_cost_error


@dataclass(frozen=True, eq=False)
class Omissions:
    """They are worked out when they are first asked for."""

    card: Scorecard
    held_out: HeldOut

    def __iter__(self) -> Iterator[Omission]:
        return iter(self._each)

    @cached_property
    def bins(self) -> Ints:
        """Of the held-out rows, on the card itself."""
        return self.card.bins(self.held_out.sample.table)

    @cached_property
    def _each(self) -> tuple[Omission, ...]:
        held_out, sample = self.held_out, self.held_out.sample
        own_score, own_risk = _own_parts(self.card, held_out)
        ranking, cost = held_out.ranking, sample.cost_of(held_out.decided)
        rounding = ranking.gini_value() - _gini(sample, held_out.risk) if ranking else 0.0
        names = [{section.name for section in card.sections} for card in held_out.cards if card]
        found = []
        for section, score, risk in zip(self.card.sections, own_score, own_risk, strict=True):
            is_accepted = np.where(
                score == 0, held_out.decided > 0, held_out.score - score > self.card.cutoff
            )
            extra = sample.cost_of(is_accepted) - cost
            found.append(
                Omission(
                    section.name,
                    is_accepted,
                    _gini(sample, held_out.risk - risk) + rounding if ranking else None,
                    sample.mean(cost + extra),
                    sample.mean(extra),
                    sample.standard_error(extra),
                    sum(section.name in each for each in names) if held_out.cards else None,
                )
            )
        return tuple(found)


def _own_parts(card: Scorecard, held_out: HeldOut) -> tuple[Floats, Floats]:
    """Characteristics × rows: the part of the held-out score, and of the risk score, that would be lost with each."""
    sample = held_out.sample
    weight = sample.weight if held_out.pd is None else sample.weight * held_out.pd * (1 - held_out.pd)
    score = _own_part(card, held_out, "points", weight)
    has_deal = any(each and each.has_deal for each in (card, *held_out.cards))
    return score, _own_part(card, held_out, "risk_points", weight) if has_deal else score


def _own_part(card: Scorecard, held_out: HeldOut, kind: str, weight: Floats) -> Floats:
    sample, place = held_out.sample, {section.name: j for j, section in enumerate(card.sections)}
    some = np.random.default_rng(0).permutation(len(sample))[:_ROWS_TO_PREDICT_FROM]
    own = np.zeros((len(place), len(sample)))
    for rows, names, points in _deciding_points(card, held_out, kind, some):
        for name, part in zip(names, _unpredicted(*points, weight[some]), strict=True):
            if name in place:
                own[place[name], rows] = part
    return own


def _deciding_points(
    card: Scorecard, held_out: HeldOut, kind: str, some: Ints
) -> Iterator[tuple[Flags, list[str], tuple[Floats, Floats]]]:
    """For each fold: its rows, its card's characteristics, and their points for its rows and for ``some`` rows.

    The points are on the scale of the held-out scores, as `on_scale_of` and `with_edits` make them.
    """
    sample = held_out.sample
    if held_out.folds is None:
        points = _points(card, sample, kind)
        yield np.ones(len(sample), dtype=bool), list(points), _of(points, slice(None), some)
        return
    free = unpinned(card)
    fitted = _points(free, sample, kind)
    edited = _points(card, sample, kind) if free.sections != card.sections else {}
    total = np.sum(list(fitted.values()), axis=0)
    for fold, own in enumerate(held_out.cards):
        if own is None:
            continue
        rows, points = held_out.folds == fold, _points(own, sample, kind)
        unit = spread(sample, total, rows) / spread(sample, np.sum(list(points.values()), axis=0), rows)
        points = {name: unit * values for name, values in points.items()}
        points |= {name: points.get(name, 0) + values - fitted[name] for name, values in edited.items()}
        yield rows, list(points), _of(points, np.flatnonzero(rows), some)


def _points(card: Scorecard, sample: Sample, kind: str) -> dict[str, Floats]:
    columns = zip(card.sections, card.bins(sample.table).T, strict=True)
    return {s.name: np.array(getattr(s, kind), dtype=np.float64)[codes] for s, codes in columns}


def _of(points: dict[str, Floats], rows: Ints | slice, some: Ints) -> tuple[Floats, Floats]:
    return np.array([p[rows] for p in points.values()]), np.array([p[some] for p in points.values()])


def _unpredicted(points: Floats, basis: Floats, weight: Floats) -> Floats:
    """Each characteristic's points, less their prediction from the others', which is fitted on the ``basis``.

    Row j of the inverse covariance, divided by its diagonal entry, holds that regression. A trace of ridge keeps the
    inverse finite where points are constant or follow from others.
    """
    weight = weight + 1e-12
    covariance = np.atleast_2d(np.cov(basis, aweights=weight, ddof=0))
    inverse = np.linalg.inv(covariance + np.eye(len(basis)) * 1e-9 * (np.trace(covariance) or 1))
    mean = basis @ weight / weight.sum()
    return np.asarray((inverse / np.diag(inverse)[:, None]) @ (points - mean[:, None])).round(6)


def _gini(rows: Rows, risk: Floats) -> float:
    """Of the scores in fine steps, which saves sorting them. A score that is all but constant ranks nobody."""
    steps = np.rint((risk - risk.min()) * _GINI_STEPS / max(float(np.ptp(risk)), 1.0)).astype(np.intp)
    return Ranking(*rows.counts(steps)).gini_value()
