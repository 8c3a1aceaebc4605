"""A card as a PMML 4.4 Scorecard. The standard's own elements give the score, and output fields all that follows."""

import math
import re

from xlscore.errors import InputError
from xlscore.export import elements
from xlscore.export.elements import Element, field, node
from xlscore.export.outputs import exported, exported_outputs
from xlscore.export.pmml_cells import functions
from xlscore.export.pmml_program import DATA_TYPES, Pmml
from xlscore.model.decision import MOST_REASONS
from xlscore.model.identity import ID_COLUMN
from xlscore.model.scorecard import Scorecard
from xlscore.program.expressions import Constant
from xlscore.sample.timing.horizon import pd_meaning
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
        *map(str, card.derivations),
        *(value for test in policy.scope for value in (test.name, *test.values)),
    ]
    for name, parts in (texts | {name: [header] for name, header in card.record.headers.items()}).items():
        if found := _NOT_XML.search("".join(parts)):
            raise InputError(
                f"{name!r} holds the character U+{ord(found[0]):04X}, which XML "
                "does not allow. Remove it from the table and fit again, or export SQL."
            )
    return elements.document(_root(exported(card), card.id))


def _root(card: Scorecard, card_id: str) -> Element:
    headers = {fold(name): header for name, header in card.record.headers.items()}
    inputs = {fold(name): headers.get(fold(name), name) for name in (*card.columns, *card.optional_columns)}
    fields, outputs = elements.Fields(inputs.values()), exported_outputs(card)
    count = len(card.sections)
    codes = [f"reason_code_{place}" for place in range(1, min(count, MOST_REASONS) + 1)]
    names = {name: fields.reserve(name) for name in (*outputs, *codes, ID_COLUMN, "total points")}
    host = Pmml(card, fields, inputs)
    # The codes count down: of equal shortfalls the standard takes the first, and PMML4S the highest code.
    characteristics = [
        _characteristic(host, card, j, f"R{count - j:0{len(str(count))}}") for j in range(count)
    ]
    host.known[outputs.pop("score")] = fields.output(names["score"], "double", feature="predictedValue")
    for name, step in outputs.items():
        host.known[step] = fields.output(names[name], DATA_TYPES[step.kind], host.translate(step.expression))
    for place, name in enumerate(codes, 1):
        fields.output(names[name], "string", feature="reasonCode", rank=str(place))
    fields.output(names[ID_COLUMN], "string", host.translate(Constant(card_id)))
    schema = [node("MiningField", name=name) for name in inputs.values()]
    model = node(
        "Scorecard",
        node("MiningSchema", *schema, node("MiningField", name=names["total points"], usageType="target")),
        node("Output", *fields.outputs),
        node("LocalTransformations", *fields.derived),
        node("Characteristics", *characteristics),
        modelName="xlscore",
        functionName="regression",
        algorithmName=card.method_name,
        useReasonCodes="true",
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="other",
    )
    about = f"Credit scorecard {card_id} with the cut-off {number_text(card.cutoff)}"
    header = node(
        "Header",
        node("Application", name="xlscore", version=__version__),
        description=". ".join(filter(None, [about, pd_meaning(card.record.settings)])),
    )
    return node(
        "PMML", header, _dictionary(card, inputs, names["total points"]), functions(), model, version="4.4"
    )


def _dictionary(card: Scorecard, inputs: dict[str, str], target: str) -> Element:
    """A data frame's missing value arrives as the word NaN, so that is a blank unless it is a category."""
    worded = {fold(item.name) for item in card.characteristics if "nan" in item.keys}
    fields = []
    for key, name in inputs.items():
        missing = [] if key in worded else [node("Value", value="NaN", property="missing")]
        fields.append(field("DataField", name, "string", *missing))
    return node("DataDictionary", *fields, field("DataField", target, "double"))


def _characteristic(host: Pmml, card: Scorecard, place: int, reason_code: str) -> Element:
    section = card.sections[place]
    item, baselines = section.characteristic, section.baselines(card.reasons_from_average)
    shortfalls = section.shortfalls(baselines) * (place != card.divider)
    tests = [
        (elements.compound(join, [elements.predicate(*test) for test in parts]), code)
        for join, parts, code in host.cells.tests(item)
    ]
    if item.segment:
        answer = host.translate(card.program.answers[place]).get("field")
        tests.insert(0, (elements.predicate(answer, "equal", item.answers.unseen - 1), item.unseen - 1))
    attributes = []
    for test, code in [*tests, (node("True"), item.unseen)]:
        attributes.append(node("Attribute", test, partialScore=number_text(section.points[code])))
        if not shortfalls[code]:
            # Evaluators rank a shortfall of no points too.
            attributes[-1].set("reasonCode", "none")
    baseline = number_text(baselines[0] if math.isfinite(baselines[0]) else section.points[-1])
    return node(
        "Characteristic", *attributes, name=item.title, reasonCode=reason_code, baselineScore=baseline
    )
