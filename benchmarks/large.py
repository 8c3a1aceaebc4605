"""Whole commands on synthetic Parquet of 20 columns: ``python -m benchmarks.large [ROWS ...]``.

The default is 2 and 20 million rows, which take 1 GB in the temporary folder. It runs on Linux and macOS.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import xlscore

PART = 250_000
COSTS = {"gain": "0.1*amount", "loss": "0.75*amount"}
_WEIGHTS = np.random.default_rng(0).uniform(-0.45, 0.45, 16)

# A process's peak memory counts that of its parent when it started, so a small parent starts it.
_MEASURED = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print([time.perf_counter() - start, used.ru_utime + used.ru_stime, "
    "used.ru_maxrss * (1 if sys.platform == 'darwin' else 1024)])"
)


def part(number: int, rows: int = PART) -> pa.Table:
    """An identifier, a date, 12 numeric and 4 text characteristics, the amount and the outcome."""
    rng = np.random.default_rng([1, number])
    hidden = rng.normal(size=(rows, 16))
    is_bad = hidden @ _WEIGHTS + 0.3 * (np.abs(hidden[:, 0]) - 0.8) + rng.logistic(size=rows) > 2.9
    columns = {
        "id": np.arange(rows) + number * PART,
        "opened": np.datetime64("2023-01-01") + rng.integers(0, 730, rows),
    }
    for k in range(12):
        columns[f"x{k}"] = pa.array(np.exp(hidden[:, k] / 2 + 3).round(1), mask=rng.random(rows) < 0.02)
    for k in range(12, 16):
        words = pa.array(["low", "fair", "mid", "high", "top"])
        columns[f"x{k}"] = words.take(np.digitize(hidden[:, k], [-1, -0.3, 0.3, 1]))
    columns["amount"] = rng.lognormal(8, 0.6, rows).round(-1)
    return pa.table(columns | {"outcome": pa.array(["good", "bad"]).take(is_bad.astype(np.int8))})


def write(path: Path, rows: int, first: int = 0) -> Path:
    with parquet.ParquetWriter(path, part(0, 1).schema) as writer:
        for number, start in enumerate(range(0, rows, PART), first):
            writer.write_table(part(number, min(PART, rows - start)))
    return path


def measured(*arguments: object) -> str:
    command = [sys.executable, "-c", _MEASURED, sys.executable, "-m", "xlscore", *map(str, arguments)]
    seconds, cpu, peak = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return f"{seconds:.0f} s ({cpu:.0f} CPU), {peak / 1e9:.2f} GB"


def mean_cost(card: xlscore.Scorecard, test: Path) -> float:
    outcome, amount = (
        column.to_numpy() for column in parquet.read_table(test, columns=["outcome", "amount"]).columns
    )
    is_bad = outcome == "bad"
    return float(np.mean((card.predict(test) == is_bad) * np.where(is_bad, 0.75, 0.1) * amount))


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, card = folder / "loans.parquet", folder / "card.json"
        test = write(folder / "test.parquet", 1_000_000, first=10_000)
        whole = mean_cost(xlscore.fit(write(table, 1_000_000), date="opened", **COSTS), test)
        print(f"A card learned from a million rows costs {whole:.2f} an applicant, on a million others.\n")
        print("| Rows | fit | score | monitor | The sampled card's cost ÷ that |\n|---|---|---|---|---|")
        for rows in sizes:
            write(table, rows)
            flags = [f"--{option}={value}" for option, value in COSTS.items()]
            cells = [
                measured("fit", table, "--date=opened", "--model", card, *flags),
                measured("score", card, table, "-o", folder / "scores.parquet"),
                measured("monitor", card, table),
                f"{mean_cost(xlscore.load(card), test) / whole:.4f}",
            ]
            print(f"| {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [2_000_000, 20_000_000])
