"""What the user should know of how a card came to be."""

from collections.abc import Iterator

import numpy as np

from xlscore.errors import Note
from xlscore.model.bins import Blank
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.wording import listed, quoted
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.trends import one_way
from xlscore.training.plans import CardPlan
from xlscore.training.scale.points import Points
from xlscore.training.tuning import LEAST_SHARE, MOST_CHARACTERISTICS, TURN_CHI
from xlscore.training.weights.design import some_rows

NOTABLE_CHANGE = 0.03
NOTABLE_SHARE = 0.05
"""Of the widest span of points on the card: a breach of the strict shape that is smaller is not remarked on."""


def on_plan(plan: CardPlan, sample: Sample, options: Options, card: Scorecard) -> Iterator[Note]:
    if rows := len(sample) - len(plan.design):
        yield Note(
            f"{rows:,} {'row has' if rows == 1 else 'rows have'} a group of 0/1 columns without exactly one 1. "
            "The card counts such rows, but was not learned from them."
        )
    asked, sections = {item.name: item for item in sample.predictors}, {x.name: x for x in card.sections}
    for classing in (x for x in plan.offered if options.shape == "strict" and x.name in asked):
        if message := _on_blanks(classing, sections.get(classing.name)):
            yield Note(message, sample.table.place(sample.table.column(classing.name)), "warning")
    for classing in (x for x in plan.offered if x.name in sections and x.name in asked):
        name, place = quoted(classing.name), sample.table.place(sample.table.column(classing.item.columns[0]))
        if message := _contradiction(classing, sections[classing.name]):
            yield Note(message, place, "warning")
        elif (
            classing.predictor.is_kept
            and plan.is_strict
            and not np.ptp(sections[classing.name].points)
            and not classing.has_safe_blanks
        ):
            message = f"{name} is kept, but has no points: it adds nothing, or would oppose its bad rates."
            yield Note(message, place, "warning")
        if classing.item.kind != asked[classing.name].kind:
            message = (
                f"the bad rates of {name} follow no trend, so its numbers are taken for codes. "
                "For ranges, set the option monotone or edges."
            )
            yield Note(message, place)
        elif classing.predictor.special != asked[classing.name].special:
            codes = listed([codes[0] for codes in classing.predictor.special])
            yield Note(
                f"special codes were found in {name}: {codes}. To name others, set the option special.", place
            )


def _on_blanks(classing: Classing, section: Section | None) -> str:
    name, item = quoted(classing.name), classing.item
    if classing.has_safe_blanks:
        return (
            f"a blank in {name} is plainly safer than every answer, but a blank earns no prize, so the card cannot "
            'use that. If a blank means "none", set the option blank to own for this column.'
        )
    if not section or item.blank == item.unseen or Blank() in item.bins:
        return ""
    if classing.predictor.blank:
        return f"the option blank is not used for {name}, whose blanks share a bin. Take (blank) out of that group."
    best = max((section.points[code] for code in section.stated), default=np.inf)
    is_prized = section.points[section.characteristic.blank] > best
    return f"the blanks of {name} share a bin that beats every stated answer." if is_prized else ""


def _contradiction(classing: Classing, section: Section) -> str:
    if (trend := classing.predictor.trend) in ("", "none"):
        return ""
    fits = classing.fits
    way = one_way(fits)
    best = max((way, "peak", "valley"), key=lambda x: fits[x] - TURN_CHI * (x != way))
    is_flat = len({section.risk_points[code] for code in section.stated}) < 2
    if fits[best] - fits[trend] < (TURN_CHI / 2 if is_flat else TURN_CHI) or fits[trend] > fits[best] / 2:
        return ""
    effect = "which flattened its points" if is_flat else "so its points tell less than they could"
    return (
        f'the option monotone says "{trend}" for {quoted(classing.name)}, but the data contradict that, {effect}. '
        f'By its bad rates the trend of the points is "{best}". Set that, or clear the option.'
    )


def on_free_shape(plan: CardPlan, card: Scorecard) -> Iterator[Note]:
    """Where a free card breaks the rules of the strict shape."""
    least = NOTABLE_SHARE * max(np.ptp(section.risk_points) for section in card.sections)
    found: dict[str, list[str]] = {}
    for section in card.sections:
        for breach in _section_breaches(section, least):
            name = quoted(section.name) + (_closest(plan, section.name) if "oppose" in breach else "")
            found.setdefault(breach, []).append(name)
    if len(card.sections) > MOST_CHARACTERISTICS:
        yield Note(
            f"the card has {len(card.sections)} characteristics; a strict one has at most {MOST_CHARACTERISTICS}.",
            level="warning",
        )
    for breach, names in found.items():
        yield Note(f"{breach}: {listed(names)}. The strict shape would not allow that.", level="warning")


def _section_breaches(section: Section, least: float) -> Iterator[str]:
    points, size = np.array(section.risk_points[:-1]), np.add(section.good, section.bad)[:-1]
    item, stated = section.characteristic, [code for code in section.stated if size[code]]
    if not np.ptp(section.points):
        yield "no bin has more points than another in"
    elif (
        np.ptp(points) > least
        and np.cov(points, section.good[:-1] / (size + 1e-9), aweights=size, bias=True)[0, 1] < 0
    ):
        yield "the points oppose the bad rates in"
    rises = np.diff(points[: len(item.edges) + 1])
    if np.count_nonzero(np.diff(np.sign(rises[rises != 0]))) > 1:
        yield "the points zigzag in"
    if Blank() in item.bins and stated and points[item.blank] > points[stated].max():
        yield "a blank beats every stated answer in"
    if stated and size[stated].min() < LEAST_SHARE * size.sum():
        yield f"a bin holds under {LEAST_SHARE:.0%} of the accounts in"


def _closest(plan: CardPlan, name: str) -> str:
    """The characteristic whose weights of evidence go most with this one's, and so has taken its part."""
    classings = plan.design.classings
    rows, own = some_rows(len(classings[0].codes), 5000), [x.name for x in classings].index(name)
    evidence = np.array([np.append(x.log_odds, 0)[x.codes[rows]] for x in classings])
    evidence /= np.linalg.norm(evidence, axis=1, keepdims=True) + 1e-12
    likeness = evidence @ evidence[own] * (np.arange(len(classings)) != own)
    return (
        f" (which goes with {quoted(classings[int(likeness.argmax())].name)})" if likeness.max() > 0.2 else ""
    )


def on_points(points: Points, cutoff: float, options: Options) -> Iterator[Note]:
    if options.is_scaled and points.changed > NOTABLE_CHANGE:
        yield Note(
            f"on this scale, whole points change {points.changed:.0%} of the learner's decisions. Raise the "
            "option pdo, or leave the card unscaled.",
            level="warning",
        )
    accepted = points.scores > cutoff
    if accepted.all() or not accepted.any():
        yield Note(
            f"the card {'accepts' if accepted[0] else 'rejects'} every training row: with these costs, the "
            "characteristics tell too little to do better. Check the costs (the options gain and loss say how much "
            "more a bad loan loses than a good one earns), or add characteristics.",
            level="warning",
        )
