"""What a fit's filter and outcome mean on a later table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import Note, NoteCode, Place, XlscoreError
from xlscore.options import Options
from xlscore.sample.expression import Condition, IsBlank, Junction, Number, holds, names, parse_condition
from xlscore.sample.outcome_column import counts_of, listed
from xlscore.sample.sample import Outcome
from xlscore.sample.tree import nodes
from xlscore.table.table import Table
from xlscore.table.text import category_key


@dataclass(frozen=True)
class LaterFilter:
    """The option where. The dates in a recorded one chose the development window, so they drop no later loan."""

    text: str | None
    parts: Sequence[Condition]
    has_window: bool

    @classmethod
    def of(cls, table: Table, options: Options, *, is_recorded: bool) -> "LaterFilter":
        whole = parse_condition(options.where, "where") if options.where else Junction("and", ())
        parts = [part for part in _parts(whole) if all(map(table.find, names(part)))]
        kept = [part for part in parts if not (is_recorded and _is_on_dates(part, table, options))]
        return cls(options.where, kept, len(kept) < len(parts))

    def chosen(self, table: Table) -> Flags:
        return holds(Junction("and", tuple(self.parts)), table) if self.parts else np.ones(len(table), bool)

    def notes(self, left_out: int) -> list[Note]:
        window = (
            f"the dates in the fit's filter, {self.text}, are not applied: loans of every date are counted."
        )
        dropped = f"{left_out:,} rows are not counted, since they do not meet: {self.text}."
        return [Note(window)] * self.has_window + [Note(dropped)] * bool(left_out)


def _parts(condition: Condition) -> list[Condition]:
    if isinstance(condition, Junction) and condition.word == "and":
        return [leaf for part in condition.parts for leaf in _parts(part)]
    return [condition]


def _is_on_dates(part: Condition, table: Table, options: Options) -> bool:
    if any(isinstance(node, Number) and node.is_date for node in nodes(part)):
        return True
    columns, date = map(table.column, names(part)), table.find(options.date or "")
    return not isinstance(part, IsBlank) and any(c.kind == "date" or c is date for c in columns)


def with_new_values(
    outcome: Outcome, table: Table, rows: Mapping[str, int] | None = None
) -> tuple[Outcome, list[Note]]:
    """Values that training never saw are set aside, unless no other is left. ``rows`` counts each value's rows."""
    if outcome.condition:
        return outcome, []
    counts = counts_of(table.column(outcome.column))
    known = set(map(category_key, (*outcome.bad, *outcome.good, *outcome.ignored)))
    new = {value: count for value, count in counts.items() if category_key(value) not in known}
    if len(new) in (0, len(counts)):
        return outcome, []
    if rows:
        new = {v: sum(n for text, n in rows.items() if category_key(text) == category_key(v)) for v in new}
    message = (
        f'"{outcome.column}" has values that training never saw: {listed(new)}. Those outcomes count as unknown. '
        "Name them in the option bad or ignore."
    )
    return replace(outcome, ignored=(*outcome.ignored, *new)), [Note(message, Place(table.name), "warning")]


def unusable_note(error: XlscoreError, *, has_outcomes: bool) -> Note:
    """What stood in the way of reading the outcomes or, once those were read, their costs."""
    if has_outcomes:
        message, code = "there is no realised cost", NoteCode.COSTS_UNUSABLE
    else:
        message, code = "the outcomes cannot be used", NoteCode.OUTCOMES_UNUSABLE
    return Note(f"{message}: {error.message}", error.place, "warning", code)
