"""Drawing a report in a workbook that is open in Calc. Lengths there are hundredths of a millimetre."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numpy as np

from xlscore.calc.cells import in_calc, range_of, used_area
from xlscore.calc.charts import draw_charts
from xlscore.errors import InputError, Place
from xlscore.host.ranges import bulk_values, extent, rectangles, runs, styled_areas
from xlscore.progress import Progress
from xlscore.report.layout.functions import function_names
from xlscore.report.layout.sheet import FONT, Area, Bulk, BulkColumn, Formula, Report, Sheet, Style, Value
from xlscore.table.book import MARK
from xlscore.workflow.results.edits import RECORD

_CHARACTER, _POINT, _INDENT = 196, 2540 / 72, 265
_CELLS_PER_WRITE = 100_000
_ALL_BUT_NOTES_AND_OBJECTS = 1 | 2 | 4 | 16 | 32 | 64 | 256 | 512
"""Of com.sun.star.sheet.CellFlags."""
_HIDDEN_NAME, _TRUTH_FORMAT = 16, 99
_PLAIN = Style()


def draw(document: Any, uno: Any, report: Report, progress: Progress) -> None:
    """Put the report's sheets and names in the document, and show the first sheet."""
    _refuse_locked(document, report)
    number_format = cache(partial(_number_format, document, uno))
    with ExitStack() as quiet:
        document.addActionLock()
        quiet.callback(document.removeActionLock)
        # What was done before cannot be undone on sheets that have been written anew.
        quiet.callback(document.UndoManager.reset)
        document.UndoManager.lock()
        quiet.callback(document.enableAutomaticCalculation, document.isAutomaticCalculationEnabled())
        document.enableAutomaticCalculation(False)
        quiet.callback(setattr, document, "IsAdjustHeightEnabled", True)
        document.IsAdjustHeightEnabled = False
        for name, index in report.new_tabs(document.Sheets.ElementNames):
            document.Sheets.insertNewByName(name, index)
        targets = [_blank_sheet(document.Sheets, sheet.name) for sheet in report.sheets]
        _set_names(document.NamedRanges, uno, report)
        for target, sheet in zip(targets, report.sheets, strict=True):
            progress(f"Writing {sheet.name}")
            _write(target, sheet)
            _style(target, sheet, _cell_properties(uno, number_format))
            _lay_out(target, sheet)
            _set_page(document, target, sheet)
    document.calculate()
    view = document.CurrentController
    for target, sheet in reversed(list(zip(targets, report.sheets, strict=True))):
        draw_charts(target, sheet, uno)
        view.select(target.getCellByPosition(0, 0))
        view.ShowGrid = sheet.gridlines
        view.freezeAtPosition(*reversed(sheet.frozen))
    for target, sheet in zip(targets, report.sheets, strict=True):
        if sheet.tab_colour:
            target.TabColor = int(sheet.tab_colour, 16)
        if sheet.is_hidden:
            target.IsVisible = False


def _refuse_locked(document: Any, report: Report) -> None:
    if document.isReadonly():
        raise InputError(
            "the workbook is read-only. Choose Edit > Edit Mode, or save a copy.", Place(document.Title)
        )
    for sheet in report.sheets:
        if not document.Sheets.hasByName(sheet.name):
            if document.isProtected():
                raise InputError(
                    "no sheet can be added. Turn off Tools > Protect Spreadsheet Structure.",
                    Place(document.Title),
                )
        elif document.Sheets.getByName(sheet.name).isProtected():
            raise InputError(
                "this sheet is protected, so nothing was written. Turn off Tools > Protect Sheet.",
                Place(sheet.name),
            )


def _blank_sheet(sheets: Any, name: str) -> Any:
    """An earlier one is cleared, not deleted, so that the user's references to it keep working."""
    target = sheets.getByName(name)
    used = used_area(target)
    old = range_of(target, Area(1, 1, used.bottom, used.right))
    target.IsVisible = old.Rows.IsVisible = old.Columns.IsVisible = old.Rows.OptimalHeight = True
    old.merge(False)
    target.clearOutline()
    target.clearContents(_ALL_BUT_NOTES_AND_OBJECTS)
    target.removeAllManualPageBreaks()
    return target


