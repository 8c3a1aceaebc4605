"""Each button's macro runs through xlwings on a live LibreOffice document."""

import shutil
import tempfile

import docx
import openpyxl
import pytest

from tests.support.comparing import assert_same_formulas, assert_same_values, cells_of, looks_of
from tests.support.live_excel import AUTOMATIC
from tests.support.loans import card_cell, save_workbook
from tests.support.segments import product_loans
from xlscore.batch.jobs import write_result
from xlscore.excel import macros
from xlscore.workflow import compare, fit, monitor, score, screen, setup, validate
from xlscore.workflow.export import export
from xlscore.workflow.inputs.loading import load, model_in


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def book(open_live, loans_file):
    return open_live(loans_file)


@pytest.fixture
def same_as_batch(book, loans_file, tmp_path):
    """Runs a use case on a copy of the file, and checks that the live workbook has come to the same."""
    twin = shutil.copyfile(loans_file, tmp_path / loans_file.name)

    def check(use_case):
        write_result(twin, use_case, None, in_place=True)
        live = book.api.save_as(tmp_path / "live.xlsx")
        timed = [
            at[0] for at, text in cells_of(twin, values=True).get("Compare", {}).items() if text == "Seconds"
        ]
        assert_same_values(live, twin, ignoring=lambda sheet, at: sheet == "Compare" and at[0] in timed)
        assert_same_formulas(live, twin)
        return live, twin

    return check


def go_to(book, sheet):
    book.sheets[sheet].api.Activate()


@pytest.mark.parametrize("method", ["svm", "dipol"])
def test_a_learners_button_writes_batch_modes_sheets(method, same_as_batch, windows):
    getattr(macros, method)()
    assert windows.alerts == []
    same_as_batch(lambda book: fit.fit(book, {"method": method}))


@pytest.mark.parametrize(
    ("macro", "use_case"),
    [
        (macros.set_up, setup.set_up),
        (macros.check, setup.check),
        (macros.compare, compare.compare),
        (macros.screen, screen.screen),
    ],
)
def test_the_other_buttons_on_a_table_write_batch_modes_sheets(macro, use_case, same_as_batch):
    macro()
    same_as_batch(lambda book: use_case(book, {}))


def test_the_buttons_on_a_card_write_batch_modes_sheets(book, same_as_batch, windows):
    macros.fit()
    live, twin = same_as_batch(lambda book: fit.fit(book, {}))
    assert looks_of(live, "Scorecard") == looks_of(twin, "Scorecard")
    assert {"1-5", "007", "=x"} <= {
        text.removeprefix("or ") for text in book.sheets["Scorecard"]["B1:B20"].value if text
    }
    for macro, use_case, sheet in (
        (macros.score, score.score, "New ones"),
        (macros.monitor, monitor.monitor, "New ones"),
        (macros.validate, validate.validate, "Loans"),
    ):
        go_to(book, sheet)
        macro()
        same_as_batch(
            lambda book, use_case=use_case, sheet=sheet: use_case(model_in(book), book, {"sheet": sheet})
        )
    assert windows.alerts[0].startswith("Scored 7 rows")
    assert "unseen: Band" in windows.alerts[0]

    macros.export()
    columns = {cells[0]: cells[1:] for cells in zip(*book.sheets["Export"].used_range.value[2:], strict=True)}
    for header, text in {
        "SQL for postgres": export(load(twin), "sql", "postgres"),
        "PMML": export(load(twin), "pmml"),
    }.items():
        assert "\n".join(line or "" for line in columns[header]).strip() == text.strip()


def test_a_second_run_adds_only_the_previous_card_and_obeys_the_setup_sheet(book, excel, windows):
    macros.perceptron()
    names = book.sheet_names
    assert book.sheets.active.name == "Summary"
    assert "Bayes" not in str(book.sheets["Scorecard"].used_range.value)
    setup_sheet = book.sheets["Setup 2"]  # The user has a sheet called Setup.
    setup_sheet.range((setup_sheet["A1:A60"].value.index("method") + 1, 2)).value = "bayes"
    macros.fit()
    assert [name for name in book.sheet_names if name != "Previous card"] == names
    assert windows.alerts == []
    assert "Bayes" in str(book.sheets["Scorecard"].used_range.value)
    assert "xlscore: Writing Scorecard" in excel.statuses
    assert (excel.StatusBar, excel.Calculation, excel.ScreenUpdating) == (False, AUTOMATIC, True)


def test_a_users_sheet_of_the_same_name_is_left_alone(book):
    book.sheets["About"].name = "Check"
    go_to(book, "Check")
    macros.check()
    assert book.sheets["Check"].used_range.value == "Synthetic loans."
    assert book.sheets.active.name == "Check 2"


def test_a_bad_cell_is_a_plain_message_with_the_cell_selected(book, excel, windows):
    book.sheets["Loans"]["E9"].value = "tbc"
    names = book.sheet_names
    macros.svm()
    [message] = windows.alerts
    assert message.startswith("Loans!E9: ")
    assert (excel.ActiveSheet.Name, excel.ActiveCell.Address, book.sheet_names) == ("Loans", "$E$9", names)
    assert excel.StatusBar is False


@pytest.mark.parametrize("macro", [macros.score, macros.validate, macros.monitor, macros.export])
def test_a_button_that_needs_a_card_says_so(book, windows, macro):
    macro()
    assert "holds no card" in windows.alerts[0]


