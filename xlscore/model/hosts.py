"""The host that computes on arrays, and the walk by which the other hosts render a rule's condition."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from xlscore.model.decision import Language
from xlscore.sample.expression import Among, Compare, Condition, IsBlank, Junction, Name, Number, Term
from xlscore.table.text import category_key

_FUNCTIONS: dict[str, Any] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide,
    "<": np.less, "<=": np.less_equal, ">": np.greater, "=": np.equal, "AND": np.logical_and,
    "ABS": np.abs, "EXP": np.exp,
}  # fmt: skip


class Arrays:
    """A word is its code."""

    def call(self, function: str, *arguments: Any) -> Any:
        return _FUNCTIONS[function](*arguments)

    def first(self, cases: Sequence[tuple[Any, Any]], otherwise: Any) -> Any:
        for test, value in reversed(cases):
            otherwise = np.where(test, value, otherwise)
        return otherwise

    def word(self, words: Sequence[str], code: int) -> Any:
        return np.int8(code)


def constant(function: str, arguments: Sequence[Any]) -> float | None:
    """Plain arithmetic on numbers alone, which a host need not write out."""
    if function in "+-*/" and all(isinstance(argument, int | float) for argument in arguments):
        with np.errstate(all="ignore"):
            value = float(_FUNCTIONS[function](*arguments))
        return value if np.isfinite(value) else None
    return None


class CellHost(Language, Protocol):
    """A host that reads an applicant's cells. Where there is no number, arithmetic on it gives none."""

    def number(self, column: str) -> Any: ...

    def is_empty(self, column: str) -> Any: ...

    def is_blank(self, column: str) -> Any:
        """Empty, or one of the `BLANK_WORDS`."""

    def is_among(self, column: str, keys: Sequence[str]) -> Any:
        """By `category_key`."""

    def surely(self, comparison: Any) -> Any:
        """False where a number is missing."""


def rendered(host: CellHost, node: Term | Condition) -> Any:
    match node:
        case Number(value):
            return value
        case Name(name):
            return host.number(name)
        case Junction(word, parts):
            return host.call(word.upper(), *(rendered(host, part) for part in parts))
        case IsBlank(name, is_negated):
            return host.call("NOT", host.is_blank(name)) if is_negated else host.is_blank(name)
        case Among(name, values, is_negated):
            test = host.is_among(name, list(dict.fromkeys(map(category_key, values))))
            return host.call("NOT", host.call("OR", test, host.is_empty(name))) if is_negated else test
    value = host.call(node.sign.upper(), rendered(host, node.left), rendered(host, node.right))
    return host.surely(value) if isinstance(node, Compare) else value
