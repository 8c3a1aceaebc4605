"""Fine classing: many small bins, cut without a look at the outcomes, of which the card's bins are then made."""

import math
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, positions
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.text import number_text
from xlscore.training.bins.binning import characteristic_of, plain_numbers
from xlscore.training.bins.classing import Classing, classing_of
from xlscore.training.bins.edges import candidate_edges
from xlscore.training.evidence import evidence_weights
from xlscore.training.tuning import CODE_SHARE, CODE_Z, FINE_STEPS, LEAST_FINE_ROWS, LEAST_SHARE, MOST_CODES

MOST_NEGATIVE_CODES = 3
YEARS = (1900, 2200)


def fine_classings(sample: Sample) -> list[Classing]:
    evidence = evidence_weights(sample)
    return [_classing(sample, evidence, predictor) for predictor in sample.predictors]


def _classing(sample: Sample, evidence: Floats, predictor: Predictor) -> Classing:
    def counted(shaped: Predictor, is_given: bool) -> Classing:
        return classing_of(sample, evidence, shaped, characteristic_of(shaped, sample.table), is_given)

    if predictor.kind != "number" or predictor.edges is not None:
        is_given = predictor.kind != "category" or predictor.groups is not None
        classing = counted(predictor, is_given)
        must_stay_apart = predictor.is_kept and len(classing.line) == 2
        return replace(classing, is_given=True) if must_stay_apart else classing

    ordered = np.sort(plain_numbers(predictor, sample.table.column(predictor.name)))
    ordered = ordered[: np.searchsorted(ordered, np.nan)]  # Blanks sort last.
    values = _distinct(ordered)
    # Codes are looked for only where the analyst has said nothing of how the numbers run.
    is_free = not (predictor.special or predictor.trend or predictor.is_date)
    special = _special_codes(ordered, values, len(sample)) if is_free else []
    if special:
        ordered = ordered[~np.isin(ordered, special)]
    least = max(math.ceil(LEAST_SHARE * len(sample)), min(LEAST_FINE_ROWS, len(sample) // 10))
    edges = candidate_edges(ordered, least, FINE_STEPS)
    found = tuple((number_text(code),) for code in special)
    classing = counted(replace(predictor, edges=tuple(edges), special=predictor.special or found), False)
    if is_free and not predictor.is_age and _are_codes(classing, values):
        return counted(replace(predictor, kind="category"), False)
    return classing


def _distinct(ordered: Floats) -> Floats:
    is_new = np.ones(len(ordered), dtype=bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered if is_new.all() else ordered[positions(is_new)]


def _special_codes(ordered: Floats, values: Floats, rows: int) -> list[float]:
    """Common values that are no quantities: a few negative whole numbers, and a lone value far from all others."""

    def share(value: float) -> float:
        return float(np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value)) / rows

    codes: list[float] = []
    negative = values[: np.searchsorted(values, 0)]
    is_few = 0 < len(negative) <= min(MOST_NEGATIVE_CODES, len(values) // 3)
    if is_few and (negative % 1 == 0).all() and sum(map(share, negative)) >= LEAST_SHARE:
        codes, values = negative.tolist(), values[len(negative) :]
    if len(values) >= 8:
        # In quarters, so that the differences of the largest numbers do not overflow.
        first, second, last_but_one, last = (values[[0, 1, -2, -1]] / 4).tolist()
        if last - last_but_one > last_but_one - first and share(values[-1]) >= LEAST_SHARE:
            codes.append(float(values[-1]))
        elif second - first > (last - second) / 2 and share(values[0]) >= LEAST_SHARE:
            codes.append(float(values[0]))
    return codes


def _are_codes(classing: Classing, values: Floats) -> bool:
    """Whether they are a few whole numbers whose bad rates plainly follow no trend."""
    if not 3 < len(values) <= MOST_CODES or (values % 1).any():
        return False
    if YEARS[0] < values[0] and values[-1] < YEARS[1]:
        return False
    fits, bins = classing.fits, len(classing.line)
    explained = max(fits["peak"], fits["valley"])
    unexplained = fits["none"] - explained
    # By chance that is a χ² with about one degree of freedom for each bin.
    by_chance = bins + CODE_Z * math.sqrt(2 * bins)
    return unexplained > max(by_chance, CODE_SHARE * explained)
