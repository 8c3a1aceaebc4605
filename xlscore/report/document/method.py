"""The chapter on the method: the steps by which this very card was made, as its record tells them.

It follows docs/card.md and docs/learners.md. A change to training that those pages tell of belongs here too.
"""

import math
from collections.abc import Iterator

from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.report.document.dossier import Dossier
from xlscore.report.document.parts import (
    Block,
    Paragraph,
    count,
    joined,
    named,
    percent,
    points,
    written,
)
from xlscore.table.wording import counted
from xlscore.training import tuning
from xlscore.training.holding.pins import PINS
from xlscore.training.holding.scale import pdo_of

_LEARNERS = {
    "pocket": (
        "Gallant's pocket algorithm with ratchet. It runs a perceptron on loans that are drawn in proportion to their "
        "cost, and keeps the best weights that it meets. That is a random search, with no guarantee, for the least",
        "Σ cost, over the loans with y (w·x + b) ≤ 0",
    ),
    "perceptron": (
        "Geibel and Wysotzki's cost perceptron, with its weights averaged over time. For a margin ε it minimises",
        "Σ cost × max(0, ε − y (w·x + b))",
    ),
    "svm": (
        "a linear support vector machine with a cost for each loan. It minimises",
        "½ |w|² + C Σ cost × max(0, 1 − y (w·x + b))",
    ),
}


def method(dossier: Dossier) -> Iterator[Block]:
    card = dossier.card
    yield from _imported(dossier) if dossier.is_imported else _learned(dossier)
    if card.record.recalibration:
        yield from _recalibration(dossier)
    if card.has_pd:
        yield from _pd(card)
    if card.changes:
        text = (
            "The card was then changed by hand, and nothing was learned again. The overrides list the edits."
        )
        yield Paragraph(text, lead="Edits.")


def _imported(dossier: Dossier) -> Iterator[Block]:
    yield Paragraph(
        "The card was made elsewhere and imported. Its characteristics, bins and points were taken as they were given, "
        "so this document cannot say how they were found, or on which loans. Its maker's documentation must do that."
    )
    if dossier.card.record.classes and dossier.card.has_counts:
        yield Paragraph(
            "The odds at each score were fitted to the past loans that were given with the card, by logistic "
            "regression on the score. If the card came without a cut-off, it got the one that cost least on them.",
            lead="The odds.",
        )
    elif not dossier.card.has_pd:
        yield Paragraph("No loans were given with it, so it has no PD.")


def _learned(dossier: Dossier) -> Iterator[Block]:
    card, options = dossier.card, dossier.recorded
    is_plain = card.inputs == "plain"
    if card.version < 3:
        yield Paragraph(
            f"The card was made by an earlier release, xlscore {card.record.version}. The steps below are those that "
            "its record vouches for. That release did not require evidence of each column, or keep a rule for age."
        )
    if not is_plain:
        yield from _bayes_rule(card)
    if card.segments:
        yield Paragraph(_segments(card), lead="Segments.")
    if dossier.kept("auto") or options.method == "auto":
        text = "Every method for cards was tried on the same folds, and this one cost least. That flatters it a little."
        yield Paragraph(text, lead="Choice of method.")
    yield from _bins(dossier)
    if card.method in _LEARNERS:
        yield from _learner(dossier)
    if dossier.is_held and not dossier.is_based:
        yield Paragraph(
            "The characteristics and bins were chosen in an earlier fit, on some or all of these loans. They were kept "
            "since, except for any that the analyst reclassed, added or removed, and the weights were learned again.",
            lead="Refit.",
        )
    if options.resample:
        text = f"Costs entered only by drawing {options.resample:g} times as many loans, in proportion to their cost."
        yield Paragraph(text, lead="Resampling.")
    if ages := _ages(dossier):
        text = (
            f"In {joined(ages)}, an applicant of 62 or over gets at least the points of the best younger age."
        )
        yield Paragraph(text, lead="Age.")
    if dossier.kept("rejects"):
        yield from _reject_inference(dossier)
    yield Paragraph(_rounding(card), lead="Points.")
    if dossier.kept(PINS).get("free_points"):
        yield Paragraph(_pins(dossier), lead="Pins.")
    yield Paragraph(_cutoff(dossier), lead="The cut-off.")


