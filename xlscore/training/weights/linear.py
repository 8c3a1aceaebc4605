"""The pocket algorithm, the cost perceptron and the SVM on a design, and how their settings are chosen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.additive import effective
from xlscore.learn.inputs import Codes, Hyperplane
from xlscore.learn.perceptron import perceptron, perceptron_path
from xlscore.learn.pocket import pocket
from xlscore.model.bins import Member
from xlscore.options import Options
from xlscore.sample.rows import Rows
from xlscore.training.bins.classing import Classing
from xlscore.training.tuning import (
    AMPLE_ROWS,
    AVERAGED_ROWS,
    GUIDED_EPOCHS,
    MOST_RUNS,
    PERCEPTRON_STEPS,
    PLAIN_EPOCHS,
    PLAIN_STEPS,
    TUNING_FOLDS,
    TUNING_ROWS,
)
from xlscore.training.weights.design import Design, Learned, some_rows


@dataclass(frozen=True, eq=False)
class Examples:
    codes: Codes
    is_good: Flags
    cost: Floats
    """None negative."""
    rows: Rows
    """Whose they are, and what they are worth as evidence."""

    def __getitem__(self, rows: Ints | Flags) -> "Examples":
        return Examples(self.codes[rows], self.is_good[rows], self.cost[rows], self.rows.take(rows))

    @property
    def usual_c(self) -> float:
        """The C at which the squared norm weighs against the hinge as the prior does against the likelihood."""
        worth = 1.0 if self.rows.worth is None else self.rows.worth.mean()
        return float(worth * effective(self.cost).mean() / 2 / self.cost.mean())


def plain_examples(design: Design) -> Examples:
    """The papers' inputs: a 0/1 column for each bin, and each row's own cost."""
    design = design.without_negative_costs()
    basis = tuple(
        tie[:, _has_column(classing)] for tie, classing in zip(design.ties, design.classings, strict=True)
    )
    is_one_hot = all(np.array_equal(vectors, np.eye(len(vectors))) for vectors in basis)
    return Examples(
        replace(design.codes, basis=None if is_one_hot else basis), design.is_good, design.stake, design
    )


def _has_column(classing: Classing) -> Flags:
    """The 0 of a lone 0/1 column, and a group's level without a column, are rows of zeros in the table too."""
    item, has_column = classing.item, np.ones(classing.item.unseen, dtype=bool)
    if item.kind == "category" and item.keys.keys() == {"0", "1"} and item.keys["0"] != item.keys["1"]:
        has_column[item.keys["0"]] = False
    return has_column & [bin != Member("") for bin in item.bins]


def learn_linear(design: Design, examples: Examples, options: Options) -> Learned:
    """The method's plane as the risk, with no deal."""
    is_plain, tuned = options.inputs == "plain", dict[str, float]()
    inputs = examples.codes, examples.is_good, examples.cost
    if options.method == "pocket":
        # Guided inputs start near a good card, and a long search would only fit noise.
        plane = pocket(*inputs, seed=options.seed, iterations=None if is_plain else 5 * len(design) + 2000)
    elif options.method == "svm" and options.svm_c:
        plane = _svm(examples, options.svm_c)
    elif options.method == "svm":
        tuned["C"] = _cross_validated_c(examples, options.seed)
        plane = _svm(examples, tuned["C"])
    elif is_plain:
        tuned["Epochs"] = epochs = _cross_validated_epochs(examples, options.seed)
        plane = perceptron(*inputs, epochs=epochs, seed=options.seed)
    else:
        return _guided_perceptron(design, examples, options.seed)
    return Learned(plane, design.flat(), tuned=tuned)


def _guided_perceptron(design: Design, examples: Examples, seed: int) -> Learned:
    """With a ridge that matches the usual C. On a small table the rows' order matters, so several runs are averaged."""
    epochs = int(np.clip(PERCEPTRON_STEPS // len(design), *GUIDED_EPOCHS))
    runs = int(np.clip(AVERAGED_ROWS // len(design), 1, MOST_RUNS))
    ridge = 2 / (examples.usual_c * examples.cost.sum())
    planes = [
        perceptron(examples.codes, examples.is_good, examples.cost, epochs=epochs, seed=own, ridge=ridge)
        for own in np.random.SeedSequence(seed).generate_state(runs).tolist()
    ]
    mean = sum(planes, design.flat()) * (1 / runs)
    return Learned(mean, design.flat(), tuned={"Epochs": epochs, "Runs averaged": runs})


def _svm(examples: Examples, c: float) -> Hyperplane:
    from xlscore.learn.svm import svm

    return svm(examples.codes, examples.is_good, examples.cost, c=c)


def _cross_validated_c(examples: Examples, seed: int) -> float:
    """The usual C, unless a quarter of it or four times it costs less by two standard errors."""
    candidates = [float(f"{examples.usual_c * factor:.2g}") for factor in (1, 1 / 4, 4)]
    return candidates[_cheapest(examples, lambda rest: [_svm(rest, c) for c in candidates], seed, 2)]


def _cross_validated_epochs(examples: Examples, seed: int) -> int:
    """Enough to near the optimum, unless stopping early costs less by a standard error, as on few noisy rows."""
    most = int(np.clip(PLAIN_STEPS // len(examples.cost), *PLAIN_EPOCHS))
    if effective(examples.cost).sum() > AMPLE_ROWS * examples.codes.starts[-1]:
        return most
    candidates = [most, *(epochs for epochs in (100, 20, 5, 2) if epochs < most)]

    def learn(rest: Examples) -> list[Hyperplane]:
        return perceptron_path(rest.codes, rest.is_good, rest.cost, epochs=candidates, seed=seed)

    return candidates[_cheapest(examples, learn, seed, 1)]


def _cheapest(
    examples: Examples, learn: Callable[[Examples], Sequence[Hyperplane]], seed: int, errors: float
) -> int:
    """Which of the planes costs least in cross-validation, with a lead of so many standard errors for the first."""
    examples = examples[some_rows(len(examples.cost), TUNING_ROWS)]
    folds = examples.rows.folds(TUNING_FOLDS, seed)
    if len(np.unique(folds)) < TUNING_FOLDS:
        return 0
    parts = []
    for fold in range(TUNING_FOLDS):
        held, planes = examples[folds == fold], learn(examples[folds != fold])
        parts.append([held.cost * ((plane.margins(held.codes) > 0) != held.is_good) for plane in planes])
    costs = np.hstack(parts)
    extra = costs - costs[0]
    return int(np.argmin(extra.mean(axis=1) + errors * extra.std(axis=1) / math.sqrt(len(folds))))
