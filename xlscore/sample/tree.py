"""The nodes of arithmetic and of conditions, which any host can render.

There is no node for "not", which `negated` pushes down to the leaves, and every leaf but `IsBlank` is false on a
blank. So a host needs no third truth value.
"""

from collections.abc import Iterator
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


Term = Number | Name | Operation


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


def nodes(node: Term | Condition) -> Iterator[Term | Condition]:
    """The node and all below it, from left to right."""
    yield node
    if isinstance(node, Operation | Compare):
        yield from nodes(node.left)
        yield from nodes(node.right)
    elif isinstance(node, Junction):
        for part in node.parts:
            yield from nodes(part)
