"""What training saw of the columns that rules and derived columns read, so that no applicant is read by the batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.model.bins import Characteristic, Range
from xlscore.model.known import unit_spellings
from xlscore.program.cells import IsEmpty, NumberReader
from xlscore.program.expressions import FALSE, Expression, all_of, any_of, call, is_blank, opposite
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.derived import Derivation, raw_columns
from xlscore.table.coding import ValueLabels
from xlscore.table.table import Table
from xlscore.table.text import BLANK_WORDS, fold

USUAL_BLANKS = 0.05
"""Blanks in this share of the training accounts are an answer, such as "never in arrears", and no omission."""


@dataclass(frozen=True)
class Input:
    name: str
    is_date: bool = False
    units: tuple[str, ...] = ()
    blank_means_none: bool = False
    holds_words: bool = False
    """Whether any cell was neither a number nor a blank."""
    is_category: bool = False
    answers: tuple[str, ...] = ()
    """The keys of a column of two words, such as Y and N. A third could be either of them, spelled otherwise."""
    holds_blank_words: bool = False
    """Whether N/A or the like was among its words, and so is a category like any other."""

    @classmethod
    def of(cls, name: str, table: Table, weight: Floats) -> "Input":
        column, is_blank_cell = table.column(name), IsEmpty(name, or_blank_word=True).read(table)
        keys = column.categories.keys if column.kind == "text" else ()
        return cls(
            column.name,
            is_date=column.kind == "date",
            units=unit_spellings(column) if column.unit else (),
            blank_means_none=bool(np.average(is_blank_cell, weights=weight) >= USUAL_BLANKS),
            holds_words=bool((np.isnan(column.numbers) & ~is_blank_cell).any()),
            is_category=column.kind == "text",
            answers=keys if len(keys) == 2 else (),
            holds_blank_words=not BLANK_WORDS.isdisjoint(keys),
        )


class InputCompiler(Compiler):
    """Compiles a card's rules and derived columns. Of an older card's ``inputs`` nothing is known, so they are None."""

    def __init__(
        self,
        items: Sequence[Characteristic],
        inputs: Sequence[Input] | None,
        derivations: Sequence[Derivation],
        labels: Mapping[str, ValueLabels] | None = None,
    ) -> None:
        super().__init__(labels)
        self.derivations, self.knows_inputs = derivations, inputs is not None
        self.numbers = {fold(item.name): item for item in items if item.kind == "number"}
        self.inputs = {fold(own.name): own for own in inputs or ()}

    def reader(self, column: str) -> NumberReader | None:
        if fold(column) in self.numbers:
            return self.numbers[fold(column)]
        if not self.knows_inputs:
            return None
        own = self.inputs.get(fold(column), Input(column, is_date=True))
        return Characteristic(column, "number", (Range(),), is_date=own.is_date, units=own.units)

    def means_none(self, column: str) -> Expression:
        sources = raw_columns([column], self.derivations)
        if sources != (column,):
            return all_of([any_of(map(self.means_none, sources)), is_blank(self.number(column))])
        is_usual = self.inputs.get(fold(column), Input(column)).blank_means_none
        return self.is_empty(column, or_blank_word=True) if is_usual else FALSE

    def is_unknown(self, column: str) -> Expression:
        own = self.inputs.get(fold(column))
        if own is None or not own.is_category:
            return super().is_unknown(column)
        if own.answers:
            return opposite(self.among(column, own.answers))
        return self.is_empty(column, or_blank_word=not own.holds_blank_words)

    def is_category(self, column: str) -> bool:
        return self.inputs.get(fold(column), Input(column)).is_category

    def number(self, column: str) -> Expression:
        """To a sheet's formula a date is a number like any other, so its time of day is dropped here."""
        known = self.inputs.get(fold(column))
        return call("floor", super().number(column)) if known and known.is_date else super().number(column)
