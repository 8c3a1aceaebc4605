"""How a PMML evaluator reads a cell, and finds its bin.

Every input is declared as a string, and cleaned by the document's own functions. In a numeric field an
evaluator may take a word for a missing value, and give it the blank bin's points where the card refers it.
"""

import math
from copy import deepcopy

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
    number_reader,
)
from xlscore.model.bins import Characteristic
from xlscore.model.compiler import BinOf
from xlscore.model.scorecard import Scorecard
from xlscore.program.cells import IsAmong, IsEmpty, NumberIn, Reading, TextIn
from xlscore.program.expressions import Kind
from xlscore.table.text import BOOLEANS, fold

Test = tuple[str, str, str | float | None]
"""A field, one of PMML's operators, and the value to compare with."""
Tests = list[tuple[str, list[Test], int]]
"""For each bin in turn: "and" or "or", what it joins, and the bin's code."""


class PmmlCells:
    """``inputs`` has the field of each of the applicant's columns, by its folded name."""

    def __init__(self, card: Scorecard, fields: elements.Fields, inputs: dict[str, str]) -> None:
        self.card, self.derive, self.inputs = card, fields.derive, inputs
        self.derived: dict[str, tuple[str, Kind]] = {}
        """The field and the kind of each derived column, by its folded name."""

    def read(self, node: Reading) -> Element:
        match node:
            case BinOf(item):
                return self._code(item.answers)
            case NumberIn():
                return ref(self._number(number_reader(node)))
            case TextIn(name):
                return ref(self.derive(f"{name} (spelling)", "string", self._spelling(name)))
            case IsEmpty(name, or_blank_word):
                return is_in(self._text(name), BLANKS if or_blank_word else EMPTIES)
        assert isinstance(node, IsAmong)
        return apply("equal", self._code(listed(node.column, node.keys)), 0)

    def tests(self, item: Characteristic) -> Tests:
        """The first that holds gives the bin."""
        if item.kind == "group":
            return self._group_tests(item)
        text, number = self._text(item.name), ""
        if item.kind == "number" or self._is_derived_number(item.name):
            number = self._number(item)
        elif item.special_numbers:
            number = self.derive(f"{item.name} (code)", "double", apply("xlscore_numeric_code", ref(text)))
        return [(*_tests(match, text, number), match.code) for match in matches(item)]

    def _code(self, item: Characteristic) -> Element:
        """The bin's code. It goes by the place of the first test that holds, since deep nesting would be refused."""
        tests = self.tests(item)
        holding = [
            apply("if", reduce(join, [_holds(*test) for test in parts]), place, len(tests))
            for place, (join, parts, _) in enumerate(tests)
        ]
        place = self.derive(f"{item.name} (test)", "double", reduce("min", holding))
        codes = elements.number_at(ref(place), [*(code for _, _, code in tests), item.unseen])
        return ref(self.derive(f"{item.name} (bin)", "double", codes))

    def _spelling(self, column: str) -> Element:
        """A number loses the zeros at the end of its fraction, so that 3.0 and 3 are one text."""
        text = self._text(column)
        short = apply("replace", apply("replace", ref(text), "0+$", "#"), "[.]?#$", " ")
        has_zeros = apply("matches", ref(text), "^-?(0|[1-9][0-9]*)[.][0-9]*0$")
        cases = [
            (is_in(text, ["true"]), "1"),
            (is_in(text, ["false"]), "0"),
            (has_zeros, apply("trimBlanks", short)),
        ]
        return apply("if", apply("not", is_in(text, EMPTIES)), elements.first(cases, ref(text)))

    def _group_tests(self, item: Characteristic) -> Tests:
        flags, stated = [], []
        for column in item.columns:
            text, number = self._text(column), self._number(Characteristic(column, "number", ()))
            is_blank = is_in(text, blank_words(item))
            # Any other value counts as two, which breaks the group.
            flag = elements.first([(is_blank, 0), (is_in(number, [0, 1]), ref(number))], 2)
            flags.append(self.derive(f"{column} (flag)", "double", flag))
            stated.append(apply("if", is_blank, 0, 1))
        ones = self.derive(f"{item.name} (ones)", "double", reduce("sum", [ref(flag) for flag in flags]))
        tests: Tests = []
        if item.has_rest:
            count = self.derive(f"{item.name} (stated)", "double", reduce("sum", stated))
            tests.append(("and", [(ones, "equal", 0), (count, "notEqual", 0)], len(flags)))
        tests.append(("and", [(ones, "notEqual", 1)], item.unseen))
        return tests + [("and", [(flag, "equal", 1)], code) for code, flag in enumerate(flags)]

    def _is_derived_number(self, column: str) -> bool:
        return fold(column) in self.derived and self.derived[fold(column)][1] == "number"

    def _text(self, column: str) -> str:
        cell = ref(
            self.derived[fold(column)][0] if fold(column) in self.derived else self.inputs[fold(column)]
        )
        if self._is_derived_number(column):
            return self.derive(f"{column} (text)", "string", cell)
        return self.derive(f"{column} (text)", "string", apply("xlscore_text", cell))

    def _number(self, item: Characteristic) -> str:
        if self._is_derived_number(item.name):
            return self.derived[fold(item.name)][0]
        text = ref(self._text(item.name))
        if item.units:
            units = "|".join(unit.replace(".", "[.]").replace("(s)", "[(]s[)]") for unit in item.units)
            text = apply("replace", text, f" ?({units})$", " ")
            bare = apply("if", apply("isNotMissing", ref(self._text(item.name))), apply("trimBlanks", text))
            text = ref(self.derive(f"{item.name} (without unit)", "string", bare))
        number = self.derive(f"{item.name} (number)", "double", apply("xlscore_number", text))
        number = self._as_written(item.name, text, number)
        if not item.is_date:
            return number
        digits = ref(self.derive(f"{item.name} (date)", "double", apply("xlscore_date", text)))
        day = apply("if", apply("isMissing", digits), ref(number), apply("xlscore_day", digits))
        return self.derive(f"{item.name} (number or day)", "double", day)

    def _as_written(self, column: str, text: Element, number: str) -> str:
        """Text such as 1.234 may mean a thousand times as much. `Writing.limits` says when it does, and when it may."""
        writing = next(
            (known for name, known in self.card.writing.items() if fold(name) == fold(column)), None
        )
        thousands_below, decimal_from = (
            (min(limit, 1000) for limit in writing.limits(".")) if writing else (0, 0)
        )
        if decimal_from <= 1:
            return number
        has_form = apply("matches", deepcopy(text), "^[+-]?[1-9][0-9]{0,2}[.][0-9]{3}$")
        is_two_way = apply("if", apply("isMissing", ref(number)), elements.truth(False), has_form)
        size = self.derive(f"{column} (size)", "double", apply("abs", ref(number)))
        as_decimal = apply("if", apply("greaterOrEqual", ref(size), decimal_from), ref(number))
        as_thousands = apply("round", apply("*", ref(number), 1000))
        settled = apply("if", apply("lessThan", ref(size), thousands_below), as_thousands, as_decimal)
        return self.derive(f"{column} (as written)", "double", apply("if", is_two_way, settled, ref(number)))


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
