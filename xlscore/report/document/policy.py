"""The evidence on the lending policy: the cut-off, grades and rules, and the card beside its rivals."""

import math
from collections.abc import Iterator

import numpy as np

from xlscore.evaluate.calibration import LARGE_MISS, SURE_OF_A_GRADE, TOO_LOW
from xlscore.evaluate.policy.strategy import Strategy, earnings, levels
from xlscore.evaluate.policy.waterfall import decided_as, waterfall
from xlscore.report.document.dossier import Dossier
from xlscore.report.document.parts import (
    Axis,
    Block,
    Figure,
    Heading,
    Line,
    Paragraph,
    Plot,
    Row,
    count,
    joined,
    named,
    percent,
    points,
    ratio,
    sentence,
    share_axis,
    table,
    written,
)  # fmt: skip
from xlscore.report.layout.page import ALERT

_CHART_STEPS, _TABLE_STEPS = 50, 10
_SWAPS = {
    "both": "Accepted by both",
    "swap_in": "Swap-ins: accepted by the card alone",
    "swap_out": "Swap-outs: accepted by the present policy alone",
    "neither": "Accepted by neither",
}


def cutoff(dossier: Dossier) -> Iterator[Block]:
    trial, money = dossier.first, dossier.money
    sample, score = trial.sample, trial.held_out.score
    # Whole scores of k and more are accepted by any cut-off from k - 1 up to k, of which k - 0.5 is shown.
    is_whole = bool((score == score.round()).all())
    own = math.floor(dossier.card.cutoff) if is_whole else dossier.card.cutoff
    fine, steps = (
        Strategy.of(sample, trial.policy.score, np.union1d(levels(sample, score, n), [own]))
        for n in (_CHART_STEPS, _TABLE_STEPS)
    )
    profit, at = fine.profit / sample.accounts, int(np.searchsorted(fine.cutoffs, own))
    best = int(profit.argmax())
    text = f"Here is what a laxer or a stricter cut-off would have done {trial.where}."
    if money(profit[best]) != money(profit[at]):
        text += (
            f" The most profit there is {money(profit[best])}, at an approval rate of "
            f"{percent(fine.approval_rate[best])}, against the card's {money(profit[at])}. The best of many "
            "cut-offs is partly luck, so a small gap is no reason to move."
        )
    yield Heading("The cut-off")
    yield Paragraph(text)
    rows = []
    for k, level in enumerate(steps.cutoffs.tolist()):
        name = (
            f"{points(dossier.card.cutoff)} (the card's)" if level == own else points(level + 0.5 * is_whole)
        )
        rates = (percent(x[k]) for x in (steps.approval_rate, steps.bad_rate, steps.marginal_bad_rate))
        if steps.accepted[k] or level == own:
            cells = [name, *rates, money(steps.profit[k] / sample.accounts)]
            rows.append(Row(cells, "stressed" if level == own else "plain"))
    headers = [
        "Cut-off",
        "Approval rate",
        "Bad rate of the accepted",
        "Bad rate of those that the next row drops",
    ]
    others = table("Other cut-offs", [*headers, "Profit per applicant"], rows)

    def plot(title: str, y: Axis, values: list[float]) -> Plot:
        rates = fine.approval_rate.tolist()
        mark = Line("The card's cut-off", rates[at : at + 1], values[at : at + 1], ALERT, "none")
        return Plot(title, share_axis("Approval rate"), y, [Line("Any cut-off", rates, values), mark])

    amounts = Axis("Profit per applicant", "#,##0" if np.ptp(profit) > 10 else "General")
    plots = (
        plot("Profit", amounts, profit.tolist()),
        plot("Bad rate", Axis("Of the accepted"), fine.bad_rate.tolist()),
    )
    yield Figure(f"Profit and bad rate as more applicants are approved, {trial.where}", plots)
    yield others


def grades(dossier: Dossier) -> Iterator[Block]:
    graded = [(trial, found.grades) for trial, found in dossier.validated if found.grades]
    if not graded:
        return
    failed = [f"{x.name} {trial.where}" for trial, each in graded for x in each if x.verdict == TOO_LOW]
    yield Heading("Grades")
    yield Paragraph(
        f"A grade fails if its odds of default are at least {LARGE_MISS} times those of its PD, and the gap is over "
        f"{SURE_OF_A_GRADE} standard errors. "
        + (f"These fail: {joined(failed)}." if failed else "No grade fails.")
    )
    rows = []
    for trial, each in graded:
        rows.append(Row([trial.name], "group"))
        for x in each:
            rates = map(percent, (x.highest_pd, x.share, x.mean_pd, x.bad_rate))
            cells = [x.name, *rates, written(x.sigmas, "+.1f"), x.verdict]
            rows.append(Row(cells, "alert" if x.verdict == TOO_LOW else "plain"))
    headers = ["Grade", "Highest PD", "Share", "Mean PD", "Bad rate", "Gap in standard errors", "Test"]
    yield table("The grades", headers, rows)


