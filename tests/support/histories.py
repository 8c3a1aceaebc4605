"""Synthetic loans with a monthly history, and what pandas makes of them."""

import numpy as np
import pandas as pd

END = 2024 * 12 + 11


def lender(loans=1500, months=36, seed=0, level=1.6, speed=1.0, first=1000):
    """Applications and their history. A bad loan is 30, 60 and then 90 days late in a month from 4 to 12."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"account": first + np.arange(loans)})
    table[["x", "y", "z"]] = rng.normal(size=(loans, 3)).round(2)
    pd_ = 1 / (1 + np.exp(level + table.x + 0.6 * table.y + 0.4 * table.z))
    turns = np.where(rng.random(loans) < speed * pd_, rng.integers(4, 13, loans), 999)
    age = rng.integers(0, months, loans)
    last = np.minimum(
        age, np.where((turns == 999) & (rng.random(loans) < 0.2), rng.integers(1, 20, loans), 999)
    )
    loan = np.repeat(np.arange(loans), last + 1)
    on_book = np.arange(len(loan)) - np.repeat(np.cumsum(last + 1) - last - 1, last + 1)
    dpd = (90 + 30 * (on_book - turns[loan])).clip(0, 180)
    is_slip = (dpd == 0) & (rng.random(len(loan)) < 0.06)
    dpd[is_slip] = rng.choice([30, 60], is_slip.sum(), p=[0.6, 0.4])
    history = pd.DataFrame({"account": first + loan, "month": END - age[loan] + on_book, "dpd": dpd})
    return table, history.sample(frac=1, random_state=0).reset_index(drop=True)


def as_dates(months):
    return pd.to_datetime({"year": months // 12, "month": months % 12 + 1, "day": 1})


def accounts(history, is_bad=None):
    """Each account's age at the end of the data, and the month on book in which it was first bad."""
    opened = history.groupby("account").month.min()
    is_bad = history.dpd >= 90 if is_bad is None else is_bad
    first_bad = history[is_bad].groupby("account").month.min()
    return pd.DataFrame({"age": history.month.max() - opened, "turned": first_bad - opened})


def counts(history, horizon, is_bad=None):
    """The accounts that are old enough, and the bad ones among them."""
    old = accounts(history, is_bad).query(f"age >= {horizon}")
    return len(old), int((old.turned <= horizon).sum())


def dated(rows=6000, seed=0, months=36, bad_rate=lambda age: 0.15, ripens=(4, 25), speed=1.0):
    """Loans with only a date and an outcome, and their age. A bad loan shows in one of the months ``ripens``."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)).round(2), columns=["x", "y"])
    age = rng.integers(0, months, rows)
    chance = speed * bad_rate(age) * 2 / (1 + np.exp(1.5 * table.x + table.y))
    table["opened"] = as_dates(pd.Series(END - age))
    table["bad"] = ((rng.random(rows) < chance) & (rng.integers(*ripens, rows) <= age)).astype(int)
    return table, age
