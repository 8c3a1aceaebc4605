"""Characteristics and their bins: which bin a cell falls in, in training and in scoring alike."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.model.labels import range_labels
from xlscore.sample.candidates.one_hot import member_codes
from xlscore.sample.sample import Kind
from xlscore.sample.segment import Segment
from xlscore.table.coding import as_named, missing_apart, with_codes
from xlscore.table.dates import date_readings
from xlscore.table.numbers import read_number, split_unit
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number, number_text


@dataclass(frozen=True)
class Range:
    """The numbers from ``lower``, which is included, to ``upper``, which is not."""

    lower: float = -math.inf
    upper: float = math.inf
    with_blank: bool = False
    """Whether blanks fall here too."""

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
    with_blank: bool = False

    @property
    def label(self) -> str:
        return ", ".join(self.values)


@dataclass(frozen=True)
class Blank:
    """Empty cells and error values, and among numbers the `BLANK_WORDS` too."""

    label = "(blank)"


@dataclass(frozen=True)
class Member:
    """The rows that have their 1 in this column of a group of 0/1 columns. With no name, those that have no 1."""

    column: str

    @property
    def label(self) -> str:
        return self.column or "(none of these)"


@dataclass(frozen=True)
class Outside:
    """The last bin of a segment's characteristic: the applicants of the other segments, who get no points from it."""

    segment: Segment
    label = "(other segments)"


Bin = Range | Values | Blank | Member | Outside


