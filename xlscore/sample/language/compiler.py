"""Arithmetic and conditions, as a user writes them, become the expressions of a program."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, NumberReader, TextIn
from xlscore.program.decimals import LEAST_ERROR, compared, months_between
from xlscore.program.expressions import (
    FALSE,
    MOST_OPERANDS,
    Constant,
    Expression,
    all_of,
    any_of,
    call,
    choice,
    divided,
    extreme,
    is_blank,
    joined,
    named,
    opposite,
    raised,
    shared,
)
from xlscore.sample.language.tree import (
    Among,
    Compare,
    Condition,
    Function,
    If,
    IsBlank,
    Join,
    Junction,
    Name,
    Number,
    Operation,
    Term,
    Text,
    TextOf,
    negated,
    nodes,
)
from xlscore.table.coding import ValueLabels
from xlscore.table.text import category_key, fold, number_text

_LONG_LIST = 3


@dataclass(frozen=True)
class Verdict:
    """Of a condition. Where it ``may_hold`` but does not, a cell that cannot be worked with leaves it open."""

    holds: Expression
    may_hold: Expression


@dataclass(frozen=True)
class _Amount:
    """The value of arithmetic, as far as it has been worked out."""

    value: Expression
    is_none: Expression = FALSE
    """Whether it is blank because a blank that means "none" went into it."""
    terms: tuple[Expression, ...] = ()
    """What was added or subtracted to give it, if anything."""


class Compiler:
    """It knows nothing of the columns. A card's compiler overrides the first few methods with what training saw."""

    def __init__(self, labels: Mapping[str, ValueLabels] | None = None) -> None:
        """With a column's ``labels``, a code and its label are one value in a host that has only one of them."""
        self._labels = {fold(name): own for name, own in (labels or {}).items()}
        self._readings: dict[Hashable, Expression] = {}

    def reader(self, column: str) -> NumberReader | None:
        return None

    def means_none(self, column: str) -> Expression:
        """Whether the cell is a blank that means "none", and not "unknown"."""
        return FALSE

    def is_unknown(self, column: str) -> Expression:
        """Whether the cell does not tell its category."""
        return self.is_empty(column)

    def is_category(self, column: str) -> bool:
        return False

    def number(self, column: str) -> Expression:
        key = "number", fold(column)
        if key not in self._readings:
            labels = self._labels.get(fold(column))
            codes = labels.numbers.items() if labels else ()
            cases = [(IsAmong(column, (label,)), code) for label, code in codes]
            self._readings[key] = shared(
                choice(cases, NumberIn(column, self.reader(column))), f"{column} code"
            )
        return self._readings[key]

    def is_empty(self, column: str, or_blank_word: bool = False) -> Expression:
        return self._readings.setdefault((or_blank_word, fold(column)), IsEmpty(column, or_blank_word))

    def term(self, node: Term) -> Expression:
        """Blank wherever a cell that it needs is."""
        return self._amount(node, counts_none=False).value

    def condition(self, node: Condition) -> Expression:
        return self.verdict(node).holds

    def verdict(self, node: Condition) -> Verdict:
        match node:
            case Junction(word, parts):
                join, verdicts = all_of if word == "and" else any_of, self._verdicts(word, parts)
                return Verdict(join(x.holds for x in verdicts), join(x.may_hold for x in verdicts))
            case IsBlank(name, is_negated):
                blank = self.is_empty(name, or_blank_word=True)
                holds = opposite(blank) if is_negated else blank
                return Verdict(holds, holds)
            case Among():
                return self._among(node)
            case Compare("=" | "<>" as sign, Name(name), Number(value, False)) if self.is_category(name):
                # Among words a number is one more category.
                return self._among(Among(name, (number_text(value),), is_negated=sign == "<>"))
            case Compare():
                return self._comparison(node)

    def _verdicts(self, word: str, parts: Sequence[Condition]) -> list[Verdict]:
        """The parser spells ``zone in (1, 2, 3)`` out as comparisons. A long list of them gets one verdict."""
        sign = "=" if word == "or" else "<>"
        lists: dict[str, dict[Condition, float]] = {}
        for part in parts:
            match part:
                case Compare(own, Name(name), Number(value, False)) if own == sign and not value % 1:
                    lists.setdefault(name, {})[part] = value
        lists = {name: own for name, own in lists.items() if len(own) >= _LONG_LIST}
        others = [part for part in parts if not any(part in own for own in lists.values())]
        in_lists = (self._in_list(name, [*own.values()], sign == "<>") for name, own in lists.items())
        return [*in_lists, *map(self.verdict, others)]

    def _in_list(self, column: str, codes: Sequence[float], is_negated: bool) -> Verdict:
        """Of whole numbers. The cell is rounded once, so that no comparison need allow for an error."""
        if self.is_category(column):
            return self._among(Among(column, tuple(map(number_text, codes)), is_negated))
        number = self.number(column)
        nearest = shared(call("floor", call("+", number, 0.5)))
        is_whole = call("<=", call("abs", call("-", number, nearest)), LEAST_ERROR)
        code = named(f"{column}, if whole", choice([(is_whole, nearest)], 0.5))
        holds = any_of(call("=", code, listed) for listed in codes)
        holds = shared(opposite(any_of([holds, is_blank(number)])) if is_negated else holds)
        return Verdict(holds, any_of([holds, all_of([is_blank(number), opposite(self.means_none(column))])]))

    def among(self, column: str, values: Sequence[str]) -> Expression:
        keys = tuple(dict.fromkeys(map(category_key, values)))
        if labels := self._labels.get(fold(column)):
            keys = labels.both_ways(keys)
        starts = range(0, len(keys), MOST_OPERANDS)
        return any_of(IsAmong(column, keys[start : start + MOST_OPERANDS]) for start in starts)

    def _among(self, node: Among) -> Verdict:
        """A word that is in doubt meets a negated list, so only an empty cell leaves that open."""
        holds = self.among(node.name, node.values)
        is_unknown = self.is_empty(node.name) if node.is_negated else self.is_unknown(node.name)
        if node.is_negated:
            holds = opposite(any_of([holds, is_unknown]))
        return Verdict(holds, any_of([holds, all_of([is_unknown, opposite(self.means_none(node.name))])]))

    def _comparison(self, node: Compare) -> Verdict:
        left, right = (self._amount(side, counts_none=True) for side in (node.left, node.right))
        first, second = shared(left.value), shared(right.value)
        if any(isinstance(side, Number) and side.is_date for side in (node.left, node.right)):
            holds = call(node.sign, call("floor", first), call("floor", second))
        else:
            has_sum = any(isinstance(x, Operation) and x.sign in ("+", "-") for x in nodes(node))
            terms = [*(left.terms or [first]), *(right.terms or [second])]
            holds = compared(node.sign, first, second, terms if has_sum else ())
        is_open = any_of([is_blank(first), is_blank(second)])
        is_none = any_of([left.is_none, right.is_none])
        if is_none is not FALSE:
            unknown = (
                all_of([is_blank(self.number(x)), opposite(self.means_none(x))]) for x in _numbers(node)
            )
            is_open = all_of([is_open, any_of([opposite(is_none), *unknown])])
        holds = shared(holds)
        return Verdict(holds, any_of([holds, is_open]))

    def _amount(self, node: Term, counts_none: bool) -> _Amount:
        """With ``counts_none``, a blank that means "none" adds nothing to a sum, and so cannot hide the other terms."""
        operations = []
        while isinstance(node, Operation):  # A long sum is too deep for recursion.
            operations.append(node)
            node = node.left
        is_none = any_of(map(self.means_none, _numbers(node))) if counts_none else FALSE
        amount = _Amount(self._atom(node), is_none)
        for operation in reversed(operations):
            amount = _combined(operation, amount, self._amount(operation.right, counts_none))
        return amount

    def _atom(self, node: Term) -> Expression:
        match node:
            case Number(value) | Text(value):
                return Constant(value)
            case Name(name):
                return self.number(name)
            case TextOf(name):
                return self._readings.setdefault(("text", fold(name)), TextIn(name))
            case Join(parts):
                return joined(map(self.term, parts))
            case Function("abs", (argument,)):
                return call("abs", self.term(argument))
            case Function("months", (start, end)):
                return months_between(self.term(start), self.term(end))
        assert isinstance(node, If)
        cases = (node.condition, node.then), (negated(node.condition), node.otherwise)
        return choice((self.condition(test), self.term(value)) for test, value in cases if value)


