"""Compare: every method on the same folds."""

from dataclasses import dataclass
from typing import Any

from xlscore.errors import Note, notes_json
from xlscore.evaluate.comparison import Comparison, compare_methods
from xlscore.evaluate.warnings import sample_warnings
from xlscore.options import CARD_METHODS
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.compare import compare_sheet
from xlscore.table.book import Book
from xlscore.workflow.inputs.loading import Arguments, read_job, read_rejects, read_test
from xlscore.workflow.making.learning import Learning


@dataclass(frozen=True, eq=False, repr=False)
class Compared:
    comparison: Comparison
    notes: tuple[Note, ...]

    @property
    def message(self) -> str:
        return self.comparison.headline

    def __repr__(self) -> str:
        return str(self.comparison)

    def to_json(self) -> dict[str, Any]:
        return self.comparison.to_json() | notes_json(self.notes)

    def report(self, placement: Placement) -> Report:
        return placement.report([compare_sheet(placement.name("compare"), self.comparison, self.notes)])


def compare(book: Book, arguments: Arguments, progress: Progress = silent) -> Compared:
    job = read_job(book, arguments)
    sample, test = job.reading.sample, read_test(job)
    methods = (*CARD_METHODS, "dipol") if sample.outcome.is_binary else ("dipol",)
    learn = Learning(read_rejects(job))
    result = compare_methods(
        learn, sample, job.options, methods, test.sample() if test else None, progress, variants=True
    )
    others = [note for loans in (test, learn.rejects) if loans for note in loans.ledger.notes]
    return Compared(result, (*sample_warnings(sample), *result.notes, *job.reading.notes, *others))
