"""The nodes of arithmetic and of conditions, as the parser gives them.

There is no node for "not", which `negated` pushes down to the leaves, and every leaf but `IsBlank` is false on a
blank. So a host needs no third truth value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Number:
    value: float
    is_date: bool = False
    """Whether the value is a date, as Excel's serial number."""


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Operation:
    sign: str
    """One of + - * / ^ min max."""
    left: "Term"
    right: "Term"


@dataclass(frozen=True)
class Function:
    name: str
    """Either "abs" or "months"."""
    arguments: tuple["Term", ...]


@dataclass(frozen=True)
class If:
    """Blank where blanks leave the condition open, and where its branch is None."""

    condition: "Condition"
    then: "Term | None"
    otherwise: "Term | None"


@dataclass(frozen=True)
class Text:
    value: str


@dataclass(frozen=True)
class TextOf:
    """A column that is read as text, where a `Name` is read as a number."""

    name: str


@dataclass(frozen=True)
class Join:
    parts: tuple["Term", ...]


Term = Number | Name | Operation | Function | If | Text | TextOf | Join


@dataclass(frozen=True)
class Compare:
    """False unless both sides are finite numbers."""

    sign: str
    """One of < <= > >= = <>."""
    left: Term
    right: Term


@dataclass(frozen=True)
class Among:
    """A cell matches by `category_key`."""

    name: str
    values: tuple[str, ...]
    is_negated: bool = False


@dataclass(frozen=True)
class IsBlank:
    """An empty cell, an error value, or one of the `BLANK_WORDS`."""

    name: str
    is_negated: bool = False


@dataclass(frozen=True)
class Junction:
    word: str
    """Either "and" or "or"."""
    parts: tuple["Condition", ...]


Condition = Compare | Among | IsBlank | Junction

_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "=": "<>", "<>": "=", "and": "or", "or": "and"}


def negated(condition: Condition) -> Condition:
    if isinstance(condition, Junction):
        return Junction(_OPPOSITES[condition.word], tuple(map(negated, condition.parts)))
    if isinstance(condition, Compare):
        return replace(condition, sign=_OPPOSITES[condition.sign])
    return replace(condition, is_negated=not condition.is_negated)


def is_text(term: Term | None) -> bool:
    if isinstance(term, If):
        return is_text(term.then) or is_text(term.otherwise)
    return isinstance(term, Text | TextOf | Join)


def nodes(node: Term | Condition) -> Iterator[Term | Condition]:
    """The node and all below it, from left to right."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(_children(node))


def _children(node: Term | Condition) -> Sequence[Term | Condition]:
    match node:
        case Operation(_, left, right) | Compare(_, left, right):
            return left, right
        case Junction(_, parts) | Join(parts) | Function(_, parts):
            return parts
        case If(condition, then, otherwise):
            return [condition, *(branch for branch in (then, otherwise) if branch)]
    return ()
