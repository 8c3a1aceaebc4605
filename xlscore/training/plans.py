"""From a sample to the bins and weights of its card, in the strict shape or the free one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.resample import resample
from xlscore.model.bins import Characteristic
from xlscore.options import Options
from xlscore.sample.sample import Predictor, Sample
from xlscore.sample.weighing.deal_ratio import RATIO
from xlscore.table.text import fold
from xlscore.training.bins.binning import make_characteristics
from xlscore.training.bins.classing import Classing, classing_of
from xlscore.training.bins.fine import fine_classings
from xlscore.training.bins.order import Order, asked_order, strict_order
from xlscore.training.evidence import evidence_weights
from xlscore.training.strict.deal import choose_deal, is_ratio_explained, telling_of_costs
from xlscore.training.strict.full import fit_full
from xlscore.training.strict.projection import project
from xlscore.training.strict.relevance import has_trend, supports
from xlscore.training.strict.selection import Selection, choose, why_not
from xlscore.training.strict.shortlist import shortlist
from xlscore.training.tuning import MOST_CHARACTERISTICS, PILOT_ROWS, SELECTION_FREEDOM, TEACHING_ROWS
from xlscore.training.weights.bayes import fit_rule, learn_bayes
from xlscore.training.weights.design import Design, Learned, make_design
from xlscore.training.weights.methods import learn_guided, learn_plain
from xlscore.training.weights.monotone import learn_in_order


@dataclass(frozen=True, eq=False)
class CardPlan:
    design: Design
    learned: Learned
    offered: Sequence[Classing]
    """Every candidate, in the bins that the choice began with."""
    left_out: Mapping[str, str]
    is_strict: bool
    is_supported: bool = True
    """False if nothing predicts the outcome beyond chance. The card is then constant."""


def make_plan(sample: Sample, options: Options, given: Sequence[Characteristic] | None) -> CardPlan:
    """Characteristics that are ``given`` stay as they are, and so do those of a table of 0/1 attributes."""
    is_strict = options.shape == "strict" and not sample.has_only_attributes
    if is_strict and given is None:
        offered = fine_classings(sample)
    else:
        offered = _given_classings(sample, given or make_characteristics(sample, options))
    offered.sort(key=lambda classing: classing.rank)
    needless = [] if given else _needless_ratio(sample, offered)
    offered = [classing for classing in offered if classing not in needless]
    if options.resample:
        sample = _resampled(sample, options.resample, options.seed)
    most = None if given else options.max_characteristics or (MOST_CHARACTERISTICS if is_strict else None)
    plan = _strict(sample, offered, most, options) if is_strict else _free(sample, offered, most, options)
    explained = {classing.name: "the other columns tell what a loan earns and risks" for classing in needless}
    return replace(plan, offered=[*plan.offered, *needless], left_out={**plan.left_out, **explained})


def _needless_ratio(sample: Sample, offered: Sequence[Classing]) -> list[Classing]:
    """The ratio of gain to loss, if it is on offer and the other candidates explain it."""
    ratio = [classing for classing in offered if classing.name == RATIO and not classing.predictor.is_kept]
    others = [classing for classing in offered if classing not in ratio]
    return ratio if ratio and is_ratio_explained(sample, others) else []


def _given_classings(sample: Sample, characteristics: Sequence[Characteristic]) -> list[Classing]:
    evidence, by_name = evidence_weights(sample), {item.name: item for item in sample.predictors}
    return [
        classing_of(sample, evidence, by_name.get(x.name) or Predictor(x.name, x.kind, x.columns), x, True)
        for x in characteristics
    ]


def _strict(sample: Sample, offered: list[Classing], most: int | None, options: Options) -> CardPlan:
    """With no ``most``, every characteristic stays."""
    if most and len(sample) >= TEACHING_ROWS:
        offered = _with_support(offered, options)
    listed = _listed(sample, offered, most) if most else offered
    left_out = {classing.name: why_not(classing) for classing in offered if classing not in listed}
    full = fit_full(make_design(sample, listed))
    # Deal points leave room for the kept, and for one characteristic of risk.
    room = most - 1 - sum(classing.predictor.is_kept for classing in offered) if most else len(offered)
    deal, deal_weights = choose_deal(full, 0 if options.inputs == "plain" else room)
    selection = (
        choose(full, deal, most, options.max_bins) if most else Selection(list(range(len(listed))), {})
    )
    design, learned = project(full, selection.chosen, deal, deal_weights, options.max_bins)
    learned = _allowing_for_selection(learned, len(selection.chosen), len(offered))

    def ordering(classing: Classing, points: Floats) -> Order:
        return strict_order(classing, points, classing.size)

    is_supported = any(classing.support for classing in offered)
    if is_supported and options.inputs == "guided":
        learned = learn_guided(design, learned, ordering, options)
    elif is_supported and options.inputs == "plain":
        learned = learn_plain(design, ordering, options)
    return CardPlan(design, learned, offered, left_out | selection.left_out, True, is_supported)


def _with_support(offered: Sequence[Classing], options: Options) -> list[Classing]:
    """A column that the analyst keeps or includes needs no evidence."""
    included = set(map(fold, options.include))
    tested = [classing for classing in offered if classing.support]
    found = dict(zip(tested, supports(tested).tolist(), strict=True))
    return [
        x
        if x.predictor.is_kept or fold(x.name) in included
        else replace(x, support=found.get(x, 0.0), has_trend=has_trend(x))
        for x in offered
    ]


def _listed(sample: Sample, offered: Sequence[Classing], most: int) -> list[Classing]:
    """The full model's characteristics: the best of those that tell of the risk, and those that tell of the costs."""
    costly = [offered[j] for j in telling_of_costs(sample, offered)]
    related = [classing for classing in offered if classing.support or classing in costly] or [offered[0]]
    fixed = [j for j, classing in enumerate(related) if classing.predictor.is_kept or classing in costly]
    return [related[j] for j in shortlist(sample, related, fixed, most)]


