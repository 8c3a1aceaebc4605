"""A synthetic lender: its applicants, the old score that chose among them, and how their loans turned out."""

import datetime as dt
from typing import Any

import numpy as np

from xlscore.table.dates import EPOCH, serial

Columns = dict[str, np.ndarray]

ONE_IN = 4
HISTORY_ONE_IN, HISTORY_END = 5, np.datetime64("2024-12")
OLD_CUTOFF = 585
FORMATS = {
    "Opened": "yyyy-mm-dd", "Amount": "#,##0", "Income": "#,##0", "Debt to income": "0%", "Card utilisation": "0%",
    "Month": "yyyy-mm",
}  # fmt: skip
SETUP = {
    "sheet": "Loans",
    "label": "Status",
    "bad": "Written off; Default",
    "ignore": "In arrears; Cancelled",
    "where": 'Product <> "Staff"',
    "weight": "Weight",
    "date": "Opened",
    "incumbent": "Old score",
    "gain": "0.04*Amount*Term/12",
    "loss": "0.7*Amount",
    "exclude": ["Age", "Worst days past due"],
    "special": "Months since arrears:-1",
}
ABOUT = {
    "Synthetic": "Every row is generated, by workbooks/lender.py. None is a real customer.",
    "Loans": "An extract of the loans opened from January 2022 to June 2024: all that went bad, and one in four of "
    "the others, as Weight says. Some customers have two loans.",
    "History": "For every fifth of those loans, a row for each month up to December 2024, or until it was closed. "
    "Status on the Loans sheet is of a later date.",
    "Refused": f"One in four of that period's refused applicants. Most had an Old score under {OLD_CUTOFF}.",
    "Recent": "Loans of the next twelve months, unweighted, to monitor a card on. Card utilisation creeps up in them.",
    "Applicants": "New applicants to score.",
    "Codes": "Months since arrears is -1 for a customer who was never in arrears. It is blank, as Card utilisation "
    "is, where the bureau has no file.",
    "Setup": "Defines the sample and the costs: a good loan gains 4% of its amount a year, and a bad one loses 70%. "
    "Worst days past due is known only afterwards, and Age is left to policy rules.",
}

# Each category's share of the applicants, and what it adds to the log-odds of default.
HOUSING = {
    "Owner": (0.18, -0.45),
    "Mortgage": (0.3, -0.3),
    "Tenant": (0.4, 0.25),
    "With parents": (0.12, 0.15),
}
EMPLOYMENT = {
    "Permanent": (0.52, -0.1), "Public sector": (0.15, -0.5), "Self-employed": (0.14, 0.35),
    "Temporary": (0.12, 0.6), "Retired": (0.07, -0.3),
}  # fmt: skip
PURPOSE = {
    "Vehicle": (0.3, -0.2), "Home improvement": (0.22, -0.25), "Consolidation": (0.24, 0.4), "Holiday": (0.09, 0.3),
    "Education": (0.05, 0.0), "Other": (0.1, 0.05),
}  # fmt: skip


def tables() -> dict[str, list[list[Any]]]:
    """Each sheet's header and rows."""
    rng = np.random.default_rng(0)
    past = _applicants(rng, 24_000, dt.date(2022, 1, 1), 911, first=100_001)
    recent = _applicants(rng, 5_000, dt.date(2024, 7, 1), 364, first=200_001, creep=0.45)
    new = _applicants(rng, 12, dt.date(2026, 7, 1), 7, first=300_001)
    is_bad = np.isin(past["Status"], ("Written off", "Default"))
    is_drawn = rng.random(len(is_bad)) < 1 / ONE_IN
    past["Weight"] = np.where(is_bad & past["accepted"], 1, ONE_IN)
    known = [name for name in new if name not in ("Worst days past due", "Status", "accepted")]
    outcome = ["Worst days past due", "Status"]
    is_extracted = past["accepted"] & (is_bad | is_drawn)
    return {
        "Loans": _rows(past, [*known, *outcome, "Weight"], is_extracted),
        "History": _history(past, np.flatnonzero(is_extracted)[::HISTORY_ONE_IN]),
        "Refused": _rows(past, [*known, "Weight"], ~past["accepted"] & is_drawn),
        "Recent": _rows(recent, [*known, *outcome], recent["accepted"]),
        "Applicants": _rows(new, known, np.ones(12, dtype=bool)),
    }


def _rows(columns: Columns, names: list[str], chosen: np.ndarray) -> list[list[Any]]:
    cells = zip(*(columns[name][chosen].tolist() for name in names), strict=True)
    return [
        names,
        *([None if isinstance(cell, float) and np.isnan(cell) else cell for cell in row] for row in cells),
    ]


def _history(past: Columns, loans: np.ndarray) -> list[list[Any]]:
    rng = np.random.default_rng(1)
    rows: list[list[Any]] = [["Application no", "Month", "Days past due", "Status"]]
    for loan in loans:
        opened = (np.datetime64(EPOCH.date()) + int(past["Opened"][loan])).astype("M8[M]")
        life = _life(
            rng, past["Status"][loan], int(past["Worst days past due"][loan]), int(past["Term"][loan])
        )
        for month, (days, status) in zip(np.arange(opened, HISTORY_END + 1), life, strict=False):
            rows.append(
                [int(past["Application no"][loan]), serial(month.astype("M8[D]").item()), days, status]
            )
    return rows