def test_a_failure_of_excel_is_a_message_and_a_log(book, excel, windows, tmp_path):
    def busy(*places):
        raise OSError("Excel is busy")

    vars(book.api.Sheets)["Add"] = busy
    macros.check()
    assert "Excel is busy" in windows.alerts[0]
    assert "Traceback" not in windows.alerts[0]
    assert "Traceback" in (tmp_path / "xlscore-error.txt").read_text(encoding="utf-8")
    assert (excel.StatusBar, excel.Calculation, excel.ScreenUpdating) == (False, AUTOMATIC, True)


def test_example_opens_a_new_copy_each_time(book, excel):
    macros.example()
    macros.example()
    assert [item.Name for item in excel.Workbooks][1:] == ["loan_book.xlsx", "loan_book 2.xlsx"]
    assert openpyxl.load_workbook(excel.ActiveWorkbook.FullName, read_only=True)["Loans"].max_row >= 1001


def cancel(windows, monkeypatch):
    def message_box(window, text, title, style):
        windows.alerts.append(text)
        return 2

    monkeypatch.setattr(windows.engine.win32api, "MessageBox", message_box)


@pytest.mark.parametrize("typed", ["Agreed with Risk", 7.0, "=1+1"])
def test_a_button_asks_before_it_overwrites_what_was_typed(typed, book, windows, monkeypatch):
    macros.check()
    macros.check()
    assert windows.alerts == []
    cell = book.sheets["Check"]["Q3"]
    cell.value = typed
    before = cell.value
    with monkeypatch.context() as patch:
        cancel(windows, patch)
        macros.check()
    assert "Check!Q3" in windows.alerts[0]
    assert cell.value == before
    macros.check()
    macros.check()
    assert (len(windows.alerts), cell.value) == (2, None)


def test_typed_points_become_a_pin_unasked(open_live, windows, run, tmp_path):
    run("fit", save_workbook(tmp_path / "loans.xlsx", Loans=product_loans(800)), "--in-place", "--folds", 2)
    cell = card_cell(openpyxl.load_workbook(tmp_path / "loans.xlsx"), "Points", Characteristic="Income")
    first, book = load(tmp_path / "loans.xlsx"), open_live(tmp_path / "loans.xlsx")
    book.sheets["Scorecard"][cell.coordinate].value = cell.value + 60
    for _ in range(2):
        macros.fit()
    assert windows.alerts == []
    card = load(book.api.save_as(tmp_path / "live.xlsx"))
    assert card.characteristics == first.characteristics and not card.edits
    assert card.record.settings["points"] and cell.value + 60 in [x.points[0] for x in card.sections]
    assert sum(new.points != old.points for new, old in zip(card.sections, first.sections, strict=True)) > 1


def test_sheets_that_the_command_line_wrote_are_replaced_unasked(
    open_live, loans_file, windows, run, tmp_path
):
    run("fit", loans_file, "-o", "fitted.xlsx")
    open_live(tmp_path / "fitted.xlsx")
    macros.fit()
    assert windows.alerts == []


def test_a_formula_that_will_read_another_bin_is_named(book, windows):
    macros.fit()
    row = book.sheets["Scorecard"]["A1:A60"].value.index("Income") + 1
    book.sheets["About"]["B1"].formula = f"=Scorecard!C{row}"
    book.sheets["Loans"]["C1"].value = "Salary"
    go_to(book, "Loans")
    macros.fit()
    assert windows.alerts[-1].startswith("About!B1: ")


def test_a_button_in_a_csv_file_warns_that_saving_would_lose_the_table(
    open_live, windows, tmp_path, monkeypatch
):
    (tmp_path / "loans.csv").write_text("age,outcome\n" + "30,good\n20,bad\n" * 20, encoding="ascii")
    book = open_live(tmp_path / "loans.csv")
    cancel(windows, monkeypatch)
    macros.check()
    assert "Save As" in windows.alerts[0]
    assert book.sheet_names == ["loans"]


def test_report_writes_the_document_where_the_user_says(book, excel, windows, tmp_path):
    macros.fit()
    names, excel.chosen_file = book.sheet_names, False
    macros.report()
    assert (windows.alerts, list(tmp_path.glob("*.docx"))) == ([], [])
    excel.chosen_file = str(tmp_path / "Modèle")
    macros.report()
    cells = {cell.text for table in docx.Document(tmp_path / "Modèle.docx").tables for cell in table._cells}
    assert "Income" in cells
    assert (windows.alerts, book.sheet_names) == ([f"Written to {tmp_path / 'Modèle.docx'}"], names)


def test_import_makes_a_typed_card_the_workbooks_own(book, windows):
    typed = book.sheets.add("Old card", before="About")
    typed["A1"].value = [
        ["Characteristic", "Bin", "Points"],
        *(["Home", "rent", 10], ["Home", "own", 30], ["Income", "<50", 1], ["Income", "50+", 5]),
        ["Cut-off", None, 20],
    ]
    macros.import_()
    go_to(book, "New ones")
    macros.score()
    new = book.sheets["New ones"]["C2:D4"].value
    expected = [{"rent": 10, "own": 30}[home] + (1 if income < 50 else 5) for income, home in new]
    assert book.names["xlscore_scores"].refers_to_range.value[:3] == expected
