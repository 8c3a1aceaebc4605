"""The kinds of expression, and the functions that build them.

A value is a number, a text or a truth. A number or a text may be blank. A function of a blank is blank, and a
comparison with a blank is false, so no host needs a third truth value.

The builders keep each expression shallow and narrow, by giving names to the parts of one that is not. So every
host stays within its limits on nesting and on the count of arguments, however long a rule is.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

Kind = Literal["number", "text", "truth"]

COMPARISONS = ("<", "<=", ">", ">=", "=", "<>")
MOST_OPERANDS = 20
MOST_CASES = 9
MOST_DEPTH = 8
MOST_REPEATED = 5
"""An expression of more parts than this is named before it is used twice."""
LIST_SEPARATOR = "; "


class Expression:
    """Expressions are told apart by identity, so one that is shared is worked out once."""

    @property
    def operands(self) -> Sequence["Expression"]:
        return ()

    @property
    def kind(self) -> Kind:
        return "number"

    @property
    def may_be_blank(self) -> bool:
        return False

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    @cached_property
    def size(self) -> int:
        return 1 + sum(operand.size for operand in self.operands)


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    value: float | str | bool
    address: Hashable = None
    """Where a host that lets the user edit this value finds it."""

    @property
    def kind(self) -> Kind:
        return (
            "truth" if isinstance(self.value, bool) else "text" if isinstance(self.value, str) else "number"
        )


@dataclass(frozen=True, eq=False)
class Named(Expression):
    """One step of a program: a cell of a sheet, a column in SQL, a field in PMML."""

    name: str
    expression: Expression

    def __post_init__(self) -> None:
        # Settled now, so that asking never walks down a long chain of steps.
        self.__dict__.update(kind=self.expression.kind, may_be_blank=self.expression.may_be_blank)

    @cached_property
    def kind(self) -> Kind:
        return self.expression.kind

    @cached_property
    def may_be_blank(self) -> bool:
        return self.expression.may_be_blank

    @cached_property
    def earlier_steps(self) -> tuple["Named", ...]:
        """All that it needs, each after those that it reads. A chain of them may be too long for recursion."""
        ordered: dict[Named, None] = {}
        pending: list[tuple[Expression, bool]] = [(self.expression, False)]
        while pending:
            node, is_ready = pending.pop()
            if not isinstance(node, Named):
                pending += [(operand, False) for operand in reversed(node.operands)]
            elif is_ready:
                ordered[node] = None
            elif node not in ordered:
                pending += [(node, True), (node.expression, False)]
        return tuple(ordered)


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    """A function of its arguments.

    =====================  ===========================================================================
    ``+``, ``-``, ``*``    ``+`` takes any count of numbers
    ``/``, ``power``       Only where the result exists: `divided` and `raised` see to that
    ``abs exp floor``      Of one number
    The `COMPARISONS`      Of two numbers
    ``and or not``         Of truths
    ``blank``              Whether its argument is blank
    ``join``               Texts, one after the other
    ``list``               Those texts that are not blank, with the `LIST_SEPARATOR` between them
    =====================  ===========================================================================
    """

    function: str
    arguments: tuple[Expression, ...]

    @property
    def operands(self) -> Sequence[Expression]:
        return self.arguments

    @property
    def kind(self) -> Kind:
        if self.function in (*COMPARISONS, "and", "or", "not", "blank"):
            return "truth"
        return "text" if self.function in ("join", "list") else "number"

    @cached_property
    def may_be_blank(self) -> bool:
        return self.kind != "truth" and any(argument.may_be_blank for argument in self.arguments)


@dataclass(frozen=True, eq=False)
class Choice(Expression):
    """The value beside the first test that holds. With no ``otherwise``, a blank where none does."""

    cases: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None

    @property
    def values(self) -> list[Expression]:
        return [value for _, value in self.cases] + ([self.otherwise] if self.otherwise else [])

    @property
    def operands(self) -> Sequence[Expression]:
        return [test for test, _ in self.cases] + self.values

    @property
    def kind(self) -> Kind:
        return self.values[0].kind

    @cached_property
    def may_be_blank(self) -> bool:
        if self.otherwise is None or self.otherwise.may_be_blank:
            return True
        return any(value.may_be_blank and not _needs(test, value) for test, value in self.cases)


def _needs(node: Expression, value: Expression) -> bool:
    """Whether it is a comparison that is false, or arithmetic that is blank, wherever the value is blank."""
    is_strict = isinstance(node, Apply) and node.function in (*COMPARISONS, "+", "-", "abs")
    return node is value or (is_strict and any(_needs(operand, value) for operand in node.operands))


@dataclass(frozen=True, eq=False)
class Lookup(Expression):
    """The value in the place ``index``, from 0. They are all numbers or all texts, and the empty text is a blank."""

    index: Expression
    values: Sequence[float] | Sequence[str]
    address: Hashable = None
    """Where a host that lets the user edit these values finds them."""

    @property
    def operands(self) -> Sequence[Expression]:
        return (self.index,)

    @property
    def kind(self) -> Kind:
        return "text" if isinstance(self.values[0], str) else "number"

    @cached_property
    def may_be_blank(self) -> bool:
        return self.kind == "text" and "" in self.values

    @cached_property
    def array(self) -> Any:
        """The numbers, or the code of each text, made ready once for all the tables that are scored."""
        if self.kind == "text":
            return np.array([code if text else -1 for code, text in enumerate(self.values)], dtype=np.int32)
        numbers = np.array(self.values)
        return numbers.astype(np.int32) if numbers.dtype.kind == "i" else numbers

    @cached_property
    def is_constant(self) -> bool:
        return self.kind == "number" and len(set(self.values)) == 1


@dataclass(frozen=True, eq=False)
class Largest(Expression):
    """The number in this place from the top, which is 1. The numbers are 0 or more, and only 0 occurs twice."""

    place: int
    among: tuple[Expression, ...]

    @property
    def operands(self) -> Sequence[Expression]:
        return self.among


Operand: TypeAlias = Expression | float | str

TRUE, FALSE = Constant(True), Constant(False)


def named(name: str, operand: Operand) -> Named:
    return Named(name, _expression(operand))


def shared(operand: Operand, name: str = "Working") -> Expression:
    """An expression that may be used several times without being written out each time."""
    expression = _expression(operand)
    return Named(name, expression) if expression.size > MOST_REPEATED else expression


def call(function: str, *operands: Operand) -> Expression:
    return Apply(function, tuple(map(_shallow, operands)))


def choice(cases: Iterable[tuple[Expression, Operand]], otherwise: Operand | None = None) -> Expression:
    cases = list(cases)
    possible = [(test, _shallow(value)) for test, value in cases if test is not FALSE]
    if not possible and otherwise is not None:
        return _expression(otherwise)
    possible = possible or [(FALSE, _shallow(cases[0][1]))]
    if len(possible) > MOST_CASES:
        first, rest = possible[: MOST_CASES - 1], possible[MOST_CASES - 1 :]
        return choice(first, named("Working", choice(rest, otherwise)))
    tests = tuple((_shallow(test), value) for test, value in possible)
    return Choice(tests, None if otherwise is None else _shallow(otherwise))


def total(terms: Iterable[Operand]) -> Expression:
    return _gathered("+", [*map(_expression, terms)] or [Constant(0)])


def joined(texts: Iterable[Operand]) -> Expression:
    return _gathered("join", [*map(_expression, texts)])


def listed(name: str, texts: Iterable[Expression]) -> Expression:
    return named(name, _gathered("list", list(texts)))


def any_of(tests: Iterable[Expression]) -> Expression:
    open_tests = [test for test in tests if test is not FALSE]
    return TRUE if TRUE in open_tests else _gathered("or", open_tests or [FALSE])


def all_of(tests: Iterable[Expression]) -> Expression:
    open_tests = [test for test in tests if test is not TRUE]
    return FALSE if FALSE in open_tests else _gathered("and", open_tests or [TRUE])


def opposite(test: Expression) -> Expression:
    return FALSE if test is TRUE else TRUE if test is FALSE else call("not", test)


def is_blank(value: Expression) -> Expression:
    return call("blank", value) if value.may_be_blank else FALSE


def divided(above: Expression, below: Expression) -> Expression:
    """Blank for a division by zero."""
    if isinstance(below, Constant) and below.value:
        return call("/", above, below)
    below = shared(below)
    return call("/", above, choice([(call("<>", below, 0), below)]))


def extreme(which: str, first: Expression, second: Expression) -> Expression:
    """The "min" or the "max" of two numbers. Hosts' own functions would skip a blank."""
    first, second = shared(first), shared(second)
    values = (first, second) if which == "min" else (second, first)
    return choice(zip((call("<", first, second), call(">=", first, second)), values, strict=True))


