"""What a column's cells are taken for."""

import datetime as dt

import numpy as np
import pytest

from tests.support.tables import notes_of, read_as, values
from xlscore.errors import XlscoreError
from xlscore.table.cells import ERRORS
from xlscore.table.grid import read_grid


@pytest.fixture(params=["csv", "xlsx", "grid"])
def read(request, tmp_path):
    """The column B of these cells, and the table's notes."""

    def read(cells):
        if request.param == "grid":
            cells = [ERRORS.get(cell, cell) for cell in cells]
        table = read_as(request.param, [["id", "x"], *enumerate(cells)], tmp_path)
        return table.column("x"), notes_of(table)

    return read


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.50", "1,200", 7], [1234.5, 1200, 7]),
        (["1.234,50", "1.200", "7"], [1234.5, 1200, 7]),
        (["€ 1 200", "12%", "(300)"], [1200, 0.12, -300]),
    ],
)
def test_numbers_held_as_text_are_numbers_and_reported(read, cells, numbers):
    column, notes = read(cells)
    assert (column.kind, values(column)) == ("number", numbers)
    assert f'text was read as numbers in x ("{cells[0]}" at B2)' in notes


@pytest.mark.parametrize("cells", [["1,200", "900"], ["1.234", "1.234,5", "12.5"], ["1,234", "1,5", "12.5"]])
def test_a_column_that_could_be_read_two_ways_is_refused_by_cell(read, cells):
    with pytest.raises(XlscoreError, match=r"!B2: .*decimal mark or separate thousands.*option decimal"):
        values(read(cells)[0])


@pytest.mark.parametrize(("decimal", "number"), [(".", 1200), (",", 1.2)])
def test_the_option_or_the_other_columns_settle_the_mark(decimal, number):
    assert values(read_grid("s", [["x"], ["1,200"]], decimal=decimal).column("x")) == [number]
    table = read_grid("s", [["x", "y"], ["1,200", f"0{decimal}5"]])
    assert values(table.column("x")) == [number]
    assert f'x with the decimal mark "{decimal}"' in notes_of(table)


def test_cells_that_overrule_the_option_are_warned_of():
    table = read_grid("s", [["x"], ["1.200"], ["2.5"]], decimal=",")
    assert [str(note.place) for note in table.notes if note.level == "warning"] == ["s!A2"]


def test_spellings_are_one_category(read):
    column, notes = read(["Own", " own ", "OWN", "Own", "caf\xe9", "cafe\u0301"])
    assert column.categories.codes.tolist() == [1, 1, 1, 1, 0, 0]
    assert column.categories.labels[1] == "Own"
    assert "one category" in notes


def test_a_value_is_one_however_it_is_typed(read):
    column, _ = read([True, "TRUE", 1, 3, 3.0, "3", "3.0", "other"])
    assert column.categories.codes.tolist() == [0, 0, 0, 1, 1, 1, 1, 2]


def test_blanks_and_errors_among_numbers_have_no_value_and_errors_are_reported_by_cell(read):
    column, notes = read([1, "#N/A", "#DIV/0!", None, " ", "NA", "N/A", "?", ".", "-", 2])
    assert column.kind == "number"
    assert column.numbers.tolist() == pytest.approx([1, *[float("nan")] * 9, 2], nan_ok=True)
    assert column.is_blank[1:5].all()
    assert '"#N/A" at B3 and "#DIV/0!" at B4' in notes


@pytest.mark.parametrize(
    "cells", [["own", "None", "NA", "-"], ["=1+1", "@x", "A*", "<0", "O'Neil", "1-5", "007"]]
)
def test_among_words_any_text_is_a_category(read, cells):
    column, _ = read(cells)
    assert (column.kind, values(column), len(column.categories.keys)) == ("text", cells, len(cells))


@pytest.mark.parametrize("cells", [["007", "012", "07"], ["1234567890123456789", "1234567890123456788"]])
def test_codes_keep_all_their_digits(read, cells):
    assert values(read(cells)[0]) == cells


def test_a_few_words_leave_a_column_numeric(read):
    column, _ = read([0, 1, "unknown", 2, "3+", 1])
    assert (column.kind, values(column)) == ("number", [0, 1, "unknown", 2, "3+", 1])


@pytest.mark.parametrize("first", [dt.date(2024, 2, 1), "01/02/2024"])
def test_dates_are_serials_in_the_order_that_their_column_shows(read, first):
    column, _ = read([first, "13/02/2024"])
    assert (column.kind, values(column)) == ("date", [45323, 45335])


