"""PMML as a host: how an evaluator reads a cell, and finds its bin.

Every input is declared as a string, and cleaned by the document's own functions. In a numeric field an
evaluator may take a word for a missing value, and give it the blank bin's points where the card refers it.
"""

import math
from collections.abc import Sequence
from typing import Any

from lxml import etree

from xlscore.export import elements
from xlscore.export.elements import Element, apply, field, is_in, node, reduce, ref
from xlscore.export.matching import (
    BLANKS,
    CODE_PATTERN,
    DATE_PATTERN,
    EMPTIES,
    NUMBER_PATTERN,
    Match,
    blank_words,
    listed,
    matches,
)
from xlscore.model.bins import Characteristic
from xlscore.model.hosts import constant
from xlscore.model.scorecard import Scorecard
from xlscore.table.text import BOOLEANS, fold

_FUNCTIONS = {
    "<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual", "=": "equal", "<>": "notEqual",
    "^": "pow",
}  # fmt: skip

Test = tuple[str, str, str | float | None]
"""A field, one of PMML's operators, and the value to compare with."""
Tests = list[tuple[str, list[Test], int]]
"""For each bin in turn: "and" or "or", what it joins, and the bin's code."""


class Pmml:
    """Each field that it adds gets a name that no other has."""

    def __init__(self, card: Scorecard) -> None:
        headers = {fold(name): header for name, header in card.record.headers.items()}
        self.inputs = {fold(name): headers.get(fold(name), name) for name in card.columns}
        self.numbers = {fold(item.name): item for item in card.characteristics if item.kind == "number"}
        self.names = set(self.inputs.values())
        self.derived: list[Element] = []
        self._optional: set[str] = set()
        self._by_content: dict[bytes, str] = {}

    def call(self, function: str, *arguments: Any) -> Any:
        if (value := constant(function, arguments)) is not None:
            return value
        result = apply(_FUNCTIONS.get(function, function.lower()), *arguments)
        given = [
            apply("isNotMissing", x)
            for x in arguments
            if etree.iselement(x) and x.get("field") in self._optional
        ]
        if not given:
            return result
        if function[0] in "<=>":
            return apply("if", reduce("and", given), result, elements.truth(False))
        a, b = arguments
        if function == "/":
            result = apply("if", apply("notEqual", b, 0), result)
        if function == "^":
            is_whole = apply("equal", b, apply("floor", b))
            is_real = apply(
                "and", is_whole, apply("or", apply("lessThan", a, 0), apply("greaterOrEqual", b, 0))
            )
            result = apply("if", apply("or", apply("greaterThan", a, 0), is_real), result)
        return self._perhaps(self.derive("term", "double", apply("if", reduce("and", given), result)))

    def _perhaps(self, name: str) -> Element:
        """A field that may be missing, which an evaluator refuses to compare."""
        self._optional.add(name)
        return ref(name)

    def first(self, cases: Sequence[tuple[Any, Any]], otherwise: Any) -> Element:
        for test, value in reversed(cases):
            otherwise = apply("if", test, value, *([] if otherwise is None else [otherwise]))
        return otherwise

    def word(self, words: Sequence[str], code: int) -> str:
        return words[code]

    def number(self, column: str) -> Element:
        return self._perhaps(
            self._number(self.numbers.get(fold(column)) or Characteristic(column, "number", (), True))
        )

    def is_empty(self, column: str) -> Element:
        return is_in(self._text(column), EMPTIES)

    def is_blank(self, column: str) -> Element:
        return is_in(self._text(column), BLANKS)

    def is_among(self, column: str, keys: Sequence[str]) -> Element:
        return self.call("=", self.code(listed(column, keys)), 0)

    def surely(self, comparison: Element) -> Element:
        return comparison

    def tests(self, item: Characteristic) -> Tests:
        """The first that holds gives the bin."""
        if item.kind == "group":
            return self._group_tests(item)
        text, number = self._text(item.name), ""
        if item.kind == "number":
            number = self._number(item)
        elif item.special_numbers:
            number = self.derive(f"{item.name} (code)", "double", apply("xlscore_numeric_code", ref(text)))
        return [(*_tests(match, text, number), match.code) for match in matches(item)]

    def code(self, item: Characteristic) -> Element:
        """The bin's code. It goes by the place of the first test that holds, since deep nesting would be refused."""
        tests = self.tests(item)
        holding = [
            apply("if", reduce(join, [_holds(*test) for test in parts]), place, len(tests))
            for place, (join, parts, _) in enumerate(tests)
        ]
        place = self.derive(f"{item.name} (test)", "double", reduce("min", holding))
        codes = self.lookup(place, [*(code for _, _, code in tests), item.unseen])
        return ref(self.derive(f"{item.name} (bin)", "double", codes))

    def lookup(self, code: str, values: Sequence[float]) -> Element:
        """The value in the place that the field ``code`` holds, from 0."""
        places: dict[float, list[int]] = {}
        for place, value in enumerate(values):
            places.setdefault(float(value), []).append(place)
        return reduce(
            "sum", [apply("if", apply("isIn", ref(code), *at), value, 0) for value, at in places.items()]
        )

    def derive(self, name: str, data_type: str, expression: Element) -> str:
        content = data_type.encode() + etree.tostring(expression)
        if content not in self._by_content:
            self._by_content[content] = self.name(name)
            self.derived.append(field("DerivedField", self._by_content[content], data_type, expression))
        return self._by_content[content]

    def name(self, name: str) -> str:
        while name in self.names:
            name = f"xlscore_{name}"
        self.names.add(name)
        return name

    def _group_tests(self, item: Characteristic) -> Tests:
        flags = []
        for column in item.columns:
            text, number = self._text(column), self._number(Characteristic(column, "number", ()))
            # Any other value counts as two, which breaks the group.
            flag = self.first([(is_in(text, blank_words(item)), 0), (is_in(number, [0, 1]), ref(number))], 2)
            flags.append(self.derive(f"{column} (flag)", "double", flag))
        ones = self.derive(f"{item.name} (ones)", "double", reduce("sum", [ref(flag) for flag in flags]))
        tests: list[tuple[Test, int]] = [((ones, "equal", 0), len(flags))] if item.has_rest else []
        tests += [
            ((ones, "notEqual", 1), item.unseen),
            *(((flag, "equal", 1), k) for k, flag in enumerate(flags)),
        ]
        return [("and", [test], code) for test, code in tests]

    def _text(self, column: str) -> str:
        return self.derive(
            f"{column} (text)", "string", apply("xlscore_text", ref(self.inputs[fold(column)]))
        )

    def _number(self, item: Characteristic) -> str:
        text = ref(self._text(item.name))
        if item.units:
            units = "|".join(unit.replace(".", "[.]").replace("(s)", "[(]s[)]") for unit in item.units)
            text = apply("replace", text, f" ?({units})$", " ")
            bare = apply("if", apply("isNotMissing", ref(self._text(item.name))), apply("trimBlanks", text))
            text = ref(self.derive(f"{item.name} (without unit)", "string", bare))
        number = self.derive(f"{item.name} (number)", "double", apply("xlscore_number", text))
        if not item.is_date:
            return number
        digits = ref(self.derive(f"{item.name} (date)", "double", apply("xlscore_date", text)))
        day = apply("if", apply("isMissing", digits), ref(number), apply("xlscore_day", digits))
        return self.derive(f"{item.name} (number or day)", "double", day)


