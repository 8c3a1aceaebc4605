"""The few things that xlwings has no call for, in COM's words for Windows and AppleScript's for a Mac."""

import re
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple


class Term(NamedTuple):
    owner: str
    """The class in Excel's object model."""
    windows: str
    mac: str


class Constant(NamedTuple):
    windows: int
    mac: str


ACTIVATE_BOOK = Term("Workbook", "Activate", "activate_object")
IS_STRUCTURE_LOCKED = Term("Workbook", "ProtectStructure", "protect_structure")
ACTIVATE_SHEET = Term("Worksheet", "Activate", "activate_object")
SELECT_SHEET = Term("Worksheet", "Select", "select")
IS_PROTECTED = Term("Worksheet", "ProtectContents", "protect_contents")
HAS_FILTER = Term("Worksheet", "AutoFilterMode", "autofilter_mode")
RESET_PAGE_BREAKS = Term("Worksheet", "ResetAllPageBreaks", "reset_all_page_breaks")
TAB_COLOUR = Term("Worksheet", "Tab.Color", "sheet_tab.color")
OUTLINE_SIDE = Term("Worksheet", "Outline.SummaryColumn", "outline_object.summary_column")
ORIENTATION = Term("Worksheet", "PageSetup.Orientation", "page_setup_object.page_orientation")
ZOOM = Term("Worksheet", "PageSetup.Zoom", "page_setup_object.zoom")
PAGES_WIDE = Term("Worksheet", "PageSetup.FitToPagesWide", "page_setup_object.fit_to_pages_wide")
PAGES_TALL = Term("Worksheet", "PageSetup.FitToPagesTall", "page_setup_object.fit_to_pages_tall")
TITLE_ROWS = Term("Worksheet", "PageSetup.PrintTitleRows", "page_setup_object.print_title_rows")
PAGE_BREAK = Term("Range", "EntireRow.PageBreak", "entire_row.page_break")
STANDARD_HEIGHT = Term("Range", "EntireRow.UseStandardHeight", "entire_row.use_standard_height")
STANDARD_WIDTH = Term("Range", "EntireColumn.UseStandardWidth", "entire_column.use_standard_width")
OUTLINE_LEVEL = Term("Range", "EntireColumn.OutlineLevel", "entire_column.outline_level")
INDENT = Term("Range", "IndentLevel", "indent_level")
REFUSES_OTHERS = Term("Range", "Validation.ShowError", "validation.show_error")
UNROUNDED = Term("Range", "Value2", "value2")
SHOWN_TEXT = Term("Range", "Text", "string_value")
HAS_FORMULA = Term("Range", "HasFormula", "has_formula")
LOCAL_FORMULA = Term("Range", "FormulaLocal", "formula_local")
IS_VISIBLE = Term("Name", "Visible", "visible")
REFERENCE_STYLE = Term("Application", "ReferenceStyle", "reference_style")
CURSOR_ROW = Term("Application", "ActiveCell.Row", "active_cell.first_row_index")
CURSOR_COLUMN = Term("Application", "ActiveCell.Column", "active_cell.first_column_index")
FREEZE_PANES = Term("Application", "ActiveWindow.FreezePanes", "active_window.freeze_panes")
SCROLL_ROW = Term("Application", "ActiveWindow.ScrollRow", "active_window.scroll_row")
SCROLL_COLUMN = Term("Application", "ActiveWindow.ScrollColumn", "active_window.scroll_column")
SPLIT_ROW = Term("Application", "ActiveWindow.SplitRow", "active_window.split_row")
SPLIT_COLUMN = Term("Application", "ActiveWindow.SplitColumn", "active_window.split_column")
PLOTS_VISIBLE_ONLY = Term("Chart", "PlotVisibleOnly", "plot_visible_only")
X_VALUES = Term("Series", "XValues", "xvalues")
Y_VALUES = Term("Series", "Values", "series_values")
LINE_STYLE = Term("Series", "Border.LineStyle", "border.line_style")

PORTRAIT, LANDSCAPE = Constant(1, "portrait"), Constant(2, "landscape")
A1_STYLE = Constant(1, "A1")
ON_THE_LEFT = Constant(-4131, "summary_on_left")
MANUAL_BREAK = Constant(-4135, "page_break_manual")
DASHED, NO_LINE = Constant(-4115, "dash"), Constant(-4142, "line_style_none")

