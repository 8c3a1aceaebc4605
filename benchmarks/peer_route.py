"""The job of ``xlscore fit`` by the usual libraries: pandas with calamine, optbinning and XlsxWriter.

Run as ``python peer_route.py IN.xlsx OUT.xlsx LABEL BAD IDENTIFIER COST``, where COST is a pandas expression
that may use ``is_bad``. It fits once, with no held-out figures, and writes the card and four columns.
"""

import sys

import numpy as np
import pandas as pd
import xlsxwriter
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression


def fit(predictors: pd.DataFrame, is_bad: pd.Series, cost: pd.Series | None = None) -> Scorecard:
    names = list(predictors.columns)
    texts = [name for name in names if not pd.api.types.is_numeric_dtype(predictors[name])]
    card = Scorecard(
        BinningProcess(names, categorical_variables=texts),
        LogisticRegression(max_iter=1000),
        scaling_method="min_max",
        scaling_method_params={"min": 300, "max": 850},
    )
    weights = None if cost is None else (cost / cost.mean()).to_numpy()
    return card.fit(predictors, is_bad.astype(int), sample_weight=weights, metric_missing="empirical")


def main(source: str, target: str, label: str, bad: str, identifier: str, cost: str) -> None:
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


if __name__ == "__main__":
    main(*sys.argv[1:])
