"""The Cut-off sheet: what a stricter or a laxer cut-off would do."""

import math
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import column_letters
from xlscore.evaluate.counted import CountedSample
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.holdout import on_test_table
from xlscore.evaluate.policy.strategy import Strategy, levels
from xlscore.evaluate.policy.waterfall import under_rules
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.report.layout.page import (
    ALERT,
    COUNT,
    CUTOFF,
    EDITABLE,
    MID_GREY,
    PERCENT,
    RATIO,
    Content,
    Page,
    cell_style,
    column_of,
    money_format,
    plotted,
    round_range,
)  # fmt: skip
from xlscore.report.layout.sheet import Area, Formula, Sheet
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.amount import amount_lent

_STEPS = 50
# A typed cut-off is looked up among all the scores, or among this many steps where there are more scores.
_FINE_STEPS = 1_000

Column = tuple[str, str, list[float]]


def cutoff_sheet(name: str, card: Scorecard, validation: Validation) -> Sheet:
    rows, score, training = validation.held_out.sample, validation.held_out.score, validation.training
    is_whole = bool((score == score.round()).all())
    volume, amount = _volume(rows, validation.options)
    # Whole scores of k and more are accepted by any cut-off from k - 1 up to k, of which k - 0.5 is shown.
    own, half = (math.floor(card.cutoff), 0.5) if is_whole else (card.cutoff, 0.0)

    def at(cutoffs: Floats) -> Strategy:
        return Strategy.of(rows, validation.under_rules.score, np.union1d(cutoffs, [own]), amount)

    every = levels(rows, score)
    steps, fine = (
        at(levels(rows, score, _STEPS)),
        at(levels(rows, score, _FINE_STEPS) if every[_FINE_STEPS:].size else every),
    )
    about = (
        f"Held out by {validation.held_out.how}. Profit is what the accepted good loans earn, less what the accepted "
        "bad ones lose. The charts' dot is the card's cut-off, which was chosen without these rows: a profit that is "
        "a little higher nearby is mostly luck. To use another, type it on the Scorecard sheet, or set min_approval "
        "or max_bad_rate on the Setup sheet."
    )
    if validation.under_rules is not validation.held_out:
        about += " Those whom a rule rejects are rejected at every cut-off."
    columns = _columns(steps, half, volume)
    columns.insert(4, ("Marginal bad rate", PERCENT, steps.marginal_bad_rate.tolist()))
    if training:
        trained = Strategy.of(training, under_rules(card, on_test_table(card, training)).score, steps.cutoffs)
        columns.append(("Cost on the training rows", columns[1][1], trained.mean_cost.tolist()))
    widths = [max(12, len(f"{np.nanmax(np.abs([0, *values])):,.0f}") + 3) for _, _, values in columns]
    answers = _columns(fine, half, volume)
    # The answers stand two columns further right than the table's figures, so the last columns are alike.
    widths = [*widths[:6], *[max(widths[6:])] * (len(answers) - 4)]
    page = Page.titled(name, widths, name, about)
    _what_if(page, fine, answers, card.cutoff)

    page.starts.append(page.row)
    upper, lower = page.room(19), page.room(19)
    page.heading(
        "Strategy table",
        "The bold row is the card's. The marginal bad rate is that of the loans which the next row gives up.",
    )
    chosen = int(np.searchsorted(steps.cutoffs, own))
    area = page.listing(*columns, stressed=[chosen])
    _charts(page, area, chosen, [header for header, _, _ in columns], steps, (upper, lower))
    return page.sheet()


def _volume(rows: Sample, options: Options) -> tuple[str, Floats | float]:
    """The header and the values of the amount lent, if it is known. An engine has counted that column alone."""
    if isinstance(rows, CountedSample):
        name = next((column.name for column in rows.table.columns), None)
    else:
        name = amount_lent(rows.table, options.loss)
    if name is None:
        return "", 0.0
    return f"Amount lent ({name})", np.nan_to_num(rows.table.column(name).numbers)


