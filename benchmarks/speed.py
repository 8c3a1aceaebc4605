"""Times xlscore beside its peers, in one run. Run it on a quiet machine.

    XLSCORE_REFERENCE=FOLDER python -m benchmarks.speed [--repeats 1] [PART ...]

small, gmsc   Whole processes from workbook to workbook: a fit, and a refit of its result after one edit.
wide          Whole processes on a CSV file of 100,000 x 200. The peer keeps its 15 characteristics of highest IV.
apply         One applicant, in a process that holds the card already.

Those are run by default, and these only if they are named:

learners      The SVM and the perceptron beside scikit-learn's.
function      The worksheet function on 100,000 rows of cells.
growth        Each method's time and memory on 100,000 rows, and on ten times as many.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import xlscore
from benchmarks import learners, peer_route
from benchmarks.datasets import DATA_SETS
from benchmarks.learners import Timing
from benchmarks.wide import wide_table
from xlscore.excel.functions import COSTSCORE
from xlscore.options import CARD_METHODS
from xlscore.report.card.grid import card_grid

GERMAN = Path(__file__).parents[1] / "workbooks" / "german_credit.xlsx"
XLSCORE = [sys.executable, "-m", "xlscore"]
FIT = [*XLSCORE, "fit"]
PEER = [sys.executable, peer_route.__file__]
ROUTE = "pandas with optbinning"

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
    ours: Callable[[], object], peer: Callable[[], object], repeats: int = 5, warm_up: bool = True
) -> tuple[float, float]:
    """The medians of runs in turn. To ``warm_up``, one run of each comes first and fills the caches."""
    times = np.zeros((repeats + warm_up, 2))
    for repeat in range(len(times)):
        for side, work in enumerate((ours, peer)):
            start = time.perf_counter()
            work()
            times[repeat, side] = time.perf_counter() - start
    ours_seconds, peer_seconds = np.median(times[-repeats:], axis=0)
    return ours_seconds, peer_seconds


def command(*arguments: object) -> Callable[[], object]:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True, env=environment)


def workbook_timings(
    name: str, source: Path, flags: list[str], peer: list[str], edges: str, folder: Path, repeats: int
) -> Iterator[Timing]:
    first = folder / f"{source.stem}.scored.xlsx"
    fit = command(*FIT, source, *flags, "-o", first)
    theirs = command(*PEER, "workbook", source, folder / "peer.xlsx", *peer)
    yield f"`fit`, {name}", ROUTE, *side_by_side(fit, theirs, repeats, warm_up=source == GERMAN)
    refit = command(*FIT, first, "--edges", edges, "-o", folder / f"{source.stem}.again.xlsx")
    yield (
        f"A refit after one edit, {name}",
        "our first fit",
        *side_by_side(refit, fit, repeats, warm_up=False),
    )


def small_timings(folder: Path, repeats: int) -> Iterator[Timing]:
    peer = ["class", "bad", "loan", "amount * (0.75 * is_bad + 0.1 * duration / 12 * (1 - is_bad))"]
    return workbook_timings("1,000 loans", GERMAN, [], peer, "duration:12; 24; 36", folder, repeats)


def gmsc_timings(folder: Path, repeats: int) -> Iterator[Timing]:
    gmsc, label = folder / "gmsc.xlsx", "SeriousDlqin2yrs"
    pd.read_csv(DATA_SETS["gmsc"].path).to_excel(gmsc, index=False, engine="xlsxwriter")
    flags, peer = ["--label", label, "--cost", "cost"], [label, "1", "id", "cost"]
    return workbook_timings("gmsc", gmsc, flags, peer, "age:30; 45; 62", folder, repeats)


def wide_timings(folder: Path, repeats: int) -> Iterator[Timing]:
    table, card, peer, out = (folder / file for file in ("wide.csv", "card.json", "peer.pkl", "wide.scored"))
    wide_table().to_csv(table, index=False)
    steps = {
        "fit": ([table, "--label", "bad", "--bad", 1, "--model", card, "-o", f"{out}.xlsx"], [table, peer]),
        "score": ([card, table, "-o", f"{out}.csv"], [table, peer, out]),
    }
    for step, (ours, theirs) in steps.items():
        sides = command(*XLSCORE, step, *ours), command(*PEER, step, *theirs)
        yield f"`{step}`, 100,000 × 200", ROUTE, *side_by_side(*sides, repeats, warm_up=False)
    # The workbook has only the card's columns, so this refit reads far less than the first fit did.
    edges = f"{xlscore.load(card).characteristics[0].name}:1; 2; 1000"
    refit = command(*FIT, f"{out}.xlsx", "--edges", edges, "-o", folder / "wide.again.xlsx")
    sides = refit, command(*FIT, *steps["fit"][0])
    yield (
        "A refit after one edit, 100,000 × 200",
        "our first fit",
        *side_by_side(*sides, repeats, warm_up=False),
    )


def apply_timings(folder: Path, repeats: int) -> Iterator[Timing]:
    """Both get the same data frame of one row. Ours gives the decision, the PD and the reasons with the score."""
    loans = pd.read_excel(GERMAN, engine="calamine")
    applicants = loans.drop(columns=["loan", "class"])
    card, peer, one = xlscore.fit(GERMAN), peer_route.fit(applicants, loans["class"] == "bad"), applicants[:1]
    sides = side_by_side(lambda: card.apply(one), lambda: peer.score(one), 50 * repeats)
    yield "`card.apply`, one applicant", "optbinning's `score`", *sides


def function_timings(folder: Path, repeats: int) -> Iterator[Timing]:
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
            *side_by_side(lambda: COSTSCORE(cells, card), score, repeats),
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


PARTS: dict[str, Callable[[Path, int], Iterable[Timing]]] = {
    "small": small_timings,
    "gmsc": gmsc_timings,
    "wide": wide_timings,
    "apply": apply_timings,
    "learners": lambda folder, repeats: learners.measure(),
    "function": function_timings,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["small", "gmsc", "wide", "apply"])
    parser.add_argument(
        "--repeats", type=int, default=3, help="Runs of each side, of which the median counts."
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*PARTS, "growth"}:
        parser.error(f"there is no part {', '.join(unknown)}")
    warnings.simplefilter("ignore", xlscore.XlscoreWarning)
    with tempfile.TemporaryDirectory() as name:
        print("|Work|Beside|Ours, s|Theirs, s|Times as fast|\n|---|---|--:|--:|--:|")
        for part in filter(PARTS.get, arguments.parts):
            for work, peer, ours, theirs in PARTS[part](Path(name), arguments.repeats):
                print(f"|{work}|{peer}|{ours:.3g}|{theirs:.3g}|{theirs / ours:.1f}|", flush=True)
        if "growth" in arguments.parts:
            print_growth(Path(name))


if __name__ == "__main__":
    main()