def _allowing_for_selection(learned: Learned, chosen: int, candidates: int) -> Learned:
    """The best of many candidates look better on these rows than they are."""
    assert learned.freedom is not None
    return replace(
        learned, freedom=learned.freedom + SELECTION_FREEDOM * chosen * math.log(candidates / chosen)
    )


def _free(sample: Sample, offered: list[Classing], most: int | None, options: Options) -> CardPlan:
    chosen = offered
    while most and len(chosen) > max(most, sum(classing.predictor.is_kept for classing in offered)):
        chosen = _without_weakest(make_design(sample, chosen), 1 + (len(chosen) - most) // 3)
    design = make_design(sample, chosen)

    def ordering(classing: Classing, points: Floats) -> Order:
        return asked_order(classing, points, classing.size, caps_blank=options.shape == "strict")

    if options.method == "bayes":
        learned = learn_in_order(learn_bayes, design, ordering)
    elif options.inputs == "plain":
        learned = learn_plain(design, ordering, options)
    else:
        pilot = learn_in_order(fit_rule, design.part(PILOT_ROWS).without_negative_costs(), ordering)
        learned = learn_guided(design, pilot, ordering, options)
    why = f"the card has its {most} characteristics, and each of them moves the score more"
    return CardPlan(design, learned, offered, {x.name: why for x in offered if x not in chosen}, False)


def _without_weakest(design: Design, count: int) -> list[Classing]:
    """Those go that move the Bayes card's score least."""
    parts = design.split(fit_rule(design.without_negative_costs()).plane.weights)
    spread = {
        classing: np.cov(part, aweights=classing.size, bias=True)
        for classing, part in zip(design.classings, parts, strict=True)
        if not classing.predictor.is_kept
    }
    weakest = sorted(spread, key=lambda classing: float(spread[classing]))[:count]
    return [classing for classing in design.classings if classing not in weakest]


def _resampled(sample: Sample, factor: float, seed: int) -> Sample:
    """Every draw has the same cost, and a row that is drawn k times stands once for all k."""
    draws = np.bincount(resample(sample.stake, factor, seed), minlength=len(sample))
    each = np.abs(sample.stake).sum() / draws.sum()
    return sample.with_cost(
        np.sign(sample.cost) * draws * each / np.where(sample.weight > 0, sample.weight, 1)
    )
