"""PMML as a host: a program's expressions as ``Apply`` elements, and its steps as fields. A blank is missing."""

from collections.abc import Sequence
from functools import reduce

from xlscore.export import elements
from xlscore.export.elements import Element, apply, ref
from xlscore.export.pmml_cells import PmmlCells
from xlscore.model.scorecard import Scorecard
from xlscore.program.cells import Reading
from xlscore.program.expressions import LIST_SEPARATOR, Apply, Choice, Constant, Largest, Lookup, Named
from xlscore.program.translator import Translator, fixed_number, varying_terms
from xlscore.table.text import fold

DATA_TYPES = {"number": "double", "text": "string"}
_FUNCTIONS = {
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "=": "equal",
    "<>": "notEqual",
    "+": "sum",
    "power": "pow",
    "join": "concat",
}


class Pmml(Translator[Element]):
    def __init__(self, card: Scorecard, fields: elements.Fields, inputs: dict[str, str]) -> None:
        super().__init__()
        self.fields, self.cells = fields, PmmlCells(card, fields, inputs)
        for step in card.program.derived:
            self.cells.derived[fold(step.name)] = self.translate(step).get("field"), step.kind

    def step(self, node: Named) -> Element:
        expression = self.translate(node.expression)
        if node.kind == "truth":
            return apply("equal", self._field(node.name, "number", apply("if", expression, 1, 0)), 1)
        return self._field(node.name, node.kind, expression)

    def reading(self, node: Reading) -> Element:
        return self.cells.read(node)

    def constant(self, node: Constant) -> Element:
        return elements.truth(node.value) if isinstance(node.value, bool) else elements.expression(node.value)

    def apply(self, node: Apply) -> Element:
        """Evaluators refuse to compare a missing value, and skip one in a sum, so each is tested first."""
        number = fixed_number(node)
        if number is not None:
            return elements.expression(number)
        arguments, are_given = [], []
        for argument in varying_terms(node):
            arguments.append(self.translate(argument))
            if argument.may_be_blank:
                arguments[-1] = self._field("Working", argument.kind, arguments[-1])
                are_given.append(apply("isNotMissing", arguments[-1]))
        if node.function == "blank":
            return apply("isMissing", *arguments)
        if node.function == "list":
            return reduce(self._listed, arguments)
        result = self._call(node.function, arguments)
        if not are_given:
            return result
        otherwise = [elements.truth(False)] if node.kind == "truth" else []
        return apply("if", elements.reduce("and", are_given), result, *otherwise)

    def _call(self, function: str, arguments: list[Element]) -> Element:
        if function != "floor":
            return apply(_FUNCTIONS.get(function, function), *arguments)
        # JPMML's own floor gives a 32-bit integer, and fails past that.
        number = self._field("Working", "number", arguments[0])
        nearest = apply("rint", number)
        return apply("if", apply("greaterThan", nearest, number), apply("-", nearest, 1), nearest)

    def choice(self, node: Choice) -> Element:
        cases = [(self.translate(test), self.translate(value)) for test, value in node.cases]
        return elements.first(cases, self.translate(node.otherwise) if node.otherwise else None)

    def lookup(self, node: Lookup) -> Element:
        index = self._field("Working", "number", self.translate(node.index))
        if node.kind == "text":
            return _text_at(index, [str(value) for value in node.values])
        return elements.number_at(index, [float(value) for value in node.values])

    def largest(self, node: Largest) -> Element:
        numbers = [self._field("Rank", "number", self.translate(number)) for number in node.among]
        largest = self._field("Largest", "number", elements.reduce("max", numbers))
        for _ in range(node.place - 1):
            smaller = [apply("if", apply("lessThan", number, largest), number, 0) for number in numbers]
            largest = self._field("Largest", "number", elements.reduce("max", smaller))
        return largest

    def _field(self, name: str, kind: str, expression: Element) -> Element:
        if expression.get("field"):
            return expression
        return ref(self.fields.derive(name, DATA_TYPES[kind], expression))

    def _listed(self, first: Element, second: Element) -> Element:
        cases = [(apply("isMissing", first), second), (apply("isMissing", second), first)]
        return self._field(
            "List", "text", elements.first(cases, apply("concat", first, LIST_SEPARATOR, second))
        )


def _text_at(index: Element, texts: Sequence[str], first: int = 0) -> Element:
    """By halving, since evaluators disagree on a table whose keys are numbers."""
    half = len(texts) // 2
    if not half:
        return elements.expression(texts[0]) if texts[0] else apply("if", elements.truth(False), "none")
    lower, upper = _text_at(index, texts[:half], first), _text_at(index, texts[half:], first + half)
    return apply("if", apply("lessThan", index, first + half), lower, upper)
