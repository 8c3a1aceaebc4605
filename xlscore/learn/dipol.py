"""DIPOL: clusters within each class, and a cost perceptron between each two clusters of different classes.

The source is Geibel and Wysotzki, section 4.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError
from xlscore.learn.clusters import find_clusters
from xlscore.learn.inputs import Hyperplane, without_negative_costs
from xlscore.learn.perceptron import perceptron
from xlscore.learn.regions import FAR, Counts, Regions

MOST_HYPERPLANES = 1_000
MOST_HYPERPLANES_TRIED = 200
MOST_CLUSTERS_TRIED = 8
ROWS_PER_CLUSTER = 10
FOLDS = 5
FEWEST_SEARCH_ROWS, MOST_SEARCH_ROWS, SEARCH_CELLS = 1_000, 8_000, 250_000
"""Cluster numbers are cross-validated on a random part of a large table, which is smaller if it is wide."""
NOISE = 2.0
"""More clusters must lower the held-out cost by this many standard errors."""
EPOCHS = 30
RIDGE = 0.5
NEARLY_CONSTANT = 0.95
"""A hyperplane that costs this share of giving all rows to one side is learned again with balanced sides."""


def dipol(
    inputs: Floats,
    labels: Ints,
    cost: Floats,
    *,
    clusters: int | Sequence[int] | None = None,
    matrix: Floats | None = None,
    spread: Floats | None = None,
    customers: Ints | None = None,
    seed: int = 0,
) -> Regions:
    """Learn the regions of the classes 0, 1, … that ``labels`` holds.

    ``clusters`` is one number for all classes or one for each; None cross-validates them. ``matrix`` is the
    cost of [actual, decided], by which each row's cost is multiplied. ``spread`` is what each input is
    divided by, in place of its standard deviation. Rows that cost nothing take no part. Rows with the same
    number in ``customers`` share a fold of that cross-validation.
    """
    labels = labels.astype(np.intp)
    class_count = int(labels.max()) + 1 if matrix is None else len(matrix)
    if matrix is None:
        matrix = 1 - np.eye(class_count)
    if class_count == 2 and (matrix >= 0).all():
        is_good, cost = without_negative_costs(labels > 0, cost * matrix[labels, 1 - labels])
        labels, matrix = is_good.astype(np.intp), 1 - np.eye(2)
    costs_something = cost != 0
    points, labels, cost = (
        inputs[costs_something].astype(np.float64, copy=False),
        labels[costs_something],
        cost[costs_something],
    )
    if len(np.unique(labels)) < 2:
        raise InputError("DIPOL needs rows with a cost in two classes or more. Check the outcomes and costs.")

    mean = points.mean(axis=0)
    spread = points.std(axis=0) if spread is None else spread
    spread = np.where((np.ptp(points, axis=0) > 0) & (spread > 0), spread, np.inf)
    points -= mean
    points /= spread
    learner = _Learner(points, labels, cost, matrix, seed)
    if clusters is None:
        regions = learner.regions(_search(learner, None if customers is None else customers[costs_something]))
    else:
        regions = learner.regions(_given(clusters, class_count))
    weights = regions.weights / spread
    centres = regions.centres * np.where(np.isinf(spread), 0, spread) + mean
    return replace(regions, centres=centres, weights=weights, offsets=regions.offsets - weights @ mean)


def _given(clusters: int | Sequence[int], class_count: int) -> Counts:
    counts = tuple(np.atleast_1d(clusters).tolist())
    if len(counts) not in (1, class_count) or not all(isinstance(n, int) and n > 0 for n in counts):
        raise InputError(
            f"the option clusters is {'; '.join(map(str, counts))}, and there are {class_count} classes. "
            "Give one whole number above 0 for all of them, or one for each."
        )
    counts *= class_count // len(counts)
    if (hyperplanes := _hyperplane_count(counts)) > MOST_HYPERPLANES:
        raise InputError(
            f"these clusters need {hyperplanes:,} hyperplanes, and the limit is {MOST_HYPERPLANES:,}. "
            "Lower the option clusters, or merge some classes."
        )
    return counts


def _hyperplane_count(counts: Counts) -> int:
    return sum(a * b for a, b in combinations(counts, 2))


class _Learner:
    """Learns regions from standardised rows, and keeps the parts that other cluster numbers can use again."""

    def __init__(self, points: Floats, labels: Ints, cost: Floats, matrix: Floats, seed: int) -> None:
        self.points, self.labels, self.cost, self.matrix, self.seed = points, labels, cost, matrix, seed
        self._clusters: dict[tuple[int, int], list[Ints]] = {}
        self._planes: dict[tuple[tuple[int, int, int], ...], Hyperplane] = {}

    def take(self, rows: Ints | Flags) -> "_Learner":
        return _Learner(self.points[rows], self.labels[rows], self.cost[rows], self.matrix, self.seed)

    def costs_under(self, regions: Regions) -> Floats:
        return self.cost * self.matrix[self.labels, regions.classify(self.points)]

    def regions(self, counts: Counts) -> Regions:
        members = {
            (label, counts[label], number): rows
            for label in np.unique(self.labels).tolist()
            for number, rows in enumerate(self._members(label, counts[label]))
        }
        keys = list(members)
        pairs = [(i, j) for i, j in product(range(len(keys)), repeat=2) if keys[i][0] > keys[j][0]]
        planes = []
        for i, j in pairs:
            if (pair := (keys[i], keys[j])) not in self._planes:
                self._planes[pair] = self._divide(members[keys[i]], members[keys[j]])
            planes.append(self._planes[pair])
        return Regions(
            classes=np.array([key[0] for key in keys]),
            sizes=np.array([len(rows) for rows in members.values()]),
            centres=np.array([self.points[rows].mean(axis=0) for rows in members.values()]),
            pairs=np.array(pairs),
            weights=np.array([plane.weights for plane in planes]),
            offsets=np.array([plane.offset for plane in planes]),
        )

    def _members(self, label: int, count: int) -> list[Ints]:
        if (label, count) not in self._clusters:
            rows = np.flatnonzero(self.labels == label)
            found = find_clusters(self.points[rows], count, self.seed)
            self._clusters[label, count] = [rows[found == number] for number in range(found.max() + 1)]
        return self._clusters[label, count]

    def _divide(self, above: Ints, below: Ints) -> Hyperplane:
        rows = np.concatenate([above, below])
        is_above = np.arange(len(rows)) < len(above)
        other = np.where(is_above, self.labels[below[0]], self.labels[above[0]])
        cost = self.cost[rows] * self.matrix[self.labels[rows], other]
        return _hyperplane(self.points[rows], *without_negative_costs(is_above, cost), self.seed)


def _hyperplane(points: Floats, is_above: Flags, cost: Floats, seed: int) -> Hyperplane:
    """The cost perceptron's hyperplane, with weights of length 1."""
    above, below = cost[is_above].sum(), cost[~is_above].sum()
    if not (above and below):
        return Hyperplane(np.zeros(points.shape[1]), FAR * float(np.sign(above - below)))
    centre = points.mean(axis=0)
    points = points - centre
    plane = _perceptron(points, is_above, cost, seed)
    if cost[(plane.margins(points) > 0) != is_above].sum() > NEARLY_CONSTANT * min(above, below):
        # Where one side outweighs the other, the criterion can be least with no weights at all.
        plane = _perceptron(points, is_above, cost / np.where(is_above, above, below), seed)
        plane = Hyperplane(plane.weights, -_cheapest_threshold(points @ plane.weights, is_above, cost))
    length = max(float(np.linalg.norm(plane.weights)), abs(plane.offset) / FAR) or 1.0
    return Hyperplane(plane.weights / length, float(plane.offset - plane.weights @ centre) / length)