_LOCAL_SIGNS = {".": 3, ",": 4, "y": 19, "m": 20, "d": 21}
"""The place of each sign of a number format among Excel's international settings."""
_RULES_WITH_FORMULAS = (1, 2)


def is_mac() -> bool:
    return sys.platform == "darwin"


def get(target: Any, term: Term) -> Any:
    """``target`` is an xlwings object, here and below."""
    return _member(target, term).get() if is_mac() else _member(target, term)


def put(target: Any, term: Term, value: Any) -> None:
    if is_mac():
        _member(target, term).set(_keyword(value.mac) if isinstance(value, Constant) else value)
    else:
        *path, name = term.windows.split(".")
        owner = reduce(getattr, path, target.impl.xl)
        setattr(owner, name, value.windows if isinstance(value, Constant) else value)


def call(target: Any, term: Term) -> None:
    _member(target, term)()


def show(sheet: Any) -> None:
    """xlwings' own ``activate`` also moves the focus between programs, which a Mac asks permission for."""
    if not is_shown(sheet):  # A workbook whose structure is protected refuses the assignment.
        sheet.visible = True
    call(sheet.book, ACTIVATE_BOOK)
    call(sheet, ACTIVATE_SHEET)
    call(sheet, SELECT_SHEET)  # Ends a group of sheets, in which Excel adds no chart or drop-down.


def is_shown(sheet: Any) -> bool:
    """Windows says -1 of a visible sheet, and 2 of a very hidden one."""
    return sheet.visible in (True, -1)


def sheet_names(book: Any) -> list[str]:
    """With the chart sheets, which xlwings leaves out."""
    return list(book.api.sheets.name.get()) if is_mac() else [sheet.Name for sheet in book.api.Sheets]


def add_sheet(book: Any, name: str, neighbour: Any, is_before: bool = False) -> None:
    """On Windows xlwings miscounts where there are chart sheets, and may move a sheet of the user's."""
    if is_mac():
        book.sheets.add(name, **{"before" if is_before else "after": neighbour})
    elif is_before:
        book.api.Worksheets.Add(neighbour.api).Name = name
    else:
        book.api.Worksheets.Add(None, neighbour.api).Name = name


def set_tab_colour(sheet: Any, colour: str) -> None:
    parts = bytes.fromhex(colour)
    put(sheet, TAB_COLOUR, list(parts) if is_mac() else int.from_bytes(parts, "little"))


def set_number_format(target: Any, code: str, app: Any) -> None:
    """Of a range or a chart's axis. Through COM, ``NumberFormat`` may be read in English or in local notation."""
    settings = () if is_mac() else app.api.International
    local = {sign: settings[index - 1] for sign, index in _LOCAL_SIGNS.items() if settings}
    translated = re.sub(r'"[^"]*"|\\.|\[.*?\]|.', lambda match: local.get(match[0], match[0]), code)
    if translated == code:
        target.number_format = code
    else:
        owner = target.api if hasattr(target, "address") else target.api.TickLabels
        owner.NumberFormatLocal = translated


def conditional_formulas(sheet: Any) -> Iterator[tuple[str, str]]:
    """The cells and formula of each conditional format that has one. Only for Windows."""
    for rule in sheet.api.Cells.FormatConditions:
        if rule.Type in _RULES_WITH_FORMULAS:
            yield rule.AppliesTo.Address, rule.Formula1


def ask_for_file_name(app: Any, suggestion: str) -> Path | None:
    ending = Path(suggestion).suffix
    if is_mac():
        name = app.api.get_save_as_filename(initial_filename=suggestion)
    else:
        name = app.api.GetSaveAsFilename(suggestion, f"Document (*{ending}), *{ending}")
    return Path(name.removesuffix(ending) + ending) if isinstance(name, str) and name != "FALSE" else None


def add_series(chart: Any) -> Any:
    drawn = chart.impl.xl
    if is_mac():
        drawn.make(new=_keyword("series"), at=drawn.end)
    else:
        drawn.SeriesCollection().NewSeries()
    return chart.series[-1]


def _member(target: Any, term: Term) -> Any:
    return reduce(getattr, (term.mac if is_mac() else term.windows).split("."), target.impl.xl)


def _keyword(name: str) -> Any:
    from appscript import k  # type: ignore[import-not-found]

    return getattr(k, name)