def test_dates_that_could_be_read_two_ways_are_refused_when_used(read):
    with pytest.raises(XlscoreError, match="day or the month first"):
        values(read(["01/02/2024", "03/04/2024"])[0])


@pytest.mark.parametrize("day", [dt.date(2024, 2, 1), "2024-02-01"])
def test_a_date_among_numbers_is_warned_of_by_cell(read, day):
    column, notes = read([2.5, 3, day, 4])
    assert values(column) == [2.5, 3, 45323, 4]
    assert '!B4: "x" has dates among its numbers' in notes


@pytest.mark.parametrize("cells", [["3F7", "2E5", "1.10", "A1"], ["+49170", "2E5", "+49171"]])
def test_an_identifier_that_reads_as_a_number_keeps_its_text(read, cells):
    column, _ = read(cells)
    assert [column.value(row) for row in range(len(cells))] == cells


@pytest.mark.parametrize(
    ("cells", "unit", "numbers"),
    [
        ([" 36 months", "01 month", "60 Months", 12], "month", [36, 1, 60, 12]),
        (["1,5 Jahre", "1 Jahr", "1.200 Jahre"], "year", [1.5, 1, 1200]),
        (["$500/month", "$1,600.50/month"], "/month", [500, 1600.5]),
        (["12.5 % p.a.", "3% p.a."], "p.a", [0.125, 0.03]),
        (["45m²", "120 m²"], "m2", [45, 120]),
        (["2 years", "3 yrs", "1 year", "10+ years", "6 months"], "year", [2, 3, 1, "10+ years", "6 months"]),
    ],
)
def test_numbers_that_share_a_unit_are_numbers(read, cells, unit, numbers):
    column, notes = read(cells)
    assert (column.kind, column.unit, values(column)) == ("number", unit, numbers)
    assert f"that they share in x ({unit})" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["6 months", "9 months", "1 year", "2 years"],
        ["0 good", "0 good", "1 bad"],
        ["1A", "2A"],
        ["4th", "5th"],
        ["1 or more", "2 or more"],
        ["12k", "15k", "20k", 900],
    ],
)
def test_labels_and_mixed_units_stay_words(read, cells):
    column, _ = read(cells)
    assert (column.kind, values(column)) == ("text", cells)


def test_a_card_reads_only_its_own_unit_whatever_else_the_column_holds(read):
    for cells in (["36 months"], ["36 months", "3 years", "4 years", "5 years"], ["36 months", "9 months"]):
        column, _ = read([*cells, 7])
        assert column.checked_numbers("month")[[0, -1]].tolist() == [36, 7]
        assert np.isnan(column.checked_numbers("")[:-1]).all()
        assert np.isnan(column.checked_numbers("day")[:-1]).all()


def test_lakhs_settle_the_comma_of_their_column(read):
    assert values(read(["43,840", "8,27,505"])[0]) == [43840, 827505]


def test_credits_are_positive_and_debits_negative_with_a_note(read):
    column, notes = read(["1,250.50 CR", "300.00 DR"])
    assert (values(column), "DR as negative in x" in notes) == ([1250.5, -300], True)


def test_booleans_are_the_same_in_other_languages(read):
    column, _ = read([True, "WAHR", "VRAI", "Verdadero", "FALSCH", "FAUX", "YANLIŞ", False])
    assert column.categories.codes.tolist() == [1] * 4 + [0] * 4


@pytest.mark.parametrize("dates", [1, 5])
def test_dates_among_words_are_warned_of_and_labelled_as_dates(read, dates):
    column, notes = read(["0-4", "20+", *[dt.date(2024, 5, 9)] * dates] * 4)
    assert (column.kind, column.categories.labels) == ("text", ("0-4", "20+", "2024-05-09"))
    assert column.take([1, 2]).dates.tolist() == [False, True]
    assert '!B4: "x" has dates among its words' in notes


def test_a_band_that_excel_saved_as_day_and_month_is_warned_of(read):
    assert '!B3: "x" has dates among its words' in read(["0-4", "09-May", "20+"])[1]


@pytest.mark.parametrize("host", ["csv", "xlsx", "grid"])
def test_a_header_is_kept_as_it_was_written(tmp_path, host):
    headers = ["Loan\namount", "Net  income", "Term ", "age"]
    table = read_as(host, [headers, [1, 2, 3, 4], [5, 6, 7, 9]], tmp_path)
    assert [column.name for column in table.columns] == ["Loan amount", "Net income", "Term", "age"]
    assert [column.header or column.name for column in table.columns] == headers


@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_are_read_in_silence(read):
    assert values(read([1e308, -1e308] * 5)[0]) == [1e308, -1e308] * 5
