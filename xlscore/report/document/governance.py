"""The last chapters: limits, what the analyst overruled, the card's lineage and record, and the page to sign."""

from collections.abc import Iterator, Mapping, Sequence

from xlscore.options import OPTIONS
from xlscore.report.document.dossier import FOR_THE_ANALYST, Dossier
from xlscore.report.document.findings import Finding, Severity
from xlscore.report.document.parts import (
    Block,
    Heading,
    Paragraph,
    Row,
    count,
    joined,
    named,
    percent,
    points,
    ratio,
    sentence,
    table,
    text_table,
    typeset,
)  # fmt: skip
from xlscore.report.sheets.diff import findings as changes_found
from xlscore.table.wording import counted
from xlscore.version import __version__

_OVERRIDES = {
    "exclude": "Kept off the card",
    "include": "Allowed, though it would have been left out",
    "keep": "Kept on the card, however weak",
    "protected": "Treated as a protected attribute",
    "categorical": "Read as categories",
    "edges": "Cut at",
    "groups": "Grouped as",
    "special": "Special codes",
    "order": "Ordered as",
    "monotone": "Trend of the points",
    "blank": "Points of a blank",
}
"""The options by which an analyst overrules the data on a column."""
_TOLD_ELSEWHERE = {*_OVERRIDES, "points", "reason", "rule"}


def limits(dossier: Dossier) -> Iterator[Block]:
    yield from (Paragraph(text, "bullet", lead) for lead, text in _limits(dossier))
    yield Paragraph(
        "Once it is in use, monitor the card on each period's applicants and outcomes. If the PDs are off but it still "
        "ranks, recalibrate it. If it ranks less well, fit a new one."
    )


def _limits(dossier: Dossier) -> Iterator[tuple[str, str]]:
    card, sample = dossier.card, dossier.first.sample
    if dossier.kept("rejects"):
        yield "The refused.", "Their outcomes were inferred, under an assumption that no data can test."
    else:
        yield (
            "The refused.",
            "Only granted loans have outcomes, so the card is untested on those who were refused.",
        )
    if dossier.is_tested_later:
        yield (
            "Time.",
            "The tests cover the periods of these loans. They say nothing of a downturn that these did not see.",
        )
    else:
        yield "Time.", "The card was not tested on later loans, so the figures assume that nothing changes."
    if card.has_pd and not sample.is_weighted:
        rate = percent(dossier.first.bad_rate)
        yield (
            "The level of the PD.",
            f"It follows the table's bad rate of {rate}. If bad loans were oversampled, it is too high.",
        )
    yield (
        "Gains and losses.",
        "They are the analyst's inputs and were not tested. Other amounts would move the cut-off.",
    )
    yield (
        "Interactions.",
        "Points add up, so the card cannot show an effect that two answers have only together.",
    )
    yield (
        "Referrals.",
        "They count as approved if their score is above the cut-off, since what an underwriter would do is not known.",
    )
    if bounds := dossier.making and dossier.making.bounds:
        text = f"The VC bound on the future error rate is {ratio(bounds.bound)}"
        if bounds.is_vacuous:
            text += ". At 1 or more it promises nothing, so go by the held-out figures."
        elif bounds.is_fixed:
            text += f", with {dossier.first.confidence:.0%} confidence."
        else:
            text += ". Its proof needs bins that were fixed in advance, and these were learned, so it is only a guide."
        yield "Guarantees.", text


def overrides(dossier: Dossier) -> Iterator[Block]:
    blocks = [*_on_columns(dossier), *_pins(dossier), *_edits(dossier)]
    none = "No bin, trend, point or cut-off was set by hand"
    yield from blocks or [Paragraph(f"{none} since the import." if dossier.is_imported else f"{none}.")]


def _on_columns(dossier: Dossier) -> Iterator[Block]:
    settings, rows = dossier.card.record.settings, []
    for option, what in _OVERRIDES.items():
        given = settings.get(option, ())
        if isinstance(given, Mapping):
            rows += [[name, sentence(f"{what}: {value}")] for name, value in given.items()]
        elif given:
            rows.append([", ".join(given), sentence(what)])
    rows += [
        [name, sentence(f"it gets points, though it is {why}")] for name, why in dossier.overruled.items()
    ]
    if rows:
        yield Paragraph("For these columns the analyst decided, and not the data.")
        yield text_table("Overrides", ["Column", "What was decided"], rows)


def _pins(dossier: Dossier) -> Iterator[Block]:
    options, money = dossier.recorded, dossier.money
    if dossier.making and dossier.making.pins:
        yield Paragraph(
            "A pin is a figure that the analyst has fixed. Its cost is held out and per applicant, against the card "
            "without that one pin. Below 0 the pin saves money."
        )
        rows = (
            [
                f"{x.characteristic}: {x.bin}" if x.bin else x.characteristic,
                *map(points, (x.pinned, x.learned)),
                money(x.cost, "+"),
                money(x.standard_error),
            ]
            for x in dossier.making.pins
        )
        yield table("Pins", ["Pin", "Pinned at", "From the data", "Cost", "Its standard error"], rows)
        return
    pins = [[f"{name}: {label}", points(x)] for name, own in options.points.items() for label, x in own]
    if options.cutoff is not None:
        pins.append(["Cut-off", points(options.cutoff)])
    if pins:
        yield Paragraph(
            "The analyst has fixed these figures. What that costs can be seen only on the training loans."
        )
        yield table("Pins", ["Pin", "Pinned at"], pins)