def _columns(strategy: Strategy, half: float, volume: str) -> list[Column]:
    columns = [
        ("Cut-off", CUTOFF if half else RATIO, strategy.cutoffs + half),
        ("Cost per applicant", money_format(float(np.abs(strategy.mean_cost).max())), strategy.mean_cost),
        ("Approval rate", PERCENT, strategy.approval_rate),
        ("Bad rate of the accepted", PERCENT, strategy.bad_rate),
        ("Accepted", COUNT, strategy.accepted),
        ("Bad accepted", COUNT, strategy.bad),
        (volume, money_format(float(strategy.volume[0])), strategy.volume),
        ("Profit", money_format(float(np.abs(strategy.profit).max())), strategy.profit),
    ]
    return [(header, number_format, values.tolist()) for header, number_format, values in columns if header]


def _what_if(page: Page, fine: Strategy, columns: list[Column], cutoff: float) -> None:
    """Two typed cells, each answered from a table of every cut-off that lies beside the page."""
    page.heading(
        "What if", "Type in a yellow cell. An approval rate gets the strictest cut-off that reaches it."
    )
    table = page.aside(
        page.row,
        "For the answers: every cut-off",
        ("Scores above", "General", fine.cutoffs.tolist()),
        *columns,
    )
    above, approval = (column_of(table, table.left + offset) for offset in (0, 3))
    own = int(np.searchsorted(fine.cutoffs, cutoff, side="right")) - 1
    wanted = round(float(fine.approval_rate[own]) * 20) / 20
    page.header([("Given", None), ("Typed", COUNT), *((header, COUNT) for header, _, _ in columns)])
    for label, typed, number_format, lookup, found in (
        ("Cut-off", cutoff, columns[0][1], f"MATCH(MAX({{0}},MIN({above})),{above},1)", own),
        (
            "Approval",
            wanted,
            PERCENT,
            f"MATCH(MIN({{0}},MAX({approval})),{approval},-1)",
            (fine.approval_rate >= min(wanted, fine.approval_rate[0])).sum() - 1,
        ),
    ):
        cell = f"${column_letters(2)}${page.row}"
        answers: list[Content] = []
        for offset, (_, _, values) in enumerate(columns, 1):
            value = f"INDEX({column_of(table, table.left + offset)},{lookup.format(cell)})"
            text = f'=IF(ISNUMBER({cell}),IF(ISNUMBER({value}),{value},""),"")'
            answers.append(Formula(text, "" if math.isnan(values[found]) else values[found]))
        page.line(
            [None, number_format, *(c[1] for c in columns)],
            [label, typed, *answers],
        )
        page.put(page.row - 1, 2, typed, replace(cell_style(number_format), fill=EDITABLE, bold=True))


def _charts(
    page: Page, area: Area, chosen: int, headers: list[str], steps: Strategy, rooms: tuple[Area, Area]
) -> None:
    column = {header.partition(" (")[0]: number for number, header in enumerate(headers, 1)}
    mark, middle = replace(area, top=area.top + chosen, bottom=area.top + chosen), page.span // 2
    places = [
        part for room in rooms for part in (replace(room, right=middle), replace(room, left=middle + 1))
    ]
    axes: dict[str, dict[str, object]] = {
        "Approval rate": {"x_format": "0%", "x_range": (0, 1)},
        "Cut-off": {"x_format": "0", "x_range": round_range(steps.cutoffs, 6)[:2]},
    }
    amount = "Amount lent" if "Amount lent" in column else "Accepted"
    for over, (title, x, y, y_format, second) in zip(
        places,
        (
            ("Profit by approval rate", "Approval rate", "Profit", "General", ""),
            (
                "Bad rate by approval rate",
                "Approval rate",
                "Bad rate of the accepted",
                "0%",
                "Marginal bad rate",
            ),
            ("Cost by cut-off", "Cut-off", "Cost per applicant", "General", "Cost on the training rows"),
            (f"{amount} by cut-off", "Cut-off", amount, COUNT, ""),
        ),
        strict=True,
    ):
        series = [plotted(y, area, column[x], column[y])]
        if second in column:
            series.insert(0, plotted(second, area, column[x], column[second], MID_GREY, line="dashed"))
        series.append(plotted("The card", mark, column[x], column[y], ALERT, line="none", markers=True))
        is_large = (
            y_format == "General"
            and np.abs(steps.profit if y == "Profit" else steps.mean_cost).max() >= 1_000
        )
        y_title = "Bad rate" if y_format == "0%" else y
        page.chart(
            "scatter", (title, x, y_title), over, *series, y_format=COUNT if is_large else y_format, **axes[x]
        )
