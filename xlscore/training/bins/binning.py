"""Giving each predictor its bins."""

import math
import re

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Values, ranges
from xlscore.options import Options
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Column
from xlscore.table.text import BLANK_WORDS, category_key, key_number
from xlscore.training.bins.edges import choose_edges, evidence_of, least_accounts

MOST_CATEGORIES = 50
MOST_WORDS = 10


def make_characteristics(sample: Sample, options: Options) -> tuple[Characteristic, ...]:
    """Bins for every predictor. Each row falls in one, unless its group of 0/1 columns is broken."""
    evidence = evidence_of(sample)
    characteristics = []
    for predictor in sample.predictors:
        column = sample.table.column(predictor.columns[0])
        bins: list[Bin]
        if predictor.kind == "group":
            bins = [Member(name) for name in predictor.columns]
        elif predictor.kind == "number":
            bins = _number_bins(predictor, column, evidence, options.max_bins)
        else:
            bins = _category_bins(predictor, column)
        characteristics.append(Characteristic(predictor.name, predictor.kind, tuple(bins)))
    return tuple(characteristics)


def _number_bins(predictor: Predictor, column: Column, evidence: Floats, most: int) -> list[Bin]:
    numbers = column.checked_numbers()
    special = {category_key(_as_number(code)): code for group in predictor.special for code in group}
    is_other = np.isnan(numbers)
    if predictor.edges is None:
        codes = [number for key in special if (number := key_number(key)) is not None]
        plain = np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
        edges = choose_edges(plain, evidence, most, least_accounts(len(numbers)))
    else:
        edges = list(predictor.edges)
    bins: list[Bin] = [*ranges(edges)]
    bins += [Values((code if key_number(key) is None else key,)) for key, code in special.items()]
    if is_other.any():
        others = column.take(is_other)
        words = {key: word for key, word in _counted(others).items() if key not in special}
        blank_words = [words.pop(key) for key in BLANK_WORDS & words.keys()]
        bins += _pooled(words, 1, MOST_WORDS)
        if blank_words or others.is_blank.any():
            bins.append(Blank())
    return bins


def _as_number(code: str) -> str | float:
    """A special code such as ``-999.0`` stands for its number, however it is written."""
    return float(code) if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?\s*", code) else code


def _category_bins(predictor: Predictor, column: Column) -> list[Bin]:
    found = _counted(column)
    rows = len(column.numbers)
    bins: list[Bin] = []
    for group in (*(predictor.groups or ()), *predictor.special):
        listed = {category_key(value) for bin in bins if isinstance(bin, Values) for value in bin.values}
        keys = {key: value for value in group if (key := category_key(value)) not in listed}
        if keys:
            bins.append(Values(tuple(found.pop(key, (value, 0))[0] for key, value in keys.items())))
    if predictor.groups is None and not predictor.direction:
        bins += _pooled(found, least_accounts(rows) // 3, MOST_CATEGORIES)
    else:
        bins += _pooled(found, 1, len(found))
    if column.is_blank.any() or not bins:
        bins.append(Blank())
    return bins


def _counted(column: Column) -> dict[str, tuple[str, int]]:
    """Each category's label and number of rows, by its key."""
    categories = column.categories
    counts = np.bincount(categories.codes + 1, minlength=len(categories.keys) + 1)[1:].tolist()
    return dict(zip(categories.keys, zip(categories.labels, counts, strict=True), strict=True))


def _pooled(found: dict[str, tuple[str, int]], least: int, most: int) -> list[Values]:
    """A bin for each of the commonest values, and one for all the rare ones."""
    commonest = sorted(found, key=lambda key: -found[key][1])
    kept = commonest if len(found) <= most else commonest[: most - 1]
    common = {key for key in kept if found[key][1] >= least}
    if len(found) - len(common) == 1 or len(found) == 2:
        common = set(found)
    keys = sorted(found, key=_reading_order)
    rare = tuple(found[key][0] for key in keys if key not in common)
    return [Values((found[key][0],)) for key in keys if key in common] + ([Values(rare)] if rare else [])


def _reading_order(key: str) -> tuple[float, str]:
    """Numbers by size, then text with the numbers in it by size: ``2 years`` before ``10 years``."""
    number = key_number(key)
    return math.inf if number is None else number, re.sub(r"\d+", lambda digits: digits[0].zfill(20), key)
