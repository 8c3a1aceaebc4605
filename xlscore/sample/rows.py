"""Each row's outcome, cost and weight, and the counts and means that follow from them."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints, positions


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """Counts and means are of accounts, and so follow the weights. ``len`` and `seen` count the rows themselves."""

    labels: Ints
    """Each row's class, as an index into the outcome's classes. With two, 0 is bad and 1 is good."""
    cost: Floats
    """What a wrong decision on one account costs more than a right one. It may be zero or negative."""
    weight: Floats
    """How many accounts the row stands for."""
    gain: Floats | None = None
    """With ``loss``, each row's cost had it been good, and had it been bad. NaN where it cannot be worked out."""
    loss: Floats | None = None
    matrix: Floats | None = None
    """With several classes and a cost matrix, the cost of [actual, decided], with zeros on the diagonal."""
    family: Ints | None = None
    """The same number for the copies of a row and for one customer's loans. None if each row stands alone."""
    worth: Floats | None = None
    """How many independent loans each row counts for: under 1 where a customer's loans end alike. Training sets it."""
    multiplicity: Floats | None = None
    """In a table of counts, how many loans that were really seen each row is. None if each row is one."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_good(self) -> Flags:
        return self.labels > 0

    @property
    def accounts(self) -> float:
        return float(self.weight.sum())

    @property
    def is_weighted(self) -> bool:
        return bool((self.weight != 1).any())

    @property
    def is_sampled(self) -> bool:
        """Whether the accounts are other than the loans that were seen."""
        return self.is_weighted and (
            self.multiplicity is None or not np.allclose(self.weight, self.multiplicity)
        )

    @property
    def stake(self) -> Floats:
        """What a wrong decision on all the accounts of a row costs."""
        return self.cost * self.weight

    def total(self, values: Floats | Flags) -> float:
        return float(self.weight @ values)

    def mean(self, values: Floats | Flags, among: Flags | None = None) -> float:
        """NaN among no accounts."""
        weight = self.weight if among is None else self.weight * among
        accounts = weight.sum()
        return float(weight @ values / accounts) if accounts else math.nan

    def loans(self, among: Flags | None = None) -> int:
        """How many loans were really seen. Sampling weights do not add to them, and counts do."""
        each = np.ones(len(self)) if self.multiplicity is None else self.multiplicity
        return round(float(each.sum() if among is None else each @ among))

    def standard_error(self, values: Floats) -> float:
        """Of `mean`, by the customers really seen: neither a sampling weight nor a second loan is one more."""
        return math.sqrt(self.variance(self.weight * (values - self.mean(values)) / self.accounts))

    def variance(self, influence: Floats) -> float:
        """Of a statistic whose error is the sum of these terms, one for each row and 0 on average.

        It is the cluster-robust (sandwich) estimate: a family's terms are added up before they are squared, so loans
        that go bad together count as one, and loans that are independent lose nothing.
        """
        if self.family is not None:
            influence = np.bincount(self._family_numbers, influence).astype(np.float64)
            units, squares = len(influence), influence @ influence
        elif self.multiplicity is not None:
            units, squares = self.loans(), influence @ (influence / self.multiplicity)
        else:
            units, squares = len(self), influence @ influence
        return float(squares * units / (units - 1)) if units > 1 else 0.0

    @cached_property
    def _family_numbers(self) -> Ints:
        """From 0, with no gaps."""
        assert self.family is not None
        return np.unique(self.family, return_inverse=True)[1]

    def design_effect(self, values: Floats | Flags) -> float:
        """How many times greater the variance of their mean is than if each row were one independent loan.

        It is above 1 for repeat customers and below 1 for counts. A number of rows divided by it is an effective one.
        """
        influence = self.weight * (values - self.mean(values))
        independent = replace(self, family=None, multiplicity=None).variance(influence)
        if not independent:
            return len(self) / max(self.loans(), 1) or 1.0
        effect = self.variance(influence) / independent
        return effect if self.family is None else max(effect, 1.0)

    def counts(self, codes: Ints, size: int = 0) -> tuple[Floats, Floats]:
        """The good and the bad accounts with each code."""
        return self._by_class(codes, size, self.weight)

    def seen(self, codes: Ints, size: int = 0) -> tuple[Floats, Floats]:
        """The good and the bad rows with each code."""
        return self._by_class(codes, size, None)

    def _by_class(self, codes: Ints, size: int, weight: Floats | None) -> tuple[Floats, Floats]:
        size = max(size, int(codes.max(initial=0)) + 1)
        both = np.bincount(2 * codes.astype(np.intp) + self.is_good, weight, 2 * size).astype(np.float64)
        return both[1::2], both[::2]

    def cost_of(self, decided: Ints | Flags) -> Floats:
        """What one account of each row costs, given the class decided for it; with two, whether it is accepted."""
        if self.matrix is not None:
            return self.matrix[self.labels, decided.astype(np.intp)]
        return np.where(decided == self.labels, 0.0, self.cost)

    def take(self, rows: Ints | Flags) -> Self:
        rows = positions(rows)
        by_row = {item.name: getattr(self, item.name) for item in fields(Rows) if item.name != "matrix"}
        return replace(self, **{name: values[rows] for name, values in by_row.items() if values is not None})

    def with_cost(self, cost: Floats) -> Self:
        return replace(self, cost=cost, gain=None, loss=None, matrix=None)

    def folds(self, count: int, seed: int) -> Ints:
        """The fold that holds each row out. A family is held out together, or it would be tested on itself."""
        if self.family is None:
            return fold_numbers(len(self), count, seed)
        _, first, family = np.unique(self.family, return_index=True, return_inverse=True)
        if len(first) < count:
            return fold_numbers(len(self), count, seed)
        if len(first) > 0.9 * len(self):  # A few copies leave the other rows in their folds.
            return fold_numbers(len(self), count, seed)[first[family]]
        return fold_numbers(len(first), count, seed)[family]


def fold_numbers(rows: int, folds: int, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(rows) % folds
