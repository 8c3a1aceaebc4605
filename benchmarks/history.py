"""Monthly histories, synthetic: ``python -m benchmarks.history [young|reduction|fit|sources ...]``.

``fit`` writes 50 million rows of Parquet in the temporary folder, and ``sources`` starts a PostgreSQL of its own.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

import xlscore
from benchmarks.large import measured
from tests.support import databases
from xlscore.options import resolve
from xlscore.sample.timing.history import AGE, TURNED_BAD
from xlscore.sample.timing.maturity import ByAge
from xlscore.table.sources.opening import open_book
from xlscore.workflow.inputs.linking import Links

MONTHS, PART, HORIZON = 60, 50_000, 12
OPTIONS = {"bad": "90+", "horizon": HORIZON}
_STATUSES = pa.array(["current", "30", "60", "90+"])


def part(number: int) -> tuple[pa.Table, pa.Table]:
    """Applications with six characteristics, and their months up to December 2024."""
    rng = np.random.default_rng([2, number])
    hidden, account = rng.normal(size=(PART, 6)), np.arange(PART) + number * PART
    is_bad = hidden @ [0.8, 0.6, 0.5, 0.4, 0.3, 0] + rng.logistic(size=PART) > 2.6
    turns, age = np.where(is_bad, rng.integers(4, 19, PART), 999), rng.integers(0, MONTHS, PART)
    loan = np.repeat(np.arange(PART), age + 1)
    on_book = np.arange(len(loan)) - np.repeat(np.cumsum(age + 1) - age - 1, age + 1)
    late = np.maximum((3 + on_book - turns[loan]).clip(0, 3), rng.random(len(loan)) < 0.03)
    month = (np.datetime64("2024-12") - age[loan] + on_book).astype("M8[D]")
    loans = pa.table({"account": account} | {f"x{k}": hidden[:, k].round(2) for k in range(6)})
    return loans, pa.table({"account": account[loan], "month": month, "status": _STATUSES.take(late)})


def write(folder: Path, rows: int) -> tuple[Path, Path]:
    """At least so many rows of history."""
    paths = folder / "loans.parquet", folder / "history.parquet"
    loans, written = [], 0
    with parquet.ParquetWriter(paths[1], part(0)[1].schema) as writer:
        while written < rows:
            applications, history = part(len(loans))
            writer.write_table(history)
            loans.append(applications)
            written += len(history)
    parquet.write_table(pa.concat_tables(loans), paths[0])
    print(f"{written:,} rows of {len(loans) * PART:,} accounts")
    return paths


def by_pandas(loans: Path, history: Path, *, checks: bool = True) -> tuple[int, int]:
    """With ``checks`` it also looks for months that are given twice, as xlscore does."""
    rows = pd.read_parquet(history)
    rows["number"] = rows.month.astype("M8[s]").to_numpy().astype("M8[M]").astype(np.int64)
    assert not (checks and rows.duplicated(["account", "number"]).any())
    opened = rows.groupby("account").number.min()
    turned = rows[rows.status == "90+"].groupby("account").number.min() - opened
    accounts = pd.DataFrame({"age": rows.number.max() - opened, "turned": turned})
    old = pd.read_parquet(loans).join(accounts, on="account").query(f"age >= {HORIZON}")
    return len(old), int((old.turned <= HORIZON).sum())


def by_xlscore(loans: Path, history: Path) -> tuple[int, int]:
    table = Links(open_book(loans), resolve({"history": history, **OPTIONS})).chosen(None, bool)
    is_old = table.column(AGE).numbers >= HORIZON
    return int(is_old.sum()), int((table.column(TURNED_BAD).numbers[is_old] <= HORIZON).sum())


def reduction(folder: Path) -> None:
    """From the two files to each loan's outcome, the best of three."""
    paths = write(folder, 10_000_000)
    ways = {"pandas": by_pandas, "pandas, unchecked": partial(by_pandas, checks=False), "xlscore": by_xlscore}
    for name, way in ways.items():
        times = []
        for _ in range(3):
            start = np.array([time.perf_counter(), time.process_time()])
            counts = way(*paths)
            times.append([time.perf_counter(), time.process_time()] - start)
        seconds, cpu = np.min(times, axis=0)
        print(f"{name}: {seconds:.2f} s ({cpu:.2f} CPU), {counts[0]:,} old enough, {counts[1]:,} bad")


