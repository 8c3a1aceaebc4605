"""A table that is scored a part at a time, with no sheets: its columns, and the count of its decisions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from xlscore.errors import Note, Place
from xlscore.model.base import Model, Scored
from xlscore.model.decision import UNSEEN_FLAG
from xlscore.model.identity import ID_COLUMN
from xlscore.report.card.scored_columns import identifier_column, scored_columns
from xlscore.report.layout.sheet import BulkColumn
from xlscore.sample.candidates.identifiers import find_identifier
from xlscore.sample.language.derived import without_derived
from xlscore.table.table import Table
from xlscore.table.text import fold

_MOST_NOTES = 20


@dataclass
class ScoreCounts:
    """The decisions and notes of a table that is scored in parts."""

    decisions: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    first_flag: tuple[str, Place] | None = None
    table_notes: dict[Note, None] = field(default_factory=dict)

    def add(self, table: Table, scored: Scored) -> None:
        counts = np.bincount(scored.decision.codes, minlength=len(scored.decision.texts)).tolist()
        self.decisions.update(dict(zip(scored.decision.texts, counts, strict=True)))
        flagged = np.flatnonzero(scored.flags.codes >= 0)
        self.flagged += len(flagged)
        if len(flagged) and not self.first_flag:
            place = Place(table.name, int(table.row_numbers[flagged[0]]))
            self.first_flag = scored.flags.texts[scored.flags.codes[flagged[0]]], place
        if len(self.table_notes) < _MOST_NOTES:
            self.table_notes |= dict.fromkeys(table.notes)

    @property
    def message(self) -> str:
        listed = ", ".join(f"{count:,} {name}" for name, count in sorted(self.decisions.items()))
        return f"Scored {self.decisions.total():,} rows: {listed}."

    @property
    def notes(self) -> tuple[Note, ...]:
        if not self.first_flag:
            return tuple(self.table_notes)
        flag, place = self.first_flag
        cause = (
            "a value that training never saw"
            if flag.startswith(UNSEEN_FLAG)
            else "cells that a rule cannot use"
        )
        message = (
            f"{cause} ({flag}). Flagged rows are referred, unless rejected anyway: {self.flagged:,} in all."
        )
        return (Note(message, place, "warning"), *self.table_notes)


def scored_chunks(
    model: Model, tables: Iterable[Table], tally: ScoreCounts
) -> Iterator[tuple[list[str], list[BulkColumn]]]:
    """The header and the columns of a scored CSV file, for each part of a table."""
    for number, table in enumerate(map(model.read, tables)):
        if number == 0:
            identifier = identifier_of(model, table)
        scored = model.apply(table)
        tally.add(table, scored)
        name, first = identifier_column(table, identifier)
        columns = scored_columns(scored)
        columns[ID_COLUMN] = BulkColumn(text_codes=np.zeros(len(table), dtype=np.int32), texts=[model.id])
        yield [f"input {name}" if fold(name) in columns else name, *columns], [first, *columns.values()]


def identifier_of(model: Model, table: Table) -> str | None:
    used = {fold(name) for name in model.score_columns}
    used.add(fold(str(model.record.settings.get("label"))))
    column = find_identifier(without_derived(table), used, model.record.identifier)
    return column.name if column else None
