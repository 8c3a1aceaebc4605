"""CSV files as programs save them, read whole and as a stream."""

import csv
import io
import re
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.loans import as_rows, awkward_loans, table_of
from tests.support.tables import CLEAN, HEADER, LOANS, csv_text, notes_of, rows_of, save_text
from xlscore.errors import XlscoreError
from xlscore.table.sources import csv_file, fields
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.opening import open_book
from xlscore.table.sources.text_format import TextFormat

TEXT = csv_text(CLEAN)
SEMICOLONS = csv_text(CLEAN, delimiter=";").replace(".", ",")
FORMS = {
    "semicolons": SEMICOLONS,
    "declared": "sep=;\r\n" + SEMICOLONS,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "  "),
    "spaced commas": TEXT.replace(",", ", "),
    "quoted": csv_text(CLEAN, quoting=csv.QUOTE_ALL),
    "quoted decimal commas": csv_text([str(cell).replace(".", ",") for cell in row] for row in CLEAN),
    "LF": TEXT.replace("\r", ""),
    "CR": TEXT.replace("\n", ""),
    "CR CR LF": TEXT.replace("\r", "\r\r"),
    "no last line end": TEXT.strip(),
    "trailing separators": TEXT.replace("\r", ",\r"),
    "row names of R": csv_text([HEADER, *([k, *row] for k, row in enumerate(LOANS, 1))]),
    "ruled query result": csv_text(
        [HEADER, ["---", "------", "--", "--"], *LOANS, [], ["(20 rows affected)"]]
    ),
    "title with commas": "Loans, all branches, 2024\r\n\r\n" + SEMICOLONS,
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_table(tmp_path, text):
    assert rows_of(table_of(save_text(tmp_path, text))) == CLEAN


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_gives_the_same_letters(tmp_path, encoding):
    table = table_of(save_text(tmp_path, TEXT.replace("own", "Eigentümer €"), encoding))
    assert table.column("housing").value(0) == "Eigentümer €"
    assert ("Windows-1252" in notes_of(table)) == (encoding == "cp1252")


def test_a_point_is_the_decimal_mark_of_a_file_with_commas(tmp_path):
    table = table_of(save_text(tmp_path, "x,y\n1.200,a\n2.300,b\n"))
    assert (rows_of(table), table.notes) == ([["x", "y"], [1.2, "a"], [2.3, "b"]], ())


def test_a_code_that_was_guarded_from_excel_is_that_code(tmp_path):
    assert rows_of(table_of(save_text(tmp_path, 'x,y\n="007",a\n'))) == [["x", "y"], ["007", "a"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [('30,1,"own,good', "row 22: a quote opens"), ("30,1,200.5,own,good", "row 22: this row has 5 fields")],
)
def test_a_line_that_would_hide_or_shift_values_is_refused(tmp_path, line, message):
    with pytest.raises(XlscoreError, match=message):
        table_of(save_text(tmp_path, f"{TEXT}{line}\r\n{csv_text(LOANS)}"))


def test_a_line_that_was_cut_off_is_warned_of(tmp_path):
    [note] = table_of(save_text(tmp_path, TEXT + "30,12")).notes
    assert (note.level, note.message[:20]) == ("warning", "row 22 was read with")


def cells_of(text):
    """The filled fields by their row and column."""
    blocks = fields.read_blocks("t", io.StringIO(text, newline=""), TextFormat("utf-8", ";"))
    cells = (
        ((row, at), cells.cell(k))
        for block in blocks
        for at, cells in block.columns.items()
        for k, row in enumerate(block.rows.tolist())
    )
    return {place: cell for place, cell in cells if cell is not None}


@pytest.mark.slow
@settings(max_examples=500)
@given(st.text('aä;;""\n\r ', max_size=16))
def test_fields_are_those_of_the_standard_library(text):
    assume(not re.search(r"\r +(\n|$)", text))  # Unindented, these two line ends are one.
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=";", skipinitialspace=True)
    expected = {(r, c): field for r, row in enumerate(rows, 1) for c, field in enumerate(row, 1) if field}
    try:
        assert cells_of(text) == expected
    except XlscoreError:
        *_, last = csv.reader(io.StringIO(text + "\nend", newline=""), delimiter=";", skipinitialspace=True)
        assert last != ["end"] or any("\n" in field or "\r" in field for field in expected.values())


