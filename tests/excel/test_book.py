import datetime as dt

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from xlscore.errors import NoTableError
from xlscore.excel.live.book import LiveBook
from xlscore.excel.live.cells import _cell
from xlscore.table.cells import CellError
from xlscore.table.sources.opening import open_book


@pytest.fixture
def saved(tmp_path):
    def save(rows, change=lambda sheet: None):
        workbook = openpyxl.Workbook()
        workbook.active.title = "Loans"
        for row in rows:
            workbook.active.append(row)
        change(workbook.active)
        workbook.save(tmp_path / "loans.xlsx")
        return tmp_path / "loans.xlsx"

    return save


def described(table):
    columns = [
        (c.name, c.position, c.kind, c.heading, [c.value(i) for i in range(len(table))])
        for c in table.columns
    ]
    return columns, table.row_numbers.tolist(), list(map(str, table.notes))


def test_cells_keep_their_kinds(open_live, saved):
    def as_currency(sheet):
        sheet["F2"].number_format = "[$$-409]#,##0.00"

    rows = [[], [None, "007", dt.datetime(2024, 2, 29), "=1/0", True, 1.23456789]]
    book = LiveBook(open_live(saved(rows, as_currency)))
    assert book.cells("Loans") == [
        [None] * 6,
        [None, "007", dt.datetime(2024, 2, 29), CellError("#DIV/0!"), True, 1.23456789],
    ]


def test_a_table_is_read_as_from_its_file(open_live, saved):
    rows = [["Loans of 2024"], [], [None, "Opened", "Age", None, "Income", "Outcome"]]
    rows += [[None, None, "18-25", "26-40"]]
    rows += [
        [
            None,
            dt.datetime(2024, 1, 1 + i),
            i % 2,
            1 - i % 2,
            "#N/A" if i == 3 else 100.5 * i,
            ["good", "bad "][i % 2],
        ]
        for i in range(12)
    ]
    path = saved(rows, lambda sheet: sheet.merge_cells("C3:D3"))
    live = LiveBook(open_live(path)).table("Loans")
    assert described(live) == described(open_book(path).table("Loans"))
    assert live.column("26-40").heading == "Age"


def test_the_table_under_the_cursor_is_taken(open_live, saved):
    rows = [["a", "b", None, None, "c", "d"], *([i, i % 2, None, None, -i, i % 3] for i in range(9))]
    book = open_live(saved(rows + [[i, i % 2] for i in range(20)]))
    assert [column.name for column in LiveBook(book).table("Loans").columns] == ["a", "b"]
    book.sheets[0]["F5"].select()
    assert [column.name for column in LiveBook(book).table("Loans").columns] == ["c", "d"]


def test_an_excel_table_is_read_without_its_row_of_totals(open_live, saved):
    rows = [["a", "b"], *([i, i % 2] for i in range(9)), [17, 3]]
    table = Table(displayName="Past", ref="A1:B11", totalsRowCount=1)
    path = saved(rows, lambda sheet: sheet.add_table(table))
    live = LiveBook(open_live(path)).table("Loans")
    assert described(live) == described(open_book(path).table("Loans"))
    assert len(live) == 9


def test_an_empty_sheet_has_no_table(open_live, saved):
    with pytest.raises(NoTableError):
        LiveBook(open_live(saved([]))).table("Loans")


def test_errors_that_xlwings_does_not_name_are_still_errors():
    assert [_cell(code) for code in (-2146826243, -2146826238)] == [CellError("#SPILL!"), CellError("#CALC!")]


def test_merged_cells_padded_numbers_and_hidden_rows_are_read_as_from_the_file(open_live, saved):
    def dress(sheet):
        for top in range(2, 62, 10):
            sheet.merge_cells(f"A{top}:A{top + 9}")
        for row in range(2, 50):
            sheet.cell(row, 2).number_format = "00000"
        for row in (5, 6, 40):
            sheet.row_dimensions[row].hidden = True

    rows = [["region", "postcode", "age", "outcome"]]
    rows += [
        [f"R{i // 10}", 2345 + i % 3, None if i % 7 == 3 else 20 + i, "bad" if i % 3 else "good"]
        for i in range(60)
    ]
    path = saved(rows, dress)
    live = LiveBook(open_live(path)).table("Loans")
    assert described(live) == described(open_book(path).table("Loans"))
    assert (live.column("region").value(59), live.column("postcode").value(0)) == ("R5", "02345")
    assert any("3 hidden rows" in note.message for note in live.notes)
