"""A card as a PMML 4.4 Scorecard.

Every input is declared as a string, and cleaned by the document's own functions. In a numeric field an
evaluator may take a word for a missing value, and give it the blank bin's points where the card refers it.
"""

import math
import re

from xlscore.errors import InputError
from xlscore.export import elements
from xlscore.export.elements import Element, Elements, apply, field, is_in, node, predicate, reduce, ref
from xlscore.export.matching import CODE_PATTERN, NUMBER_PATTERN, Match, blank_words, matches
from xlscore.model.bins import Characteristic
from xlscore.model.decision import MOST_REASONS, decide, reason
from xlscore.model.scorecard import Scorecard, Section
from xlscore.table.text import BOOLEANS, number_text
from xlscore.version import __version__

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pmml(card: Scorecard) -> str:
    """The XML of a Scorecard with the outputs ``score``, ``decision`` and ``reason_1`` to ``reason_4``."""
    for section in card.sections:
        item = section.characteristic
        if found := _NOT_XML.search("".join([item.name, section.reason, *item.columns, *item.keys])):
            raise InputError(
                f"the characteristic {item.name!r} holds the character U+{ord(found[0]):04X}, which XML "
                "does not allow. Remove it from the table and fit again, or export SQL."
            )
    return elements.document(_Builder(card).root())


class _Builder:
    """A card's elements. Each field that it adds gets a name that no other has."""

    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self.inputs = {name: item for item in card.characteristics for name in item.columns}
        self.names = set(self.inputs)
        self.derived: list[Element] = []
        self.is_seen: list[Element] = []
        # The codes count down: of equal shortfalls the standard takes the first, and PMML4S the highest code.
        count = len(card.sections)
        self.reasons = {f"R{count - i:0{len(str(count))}}": x for i, x in enumerate(card.sections)}

    def root(self) -> Element:
        characteristics = [self._characteristic(section, code) for code, section in self.reasons.items()]
        unseen = self._derive("unseen", "double", apply("if", reduce("and", self.is_seen), 0, 1))
        target = self._name("total points")
        schema = [node("MiningField", name=name) for name in self.inputs]
        model = node(
            "Scorecard",
            node("MiningSchema", *schema, node("MiningField", name=target, usageType="target")),
            node("Output", *self._outputs(unseen)),
            node("LocalTransformations", *self.derived),
            node("Characteristics", *characteristics),
            modelName="xlscore",
            functionName="regression",
            algorithmName=self.card.method,
            useReasonCodes="true",
            reasonCodeAlgorithm="pointsBelow",
            baselineMethod="max",
        )
        header = node(
            "Header",
            node("Application", name="xlscore", version=__version__),
            description=f"Credit scorecard with the cut-off {number_text(self.card.cutoff)}",
        )
        inputs = [_input(name, item) for name, item in self.inputs.items()]
        dictionary = node("DataDictionary", *inputs, field("DataField", target, "double"))
        return node("PMML", header, dictionary, _functions(), model, version="4.4")

    def _characteristic(self, section: Section, reason_code: str) -> Element:
        item, best = section.characteristic, max(section.points)
        tests = self._group_tests(item) if item.kind == "group" else self._value_tests(item)
        attributes = []
        for test, code in [*tests, (node("True"), item.unseen)]:
            attributes.append(node("Attribute", test, partialScore=str(section.points[code])))
            if section.points[code] == best:
                # Evaluators rank a shortfall of no points too.
                attributes[-1].set("reasonCode", "none")
        return node(
            "Characteristic", *attributes, name=item.name, reasonCode=reason_code, baselineScore=str(best)
        )

    def _value_tests(self, item: Characteristic) -> list[tuple[Element, int]]:
        found = matches(item)
        text, number = self._text(item.name), ""
        words = [word for match in found for word in match.words]
        seen = [is_in(text, words)] if words else []
        if item.kind == "number":
            number = self._number(item.name, text, "xlscore_number")
            seen.append(apply("isNotMissing", ref(number)))
        elif item.special_numbers:
            number = self._number(item.name, text, "xlscore_numeric_code")
            seen.append(is_in(number, list(item.special_numbers)))
        self.is_seen.append(reduce("or", seen))
        return [(_test(match, text, number), match.code) for match in found]

    def _group_tests(self, item: Characteristic) -> list[tuple[Element, int]]:
        flags = []
        for column in item.columns:
            text = self._text(column)
            number = self._number(column, text, "xlscore_number")
            # Any other value counts as two, which breaks the group.
            flag = apply("if", is_in(number, [0, 1]), ref(number), 2)
            flag = apply("if", is_in(text, blank_words(item)), 0, flag)
            flags.append(self._derive(f"{column} (flag)", "double", flag))
        ones = self._derive(f"{item.name} (ones)", "double", reduce("sum", [ref(flag) for flag in flags]))
        self.is_seen.append(is_in(ones, [1]))
        members = [(predicate(flag, "equal", 1), code) for code, flag in enumerate(flags)]
        return [(predicate(ones, "notEqual", 1), item.unseen), *members]

    def _outputs(self, unseen: str) -> list[Element]:
        card = self.card
        score, decision = self._name("score"), self._name("decision")
        rule = decide(Elements(), ref(score), apply("equal", ref(unseen), 1), card.cutoff, card.refer_band)
        outputs = [
            field("OutputField", score, "double", feature="predictedValue"),
            field("OutputField", decision, "string", rule, feature="transformedValue"),
        ]
        codes: list[str] = []
        for rank in range(1, min(MOST_REASONS, len(card.sections)) + 1):
            code, name = self._name(f"reason_code_{rank}"), self._name(f"reason_{rank}")
            words = self._reason_words(code)
            if codes:
                # Where reasons run out, PMML4S repeats the last.
                words = apply("if", apply("notEqual", ref(code), ref(codes[-1])), words)
            words = reason(Elements(), ref(decision), words, None)
            outputs.append(field("OutputField", code, "string", feature="reasonCode", rank=str(rank)))
            outputs.append(field("OutputField", name, "string", words, feature="transformedValue"))
            codes.append(code)
        return outputs

    def _reason_words(self, name: str) -> Element:
        rows = [
            node("row", elements.text_node("code", code), elements.text_node("reason", section.reason_text))
            for code, section in self.reasons.items()
        ]
        pair = node("FieldColumnPair", field=name, column="code")
        return node("MapValues", pair, node("InlineTable", *rows), outputColumn="reason", dataType="string")

    def _text(self, column: str) -> str:
        return self._derive(f"{column} (text)", "string", apply("xlscore_text", ref(column)))

    def _number(self, column: str, text: str, function: str) -> str:
        return self._derive(f"{column} (number)", "double", apply(function, ref(text)))

    def _derive(self, name: str, data_type: str, expression: Element) -> str:
        name = self._name(name)
        self.derived.append(field("DerivedField", name, data_type, expression))
        return name

    def _name(self, name: str) -> str:
        while name in self.names:
            name = f"xlscore_{name}"
        self.names.add(name)
        return name


