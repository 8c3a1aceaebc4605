"""The table is found among whatever else a sheet holds, in every host alike."""

from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table as ExcelTable

from tests.support.loans import save_workbook, table_of
from tests.support.tables import CLEAN, HEADER, LOANS, notes_of, read_as, rows_of
from xlscore.errors import NoTableError, XlscoreError
from xlscore.table.cells import ERRORS, UNCACHED
from xlscore.table.grid import read_grid

AGES, INCOMES = sum(row[0] for row in LOANS), sum(row[1] for row in LOANS)


@pytest.fixture(params=["csv", "xlsx", "grid"])
def read(request, tmp_path):
    return lambda rows: read_as(request.param, rows, tmp_path)


def beside(rows, others):
    return [[*row, None, *(others[k] if k < len(others) else [])] for k, row in enumerate(rows)]


UNTIDY = {
    "title": ([["Loans of 2024"], ["Amounts in EUR"], [], *CLEAN], "leaves out rows 1 and 2"),
    "title on the header": ([["Loans of 2024"], *CLEAN], "leaves out row 1"),
    "details above": ([["Report", "Loans"], ["Rows", 20], [], *CLEAN], "leaves out rows 1 and 2"),
    "not at A1": ([[], [], *([None, None, *row] for row in CLEAN)], ""),
    "empty rows": ([HEADER, [], *LOANS[:7], [], [], *LOANS[7:]], "skipped as empty"),
    "empty column": ([[*row[:2], None, *row[2:]] for row in CLEAN], ""),
    "placeholders": ([["X1", "X2", "X3", "Y"], *CLEAN], "leaves out row 1"),
    "units": ([HEADER, ["years", "EUR", None, None], *LOANS], "second header"),
    "padded names": ([["age ", " income", "hous\u200bing", "class\xa0"], *LOANS], ""),
    "total": ([*CLEAN, ["Total", INCOMES]], "row 22 was left out as totals"),
    "total with words": ([*CLEAN, ["Total", INCOMES, "all", "20 loans"]], "row 22 was left out as totals"),
    "total on the right": ([*CLEAN, [], [AGES, INCOMES, "Total"]], "row 23 was left out as totals"),
    "total on top": ([HEADER, ["Total", INCOMES], *LOANS], "row 2 was left out as totals"),
    "bare sums": ([*CLEAN, [None, f"{INCOMES:,.2f}"]], "row 22 was left out as totals"),
    "sums and means": ([*CLEAN, [AGES, INCOMES], [AGES / 20, INCOMES / 20]], "rows 22 and 23 were left out"),
    "footnotes": (
        [*CLEAN, [], ["Source: the bank"], ["* provisional"]],
        "rows 23 and 24 were left out as notes",
    ),
    "header again": ([HEADER, *LOANS[:9], HEADER, *LOANS[9:]], "row 11 was left out as a repeat"),
    "list beside": (beside(CLEAN, [["Codes"], ["own"], ["rent"]]), "column F was left out"),
    "table below": ([*CLEAN, [], ["rate", "term"], [0.1, 12], [0.2, 24]], "left out as another table"),
    "row names": ([[None, *HEADER], *([k, *row] for k, row in enumerate(LOANS))], "column A was left out"),
}


