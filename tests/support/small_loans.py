"""A few synthetic loans, for the tests of the functions and buttons."""

import numpy as np


def small_loans():
    """A header and 80 synthetic loans, with categories that Excel would misread if they were typed."""
    random = np.random.default_rng(0)
    rows = [["Loan", "Band", "Income", "Home", "Stake", "Outcome"]]
    for i in range(80):
        band, income, home = random.integers(3), float(random.integers(10, 90)), random.integers(2)
        is_good = 1.2 * band + income / 20 + home + random.normal() > 3.3
        cells = [["1-5", "007", "=x"][band], None if i % 9 == 4 else income, ["rent", "own"][home]]
        rows.append([f"L{i:03}", *cells, float(random.integers(1, 6)), "good" if is_good else "bad"])
    return rows
