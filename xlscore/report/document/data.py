"""The chapters on the loans: where they came from, what bad means, and how long it takes to show."""

from collections.abc import Iterator

import numpy as np

from xlscore.evaluate.roll_rates import RollRates
from xlscore.report.document.dossier import Dossier, Trial, Vintages
from xlscore.report.document.parts import (
    Axis,
    Block,
    Figure,
    Heading,
    Line,
    Paragraph,
    Plot,
    Row,
    Table,
    count,
    joined,
    named,
    percent,
    sentence,
    table,
    typeset,
    written,
)  # fmt: skip
from xlscore.report.layout.page import ALERT
from xlscore.sample.ledger import Ledger
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.horizon import months_text
from xlscore.table.dates import date_text
from xlscore.table.wording import counted

_MOST_CURVES, _MOST_AGES, _MOST_STATES = 5, 8, 10
_OLDEST_COLOUR, _LATEST_COLOUR = np.array([0xB5, 0xCC, 0xE3]), np.array([0x0B, 0x2A, 0x4A])

_MOST_NAMED = 8
"""Of the columns that are left out for one reason."""


def data(dossier: Dossier) -> Iterator[Block]:
    yield Heading("The loans")
    yield Paragraph(_the_loans(dossier))
    if dossier.ledger and dossier.ledger.set_aside:
        yield _ledger(dossier.ledger, "From the table to the sample")
    for trial, validation in dossier.validated[1:]:
        ledger = validation.ledger
        aside = [f"{count(x.rows)} ({_lower(x.heading)})" for x in ledger.set_aside] if ledger else []
        text = f"The later loans are those of {named(trial.sample.table.name)}. {_described(dossier, trial)}"
        yield Paragraph(text + (f" Rows were set aside: {joined(aside)}." if aside else ""))
    yield Heading("The definition of bad")
    yield Paragraph(f"{_bad(dossier.first.sample.outcome)} {_horizon(dossier)}")
    yield Heading("Gains and losses")
    yield Paragraph(_costs(dossier))
    if dossier.making and dossier.making.left_out:
        yield from _columns(dossier)


def _the_loans(dossier: Dossier) -> str:
    opening = f"The card was learned from {dossier.source}."
    if not dossier.making:
        opening = f"This document tests the card on {dossier.source}, which is not its training table."
        then = dossier.kept("development")
        if then and then.get("gini") is not None:
            opening += (
                f" Its own record says that in development it was tested on {counted(then['rows'], 'loan')}, with a "
                f"Gini of {then['gini']:.3f} and an approval rate of {percent(then['approval_rate'])}."
            )
    return f"{opening} {_described(dossier, dossier.first)}"


def _described(dossier: Dossier, trial: Trial) -> str:
    sample, options = trial.sample, dossier.validation.options
    text = f"The sample has {counted(sample.loans(), 'loan')}"
    column = sample.table.find(options.date) if options.date else None
    if column and column.kind == "date" and not np.isnan(column.numbers).all():
        text += (
            f" opened from {date_text(np.nanmin(column.numbers))} to {date_text(np.nanmax(column.numbers))}"
        )
    text += f", of which {count(sample.loans(~sample.is_good))} are bad"
    if sample.is_sampled:
        text += (
            f". With their weights they stand for {count(sample.accounts)} accounts with a bad rate of "
            f"{percent(trial.bad_rate)}. Rates and amounts follow the weights, and certainty follows the loans."
        )
    else:
        text += f" ({percent(trial.bad_rate)})."
    if sample.family is not None:
        text += (
            f" They belong to {counted(len(np.unique(sample.family)), 'customer')}, and one customer's loans are not "
            "counted as independent evidence."
        )
    return text


def _ledger(ledger: Ledger, caption: str) -> Table:
    rows = [Row(["In the table", count(ledger.rows)])]
    rows += [Row([f"Set aside: {_lower(x.heading)}", count(x.rows)]) for x in ledger.set_aside]
    return table(caption, ["", "Rows"], [*rows, Row(["In the sample", count(ledger.rows_left)], "stressed")])