@pytest.mark.parametrize(("rows", "note"), UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_sheet_gives_the_clean_table_and_says_what_it_left_out(read, rows, note):
    table = read(rows)
    assert rows_of(table) == CLEAN
    assert note in notes_of(table)


def test_a_clean_table_has_no_notes(read):
    assert read(CLEAN).notes == ()


def test_cells_keep_their_addresses(read):
    table = read(UNTIDY["not at A1"][0])
    assert str(table.place(table.column("INCOME"), 1)).endswith("!D5")


ODD_LOANS = [
    ["refused", "withheld", "free", "bad"],
    ["18-25", "3+", "free", None],
    [None, None, "own", None],
    [None, None, "free", "bad"],
    [30, None, None, None],
    [30, 1200, "Total", "good"],
]


@pytest.mark.parametrize("loan", ODD_LOANS, ids=str)
@pytest.mark.parametrize(("at", "gap"), [(0, []), (10, [[]]), (20, []), (20, [[]])])
def test_an_odd_loan_is_kept_wherever_it_stands(loan, at, gap):
    table = read_grid("Loans", [HEADER, *LOANS[:at], *gap, loan, *LOANS[at:]])
    assert rows_of(table) == [HEADER, *LOANS[:at], loan, *LOANS[at:]]


@pytest.mark.parametrize(
    ("label", "figures", "is_total"),
    [
        ("Total Gas Ltd", [41, 700], False),
        ("Sum Ting", [41, 700], False),
        ("Total north", [None, 2100], True),
        ("All", [None, 2100], True),
    ],
)
def test_a_label_that_could_be_a_name_is_a_total_only_if_it_adds_up(label, figures, is_total):
    loans = [[f"Firm {k}", 20 + k * 13 % 50, 100 * k, "own"] for k in range(7)]
    figures = [sum(loan[1] for loan in loans), figures[1]] if is_total else figures
    table = read_grid("Loans", [["name", "age", "amount", "home"], *loans, [label, *figures, None]])
    assert len(table) == 8 - is_total


@pytest.mark.parametrize("word", ["Average", "Total loss"])
def test_a_category_that_reads_like_a_total_is_a_loan(word):
    rows = [
        ["history", "job", "age", "bad"],
        *([[word, "Poor"][k % 2], "clerk", 20 + k, k % 2] for k in range(20)),
    ]
    rows.append([word, None, 44, 0])
    assert rows_of(read_grid("Loans", rows)) == rows


def test_subtotals_are_left_out_however_many_there_are(read):
    header, rows, loans = ["branch", "age", "income", "debt", "class"], [], []
    for branch in ("North", "South", "West"):
        loans += [[branch, 20 + k, 100 * k, k, "good"] for k in range(4)]
        rows += [*loans[-4:], [f"{branch} Total", None, 600, 6]]
    assert rows_of(read([header, *rows, ["Grand Total", None, 1800, 18]])) == [header, *loans]


def test_a_last_row_of_invisible_characters_is_a_note(read):
    assert rows_of(read([*CLEAN, [None, None, "\ufeff"]])) == CLEAN


def test_a_table_of_words_alone_is_found_below_its_title(read):
    rows = [HEADER[2:], *(row[2:] for row in LOANS)]
    assert rows_of(read([["Loans"], [], *rows])) == rows


def test_years_may_be_column_names(read):
    table = read([[2019, 2020, 2021, "class"], [1, 5, 3, "good"], [4, 5, 7, "bad"]])
    assert rows_of(table)[0] == ["2019", "2020", "2021", "class"]


BANDS = [
    ["No", "Age", None, "Housing", None, "Rating"],
    [None, "18-25", "26-40", "own", "rent", None],
    *([k, k % 2, 1 - k % 2, int(k % 3 == 0), int(k % 3 > 0), k // 6] for k in range(12)),
]


def test_a_header_above_several_columns_is_their_heading(read):
    table = read(BANDS)
    assert rows_of(table) == [["No", "18-25", "26-40", "own", "rent", "Rating"], *BANDS[2:]]
    assert [column.heading for column in table.columns] == [None, "Age", "Age", "Housing", "Housing", None]


def test_a_merged_heading_ends_where_its_cell_does(tmp_path):
    rows = [["No", "Age", None, None], [None, "18-25", "26-40", "bad"], *(row[:4] for row in BANDS[2:])]
    book = openpyxl.load_workbook(save_workbook(tmp_path / "t.xlsx", Loans=rows))
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    book.save(tmp_path / "t.xlsx")
    columns = table_of(tmp_path / "t.xlsx").columns
    assert [(c.name, c.heading) for c in columns] == [
        ("No", None),
        ("18-25", "Age"),
        ("26-40", "Age"),
        ("bad", None),
    ]


def test_an_excel_table_gives_its_sides_and_its_totals_row(tmp_path):
    rows = [[*HEADER, "codes"], [*LOANS[0], "x"], *LOANS[1:], [29.5, 7, "all", 20]]
    book = openpyxl.load_workbook(save_workbook(tmp_path / "t.xlsx", Loans=rows))
    book.active.add_table(ExcelTable(displayName="Loans", ref="A1:D22", totalsRowCount=1))
    book.save(tmp_path / "t.xlsx")
    assert rows_of(table_of(tmp_path / "t.xlsx")) == CLEAN


def test_the_cursor_chooses_between_tables():
    small = [["rate", "term"], [0.1, 12], [0.2, 24]]
    assert rows_of(read_grid("Loans", beside(CLEAN, small), at=(2, 6))) == small
    assert rows_of(read_grid("Loans", beside(CLEAN, small), at=(2, 2))) == CLEAN


def test_two_columns_of_one_name_are_refused_with_both_addresses(read):
    with pytest.raises(XlscoreError, match=r"!C1: .*same name.*!A1"):
        read([["age", "income", "AGE ", "class"], *LOANS])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (LOANS, "starts with values"),
        ([HEADER], "no rows below"),
        ([["Row Labels", "Sum of income"], ["own", 3], ["rent", 4]], "pivot table"),
        ([["age;income;class"], ["20;100;good"]], "Text to Columns"),
        ([[]], "no table"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(rows, cause):
    with pytest.raises(NoTableError, match=cause):
        read_grid("Loans", rows)


WORDS = ["a", "b", "X1", "X2", "Total", "EUR", "NA", " ", "1,200", "007", "1/2/2020", "\ufeff", "Age:"]
CELLS = st.one_of(
    st.none(),
    st.sampled_from([*WORDS, ERRORS["#N/A"], UNCACHED]),
    st.integers(0, 3),
    st.one_of(st.floats(), st.integers(), st.text(max_size=4), st.dates(), st.times(), st.booleans()),
)
PLACES = st.integers(1, 8)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(st.lists(CELLS, max_size=6) | st.sampled_from(CLEAN), max_size=14),
    st.none() | st.tuples(PLACES, PLACES),
    st.lists(st.tuples(PLACES, PLACES).map(lambda at: (*at, at[0], at[1] + 1)), max_size=2),
)
def test_any_grid_gives_a_table_or_a_message(rows, at, merged):
    with suppress(XlscoreError):
        table = read_grid("Loans", rows, at=at, merged=merged)
        assert all(len(column.categories.codes) == len(table) > 0 for column in table.columns)
        assert table.header_row < table.row_numbers.min()


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([*column, None, "n/a"]) for column in zip(*LOANS, strict=True)]),
        min_size=1,
    )
)
def test_loans_with_any_blanks_are_all_kept_under_their_header(loans):
    loans = [loan for loan in loans if any(loan)] or [LOANS[0]]
    table = read_grid("Loans", [HEADER, *loans])
    assert ([column.name for column in table.columns], len(table)) == (HEADER, len(loans))


NUMBERED = [["loan", "amount", "months", "age"], *([f"L{k}", 900 + k * k, k % 9, 30 + k] for k in range(20))]


@pytest.mark.parametrize("host", ["csv", "xlsx", "grid"])
@pytest.mark.parametrize(
    "footer",
    [[["Closing balance", 7]], [["Outstanding", 7]], [["Carried forward", 7, 8], ["Endsaldo", None, 5]]],
)
def test_a_footer_that_is_no_sum_is_left_out(tmp_path, host, footer):
    table = read_as(host, [*NUMBERED, *footer], tmp_path)
    assert (rows_of(table), "left out as a footer" in notes_of(table)) == (NUMBERED, True)


@pytest.mark.parametrize("last", [["L99", 7, None, None], ["New", 7, 8, None], ["Balance", 7, 8, 9]])
def test_a_last_applicant_is_no_footer(last):
    assert rows_of(read_grid("s", [*NUMBERED, last]))[-1] == last


def test_dashes_in_the_place_of_units_are_a_second_header():
    assert rows_of(read_grid("s", [NUMBERED[0], [None, "-", "-", "-"], *NUMBERED[1:]])) == NUMBERED
