"""The Validation sheet: held-out evidence, and a record of where the model came from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xlscore.errors import Note
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.ranking import Ranking, bands_of
from xlscore.model.scorecard import Scorecard
from xlscore.report import sentences
from xlscore.report.card.scorecard_sheet import EDIT_COUNT, CardOnSheet
from xlscore.report.layout.page import (
    ACCENT,
    COUNT,
    MID_GREY,
    PERCENT,
    POINTS,
    QUIET,
    RATIO,
    Page,
    cell_style,
    column_of,
)
from xlscore.report.layout.sheet import Area, Chart, Formula, Series, Sheet
from xlscore.report.sheets.summary import figures_table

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
        _gains(page, held_out, POINTS if on else RATIO)
        if held_out.pd is not None:
            _calibration(page, held_out, replace(charts, left=4))
    if late := validation.out_of_time:
        _performance(page, "Out of time", late, validation, f"By {late.how}.")
    if validation.groups:
        page.heading(
            f"By {options.group}", "A gap in approval that the bad rates do not explain needs a second look."
        )
        columns = [
            ("Group", None),
            ("Loans", COUNT),
            ("Approval rate", PERCENT),
            ("Bad rate", PERCENT),
            ("Bad rate of the accepted", PERCENT),
        ]
        page.table(
            columns,
            [(g.label, g.rows, g.approval_rate, g.bad_rate, g.bad_rate_accepted) for g in validation.groups],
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
    x = Area(over.top + 1, _CHART_DATA, over.top + len(kept), _CHART_DATA)
    series = [
        Series("Held out", x, column_of(x, _CHART_DATA + 1), ACCENT),
        Series("Chance", x, x, MID_GREY, "dashed"),
    ]
    page.charts.append(
        Chart(
            "scatter",
            "ROC curve",
            "Good customers rejected",
            "Bad customers rejected",
            series,
            over,
            "0%",
            "0%",
            (0, 1),
            (0, 1),
        )
    )


def _gains(page: Page, held_out: HeldOut, score_format: str) -> None:
    page.heading(
        "Gains table", "Tenths of the loans from the lowest score, and what rejecting up to each would catch."
    )
    bands = bands_of(held_out.rank_score, held_out.sample.is_good, None)
    bad, good = np.cumsum([band.bad for band in bands]), np.cumsum([band.rows - band.bad for band in bands])
    digits = 0 if score_format == POINTS else 2
    columns = [
        ("Scores", None),
        ("Loans", COUNT),
        ("Bad", COUNT),
        ("Bad rate", PERCENT),
        ("Share of all bad so far", PERCENT),
        ("Share of all good so far", PERCENT),
        ("Lift", "0.00"),
    ]
    page.table(
        columns,
        [
            (
                f"{band.lowest:z.{digits}f} to {band.highest:z.{digits}f}", band.rows, band.bad, band.bad / band.rows,
                float(bad[k] / bad[-1]), float(good[k] / good[-1]),
                float(band.bad / band.rows * len(held_out.sample) / bad[-1]),
            )
            for k, band in enumerate(bands)
        ],
    )  # fmt: skip


def _calibration(page: Page, held_out: HeldOut, over: Area) -> None:
    assert held_out.pd is not None
    page.heading(
        "Calibration", "Tenths of the loans by probability of default (PD). The two rates should agree."
    )
    bands = bands_of(held_out.pd, held_out.sample.is_good, held_out.pd)
    columns = [("PD", None), ("Loans", COUNT), ("Bad", COUNT), ("Mean PD", PERCENT), ("Bad rate", PERCENT)]
    area = page.table(
        columns,
        [(f"{b.lowest:.1%} to {b.highest:.1%}", b.rows, b.bad, b.mean_pd, b.bad / b.rows) for b in bands],
    )
    x = column_of(area, 4)
    series = [
        Series("Held out", x, column_of(area, 5), ACCENT, "none", markers=True),
        Series("Perfect", x, x, MID_GREY, "dashed"),
    ]
    page.charts.append(Chart("scatter", "Calibration", "Mean PD", "Bad rate", series, over, "0%", "0%"))


def _record(
    page: Page, validation: Validation, on: CardOnSheet | None, tuned: Mapping[str, float | int | str]
) -> None:
    model = validation.model
    page.heading("Record")
    page.fact("xlscore version", model.record.version)
    page.fact("Training data, SHA-256", model.record.data_hash)
    page.fact(
        "Settings", "; ".join(f"{name} = {_shown(value)}" for name, value in model.record.settings.items())
    )
    if tuned:
        page.fact(
            "Chosen in training", "; ".join(f"{name} = {_shown(value)}" for name, value in tuned.items())
        )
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
