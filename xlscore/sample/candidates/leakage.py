"""Columns that give the outcome away, because they were recorded after it.

A strong predictor is not a leak, so each test asks for more than anything known at application achieves:

- alone, or by its ratio to another amount, the column all but separates bad from good; or
- some of its values occur with one outcome only, in too many rows for chance. The far tail of an honest number
  can do that too (nobody with nine defaults repays), but its risk climbs toward that tail. So a tail counts only
  if it begins at a cliff, or holds half of the bad loans.

A name that speaks of events after the loan was granted, such as ``recoveries``, lowers both bars.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.sample import names
from xlscore.sample.candidates.gini import gini
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Column, Table
from xlscore.table.text import number_text


@dataclass(frozen=True)
class Bar:
    """What a column must reach to count as a leak."""

    gini: float
    gini_of_ratio: float
    likelihood_ratio: float
    """How many times commoner some of its values are with one outcome than with the other."""
    purity: float
    """The share of that outcome among those values, unless they hold half of all its rows."""


# All that is known at application hardly ever reaches a Gini of 0.8 together.
_ANY_NAME = Bar(gini=0.9, gini_of_ratio=0.85, likelihood_ratio=100, purity=0.98)
_LATER_NAME = Bar(gini=0.6, gini_of_ratio=0.6, likelihood_ratio=20, purity=0.8)
_RATIO_OF_MOST = 40
"""The likelihood ratio that is enough for values that hold half of the bad loans."""
_LATER = re.compile(
    r"recover|charge ?d? ?off|chg ?off|writ(e|ten) ?off|collection|reposs|foreclos|settlement|\blgd\b|"
    r"total (pymnt|payment|paid|repaid|rec\b)|last (pymnt|fico)|out prncp|(amount|amt|principal) (re)?paid|"
    r"hardship|late fee|default (date|amount|reason)|loss amount|abschreib|inkasso|recouvr|recupera|castig"
)

_FEWEST_PER_CLASS = 20
_FEWEST_MISSING = (100, 20)
"""So many bad loans, or good ones, would have had the values by chance. The best honest grades lack a few dozen bad."""
_FEWEST_KINDS_OF_ROW = 33
"""A table with fewer different rows, such as the AND of a few inputs, is a teaching table however often repeated."""
_ROWS_PER_CLASS = 5_000
_MOST_PAIRS = 40
_BANDS = 20
_OUTCOMES = ("bad", "good")


def find_leaks(
    sample: Sample, predictors: Sequence[Predictor], amounts: Sequence[str] = ()
) -> dict[str, str]:
    """The leaks' names, each with its evidence. Of a telling ratio, the ``amounts`` that were lent are innocent."""
    if sample.outcome.is_binary:
        return _leaks(sample.table, sample.is_good, predictors, amounts)
    found: dict[str, str] = {}
    for label, outcome in enumerate(sample.outcome.classes):
        for name, evidence in _leaks(sample.table, sample.labels != label, predictors, amounts).items():
            found.setdefault(name, f'with "{outcome}" as the bad outcome, {evidence}')
    return found


def _leaks(
    table: Table, is_good: Flags, predictors: Sequence[Predictor], amounts: Sequence[str]
) -> dict[str, str]:
    rng = np.random.default_rng(0)
    sides = [np.flatnonzero(is_good == side) for side in (False, True)]
    if min(map(len, sides)) < _FEWEST_PER_CLASS:
        return {}
    rows = np.concatenate([rng.permutation(side)[:_ROWS_PER_CLASS] for side in sides])
    table, is_good = table.take(rows), is_good[rows]
    codes = {predictor.name: _coarse_codes(predictor, table) for predictor in predictors}
    if _is_teaching_table(list(codes.values())):
        return {}

    scale = np.array([len(side) for side in sides]) / np.bincount(is_good)
    ginis = {name: _gini_of_bins(own, is_good) for name, own in codes.items()}
    leaks = {}
    for predictor in predictors:
        bar = _bar_for(predictor.name)
        if ginis[predictor.name] >= bar.gini:
            leaks[predictor.name] = f"alone it has a Gini of {ginis[predictor.name]:.2f}"
            continue
        value_sets = _value_sets(predictor, table, codes[predictor.name], is_good)
        if evidence := _one_sided(value_sets, is_good, scale, bar):
            leaks[predictor.name] = evidence

    numbers = {
        p.name: table.column(p.name).numbers for p in predictors if p.kind == "number" and p.name not in leaks
    }
    for pair, of_ratio in _telling_ratios(numbers, is_good):
        # The suspect is the one with a later name, or else the one that was not lent, or else the stronger alone.
        other, suspect = sorted(
            pair, key=lambda name: (_is_named_later(name), name not in amounts, ginis[name])
        )
        if other not in leaks and of_ratio > max(ginis[other], ginis[suspect]) + 0.05:
            leaks.setdefault(suspect, f'its ratio to "{other}" has a Gini of {of_ratio:.2f}')
    return leaks


