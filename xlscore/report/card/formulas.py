"""A program's expressions as Excel 2007 formulas, for the sheets and for the workbook's function alike.

Each is a `str.format` template. Inside a formula a blank is the error #N/A, which arithmetic hands on. Where a step is
held, it is empty text, and a truth is 1 or 0.
"""

from abc import abstractmethod

from xlscore.model.compiler import Cells
from xlscore.program.expressions import (
    COMPARISONS,
    LIST_SEPARATOR,
    Apply,
    Choice,
    Constant,
    Expression,
    Lookup,
)
from xlscore.program.translator import Translator
from xlscore.report.card.placed import CardOnSheet, literal
from xlscore.table.text import number_text

LONGEST_OPERAND = 330
"""A longer part of a formula is held by itself. With `MOST_OPERANDS`, a formula stays under Excel's 8,192."""
_FUNCTIONS = {"floor": "INT", "blank": "ISERROR"}
_SIGNS = {"power": "^", "join": "&"}


class Formulas(Translator[str]):
    def __init__(self, on: CardOnSheet) -> None:
        super().__init__()
        self.on = on

    @abstractmethod
    def operand(self, node: Expression) -> str:
        """Its formula, or what refers to it if that is longer than `LONGEST_OPERAND`."""

    def constant(self, node: Constant) -> str:
        if isinstance(node.address, Cells):
            return literal(self.on.address(node.address))
        return f"1={node.value:d}" if isinstance(node.value, bool) else _written(node.value)

    def apply(self, node: Apply) -> str:
        function, parts = node.function, [*map(self.operand, node.arguments)]
        if function in COMPARISONS:
            is_sure = not any(argument.may_be_blank for argument in node.arguments)
            return function.join(parts) if is_sure else f"IFERROR({function.join(parts)},FALSE)"
        if function == "list":
            each = "&".join(f'IFERROR("{LIST_SEPARATOR}"&{part},"")' for part in parts)
            return f"MID({each},{len(LIST_SEPARATOR) + 1},32000)"
        if function in _SIGNS or not function.isalpha():
            return f"({_SIGNS.get(function, function).join(parts)})"
        return f"{_FUNCTIONS.get(function, function.upper())}({','.join(parts)})"

    def choice(self, node: Choice) -> str:
        cases = "".join(f"IF({self.operand(test)},{self.operand(value)}," for test, value in node.cases)
        return cases + (self.operand(node.otherwise) if node.otherwise else "NA()") + ")" * len(node.cases)

    def lookup(self, node: Lookup) -> str:
        index = self.operand(node.index)
        if isinstance(node.address, Cells):
            return self.on.looked_up(node.address, index)
        return f"CHOOSE({index}+1,{','.join(map(_written, node.values))})"

    def held(self, node: Expression, formula: str = "") -> str:
        """The formula that holds it, which `reference` undoes. Its own ``formula`` may be at hand already."""
        formula = formula or self.translate(node)
        if node.kind == "truth":
            return f"IF({formula},1,0)"
        return f'IFERROR({formula},"")' if node.may_be_blank else formula


def reference(cell: str, node: Expression) -> str:
    if node.kind == "truth":
        return f"{cell}=1"
    return f'IF({cell}="",NA(),{cell})' if node.may_be_blank else cell


def text_formula(text: str) -> str:
    """Excel takes at most 255 characters between quotes."""
    parts = (text[start : start + 120].replace('"', '""') for start in range(0, len(text) or 1, 120))
    return literal("&".join(f'"{part}"' for part in parts))


def _written(value: float | str) -> str:
    if isinstance(value, str):
        return text_formula(value)
    return f"({number_text(value)})" if value < 0 else number_text(value)
