"""A card as a PMML 4.4 Scorecard. The standard's own elements give the score, and output fields all that follows."""

import re
from typing import Any

from xlscore.errors import InputError
from xlscore.export import elements
from xlscore.export.elements import Element, apply, field, node, reduce, ref
from xlscore.export.pmml_cells import Pmml, functions
from xlscore.model.hosts import rendered
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.table.text import fold, number_text
from xlscore.version import __version__

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pmml(card: Scorecard) -> str:
    """The XML of a Scorecard whose outputs are named as the columns of a scored table are."""
    texts = {
        x.name: [x.name, x.reason, *x.characteristic.columns, *x.characteristic.keys] for x in card.sections
    }
    policy = card.policy
    texts["the policy"] = [
        *map(str, policy.rules),
        *(grade.name for grade in policy.grades),
        policy.deal_reason,
    ]
    for name, parts in (texts | {name: [header] for name, header in card.record.headers.items()}).items():
        if found := _NOT_XML.search("".join(parts)):
            raise InputError(
                f"{name!r} holds the character U+{ord(found[0]):04X}, which XML "
                "does not allow. Remove it from the table and fit again, or export SQL."
            )
    return elements.document(_Builder(card).root())


class _Builder(Pmml):
    def __init__(self, card: Scorecard) -> None:
        super().__init__(card)
        self.card, self.decider = card, card.decider(self)
        self.answers = [self.code(item.answers).get("field") for item in card.characteristics]
        self.outputs: list[Element] = []

    def root(self) -> Element:
        card, count = self.card, len(self.card.sections)
        # The codes count down: of equal shortfalls the standard takes the first, and PMML4S the highest code.
        characteristics = [
            self._characteristic(section, f"R{count - j:0{len(str(count))}}")
            for j, section in enumerate(card.sections)
        ]
        self._add_outputs()
        target = self.name("total points")
        schema = [node("MiningField", name=name) for name in self.inputs.values()]
        model = node(
            "Scorecard",
            node("MiningSchema", *schema, node("MiningField", name=target, usageType="target")),
            node("Output", *self.outputs),
            node("LocalTransformations", *self.derived),
            node("Characteristics", *characteristics),
            modelName="xlscore",
            functionName="regression",
            algorithmName=card.method_name,
            useReasonCodes="true",
            reasonCodeAlgorithm="pointsBelow",
            baselineMethod="other",
        )
        header = node(
            "Header",
            node("Application", name="xlscore", version=__version__),
            description=f"Credit scorecard with the cut-off {number_text(card.cutoff)}",
        )
        # A data frame's missing value reaches a string field as the word NaN.
        worded = {fold(item.name) for item in card.characteristics if "nan" in item.keys}
        inputs = [
            field(
                "DataField",
                name,
                "string",
                *[node("Value", value="NaN", property="missing")] * (key not in worded),
            )
            for key, name in self.inputs.items()
        ]
        dictionary = node("DataDictionary", *inputs, field("DataField", target, "double"))
        return node("PMML", header, dictionary, functions(), model, version="4.4")

    def _characteristic(self, section: Section, reason_code: str) -> Element:
        item, shortfalls = section.characteristic, section.shortfalls
        tests = [
            (elements.compound(join, [elements.predicate(*test) for test in parts]), code)
            for join, parts, code in self.tests(item)
        ]
        attributes = []
        for test, code in [*tests, (node("True"), item.unseen)]:
            attributes.append(node("Attribute", test, partialScore=number_text(section.points[code])))
            if not shortfalls[code]:
                # Evaluators rank a shortfall of no points too.
                attributes[-1].set("reasonCode", "none")
        best = number_text(max(section.points[code] for code in section.stated or [-1]))
        return node("Characteristic", *attributes, name=item.name, reasonCode=reason_code, baselineScore=best)

    def _add_outputs(self) -> None:
        card, decider, sections = self.card, self.decider, self.card.sections
        score = self._output("score", "double", feature="predictedValue")
        risk = ref(self._sum("risk points", [x.risk_points for x in sections])) if card.has_deal else score
        unseen = [apply("notEqual", ref(self._sum("unseen", [x.is_unseen for x in sections])), 0)]
        for name in card.rule_numbers:
            unseen.append(
                apply("and", apply("isMissing", self.number(name)), apply("not", self.is_blank(name)))
            )
        catches = [self.surely(rendered(self, rule.tree)) for rule in card.policy.rules]
        decision = self._output("decision", "string", decider.decision(score, reduce("or", unseen), catches))
        self._add_reasons(decision, score, risk, catches)
        self._output("risk_score", "double", risk)
        if card.curve:
            log_odds = decider.log_odds(risk, card.curve.scores, card.curve.log_odds)
            if card.has_pd_terms:
                log_odds = ref(self._sum("terms", [x.terms.log_odds for x in sections if x.terms]))
            pd = self._output("pd", "double", decider.pd(self._working("log-odds", "double", log_odds)))
            if card.policy.grades:
                self._output("grade", "string", decider.grade(pd))

    def _add_reasons(self, decision: Element, score: Element, risk: Element, catches: list[Element]) -> None:
        reasons = self.card.reasons
        own = [
            self.lookup(name, ranks.tolist())
            for name, ranks in zip(self.answers, reasons.by_answer, strict=True)
        ]
        applying = self.decider.reason_ranks(decision, score, risk, catches, [*reasons.leading, *own])
        ranks = [self._working(f"rank {k}", "double", rank) for k, rank in enumerate(applying, 1)]
        above: Element = len(reasons.texts) + 1
        for place in range(1, reasons.count + 1):
            weaker = [apply("if", apply("lessThan", rank, above), rank, 0) for rank in ranks]
            above = self._working(f"rank of reason {place}", "double", reduce("max", weaker))
            if place <= len(own):
                self._output(f"reason_code_{place}", "string", feature="reasonCode", rank=str(place))
            self._output(
                f"reason_{place}",
                "string",
                apply("if", apply("greaterThan", above, 0), _text_of(above, reasons.texts or [""])),
            )

    def _sum(self, name: str, by_bin: list[Any]) -> str:
        terms = [
            self.lookup(answer, [values[code] for code in item.answer_bins])
            for answer, item, values in zip(self.answers, self.card.characteristics, by_bin, strict=True)
        ]
        return self.derive(name, "double", reduce("sum", terms))

    def _working(self, name: str, data_type: str, expression: Element) -> Element:
        return self._output(name, data_type, expression, isFinalResult="false")

    def _output(self, name: str, data_type: str, *expression: Element, **attributes: str) -> Element:
        name = self.name(name)
        attributes = {"feature": "transformedValue"} | attributes
        self.outputs.append(
            field("OutputField", name, data_type, *map(elements.expression, expression), **attributes)
        )
        return ref(name)


def _text_of(rank: Element, texts: list[str], first: int = 1) -> Element:
    """By halving, since evaluators disagree on a table whose keys are numbers."""
    if not (half := len(texts) // 2):
        return texts[0]
    lower, upper = _text_of(rank, texts[:half], first), _text_of(rank, texts[half:], first + half)
    return apply("if", apply("lessThan", rank, first + half), lower, upper)
