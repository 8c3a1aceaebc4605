"""From a sample and options to a scorecard: bins and weights (plans.py), whole points (scale/), and their layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlscore.learn.threads import one_blas_thread
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training import remarks
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.coarse import lone_bins
from xlscore.training.customers import weighed_by_customer
from xlscore.training.defaults import is_scaled, settled
from xlscore.training.evidence import without_copies
from xlscore.training.plans import CardPlan, make_plan
from xlscore.training.scale.cutoff import chosen_cutoff
from xlscore.training.scale.points import Points, Weights, scaled_points, small_points
from xlscore.training.sections import make_section, tidy_groups
from xlscore.training.segments import is_segmented, train_segments
from xlscore.training.strict.selection import why_not
from xlscore.training.tidying import (
    flatten_trifles,
    pool_alike,
    with_blank_points,
    with_neutral,
    with_rule_for_age,
)
from xlscore.training.trained import Trained


@one_blas_thread()
def train_card(
    sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
) -> Trained:
    """A card by ``options.method``. Characteristics that are given are kept exactly: none is merged or dropped."""
    options, sample = settled(sample, options), weighed_by_customer(without_copies(sample))
    if options.method == "bayes":
        options = replace(options, inputs=None)
    if is_segmented(sample, characteristics):
        return train_segments(sample, options, characteristics, train_card)
    plan = make_plan(sample, options, characteristics)
    learned, weights = plan.learned, _tidied(plan, options, is_given=characteristics is not None)
    points = (
        scaled_points(weights, sample, options)
        if is_scaled(sample, options)
        else small_points(weights, sample)
    )
    cutoff, moved = chosen_cutoff(points.scores, points.cutoff, sample, options)

    # Learning goes by strength, and the card is shown in the table's order.
    unordered, flat = _sections(plan, points, sample, is_given=characteristics is not None)
    names = [x.name for x in characteristics] if characteristics else [x.name for x in sample.predictors]
    place = {name: k for k, name in enumerate(names)}
    sections = tuple(sorted(unordered, key=lambda section: place[section.name]))
    left_out = {**plan.left_out, **{classing.name: why_not(classing) for classing in flat}}
    dimension = sum(classing.item.unseen - 1 for classing in plan.offered) + 1
    method, inputs = str(options.method), options.inputs or ""
    card = Scorecard(sections, cutoff, points.curve, method, options.refer_band, dimension, inputs=inputs)
    breaches = remarks.on_free_shape(plan, card) if options.shape == "free" else ()
    notes = (
        *remarks.on_plan(plan, sample, options, card),
        *learned.notes,
        *breaches,
        *moved,
        *remarks.on_points(points, cutoff, options),
    )
    offered = sorted(plan.offered, key=lambda classing: place[classing.name])
    return Trained(
        card,
        notes,
        learned.tuned,
        dict(sorted(left_out.items(), key=lambda item: place[item[0]])),
        lambda: tuple(lone_bins(x, options.max_bins) for x in offered if x.name in left_out),
        all(x.kind != "number" or x.edges is not None for x in sample.predictors) and not plan.is_strict,
        plan.is_supported,
    )


def _tidied(plan: CardPlan, options: Options, is_given: bool) -> Weights:
    """The learner's weights, held to the rules that do not depend on how they were learned."""
    design, learned = plan.design, plan.learned
    parts = design.classings, design.split(learned.risk.weights), design.split(learned.deal.weights)
    weights = [
        with_neutral(classing, np.array([risk, deal])) for classing, risk, deal in zip(*parts, strict=True)
    ]
    may_change_bins = plan.is_strict and not is_given
    for classing, own in zip(design.classings, weights, strict=True):
        if may_change_bins and not classing.is_given and options.inputs != "plain":
            pool_alike(classing, own)
        with_rule_for_age(classing, own)
        with_blank_points(classing, own, options.shape == "strict")
    if may_change_bins:
        flatten_trifles(design.classings, weights)
    bins = [classing.codes for classing in design.classings]
    return Weights(
        weights, learned.plane.offset, bins, design.is_separated_by(learned.plane), learned.freedom
    )


def _sections(
    plan: CardPlan, points: Points, sample: Sample, is_given: bool
) -> tuple[list[Section], list[Classing]]:
    """The card's sections, and the characteristics that leave a strict card for having no points."""
    classings = plan.design.classings
    may_leave = plan.is_strict and not is_given
    staying = [
        j
        for j, classing in enumerate(classings)
        if not may_leave or classing.predictor.is_kept or np.ptp(points.by_bin[j], axis=1).any()
    ] or [0]
    sections = []
    for j in staying:
        classing, own = classings[j], points.by_bin[j]
        groups = classing.apart if is_given else tidy_groups(classing, own, plan.is_strict)
        sections.append(make_section(classing, own, sample, groups))
    return sections, [classing for j, classing in enumerate(classings) if j not in staying]