def _lower(heading: str) -> str:
    return heading[:1].lower() + heading[1:].replace(": ", ", ", 1)


def _bad(outcome: Outcome) -> str:
    def among(values: tuple[str, ...]) -> str:
        return joined(map(named, values), "or")

    causes = [outcome.name] if outcome.condition or outcome.over_time else []
    bad, good = outcome.bad, outcome.good
    if outcome.column:
        bad, good = (bad, good) if bad or causes else (outcome.classes[:1], outcome.classes[1:])
        if bad:
            causes.append(f"{named(outcome.column)} is {among(bad)}")
    text = f"A loan is bad if {', or if '.join(causes)}."
    text += (
        f" It is good if that is {among(good)}." if good and not outcome.condition else " Any other is good."
    )
    if outcome.ignored:
        text += f" Loans that are {among(outcome.ignored)} are indeterminate, and were set aside."
    return text


def _horizon(dossier: Dossier) -> str:
    if months := dossier.recorded.horizon:
        return (
            f"The horizon is {months_text(months)}, so the PD is the probability of going bad within that time of "
            "opening. Younger loans were set aside, even those that were bad already."
        )
    return (
        "No horizon was set: each loan counts with the outcome that the table gives it. The PD therefore covers "
        "whatever time these loans had been running, and is too low if many of them were still young."
    )


def _costs(dossier: Dossier) -> str:
    options, sample = dossier.validation.options, dossier.first.sample
    if dossier.has_no_costs:
        return "No gains or losses were given, so every wrong decision costs 1."
    if dossier.has_flat_costs:
        return (
            "Every good loan is taken to gain 1 and every bad one to lose 5, whatever its amount and terms."
        )
    if options.gain and options.loss:
        gain, loss = (
            f"the amount in {named(x)}" if sample.table.find(x) else x for x in (options.gain, options.loss)
        )
        text = f"A good loan gains {gain}, and a bad one loses {loss}."
    elif options.cost:
        text = (
            f"The column {named(options.cost)} gives what each good loan gains and what each bad one loses."
        )
    else:
        text = "Every good loan gains the same amount, and every bad one loses the same."
    if options.correct_cost:
        text += f" Both are net of {options.correct_cost}, the cost of the right decision."
    mean_gain, mean_loss = (sample.mean(sample.cost, side) for side in (sample.is_good, ~sample.is_good))
    if mean_gain > 0 and mean_loss > 0:
        text += (
            f" In this sample the mean gain is {dossier.money(mean_gain)} and the mean loss "
            f"{dossier.money(mean_loss)}, so an average loan breaks even at a PD of "
            f"{percent(mean_gain / (mean_gain + mean_loss))}."
        )
    return text


def _columns(dossier: Dossier) -> Iterator[Block]:
    assert dossier.making
    by_cause: dict[str, list[str]] = {}
    information = {candidate.name: candidate.counts.iv for candidate in dossier.making.candidates}
    for name in sorted(dossier.making.left_out, key=lambda name: -information.get(name, -1)):
        iv = f" ({written(information[name], '.3f')})" if name in information else ""
        by_cause.setdefault(sentence(dossier.making.left_out[name]), []).append(name + iv)
    yield Heading("Columns that are not on the card")
    yield Paragraph(
        f"The card does without {counted(len(dossier.making.left_out), 'column')}, listed here by reason. A figure "
        "in brackets is the information value: how well the column tells good from bad on its own, where under 0.02 "
        "is next to nothing."
    )
    for why, names in by_cause.items():
        more = (
            f", and {count(len(names) - _MOST_NAMED)} more that the workbook lists"
            if names[_MOST_NAMED:]
            else ""
        )
        yield Paragraph(f"{', '.join(names[:_MOST_NAMED])}{more}.", "bullet", f"{typeset(why)[:-1]}:")


