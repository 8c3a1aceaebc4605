"""The Setup sheet: written for any table, and read by the next run."""

import openpyxl
import pytest

import xlscore
from tests.support.loans import loans, save_csv, save_workbook, setup_cell, text_of
from xlscore.options import OPTIONS, resolve
from xlscore.settings.characteristics_sheet import yellow_cells
from xlscore.settings.setup_sheet import read_settings, setup_in
from xlscore.table.sources.opening import open_book

QUICK = ["--folds", 2, "--json"]


def loan_book():
    columns = loans()
    kinds = {"good": ["Repaid", "Repaid", "Running"], "bad": ["Default", "Written off, sold", "Default"]}
    return {"status": [kinds[value][k % 3] for k, value in enumerate(columns.pop("class"))], **columns}


def typed(path, **cells):
    book = openpyxl.load_workbook(path)
    for label, value in cells.items():
        setup_cell(book, label).value = value
    book.save(path)


@pytest.mark.slow
def test_each_status_has_its_count_and_a_drop_down_that_the_fit_obeys(run, tmp_path):
    count = loan_book()["status"].count
    path = save_workbook(tmp_path / "book.xlsx", Loans=loan_book())
    assert "Complete the Setup sheet" in run("setup", path, "--in-place")
    book = openpyxl.load_workbook(path)
    cell = setup_cell(book, "Running")
    assert cell.offset(0, 1).value == count("Running")
    [offer] = [
        rule for rule in book["Setup"].data_validations.dataValidation if cell.coordinate in rule.sqref
    ]
    assert [row[0].value for row in book["Setup"][offer.formula1]] == ["good", "bad", "ignore"]

    typed(path, **{"Default": "bad", "Written off, sold": "Bad", "Running": "ignore", "Repaid": "good"})
    result = run("fit", path, "--in-place", *QUICK)
    assert (result["rows"], result["bad_rows"]) == (
        400 - count("Running"),
        count("Default") + count("Written off, sold"),
    )

    typed(path, **{"Written off, sold": "ignore"})
    assert run("fit", path, "--in-place", *QUICK)["bad_rows"] == count("Default")
    typed(path, bad="Default; Running", ignore=None)
    assert run("fit", path, *QUICK, "--keep", "income")["bad_rows"] == count("Default") + count("Running")
    typed(path, Repaid="fine")
    assert "Enter one of: good, bad, ignore" in run("fit", path, status=2)


@pytest.mark.parametrize(
    "sheets",
    [
        {"Old": loans(50), "New": loans(80)},
        {"A": {"x": [1, 2, 3], "y": [4, 5, 6]}, "B": {"x": [1, 2, 3, 4], "z": [7, 8, 9, 1]}},
        {"Loans": {"amount": ["1,250", "2,500", "3,750", "1,125"], "class": ["good", "bad"] * 2}},
        {"Empty": [[None]]},
    ],
    ids=["two tables", "no outcome", "unclear decimals", "no table"],
)
def test_a_setup_sheet_is_written_however_unclear_the_table(run, tmp_path, sheets):
    run("setup", save_workbook(tmp_path / "in.xlsx", **sheets), "-o", "out.xlsx")
    assert "label | " in text_of("out.xlsx", "Setup")


def test_every_option_comes_back_from_the_sheet_as_it_was_given(run, tmp_path):
    given = {
        **{"sheet": "Loans", "encoding": "cp1250", "separator": "tab", "label": "status", "bad": "Default"},
        **{"ignore": "Running", "where": "years > 1", "weight": "2", "bad-rate": 0.05, "rejects": "r.csv"},
        **{
            "reject-odds": 3,
            "inputs": "plain",
            "shape": "free",
            "grades": "A:0.1; B:1",
            "incumbent": "amount",
        },
        **{
            "rule": "refer if years < 2: New",
            "keep": "years",
            "monotone": "years:peak",
            "blank": "income:worst",
        },
        **{"order": "housing:rent; free; own", "special": "income:-7, -8;", "edges": "gone:2020-01-31"},
    }
    path = save_workbook(tmp_path / "in.xlsx", Loans=loan_book())
    run("setup", path, "--in-place", *(f"--{name}={value}" for name, value in given.items()))
    assert resolve({}, setup_in(open_book(path))[1]) == resolve(given)
    keys = {row[0].value for row in openpyxl.load_workbook(path)["Setup"].iter_rows()}
    assert [o.name for o in OPTIONS if o.topic != "Columns" and o.name not in keys] == ["table", "query"]


