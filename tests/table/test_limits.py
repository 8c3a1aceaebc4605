"""Input past a stated limit is refused, and the manual states each limit."""

import zipfile

import pytest

from tests.support.loans import save_workbook, table_of
from tests.support.reference import ROOT
from tests.support.tables import CLEAN, rezip, save_text, save_xlsb
from xlscore.errors import XlscoreError
from xlscore.table import limits
from xlscore.table.sources import sheet_check


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (lambda: "a,b\n" + "1,2\n" * (limits.MAX_ROWS + 1), "10,000,000 rows"),
        (lambda: "a," * limits.MAX_COLUMNS + "a\n1\n", "16,384 columns"),
        (lambda: ",".join(f"c{k}" for k in range(2000)) + "\n" + "1,2\n" * 60_000, "100,000,000 cells"),
        (lambda: "a,b\n1," + "x" * 32_768, r"!B2: .*32,767 characters"),
        (lambda: 'a,b\n1,"' + "x\n" * 100_000, r"row 2: .*32,767 characters"),
        (lambda: "a,b\n" + "1," * limits.MAX_ROW_BYTES, "a row holds more than"),
    ],
)
@pytest.mark.slow
def test_an_oversized_csv_file_is_refused(tmp_path, text, limit):
    with pytest.raises(XlscoreError, match=limit):
        table_of(save_text(tmp_path, text()))


def test_a_cell_may_be_as_long_as_in_excel_and_no_longer():
    assert len(table_of({"a": ["x" * 32_767]}).columns[0].value(0)) == 32_767
    with pytest.raises(XlscoreError, match=r"data!A2: .*32,767"):
        table_of({"a": ["x" * 32_768]})


@pytest.mark.slow
def test_a_workbook_that_unzips_to_far_more_than_its_size_is_refused(tmp_path):
    path = save_workbook(tmp_path / "t.xlsx", Loans=CLEAN)
    with pytest.raises(XlscoreError, match="unzips to over 200 times"):
        table_of(rezip(path, tmp_path / "b.xlsx", lambda name, xml: xml + b" " * 2**25 * ("sheet1" in name)))


def test_a_workbook_that_declares_too_much_is_refused_unread(tmp_path):
    with zipfile.ZipFile(save_workbook(tmp_path / "t.xlsx", Loans=CLEAN), "a") as package:
        package.writestr("large.bin", "")
        package.getinfo("large.bin").file_size = 5 * 2**30
    with pytest.raises(XlscoreError, match="the limit is 4,096 MB"):
        table_of(tmp_path / "t.xlsx")


def test_a_far_cell_in_a_format_that_is_held_as_a_rectangle_is_refused(tmp_path):
    with pytest.raises(XlscoreError, match="Clear any cell far from the table"):
        table_of(save_xlsb(tmp_path / "t.xlsb", [[1] * 2000, *[[]] * 20_000, [1]]))


def test_the_manual_states_every_limit():
    manual = (ROOT / "docs/tables.md").read_text(encoding="utf-8")
    for name in filter(str.isupper, vars(limits)):
        limit = getattr(limits, name)
        assert (f"{limit // 2**20:,} MB" if name.endswith("BYTES") else f"{limit:,}") in manual, name


def test_a_workbook_of_too_many_cells_is_refused_early(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_check, "MAX_CELLS", 20)
    with pytest.raises(XlscoreError, match=r"cells \(about"):
        table_of(save_workbook(tmp_path / "t.xlsx", Loans=CLEAN))
