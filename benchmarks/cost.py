"""Held-out cost per applicant of xlscore's cards beside its peers', on the same folds, as Markdown tables.

    XLSCORE_REFERENCE=FOLDER python -m benchmarks.cost [--sets german hmeq] [--seeds 3 4 5] [--methods bayes]

Row i is in fold default_rng(seed).permutation(rows)[i] % 5. Everything, bins included, is refitted in each fold.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from empulse.models import CSLogitClassifier
from optbinning import BinningProcess
from sklearn.linear_model import LogisticRegression

from benchmarks.datasets import DATA_SETS, HEADLINE_SETS, DataSet
from xlscore.arrays import Flags, Floats
from xlscore.options import CARD_METHODS
from xlscore.sample.rows import fold_numbers
from xlscore.sample.sample import Sample
from xlscore.training.card import train_card
from xlscore.training.scale.cutoff import best_cutoff

FOLDS = 5
SMALL_TABLE = 2000
BASELINES = ("Accept all", "Reject all")

Figures = dict[str, float]


def peers(frame: pd.DataFrame, is_held: Flags, train: Sample, test: Sample) -> Iterator[tuple[str, Flags]]:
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


def held_out(data: DataSet, methods: Sequence[str], seeds: Sequence[int] | None) -> tuple[Figures, Figures]:
    """Each rule's cost per applicant, and the calibration gap of each of our methods."""
    sample = data.sample()
    frame = pd.read_csv(data.path)[[name for predictor in sample.predictors for name in predictor.columns]]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))
    seeds = seeds or ([0, 1, 2] if len(sample) < SMALL_TABLE else [0])
    costs: Figures = defaultdict(float)
    gaps: Figures = defaultdict(float)
    for seed in seeds:
        print(f"{data.name}, seed {seed}", file=sys.stderr)
        pds: dict[str, Floats] = defaultdict(lambda: np.zeros(len(sample)))
        for fold in range(FOLDS):
            is_held = fold_numbers(len(sample), FOLDS, seed) == fold
            train, test = sample.take(~is_held), sample.take(is_held)
            everyone = np.ones(len(test), dtype=bool)
            decisions = [
                *zip(BASELINES, (everyone, ~everyone), strict=True),
                *peers(frame, is_held, train, test),
            ]
            for method in methods:
                card, rule = train_card(train, data.options(method=method)).model, f"xlscore `{method}`"
                decisions.append((rule, card.predict(test.table)))
                pds[rule][is_held] = card.apply(test.table).pd
            for rule, accepted in decisions:
                costs[rule] += test.cost_of(accepted).sum() / len(sample) / len(seeds)
        for rule, found in pds.items():
            gaps[rule] += calibration_gap(found, ~sample.is_good) / len(seeds)
    return dict(costs), dict(gaps)


def calibration_gap(probability: Floats, is_bad: Flags) -> float:
    """The mean distance between the default probability and the bad rate, over tenths of the applicants."""
    tenths = np.array_split(np.argsort(probability, kind="stable"), 10)
    return float(np.mean([abs(probability[rows].mean() - is_bad[rows].mean()) for rows in tenths]))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def tables(costs: dict[str, Figures], gaps: dict[str, Figures]) -> Iterator[str]:
    """The costs with the best peer's in bold, ours as ratios to it, and our calibration."""
    rules, own = list(max(costs.values(), key=len)), list(next(iter(gaps.values())))
    best = {
        name: min(cost for rule, cost in by_rule.items() if rule not in (*BASELINES, *own))
        for name, by_rule in costs.items()
    }

    def figure(name: str, rule: str) -> str:
        if (cost := costs[name].get(rule)) is None:
            return ""
        text = f"{cost:,.{max(0, 4 - len(str(int(cost))))}f}"
        return f"**{text}**" if cost == best[name] else text

    def ratios(rule: str) -> list[str]:
        each = [costs[name][rule] / best[name] for name in costs]
        return [rule, *(f"{ratio:.3f}" for ratio in each), f"**{np.exp(np.log(each).mean()):.3f}**"]

    yield table(
        ["Held-out cost", *costs], ([rule, *(figure(name, rule) for name in costs)] for rule in rules)
    )
    yield table(["Ratio to the best peer", *costs, "Geometric mean"], map(ratios, own))
    yield table(
        ["Calibration gap", *gaps], ([rule, *(f"{gap[rule]:.1%}" for gap in gaps.values())] for rule in own)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=list(DATA_SETS), default=HEADLINE_SETS)
    parser.add_argument("--seeds", nargs="+", type=int, help="default: 0, or 0 1 2 under 2,000 rows")
    parser.add_argument("--methods", nargs="+", choices=CARD_METHODS, default=CARD_METHODS)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="optbinning|empulse|sklearn")
    costs, gaps = {}, {}
    for name in arguments.sets:
        costs[name], gaps[name] = held_out(DATA_SETS[name], arguments.methods, arguments.seeds)
    print("\n\n".join(tables(costs, gaps)))


if __name__ == "__main__":
    main()
