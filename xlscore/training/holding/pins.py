"""Pins: points and a cut-off that the analyst has fixed, and the other points learned round them.

A card is first learned as if nothing were pinned. That is the *free* card, and it says what the data would have given.
The pins are then set. The other bins of a pinned characteristic stay, since they are what a pin is measured against:
if they could move too, all would shift together and the pin would mean nothing.

The other characteristics make up for the pins as far as they can. Each one's risk points are multiplied by a factor
f ≥ 0, as in a regression on weights of evidence with the pins as its offset. With X the characteristics' centred risk
points and d the change that the pins make to each loan's score, the factors minimise

    Σ PD·(1 − PD)·(X·(f − 1) + d)²,

which to second order is the likelihood that is lost against the free card. No factor reverses an order, so every
trend, the cap on blanks and the rule for age still hold. Last, the level is set so that the mean PD stays as it was.
All this reads no outcome, and serves every method alike.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import logistic
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.model.bins import Values, in_segment
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.model.segments import answers_in
from xlscore.sample.sample import Sample
from xlscore.training.holding.labels import Pin
from xlscore.training.holding.scale import pdo_of, with_level

PINS = "pins"
"""The topic in a card's record from which `unpinned` gets the free card back."""

_RIDGE = 1e-3


def with_pins(free: Scorecard, pins: Sequence[Pin], sample: Sample, learns_round: bool = True) -> Scorecard:
    card, pinned = _set(free, pins), {pin.section for pin in pins}
    if not learns_round or card.sections == free.sections:
        return card
    if free.divider is not None:
        return _set(_round_by_segment(free, pins, free.divider, sample), pins)
    sections, others, level = _learned_round(free, card, pinned, sample)
    if others and pdo_of(free):
        return replace(card, sections=with_level(sections, others, level))
    # Small points promise no odds, so there it is the odds and the cut-off that move.
    return _moved_up(replace(card, sections=tuple(sections)), -level)


def _set(card: Scorecard, pins: Iterable[Pin]) -> Scorecard:
    sections = list(card.sections)
    for pin in pins:
        points = list(sections[pin.section].points)
        points[pin.code] = pin.points
        sections[pin.section] = replace(sections[pin.section], points=tuple(points))
    return replace(card, sections=tuple(sections))


def _round_by_segment(free: Scorecard, pins: Sequence[Pin], divider: int, sample: Sample) -> Scorecard:
    """A pin moves no score in another segment. The segment's own bin of the ``divider`` bears the level."""
    card, by = free, free.sections[divider]
    for segment in free.segments:
        own = [pin for pin in pins if free.characteristics[pin.section].segment == segment]
        loans = sample.take(in_segment(segment, sample.table))
        if not (own and len(loans)):
            continue
        pinned = {divider, *(pin.section for pin in own)}
        sections, _, level = _learned_round(card, _set(card, own), pinned, loans)
        codes = set(by.characteristic.answer_bins[answers_in(segment, by.characteristic)].tolist())
        by = replace(by, points=tuple(x + level * (code in codes) for code, x in enumerate(by.points)))
        sections[divider] = by
        card = replace(card, sections=tuple(sections))
    return card


def _learned_round(
    free: Scorecard, card: Scorecard, pinned: set[int], sample: Sample
) -> tuple[list[Section], list[int], int]:
    """The sections, the places of those that were stretched, and the points that every score must then gain."""
    assert free.curve is not None
    curve, bins = free.curve, free.bins(sample.table)

    def by_row(sections: Sequence[Section]) -> Floats:
        """Loans × characteristics."""
        return np.column_stack([np.take(x.risk_points, bins[:, j]) for j, x in enumerate(sections)]) + 0.0

    before, sections = by_row(free.sections), list(card.sections)
    good = logistic(curve.at(before.sum(axis=1)))
    others = [j for j in range(len(sections)) if j not in pinned and np.ptp(before[:, j])]
    if others:
        change = (by_row(sections) - before).sum(axis=1)
        factors = _factors(before[:, others], change, sample.weight * good * (1 - good))
        for j, factor in zip(others, factors.tolist(), strict=True):
            sections[j] = _stretched(sections[j], factor, sample.mean(before[:, j]))

    risk = by_row(sections).sum(axis=1)
    most = math.ceil(np.abs(risk - before.sum(axis=1)).max())
    return sections, others, _level(free, risk, sample.mean(good), most, sample)


