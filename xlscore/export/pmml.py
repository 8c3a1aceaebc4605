"""A card as a PMML 4.4 Scorecard.

Every input is declared as a string and cleaned in the transformation dictionary. Evaluators take a word in a
numeric field for a missing value, which would give it the blank bin's points where the card refers it.
"""

import math
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from xlscore.errors import XlscoreError
from xlscore.export.matching import CODE_PATTERN, NUMBER_PATTERN, TRUTH, Match, blank_words, matches
from xlscore.model.scorecard import MOST_REASONS, Scorecard, Section
from xlscore.sample.bins import Characteristic
from xlscore.table.text import number_text
from xlscore.version import __version__

NAMESPACE = "http://www.dmg.org/PMML-4_4"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OPTYPES = {"string": "categorical", "double": "continuous"}


def to_pmml(card: Scorecard) -> str:
    """The XML of a Scorecard with the outputs ``score``, ``decision`` and ``reason_1`` to ``reason_4``."""
    root = _Document(card).root()
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    if found := _NOT_XML.search(text):
        raise XlscoreError(
            f"a name or a category on the card holds the control character U+{ord(found[0]):04X}, which XML "
            "cannot hold. Remove it from the table and fit again, or export SQL."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class _Document:
    """A card's fields, each with a name that no other has."""

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self.inputs = list(dict.fromkeys(name for item in card.characteristics for name in item.columns))
        self.names = set(self.inputs)
        self.derived: list[Element] = []
        self.is_seen: list[Element] = []

    def root(self) -> Element:
        card = self.card
        characteristics = [self._characteristic(section) for section in card.sections]
        unseen = self._derive("unseen", "double", _if(_all("and", self.is_seen), _constant(0), _constant(1)))
        target = self._name("total points")
        fields = [_field("DataField", name, "string") for name in self.inputs]
        schema = [_node("MiningField", name=name) for name in self.inputs]
        model = _node(
            "Scorecard",
            _node("MiningSchema", *schema, _node("MiningField", name=target, usageType="target")),
            _node("Output", *self._outputs(unseen)),
            _node("LocalTransformations", *self.derived),
            _node("Characteristics", *characteristics),
            modelName="xlscore",
            functionName="regression",
            algorithmName=card.method,
            useReasonCodes="true",
            reasonCodeAlgorithm="pointsBelow",
            baselineMethod="max",
        )
        return _node(
            "PMML",
            _node(
                "Header",
                _node("Application", name="xlscore", version=__version__),
                description=f"Credit scorecard: a score greater than {number_text(card.cutoff)} is accepted",
            ),
            _node("DataDictionary", *fields, _field("DataField", target, "double")),
            model,
            xmlns=NAMESPACE,
            version="4.4",
        )

    def _characteristic(self, section: Section) -> Element:
        item = section.characteristic
        tests = self._group_tests(item) if item.kind == "group" else self._value_tests(item)
        attributes = []
        for test, code in [*tests, (_node("True"), item.unseen)]:
            attribute = _node("Attribute", test, partialScore=str(section.points[code]))
            if section.points[code] == max(section.points):
                # Evaluators rank a shortfall of nothing too.
                attribute.set("reasonCode", "none")
            attributes.append(attribute)
        best = str(max(section.points))
        return _node(
            "Characteristic", *attributes, name=item.name, reasonCode=self._code(section), baselineScore=best
        )

    def _code(self, section: Section) -> str:
        return f"R{self.card.sections.index(section) + 1}"

    def _value_tests(self, item: Characteristic) -> list[tuple[Element, int]]:
        text = self._text(item.name)
        number = ""
        if item.kind == "number" or item.special_numbers:
            number = self._derive(f"{item.name} (number)", "double", _number(text, item.kind == "category"))
        found = matches(item)
        seen = [_is_in(text, words)] if (words := [word for match in found for word in match.words]) else []
        if item.kind == "number":
            seen.append(_apply("isNotMissing", _ref(number)))
        elif number:
            seen.append(_is_in(number, list(item.special_numbers)))
        self.is_seen.append(_all("or", seen))
        return [(test, match.code) for match in found for test in _predicates(match, text, number)]

    def _group_tests(self, item: Characteristic) -> list[tuple[Element, int]]:
        flags = []
        for column in item.columns:
            text = self._text(column)
            number = self._derive(f"{column} (number)", "double", _number(text, is_category=False))
            # Any other value counts as two, which breaks the group.
            flag = _if(_is_in(number, [0, 1]), _ref(number), _constant(2))
            flag = _if(_is_in(text, blank_words(item)), _constant(0), flag)
            flags.append(self._derive(f"{column} (flag)", "double", flag))
        ones = self._derive(f"{item.name} (ones)", "double", _all("sum", [_ref(flag) for flag in flags]))
        self.is_seen.append(_is_in(ones, [1]))
        members = [(_compare(flag, "equal", "1"), code) for code, flag in enumerate(flags)]
        return [(_compare(ones, "notEqual", "1"), item.unseen), *members]

    def _text(self, column: str) -> str:
        spaced = _apply("replace", _ref(column), _constant(r"[\s\p{Z}]+"), _constant(" "))
        text = _if(
            _apply("isMissing", _ref(column)),
            _constant(""),
            _apply("lowercase", _apply("trimBlanks", spaced)),
        )
        return self._derive(f"{column} (text)", "string", text)

    def _outputs(self, unseen: str) -> list[Element]:
        card = self.card
        score, decision = self._name("score"), self._name("decision")
        rule = _if(
            _apply("greaterThan", _ref(score), _constant(card.cutoff)),
            _constant("accept"),
            _constant("reject"),
        )
        if card.refer_band:
            distance = _apply("abs", _apply("-", _ref(score), _constant(card.cutoff)))
            rule = _if(_apply("lessThan", distance, _constant(card.refer_band)), _constant("refer"), rule)
        rule = _if(_is_in(unseen, [1]), _constant("refer"), rule)
        outputs = [
            _field("OutputField", score, "double", feature="predictedValue"),
            _field("OutputField", decision, "string", rule, feature="transformedValue"),
        ]
        for rank in range(1, min(MOST_REASONS, len(card.sections)) + 1):
            code = self._name(f"reason_code_{rank}")
            reason = _if(_is_in(decision, ["reject"]), self._reason_words(code))
            outputs += [
                _field("OutputField", code, "string", feature="reasonCode", rank=str(rank)),
                _field(
                    "OutputField", self._name(f"reason_{rank}"), "string", reason, feature="transformedValue"
                ),
            ]
        return outputs

    def _reason_words(self, code: str) -> Element:
        rows = [
            _node("row", _text_node("code", self._code(section)), _text_node("reason", section.reason_text))
            for section in self.card.sections
        ]
        pair = _node("FieldColumnPair", field=code, column="code")
        return _node("MapValues", pair, _node("InlineTable", *rows), outputColumn="reason", dataType="string")

    def _derive(self, name: str, data_type: str, expression: Element) -> str:
        name = self._name(name)
        self.derived.append(_field("DerivedField", name, data_type, expression))
        return name

    def _name(self, name: str) -> str:
        while name in self.names:
            name = f"xlscore_{name}"
        self.names.add(name)
        return name


def _predicates(match: Match, text: str, number: str) -> list[Element]:
    if not match.range:
        tests = [_compare(number, "equal", number_text(value)) for value in match.numbers]
        return [_either("or", tests + [_compare(text, "equal", word) for word in match.words])]
    edges = [("greaterOrEqual", match.range.lower), ("lessThan", match.range.upper)]
    tests = [_compare(number, operator, number_text(edge)) for operator, edge in edges if math.isfinite(edge)]
    return [_either("and", tests or [_node("SimplePredicate", field=number, operator="isNotMissing")])]


def _number(text: str, is_category: bool) -> Element:
    is_number = _apply("matches", _ref(text), _constant(NUMBER_PATTERN))
    if is_category:
        is_number = _apply(
            "and", is_number, _apply("not", _apply("matches", _ref(text), _constant(CODE_PATTERN)))
        )
    number = _if(is_number, _ref(text))
    for word, value in TRUTH.items():
        number = _if(_is_in(text, [word]), _constant(str(value)), number)
    return number


def _node(tag: str, *children: Element, **attributes: str) -> Element:
    node = Element(tag, attributes)
    node.extend(children)
    return node


def _text_node(tag: str, text: str, **attributes: str) -> Element:
    node = Element(tag, attributes)
    node.text = text
    return node


def _field(tag: str, name: str, data_type: str, *children: Element, **attributes: str) -> Element:
    return _node(tag, *children, name=name, optype=_OPTYPES[data_type], dataType=data_type, **attributes)


def _compare(field: str, operator: str, value: str) -> Element:
    return _node("SimplePredicate", field=field, operator=operator, value=value)


def _either(operator: str, tests: list[Element]) -> Element:
    return tests[0] if len(tests) == 1 else _node("CompoundPredicate", *tests, booleanOperator=operator)


def _constant(value: str | float) -> Element:
    if isinstance(value, str):
        return _text_node("Constant", value, dataType="string")
    return _text_node("Constant", number_text(value), dataType="double")


def _ref(field: str) -> Element:
    return _node("FieldRef", field=field)


def _apply(function: str, *arguments: Element) -> Element:
    return _node("Apply", *arguments, function=function)


def _all(function: str, arguments: list[Element]) -> Element:
    """A function of two or more arguments, or the only argument."""
    return arguments[0] if len(arguments) == 1 else _apply(function, *arguments)


def _if(*arguments: Element) -> Element:
    return _apply("if", *arguments)


def _is_in(field: str, values: Sequence[str | float]) -> Element:
    return _if(
        _apply("isMissing", _ref(field)),
        _text_node("Constant", "false", dataType="boolean"),
        _apply("isIn", _ref(field), *map(_constant, values)),
    )
