"""The use cases, listed once. The command line, the ribbon and Calc's menu are made from this list.

Each names a function ``f([model,] book, arguments, progress)``, which is imported only when it runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from xlscore.progress import Progress, silent, watched_by

if TYPE_CHECKING:
    from xlscore.errors import Note
    from xlscore.model.base import Model
    from xlscore.report.layout.placement import Placement
    from xlscore.report.layout.sheet import Report
    from xlscore.table.book import Book
    from xlscore.workflow.inputs.loading import Arguments


class Result(Protocol):
    """What a use case gives a host."""

    @property
    def message(self) -> str:
        """The outcome in a sentence or two."""

    @property
    def notes(self) -> Sequence["Note"]: ...

    def report(self, placement: "Placement") -> "Report": ...


@dataclass(frozen=True)
class UseCase:
    name: str
    label: str
    step: str
    """The stage of the analyst's work that it belongs to."""
    function: str
    help: str
    needs_model: bool = False
    options: tuple[str, ...] = ()
    """The names or topics of the options that it takes, if not all."""
    always_writes: bool = False
    """On the command line, whether it writes a workbook even if none is asked for."""
    is_document: bool = False
    """Its result is a Word file, for `batch.word.save_document`, and has no ``report(placement)``."""

    def run(
        self, book: "Book", arguments: "Arguments", progress: Progress = silent, model: "Model | None" = None
    ) -> Any:
        """Its `Result`. Where it needs a model and none is given, it takes the book's own."""
        progress("Reading the table")
        function = resolve_name(f"xlscore.workflow.{self.function}")
        with watched_by(progress):
            if not self.needs_model:
                return function(book, arguments, progress)
            model = model or resolve_name("xlscore.workflow.inputs.loading:model_in")(book)
            return function(model, book, arguments, progress)


_LOANS = ("Table", "Database", "Other tables", "Outcome", "Costs")
CASES = {case.name: case for case in (
    UseCase("set_up", "Set up", "Sample", "setup:set_up",
            "Write a Setup sheet for the table: outcome, costs and each column's role.", always_writes=True),
    UseCase("check", "Check", "Sample", "setup:check", "Show how the table is read, and what looks wrong."),
    UseCase("vintage", "Vintage", "Sample", "vintage:vintage",
            "Chart vintage curves and roll rates, and suggest a horizon and what is bad.",
            options=("Table", "Database", "Other tables", "Outcome", "date")),
    UseCase("screen", "Screen", "Sample", "screen:screen", "Rank the candidates, and chart their bins.",
            always_writes=True),
    UseCase("fit", "Fit", "Learn", "fit:fit", "Learn a card from the table, and validate it.", always_writes=True),
    UseCase("compare", "Compare", "Learn", "compare:compare", "Try every method on the same folds.",
            always_writes=True),
    UseCase("import", "Import", "Learn", "importing:import_card",
            "Read a card made elsewhere from a table of characteristic, bin and points.",
            options=("Table", "Other tables", "Outcome", "Costs", "special", "refer_band", "grades", "rule"),
            always_writes=True),
    UseCase("validate", "Validate", "Approve", "validate:validate",
            "Test the card, with your edits, on its training table or a later one.", True,
            (*_LOANS, "date", "group", "incumbent", "bootstrap", "confidence")),
    UseCase("report", "Report", "Approve", "document:document",
            "Write the model document for a validator, as a Word file.", True,
            (*_LOANS, "test", "test_sheet", "rejects", "date", "group", "incumbent", "replaces", "bootstrap",
             "confidence"),
            always_writes=True, is_document=True),
    UseCase("score", "Score", "Deploy", "score:score", "Score the table's applicants with the card.", True,
            ("Table", "Database", "join", "key"), always_writes=True),
    UseCase("export", "Export", "Deploy", "export:export_sheet", "Write the card as SQL or PMML.", True),
    UseCase("monitor", "Monitor", "Deploy", "monitor:monitor",
            "Judge by a later table whether the card still works: green, amber or red.", True, (*_LOANS, "date")),
    UseCase("recalibrate", "Recalibrate", "Renew", "recalibrate:recalibrate",
            "Keep the card's points, and renew its PDs, cut-off and baseline on later loans.", True,
            (*_LOANS, "min_approval", "max_bad_rate", "date", "group", "confidence"), always_writes=True),
    UseCase("diff", "Diff", "Renew", "diff:diff",
            "Show what changed from an old card to a new one, and on a table for whom.", True,
            (*_LOANS, "date", "confidence")),
)}  # fmt: skip
