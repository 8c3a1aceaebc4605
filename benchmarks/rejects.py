"""What reject inference gains or loses against the truth, as a Markdown table.

    XLSCORE_REFERENCE=FOLDER python -m benchmarks.rejects [--sets hmeq] [--seeds 0 1 2]

Of each set, 15% of the loans teach an old score: a logistic regression on the ranks of the numeric columns. It
refuses the worst 30% of another 55%, whose outcomes are hidden. The last 30% are the test, refused or not. The old
lender either saw no more than the columns, or also had a noisy hint of the outcome, as an interview gives.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import xlscore
from benchmarks.datasets import DATA_SETS, DataSet

REFUSED = 0.3
HINTS = {"columns": 0.0, "columns and a hint": 0.7}
"""How far apart the good and the bad lie on the hint, in standard deviations."""
ODDS = (1, 2, 4)


def trial(data: DataSet, hint: float, seed: int) -> Iterator[tuple[str, tuple[float, float, float]]]:
    """For each card, on all test loans: its cost, its Gini, and its mean PD over the bad rate."""
    sample, frame, rng = data.sample(), pd.read_csv(data.path), np.random.default_rng(seed)
    assert len(frame) == len(sample)
    part = np.digitize(rng.random(len(frame)), [0.15, 0.7])
    ranks = frame[[p.name for p in sample.predictors]].select_dtypes("number").rank(pct=True).fillna(0.5)
    ranks["hint"] = rng.normal(hint * sample.is_good) if hint else 0.0
    old = (
        LogisticRegression(max_iter=1000)
        .fit(ranks[part == 0], sample.is_good[part == 0])
        .decision_function(ranks)
    )
    is_refused = old < np.quantile(old, REFUSED)
    known, refused = frame[(part == 1) & ~is_refused], frame[(part == 1) & is_refused]
    refused = refused[[name for predictor in sample.predictors for name in predictor.columns]]
    cards = {"All outcomes known": (frame[part == 1], {}), "Accepted only": (known, {})}
    cards |= {f"Inferred, odds × {odds}": (known, {"rejects": refused, "reject_odds": odds}) for odds in ODDS}
    test, applicants = sample.take(part == 2), frame[part == 2]
    for name, (table, options) in cards.items():
        card = xlscore.fit(table, **data.settings, **options)
        gini = 2 * roc_auc_score(test.is_good, card.risk_score(applicants)) - 1
        level = card.pd(applicants).mean() / test.mean(~test.is_good)
        yield name, (test.mean(test.cost_of(card.predict(applicants))), gini, level)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sets", nargs="+", default=["hmeq", "taiwan", "lending_club"], choices=DATA_SETS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Set | The old lender saw | Card | Cost ÷ that with all outcomes | Gini | Mean PD ÷ bad rate |")
    print("|---|---|---|---:|---:|---:|")
    for name in arguments.sets:
        for saw, hint in HINTS.items():
            results = defaultdict(list)
            for seed in arguments.seeds:
                for card, figures in trial(DATA_SETS[name], hint, seed):
                    results[card].append(figures)
            means = {card: np.mean(figures, axis=0) for card, figures in results.items()}
            for card, (cost, gini, level) in means.items():
                ratio = cost / means["All outcomes known"][0]
                print(f"| {name} | {saw} | {card} | {ratio:.3f} | {gini:.3f} | {level:.2f} |", flush=True)


if __name__ == "__main__":
    main()
