"""The extension as the command line installs it, and workbooks of Excel's under ``soffice --convert-to``."""

import os
import subprocess
import sys

import openpyxl
import pytest
from openpyxl.packaging.relationship import Relationship
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.workbook.external_link.external import ExternalBook, ExternalLink
from openpyxl.worksheet.formula import ArrayFormula

import xlscore
from tests.support.calc import private_office
from tests.support.loans import as_rows, loans, named_cells
from xlscore.calc.install import diagnose, install, program, remove
from xlscore.cli import main

LOANS = loans(200)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with private_office(tmp_path_factory.mktemp("office")):
        install()
        yield


@pytest.fixture
def book(tmp_path):
    """A fitted workbook with an empty sheet Live, and Excel's link to the add-in."""
    book = openpyxl.Workbook()
    book.active.title = "Loans"
    for row in as_rows(LOANS):
        book.active.append(row)
    book.save(path := tmp_path / "loans.xlsx")
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(path), "--in-place"])
    book = openpyxl.load_workbook(path)
    book.create_sheet("Live")
    link = ExternalLink(ExternalBook(id="rId1"))
    link.file_link = Relationship(
        Id="rId1", type="externalLinkPath", Target=r"file:///C:\XLSTART\xlscore.xlam", TargetMode="External"
    )
    book._external_links.append(link)
    return book


def converted(book, folder):
    book.save(folder / "live.xlsx")
    command = ["soffice", "--headless", "--convert-to", "xlsx", "--outdir", "out", "live.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return openpyxl.load_workbook(folder / "out/live.xlsx", data_only=True)["Live"]


@pytest.mark.office
def test_each_form_that_excel_stores_calculates_and_follows_an_edited_point(installed, book, tmp_path):
    live = book["Live"]
    book.defined_names["scores"] = DefinedName(
        "scores", attr_text="[1]!COSTSCORE(Loans!$A$1:$F$2,xlscore_card)"
    )
    for column, prefix in zip("ABC", ("", "[1]!", "_xludf."), strict=True):
        whole = f"={prefix}COSTSCORE(Loans!A1:F201,xlscore_card)"
        live[f"{column}1"] = ArrayFormula(f"{column}1:{column}200", whole)
        live[f"{column}202"] = f'=0+{prefix}COSTSCORE(Loans!A2:F2,xlscore_card,"score",Loans!A1:F1)'
    live["D202"], live["E202"] = "=scores", '="[1]!COSTSCORE("'
    before = xlscore.load(tmp_path / "loans.xlsx").score(LOANS)
    rows = named_cells(book, "xlscore_card")
    points = [cell.value for cell in rows[0]].index("Points")
    for row in rows:
        if row[0].value == "years":
            row[points].value += 7

    calculated = converted(book, tmp_path)
    for column in "ABC":
        assert [cell.value for cell in calculated[column][:200]] == (before + 7).tolist()
    assert [cell.value for cell in calculated[202]] == [before[0] + 7] * 4 + ["[1]!COSTSCORE("]


@pytest.mark.office
def test_neither_a_workbook_nor_its_folder_chooses_what_runs(installed, book, tmp_path):
    for module in "xlscore", "numpy", "json":
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')", encoding="utf-8")
    book.create_sheet("xlwings.conf").append(["Interpreter", str(tmp_path / "python")])
    book["Live"].append(["=COSTSCORE_RISK(1,1,0,7)", '=_xludf.calculate("press")'])
    assert [cell.value for cell in converted(book, tmp_path)[1]] == [7, "#NAME?"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.office
def test_doctor_follows_install_and_remove(tmp_path, monkeypatch):
    def problems():
        return [finding.subject for finding in diagnose() if finding.state == "problem"]

    with private_office(tmp_path):
        assert problems() == ["Extension"]
        with monkeypatch.context() as moved:
            moved.setattr(sys, "executable", str(tmp_path / "gone"))
            install()
        assert problems() == ["Functions"]
        install()
        assert problems() == []
        assert remove().startswith("Removed")
        assert problems() == ["Extension"]
        assert remove() == "LibreOffice has no xlscore extension."
    assert not list((tmp_path / "environment").rglob("uno*.py"))


@pytest.mark.parametrize("folder", ["LibreOffice/program", "Applications/LibreOffice.app/Contents/MacOS"])
def test_libreoffice_is_found_where_windows_and_macos_have_it(folder, tmp_path, monkeypatch):
    for name in "PATH", "PROGRAMFILES", "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(xlscore.XlscoreError, match="LibreOffice was not found"):
        program("unopkg")
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / ("unopkg.com" if os.name == "nt" else "unopkg")).touch(0o755)
    assert program("unopkg").parent == tmp_path / folder