NUMBERS = st.one_of(
    st.floats(-1e30, 1e30).map(repr),
    st.from_regex(r"-?[0-9]{1,17}([.,][0-9]{0,26})?([eE][-+]?[0-9]{1,3})?", fullmatch=True),
    st.text("019.,-+e", min_size=1, max_size=6),
)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(NUMBERS, min_size=1))
def test_a_field_is_its_text_or_exactly_the_float_of_it(texts):
    for cell, text in zip(cells_of("\n".join(texts)).values(), texts, strict=True):
        assert cell == text or cell == float(text.replace(",", "."))


@pytest.mark.slow
@settings(max_examples=300)
@given(st.binary(max_size=40) | st.text('ab1.,;\t"\n\r \0', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    with suppress(XlscoreError):
        assert len(table_of(tmp_path / "t.csv")) == sum(map(len, CsvBook(tmp_path / "t.csv").stream())) > 0


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(fields, "HEAD_CHARACTERS", 64)
    monkeypatch.setattr(fields, "BLOCK_CHARACTERS", 4000)
    monkeypatch.setattr(csv_file, "_CELLS_HELD", 100)


@pytest.mark.usefixtures("small_blocks")
def test_a_stream_gives_the_values_rows_and_notes_of_the_whole(tmp_path):
    columns = awkward_loans(700)
    columns["late mark"] = ["1.200"] * 699 + ["1.200,5"]
    columns["late words"] = [None] * 600 + ["a", "two\nlines"] * 50
    header, *loans = as_rows(columns)
    rows = [["Loans"], header, *loans[:300], [], header, *loans[300:], ["Total", 5], [], ["Source: the bank"]]
    path = save_text(tmp_path, csv_text(rows, delimiter=";"))
    whole, parts = table_of(path), list(CsvBook(path).stream())
    assert len(parts) > 3
    assert (len(whole), whole.column("late mark").numbers[0]) == (700, 1200)
    assert [row for part in parts for row in rows_of(part)[1:]] == rows_of(whole)[1:]
    assert [row for part in parts for row in part.row_numbers] == whole.row_numbers.tolist()
    assert {note for part in parts for note in part.notes} == set(whole.notes)


@pytest.mark.usefixtures("small_blocks")
def test_marks_that_disagree_are_noticed_however_far_apart(tmp_path):
    path = save_text(tmp_path, "x;y\n12.5;a\n1.234;a\n" + "7;b\n" * 500 + "1,5;a\n")
    for table in (table_of(path), next(CsvBook(path).stream())):
        with pytest.raises(XlscoreError, match=r"!A3: .*1\.234"):
            table.column("x").checked_numbers()


@pytest.mark.usefixtures("small_blocks")
def test_a_stream_leaves_out_the_quantities_that_are_not_needed_and_still_finds_the_totals(tmp_path):
    loans = [[*(k % 7 + at / 4 for at in range(30)), 5000 + k, "ab"[k % 2]] for k in range(400)]
    totals = [sum(column) for column in list(zip(*loans, strict=True))[:30]]
    header = [*(f"x{at}" for at in range(30)), "customer", "region"]
    parts = list(CsvBook(save_text(tmp_path, csv_text([header, *loans, totals]))).stream(needed=["X25"]))
    assert [column.name for column in parts[0].columns] == [*header[:10], "x25", "customer", "region"]
    assert [n for part in parts for n in part.column("x25").numbers] == [loan[25] for loan in loans]


def housing_file(folder, words, encoding):
    rows = [[*row[:2], words[k % len(words)], row[3]] for k, row in enumerate(LOANS)]
    return save_text(folder, csv_text([HEADER, *rows]), encoding)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            ("cp1252", [word, "rent"])
            for word in ["año", "Århus", "Tromsø", "città", "£300", "naïve", "à la"]
        ),
        ("cp932", ["持ち家", "賃貸", "その他"]),
        ("gbk", ["自己的房子", "租房", "与父母同住"]),
        ("cp949", ["자가", "전세", "월세"]),
        ("cp1251", ["собственное", "аренда"]),
        ("cp1250", ["vlastní", "družstevní", "u rodičů"]),
        ("cp1253", ["ιδιόκτητο", "ενοίκιο"]),
    ],
)
def test_the_encoding_is_found_from_a_few_words(tmp_path, encoding, words):
    table = table_of(housing_file(tmp_path, words, encoding))
    assert list(table.column("housing").texts) == words
    assert "the file was read as" in notes_of(table)


