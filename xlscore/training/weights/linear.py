"""What the pocket algorithm, the cost perceptron and the SVM are fed, and how their settings are chosen."""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.additive import effective
from xlscore.learn.inputs import Codes, Hyperplane
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket
from xlscore.options import Options
from xlscore.sample.rows import fold_numbers
from xlscore.training.weights.bayes import fit_rule, loan_sizes
from xlscore.training.weights.design import Design, Learned

PILOT_ROWS, TUNING_ROWS, SMALL_TABLE = 40_000, 5_000, 500
MOST_FURTHER_INPUTS = 300
LEVELLING = 0.6
"""Costs are divided by this power of the loan's size."""
FREE_SHAPES, POCKET_FREE_SHAPES = 0.8, 0.02
"""The weight in the basis of the prior's shapes, beside 1 for the shape that the pilot found."""
PERCEPTRON_STEPS, MOST_RUNS = 800_000, 8
TUNING_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Examples:
    codes: Codes
    is_good: Flags
    cost: Floats
    """None negative, with a mean of 1."""

    def __getitem__(self, rows: Ints | Flags) -> "Examples":
        return Examples(self.codes[rows], self.is_good[rows], self.cost[rows])

    @property
    def usual_c(self) -> float:
        """The C at which the squared norm weighs against the hinge as the prior does against the likelihood."""
        return float(effective(self.cost).mean() / 2)


def learn_linear(design: Design, options: Options) -> Learned:
    design = design.without_negative_costs()
    if options.method == "pocket":
        return _learn_pocket(design, options.seed)
    if options.method == "perceptron":
        return _learn_perceptron(_smoothed(design, FREE_SHAPES), options.seed)
    if options.svm_c == math.inf:
        return Learned(_svm(_plain(design), math.inf))
    examples = _smoothed(design, FREE_SHAPES)
    if options.svm_c:
        return Learned(_svm(examples, options.svm_c))
    c = _cross_validated_c(examples, options.seed)
    return Learned(_svm(examples, c), tuned={"C": c})


def _plain(design: Design) -> Examples:
    """The papers' inputs: a 0/1 column for each bin."""
    is_tied = any((tie.diagonal() < 1).any() for tie in design.ties)
    codes = replace(design.codes, basis=design.ties if is_tied else None)
    return Examples(codes, design.is_good, design.cost / design.cost.mean())


def _smoothed(design: Design, free_shapes: float) -> Examples:
    """Inputs in which a step moves a characteristic's bins together, in the shapes that a pilot fit found likely.

    Dividing an applicant's two costs by the same number leaves the best decision as it is, and keeps a few
    large loans from deciding the card.
    """
    pilot = fit_rule(design.take(_some_rows(len(design.cost), PILOT_ROWS)))
    covariances = []
    for shapes, strengths, found, counts in zip(
        design.tied_shapes,
        pilot.odds.strengths,
        design.split(pilot.plane.weights),
        design.counts,
        strict=True,
    ):
        found = found - found @ counts / counts.sum()
        covariances.append(np.outer(found, found) + free_shapes * np.einsum("k,kab->ab", strengths, shapes))
    cost = design.cost / loan_sizes(design.codes, pilot.gain, pilot.loss, LEVELLING)
    return Examples(replace(design.codes, basis=_roots(covariances)), design.is_good, cost / cost.mean())


def _roots(covariances: list[Floats]) -> tuple[Floats, ...]:
    """A square root of each. A wide table keeps each one's main direction, and the largest of the others."""
    spectra = [np.linalg.eigh(covariance) for covariance in covariances]
    others = np.sort(np.concatenate([values[:-1] for values, _ in spectra]))
    smallest = max(others[:-MOST_FURTHER_INPUTS].max(initial=0), 1e-12)
    roots = []
    for values, vectors in spectra:
        kept = max(1, int(np.count_nonzero(values > smallest)))
        roots.append((vectors * np.sqrt(np.where(values > 1e-12, values, 0)))[:, -kept:])
    return tuple(roots)


def _some_rows(rows: int, most: int) -> Ints:
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, False))


def _learn_pocket(design: Design, seed: int) -> Learned:
    """A long search on plain inputs fits noise, so it counts only where it ends without an error."""
    smooth, iterations = _smoothed(design, POCKET_FREE_SHAPES), 5 * len(design.cost) + 2000
    plane = pocket(smooth.codes, smooth.is_good, smooth.cost, seed=seed, iterations=iterations)
    wrong = design.cost[design.accepted_by(plane) != design.is_good].sum()
    constant = min(design.cost[design.is_good].sum(), design.cost[~design.is_good].sum())
    if wrong and (len(design.cost) <= SMALL_TABLE or wrong < constant / 4):
        plain = _plain(design)
        if design.is_separated_by(other := pocket(plain.codes, plain.is_good, plain.cost, seed=seed)):
            return Learned(other)
    return Learned(plane)


def _learn_perceptron(examples: Examples, seed: int) -> Learned:
    """On a small table the order of the rows matters, so several runs are averaged."""
    rows = len(examples.cost)
    epochs, runs = min(max(PERCEPTRON_STEPS // rows, 4), 20), min(max(10_000 // rows, 1), MOST_RUNS)
    ridge = 2 / (examples.usual_c * rows)
    planes = [
        perceptron(examples.codes, examples.is_good, examples.cost, epochs=epochs, seed=run, ridge=ridge)
        for run in np.random.SeedSequence(seed).generate_state(runs).tolist()
    ]
    weights = np.mean([plane.weights for plane in planes], axis=0)
    offset = float(np.mean([plane.offset for plane in planes]))
    return Learned(Hyperplane(weights, offset), tuned={"Epochs": epochs, "Runs averaged": runs})


def _svm(examples: Examples, c: float) -> Hyperplane:
    from xlscore.learn.svm import svm

    return svm(examples.codes, examples.is_good, examples.cost, c=c)


def _cross_validated_c(examples: Examples, seed: int) -> float:
    """The usual C, unless a quarter of it or four times it costs less by two standard errors."""
    candidates = [float(f"{examples.usual_c * factor:.2g}") for factor in (1, 1 / 4, 4)]
    examples = examples[_some_rows(len(examples.cost), TUNING_ROWS)]
    folds = fold_numbers(len(examples.cost), TUNING_FOLDS, seed)
    costs = np.zeros((len(candidates), len(folds)))
    for fold in range(min(TUNING_FOLDS, len(folds)) if len(folds) > 1 else 0):
        held, rest = examples[folds == fold], examples[folds != fold]
        for row, c in zip(costs, candidates, strict=True):
            row[folds == fold] = held.cost * ((_svm(rest, c).margins(held.codes) > 0) != held.is_good)
    extra = costs - costs[0]
    return candidates[int(np.argmin(extra.mean(axis=1) + 2 * extra.std(axis=1) / math.sqrt(len(folds))))]