def _perceptron(points: Floats, is_above: Flags, cost: Floats, seed: int) -> Hyperplane:
    """With a ridge that grows with the inputs' total variance, and fades as the effective rows grow."""
    share = cost / cost.sum()
    ridge = RIDGE * np.vdot(points, points) / len(points) * (share @ share)
    return perceptron(points, is_above, cost, epochs=EPOCHS, seed=seed, ridge=float(ridge))


def _cheapest_threshold(margins: Floats, is_above: Flags, cost: Floats) -> float:
    values, position = np.unique(margins, return_inverse=True)
    thresholds = np.concatenate([values[:1] - 1, (values[:-1] + values[1:]) / 2, values[-1:] + 1])
    extra = np.bincount(position, np.where(is_above, cost, -cost)).cumsum()
    return float(thresholds[np.append(0.0, extra).argmin()])


def _search(learner: _Learner, customers: Ints | None) -> Counts:
    """The fewest clusters whose cross-validated cost is within noise of the least.

    The numbers of all classes rise together while that pays; then each class's is varied on its own.
    """
    fewest = _given(1, len(learner.matrix))
    size = max(FEWEST_SEARCH_ROWS, min(MOST_SEARCH_ROWS, SEARCH_CELLS // learner.points.shape[1]))
    rows = np.random.default_rng(learner.seed).permutation(len(learner.labels))[:size]
    rows = rows[np.argsort(learner.labels[rows], kind="stable")]
    fold = np.arange(len(rows)) % FOLDS
    if customers is not None:
        _, first, customer = np.unique(customers[rows], return_index=True, return_inverse=True)
        fold = fold[first[customer]]
    splits = [(learner.take(rows[fold != k]), learner.take(rows[fold == k])) for k in range(FOLDS)]
    most = np.bincount(learner.labels[rows], minlength=len(fewest)) // ROWS_PER_CLUSTER
    most = np.clip(most, 1, MOST_CLUSTERS_TRIED)
    if most.max() == 1 or any(len(np.unique(train.labels)) < 2 for train, _ in splits):
        return fewest
    costs: dict[Counts, Floats] = {}

    def try_out(wanted: Sequence[int]) -> None:
        counts = tuple(np.minimum(wanted, most).tolist())
        if counts not in costs and (counts == fewest or _hyperplane_count(counts) <= MOST_HYPERPLANES_TRIED):
            costs[counts] = np.concatenate(
                [test.costs_under(train.regions(counts)) for train, test in splits]
            )

    for count in range(1, MOST_CLUSTERS_TRIED + 1):
        try_out([count] * len(fewest))
        if count >= max(_cheapest(costs)) + 2:
            break
    for label in range(len(fewest)):
        base = _simplest(costs)
        for count in range(1, MOST_CLUSTERS_TRIED + 1):
            try_out([*base[:label], count, *base[label + 1 :]])
            if count > _cheapest(costs)[label]:
                break
    return _simplest(costs)


def _cheapest(costs: dict[Counts, Floats]) -> Counts:
    return min(costs, key=lambda counts: costs[counts].sum())


def _simplest(costs: dict[Counts, Floats]) -> Counts:
    """The fewest clusters among those whose held-out costs, row by row, are within noise of the cheapest."""
    least = costs[_cheapest(costs)]
    excess = {counts: cost - least for counts, cost in costs.items()}
    close = [c for c, extra in excess.items() if extra.mean() <= NOISE * extra.std() / np.sqrt(len(extra))]
    return min(close, key=lambda counts: (sum(counts), excess[counts].sum()))
