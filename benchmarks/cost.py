"""Held-out cost, Gini and calibration of xlscore's cards beside its peers', on the same folds, as Markdown tables.

    XLSCORE_REFERENCE=FOLDER python -m benchmarks.cost [--sets german hmeq] [--cards default free] [--first-seed 10]

Row i is in fold default_rng(seed).permutation(rows)[i] % 5. Everything, bins included, is refitted in each fold.
The peers' figures, in benchmarks/peers.py, are for the first seed 0.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import DATA_SETS, HEADLINE_SETS, DataSet
from benchmarks.peers import PEERS
from benchmarks.rules import breaches
from xlscore.arrays import Flags, Floats
from xlscore.sample.rows import fold_numbers
from xlscore.workflow.making.learning import Learning

FOLDS = 5
SMALL_TABLE = 2000
CARDS = {
    "default": {},
    "free": {"shape": "free"},
    **{method: {"method": method} for method in ("perceptron", "svm", "pocket")},
}


@dataclass(frozen=True)
class Figures:
    cost_ratio: float
    gini_gap: float
    calibration_gap: float
    characteristics: float
    bins: float
    breaches: int


def held_out(data: DataSet, card_name: str, first_seed: int) -> Figures:
    sample, options, peers = data.sample(), data.options(**CARDS[card_name]), PEERS[data.name]
    seeds = range(first_seed, first_seed + (3 if len(sample) < SMALL_TABLE else 1))
    cost, gaps, by_fold, found = 0.0, [], [], []
    for seed in seeds:
        pd, folds = np.zeros(len(sample)), fold_numbers(len(sample), FOLDS, seed)
        for fold in range(FOLDS):
            train, test = sample.take(folds != fold), sample.take(folds == fold)
            card = Learning()(train, options)
            cost += test.cost_of(card.predict(test.table)).sum() / len(sample) / len(seeds)
            pd[folds == fold] = card.pd(test.table)
            gini = 2 * roc_auc_score(test.is_good, card.risk_score(test.table)) - 1
            by_fold.append((gini, len(card.sections), card.bin_count))
            found += [] if card_name == "free" else breaches(card, train)
        gaps.append(calibration_gap(pd, ~sample.is_good))
    print(data.name, card_name, *found, sep="; ", file=sys.stderr)
    gini, characteristics, bins = np.mean(by_fold, axis=0)
    return Figures(
        cost / peers.least_cost, gini - peers.gini, np.mean(gaps), characteristics, bins, len(found)
    )


def calibration_gap(probability: Floats, is_bad: Flags) -> float:
    """The mean distance between the default probability and the bad rate, over tenths of the applicants."""
    tenths = np.array_split(np.argsort(probability, kind="stable"), 10)
    return float(np.mean([abs(probability[rows].mean() - is_bad[rows].mean()) for rows in tenths]))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join("|" + "|".join(cells) + "|" for cells in lines)


def tables(sets: Sequence[str], found: dict[str, list[Figures]]) -> Iterator[str]:
    by_set = (
        [name, *(f"{own[k].cost_ratio:.3f}, {own[k].gini_gap:+.3f}" for own in found.values())]
        for k, name in enumerate(sets)
    )
    yield table(["Cost ratio, Gini gap", *found], by_set)
    summaries = {
        "Cost ratio": lambda own: f"{np.exp(np.mean([np.log(x.cost_ratio) for x in own])):.4f}",
        "Worst cost ratio": lambda own: f"{max(x.cost_ratio for x in own):.3f}",
        "Gini gap": lambda own: f"{np.mean([x.gini_gap for x in own]):+.4f}",
        "Calibration gap": lambda own: f"{np.mean([x.calibration_gap for x in own]):.1%}",
        "Characteristics, bins": lambda own: "{:.0f}, {:.0f}".format(
            *np.median([(x.characteristics, x.bins) for x in own], axis=0)
        ),
        "Breaches": lambda own: str(sum(x.breaches for x in own)),
    }
    yield table(["", *found], ([name, *map(summary, found.values())] for name, summary in summaries.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=HEADLINE_SETS, default=HEADLINE_SETS)
    parser.add_argument("--cards", nargs="+", choices=list(CARDS), default=list(CARDS))
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    found = {
        card: [held_out(DATA_SETS[name], card, arguments.first_seed) for name in arguments.sets]
        for card in arguments.cards
    }
    print("\n\n".join(tables(arguments.sets, found)))


if __name__ == "__main__":
    main()