def _combined(operation: Operation, left: _Amount, right: _Amount) -> _Amount:
    sign, is_either_none = operation.sign, shared(any_of([left.is_none, right.is_none]))
    if sign in ("*", "/", "^"):
        build = {"*": lambda a, b: call("*", a, b), "/": divided, "^": raised}[sign]
        return _Amount(build(left.value, right.value), is_either_none)
    first, second = left.value if left.terms else shared(left.value), shared(right.value)
    # Beside a constant, as in "months since arrears + 1", none stays none.
    skips_none = is_either_none is not FALSE and not any(isinstance(x, Constant) for x in (first, second))
    is_none = is_either_none
    if skips_none:
        is_none = left.is_none if sign == "-" else shared(all_of([left.is_none, right.is_none]))
    if sign in ("min", "max"):
        others = [(left.is_none, second), (right.is_none, first)] if skips_none else []
        return _Amount(shared(choice(others, extreme(sign, first, second))), is_none)
    if not skips_none:
        return _Amount(call(sign, first, second), is_none, (*(left.terms or [first]), second))
    first, second = (shared(choice([(x.is_none, 0)], value)) for x, value in ((left, first), (right, second)))
    value = call(sign, first, second)
    return _Amount(
        value if is_none is FALSE else choice([(opposite(is_none), value)]), is_none, (first, second)
    )


def _numbers(node: Term | Condition) -> list[str]:
    """The columns that it reads as numbers."""
    return list(dict.fromkeys(leaf.name for leaf in nodes(node) if isinstance(leaf, Name)))
