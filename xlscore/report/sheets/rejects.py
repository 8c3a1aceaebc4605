"""The Reject inference sheet: the card with and without the refused applicants."""

from dataclasses import replace

import numpy as np

from xlscore.evaluate.policy.through_the_door import ThroughTheDoor
from xlscore.model.known import as_seen
from xlscore.report.layout.page import COUNT, PERCENT, POINTS, RATIO, Page, fitting_width, money_format
from xlscore.report.layout.sheet import Sheet


def rejects_sheet(name: str, door: ThroughTheDoor) -> Sheet:
    inference, rates = door.inference, door.rates.values()
    about = (
        "By fuzzy augmentation: a card of the known outcomes gives each refused applicant a probability of default, "
        "and they are then learned from as that much bad and the rest good. Their true outcomes are not known, so no "
        "figure here can confirm the assumption."
    )
    labels = [label for section in inference.card.sections for label in section.labels]
    page = Page.titled(name, [fitting_width(labels, 26, 44), 15, 15, 15, 19, 12], "Reject inference", about)
    page.heading("The assumption")
    meaning = (
        "Times the odds of being bad of an accepted customer with the same answers (the option reject_odds)."
    )
    page.fact("The refused have", inference.odds, "0.0#", meaning)
    weighted = (
        f" They stand for {inference.weight.sum():,.0f} accounts." if (inference.weight != 1).any() else ""
    )
    page.fact(
        "Refused applicants", len(inference.refused), COUNT, f'In "{inference.refused.name}".{weighted}'
    )
    page.fact(
        "Their inferred bad rate",
        door.inferred_bad_rate,
        PERCENT,
        f"The known one is {door.known_bad_rate:.1%}.",
    )
    if door.unknown:
        meaning = (
            "Not taken up, or indeterminate. They count as applicants, with the PD of booked loans like them."
        )
        page.fact("Approved, no outcome", door.unknown, COUNT, meaning)
    if inference.lacking:
        page.fact(
            "They lack", f"{', '.join(inference.lacking)}: taken from accepted loans of about the same risk."
        )

    about = (
        "The first three figures are of all who applied, with the inferred outcomes. Cost and Gini are held out, and "
        "of known outcomes only, on which inference can hardly gain."
    )
    page.heading("Through the door", about)
    page.listing(
        ("Policy", None, door.rates),
        ("Approval rate", PERCENT, [r.approval_rate for r in rates]),
        ("Bad rate of the accepted", PERCENT, [r.bad_rate for r in rates]),
        ("Refused now accepted", PERCENT, [r.refused_accepted for r in rates]),
        (
            "Cost per known loan",
            money_format(max(abs(r.mean_cost or 0) for r in rates)),
            [r.mean_cost for r in rates],
        ),
        ("Gini", RATIO, [r.gini for r in rates]),
        stressed=[len(rates) - 1],
    )
    _points(page, door)
    return page.sheet()


def _points(page: Page, door: ThroughTheDoor) -> None:
    inference = door.inference
    about = (
        f"The Scorecard sheet has the card with inference, whose cut-off is {inference.card.cutoff:,.10g}. Without, "
        f"it is {inference.without.cutoff:,.10g}. Unless the card is scaled, the two have scales of their own."
    )
    page.heading("The two cards", about)
    after = {section.name: section.points for section in inference.card.sections}
    for old in inference.without.sections:
        labels = replace(old, characteristic=as_seen(old.characteristic, inference.known.table)).labels
        codes, size = old.characteristic.codes(inference.refused), len(old.points)
        refused, known = np.bincount(codes, inference.weight, size), np.add(old.good, old.bad)
        shown = np.flatnonzero(refused + known).tolist()
        page.starts.append(page.row)
        page.gap()
        page.listing(
            (old.name, None, [labels[k] for k in shown]),
            ("Known loans", COUNT, known[shown].tolist()),
            ("Their bad rate", PERCENT, [old.bad[k] / known[k].item() if known[k] else None for k in shown]),
            ("Refused", COUNT, refused[shown].tolist()),
            ("Points without", POINTS, [old.points[k] for k in shown]),
            ("Points with", POINTS, [after[old.name][k] if old.name in after else None for k in shown]),
        )