def _edits(dossier: Dossier) -> Iterator[Block]:
    card = dossier.card
    if card.changes:
        reshaped = " Its bins or characteristics were changed too." if card.is_reshaped else ""
        yield Paragraph(
            f"The card was edited by hand, and the results in this document include the edits.{reshaped}"
        )
    if card.edits:
        rows = ([sentence(x.what)[:-1], points(x.fitted), points(x.now)] for x in card.edits)
        yield table("Edits", ["What", "Before", "Now"], rows)


def lineage(dossier: Dossier) -> Iterator[Block]:
    card, found = dossier.card, dossier.replacement
    text = (
        f"This is card {card.id}. The identifier follows from what the card decides, so any edit changes it. "
    )
    text += (
        f"It was made from card {card.parent}." if card.parent else "It was not made from an earlier card."
    )
    if found is None:
        if rival := dossier.validation.incumbent:
            text += f" It would take the place of {named(rival.column)}, which the evidence compares it with."
        yield Paragraph(text + (" That card was not at hand to compare with." if card.parent else ""))
        return
    compared = "The two are compared here."
    if found.old.id != card.parent:
        compared = f"It replaces card {found.old.id}, which it is compared with here."
    yield Paragraph(f"{text} {compared}")
    if found.impact:
        yield Paragraph(typeset(" ".join(changes_found(found)[1:])))
    rows = [[x.name, sentence(x.change)] for x in found.differences.changed]
    rows += [
        [x.name, sentence(f"now {x.new}; was {x.old}")] for x in found.differences.settings if x.is_changed
    ]
    if rows:
        yield text_table(f"What differs from card {found.old.id}", ["What", "Change"], rows)


def record(dossier: Dossier) -> Iterator[Block]:
    kept = dossier.card.record
    yield Paragraph(_reproducing(dossier))
    rows = [["Made by", f"xlscore {kept.version}"]] if kept.version else []
    if kept.data_hash:
        rows.append(["Training table, SHA-256", kept.data_hash])
    if kept.recalibration:
        rows.append(["Recalibration table, SHA-256", kept.recalibration])
    for option in OPTIONS:
        value = kept.settings.get(option.name)
        is_usual = value == option.default and option.name != "seed"
        if value not in (None, [], (), {}) and not is_usual and option.name not in _TOLD_ELSEWHERE:
            shown = "; ".join(map(str, value)) if isinstance(value, list | tuple) else value
            rows.append(
                [f"{option.title} ({option.name})", f"{shown:g}" if isinstance(shown, float) else str(shown)]
            )
    yield text_table(
        "The card's record. Settings at their defaults, rules and overrides are not repeated", ["", ""], rows
    )
    notes = [
        note for note in dossier.remarks if note.level == "info" and not FOR_THE_ANALYST.search(note.message)
    ]
    if notes:
        yield Heading("Notes from reading the table and fitting")
        yield from (Paragraph(note.message, "bullet") for note in notes)


def _reproducing(dossier: Dossier) -> str:
    if dossier.is_imported:
        return "The card was made elsewhere, so it cannot be reproduced from this record."
    how = "fit the training table with these settings"
    if dossier.is_held:
        how = "learn the points on its bins from the training table, with these settings"
    if dossier.card.record.recalibration:
        how += ", and recalibrate the result on the second table"
    checked = {
        True: "That was done for this document, and it gave the same bins and points, before any pin or edit.",
        False: f"That was tried for this document with xlscore {__version__}, and it gave another card.",
        None: "That was not tried for this document.",
    }
    found = dossier.making.is_reproduced if dossier.making else None
    return f"To reproduce the card, {how}. A table is known by the digest of its values. {checked[found]}"


def sign_off(dossier: Dossier, findings: Sequence[Finding]) -> Iterator[Block]:
    """It names the card and its findings, so that the signed page can be filed by itself."""
    card = dossier.card
    tally = [
        f"{count(number)} of {severity.label.lower()} severity"
        for severity in Severity
        if (number := sum(finding.severity == severity for finding in findings))
    ]
    found = f"Chapter 1 has {counted(len(findings), 'finding')}" + (
        f": {joined(tally)}." if findings else "."
    )
    worst = f" The most serious: {findings[0].title or findings[0].text}" if findings else ""
    yield Paragraph(
        f"This concerns card {card.id}, with {counted(len(card.sections), 'characteristic')} and a cut-off of "
        f"{points(card.cutoff)}. {found}{worst}"
    )
    decision = Row(
        ["Decision", "☐ Approved      ☐ Approved with conditions      ☐ Not approved"], "to fill in"
    )
    terms = (
        "Product and use",
        "Conditions, and the response to the findings",
        "In use from",
        "Next review by",
    )
    yield text_table("", ["", ""], [decision, *(Row([term, ""], "to fill in") for term in terms)])
    roles = ("Developer", "Independent validator", "Model owner", "For the credit committee")
    yield text_table(
        "", ["Role", "Name", "Signature", "Date"], (Row([x, "", "", ""], "to fill in") for x in roles)
    )