def raised(base: Expression, exponent: Expression) -> Expression:
    """Blank where there is no real result. Spreadsheets have no 0 to the power of 0, so that is a case of its own."""
    base, exponent = shared(base), shared(exponent)
    is_zero, is_whole = call("=", base, 0), call("=", exponent, call("floor", exponent))
    exists = any_of(
        [
            call(">", base, 0),
            all_of([call("<", base, 0), is_whole]),
            all_of([is_zero, call(">", exponent, 0)]),
        ]
    )
    power = call("power", choice([(exists, base)]), exponent)
    return choice([(all_of([is_zero, call("=", exponent, 0)]), 1)], power)


def _expression(operand: Operand) -> Expression:
    return operand if isinstance(operand, Expression) else Constant(operand)


def _shallow(operand: Operand) -> Expression:
    expression = _expression(operand)
    return Named("Working", expression) if expression.depth >= MOST_DEPTH else expression


def _gathered(function: str, operands: list[Expression]) -> Expression:
    """A function that can be applied in parts, as a sum can."""
    if len(operands) > MOST_OPERANDS:
        parts = (operands[start : start + MOST_OPERANDS] for start in range(0, len(operands), MOST_OPERANDS))
        return _gathered(function, [Named("Working", _gathered(function, part)) for part in parts])
    return operands[0] if len(operands) == 1 else call(function, *operands)
