"""Additive models on bins, smoothed by a Gaussian prior whose strengths are set by marginal likelihood.

A row's margin is an offset plus the weights w of its bins. The weights maximise

    log-likelihood(w) − ½ wᵀ·P⁻¹·w,

where the prior's covariance P has the block Σₖ vₖ·Gₖ for each characteristic. Each Gₖ is a kind of shape, such as a
trend, and vₖ is its strength. With the likelihood's gradient g and Hessian −H, a Newton step gives

    w ← P·(I + H·P)⁻¹·(g + H·w),

a form that needs no inverse of P, which is singular. These steps alternate with MacKay's fixed-point update of the
strengths, v ← (the squared size of the shape's part of w) ÷ (its effective number of parameters). So the smoothing is
chosen without cross-validation.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.learn.indicators import Indicators
from xlscore.learn.inputs import Codes, Hyperplane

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
"""Where the strengths start. It also counts as one parameter's worth of belief about them."""
PANEL_BINS = 300
MOST_STEPS = 12
LONGEST_STEP = 3.0
"""No Newton step moves a weight further than this, in log-odds."""
TOLERANCE = 0.03
"""The fit ends when a step moves the rows' margins by less, as a root mean square."""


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
    weight = weight / (weight.max(initial=0) or 1.0)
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
    offset = start.plane.offset
    margins = np.full(len(codes), offset)
    for panel in panels:
        margins += panel.inputs.margins(Hyperplane(panel.weights, 0.0))
    for _ in range(MOST_STEPS):
        moved = 0.0
        for panel in panels:
            step = panel.step(*slopes(margins), panels)
            change = panel.inputs.margins(step)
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
        self.starts = starts - starts[0]
        self.inputs = Indicators(Codes(codes.bins[:, chosen] - np.uint16(starts[0]), self.starts))
        self.weights = start.plane.weights[starts[0] : starts[-1]].copy()
        self.strengths = start.strengths[chosen]
        self.belief = belief
        self.size = self.freedom = np.zeros(self.strengths.shape)
        self.shapes = shapes[chosen]
        self.blocks = [slice(first, last) for first, last in pairwise(self.starts.tolist())]

    def step(self, slope: Floats, curvature: Floats, panels: Sequence["_Panel"]) -> Hyperplane:
        """A Newton step, with the strengths brought up to date. The offset has no prior, and is solved out."""
        gradient, hessian, mass = self.inputs.centred_sums(slope, curvature)
        total, target = curvature.sum(), gradient + hessian @ self.weights
        self._update_strengths(hessian, target, panels)
        prior = self._prior(self.belief.caution)
        pull = np.linalg.solve(np.eye(len(mass)) + self._times(hessian, prior), target)
        change = self._times(pull.astype(np.float64), prior) - self.weights
        shift = (slope.sum() - mass @ change) / total
        damping = LONGEST_STEP / max(LONGEST_STEP, np.abs(change).max(), abs(shift))
        self.weights += damping * change
        return Hyperplane(damping * change, float(damping * shift))

    def _prior(self, share: float = 1.0) -> list[Floats]:
        """The blocks of the prior's covariance, which is block diagonal."""
        both = zip(self.shapes, share * self.strengths, strict=True)
        return [shapes.T @ strengths for shapes, strengths in both]

    def _times(self, matrix: Floats, prior: list[Floats]) -> Floats:
        return np.hstack([matrix[..., block] @ own for block, own in zip(self.blocks, prior, strict=True)])

    def _update_strengths(self, hessian: Floats, target: Floats, panels: Sequence["_Panel"]) -> None:
        """Strength = squared size ÷ effective parameters, drawn toward that of all panels' characteristics together."""
        system = np.eye(len(target)) + self._times(hessian, self._prior())
        solved = np.linalg.solve(system, np.column_stack([hessian, target]))
        precision, pull = solved[:, :-1], solved[:, -1]
        both = list(zip(self.shapes, self.blocks, strict=True))
        self.size = self.strengths**2 * [shapes @ pull[own] @ pull[own] for shapes, own in both]
        self.freedom = self.strengths * [
            (shapes * precision[own, own]).sum(axis=(1, 2)) for shapes, own in both
        ]
        all_size = sum(panel.size.sum(axis=0) for panel in panels)
        all_freedom = sum(panel.freedom.sum(axis=0) for panel in panels)
        shared = (all_size + FIRST_STRENGTH) / (all_freedom + 1)
        self.strengths = (self.size + self.belief.sharing * shared) / (self.freedom + self.belief.sharing)
