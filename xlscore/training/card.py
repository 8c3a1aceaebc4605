"""From a sample and options to a scorecard."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.threads import one_blas_thread
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.sample import Predictor, Sample
from xlscore.training.bins.binning import make_characteristics
from xlscore.training.defaults import settled
from xlscore.training.scale.cutoff import best_cutoff, meets_limits
from xlscore.training.scale.points import Points, total, whole_points
from xlscore.training.sections import make_section, tidied
from xlscore.training.selection import choose_characteristics
from xlscore.training.trained import Trained
from xlscore.training.weights.design import Design, Learned, bin_rows, make_design, ordered_bins
from xlscore.training.weights.methods import learn_weights

NOTABLE_CHANGE = 0.03


@one_blas_thread()
def train_card(
    sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
) -> Trained:
    """A card by ``options.method``. Characteristics that are given are kept exactly: none is merged or dropped."""
    options = settled(sample, options)
    is_free = characteristics is None
    offered = make_characteristics(sample, options) if characteristics is None else tuple(characteristics)
    bins = bin_rows(sample, offered)
    design = make_design(sample, offered, bins)
    notes = list(_left_out(len(sample) - len(design.cost)))
    items = offered
    if is_free and options.max_characteristics and options.max_characteristics < len(offered):
        chosen = choose_characteristics(design, options.max_characteristics)
        items, bins = tuple(offered[j] for j in chosen), [bins[j] for j in chosen]
        design = make_design(sample, items, bins)
    by_name = {predictor.name: predictor for predictor in sample.predictors}
    predictors = [by_name.get(item.name) or Predictor(item.name, item.kind, item.columns) for item in items]

    orders = [_rising_bins(item, predictor) for item, predictor in zip(items, predictors, strict=True)]
    learned = learn_weights(design, orders, options)
    plane = learned.plane
    weights = _with_neutral(plane, design, items, orders)
    terms = _terms(learned, design, items, orders)
    log_odds = total([term[0] for term in terms if term is not None], bins) if learned.terms else None
    points = whole_points(
        weights, plane.offset, bins, sample.is_good, design.is_separated_by(plane), options, log_odds
    )
    cutoff = points.cutoff
    limits = options.min_approval, options.max_bad_rate
    if not meets_limits(points.scores > cutoff, sample.is_good, *limits):
        cutoff = best_cutoff(points.scores, sample.is_good, sample.cost, *limits)

    sections = tuple(
        make_section(item, points.by_bin[j], terms[j], bins[j], sample.is_good, predictors[j].reason)
        for j, item in enumerate(items)
    )
    if is_free:
        sections = tuple(map(tidied, sections, predictors))
    dimension = sum(len(item.bins) for item in offered) - len(offered) + 1
    card = Scorecard(sections, cutoff, points.curve, str(options.method), options.refer_band, dimension)
    return Trained(card, (*notes, *learned.notes, *_cutoff_notes(points, cutoff)), learned.tuned)


def _rising_bins(characteristic: Characteristic, predictor: Predictor) -> list[int]:
    """The bins whose points must not fall from one to the next."""
    return ordered_bins(characteristic)[:: predictor.direction] if predictor.direction else []


def _with_neutral(
    plane: Hyperplane, design: Design, items: tuple[Characteristic, ...], orders: list[list[int]]
) -> list[Floats]:
    """Each characteristic's weights, with the training rows' mean for unseen values and for bins without rows.

    An empty bin in a row of ranges, or in a monotone order, keeps the weight that its neighbours gave it.
    """
    parts = []
    for part, counts, item, order in zip(
        design.split(plane.weights), design.counts, items, orders, strict=True
    ):
        neutral = part @ counts / counts.sum()
        is_learned = counts > 0
        is_learned[ordered_bins(item) if item.kind == "number" else order] = True
        parts.append(np.append(np.where(is_learned, part, neutral), neutral))
    return parts


def _terms(
    learned: Learned, design: Design, items: tuple[Characteristic, ...], orders: list[list[int]]
) -> list[Floats] | list[None]:
    if learned.terms is None:
        return [None] * len(items)
    terms = (
        [part + plane.offset / len(items) for part in _with_neutral(plane, design, items, orders)]
        for plane in learned.terms
    )
    return [np.array(parts) for parts in zip(*terms, strict=True)]


def _left_out(rows: int) -> Iterator[Note]:
    if rows:
        yield Note(
            f"{rows:,} {'row has' if rows == 1 else 'rows have'} a group of 0/1 columns without exactly one 1. "
            "The card counts such rows, but was not learned from them."
        )


def _cutoff_notes(points: Points, cutoff: float) -> Iterator[Note]:
    if points.changed > NOTABLE_CHANGE:
        yield Note(
            f"on this scale, whole points change {points.changed:.0%} of the learner's decisions. Raise the "
            "option pdo, or leave the card unscaled.",
            level="warning",
        )
    if cutoff != points.cutoff:
        yield Note(
            f"the cut-off was moved from {points.cutoff:,} to {cutoff:,} to keep within the limits on the "
            "approval rate and the bad rate."
        )
    accepted = points.scores > cutoff
    if accepted.all() or not accepted.any():
        yield Note(
            f"the card {'accepts' if accepted[0] else 'rejects'} every training row: with these costs, the "
            "characteristics tell too little to do better. Check the costs (the options gain and loss say how much "
            "more a bad loan loses than a good one earns), or add characteristics.",
            level="warning",
        )
