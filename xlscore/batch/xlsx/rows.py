"""The rows above a sheet's bulk as XML. openpyxl is slow at them, and gives a formula no result."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from xlscore.batch.columns import spell_number
from xlscore.batch.xlsx.cell_text import check_formula, escaped, storable, text_element
from xlscore.errors import column_letters
from xlscore.report.layout.sheet import Formula, Sheet, Style, Value

_MAX_HEIGHT = 409


def drawn_rows(sheet: Sheet, formats: Mapping[Style, str]) -> bytes:
    """The ``<row>`` elements. ``formats`` has each style's number in the workbook."""
    cells = defaultdict(list)
    for row, column in sorted(sheet.cells):
        content, style = sheet.cells[row, column]
        cells[row].append(f'<c r="{column_letters(column)}{row}" s="{formats[style]}"{_content(content)}')
    rows = sorted(row for row in {*cells, *sheet.heights} if not sheet.bulk or row < sheet.bulk.top)
    return "".join(
        f'<row r="{row}"{_height(sheet.heights.get(row))}>{"".join(cells[row])}</row>' for row in rows
    ).encode()


def _height(points: float | None) -> str:
    if points is None:
        return ""
    return f' ht="{min(points, _MAX_HEIGHT):g}" customHeight="1"' if points else ' hidden="1"'


def _content(content: Value | Formula) -> str:
    """A cell from its type onwards. An empty one has no type, since some programs would read it as 0."""
    if isinstance(content, Formula):
        check_formula(content.text)
        kind, result = _stored(content.value)
        return f' t="{kind}"><f>{escaped(content.text[1:])}</f>{text_element("v", result)}</c>'
    kind, text = _stored(content)
    if kind != "str":
        return f' t="{kind}"><v>{text}</v></c>'
    return f' t="inlineStr"><is>{text_element("t", text)}</is></c>' if text else "/>"


def _stored(value: Value) -> tuple[str, str]:
    """A value's type and its text."""
    value = storable(value)
    if value is None or isinstance(value, str):
        return "str", value or ""
    if isinstance(value, bool | np.bool_):
        return "b", str(int(value))
    return "n", spell_number(float(value))
