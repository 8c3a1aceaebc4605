"""The applicants that COSTSCORE is given, and the columns that it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xlscore.errors import XlscoreError
from xlscore.excel.arguments import text
from xlscore.excel.block import Block
from xlscore.excel.signatures import OUTPUTS
from xlscore.model.base import Scored
from xlscore.model.scorecard import Scorecard
from xlscore.report.scored_columns import scored_columns
from xlscore.report.sheet import BulkColumn
from xlscore.table.cells import Cell
from xlscore.table.grid import read_grid
from xlscore.table.table import Table


@dataclass(frozen=True)
class Applicants:
    header: tuple[Cell, ...]
    rows: Sequence[Sequence[Cell]]
    sheet: str
    top: int
    """The row of the first applicant."""
    left: int

    @classmethod
    def of(cls, applicants: Block, headers: Block) -> "Applicants":
        """``headers`` is a row or a column. If it is empty, the applicants' first row takes its place."""
        rows, top = applicants.rows, applicants.top
        header = [cell for row in headers.with_blanks() for cell in row]
        if all(cell is None for cell in header):
            header, rows, top = list(rows[0]), rows[1:], top + 1
        if not rows:
            raise XlscoreError(
                "there is only one row. Include the row of column names, or give it as the argument headers.",
                applicants.place(),
            )
        if len(header) != len(rows[0]):
            raise XlscoreError(
                f"there are {len(header)} headers for {len(rows[0])} columns. Give one for each.",
                headers.place(),
            )
        return cls(tuple(header), rows, applicants.sheet, top, applicants.left)

    def table(self, card: Scorecard) -> Table:
        """The rows that are not empty."""
        return card.read(read_grid(self.sheet, [self.header, *self.rows], top=self.top - 1, left=self.left))


def output_name(output: Any) -> str:
    if (name := text(output, "output") or "score") not in OUTPUTS:
        raise XlscoreError(f'the argument output is "{name}". Enter one of: {", ".join(OUTPUTS)}.')
    return name


def output_columns(scored: Scored, output: str) -> dict[int, BulkColumn]:
    """The columns of an output, each under its number on a Scores sheet, where the identifier comes first."""
    columns = scored_columns(scored)
    if output == "points":
        assert scored.points is not None
        return dict(
            enumerate((BulkColumn(points.astype(float)) for points in scored.points.T), len(columns) + 2)
        )
    return {
        number: column
        for number, (key, column) in enumerate(columns.items(), 2)
        if key == output or (output == "reasons" and key.startswith("reason_"))
    }
