"""Additive models on bins, smoothed by a Gaussian prior whose strengths are set by marginal likelihood.

The weights of a characteristic's bins have the covariance Σₖ vₖ·Gₖ, where each Gₖ is a kind of shape (a trend, a
random walk, unrelated bins) and vₖ is its strength. Newton steps on the weights alternate with MacKay's (1992)
update of the strengths, so no folds are needed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.inputs import Codes, Hyperplane

Shapes = Sequence[Floats]
"""For each characteristic, the matrices Gₖ: kinds × bins × bins."""

Slopes = Callable[[Floats], tuple[Floats, Floats]]
"""From each row's margin, the first derivative of its log-likelihood and minus the second."""

KNOBS: dict = {}
K = KNOBS.get
PANEL_BINS = 300
FIRST_STRENGTH = 0.03
MOST_STEPS = 12
LONGEST_STEP = 3.0


@dataclass(frozen=True, eq=False)
class Additive:
    plane: Hyperplane
    strengths: Floats
    """Characteristics × kinds of shape."""
    freedom: Floats
    """Each characteristic's effective number of parameters."""


def logistic(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(margins, -50, 50)))


def fit_log_odds(codes: Codes, shapes: Shapes, is_good: Flags, weight: Floats) -> Additive:
    """Logistic regression. A row's weight counts as that many rows."""

    def slopes(margins: Floats) -> tuple[Floats, Floats]:
        p = logistic(margins)
        return weight * (is_good - p), weight * (p * (1 - p) + 1e-9)

    start = np.log((weight[is_good].sum() + 0.5) / (weight[~is_good].sum() + 0.5))
    return _fit(codes, shapes, slopes, float(start), K("share", 2.0))


def fit_log_mean(codes: Codes, shapes: Shapes, amount: Floats) -> Additive:
    """The logarithm of the mean of amounts, none negative and not all zero, by gamma quasi-likelihood."""
    mean = amount.mean()
    if np.ptp(amount) <= 1e-9 * mean:
        nothing = np.zeros((len(shapes), len(shapes[0])))
        return Additive(Hyperplane(np.zeros(codes.starts[-1]), float(np.log(mean))), nothing, nothing[:, 0])

    def slopes(margins: Floats) -> tuple[Floats, Floats]:
        ratio = amount * np.exp(-margins)
        dispersion = np.mean((ratio - 1) ** 2) + K("disp", 0.01)
        return (ratio - 1) / dispersion, (ratio + 1) / (2 * dispersion)

    return _fit(codes, shapes, slopes, float(np.log(mean)), K("cshare", 0.3))


def _fit(codes: Codes, shapes: Shapes, slopes: Slopes, offset: float, sharing: float) -> Additive:
    panels = [_Panel(codes, shapes, chosen, sharing) for chosen in _panel_slices(codes)]
    margins = np.full(len(codes), offset)
    for _ in range(MOST_STEPS):
        before = margins.copy()
        for panel in panels:
            step = panel.step(*slopes(margins))
            margins += step.margins(panel.codes)
            offset += step.offset
        if np.std(margins - before) < K("tol", 0.02):
            break
    return Additive(
        Hyperplane(np.concatenate([panel.weights for panel in panels]), offset),
        np.concatenate([panel.strengths for panel in panels]),
        np.concatenate([panel.freedom for panel in panels]),
    )


def _panel_slices(codes: Codes) -> Iterator[slice]:
    """A wide table is fitted some characteristics at a time, so that time grows linearly with their number."""
    total = int(codes.starts[-1])
    panel = codes.starts[:-1].astype(int) * -(-total // PANEL_BINS) // total
    firsts = np.flatnonzero(np.diff(panel, prepend=-1)).tolist()
    return (slice(first, last) for first, last in pairwise([*firsts, len(panel)]))


class _Panel:
    """Neighbouring characteristics whose weights are solved for together."""

    def __init__(self, codes: Codes, shapes: Shapes, chosen: slice, sharing: float) -> None:
        starts = codes.starts[chosen.start : chosen.stop + 1].astype(np.int64)
        self.codes = Codes(codes.bins[:, chosen] - np.uint16(starts[0]), starts - starts[0])
        self.sharing = sharing
        size = int(self.codes.starts[-1])
        self.shapes = np.zeros((len(shapes[0]), size, size))
        for shape, (first, last) in zip(shapes[chosen], pairwise(self.codes.starts), strict=True):
            self.shapes[:, first:last, first:last] = shape
        self.weights = np.zeros(size)
        self.strengths = np.full((len(starts) - 1, len(self.shapes)), FIRST_STRENGTH)
        self.freedom = np.zeros(len(starts) - 1)

    def step(self, slope: Floats, curvature: Floats) -> Hyperplane:
        """One Newton step, with the strengths brought up to date. The offset has no prior and is solved out."""
        gradient, hessian = _sums(self.codes, slope, curvature)
        mass, total = hessian.diagonal().copy(), curvature.sum()
        hessian -= np.outer(mass, mass / total)
        target = gradient - mass * (slope.sum() / total) + hessian @ self.weights
        for _ in range(K("inner", 2)):
            self._update_strengths(hessian, target)
        prior = self._prior()
        change = prior @ np.linalg.solve(np.eye(len(mass)) + hessian @ prior, target) - self.weights
        damping = LONGEST_STEP / max(LONGEST_STEP, np.abs(change).max())
        self.weights += damping * change
        return Hyperplane(damping * change, float(damping * (slope.sum() - mass @ change) / total))

    def _prior(self) -> Floats:
        return np.einsum("ak,kab->ab", self.strengths.repeat(np.diff(self.codes.starts), axis=0), self.shapes)

    def _update_strengths(self, hessian: Floats, target: Floats) -> None:
        """Strength = squared size ÷ effective parameters, drawn toward that of all characteristics together."""
        solved = np.linalg.solve(np.eye(len(target)) + hessian @ self._prior(), np.c_[hessian, target])
        precision, pull = solved[:, :-1], solved[:, -1]
        firsts = self.codes.starts[:-1]
        size = self.strengths**2 * np.add.reduceat((self.shapes @ pull * pull).T, firsts)
        freedom = self.strengths * np.add.reduceat(np.einsum("kab,ab->ak", self.shapes, precision), firsts)
        shared = (size.sum(axis=0) + K("h0", 1.0) * FIRST_STRENGTH) / (freedom.sum(axis=0) + K("h0", 1.0))
        self.strengths = (size + self.sharing * shared) / (freedom + self.sharing)
        self.freedom = freedom.sum(axis=1)


def _sums(codes: Codes, slope: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    """Xᵀ·slope and Xᵀ·diag(curvature)·X, where X is the rows × bins matrix of zeros and ones."""
    size = int(codes.starts[-1])
    gradient, hessian = np.zeros(size), np.zeros((size, size))
    for first in range(0, len(codes), 2000):
        rows = slice(first, first + 2000)
        dense = np.zeros((len(codes.bins[rows]), size))
        np.put_along_axis(dense, codes.bins[rows], 1.0, axis=1)
        gradient += slope[rows] @ dense
        dense *= np.sqrt(curvature[rows])[:, None]
        hessian += dense.T @ dense
    return gradient, hessian
