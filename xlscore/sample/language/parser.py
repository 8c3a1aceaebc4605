"""Text becomes a tree of arithmetic or of a condition. It is never run as code."""

import math
import re
from collections.abc import Callable

from xlscore.errors import InputError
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
    is_text,
    negated,
)
from xlscore.table.dates import date_readings
from xlscore.table.text import number_text

MOST_CHARACTERS = 1_000
MOST_DEPTH = 30

_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”)"""
    r"|(?P<word>(?i:and|or|not|in|is)(?![\w.])|[<>!=]=|<>|[<>=≤≥≠;])"
    r"|(?P<date>[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?)|(?P<name>[^\W\d][\w.]*)"
    r"|\[(?P<bracketed>(?:[^\]]|\]\])+)\]|(?P<sign>\*\*|[-+*/^(),&]))"
)
_USES = {"if": "if(condition, a, b)", "abs": "abs(number)", "months": "months(from, to)"}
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


def parse_derivation(text: str, option: str) -> Term:
    """A number or a text. A condition gives 1 or 0."""
    parser = _Parser(text, option, is_condition=False)
    parsed = parser.whole()
    if isinstance(parsed, Condition):
        return If(parsed, Number(1.0), Number(0.0))
    return parser.text(parsed) if _is_text(parsed) else parser.term(parsed)


def bracketed(column: str) -> str:
    """A column's name as arithmetic."""
    return f"[{column.replace(']', ']]')}]"


class _Parser:
    """Recursive descent: or, and, not, comparison, join, sum, product, power, atom."""

    def __init__(self, text: str, option: str, is_condition: bool) -> None:
        self.source, self.option, self.is_condition = text, option, is_condition
        self.tokens: list[tuple[str, str]] = []
        self.next = self.depth = 0
        if len(text) > MOST_CHARACTERS:
            raise InputError(
                f"the option {option} is longer than {MOST_CHARACTERS:,} characters. "
                "Work it out in a column of the table, and name that column."
            )
        source, position = text.strip().removeprefix("="), 0
        while position < len(source):
            match = _TOKEN.match(source, position)
            if not match:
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
            if is_text(parsed):
                raise self._error(
                    'text stands where a number should: & joins texts, and "and" joins conditions'
                )
            return parsed
        if not isinstance(parsed, str):
            raise self._error("a comparison stands where a number should")
        date = _date(parsed)
        if not date:
            raise self._error(f'"{parsed}" is no number, and no date such as 2024-01-31')
        return date

    def text(self, parsed: Parsed) -> Term:
        match parsed:
            case str():
                return Text(parsed)
            case Number(value, False):
                return Text(number_text(value))
            case Name(name):
                return TextOf(name)
            case If(condition, then, otherwise):
                return If(condition, then and self.text(then), otherwise and self.text(otherwise))
            case Text() | TextOf() | Join():
                return parsed
        raise self._error("a calculation stands where text should: derive it first, as a column of its own")

    def condition(self, parsed: Parsed) -> Condition:
        """A column alone, such as one of 0 and 1, holds where it is not 0."""
        if isinstance(parsed, Name):
            return Compare("<>", parsed, Number(0.0))
        if not isinstance(parsed, Condition):
            raise self._error("a comparison is missing")
        return parsed

    def _inner(self) -> Parsed:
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
        left = self._join()
        if sign := self._take("<", "<=", ">", ">="):
            return Compare(sign, self.term(left), self.term(self._join()))
        sign = self._take("=", "<>", "is", "in", "not")
        if not sign:
            return left
        is_negated = sign in ("<>", "not") or (sign == "is" and bool(self._take("not")))
        if sign == "not" and not self._take("in"):
            raise self._error('"not" is out of place')
        if sign in ("in", "not") and not self._take("("):
            raise self._error('"in" needs a list in parentheses')
        values = self._list() if sign in ("in", "not") else [self._join()]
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
            if stated:
                parts.append(Among(left.name, stated))
            if len(stated) < len(texts):
                parts.append(IsBlank(left.name))
        return Junction("or", tuple(parts)) if len(parts) > 1 else parts[0]

    def _join(self) -> Parsed:
        parts = [self._sum()]
        while self._take("&"):
            parts.append(self._sum())
        if len(parts) == 1:
            return parts[0]
        texts = tuple(self.text(part) for part in parts if part != "")
        if not texts:
            raise self._error("there is nothing to join")
        return Join(texts)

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
        if kind == "name" and token.lower() in _TRUTHS:
            return Number(_TRUTHS[token.lower()])
        return Name(token.replace("]]", "]"))

    def _function(self, name: str) -> Term:
        if name not in ("min", "max", *_USES):
            raise self._error(f'there is no function "{name}"')
        arguments = self._list()
        if name in _USES and len(arguments) != _USES[name].count(",") + 1:
            raise self._error(f"{name} is not written as {_USES[name]}")
        if name == "if":
            return self._if(*arguments)
        term, *others = map(self.term, arguments)
        if name in _USES:
            return Function(name, (term, *others))
        for other in others:
            term = Operation(name, term, other)
        return term

    def _if(self, condition: Parsed, then: Parsed, otherwise: Parsed) -> Term:
        """It gives text if either branch does. Empty text is a blank."""
        if _is_blank(then) and _is_blank(otherwise):
            raise self._error("both results of an if are blank")
        read = self.text if _is_text(then) or _is_text(otherwise) else self.term
        first, second = (None if _is_blank(branch) else read(branch) for branch in (then, otherwise))
        return If(self.condition(condition), first, second)

    def _list(self) -> list[Parsed]:
        items = [self._inner()]
        while self._take(","):
            items.append(self._inner())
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
                f'the option {self.option} has the condition "{self.source}", in which {cause}. Write it like '
                f'DPD >= 90 or Status = "Written off", with text in quotes, and columns {brackets}'
            )
        return InputError(
            f'the option {self.option} is "{self.source}", which is no column, and as arithmetic {cause}. Use '
            f"numbers with a decimal point, + - * / ^ &, min(), max(), abs(), if(), months() and columns, {brackets}"
        )


def _is_blank(parsed: Parsed) -> bool:
    return isinstance(parsed, str) and not parsed.strip()


def _is_text(parsed: Parsed) -> bool:
    if isinstance(parsed, str):
        return not _is_blank(parsed) and not _date(parsed)
    return isinstance(parsed, Term) and is_text(parsed)


def _date(text: str) -> Number | None:
    """Only where the day and the month cannot be mistaken for each other."""
    days = {day for day in date_readings(text) or () if not math.isnan(day)}
    return Number(days.pop(), is_date=True) if len(days) == 1 and re.search("[0-9]{4}", text) else None