def _bar_for(name: str) -> Bar:
    if _is_named_later(name):
        return _LATER_NAME
    is_second_outcome = names.is_outcome(name) and names.hints_at_outcome(name)
    return replace(_ANY_NAME, gini=_LATER_NAME.gini) if is_second_outcome else _ANY_NAME


def _is_named_later(name: str) -> bool:
    return bool(_LATER.search(" ".join(names.plain_words(name)))) and not names.is_of_the_past(
        name.lower().replace("last", "")
    )


def _is_teaching_table(codes: list[Ints]) -> bool:
    """Whether the table has few different rows, and each column at most five values."""
    kinds = np.zeros(len(codes[0]) if codes else 0, dtype=np.int64)
    for own in codes:
        kinds = np.unique(kinds * (int(own.max()) + 1) + own, return_inverse=True)[1]
        if kinds.max() + 1 >= _FEWEST_KINDS_OF_ROW:
            return False
    return all(len(np.unique(own)) <= 5 for own in codes)


def _coarse_codes(predictor: Predictor, table: Table) -> Ints:
    """Each row's category, or its band of numbers. Blanks have the code 0."""
    if predictor.kind == "group":
        return predictor.members(table).astype(np.int64) + 1
    column = table.column(predictor.name)
    is_number = ~np.isnan(column.numbers)
    if predictor.kind == "category" or not is_number.any():
        return column.categories.codes.astype(np.int64) + 1
    rising, shares = np.sort(column.numbers[is_number]), np.arange(1, _BANDS) / _BANDS
    codes = is_number.astype(np.int8)
    for edge in np.unique(rising[np.ceil(shares * len(rising) - 1).astype(int)]):
        codes += column.numbers > edge
    return codes.astype(np.int64)


@dataclass(frozen=True)
class ValueSet:
    """Some of a column's values."""

    wording: str
    rows: Flags
    least_share: float
    """Of the bad loans, for the set to count. Of the good ones it must hold at least a quarter."""


def _value_sets(predictor: Predictor, table: Table, codes: Ints, is_good: Flags) -> Iterator[ValueSet]:
    if predictor.kind != "group":
        yield ValueSet("it is filled in", codes > 0, 0.02)
        yield ValueSet("it is blank", codes == 0, 0.1)
    if predictor.kind == "number":
        yield from _sets_of_numbers(table.column(predictor.name), is_good)
        return
    good, bad = (np.bincount(codes, side) / side.sum() for side in (is_good, ~is_good))
    sizes = np.bincount(codes)
    if good.max() > 0.99:
        yield ValueSet(
            "it departs from its usual value",
            codes != good.argmax(),
            0.02 if _is_named_later(predictor.name) else 0.05,
        )
    # Small categories are passed over: among many, some would have one outcome by chance.
    for own, other in ((bad, good), (good, bad)):
        is_one_sided = (sizes >= _FEWEST_PER_CLASS) & (own >= _LATER_NAME.likelihood_ratio * other)
        yield ValueSet("some of its values occur", is_one_sided[codes], 0.1)


def _sets_of_numbers(column: Column, is_good: Flags) -> Iterator[ValueSet]:
    numbers = column.numbers
    is_number = ~np.isnan(numbers)
    yield ValueSet("it is other than 0", is_number & (numbers != 0), 0.02)
    yield ValueSet("it is 0", numbers == 0, 0.25)
    yield from _tails(numbers, is_good)


