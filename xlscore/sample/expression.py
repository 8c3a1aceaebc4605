"""Cost expressions such as ``0.1*duration/12*[Credit amount]``. They are parsed here, and never run as code."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import InputError
from xlscore.table.table import Column, Table

MOST_CHARACTERS = 1_000
MOST_DEPTH = 30

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?)|(?P<name>[^\W\d][\w.]*)"
    r"|\[(?P<bracketed>(?:[^\]]|\]\])+)\]|(?P<sign>\*\*|[-+*/^(),]))"
)
_OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass(frozen=True, eq=False)
class Computed:
    values: Floats
    """NaN or infinite where a row's cells give no number."""
    columns: tuple[Column, ...]
    is_column: bool
    """Whether the expression is one column and nothing else."""


def compute(text: str, table: Table, option: str) -> Computed:
    """The value of an expression in every row. ``option`` names it in messages."""
    if (column := table.find(text)) is not None:
        return Computed(column.checked_numbers(), (column,), is_column=True)
    parser = _Parser(text, table, option)
    with np.errstate(all="ignore"):
        values = parser.whole()
    return Computed(
        np.broadcast_to(values, len(table)).astype(np.float64),
        tuple(parser.columns),
        is_column=len(parser.tokens) == len(parser.columns) == 1,
    )


class _Parser:
    """Recursive descent that computes as it goes: sum, product, power, atom."""

    def __init__(self, text: str, table: Table, option: str) -> None:
        self.text, self.table, self.option = text, table, option
        self.columns: list[Column] = []
        self.tokens: list[tuple[str, str]] = []
        self.next = self.depth = 0
        if len(text) > MOST_CHARACTERS:
            raise InputError(
                f"the option {option} is longer than {MOST_CHARACTERS:,} characters. "
                "Work it out in a column of the table, and name that column."
            )
        source, position = text.strip().removeprefix("="), 0
        while position < len(source):
            if not (match := _TOKEN.match(source, position)):
                raise self._error(f'"{source[position:].lstrip()[:1]}" has no meaning here')
            self.tokens.append((str(match.lastgroup), match[str(match.lastgroup)]))
            position = match.end()

    def whole(self) -> Floats:
        values = self._sum()
        if self.next < len(self.tokens):
            raise self._error(f'"{self.tokens[self.next][1]}" is out of place')
        return values

    def _sum(self) -> Floats:
        values = self._product()
        while sign := self._take("+", "-"):
            values = _OPERATIONS[sign](values, self._product())
        return values

    def _product(self) -> Floats:
        values = self._power()
        while sign := self._take("*", "/"):
            values = _OPERATIONS[sign](values, self._power())
        return values

    def _power(self) -> Floats:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise self._error(f"it is nested more than {MOST_DEPTH} deep")
        if sign := self._take("+", "-"):
            values = _OPERATIONS[sign](np.zeros(1), self._power())
        else:
            values = self._atom()
            if self._take("^", "**"):
                values = np.power(values, self._power())
        self.depth -= 1
        return values

    def _atom(self) -> Floats:
        if self._take("("):
            return self._closed(self._sum())
        if self.next == len(self.tokens):
            raise self._error("it ends too early")
        kind, token = self.tokens[self.next]
        self.next += 1
        if kind == "sign":
            raise self._error(f'"{token}" is out of place')
        if kind == "number":
            return np.array([float(token.rstrip("%")) / (100 if token.endswith("%") else 1)])
        if kind == "name" and self._take("("):
            return self._function(token.lower())
        if kind == "name" and self.next < len(self.tokens) and self.tokens[self.next][0] != "sign":
            raise self._error(f'"{self.tokens[self.next][1]}" is out of place')
        column = self.table.column(token.replace("]]", "]"), f"for the option {self.option}")
        self.columns.append(column)
        return column.checked_numbers()

    def _function(self, name: str) -> Floats:
        if name not in ("min", "max"):
            raise self._error(f'there is no function "{name}"')
        values = self._sum()
        while self._take(","):
            values = _OPERATIONS[name](values, self._sum())
        return self._closed(values)

    def _closed(self, values: Floats) -> Floats:
        if not self._take(")"):
            raise self._error("a parenthesis is not closed")
        return values

    def _take(self, *signs: str) -> str | None:
        kind, token = self.tokens[self.next] if self.next < len(self.tokens) else ("", "")
        if kind != "sign" or token not in signs:
            return None
        self.next += 1
        return token

    def _error(self, cause: str) -> InputError:
        return InputError(
            f'the option {self.option} is "{self.text}", which is no column, and as arithmetic {cause}. '
            "Use numbers with a decimal point, + - * / ^, min(), max() and columns, "
            "in [brackets] if their names have spaces or signs."
        )
