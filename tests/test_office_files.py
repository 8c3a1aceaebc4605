"""Microsoft's validator finds no fault in any kind of Office file that xlscore writes."""

import shutil

import pytest

from tests.support import user_workbooks
from tests.support.packages import rewrite
from tests.support.reference import WORKBOOKS, reference
from tests.support.reports import example_report
from tests.support.validator import faults
from xlscore.batch.xlsx.workbook import save_report

pytestmark = pytest.mark.office


@pytest.mark.parametrize("path", sorted(WORKBOOKS.glob("*.xlsx")), ids=lambda path: path.stem)
def test_the_examples(path):
    assert not faults(path)


def test_every_sheet_of_a_project_and_its_document(run, tmp_path):
    book = shutil.copyfile(WORKBOOKS / "loan_book.xlsx", tmp_path / "book.xlsx")
    for command in ("setup", "check", "screen"):
        run(command, book, "--in-place")
    run("fit", book, "--in-place", "--folds", 2, "--grades", 4)
    for command, sheet in (("validate", "Recent"), ("monitor", "Recent"), ("score", "Applicants")):
        run(command, book, book, "--sheet", sheet, "--in-place")
    assert not faults(book)
    run("report", book, book, "--sheet", "Loans", "-o", "model.docx")
    assert not faults(tmp_path / "model.docx")


@pytest.mark.parametrize("command", ["fit", "fit --method dipol", "compare --folds 2", "import"])
def test_a_new_workbook(command, run, tmp_path):
    loans = "age,home,outcome\n" + "".join(
        f"{20 + i % 41},{'=<&'[i % 3]},{'bad' if i % 41 < i % 29 else 'good'}\n" for i in range(200)
    )
    card = "Characteristic,Bin,Points\nage,<25,1\nage,25+,9\nCut-off,,5\n"
    (tmp_path / "table.csv").write_text(card if command == "import" else loans, encoding="ascii")
    run(*command.split(), "table.csv", "-o", "new.xlsx")
    assert not faults(tmp_path / "new.xlsx")


def new_faults(source, folder):
    target = folder / f"grafted{source.suffix}"
    save_report(example_report(), source, target)
    save_report(example_report(points=20), target, target)
    return faults(target) - faults(source)


@pytest.mark.parametrize(
    "maker", ["full_of_features", "with_1904_dates", "with_prefixes", "bare", "streamed"]
)
def test_a_graft_adds_no_fault(maker, tmp_path):
    assert not new_faults(user_workbooks.made(getattr(user_workbooks, maker), tmp_path), tmp_path)


@pytest.mark.parametrize("name", ["credit_risk_mac", "german_charts_pivots"])
def test_a_graft_adds_no_fault_to_what_excel_saved(name, tmp_path):
    assert not new_faults(reference(f"workbooks/{name}.xlsx"), tmp_path)


def test_the_addin_and_that_a_fault_in_its_ribbon_would_be_found(run, tmp_path):
    run("addin", "build")
    assert not faults(tmp_path / "xlscore.xlam")
    rewrite(tmp_path / "xlscore.xlam", {"customUI/customUI.xml": (b'size="large"', b'size="huge"')})
    assert any("huge" in description for _, description in faults(tmp_path / "xlscore.xlam"))
