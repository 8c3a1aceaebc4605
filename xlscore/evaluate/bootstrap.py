"""How much a card's points and decisions owe to the luck of the sample."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import XlscoreError
from xlscore.evaluate.holdout import Learner, spread
from xlscore.model.bins import Values
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.progress import Progress
from xlscore.sample.sample import Sample
from xlscore.training.holding.pins import unpinned


@dataclass(frozen=True, eq=False)
class Bootstrap:
    refits: int
    card: Scorecard
    """With the intervals on its points."""
    flip_share: float
    """The share of decisions that a refit reverses, on average."""


def bootstrap(
    learn: Learner, edited: Scorecard, sample: Sample, options: Options, progress: Progress
) -> Bootstrap:
    """The whole method is run again on customers drawn with replacement: selection, bins and points.

    A refit has bins of its own, so a bin of the card gets the mean of the refit's points for the loans in it, and
    those of an average loan if the refit has dropped the characteristic. The interval is normal, with the root mean
    square of these draws about the learned points, so that the method's bias widens it as its variance does.
    """
    card = unpinned(edited.as_fitted())
    rng, options = np.random.default_rng(options.seed), replace(options, method=card.method)
    bins, is_accepted = _learned_bins(card, sample), card.classify(sample.table)
    unit = _points_per_log_odds(card, sample)
    squares = [np.zeros(len(section.points)) for section in card.sections]
    flips: list[float] = []
    for number in range(options.bootstrap):
        progress(f"Bootstrap: refit {number + 1} of {options.bootstrap}")
        try:
            refit = learn.afresh()(resampled(sample, rng), options)
        except XlscoreError:
            if number == options.bootstrap - 1 and not flips:
                raise
            continue
        assert isinstance(refit, Scorecard)
        flips.append(sample.mean(refit.classify(sample.table) != is_accepted))
        scale = unit / _points_per_log_odds(refit, sample)
        refitted = {
            section.name: scale * np.array(section.points)[codes]
            for section, codes in zip(refit.sections, _learned_bins(refit, sample), strict=True)
        }
        for section, codes, total in zip(card.sections, bins, squares, strict=True):
            points = refitted.get(section.name, np.zeros(len(sample)))
            total += _gaps(section, codes, points, sample.weight) ** 2
    z = NormalDist().inv_cdf((1 + options.confidence) / 2)
    sections = tuple(
        _with_interval(section, np.array(learned.points), z * np.sqrt(total / len(flips)))
        for section, learned, total in zip(edited.sections, card.sections, squares, strict=True)
    )
    return Bootstrap(len(flips), replace(edited, sections=sections), float(np.mean(flips)))


def _learned_bins(card: Scorecard, sample: Sample) -> list[Ints]:
    """Each loan's bin by characteristic. A thin segment's points were learned from the loans of all segments."""
    table = card.read(sample.table, card.score_columns)
    return [
        item.codes_within(table) if item.segment and item.segment.is_thin else item.codes(table)
        for item in card.characteristics
    ]


def _points_per_log_odds(card: Scorecard, sample: Sample) -> float:
    """A refit may have another scale than the card."""
    pd = card.pd(sample.table).clip(1e-12, 1 - 1e-12)
    return spread(sample, card.risk_score(sample.table)) / spread(sample, np.log(pd / (1 - pd)))


def _gaps(section: Section, codes: Ints, refitted: Floats, weight: Floats) -> Floats:
    """By bin, how far the refit's points lie from the section's, beyond a shift of them all. 0 for an empty bin."""
    weight = weight * section.applies[codes]
    gap = refitted - np.array(section.points)[codes]
    gap -= weight @ gap / (weight.sum() or 1)
    accounts, total = (np.bincount(codes, values, len(section.points)) for values in (weight, weight * gap))
    return total / np.where(accounts > 0, accounts, 1)


def _with_interval(section: Section, points: Floats, reach: Floats) -> Section:
    """A bin that was split by hand has the interval of the bin that it came from."""
    is_new = [not (isinstance(bin, Values) and bin.is_split) for bin in (*section.characteristic.bins, None)]
    codes = np.cumsum(is_new) - 1
    low, high = (
        tuple(end[codes].astype(int).tolist()) for end in (np.round(points - reach), np.round(points + reach))
    )
    return replace(section, low=low, high=high)


def resampled(sample: Sample, rng: np.random.Generator) -> Sample:
    """Each customer comes with all their loans. Those who have a bad loan are drawn apart, so both classes remain."""
    if sample.family is None:
        classes = [np.flatnonzero(sample.labels == label) for label in (0, 1)]
        return sample.take(np.concatenate([rng.choice(rows, len(rows)) for rows in classes]))
    customer = np.unique(sample.family, return_inverse=True)[1]
    has_bad = np.bincount(customer, ~sample.is_good) > 0
    strata = [np.flatnonzero(has_bad == side) for side in (True, False)]
    drawn = np.concatenate([rng.choice(customers, len(customers)) for customers in strata])
    sizes = np.bincount(customer)
    in_order, starts = np.argsort(customer, kind="stable"), sizes.cumsum() - sizes
    # For each new row, which draw it belongs to, and which of that customer's loans it is.
    lengths = sizes[drawn]
    draw = np.repeat(np.arange(len(drawn)), lengths)
    loan = np.arange(len(draw)) - (lengths.cumsum() - lengths)[draw]
    # A customer who is drawn twice stands for two.
    return replace(sample.take(in_order[starts[drawn][draw] + loan]), family=draw)
