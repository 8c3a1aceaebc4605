"""Each function's VBA wrapper is executed, and reaches Python through xlwings' own CallUDF."""

import openpyxl
import pytest
from pyopenvba.interpreter import VBAErrorValue

import xlscore
from tests.support.vba import excel_with, put

VALUE_ERROR = VBAErrorValue(2015)
TABLE, CARD, BLANK = 'Range("A1:F81")', 'Range("AA1").CurrentRegion', 'Range("Z99")'


@pytest.fixture(scope="module")
def batch(loans_file, tmp_path_factory):
    """What batch mode writes: the card's range, and the Scores sheet by column."""
    path = tmp_path_factory.mktemp("batch") / "scored.xlsx"
    xlscore.fit_workbook(loans_file, path)
    workbook = openpyxl.load_workbook(path, data_only=True)

    def named(name):
        [(sheet, address)] = workbook.defined_names[name].destinations
        return workbook[sheet][address]

    columns = workbook["Scores"].iter_cols(min_row=named("xlscore_scores")[0][0].row - 1, values_only=True)
    return {header: ["" if cell is None else cell for cell in cells] for header, *cells in columns} | {
        "card": [[cell.value for cell in row] for row in named("xlscore_card")],
        "cutoff": named("xlscore_cutoff").value,
        "bound": named("xlscore_vc_bound").value,
    }


@pytest.fixture
def excel(addin, windows, loan_rows, batch):
    excel, excel.outside = excel_with(addin, server=windows.server)
    put(excel, "A1", loan_rows)
    put(excel, "AA1", batch["card"])
    put(excel, "H1", [["cost", "Stake"]])
    return excel


def column(values):
    return [[value] for value in values]


def test_a_whole_range_gets_batch_modes_results(excel, batch):
    assert excel.evaluate(f"COSTSCORE({TABLE}, {CARD})") == column(batch["Score"])
    assert excel.evaluate(f'COSTSCORE({TABLE}, {CARD}, " Decision")') == column(batch["Decision"])
    assert excel.evaluate(f'COSTSCORE({TABLE}, {CARD}, "flags")') == column(batch["Flags"])
    assert excel.evaluate(f'COSTSCORE({TABLE}, {CARD}, "risk")') == column(batch["Risk score"])
    assert [pd for [pd] in excel.evaluate(f'COSTSCORE({TABLE}, {CARD}, "pd")')] == pytest.approx(batch["PD"])
    for output, headers in {
        "points": ["Band", "Income", "Home"],
        "reasons": ["Reason 1", "Reason 2", "Reason 3", "Reason 4"],
    }.items():
        result = excel.evaluate(f'COSTSCORE({TABLE}, {CARD}, "{output}")')
        assert list(map(list, zip(*result, strict=True))) == [batch[header] for header in headers]


def test_one_row_gives_one_value_with_its_header_or_beside_it(excel, batch):
    assert excel.evaluate(f'COSTSCORE(Range("A1:F2"), {CARD})') == batch["Score"][0]
    for row in (2, 3, 6):
        result = excel.evaluate(f'COSTSCORE(Range("B{row}:D{row}"), {CARD}, , Range("B1:D1"))')
        assert result == batch["Score"][row - 2]


def test_one_column_and_one_cell_are_scored_by_a_card_of_one_characteristic(excel, loan_rows):
    rows = [[row[2], row[5]] for row in loan_rows]
    put(excel, "K1", rows)
    card, scores = 'COSTSCORE_FIT(Range("K1:L81"))', xlscore.fit(rows).score(rows).tolist()
    assert excel.evaluate(f'COSTSCORE(Range("K1:K5"), {card})') == column(scores[:4])
    assert excel.evaluate(f'COSTSCORE(Range("K2"), {card}, , Range("K1"))') == scores[0]
    assert excel.evaluate(f'COSTSCORE({rows[1][0]}, {card}, , "income")') == scores[0]


def test_whole_columns_are_read_as_far_as_they_are_used(excel, batch):
    assert excel.evaluate(f'COSTSCORE(Range("A:F"), {CARD})') == column(batch["Score"])


def test_blank_optional_arguments_count_as_left_out(excel, batch):
    assert excel.evaluate(f"COSTSCORE({TABLE}, {CARD}, {BLANK}, {BLANK})") == column(batch["Score"])
    assert excel.evaluate(f'COSTSCORE_FIT({TABLE}, "", {BLANK})') == excel.evaluate(f"COSTSCORE_FIT({TABLE})")
    assert excel.evaluate(f"COSTSCORE_VCBOUND(200, 15, {BLANK}, {BLANK})") == excel.evaluate(
        "COSTSCORE_VCBOUND(200, 15, 0, 0.9)"
    )


