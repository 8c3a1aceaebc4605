"""The applicants that COSTSCORE is given, and the columns that it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.errors import InputError, Place
from xlscore.host.ranges import CellRange
from xlscore.host.transpose import columns_of
from xlscore.model.base import Scored
from xlscore.model.scorecard import Scorecard
from xlscore.report.card.scored_columns import scored_columns
from xlscore.report.layout.sheet import BulkColumn
from xlscore.table.block import EMPTY, Block
from xlscore.table.cells import Cell
from xlscore.table.grid import survey
from xlscore.table.header import cell_text
from xlscore.table.layout import known_layout
from xlscore.table.table import Table
from xlscore.table.text import fold

_KEYS = {"risk": "risk_score"}
_LACKING = {
    "grade": "grades. Fit it with the option grades.",
    "pd": "probabilities of default, since it was made elsewhere.",
}


@dataclass(frozen=True)
class Applicants:
    header: tuple[Cell, ...]
    rows: Sequence[Sequence[Cell]]
    sheet: str
    top: int
    """The row of the first applicant."""
    left: int

    @classmethod
    def of(cls, applicants: CellRange, headers: CellRange) -> "Applicants":
        """``headers`` is a row or a column. If it is empty, the applicants' first row takes its place."""
        rows, top = applicants.rows, applicants.top
        header = [cell for row in headers.with_blanks() for cell in row]
        if all(cell is None for cell in header):
            header, rows, top = list(rows[0]), rows[1:], top + 1
        if not rows:
            raise InputError(
                "there is only one row. Include the row of column names, or give it as the argument headers.",
                applicants.place(),
            )
        if len(header) != len(rows[0]):
            raise InputError(
                f"there are {len(header)} headers for {len(rows[0])} columns. Give one for each.",
                headers.place(),
            )
        return cls(tuple(header), rows, applicants.sheet, top, applicants.left)

    def table(self, card: Scorecard) -> Table:
        """The card's columns, in the rows that are not empty. No row is taken for a title or a total."""
        needed = {fold(name) for name in (*card.columns, *card.optional_columns)}
        titles = [title if fold(title) in needed else "" for title in map(cell_text, self.header)]
        if not any(titles):
            raise InputError(
                "no header names a column of the card. Start the range with the column names, or give headers.",
                Place(self.sheet, max(1, self.top - 1)),
            )
        layout = known_layout(self.sheet, titles, max(1, self.top - 1), self.left)
        names = layout.names
        columns = columns_of(self.rows, [position - self.left for position in names])
        block = Block(np.arange(len(self.rows)) + self.top, dict(zip(names, columns.values(), strict=True)))
        table = card.read(survey(self.sheet, layout, [block], None).table(block))
        is_filled = np.logical_or.reduce([cells.kinds != EMPTY for cells in columns.values()])
        for i in np.flatnonzero(~is_filled).tolist():
            is_filled[i] = any(cell not in (None, "") for cell in self.rows[i])
        return table if is_filled.all() else table.take(is_filled)


def output_columns(scored: Scored, output: str) -> dict[int, BulkColumn]:
    """The columns of an output, each under its number on a Scores sheet, where the identifier comes first."""
    columns = scored_columns(scored)
    if output in _LACKING and _KEYS.get(output, output) not in columns:
        raise InputError(f"this card has no {_LACKING[output]}")
    if output == "points":
        assert scored.points is not None
        return dict(
            enumerate((BulkColumn(points.astype(float)) for points in scored.points.T), len(columns) + 2)
        )
    return {
        number: column
        for number, (key, column) in enumerate(columns.items(), 2)
        if key == _KEYS.get(output, output) or (output == "reasons" and key.startswith("reason_"))
    }