def rules(dossier: Dossier) -> Iterator[Block]:
    trial, found, money = dossier.first, dossier.validation.rules, dossier.money
    if not (found or dossier.card.refer_band):
        return
    sample, steps = trial.sample, waterfall(dossier.card, trial.held_out)
    text = "Each applicant leaves at the first step that catches them."
    is_referred = decided_as(steps, "refer")
    if is_referred.any():
        text += (
            f" If underwriters refused all of the {percent(sample.mean(is_referred))} who are referred, the profit per "
            f"applicant would be {money(sample.mean(earnings(sample) * decided_as(steps, 'accept')))} and not "
            f"{money(trial.profit)}."
        )
    yield Heading("Rules and referrals")
    yield Paragraph(text)
    leavers = (
        [
            step.name,
            percent(sample.mean(step.rows)),
            percent(sample.mean(~sample.is_good, step.rows)),
            money(sample.mean(earnings(sample) * step.rows)),
        ]
        for step in steps
    )
    headers = ["Step", "Share of applicants", "Bad rate", "Profit if accepted"]
    yield table(f"From applicants to accepts, {trial.where}", headers, leavers)
    if not found:
        return
    rows = (
        [
            f"{x.action.capitalize()} if {x.condition}",
            *map(percent, (x.share, x.bad_rate, x.overruled / trial.sample.accounts, x.overruled_bad_rate)),
            money(-x.cost, "+"),
        ]
        for x in found
    )
    headers = [
        "Rule",
        "Applicants caught",
        "Their bad rate",
        "Caught, yet above the cut-off",
        "Bad rate of those",
    ]
    yield table("Each rule on its own", [*headers, "Change in profit if refused"], rows)


def incumbent(dossier: Dossier) -> Iterator[Block]:
    rivals = [(trial, found.incumbent) for trial, found in dossier.validated if found.incumbent]
    if not rivals:
        return
    money, (first, rival), each = dossier.money, rivals[0], [rival for _, rival in rivals]
    gap = rival.gini_gain
    verdict = (
        "clearly better than" if gap.low > 0 else "clearly worse than" if gap.high < 0 else "about as well as"
    )
    yield Heading("Against the present policy")
    yield Paragraph(
        f"Today {named(rival.column)} decides, which is read as {rival.read_as}. {first.opening} the card "
        f"ranks {verdict} it. If it chose these loans, they lack its worst applicants, which flatters the card."
    )
    equal = [x.at_equal_approval for x in each]
    rows = [
        Row(["Gini of the present policy", *(ratio(x.gini.value) for x in each)]),
        Row(["Gini of the card", *(ratio(x.card_gini.value) for x in each)]),
        Row(
            [
                "Interval of the difference",
                *(f"{ratio(x.gini_gain.low)} to {ratio(x.gini_gain.high)}" for x in each),
            ]
        ),
        Row(["Approval rate of both", *(percent(x.lending.share) for x in each)]),
        Row(["Bad rate with the present policy", *(percent(x.lending.bad_rate) for x in each)]),
        Row(["Bad rate with the card", *(percent(x.lending.bad_rate) for x in equal)]),
        Row(["Profit gained per applicant", *(money(x.gain, "+") for x in equal)], "stressed"),
        Row(["Its standard error", *(money(x.standard_error) for x in equal)]),
    ]
    yield table(f"The card against {named(rival.column)}", ["", *(trial.name for trial, _ in rivals)], rows)
    swaps = (
        [_SWAPS[who], percent(x.share), percent(x.bad_rate), money(x.profit)]
        for who, x in rival.swaps.items()
    )
    yield table(f"Swap sets, {first.where}", ["Applicants", "Share", "Bad rate", "Profit if accepted"], swaps)


def segments(dossier: Dossier) -> Iterator[Block]:
    split = [(trial, found.segments) for trial, found in dossier.validated if found.segments]
    if not split:
        return
    text, first = "In each segment the mean PD should agree with the bad rate.", split[0][1]
    if against := first.split:
        text += (
            " Against one card for all segments, the split changes the profit per applicant by "
            f"{dossier.money(against.saving.value, '+')} and the Gini by {written(against.gini_gain.value, '+.3f')}, "
            f"so it {'pays' if against.pays else 'does not clearly pay'}."
        )
    yield Heading("Segments")
    yield Paragraph(text)
    rows = []
    for trial, found in split:
        rows.append(Row([trial.name], "group"))
        for x in found.segments:
            rates = map(percent, (x.mean_pd, x.bad_rate, x.approval_rate))
            rows.append(Row([x.name, count(x.loans), *rates, ratio(x.gini)]))
    headers = ["Segment", "Loans", "Mean PD", "Bad rate", "Approval rate", "Gini"]
    yield table(f"The segments by {named(first.column)}", headers, rows)


def refused(dossier: Dossier) -> Iterator[Block]:
    door = dossier.making and dossier.making.door
    if not door:
        return
    text = (
        f"The refused applicants have an inferred bad rate of {percent(door.inferred_bad_rate)}, against "
        f"{percent(door.known_bad_rate)} for the known loans. The rates below are of all who applied, with those "
        "inferred outcomes. The Gini is held out, and of known outcomes only."
    )
    if lacking := door.inference.lacking:
        text += " " + sentence(
            f"they lack {joined(map(named, lacking))}, taken from accepted loans of like risk"
        )
    yield Heading("The refused applicants")
    yield Paragraph(text)
    rows = (
        [name, *map(percent, (x.approval_rate, x.bad_rate, x.refused_accepted)), ratio(x.gini)]
        for name, x in door.rates.items()
    )
    headers = ["Policy", "Approval rate", "Bad rate of the accepted", "Refused now accepted", "Gini"]
    yield table("Through the door", headers, rows)
