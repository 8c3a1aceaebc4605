import tempfile
from datetime import date

import openpyxl
import pytest
import xlwings

from xlscore.errors import XlscoreError
from xlscore.excel.addin.ribbon import GROUPS
from xlscore.excel.buttons import selftest
from xlscore.excel.buttons.selftest import run_self_test
from xlscore.excel.live import native
from xlscore.host.signatures import SIGNATURES
from xlscore.progress import silent


def outcomes(excel, windows):
    rows = xlwings.Book(impl=windows.engine.Book(excel.ActiveWorkbook)).sheets.active.used_range.value
    return {step: (result, detail) for step, result, detail in rows if result in ("passed", "FAILED")}


def test_every_button_and_function_passes(open_live, loans_file, excel, windows, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    excel.use_signs(",", ".", "JMT")  # As in German, which is the harder case.
    book = openpyxl.load_workbook(loans_file)
    loans = book["Loans"]
    loans.insert_cols(2)  # Vintage needs a date.
    loans["B1"] = "opened"
    for row in range(2, loans.max_row + 1):
        loans.cell(row, 2, date(2020 + row % 3, 1 + row // 3 % 12, 1))
    (tmp_path / "dated").mkdir()
    book.save(dated := tmp_path / "dated" / loans_file.name)
    run_self_test(open_live(dated).app, silent, dated)
    found = outcomes(excel, windows)
    assert {step: outcome for step, outcome in found.items() if outcome[0] != "passed"} == {}
    tried = {step.partition(",")[0] for step in found}
    assert {label for group in GROUPS.values() for label, _ in group.values()} - tried == {
        "Self-test",
        "Import",
        "Report",
    }
    assert {function.name for function in SIGNATURES} <= tried


def test_an_excel_whose_functions_fail_is_reported_by_cell(
    open_live, loans_file, excel, windows, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(selftest, "_BUTTONS", ["svm"])
    excel.server = None
    run_self_test(open_live(loans_file).app, silent, loans_file)
    found = outcomes(excel, windows)
    assert found["SVM"][0] == "passed"
    assert found["COSTSCORE, score"][0] == "FAILED"
    assert found["COSTSCORE, score"][1].startswith("Self-test functions!E4: it is '#N/A'")


def test_an_excel_that_misreads_number_formats_is_noticed(open_live, loans_file, excel, monkeypatch):
    book = open_live(loans_file)
    excel.use_signs(",", ".", "JMT")
    assert selftest._try_display(book) == 1
    monkeypatch.setattr(native, "_LOCAL_SIGNS", {})
    with pytest.raises(XlscoreError, match="number formats are misread"):
        selftest._try_display(book)