@pytest.mark.parametrize("row", [["query", "select 1"], ["rejects", "sqlite:///loans.db"]])
def test_a_sheet_cannot_reach_a_database(row):
    with pytest.raises(ValueError, match=r"Setup!B1: .* database"):
        read_settings([row], "Setup")


def test_a_sheet_laid_out_as_in_the_first_release_is_read():
    headers = ["Column", "Role", "Used as", "Monotone", "Edges", "Groups", "Special codes", "Reason"]
    grid = [
        ["Option", "Value"],
        ["bad", "1"],
        headers,
        ["age", "include", "numbers", "up", "30", None, "-1; -2"],
    ]
    given = {"bad": 1, "include": "age", "monotone": "age:up", "edges": "age:30", "special": "age:-1,-2"}
    assert resolve({}, read_settings(grid, "Setup")) == resolve(given)


def test_a_csv_file_gets_a_workbook_with_its_table_to_go_on_in(run, tmp_path):
    run("setup", save_csv(tmp_path / "book.csv", loan_book()))
    typed("book.scored.xlsx", Default="bad")
    assert run("fit", "book.scored.xlsx", *QUICK)["bad"] == "Default"


@pytest.mark.slow
def test_an_edge_changed_beside_a_chart_reaches_the_fit_and_then_stands_on_setup(run, tmp_path):
    path = save_workbook(tmp_path / "in.xlsx", Loans=loans())
    run("screen", path, "--in-place", "--edges", "years:10;20")
    book = openpyxl.load_workbook(path)
    places = yellow_cells(open_book(path).cells("Characteristics"), "Characteristics")
    cells = [book["Characteristics"].cell(place.row, place.column) for place in places]
    [cell] = [cell for cell in cells if str(cell.value) == "20"]
    cell.value = 15
    book.save(path)
    result = run("fit", path, "--in-place", "--model", "card.json", *QUICK)
    assert any('edges of "years"' in note for note in result["notes"])
    assert {item.name: item.edges for item in xlscore.load("card.json").characteristics}["years"] == (10, 15)
    assert setup_cell(openpyxl.load_workbook(path), "years", "Edges").value == "10; 15"


def test_numbers_whose_decimal_mark_is_unclear_are_copied_as_text_for_setup_to_settle(run, tmp_path):
    (tmp_path / "in.csv").write_text("a;class\n1,250;good\n2,500;bad\n3,125;good\n", encoding="utf-8")
    assert "with the option decimal" in run("setup", "in.csv")
    assert openpyxl.load_workbook("in.scored.xlsx")["in"]["A2"].value == "1,250"


def test_the_loans_cannot_be_their_own_refused_applicants(run, tmp_path):
    path = save_workbook(tmp_path / "in.xlsx", Loans=loans(), About=[["Synthetic"]])
    assert "names the sheet of the loans" in run("fit", path, "--sheet=Loans", "--rejects=Loans", status=2)


def test_a_column_keeps_all_of_its_roles_on_the_sheet(run, tmp_path):
    save_workbook(tmp_path / "roles.xlsx", Loans=loans(200))
    run("setup", tmp_path / "roles.xlsx", "--in-place", "--protected", "housing", "--include", "housing")
    options = resolve({}, setup_in(open_book(tmp_path / "roles.xlsx"))[1])
    assert options.protected == options.include == ("housing",)
