"""Value labels and missing-value codes, as SAS, SPSS and Stata files have them.

A labelled cell keeps its code as its number. A missing code is a blank for the outcome, costs and rules, and only
a characteristic tells one from another.
"""

from collections import Counter
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, replace

import numpy as np

from xlscore.table.numbers import read_number, split_unit
from xlscore.table.table import Column
from xlscore.table.text import category_key, number_text


@dataclass(frozen=True)
class ValueLabels:
    by_code: Mapping[str | float, str]
    """No two are the same category."""
    are_categories: bool
    """Or else they only describe amounts, as "36 months" does for 36 and "18-25" for each of those ages."""

    @classmethod
    def of(cls, labels: Mapping[str | float, str]) -> "ValueLabels":
        """A label that several codes share gets each one's code after it."""
        uses = Counter(map(category_key, labels.values()))
        by_code = {
            code: label if uses[category_key(label)] == 1 else f"{label} ({_spelled(code)})"
            for code, label in labels.items()
        }
        units = Counter(_unit_of(code, label) for code, label in labels.items())
        spelled_out = max((count for unit, count in units.items() if unit is not None), default=0)
        are_amounts = 2 * len(uses) < len(labels) or spelled_out > max(1, len(labels) / 2)
        return cls(by_code, not are_amounts)

    @property
    def numbers(self) -> dict[str, float]:
        """The code of each category, by the `category_key` of its label."""
        pairs = self.by_code.items() if self.are_categories else ()
        return {category_key(label): code for code, label in pairs if not isinstance(code, str)}

    def spelled(self, text: str, keys: Container[str]) -> str:
        """A label or a code, in whichever of the two forms these `category_key`s have."""
        is_by_label = _names_labels(self.by_code, keys)
        for code, label in self.by_code.items():
            if category_key(text) == category_key(label if self.are_categories else code):
                return label if is_by_label else _spelled(code)
        return text

    def both_ways(self, keys: Collection[str]) -> tuple[str, ...]:
        """These `category_key`s of labels or of codes, with the codes or the labels that mean the same.

        Where one code is another's label, as with 1 "0" and 2 "1", a cell is taken to hold a label.
        """
        label_of = {category_key(code): category_key(label) for code, label in self.by_code.items()}
        is_by_label = _names_labels(self.by_code, keys)
        meant = {code: label for code, label in label_of.items() if (label if is_by_label else code) in keys}
        others = [key for key in keys if key not in (meant.values() if is_by_label else meant)]
        can_be_confused = any(label_of.get(label, label) != label for label in label_of.values())
        return tuple(dict.fromkeys([*meant.values(), *(() if can_be_confused else meant), *others]))


def labels_of(column: Column) -> ValueLabels | None:
    """They are categories if the column shows them."""
    return ValueLabels(column.labels, column.shows_labels) if column.labels else None


def _spelled(code: str | float) -> str:
    return code if isinstance(code, str) else number_text(code)


def _unit_of(code: str | float, label: str) -> str | None:
    """The unit of a label that spells out its own code."""
    number, unit = split_unit(label)
    return unit if read_number(number) == code else None


def with_labels(column: Column) -> Column:
    """Each code that has a label, as that text."""
    if not column.labels or column.shows_labels:
        return column
    texts, codes = [column.labels.get(text, text) for text in column.texts], column.text_codes.copy()
    is_number = (codes < 0) & np.isin(column.numbers, [x for x in column.labels if not isinstance(x, str)])
    numbers, index = np.unique(column.numbers[is_number], return_inverse=True)
    codes[is_number] = index + len(texts)
    texts += [column.labels[number] for number in numbers.tolist()]
    return replace(column, text_codes=codes, texts=tuple(texts), shows_labels=True)


def with_codes(column: Column) -> Column:
    """Each label, as the code that it stands for."""
    if not column.shows_labels:
        return column
    code_of = {label: code for code, label in column.labels.items()}
    values = [code_of.get(text, text) for text in column.texts]
    if not all(isinstance(value, str) for value in values):
        return replace(column, text_codes=np.full_like(column.text_codes, -1), texts=(), shows_labels=False)
    return replace(column, texts=tuple(map(str, values)), shows_labels=False)


def as_named(column: Column, keys: Container[str]) -> Column:
    """By its labels or by its codes, whichever these `category_key`s name more of."""
    return with_labels(column) if _names_labels(column.labels, keys) else with_codes(column)


def _names_labels(by_code: Mapping[str | float, str], keys: Container[str]) -> bool:
    labels = sum(category_key(label) in keys for label in by_code.values())
    codes = sum(category_key(code) in keys for code in by_code)
    return labels >= max(codes, 1)


def missing_apart(column: Column, wanted: Container[str] | None = None) -> Column:
    """Its missing codes as words: all of them, or those whose `category_key` is ``wanted``."""
    missing = column.missing
    if missing is None:
        return column
    is_wanted = [wanted is None or category_key(text) in wanted for text in missing.texts]
    rows = np.array([*is_wanted, False])[missing.text_codes]
    codes = np.where(rows, missing.text_codes + len(column.texts), column.text_codes)
    return replace(column, text_codes=codes, texts=column.texts + missing.texts, missing=None)
