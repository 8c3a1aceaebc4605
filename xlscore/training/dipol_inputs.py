"""Choosing DIPOL's inputs from the training rows."""

from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Characteristic
from xlscore.model.encoding import Encoding
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.table import Table
from xlscore.training.bins.binning import make_characteristics

TAIL = 0.01
INDICATOR_SPREAD = 0.5
"""The same for all. Standardised, a rare category would lie far out and draw a cluster to itself."""


def make_encodings(sample: Sample, options: Options) -> tuple[Encoding, ...]:
    """Categories, words, blanks and special codes get the bins that a card has; numbers stay uncut."""
    uncut = tuple(replace(item, edges=()) if item.kind == "number" else item for item in sample.predictors)
    characteristics = make_characteristics(replace(sample, predictors=uncut), options)
    return tuple(_encoding(characteristic, sample.table) for characteristic in characteristics)


def _encoding(characteristic: Characteristic, table: Table) -> Encoding:
    codes = characteristic.codes(table)
    counts = np.bincount(codes, minlength=characteristic.unseen + 1)[:-1]
    shares = tuple((counts / max(counts.sum(), 1)).tolist())
    if characteristic.kind != "number":
        return Encoding(characteristic, shares)
    numbers = table.column(characteristic.name).numbers[codes == 0] if counts[0] else np.zeros(1)
    limits = _limits(numbers)
    return Encoding(characteristic, (float(np.clip(numbers, *limits).mean()), *shares[1:]), limits)


def input_spread(encoding: Encoding, table: Table) -> Floats:
    """What each input is divided by to standardise it."""
    spread = np.full(len(encoding.neutral), INDICATOR_SPREAD)
    if (numbers := encoding.read(table)[1]) is not None:
        spread[0] = numbers.std()
    return spread


def _limits(numbers: Floats) -> tuple[float, float]:
    """Tukey's far fences, widened to hold all but the outer `TAIL` of each side and at least two values."""
    low, first, third, high = np.quantile(numbers, [TAIL, 0.25, 0.75, 1 - TAIL], method="nearest")
    if low == high:
        below, above = numbers[numbers < low], numbers[numbers > high]
        return float(below.max() if len(below) else low), float(above.min() if len(above) else high)
    reach = 3 * (third - first)
    return float(min(low, first - reach)), float(max(high, third + reach))
