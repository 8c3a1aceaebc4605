"""The Cut-off sheet: what a stricter or a laxer cut-off would do."""

from dataclasses import replace

import numpy as np

from xlscore.evaluate.cutoffs import curve, cutoff_grid, round_step
from xlscore.evaluate.holdout import HeldOut
from xlscore.model.scorecard import Scorecard
from xlscore.report.layout.page import ACCENT, ALERT, CUTOFF, MID_GREY, PERCENT, Page, column_of, money_format
from xlscore.report.layout.sheet import Area, Chart, Series, Sheet
from xlscore.sample.sample import Sample


def cutoff_sheet(name: str, card: Scorecard, held_out: HeldOut, training: Sample | None) -> Sheet:
    cutoffs = cutoff_grid(held_out.score, card.cutoff)
    tested = curve(held_out.sample, held_out.score, cutoffs)
    amount = money_format(float(np.abs(tested.mean_cost).max()))
    columns = {
        ("Cut-off", CUTOFF): cutoffs,
        ("Cost per applicant", amount): tested.mean_cost,
        ("Approval rate", PERCENT): tested.approval_rate,
        ("Bad rate of the accepted", PERCENT): tested.bad_rate,
    }
    if training:
        trained = curve(training, card.score(training.table), cutoffs)
        columns[("Cost on the training rows", amount)] = trained.mean_cost
        columns[("Approval on the training rows", PERCENT)] = trained.approval_rate
    about = (
        f"Held out by {held_out.how}. The marked row is the card's cut-off, which was chosen without these rows: "
        "a held-out cost that is a little lower nearby is mostly luck. To use another, type it on the Scorecard "
        "sheet, or set min_approval or max_bad_rate on the Setup sheet."
    )
    page = Page.titled(name, [17] * 6, "Cut-off", about)
    over = page.room(17)
    page.gap()
    chosen = int(np.searchsorted(cutoffs, card.cutoff))
    area = page.table(
        list(columns), zip(*(values.tolist() for values in columns.values()), strict=True), [chosen]
    )

    def series(title: str, column: int, colour: str, rows: Area = area) -> Series:
        return Series(title, column_of(rows, 1), column_of(rows, column), colour)

    mark = replace(area, top=area.top + chosen, bottom=area.top + chosen)
    costs = [series("Held out", 2, ACCENT)]
    if training:
        costs.append(replace(series("Training", 5, MID_GREY), line="dashed"))
    costs.append(replace(series("Cut-off", 2, ALERT, mark), line="none", markers=True))
    rates = [series("Approval rate", 3, ACCENT), series("Bad rate of the accepted", 4, ALERT)]
    tick = round_step(float(np.ptp(cutoffs)) / 6)
    reach = (tick * float(np.floor(cutoffs[0] / tick)), tick * float(np.ceil(cutoffs[-1] / tick)))
    page.charts += [
        Chart(
            "scatter",
            "Cost by cut-off",
            "Cut-off",
            "Cost per applicant",
            costs,
            replace(over, right=3),
            "0",
            x_range=reach,
        ),
        Chart(
            "scatter",
            "Approval and bad rate",
            "Cut-off",
            "Share",
            rates,
            replace(over, left=4),
            "0",
            "0%",
            reach,
            (0, 1),
        ),
    ]
    return page.sheet()
