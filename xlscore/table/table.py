"""A table whose cells have been read: named columns of numbers, words and blanks."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place, XlscoreError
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

    def checked_numbers(self) -> Floats:
        if self.problem:
            raise self.problem
        return self.numbers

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
        is_number = ~is_text & ~np.isnan(self.numbers)
        numbers, number_codes = np.unique(self.numbers[is_number], return_inverse=True)
        codes = self.text_codes.astype(np.int32)
        codes[is_number] = number_codes + len(self.texts)
        spellings = [" ".join(text.split()) for text in self.texts] + [
            number_text(n) for n in numbers.tolist()
        ]
        keys = [category_key(text) for text in self.texts] + spellings[len(self.texts) :]
        counts = np.bincount(codes[codes >= 0], minlength=len(keys))
        labels: dict[str, str] = {}
        for i in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            labels.setdefault(keys[i], spellings[i])
        index = {key: i for i, key in enumerate(sorted(labels))}
        recode = np.array([*(index.get(key, -1) for key in keys), -1], dtype=np.int32)
        return Categories(recode[codes], tuple(index), tuple(labels[key] for key in index))

    def take(self, rows: Ints | Flags) -> "Column":
        numbers = self.numbers[rows]
        codes = self.text_codes[rows] if self.texts else np.broadcast_to(np.int32(-1), len(numbers))
        return replace(self, numbers=numbers, text_codes=codes)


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
        if (column := self.find(name)) is not None:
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
        return Place(
            self.name, self.header_row if row is None else int(self.row_numbers[row]), column.position
        )

    def take(self, rows: Ints | Flags) -> "Table":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])
