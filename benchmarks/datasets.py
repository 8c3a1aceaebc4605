"""The public credit data sets of the benchmarks, read from the folder that XLSCORE_REFERENCE names."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from xlscore.options import Options, resolve
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.book import choose_table
from xlscore.table.sources.opening import open_book


def data_path(name: str) -> Path:
    path = Path(os.environ.get("XLSCORE_REFERENCE", "")) / "data" / name
    if not path.is_file():
        sys.exit(f"Set XLSCORE_REFERENCE to a folder that holds data/{name}.")
    return path


@dataclass(frozen=True)
class DataSet:
    name: str
    file: str
    settings: dict[str, Any]
    """The options that say what the outcome and the costs are."""

    @property
    def path(self) -> Path:
        return data_path(self.file)

    def options(self, **more: Any) -> Options:
        return resolve({**self.settings, **more})

    def sample(self) -> Sample:
        source = pd.read_csv(self.path, low_memory=False) if self.path.suffix == ".gz" else self.path
        table = choose_table(open_book(source), None, None, lambda table: None)
        return read_sample(table, self.options()).sample


def _loans(name: str, label: str, bad: str, **more: Any) -> DataSet:
    return DataSet(name, f"{name}.csv", {"label": label, "bad": bad, **more})


_SUITE = ("fico_heloc", "home_credit", "lendingclub_wide", "polish_5year", "sas_auto", "sba_case")
_SUITE_SETTINGS = {"label": "outcome", "bad": "bad", "gain": "gain", "loss": "loss"}
_ALL = (
    _loans(
        "german_numeric", "class", "2", gain="0.1*duration/12*amount_100", loss="0.75*amount_100", exclude=["cost"]
    ),
    _loans("german", "class", "2", gain="0.1*duration/12*amount/100", loss="0.75*amount/100", exclude=["cost"]),
    _loans("hmeq", "BAD", "1", gain="0.15*LOAN", loss="0.75*LOAN"),
    _loans("taiwan", "default payment next month", "1", gain="0.15*LIMIT_BAL", loss="0.75*LIMIT_BAL"),
    _loans("gmsc", "SeriousDlqin2yrs", "1", cost="cost"),
    *(DataSet(name, f"suite/{name}.csv.gz", _SUITE_SETTINGS) for name in _SUITE),
    _loans("lending_club", "loan_status", "Charged Off", cost="cost", exclude=["total_payment"]),
)  # fmt: skip
DATA_SETS = {data.name: data for data in _ALL}
HEADLINE_SETS = tuple(DATA_SETS)[:-1]
