"""Arithmetic and conditions, as a user writes them, become the expressions of a program."""

from collections.abc import Callable, Hashable

from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, NumberReader
from xlscore.program.expressions import (
    MOST_OPERANDS,
    Constant,
    Expression,
    all_of,
    any_of,
    call,
    choice,
    divided,
    opposite,
    raised,
    shared,
)
from xlscore.sample.tree import Among, Compare, Condition, IsBlank, Junction, Name, Number, Operation, Term
from xlscore.table.text import category_key, fold


class Compiler:
    """``reader_of`` gives what is known of how a column's numbers are written."""

    def __init__(self, reader_of: Callable[[str], NumberReader | None] = lambda column: None) -> None:
        self.reader_of = reader_of
        self._readings: dict[Hashable, Expression] = {}

    def number(self, column: str) -> Expression:
        return self._readings.setdefault(("number", fold(column)), NumberIn(column, self.reader_of(column)))

    def is_empty(self, column: str, or_blank_word: bool = False) -> Expression:
        return self._readings.setdefault((or_blank_word, fold(column)), IsEmpty(column, or_blank_word))

    def term(self, node: Term) -> Expression:
        match node:
            case Number(value):
                return Constant(value)
            case Name(name):
                return self.number(name)
            case Operation(sign, left, right):
                return operation(sign, self.term(left), self.term(right))

    def condition(self, node: Condition) -> Expression:
        match node:
            case Junction(word, parts):
                return (all_of if word == "and" else any_of)(map(self.condition, parts))
            case Compare(sign, left, right):
                return call(sign, self.term(left), self.term(right))
            case IsBlank(name, is_negated):
                is_blank = self.is_empty(name, or_blank_word=True)
                return opposite(is_blank) if is_negated else is_blank
            case Among(name, values, is_negated):
                keys = tuple(dict.fromkeys(map(category_key, values)))
                starts = range(0, len(keys), MOST_OPERANDS)
                is_among = any_of(IsAmong(name, keys[start : start + MOST_OPERANDS]) for start in starts)
                return opposite(any_of([is_among, self.is_empty(name)])) if is_negated else is_among


def operation(sign: str, left: Expression, right: Expression) -> Expression:
    if sign == "/":
        return divided(left, right)
    if sign == "^":
        return raised(left, right)
    if sign in ("min", "max"):
        left, right = shared(left), shared(right)
        lower, higher = call("<", left, right), call(">=", left, right)
        return choice([(lower, left), (higher, right)] if sign == "min" else [(lower, right), (higher, left)])
    return call(sign, left, right)
