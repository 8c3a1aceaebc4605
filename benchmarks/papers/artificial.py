"""Geibel and Wysotzki's experiments on synthetic points in the plane (sections 3.2 to 5.2)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from xlscore.arrays import Flags, Floats
from xlscore.learn.dipol import dipol
from xlscore.learn.inputs import Hyperplane
from xlscore.learn.perceptron import perceptron
from xlscore.learn.regions import Regions

PER_CLASS = 1000
EPOCHS = 200
WIDE_MARGIN, NARROW_MARGIN = 10.0, 0.1
CLASS_COST = 4.0
"""What a row of class −1 costs with class costs, where one of class +1 costs 1."""
MODE = 2.5
"""How far each of the four modes lies from the origin."""
MARGINS = (0.01, 0.1, 1.0, 10.0, 100.0)


@dataclass(frozen=True)
class Points:
    x: Floats
    is_good: Flags
    """True for the paper's class +1."""
    cost: Floats

    @property
    def sign(self) -> Floats:
        return np.where(self.is_good, 1.0, -1.0)

    def mean_cost(self, accepted: Flags) -> float:
        return float(self.cost[accepted != self.is_good].sum() / len(self.cost))


def two_gaussians(seed: int, gap: bool = False, per_class: int = PER_CLASS) -> Points:
    """Unit Gaussians around (0, ±1). Class +1 is dear on the right, and class −1 on the left."""
    x = np.random.default_rng(seed).normal((0, 1), size=(4 * per_class, 2))
    x = (x[x[:, 1] >= 0.5] if gap else x)[: 2 * per_class]
    is_good = np.arange(len(x)) < per_class
    return Points(np.where(is_good[:, None], x, -x), is_good, _rising(x[:, 0]))


def four_gaussians(seed: int, per_class: int = PER_CLASS) -> Points:
    """Class +1 above and below, at cost 1. Class −1 on the left, where it is cheap, and on the right."""
    modes = np.repeat([(0, MODE), (0, -MODE), (-MODE, 0), (MODE, 0)], per_class // 2, axis=0)
    x = np.random.default_rng(seed).normal(modes)
    is_good = np.arange(len(x)) < len(x) // 2
    return Points(x, is_good, np.where(is_good, 1.0, _rising(x[:, 0])))


def _rising(x1: Floats) -> Floats:
    return 2 / (1 + np.exp(-x1))


def angle(line: Hyperplane) -> float:
    """Degrees from the x1 axis."""
    return math.degrees(math.atan2(-line.weights[0], line.weights[1]))


def height(line: Hyperplane, margin: float = 0.0) -> float:
    """Where the line, or a margin of it, crosses the x2 axis."""
    return float((margin - line.offset) / line.weights[1])


@dataclass(frozen=True)
class Separable:
    points: Points
    line: Hyperplane
    errors: int
    inside_margins: int


def separable(seed: int) -> Separable:
    points = two_gaussians(seed, gap=True)
    # Averaged weights with the usual steps can creep up to the margin from below without ever reaching it.
    line = perceptron(points.x, points.is_good, points.cost, epochs=EPOCHS, margin=WIDE_MARGIN, step=3)
    clearance = points.sign * line.margins(points.x)
    return Separable(points, line, int((clearance <= 0).sum()), int((clearance < WIDE_MARGIN).sum()))


@dataclass(frozen=True)
class Overlapping:
    points: Points
    no_costs: Hyperplane
    class_costs: Hyperplane
    example_costs: Hyperplane


def overlapping(seed: int) -> Overlapping:
    points = two_gaussians(seed)
    costs = np.ones(len(points.cost)), np.where(points.is_good, 1.0, CLASS_COST), points.cost
    lines = (
        perceptron(points.x, points.is_good, cost, epochs=EPOCHS, margin=NARROW_MARGIN) for cost in costs
    )
    return Overlapping(points, *lines)


def optimum(points: Points, margin: float) -> Hyperplane:
    """The minimum of the criterion (4), as a linear programme solved by HiGHS."""
    rows = len(points.cost)
    extended = points.sign[:, None] * np.column_stack([points.x, np.ones(rows)])
    solved = linprog(
        np.append(np.zeros(3), points.cost),
        A_ub=-sparse.hstack([extended, sparse.eye(rows)]),
        b_ub=np.full(rows, -margin),
        bounds=[(None, None)] * 3 + [(0, None)] * rows,
    )
    return Hyperplane(solved.x[:2], float(solved.x[2]))


def lines_by_margin(seed: int) -> tuple[list[Hyperplane], list[Hyperplane]]:
    """For each of `MARGINS`, the optimal line and the perceptron's."""
    points = two_gaussians(seed)
    return (
        [optimum(points, margin) for margin in MARGINS],
        [perceptron(points.x, points.is_good, points.cost, epochs=EPOCHS, margin=m) for m in MARGINS],
    )


@dataclass(frozen=True)
class FourClusters:
    points: Points
    no_costs: Regions
    example_costs: Regions
    error: float
    """Without costs, on fresh points, as is ``line_error`` of one perceptron."""
    line_error: float

    def growth(self, side: int) -> float:
        """How much the costs enlarge the left (−1) or right (1) region of class −1, within 4 of 0."""
        x = np.mgrid[0.01:4:0.02, -3.99:4:0.02].reshape(2, -1).T * (side, 1)
        x = x[np.hypot(*x.T) < 4]
        before, after = ((regions.classify(x) == 0).sum() for regions in (self.no_costs, self.example_costs))
        return float(after / before - 1)


def four_clusters(seed: int) -> FourClusters:
    """DIPOL with cross-validated cluster numbers, and then with those numbers and the costs."""
    points, fresh = four_gaussians(seed), four_gaussians(seed + 1000, per_class=20_000)
    labels, ones = points.is_good.astype(int), np.ones(len(points.cost))
    plain = dipol(points.x, labels, ones)
    line = perceptron(points.x, points.is_good, ones)
    return FourClusters(
        points,
        plain,
        dipol(points.x, labels, points.cost, clusters=plain.counts),
        float((plain.classify(fresh.x) != fresh.is_good).mean()),
        float(((line.margins(fresh.x) > 0) != fresh.is_good).mean()),
    )


def least_error() -> float:
    """Of any rule on the four Gaussians: a point errs by crossing exactly one of the two bisecting lines."""
    crossing = math.erfc(MODE / 2) / 2
    return 2 * crossing * (1 - crossing)
