"""The Summary sheet: what was learned from what, and what it is worth."""

from collections.abc import Mapping, Sequence

from xlscore.evaluate.evaluation import Evaluation
from xlscore.evaluate.figures import Figures
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, REFER_BAND
from xlscore.report.layout.page import (
    ACCENT,
    COUNT,
    CUTOFF,
    HEADLINE,
    PERCENT,
    RATIO,
    WARNING,
    Page,
    column_of,
    money_format,
)
from xlscore.report.layout.sheet import Area, Chart, Formula, Series, Sheet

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
    charted = Area(area.top, 1, area.bottom - 1, 1)
    series = [Series("Cost per applicant", charted, column_of(charted, 2), ACCENT)]
    over = page.room(7 + len(rules))
    page.charts.append(
        Chart(
            "bar",
            "Held-out cost beside the baselines",
            "Rule",
            "Cost per applicant",
            series,
            over,
            y_format="General",
        )
    )

    page.heading("The decision")
    if isinstance(model, Scorecard):
        page.fact(
            "Cut-off",
            Formula("=xlscore_cutoff", model.cutoff),
            CUTOFF,
            "An applicant is accepted when the sum of points is greater.",
        )
        if model.refer_band:
            page.fact(
                "Referral band",
                Formula("=" + REFER_BAND, model.refer_band),
                COUNT,
                "Scores nearer the cut-off are referred. The figures count them by their side of it.",
            )
    else:
        page.fact("Rule", "DIPOL has regions, and neither points nor a cut-off: see the Regions sheet.")
    if held_out.ranking:
        gini = held_out.ranking.gini_value()
        page.fact(
            "Gini, held out",
            gini,
            RATIO,
            "How well the score ranks good above bad: 0 is chance, 1 is perfect.",
        )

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
    columns = [
        ("Rule", None),
        ("Cost per applicant", amount),
        ("Standard error", amount),
        ("Error rate", PERCENT),
        ("Approval rate", PERCENT),
        ("Bad rate of the accepted", PERCENT),
    ]
    rows = [
        (rule, f.mean_cost, f.standard_error, f.error_rate, f.approval_rate, f.bad_rate)
        for rule, f in rules.items()
    ]
    return page.table(columns, rows, stressed)
