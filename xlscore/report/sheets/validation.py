"""The Validation sheet: held-out evidence, and a record of where the model came from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note, worst_first
from xlscore.evaluate.evaluation import Validation, key_figures
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.waterfall import under_rules
from xlscore.evaluate.ranking import Ranking, bands_of
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, CardOnSheet
from xlscore.report.layout.page import (
    ALERT,
    COUNT,
    HEADLINE,
    MID_GREY,
    PERCENT,
    RATIO,
    Page,
    money_format,
    plotted,
    round_range,
)  # fmt: skip
from xlscore.report.layout.sheet import Area, Formula, Series, Sheet
from xlscore.report.sheets.ledger import ledger_table
from xlscore.report.sheets.segments import validation_by_segment
from xlscore.report.sheets.summary import figures_table
from xlscore.sample.rows import Rows

_ROC_POINTS = 60
_SCORE_STEPS = 20
# That a cell can show.
_MOST_LINES = 24


def validation_sheet(
    name: str,
    validation: Validation,
    on: CardOnSheet | None,
    notes: Sequence[Note],
    development: Mapping[str, Any],
) -> Sheet:
    held_out, options = validation.held_out, validation.options
    about = f"Every figure here is held out, by {held_out.how}. Intervals have {options.confidence:.0%} confidence."
    if held_out.sample.is_weighted:
        about += " Loans are counted by their weights; intervals go by the rows that were seen."
    page = Page.titled(name, [28, *[13.5] * 6], name, about)
    warnings = [note for note in worst_first(notes) if note.level == "warning"]
    if development or held_out.is_test_table:
        _headline(page, validation, warnings)
        warnings = warnings[1:]
    page.notes(warnings)
    if development:
        _beside(page, development, key_figures(held_out, options.confidence))
    _performance(page, "Performance", held_out, validation)
    if validation.test_bound is not None:
        page.fact(
            "Error rate at most", validation.test_bound, PERCENT, "The exact binomial bound from these rows."
        )
    if validation.segments:
        validation_by_segment(page, validation.segments)
    if held_out.ranking:
        digits = 0 if isinstance(validation.model, Scorecard) and np.ptp(held_out.risk) > 10 else 2
        charts = page.room(16)
        _roc(page, held_out.ranking, replace(charts, right=3))
        _distributions(page, held_out.sample, held_out.risk, digits, replace(charts, left=4))
        _gains(page, held_out.sample, held_out.risk.round(digits), digits)
        if held_out.pd is not None:
            _calibration(page, held_out.sample, held_out.pd)
    if late := validation.out_of_time:
        _performance(page, "Out of time", late, validation, f"By {late.how}.")
    if refits := validation.bootstrap:
        about = (
            "The whole method was run again on loans drawn at random: the choice of characteristics, the bins and the "
            "points. The intervals on the points are on the Scorecard sheet."
        )
        page.heading("Stability", about)
        meaning = f"The share of decisions that a refit reverses, on average over {refits.refits:,} bootstrap samples."
        page.fact("Decisions that flip", refits.flip_share, PERCENT, meaning)
    if validation.ledger:
        ledger_table(page, validation.ledger)
    _record(page, validation, on)
    return page.sheet()


def _headline(page: Page, validation: Validation, warnings: Sequence[Note]) -> None:
    """Contents repeats it, so it gives the worst warning itself."""
    which = f"The worst of {len(warnings)} warnings" if warnings[1:] else "Warning"
    worst = f" {which}: {str(warnings[0]).rstrip('.')}." if warnings else ""
    page.gap()
    page.say(sentences.headline(validation.model, validation.held_out) + worst, HEADLINE)


def _beside(page: Page, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    about = f"Of the score alone, without any rules. The card as it was fitted was held out by {then['by']}."
    page.heading("Beside the development", about)
    amount = money_format(max(abs(then["mean_cost"]), abs(now["mean_cost"])))
    page.header([("Figure", None), ("Development", COUNT), ("Now", COUNT), ("Change", COUNT)])
    for key, label, number_format in (
        ("rows", "Rows", COUNT),
        ("mean_cost", "Cost per applicant", amount),
        ("savings", "Savings", PERCENT),
        ("approval_rate", "Approval rate", PERCENT),
        ("bad_rate", "Bad rate of the accepted", PERCENT),
        ("population_bad_rate", "Bad rate of all", PERCENT),
        ("mean_pd", "Mean PD", PERCENT),
        ("gini", "Gini", RATIO),
        ("ks", "KS", RATIO),
    ):
        before, after = then.get(key), now.get(key)
        change = None if before is None or after is None or key == "rows" else after - before
        page.line(
            [None, *[number_format] * 2, f"+{number_format};-{number_format};0"],
            [label, before, after, change],
        )


def _performance(
    page: Page, heading: str, held_out: HeldOut, validation: Validation, about: str = ""
) -> None:
    page.heading(heading, f"{about} The cost is the profit that wrong decisions forgo or lose.".strip())
    rules = {sentences.noun(validation.model).capitalize(): held_out.figures}
    whole = under_rules(validation.model, held_out)
    if whole is not held_out:
        rules = {"Card, with its rules": whole.figures, "The score alone": held_out.figures}
    figures_table(page, rules | held_out.baselines)
    if not held_out.ranking:
        return
    page.gap()
    confidence = validation.options.confidence
    for label, estimate, meaning in (
        ("Gini", held_out.ranking.gini(confidence), "0 is chance and 1 a perfect ranking."),
        ("KS", held_out.ranking.ks(confidence), "The widest gap between the risk scores of good and bad."),
    ):
        page.fact(label, estimate.value, RATIO, f"From {estimate.low:.3f} to {estimate.high:.3f}. {meaning}")
    for gini in sentences.ginis(held_out)[1:]:
        page.fact(
            "Gini of the deciding score", gini, RATIO, "With the deal points, which are not about risk."
        )


def _roc(page: Page, ranking: Ranking, over: Area) -> None:
    good, bad = ranking.roc()
    kept = np.unique(np.searchsorted(good + bad, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(good) - 1))
    area = page.aside(
        over.top,
        "For the chart: ROC curve",
        ("Good rejected", PERCENT, good[kept].tolist()),
        ("Bad rejected", PERCENT, bad[kept].tolist()),
    )
    titles = "ROC curve", "Good customers rejected", "Bad customers rejected"
    _against_diagonal(
        page, titles, over, plotted("Held out", area, 1, 2), "Chance", x_range=(0, 1), y_range=(0, 1)
    )


def _distributions(page: Page, rows: Rows, risk: Floats, digits: int, over: Area) -> None:
    low, high, step = round_range(risk * 10**digits, _SCORE_STEPS)
    starts = np.arange(low, high + step, step) / 10**digits
    good, bad = rows.counts(np.searchsorted(starts, risk, side="right").clip(min=1) - 1)
    number_format = "0.00" if digits else "0"
    area = page.aside(
        over.top,
        "For the chart: scores of good and bad",
        ("Risk score from", number_format, starts[: len(good)].tolist()),
        ("Of the good", PERCENT, (good / good.sum()).tolist()),
        ("Of the bad", PERCENT, (bad / bad.sum()).tolist()),
    )
    series = plotted("Good", area, 1, 2), plotted("Bad", area, 1, 3, ALERT)
    titles = "Scores of good and bad", "Risk score, from", "Share of the class"
    page.chart("column", titles, over, *series, x_format=number_format, y_format="0%")


def _against_diagonal(
    page: Page, titles: tuple[str, str, str], over: Area, series: Series, diagonal: str, **ranges: object
) -> None:
    line = Series(diagonal, series.x, series.x, MID_GREY, "dashed")
    page.chart("scatter", titles, over, series, line, x_format="0%", y_format="0%", **ranges)


def _gains(page: Page, rows: Rows, risk: Floats, digits: int) -> None:
    about = "Tenths of the loans from the lowest risk score, and what rejecting up to each would catch."
    page.heading("Gains table", about)
    bands = bands_of(rows, risk)
    loans, bad = (np.array([rows.total(band & side) for band in bands]) for side in (True, ~rows.is_good))
    page.listing(
        ("Risk scores", None, [_span(risk[band], f"z,.{digits}f") for band in bands]),
        ("Loans", COUNT, loans.tolist()),
        ("Bad", COUNT, bad.tolist()),
        ("Bad rate", PERCENT, (bad / loans).tolist()),
        ("Of all bad, so far", PERCENT, (bad.cumsum() / bad.sum()).tolist()),
        ("Of all good, so far", PERCENT, ((loans - bad).cumsum() / (loans - bad).sum()).tolist()),
        ("Lift", "0.00", (bad / loans / rows.mean(~rows.is_good)).tolist()),
    )


def _calibration(page: Page, rows: Rows, pd: Floats) -> None:
    page.heading(
        "Calibration", "Tenths of the loans by probability of default (PD). The two rates should agree."
    )
    digits = 1 if np.median(pd) > 0.02 else 2
    shown = pd.round(digits + 2)
    bands, rate = bands_of(rows, shown), "0." + "0" * digits + "%"
    area = page.listing(
        ("PD", None, [_span(shown[band], f".{digits}%") for band in bands]),
        ("Loans", COUNT, [rows.total(band) for band in bands]),
        ("Bad", COUNT, [rows.total(band & ~rows.is_good) for band in bands]),
        ("Mean PD", rate, [rows.mean(pd, band) for band in bands]),
        ("Bad rate", rate, [rows.mean(~rows.is_good, band) for band in bands]),
    )
    dots = plotted("Held out", area, 4, 5, line="none", markers=True)
    _against_diagonal(
        page, ("Calibration", "Mean PD", "Bad rate"), replace(page.room(15), right=5), dots, "Perfect"
    )


def _span(values: Floats, spec: str) -> str:
    return " to ".join(dict.fromkeys(format(end, spec) for end in (values.min(), values.max())))


def _record(page: Page, validation: Validation, on: CardOnSheet | None) -> None:
    model, record = validation.model, validation.model.record
    page.heading("Record")
    for label, value in (
        ("Identifier", model.id),
        ("Made from", model.parent),
        ("xlscore version", record.version),
        ("Training data, SHA-256", record.data_hash),
        ("Settings", _listed(record.settings)),
        ("Chosen in training", _listed(record.figures.get("tuned", {}))),
    ):
        if value:
            page.fact(label, value)
    if isinstance(model, Scorecard):
        page.fact("Edited by hand", model.changes or "Nothing, when this sheet was written.")
    if on:
        edited = sum(row.cells.get("Points") != row.cells.get("Fitted points") for row in on.rows.values())
        meaning = "A live count of the card's cells that differ from its fitted points."
        page.fact("Edited cells now", Formula("=" + EDIT_COUNT, edited), COUNT, meaning)


def _listed(settings: Mapping[str, Any]) -> str:
    joint = "\n" if len(settings) <= _MOST_LINES else "  •  "
    return joint.join(f"{name} = {_shown(value)}" for name, value in settings.items())


def _shown(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {item}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
