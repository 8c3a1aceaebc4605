"""Text becomes a tree of arithmetic or of a condition. It is never run as code."""

import math
import re
from collections.abc import Callable

from xlscore.errors import InputError
from xlscore.sample.tree import (
    Among,
    Compare,
    Condition,
    IsBlank,
    Junction,
    Name,
    Number,
    Operation,
    Term,
    negated,
)
from xlscore.table.dates import date_readings

MOST_CHARACTERS = 1_000
MOST_DEPTH = 30

_ARITHMETIC = (
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?)|(?P<name>[^\W\d][\w.]*)"
    r"|\[(?P<bracketed>(?:[^\]]|\]\])+)\]|(?P<sign>\*\*|[-+*/^(),])"
)
_CONDITION = (
    r"""(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”)|(?P<word>(?i:and|or|not|in|is)(?![\w.])|[<>!=]=|<>|[<>=≤≥≠;])"""
    r"|(?P<date>[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})|" + _ARITHMETIC
)
_SPELLINGS = {"==": "=", "!=": "<>", "≠": "<>", "≤": "<=", "≥": ">=", "**": "^", ";": ","}
_TRUTHS = {"true": 1.0, "false": 0.0}

Parsed = Term | Condition | str
"""Text in quotes is a ``str``."""


def parse_arithmetic(text: str, option: str) -> Term:
    """``option`` names the text in messages."""
    parser = _Parser(text, option, is_condition=False)
    return parser.term(parser.whole())


def parse_condition(text: str, option: str) -> Condition:
    parser = _Parser(text, option, is_condition=True)
    return parser.condition(parser.whole())


