"""Windows Python under Wine, driven from Linux."""

import json
import re
import shutil
import zipfile

import pandas as pd
import pytest

from tests.support.reference import ROOT, WORKBOOKS
from tests.support.vba import excel_with
from tests.support.wine import Wine, windows_path, wine_folder
from xlscore.excel.addin.build import read_settings

pytestmark = pytest.mark.windows

SHEETS = {"german_credit": "Loans", "loan_book": "Recent", "binary_table": "Test"}


@pytest.fixture
def python():
    folder = wine_folder()
    return lambda *arguments, **how: Wine(folder / "prefix").run(
        folder / "python/python.exe", *arguments, **how
    )


def card_in(path):
    """To twelve digits, since the two systems' logarithms may differ in the last."""
    return json.loads(path.read_text(encoding="utf-8"), parse_float=lambda text: float(f"{float(text):.11e}"))


@pytest.mark.parametrize(
    ("example", "method"),
    [
        ("loan_book", "bayes"),
        ("german_credit", "svm"),
        ("german_credit", "perceptron"),
        ("binary_table", "pocket"),
    ],
)
def test_windows_learns_the_same_card_and_gives_the_same_scores(example, method, python, run, tmp_path):
    table = shutil.copyfile(WORKBOOKS / f"{example}.xlsx", tmp_path / "Prêts à Łódź.xlsx").name
    for system, xlscore in (
        ("linux", run),
        ("windows", lambda *words: python("-m", "xlscore", *words, cwd=tmp_path)),
    ):
        xlscore("fit", table, "--method", method, "--model", f"{system}.json", "-o", f"{system}.xlsx")
        xlscore("score", f"{system}.xlsx", table, "--sheet", SHEETS[example], "-o", f"{system}.csv")
    assert card_in(tmp_path / "windows.json") == card_in(tmp_path / "linux.json")
    windows, linux = (pd.read_csv(tmp_path / f"{system}.csv") for system in ("windows", "linux"))
    pd.testing.assert_frame_equal(windows, linux, rtol=1e-12)


@pytest.mark.parametrize(
    "tests",
    [
        "tests/windows/test_addin.py tests/windows/test_files.py",
        "tests/test_saving.py tests/batch/test_csv.py tests/table/sources/test_csv_file.py",
    ],
    ids=["add-in and locks", "saving and encodings"],
)
def test_these_tests_pass_on_windows(tests, python):
    chosen = ["-m", "not office and not database", *tests.split()]
    assert " passed" in python(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", *chosen, cwd=ROOT
    )


def test_the_bundle_installs_and_works_on_a_windows_with_nothing_else(run, tmp_path, request):
    wine = Wine(tmp_path / "prefix").boot(wine_folder())
    request.addfinalizer(wine.remove)
    run("addin", "bundle", "-o", "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert max(map(len, bundle.namelist())) < 160, "Explorer unpacks no path of over 260 characters"
        bundle.extractall(wine.prefix / "drive_c/Mes données (2024)")
    folder = wine.prefix / "drive_c/Mes données (2024)/xlscore"
    listed = (folder / "Licences/List.txt").read_text(encoding="utf-8")
    assert re.search(r"\ncvxopt .*: GPL", listed)
    assert any(
        b"GNU GENERAL PUBLIC LICENSE" in path.read_bytes() for path in folder.glob("Licences/cvxopt/*")
    )
    assert list(folder.glob("Licences/xlscore/*"))

    def double_click(name, *arguments):
        return wine.run("cmd", "/c", name, *arguments, cwd=folder)

    said = double_click("Install.cmd")
    assert [line.split()[1] for line in said.splitlines() if line.startswith("problem")] == ["Excel:"]
    [addin] = wine.prefix.glob("drive_c/users/*/AppData/Roaming/Microsoft/Excel/XLSTART/xlscore.xlam")
    assert read_settings(addin)["INTERPRETER_WIN"] == r"C:\Mes données (2024)\xlscore\Python\python.exe"

    (tmp_path / "command.txt").write_text(excel_with(addin)[0].evaluate("XLPyCommand()"), encoding="utf-8")
    caller = [windows_path(ROOT / "tests/support/com_server.py"), windows_path(tmp_path / "command.txt")]
    assert "0.392" in wine.run(folder / "Python/python.exe", *caller)

    example = r"Python\Lib\site-packages\xlscore\workflow\german_credit.xlsx"
    double_click("xlscore.cmd", "fit", example, "--method", "svm", "--model", "card.json", "-o", "card.xlsx")
    run("fit", WORKBOOKS / "german_credit.xlsx", "--method", "svm", "--model", "card.json", "-o", "card.xlsx")
    assert card_in(folder / "card.json") == card_in(tmp_path / "card.json")

    (folder / "loans.csv").write_text("âge;outcome\n" + "30,5;good\n20,5;bad\n" * 40, encoding="cp1252")
    assert "80" in double_click("xlscore.cmd", "check", "loans.csv")

    double_click("Uninstall.cmd")
    assert not addin.exists()
