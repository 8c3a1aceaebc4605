"""The expressions that read a table's cells. Each says what it means in Python, and other hosts have their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.program.expressions import Expression, Kind
from xlscore.table.coding import as_named
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, key_number


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text, held as a code per row. The code -1 is an empty cell."""

    codes: Ints
    texts: Sequence[str]

    def tolist(self) -> list[str]:
        return np.array([*self.texts, ""], dtype=object)[self.codes].tolist()


class NumberReader(Protocol):
    def numbers(self, column: Column) -> Floats: ...


class Reading(Expression):
    def read(self, table: Table) -> Floats | Ints | Flags | Words:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NumberIn(Reading):
    """Blank where the cell holds no number. A date has no time of day."""

    column: str
    reader: NumberReader | None = None
    """How the column was written in training. Without it, the table's own cells say how to read them."""

    @property
    def may_be_blank(self) -> bool:
        return True

    def read(self, table: Table) -> Floats:
        column = table.column(self.column)
        numbers = self.reader.numbers(column) if self.reader else column.checked_numbers()
        if column.dates is None:
            return numbers
        return np.where(column.dates & (numbers >= 1), np.floor(numbers), numbers)


@dataclass(frozen=True, eq=False)
class TextIn(Reading):
    """A cell as text, and a number as `category_key` writes it. Hosts may differ in the case of its letters."""

    column: str

    @property
    def kind(self) -> Kind:
        return "text"

    @property
    def may_be_blank(self) -> bool:
        return True

    def read(self, table: Table) -> Words:
        categories = table.column(self.column).categories
        both = zip(categories.keys, categories.labels, strict=True)
        return Words(categories.codes, [label if key_number(key) is None else key for key, label in both])


@dataclass(frozen=True, eq=False)
class IsEmpty(Reading):
    """An empty cell or an error value."""

    column: str
    or_blank_word: bool = False
    """Whether the `BLANK_WORDS` count too, as they do among numbers."""

    @property
    def kind(self) -> Kind:
        return "truth"

    def read(self, table: Table) -> Flags:
        column = table.column(self.column)
        if not self.or_blank_word:
            return column.is_blank
        is_blank_word = np.array([*(fold(text) in BLANK_WORDS for text in column.texts), False])
        return np.asarray(column.is_blank | is_blank_word[column.text_codes])


@dataclass(frozen=True, eq=False)
class IsAmong(Reading):
    column: str
    keys: tuple[str, ...]
    """As `category_key` gives them."""

    @property
    def kind(self) -> Kind:
        return "truth"

    def read(self, table: Table) -> Flags:
        categories = as_named(table.column(self.column), self.keys).categories
        return np.array([*(key in self.keys for key in categories.keys), False])[categories.codes]