class _Parser:
    """Recursive descent: or, and, not, comparison, sum, product, power, atom."""

    def __init__(self, text: str, option: str, is_condition: bool) -> None:
        self.text, self.option, self.is_condition = text, option, is_condition
        self.tokens: list[tuple[str, str]] = []
        self.next = self.depth = 0
        if len(text) > MOST_CHARACTERS:
            raise InputError(
                f"the option {option} is longer than {MOST_CHARACTERS:,} characters. "
                "Work it out in a column of the table, and name that column."
            )
        pattern = re.compile(rf"\s*(?:{_CONDITION if is_condition else _ARITHMETIC})")
        source, position = text.strip().removeprefix("="), 0
        while position < len(source):
            if not (match := pattern.match(source, position)):
                raise self._error(f'"{source[position:].lstrip()[:1]}" has no meaning here')
            kind, position = str(match.lastgroup), match.end()
            token = match[kind]
            is_sign = kind in ("sign", "word")
            self.tokens.append(("sign", _SPELLINGS.get(token, token.lower())) if is_sign else (kind, token))

    def whole(self) -> Parsed:
        parsed = self._inner()
        if self.next < len(self.tokens):
            raise self._error(f'"{self.tokens[self.next][1]}" is out of place')
        return parsed

    def term(self, parsed: Parsed) -> Term:
        if isinstance(parsed, Term):
            return parsed
        if not isinstance(parsed, str):
            raise self._error("a comparison stands where a number should")
        if not (date := _date(parsed)):
            raise self._error(f'"{parsed}" is no number, and no date such as 2024-01-31')
        return date

    def condition(self, parsed: Parsed) -> Condition:
        """A column alone, such as one of 0 and 1, holds where it is not 0."""
        if isinstance(parsed, Name):
            return Compare("<>", parsed, Number(0.0))
        if not isinstance(parsed, Condition):
            raise self._error("a comparison is missing")
        return parsed

    def _inner(self) -> Parsed:
        if not self.is_condition:
            return self._sum()
        return self._joined("or", lambda: self._joined("and", self._negation))

    def _joined(self, word: str, part: Callable[[], Parsed]) -> Parsed:
        parts = [part()]
        while self._take(word):
            parts.append(part())
        return Junction(word, tuple(map(self.condition, parts))) if len(parts) > 1 else parts[0]

    def _negation(self) -> Parsed:
        is_negated = False
        while self._take("not"):
            is_negated = not is_negated
        return negated(self.condition(self._comparison())) if is_negated else self._comparison()

    def _comparison(self) -> Parsed:
        left = self._sum()
        if sign := self._take("<", "<=", ">", ">="):
            return Compare(sign, self.term(left), self.term(self._sum()))
        if not (sign := self._take("=", "<>", "is", "in", "not")):
            return left
        is_negated = sign in ("<>", "not") or (sign == "is" and bool(self._take("not")))
        if sign == "not" and not self._take("in"):
            raise self._error('"not" is out of place')
        if sign in ("in", "not") and not self._take("("):
            raise self._error('"in" needs a list in parentheses')
        values = self._list() if sign in ("in", "not") else [self._sum()]
        if (
            sign == "is"
            and isinstance(values[0], Name)
            and values[0].name.lower() in ("blank", "null", "empty")
        ):
            values = [""]
        equal = self._equal(left, values)
        return negated(equal) if is_negated else equal

    def _equal(self, left: Parsed, values: list[Parsed]) -> Condition:
        if isinstance(left, str) and len(values) == 1:
            left, values = values[0], [left]
        texts = [value for value in values if isinstance(value, str) and not _date(value)]
        parts: list[Condition] = [
            Compare("=", self.term(left), self.term(v)) for v in values if v not in texts
        ]
        if texts:
            if not isinstance(left, Name):
                raise self._error(f'"{texts[0]}" is compared with something that is no column')
            stated = tuple(text for text in texts if text.strip().lower() not in ("", "(blank)"))
            parts += [Among(left.name, stated)] if stated else []
            parts += [IsBlank(left.name)] if len(stated) < len(texts) else []
        return Junction("or", tuple(parts)) if len(parts) > 1 else parts[0]

    def _sum(self) -> Parsed:
        parsed = self._product()
        while sign := self._take("+", "-"):
            parsed = Operation(sign, self.term(parsed), self.term(self._product()))
        return parsed

    def _product(self) -> Parsed:
        parsed = self._power()
        while sign := self._take("*", "/"):
            parsed = Operation(sign, self.term(parsed), self.term(self._power()))
        return parsed

    def _power(self) -> Parsed:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise self._error(f"it is nested more than {MOST_DEPTH} deep")
        parsed: Parsed
        if sign := self._take("+", "-"):
            parsed = self.term(self._power())
            if sign == "-":
                parsed = (
                    Number(-parsed.value)
                    if isinstance(parsed, Number)
                    else Operation("-", Number(0.0), parsed)
                )
        else:
            parsed = self._atom()
            if self._take("^"):
                parsed = Operation("^", self.term(parsed), self.term(self._power()))
        self.depth -= 1
        return parsed

    def _atom(self) -> Parsed:
        if self._take("("):
            parsed = self._inner()
            self._close()
            return parsed
        if self.next == len(self.tokens):
            raise self._error("it ends too early")
        kind, token = self.tokens[self.next]
        self.next += 1
        if kind == "sign":
            raise self._error(f'"{token}" is out of place')
        if kind == "number":
            if not math.isfinite(value := float(token.rstrip("%"))):
                raise self._error(f'"{token}" is too large')
            return Number(value / 100 if token.endswith("%") else value)
        if kind == "date":
            return self.term(token)
        if kind == "text":
            return token[1:-1].replace(token[0] * 2, token[0])
        if kind == "name" and self._take("("):
            return self._function(token.lower())
        if kind == "name" and self.is_condition and token.lower() in _TRUTHS:
            return Number(_TRUTHS[token.lower()])
        return Name(token.replace("]]", "]"))

    def _function(self, name: str) -> Term:
        if name not in ("min", "max"):
            raise self._error(f'there is no function "{name}"')
        term, *others = map(self.term, self._list())
        for other in others:
            term = Operation(name, term, other)
        return term

    def _list(self) -> list[Parsed]:
        items = [self._sum()]
        while self._take(","):
            items.append(self._sum())
        self._close()
        return items

    def _close(self) -> None:
        if not self._take(")"):
            is_over = self.next == len(self.tokens)
            raise self._error(
                "a parenthesis is not closed" if is_over else f'"{self.tokens[self.next][1]}" is out of place'
            )

    def _take(self, *signs: str) -> str | None:
        kind, token = self.tokens[self.next] if self.next < len(self.tokens) else ("", "")
        if kind != "sign" or token not in signs:
            return None
        self.next += 1
        return token

    def _error(self, cause: str) -> InputError:
        brackets = "in [brackets] if their names have spaces or signs."
        if self.is_condition:
            return InputError(
                f'the option {self.option} has the condition "{self.text}", in which {cause}. Write it like '
                f'DPD >= 90 or Status = "Written off", with text in quotes, and columns {brackets}'
            )
        return InputError(
            f'the option {self.option} is "{self.text}", which is no column, and as arithmetic {cause}. '
            f"Use numbers with a decimal point, + - * / ^, min(), max() and columns, {brackets}"
        )


def _date(text: str) -> Number | None:
    """Only where the day and the month cannot be mistaken for each other."""
    days = {day for day in date_readings(text) or () if not math.isnan(day)}
    return Number(days.pop(), is_date=True) if len(days) == 1 and re.search("[0-9]{4}", text) else None
