"""How often the bootstrap interval on a bin's points holds the truth: ``python -m benchmarks.intervals``.

The loans are synthetic, with additive log-odds. A bin's true points are the mean of its characteristic's term over a
large population in that bin, on the card's scale and about the card's mean.
"""

import math
import sys

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.scorecard import Scorecard
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit

PDO, REFITS = 20, 30


def population(size: int, seed: int) -> tuple[dict[str, list[object]], dict[str, Floats]]:
    """The table, and each characteristic's term in the log-odds of being good."""
    rng = np.random.default_rng(seed)
    income, usage, years = (
        rng.lognormal(8, 0.5, size).round(),
        rng.random(size).round(2),
        rng.integers(0, 25, size),
    )
    home, enquiries = rng.integers(0, 4, size), rng.poisson(1.2, size)
    terms = {
        "income": 1.1 * (np.log(income) - 8),
        "usage": -1.8 * usage**2,
        "years": 0.8 * np.tanh(years / 6),
        "home": np.array([0.4, 0.1, -0.2, -0.4])[home],
        "enquiries": -0.25 * enquiries,
    }
    is_good = rng.random(size) < 1 / (1 + np.exp(-1.9 - sum(terms.values())))
    columns = {
        "income": income,
        "usage": usage,
        "years": years,
        "home": np.array(["own", "mortgage", "rent", "other"])[home],
        "enquiries": enquiries,
        "noise": rng.random(size).round(2),
        "class": np.where(is_good, "good", "bad"),
    }
    return {name: values.tolist() for name, values in columns.items()}, terms


def covered(card: Scorecard, everyone: dict[str, list[object]], terms: dict[str, Floats]) -> list[bool]:
    hits = []
    for section, codes in zip(card.sections, card.bins(everyone).T, strict=True):
        assert section.low and section.high
        term, size = terms.get(section.name, 0.0 * codes), len(section.points)
        truth = (
            np.bincount(codes, term, size) / np.bincount(codes, minlength=size).clip(1) * PDO / math.log(2)
        )
        truth += np.average(section.points - truth, weights=section.accounts)
        hits += [section.low[k] <= truth[k] <= section.high[k] for k in np.flatnonzero(section.accounts)]
    return hits


def main(tables: int = 10) -> None:
    everyone, terms = population(100_000, seed=10_000)
    for rows in (1_000, 5_000):
        hits = []
        for seed in range(tables):
            card = fit(open_book(population(rows, seed)[0]), {"bootstrap": REFITS, "pdo": PDO}).model
            assert isinstance(card, Scorecard)
            hits += covered(card, everyone, terms)
        print(f"{rows:,} loans: 90% intervals hold {np.mean(hits):.1%} of {len(hits):,} bins", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
