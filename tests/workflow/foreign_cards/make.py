"""Makes the files beside it: synthetic applicants, and toad's and scorecardpy's cards and scores for them.

scorecardpy does not run on pandas 3, so run this in an environment of its own:

    pip install toad==0.1.7 scorecardpy==0.1.9.7 "pandas<2.3" "setuptools<80"
    python make.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
import scorecardpy
import toad
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).parent
KEPT = 150


def synthetic_loans(rows=4000):
    rng = np.random.default_rng(0)
    loans = pd.DataFrame({
        "age": rng.integers(18, 75, rows),
        "ratio": rng.normal(0, 1, rows).round(3),
        "income": np.where(rng.random(rows) < 0.15, np.nan, rng.lognormal(8, 0.5, rows).round(-1)),
        "arrears": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(-3, 6, rows)),
        "enquiries": np.where(rng.random(rows) < 0.1, -999, rng.integers(0, 8, rows)),
        "housing": rng.choice(["own", "rent", "with parents", "other", ""], rows),
        "term": rng.choice(["1-5", "6-10", "< 1 year", "10+ years"], rows),
        "region": rng.choice(["north", "south", "east", "west"], rows),
    })  # fmt: skip
    loans["housing"] = loans.housing.replace("", np.nan)
    log_odds = -1.2 - (loans.age - 45) / 25 + 0.5 * loans.ratio - np.log(loans.income.fillna(1500) / 3000)
    log_odds += 0.15 * loans.arrears.fillna(0) + 0.15 * loans.enquiries.clip(lower=0)
    log_odds += (
        0.6 * (loans.housing == "rent") + 0.5 * (loans.term == "1-5") - 0.4 * (loans.region == "north")
    )
    return loans, pd.Series(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), name="bad").astype(int)


def toad_scores(loans, is_bad):
    """Income has a bin for blanks and arrears has none. Region has the group "else"."""

    combiner = toad.transform.Combiner()
    combiner.fit(loans, is_bad, method="chi", n_bins=3, min_samples=0.05, empty_separate=True)
    combiner.update({"arrears": [-2, 0, 3], "region": [["north"], ["south", "east"], "else"]})
    woe = toad.transform.WOETransformer()
    features = woe.fit_transform(combiner.transform(loans), is_bad)
    card = toad.ScoreCard(combiner=combiner, transer=woe).fit(features, is_bad)
    card.export(to_csv=HERE / "toad.csv", decimal=9)
    return card.predict(loans)


def scorecardpy_scores(loans, is_bad):
    table = loans.assign(bad=is_bad)
    bins = scorecardpy.woebin(table, "bad", special_values={"enquiries": [-999]}, no_cores=1)
    features = scorecardpy.woebin_ply(table, bins, no_cores=1).drop(columns="bad")
    card = scorecardpy.scorecard(bins, LogisticRegression().fit(features, is_bad), features.columns)
    pd.concat(card).to_csv(HERE / "scorecardpy.csv")
    return scorecardpy.scorecard_ply(loans.copy(), card)["score"]


if __name__ == "__main__":
    loans, is_bad = synthetic_loans()
    scored = loans.assign(toad=toad_scores(loans, is_bad), scorecardpy=scorecardpy_scores(loans, is_bad))
    scored[:KEPT].to_csv(HERE / "applicants.csv", index=False)
