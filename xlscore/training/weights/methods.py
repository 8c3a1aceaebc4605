"""Running a card method, with resampling and monotone directions, and getting it out of the constant trap."""

from dataclasses import replace

import numpy as np

from xlscore.errors import Note
from xlscore.learn.inputs import Hyperplane, without_negative_costs
from xlscore.learn.resample import resample
from xlscore.options import Options
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.training.weights.bayes import learn_bayes
from xlscore.training.weights.design import Design, Learned
from xlscore.training.weights.linear import learn_linear
from xlscore.training.weights.monotone import learn_in_order


def learn_weights(design: Design, orders: list[list[int]], options: Options) -> Learned:
    if options.resample:
        design = _resampled(design, options.resample, options.seed)
    if options.method == "bayes":
        return learn_in_order(learn_bayes, design, orders)

    def learn(rows: Design) -> Learned:
        return learn_in_order(lambda tied: learn_linear(tied, options), rows, orders)

    is_good, cost = without_negative_costs(design.is_good, design.cost)
    if not (cost[is_good].any() and cost[~is_good].any()):
        # One decision is never wrong. The points can still rank the applicants by their outcomes.
        if design.is_good.all() or not design.is_good.any():
            return _cut_by_cost(Learned(Hyperplane(np.zeros(design.codes.starts[-1]), 0.0)), design)
        return _cut_by_cost(learn(_balanced(replace(design, cost=np.ones(len(cost))))), design)
    learned = learn(design)
    accepted = design.accepted_by(learned.plane)
    if accepted.any() and not accepted.all():
        return learned
    note = Note(
        f"with these costs the learner's card was constant: it {'accepted' if accepted[0] else 'rejected'} "
        "everyone. The points were learned again with good and bad customers weighing the same, and the cut-off "
        "was then chosen by cost.",
        level="warning",
    )
    return replace(_cut_by_cost(learn(_balanced(design)), design), notes=(note,))


def _resampled(design: Design, factor: float, seed: int) -> Design:
    """Every draw has the same cost, and a row that is drawn k times stands once for all k."""
    draws = np.bincount(resample(design.cost, factor, seed), minlength=len(design.cost))
    each = np.abs(design.cost).sum() / draws.sum()
    return replace(design, cost=np.sign(design.cost) * draws * each, gain=None, loss=None)


def _balanced(design: Design) -> Design:
    is_good, cost = without_negative_costs(design.is_good, design.cost)
    ratio = cost[is_good].sum() / cost[~is_good].sum()
    return replace(
        design,
        cost=np.where(is_good, design.cost, design.cost * ratio),
        loss=None if design.loss is None else design.loss * ratio,
    )


def _cut_by_cost(learned: Learned, design: Design) -> Learned:
    weights = learned.plane.weights
    cutoff = best_cutoff(Hyperplane(weights, 0.0).margins(design.codes), design.is_good, design.cost)
    return replace(learned, plane=Hyperplane(weights, -cutoff))
