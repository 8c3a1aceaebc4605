"""What each button asks of the use cases. It works on any `Book`, so the Self-test can run it on a file too."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from xlscore.errors import NoTableError, Note
from xlscore.export.sql import DIALECTS
from xlscore.model.base import Model
from xlscore.options import METHODS
from xlscore.progress import Progress
from xlscore.report.layout.page import Page
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Style
from xlscore.report.sheets.setup_reader import setup_in
from xlscore.table.book import Book, own_sheets
from xlscore.workflow.compare import compare
from xlscore.workflow.export import export
from xlscore.workflow.fit import fit
from xlscore.workflow.loading import Arguments, model_in
from xlscore.workflow.monitor import monitor
from xlscore.workflow.result import Result
from xlscore.workflow.score import score
from xlscore.workflow.setup import check, set_up
from xlscore.workflow.validate import validate

Action = Callable[[Book, Arguments, Progress], Result]


@dataclass(frozen=True)
class Exported:
    """A sheet needs no folder, which a workbook in the cloud does not have."""

    texts: dict[str, str]
    message: str = (
        "Copy a column from below its header: each cell is one line. The SQL reads a table called applicants. "
        "To write a file, or to name another table, use xlscore export."
    )
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, model: Model) -> "Exported":
        texts = {f"SQL for {dialect}": export(model, "sql", dialect) for dialect in DIALECTS}
        return cls(texts | {"PMML": export(model, "pmml")})

    def report(self, placement: Placement) -> Report:
        page = Page.titled(placement.name("export"), [70] * len(self.texts), "Export", self.message, span=2)
        page.header([(title, None) for title in self.texts])
        for column, text in enumerate(self.texts.values(), 1):
            for row, line in enumerate(text.removesuffix("\n").split("\n"), page.row):
                page.put(row, column, line, Style())
        return placement.report([page.sheet(frozen=(page.row - 1, 0), print_area=None)])


def _fit_by(method: str, book: Book, arguments: Arguments, progress: Progress) -> Result:
    return fit(book, {**arguments, "method": method}, progress)


ACTIONS: dict[str, Action] = {
    "set_up": lambda book, arguments, _: set_up(book, arguments),
    "check": lambda book, arguments, _: check(book, arguments),
    "fit": fit,
    **{method: partial(_fit_by, method) for method in METHODS},
    "compare": compare,
    "score": lambda book, arguments, _: score(model_in(book), book, arguments),
    "validate": lambda book, arguments, progress: validate(model_in(book), book, arguments, progress),
    "monitor": lambda book, arguments, _: monitor(model_in(book), book, arguments),
    "export": lambda book, *_: Exported.of(model_in(book)),
}


def act(name: str, book: Book, sheet: str, progress: Progress) -> Result:
    """Use the table on ``sheet``. Where that holds none of the user's, choose one as the command line does."""
    action = ACTIONS[name]
    if sheet in own_sheets(book).values() or sheet == setup_in(book)[0]:
        return action(book, {}, progress)
    try:
        return action(book, {"sheet": sheet}, progress)
    except NoTableError:
        return action(book, {}, progress)
