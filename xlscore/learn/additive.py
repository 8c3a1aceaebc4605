"""Additive models on bins, smoothed by a Gaussian prior whose strengths are set by marginal likelihood.

The weights of a characteristic's bins have the covariance Σₖ vₖ·Gₖ, where each Gₖ is a kind of shape, such as
a trend, and vₖ is its strength. Newton steps on the weights alternate with MacKay's fixed-point update of the
strengths, so no folds are needed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.inputs import Codes, Hyperplane
from xlscore.learn.packed import loops

Shapes = Sequence[Floats]
"""For each characteristic, the matrices Gₖ: kinds × bins × bins."""

Slopes = Callable[[Floats], tuple[Floats, Floats]]
"""From each row's margin, the first derivative of its log-likelihood and minus the second."""


@dataclass(frozen=True)
class Belief:
    """How the strengths are set."""

    sharing: float
    """The parameters' worth of belief that each characteristic is as strong as the others."""
    caution: float
    """The share of the likeliest strengths that is used. Edges chosen on the same rows flatter them."""


FIRST_STRENGTH = 0.03
PANEL_BINS = 300
MOST_STEPS = 12
LONGEST_STEP = 3.0
TOLERANCE = 0.03


@dataclass(frozen=True, eq=False)
class Additive:
    plane: Hyperplane
    strengths: Floats
    """Characteristics × kinds of shape."""
    freedom: Floats
    """Each characteristic's effective number of parameters."""


def logistic(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(margins, -50, 50)))


def effective(weight: Floats) -> Floats:
    """Weights scaled so that they add up to Kish's effective number of rows."""
    weight = weight / (weight.max() or 1.0)
    return weight * (weight.sum() / (weight @ weight or 1.0))


def fit_log_odds(
    codes: Codes,
    shapes: Shapes,
    is_good: Flags,
    weight: Floats,
    belief: Belief,
    start: Additive | None = None,
) -> Additive:
    """Logistic regression. A row of weight 1 counts as one independent observation."""
    good = weight * is_good
    flat = _flat(codes, shapes, (good.sum() + 0.5) / (weight.sum() - good.sum() + 0.5))
    if is_good.all() or not is_good.any():
        return flat

    def slopes(margins: Floats) -> tuple[Floats, Floats]:
        p = logistic(margins)
        expected = weight * p
        return good - expected, expected * (1 + 1e-9 - p)

    return _fit(codes, shapes, slopes, start or flat, belief)


def fit_log_mean(codes: Codes, shapes: Shapes, amount: Floats, weight: Floats, belief: Belief) -> Additive:
    """The logarithm of the mean of amounts, none negative and not all zero.

    The quasi-likelihood has a variance in proportion to mean^1.5, which allows both zeros and long tails.
    """
    mean = np.average(amount, weights=weight)
    flat = _flat(codes, shapes, mean)
    if np.ptp(amount) <= 1e-9 * mean:
        return flat
    amount = amount / mean

    def slopes(margins: Floats) -> tuple[Floats, Floats]:
        root = np.exp((margins - flat.plane.offset) / 2)
        observed = amount / root
        residual = observed - root
        precision = weight / (0.01 + ((weight * residual) @ (residual / root) + 10) / weight.sum())
        return residual * precision, (observed + root) * precision / 2

    return _fit(codes, shapes, slopes, flat, belief)


def _flat(codes: Codes, shapes: Shapes, level: float) -> Additive:
    plane = Hyperplane(np.zeros(codes.starts[-1]), float(np.log(level)))
    return Additive(plane, np.full((len(shapes), len(shapes[0])), FIRST_STRENGTH), np.zeros(len(shapes)))


def _fit(codes: Codes, shapes: Shapes, slopes: Slopes, start: Additive, belief: Belief) -> Additive:
    panels = [_Panel(codes, shapes, start, chosen, belief) for chosen in _panel_slices(codes)]
    margins, offset = margins_of(start.plane, codes), start.plane.offset
    for _ in range(MOST_STEPS):
        moved = 0.0
        for panel in panels:
            step = panel.step(*slopes(margins), panels)
            change = margins_of(step, panel.codes)
            margins += change
            offset += step.offset
            moved += float(change @ change)
        if moved < TOLERANCE**2 * len(codes):
            break
    weights = np.concatenate([panel.weights for panel in panels])
    strengths = np.concatenate([panel.strengths for panel in panels])
    freedom = np.concatenate([panel.freedom.sum(axis=1) for panel in panels])
    return Additive(Hyperplane(weights, offset), strengths, freedom)