def _tails(numbers: Floats, is_good: Flags) -> Iterator[ValueSet]:
    """The values that lie above, or below, nearly all of the good loans' by a tenth of their range."""
    of_good = np.sort(numbers[~np.isnan(numbers) & is_good])
    if not len(of_good):
        return
    places = np.rint(np.array([0.001, 0.02, 0.98, 0.999]) * (len(of_good) - 1))
    low, near_low, near_high, high = of_good[places.astype(int)].tolist()
    gap = 0.1 * high - 0.1 * low  # Python's floats pass the largest number without a warning.
    top, bottom = high + gap, low - gap

    def least_share(before_the_tail: Flags) -> float:
        """A tail begins at a cliff if bad loans are hardly commoner than good ones among the last values before it."""
        is_cliff = before_the_tail[~is_good].mean() < 2 * before_the_tail[is_good].mean()
        return 0.05 if is_cliff else 0.5

    upper_rim, lower_rim = (
        (numbers >= near_high) & (numbers <= top),
        (numbers <= near_low) & (numbers >= bottom),
    )
    yield ValueSet(f"it is above {_rounded(top)}", numbers > top, least_share(upper_rim))
    yield ValueSet(f"it is below {_rounded(bottom)}", numbers < bottom, least_share(lower_rim))


def _rounded(number: float) -> str:
    return number_text(float(f"{number:.3g}"))


def _one_sided(sets: Iterator[ValueSet], is_good: Flags, scale: Floats, bar: Bar) -> str | None:
    """The first set of values that one outcome has and the other all but never. ``scale`` undoes the subsampling."""
    totals = np.bincount(is_good, minlength=2)
    for values in sets:
        counts = np.array([np.count_nonzero(values.rows & side) for side in (~is_good, is_good)])
        shares = counts / totals
        for own, other, least_share in ((0, 1, values.least_share), (1, 0, max(values.least_share, 0.25))):
            expected = shares[own] * totals[other]
            is_enough = counts[own] >= _FEWEST_PER_CLASS and expected >= _FEWEST_MISSING[other]
            ratio = shares[own] / max(shares[other], 1e-9)
            is_pure = shares[own] >= 0.5 or counts[own] * scale[own] >= bar.purity * (counts @ scale)
            is_some = shares[own] >= least_share and ratio >= bar.likelihood_ratio and is_pure
            is_most_of_the_bad = own == 0 and shares[own] >= 0.5 and ratio >= _RATIO_OF_MOST
            if is_enough and (is_some or is_most_of_the_bad):
                rest = f"{shares[other]:.1%}" if counts[other] else "none"
                first, second = _OUTCOMES[own], _OUTCOMES[other]
                return (
                    f"{values.wording} for {shares[own]:.0%} of the {first} loans and {rest} of the {second}"
                )
    return None


def _gini_of_bins(codes: Ints, is_good: Flags) -> float:
    """The Gini of a column by two-fold cross-validation, so that many small bins gain nothing.

    Each row's score is its bin's good rate in the other half of the rows, shrunk toward the mean by one row.
    """
    score = np.zeros(len(codes))
    halves = np.arange(len(codes)) % 2 == 0
    for half in (halves, ~halves):
        good, rows = (np.bincount(codes[half], w, int(codes.max()) + 1) for w in (is_good[half], None))
        score[~half] = ((good + is_good.mean()) / (rows + 1))[codes[~half]]
    return gini(score, is_good)


def _telling_ratios(numbers: dict[str, Floats], is_good: Flags) -> list[tuple[tuple[str, str], float]]:
    """The pairs of amounts whose ratio has a leak's Gini, such as repaid ÷ lent, with that Gini. The highest is first.

    Only amounts that move together are tried, which bounds the work on wide tables.
    """
    amounts = {name: x for name, x in numbers.items() if np.mean(x > 0) > 0.5 and np.mean(x < 0) < 0.01}
    logs = {name: np.log(np.maximum(x, max(x[x > 0].min() / 2, 1e-300))) for name, x in amounts.items()}
    logs = {name: np.nan_to_num(x, nan=float(np.nanmedian(x))) for name, x in logs.items()}
    logs = {name: x for name, x in sorted(logs.items()) if np.ptp(x)}
    if len(logs) < 2:
        return []
    columns, closeness = list(logs), np.corrcoef(list(logs.values()))
    closest = sorted(combinations(range(len(logs)), 2), key=lambda pair: -closeness[pair])[:_MOST_PAIRS]
    pairs = [(columns[i], columns[j]) for i, j in closest if closeness[i, j] > 0.3]
    found = [(pair, abs(gini(logs[pair[0]] - logs[pair[1]], is_good))) for pair in pairs]

    def bar(pair: tuple[str, str]) -> float:
        return (_LATER_NAME if any(map(_is_named_later, pair)) else _ANY_NAME).gini_of_ratio

    return sorted((item for item in found if item[1] >= bar(item[0])), key=lambda item: -item[1])
