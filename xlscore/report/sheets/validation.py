"""The Validation sheet: held-out evidence, and a record of where the model came from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.ranking import Ranking, bands_of
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, CardOnSheet
from xlscore.report.layout.page import COUNT, MID_GREY, PERCENT, QUIET, RATIO, Page, cell_style, plotted
from xlscore.report.layout.sheet import Area, Formula, Series, Sheet
from xlscore.report.sheets.summary import figures_table
from xlscore.sample.rows import Rows

_ROC_POINTS = 60
_CHART_DATA = 9


def validation_sheet(
    name: str,
    validation: Validation,
    on: CardOnSheet | None,
    tuned: Mapping[str, float | int | str],
    notes: Sequence[Note],
) -> Sheet:
    held_out, options = validation.held_out, validation.options
    about = f"Every figure here is held out, by {held_out.how}. Intervals have {options.confidence:.0%} confidence."
    page = Page.titled(name, [24, 14, 14, 14, 14, 14, 14], "Validation", about)
    page.notes([note for note in notes if note.level == "warning"])
    _performance(page, "Performance", held_out, validation)
    if validation.test_bound is not None:
        page.fact(
            "Error rate at most", validation.test_bound, PERCENT, "The exact binomial bound from these rows."
        )
    if held_out.ranking:
        charts = page.room(16)
        _roc(page, held_out.ranking, replace(charts, right=3))
        _gains(page, held_out, 0 if on else 2)
        if held_out.pd is not None:
            _calibration(page, held_out.sample, held_out.pd, replace(charts, left=4))
    if late := validation.out_of_time:
        _performance(page, "Out of time", late, validation, f"By {late.how}.")
    if groups := validation.groups:
        page.heading(
            f"By {options.group}", "A gap in approval that the bad rates do not explain needs a second look."
        )
        page.listing(
            ("Group", None, [group.label for group in groups]),
            ("Loans", COUNT, [group.rows for group in groups]),
            ("Approval rate", PERCENT, [group.approval_rate for group in groups]),
            ("Bad rate", PERCENT, [group.bad_rate for group in groups]),
            ("Bad rate of the accepted", PERCENT, [group.bad_rate_accepted for group in groups]),
        )
    if refits := validation.bootstrap:
        page.heading("Stability", "The intervals on the points are on the Scorecard sheet.")
        meaning = f"The share of decisions that a refit reverses, on average over {refits.refits:,} bootstrap samples."
        page.fact("Decisions that flip", refits.flip_share, PERCENT, meaning)
    _record(page, validation, on, tuned)
    return page.sheet()


def _performance(
    page: Page, heading: str, held_out: HeldOut, validation: Validation, about: str = ""
) -> None:
    page.heading(heading, about)
    figures_table(
        page, {sentences.noun(validation.model).capitalize(): held_out.figures, **held_out.baselines}
    )
    if not held_out.ranking:
        return
    page.gap()
    confidence = validation.options.confidence
    for label, estimate, meaning in (
        ("Gini", held_out.ranking.gini(confidence), "0 is chance and 1 a perfect ranking."),
        ("KS", held_out.ranking.ks(confidence), "The widest gap between the scores of good and bad."),
    ):
        page.fact(label, estimate.value, RATIO, f"From {estimate.low:.3f} to {estimate.high:.3f}. {meaning}")


def _roc(page: Page, ranking: Ranking, over: Area) -> None:
    good, bad = ranking.roc()
    kept = np.unique(np.searchsorted(good + bad, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(good) - 1))
    page.widths |= {_CHART_DATA: 15, _CHART_DATA + 1: 15}
    for column, header, values in (
        (_CHART_DATA, "ROC: good rejected", good),
        (_CHART_DATA + 1, "Bad rejected", bad),
    ):
        page.put(over.top, column, header, replace(QUIET, align="right"))
        for row, value in enumerate(values[kept].tolist(), over.top + 1):
            page.put(row, column, value, cell_style(PERCENT, QUIET))
    area = Area(over.top + 1, _CHART_DATA, over.top + len(kept), _CHART_DATA)
    _against_diagonal(
        page, ("ROC curve", "Good customers rejected", "Bad customers rejected"), over,
        plotted("Held out", area, _CHART_DATA, _CHART_DATA + 1), "Chance", x_range=(0, 1), y_range=(0, 1),
    )  # fmt: skip


def _against_diagonal(
    page: Page, titles: tuple[str, str, str], over: Area, series: Series, diagonal: str, **ranges: object
) -> None:
    line = Series(diagonal, series.x, series.x, MID_GREY, "dashed")
    page.chart("scatter", titles, over, series, line, x_format="0%", y_format="0%", **ranges)


def _gains(page: Page, held_out: HeldOut, digits: int) -> None:
    about = "Tenths of the loans from the lowest score, and what rejecting up to each would catch."
    page.heading("Gains table", about)
    rows, score = held_out.sample, held_out.rank_score
    bands = bands_of(rows, score)
    loans, bad = (np.array([rows.total(band & side) for band in bands]) for side in (True, ~rows.is_good))
    page.listing(
        ("Scores", None, [f"{score[b].min():z.{digits}f} to {score[b].max():z.{digits}f}" for b in bands]),
        ("Loans", COUNT, loans.tolist()),
        ("Bad", COUNT, bad.tolist()),
        ("Bad rate", PERCENT, (bad / loans).tolist()),
        ("Share of all bad so far", PERCENT, (bad.cumsum() / bad.sum()).tolist()),
        ("Share of all good so far", PERCENT, ((loans - bad).cumsum() / (loans - bad).sum()).tolist()),
        ("Lift", "0.00", (bad / loans / rows.mean(~rows.is_good)).tolist()),
    )


def _calibration(page: Page, rows: Rows, pd: Floats, over: Area) -> None:
    page.heading(
        "Calibration", "Tenths of the loans by probability of default (PD). The two rates should agree."
    )
    bands = bands_of(rows, pd)
    area = page.listing(
        ("PD", None, [f"{pd[band].min():.1%} to {pd[band].max():.1%}" for band in bands]),
        ("Loans", COUNT, [rows.total(band) for band in bands]),
        ("Bad", COUNT, [rows.total(band & ~rows.is_good) for band in bands]),
        ("Mean PD", PERCENT, [rows.mean(pd, band) for band in bands]),
        ("Bad rate", PERCENT, [rows.mean(~rows.is_good, band) for band in bands]),
    )
    dots = plotted("Held out", area, 4, 5, line="none", markers=True)
    _against_diagonal(page, ("Calibration", "Mean PD", "Bad rate"), over, dots, "Perfect")


def _record(
    page: Page, validation: Validation, on: CardOnSheet | None, tuned: Mapping[str, float | int | str]
) -> None:
    model = validation.model
    page.heading("Record")
    page.fact("xlscore version", model.record.version)
    page.fact("Training data, SHA-256", model.record.data_hash)
    for label, settings in (("Settings", model.record.settings), ("Chosen in training", tuned)):
        if settings:
            page.fact(label, "; ".join(f"{name} = {_shown(value)}" for name, value in settings.items()))
    if on and isinstance(model, Scorecard):
        page.fact("Edited by hand", model.changes or "Nothing, when this sheet was written.")
        edited = sum(row.cells.get("Points") != row.cells.get("Fitted points") for row in on.rows.values())
        meaning = "A live count of the card's cells that differ from its fitted points."
        page.fact("Edited cells now", Formula("=" + EDIT_COUNT, edited), COUNT, meaning)


def _shown(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {item}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