def functions() -> Element:
    """Trimmed, lower-case text, and the number or the day that such text holds. Each is missing where there is none."""
    cell = ref("cell")

    def define(name: str, data_type: str, body: Element, given: str = "string") -> Element:
        present = apply("if", apply("isNotMissing", cell), body)
        return field("DefineFunction", name, data_type, field("ParameterField", "cell", given), present)

    def fits(pattern: str) -> Element:
        return apply("matches", cell, pattern)

    text = apply("lowercase", apply("trimBlanks", apply("replace", cell, r"[\s\p{Z}]+", " ")))
    number = apply("if", fits(NUMBER_PATTERN), cell)
    for value in (0, 1):
        words = [word for word in BOOLEANS if BOOLEANS[word] == value]
        number = apply("if", apply("isIn", cell, *words), str(value), number)
    digits = apply("replace", cell, "^(....)-(..)-(..).*", "$1$2$3")
    code = apply("if", apply("not", fits(CODE_PATTERN)), apply("xlscore_number", cell))
    return node(
        "TransformationDictionary",
        define("xlscore_text", "string", apply("if", fits(r"[^\s\p{Z}]"), text)),
        define("xlscore_number", "double", number),
        define("xlscore_numeric_code", "double", code),
        define("xlscore_date", "double", apply("if", fits(DATE_PATTERN), digits)),
        define("xlscore_day", "double", _serial(cell), given="double"),
    )


def _serial(digits: Element) -> Element:
    """Excel's number for the day 20240131, counted in years that start in March, so that a leap day comes last."""
    year, months = (apply("floor", apply("/", digits, size)) for size in (10_000, 100))
    month, day = apply("-", months, apply("*", year, 100)), apply("-", digits, apply("*", months, 100))
    is_early = apply("lessThan", month, 3)
    year = apply("-", year, apply("if", is_early, 1, 0))
    month = apply("+", month, apply("if", is_early, 9, -3))
    leap_days = [
        apply("*", sign, apply("floor", apply("/", year, n))) for sign, n in ((1, 4), (-1, 100), (1, 400))
    ]
    before = apply("floor", apply("+", apply("*", 30.6, month), 0.5))
    return apply("sum", apply("*", 365, year), *leap_days, before, day, -693_900)


def _tests(match: Match, text: str, number: str) -> tuple[str, list[Test]]:
    if match.range:
        edges = [("greaterOrEqual", match.range.lower), ("lessThan", match.range.upper)]
        tests: list[Test] = [(number, operator, edge) for operator, edge in edges if math.isfinite(edge)]
        return "and", tests or [(number, "isNotMissing", None)]
    words: list[Test] = [(text, "equal", word) if word else (text, "isMissing", None) for word in match.words]
    return "or", [*((number, "equal", value) for value in match.numbers), *words]


def _holds(name: str, operator: str, value: str | float | None) -> Element:
    """As a predicate does, and so false of a missing value."""
    if value is None:
        return apply(operator, ref(name))
    return apply(
        "if", apply("isMissing", ref(name)), elements.truth(False), apply(operator, ref(name), value)
    )
