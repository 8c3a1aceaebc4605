"""Where result sheets go in a workbook: in place of our own, and never in place of the user's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from xlscore.report.layout.page import HEADER, Page, fitting_width
from xlscore.report.layout.sheet import SHEET_ROWS, Area, Bulk, BulkColumn, Report, Sheet, Style
from xlscore.sample.derived import without_derived
from xlscore.table.book import MARK, Book, own_sheets
from xlscore.table.table import Table

# Every sheet, by its role. These describe one model, and are emptied when another takes its place.
ABOUT_THE_MODEL = {
    "summary": "Summary", "scorecard": "Scorecard", "regions": "Regions", "scores": "Scores", "cutoff": "Cut-off",
    "policy": "Policy", "calculator": "Calculator", "characteristics": "Characteristics", "validation": "Validation",
    "incumbent": "Incumbent", "rejects": "Reject inference", "monitor": "Monitor", "export": "Export",
    "later_validation": "Later validation", "later_cutoff": "Later cut-off", "later_policy": "Later policy",
    "later_incumbent": "Later incumbent", "recalibration": "Recalibration", "diff": "Diff",
    "statistics": "Statistics", "fairness": "Fairness", "later_fairness": "Later fairness",
}  # fmt: skip
TITLES = ABOUT_THE_MODEL | {
    "setup": "Setup", "check": "Check", "screen": "Screen", "compare": "Compare", "selftest": "Self-test",
    "previous": "Previous card", "vintage": "Vintage",
}  # fmt: skip
CARD_NAMES = ("xlscore_card", "xlscore_cutoff", "xlscore_vc_bound")


class Placement:
    """Names the sheets of one report. Without a book they go in a new workbook, with a copy of the table."""

    def __init__(self, book: Book | None) -> None:
        self.book = book
        self._own = own_sheets(book) if book else {}
        self._names = dict(self._own)
        self._taken = {name.casefold() for name in book.sheet_names()} if book else set()
        self._copies: list[Sheet] = []

    def name(self, role: str, title: str | None = None) -> str:
        """A role that `TITLES` lacks needs a ``title``."""
        if role not in self._names:
            self._names[role] = self._free(title or TITLES[role])
        return self._names[role]

    def later(self, role: str) -> str:
        """The sheet for results on later loans, which stands beside that of the development if there is one."""
        return self.name(f"later_{role}", None if role in self._own else TITLES[role])

    def table(self, table: Table) -> Table:
        """The table with the addresses that it has in the workbook that gets the report."""
        table = without_derived(table)
        if self.book:
            return table
        title = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", re.sub(r"\.[a-zA-Z]{3,4}$", "", table.name))[:26].strip(
            " '"
        )
        reserved = {"history", *map(str.casefold, TITLES.values())}
        placed = Table(
            self._free(title if title and title.casefold() not in reserved else "Loans"),
            tuple(replace(column, position=at, source=None) for at, column in enumerate(table.columns, 1)),
            np.arange(2, len(table) + 2),
        )
        self._copies.append(_copy(placed))
        return placed

    def report(
        self,
        sheets: Sequence[Sheet],
        names: Mapping[str, tuple[str, Area]] | None = None,
        *,
        is_new_model: bool = False,
    ) -> Report:
        """With ``is_new_model``, our sheets about an earlier model are emptied, so that none misleads."""
        names = dict(names or {})
        drawn = {sheet.name for sheet in sheets}
        outdated = [
            _outdated(name)
            for role, name in self._own.items()
            if is_new_model and role in ABOUT_THE_MODEL and name not in drawn
        ]
        drawn |= {sheet.name for sheet in outdated}
        names |= {
            MARK + role: (name, Area(1, 1, 1, 1)) for role, name in self._names.items() if name in drawn
        }
        retired = [name for name in CARD_NAMES if is_new_model and name not in names]
        return Report([*sheets, *outdated, *self._copies], names, retired)

    def _free(self, title: str) -> str:
        candidates = (title if number == 1 else f"{title} {number}" for number in count(1))
        name = next(name for name in candidates if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def _outdated(name: str) -> Sheet:
    about = "This sheet was about an earlier model, which a later run has replaced. You can delete it."
    return Page.titled(name, [100], name, about).sheet()


def _copy(table: Table) -> Sheet:
    rows = min(len(table), SHEET_ROWS - 1)
    columns = [
        BulkColumn(
            column.numbers[:rows],
            column.text_codes[:rows] if column.texts else None,
            column.texts,
            Style(number_format="yyyy-mm-dd" if column.kind == "date" else None),
        )
        for column in table.columns
    ]
    return Sheet(
        table.name,
        {
            (1, column.position): (
                column.name,
                replace(HEADER, wrap=False, align="left" if column.kind == "text" else "right"),
            )
            for column in table.columns
        },
        Bulk(2, rows, columns),
        widths={
            column.position: fitting_width([column.name, *column.texts[:200]], 11, 40)
            for column in table.columns
        },
        frozen=(1, 0),
        gridlines=True,
        landscape=True,
        print_header_row=1,
    )
