"""Arithmetic such as ``0.1*duration/12*[Credit amount]``, and conditions such as ``DPD >= 90 or Status = "Lost"``."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError
from xlscore.program.arrays import Arrays
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.parser import parse_arithmetic, parse_condition
from xlscore.sample.language.tree import (
    Among,
    Compare,
    Condition,
    IsBlank,
    Junction,
    Name,
    Number,
    Operation,
    Term,
    TextOf,
    negated,
    nodes,
)
from xlscore.table.coding import as_named
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key

__all__ = [
    "Among",
    "Compare",
    "Computed",
    "Condition",
    "IsBlank",
    "Junction",
    "Name",
    "Number",
    "Operation",
    "Term",
    "check",
    "compute",
    "holds",
    "names",
    "negated",
    "parse_condition",
    "strangers",
]


_COLUMN = Name | TextOf | Among | IsBlank


@dataclass(frozen=True, eq=False)
class Computed:
    values: Floats
    """NaN or infinite where a row's cells give no number."""
    columns: tuple[Column, ...]
    is_column: bool
    """Whether the expression is one column and nothing else."""


def compute(text: str, table: Table, option: str) -> Computed:
    """The value of arithmetic in every row. ``option`` names it in messages."""
    term = Name(text) if table.find(text) else parse_arithmetic(text, option)
    columns = tuple(table.column(name, f"for the option {option}") for name in names(term))
    values = Arrays(table).values(Compiler().term(term))
    return Computed(values.astype(np.float64, copy=True), columns, isinstance(term, Name))


def names(node: Term | Condition) -> tuple[str, ...]:
    """The columns that it reads."""
    return tuple(dict.fromkeys(leaf.name for leaf in nodes(node) if isinstance(leaf, _COLUMN)))


def check(condition: Term | Condition, table: Table, option: str) -> None:
    """Refuses a column that the table lacks, and words that are compared as numbers."""
    for node in nodes(condition):
        if isinstance(node, Compare) and node.sign in ("=", "<>") and isinstance(node.right, Name):
            left, word = node.left, node.right.name
            if isinstance(left, Name) and table.find(left.name) and not table.find(word):
                raise InputError(
                    f'the option {option} has the word {word}, which is no column. Put text in quotes: "{word}".',
                    table.place(table.column(left.name)),
                )
        if isinstance(node, _COLUMN):
            column = table.column(node.name, f"for the option {option}")
            if isinstance(node, Name) and column.kind == "text" and np.isnan(column.numbers).all():
                row = int(np.argmin(column.is_blank))
                joining = f', or take its text, as in [{column.name}] & ""' if option == "derive" else ""
                raise InputError(
                    f'the option {option} takes "{column.name}" for a number, but it holds words. '
                    f'Compare it with text in quotes, as in [{column.name}] = "{column.value(row)}"{joining}.',
                    table.place(column, row),
                )


def strangers(condition: Term | Condition, table: Table) -> Iterator[tuple[Column, str]]:
    """The texts that it looks for and no row has, each with its column."""
    for node in nodes(condition):
        if isinstance(node, Among):
            column = as_named(table.column(node.name), set(map(category_key, node.values)))
            yield from ((column, v) for v in node.values if category_key(v) not in column.categories.keys)


def holds(condition: Condition, table: Table) -> Flags:
    """Where blanks leave it open, neither a condition holds nor its negation."""
    return np.asarray(Arrays(table).values(Compiler().condition(condition)))
