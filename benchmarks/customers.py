"""How often the held-out 90% intervals hold the truth when customers have several loans, as a Markdown table.

    python -m benchmarks.customers [--runs 100] [--shared 1 0.5 0]

The loans are synthetic: 600 customers with five true and two unrelated columns, and five loans each. The truth is
what the fitted card achieves on 20,000 new customers. "By loans" is the same card and the same held-out scores, with
intervals that take each loan for another customer. --shared is the chance that a loan takes its customer's outcome,
rather than one of its own at the same PD.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from xlscore.evaluate.holdout import HeldOut, on_test_table
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.inputs.loading import read_job

CUSTOMERS, LOANS_EACH, CONFIDENCE = 600, 5, 0.9
EFFECTS = np.array([0.8, 0.6, 0.5, 0.4, 0.3, 0, 0])
OPTIONS = {"label": "bad", "gain": 1, "loss": 7, "confidence": CONFIDENCE}


def book(customers: int, loans_each: int, shared: float, rng: np.random.Generator) -> pd.DataFrame:
    answers = rng.normal(size=(customers, len(EFFECTS))).round(3)
    customer = np.repeat(np.arange(customers), loans_each)
    luck = np.where(
        rng.random(len(customer)) < shared, rng.random(customers)[customer], rng.random(len(customer))
    )
    return (
        pd.DataFrame(answers[customer])
        .add_prefix("x")
        .assign(
            customer_id=100_001 + customer,
            amount=rng.lognormal(9, 0.5, len(customer)).round(-1),
            bad=(luck < 1 / (1 + np.exp(2 + answers[customer] @ EFFECTS))).astype(int),
        )
    )


def covers(held_out: HeldOut, truth: HeldOut) -> tuple[bool, bool]:
    """Whether the intervals of the Gini and of the cost per applicant hold the true ones."""
    assert held_out.ranking and truth.ranking
    gini, figures = held_out.ranking.gini(CONFIDENCE), held_out.figures
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * figures.standard_error
    return (
        gini.low <= truth.ranking.gini_value() <= gini.high,
        abs(figures.mean_cost - truth.figures.mean_cost) <= reach,
    )


def trials(shared: float, runs: int) -> Iterator[tuple[bool, ...]]:
    rng = np.random.default_rng(0)
    new = read_job(open_book(book(20_000, 1, shared, rng)), OPTIONS).reading.sample
    for _ in range(runs):
        fitted = fit(open_book(book(CUSTOMERS, LOANS_EACH, shared, rng)), OPTIONS)
        held_out, truth = fitted.validation.held_out, on_test_table(fitted.model, new)
        by_loans = replace(held_out, sample=replace(held_out.sample, family=None))
        yield (*covers(held_out, truth), *covers(by_loans, truth))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--shared", nargs="+", type=float, default=[1, 0.5, 0])
    arguments = parser.parse_args()
    print("|Loans that share the outcome|Gini|Cost|Gini, by loans|Cost, by loans|\n|--:|--:|--:|--:|--:|")
    for shared in arguments.shared:
        coverage = np.mean(list(trials(shared, arguments.runs)), axis=0)
        print("|" + "|".join(f"{share:.0%}" for share in (shared, *coverage)) + "|", flush=True)


if __name__ == "__main__":
    main()
