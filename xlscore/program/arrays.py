"""numpy as a host. A blank number is NaN, and texts are `Words`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from xlscore.program.cells import Reading, Words
from xlscore.program.expressions import (
    LIST_SEPARATOR,
    Apply,
    Choice,
    Constant,
    Expression,
    Largest,
    Lookup,
    Named,
)
from xlscore.program.translator import Translator
from xlscore.table.numbers import read_number
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

_FIRST_TEXT: Any = np.int32(0)
_BLANKS = {"number": np.nan, "text": Words(_FIRST_TEXT - 1, [])}
_OF_ONE: dict[str, Any] = {"abs": np.abs, "exp": np.exp, "floor": np.floor, "not": np.logical_not}
_OF_SEVERAL: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "power": lambda base, exponent: np.where(np.isnan(base + exponent), np.nan, np.power(base, exponent)),
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "<>": lambda left, right: np.less(left, right) | np.greater(left, right),
    "and": np.logical_and,
    "or": np.logical_or,
}


class DerivedColumn(Column):
    """One that was worked out from others, and so has no place in a sheet or a file."""


class Arrays(Translator[Any]):
    """Works expressions out for all the rows of a table at once. A constant stays a single value."""

    def __init__(self, table: Table, derived: Iterable[Named] = ()) -> None:
        super().__init__()
        self._rankings: dict[tuple[Expression, ...], tuple[list[Any], list[Any]]] = {}
        self.table = table
        """With the derived columns, each in the place of any column of its name."""
        for step in derived:
            others = [column for column in self.table.columns if fold(column.name) != fold(step.name)]
            self.table = replace(self.table, columns=(*others, _column(step.name, self.values(step))))

    def values(self, node: Expression) -> Any:
        """One for each row."""
        with np.errstate(all="ignore"):
            value = self.translate(node)
        if isinstance(value, Words):
            return Words(self._spread(value.codes), value.texts)
        return self._spread(value)

    def _spread(self, value: Any) -> Any:
        return value if getattr(value, "ndim", 0) else np.full(len(self.table), value)

    def step(self, node: Named) -> Any:
        return self.translate(node.expression)

    def reading(self, node: Reading) -> Any:
        return node.read(self.table)

    def constant(self, node: Constant) -> Any:
        return Words(_FIRST_TEXT, [node.value]) if isinstance(node.value, str) else node.value

    def apply(self, node: Apply) -> Any:
        arguments = map(self.translate, node.arguments)
        if node.function in _OF_SEVERAL:
            return reduce(_OF_SEVERAL[node.function], arguments)
        if node.function in _OF_ONE:
            return _OF_ONE[node.function](*arguments)
        if node.function == "blank":
            value = next(arguments)
            return value.codes < 0 if isinstance(value, Words) else ~np.isfinite(value)
        return reduce(_joined if node.function == "join" else _listed, arguments)

    def choice(self, node: Choice) -> Any:
        tests = [self.translate(test) for test, _ in node.cases]
        if not any(map(np.count_nonzero, tests)):
            return self.translate(node.otherwise) if node.otherwise else _BLANKS[node.kind]
        values = [self.translate(value) for value in node.values]
        if len(tests) == 1 and _is_zero(node.otherwise) and not node.values[0].may_be_blank:
            return tests[0] * values[0]  # Several times as fast as choosing.
        if node.kind != "text":
            return _first(tests, values, np.nan)
        texts: list[str] = []
        codes = []
        for words in values:
            codes.append(words.codes + len(texts) * (words.codes >= 0))
            texts += words.texts
        return Words(np.asarray(_first(tests, codes, -1)), texts)

    def lookup(self, node: Lookup) -> Any:
        if node.is_constant:
            return node.values[0]
        index = np.asarray(self.translate(node.index))
        found = node.array.take(index.astype(np.intp) if index.dtype.kind == "f" else index)
        texts: Any = node.values
        return Words(found, texts) if node.kind == "text" else found

    def largest(self, node: Largest) -> Any:
        """Each pass of a bubble sort finds one more place, and leaves the rest for the next."""
        if node.among not in self._rankings:
            numbers = [*map(self.translate, node.among)]
            self._rankings[node.among] = [x for x in numbers if np.count_nonzero(x)], []
        rest, places = self._rankings[node.among]
        while len(places) < node.place:
            top = rest.pop() if rest else 0
            for k, number in enumerate(rest):
                top, rest[k] = np.maximum(top, number), np.minimum(top, number)
            places.append(top)
        return places[node.place - 1]


def _is_zero(node: Expression | None) -> bool:
    return isinstance(node, Constant) and node.value == 0


def _first(tests: Sequence[Any], values: Sequence[Any], blank: float) -> Any:
    """``values`` may have one more than there are tests, for where none holds."""
    result = values[-1] if len(values) > len(tests) else blank
    for test, value in reversed(list(zip(tests, values, strict=False))):
        result = np.where(test, value, result)
    return result


def _pairs(first: Words, second: Words, rows: Any) -> tuple[Any, list[tuple[str, str]]]:
    """The pairs of texts that occur in these rows, and each row's code among them. Other rows get -1."""
    width = len(second.texts) + 1
    both = (first.codes.astype(np.int64) + 1) * width + second.codes + 1
    both, rows = np.broadcast_arrays(both, rows)
    found, inverse = np.unique(both[rows], return_inverse=True)
    codes = np.full(both.shape, -1)
    codes[rows] = inverse.reshape(-1)
    left, right = ["", *first.texts], ["", *second.texts]
    return codes, [(left[pair // width], right[pair % width]) for pair in found.tolist()]


def _joined(first: Words, second: Words) -> Words:
    codes, pairs = _pairs(first, second, (first.codes >= 0) & (second.codes >= 0))
    return Words(codes, [left + right for left, right in pairs])


def _listed(first: Words, second: Words) -> Words:
    is_added = second.codes >= 0
    if not np.count_nonzero(is_added):
        return first
    codes, pairs = _pairs(first, second, is_added)
    texts = [LIST_SEPARATOR.join(filter(None, pair)) for pair in pairs]
    return Words(np.where(is_added, codes + len(first.texts), first.codes), [*first.texts, *texts])


def _column(name: str, values: Any) -> Column:
    if isinstance(values, Words):
        is_empty = np.array([*(not text.strip() for text in values.texts), True])[values.codes]
        codes = np.where(is_empty, -1, values.codes).astype(np.int32)
        numbers = np.array([*map(read_number, values.texts), None], dtype=np.float64)[codes]
        return DerivedColumn(name, 0, "text", numbers, codes, tuple(values.texts))
    numbers = np.where(np.isfinite(values), values + 0.0, np.nan)
    return DerivedColumn(name, 0, "number", numbers, np.broadcast_to(np.int32(-1), len(numbers)))
