"""Predictors that give the outcome away, because they were recorded after it."""

from itertools import combinations

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import Note
from xlscore.evaluate.ranking import Ranking, band_edges, band_numbers
from xlscore.sample.sample import Predictor, Sample

# What is known at application hardly ever reaches a Gini of 0.8 with all characteristics together.
TELLING_GINI = 0.85
_ROWS_PER_CLASS = 1_500
_MOST_PAIRS = 40


def leakage_warnings(sample: Sample) -> list[Note]:
    return [
        Note(
            f'"{predictor.name}" may give the outcome away (leakage): {cause}. If it is not known when a customer '
            "applies, leave it out with the option exclude.",
            sample.table.place(sample.table.column(predictor.columns[0])),
            "warning",
        )
        for predictor, cause in leaks(sample).items()
    ]


def leaks(sample: Sample) -> dict[Predictor, str]:
    """The suspects, each with its cause. Of several classes, each is set against all the others."""
    if sample.outcome.is_binary:
        return _telling(sample, sample.is_good, "bad customers")
    found: dict[Predictor, str] = {}
    for label, name in enumerate(sample.outcome.classes):
        for predictor, cause in _telling(sample, sample.labels != label, "those customers").items():
            found.setdefault(predictor, f'for the outcome "{name}", {cause}')
    return found


def _telling(sample: Sample, is_good: Flags, others: str) -> dict[Predictor, str]:
    """A predictor tells alone, or by its ratio to another, as the amount repaid does beside the amount lent."""
    if is_good.all() or not is_good.any():
        return {}
    rng = np.random.default_rng(0)
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(is_good == side))[:_ROWS_PER_CLASS] for side in (False, True)]
    )
    sample, is_good = sample.take(rows), is_good[rows]
    table = sample.table

    causes: dict[Predictor, str] = {}
    strength: dict[Predictor, float] = {}
    for predictor in sample.predictors:
        codes = _coarse_codes(predictor, sample)
        strength[predictor] = gini = _gini_of_bins(codes, is_good)
        if gini >= TELLING_GINI:
            causes[predictor] = f"alone it has a Gini of {gini:.2f}"
        elif (share := _bad_share_in_pure_bins(codes, is_good)) >= 0.5:
            causes[predictor] = f"some of its values occur only with {others}, and with {share:.0%} of them"

    numbers = {
        p: table.column(p.name).numbers for p in sample.predictors if p.kind == "number" and p not in causes
    }
    for first, second, gini in _telling_ratios(numbers, is_good):
        suspect, other = (first, second) if strength[first] >= strength[second] else (second, first)
        if other not in causes:
            causes.setdefault(suspect, f'its ratio to "{other.name}" has a Gini of {gini:.2f}')
    return causes


def _coarse_codes(predictor: Predictor, sample: Sample) -> Ints:
    if predictor.kind == "group":
        return predictor.members(sample.table)
    column = sample.table.column(predictor.name)
    is_number = ~np.isnan(column.numbers)
    if predictor.kind == "category" or not is_number.any():
        return column.categories.codes + 1
    edges = band_edges(column.numbers[is_number], 20)
    return np.where(is_number, band_numbers(column.numbers, edges) + 1, 0)


def _gini_of_bins(codes: Ints, is_good: Flags) -> float:
    """Of each bin's good rate in one half of the rows, on the other half: many small bins then gain nothing."""
    score = np.zeros(len(codes))
    halves = np.arange(len(codes)) % 2 == 0
    for half in (halves, ~halves):
        good, rows = (np.bincount(codes[half], w, int(codes.max()) + 1) for w in (is_good[half], None))
        score[~half] = ((good + is_good.mean()) / (rows + 1))[codes[~half]]
    return _gini(score, is_good)


def _bad_share_in_pure_bins(codes: Ints, is_good: Flags) -> float:
    good, bad = np.bincount(codes, is_good), np.bincount(codes, ~is_good)
    is_pure = (bad >= 10) & (good / good.sum() <= 0.005 * bad / bad.sum())
    return float(bad[is_pure].sum() / bad.sum())


def _telling_ratios(
    numbers: dict[Predictor, Floats], is_good: Flags
) -> list[tuple[Predictor, Predictor, float]]:
    """From the most telling. Only amounts that move together are tried, which bounds the work on wide tables."""
    logs = {p: np.log(np.maximum(x, x[x > 0].min() / 2)) for p, x in numbers.items() if np.mean(x > 0) > 0.5}
    logs = {p: np.nan_to_num(x, nan=float(np.nanmedian(x))) for p, x in logs.items()}
    logs = {p: x for p, x in logs.items() if np.ptp(x)}
    if len(logs) < 2:
        return []
    predictors, closeness = list(logs), np.corrcoef(list(logs.values()))
    pairs = sorted(combinations(range(len(logs)), 2), key=lambda pair: -closeness[pair])[:_MOST_PAIRS]
    found = [
        (predictors[i], predictors[j], abs(_gini(logs[predictors[i]] - logs[predictors[j]], is_good)))
        for i, j in pairs
        if closeness[i, j] > 0.3
    ]
    return sorted((item for item in found if item[2] >= TELLING_GINI), key=lambda item: -item[2])


def _gini(score: Floats, is_good: Flags) -> float:
    return Ranking.of(score, is_good).gini_value() if min(is_good.sum(), (~is_good).sum()) >= 5 else 0.0
