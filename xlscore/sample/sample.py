"""The rows that are learned from, with their outcomes and costs."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from xlscore.arrays import Flags, Ints
from xlscore.sample.one_hot import member_codes
from xlscore.sample.rows import Rows
from xlscore.table.table import Table

Kind = Literal["number", "category", "group"]


@dataclass(frozen=True)
class Predictor:
    """A characteristic before it has bins, with what the analyst has fixed of it."""

    name: str
    kind: Kind
    columns: tuple[str, ...]
    """A group's 0/1 columns, or else the one column. A lone 0/1 column is a category."""
    direction: int = 0
    """1 where points may only rise with the value, -1 where they may only fall. The order is that of the ranges,
    of a group's columns, or of categories that are all numbers."""
    edges: tuple[float, ...] | None = None
    groups: tuple[tuple[str, ...], ...] | None = None
    """Categories that share a bin. Any other category has a bin of its own."""
    special: tuple[str, ...] = ()
    reason: str = ""

    def members(self, table: Table) -> Ints:
        """Of a group, which column has each row's 1; their count where the row is broken."""
        return member_codes([table.column(name) for name in self.columns])


@dataclass(frozen=True)
class Outcome:
    column: str
    classes: tuple[str, ...]
    """With two classes, the bad one and then the good one. With more, the bad one is first if it is known."""
    has_bad: bool = True

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2


@dataclass(frozen=True, eq=False)
class Sample(Rows):
    table: Table
    predictors: tuple[Predictor, ...]
    outcome: Outcome

    def take(self, rows: Ints | Flags) -> Self:
        return replace(super().take(rows), table=self.table.take(rows))
