"""Choosing DIPOL's inputs from the training rows."""

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.encoding import Encoding
from xlscore.sample.bins import Bin, Blank, Characteristic, Member, Range, Values
from xlscore.sample.sample import Predictor
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key

MOST_VALUES = 60
"""Of a column's categories or words, the rarest beyond this number share one input."""
TAIL = 0.01
INDICATOR_SPREAD = 0.5
"""The same for all. Standardised, a rare category would lie far out and draw a cluster to itself."""


def make_encoding(predictor: Predictor, table: Table) -> Encoding:
    characteristic = Characteristic(predictor.name, predictor.kind, _bins(predictor, table))
    codes = characteristic.codes(table)
    counts = np.bincount(codes, minlength=characteristic.unseen + 1)[:-1]
    shares = tuple((counts / max(counts.sum(), 1)).tolist())
    if predictor.kind != "number":
        return Encoding(characteristic, shares)
    numbers = table.column(predictor.name).numbers[codes == 0] if counts[0] else np.zeros(1)
    limits = _limits(numbers)
    return Encoding(characteristic, (float(np.clip(numbers, *limits).mean()), *shares[1:]), limits)


def input_spread(encoding: Encoding, table: Table) -> Floats:
    """What each input is divided by to standardise it."""
    spread = np.full(len(encoding.neutral), INDICATOR_SPREAD)
    if (numbers := encoding.read(table)[1]) is not None:
        spread[0] = numbers.std()
    return spread


def _bins(predictor: Predictor, table: Table) -> tuple[Bin, ...]:
    if predictor.kind == "group":
        return tuple(Member(column) for column in predictor.columns)
    column = table.column(predictor.name)
    declared = [*(predictor.groups or ()), *((code,) for code in predictor.special)]
    bins: list[Bin] = [Values(values) for values in declared]
    taken = {category_key(value) for values in declared for value in values}
    if predictor.kind == "number":
        bins.insert(0, Range())
        column = column.take(np.isnan(column.numbers))
        blank_words = (BLANK_WORDS - taken) & set(column.categories.keys)
    else:
        blank_words = frozenset()
    bins += _value_bins(column, taken | blank_words)
    return (*bins, Blank()) if blank_words or column.is_blank.any() else tuple(bins)


def _value_bins(column: Column, taken: set[str]) -> list[Bin]:
    """A bin for each of the column's values that has none yet."""
    found = column.categories
    counts = np.bincount(found.codes[found.codes >= 0], minlength=len(found.keys))
    ranked = [code for code in np.argsort(-counts, kind="stable").tolist() if found.keys[code] not in taken]
    groups = [[code] for code in sorted(ranked[:MOST_VALUES])] + [sorted(ranked[MOST_VALUES:])]
    return [Values(tuple(found.labels[code] for code in group)) for group in groups if group]


def _limits(numbers: Floats) -> tuple[float, float]:
    """Tukey's far fences, widened to hold all but the outer `TAIL` of each side and at least two values."""
    low, first, third, high = np.quantile(numbers, [TAIL, 0.25, 0.75, 1 - TAIL], method="nearest")
    if low == high:
        below, above = numbers[numbers < low], numbers[numbers > high]
        return float(below.max() if len(below) else low), float(above.min() if len(above) else high)
    reach = 3 * (third - first)
    return float(min(low, first - reach)), float(max(high, third + reach))
