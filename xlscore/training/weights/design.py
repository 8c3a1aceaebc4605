"""The training rows as bin codes, and what a learner makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.learn.indicators import Indicators
from xlscore.learn.inputs import Codes, Hyperplane, without_negative_costs
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.table.limits import MAX_BINS
from xlscore.training.bins.classing import Classing, Groups, membership
from xlscore.training.weights.shapes import shapes_of


@dataclass(frozen=True, eq=False)
class Design(Rows):
    """What a learner is given. Rows with a value that has no bin are left out."""

    codes: Codes
    classings: tuple[Classing, ...]
    pools: tuple[Ints, ...]
    """For each characteristic, the same number for bins that must have equal points."""

    def split(self, weights: Floats) -> list[Floats]:
        """The weights of all bins, by characteristic."""
        return [weights[first:last] for first, last in pairwise(self.codes.starts.tolist())]

    @cached_property
    def ties(self) -> list[Floats]:
        """For each characteristic, the matrix that averages within its pools."""
        both = zip(self.pools, self.classings, strict=True)
        parts = [(pools[:, None] == pools) * (classing.size + 1e-6) for pools, classing in both]
        return [part / part.sum(axis=1, keepdims=True) for part in parts]

    @cached_property
    def shapes(self) -> list[Floats]:
        both = zip(self.ties, self.classings, strict=True)
        return [tie @ shapes_of(classing.item, classing.size) @ tie.T for tie, classing in both]

    @cached_property
    def risk_shapes(self) -> list[Floats]:
        """The prior for the odds, which is narrowed where a characteristic has little support."""
        return [
            shapes * classing.support for shapes, classing in zip(self.shapes, self.classings, strict=True)
        ]

    @cached_property
    def inputs(self) -> Indicators:
        return Indicators(self.codes)

    def margins(self, plane: Hyperplane) -> Floats:
        return self.inputs.margins(plane)

    def flat(self, offset: float = 0.0) -> Hyperplane:
        return Hyperplane(np.zeros(self.codes.starts[-1]), offset)

    def is_separated_by(self, plane: Hyperplane) -> bool:
        is_good, cost = without_negative_costs(self.is_good, self.cost)
        return not cost[(self.margins(plane) > 0) != is_good].any()

    def without_negative_costs(self) -> Self:
        """Rows with a negative cost change class, and then each row tells only of its own class's costs."""
        if not any((amount < 0).any() for amount in (self.cost, self.gain, self.loss) if amount is not None):
            return self
        is_good, cost = without_negative_costs(self.is_good, self.cost)
        return replace(self.with_cost(cost), labels=is_good.astype(np.int8))

    def take(self, rows: Ints | Flags) -> Self:
        return replace(super().take(rows), codes=self.codes[rows])

    def merged(self, chosen: Sequence[int], groups: Sequence[Groups], classings: Sequence[Classing]) -> Self:
        """The same rows with only these characteristics, in coarser bins."""
        starts = np.cumsum([0, *map(len, groups)])
        bins = np.empty((len(self), len(chosen)), dtype=np.uint16, order="F")
        for k, (j, own) in enumerate(zip(chosen, groups, strict=True)):
            recode = (starts[k] + membership(own).argmax(axis=1)).astype(np.uint16)
            bins[:, k] = recode[self.codes.bins[:, j] - np.uint16(self.codes.starts[j])]
        pools = tuple(np.arange(len(own)) for own in groups)
        return replace(self, codes=Codes(bins, starts), classings=tuple(classings), pools=pools)

    def part(self, most: int) -> Self:
        """At most this many rows, always the same."""
        return self if len(self) <= most else self.take(some_rows(len(self), most))


@dataclass(frozen=True, eq=False)
class Learned:
    """A card method's weights, before they become whole points. It accepts where the sum of the two is above 0."""

    risk: Hyperplane
    deal: Hyperplane
    amounts: tuple[Hyperplane, Hyperplane] | None = None
    """The logarithms of the expected gain and loss."""
    strengths: Floats | None = None
    """Of the prior's shapes, as `Additive` has them."""
    freedom: float | None = None
    """The effective number of parameters that were fitted to the outcomes. None if each bin had one of its own."""
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    @property
    def plane(self) -> Hyperplane:
        return self.risk + self.deal


def some_rows(rows: int, most: int) -> Ints:
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, False))


def make_design(sample: Sample, classings: Sequence[Classing]) -> Design:
    starts = np.cumsum([0, *(classing.item.unseen for classing in classings)])
    if starts[-1] > MAX_BINS:
        largest = max((classing.item for classing in classings), key=lambda item: item.unseen)
        raise InputError(
            f"the card would have {starts[-1]:,} bins, and the limit is {MAX_BINS:,}. Lower the option "
            f'max_bins, or leave columns out with the option exclude: "{largest.name}" has {largest.unseen:,}.',
            Place(sample.table.name),
        )
    codes = np.empty((len(sample), len(classings)), dtype=np.uint16, order="F")
    is_whole = np.ones(len(sample), dtype=bool)
    for j, classing in enumerate(classings):
        codes[:, j] = classing.codes + np.uint16(starts[j])
        is_whole &= classing.codes != classing.item.unseen
    if not is_whole.any():
        raise InputError(
            "every row has a group of 0/1 columns without exactly one 1, so there is nothing to learn from. "
            "Correct those columns, or leave them out with the option exclude.",
            Place(sample.table.name),
        )
    pools = tuple(np.arange(classing.item.unseen) for classing in classings)
    rows = {item.name: getattr(sample, item.name) for item in fields(Rows)}
    design = Design(Codes(codes, starts), tuple(classings), pools, **rows)
    return design if is_whole.all() else design.take(is_whole)
