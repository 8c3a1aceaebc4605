"""Where result sheets go in a workbook: in place of our own, and never in place of the user's."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from xlscore.report.layout.contents import TABS, VERDICT_CELL, WITH_VERDICT, WORKING, contents_sheet
from xlscore.report.layout.page import HEADER, Page, fitting_width
from xlscore.report.layout.sheet import SHEET_ROWS, Area, Bulk, BulkColumn, Formula, Report, Sheet, Style
from xlscore.sample.language.derived import without_derived
from xlscore.table.book import MARK, Book, own_sheets
from xlscore.table.table import Table

TITLES = {role: tab.title for role, tab in TABS.items()} | {"selftest": "Self-test"}
CARD_NAMES = ("xlscore_card", "xlscore_cutoff", "xlscore_vc_bound")
_EMPTIED = "xlscore_wrote_nothing_"
"""With a role, the hidden name that marks a sheet which was emptied and hidden."""
_FEWEST_LISTED = 5
"""Fewer sheets need no Contents."""


class Placement:
    """Names the sheets of one report. Without a book they go in a new workbook, with a copy of the table."""

    def __init__(self, book: Book | None) -> None:
        self.book = book
        self._own = own_sheets(book) if book else {}
        self._names = dict(self._own)
        self._taken = {name.casefold() for name in book.sheet_names()} if book else set()
        defined = book.defined_names() if book else {}
        self._emptied = {role for role in TABS if _EMPTIED + role in defined}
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
        """With ``is_new_model``, our sheets about an earlier model are emptied and hidden, so that none misleads."""
        roles = {name: role for role, name in self._names.items()}
        drawn = {roles[sheet.name]: sheet for sheet in sheets}
        outdated = self._outdated(drawn) if is_new_model else {}
        drawn |= self._contents(drawn, gone={*outdated, *self._emptied} - drawn.keys())
        named = {**(names or {}), **self._marks(MARK, [*drawn, *outdated]), **self._marks(_EMPTIED, outdated)}
        retired = [name for name in CARD_NAMES if is_new_model and name not in named]
        retired += [_EMPTIED + role for role in drawn if role in self._emptied]
        order = [self._names[role] for role in TABS if role in self._names]
        tabs = [self._with_tab(role, sheet) for role, sheet in drawn.items()]
        return Report(
            [*tabs, *outdated.values(), *self._copies],
            named,
            retired,
            # A small workbook of its own starts with the sheet that was asked for.
            order if self.book or "contents" in drawn else (),
        )

    def _outdated(self, drawn: Collection[str]) -> dict[str, Sheet]:
        """By role, an empty sheet for each that is about the earlier model and is not drawn again."""
        roles = (role for role, tab in TABS.items() if tab.is_of_model and role not in drawn)
        return {role: _emptied(self._own[role]) for role in roles if role in self._own}

    def _marks(self, prefix: str, roles: Iterable[str]) -> dict[str, tuple[str, Area]]:
        return {prefix + role: (self._names[role], Area(1, 1, 1, 1)) for role in roles}

    def _with_tab(self, role: str, sheet: Sheet) -> Sheet:
        """A tab is coloured once, so that a colour of the user's stays."""
        if role not in TABS:
            return sheet
        stage = TABS[role].stage
        if role not in self._own or "contents" not in self._own:
            sheet = replace(sheet, tab_colour=stage.colour)
        if stage == WORKING or role in self._emptied:
            sheet = replace(sheet, is_hidden=stage == WORKING)
        return sheet

    def _contents(self, drawn: Mapping[str, Sheet], gone: set[str]) -> dict[str, Sheet]:
        """The Contents sheet by its role, unless it is needless or stands in the workbook as it should."""
        listed = {role: name for role, name in self._names.items() if role in TABS and role not in gone}
        is_wanted = "contents" in self._own or len(listed) >= _FEWEST_LISTED
        if not (is_wanted and drawn.keys() & TABS.keys()):
            return {}
        found = {role: self._verdict(role, drawn) for role in WITH_VERDICT if role in listed}
        sheet = contents_sheet(
            self.name("contents"), listed, {role: text for role, text in found.items() if text}
        )
        if self.book and "contents" in self._own:
            written = [cell for row in self.book.cells(sheet.name) for cell in row if cell]
            if written == _texts(sheet):
                return {}
        return {"contents": sheet}

    def _verdict(self, role: str, drawn: Mapping[str, Sheet]) -> str:
        """An earlier release may have written a heading in that cell, which is no sentence."""
        text: object = None
        if role in drawn:
            text = drawn[role].cells.get(VERDICT_CELL, [None])[0]
        elif self.book:
            (row, column), grid = VERDICT_CELL, self.book.cells(self._own[role])
            text = grid[row - 1][column - 1] if len(grid) >= row and grid[row - 1] else None
        return text if isinstance(text, str) and text.endswith(".") else ""

    def _free(self, title: str) -> str:
        candidates = (title if number == 1 else f"{title} {number}" for number in count(1))
        name = next(name for name in candidates if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def _emptied(name: str) -> Sheet:
    about = "This sheet was about an earlier model, which a later run has replaced. You can delete it."
    return Page.titled(name, [100], name, about).sheet(is_hidden=True)


def _texts(sheet: Sheet) -> list[object]:
    contents = (sheet.cells[place][0] for place in sorted(sheet.cells))
    return [content.value if isinstance(content, Formula) else content for content in contents if content]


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
