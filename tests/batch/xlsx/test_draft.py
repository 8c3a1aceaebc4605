"""A sheet's description comes out in the file, as other programs read it."""

import math
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from tests.support.office import render
from tests.support.packages import faults, xml
from tests.support.reports import PLAIN, example_report
from xlscore.batch.xlsx.workbook import save_report
from xlscore.report.layout.sheet import Bulk, BulkColumn, Formula, Report, Sheet


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("draft") / "report.xlsx"
    save_report(example_report(), None, path)
    return path


@pytest.fixture(scope="module")
def workbook(path):
    return openpyxl.load_workbook(path)


def saved_column(contents, folder):
    cells = {(row, 1): (content, PLAIN) for row, content in enumerate(contents, 1)}
    save_report(Report([Sheet("Sheet", cells)]), None, folder / "column.xlsx")
    return folder / "column.xlsx"


def test_a_new_workbook_is_sound_and_opens_on_its_first_sheet(path, workbook):
    assert not faults(path)
    assert workbook.sheetnames == ["Card", "Scores"]
    assert [sheet.sheet_view.tabSelected for sheet in workbook] == [True, False]


def test_every_part_of_a_style_is_applied(workbook):
    header, total = workbook["Card"]["A1"], workbook["Card"]["B8"]
    assert (header.font.name, header.font.sz, header.font.b, header.font.color.rgb) == (
        "Calibri",
        10,
        True,
        "FFFFFFFF",
    )
    assert (header.fill.patternType, header.fill.fgColor.rgb) == ("solid", "FF1F4E79")
    assert (header.alignment.horizontal, header.alignment.vertical, header.alignment.wrap_text) == (
        "right",
        "center",
        True,
    )
    assert (total.number_format, total.font.i, total.font.sz) == ("#,##0.000", True, 12)
    assert (total.alignment.horizontal, total.alignment.indent) == ("left", 1)
    assert (total.border.top.style, total.border.top.color.rgb) == ("thin", "FF808080")


def test_the_layout_is_applied(workbook):
    card, scores = workbook
    assert card.column_dimensions["A"].width == pytest.approx(20.71)
    assert card.row_dimensions[1].height == 30
    assert card.column_dimensions["I"].hidden
    assert card.row_dimensions[6].hidden
    assert (str(card.merged_cells), card.freeze_panes, scores.freeze_panes) == ("A9:C9", "B2", None)
    assert (card.sheet_view.showGridLines, scores.sheet_view.showGridLines) == (False, True)


def test_a_drop_down_offers_its_choices_and_allows_others(workbook):
    [rule] = workbook["Card"].data_validations.dataValidation
    assert (str(rule.sqref), rule.type, rule.formula1, rule.showErrorMessage) == (
        "A7",
        "list",
        "$A$2:$A$4",
        False,
    )


def test_a_sheet_prints_one_page_wide_on_a4_with_a_footer(workbook):
    card, scores = workbook
    assert card.sheet_properties.pageSetUpPr.fitToPage
    assert (card.page_setup.paperSize, card.page_setup.fitToWidth, card.page_setup.fitToHeight) == (9, 1, 0)
    assert (card.page_setup.orientation, scores.page_setup.orientation) == ("portrait", "landscape")
    assert (card.print_area, scores.print_title_rows) == ("'Card'!$A$1:$H$57", "$1:$1")
    assert [mark.id for mark in card.row_breaks.brk] == [41]
    assert "&A" in card.oddFooter.left.text
    assert "&P" in card.oddFooter.right.text


@pytest.mark.office
def test_libreoffice_prints_it_on_the_pages_that_were_asked_for(path, tmp_path):
    assert len(render(path, tmp_path, dpi=20)) == 3


