import pytest

from tests.support.comparing import cells_of
from tests.support.object_model import Collection, ExcelObject
from xlscore.excel import macros
from xlscore.excel.functions.calls import arguments_of


@pytest.fixture
def book(open_live, loans_file):
    book = open_live(loans_file)
    enter(book.sheets["About"], "C1", "=COSTSCORE_FIT(Loans!A1:F81,,Setup!A1:B5)")
    return book


def enter(sheet, address, formula):
    sheet[address].formula2 = formula


def test_results_become_native_formulas_that_follow_the_applicants(book, windows, tmp_path):
    new = book.sheets["New ones"]
    enter(new, "F2", "=COSTSCORE(A1:D8,About!C1#)")
    enter(new, "G2", '=COSTSCORE(A1:D8,About!C1#,"reasons")')
    for row in range(2, 9):
        enter(new, f"K{row}", f'=COSTSCORE(A{row}:D{row},About!C1#,"decision",$A$1:$D$1)')
    enter(new, "L2", "=COSTSCORE_VCBOUND(200,15)")
    new["M2"].formula = '=SUM(F2:F8)&" COSTSCORE(x)"'
    new["N2"].value = "'=COSTSCORE(A1:D8,About!C1#)"
    before, card, sheets = new.used_range.value, book.sheets["About"].used_range.value, book.sheet_names

    macros.freeze()

    [question] = windows.alerts
    assert "9 of this workbook's formulas will become native" in question
    assert "New ones!L2" in question
    assert book.sheet_names == [*sheets, "Frozen card", "Frozen scores"]
    assert (new.used_range.value, book.sheets["About"].used_range.value) == (before, card)
    assert all(sheet.api.functions == {} for sheet in book.sheets)
    assert cells_of(book.api.save_as(tmp_path / "frozen.xlsx"), values=False)["New ones"]["F2"].startswith(
        "='Frozen"
    )
    assert before[1][5] != before[2][5]
    new["B2:D2"].value = [f"'{before[2][1]}", *before[2][2:4]]
    assert new["F2"].value == before[2][5]


def test_a_formula_on_a_spill_gets_its_plain_address(book):
    about = book.sheets["About"]
    spill = about.range("C1#").address
    about.api.functions[1, 2] = '=ROWS(C1#)+ROWS(Loans!C1#)&"C1#"', about["B1"].api
    macros.freeze()
    assert about["B1"].formula.startswith(f"=ROWS({spill})+ROWS(Loans!C1")


def test_nothing_changes_if_the_user_cancels(book, windows, monkeypatch):
    monkeypatch.setattr(windows.engine.win32api, "MessageBox", lambda *arguments: 2)
    macros.freeze()
    assert book.sheets["About"]["C1"].formula.startswith("=COSTSCORE_FIT")


def test_a_workbook_without_the_functions_is_told_so(open_live, loans_file, windows):
    open_live(loans_file)
    macros.freeze()
    assert "already works without the add-in" in windows.alerts[0]


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        (
            "=COSTSCORE('a,(b'!A1:B2, card,,T[[#Headers],[a]:[b]])",
            ["'a,(b'!A1:B2", "card", "", "T[[#Headers],[a]:[b]]"],
        ),
        ('=@costscore({1,2},F(A1,"),"))', ["{1,2}", 'F(A1,"),")']),
        ("=COSTSCORE(a,b)+COSTSCORE(c,d)", None),
        ("=COSTSCORE_FIT(a)", None),
    ],
)
def test_arguments_are_split_at_their_own_commas(formula, arguments):
    assert arguments_of(formula, "COSTSCORE") == arguments


def test_a_text_longer_than_any_formula_does_not_stand_in_the_way(book):
    book.sheets["About"]["A3"].value = "x" * 8_300
    macros.freeze()
    assert book.sheets["About"].api.functions == {}


def test_a_name_of_a_spill_gets_its_plain_address(book):
    spill = book.sheets["About"].range("C1#").address
    name = ExcelObject("Excel.Name", Name="card", RefersTo="=About!$C$1#")
    vars(book.api)["Names"] = Collection("Excel.Names", items=[name])
    macros.freeze()
    assert name.RefersTo == f"=About!{spill}"


def test_a_name_or_a_conditional_format_that_calls_the_addin_stops_it(book, windows):
    about, call = book.sheets["About"], "=COSTSCORE_VCBOUND(200,15)>1"
    rule = ExcelObject("Excel.FormatCondition", Type=2, AppliesTo=about["A1:A9"].api, Formula1=call)
    about.api.conditions += [ExcelObject("Excel.ColorScale", Type=3), rule]
    macros.freeze()
    vars(book.api)["Names"] = Collection(
        "Excel.Names", items=[ExcelObject("Excel.Name", Name="bound", RefersTo=call)]
    )
    macros.freeze()
    assert windows.alerts[0].startswith("About: the conditional format of A1:A9 calls the add-in")
    assert 'the name "bound" calls the add-in' in windows.alerts[1]
    assert about["C1"].formula.startswith("=COSTSCORE_FIT")
