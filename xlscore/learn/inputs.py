"""What every learner takes and returns."""

from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Codes:
    """Rows that fall in one bin of each characteristic, held as a code per cell and not as a 0/1 matrix.

    Bins are numbered through all characteristics: those of characteristic j are ``starts[j]:starts[j + 1]``.
    """

    bins: Ints
    """Rows × characteristics, uint16."""
    starts: Ints
    basis: tuple[Floats, ...] | None = None
    """For each characteristic a matrix whose row b is the input vector that stands for its bin b; None means
    one-hot. Steps and the norm of the weights are taken in that space, so it says which bins learn together."""

    def __len__(self) -> int:
        return len(self.bins)

    def __getitem__(self, rows: Ints | Flags) -> "Codes":
        return replace(self, bins=self.bins[rows])


Inputs = Floats | Codes


@dataclass(frozen=True, eq=False)
class Hyperplane:
    """Decides "good" where the margin is positive."""

    weights: Floats
    """One per column of a matrix, or one per bin of `Codes`, whatever their basis."""
    offset: float

    def __add__(self, other: "Hyperplane") -> "Hyperplane":
        return Hyperplane(self.weights + other.weights, self.offset + other.offset)

    def __sub__(self, other: "Hyperplane") -> "Hyperplane":
        return self + other * -1

    def __mul__(self, factor: float) -> "Hyperplane":
        return Hyperplane(self.weights * factor, self.offset * factor)

    def margins(self, inputs: Inputs) -> Floats:
        if not isinstance(inputs, Codes):
            return inputs @ self.weights + self.offset
        margins = np.full(len(inputs), self.offset, dtype=np.float64)
        for bins in inputs.bins.T:
            margins += self.weights[bins]
        return margins


def without_negative_costs(is_good: Flags, cost: Floats) -> tuple[Flags, Floats]:
    """A row with a negative cost is learned as one of the other class (Geibel and Wysotzki, section 3.3)."""
    return is_good ^ (cost < 0), np.abs(cost)
