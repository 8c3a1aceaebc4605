"""Screen: every candidate's bins and strength, before a card is fitted."""

from dataclasses import dataclass
from typing import Any

from xlscore.errors import InputError, Note, notes_json
from xlscore.evaluate import screening as analysis
from xlscore.evaluate.screening import Screening
from xlscore.evaluate.warnings import sample_warnings
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.screen import screen_sheets
from xlscore.table.book import Book
from xlscore.training.bins.coarse import characteristics_of
from xlscore.workflow.inputs.loading import Arguments, Job, read_job
from xlscore.workflow.setup import setup_of

MOST_CELLS_TO_COPY = 2_000_000
"""Writing more would take longer than the analysis."""
_MOST_LINES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Screened:
    job: Job
    screening: Screening
    notes: tuple[Note, ...]

    @property
    def message(self) -> str:
        candidates = self.screening.candidates
        useful = sum(candidate.counts.iv >= 0.02 for candidate in candidates)
        return (
            f"Candidates with an information value of 0.02 or more: {useful:,} of {len(candidates):,}. "
            f'The strongest is "{candidates[0].name}", with {candidates[0].counts.iv:.3f}.'
        )

    @property
    def is_large(self) -> bool:
        table = self.job.reading.table
        return len(table) * len(table.columns) > MOST_CELLS_TO_COPY

    def __repr__(self) -> str:
        shown = self.screening.candidates[:_MOST_LINES]
        width = max(len("Characteristic"), *(len(candidate.name) for candidate in shown))
        lines = [f"{'Characteristic':{width}}      IV   Gini  Blanks  Look out"] + [
            f"{c.name:{width}}  {c.counts.iv:6.3f}  {c.counts.gini:5.3f}  {c.blank_share:6.1%}  {'; '.join(c.cautions)}"
            for c in shown
        ]
        return "\n".join([self.message, *map(str.rstrip, lines)])

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": len(self.job.reading.sample),
            "characteristics": [candidate.to_json() for candidate in self.screening.candidates],
            "left_out": dict(self.job.reading.left_out),
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        """Setup is written too, so that it keeps what was reclassed on the sheet that is now replaced."""
        reading = self.job.reading
        if self.is_large and not placement.book:
            message = (
                f"a table of over {MOST_CELLS_TO_COPY:,} cells is not copied here, so this workbook cannot be fitted. "
                "Give edges and groups as options, or reclass in the workbook that a fit writes."
            )
            return placement.report(screen_sheets(placement, self.screening, (Note(message), *self.notes)))
        setup = setup_of(placement, placement.table(reading.table), self.job.options, reading)
        return placement.report([*screen_sheets(placement, self.screening, self.notes), setup])


def screen(book: Book, arguments: Arguments, progress: Progress = silent) -> Screened:
    job = read_job(book, arguments)
    sample = job.reading.sample
    if not sample.outcome.has_bad:
        raise InputError(
            "screening sets the bad customers against the others. Name their value with the option bad."
        )
    progress(f"Binning {len(sample.predictors):,} characteristics")
    screening = analysis.screen(job.reading, job.options, characteristics_of(sample, job.options))
    return Screened(job, screening, (*sample_warnings(sample), *job.reading.notes))
