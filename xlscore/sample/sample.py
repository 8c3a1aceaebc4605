"""The rows that are learned from, with their outcomes and costs."""

from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.sample.bins import Characteristic, Kind, Member
from xlscore.table.table import Table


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
        return Characteristic(self.name, "group", tuple(map(Member, self.columns))).codes(table)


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
class Sample:
    table: Table
    predictors: tuple[Predictor, ...]
    outcome: Outcome
    labels: Ints
    """Each row's class, as an index into ``outcome.classes``."""
    cost: Floats
    """What a wrong decision costs more than a right one. It may be zero or negative."""
    gain: Floats | None = None
    """With ``loss``, each row's cost had it been good, and had it been bad. NaN where it cannot be worked out."""
    loss: Floats | None = None
    matrix: Floats | None = None
    """With several classes and a cost matrix, the cost of [actual, decided], with zeros on the diagonal."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_good(self) -> Flags:
        return self.labels > 0

    def cost_of(self, decided: Ints | Flags) -> Floats:
        """What each row costs, given the class decided for it; with two classes, whether it is accepted."""
        if self.matrix is not None:
            return self.matrix[self.labels, decided.astype(np.intp)]
        return np.where(decided == self.labels, 0.0, self.cost)

    def take(self, rows: Ints | Flags) -> "Sample":
        return replace(
            self,
            table=self.table.take(rows),
            labels=self.labels[rows],
            cost=self.cost[rows],
            gain=None if self.gain is None else self.gain[rows],
            loss=None if self.loss is None else self.loss[rows],
        )

    def with_cost(self, cost: Floats) -> "Sample":
        return replace(self, cost=cost, gain=None, loss=None, matrix=None)


def fold_numbers(rows: int, folds: int, seed: int) -> Ints:
    """The fold that holds each row out."""
    return np.random.default_rng(seed).permutation(rows) % folds
