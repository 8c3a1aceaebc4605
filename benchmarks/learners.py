"""Times the SVM and the cost perceptron beside scikit-learn's, on synthetic tables.

    python benchmarks/learners.py [--cpu]

`--cpu` reads the process's CPU time in place of the clock, for a machine that is busy.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier
from sklearn.svm import SVC, LinearSVC

from xlscore.arrays import Flags, Floats
from xlscore.estimators import LinearSVM
from xlscore.learn.inputs import Codes
from xlscore.learn.perceptron import perceptron

Clock = Callable[[], float]
Timing = tuple[str, str, float, float]
"""The work, the peer, our seconds and the peer's."""

COLUMNS = 100


@dataclass(frozen=True)
class Loans:
    name: str
    codes: Codes
    is_good: Flags
    cost: Floats

    def one_hot(self) -> Any:
        rows, width = self.codes.bins.shape
        entries = np.ones(rows * width), self.codes.bins.ravel(), width * np.arange(rows + 1)
        return sparse.csr_matrix(entries, shape=(rows, COLUMNS))

    def objective(self, fitted: Any) -> float:
        """The SVM's, at C = 1."""
        weights = (fitted.coef_.toarray() if sparse.issparse(fitted.coef_) else fitted.coef_)[0]
        margins = np.where(self.is_good, 1, -1) * (self.one_hot() @ weights + fitted.intercept_[0])
        return float(weights @ weights / 2 + self.cost @ np.maximum(0, 1 - margins))


def even(rows: int) -> Loans:
    """20 independent characteristics of 5 equally full bins; a bad loan costs three times a good one."""
    random = np.random.default_rng(0)
    bins = random.integers(0, 5, (rows, 20)) + 5 * np.arange(20)
    is_good = random.normal(0, 0.4, COLUMNS)[bins].sum(axis=1) + random.logistic(size=rows)
    is_good = is_good > np.quantile(is_good, 0.25)
    cost = random.uniform(0.5, 1.5, rows) * np.where(is_good, 1, 3)
    return Loans("20 even characteristics", _codes(bins), is_good, cost / cost.mean())


def skewed(rows: int) -> Loans:
    """10 correlated characteristics of 10 ever emptier bins; few bad loans, and costs with a heavy tail."""
    random = np.random.default_rng(1)
    hidden = 0.6 * random.normal(size=(rows, 1)) + 0.8 * random.normal(size=(rows, 10))
    bins = np.digitize(hidden, np.linspace(-0.5, 2.7, 9)) + 10 * np.arange(10)
    risk = hidden @ random.uniform(-0.1, 0.4, 10) + random.logistic(size=rows)
    is_good = risk < np.quantile(risk, 0.9)
    cost = random.lognormal(size=rows) * np.where(is_good, 1, 6)
    return Loans("10 skewed characteristics", _codes(bins), is_good, cost / cost.mean())


def _codes(bins: Any) -> Codes:
    return Codes(bins.astype(np.uint16), np.arange(0, COLUMNS + 1, COLUMNS // bins.shape[1]))


def _seconds(work: Callable[[], Any], clock: Clock) -> float:
    """The best of five runs, or of as many as start within two seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def _svm_timings(loans: Loans, peer: Any, peer_name: str, clock: Clock) -> Iterator[Timing]:
    for layout, inputs in ("sparse", loans.one_hot()), ("dense", loans.one_hot().toarray()):
        ours = LinearSVM(C=1).fit(inputs, loans.is_good, loans.cost)
        seconds = [_seconds(partial(m.fit, inputs, loans.is_good, loans.cost), clock) for m in (ours, peer)]
        if loans.objective(ours) > loans.objective(peer) * (1 + 1e-8):
            raise RuntimeError(f"{peer_name} reached a lower objective on {loans.name}")
        yield (
            f"LinearSVM, {len(loans.cost):,} rows, {loans.name}, {layout}",
            peer_name,
            seconds[0],
            seconds[1],
        )


def _perceptron_timing(loans: Loans, clock: Clock) -> Timing:
    """The peer is timed on the layout that suits it better."""
    ours = partial(perceptron, loans.codes, loans.is_good, loans.cost, epochs=20)
    ours()
    peer = SGDClassifier(max_iter=20, tol=None, random_state=0)
    layouts = loans.one_hot(), loans.one_hot().toarray()
    theirs = min(
        _seconds(partial(peer.fit, X, loans.is_good, sample_weight=loans.cost), clock) for X in layouts
    )
    work = f"Cost perceptron, 20 epochs, {len(loans.cost):,} rows, {loans.name}"
    return work, "SGDClassifier", _seconds(ours, clock), theirs


def measure(clock: Clock = time.perf_counter) -> list[Timing]:
    timings: list[Timing] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for make in even, skewed:
            timings += _svm_timings(
                make(100_000), LinearSVC(loss="hinge", random_state=0), "LinearSVC", clock
            )
        for make in even, skewed:
            timings += _svm_timings(make(10_000), SVC(kernel="linear"), "SVC", clock)
    return timings + [_perceptron_timing(make(100_000), clock) for make in (even, skewed)]


if __name__ == "__main__":
    for work, peer, ours, theirs in measure(time.process_time if "--cpu" in sys.argv else time.perf_counter):
        print(f"{work:<70}{ours:7.3f} s   {peer:<14}{theirs:7.3f} s {theirs / ours:7.1f}×")
