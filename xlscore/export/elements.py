"""The elements that PMML's fields, predicates and expressions are made of."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, TypeAlias

from lxml import etree

from xlscore.table.text import number_text

Element: TypeAlias = Any

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_OPTYPES = {"string": "categorical", "double": "continuous"}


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
