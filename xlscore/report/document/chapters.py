"""The chapters of the model document: the sheets' parts in a validator's order, and what no sheet has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from xlscore.errors import Note
from xlscore.evaluate.evaluation import Validation
from xlscore.model.scorecard import Scorecard
from xlscore.report.document.parts import Chapter, Charts, Part, Passage, parts_of
from xlscore.report.layout.page import Page
from xlscore.report.layout.sheet import Sheet
from xlscore.sample.costs import ASSUMED_GAIN, ASSUMED_LOSS
from xlscore.sample.horizon import pd_meaning
from xlscore.version import __version__


@dataclass(frozen=True, eq=False)
class Dossier:
    """What the document says beyond its sheets."""

    card: Scorecard
    validation: Validation
    has_later_loans: bool
    is_reproduced: bool | None
    """Whether fitting again gave the card's bins and points; None where its training table is not at hand."""
    notes: Sequence[Note]


def chapters_of(sheets: Mapping[str, Sheet], dossier: Dossier) -> list[Chapter]:
    """``sheets`` go by their roles. A part that no chapter takes by its heading stays with its sheet."""
    parts = {role: parts_of(sheet) for role, sheet in sheets.items()}

    def take(role: str, *starts: str, heading: str = "") -> list[Part]:
        taken = [part for part in parts.get(role, ()) if part.heading.startswith(starts or "")]
        parts[role] = [part for part in parts.get(role, ()) if part not in taken]
        return [replace(part, heading=heading or part.heading) for part in taken]

    for role in "summary", "screen", "validation", "later", "vintage":
        take(role, "Warnings", "Notes")
    take("screen", "Columns that")
    charts = [
        block for part in take("cutoff", "What if") for block in part.blocks if isinstance(block, Charts)
    ]
    parts["cutoff"][0].blocks.extend(charts)
    warnings, notes = (
        _notes([n for n in dossier.notes if n.level == level]) for level in ("warning", "info")
    )
    take("later", "Record")
    data = take("data") + take("summary", "Rows", "Columns that")
    bounds = take("summary", "Bounds")
    record = take("validation", "Record")
    calibration = take("validation", "Calibration", heading="Held out")
    calibration += take("later", "Calibration", heading="On later loans")
    late = take("validation", "Out of time")
    results = [_titled(part, "Later loans") for part in take("later")]
    if not (late or results or dossier.has_later_loans):
        late = _said(
            "Out of time", "This was not tested. Give later loans in the option test, or fit with date."
        )
    chapters = {
        "Summary": take("summary") + warnings,
        "Data and exclusions": data + notes,
        "Vintages and the definition of bad": take("vintage"),
        "Characteristic analysis": take("screen"),
        "The characteristics": take("characteristics"),
        "The card": take("scorecard"),
        "Development and out-of-time results": take("validation") + late + results,
        "Calibration": calibration or _said("", "The card gives no PD, so there is none to calibrate."),
        "Grades and policy rules": take("policy")
        or _said("", "The card has neither grades nor policy rules."),
        "Cut-off strategy": take("cutoff"),
        "Against the incumbent": take("incumbent"),
        "Reject inference": take("rejects"),
        "Statistics": take("statistics"),
        "Fairness": take("fairness")
        or _said(
            "",
            "No column looks like a protected attribute. The option group names one to compare by.",
        ),
        "Edits by hand": _edits(dossier.card),
        "Limits": [
            Part("", [Passage(f"•  {text}") for text in _limits(dossier)]),
            *bounds,
        ],
        "Reproducing the card": _said("", _reproducing(dossier)) + record,
    }
    return [Chapter(title, parts) for title, parts in chapters.items() if parts]


def _said(heading: str, text: str) -> list[Part]:
    return [Part(heading, [Passage(text)])]


def _titled(part: Part, prefix: str) -> Part:
    return replace(part, heading=f"{prefix}: {part.heading.lower()}" if part.heading else prefix)


def _page(about: str, *widths: float) -> Page:
    return Page.titled("", widths, "", about)


def _edits(card: Scorecard) -> list[Part]:
    if not card.changes:
        return _said("", "None.")
    reshaped = " Its bins or characteristics were changed too." * card.is_reshaped
    page = _page(f"The results in this document are for the card with these edits.{reshaped}", 60, 12, 12)
    if card.edits:
        columns = [("What", None), ("Before", "General"), ("Now", "General")]
        page.table(columns, [(edit.what, edit.fitted, edit.now) for edit in card.edits])
    return parts_of(page.sheet())


def _limits(dossier: Dossier) -> Iterator[str]:
    card, validation = dossier.card, dossier.validation
    if "rejects" in card.record.figures:
        yield "The outcomes of refused applicants were inferred under an assumption that no data can test."
    else:
        yield "Outcomes are known only for loans that were granted. On applicants who were refused, it is untested."
    if not (validation.out_of_time or dossier.has_later_loans):
        yield "It was not tested on later loans, so the figures assume that the population stays as it was."
    if not card.record.settings.keys() & {"cost", "gain", "loss", "cost_matrix"}:
        yield "No costs were given, so a wrong acceptance counts the same as a wrong refusal."
    elif (card.record.settings.get("gain"), card.record.settings.get("loss")) == (ASSUMED_GAIN, ASSUMED_LOSS):
        yield "Every bad loan is taken to lose five times what a good one gains, whatever its amount and terms."
    if card.has_pd and not validation.held_out.sample.is_weighted:
        yield "The PD has the level of the table's bad rate. If bad loans were oversampled, it is too high."
    if meaning := pd_meaning(card.record.settings):
        yield f"{meaning} It says nothing of later months, and younger loans were set aside."
    if card.edits:
        yield "Edits that were made after seeing these loans are not held out, and may flatter the results."
    yield "Points add up, so the card cannot show an effect that two characteristics have only together."
    yield "An applicant with a value for which the card has no bin is referred, and the figures go by the score alone."


def _notes(notes: Sequence[Note]) -> list[Part]:
    page = _page("", 100)
    page.notes(notes, most=len(notes))
    return parts_of(page.sheet())[1:]


def _reproducing(dossier: Dossier) -> str:
    if dossier.card.record.recalibration:
        return (
            f"The card is {dossier.card.parent or 'an earlier one'}, recalibrated on the table with the SHA-256 digest "
            f"{dossier.card.record.recalibration}. The digest and the settings below are those of its points."
        )
    if not dossier.card.record.data_hash:
        return f"The card was made elsewhere. This document was written by xlscore {__version__}."
    checked = {
        True: "That was done for this document, and it gave the same bins and points, before any edit.",
        False: f"That was tried for this document with xlscore {__version__}, and it gave another card.",
        None: "That was not tried for this document, whose table is not the training table.",
    }
    how = "Fit the table that has the digest below, with these settings and this version."
    return f"{how} {checked[dossier.is_reproduced]}"
