"""The public credit data sets of the benchmarks, read from the folder that XLSCORE_REFERENCE names."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlscore.options import Options, resolve
from xlscore.sample.reading import read_sample
from xlscore.sample.sample import Sample
from xlscore.table.book import choose_table
from xlscore.table.sources.opening import open_book


@dataclass(frozen=True)
class DataSet:
    name: str
    settings: dict[str, Any]
    """The options that say what the outcome and the costs are."""

    @property
    def path(self) -> Path:
        path = Path(os.environ.get("XLSCORE_REFERENCE", "")) / "data" / f"{self.name}.csv"
        if not path.is_file():
            sys.exit(f"Set XLSCORE_REFERENCE to a folder that holds data/{self.name}.csv.")
        return path

    def options(self, **more: Any) -> Options:
        return resolve({**self.settings, **more})

    def sample(self) -> Sample:
        table = choose_table(open_book(self.path), None, None, lambda table: None)
        return read_sample(table, self.options()).sample


def _loans(name: str, label: str, bad: str, **more: Any) -> tuple[str, DataSet]:
    return name, DataSet(name, {"label": label, "bad": bad, **more})


DATA_SETS = dict(
    [
        _loans(
            "german_numeric", "class", "2", gain="0.1*duration/12*amount_100", loss="0.75*amount_100",
            exclude=["cost"],
        ),
        _loans(
            "german", "class", "2", gain="0.1*duration/12*amount/100", loss="0.75*amount/100", exclude=["cost"]
        ),
        _loans("hmeq", "BAD", "1", gain="0.15*LOAN", loss="0.75*LOAN"),
        _loans("taiwan", "default payment next month", "1", gain="0.15*LIMIT_BAL", loss="0.75*LIMIT_BAL"),
        _loans("gmsc", "SeriousDlqin2yrs", "1", cost="cost"),
        _loans("lending_club", "loan_status", "Charged Off", cost="cost", exclude=["total_payment"]),
    ]
)  # fmt: skip
HEADLINE_SETS = ("german_numeric", "german", "hmeq", "taiwan", "gmsc")
