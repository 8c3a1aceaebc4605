"""Validate on a table that is too large to read: its engine runs the card, and the figures come from its sums."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.engine.large import is_large
from xlscore.errors import InputError, Note, NoteCode, Place, notes_json
from xlscore.evaluate.bounds import binomial_bound
from xlscore.evaluate.figures import savings
from xlscore.evaluate.monitoring.review import Review, review
from xlscore.evaluate.ranking import Estimate
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.progress import Progress, silent
from xlscore.report.layout.page import money
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.monitor import large_validation_sheet
from xlscore.table.book import Book
from xlscore.workflow.loading import Arguments, require_card
from xlscore.workflow.monitor import counted
from xlscore.workflow.record import recorded_options
from xlscore.workflow.validate import Validated, validate


@dataclass(frozen=True, eq=False)
class ValidatedLarge:
    model: Scorecard
    review: Review
    ranks: dict[str, Estimate]
    """Gini and KS, where there are both good and bad loans."""
    confidence: float
    notes: tuple[Note, ...]

    @property
    def message(self) -> str:
        card, accept, reject = (money(figures.mean_cost) for figures in self.review.realised.values())
        return (
            f"The card costs {card} an applicant. To accept all costs {accept}, and to reject all {reject}."
        )

    def __str__(self) -> str:
        ranks = [
            f"{name}: {rank.value:.3f} ({rank.low:.3f} to {rank.high:.3f})."
            for name, rank in self.ranks.items()
        ]
        return f"{self.message}\n{' '.join(ranks)}".strip()

    def to_json(self) -> dict[str, Any]:
        """The keys that a smaller table gives."""
        (_, card), *baselines = self.review.realised.items()
        held_out = asdict(card) | {
            "by": f'the test table "{self.review.table_name}"',
            "error_bound": binomial_bound(round(card.error_rate * card.rows), card.rows, self.confidence),
            "savings": savings(card.mean_cost, dict(baselines)),
            **{name.lower(): rank.value for name, rank in self.ranks.items()},
        }
        return {
            "held_out": held_out,
            "baselines": {name.lower().replace(" ", "_"): asdict(rule) for name, rule in baselines},
            "out_of_time": None,
            "groups": [],
            "flip_share": None,
            "development": self.model.record.figures.get("development"),
            "bands": self.review.to_json()["bands"],
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        development = self.model.record.figures.get("development", {})
        name = placement.later("validation")
        return placement.report(
            [large_validation_sheet(name, self.message, self.review, self.ranks, development, self.notes)]
        )


def validate_any(
    model: Model, book: Book, arguments: Arguments, progress: Progress = silent
) -> Validated | ValidatedLarge:
    if is_large(book):
        return _validate_large(require_card(model, "validated on its own"), book, arguments, progress)
    return validate(model, book, arguments, progress)


def _validate_large(card: Scorecard, book: Book, arguments: Arguments, progress: Progress) -> ValidatedLarge:
    name, counts, notes = counted(card, book, arguments, progress)
    found, cohorts = review(card, counts, name), counts.cohorts
    if not found.realised:
        codes = (NoteCode.OUTCOMES_ABSENT, NoteCode.OUTCOMES_UNUSABLE, NoteCode.COSTS_UNUSABLE)
        causes = [note.message for note in notes if note.code in codes]
        raise InputError(
            causes[0] if causes else "the outcome is blank in every row. Enter the outcomes.", Place(name)
        )
    options = recorded_options(card, book, arguments)
    if unused := [option for option in ("group", "incumbent", "bootstrap") if options.is_argument(option)]:
        message = (
            f"the option {unused[0]} needs the rows themselves, so it is not used on a table of this size."
        )
        notes.append(Note(message, level="warning"))
    section = card.sections[0]
    if np.allclose([sum(section.bad), sum(section.good)], counts.by_outcome[:2], rtol=1e-6):
        notes.append(
            Note(
                f"the card was learned from {sum(section.row_counts):,.0f} of these rows, so the figures are not "
                "wholly held out. Those of the fit are.",
                level="warning",
            )
        )
    confidence, ranking = options.confidence, cohorts.ranking()
    ranks = (
        {"Gini": ranking.gini(confidence), "KS": ranking.ks(confidence)} if ranking.has_both_classes else {}
    )
    return ValidatedLarge(card, found, ranks, confidence, tuple(notes))
