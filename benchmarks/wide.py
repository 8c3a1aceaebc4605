"""Times ``fit`` and ``score`` on a wide CSV file beside pandas with optbinning: ``python -m benchmarks.wide``.

The table is synthetic: 100,000 rows by 200 numeric columns, of which 30 bear on the outcome. Each side runs as whole
processes. The peer keeps its 15 characteristics of highest IV and fits once, with no held-out figures.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import PEER, command, side_by_side

ROWS, COLUMNS, INFORMATIVE = 100_000, 200, 30
XLSCORE = [sys.executable, "-m", "xlscore"]


def wide_table() -> pd.DataFrame:
    """Ratios, amounts and counts, a tenth of the columns with blanks, and about 12% of bad loans."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(COLUMNS, ROWS))
    slopes = rng.permutation(np.pad(rng.uniform(-0.4, 0.4, INFORMATIVE), (0, COLUMNS - INFORMATIVE)))
    is_bad = slopes @ hidden + rng.logistic(size=ROWS) > 2.5
    columns = {}
    for k, values in enumerate(hidden):
        shown = (values.round(4), np.exp(values + 7).round(2), np.exp(values + 1).astype(int))[k % 3]
        columns[f"x{k}"] = np.where(rng.random(ROWS) < 0.05, np.nan, shown) if k % 10 == 0 else shown
    return pd.DataFrame({"id": np.arange(1, ROWS + 1), **columns, "bad": is_bad.astype(int)})


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        table, card, peer, out = (Path(name, file) for file in ("wide.csv", "card.json", "peer.pkl", "out"))
        wide_table().to_csv(table, index=False)
        fit = [*XLSCORE, "fit", table, "--label", "bad", "--bad", 1, "--model", card, "-o", f"{out}.xlsx"]
        steps = {
            "fit": (fit, [*PEER, "fit", table, peer]),
            "score": (
                [*XLSCORE, "score", card, table, "-o", f"{out}.csv"],
                [*PEER, "score", table, peer, out],
            ),
        }
        print("| Work | Ours, s | pandas and optbinning, s | Times as fast |\n|---|---|---|---|")
        for step, (our_command, their_command) in steps.items():
            ours, theirs = side_by_side(command(*our_command), command(*their_command), repeats=3)
            print(f"| `xlscore {step}` | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
