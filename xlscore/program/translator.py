"""A program, and what a host must supply to translate one."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

from xlscore.program.cells import Reading
from xlscore.program.expressions import Apply, Choice, Constant, Expression, Largest, Lookup, Named

T = TypeVar("T")

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@dataclass(frozen=True)
class Program:
    derived: tuple[Named, ...]
    """Columns that are worked out first, in this order. A `Reading` finds one by its name, as it does any column."""
    outputs: Mapping[str, Named]


class Translator(ABC, Generic[T]):
    """Each step and each reading is translated once, however often it is used."""

    def __init__(self) -> None:
        self.known: dict[Expression, T] = {}

    def translate(self, node: Expression) -> T:
        if node in self.known:
            return self.known[node]
        match node:
            case Constant():
                return self.constant(node)
            case Apply():
                return self.apply(node)
            case Choice():
                return self.choice(node)
            case Lookup():
                return self.lookup(node)
            case Reading():
                self.known[node] = self.reading(node)
                return self.known[node]
            case Named():
                for step in (*node.earlier_steps, node):
                    if step not in self.known:
                        self.known[step] = self.step(step)
                return self.known[node]
        assert isinstance(node, Largest)
        return self.largest(node)

    @abstractmethod
    def step(self, node: Named) -> T:
        """Writes the step down, and gives what refers to it."""

    @abstractmethod
    def reading(self, node: Reading) -> T: ...

    @abstractmethod
    def constant(self, node: Constant) -> T: ...

    @abstractmethod
    def apply(self, node: Apply) -> T: ...

    @abstractmethod
    def choice(self, node: Choice) -> T: ...

    @abstractmethod
    def lookup(self, node: Lookup) -> T: ...

    @abstractmethod
    def largest(self, node: Largest) -> T: ...


def fixed_number(node: Expression) -> float | None:
    """The value of plain arithmetic on constants, which a host in which nothing is edited need not write out."""
    if isinstance(node, Constant) and node.kind == "number":
        return float(node.value)
    if isinstance(node, Lookup) and node.is_constant:
        return float(node.values[0])
    if not isinstance(node, Apply) or node.function not in _ARITHMETIC:
        return None
    numbers = [number for argument in node.arguments if (number := fixed_number(argument)) is not None]
    if len(numbers) < len(node.arguments):
        return None
    value: float = reduce(_ARITHMETIC[node.function], numbers)
    return value if math.isfinite(value) else None


def varying_terms(node: Apply) -> list[Expression]:
    """Its arguments, without the terms of a sum that are always 0."""
    return [x for x in node.arguments if node.function != "+" or fixed_number(x) != 0]
