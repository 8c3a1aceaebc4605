"""Giving each predictor its bins."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Values, holds_blanks, ranges
from xlscore.options import Options
from xlscore.sample.sample import BLANK, Predictor, Sample
from xlscore.table.coding import missing_apart
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, key_number
from xlscore.training.bins.edges import choose_edges, evidence_of, least_accounts

MOST_CATEGORIES = 50
MOST_WORDS = 10


def make_characteristics(sample: Sample, options: Options) -> tuple[Characteristic, ...]:
    """The bins of the free shape. Each row falls in one, unless its group of 0/1 columns is broken."""
    evidence, least = evidence_of(sample), least_accounts(len(sample))
    characteristics = []
    for predictor in sample.predictors:
        if predictor.kind == "number" and predictor.edges is None:
            numbers = plain_numbers(predictor, sample.table.column(predictor.name))
            predictor = replace(
                predictor, edges=tuple(choose_edges(numbers, evidence, options.max_bins, least))
            )
        characteristics.append(characteristic_of(predictor, sample.table))
    return tuple(characteristics)


def characteristic_of(predictor: Predictor, table: Table) -> Characteristic:
    """With the predictor's edges, groups and special codes, and bins for whatever else its column holds."""
    column = missing_apart(table.column(predictor.columns[0]))
    if predictor.kind == "group":
        members = (*predictor.columns, *[""] * predictor.has_rest)
        return Characteristic(predictor.name, "group", tuple(map(Member, members)))
    is_number = predictor.kind == "number"
    bins, has_blanks = _number_bins(predictor, column) if is_number else _category_bins(predictor, column)
    if (has_blanks or predictor.blank or not bins) and not any(map(holds_blanks, bins)):
        bins.append(Blank())
    units = (column.unit,) if is_number and column.unit else ()
    return Characteristic(predictor.name, predictor.kind, tuple(bins), predictor.is_date, units=units)


def plain_numbers(predictor: Predictor, column: Column) -> Floats:
    """With NaN for its special codes."""
    numbers = column.checked_numbers()
    keys = (category_key(_as_number(code)) for group in predictor.special for code in group)
    codes = [number for key in keys if (number := key_number(key)) is not None]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def _number_bins(predictor: Predictor, column: Column) -> tuple[list[Bin], bool]:
    """The bins, and whether there are blanks."""
    others = column.take(np.isnan(column.numbers))
    words = _counted(others) if others.texts else {}
    special = [[_written(code) for code in group] for group in predictor.special]
    bins: list[Bin] = [*ranges(list(predictor.edges or ())), *_listed(special, words)]
    blank_words = [words.pop(key) for key in BLANK_WORDS & words.keys()]
    return [*bins, *_pooled(words, 1, MOST_WORDS)], bool(blank_words or others.is_blank.any())


def _as_number(code: str) -> str | float:
    """A special code such as ``-999.0`` stands for its number, however it is written."""
    return float(code) if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?\s*", code) else code


def _written(code: str) -> str:
    return code if key_number(key := category_key(_as_number(code))) is None else key


def _category_bins(predictor: Predictor, column: Column) -> tuple[list[Bin], bool]:
    found = _counted(column)
    groups = [*(predictor.groups or ()), *predictor.special]
    bins = _listed([*groups, *([value] for value in predictor.order if category_key(value) in found)], found)
    if predictor.groups is None and not predictor.order and predictor.trend in ("", "none"):
        bins += _pooled(found, least_accounts(len(column.numbers)) // 3, MOST_CATEGORIES)
    else:
        bins += _pooled(found, 1, len(found))
    return bins, bool(column.is_blank.any())


def _listed(groups: Sequence[Sequence[str]], found: dict[str, tuple[str, int]]) -> list[Bin]:
    """A bin for each of the analyst's groups, whose values are taken out of ``found``. The first mention counts."""
    bins: list[Bin] = []
    taken: set[str] = set()
    for group in groups:
        keys = {key: value for value in group if (key := category_key(value)) not in taken}
        taken |= keys.keys()
        with_blank = keys.pop(BLANK, None) is not None
        if keys:
            values = tuple(found.pop(key, (value, 0))[0] for key, value in keys.items())
            bins.append(Values(values, with_blank=with_blank))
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
    keys = sorted(found, key=reading_order)
    rare = tuple(found[key][0] for key in keys if key not in common)
    return [Values((found[key][0],)) for key in keys if key in common] + ([Values(rare)] if rare else [])


def reading_order(key: str) -> tuple[float, str]:
    """Numbers by size, then text with the numbers in it by size: ``2 years`` before ``10 years``."""
    number = key_number(key)
    return math.inf if number is None else number, re.sub(r"\d+", lambda digits: digits[0].zfill(20), key)