def _set_names(names: Any, uno: Any, report: Report) -> None:
    """A name that exists is pointed elsewhere, not made anew, so that formulas keep it."""
    for name, (sheet, area) in report.names.items():
        if names.hasByName(name):
            names.getByName(name).Content = in_calc(area.on(sheet))
        else:
            origin = uno.createUnoStruct("com.sun.star.table.CellAddress")
            names.addNewByName(
                name, in_calc(area.on(sheet)), origin, _HIDDEN_NAME * name.startswith((MARK, RECORD))
            )
    # Calc has no LAMBDA. One that a file came with would read the new card at the old one's addresses.
    functions = function_names(report, {name: names.getByName(name).Content for name in names.ElementNames})
    for name in filter(names.hasByName, [*report.retired_names, *functions]):
        names.removeByName(name)


def _write(target: Any, sheet: Sheet) -> None:
    """Text that is given as data stays text, whatever it looks like."""
    contents = {place: content for place, (content, _) in sheet.cells.items() if content not in (None, "")}
    formulas = {place: in_calc(item.text) for place, item in contents.items() if isinstance(item, Formula)}
    values = {place: _datum(item) for place, item in contents.items() if not isinstance(item, Formula)}
    for setter, cells in ("setDataArray", values), ("setFormulaArray", formulas):
        for area in rectangles(cells):
            columns = range(area.left, area.right + 1)
            grid = [[cells[row, column] for column in columns] for row in range(area.top, area.bottom + 1)]
            getattr(range_of(target, area), setter)(grid)
    for area in rectangles(place for place, item in contents.items() if isinstance(item, bool)):
        range_of(target, area).NumberFormat = _TRUTH_FORMAT
    if sheet.bulk:
        _write_bulk(target, sheet.bulk)


def _write_bulk(target: Any, bulk: Bulk) -> None:
    for number, column in enumerate(bulk.columns, 1):
        if not column.formula or column.is_fixed is not None:
            for start in range(0, bulk.rows, _CELLS_PER_WRITE):
                values = bulk_values(column, slice(start, min(start + _CELLS_PER_WRITE, bulk.rows)))
                cells = range_of(
                    target, Area(bulk.top + start, number, bulk.top + start + len(values) - 1, number)
                )
                cells.setDataArray([[_datum(value)] for value in values])
        if column.formula:
            # Filling down is much faster than having Calc read each formula.
            for top, bottom, source in _fillable(bulk, column):
                cells = range_of(target, Area(top, number, bottom, number))
                cells.getCellByPosition(0, 0).Formula = in_calc(column.formula.format(row=top, source=source))
                if bottom > top:
                    cells.fillAuto("TO_BOTTOM", 1)


def _fillable(bulk: Bulk, column: BulkColumn) -> Iterator[tuple[int, int, int]]:
    """Each stretch of formulas whose source rows follow one another: its first and last row, and its first source."""
    live = np.arange(bulk.rows) if column.is_fixed is None else np.flatnonzero(~column.is_fixed)
    sources = live if bulk.source_rows is None else bulk.source_rows[live]
    starts = np.flatnonzero((np.diff(live) != 1) | (np.diff(sources) != 1)) + 1
    for rows, their in zip(np.split(live, starts), np.split(sources, starts), strict=True):
        if len(rows):
            yield bulk.top + int(rows[0]), bulk.top + int(rows[-1]), int(their[0])


def _datum(value: Value) -> float | str:
    if value is None or isinstance(value, str):
        return value or ""
    return float(value) if math.isfinite(value) else "" if math.isnan(value) else str(value)


def _number_format(document: Any, uno: Any, code: str) -> int:
    english = uno.createUnoStruct("com.sun.star.lang.Locale", "en", "US", "")
    return document.NumberFormats.addNewConverted(code, english, document.CharLocale)


