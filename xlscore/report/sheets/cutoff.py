"""The Cut-off sheet: what a stricter or a laxer cut-off would do."""

from dataclasses import replace

import numpy as np

from xlscore.evaluate.cutoffs import curve, cutoff_grid, round_step
from xlscore.evaluate.holdout import HeldOut
from xlscore.model.scorecard import Scorecard
from xlscore.report.layout.page import ALERT, CUTOFF, MID_GREY, PERCENT, Page, money_format, plotted
from xlscore.report.layout.sheet import Sheet
from xlscore.sample.sample import Sample


def cutoff_sheet(name: str, card: Scorecard, held_out: HeldOut, training: Sample | None) -> Sheet:
    cutoffs = cutoff_grid(held_out.score, card.cutoff)
    tested = curve(held_out.sample, held_out.score, cutoffs)
    amount = money_format(float(np.abs(tested.mean_cost).max()))
    columns = [
        ("Cut-off", CUTOFF, cutoffs.tolist()),
        ("Cost per applicant", amount, tested.mean_cost.tolist()),
        ("Approval rate", PERCENT, tested.approval_rate.tolist()),
        ("Bad rate of the accepted", PERCENT, tested.bad_rate.tolist()),
    ]
    if training:
        trained = curve(training, card.score(training.table), cutoffs)
        columns.append(("Cost on the training rows", amount, trained.mean_cost.tolist()))
        columns.append(("Approval on the training rows", PERCENT, trained.approval_rate.tolist()))
    about = (
        f"Held out by {held_out.how}. The marked row is the card's cut-off, which was chosen without these rows: "
        "a held-out cost that is a little lower nearby is mostly luck. To use another, type it on the Scorecard "
        "sheet, or set min_approval or max_bad_rate on the Setup sheet."
    )
    page = Page.titled(name, [17] * 6, "Cut-off", about)
    over = page.room(17)
    page.gap()
    chosen = int(np.searchsorted(cutoffs, card.cutoff))
    area = page.listing(*columns, stressed=[chosen])
    mark = replace(area, top=area.top + chosen, bottom=area.top + chosen)
    costs = [plotted("Held out", area, 1, 2)]
    if training:
        costs.append(plotted("Training", area, 1, 5, MID_GREY, line="dashed"))
    costs.append(plotted("Cut-off", mark, 1, 2, ALERT, line="none", markers=True))
    rates = plotted("Approval rate", area, 1, 3), plotted("Bad rate of the accepted", area, 1, 4, ALERT)
    tick = round_step(float(np.ptp(cutoffs)) / 6)
    reach = (tick * float(np.floor(cutoffs[0] / tick)), tick * float(np.ceil(cutoffs[-1] / tick)))
    titles = "Cost by cut-off", "Cut-off", "Cost per applicant"
    page.chart("scatter", titles, replace(over, right=3), *costs, x_format="0", x_range=reach)
    titles, shares = ("Approval and bad rate", "Cut-off", "Share"), {"y_format": "0%", "y_range": (0, 1)}
    page.chart("scatter", titles, replace(over, left=4), *rates, x_format="0", x_range=reach, **shares)
    return page.sheet()
