"""How each column of a table was understood."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import Note, XlscoreError, column_letters, notes_json
from xlscore.table.dates import date_text
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold


@dataclass(frozen=True)
class ColumnFinding:
    cell: str
    name: str
    use: str
    blank: int
    values: str


@dataclass(frozen=True)
class Findings:
    table_name: str
    rows: int
    columns: tuple[ColumnFinding, ...]
    notes: tuple[Note, ...]
    error: XlscoreError | None
    """What would stop a fit."""

    @property
    def headline(self) -> str:
        if self.error:
            return f"No card can be fitted yet. {self.error}"
        warnings = sum(note.level == "warning" for note in self.notes)
        return (
            f'"{self.table_name}" has {self.rows:,} rows and {len(self.columns):,} columns, and a card can be fitted. '
            f"Warnings: {warnings or 'none'}."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "table": self.table_name,
            "rows": self.rows,
            "columns": [asdict(column) for column in self.columns],
            **notes_json(self.notes),
            "error": str(self.error) if self.error else None,
        }

    def __str__(self) -> str:
        name, use = (max(len(getattr(column, field)) for column in self.columns) for field in ("name", "use"))
        lines = [
            f"{c.cell:<5} {c.name:<{name}}  {c.use:<{use}}  {c.blank:>7,} blank  {c.values}"
            for c in self.columns
        ]
        return "\n".join(lines if self.error else [self.headline, *lines])


def describe_columns(table: Table, uses: Mapping[str, str]) -> tuple[ColumnFinding, ...]:
    return tuple(
        ColumnFinding(
            f"{column_letters(column.position)}{table.header_row}",
            column.name,
            uses.get(column.name, column.kind),
            int(np.count_nonzero(_is_blank_word(column) | column.is_blank)),
            _values(column),
        )
        for column in table.columns
    )


def _is_blank_word(column: Column) -> Flags:
    is_blank = [column.kind == "number" and fold(text) in BLANK_WORDS for text in column.texts]
    return np.array([*is_blank, False])[column.text_codes]


def _values(column: Column) -> str:
    if column.kind == "text":
        labels = column.categories.labels
        return ", ".join(label[:30] for label in labels[:5]) + (
            f", … ({len(labels):,} in all)" if len(labels) > 5 else ""
        )
    numbers = column.numbers[~np.isnan(column.numbers)]
    if not len(numbers):
        return ""
    low, high = float(numbers.min()), float(numbers.max())
    return f"{date_text(low)} to {date_text(high)}" if column.kind == "date" else f"{low:.10g} to {high:.10g}"