@dataclass(frozen=True)
class Characteristic:
    """A "number" starts with ranges that rise and cover every number; `Values` and `Blank` may follow, and a
    special code goes before its range. A "category" has `Values` and perhaps `Blank`; a "group" has `Member` bins.
    """

    name: str
    kind: Kind
    bins: tuple[Bin, ...]
    is_date: bool = False
    """Whether its numbers are Excel's serial numbers of days."""
    is_whole: bool = False
    known: Range = field(default_factory=Range)
    """The training range with a margin. A number outside it is unseen, unless it is a special code."""
    units: tuple[str, ...] = ()
    """How training spelled the unit of its numbers, as in ``36 months``; the commonest first."""
    lowest: float | None = None
    """The least whole number in training, so that a first range that held only 1 reads "1"."""
    menu: tuple[float, ...] = ()
    """The few values that training had, if they are steps such as terms of 12, 24 and 36. They label the ranges."""
    takes_rest: bool = False
    """Whether the card's author gave points to any other value, which is then an answer and is not referred."""

    @property
    def segment(self) -> Segment | None:
        """The only one that it applies to, if any."""
        return self.bins[-1].segment if self.bins and isinstance(self.bins[-1], Outside) else None

    @property
    def title(self) -> str:
        """Its name on the card, where a column may serve several segments."""
        return self.segment.title(self.name) if self.segment else self.name

    @property
    def within(self) -> "Characteristic":
        """As it is within its segment, without the bin for the others."""
        return replace(self, bins=self.bins[:-1]) if self.segment else self

    def only_for(self, segment: Segment) -> "Characteristic":
        return replace(self, bins=(*self.within.bins, Outside(segment)))

    def training_rows(self, table: Table) -> Table:
        """Those of a training table that its points were learned from."""
        is_own = self.segment and not self.segment.is_thin
        return table.take(in_segment(self.segment, table)) if self.segment and is_own else table

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that it has bins of."""
        return tuple(bin.column for bin in self.bins if isinstance(bin, Member) and bin.column) or (
            self.name,
        )

    @property
    def has_rest(self) -> bool:
        """Whether a group's last bin is for the rows with no 1."""
        return Member("") in self.bins

    @cached_property
    def labels(self) -> tuple[str, ...]:
        labels = [bin.label for bin in self.bins]
        if self.kind == "number":
            labels[: len(self.edges) + 1] = range_labels(
                self.edges,
                self.is_date,
                self.is_whole,
                self.known.lower if self.lowest is None else self.lowest,
            )
            for code, on_menu in groupby(self.menu, lambda value: bisect_right(self.edges, value)):
                labels[code] = ", ".join(map(number_text, on_menu))
            if self.units:
                labels[: len(self.edges) + 1] = [
                    f"{x} ({self.units[0]})" for x in labels[: len(self.edges) + 1]
                ]
        if self.blank != self.unseen and self.bins[self.blank] != Blank():
            labels[self.blank] += ", or blank"
        return tuple(labels)

    @cached_property
    def answers(self) -> "Characteristic":
        """With each listed value in a bin of its own, as a card has a row and a reason for each."""
        return replace(self, bins=tuple(answer for bin in self.bins for answer in _answers(bin)))

    @cached_property
    def answer_bins(self) -> Ints:
        """The bin of each of the `answers`, and of an unseen value."""
        sizes = [*(len(_answers(bin)) for bin in self.bins), 1]
        return np.repeat(np.arange(len(sizes), dtype=np.uint16), sizes)

    @property
    def unseen(self) -> int:
        """The code of a value that has no bin."""
        return len(self.bins)

    @cached_property
    def blank(self) -> int:
        """The code of a blank cell."""
        return next((code for code, bin in enumerate(self.bins) if holds_blanks(bin)), self.unseen)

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

    @cached_property
    def _bands(self) -> dict[str, int]:
        return {_plain_band(key): code for key, code in self.keys.items() if key.startswith(("(", "["))}

    def codes(self, table: Table) -> Ints:
        """Each row's bin, as an index into ``bins``, or `unseen`."""
        codes = self.codes_within(table)
        return np.where(in_segment(self.segment, table), codes, self.unseen - 1) if self.segment else codes

    def codes_within(self, table: Table) -> Ints:
        """The same, as if every row were in its segment."""
        columns = [table.column(name, "for the card to score") for name in self.columns]
        if self.kind == "group":
            codes = member_codes(columns, self.has_rest)
            return np.where(codes == self.within.unseen, self.unseen, codes) if self.segment else codes
        column = self.read(columns[0])
        if self.kind == "number":
            return self._number_codes(column)
        categories = column.categories
        lookup = [*(self._category_code(key) for key in categories.keys), self.blank]
        return np.array(lookup, dtype=self._code_type)[categories.codes]

    def read(self, column: Column) -> Column:
        """A coded column in the terms of the bins: by labels or by codes, and with the missing codes that have one."""
        if self.kind == "category":
            column = as_named(column, self.keys)
        elif not self.units:  # A card from an earlier release may read the label "36 months" as its number.
            column = with_codes(column)
        return missing_apart(column, self.keys)

    @property
    def _code_type(self) -> Any:
        return np.uint16 if self.unseen < 2**16 else np.uint32

    def numbers(self, column: Column) -> Floats:
        """A cell with another unit than training's has none."""
        return column.checked_numbers(split_unit(f"1 {self.units[0]}")[1] if self.units else "")

    def _category_code(self, key: str) -> int:
        if key in self.keys:
            return self.keys[key]
        band = _plain_band(key)
        if band in self._bands:
            return self._bands[band]
        number = _written_number(key)
        if number is None and (days := date_readings(key)) and key[:4].isdigit():
            number = days[0]  # Format version 1 holds a date among categories as its serial number.
        return self.unseen if number is None else self.written_numbers.get(number, self.unseen)

    def _number_codes(self, column: Column) -> Ints:
        numbers = self.numbers(column)
        codes = np.zeros(len(numbers), dtype=np.min_scalar_type(len(self.edges)))
        for edge in self.edges:  # For a few edges this is several times as fast as a search.
            codes += (numbers >= edge).view(np.uint8)
        codes = codes.astype(self._code_type)
        if self.known != Range():
            codes[(numbers < self.known.lower) | (numbers >= self.known.upper)] = self.unseen
        for number, code in self.special_numbers.items():
            codes[numbers == number] = code
        others = np.flatnonzero(np.isnan(numbers))
        codes[others] = self.blank
        if column.texts:
            words, inverse = np.unique(column.text_codes[others], return_inverse=True)
            lookup = [
                self.blank if word < 0 else self._word_code(column.texts[word]) for word in words.tolist()
            ]
            codes[others] = np.array(lookup, dtype=codes.dtype)[inverse]
        if self.known != Range() and not self.is_date and column.dates is not None:
            codes[column.dates & ~np.isnan(numbers)] = self.unseen
        return codes

    def _word_code(self, word: str) -> int:
        return self.keys.get(category_key(word), self.blank if fold(word) in BLANK_WORDS else self.unseen)


def segment_bin(segment: Segment) -> Values | Blank:
    return Values(segment.values, with_blank=segment.with_blank) if segment.values else Blank()


def in_segment(segment: Segment, table: Table) -> Flags:
    return np.asarray(Characteristic(segment.column, "category", (segment_bin(segment),)).codes(table) == 0)


def holds_blanks(bin: Bin) -> bool:
    return isinstance(bin, Blank) or (isinstance(bin, Range | Values) and bin.with_blank)


def _answers(bin: Bin) -> list[Bin]:
    if isinstance(bin, Values):
        return [*(Values((value,)) for value in bin.values), *[Blank()] * bin.with_blank]
    return [bin]


def _plain_band(key: str) -> str:
    """pandas writes the band (0, 600] as (0.0, 600.0] where its column has a blank."""
    return re.sub(r"(?<=\d)\.0(?=[,)\]])", "", key)


def _written_number(key: str) -> float | None:
    """Codes such as ``007``, ``+3`` and ``1E3`` are not numbers."""
    return key_number(key) if re.fullmatch(r"[-+.\de]+", key) else read_number(key)


def ranges(edges: list[float]) -> tuple[Range, ...]:
    """The bins that these rising edges cut the numbers into."""
    return tuple(
        Range(lower, upper) for lower, upper in zip([-math.inf, *edges], [*edges, math.inf], strict=True)
    )