def fit(folder: Path) -> None:
    loans, history = write(folder, 50_000_000)
    print(
        measured(
            "fit", loans, "--history", history, *(f"--{name}={value}" for name, value in OPTIONS.items())
        )
    )


def sources(folder: Path) -> None:
    loans, history = write(folder, 1_500_000)
    cards = {"Parquet": xlscore.fit(loans, history=history, **OPTIONS)}
    with duckdb.connect(folder / "book.duckdb") as connection, databases.postgres() as postgres:
        postgres.execute(
            f"CREATE TABLE loans (account bigint, {', '.join(f'x{k} float8' for k in range(6))})"
        )
        postgres.execute("CREATE TABLE history (account bigint, month date, status text)")
        for path in loans, history:
            connection.read_parquet(str(path)).create(path.stem)
            connection.table(path.stem).write_csv(str(text := path.with_suffix(".csv")), header=False)
            with postgres.connection.cursor().copy(f"COPY {path.stem} FROM STDIN (FORMAT csv)") as copy:
                copy.write(text.read_bytes())
        for name, data in ("DuckDB", connection), ("PostgreSQL", postgres.url):
            cards[name] = xlscore.fit(data, table="loans", history="history", **OPTIONS)
    for name, card in cards.items():
        print(
            f"{name}: {'the same card' if card.to_text() == cards['Parquet'].to_text() else 'ANOTHER CARD'}"
        )


def young(folder: Path) -> None:
    """With only a date: the share of 200 books that lose loans, and the bad rate of the rest ÷ the true one."""
    rng = np.random.default_rng(1)
    books: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "Mature, steady": lambda age: np.ones(len(age)),
        "Mature, each month ±30%": lambda age: rng.lognormal(0, 0.3, 36)[age],
        "Mature, seasons of ±50%": lambda age: 1 + 0.5 * np.sin(2 * np.pi * (age / 12 + rng.random())),
        "Mature, wanders by 10% a month": lambda age: np.exp(rng.normal(0, 0.1, 36).cumsum())[age],
        "Mature, 2% bad, each month ±30%": lambda age: rng.lognormal(0, 0.3, 36)[age] / 6,
        "Mature, falls steadily to a half": lambda age: 0.5 + 0.5 * age / 35,
        "Mature, falls steadily to a quarter": lambda age: 0.25 + 0.75 * age / 35,
        "Mature, drops to 40% for the last 10 months": lambda age: np.where(age < 10, 0.4, 1),
        "Defaults in months 4 to 24": lambda age: ((age - 2) / 21).clip(0, 1),
        "The same, drawn 6 months after the latest loan": lambda age: ((age + 3) / 21).clip(0, 1),
        "Defaults tail off, half by month 8": lambda age: 1 - 0.5 ** ((age - 2).clip(0) / 5),
    }
    print("| Book | 1,000 loans | 5,000 | 50,000 |\n|---|---|---|---|")
    for name, share in books.items():
        cells = []
        for rows in 1_000, 5_000, 50_000:
            found, rates = [], []
            for _ in range(200):
                age = rng.integers(0, 36, rows)
                is_bad = rng.random(rows) < 0.12 * share(age)
                found.append(horizon := ByAge.of(1.0 * age, 1 - is_bad, np.ones(rows)).horizon())
                rates.append(is_bad[age >= (horizon.months if horizon else 0)].mean() / 0.12)
            level = "" if name.startswith("Mature") else f", {np.mean(rates):.2f}"
            cells.append(f"{np.mean([each is not None for each in found]):.1%}{level}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", xlscore.XlscoreWarning)
    for name in sys.argv[1:] or ("young", "reduction", "sources", "fit"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[name](Path(folder))
