"""Long work says where it is, and only to somebody who watches."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import xlscore
from xlscore.batch import jobs
from xlscore.progress import announce

ROWS = 21_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("progress"), np.random.default_rng(0)
    income = rng.normal(size=ROWS).round(2)
    loans = pd.DataFrame({"income": income, "bad": (income + rng.logistic(size=ROWS) < -1).astype(int)})
    loans.to_csv(folder / "loans.csv", index=False)
    xlscore.fit(loans.assign(income=income + 0.001)[:2000]).save(folder / "card.json")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "output", "stages"),
    [
        ("fit", "fit.xlsx", ["Examining 2", "Fitting", "5 of 5 folds", "Measuring", "Writing fit.xlsx"]),
        ("screen", None, ["Examining 2", "Binning"]),
        ("score", None, ["Scoring 21,000 rows"]),
        ("score", "scores.csv", ["Scoring row 21,000"]),
        ("validate", None, ["Testing the card on 21,000 rows", "Measuring"]),
        ("monitor", None, ["Scoring and counting 21,000 rows"]),
    ],
)
def test_each_stage_is_told_in_its_order(folder, case, output, stages):
    told, card = [], None if case in ("fit", "screen") else folder / "card.json"
    jobs.run(case, folder / "loans.csv", {}, output and folder / output, card, progress=told.append)
    announce("Nobody watches this")
    remaining = iter(told)
    assert all(
        any(stage in message for message in remaining) for stage in ["Reading loans.csv, row 21,001", *stages]
    )
    assert next(remaining, None) is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_a_pipe_gets_only_the_result(folder):
    command = [
        sys.executable,
        "-m",
        "xlscore",
        "monitor",
        folder / "card.json",
        folder / "loans.csv",
        "--json",
    ]
    screen, terminal = os.openpty()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:  # Linux ends it with an error.
            while part := file.read(4096):
                shown += part
        printed = process.stdout.read()
    piped = subprocess.run(command, capture_output=True, check=True)
    assert b"Scoring and counting" in shown
    assert (json.loads(printed), b"") == (json.loads(piped.stdout), piped.stderr)
