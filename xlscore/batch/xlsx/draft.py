"""Drawing all of sheets but their rows with openpyxl, in a workbook of their own: the draft that is grafted."""

import io
import zipfile
from collections.abc import Sequence
from functools import cache
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break
from openpyxl.writer.excel import ExcelWriter

from xlscore.batch.xlsx.bulk import check_bulk
from xlscore.batch.xlsx.charts import draw_chart
from xlscore.errors import column_letters
from xlscore.report.layout.sheet import FONT, Area, Sheet, Style

_CELL_PADDING = 5 / 7
"""A file's column widths include five pixels of margin, at seven pixels to the character."""


def draft_workbook(sheets: Sequence[Sheet]) -> tuple[io.BytesIO, dict[Style, int]]:
    """The file, and the number in it of each cell format that the sheets use."""
    _check_names([sheet.name for sheet in sheets])
    workbook = Workbook()
    workbook.remove(workbook.active)
    workbook.properties.creator = "xlscore"
    formats: dict[Style, int] = {}
    for sheet in sheets:
        drawn = workbook.create_sheet(sheet.name)
        for style in _styles_of(sheet):
            if style not in formats:
                formats[style] = _added(style, Cell(drawn))
        _lay_out(drawn, sheet)
        _set_up_page(drawn, sheet)
        for chart in sheet.charts:
            drawn.add_chart(draw_chart(chart, sheet))
    file = io.BytesIO()
    _MemoryWriter(workbook, zipfile.ZipFile(file, "w")).save()
    return file, formats


class _MemoryWriter(ExcelWriter):  # type: ignore[misc]
    """openpyxl's own passes each sheet through a temporary file, which a full disk cuts short unnoticed."""

    def write_worksheet(self, drawn: Any) -> None:
        drawn._drawing = SpreadsheetDrawing()
        drawn._drawing.charts = drawn._charts
        writer = WorksheetWriter(drawn, io.BytesIO())
        writer.write()
        drawn._rels = writer._rels
        self._archive.writestr(drawn.path[1:], writer.read())
        self.manifest.append(drawn)


def _check_names(names: Sequence[str]) -> None:
    """What openpyxl lets through, or mends without a word."""
    if len({name.lower() for name in names}) < len(names) or not all(
        0 < len(name) <= 31 and name == name.strip("'") for name in names
    ):
        raise ValueError(f"Excel would refuse the sheet names {names}")


def _styles_of(sheet: Sheet) -> list[Style]:
    styles = [style for _, style in sheet.cells.values()]
    if bulk := sheet.bulk:
        check_bulk(bulk)
        if any(row >= bulk.top for row, _ in sheet.cells):
            raise ValueError(f"{sheet.name} has cells among its bulk rows")
        styles += [column.style for column in bulk.columns]
    return styles


def _added(style: Style, cell: Any) -> int:
    """Asking a cell for the number of its format adds that to the workbook."""
    cell.font = _font(style.size, style.bold, style.italic, style.colour or "000000")
    align = style.align or ("left" if style.indent else None)
    cell.alignment = _alignment(align, style.vertical, style.wrap, style.indent)
    if style.number_format:
        cell.number_format = style.number_format
    if style.fill:
        cell.fill = _solid(style.fill)
    if style.line_above:
        cell.border = _line_above(style.line_above)
    return cell.style_id


# openpyxl is slow to compare these objects, and need not if it is given the same one again.
@cache
def _font(size: int, bold: bool, italic: bool, colour: str) -> Any:
    return Font(name=FONT, family=2, size=size, bold=bold, italic=italic, color="FF" + colour)


@cache
def _alignment(horizontal: str | None, vertical: str | None, wrap: bool, indent: int) -> Any:
    return Alignment(horizontal, vertical, wrap_text=wrap or None, indent=indent)


@cache
def _solid(colour: str) -> Any:
    return PatternFill("solid", fgColor="FF" + colour)


@cache
def _line_above(colour: str) -> Any:
    return Border(Side(), Side(), Side("thin", "FF" + colour), Side(), Side())


def _lay_out(drawn: Any, sheet: Sheet) -> None:
    drawn.sheet_view.showGridLines = sheet.gridlines
    for column, width in sheet.widths.items():
        dimension = drawn.column_dimensions[column_letters(column)]
        if width:
            dimension.width = min(round(width + _CELL_PADDING, 2), 255)
        else:
            dimension.hidden = True
    if sheet.grouped:
        first, last = sheet.grouped
        for column in range(first, last + 1):
            drawn.column_dimensions[column_letters(column)].outlineLevel = 1
        # The sign that opens the group stands over the column before it, since those after it are hidden too.
        drawn.sheet_properties.outlinePr.summaryRight = False
        drawn.column_dimensions[column_letters(first - 1)].collapsed = True
    if sheet.tab_colour:
        drawn.sheet_properties.tabColor = "FF" + sheet.tab_colour
    for area in sheet.merged:
        if (area.top, area.left) != (area.bottom, area.right):
            drawn.merged_cells.add(_relative(area))
    rows, columns = sheet.frozen
    drawn.freeze_panes = f"{column_letters(columns + 1)}{rows + 1}"
    for drop_down in sheet.drop_downs:
        cells, choices = _relative(drop_down.cells), str(drop_down.choices)
        drawn.add_data_validation(DataValidation("list", formula1=choices, sqref=cells, allow_blank=True))


def _set_up_page(drawn: Any, sheet: Sheet) -> None:
    drawn.sheet_properties.pageSetUpPr.fitToPage = True
    page = drawn.page_setup
    page.paperSize, page.fitToWidth, page.fitToHeight = drawn.PAPERSIZE_A4, 1, int(sheet.is_one_page)
    page.orientation = "landscape" if sheet.landscape else "portrait"
    drawn.page_margins = PageMargins(left=0.55, right=0.55, top=0.6, bottom=0.75, header=0.3, footer=0.35)
    for part, text in (drawn.oddFooter.left, "&A"), (drawn.oddFooter.right, "Page &P of &N"):
        part.text, part.font, part.size = text, f"{FONT},Regular", 8
    for row in sorted(set(sheet.page_breaks) - {1}):
        drawn.row_breaks.append(Break(id=row - 1))


def _relative(area: Area) -> str:
    return str(area).replace("$", "")
