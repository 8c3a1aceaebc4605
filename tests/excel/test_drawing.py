import dataclasses
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table

from tests.support.comparing import assert_same_formulas, assert_same_values, looks_of
from tests.support.live_excel import AUTOMATIC, MANUAL, R1C1, VERY_HIDDEN
from tests.support.reports import example_report
from xlscore.batch.xlsx.workbook import save_report
from xlscore.errors import XlscoreError
from xlscore.excel.live.drawing import draw
from xlscore.host.ranges import rectangles
from xlscore.report.layout.sheet import Area, Bulk, BulkColumn, Chart, Report, Series, Sheet, Style
from xlscore.table.book import MARK

AWKWARD = ["1-5", "007", "=x", "'quoted", "TRUE", "#N/A", "5%", "(3)", "+1", "@a", "1e5", "Mar 5", " padded "]


@pytest.fixture
def source(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Mine"
    workbook.active["A1"] = "kept"
    workbook.save(tmp_path / "source.xlsx")
    return tmp_path / "source.xlsx"


@pytest.fixture
def book(open_live, source):
    return open_live(source)


def test_a_report_is_drawn_as_batch_mode_draws_it(book, source, tmp_path):
    draw(book, example_report())
    live, batch = book.api.save_as(tmp_path / "live.xlsx"), tmp_path / "batch.xlsx"
    save_report(example_report(), source, batch)
    assert_same_values(live, batch)
    assert_same_formulas(live, batch)
    for name in ("Card", "Scores"):
        assert looks_of(live, name) == looks_of(batch, name)
    card = openpyxl.load_workbook(live)["Card"]
    assert list(map(str, card.merged_cells.ranges)) == ["A9:C9"]
    assert (card.row_dimensions[6].hidden, card.column_dimensions["I"].hidden) == (True, True)
    assert book.names["xlscore_cutoff"].refers_to == "=Card!$B$8"
    assert [name.name for name in book.names if not name.api.Visible] == [f"{MARK}card", f"{MARK}scores"]
    assert book.sheets.active.name == "Card"


def test_charts_drop_downs_panes_and_pages_are_set(book):
    draw(book, example_report())
    card, scores = book.sheets["Card"].api, book.sheets["Scores"].api
    scatter, column, bar = (item.Chart for item in card.charts)
    assert [(s.Name, s.XValues.Address, s.Values.Address) for s in scatter.series] == [
        ("Card", "$C$2:$C$4", "$B$2:$B$4"),
        ("Chance", "$C$2:$C$4", "$C$2:$C$4"),
    ]
    assert [chart.ChartType for chart in (scatter, column, bar)] == [74, 51, 57]
    assert [axis.AxisTitle.Text for axis in scatter.axes.values()] == ["Rate", "Points"]
    assert (scatter.HasLegend, column.HasLegend, column.axes[2].MaximumScale) == (True, False, 25)
    assert (card.validations["$A$7"].source, card.validations["$A$7"].ShowError) == (
        "='Card'!$A$2:$A$4",
        False,
    )
    assert (card.window.SplitRow, card.window.SplitColumn, card.window.FreezePanes) == (1, 1, True)
    assert (card.window.DisplayGridlines, scores.window.DisplayGridlines) == (False, True)
    assert (card.PageSetup.PrintArea, scores.PageSetup.PrintTitleRows) == ("$A$1:$H$57", "$1:$1")
    assert (scores.PageSetup.Orientation, card.calls) == (2, ["ResetAllPageBreaks"])


def test_tabs_are_placed_coloured_and_hidden(book):
    draw(book, Report([Sheet("Second")]))
    sheets = [
        Sheet("Third", tab_colour="1F4E79", is_one_page=True),
        Sheet("First"),
        Sheet("Working", is_hidden=True),
    ]
    draw(book, Report(sheets, tab_order=["First", "Second", "Third", "Working"]))
    assert [(sheet.name, bool(sheet.visible)) for sheet in book.sheets] == [
        *((name, True) for name in ("Mine", "First", "Second", "Third")),
        ("Working", False),
    ]
    third = book.sheets["Third"].api
    assert (book.sheets.active.name, third.Tab.Color, third.PageSetup.FitToPagesTall) == (
        "Third",
        0x794E1F,
        1,
    )


def test_text_stays_text(book):
    cells = {(1, column): (text, Style()) for column, text in enumerate(AWKWARD, 1)}
    column = BulkColumn(text_codes=np.arange(len(AWKWARD)), texts=AWKWARD)
    fixed = dataclasses.replace(column, formula="=1", is_fixed=np.ones(len(AWKWARD), dtype=bool))
    draw(book, Report([Sheet("Labels", cells, Bulk(2, len(AWKWARD), [column, fixed]))]))
    header, *rows = book.sheets["Labels"].api.UsedRange.cells.DataArray
    assert list(header) == AWKWARD
    assert [row[:2] for row in rows] == [(text, text) for text in AWKWARD]


def test_the_same_labels_would_not_survive_a_plain_write(book):
    book.sheets[0]["A2"].value = ["1-5", "007"]
    assert [type(value) for value in book.sheets[0]["A2:B2"].value] == [float, float]


def test_a_second_report_takes_the_first_ones_place_and_keeps_references_to_it(book):
    draw(book, example_report(rows=9))
    book.sheets["Mine"]["B1"].formula = [["=Card!B2", "=xlscore_cutoff"]]
    draw(book, example_report(points=20, rows=3))
    assert [sheet.name for sheet in book.sheets] == ["Mine", "Card", "Scores"]
    assert book.sheets["Mine"]["A1:C1"].value == ["kept", 20, 22]
    assert book.sheets["Scores"]["B2:B6"].value == [20, 40, 60, None, None]
    assert len(book.sheets["Card"].charts) == 3


def test_a_replaced_sheet_keeps_nothing_of_its_old_layout(book):
    draw(book, example_report())
    book.sheets["Card"]["B1"].columns.hidden = True
    draw(book, Report([Sheet("Card", {(1, 1): ("new", Style())})]))
    card = book.sheets["Card"]
    assert (card["A1"].height, card["A1"].width) == pytest.approx(
        (card["B6"].height, card["B6"].width), abs=1
    )
    assert (card["A9"].merge_area.address, card.api.validations, len(card.charts)) == ("$A$9", {}, 0)
    assert (card.used_range.value, card.api.window.FreezePanes) == ("new", False)
    assert (card["B6"].api.cells.Rows.IsVisible, card["B6"].api.cells.Columns.IsVisible) == (True, True)


def test_the_users_charts_and_notes_on_our_sheet_are_kept(book):
    draw(book, example_report())
    card = book.sheets["Card"]
    own, copy = (card.api.charts.Add(0, 0, 9, 9) for _ in range(2))
    copy.Name = card.charts[0].name
    # Beside the cells that are written: LibreOffice, unlike Excel, drops the note of such a cell.
    card.api.sheet.Annotations.insertNew(card.api.sheet.getCellByPosition(4, 1).CellAddress, "Agreed")
    for _ in range(2):
        draw(book, example_report())
    assert (card.api.charts.items[:2], len(card.charts)) == ([own, copy], 5)
    assert [note.String for note in card.api.sheet.Annotations] == ["Agreed"]


def test_charts_have_batch_modes_names(book, source, tmp_path):
    draw(book, example_report())
    save_report(example_report(), source, tmp_path / "batch.xlsx")
    with zipfile.ZipFile(tmp_path / "batch.xlsx") as package:
        names = re.findall(r' name="([^"]+)"', package.read("xl/drawings/drawing1.xml").decode())
    assert [chart.name for chart in book.sheets["Card"].charts] == names


def test_the_users_table_or_pivot_table_on_our_sheet_stops_all_drawing(open_live, source):
    workbook = openpyxl.load_workbook(source)
    workbook.create_sheet("Scores").append(["a", "b"])
    workbook["Scores"].add_table(Table(displayName="Kept", ref="A1:B2"))
    workbook.save(source)
    book = open_live(source)
    with pytest.raises(XlscoreError, match=r"Scores: .* an Excel table of yours"):
        draw(book, example_report())
    book.sheets["Mine"].api.pivots.items.append(object())
    with pytest.raises(XlscoreError, match=r"Mine: .* a pivot table of yours"):
        draw(book, Report([Sheet("Mine")]))
    assert [sheet["A1"].value for sheet in book.sheets] == ["kept", "a"]


def test_panes_are_frozen_before_rows_above_them_are_hidden(book):
    sheet, shown = book.sheets["Mine"].api, []

    class Window(type(sheet.window)):
        SplitRow = property(None, lambda *_: shown.append(sheet.sheet.Rows.getByIndex(1).IsVisible))

    sheet.window = Window("Excel.Window")
    draw(book, Report([Sheet("Mine", heights={2: 0}, frozen=(3, 0))]))
    assert (shown, sheet.sheet.Rows.getByIndex(1).IsVisible) == ([True], False)


def test_sheets_are_added_beside_grouped_and_very_hidden_ones(book):
    book.sheets.add("Secret", after="Mine").api.visibility = VERY_HIDDEN
    book.api.is_grouped = True
    draw(book, example_report())
    assert book.sheet_names == ["Mine", "Card", "Scores", "Secret"]
    assert book.sheets["Secret"].visible == VERY_HIDDEN


def test_a_user_of_r1c1_gets_drop_downs_and_keeps_the_style(book, excel):
    excel.ReferenceStyle = R1C1
    draw(book, example_report())
    assert (list(book.sheets["Card"].api.validations), excel.ReferenceStyle) == (["$A$7"], R1C1)


def test_a_protected_structure_lets_visible_sheets_be_replaced(book):
    draw(book, example_report())
    vars(book.api)["ProtectStructure"] = True
    draw(book, example_report(points=20))
    book.sheets["Scores"].api.visibility = 0
    with pytest.raises(XlscoreError, match="structure is protected"):
        draw(book, example_report(points=99))
    assert book.sheets["Card"]["B2"].value == 20


def test_a_retired_name_goes(book):
    draw(book, example_report())
    draw(book, Report([Sheet("Card")], retired_names=["xlscore_cutoff", "xlscore_card"]))
    assert "xlscore_cutoff" not in [name.name for name in book.names]


def test_many_rows_are_written_in_parts(book):
    said = []
    draw(
        book, Report([Sheet("Long", bulk=Bulk(1, 100_003, [BulkColumn(np.arange(100_003.0))]))]), said.append
    )
    assert book.sheets["Long"]["A99999:A100004"].value == [99_998, 99_999, 100_000, 100_001, 100_002, None]
    assert said[-1] == "Writing Long, row 100,001 of 100,003"


@pytest.mark.parametrize("mode", [AUTOMATIC, MANUAL])
def test_settings_are_restored_when_drawing_is_interrupted(book, excel, mode):
    def interrupt(text):
        assert (excel.Calculation, excel.ScreenUpdating, excel.EnableEvents) == (MANUAL, False, False)
        raise KeyboardInterrupt

    excel.Calculation = mode
    with pytest.raises(KeyboardInterrupt):
        draw(book, example_report(), interrupt)
    assert (excel.Calculation, excel.ScreenUpdating, excel.EnableEvents) == (mode, True, True)


def test_a_protected_sheet_or_structure_stops_all_drawing(book):
    draw(book, example_report())
    book.sheets["Scores"].api.sheet.protect("")
    with pytest.raises(XlscoreError, match="Scores: this sheet is protected"):
        draw(book, example_report(points=99))
    assert book.sheets["Card"]["B2"].value == 10
    vars(book.api)["ProtectStructure"] = True
    with pytest.raises(XlscoreError, match="structure is protected"):
        draw(book, Report([Sheet("New")]))


@given(st.sets(st.tuples(st.integers(1, 6), st.integers(1, 6))))
def test_rectangles_hold_each_cell_once(cells):
    covered = [
        (row, column)
        for area in rectangles(cells)
        for row in range(area.top, area.bottom + 1)
        for column in range(area.left, area.right + 1)
    ]
    assert sorted(covered) == sorted(cells)


def test_number_formats_are_given_in_the_users_notation(book, excel):
    excel.use_signs(",", ".", "JMT")
    formats = {"0.0%": 0.234, '#,##0 "days, mod."': 12345.0, "yyyy-mm-dd": 45000.0}
    cells = {
        (row, 1): (value, Style(number_format=code)) for row, (code, value) in enumerate(formats.items(), 1)
    }
    line = Series("Bad rate", Area(1, 1, 3, 1), Area(1, 1, 3, 1), "112233", is_second=True)
    series = [dataclasses.replace(line, name="Loans", is_second=False), line]
    chart = Chart("column", "Age", "", "Loans", series, Area(1, 3, 9, 9), second_format="0.0%")
    draw(book, Report([Sheet("Formats", cells, widths={1: 30}, charts=[chart])]))
    sheet = book.sheets["Formats"]
    assert (sheet["A1"].api.Text, sheet["A3"].api.Text) == ("23.4%", "2023-03-15")
    assert sheet["A2"].api.Text.startswith("12,345 days")
    drawn = sheet.api.charts.items[0].Chart
    assert [item.AxisGroup for item in drawn.series] == [1, 2]
    assert drawn.axes["second"].TickLabels.NumberFormatLocal == "0,0%"
