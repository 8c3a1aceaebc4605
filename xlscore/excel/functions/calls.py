"""Finding the cells that call the add-in's functions, and what their arguments hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xlscore.errors import Place
from xlscore.excel.live.cells import area_of, read_formulas, read_range
from xlscore.host.functions import COSTSCORE_FIT
from xlscore.host.ranges import CellRange
from xlscore.host.signatures import SIGNATURES
from xlscore.report.layout.sheet import Area

TEXT = r'"(?:[^"]|"")*"'
SHEET = r"'(?:[^']|'')+'|[\w.]+"
_CALL = re.compile(rf"(?<![\w.])(?:{'|'.join(item.name for item in SIGNATURES)})\(", re.IGNORECASE)


def needs_addin(formula: str) -> bool:
    return bool(_CALL.search(re.sub(TEXT, "", formula)))


@dataclass(frozen=True, eq=False)
class CellFormula:
    sheet: Any
    row: int
    column: int
    text: str

    @property
    def place(self) -> Place:
        return Place(self.sheet.name, self.row, self.column)

    @property
    def is_text(self) -> bool:
        """Excel gives text that starts with ``=`` as if it were a formula."""
        return bool(self.sheet.range((self.row, self.column)).value == self.text)

    def result_area(self) -> Area:
        """Its cell, its array, or all that it spills over."""
        cell = self.sheet.range((self.row, self.column))
        try:
            return area_of(self.sheet.range(f"{cell.address}#"))
        except Exception:  # It does not spill, or this Excel knows no spilling.
            return area_of(self.sheet.range(cell.api.CurrentArray.Address) if cell.has_array else cell)


def formulas_in(book: Any) -> Iterator[CellFormula]:
    for sheet in book.sheets:
        for (row, column), text in read_formulas(sheet).items():
            yield CellFormula(sheet, row, column, text)


def arguments_of(expression: str, function: str) -> list[str] | None:
    """The arguments' texts, if the expression is one call of ``function`` and nothing more."""
    match = re.fullmatch(rf"\s*[=+@]*{function}\((.*)\)\s*", expression, re.IGNORECASE | re.DOTALL)
    if not match:
        return None
    arguments, depth = [""], 0
    for token in re.findall(rf"{TEXT}|{SHEET}|.", match[1], re.DOTALL):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            return None
        if token == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += token
    return [argument.strip() for argument in arguments]


def evaluate(argument: str, sheet: Any) -> CellRange | None:
    """What an argument holds, if it is left out, a text, a reference, a name or a call of COSTSCORE_FIT."""
    if not argument or re.fullmatch(TEXT, argument):
        return CellRange.of(argument[1:-1].replace('""', '"'))
    inner = arguments_of(argument, "COSTSCORE_FIT")
    if inner is not None:
        blocks = [evaluate(text, sheet) for text in inner]
        return None if None in blocks else CellRange(COSTSCORE_FIT(*blocks))
    try:
        if match := re.fullmatch(rf"({SHEET})!(.+)", argument):
            cells = sheet.book.sheets[unquoted(match[1])].range(match[2])
        elif re.fullmatch(r"[\w.]+", argument) and argument in sheet.book.names:
            cells = sheet.book.names[argument].refers_to_range
        else:
            cells = sheet.range(argument)
    except Exception:  # Excel does not take it for a range.
        return None
    return read_range(cells)


def unquoted(sheet: str) -> str:
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet
