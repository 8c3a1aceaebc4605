"""The functions and the menu in a running Calc."""

import datetime as dt

import openpyxl
import pytest

import xlscore
from tests.support.loans import as_rows, awkward_loans, loans
from tests.support.uno_session import struct
from xlscore.calc.cells import in_calc, range_of, used_area
from xlscore.evaluate.bounds import vc_bound
from xlscore.host.buttons import BUTTONS
from xlscore.workflow.example import example_path


def opened(calc, folder, columns, ending="xlsx"):
    book = openpyxl.Workbook()
    book.active.title = "Loans"
    for row in as_rows(columns):
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(folder / "loans.xlsx")
    document = calc.open(folder / "loans.xlsx")
    if ending == "ods":
        document.IgnoreCase = False  # As in a workbook that Calc has made.
        document = calc.open(calc.save(document, folder / "loans.ods", "calc8"))
    return document


def spilled(document, formula, address):
    if "Live" not in document.Sheets:
        document.Sheets.insertNewByName("Live", document.Sheets.Count)
    cells = document.Sheets["Live"].getCellRangeByName(address)
    cells.ArrayFormula = in_calc(formula)
    return cells


def column(cells, index=0):
    return [row[index] for row in cells.DataArray]


def test_formulas_are_translated_but_for_their_text():
    formula = """=IF('O''Neil, x'!$A$1:B2="a,b!",Loans!C3,INDEX({1,"x;y";2,3},1,2))"""
    assert in_calc(formula) == """=IF($'O''Neil, x'.$A$1:B2="a,b!";$Loans.C3;INDEX({1;"x;y"|2;3};1;2))"""


@pytest.mark.office
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_fit_draws_a_card_on_which_function_formulas_and_python_agree(calc, tmp_path, ending):
    columns = awkward_loans()
    columns["opened"] = [dt.datetime(2020, 1, 1) + dt.timedelta(k) for k in range(320)]
    document = opened(calc, tmp_path, columns, ending)
    document.Sheets["Loans"].getCellRangeByName("B5").Formula = "=1/0"
    columns["income"][3] = None
    calc.choose(document, "fit")
    assert document.CurrentController.ActiveSheet.Name == "Summary"

    scores = spilled(document, "=COSTSCORE(Loans!A1:L321,xlscore_card)", "A1:A320")
    decisions = spilled(document, '=COSTSCORE(Loans!A:L,xlscore_card,"decision")', "B1:B320")
    card = document.NamedRanges["xlscore_card"].ReferredCells
    before = column(scores)
    points = card.DataArray[0].index("Points")
    for index, row in enumerate(card.DataArray):
        if row[0] == "years":
            card.getCellByPosition(points, index).Value += 9
    assert column(scores) == [score + 9 for score in before]

    saved = calc.save(document, tmp_path / "saved.xlsx")
    book = openpyxl.load_workbook(saved)
    assert book.sheetnames[:5] == ["Loans", "Contents", "Summary", "Scorecard", "Setup"]
    assert book["Summary"].sheet_properties.tabColor.rgb == "FF1F4E79"
    assert any(each.outlineLevel and each.hidden for each in book["Scorecard"].column_dimensions.values())
    scored = xlscore.load(saved).apply(columns)
    assert column(scores) == scored.score.tolist()
    assert column(decisions) == scored.decision.tolist()
    drawn = list(openpyxl.load_workbook(saved, data_only=True)["Scores"].values)[-320:]
    assert [row[1:3] for row in drawn] == list(zip(column(scores), column(decisions), strict=True))


@pytest.mark.office
def test_the_other_functions(calc, tmp_path):
    columns = loans(200)
    document = opened(calc, tmp_path, columns)
    nested = spilled(document, '=COSTSCORE(Loans!A1:F201,COSTSCORE_FIT(Loans!A1:F201,"bayes"))', "A1:A200")
    assert column(nested) == xlscore.fit(columns, method="bayes").score(columns).tolist()
    assert 2 <= column(spilled(document, "=COSTSCORE_CUTOFF({1,2,5,6},{1,1,0,0})", "B1"))[0] < 5
    assert column(spilled(document, "=COSTSCORE_RISK({1,2,5,6},{1,1,0,0},1,{1,8,1,1})", "C1")) == [2]
    assert column(spilled(document, "=COSTSCORE_VCBOUND(1000,21)", "D1")) == [vc_bound(1000, 21, 0, 0.9)]
    assert spilled(document, "=COSTSCORE(Loans!A1:F2,1)", "E1").getCellByPosition(0, 0).String == "#VALUE!"
    reason = spilled(document, '=COSTSCORE(Loans!A1:B3,COSTSCORE_FIT(Loans!A1:F201,"bayes"),"flags")', "F1")
    assert "missing" in column(reason)[0]


@pytest.mark.office
def test_applicants_may_be_cells_that_themselves_call_a_function(calc, tmp_path):
    document = opened(calc, tmp_path, columns := loans(200))
    calc.choose(document, "fit")
    document.Sheets["Loans"].getCellRangeByName("C2").Formula = "=COSTSCORE_RISK(1;1;0;29)"
    scores = spilled(document, "=COSTSCORE(Loans!A1:F201,xlscore_card)", "A1:A200")
    document.calculateAll()
    columns["years"][0] = 29
    assert column(scores) == xlscore.load(calc.save(document, tmp_path / "x.xlsx")).score(columns).tolist()


@pytest.mark.office
def test_the_menu_has_the_ribbons_buttons_and_each_draws_its_sheet(calc, tmp_path):
    provider = calc.services.createInstance("com.sun.star.configuration.ConfigurationProvider")
    path = struct("beans.NamedValue", "nodepath", "/org.openoffice.Office.Addons/AddonUI/OfficeMenuBar")
    bar = provider.createInstanceWithArguments("com.sun.star.configuration.ConfigurationAccess", (path,))
    menu = bar.getByName("org.xlscore.calc").getByName("Submenu")
    entries = {item.Title: item.URL.partition("?")[2] for item in map(menu.getByName, menu.ElementNames)}
    assert entries.items() >= {(button.label, name) for name, button in BUTTONS.items()}

    document = opened(calc, tmp_path, loans(200))
    for label, sheet in (
        ("Set up", "Setup"), ("Check", "Check"), ("Compare", "Compare"), ("DIPOL", "Regions"), ("Bayes", "Scorecard"),
        ("Export", "Export"), ("Monitor", "Monitor"), ("Recalibrate", "Recalibration"), ("Diff", "Diff"),
    ):  # fmt: skip
        document.CurrentController.setActiveSheet(document.Sheets["Loans"])
        calc.choose(document, entries[label])
        assert sheet in document.Sheets, label
    calc.choose(document, entries["Example"])
    example = openpyxl.load_workbook(example_path("loan_book"), read_only=True)
    assert calc.desktop.CurrentComponent.Sheets.ElementNames == tuple(example.sheetnames)


@pytest.mark.office
def test_fitting_again_replaces_our_charts_and_asks_before_overwriting_what_was_typed(calc, tmp_path):
    """A headless LibreOffice answers every question with Cancel."""
    document = opened(calc, tmp_path, loans(200))
    calc.choose(document, "pocket")
    summary = document.Sheets["Summary"]
    charts = summary.Charts.Count
    calc.choose(document, "bayes")
    assert "Bayes" in summary.getCellRangeByName("A2").String
    assert summary.Charts.Count == charts > 0

    summary.getCellRangeByName("K3").String = "Agreed by the committee"
    calc.choose(document, "pocket")
    assert summary.getCellRangeByName("K3").String == "Agreed by the committee"


@pytest.mark.office
def test_a_fault_in_the_table_selects_its_cell_and_draws_nothing(calc, tmp_path):
    document = opened(calc, tmp_path, loans(200) | {"stake": [1] * 40 + ["tbc"] + [2] * 159})
    calc.choose(document, "set_up")
    setup = document.Sheets["Setup"]
    rows = range_of(setup, used_area(setup)).DataArray
    row = next(index for index, cells in enumerate(rows) if cells[0] == "cost")
    setup.getCellByPosition(1, row).String = "stake"
    calc.choose(document, "fit")
    assert document.CurrentSelection.AbsoluteName == "$Loans.$G$42"
    assert document.Sheets.ElementNames == ("Loans", "Setup")
