"""A synthetic lender whose defaults can be made to rise, with the true PD of every loan."""

import numpy as np
import pandas as pd

COSTS = {"gain": "0.01*amount*term", "loss": "0.6*amount"}


def lending(rows, seed, level=0.0, slope=1.0):
    """``level`` is added to the log-odds of default; 0.85 about doubles the defaults."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": np.arange(rows) + seed * 10**6,
            "income": np.round(rng.lognormal(8, 0.5, rows)),
            "years": rng.integers(0, 30, rows),
            "housing": rng.choice(["own", "rent", "free"], rows, p=[0.5, 0.4, 0.1]),
            "amount": 100 * rng.integers(5, 100, rows),
            "term": rng.choice([6, 12, 24], rows),
        }
    )
    safety = (
        1.6 * (np.log(table.income) - 8) + 0.07 * (table.years - 15) - 0.9 * (table.housing == "rent") + 0.36
    )
    is_bad = rng.random(rows) < 1 / (1 + np.exp(2.6 - level + slope * safety))
    return table.assign(outcome=np.where(is_bad, "bad", "good"))


def mean_cost(card, table):
    accepted, is_bad = card.predict(table), table.outcome == "bad"
    lost, forgone = 0.6 * table.amount, 0.01 * table.amount * table.term
    return (lost * (accepted & is_bad) + forgone * (~accepted & ~is_bad)).mean()
