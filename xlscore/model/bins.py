"""Characteristics and their bins: which bin a cell falls in, in training and in scoring alike."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlscore.arrays import Ints
from xlscore.sample.one_hot import member_codes
from xlscore.sample.sample import Kind
from xlscore.table.numbers import read_number
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number, number_text


@dataclass(frozen=True)
class Range:
    """The numbers from ``lower``, which is included, to ``upper``, which is not."""

    lower: float = -math.inf
    upper: float = math.inf

    @property
    def label(self) -> str:
        if self.lower == -math.inf:
            return "any number" if self.upper == math.inf else f"below {number_text(self.upper)}"
        if self.upper == math.inf:
            return f"{number_text(self.lower)} or more"
        return f"{number_text(self.lower)} to below {number_text(self.upper)}"


@dataclass(frozen=True)
class Values:
    """Categories, or among numbers a special code or a word. A cell matches by `category_key`."""

    values: tuple[str, ...]
    is_split: bool = False
    """Whether it was part of the bin before, until it was given points of its own by hand."""

    @property
    def label(self) -> str:
        return ", ".join(self.values)


@dataclass(frozen=True)
class Blank:
    """Empty cells and error values, and among numbers the `BLANK_WORDS` too."""

    label = "(blank)"


@dataclass(frozen=True)
class Member:
    """The rows that have their 1 in this column of a group of 0/1 columns."""

    column: str

    @property
    def label(self) -> str:
        return self.column


Bin = Range | Values | Blank | Member


@dataclass(frozen=True)
class Characteristic:
    """A "number" starts with ranges that rise and cover every number; `Values` and `Blank` may follow, and a
    special code goes before its range. A "category" has `Values` and perhaps `Blank`; a "group" has `Member` bins.
    """

    name: str
    kind: Kind
    bins: tuple[Bin, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that it reads."""
        return tuple(bin.column for bin in self.bins if isinstance(bin, Member)) or (self.name,)

    @property
    def unseen(self) -> int:
        """The code of a value that has no bin."""
        return len(self.bins)

    @property
    def blank(self) -> int:
        """The code of a blank cell."""
        return self.bins.index(Blank()) if Blank() in self.bins else self.unseen

    @cached_property
    def edges(self) -> tuple[float, ...]:
        return tuple(bin.lower for bin in self.bins if isinstance(bin, Range))[1:]

    @cached_property
    def keys(self) -> dict[str, int]:
        """The code of each listed value, by its `category_key`."""
        listed = ((code, bin) for code, bin in enumerate(self.bins) if isinstance(bin, Values))
        return {category_key(value): code for code, bin in listed for value in bin.values}

    @cached_property
    def special_numbers(self) -> dict[float, int]:
        """The code of each listed value that is a number."""
        return {number: code for key, code in self.keys.items() if (number := key_number(key)) is not None}

    @cached_property
    def written_numbers(self) -> dict[float, int]:
        """The code of each category that reads as a number, such as ``12%``.

        Among words it arrives as text, but alone it arrives as that number, and it must score the same.
        """
        return {
            number: code for key, code in self.keys.items() if (number := _written_number(key)) is not None
        }

    def codes(self, table: Table) -> Ints:
        """Each row's bin, as an index into ``bins``, or `unseen`."""
        columns = [table.column(name, "for the card to score") for name in self.columns]
        if self.kind == "group":
            return member_codes(columns)
        if self.kind == "number":
            return self._number_codes(columns[0])
        categories = columns[0].categories
        lookup = [*(self._category_code(key) for key in categories.keys), self.blank]
        return np.array(lookup, dtype=np.uint16)[categories.codes]

    def _category_code(self, key: str) -> int:
        if key in self.keys:
            return self.keys[key]
        number = _written_number(key)
        return self.unseen if number is None else self.written_numbers.get(number, self.unseen)

    def _number_codes(self, column: Column) -> Ints:
        numbers = column.checked_numbers()
        codes = np.zeros(len(numbers), dtype=np.uint16)
        for edge in self.edges:  # For a few edges this is several times as fast as a search.
            codes += numbers >= edge
        for number, code in self.special_numbers.items():
            codes[numbers == number] = code
        others = np.flatnonzero(np.isnan(numbers))
        words, inverse = np.unique(column.text_codes[others], return_inverse=True)
        lookup = [self.blank if word < 0 else self._word_code(column.texts[word]) for word in words.tolist()]
        codes[others] = np.array(lookup, dtype=np.uint16)[inverse]
        return codes

    def _word_code(self, word: str) -> int:
        return self.keys.get(category_key(word), self.blank if fold(word) in BLANK_WORDS else self.unseen)


def _written_number(key: str) -> float | None:
    """Codes such as ``007``, ``+3`` and ``1E3`` are not numbers."""
    return key_number(key) if re.fullmatch(r"[-+.\de]+", key) else read_number(key)


def ranges(edges: list[float]) -> tuple[Range, ...]:
    """The bins that these rising edges cut the numbers into."""
    return tuple(
        Range(lower, upper) for lower, upper in zip([-math.inf, *edges], [*edges, math.inf], strict=True)
    )