def _panel_slices(codes: Codes) -> Iterator[slice]:
    """A wide table is fitted some characteristics at a time, so that time is linear in their number."""
    total = int(codes.starts[-1])
    panel = codes.starts[:-1].astype(np.int64) * -(-total // PANEL_BINS) // total
    firsts = np.flatnonzero(np.diff(panel, prepend=-1)).tolist()
    return (slice(first, last) for first, last in pairwise([*firsts, len(panel)]))


class _Panel:
    """Neighbouring characteristics whose weights are solved for together."""

    def __init__(self, codes: Codes, shapes: Shapes, start: Additive, chosen: slice, belief: Belief) -> None:
        starts = codes.starts[chosen.start : chosen.stop + 1].astype(np.int64)
        self.codes = Codes(codes.bins[:, chosen] - np.uint16(starts[0]), starts - starts[0])
        self.weights = start.plane.weights[starts[0] : starts[-1]].copy()
        self.strengths = start.strengths[chosen]
        self.belief = belief
        self.size = self.freedom = np.zeros(self.strengths.shape)
        self.shapes = np.zeros((len(shapes[0]), len(self.weights), len(self.weights)))
        for shape, (first, last) in zip(shapes[chosen], pairwise(self.codes.starts), strict=True):
            self.shapes[:, first:last, first:last] = shape

    def step(self, slope: Floats, curvature: Floats, panels: Sequence["_Panel"]) -> Hyperplane:
        """A Newton step, with the strengths brought up to date. The offset has no prior, and is solved out."""
        gradient, hessian, mass = centred_sums(self.codes, slope, curvature)
        total, target = curvature.sum(), gradient + hessian @ self.weights
        self._update_strengths(hessian, target, panels)
        prior = self.belief.caution * self._prior()
        change = prior @ np.linalg.solve(np.eye(len(mass)) + hessian @ prior, target) - self.weights
        shift = (slope.sum() - mass @ change) / total
        damping = LONGEST_STEP / max(LONGEST_STEP, np.abs(change).max(), abs(shift))
        self.weights += damping * change
        return Hyperplane(damping * change, float(damping * shift))

    def _prior(self) -> Floats:
        return np.einsum("ak,kab->ab", self.strengths.repeat(np.diff(self.codes.starts), axis=0), self.shapes)

    def _update_strengths(self, hessian: Floats, target: Floats, panels: Sequence["_Panel"]) -> None:
        """Strength = squared size ÷ effective parameters, drawn toward that of all panels' characteristics together."""
        solved = np.linalg.solve(np.eye(len(target)) + hessian @ self._prior(), np.c_[hessian, target])
        precision, pull = solved[:, :-1], solved[:, -1]
        firsts = self.codes.starts[:-1]
        self.size = self.strengths**2 * np.add.reduceat((self.shapes @ pull * pull).T, firsts)
        self.freedom = self.strengths * np.add.reduceat(
            np.einsum("kab,ab->ak", self.shapes, precision), firsts
        )
        all_size = sum(panel.size.sum(axis=0) for panel in panels)
        all_freedom = sum(panel.freedom.sum(axis=0) for panel in panels)
        shared = (all_size + FIRST_STRENGTH) / (all_freedom + 1)
        self.strengths = (self.size + self.belief.sharing * shared) / (self.freedom + self.belief.sharing)


def margins_of(plane: Hyperplane, codes: Codes) -> Floats:
    """What `Hyperplane.margins` gives, by a compiled loop."""
    margins = np.empty(len(codes))
    loops().margins(*_cells(codes), np.append(plane.weights, plane.offset), margins)
    return margins


def load_loops() -> None:
    """Does in advance what the first fit would wait for, as numba is slow to start."""
    margins_of(Hyperplane(np.zeros(1), 0.0), Codes(np.zeros((1, 1), np.uint16), np.arange(2)))


def centred_sums(codes: Codes, slope: Floats, curvature: Floats) -> tuple[Floats, Floats, Floats]:
    """Xᵀ·slope and Xᵀ·diag(curvature)·X with an offset solved out, and each bin's curvature.

    X is the rows × bins matrix of zeros and ones.
    """
    size, rows = int(codes.starts[-1]) + 1, np.arange(len(codes))
    gradient, half = np.zeros(size), np.zeros((size, size))
    loops().sum_rows(*_cells(codes), rows, slope, gradient)
    loops().sum_products(*_cells(codes), rows, curvature, half)
    hessian = (half + half.T)[:-1, :-1]
    mass, total = hessian.diagonal().copy(), curvature.sum()
    return gradient[:-1] - mass * (slope.sum() / total), hessian - np.outer(mass, mass / total), mass


def _cells(codes: Codes) -> tuple[Ints, Floats]:
    return np.ascontiguousarray(codes.bins), np.empty((len(codes), 0))