def test_the_options_overrule_what_would_be_found(tmp_path):
    path = save_text(tmp_path, "a,b:c\nÅ,1:x\nø,2:y\n", "cp850")
    table = open_book(path, encoding="cp850", separator=":").table("t.csv")
    assert (rows_of(table), table.notes) == ([["a,b", "c"], ["Å,1", "x"], ["ø,2", "y"]], ())


def test_a_letter_far_down_the_file_settles_the_encoding(tmp_path):
    table = table_of(save_text(tmp_path, TEXT + csv_text(LOANS) * 2000 + "30,1,Prêt,bad\r\n", "cp1252"))
    assert table.column("housing").value(len(table) - 1) == "Prêt"


def test_a_file_that_is_not_in_the_given_encoding_is_refused(tmp_path):
    with pytest.raises(XlscoreError, match=r"nor a CSV file in utf-8\. .* option encoding"):
        open_book(housing_file(tmp_path, ["Prêt"], "cp1252"), encoding="utf-8")


@pytest.mark.usefixtures("small_blocks")
def test_a_quoted_cell_may_run_on_past_the_end_of_a_block(tmp_path):
    rows = [[k, "one\ntwo\n" * (k % 40) + "three"] for k in range(300)]
    assert rows_of(table_of(save_text(tmp_path, csv_text([["id", "remark"], *rows]))))[1:] == rows


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("cell", ["a|b\nc|d", "a|b|c\nd|e|f|g\nh|i|j|k", "one|two\r\n|||three"])
@pytest.mark.parametrize("every", [1, 5])
def test_quoted_cells_may_hold_separators_and_line_breaks(tmp_path, separator, cell, every):
    rows = [
        [*row[:2], row[2] if k % every else cell.replace("|", separator), row[3]]
        for k, row in enumerate(LOANS)
    ]
    assert rows_of(table_of(save_text(tmp_path, csv_text([HEADER, *rows], delimiter=separator))))[1:] == rows


def test_two_stray_quotes_that_enclose_loans_are_refused(tmp_path):
    text = f'{TEXT}30,1,"own,good\r\n{csv_text(LOANS)}31,2,rent",bad\r\n'
    with pytest.raises(XlscoreError, match="row 22: a quote opens"):
        table_of(save_text(tmp_path, text))


@pytest.mark.parametrize(
    "cell", ["007", "-01", ".5", "5.", "-", "1-2", "1.2.3", "1E3", "1" * 16, "-0.25", "1" * 15, ""]
)
def test_a_cell_reads_the_same_among_decimals_as_beside_an_exponent(tmp_path, cell):
    def read(last):
        path = save_text(
            tmp_path, csv_text([["x", "y"], *([k + 0.5, "a"] for k in range(30)), [cell, "a"], [last, "a"]])
        )
        column = table_of(path).column("x")
        return column.kind, column.value(30), column.texts

    assert read("100") == read("1e+02")
