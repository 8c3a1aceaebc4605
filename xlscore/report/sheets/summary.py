"""The Summary sheet: what was learned from what, and what it is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlscore.evaluate.evaluation import Evaluation
from xlscore.evaluate.figures import Figures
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
    money_format,
    plotted,
)
from xlscore.report.layout.sheet import Area, Formula, Sheet

_EDITED = "The card has been edited by hand. These figures are for the card as it was fitted: run Validate."


def summary_sheet(name: str, evaluation: Evaluation) -> Sheet:
    model, validation = evaluation.model, evaluation.validation
    held_out, noun = validation.held_out, sentences.noun(model).capitalize()
    page = Page.titled(
        name, [29, 15, 15, 15, 15, 17], "Credit scoring summary", sentences.what_was_learned(evaluation)
    )
    page.gap()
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

    page.heading("The decision")
    if isinstance(model, Scorecard):
        meaning = "An applicant is accepted when the sum of points is greater."
        page.fact("Cut-off", Formula("=xlscore_cutoff", model.cutoff), CUTOFF, meaning)
        if model.refer_band:
            meaning = "Scores nearer the cut-off are referred. The figures count them by their side of it."
            page.fact("Referral band", Formula("=" + REFER_BAND, model.refer_band), COUNT, meaning)
    else:
        page.fact("Rule", "DIPOL has regions, and neither points nor a cut-off: see the Regions sheet.")
    if held_out.ranking:
        meaning = "How well the score ranks good above bad: 0 is chance, 1 is perfect."
        page.fact("Gini, held out", held_out.ranking.gini_value(), RATIO, meaning)

    confidence = validation.options.confidence
    if evaluation.bounds or validation.test_bound is not None:
        page.heading("Bounds on the error rate")
    if validation.test_bound is not None:
        meaning = f"With {confidence:.0%} confidence, the error rate is below this (exact binomial bound)."
        page.fact("From the test table", validation.test_bound, RATIO, meaning)
    if bounds := evaluation.bounds:
        page.fact("VC bound", bounds.bound, RATIO, sentences.bound_meaning(bounds, confidence))
        meaning = sentences.published_meaning(bounds, evaluation.training.error_rate)
        page.fact("VC bound as published", bounds.published_bound, RATIO, meaning)
    page.notes(evaluation.notes)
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
