"""Prints the tables of docs/benchmarks.md and draws its plots: ``python -m benchmarks.papers``."""

import argparse
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.datasets import DATA_SETS
from benchmarks.papers import artificial, credit, plots, pocket_svm
from benchmarks.papers.artificial import angle, height
from xlscore.arrays import Floats

SEEDS, REPEATS, SPLITS = 20, 10, 100
Rows = Iterator[Sequence[str]]


def plane_rows(images: Path) -> Rows:
    apart, overlaps, fours = (
        [experiment(seed) for seed in range(SEEDS)]
        for experiment in (artificial.separable, artificial.overlapping, artificial.four_clusters)
    )
    plots.plane_experiments(images / "papers-plane.png", apart[0], overlaps[0], fours[0])
    yield "Experiment", "Paper", "xlscore"
    yield "Separable: errors", "none", f"{sum(run.errors for run in apart)} in {SEEDS} runs"
    inside = sum(run.inside_margins for run in apart)
    yield "Separable: points inside the margins", "none", f"{inside} in {SEEDS} runs"
    for name, theirs, lines in (
        ("no costs", "close to the x₁ axis", [run.no_costs for run in overlaps]),
        ("class costs", "parallel, shifted", [run.class_costs for run in overlaps]),
        ("example costs", "rotated", [run.example_costs for run in overlaps]),
    ):
        turn, shift = np.mean([(angle(line), height(line)) for line in lines], axis=0)
        yield f"Overlapping, {name}", theirs, f"turned {turn:z.1f}°, shifted {shift:z.2f}"
    for name, lines in zip(("optimum", "perceptron's line"), artificial.lines_by_margin(0), strict=True):
        moved = np.ptp([(angle(line), height(line)) for line in lines], axis=0).max()
        theirs = "the same" if name == "optimum" else "similar"
        yield f"The {name}, for ε from 0.01 to 100", theirs, f"the same to {_places(moved)} decimals"
    chosen = sum(run.no_costs.counts == (2, 2) for run in fours)
    yield "Four clusters: two per class", "by design", f"chosen in {chosen} of {SEEDS} runs"
    error, line_error, left, right = np.mean(
        [(run.error, run.line_error, run.growth(-1), run.growth(1)) for run in fours], axis=0
    )
    yield (
        "Four clusters: error on fresh points",
        "not given",
        f"{error:.1%} (least possible {artificial.least_error():.1%}; one line {line_error:.0%})",
    )
    yield "Four clusters: left region, with costs", "a little smaller", f"{left:+.0%} in area"
    yield "Four clusters: right region, with costs", "a little larger", f"{right:+.0%} in area"


def _places(difference: float) -> int:
    return min(10, math.floor(-math.log10(difference + 1e-99)))


def german_rows() -> Rows:
    sample = DATA_SETS["german_numeric"].sample()
    bad, good = credit.class_means(sample)
    yield "German Credit", "Paper", "xlscore"
    yield "Attributes, with sex, marital status, age and foreign worker", "24", str(credit.attributes(sample))
    yield "Mean cost of a good and of a bad customer", "6.27, 29.51", f"{good:.2f}, {bad:.2f}"
    runs = [credit.german_dipol(sample, REPEATS, with_matrix=with_matrix) for with_matrix in (False, True)]
    for name, theirs, run in zip(("example costs", "the cost matrix"), ("3.67", "3.98"), runs, strict=True):
        spread = f"{run.costs.min():.2f} to {run.costs.max():.2f}"
        yield f"DIPOL with {name}", theirs, f"{run.costs.mean():.2f} (repeats: {spread})"
    wins = (runs[0].costs < runs[1].costs).sum()
    yield "Example costs beat the matrix", "yes", f"in {wins} of {REPEATS} repeats"
    chosen = runs[0].clusters + runs[1].clusters
    yield "One cluster per class is chosen", "not given", f"in {chosen[1, 1]} of {chosen.total()} folds"
    for name, cost in credit.baselines(sample).items():
        yield name.capitalize(), "not given", f"{cost:.2f}"


def resampling_rows(images: Path) -> Rows:
    found = credit.resampling(DATA_SETS["german_numeric"].sample(), REPEATS)
    plots.resampling(images / "papers-resampling.png", found)
    yield "Draws per row", *(f"{factor:g}" for factor in credit.FACTORS), "Weighted"
    yield "Held-out cost", *(f"{cost:.2f}" for cost in (*found.costs, found.weighted))
    yield "Decisions that differ from weighting", *(f"{share:.1%}" for share in found.disagreement), ""


def negative_cost_rows() -> Rows:
    sample = DATA_SETS["lending_club"].sample()
    costs = credit.every_method(sample)
    yield f"LendingClub, {(sample.cost < 0).sum():,} negative costs", *costs
    yield "Held-out cost", *(f"{cost:,.0f}" for cost in costs.values())


def pocket_rows(images: Path) -> Rows:
    samples = {"German Credit": pocket_svm.german_credit(), "Synthetic table": pocket_svm.synthetic_table()}
    found = {name: pocket_svm.repeated(sample, SPLITS) for name, sample in samples.items()}
    plots.pocket_and_svm(images / "papers-pocket-svm.png", found)
    runs = found.values()
    yield "200 rows to learn from, 200 to test", "Paper", *found
    yield "Splits that are separable", "1 of 1", *(f"{run.separable} of {SPLITS}" for run in runs)
    yield "Training error: pocket", "0%", *(_rate(run.training[:, 0]) for run in runs)
    at_30 = 1 + pocket_svm.CS.index(30)
    yield "Training error: SVM, C = 30", "0.5%", *(_rate(run.training[:, at_30]) for run in runs)
    yield "Test error: pocket", "22%", *(_rate(run.pocket) for run in runs)
    yield (
        "Test error: SVM, hard margin, where separable",
        "20.5%",
        *(_rate(run.svm(math.inf)) for run in runs),
    )
    for c in 30, 1, 0.1:
        yield f"Test error: SVM, C = {c}", "not given", *(_rate(run.svm(c)) for run in runs)
    yield (
        "Test error: pocket minus hard margin",
        "1.5%",
        *(_rate(r.pocket - r.svm(math.inf)) for r in runs),
    )
    yield "Test error: accept all", *[f"{pocket_svm.ACCEPT_ALL:.0%}"] * 3


def _rate(rates: Floats) -> str:
    """The mean and the standard deviation over the splits that have a figure."""
    rates = rates[np.isfinite(rates)]
    return f"{rates.mean():.1%} ± {rates.std():.1%}" if len(rates) else "none"


def print_table(rows: Iterable[Sequence[str]]) -> None:
    for number, row in enumerate(rows):
        print("|", " | ".join(row), "|", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    default = Path(__file__).parents[2] / "docs" / "images"
    parser.add_argument("--images", type=Path, default=default, help="folder for the plots (docs/images)")
    images = parser.parse_args().images
    images.mkdir(parents=True, exist_ok=True)
    sys.stdout.reconfigure(encoding="utf-8")

    print_table(pocket_rows(images))
    print_table(plane_rows(images))
    if not os.environ.get("XLSCORE_REFERENCE"):
        sys.exit(
            "For the rest, set XLSCORE_REFERENCE to a folder with data/{german_numeric,lending_club}.csv."
        )
    print_table(german_rows())
    print_table(resampling_rows(images))
    print_table(negative_cost_rows())


if __name__ == "__main__":
    main()
