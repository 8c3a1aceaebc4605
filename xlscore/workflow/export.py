"""Export: a card as SQL or PMML."""

from dataclasses import dataclass

from xlscore.errors import InputError, Note
from xlscore.export.pmml import to_pmml
from xlscore.export.sql import DIALECTS, to_sql
from xlscore.model.base import Model
from xlscore.progress import Progress, silent
from xlscore.report.layout.page import Page
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Style
from xlscore.table.book import Book
from xlscore.workflow.inputs.loading import Arguments, require_card

FORMATS = ("sql", "pmml")


@dataclass(frozen=True)
class Exported:
    """A sheet needs no folder, which a workbook in the cloud does not have."""

    texts: dict[str, str]
    message: str = (
        "Copy a column from below its header: each cell is one line. The SQL reads a table called applicants. "
        "To write a file, or to name another table, use xlscore export."
    )
    notes: tuple[Note, ...] = ()

    def report(self, placement: Placement) -> Report:
        page = Page.titled(placement.name("export"), [70] * len(self.texts), "Export", self.message, span=2)
        page.header([(title, None) for title in self.texts])
        for column, text in enumerate(self.texts.values(), 1):
            for row, line in enumerate(text.removesuffix("\n").split("\n"), page.row):
                page.put(row, column, line, Style())
        return placement.report([page.sheet(frozen=(page.row - 1, 0), print_area=None)])


def export(model: Model, to: str, dialect: str = "sqlite", table: str = "applicants") -> str:
    card = require_card(model, "exported")
    if to not in FORMATS:
        raise InputError(f'a card cannot be exported to "{to}". Use one of: {", ".join(FORMATS)}.')
    return to_sql(card, dialect, table) if to == "sql" else to_pmml(card)


def export_sheet(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Exported:
    texts = {f"SQL for {dialect}": export(model, "sql", dialect) for dialect in DIALECTS}
    return Exported(texts | {"PMML": export(model, "pmml")})
