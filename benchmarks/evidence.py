"""Whether the default card rests on evidence: how many unrelated columns get points, and how still the card holds.

python -m benchmarks.evidence unrelated
XLSCORE_REFERENCE=FOLDER python -m benchmarks.evidence stability [--sets german hmeq]
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import xlscore
from benchmarks.cost import table
from benchmarks.datasets import DATA_SETS, HEADLINE_SETS
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.workflow.making.learning import Learning

EFFECTS = (0.8, 0.6, 0.5, 0.4, 0.3)
UNRELATED = 30
DROPPED_SHARE = 0.01


def synthetic_loans(rows: int, seed: int, strength: float = 1.0) -> pd.DataFrame:
    """Five normal columns with linear effects; twenty unrelated numbers, and ten unrelated categories."""
    rng = np.random.default_rng([seed, rows])
    true = rng.normal(size=(rows, len(EFFECTS))).round(3)
    columns = {f"true {j}": values for j, values in enumerate(true.T)}
    for j in range(UNRELATED):
        is_number = j % 3 > 0
        values = rng.normal(size=rows).round(3) if is_number else rng.choice(list("ABCDE"), rows)
        columns[f"unrelated {j}"] = values
    log_odds = 2.4 + strength * true @ EFFECTS
    return pd.DataFrame(columns).assign(bad=(log_odds + rng.logistic(size=rows) < 0).astype(int))


def names_on_card(loans: pd.DataFrame) -> list[str]:
    """No names where xlscore refuses to make a card."""
    try:
        return [section.name for section in xlscore.fit(loans, label="bad", gain=1, loss=7).sections]
    except xlscore.InputError:
        return []


def unrelated_table(tables: int) -> str:
    lines = []
    for rows in (500, 2000, 20_000):
        cards = [names_on_card(synthetic_loans(rows, seed)) for seed in range(tables)]
        found = np.mean([sum(name.startswith("true") for name in names) for names in cards])
        unrelated = np.mean([sum(name.startswith("unrelated") for name in names) for names in cards])
        on_noise = sum(bool(names_on_card(synthetic_loans(rows, seed, 0.0))) for seed in range(tables))
        lines.append([f"{rows:,}", f"{found:.2f}", f"{unrelated:.2f}", f"{on_noise} of {tables}"])
    return table(["Rows", "True columns, of 5", "Unrelated, of 30", "Cards when all are unrelated"], lines)


@dataclass(frozen=True)
class Movement:
    changed: float
    """The mean share of the decisions that change."""
    cutoff: float
    """The furthest that the cut-off moves, in points."""


def movement(sample: Sample, options: Options, draws: int) -> Movement:
    """Between the card of all rows, and cards of all but a random hundredth. Every row is decided by both."""
    card = Learning()(sample, options)
    accepted, changed, moves = card.predict(sample.table), [], []
    for draw in range(draws):
        order = np.random.default_rng(draw).permutation(len(sample))
        other = Learning()(sample.take(order >= DROPPED_SHARE * len(sample)), options)
        changed.append(np.mean(other.predict(sample.table) != accepted))
        moves.append(abs(other.cutoff - card.cutoff))
    return Movement(float(np.mean(changed)), max(moves))


def stability_table(sets: Sequence[str], draws: int) -> str:
    found = {name: movement(DATA_SETS[name].sample(), DATA_SETS[name].options(), draws) for name in sets}
    found["Mean; furthest"] = Movement(
        float(np.mean([own.changed for own in found.values()])), max(own.cutoff for own in found.values())
    )
    lines = ([name, f"{own.changed:.2%}", f"{own.cutoff:g}"] for name, own in found.items())
    return table(["", "Decisions changed", "Cut-off moves by"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["unrelated", "stability"])
    parser.add_argument("--sets", nargs="+", choices=HEADLINE_SETS, default=HEADLINE_SETS)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    if arguments.what == "unrelated":
        print(unrelated_table(arguments.repeats))
    else:
        print(stability_table(arguments.sets, arguments.repeats))


if __name__ == "__main__":
    main()