def _ages(dossier: Dossier) -> list[str]:
    """The characteristics that were held to the rule for age."""
    on_card = {item.name for item in dossier.card.characteristics if dossier.card.version >= 3}
    return [named(x.name) for x in dossier.first.sample.predictors if x.is_age and x.name in on_card]


def _bayes_rule(card: Scorecard) -> Iterator[Block]:
    yield Paragraph(
        "The card rests on the Bayes rule. To accept an applicant pays if the expected gain is greater than the "
        "expected loss, which is when"
    )
    yield Paragraph("ln(odds of being good) + ln(gain) − ln(loss) > 0", "formula")
    if card.has_deal:
        names = joined(named(section.name) for section in card.sections if section.deal_points)
        yield Paragraph(
            "The first term is modelled as a sum over the characteristics, which gives the risk points. The other two "
            f"give the deal points, for {names}. So a loan that earns more for the same loss can pass at a higher "
            "risk."
        )
    else:
        yield Paragraph(
            "The first term is modelled as a sum over the characteristics, which gives the points. No characteristic "
            "gets points for the other two, so they only set the cut-off."
        )


def _segments(card: Scorecard) -> str:
    text = (
        f"The loans were split by {named(card.segments[0].column)} into "
        f"{joined(named(x.label) for x in card.segments)}. "
        "The steps below were run for each segment, on one scale. Each characteristic's risk points were then moved to "
        "average 0 in its segment, and the segment itself was given what was taken off."
    )
    thin = [named(segment.label) for segment in card.segments if segment.is_thin]
    if thin:
        text += f" For {joined(thin)} the loans bear out no points of their own, so these were learned from all loans."
    return text


def _bins(dossier: Dossier) -> Iterator[Block]:
    card, options = dossier.card, dossier.recorded
    is_strict = card.version > 1 and options.shape != "free"
    is_given = all(_is_attribute(card, k) for k in range(len(card.sections))) and not pdo_of(card)
    if dossier.is_based:
        yield Paragraph(
            "The characteristics and their bins were not chosen from these loans. They are those of a base card, "
            "except for any that the analyst reclassed, added or removed. Only the points were learned here.",
            lead="Bins.",
        )
    elif is_given:
        yield Paragraph(
            "The characteristics are 0/1 attributes, whose bins were taken as given.", lead="Bins."
        )
    elif is_strict:
        yield from _selection(dossier)
    else:
        yield Paragraph(
            f"Each number was cut into at most {options.max_bins} ranges, at edges chosen from the outcomes. The card "
            "has the free shape: no column had to prove itself, and points need not follow a trend.",
            lead="Bins.",
        )
    if card.inputs != "plain":
        yield from _regressions(dossier, is_strict and not is_given)
    elif is_strict and not (is_given or dossier.is_based):
        yield Paragraph(
            "A logistic regression on the fine bins served only to choose the characteristics, by backward "
            "elimination, and to merge their bins. Bins that would break the trend of the bad rate get equal points.",
            lead="Characteristics.",
        )


def _is_attribute(card: Scorecard, place: int) -> bool:
    item = card.sections[place].characteristic
    return item.kind == "group" or (item.kind == "category" and set(item.keys) <= {"0", "1"})


def _selection(dossier: Dossier) -> Iterator[Block]:
    offered = len(dossier.kept("candidates").get("columns", ()))
    candidates = f"There were {counted(offered, 'candidate column')}. " if offered else ""
    yield Paragraph(
        f"{candidates}Each number was cut at round values near every {1 / tuning.FINE_STEPS:.0%} of the loans, and "
        "closer in the tails. Blanks and special codes got bins of their own.",
        lead="Fine bins.",
    )
    if dossier.card.version < 3:
        return
    if sum(dossier.card.sections[0].row_counts) < tuning.TEACHING_ROWS:
        text = f"With under {tuning.TEACHING_ROWS} rows, chance cannot be told from an effect, so no column was tested."
    else:
        text = (
            "Each candidate got a Bayes factor for having any effect. A spike-and-slab prior, whose share of unrelated "
            "columns was learned from the table, turned that into a probability, and columns whose effect could be "
            "chance were dropped."
        )
        if offered > tuning.SHORTLIST:
            text += f" Forward selection then kept at most {tuning.SHORTLIST}."
    yield Paragraph(text, lead="Evidence.")


