"""A sheet as a host: a program's expressions as Excel 2007 formulas, and its steps as cells.

The Scores sheet and the Calculator lay the same cells out differently.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from xlscore.model.compiler import BinOf
from xlscore.program.arrays import Arrays
from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, Reading, TextIn, Words
from xlscore.program.expressions import (
    Expression,
    Largest,
    Named,
)
from xlscore.report.card.bin_formulas import (
    CellReading,
    bin_reading,
    is_listed,
    key_reading,
    number_reading,
    remembered,
)
from xlscore.report.card.formulas import LONGEST_OPERAND, Formulas, reference, text_formula
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.layout.sheet import BulkColumn
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, key_number


@dataclass(frozen=True)
class Addresses:
    """Each is a template, as `BulkColumn.formula` is."""

    source: Callable[[Column], str]
    result: Callable[[str], str]
    """By the name of a scored table's column."""
    points: Callable[[int], str]
    """By the section."""
    working: Callable[[int], str]


class ScoreFormulas(Formulas):
    def __init__(self, on: CardOnSheet, table: Table, at: Addresses) -> None:
        super().__init__(on)
        program = on.card.program_for(table)
        self.at, self.arrays = at, Arrays(table, program.derived)
        self.working: list[tuple[str, BulkColumn]] = []
        """The title, the values and the formula of each working cell."""
        self.derived: dict[str, str] = {}
        """The cell of each derived column, by its folded name."""
        self._keys: dict[str, str] = {}
        self._ranges: dict[tuple[Expression, ...], str] = {}
        for step in program.derived:
            self.derived[fold(step.name)] = self._work(f"{step.name}, worked out", step.expression)
        shown = {step: at.result(key) for key, step in program.outputs.items()}
        shown |= {step: at.points(j) for j, step in enumerate(program.points)}
        self.known |= {step: reference(cell, step) for step, cell in shown.items()}
        self.answers = [self.translate(step) for step in program.answers]
        self.points = [self._formula(step.expression) for step in program.points]
        self.results = {key: self._formula(step.expression) for key, step in program.outputs.items()}

    def step(self, node: Named) -> str:
        if isinstance(node.expression, BinOf):
            return self.translate(node.expression)
        return reference(self._work(node.name, node.expression), node)

    def reading(self, node: Reading) -> str:
        table = self.arrays.table
        match node:
            case BinOf(item, section):
                reading = bin_reading(self.on, section, table, self._source, self._add)
                return self._read(f"{item.name}, row on the card", reading)
            case NumberIn(name):
                column = table.column(name)
                reading = number_reading(column, self._source(column), self.arrays.values(node))
                cell = self._read(f"{name}, as a number", reading)
                return f"IF(ISNUMBER({cell}),{cell},NA())"
            case TextIn(name):
                column = table.column(name)
                reading = key_reading(column, self._source(column), self.arrays.values(node).texts)
                cell = self._read(f"{name}, as text", reading)
                return f'IF({cell}="",NA(),IF(ISNUMBER({cell}),SUBSTITUTE({cell}&"",",","."),{cell}))'
            case IsEmpty(name, or_blank_word):
                cell = self._key(name)
                return is_listed(cell, ["", *sorted(BLANK_WORDS)]) if or_blank_word else f'{cell}=""'
        assert isinstance(node, IsAmong)
        cell = self._key(node.column)
        tests = (
            f"EXACT({cell},{text_formula(x)})" if key_number(x) is None else f"{cell}={x}" for x in node.keys
        )
        return f"OR({','.join(tests)})"

    def largest(self, node: Largest) -> str:
        """The numbers are one range, so their cells are made together."""
        if node.among not in self._ranges:
            columns = [self._column(number) for number in node.among]
            cells = [self._add("Rank", column) for column in columns]
            self._ranges[node.among] = f"{cells[0]}:{cells[-1]}"
        return f"LARGE({self._ranges[node.among]},{node.place})"

    def operand(self, node: Expression) -> str:
        formula = self.translate(node)
        if len(formula) <= LONGEST_OPERAND:
            return formula
        return reference(self._add("Working", self._column(node, formula)), node)

    def _work(self, title: str, node: Expression) -> str:
        return self._add(title, self._column(node))

    def _column(self, node: Expression, formula: str = "") -> BulkColumn:
        values, formula = self.arrays.values(node), self._formula(node, formula)
        if isinstance(values, Words):
            return BulkColumn(text_codes=values.codes, texts=values.texts, formula=formula)
        return BulkColumn(np.where(np.isfinite(values), values, np.nan).astype(np.float64), formula=formula)

    def _formula(self, node: Expression, formula: str = "") -> str:
        return f"={self.held(node, formula)}"

    def _source(self, column: Column) -> str:
        return self.derived.get(fold(column.name)) or self.at.source(column)

    def _key(self, name: str) -> str:
        if fold(name) not in self._keys:
            column = self.arrays.table.column(name)
            self._keys[fold(name)] = self._read(
                f"{name}, as a category", key_reading(column, self._source(column))
            )
        return self._keys[fold(name)]

    def _read(self, title: str, reading: CellReading) -> str:
        if reading.column is not None and reading.is_missed.any():
            reading = remembered(title, reading, self._source(reading.column), self._add)
        is_fixed = reading.is_missed if reading.is_missed.any() else None
        return self._add(title, replace(reading.values, formula=f"={reading.formula}", is_fixed=is_fixed))

    def _add(self, title: str, column: BulkColumn) -> str:
        self.working.append((title, column))
        return self.at.working(len(self.working) - 1)
