"""The job of ``xlscore fit`` by the usual libraries: pandas with calamine, optbinning and XlsxWriter.

Run as ``python peer_route.py workbook IN.xlsx OUT.xlsx LABEL BAD IDENTIFIER COST``, where COST is a pandas expression
that may use ``is_bad``. It fits once, with no held-out figures, and writes the card and four columns.
``fit IN.csv CARD`` and ``score IN.csv CARD OUT.csv`` are the two steps on the table of `benchmarks.wide`.
"""

import sys

import numpy as np
import pandas as pd
import xlsxwriter
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression


def fit(
    predictors: pd.DataFrame, is_bad: pd.Series, cost: pd.Series | None = None, top: int | None = None
) -> Scorecard:
    names = list(predictors.columns)
    texts = [name for name in names if not pd.api.types.is_numeric_dtype(predictors[name])]
    criteria = {"iv": {"strategy": "highest", "top": top}} if top else None
    card = Scorecard(
        BinningProcess(names, categorical_variables=texts, selection_criteria=criteria),
        LogisticRegression(max_iter=1000),
        scaling_method="min_max",
        scaling_method_params={"min": 300, "max": 850},
    )
    weights = None if cost is None else (cost / cost.mean()).to_numpy()
    return card.fit(predictors, is_bad.astype(int), sample_weight=weights, metric_missing="empirical")


def workbook(source: str, target: str, label: str, bad: str, identifier: str, cost: str) -> None:
    loans = pd.read_excel(source, engine="calamine")
    is_bad = loans[label].astype(str) == bad
    predictors = loans.drop(columns=[label, identifier, "cost"], errors="ignore")
    card = fit(predictors, is_bad, loans.assign(is_bad=is_bad.astype(int)).eval(cost))
    probability = card.predict_proba(predictors)[:, 1]
    columns = [
        loans[identifier],
        card.score(predictors),
        probability,
        np.where(probability < 0.5, "accept", "reject"),
    ]
    with xlsxwriter.Workbook(target) as book:
        sheet = book.add_worksheet("Scorecard")
        for row, (name, bin, points) in enumerate(card.table().itertuples(index=False)):
            sheet.write_row(row, 0, [name, str(bin), points])
        sheet = book.add_worksheet("Scores")
        for position, values in enumerate(columns):
            sheet.write_column(0, position, values.tolist())


def fit_wide(source: str, target: str) -> None:
    loans = pd.read_csv(source)
    fit(loans.drop(columns=["id", "bad"]), loans["bad"] == 1, top=15).save(target)


def score_wide(source: str, saved: str, target: str) -> None:
    card = Scorecard.load(saved)
    applicants = pd.read_csv(source)
    probability = card.predict_proba(applicants)[:, 1]
    decision = np.where(probability < 0.5, "accept", "reject")
    scores = applicants[["id"]].assign(score=card.score(applicants), pd=probability, decision=decision)
    scores.to_csv(target, index=False)


if __name__ == "__main__":
    {"workbook": workbook, "fit": fit_wide, "score": score_wide}[sys.argv[1]](*sys.argv[2:])
