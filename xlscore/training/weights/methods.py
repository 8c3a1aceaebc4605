"""Running one of the papers' learners on plain or guided inputs, and getting it out of the constant trap."""

from dataclasses import replace

import numpy as np

from xlscore.errors import Note
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.pocket import pocket
from xlscore.options import Options
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.training.scale.odds import odds_line
from xlscore.training.tuning import SMALL_TABLE
from xlscore.training.weights.design import Design, Learned
from xlscore.training.weights.guided import guided_examples
from xlscore.training.weights.linear import learn_linear, plain_examples
from xlscore.training.weights.monotone import Ordering, learn_in_order


def learn_guided(design: Design, pilot: Learned, ordering: Ordering, options: Options) -> Learned:
    """The learner's plane is the risk. It is put on the scale of log-odds, where the pilot's deal can be added."""

    def learn(tied: Design) -> Learned:
        return learn_linear(tied, guided_examples(tied, pilot, str(options.method)), options)

    learned = learn_in_order(learn, design, ordering)
    if options.method == "pocket" and (separating := _separating(design, learned, ordering, options.seed)):
        return separating
    assert pilot.freedom is not None
    slope, intercept = odds_line(design.margins(learned.risk), design, pilot.freedom)
    risk = learned.risk * slope + design.flat(intercept)
    return replace(learned, risk=risk, deal=pilot.deal, freedom=pilot.freedom)


def _separating(design: Design, guided: Learned, ordering: Ordering, seed: int) -> Learned | None:
    """A long search on plain inputs fits noise, so it counts only where it ends without an error."""
    stake = np.abs(design.stake)
    wrong = stake[(design.margins(guided.risk) > 0) != design.is_good].sum()
    if wrong and (len(design) <= SMALL_TABLE or wrong < np.bincount(design.is_good, stake, 2).min() / 4):
        examples = plain_examples(design)
        found = Learned(pocket(examples.codes, examples.is_good, examples.cost, seed=seed), design.flat())
        guided = learn_in_order(lambda _: found, design, ordering)
    return guided if design.is_separated_by(guided.plane) else None


def learn_plain(design: Design, ordering: Ordering, options: Options) -> Learned:
    """One plane, from the 0/1 columns and the user's costs."""

    def learn(rows: Design) -> Learned:
        return learn_in_order(lambda tied: learn_linear(tied, plain_examples(tied), options), rows, ordering)

    flipped = design.without_negative_costs()
    if not np.bincount(flipped.is_good, flipped.stake, 2).all():
        # One decision is never wrong. The points can still rank the applicants by their outcomes.
        if design.is_good.all() or not design.is_good.any():
            return _cut_by_cost(Learned(design.flat(), design.flat()), design)
        return _cut_by_cost(learn(_balanced(design.with_cost(np.ones(len(design))))), design)
    learned = learn(design)
    accepted = design.margins(learned.plane) > 0
    if accepted.any() and not accepted.all():
        return learned
    note = Note(
        f"with these costs the learner's card was constant: it {'accepted' if accepted[0] else 'rejected'} "
        "everyone. The points were learned again with good and bad customers weighing the same, and the cut-off "
        "was then chosen by cost.",
        level="warning",
    )
    return replace(_cut_by_cost(learn(_balanced(flipped)), design), notes=(note,))


def _balanced(design: Design) -> Design:
    bad, good = np.bincount(design.is_good, design.stake, 2)
    return design.with_cost(np.where(design.is_good, design.cost, design.cost * good / bad))


def _cut_by_cost(learned: Learned, design: Design) -> Learned:
    plane = Hyperplane(learned.risk.weights, 0.0)
    return replace(
        learned,
        risk=plane,
        deal=design.flat(-best_cutoff(design.margins(plane), design.is_good, design.stake)),
    )
