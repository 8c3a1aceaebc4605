"""A table whose cells have been read: named columns of numbers, words and blanks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

import numpy as np

from xlscore.arrays import Flags, Floats, Ints, positions
from xlscore.errors import InputError, Note, Place, XlscoreError
from xlscore.table.dates import moment_text
from xlscore.table.numbers import read_number, split_unit
from xlscore.table.text import category_key, fold, number_text


@dataclass(frozen=True)
class Categories:
    """A column read as categories: ``codes`` index ``keys`` and ``labels``, and are -1 where blank."""

    codes: Ints
    keys: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Column:
    """One column, with both readings of each cell, since a card decides which of them it needs.

    A number, boolean or date (as its Excel serial) has a value in ``numbers`` and the text code -1. Text has a
    code into ``texts``, which hold it as written, and a value in ``numbers`` too if it reads as a number.
    Empty cells, white space and error values have NaN and -1.
    """

    name: str
    position: int
    """The column of the sheet, from 1."""
    kind: Literal["number", "text", "date", "empty"]
    numbers: Floats
    text_codes: Ints
    texts: tuple[str, ...] = ()
    heading: str | None = None
    """A header above this column's own that it shares with its neighbours, such as a merged ``Age``."""
    problem: XlscoreError | None = None
    """Why its numbers cannot be trusted. Raised only when they are used, by `checked_numbers`."""

    header: str = ""
    """The header as it was written, where that is not ``name``."""
    dates: Flags | None = None
    """The cells that are dates, if any is."""
    unit: str = ""
    """What its numbers share, such as ``month`` for ``36 months``."""
    is_index: bool = False
    """Whether it is a data frame's index."""
    is_rewritten: bool = False
    """Whether values come from merged cells or number formats, so that the sheet's cells do not hold them."""
    forms: Ints | None = None
    """How each number was written, in the flags of `numbers`, if any has one."""
    decimal: str = ""
    """The decimal mark of its numbers, if they were text that showed it or an option gave it."""
    given_decimal: str = ""
    """The option decimal."""
    labels: Mapping[str | float, str] = field(default_factory=dict)
    """The value labels of its codes. See `coding`."""
    shows_labels: bool = False
    """Whether ``texts`` are those labels. ``numbers`` are the codes all the same."""
    missing: "Column | None" = None
    """The missing-value codes of blank cells, such as ``.a``, as text."""
    source: Place | None = None
    """Where it is from, if that is another table. The sheet of this one then has no cells for it."""

    def checked_numbers(self, unit: str | None = None) -> Floats:
        """With ``unit``, a cell that names any other unit has no number."""
        if self.problem:
            raise self.problem
        if unit is None or unit == self.unit or not self.texts or (self.shows_labels and not unit):
            return self.numbers
        numbers, own = zip(*map(split_unit, self.texts), strict=True)
        values = [
            read_number(number) if name == unit != "" else None
            for number, name in zip(numbers, own, strict=True)
        ]
        has_unit = np.array([*map(bool, own), False])[self.text_codes]
        return np.where(has_unit, np.array([*values, None], dtype=float)[self.text_codes], self.numbers)

    @property
    def is_blank(self) -> Flags:
        return np.isnan(self.numbers) & (self.text_codes < 0)

    def value(self, row: int) -> str | float | None:
        """The cell as it was written."""
        if self.text_codes[row] >= 0:
            return self.texts[self.text_codes[row]]
        return None if np.isnan(self.numbers[row]) else float(self.numbers[row])

    @cached_property
    def categories(self) -> Categories:
        """The distinct values in the order of their keys, each labelled by its commonest spelling."""
        is_text = self.text_codes >= 0
        is_date = np.zeros_like(is_text) if self.dates is None else self.dates & ~is_text
        codes = self.text_codes.astype(np.int32)
        spellings = [" ".join(text.split()) for text in self.texts]
        for where, spell in (
            (~is_text & ~is_date & ~np.isnan(self.numbers), number_text),
            (is_date, moment_text),
        ):
            if not where.any():
                continue
            numbers, inverse = np.unique(self.numbers[where], return_inverse=True)
            codes[where] = inverse + len(spellings)
            spellings += map(spell, numbers.tolist())
        keys = [category_key(text) for text in self.texts] + spellings[len(self.texts) :]
        counts = np.bincount(codes[codes >= 0], minlength=len(keys))
        labels: dict[str, str] = {}
        for i in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            labels.setdefault(keys[i], spellings[i])
        index = {key: i for i, key in enumerate(sorted(labels))}
        recode = np.array([*(index.get(key, -1) for key in keys), -1], dtype=np.int32)
        return Categories(recode[codes], tuple(index), tuple(labels[key] for key in index))

    def take(self, rows: Ints | Flags) -> "Column":
        rows = positions(rows)
        numbers = self.numbers[rows]
        codes = self.text_codes[rows] if self.texts else np.broadcast_to(np.int32(-1), len(numbers))
        dates = None if self.dates is None else self.dates[rows]
        forms = None if self.forms is None else self.forms[rows]
        missing = self.missing and self.missing.take(rows)
        return replace(self, numbers=numbers, text_codes=codes, dates=dates, forms=forms, missing=missing)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """The sheet's name, or the file's where it has no sheets."""
    columns: tuple[Column, ...]
    row_numbers: Ints
    """Each row's number in the sheet, from 1. Empty rows and totals leave gaps."""
    header_row: int = 1
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {fold(column.name): column for column in self.columns}

    def find(self, name: str) -> Column | None:
        return self._by_name.get(fold(name))

    def column(self, name: str, purpose: str = "") -> Column:
        """The column of this name, whatever its case. ``purpose`` says in the message what it was for."""
        column = self.find(name)
        if column is not None:
            return column
        names = [column.name for column in self.columns]
        close = get_close_matches(fold(name), self._by_name, n=1)
        remedy = (
            f'Did you mean "{self._by_name[close[0]].name}"?'
            if close
            else f"Add it, or use one of: {', '.join(names[:30])}{', …' if len(names) > 30 else '.'}"
        )
        raise InputError(
            f'there is no column "{name}"{" " + purpose if purpose else ""}. {remedy}',
            Place(self.name, self.header_row),
        )

    def place(self, column: Column, row: int | None = None) -> Place:
        """The cell in the table's row ``row`` (from 0), or the column's header."""
        if column.source:
            return replace(column.source, row=None)
        return Place(
            self.name, self.header_row if row is None else int(self.row_numbers[row]), column.position
        )

    def take(self, rows: Ints | Flags) -> "Table":
        rows = positions(rows)
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])
