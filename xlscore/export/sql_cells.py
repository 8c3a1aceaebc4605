"""How a database reads a cell, and finds its bin.

Reading through text makes the statement independent of the columns' types.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from xlscore.export.dialects import Dialect, figure
from xlscore.export.matching import (
    BLANKS,
    EMPTIES,
    Match,
    blank_words,
    booleans,
    listed,
    matches,
    number_reader,
)
from xlscore.model.bins import Characteristic
from xlscore.model.compiler import BinOf
from xlscore.model.scorecard import Scorecard
from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, Reading, TextIn
from xlscore.program.expressions import Kind
from xlscore.table.text import BOOLEANS, fold

# Databases limit an expression's depth, and a + b + c nests once per term.
_TERMS_PER_BRACKET = 25


class SqlCells:
    """The cells of the row called ``row``. ``keep`` is given a name and SQL, and gives what stands for that SQL."""

    def __init__(
        self,
        dialect: Dialect,
        row: str,
        headers: Mapping[str, str],
        keep: Callable[[str, str], str],
        card: Scorecard | None,
    ) -> None:
        self.dialect, self.row, self.keep = dialect, row, keep
        self.headers = {fold(name): header for name, header in headers.items()}
        self.has_decimal_comma = bool(card and card.record.settings.get("decimal") == ",")
        self.writing = {fold(name): known for name, known in card.writing.items()} if card else {}
        self.derived: dict[str, tuple[str, Kind]] = {}
        """The SQL and the kind of each derived column, by its folded name."""

    def read(self, node: Reading) -> str:
        match node:
            case BinOf(item) if item.kind == "group":
                return self._group_bin(item)
            case BinOf(item):
                tests = [(test, str(code)) for test, code in self._value_tests(item.answers)]
                return self.dialect.case(tests, str(item.answers.unseen))
            case NumberIn():
                return self._number(number_reader(node))
            case TextIn(name):
                return self._spelling(name)
            case IsEmpty(name, or_blank_word):
                text = self._text(name, [], is_category=not or_blank_word)
                return self._is_any(text, BLANKS if or_blank_word else EMPTIES)
        assert isinstance(node, IsAmong)
        return f"({' OR '.join(test for test, _ in self._value_tests(listed(node.column, node.keys)))})"

    def _spelling(self, name: str) -> str:
        """A number loses the zeros at the end of its fraction, so that 3.0 and 3 are one text."""
        dialect, text = self.dialect, self._text(name, [], is_category=True)
        short = text
        for mark in "0.":
            short = f"replace(rtrim(replace({short}, '{mark}', ' ')), ' ', '{mark}')"
        has_fraction = f"{text} LIKE '%.%' AND {text} NOT LIKE '%e%' AND {dialect.is_number(text)}"
        cases = [
            (self._is_any(text, EMPTIES), "NULL"),
            *((test, f"'{value}'") for test, value in self._booleans(text, ("true", "false"))),
            (f"{has_fraction} AND NOT ({dialect.is_code(text)})", short),
        ]
        return self.keep(f"{name} spelling", dialect.case(cases, text))

    def _value_tests(self, item: Characteristic) -> list[tuple[str, int]]:
        found, is_category = matches(item), item.kind == "category"
        words = [word for match in found for word in match.words]
        if not is_category or self._is_derived_number(item.name):
            text, number = self._number_text(item), self._number(item)
        elif item.special_numbers:
            known = [word for value in item.special_numbers for word in booleans(value)]
            text = self._text(item.name, words + known, is_category)
            is_code = f"{self.dialect.is_code(text)} OR ({text} LIKE '%e%' AND {self._is_text(item.name)})"
            whens = [*self._booleans(text, known), (is_code, "NULL"), self._plain(item.name, text)]
            number = self.keep(f"{item.name} code", self.dialect.case(whens, None))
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
        count, terms, stated = len(item.columns), [], []
        for place, column in enumerate(item.columns, count):
            text = self._text(column, list(BOOLEANS), is_category=True)
            is_blank = self._is_any(text, blank_words(item))
            whens = [self._plain(column, text), (is_blank, "0"), *self._booleans(text, BOOLEANS)]
            flag = self.keep(f"{column} flag", self.dialect.case(whens, None))
            terms.append(f"CASE {flag} WHEN 0 THEN 0 WHEN 1 THEN {place} ELSE {2 * count} END")
            stated.append(f"CASE WHEN {is_blank} THEN 0 ELSE 1 END")
        codes = [f"WHEN {count + code} THEN {code}" for code in range(count)]
        if item.has_rest:
            codes.append(
                f"WHEN 0 THEN CASE WHEN {_bracketed(stated)} > 0 THEN {count} ELSE {item.unseen} END"
            )
        total = self.keep(f"{item.name} flags", _bracketed(terms))
        return f"CASE {total}\n    {' '.join(codes)} ELSE {item.unseen}\n  END"

    def _text(self, name: str, words: Sequence[str], is_category: bool) -> str:
        column = self._column(name)
        text = self.dialect.text(column, words)
        if is_category and self.dialect.is_float:
            # The word NaN is a category, but a float's NaN is a blank.
            text = f"NULLIF({text}, CASE WHEN {self.dialect.is_float.format(column)} THEN 'nan' ELSE '' END)"
        if not is_category and self.dialect.is_plain:
            text = f"CASE WHEN {self.dialect.is_plain.format(column)} THEN '0' ELSE {text} END"
        return self.keep(f"{name} text", f"COALESCE({text}, '')")

    def _number_text(self, item: Characteristic) -> str:
        if self._is_derived_number(item.name):
            return self.keep(
                f"{item.name} text", f"CASE WHEN {self._column(item.name)} IS NULL THEN '' ELSE '0' END"
            )
        return self._text(item.name, [word for match in matches(item) for word in match.words], False)

    def _number(self, item: Characteristic) -> str:
        if self._is_derived_number(item.name):
            return self._column(item.name)
        dialect, text = self.dialect, self._number_text(item)
        is_number, number = self._plain(item.name, text)
        column, whens = self._column(item.name), []
        if dialect.is_plain:
            whens.append((dialect.is_plain.format(column), f"TRY_CAST({column} AS {dialect.double})"))
        whens += self._two_ways(item, text)
        for edge in (*item.edges, *item.special_numbers):
            if self.dialect.exact(float(edge)) != figure(edge):
                is_edge = f"{self._is_text(item.name)} AND {is_number} AND {number} = {figure(edge)}"
                whens.append((is_edge, self.dialect.exact(float(edge))))
        whens += [(is_number, number), *self._booleans(text, ("true", "false"))]
        for unit in item.units:
            bare = f"rtrim(replace({text}, {dialect.literal(unit)}, ''))"
            has_unit = f"{text} LIKE {dialect.literal('%' + unit)} AND {dialect.is_number(bare)}"
            whens.append((has_unit, f"{dialect.cast}({bare} AS {dialect.double})"))
        return self.keep(
            f"{item.name} number", dialect.case(whens, dialect.day(text) if item.is_date else None)
        )

    def _two_ways(self, item: Characteristic, text: str) -> list[tuple[str, str]]:
        """Text such as 1.234 may mean a thousand times as much. `Writing.limits` says when it does, and when it may."""
        if writing := self.writing.get(fold(item.name)):
            thousands_below, decimal_from = writing.limits(".")
        elif self.has_decimal_comma:
            thousands_below, decimal_from = 0, math.inf
        else:
            thousands_below, decimal_from = 0, item.known.upper / 1000 if _is_amount(item) else 0
        dialect = self.dialect
        is_number, number = self._plain(item.name, text)
        size = dialect.case([(is_number, f"ABS({number})")], None)
        form = f"{text} LIKE '%_.___' AND {text} NOT LIKE '0%' AND {text} NOT LIKE '-0%' AND {text} NOT LIKE '%e%'"
        readings = [(thousands_below, f"{dialect.cast}(replace({text}, '.', '') AS {dialect.double})")]
        if decimal_from > thousands_below:
            readings.append((decimal_from, "NULL"))
        return [
            (f"{form} AND {self._is_text(item.name)} AND {size} < {figure(min(limit, 1000))}", value)
            for limit, value in readings
            if limit > 1
        ]

    def _plain(self, name: str, text: str) -> tuple[str, str]:
        return self.dialect.is_number(text), self.dialect.number(text, self._column(name))

    def _booleans(self, text: str, words: Iterable[str]) -> list[tuple[str, str]]:
        by_value = {value: [word for word in words if BOOLEANS[word] == value] for value in (1, 0)}
        return [(self._is_any(text, words), str(value)) for value, words in by_value.items() if words]

    def _is_any(self, text: str, words: Sequence[str]) -> str:
        tests = self.dialect.is_any(text, words)
        return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0]

    def _is_text(self, name: str) -> str:
        return self.dialect.is_text.format(self._column(name))

    def _is_derived_number(self, name: str) -> bool:
        return fold(name) in self.derived and self.derived[fold(name)][1] == "number"

    def _column(self, name: str) -> str:
        if fold(name) in self.derived:
            return self.derived[fold(name)][0]
        return f"{self.row}.{self.dialect.name(self.headers.get(fold(name), name))}"


def _is_amount(item: Characteristic) -> bool:
    """Whether training had values in the thousands, and told no fractions apart. For cards that record no more."""
    is_large = 1000 < item.known.upper < math.inf and not item.is_date
    return is_large and all(edge == int(edge) for edge in item.edges)


def _bracketed(terms: list[str]) -> str:
    if len(terms) > _TERMS_PER_BRACKET:
        starts = range(0, len(terms), _TERMS_PER_BRACKET)
        return _bracketed([f"({_bracketed(terms[i : i + _TERMS_PER_BRACKET])})" for i in starts])
    return "\n    + ".join(terms)