def _life(rng: np.random.Generator, end: str, worst: int, term: int) -> list[tuple[int, str]]:
    """Each month's days past due and status. A loan that is ever late falls behind and catches up several times."""
    if end == "Cancelled":
        return [(0, "Cancelled")]
    months = int(rng.uniform(0.5, 1) * term) if end == "Repaid" else 60
    if worst >= 90:
        months = int(rng.gamma(2.5, 3))
    days, relapse = [0], 0.8 if worst >= 30 else 0.2
    while len(days) < months:
        spell = range(int(rng.integers(5, 30)), min(worst, 89) + 1, 30) if rng.random() < relapse else ()
        days += [*spell[: rng.choice([1, 2, 3], p=[0.1, 0.5, 0.4])], 0]
    if worst >= 90:
        days += range(int(rng.integers(5, 30)), max(worst, 120), 30)
    life = [
        (late, "Default" if late >= 90 else "In arrears" if late >= 30 else "Performing") for late in days
    ]
    return [*life, (days[-1], str(end))] if end in ("Repaid", "Written off") else life


def _category(rng: np.random.Generator, kinds: dict[str, tuple[float, float]], size: int) -> tuple[Any, Any]:
    shares, effects = np.array(list(kinds.values())).T
    codes = rng.choice(len(kinds), size, p=shares)
    return np.array(list(kinds))[codes], effects[codes]


def _applicants(
    rng: np.random.Generator, size: int, start: dt.date, days: int, first: int, creep: float = 0.0
) -> Columns:
    def of_customer(values: np.ndarray) -> np.ndarray:
        return values[customer]

    day = np.sort(rng.integers(0, days + 1, size))
    customer = np.where(rng.random(size) < 0.06, rng.integers(0, size, size), np.arange(size))
    strain = of_customer(rng.normal(size=size))  # Seen only through the bureau's figures.
    housing, by_housing = map(of_customer, _category(rng, HOUSING, size))
    employment, by_employment = map(of_customer, _category(rng, EMPLOYMENT, size))
    purpose, by_purpose = _category(rng, PURPOSE, size)
    age = of_customer(np.minimum(18 + rng.gamma(3.5, 6, size), 66).astype(int))
    age = np.where(employment == "Retired", 60 + age // 4, age)
    years = np.floor((age - 17) * of_customer(rng.beta(1.1, 2.8, size)))
    income = np.round(of_customer(rng.lognormal(10.45, 0.42, size)), -2)
    amount = np.round(np.clip(income * rng.lognormal(-1.45, 0.55, size), 1_000, 50_000), -2)
    term = rng.choice([12, 24, 36, 48, 60], size, p=[0.1, 0.22, 0.33, 0.17, 0.18])
    debts = np.round(np.clip(rng.lognormal(-1.4 + 0.15 * strain, 0.4), 0.02, 0.9), 2)
    used = np.round(
        1 / (1 + np.exp(0.6 - 0.8 * strain - rng.normal(0, 1.1, size) - 3 * creep * day / days)), 2
    )
    months = np.where(rng.normal(size=size) + 0.7 * strain > 0.85, np.ceil(rng.uniform(0, 60, size)), -1)
    enquiries = rng.poisson(np.exp(0.05 + 0.4 * strain))
    has_file = of_customer(rng.random(size) > 0.05)

    by_bureau = 1.5 * (used - 0.4) + np.where(months < 0, -0.2, 1.35 - 0.02 * months)
    by_means = -0.55 * np.log(income / 35_000) - 0.3 * np.log1p(years) + by_housing
    log_odds = (
        -2.6 + np.where(has_file, by_bureau, 0.55) + by_means + by_employment + by_purpose
        + 0.2 * enquiries + 2.4 * (debts - 0.27) + 0.008 * (term - 36)
    )  # fmt: skip
    old_score = np.round(600 - 32 * (0.7 * has_file * by_bureau + by_means + rng.normal(0, 0.45, size)))
    is_bad = rng.random(size) < 1 / (1 + np.exp(-log_odds))
    status = np.where(
        is_bad,
        rng.choice(["Written off", "Default"], size, p=[0.6, 0.4]),
        rng.choice(["Repaid", "Performing", "In arrears", "Cancelled"], size, p=[0.4, 0.545, 0.04, 0.015]),
    )
    late = np.where(status == "In arrears", rng.integers(30, 90, size), rng.choice([0, 0, 0, 0, 5, 15], size))
    return {
        "Application no": first + np.arange(size),
        "Customer no": np.char.add("C", (10 * first + rng.permutation(9 * size))[customer].astype(str)),
        "Opened": serial(start) + day,
        "Product": np.where(rng.random(size) < 0.015, "Staff", rng.choice(["Branch", "Online"], size)),
        "Amount": amount,
        "Term": term,
        "Purpose": purpose,
        "Age": age,
        "Income": np.where(rng.random(size) < 0.03, np.nan, income),
        "Employment": employment,
        "Years in job": years,
        "Housing": housing,
        "Region code": of_customer(rng.choice([11, 12, 21, 22, 31, 41], size)),
        "Debt to income": debts,
        "Card utilisation": np.where(has_file, used, np.nan),
        "Months since arrears": np.where(has_file, months, np.nan),
        "Enquiries": enquiries,
        "Old score": old_score,
        "Worst days past due": np.where(is_bad, rng.integers(90, 361, size), late * (status != "Cancelled")),
        "Status": status,
        "accepted": (old_score >= OLD_CUTOFF) != (rng.random(size) < 0.03),  # Underwriters overrule a few.
    }
