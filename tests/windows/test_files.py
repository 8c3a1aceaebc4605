"""What only Windows does with files: locks, and its own paths."""

import sys

import pytest

from tests.support.small_loans import small_loans

pytestmark = [
    pytest.mark.windows,
    pytest.mark.skipif(sys.platform != "win32", reason="test_wine.py runs these in Windows Python"),
]


@pytest.fixture
def loans(tmp_path):
    path = tmp_path / "Prêts & 信用 (2024)" / "Łódź.csv"
    path.parent.mkdir()
    lines = (";".join("" if cell is None else str(cell) for cell in row) for row in small_loans())
    path.write_text("\n".join(lines).replace("rent", "loué"), encoding="cp1252")
    return path


@pytest.mark.parametrize("name", ["result.xlsx", "card.json"])
def test_a_file_that_another_program_holds_open_is_left_as_it_was(name, loans, run):
    fit = ("fit", loans, "-o", loans.with_name("result.xlsx"), "--model", loans.with_name("card.json"))
    run(*fit)
    before, files = loans.with_name(name).read_bytes(), set(loans.parent.iterdir())
    with loans.with_name(name).open("rb"):
        assert "open in another program" in run(*fit, "--method", "pocket", status=2)
    assert (loans.with_name(name).read_bytes(), set(loans.parent.iterdir())) == (before, files)


def test_no_file_stays_open_so_that_a_workbook_can_be_replaced_and_deleted(loans, run):
    result = loans.with_name("result.xlsx")
    run("fit", loans, "-o", result)
    run("fit", result, "--in-place")
    run("score", result, loans, "-o", loans.with_name("scores.csv"))
    assert "unseen" not in loans.with_name("scores.csv").read_text(encoding="utf-8-sig")
    for path in loans.parent.iterdir():
        path.unlink()


def test_the_input_is_known_under_another_case_of_its_name(loans, run):
    run("fit", loans, "--model", "card.json", "-o", "result.xlsx")
    before = loans.read_bytes()
    run("score", "card.json", loans, "-o", loans.with_name(loans.name.upper()), status=2)
    assert loans.read_bytes() == before


def test_a_name_that_windows_forbids_gets_a_message(loans, run):
    assert "what?.xlsx" in run("fit", loans, "-o", "what?.xlsx", status=2)
