"""Laying out one characteristic on the card: its points and counts, in the order that reads best."""

import math
from dataclasses import astuple, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.bins import Characteristic, ranges
from xlscore.model.scorecard import BayesTerms, Section
from xlscore.sample.sample import Predictor

MOST_COST_RATIO = 2.0


def make_section(
    characteristic: Characteristic,
    points: Ints,
    terms: Floats | None,
    bins: Ints,
    is_good: Flags,
    reason: str,
) -> Section:
    """``terms`` has a row each for the Bayes rule's log-odds, log gain and log loss."""
    bad, good = np.bincount(2 * bins + is_good, minlength=2 * len(points)).reshape(-1, 2).T
    return _section(characteristic, points, good, bad, reason, terms)


def tidied(section: Section, predictor: Predictor) -> Section:
    """Neighbouring ranges with equal points as one, and categories from best to worst.

    The analyst's edges and groups stay as they were given, and so do categories that are numbers.
    """
    item = section.characteristic
    points, good, bad = np.array(section.points), np.array(section.good), np.array(section.bad)
    terms = np.array(astuple(section.terms)) if section.terms else None
    places = np.arange(len(points))
    if item.edges and predictor.edges is None:
        firsts = _first_ranges(points[: len(item.edges) + 1], terms)
        bins = (*ranges([item.edges[first - 1] for first in firsts[1:]]), *item.bins[len(item.edges) + 1 :])
        places = np.concatenate([firsts, places[len(item.edges) + 1 :]])
        if terms is not None:
            size = good + bad + 1e-6
            terms = np.add.reduceat(terms * size, places, axis=1) / np.add.reduceat(size, places)
        good, bad = np.add.reduceat(good, places), np.add.reduceat(bad, places)
    elif item.kind == "category" and predictor.groups is None and not item.special_numbers:
        places[: item.blank] = np.argsort(-points[: item.blank], kind="stable")
        bins = tuple(item.bins[place] for place in places[:-1])
        good, bad, terms = good[places], bad[places], None if terms is None else terms[:, places]
    else:
        return section
    return _section(replace(item, bins=bins), points[places], good, bad, section.reason, terms)


def _section(
    item: Characteristic, points: Ints, good: Ints, bad: Ints, reason: str, terms: Floats | None
) -> Section:
    shares = None if terms is None else BayesTerms(*map(tuple, terms.round(6).tolist()))
    return Section(item, tuple(points.tolist()), tuple(good.tolist()), tuple(bad.tolist()), reason, shares)


def _first_ranges(points: Ints, terms: Floats | None) -> list[int]:
    """The first of each run of equal points. Loans of very different size stay apart, for their expected profit."""
    firsts = [0]
    for code in range(1, len(points)):
        ratio = 1.0 if terms is None else math.exp(np.abs(terms[1:, code] - terms[1:, firsts[-1]]).max())
        if points[code] != points[code - 1] or ratio > MOST_COST_RATIO:
            firsts.append(code)
    return firsts
