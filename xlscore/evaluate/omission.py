"""What a card would do on held-out rows without each of its characteristics, with no further training.

To strike out a characteristic's points would overstate its worth, since in a refit the others take over what they
share with it. So its points are replaced by their best linear prediction from the other characteristics' points, by
least squares with the weights PD × (1 − PD). That is the one-step approximation to a refit of Lawless and Singhal
(1978), applied to whole characteristics. The prediction reads no outcome, and is made for each fold's own card, so the
rows stay held out. The bins and the cut-off stay as they are, and no other column is brought in.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.holdout import HeldOut, spread
from xlscore.evaluate.ranking import Ranking
from xlscore.model.scorecard import Scorecard
from xlscore.sample.rows import Rows
from xlscore.training.holding.pins import unpinned

_ROWS_TO_PREDICT_FROM = 10_000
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
        own_score, own_risk = _own_parts(self.card, held_out, self.bins)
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


def _own_parts(card: Scorecard, held_out: HeldOut, bins: Ints) -> tuple[Floats, Floats]:
    """Characteristics × rows: the part of the held-out score, and of the risk score, that would be lost with each."""
    sample, place = held_out.sample, {section.name: j for j, section in enumerate(card.sections)}
    weight = sample.weight if held_out.pd is None else sample.weight * held_out.pd * (1 - held_out.pd)
    basis = np.sort(np.random.default_rng(0).permutation(len(sample))[:_ROWS_TO_PREDICT_FROM])
    has_deal = any(each and each.has_deal for each in (card, *held_out.cards))
    kinds = ("points", "risk_points") if has_deal else ("points",)
    own = {kind: np.zeros((len(place), len(sample))) for kind in kinds}
    for fold in _folds(card, held_out, bins, basis):
        count = len(fold.rows)
        for kind, lost in own.items():
            by_name = fold.points(kind)
            points = np.array([*by_name.values()])
            parts = _unpredicted(points[:, :count], points[:, count:], weight[basis])
            for name, part in zip(by_name, parts, strict=True):
                if name in place:
                    lost[place[name], fold.rows] = part
    return own["points"], own.get("risk_points", own["points"])


@dataclass(frozen=True, eq=False)
class _Binned:
    card: Scorecard
    bins: Ints

    def points(self, kind: str) -> dict[str, Floats]:
        columns = zip(self.card.sections, self.bins.T, strict=True)
        return {x.name: np.array(getattr(x, kind), dtype=np.float64).take(codes) for x, codes in columns}


@dataclass(frozen=True, eq=False)
class _Fold:
    """Each card has the bins of the fold's ``rows``, and then those of the rows that the prediction is fitted on."""

    rows: Ints
    loans: Rows
    own: _Binned
    """The card that decided them."""
    free: _Binned
    """The final card, without its pins and edits."""
    final: _Binned

    def points(self, kind: str) -> dict[str, Floats]:
        """On the scale of the held-out scores, as `on_scale_of` and `with_edits` make them."""
        points = self.own.points(kind)
        if self.own is self.final:
            return points
        free = self.free.points(kind)
        wanted, found = (
            spread(self.loans, sum(x.values(), np.zeros(1))[: len(self.rows)]) for x in (free, points)
        )
        points = {name: values * (wanted / found) for name, values in points.items()}
        if self.free is not self.final:
            points |= {
                name: points.get(name, 0) + x - free[name] for name, x in self.final.points(kind).items()
            }
        return points


def _folds(card: Scorecard, held_out: HeldOut, bins: Ints, basis: Ints) -> Iterator[_Fold]:
    """A test table is one fold, which the card itself decided."""
    sample, free = held_out.sample, unpinned(card)
    if held_out.folds is None:
        final = _Binned(card, np.vstack([bins, bins[basis]]))
        yield _Fold(np.arange(len(sample)), sample, final, final, final)
        return
    is_free = [x.points for x in free.sections] == [x.points for x in card.sections]
    for fold, own in enumerate(held_out.cards):
        if own is not None:
            rows = np.flatnonzero(held_out.folds == fold)
            both = np.concatenate([rows, basis])
            needed = dict.fromkeys(map(sample.table.column, (*own.score_columns, *free.score_columns)))
            table = replace(sample.table, columns=tuple(needed)).take(both)
            final = _Binned(card, bins.T.take(both, axis=1).T)
            unedited = final if is_free else _Binned(free, free.bins(table))
            yield _Fold(rows, Rows.take(sample, rows), _Binned(own, own.bins(table)), unedited, final)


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
