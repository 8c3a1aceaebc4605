"""A synthetic table of 100,000 rows by 200 numeric columns, of which 30 bear on the outcome."""

import numpy as np
import pandas as pd

ROWS, COLUMNS, INFORMATIVE = 100_000, 200, 30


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