def test_a_chart_has_its_titles_axes_and_a_copy_of_its_data(path):
    scatter, column, bar = (xml(path, f"xl/charts/chart{number}.xml") for number in (1, 2, 3))

    def settings(chart, tag):
        return [element.get("val") for element in chart.iter("{*}" + tag)]

    assert [title.text for title in scatter.iter("{*}t")] == ["Points up to 10", "Rate", "Points"]
    assert settings(scatter, "delete") == settings(scatter, "smooth") == ["0", "0"]
    assert settings(scatter, "tickLblPos") == ["low", "low"]
    assert settings(scatter, "symbol") == ["circle", "none"]
    assert "dash" in settings(scatter, "prstDash")
    assert scatter.find(".//{*}valAx/{*}numFmt").get("formatCode") == "0%"
    assert [value.text for value in scatter.find(".//{*}yVal").iter("{*}v")] == ["10", "-3", "5"]
    assert [chart.find(".//{*}legend") is not None for chart in (scatter, column)] == [True, False]
    assert (settings(column, "barDir"), settings(bar, "barDir")) == (["col"], ["bar"])
    assert [float(limit) for limit in settings(column, "min") + settings(column, "max")] == [-5, 25]
    assert [label.text for label in bar.find(".//{*}cat").iter("{*}v")] == ["low", "middle", "high"]


def test_bars_start_at_zero_unless_one_is_negative(path, tmp_path):
    assert xml(path, "xl/charts/chart3.xml").find(".//{*}min") is None
    card = example_report().sheets[0]
    positive = replace(card, cells={**card.cells, (3, 2): (9, PLAIN)})
    save_report(Report([positive]), None, tmp_path / "bars.xlsx")
    assert xml(tmp_path / "bars.xlsx", "xl/charts/chart3.xml").find(".//{*}min").get("val") == "0"


def test_numbers_keep_every_digit(tmp_path):
    numbers = [0.1 + 0.2, math.nextafter(1, 2), 5e-300, -1.7e308, 2**53 - 1, np.float64(1 / 3), np.int64(7)]
    sheet = CalamineWorkbook.from_path(saved_column(numbers, tmp_path)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert [row[0] for row in sheet.to_python()] == numbers


def test_truth_values_stay_so_and_what_is_not_a_number_is_not_stored_as_one(tmp_path):
    sheet = openpyxl.load_workbook(saved_column([True, np.False_, math.nan, "", -math.inf], tmp_path)).active
    assert [repr(cell.value) for cell in sheet["A"]] == ["True", "False", "None", "None", "'-inf'"]


def test_every_formula_has_its_result_stored(tmp_path):
    formulas = [
        Formula("=1/4", 0.25),
        Formula('=" <a>"', " <a>"),
        Formula("=1>0", True),
        Formula('="#N/A"', "#N/A"),
    ]
    path = saved_column(formulas, tmp_path)
    assert [cell.value for cell in openpyxl.load_workbook(path).active["A"]] == [f.text for f in formulas]
    results = openpyxl.load_workbook(path, data_only=True).active["A"]
    assert [cell.value for cell in results] == [formula.value for formula in formulas]
    assert [cell.data_type for cell in results] == ["n", "s", "b", "s"]


@pytest.mark.parametrize(
    "sheets",
    [
        [Sheet("a" * 32)],
        [Sheet("a/b")],
        [Sheet("'a")],
        [Sheet("Card"), Sheet("CARD")],
        [Sheet("Card", {(2, 1): (1, PLAIN)}, Bulk(2, 1, [BulkColumn()]))],
        [Sheet("Card", bulk=Bulk(2, 1_048_576, [BulkColumn()]))],
        [Sheet("Card", {(1, 1): (Formula("=SUM(1", 1), PLAIN)})],
        [Sheet("Card", bulk=Bulk(1, 1, [BulkColumn(formula="=" + "+A{row}" * 3000)]))],
    ],
)
def test_a_description_that_excel_would_refuse_is_a_programming_error(sheets, tmp_path):
    with pytest.raises(ValueError) as raised:
        save_report(Report(sheets), None, tmp_path / "out.xlsx")
    assert raised.type is ValueError
    assert not list(tmp_path.iterdir())