def vintages(dossier: Dossier) -> Iterator[Block]:
    found = dossier.making and dossier.making.vintages
    if not found:
        return
    text = "Following loans as they age checks the horizon and the definition of bad. "
    text += "The history follows " if found.quarters else "The curve is of "
    text += f"{found.about[0].lower()}{found.about[1:]}"
    if horizon := found.horizon:
        text += f" The data suggest a horizon of {months_text(horizon.months)}, since {horizon.reason}."
    if months := dossier.recorded.horizon:
        text += f" The card uses {months_text(months)}."
    yield Paragraph(typeset(text))
    # The last months of all loans are those of the oldest few alone.
    last = int(np.flatnonzero(found.curve.loans >= 0.05 * found.curve.loans.max())[-1])
    yield _curves(found, last)
    if found.quarters and last:
        yield _triangle(found, last)
    if found.rolls:
        yield from _rolls(found.rolls)


def _curves(found: Vintages, last: int) -> Figure:
    drawn = [curve for curve in found.quarters if len(curve.loans) > 1]
    if len(drawn) > _MOST_CURVES:
        drawn = [drawn[k] for k in np.linspace(0, len(drawn) - 1, _MOST_CURVES).round().astype(int)]
    shades = np.linspace(_OLDEST_COLOUR, _LATEST_COLOUR, len(drawn)).astype(int).tolist()
    colours = [*(bytes(shade).hex().upper() for shade in shades), ALERT]
    lines = []
    for curve, colour in zip([*drawn, found.curve], colours, strict=True):
        rates = curve.until(last).bad_rates.tolist()
        is_dashed = bool(drawn) and curve is found.curve
        lines.append(Line(curve.name, range(len(rates)), rates, colour, "dashed" if is_dashed else "solid"))
    caption = "Without a history each loan is seen at one age only, so each month has other loans"
    if drawn:
        caption = f"The share that had been bad by each month, for {len(drawn)} of the {len(found.quarters)} quarters"
    months = Axis("Months on book", "0", (0, 6 * (last // 6 + 1)), 6 * (last // 72 + 1))
    return Figure(caption, [Plot("Bad rate by months on book", months, Axis("Bad rate", "0.0%"), lines)])


def _triangle(found: Vintages, last: int) -> Table:
    step = next(step for step in (1, 2, 3, 6, 12, 24, last) if last // step <= _MOST_AGES)
    ages, rows = range(step, last + 1, step), []
    spec = ".2%" if np.nanmax(found.curve.bad_rates) < 0.05 else ".1%"
    for curve in (*found.quarters, found.curve):
        rates = [written(curve.bad_rates[age], spec) if age < len(curve.loans) else "" for age in ages]
        rows.append(
            Row([curve.name, count(curve.loans[0]), *rates], "stressed" if curve is found.curve else "plain")
        )
    headers = ["Opened", "Loans", *map(months_text, ages)]
    return table("The bad rate after so many months on book, by quarter of opening", headers, rows)


def _rolls(rolls: RollRates) -> Iterator[Block]:
    text = f"Roll rates show where the accounts with each {named(rolls.column)} are a month later."
    if definition := rolls.definition():
        text += f" They put the point of no return where {definition}, since {definition.reason}."
    yield Paragraph(typeset(text))
    reached = np.flatnonzero(rolls.counts.any(axis=0)).tolist() if len(rolls.states) <= _MOST_STATES else []
    rows = []
    for state, moves, rates, worse in zip(
        rolls.states, rolls.counts, rolls.rates, rolls.worsening(), strict=True
    ):
        if moves.any():
            to = [written(rate, ".1%") if rate else "" for rate in rates[reached]]
            rows.append([state.name, count(moves.sum()), *to, percent(worse)])
    states = [rolls.states[k].name for k in reached]
    yield table(
        "Roll rates, from the state of the row to that of the column",
        ["From", "Months seen", *states, "Leavers that get worse"],
        rows,
    )
