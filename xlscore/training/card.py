"""From a sample and options to a scorecard."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.additive import logistic
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.threads import one_blas_thread
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training import remarks
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.coarse import lone_bins
from xlscore.training.defaults import settled
from xlscore.training.evidence import without_copies
from xlscore.training.plans import CardPlan, make_plan
from xlscore.training.scale.cutoff import chosen_cutoff
from xlscore.training.scale.points import Points, whole_points
from xlscore.training.sections import (
    flatten_trifles,
    make_section,
    tidy_groups,
    with_blank_points,
    with_neutral,
)
from xlscore.training.strict.selection import why_not
from xlscore.training.trained import Trained
from xlscore.training.weights.bayes import realised


@one_blas_thread()
def train_card(
    sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
) -> Trained:
    """A card by ``options.method``. Characteristics that are given are kept exactly: none is merged or dropped."""
    options, sample = settled(sample, options), without_copies(sample)
    if options.method == "bayes":
        options = replace(options, inputs=None)
    plan = make_plan(sample, options, characteristics)
    design, learned, classings = plan.design, plan.learned, plan.design.classings
    weights = _by_characteristic(plan, learned.risk, learned.deal)
    for classing, own in zip(classings, weights, strict=True):
        with_blank_points(classing, own, options.shape == "strict")
    if plan.is_strict and characteristics is None:
        flatten_trifles(classings, weights)
    bins, is_exact = [classing.codes for classing in classings], design.is_separated_by(learned.plane)
    points = whole_points(weights, learned.plane.offset, bins, sample, is_exact, options)
    cutoff, moved = chosen_cutoff(points.scores, points.cutoff, sample, options)

    sections, flat = _sections(plan, points, sample, options, is_given=characteristics is not None)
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
    return Trained(
        card,
        notes,
        learned.tuned,
        left_out,
        lambda: tuple(lone_bins(x, options.max_bins) for x in plan.offered if x.name in left_out),
        all(x.kind != "number" or x.edges is not None for x in sample.predictors) and not plan.is_strict,
    )


def _sections(
    plan: CardPlan, points: Points, sample: Sample, options: Options, is_given: bool
) -> tuple[tuple[Section, ...], list[Classing]]:
    """The card's sections, and the characteristics that leave a strict card for having no points."""
    classings = plan.design.classings
    staying = [
        j
        for j, classing in enumerate(classings)
        if is_given
        or not plan.is_strict
        or classing.predictor.is_kept
        or np.ptp(points.by_bin[j], axis=1).any()
    ] or [0]
    terms = _terms(plan, points, staying) if options.method == "bayes" else [None] * len(classings)
    sections = []
    for j in staying:
        parts = classings[j], points.by_bin[j], terms[j]
        groups = classings[j].apart if is_given else tidy_groups(*parts, plan.is_strict)
        sections.append(make_section(*parts, sample, groups))
    return tuple(sections), [classing for j, classing in enumerate(classings) if j not in staying]


def _by_characteristic(plan: CardPlan, *planes: Hyperplane) -> list[Floats]:
    parts = zip(*(plan.design.split(plane.weights) for plane in planes), strict=True)
    return [with_neutral(x, np.array(own)) for x, own in zip(plan.design.classings, parts, strict=True)]


def _terms(plan: CardPlan, points: Points, staying: list[int]) -> list[Floats]:
    """The Bayes rule's terms. Their intercepts, and the means of those that leave, are spread over those that stay."""
    design, risk = plan.design, plan.learned.risk
    assert plan.learned.amounts is not None
    scores = design.margins(
        Hyperplane(np.concatenate([part[0, :-1] for part in points.by_bin], dtype=float), 0.0)
    )
    planes = risk, *realised(design, plan.learned.amounts, logistic(-points.curve.at(scores)))
    terms = _by_characteristic(plan, *planes)
    common = np.array([plane.offset for plane in planes])
    common += sum(part[:, -1] for j, part in enumerate(terms) if j not in staying)
    return [part + common[:, None] / len(staying) for part in terms]
