"""Held-out cost per applicant of xlscore's cards beside its peers', on the same folds, as a Markdown table.

    XLSCORE_REFERENCE=FOLDER python benchmarks/cost.py [--sets german hmeq] [--seeds 3 4 5] [--methods bayes]

Row i is in fold default_rng(seed).permutation(rows)[i] % 5. Everything, bins included, is refitted in each fold.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from datasets import DATA_SETS, HEADLINE_SETS, DataSet
from empulse.models import CSLogitClassifier
from optbinning import BinningProcess
from sklearn.linear_model import LogisticRegression

from xlscore.arrays import Flags
from xlscore.options import CARD_METHODS
from xlscore.sample.sample import Sample, fold_numbers
from xlscore.training.card import train_card
from xlscore.training.cutoff import best_cutoff

FOLDS = 5
SMALL_TABLE = 2000
BASELINES = ("Accept all", "Reject all")

Decisions = Iterator[tuple[str, Flags]]


def peers(frame: pd.DataFrame, is_held: Flags, train: Sample, test: Sample) -> Decisions:
    """Whom each peer accepts. All of them work on the weights of evidence of optbinning's bins."""
    names = list(frame.columns)
    empirical = {name: {"metric_missing": "empirical"} for name in names}
    binning = BinningProcess(names, binning_transform_params=empirical)
    inputs = binning.fit_transform(frame[~is_held], ~train.is_good * 1).to_numpy()
    held = binning.transform(frame[is_held]).to_numpy()

    plain = LogisticRegression(max_iter=1000).fit(inputs, train.is_good)
    cutoff = best_cutoff(plain.decision_function(inputs), train.is_good, train.cost)
    yield "optbinning, best cut-off", plain.decision_function(held) > cutoff

    is_good, cost = train.is_good ^ (train.cost < 0), np.abs(train.cost) / np.abs(train.cost).mean()
    weighted = LogisticRegression(max_iter=1000).fit(inputs, is_good, sample_weight=cost)
    yield "optbinning, cost-weighted", weighted.predict(held)

    if test.gain is not None:
        good = plain.predict_proba(held)[:, 1]
        yield "optbinning, against each loan's gain and loss", good * test.gain > (1 - good) * test.loss

    cost = np.abs(train.cost)
    sensitive = CSLogitClassifier(C=100).fit(
        inputs, ~is_good * 1, fp_cost=cost * is_good, fn_cost=cost * ~is_good
    )
    yield "empulse on optbinning's bins", sensitive.predict(held) == 0


def ours(data: DataSet, methods: Sequence[str], train: Sample, test: Sample) -> Decisions:
    for method in methods:
        yield f"xlscore `{method}`", train_card(train, data.options(method=method)).model.predict(test.table)


def held_out_costs(data: DataSet, methods: Sequence[str], seeds: Sequence[int] | None) -> dict[str, float]:
    sample = data.sample()
    frame = pd.read_csv(data.path)[[name for predictor in sample.predictors for name in predictor.columns]]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))
    seeds = seeds or ([0, 1, 2] if len(sample) < SMALL_TABLE else [0])
    costs: dict[str, float] = defaultdict(float)
    for seed in seeds:
        print(f"{data.name}, seed {seed}", file=sys.stderr)
        for fold in range(FOLDS):
            is_held = fold_numbers(len(sample), FOLDS, seed) == fold
            train, test = sample.take(~is_held), sample.take(is_held)
            everyone = np.ones(len(test), dtype=bool)
            for rule, accepted in (
                *zip(BASELINES, (everyone, ~everyone), strict=True),
                *peers(frame, is_held, train, test),
                *ours(data, methods, train, test),
            ):
                costs[rule] += test.cost_of(accepted).sum() / len(sample) / len(seeds)
    return dict(costs)


def markdown(costs: dict[str, dict[str, float]]) -> Iterator[str]:
    """The costs with the best peer's in bold, and then ours as ratios to it."""

    def line(*cells: str) -> str:
        return "| " + " | ".join(cells) + " |"

    def figure(name: str, rule: str) -> str:
        if (cost := costs[name].get(rule)) is None:
            return ""
        text = f"{cost:,.{max(0, 4 - len(str(int(cost))))}f}"
        return f"**{text}**" if cost == best[name] else text

    rules = list(max(costs.values(), key=len))
    own = [rule for rule in rules if rule.startswith("xlscore")]
    best = {
        name: min(cost for rule, cost in by_rule.items() if rule not in (*BASELINES, *own))
        for name, by_rule in costs.items()
    }
    yield line("Held-out cost", *costs)
    yield line("---", *["--:"] * len(costs))
    yield from (line(rule, *(figure(name, rule) for name in costs)) for rule in rules)
    yield ""
    yield line("Ratio to the best peer", *costs, "Geometric mean")
    yield line("---", *["--:"] * (len(costs) + 1))
    for rule in own:
        ratios = [costs[name][rule] / best[name] for name in costs]
        yield line(rule, *(f"{ratio:.3f}" for ratio in ratios), f"**{np.exp(np.log(ratios).mean()):.3f}**")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=list(DATA_SETS), default=HEADLINE_SETS)
    parser.add_argument("--seeds", nargs="+", type=int, help="default: 0, or 0 1 2 under 2,000 rows")
    parser.add_argument("--methods", nargs="+", choices=CARD_METHODS, default=CARD_METHODS)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="optbinning|empulse|sklearn")
    costs = {
        name: held_out_costs(DATA_SETS[name], arguments.methods, arguments.seeds) for name in arguments.sets
    }
    print("\n".join(markdown(costs)))


if __name__ == "__main__":
    main()