def _input(name: str, item: Characteristic) -> Element:
    # A data frame's missing value reaches a string field as this word.
    missing = [] if "nan" in item.keys else [node("Value", value="NaN", property="missing")]
    return field("DataField", name, "string", *missing)


def _functions() -> Element:
    """Trimmed, lower-case text, and the number that such text holds. Each is missing where there is none."""

    def define(name: str, data_type: str, body: Element) -> Element:
        present = apply("if", apply("isNotMissing", ref("cell")), body)
        return field("DefineFunction", name, data_type, field("ParameterField", "cell", "string"), present)

    def fits(pattern: str) -> Element:
        return apply("matches", ref("cell"), pattern)

    text = apply("lowercase", apply("trimBlanks", apply("replace", ref("cell"), r"[\s\p{Z}]+", " ")))
    number = apply("if", fits(NUMBER_PATTERN), ref("cell"))
    for word, value in BOOLEANS.items():
        number = apply("if", apply("equal", ref("cell"), word), str(value), number)
    code = apply("if", apply("not", fits(CODE_PATTERN)), apply("xlscore_number", ref("cell")))
    return node(
        "TransformationDictionary",
        define("xlscore_text", "string", apply("if", fits(r"[^\s\p{Z}]"), text)),
        define("xlscore_number", "double", number),
        define("xlscore_numeric_code", "double", code),
    )


def _test(match: Match, text: str, number: str) -> Element:
    if match.range:
        edges = [("greaterOrEqual", match.range.lower), ("lessThan", match.range.upper)]
        tests = [predicate(number, operator, edge) for operator, edge in edges if math.isfinite(edge)]
        return elements.compound("and", tests or [predicate(number, "isNotMissing")])
    words = [predicate(text, "equal", word) if word else predicate(text, "isMissing") for word in match.words]
    return elements.compound("or", [predicate(number, "equal", value) for value in match.numbers] + words)
