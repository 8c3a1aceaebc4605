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
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training import remarks
from xlscore.training.bins.coarse import lone_bins
from xlscore.training.defaults import settled
from xlscore.training.evidence import without_copies
from xlscore.training.plans import Plan, make_plan
from xlscore.training.scale.cutoff import chosen_cutoff
from xlscore.training.scale.points import whole_points
from xlscore.training.sections import make_section, tidy_groups, with_blank_points, with_neutral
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
    bins, is_exact = [classing.codes for classing in classings], design.is_separated_by(learned.plane)
    points = whole_points(weights, learned.plane.offset, bins, sample, is_exact, options)
    cutoff, moved = chosen_cutoff(points.scores, points.cutoff, sample, options)

    sections, left_out = [], dict(plan.left_out)
    may_drop = plan.is_strict and characteristics is None
    has_points = [
        np.ptp(part, axis=1).any() or x.predictor.is_kept
        for part, x in zip(points.by_bin, classings, strict=True)
    ]
    staying = [j for j, stays in enumerate(has_points) if stays or not may_drop] or [0]
    terms = _terms(plan, staying) if options.method == "bayes" else [None] * len(classings)
    for j, (classing, part) in enumerate(zip(classings, points.by_bin, strict=True)):
        if j not in staying:
            left_out[classing.name] = why_not(classing)
            continue
        groups = [[code] for code in range(classing.item.unseen)]
        if characteristics is None:
            groups = tidy_groups(classing, part, terms[j], plan.is_strict)
        sections.append(make_section(classing, part, terms[j], sample, groups))

    dimension = sum(classing.item.unseen - 1 for classing in plan.offered) + 1
    card = Scorecard(
        tuple(sections),
        cutoff,
        points.curve,
        str(options.method),
        options.refer_band,
        dimension,
        inputs=options.inputs or "",
    )
    breaches = remarks.on_free_shape(plan, card) if options.shape == "free" else ()
    notes = (
        *remarks.on_plan(plan, sample, card),
        *learned.notes,
        *breaches,
        *moved,
        *remarks.on_points(points, cutoff),
    )
    return Trained(
        card,
        notes,
        learned.tuned,
        left_out,
        lambda: tuple(lone_bins(x, options.max_bins) for x in plan.offered if x.name in left_out),
        all(x.kind != "number" or x.edges is not None for x in sample.predictors) and not may_drop,
    )


def _by_characteristic(plan: Plan, *planes: Hyperplane) -> list[Floats]:
    parts = zip(*(plan.design.split(plane.weights) for plane in planes), strict=True)
    return [with_neutral(x, np.array(own)) for x, own in zip(plan.design.classings, parts, strict=True)]


def _terms(plan: Plan, staying: list[int]) -> list[Floats]:
    """The Bayes rule's terms. Their intercepts, and the means of those that leave, are spread over those that stay."""
    design, risk = plan.design, plan.learned.risk
    assert plan.learned.amounts is not None
    planes = risk, *realised(design, plan.learned.amounts, logistic(-design.margins(risk)))
    terms = _by_characteristic(plan, *planes)
    common = np.array([plane.offset for plane in planes])
    common += sum(part[:, -1] for j, part in enumerate(terms) if j not in staying)
    return [part + common[:, None] / len(staying) for part in terms]
