"""The Summary sheet: what was learned from what, and what it is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlscore.evaluate.evaluation import Evaluation, Validation
from xlscore.evaluate.figures import Figures
from xlscore.evaluate.renewal.refit import Refitted
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, REFER_BAND
from xlscore.report.layout.page import (
    COUNT,
    CUTOFF,
    HEADLINE,
    PERCENT,
    RATIO,
    WARNING,
    Page,
    money,
    money_format,
    plotted,
)  # fmt: skip
from xlscore.report.layout.sheet import Area, Formula, Sheet
from xlscore.report.sheets.refit import refit_parts
from xlscore.sample.costs import ASSUMPTION
from xlscore.sample.horizon import pd_meaning
from xlscore.sample.reading import Reading
from xlscore.training.defaults import is_scaled

_EDITED = "The card has been edited by hand. These figures are for the card as it was fitted: run Validate."
_NAMES_IN_A_ROW = 25


def summary_sheet(name: str, evaluation: Evaluation, refitted: Refitted | None = None) -> Sheet:
    model, validation = evaluation.model, evaluation.validation
    held_out, noun = validation.held_out, sentences.noun(model).capitalize()
    page = Page.titled(
        name, [29, 15, 15, 15, 15, 17], "Credit scoring summary", sentences.what_was_learned(evaluation)
    )
    page.gap()
    if evaluation.reading.assumes_costs:
        page.say(str(ASSUMPTION), WARNING)
    page.say(sentences.headline(model, held_out), HEADLINE)
    if isinstance(model, Scorecard):
        page.say(Formula(f'=IF({EDIT_COUNT}>0,"{_EDITED}","")', ""), WARNING)

    page.heading(
        "Cost per applicant", f"{sentences.costs_used(validation.options)} Held out by {held_out.how}."
    )
    rules = {f"{noun}, held out": held_out.figures, **held_out.baselines}
    area = figures_table(page, rules | {f"{noun}, on its training rows": evaluation.training})
    costs = plotted("Cost per applicant", replace(area, bottom=area.bottom - 1), 1, 2)
    page.chart(
        "bar", ("Held-out cost beside the baselines", "Rule", costs.name), page.room(7 + len(rules)), costs
    )
    page.notes([note for note in evaluation.notes if note.level == "warning"])
    if refitted:
        refit_parts(page, refitted)
    _decision(page, validation)
    _ranking(page, validation, "rejects" in validation.model.record.figures)
    _bounds(page, evaluation)
    _rows(page, evaluation.reading)
    _left_out(page, evaluation.left_out, f"Columns that the {noun.lower()} does not use")
    page.notes([note for note in evaluation.notes if note.level != "warning" and note != ASSUMPTION])
    return page.sheet()


def figures_table(page: Page, rules: Mapping[str, Figures], stressed: Sequence[int] = (0,)) -> Area:
    amount = money_format(max(abs(figures.mean_cost) for figures in rules.values()))
    return page.listing(
        ("Rule", None, rules),
        ("Cost per applicant", amount, [f.mean_cost for f in rules.values()]),
        ("Standard error", amount, [f.standard_error for f in rules.values()]),
        ("Error rate", PERCENT, [f.error_rate for f in rules.values()]),
        ("Approval rate", PERCENT, [f.approval_rate for f in rules.values()]),
        ("Bad rate of the accepted", PERCENT, [f.bad_rate for f in rules.values()]),
        stressed=stressed,
    )


def _decision(page: Page, validation: Validation) -> None:
    card, options = validation.model, validation.options
    page.heading("The decision")
    if not isinstance(card, Scorecard):
        page.fact("Rule", "DIPOL has regions, and neither points nor a cut-off: see the Regions sheet.")
        return
    points = "risk points and deal points" if card.has_deal else "points"
    meaning = f"An applicant is accepted when the sum of {points} is greater."
    page.fact("Cut-off", Formula("=xlscore_cutoff", card.cutoff), CUTOFF, meaning)
    if card.refer_band:
        meaning = "Scores nearer the cut-off are referred. The figures count them by their side of it."
        page.fact("Referral band", Formula("=" + REFER_BAND, card.refer_band), COUNT, meaning)
    if card.policy.rules:
        page.fact(
            "Policy rules",
            len(card.policy.rules),
            COUNT,
            "They are not in these figures: see the Policy sheet.",
        )
    if card.has_pd:
        page.fact(
            "Scale",
            sentences.scale(card, validation.held_out.risk, is_scaled(validation.held_out.sample, options)),
        )
    if meaning := pd_meaning(card.record.settings):
        page.fact("Horizon", meaning)
    if options.shape:
        page.fact("Shape", sentences.SHAPES[options.shape])
    if options.inputs:
        page.fact("Inputs", sentences.INPUTS[options.inputs])


def _ranking(page: Page, validation: Validation, is_inferred: bool) -> None:
    held_out, confidence = validation.held_out, validation.options.confidence
    if not held_out.ranking:
        return
    page.heading("Ranking")
    meaning = "How well the risk score ranks good above bad: 0 is chance, 1 is perfect."
    page.fact("Gini, held out", held_out.ranking.gini_value(), RATIO, meaning)
    meaning = "The widest gap between the risk scores of good and of bad."
    page.fact("KS, held out", held_out.ranking.ks(confidence).value, RATIO, meaning)
    if held_out.pd is not None:
        rows = held_out.sample
        meaning = f"The probability of default, beside a bad rate of {rows.mean(~rows.is_good):.1%}."
        meaning += " Reject inference raises it." * is_inferred
        page.fact("Mean PD, held out", rows.mean(held_out.pd), PERCENT, meaning)
    if (late := validation.out_of_time) and late.ranking:
        baseline = min(figures.mean_cost for figures in late.baselines.values())
        meaning = (
            f"By {late.how}. Their cost is {money(late.figures.mean_cost)} per applicant, against {money(baseline)} "
            "for the better baseline."
        )
        page.fact("Gini, out of time", late.ranking.gini_value(), RATIO, meaning)
    if validation.incumbent:
        page.fact("Incumbent", sentences.against_incumbent(validation.incumbent))


def _bounds(page: Page, evaluation: Evaluation) -> None:
    test_bound, confidence = evaluation.validation.test_bound, evaluation.validation.options.confidence
    if evaluation.bounds or test_bound is not None:
        page.heading("Bounds on the error rate")
    if test_bound is not None:
        meaning = f"With {confidence:.0%} confidence, the error rate is below this (exact binomial bound)."
        page.fact("From the test table", test_bound, RATIO, meaning)
    if bounds := evaluation.bounds:
        page.fact("VC bound", bounds.bound, RATIO, sentences.bound_meaning(bounds, confidence))
        meaning = sentences.published_meaning(bounds, evaluation.training.error_rate)
        page.fact("VC bound as published", bounds.published_bound, RATIO, meaning, is_stressed=False)


def _rows(page: Page, reading: Reading) -> None:
    page.heading("Rows")
    sample, (first, *set_aside, last) = reading.sample, reading.ledger
    page.fact(*first, COUNT)
    for why, count in set_aside:
        page.fact("Set aside", count, COUNT, why, is_stressed=False)
    page.fact(*last, COUNT)
    if sample.loans() != last[1]:
        page.fact("Loans that they count", sample.loans(), COUNT)
    outcome = sample.outcome
    for label, name in enumerate(outcome.classes):
        among = sample.labels == label
        meaning = f"{sample.mean(among):.1%} of those."
        if sample.is_sampled:
            meaning = f"They stand for {sample.total(among):,.0f} accounts, which is {sample.mean(among):.1%} of all."
        if outcome.is_binary:
            name, values = (("Bad", outcome.bad), ("Good", outcome.good))[label]
            causes = [outcome.name] if (outcome.condition or outcome.over_time) and not label else []
            causes += (
                [f'"{outcome.column}" is ' + ", ".join(f'"{value}"' for value in values)] if values else []
            )
            meaning += f" {', or '.join(causes)}." if causes else ""
        page.fact(name, sample.loans(among), COUNT, meaning, is_stressed=False)


def _left_out(page: Page, left_out: Mapping[str, str], heading: str) -> None:
    """Columns of one cause share a row, so that a wide table's list stays short."""
    by_cause: dict[str, list[str]] = {}
    for name, why in left_out.items():
        by_cause.setdefault(why, []).append(name)
    if by_cause:
        page.heading(heading)
    for why, names in by_cause.items():
        cause = f"{why[:1].upper()}{why[1:].rstrip('.')}"
        if len(names) <= 3:
            for name in names:
                page.fact(name, f"{cause}.")
            continue
        for start in range(0, len(names), _NAMES_IN_A_ROW):
            some = names[start : start + _NAMES_IN_A_ROW]
            page.fact(f"{len(some)} columns" if some[1:] else some[0], f"{cause}: {', '.join(some)}.")
