"""Times xlscore beside its peers, in one run: ``python -m benchmarks.speed [PART ...]``.

The parts are learners, process, function and growth. Run it on a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import xlscore
from benchmarks import learners, peer_route
from benchmarks.datasets import DATA_SETS
from benchmarks.learners import Timing
from xlscore.excel.functions import COSTSCORE
from xlscore.options import CARD_METHODS
from xlscore.report.card.grid import card_grid

GERMAN = Path(__file__).parents[1] / "workbooks" / "german_credit.xlsx"
FIT = [sys.executable, "-m", "xlscore", "fit"]
PEER = [sys.executable, peer_route.__file__]

# A process's peak memory counts that of its parent when it started, so a small parent starts it.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def synthetic(rows: int) -> pd.DataFrame:
    """16 numeric and 4 text characteristics, a cost and an outcome."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(rows, 20))
    is_bad = hidden @ rng.uniform(-0.5, 0.5, 20) + rng.logistic(size=rows) > 2
    table = pd.DataFrame(np.exp(hidden[:, :16] + 3).round(2), columns=[f"x{k}" for k in range(16)])
    for k in range(16, 20):
        table[f"x{k}"] = np.array(["low", "fair", "mid", "high", "top"])[
            np.digitize(hidden[:, k], [-1, -0.3, 0.3, 1])
        ]
    cost = (rng.lognormal(size=rows) * np.where(is_bad, 500, 100)).round(2)
    return table.assign(cost=cost, outcome=np.where(is_bad, "bad", "good"))


def side_by_side(
    ours: Callable[[], object], peer: Callable[[], object], repeats: int = 5
) -> tuple[float, float]:
    """The medians of runs in turn, after one run of each that fills the caches."""
    times = np.zeros((repeats + 1, 2))
    for repeat in range(repeats + 1):
        for side, work in enumerate((ours, peer)):
            start = time.perf_counter()
            work()
            times[repeat, side] = time.perf_counter() - start
    ours_seconds, peer_seconds = np.median(times[1:], axis=0)
    return ours_seconds, peer_seconds


def command(*arguments: object) -> Callable[[], object]:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True, env=environment)


def process_timings(folder: Path) -> Iterator[Timing]:
    gmsc, out, label = folder / "gmsc.xlsx", folder / "out.xlsx", "SeriousDlqin2yrs"
    pd.read_csv(DATA_SETS["gmsc"].path).to_excel(gmsc, index=False, engine="xlsxwriter")
    peer = "pandas, optbinning, XlsxWriter"
    ours = command(*FIT, gmsc, "--label", label, "--cost", "cost", "-o", out)
    yield (
        "`xlscore fit` on gmsc as xlsx",
        peer,
        *side_by_side(ours, command(*PEER, "workbook", gmsc, folder / "peer.xlsx", label, 1, "id", "cost")),
    )
    cost = "amount * (0.75 * is_bad + 0.1 * duration / 12 * (1 - is_bad))"
    theirs = command(*PEER, "workbook", GERMAN, folder / "peer.xlsx", "class", "bad", "loan", cost)
    yield (
        "`xlscore fit workbooks/german_credit.xlsx`",
        peer,
        *side_by_side(command(*FIT, GERMAN, "-o", folder / "german.xlsx"), theirs),
    )


def function_timings() -> Iterator[Timing]:
    """COSTSCORE starts from cells, as Excel passes them. The peer is timed from those, and from its own frame."""
    table = synthetic(100_000)
    learned, applicants = table[:20_000], table.drop(columns=["cost", "outcome"])
    card = card_grid(xlscore.fit(learned, cost="cost"))
    peer = peer_route.fit(applicants[:20_000], learned["outcome"] == "bad")
    cells = [list(applicants.columns), *applicants.to_numpy().tolist()]
    work = "`COSTSCORE`, 100,000 × 20 cells"
    for source, score in (
        ("the same cells", lambda: peer.score(pd.DataFrame(cells[1:], columns=cells[0]))),
        ("a ready data frame", lambda: peer.score(applicants)),
    ):
        yield (
            work,
            f"optbinning's `score` from {source}",
            *side_by_side(lambda: COSTSCORE(cells, card), score),
        )


def print_growth(folder: Path) -> None:
    tables = {"gmsc": [DATA_SETS["gmsc"].path, "--label", "SeriousDlqin2yrs"]}
    for rows in (100_000, 1_000_000):
        synthetic(rows).to_csv(path := folder / f"{rows}.csv", index=False)
        tables[f"{rows:,} × 20"] = [path]
    print(f"\n| `xlscore fit`, whole process | {' | '.join(tables)} |\n|---|---|---|---|")
    for method in CARD_METHODS:
        cells = []
        for table in tables.values():
            arguments = [*FIT, *table, "--cost", "cost", "--method", method, "-o", folder / "out.xlsx"]
            (folder / "out.xlsx").unlink(missing_ok=True)
            start = time.perf_counter()
            peak = subprocess.check_output([sys.executable, "-c", _PEAK, *map(str, arguments)])
            cells.append(f"{time.perf_counter() - start:.1f} s, {int(peak) / 1e6:,.0f} MB")
        print(f"| `{method}` | {' | '.join(cells)} |", flush=True)


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timings = {
            "learners": learners.measure,
            "process": lambda: process_timings(folder),
            "function": function_timings,
        }
        print("| Work | Beside | Ours, s | Theirs, s | Times as fast |\n|---|---|---|---|---|")
        for part in (part for part in timings if part in parts):
            for work, peer, ours, theirs in timings[part]():
                print(f"| {work} | {peer} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f} |", flush=True)
        if "growth" in parts:
            print_growth(folder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["learners", "process", "function", "growth"])
