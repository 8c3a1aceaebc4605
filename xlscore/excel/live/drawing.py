"""Drawing a report in a workbook that is open in Excel."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from xlscore.errors import InputError, Place
from xlscore.excel.live import native
from xlscore.excel.live.cells import area_of, range_of
from xlscore.excel.live.charts import draw_chart, remove_our_charts
from xlscore.excel.live.contents import apply_styles, write_contents
from xlscore.host.ranges import runs
from xlscore.progress import Progress, silent
from xlscore.report.layout.functions import FUNCTION, HELPER, function_names
from xlscore.report.layout.sheet import Area, Report, Sheet
from xlscore.table.book import MARK
from xlscore.workflow.results.edits import RECORD

_QUIET = {"screen_updating": False, "enable_events": False, "calculation": "manual"}
_ANY_LENGTH = 9999
_A1 = Area(1, 1, 1, 1)


def draw(book: Any, report: Report, progress: Progress = silent) -> None:
    """Put the report's sheets and names in an xlwings book, and show the first sheet."""
    _refuse_locked(book, report)
    with quiet(book.app):
        # All sheets and names come before any formula: Excel asks for a file when it meets an unknown sheet.
        for name, index in report.new_tabs(native.sheet_names(book)):
            _add_sheet(book, name, index)
        targets = [_blank_sheet(book, sheet.name) for sheet in report.sheets]
        _set_names(book, report)
        _set_functions(book, report)
        for target, sheet in zip(targets, report.sheets, strict=True):
            progress(f"Writing {sheet.name}")
            write_contents(target, sheet, progress)
            apply_styles(target, sheet)
            _lay_out(target, sheet)
            _set_view(target, sheet)
            _hide(target, sheet)
            # Excel refuses page settings on a computer that has no printer.
            with suppress(Exception):
                _set_page(target, sheet)
        native.show(targets[0])
        for target, sheet in zip(targets, report.sheets, strict=True):
            _set_tab(target, sheet)
    if book.app.calculation == "manual":
        book.app.calculate()


@contextmanager
def quiet(app: Any) -> Iterator[None]:
    """No repainting, events, calculation or R1C1 within. Each is restored, even if restoring another fails."""
    with ExitStack() as settings:
        for name, value in _QUIET.items():
            settings.enter_context(app.properties(**{name: value}))
        # Excel reads a drop-down's source and the print settings in the style that the user has chosen.
        settings.callback(native.put, app, native.REFERENCE_STYLE, native.get(app, native.REFERENCE_STYLE))
        native.put(app, native.REFERENCE_STYLE, native.A1_STYLE)
        yield


def refuse_protected(sheet: Any) -> None:
    if native.get(sheet, native.IS_PROTECTED):
        raise InputError(
            "this sheet is protected, so nothing was written. Choose Review > Unprotect Sheet.",
            Place(sheet.name),
        )


def _refuse_locked(book: Any, report: Report) -> None:
    existing = {sheet.name: sheet for sheet in book.sheets}
    for sheet in report.sheets:
        old = existing.get(sheet.name)
        if old is not None:
            refuse_protected(old)
            _refuse_tables(old)
        if (old is None or not native.is_shown(old)) and native.get(book, native.IS_STRUCTURE_LOCKED):
            raise InputError(
                "the workbook's structure is protected, so no sheet can be added or shown. "
                "Turn off Review > Protect Workbook.",
                Place(book.name),
            )


def _refuse_tables(sheet: Any) -> None:
    for thing, found in (("an Excel table", sheet.tables), ("a pivot table", sheet.pivot_tables)):
        if len(found):
            raise InputError(
                f"xlscore rewrites this sheet, but it now has {thing} of yours, so nothing was written. "
                "Move that to another sheet, or copy this sheet and delete the original.",
                Place(sheet.name),
            )


def _add_sheet(book: Any, name: str, index: int) -> None:
    """After the last worksheet in view that comes before the index, or else before the first."""
    earlier = native.sheet_names(book)[:index]
    shown = [sheet for sheet in book.sheets if native.is_shown(sheet)] or [book.sheets[-1]]
    after = next((sheet for sheet in reversed(shown) if sheet.name in earlier), None)
    neighbour = shown[0] if after is None else after
    native.show(neighbour)  # With a group selected, Excel would add as many sheets as it has.
    native.add_sheet(book, name, neighbour, is_before=after is None)


def _set_tab(target: Any, sheet: Sheet) -> None:
    if sheet.tab_colour:
        native.set_tab_colour(target, sheet.tab_colour)
    if sheet.is_hidden and not native.get(target.book, native.IS_STRUCTURE_LOCKED):
        target.visible = False


