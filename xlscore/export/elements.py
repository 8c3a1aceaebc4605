"""The elements that PMML's fields, predicates and expressions are made of."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, TypeAlias

from lxml import etree

from xlscore.table.text import number_text

Element: TypeAlias = Any

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_OPTYPES = {"string": "categorical", "double": "continuous"}


class Fields:
    """The fields that a document adds to its inputs, each under a name that no other has."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self.derived: list[Element] = []
        self.outputs: list[Element] = []
        self._names, self._output_names = set(inputs), set[str]()
        self._counts: Counter[str] = Counter()
        self._by_content: dict[bytes, str] = {}

    def reserve(self, name: str) -> str:
        """For a result, which gives way only to an input."""
        while name in self._names:
            name = f"xlscore_{name}"
        self._names.add(name)
        return name

    def derive(self, name: str, data_type: str, expression: Element) -> str:
        """The name of a field with this value. One that reads an output must itself be an output."""
        content = data_type.encode() + etree.tostring(expression)
        if content not in self._by_content:
            name = self._by_content[content] = self._numbered(name)
            if any(part.get("field") in self._output_names for part in expression.iter()):
                self.output(name, data_type, expression, isFinalResult="false")
            else:
                self.derived.append(field("DerivedField", name, data_type, deepcopy(expression)))
        return self._by_content[content]

    def output(self, name: str, data_type: str, *content: Element, **attributes: str) -> Element:
        attributes = {"feature": "transformedValue"} | attributes
        self.outputs.append(field("OutputField", name, data_type, *map(expression, content), **attributes))
        self._output_names.add(name)
        return ref(name)

    def _numbered(self, stem: str) -> str:
        name = stem
        while name in self._names:
            self._counts[stem] += 1
            name = f"{stem} ({self._counts[stem] + 1})"
        self._names.add(name)
        return name


def node(tag: str, *children: Element, **attributes: str) -> Element:
    element = etree.Element(f"{{{_NAMESPACE}}}{tag}", attributes, nsmap={None: _NAMESPACE})
    element.extend(children)
    return element


def text_node(tag: str, text: str, **attributes: str) -> Element:
    element = node(tag, **attributes)
    # PMML4S keeps only what follows the last entity or bracket of ordinary text.
    element.text = etree.CDATA(text) if re.search(r"[^ -~]|[]<>&]", text) and "]]>" not in text else text
    return element


def field(tag: str, name: str, data_type: str, *children: Element, **attributes: str) -> Element:
    return node(tag, *children, name=name, optype=_OPTYPES[data_type], dataType=data_type, **attributes)


def predicate(name: str, operator: str, value: str | float | None = None) -> Element:
    compared = {} if value is None else {"value": _text(value)}
    return node("SimplePredicate", field=name, operator=operator, **compared)


def compound(operator: str, tests: list[Element]) -> Element:
    return tests[0] if len(tests) == 1 else node("CompoundPredicate", *tests, booleanOperator=operator)


def ref(name: str) -> Element:
    return node("FieldRef", field=name)


def apply(function: str, *arguments: Element | str | float) -> Element:
    """A call of a function. Text and numbers among its arguments are constants."""
    return node("Apply", *map(expression, arguments), function=function)


def reduce(function: str, arguments: list[Element]) -> Element:
    """A function of two or more arguments, or the only argument."""
    return arguments[0] if len(arguments) == 1 else apply(function, *arguments)


def first(cases: Sequence[tuple[Element, Element]], otherwise: Element | None) -> Element:
    """The value beside the first condition that holds. With no ``otherwise``, it is missing where none does."""
    for test, value in reversed(cases):
        otherwise = apply("if", test, value, *([] if otherwise is None else [otherwise]))
    return otherwise


def number_at(index: Element, values: Sequence[float]) -> Element:
    """The number in the place ``index``, from 0."""
    places: dict[float, list[int]] = {}
    for place, value in enumerate(values):
        places.setdefault(value, []).append(place)
    return reduce("sum", [apply("if", apply("isIn", index, *at), value, 0) for value, at in places.items()])


def is_in(name: str, values: Sequence[str | float]) -> Element:
    """Whether a field has one of these values; never itself missing. The empty word stands for no value."""
    listed = apply("isIn", ref(name), *(value for value in values if value != ""))
    return apply("if", apply("isMissing", ref(name)), truth("" in values), listed)


def truth(value: bool) -> Element:
    return text_node("Constant", str(value).lower(), dataType="boolean")


def document(root: Element) -> str:
    etree.cleanup_namespaces(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(
        root, encoding="unicode", pretty_print=True
    )


def expression(value: Element | str | float) -> Element:
    if not isinstance(value, str | int | float):
        return deepcopy(value)
    return text_node("Constant", _text(value), dataType="string" if isinstance(value, str) else "double")


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else number_text(value)
