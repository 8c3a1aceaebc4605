"""SQL as a host: how a database reads a cell, and finds its bin.

Reading through text makes the statement independent of the columns' types.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from xlscore.export.dialects import Dialect, figure
from xlscore.export.matching import BLANKS, EMPTIES, Match, blank_words, booleans, listed, matches
from xlscore.model.bins import Characteristic
from xlscore.model.hosts import constant
from xlscore.model.scorecard import Scorecard
from xlscore.table.text import BOOLEANS, fold

# Databases limit an expression's depth, and a + b + c nests once per term.
_TERMS_PER_BRACKET = 25


class Sql:
    """Expressions over the columns of the row called ``alias``, each whole in itself."""

    def __init__(self, dialect: Dialect, alias: str = "applicant", card: Scorecard | None = None) -> None:
        self.dialect, self.alias = dialect, alias
        self.headers = {fold(name): header for name, header in card.record.headers.items()} if card else {}
        items = card.characteristics if card else ()
        self.numbers: Mapping[str, Characteristic] = {fold(x.name): x for x in items if x.kind == "number"}
        self.has_decimal_comma = bool(card and card.record.settings.get("decimal") == ",")

    def named(self, column: str, reading: str, expression: str) -> str:
        """A statement that works in steps gives the "text" or the "number" of a column a name here."""
        return expression

    def call(self, function: str, *arguments: Any) -> Any:
        if (value := constant(function, arguments)) is not None:
            return value
        parts = [self.value(argument) for argument in arguments]
        a, b = parts[0], parts[-1]
        if function in ("MIN", "MAX"):
            low, high = (a, b) if function == "MIN" else (b, a)
            return f"CASE WHEN {a} < {b} THEN {low} WHEN {a} >= {b} THEN {high} END"
        if function == "^":
            is_real = f"{a} > 0 OR ({b} = FLOOR({b}) AND ({a} < 0 OR {b} >= 0))"
            return f"CASE WHEN {is_real} THEN POWER({self._double(a)}, {b}) END"
        if function == "/":
            return f"({self._double(a)} / NULLIF({b}, 0))"
        if function in ("ABS", "EXP", "NOT"):
            return f"{function}({self._double(a) if function == 'EXP' else a})"
        return f"({f' {function} '.join(parts)})"

    def first(self, cases: Sequence[tuple[str, Any]], otherwise: Any) -> str:
        if not cases:
            return self.value(otherwise)
        lines = [f"WHEN {test} THEN {self.value(value)}" for test, value in cases]
        lines += [] if otherwise is None else [f"ELSE {self.value(otherwise)}"]
        return (
            f"CASE {' '.join(lines)} END" if len(cases) == 1 else "\n    ".join(["CASE", *lines]) + "\n  END"
        )

    def word(self, words: Sequence[str], code: int) -> str:
        return self.dialect.literal(words[code])

    def value(self, value: str | float) -> str:
        return value if isinstance(value, str) else figure(value)

    def number(self, column: str) -> str:
        return self._number(
            self.numbers.get(fold(column)) or Characteristic(column, "number", (), is_date=True)
        )

    def is_empty(self, column: str) -> str:
        return self._is_any(self._text(column, [], is_category=True), EMPTIES)

    def is_blank(self, column: str) -> str:
        return self._is_any(self._text(column, [], is_category=False), BLANKS)

    def is_among(self, column: str, keys: Sequence[str]) -> str:
        return self.surely(" OR ".join(test for test, _ in self._value_tests(listed(column, keys))))

    def surely(self, comparison: str) -> str:
        return f"(CASE WHEN {comparison} THEN 1 ELSE 0 END = 1)"

    def bin(self, item: Characteristic) -> str:
        """The code that `Characteristic.codes` gives."""
        return (
            self._group_bin(item)
            if item.kind == "group"
            else self.first(self._value_tests(item), item.unseen)
        )

    def total(self, terms: list[str]) -> str:
        return self.dialect.aggregate(terms) or _bracketed(terms)

    def _value_tests(self, item: Characteristic) -> list[tuple[str, int]]:
        found, is_category = matches(item), item.kind == "category"
        words = [word for match in found for word in match.words]
        if not is_category:
            text, number = self._number_text(item), self._number(item)
        elif item.special_numbers:
            known = [word for value in item.special_numbers for word in booleans(value)]
            text = self._text(item.name, words + known, is_category)
            is_code = f"{self.dialect.is_code(text)} OR ({text} LIKE '%e%' AND {self._is_text(item.name)})"
            whens = [*self._booleans(text, known), (is_code, "NULL"), self._plain(item.name, text)]
            number = self.named(item.name, "number", self.first(whens, None))
        else:
            text, number = self._text(item.name, words, is_category), ""
        return [(test, match.code) for match in found for test in self._tests(match, text, number)]

    def _tests(self, match: Match, text: str, number: str) -> list[str]:
        if not match.range:
            tests = self.dialect.among(number, [self.dialect.exact(value) for value in match.numbers])
            return tests + self.dialect.is_any(text, match.words)
        if math.isfinite(match.range.upper):
            return [f"{number} < {self.dialect.exact(float(match.range.upper))}"]
        if math.isfinite(match.range.lower):
            return [f"{number} >= {self.dialect.exact(float(match.range.lower))}"]
        return [f"{number} IS NOT NULL"]

    def _group_bin(self, item: Characteristic) -> str:
        """A 1 counts its place plus the count of columns, so that no two together pass for one."""
        count, terms = len(item.columns), []
        for place, column in enumerate(item.columns, count):
            text = self._text(column, list(BOOLEANS), is_category=True)
            whens = [self._plain(column, text), (self._is_any(text, blank_words(item)), "0")]
            flag = self.named(column, "number", self.first(whens + self._booleans(text, BOOLEANS), None))
            terms.append(f"CASE {flag} WHEN 0 THEN 0 WHEN 1 THEN {place} ELSE {2 * count} END")
        codes = [f"WHEN {count + code} THEN {code}" for code in range(count)] + [
            f"WHEN 0 THEN {count}"
        ] * item.has_rest
        return f"CASE {self.total(terms)}\n    {' '.join(codes)} ELSE {item.unseen}\n  END"

    def _text(self, name: str, words: Sequence[str], is_category: bool) -> str:
        column = self._column(name)
        text = self.dialect.text(column, words)
        if is_category and self.dialect.is_float:
            # The word NaN is a category, but a float's NaN is a blank.
            text = f"NULLIF({text}, CASE WHEN {self.dialect.is_float.format(column)} THEN 'nan' ELSE '' END)"
        if not is_category and self.dialect.is_plain:
            text = f"CASE WHEN {self.dialect.is_plain.format(column)} THEN '0' ELSE {text} END"
        return self.named(name, "text", f"COALESCE({text}, '')")

    def _number_text(self, item: Characteristic) -> str:
        return self._text(item.name, [word for match in matches(item) for word in match.words], False)

    def _number(self, item: Characteristic) -> str:
        dialect, text = self.dialect, self._number_text(item)
        is_number, number = self._plain(item.name, text)
        column, whens = self._column(item.name), []
        if dialect.is_plain:
            whens.append((dialect.is_plain.format(column), f"TRY_CAST({column} AS {dialect.double})"))
        if self.has_decimal_comma or _is_amount(item):
            # Text such as 1.234 may mean a thousand times as much, which only the rest of its column could tell.
            tests = [f"{text} LIKE '%_.___'", f"{text} NOT LIKE '0%'", self._is_text(item.name)]
            most = min(1000, math.inf if self.has_decimal_comma else item.known.upper / 1000)
            is_unclear = self.first([(is_number, f"ABS({number})")], None) + f" < {figure(most)}"
            whens.append((" AND ".join([*tests, is_unclear]), "NULL"))
        for edge in (*item.edges, *item.special_numbers):
            if self.dialect.exact(float(edge)) != figure(edge):
                is_edge = f"{self._is_text(item.name)} AND {is_number} AND {number} = {figure(edge)}"
                whens.append((is_edge, self.dialect.exact(float(edge))))
        whens += [(is_number, number), *self._booleans(text, ("true", "false"))]
        for unit in item.units:
            bare = f"rtrim(replace({text}, {dialect.literal(unit)}, ''))"
            has_unit = f"{text} LIKE {dialect.literal('%' + unit)} AND {dialect.is_number(bare)}"
            whens.append((has_unit, f"{dialect.cast}({bare} AS {dialect.double})"))
        return self.named(item.name, "number", self.first(whens, dialect.day(text) if item.is_date else None))

    def _plain(self, name: str, text: str) -> tuple[str, str]:
        return self.dialect.is_number(text), self.dialect.number(text, self._column(name))

    def _booleans(self, text: str, words: Any) -> list[tuple[str, str]]:
        by_value = {value: [word for word in words if BOOLEANS[word] == value] for value in (1, 0)}
        return [(self._is_any(text, words), str(value)) for value, words in by_value.items() if words]

    def _is_any(self, text: str, words: Sequence[str]) -> str:
        tests = self.dialect.is_any(text, words)
        return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0]

    def _is_text(self, name: str) -> str:
        return self.dialect.is_text.format(self._column(name))

    def _column(self, name: str) -> str:
        return f"{self.alias}.{self.dialect.name(self.headers.get(fold(name), name))}"

    def _double(self, value: str) -> str:
        return f"CAST({value} AS {self.dialect.double})"


def _is_amount(item: Characteristic) -> bool:
    """Whether training had values in the thousands, and told no fractions apart."""
    is_large = 1000 < item.known.upper < math.inf and not item.is_date
    return is_large and all(edge == int(edge) for edge in item.edges)


def _bracketed(terms: list[str]) -> str:
    if len(terms) > _TERMS_PER_BRACKET:
        starts = range(0, len(terms), _TERMS_PER_BRACKET)
        return _bracketed([f"({_bracketed(terms[i : i + _TERMS_PER_BRACKET])})" for i in starts])
    return "\n    + ".join(terms)
