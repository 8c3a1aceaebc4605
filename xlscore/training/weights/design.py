"""The training rows as bin codes, with what is known beforehand of each characteristic's shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.learn.additive import margins_of
from xlscore.learn.inputs import Codes, Hyperplane, without_negative_costs
from xlscore.model.bins import Characteristic, Member, Range, Values
from xlscore.sample.sample import Sample
from xlscore.table.limits import MAX_BINS
from xlscore.table.text import category_key, key_number
from xlscore.training.weights.shapes import shapes_of


@dataclass(frozen=True, eq=False)
class Design:
    """What a learner is given. Rows with a value that has no bin are left out."""

    codes: Codes
    is_good: Flags
    cost: Floats
    gain: Floats | None
    loss: Floats | None
    counts: tuple[Ints, ...]
    """For each characteristic, the rows in each bin."""
    shapes: tuple[Floats, ...]
    """For each characteristic, what `shapes_of` gives."""
    ties: tuple[Floats, ...]
    """For each characteristic, a matrix that averages the bins which must have equal points."""

    def split(self, weights: Floats) -> list[Floats]:
        """The weights of all bins, by characteristic."""
        return [weights[first:last] for first, last in pairwise(self.codes.starts.tolist())]

    @cached_property
    def tied_shapes(self) -> list[Floats]:
        return [tie @ shape @ tie.T for tie, shape in zip(self.ties, self.shapes, strict=True)]

    def accepted_by(self, plane: Hyperplane) -> Flags:
        return margins_of(plane, self.codes) > 0

    def is_separated_by(self, plane: Hyperplane) -> bool:
        is_good, cost = without_negative_costs(self.is_good, self.cost)
        return not cost[self.accepted_by(plane) != is_good].any()

    def without_negative_costs(self) -> "Design":
        """Rows with a negative cost change class, and then each row tells only of its own class's costs."""
        if not any((amount < 0).any() for amount in (self.cost, self.gain, self.loss) if amount is not None):
            return self
        is_good, cost = without_negative_costs(self.is_good, self.cost)
        return replace(self, is_good=is_good, cost=cost, gain=None, loss=None)

    def take(self, rows: Ints | Flags) -> "Design":
        return replace(
            self,
            codes=self.codes[rows],
            is_good=self.is_good[rows],
            cost=self.cost[rows],
            gain=None if self.gain is None else self.gain[rows],
            loss=None if self.loss is None else self.loss[rows],
        )

    def keep(self, chosen: list[int]) -> "Design":
        """With only these characteristics."""
        starts = np.cumsum([0, *(len(self.counts[j]) for j in chosen)])
        shift = (self.codes.starts[chosen] - starts[:-1]).astype(np.uint16)
        return replace(
            self,
            codes=Codes(np.ascontiguousarray(self.codes.bins[:, chosen] - shift), starts),
            counts=tuple(self.counts[j] for j in chosen),
            shapes=tuple(self.shapes[j] for j in chosen),
            ties=tuple(self.ties[j] for j in chosen),
        )


def bin_rows(sample: Sample, characteristics: tuple[Characteristic, ...]) -> list[Ints]:
    """For each characteristic, each row's bin."""
    total = sum(len(item.bins) for item in characteristics)
    if total > MAX_BINS:
        largest = max(characteristics, key=lambda item: len(item.bins))
        raise InputError(
            f"the card would have {total:,} bins, and the limit is {MAX_BINS:,}. Lower the option "
            "max_bins, or leave columns out with the option exclude: "
            f'"{largest.name}" has {len(largest.bins):,}.',
            Place(sample.table.name),
        )
    return [item.codes(sample.table) for item in characteristics]


def make_design(sample: Sample, characteristics: tuple[Characteristic, ...], bins: list[Ints]) -> Design:
    starts = np.cumsum([0, *(len(item.bins) for item in characteristics)])
    codes = np.empty((len(sample), len(bins)), dtype=np.uint16)
    is_whole = np.ones(len(sample), dtype=bool)
    for j, (item, column) in enumerate(zip(characteristics, bins, strict=True)):
        codes[:, j] = column + np.uint16(starts[j])
        is_whole &= column != item.unseen
    if not is_whole.any():
        raise InputError(
            "every row has a group of 0/1 columns without exactly one 1, so there is nothing to learn from. "
            "Correct those columns, or leave them out with the option exclude.",
            Place(sample.table.name),
        )
    rows = slice(None) if is_whole.all() else is_whole
    counts = tuple(
        np.bincount(column[rows], minlength=item.unseen)
        for item, column in zip(characteristics, bins, strict=True)
    )
    design = Design(
        Codes(codes, starts),
        sample.is_good,
        sample.cost,
        sample.gain,
        sample.loss,
        counts,
        tuple(shapes_of(item, count) for item, count in zip(characteristics, counts, strict=True)),
        tuple(np.eye(len(count)) for count in counts),
    )
    return design if is_whole.all() else design.take(is_whole)


def ordered_bins(characteristic: Characteristic) -> list[int]:
    """The bins that have an order, from the lowest: ranges, a group's columns, or categories that are numbers."""
    bins = characteristic.bins
    if characteristic.kind != "category":
        return [code for code, bin in enumerate(bins) if isinstance(bin, Range | Member)]
    lowest = {}
    for code, bin in enumerate(bins):
        if isinstance(bin, Values):
            numbers = [n for value in bin.values if (n := key_number(category_key(value))) is not None]
            if numbers:
                lowest[code] = min(numbers)
    return sorted(lowest, key=lowest.__getitem__)


@dataclass(frozen=True, eq=False)
class Learned:
    plane: Hyperplane
    terms: tuple[Hyperplane, Hyperplane, Hyperplane] | None = None
    """The Bayes rule's log-odds, log gain and log loss."""
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