def _regressions(dossier: Dossier, is_projected: bool) -> Iterator[Block]:
    card, options = dossier.card, dossier.recorded
    amounts = " Log-link regressions on the same bins gave the gain and the loss." if card.has_deal else ""
    yield Paragraph(
        "A logistic regression was fitted with a coefficient β for every bin, by maximising",
        lead="The full model." if is_projected else "The model.",
    )
    yield Paragraph(
        "Σ v [g ln p + (1 − g) ln(1 − p)] − ½ β′ K⁻¹ β,   where  ln(p ÷ (1 − p)) = β₀ + Σ β(bin)", "formula"
    )
    yield Paragraph(
        "Here g is 1 for a good loan and 0 for a bad one, p is the probability of being good, and v is the loan's "
        "weight. K is the covariance of a Gaussian prior that favours smooth trends, with strengths set by marginal "
        f"likelihood. Where costs vary, large loans and those near the cut-off weigh somewhat more.{amounts}"
    )
    if not is_projected:
        return
    most = options.max_characteristics or tuning.MOST_CHARACTERISTICS
    choice = (
        f"Backward elimination chose at most {most} characteristics, dynamic programming merged their fine bins, and "
        "constrained logistic regression gave the weights."
    )
    if dossier.is_based:
        choice = "Constrained logistic regression gave the weights."
    yield Paragraph(
        f"A shorter model was fitted to the full model's odds, and not to the outcomes, so that it could not chase "
        f"noise. {choice} The constraints make risk points follow the trend of the bad rate, with one turn at most, "
        "and never let the clearly riskier of two answers score higher.",
        lead="The card." if card.method == "bayes" else "The pilot card.",
    )


def _learner(dossier: Dossier) -> Iterator[Block]:
    card = dossier.card
    about, objective = _LEARNERS[card.method]
    if dossier.recorded.svm_c == math.inf:
        about = "a linear support vector machine with a hard margin. It minimises"
        objective = "½ |w|²,   where  y (w·x + b) ≥ 1 for every loan"
    text = f"An applicant x is accepted if w·x + b is above 0. The weights w and the offset b were learned by {about}"
    yield Paragraph(text, lead="The learner.")
    yield Paragraph(objective, "formula")
    text = "Here y is +1 for a good loan and −1 for a bad one, and a loan's cost is that of deciding it wrongly. "
    if card.inputs == "plain":
        text += "The inputs x are plain: a 0/1 column for each bin, with the costs as they are."
    else:
        text += (
            "The inputs x are guided, which the published method is not: they are transformed so that weights like "
            "those of the model above are cheap, and the costs are levelled between large and small loans and between "
            "the classes. The learner's weights were scaled to log-odds and became the risk points."
        )
    if tuned := dossier.kept("tuned"):
        each = (f"{name} = {written(x, '.4g') if isinstance(x, float) else x}" for name, x in tuned.items())
        text += f" Training chose {joined(each)}."
    yield Paragraph(text)


def _reject_inference(dossier: Dossier) -> Iterator[Block]:
    odds = dossier.recorded.reject_odds
    yield Paragraph(
        f"The {count(dossier.kept('rejects').get('rows'))} refused applicants were added by fuzzy augmentation. The "
        f"card of the known outcomes gave each a PD, and their odds of being bad were assumed to be {odds:g} times as "
        "high:",
        lead="Reject inference.",
    )
    yield Paragraph(f"PD* = {odds:g} PD ÷ (1 − PD + {odds:g} PD)", "formula")
    yield Paragraph(
        "Each then counted as PD* of a bad loan and the rest a good one, and the weights were learned again."
    )


def _is_scaled(card: Scorecard) -> bool:
    """Whether it was put on a scale of odds when it was fitted. A curve or a recalibration may have left that scale."""
    is_asked = bool(card.record.settings.keys() & {"base_score", "base_odds", "pdo"})
    is_default = card.version >= 3 and (
        card.inputs == "guided" or (not card.inputs and bool(card.record.recalibration))
    )
    return bool(pdo_of(card)) or is_asked or is_default


