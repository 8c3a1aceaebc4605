"""Columns that hold what another model made of the same applicants: its probability, its score or its class.

A card of those would only copy that model, and could not be used without it. A bureau's score is different: it is
bought for each applicant, and tells what the lender's own columns do not.
"""

from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.sample import names
from xlscore.sample.candidates.gini import gini
from xlscore.table.table import Column

_PREDICTED = (
    "oof predicted prediction predictions predict pred preds yhat hat fitted scored forecast model modelled modeled "
    "prognose vorhersage vorhergesagt prédiction prédit prédite predicción predicho previsão previsto 预测 予測"
)
_CHANCE = (
    "probability probabilities proba prob probs pd p phat likelihood propensity posterior confidence logit "
    "wahrscheinlichkeit ausfallwahrscheinlichkeit probabilité probabilidad probabilidade вероятность 概率"
)
_MODELS = (
    "old prior previous prev legacy existing current incumbent champion challenger internal ml ai xgb xgboost lgbm "
    "lightgbm lgb catboost gbm rf forest lr logreg logistic glm nn svm tree scorecard"
)
_ABOUT = (
    "y default defaulted bad good outcome target label labels class risk score decision grade result loan credit "
    "em event points "
    "output est estimated calibrated pct percent month months m year ausfall klasse défaut classe clase impago 违约"
)
_PREDICTION = names.Phrase(_PREDICTED, f"{_CHANCE} {_MODELS} {_ABOUT}")
_PROBABILITY = names.Phrase(_CHANCE, f"{_PREDICTED} {_MODELS} {_ABOUT}")
_OF_A_MODEL = names.Phrase(_MODELS, f"{_CHANCE} {_ABOUT}")
_RESULTS = names.vocabulary("score decision class grade output logit points")
_HINTS = names.vocabulary(f"{_PREDICTED} {_CHANCE} risk bad good output pre lp rp")
"""In the name of a column that matches the bad rate, as in SPSS's ``PRE_1`` and ``$LP-bad``."""
_BOUGHT = names.vocabulary("bureau external ext fico vantage schufa experian equifax transunion cibil agency")
_AMBIGUOUS = names.vocabulary("model p lr rf ml ai x v")
"""Alone these say nothing: a car has a model, and columns are called P1, P2 and so on."""
_MOST_ROWS = 20_000


def find_model_outputs(columns: Sequence[Column], is_good: Flags) -> list[str]:
    """Those that are named so, and those that follow from a predicted probability, as its class does."""
    columns = [column for column in columns if not _BOUGHT.intersection(names.plain_words(column.name))]
    found = [column for column in columns if _is_named_output(column)]
    rows = np.arange(0, len(is_good), 1 + len(is_good) // _MOST_ROWS)
    for column in filter(_holds_probabilities, columns):
        chance = column.numbers[rows]
        if column in found or _is_calibrated(chance, is_good[rows]):
            followers = [
                other for other in columns if other is not column and _follows(other.take(rows), chance)
            ]
            is_hinted = _HINTS.intersection(names.plain_words(column.name))
            if followers or is_hinted:
                found += [column, *followers]
    return list(dict.fromkeys(column.name for column in found))


def _is_named_output(column: Column) -> bool:
    name, found = column.name, set(names.plain_words(column.name))
    if found <= _AMBIGUOUS:
        return False
    if _PROBABILITY.is_all_of(name) and column.kind == "number":
        highest = 1 if found & {"p", "confidence"} else 100
        is_chance = not ((column.numbers < 0) | (column.numbers > highest)).any()
        if "logit" in found or (is_chance and (column.numbers % 1 > 0).any()):
            return True
    is_result = bool(found & _RESULTS) and "credit" not in found
    return _PREDICTION.is_all_of(name) or (is_result and _OF_A_MODEL.is_all_of(name))


def _holds_probabilities(column: Column) -> bool:
    numbers = column.numbers
    if column.kind != "number" or ((numbers < 0) | (numbers > 1)).any():
        return False
    return len(np.unique(numbers[:1000])) > 20


def _is_calibrated(chance: Floats, is_good: Flags) -> bool:
    """Whether it ranks the loans, and in each fifth of them is near the share of bad ones, or of good ones."""
    chance, is_good = chance[~np.isnan(chance)], is_good[~np.isnan(chance)]
    if min(is_good.sum(), (~is_good).sum()) < 20:
        return False
    ranking = gini(chance, is_good)
    if abs(ranking) < 0.2:
        return False
    event = is_good if ranking > 0 else ~is_good
    for fifth in np.array_split(np.argsort(chance), 5):
        expected = chance[fifth].mean()
        variance = expected * (1 - expected)
        # A model may be out by a quarter of that variance, and chance by three binomial standard errors.
        tolerance = 0.25 * variance + 3 * np.sqrt(variance / len(fifth))
        if abs(event[fifth].mean() - expected) > tolerance:
            return False
    return True


def _follows(column: Column, chance: Floats) -> bool:
    """Whether it is the probability cut in two, its complement, or a score or grade that only rescales it."""
    is_known = ~np.isnan(chance) & ~column.is_blank
    if is_known.sum() < 20:
        return False
    if np.allclose(column.numbers[is_known] + chance[is_known], 1, atol=0.002):
        return True
    is_result = bool(_RESULTS.intersection(names.plain_words(column.name)))
    if not is_result and len(np.unique(column.numbers[:100])) > 3:
        return False
    codes = column.categories.codes[is_known]
    in_order = codes[np.lexsort((codes, chance[is_known]))]
    values, changes = len(np.unique(codes)), np.count_nonzero(np.diff(in_order))
    if values > 20:
        ranks = np.array([np.argsort(np.argsort(x[is_known])) for x in (column.numbers, chance)])
        return column.kind == "number" and bool(abs(np.corrcoef(ranks)[0, 1]) > 0.999)
    return values > 1 and (is_result or values == 2) and bool(changes <= 3 * (values - 1))
