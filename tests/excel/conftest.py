"""The built add-in, xlwings' Windows engine, and a LibreOffice that plays Excel."""

from pathlib import Path

import pytest
import xlsxwriter
import xlwings

from tests.support.live_excel import Application
from tests.support.small_loans import small_loans
from tests.support.uno_session import desktop
from tests.support.windows import on_windows
from xlscore.excel.addin.build import build
from xlscore.excel.addin.machine import Machine


@pytest.fixture(scope="session")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xlscore.xlam"
    build(path, Machine(interpreter=Path(r"C:\Users\Zoë Łoś\venv\Scripts\python.exe")))
    return path


@pytest.fixture
def windows():
    with on_windows() as engine:
        yield engine


@pytest.fixture(scope="package")
def office():
    with desktop() as running:
        yield running


@pytest.fixture
def excel(office, windows):
    application = Application(office, windows.server)
    yield application
    for book in application.Workbooks:
        book.Close(False)


@pytest.fixture
def open_live(excel, windows):
    """Opens a file as the workbook whose button was pressed, and gives its xlwings book."""

    def open_file(path):
        windows.engine.BOOK_CALLER = excel.Workbooks.Open(path)
        return xlwings.Book.caller()

    return open_file


@pytest.fixture(scope="session")
def loan_rows():
    return small_loans()


@pytest.fixture(scope="session")
def loans_file(loan_rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "Prêts.xlsx"
    applicants = [row[:4] for row in loan_rows[:7]] + [["N1", "other", 50.0, "own"]]
    sheets = {"Loans": loan_rows, "New ones": applicants, "About": [["Synthetic loans."]]}
    sheets["Setup"] = [["Option", "Value"], ["cost", "Stake"], ["folds", 2], ["clusters", 1], ["svm_c", 1]]
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of this folder are marked by their fixtures."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            if "office" in item.fixturenames:
                item.add_marker(pytest.mark.office)
            elif {"addin", "far_addin"} & set(item.fixturenames):
                item.add_marker(pytest.mark.slow)