def _rounding(card: Scorecard) -> str:
    text = "The weights were rounded to whole points, on a small scale at which that changes next to no decision."
    if _is_scaled(card):
        text = "The weights were scaled to the odds and rounded to whole points."
    if card.version >= 3:
        text += (
            " A card separates its own loans too well, so its log-odds were multiplied by 1 − k ÷ χ², where k is the "
            "effective number of parameters and χ² measures the score's fit. They were then shifted until the mean PD "
            "was the bad rate."
        )
    return text


def _pins(dossier: Dossier) -> str:
    text = "The analyst fixed the points of some bins, which are listed with the overrides."
    if not dossier.kept(PINS).get("is_learned_round"):
        return f"{text} The other points were left as they were."
    return (
        f"{text} Each other characteristic's risk points were multiplied by a factor of 0 or more, chosen by weighted "
        "least squares to make up for the pins, and the level was set so that the mean PD stayed as it was."
    )


def _limits_of(options: Options) -> str:
    limits = [f"an approval rate of at least {percent(options.min_approval)}"] if options.min_approval else []
    if options.max_bad_rate:
        limits.append(f"a bad rate of at most {percent(options.max_bad_rate)}")
    return f" It had to keep {joined(limits)}." if limits else ""


def _cutoff(dossier: Dossier) -> str:
    card, options = dossier.card, dossier.recorded
    if options.cutoff is not None:
        free = dossier.kept(PINS).get("free_cutoff")
        learned = f" The data gave {points(free)}." if free is not None else ""
        return f"It was not learned: the analyst pinned it at {points(options.cutoff)}.{learned}"
    own = "where the expected gain meets the expected loss"
    if card.inputs == "plain":
        own = "on the learner's own boundary"
    at = "" if card.record.recalibration else f" That gave {points(card.as_fitted().cutoff)}."
    return f"It was put {own}, unless another was clearly cheaper on the training loans.{_limits_of(options)}{at}"


def _recalibration(dossier: Dossier) -> Iterator[Block]:
    about = dossier.kept("recalibration")
    level, slope = about.get("level", 0.0), about.get("slope", 1.0)
    yield Paragraph(
        f"The card was later recalibrated on {counted(about.get('loans', 0), 'loan')} of "
        f"{named(about.get('table', ''))}. Its characteristics, bins and points stayed, and its odds became",
        lead="Recalibration.",
    )
    factor = "" if slope == 1 else f"{written(slope, '.3f')} × "
    yield Paragraph(f"new ln(odds) = {written(level, '.3f')} + {factor}old ln(odds)", "formula")
    why = (
        "Its slope was kept"
        if slope == 1
        else "Its slope was fitted anew, since a score test clearly rejected the old"
    )
    yield Paragraph(
        f"The level makes the mean PD equal the bad rate. {why}. Unless it was set by hand, the cut-off then moved to "
        f"where the new PDs expect the most profit, if that was worth it. It is {points(dossier.card.cutoff)}."
    )


def _pd(card: Scorecard) -> Iterator[Block]:
    assert card.curve
    score = "risk score" if card.has_deal else "score"
    if card.has_pd_terms:
        yield Paragraph("It comes from the bins' unrounded log-odds, which the card stores.", lead="The PD.")
        return
    scores, odds = card.curve.scores, [math.exp(min(log_odds, 30)) for log_odds in card.curve.log_odds]
    rise = card.curve.log_odds[-1] - card.curve.log_odds[0]
    if len(scores) > 2 or rise <= 0:
        knots = (f"{percent(1 / (1 + x))} at {points(at)}" for at, x in zip(scores, odds, strict=True))
        text = f"The log-odds run straight between knots of the {score}, where the PD is {joined(knots)}."
        yield Paragraph(text, lead="The PD.")
        return
    at, base, doubling = (
        points(scores[0]),
        f"{odds[0]:.4g}",
        f"{math.log(2) * (scores[1] - scores[0]) / rise:.4g}",
    )
    text = f"A {score} of {at} stands for odds of {base} good loans to 1 bad, and {doubling} more points double them:"
    yield Paragraph(text, lead="The PD.")
    yield Paragraph(f"odds = {base} × 2^(({score} − {at}) ÷ {doubling}),   PD = 1 ÷ (1 + odds)", "formula")
