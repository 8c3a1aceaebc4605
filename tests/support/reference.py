"""Public data sets and workbooks that the project may not ship."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WORKBOOKS = ROOT / "workbooks"


def reference(relative):
    """A file or folder under XLSCORE_REFERENCE, such as ``data/hmeq.csv``. Skips the test without it."""
    folder = os.environ.get("XLSCORE_REFERENCE")
    if not folder or not (Path(folder) / relative).exists():
        pytest.skip(f"set XLSCORE_REFERENCE to a folder that holds {relative}")
    return Path(folder) / relative
