"""The Vintage sheet: how loans turn bad as they age, and how accounts roll between states of arrears."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlscore.errors import Note
from xlscore.evaluate.roll_rates import RollRates
from xlscore.evaluate.vintage import Curve
from xlscore.report.layout.page import ALERT, COUNT, HEADLINE, PERCENT, Page, fitting_width
from xlscore.report.layout.sheet import Area, Series, Sheet

_AGES, _MOST_SERIES = 12, 8
"""The triangle's columns, and the quarters in the chart."""
_COLOURS = "8C8C8C", "56B4E9", "009E73", "E69F00", "CC79A7", "0072B2", "6B4E9B", "000000"
"""Of the quarters in the chart."""


def vintage_sheet(
    name: str,
    about: str,
    advice: Sequence[str],
    whole: Curve,
    quarters: Sequence[Curve],
    rolls: RollRates | None,
    notes: Sequence[Note],
) -> Sheet:
    """``quarters`` is empty where there is no history."""
    states = [state.name for state in rolls.states] if rolls else []
    first = fitting_width([*states, *(curve.name for curve in quarters)], 16, 30)
    words = [word for state in states for word in state.split()]
    widths = [first, 10, *[fitting_width(words, 8, 14)] * max(_AGES, len(states) + 1)]
    page = Page.titled(name, widths, "Vintages", about)
    page.gap()
    for sentence in advice:
        page.say(sentence, HEADLINE)
    rate = "0.00%" if np.nanmax(whole.bad_rates) < 0.05 else PERCENT
    # The last months of all loans are those of the oldest few alone.
    shown = whole.until(int(np.flatnonzero(whole.loans >= 0.05 * whole.loans.max())[-1]))
    _chart(page, shown, quarters, rate)
    _triangle(page, shown, quarters, rate)
    if rolls:
        _rolls(page, rolls)
    page.notes(notes)
    return page.sheet()


def _chart(page: Page, whole: Curve, quarters: Sequence[Curve], rate: str) -> None:
    drawn = [curve.until(len(whole.loans) - 1) for curve in quarters if len(curve.loans) > 1]
    about = "Each month's loans are others, since without a history a loan is seen at one age only."
    if quarters:
        about = "The share of the loans that had been bad by each month."
    if len(drawn) > _MOST_SERIES:
        about += f" The chart has {_MOST_SERIES} of the {len(quarters)} quarters, evenly spaced."
        drawn = [drawn[k] for k in np.linspace(0, len(drawn) - 1, _MOST_SERIES).round().astype(int)]
    page.heading("Bad rate by months on book", about)
    over, curves = page.room(22), [*drawn, whole]
    data = page.aside(
        over.top,
        "For the chart: bad rates by months on book",
        ("Months on book", COUNT, range(len(whole.loans))),
        *((curve.name, rate, curve.bad_rates.tolist()) for curve in curves),
    )
    colours = [*_COLOURS[: len(drawn)], ALERT]
    series = []
    for column, (curve, colour) in enumerate(zip(curves, colours, strict=True), data.left + 1):
        months = Area(data.top, data.left, data.top + len(curve.loans) - 1, data.left)
        line = Series(curve.name, months, replace(months, left=column, right=column), colour)
        series.append(replace(line, line="dashed") if drawn and curve is whole else line)
    titles = (
        "Cumulative bad rate by quarter of opening" if drawn else "Bad rate by age",
        "Months on book",
        "Bad rate",
    )
    page.chart(
        "scatter", titles, over, *series, y_format=PERCENT, x_range=(0, 6 * np.ceil(len(whole.loans) / 6))
    )


def _triangle(page: Page, whole: Curve, quarters: Sequence[Curve], rate: str) -> None:
    last = len(whole.loans) - 1
    step = next(step for step in (1, 2, 3, 6, 12, 24, 60, 120, last) if last // step <= _AGES)
    ages = range(step, last + 1, step)
    about = "The bad rate after so many months on book."
    if quarters:
        about += " A quarter ends where its youngest loan does. All loans has, at each age, those that have reached it."
    page.heading("The triangle" if quarters else "By age", about)

    def row(curve: Curve) -> list[str | float | None]:
        rates = curve.bad_rates.tolist()
        loans = curve.loans[0] if quarters else curve.loans.sum()
        return [curve.name, float(loans), *(rates[age] if age < len(rates) else None for age in ages)]

    columns = [("Opened", None), ("Loans", COUNT), *((f"{age} mo", rate) for age in ages)]
    page.table(columns, map(row, [*quarters, whole]), stressed=[len(quarters)])


def _rolls(page: Page, rolls: RollRates) -> None:
    page.heading(
        "Roll rates",
        f'Where the accounts with each "{rolls.column}" are a month later. The last column is, of those that leave a '
        "state of arrears, the share that gets worse.",
    )
    columns = [("From", None), ("Months", COUNT), *((state.name, PERCENT) for state in rolls.states)]
    rows = zip(
        rolls.states,
        rolls.counts.sum(axis=1).tolist(),
        rolls.rates.tolist(),
        rolls.worsening().tolist(),
        strict=True,
    )
    page.table(
        [*columns, ("Worse", PERCENT)],
        [
            [state.name, total, *(rate or None for rate in rates), worse]
            for state, total, rates, worse in rows
            if total
        ],
    )