def _blank_sheet(book: Any, name: str) -> Any:
    """An earlier one is cleared, not deleted, so that the user's references to it keep working."""
    target = book.sheets[name]
    native.show(target)
    if native.get(target, native.HAS_FILTER):
        native.put(target, native.HAS_FILTER, False)
    remove_our_charts(target)
    used = area_of(target.used_range)
    old = range_of(target, Area(1, 1, used.bottom, used.right))
    old.unmerge()
    old.data_validation.delete()
    old.rows.hidden = old.columns.hidden = False
    native.put(old, native.OUTLINE_LEVEL, 1)
    native.put(old, native.STANDARD_HEIGHT, True)
    native.put(old, native.STANDARD_WIDTH, True)
    target.clear_contents()  # Not ``clear``, which also deletes the user's notes and comments.
    target.clear_formats()
    return target


def _set_names(book: Any, report: Report) -> None:
    """A name that exists is pointed elsewhere, not made anew, so that formulas keep it."""
    existing = {item.name: item for item in book.names}
    for name, (sheet, area) in report.names.items():
        if name in existing:
            existing[name].refers_to = "=" + area.on(sheet)
        else:
            book.names.add(name, "=" + area.on(sheet))
        if name.startswith((MARK, RECORD)):
            native.put(book.names[name], native.IS_VISIBLE, False)
    for name in report.retired_names:
        if name in existing:
            book.names[name].delete()


def _set_functions(book: Any, report: Report) -> None:
    """An Excel without LAMBDA refuses them. It is then left with none, since those of an earlier card would mislead."""
    existing = {item.name: item.refers_to if item.name.upper() == FUNCTION else "" for item in book.names}
    formulas = function_names(report, existing)
    try:
        for name, formula in formulas.items():
            if formula is None:
                book.names[name].delete()
            elif name in existing:
                book.names[name].refers_to = "=" + formula
            else:
                book.names.add(name, "=" + formula)
            if formula and name.startswith(HELPER):
                native.put(book.names[name], native.IS_VISIBLE, False)
    except Exception:
        for name in [item.name for item in book.names if item.name in formulas]:
            book.names[name].delete()


def _lay_out(target: Any, sheet: Sheet) -> None:
    for width, first, last in _stretches(sheet.widths):
        range_of(target, Area(1, first, 1, last)).column_width = width
    for height, first, last in _stretches(sheet.heights):
        range_of(target, Area(first, 1, last, 1)).row_height = height
    for area in sheet.merged:
        range_of(target, area).merge()
    for drop_down in sheet.drop_downs:
        cells = range_of(target, drop_down.cells)
        cells.data_validation.set_list(range_of(target, drop_down.choices))
        native.put(cells, native.REFUSES_OTHERS, False)
    # With an empty cell selected, a new chart starts without series of Excel's choosing.
    native.show(target)
    for number, chart in enumerate(sheet.charts, 1):
        target.range((1, area_of(target.used_range).right + 2)).select()
        draw_chart(target, chart, number)


def _stretches(sizes: Mapping[int, float]) -> Iterator[tuple[float, int, int]]:
    for size in set(sizes.values()) - {0}:
        for first, last in runs(number for number, other in sizes.items() if other == size):
            yield size, first, last


def _set_view(target: Any, sheet: Sheet) -> None:
    """These belong to the window, so the sheet must be the active one."""
    app = target.book.app
    target.show_gridlines = sheet.gridlines
    range_of(target, _A1).select()
    native.put(app, native.FREEZE_PANES, False)
    native.put(app, native.SCROLL_ROW, 1)
    native.put(app, native.SCROLL_COLUMN, 1)
    native.put(app, native.SPLIT_ROW, sheet.frozen[0])
    native.put(app, native.SPLIT_COLUMN, sheet.frozen[1])
    if any(sheet.frozen):
        native.put(app, native.FREEZE_PANES, True)


def _hide(target: Any, sheet: Sheet) -> None:
    """Last, so that neither a chart's series nor the place of the frozen panes depends on hidden cells."""
    if sheet.grouped:
        native.put(target, native.OUTLINE_SIDE, native.ON_THE_LEFT)
        native.put(range_of(target, Area(1, sheet.grouped[0], 1, sheet.grouped[1])), native.OUTLINE_LEVEL, 2)
    for first, last in runs(column for column, width in sheet.widths.items() if not width):
        range_of(target, Area(1, first, 1, last)).columns.hidden = True
    for first, last in runs(row for row, height in sheet.heights.items() if not height):
        range_of(target, Area(first, 1, last, 1)).rows.hidden = True


def _set_page(target: Any, sheet: Sheet) -> None:
    header = sheet.print_header_row
    native.put(target, native.ORIENTATION, native.LANDSCAPE if sheet.landscape else native.PORTRAIT)
    native.put(target, native.ZOOM, False)
    native.put(target, native.PAGES_WIDE, 1)
    any_length = _ANY_LENGTH if native.is_mac() else False
    native.put(target, native.PAGES_TALL, 1 if sheet.is_one_page else any_length)
    native.put(target, native.TITLE_ROWS, f"${header}:${header}" if header else "")
    target.page_setup.print_area = str(sheet.print_area or "")
    native.call(target, native.RESET_PAGE_BREAKS)
    for row in sheet.page_breaks:
        native.put(target.range((row, 1)), native.PAGE_BREAK, native.MANUAL_BREAK)
