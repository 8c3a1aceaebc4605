"""Geibel and Wysotzki's costs on real loans: German Credit (5.3), resampling (6) and negative costs (3.3).

German Credit keeps all of its attributes, as in the paper. A lender's card would have no points for personal status
and sex, or for foreign worker; in StatLog's numeric form nothing names them, so nothing leaves them out.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.base import Model
from xlscore.options import CARD_METHODS, resolve
from xlscore.sample.rows import fold_numbers
from xlscore.sample.sample import Sample
from xlscore.training.card import train_card
from xlscore.training.dipol import train_dipol

FACTORS = (0.25, 1, 4, 16, 64)


def splits(sample: Sample, folds: int, seed: int) -> Iterator[tuple[Sample, Sample]]:
    fold = fold_numbers(len(sample), folds, seed)
    return ((sample.take(fold != k), sample.take(fold == k)) for k in range(folds))


def attributes(sample: Sample) -> int:
    return sum(len(predictor.columns) for predictor in sample.predictors)


def mean_cost(model: Model, sample: Sample) -> float:
    return float(sample.cost_of(model.classify(sample.table)).mean())


def baselines(sample: Sample) -> dict[str, float]:
    return {
        name: float(sample.cost_of(np.full(len(sample), accepted)).mean())
        for name, accepted in (("accept all", True), ("reject all", False))
    }


def class_means(sample: Sample) -> Floats:
    """The cost matrix: the mean cost of a bad customer, and of a good one."""
    return np.bincount(sample.labels, sample.cost) / np.bincount(sample.labels)


@dataclass(frozen=True)
class Validated:
    costs: Floats
    """The held-out cost of each repeat."""
    clusters: Counter[tuple[int, ...]]
    """In how many training folds each pair of cluster numbers was chosen."""


def german_dipol(sample: Sample, repeats: int, *, with_matrix: bool) -> Validated:
    """Ten-fold cross-validation. Cluster numbers and the matrix come from the training fold alone."""
    costs, clusters = [], Counter()
    for seed in range(repeats):
        for train, test in splits(sample, 10, seed):
            if with_matrix:
                train = train.with_cost(class_means(train)[train.labels])
            trained = train_dipol(train, resolve({"seed": seed}))
            costs.append(mean_cost(trained.model, test))
            clusters[tuple(trained.tuned.values())] += 1
    return Validated(np.reshape(costs, (repeats, -1)).mean(axis=1), clusters)


@dataclass(frozen=True)
class Resampled:
    weighted: float
    """Held-out cost, as are ``costs``, which has an entry for each of `FACTORS`."""
    costs: Floats
    disagreement: Floats
    """The share of held-out decisions that differ from those of weighting."""


def resampling(sample: Sample, repeats: int) -> Resampled:
    """The plain SVM with the option resample, beside the same one weighted by cost. Five folds.

    Its C is fixed, so that both aim at one optimum.
    """
    costs, differing = [], []
    for seed in range(repeats):
        for k, (train, test) in enumerate(splits(sample, 5, seed)):
            plain = {
                "method": "svm",
                "svm_c": 0.01,
                "inputs": "plain",
                "shape": "free",
                "max_bins": 4,
                "seed": 5 * seed + k,
            }
            cards = [train_card(train, resolve(plain | {"resample": n})).model for n in (None, *FACTORS)]
            accepted = [card.predict(test.table) for card in cards]
            costs.append([test.cost_of(decided).mean() for decided in accepted])
            differing.append([(decided != accepted[0]).mean() for decided in accepted[1:]])
    means = np.mean(costs, axis=0)
    return Resampled(float(means[0]), means[1:], np.mean(differing, axis=0))


def every_method(sample: Sample) -> dict[str, float]:
    """The cost on a held-out fifth of both baselines, and of each method with its default settings."""
    train, test = next(splits(sample, 5, 0))
    models = {method: train_card(train, resolve({"method": method})).model for method in CARD_METHODS}
    models["dipol"] = train_dipol(train, resolve({"method": "dipol"})).model
    return baselines(test) | {method: mean_cost(model, test) for method, model in models.items()}
