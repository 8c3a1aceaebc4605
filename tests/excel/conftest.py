"""The built add-in, xlwings' Windows engine, and a LibreOffice that plays Excel."""

from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
import xlwings

from tests.support.live_excel import Application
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
    """A header and 80 synthetic loans, with categories that Excel would misread if they were typed."""
    random = np.random.default_rng(0)
    rows = [["Loan", "Band", "Income", "Home", "Stake", "Outcome"]]
    for i in range(80):
        band, income, home = random.integers(3), float(random.integers(10, 90)), random.integers(2)
        is_good = 1.2 * band + income / 20 + home + random.normal() > 3.3
        cells = [["1-5", "007", "=x"][band], None if i % 9 == 4 else income, ["rent", "own"][home]]
        rows.append([f"L{i:03}", *cells, float(random.integers(1, 6)), "good" if is_good else "bad"])
    return rows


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
