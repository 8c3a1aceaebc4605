"""The Recalibration sheet: the same points before and after, on the loans that gave the new PDs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.errors import Note
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.ranking import band_edges, band_labels, band_numbers
from xlscore.evaluate.renewal.recalibration import Recalibration
from xlscore.model.scorecard import Scorecard
from xlscore.report.layout.page import (
    ALERT,
    COUNT,
    HEADLINE,
    MID_GREY,
    PERCENT,
    RATIO,
    Page,
    money,
    money_format,
    plotted,
    round_range,
)
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.ledger import ledger_table
from xlscore.sample.ledger import Ledger
from xlscore.table.text import number_text

_LOANS_IN_A_BAND, _MOST_BANDS = 200, 10
_TEXT = "General"


@dataclass(frozen=True)
class Line:
    name: str
    before: float | str | None
    after: float | str | None
    number_format: str

    @property
    def texts(self) -> tuple[str, str, str]:
        return self.name, self._text(self.before), self._text(self.after)

    def _text(self, value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return value or "none"
        written = {PERCENT: f"{value:.1%}", RATIO: f"{value:.3f}", _TEXT: number_text(value)}
        return written.get(self.number_format) or money(value)


def before_and_after(found: Recalibration) -> list[Line]:
    sample, old, new = found.after.sample, found.before.figures, found.after.figures
    amount, bad_rate = money_format(max(abs(old.mean_cost), abs(new.mean_cost))), sample.mean(~sample.is_good)
    old_pd, new_pd = (None if x.pd is None else sample.mean(x.pd) for x in (found.before, found.after))
    gini = found.after.ranking.gini_value() if found.after.ranking else None
    lines = [
        Line("Card", found.old.id, found.new.id, _TEXT),
        Line("Mean PD", old_pd, new_pd, PERCENT),
        Line("Bad rate of all these loans", bad_rate, bad_rate, PERCENT),
        Line("Gini", gini, gini, RATIO),
        Line("Cut-off", found.old.cutoff, found.new.cutoff, _TEXT),
        Line("Above the cut-off", old.approval_rate, new.approval_rate, PERCENT),
        Line("Bad rate above the cut-off", old.bad_rate, new.bad_rate, PERCENT),
        Line("Cost per applicant", old.mean_cost, new.mean_cost, amount),
    ]
    if not found.is_training:
        lines.append(Line("Cost per applicant, held out", old.mean_cost, found.held_out.mean_cost, amount))
    return lines


def headline(found: Recalibration) -> str:
    old, new, factor = found.old, found.new, found.odds_factor
    odds = "The card now has PDs."
    if factor is not None:
        odds = f"The odds of default are {factor:.2f} times what the card said."
        if found.odds.slope != 1:
            odds = f"{odds[:-1]}, and change {found.odds.slope:.2f} times as fast with the score."
    if new.cutoff == old.cutoff:
        return f"{odds} The points and the cut-off of {number_text(new.cutoff)} stay."
    before, after = found.before.figures.mean_cost, found.held_out.mean_cost
    return (
        f"{odds} The points stay, and the cut-off moves from {number_text(old.cutoff)} to {number_text(new.cutoff)}. "
        f"{'The' if found.is_training else 'Held out, the'} cost per applicant goes from {money(before)} to "
        f"{money(after)}."
    )


def recalibration_sheet(name: str, found: Recalibration, ledger: Ledger, notes: Sequence[Note]) -> Sheet:
    sample = found.after.sample
    about = (
        f'New PDs for the same points, from the {sample.loans():,} loans of "{sample.table.name}". The level of the '
        "odds always moves, and their slope only on clear evidence."
    )
    page = Page.titled(name, [30, *[12] * 6], "Recalibration", about)
    page.gap()
    page.say(headline(found), HEADLINE)
    page.notes([note for note in notes if note.level == "warning"])
    page.heading(
        "Before and after",
        "By the score alone, before any rule. The new PDs were set on these loans, so they agree with them. For the "
        "held-out cost, each fold of the loans is decided by a recalibration on the others.",
    )
    page.header([("Figure", None), ("Before", _TEXT), ("After", _TEXT)])
    for line in before_and_after(found):
        page.line([None, *[line.number_format] * 2], [line.name, line.before, line.after])
    _by_score(page, found)
    if found.new.policy.grades:
        _grades(page, found)
    ledger_table(page, ledger)
    page.notes([note for note in notes if note.level != "warning" and note not in ledger.notes])
    return page.sheet()


def _by_score(page: Page, found: Recalibration) -> None:
    sample, risk = found.after.sample, found.after.risk
    edges = band_edges(risk, min(max(len(sample) // _LOANS_IN_A_BAND, 4), _MOST_BANDS), sample.weight)
    bands = [band_numbers(risk, edges) == number for number in range(len(edges) + 1)]
    page.heading("PD and bad rate by risk score")
    pds = [
        [None if x.pd is None else sample.mean(x.pd, band) for band in bands]
        for x in (found.before, found.after)
    ]
    area = page.listing(
        ("Risk score", None, band_labels(edges.tolist())),
        ("Accounts", COUNT, map(sample.total, bands)),
        ("Mean risk score", "0.0", (sample.mean(risk, band) for band in bands)),
        ("PD before", PERCENT, pds[0]),
        ("PD after", PERCENT, pds[1]),
        ("Bad rate", PERCENT, (sample.mean(~sample.is_good, band) for band in bands)),
    )
    series = [plotted("PD before", area, 3, 4, MID_GREY, line="dashed")] if found.old.has_pd else []
    series += [
        plotted("PD after", area, 3, 5),
        plotted("Bad rate", area, 3, 6, ALERT, line="none", markers=True),
    ]
    low, high, _ = round_range(np.array([sample.mean(risk, band) for band in bands]), 10)
    titles = "PDs beside the bad rate", "Risk score", "Share that defaults"
    page.chart(
        "scatter",
        titles,
        page.room(15),
        *series,
        x_format="0",
        y_format="0%",
        x_range=(low, max(high, low + 1)),
    )


def _grades(page: Page, found: Recalibration) -> None:
    sample, grades = found.after.sample, found.new.policy.grades
    page.heading("Grades", "Each grade keeps its range of PDs, so loans move between the grades.")

    def columns(when: str, card: Scorecard, tested: HeldOut) -> list[tuple[str, str, list[float]]]:
        assert tested.pd is not None
        members = [card.policy.grade_codes(tested.pd) == code for code in range(len(grades))]
        return [
            (f"Share {when}", PERCENT, [sample.mean(among) for among in members]),
            (f"Mean PD {when}", PERCENT, [sample.mean(tested.pd, among) for among in members]),
            (f"Bad rate {when}", PERCENT, [sample.mean(~sample.is_good, among) for among in members]),
        ]

    page.listing(
        ("Grade", None, (f"{grade.name}: PD up to {100 * grade.highest_pd:.6g}%" for grade in grades)),
        *columns("before", found.old, found.before),
        *columns("after", found.new, found.after),
    )
