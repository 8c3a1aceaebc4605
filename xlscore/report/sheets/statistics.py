"""The Statistics sheet: the usual tests of each characteristic, and what the card would do without it."""

from dataclasses import replace

from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.regression import Coefficient
from xlscore.evaluate.statistics import HIGH_CORRELATION, Statistics
from xlscore.report.layout.page import ALERT, COUNT, QUIET, RATIO, Content, Page, fitting_width, money_format
from xlscore.report.layout.sheet import Sheet

_P_VALUE = '[<0.0001]"<0.0001";0.0000'
_COLUMNS, _WIDTH = 8, 12
"""Of figures, across the page."""


def statistics_sheet(name: str, statistics: Statistics, held_out: HeldOut) -> Sheet:
    about = "The usual tests of each characteristic, and what the card would do without it."
    first = fitting_width((f"00. {item.name}" for item in statistics.characteristics), 22, 40)
    page = Page.titled(name, [first, *[_WIDTH] * _COLUMNS], name, about)
    _coefficients(page, statistics)
    _without_each(page, statistics, held_out)
    if len(statistics.characteristics) > 1:
        _correlations(page, statistics)
    return page.sheet()


def signed(number_format: str) -> str:
    return f"+{number_format};-{number_format};{number_format}"


def _coefficients(page: Page, statistics: Statistics) -> None:
    about = (
        f"A logistic regression of being good on the weights of evidence, over the {statistics.loans:,} training "
        "loans. A coefficient is near 1 where a characteristic's evidence is its own, and nearer 0 where others "
        "repeat it. The variance inflation factor (VIF) is 1 where it is unrelated to the others. The card's points "
        "are learned bin by bin, and not from these coefficients."
    )
    if statistics.regression.is_robust:
        about += " Standard errors are robust: they go by the customers seen, not by weights or repeat loans."
    page.heading("Coefficients", about)
    columns = [("Characteristic", None), ("Coefficient", RATIO), ("Standard error", RATIO), ("z", "0.0")]
    rows = [[item.name, *_test(item.coefficient), item.vif] for item in statistics.characteristics]
    rows.append(["(intercept)", *_test(statistics.regression.intercept), None])
    page.table([*columns, ("p-value", _P_VALUE), ("VIF", "0.00")], rows)
    page.gap()
    page.say(statistics.optimism, QUIET)
    for item in statistics.characteristics:
        if item.cautions:
            page.say(f"•  {item.name}: {'; '.join(item.cautions)}.", replace(QUIET, colour=ALERT))


def _test(coefficient: Coefficient | None) -> list[Content]:
    if coefficient is None:
        return [None] * 4
    value, error = coefficient.value, coefficient.standard_error
    return [value, error, value / error, coefficient.p_value]


def _without_each(page: Page, statistics: Statistics, held_out: HeldOut) -> None:
    about = (
        f"Held out by {held_out.how}. The other characteristics take over what they can predict of its points, as "
        "they would in a refit, and the cut-off stays. An extra cost under two standard errors may be chance."
    )
    page.heading("Without each characteristic", about)
    gini = held_out.ranking.gini_value() if held_out.ranking else None
    amount = money_format(held_out.figures.mean_cost)
    columns = [("Left out", None), ("Gini", RATIO), ("Change in Gini", signed(RATIO))]
    columns += [("Cost per applicant", amount), ("Extra cost", signed(amount)), ("Standard error", amount)]
    if held_out.cards:
        columns.append((f"Folds that use it, of {len(held_out.cards)}", COUNT))
    rows: list[list[Content]] = [["(nothing)", gini, None, held_out.figures.mean_cost, None, None, None]]
    for each in sorted((item.without for item in statistics.characteristics), key=lambda x: x.gini or 0):
        change = None if gini is None or each.gini is None else round(each.gini - gini, 3)
        rows.append(
            [each.name, each.gini, change, each.mean_cost, each.extra_cost, each.extra_cost_error, each.folds]
        )
    page.table(columns, [row[: len(columns)] for row in rows], stressed=[0])


def _correlations(page: Page, statistics: Statistics) -> None:
    """The lower triangle, in blocks that fit across the page."""
    about = f"Of the weights of evidence. Columns are numbered as rows are. Those past ±{HIGH_CORRELATION} are marked."
    items = statistics.characteristics
    if len(items) - 1 > _COLUMNS:
        about += f" The columns after the first {_COLUMNS} follow below."
    page.heading("Correlations", about)
    for first in range(0, len(items) - 1, _COLUMNS):
        block = range(first, min(first + _COLUMNS, len(items) - 1))
        if first:
            page.starts.append(page.row)
            page.gap()
        page.header([("Characteristic", None), *((f"{j + 1}.", "0.00") for j in block)])
        for i, item in enumerate(items[first:], first):
            values = [item.correlations[items[j].name] if j <= i else None for j in block]
            page.line([None, *["0.00"] * len(block)], [f"{i + 1}. {item.name}", *values])
            for column, (j, value) in enumerate(zip(block, values, strict=True), 2):
                if j < i and abs(value or 0) > HIGH_CORRELATION:
                    style = page.cells[page.row - 1, column][1]
                    page.put(page.row - 1, column, value, replace(style, bold=True, colour=ALERT))
