"""What the user should know of how a card came to be."""

from collections.abc import Iterator

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import InputError, Note, NoteCode, Place
from xlscore.model.bins import Blank
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.wording import listed, quoted
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.trends import one_way
from xlscore.training.plans import CardPlan
from xlscore.training.scale.points import Points
from xlscore.training.tuning import LEAST_SHARE, MOST_CHARACTERISTICS, NOTABLE_CHANGE, NOTABLE_SHARE, TURN_CHI
from xlscore.training.weights.design import some_rows


def nothing_predicts(sample: Sample) -> InputError:
    count, bad = len(sample.predictors), np.count_nonzero(~sample.is_good)
    columns = (
        "the one column that may get points does not tell"
        if count == 1
        else f"none of the {count:,} columns that may get points tells"
    )
    return InputError(
        f"nothing predicts the outcome: {columns} the {bad:,} bad loans from the {len(sample) - bad:,} good ones "
        "better than chance would, so no card was made. Check the outcome, or add loans or columns. To have a column "
        "on the card all the same, name it in the option keep.",
        Place(sample.table.name),
    )


def on_plan(plan: CardPlan, sample: Sample, options: Options, card: Scorecard) -> Iterator[Note]:
    if rows := len(sample) - len(plan.design):
        yield Note(
            f"{rows:,} {'row has' if rows == 1 else 'rows have'} a group of 0/1 columns without exactly one 1. "
            "The card counts such rows, but was not learned from them."
        )
    classings = {classing.name: classing for classing in plan.offered}
    sections = {section.name: section for section in card.sections}
    for asked in (predictor for predictor in sample.predictors if predictor.name in sections):
        classing, section = classings[asked.name], sections[asked.name]
        place = sample.table.place(sample.table.column(asked.columns[0]))
        on_blanks = _on_shared_blanks(asked, section) if options.shape == "strict" else ""
        on_points = _contradiction(classing, section) or _on_idle(asked, section, plan.is_strict)
        yield from (Note(message, place, "warning") for message in (on_blanks, on_points) if message)
        yield from (Note(message, place) for message in _what_was_found(asked, classing, options))


def _what_was_found(asked: Predictor, classing: Classing, options: Options) -> Iterator[str]:
    """Where training read a column otherwise than it came."""
    name, found = quoted(asked.name), classing.predictor
    if classing.item.kind != asked.kind:
        yield (
            f"the bad rates of {name} follow no trend, so its numbers are taken for codes. "
            "For ranges, set the option monotone or edges."
        )
    elif found.special != asked.special:
        codes = listed([codes[0] for codes in found.special])
        yield f"special codes were found in {name}: {codes}. To name others, set the option special."
    if found.blank != asked.blank and options.shape == "strict":
        yield (
            f'a blank in {name} is common and clearly the safest answer, so it is taken to mean "none" and has '
            "points of its own. If it means that nobody asked, set the option blank to neutral."
        )


def _on_idle(asked: Predictor, section: Section, is_strict: bool) -> str:
    if not (is_strict and asked.is_kept) or np.ptp(section.points):
        return ""
    cause = "would give the elderly fewer points" if asked.is_age else "would oppose its bad rates"
    return f"{quoted(asked.name)} is kept, but has no points: it adds nothing, or {cause}."


def _on_shared_blanks(asked: Predictor, section: Section) -> str:
    """Where the analyst has put blanks in a bin with other values, which no rule for blanks then reaches."""
    name, item = quoted(asked.name), section.characteristic
    if item.blank == item.unseen or Blank() in item.bins:
        return ""
    if asked.blank:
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
    means_none = {classing.name for classing in plan.offered if classing.predictor.blank}
    found: dict[str, list[str]] = {}
    for section in card.sections:
        for breach in _section_breaches(section, least, section.name in means_none):
            name = quoted(section.name) + (_closest(plan, section.name) if "oppose" in breach else "")
            found.setdefault(breach, []).append(name)
    if len(card.sections) > MOST_CHARACTERISTICS:
        yield Note(
            f"the card has {len(card.sections)} characteristics; a strict one has at most {MOST_CHARACTERISTICS}.",
            level="warning",
        )
    for breach, names in found.items():
        yield Note(f"{breach}: {listed(names)}. The strict shape would not allow that.", level="warning")


def _section_breaches(section: Section, least: float, may_prize_blank: bool) -> Iterator[str]:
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
    if not may_prize_blank and Blank() in item.bins and stated and points[item.blank] > points[stated].max():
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
    if options.pdo and points.changed > NOTABLE_CHANGE:
        yield Note(
            f"on this scale, whole points change {points.changed:.0%} of the learner's decisions. Raise the "
            "option pdo.",
            level="warning",
        )
    yield from on_decisions(points.scores > cutoff)


def on_decisions(accepted: Flags) -> Iterator[Note]:
    if accepted.all() or not accepted.any():
        yield Note(
            f"the card {'accepts' if accepted[0] else 'rejects'} every training row: with these costs, the "
            "characteristics tell too little to do better. Check the costs (the options gain and loss say how much "
            "more a bad loan loses than a good one earns), or add characteristics.",
            level="warning",
            code=NoteCode.CUTOFF,
        )
