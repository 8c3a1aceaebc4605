"""The chapters of the model document, in the order that a validator reads them."""

from collections.abc import Sequence

from xlscore.report.document import card, data, evidence, governance, method, opening, statistics
from xlscore.report.document.dossier import Dossier
from xlscore.report.document.findings import (
    DATA,
    EVIDENCE,
    FAIRNESS,
    LINEAGE,
    METHOD,
    OVERRIDES,
    RECORD,
    STATISTICS,
    VINTAGES,
    Finding,
)  # fmt: skip
from xlscore.report.document.parts import Chapter


def chapters_of(dossier: Dossier, findings: Sequence[Finding]) -> list[Chapter]:
    """One that has nothing to say is left out."""
    written = {
        "Purpose and scope": opening.purpose(dossier),
        DATA: data.data(dossier),
        VINTAGES: data.vintages(dossier),
        METHOD: method.method(dossier),
        "The card": card.the_card(dossier),
        EVIDENCE: evidence.evidence(dossier),
        STATISTICS: statistics.statistics(dossier),
        FAIRNESS: statistics.fairness(dossier),
        "Limits": governance.limits(dossier),
        OVERRIDES: governance.overrides(dossier),
        LINEAGE: governance.lineage(dossier),
        RECORD: governance.record(dossier),
        "Sign-off": governance.sign_off(dossier, findings),
    }
    chapters = [Chapter(title, blocks) for title, each in written.items() if (blocks := [*each])]
    numbers = {chapter.title: number for number, chapter in enumerate(chapters, 2)}
    return [Chapter("Findings", [*opening.summary(dossier, findings, numbers)]), *chapters]