def test_an_error_cell_scores_as_a_blank_and_an_empty_row_as_nothing(excel, batch):
    excel.sheet(1).set_value("C6", "=1/0")
    excel.evaluate('Range("A3:F3").ClearContents')
    expected = column(batch["Score"][:5])
    assert excel.evaluate(f'COSTSCORE(Range("A1:F6"), {CARD})') == [expected[0], [""], *expected[2:]]


def test_an_edited_point_changes_the_score(excel, batch, loan_rows):
    row = next(n for n, cells in enumerate(batch["card"]) if cells[:2] == ["Home", loan_rows[1][3]])
    excel.sheet(1).set_value(f"AC{row + 1}", batch["card"][row][2] + 7)
    assert excel.evaluate(f'COSTSCORE(Range("A1:F2"), {CARD})') == batch["Score"][0] + 7


def test_a_fitted_card_has_batch_modes_figures_and_scores_alike(excel, batch):
    fit = f'COSTSCORE_FIT({TABLE}, "bayes", Range("H1:I1"))'
    figures = {row[0]: row[2] for row in excel.evaluate(fit)}
    assert (figures["Cut-off"], figures["VC bound"]) == (batch["cutoff"], pytest.approx(batch["bound"]))
    assert excel.evaluate(f"COSTSCORE({TABLE}, {fit})") == column(batch["Score"])


def test_a_fit_that_fails_spills_the_reason_with_its_cell(excel):
    excel.sheet(1).set_value("E9", "tbc")
    fit = f'COSTSCORE_FIT({TABLE}, , Range("H1:I1"))'
    reason = excel.evaluate(fit)
    assert reason.startswith("xlscore: Sheet1!E9: ")
    assert excel.evaluate(f"COSTSCORE({TABLE}, {fit})") == VALUE_ERROR
    assert excel.evaluate(f'COSTSCORE({TABLE}, {fit}, "flags")') == reason


def test_cutoff_risk_and_bound(excel, batch, loan_rows):
    loans = [
        (score, row[5] == "bad", row[4]) for score, row in zip(batch["Score"], loan_rows[1:], strict=True)
    ]

    def risk(cutoff):
        return sum(cost for score, is_bad, cost in loans if (score > cutoff) == is_bad) / len(loans)

    scores, outcomes, costs = f"COSTSCORE({TABLE}, {CARD})", 'Range("F2:F81")', 'Range("E2:E81")'
    best = excel.evaluate(f"COSTSCORE_CUTOFF({scores}, {outcomes}, {costs})")
    assert risk(best) == min(map(risk, [-1e9, *batch["Score"]]))
    assert excel.evaluate(f"COSTSCORE_RISK({scores}, {outcomes}, {best}, {costs})") == pytest.approx(
        risk(best)
    )
    assert excel.evaluate(f"COSTSCORE_CUTOFF(Array(1, 2, 4), Array(True, 1, False), {BLANK})") == 3.5
    assert excel.evaluate("COSTSCORE_RISK(5, True, 4)") == 1
    # Twice the bound that Falkowski and Clausen publish for 200 rows and 14 characteristics.
    assert excel.evaluate("COSTSCORE_VCBOUND(200, 15)") == pytest.approx(2 * 0.679, abs=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        f'COSTSCORE(Range("A1:B9"), {CARD})',
        f'COSTSCORE(Range("A2:F2"), {CARD})',
        f"COSTSCORE({TABLE}, {TABLE})",
        f'COSTSCORE({TABLE}, {CARD}, "grade")',
        f'COSTSCORE({TABLE}, {CARD}, "rating")',
        "COSTSCORE_CUTOFF(Array(1, 2), Array(1, 0, 1))",
        "COSTSCORE_CUTOFF(Array(1, CVErr(2042)), Array(1, 0))",
        "COSTSCORE_RISK(Array(1, 2), Array(1, 2), 1)",
        f"COSTSCORE_RISK(Array(1, 2), Array(1, 0), {BLANK})",
        "COSTSCORE_VCBOUND(0, 15)",
        'COSTSCORE_VCBOUND(200, "many")',
    ],
)
def test_bad_arguments_give_a_real_error_value(excel, call):
    assert excel.evaluate(call) == VALUE_ERROR
    assert isinstance(excel.outside.failure, xlscore.XlscoreError)