def _cell_properties(
    uno: Any, number_format: Callable[[str], int]
) -> dict[str, Callable[[Any], Mapping[str, Any]]]:
    """For each property of `Style`, those of Calc that a value of it sets."""

    def line_above(colour: str) -> dict[str, Any]:
        return {"TopBorder": uno.createUnoStruct("com.sun.star.table.BorderLine", int(colour, 16), 0, 26, 0)}

    return {
        "number_format": lambda code: {"NumberFormat": number_format(code)},
        "bold": lambda _: {"CharWeight": 150},
        "italic": lambda _: {"CharPosture": "ITALIC"},
        "size": lambda size: {"CharHeight": size},
        "colour": lambda colour: {"CharColor": int(colour, 16)},
        "fill": lambda colour: {"CellBackColor": int(colour, 16)},
        "align": lambda side: {"HoriJustify": side.upper()},
        "vertical": lambda side: {"VertJustify": 1 if side == "top" else 2},
        "wrap": lambda _: {"IsTextWrapped": True},
        "indent": lambda steps: {"ParaIndent": steps * _INDENT},
        "line_above": line_above,
    }


def _style(target: Any, sheet: Sheet, properties: Mapping[str, Callable[[Any], Mapping[str, Any]]]) -> None:
    whole = range_of(target, extent(sheet))
    whole.CharFontName, whole.CharHeight = FONT, _PLAIN.size
    for name, translate in properties.items():
        for value, area in styled_areas(sheet, name):
            if value not in (getattr(_PLAIN, name), "General"):
                cells = range_of(target, area)
                for key, setting in translate(value).items():
                    setattr(cells, key, setting)


def _lay_out(target: Any, sheet: Sheet) -> None:
    for width, first, last in _stretches(sheet.widths):
        columns = range_of(target, Area(1, first, 1, last)).Columns
        setattr(columns, *(("Width", round(width * _CHARACTER)) if width else ("IsVisible", False)))
    for height, first, last in _stretches(sheet.heights):
        rows = range_of(target, Area(first, 1, last, 1)).Rows
        setattr(rows, *(("Height", round(height * _POINT)) if height else ("IsVisible", False)))
    if sheet.grouped:
        columns = range_of(target, Area(1, sheet.grouped[0], 1, sheet.grouped[1])).RangeAddress
        target.group(columns, "COLUMNS")
        target.hideDetail(columns)
    for area in sheet.merged:
        range_of(target, area).merge(True)
    for drop_down in sheet.drop_downs:
        cells = range_of(target, drop_down.cells)
        validation = cells.Validation
        validation.Type, validation.ShowErrorMessage = "LIST", False
        validation.setFormula1(str(drop_down.choices))
        cells.Validation = validation


def _stretches(sizes: Mapping[int, float]) -> Iterator[tuple[float, int, int]]:
    for size in set(sizes.values()):
        for first, last in runs(number for number, other in sizes.items() if other == size):
            yield size, first, last


def _set_page(document: Any, target: Any, sheet: Sheet) -> None:
    """A4, one page wide."""
    styles = document.StyleFamilies.getByName("PageStyles")
    name = f"xlscore {'landscape' if sheet.landscape else 'portrait'}" + (
        ", one page" if sheet.is_one_page else ""
    )
    if not styles.hasByName(name):
        styles.insertByName(name, style := document.createInstance("com.sun.star.style.PageStyle"))
        style.Width, style.Height = (29_700, 21_000) if sheet.landscape else (21_000, 29_700)
        style.LeftMargin = style.RightMargin = style.TopMargin = style.BottomMargin = 1300
        style.IsLandscape, style.HeaderIsOn, style.ScaleToPagesX = sheet.landscape, False, 1
        style.ScaleToPagesY = int(sheet.is_one_page)
    target.PageStyle = name
    target.setPrintAreas([range_of(target, sheet.print_area or extent(sheet)).RangeAddress])
    if row := sheet.print_header_row:
        target.setTitleRows(range_of(target, Area(row, 1, row, 1)).RangeAddress)
    target.setPrintTitleRows(bool(row))
    for row in sheet.page_breaks:
        target.Rows.getByIndex(row - 1).IsStartOfNewPage = True
