"""How much a card's points and decisions owe to the luck of the sample."""

from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import XlscoreError
from xlscore.evaluate.holdout import Learner, spread
from xlscore.model.bins import Values
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress
from xlscore.sample.sample import Sample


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
    """Refits on the card's bins, with customers drawn with replacement.

    Points have no natural scale or origin, so each refit is given the card's spread of scores, and each
    characteristic the card's mean points.
    """
    card = edited.as_fitted()
    rng = np.random.default_rng(options.seed)
    options = replace(options, method=card.method, max_characteristics=None)
    score = card.score(sample.table)
    points: list[list[Floats]] = [[] for _ in card.sections]
    flips: list[float] = []
    for number in range(options.bootstrap):
        progress(f"Bootstrap: refit {number + 1} of {options.bootstrap}")
        drawn = resampled(sample, rng)
        try:
            refit = learn(drawn, options, card.characteristics)
        except XlscoreError:
            if number == options.bootstrap - 1 and not flips:
                raise
            continue
        assert isinstance(refit, Scorecard)
        new_score = refit.score(sample.table)
        flips.append(sample.mean((new_score > refit.cutoff) != (score > card.cutoff)))
        scale = spread(sample, score) / spread(sample, new_score)
        for draws, old, new in zip(points, card.sections, refit.sections, strict=True):
            counts = np.add(old.good, old.bad)
            centred = np.array(new.points) - np.average(new.points, weights=counts)
            draws.append(centred * scale + np.average(old.points, weights=counts))
    tail = (1 - options.confidence) / 2
    sections = []
    for section, draws in zip(edited.sections, points, strict=True):
        low, high = np.quantile(draws, [tail, 1 - tail], axis=0).round().astype(int).tolist()
        # A bin that was split by hand has the interval of the bin that it came from.
        is_new = [
            not (isinstance(bin, Values) and bin.is_split) for bin in (*section.characteristic.bins, None)
        ]
        codes = np.cumsum(is_new) - 1
        sections.append(
            replace(section, low=tuple(low[k] for k in codes), high=tuple(high[k] for k in codes))
        )
    return Bootstrap(len(flips), replace(edited, sections=tuple(sections)), float(np.mean(flips)))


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
    starts, ends = (sizes.cumsum() - sizes)[drawn], sizes[drawn].cumsum()
    draw = np.repeat(np.arange(len(drawn)), sizes[drawn])
    loan = np.arange(len(draw)) - (ends - sizes[drawn])[draw]
    # A customer who is drawn twice stands for two.
    return replace(sample.take(np.argsort(customer, kind="stable")[starts[draw] + loan]), family=draw)
