"""The chapter on the card: how it decides, and its points."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xlscore.arrays import Ints
from xlscore.evaluate.screening import BinCounts
from xlscore.model.decision import MOST_REASONS
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.report.document.dossier import Dossier
from xlscore.report.document.parts import (
    Bar,
    Block,
    Heading,
    Paragraph,
    Row,
    Table,
    joined,
    named,
    percent,
    points,
    table,
    text_table,
    written,
)  # fmt: skip
from xlscore.sample.sample import Sample


def the_card(dossier: Dossier) -> Iterator[Block]:
    card = dossier.card
    yield Heading("The decision")
    yield Paragraph(
        "An applicant's score is the sum of the points for their answers. The first of these that holds decides:"
    )
    yield from (Paragraph(text, "bullet", lead) for lead, text in _ladder(card))
    below = "the average applicant's" if card.reasons_from_average else "those of the best answer"
    text = f"A refusal comes with up to {MOST_REASONS} reasons: the answers whose points fall furthest below {below}."
    yield Paragraph(text + (" A rule that was broken is named first." if card.policy.rules else ""))
    if card.derivations:
        rows = ([derivation.name, derivation.formula] for derivation in card.derivations)
        yield text_table("Columns that are worked out from others", ["Column", "Formula"], rows)
    yield Heading("The points")
    yield Paragraph(_about_points(dossier))
    yield _points(card, dossier.first.sample)


def _ladder(card: Scorecard) -> Iterator[tuple[str, str]]:
    def rules(verb: str) -> list[str]:
        return [f"{rule.condition} ({named(rule.reason)})" for rule in card.policy.rules if rule.verb == verb]

    if rejecting := rules("reject"):
        yield "Reject", f"if {joined(rejecting, 'or')}."
    doubts = [*rules("refer always"), "an answer is one that the card has no bin for"]
    if card.policy.scope:
        doubts.append("the applicant is outside its scope")
    if card.refer_band:
        doubts.append(f"the score is less than {card.refer_band} points from the cut-off")
    yield "Refer", f"if {joined(doubts, 'or')}."
    yield "Reject", f"if the score is {points(card.cutoff)} or less."
    if referring := rules("refer"):
        yield "Refer", f"if {joined(referring, 'or')}."
    yield "Accept", "otherwise."


def _about_points(dossier: Dossier) -> str:
    card = dossier.card
    widest = sorted(card.sections, key=lambda section: -_span(section))[:3]
    each = (f"{named(section.name)} ({points(_span(section))} points)" for section in widest)
    text = f"From the worst answer to the best, the score moves most with {joined(each)}."
    if card.has_deal:
        text += (
            " Risk points alone give the PD, and deal points reward a loan that earns more for the same risk."
        )
    if card.segments:
        text += (
            " A characteristic with a segment in brackets gives points only to applicants in that segment."
        )
    return (
        f"{text} The shares and bad rates are those of {named(dossier.first.sample.table.name)}. The weight of "
        "evidence (WoE) is ln(share of the good ÷ share of the bad), and the information value (IV) sums it up for a "
        "characteristic. A bar shows the points above the worst answer."
    )


def _span(section: Section) -> float:
    return float(np.ptp(section.within.points[:-1] or [0]))


def _points(card: Scorecard, sample: Sample) -> Table:
    parts = ["Risk points", "Deal points"] if card.has_deal else []
    widest = max(map(_span, card.sections)) or 1.0
    rows = [
        row
        for section, codes in zip(card.sections, card.bins(sample.table).T, strict=True)
        for row in _rows(section, codes, sample, widest, card.has_deal)
    ]
    caption = f"The card {card.id}: accept above {points(card.cutoff)} points"
    found = table(caption, ["Answer", "Share", "Bad rate", "WoE", *parts, "Points"], rows)
    return replace(found, columns=[*found.columns, ("", "left")])


def _rows(section: Section, codes: Ints, sample: Sample, widest: float, has_deal: bool) -> Iterator[Row]:
    """Those of other segments are neither shown nor counted. An unseen value has a row if it is not referred."""
    every = BinCounts.of(sample, codes, len(section.points))
    counts = BinCounts(every.good * section.applies, every.bad * section.applies)
    reason = f". As a reason: {named(section.reason)}" if section.reason else ""
    other = (
        f". Any other answer gets {points(section.points[-1])} and is referred"
        if section.is_unseen[-1]
        else ""
    )
    yield Row([section.name, f"IV {written(counts.iv, '.3f')}{other}{reason}."], "group")
    least, woe, bad_rate = min(section.within.points[:-1], default=0), counts.woe, counts.bad_rate
    shown = section.applies.copy()
    shown[-1] = not section.is_unseen[-1]
    for code in np.flatnonzero(shown).tolist():
        label = section.labels[code] + (" (referred)" if code in section.referred else "")
        loans, own = counts.accounts[code], section.points[code]
        seen = [percent(loans / (counts.accounts.sum() or 1)), percent(bad_rate[code])]
        seen.append(written(woe[code] if counts.good[code] and counts.bad[code] else None, ".2f"))
        deal = points(section.deal_points[code]) if section.deal_points else ""
        parts = [points(section.risk_points[code]), deal] if has_deal else []
        yield Row([label, *seen, *parts, points(own), Bar(min(max(own - least, 0) / widest, 1))])