def _factors(points: Floats, change: Floats, weight: Floats) -> Floats:
    centred = points - np.average(points, axis=0, weights=weight)
    weighted = centred.T * weight / weight.sum()
    square = weighted @ centred
    square += _RIDGE * np.diag(square.diagonal() + 1e-9)
    return nonnegative_minimum(square, square.sum(axis=1) - weighted @ change)


def _stretched(section: Section, factor: float, mean: float) -> Section:
    """Its risk points times a factor, about their mean. The points of those whom it is not for stay 0."""
    risk = np.array(section.risk_points)
    change = (np.rint(mean + factor * (risk - mean)) - risk) * section.applies
    return replace(section, points=tuple(int(x) for x in np.add(section.points, change)))


def _level(free: Scorecard, risk: Floats, good_rate: float, most: int, sample: Sample) -> int:
    """The whole points that every score must gain for the PDs to come nearest to this mean."""

    def excess(level: int) -> float:
        assert free.curve is not None
        return sample.mean(logistic(free.curve.at(risk + level))) - good_rate

    first = bisect_left(range(-most, most + 1), 0.0, key=excess) - most
    return min((first - 1, first), key=lambda level: (abs(excess(level)), abs(level)))


def _moved_up(card: Scorecard, points: float) -> Scorecard:
    """The same odds and decisions for scores that are so much higher."""
    if not points or card.curve is None:
        return card
    curve = replace(card.curve, scores=tuple(score + points for score in card.curve.scores))
    return replace(card, curve=curve, cutoff=card.cutoff + points)


def record_of_pins(free: Scorecard, card: Scorecard, is_learned_round: bool) -> dict[str, Any]:
    assert free.curve is not None and card.curve is not None
    return {
        "free_points": {
            old.name: [list(old.points), list(old.deal_points or ())]
            for old, new in zip(free.sections, card.sections, strict=True)
            if (old.points, old.deal_points) != (new.points, new.deal_points)
        },
        "free_cutoff": free.cutoff,
        "recalibration": free.record.recalibration,
        "shift": round(card.curve.scores[0] - free.curve.scores[0]),
        "is_learned_round": is_learned_round,
    }


def unpinned(card: Scorecard) -> Scorecard:
    """The free card: without the pins, and without the points or the cut-off that were typed since."""
    stored = card.record.figures.get(PINS, {})
    sections = tuple(_free(x, stored.get("free_points", {}).get(x.name)) for x in card.sections)
    free = replace(card, sections=sections, cutoff=card.as_fitted().cutoff, fitted_cutoff=None)
    free = _moved_up(free, -stored.get("shift", 0))
    if (
        stored.get("recalibration") != card.record.recalibration
    ):  # A later one has chosen a cut-off of its own.
        return free
    return replace(free, cutoff=stored["free_cutoff"])


def _free(section: Section, stored: list[list[float]] | None) -> Section:
    points, deal = section.fitted_points or section.points, section.fitted_deal_points or section.deal_points
    is_split = [isinstance(bin, Values) and bin.is_split for bin in (*section.characteristic.bins, None)]
    fitted_codes = (np.cumsum(np.logical_not(is_split)) - 1).tolist()
    if stored and len(stored[0]) == fitted_codes[-1] + 1:
        points, deal = (tuple(values[code] for code in fitted_codes if values) for values in stored)
    return replace(
        section,
        points=points,
        deal_points=deal if deal and any(deal) else None,
        fitted_points=None,
        fitted_deal_points=None,
    )
