"""The workbook reader against openpyxl, and on XML that is odd but legal."""

import datetime as dt
import random
import re
from contextlib import suppress

import openpyxl
import pytest
import xlsxwriter
from lxml import etree
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.support.loans import save_workbook, table_of
from tests.support.reference import WORKBOOKS, reference
from tests.support.tables import CLEAN, HEADER, LOANS, notes_of, rezip, rows_of, values
from xlscore.errors import XlscoreError
from xlscore.table.cells import CellError
from xlscore.table.dates import serial
from xlscore.table.sources.opening import open_book

SHEET = "xl/worksheets/sheet1.xml"


def comparable(rows):
    def plain(cell):
        if isinstance(cell, dt.date | dt.time | dt.timedelta):
            return pytest.approx(serial(cell), abs=1e-5)
        if isinstance(cell, str):
            return openpyxl.utils.escape.unescape(cell)
        return cell.text if isinstance(cell, CellError) else cell

    return {
        (r, c): plain(cell)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
        if cell not in (None, "")
    }


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.slow
def test_every_cell_is_the_one_that_openpyxl_reads(is_ours):
    paths = sorted((WORKBOOKS if is_ours else reference("workbooks")).rglob("*.xlsx"))
    assert paths
    for path in paths:
        book, other = open_book(path), openpyxl.load_workbook(path, data_only=True, read_only=True)
        assert list(book.sheet_names()) == other.sheetnames
        for sheet in other.worksheets:
            sheet.reset_dimensions()
            assert comparable(book.cells(sheet.title)) == comparable(sheet.values), (path.name, sheet.title)
        other.close()


def written(path, rows, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("Loans")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


def edited(folder, change, rows=CLEAN, part=SHEET, **options):
    source = written(folder / "plain.xlsx", rows, **options)
    return rezip(source, folder / "t.xlsx", lambda name, xml: change(xml) if name == part else xml)


ODD_XML = {
    "prefixes": lambda xml: re.sub(rb"<(/?)(\w)", rb"<\1x:\2", xml).replace(b"xmlns=", b"xmlns:x="),
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
    "no cell addresses": lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml),
    "no row numbers": lambda xml: re.sub(rb'<row r="\w+"', b"<row", xml),
    "indented": lambda xml: etree.tostring(etree.fromstring(xml), pretty_print=True).replace(
        b"<c r", b"<c\n\tr"
    ),
    "single quotes": lambda xml: xml.replace(b'"', b"'"),
    "spaced attributes": lambda xml: re.sub(rb' ([rt])="', rb' \1 = "', xml),
    "spaced tags": lambda xml: re.sub(rb"<(/?(?:v|c|is|row|sheetData))>", rb"<\1 >", xml),
    "type first": lambda xml: re.sub(rb'(r="\w+") (t="\w+")', rb"\2 \1", xml),
    "CDATA": lambda xml: re.sub(rb"<([vt])>([^<]*)", rb"<\1><![CDATA[\2]]>", xml),
    "comments": lambda xml: xml.replace(b"</c>", b"</c><!-- <c><v>1</v></c> -->"),
    "entities": lambda xml: xml.replace(b">own", b">&#111;wn"),
    "rich text": lambda xml: xml.replace(b"<t>own</t>", b"<r><rPr><i/></rPr><t>o</t></r><r><t>wn</t></r>"),
    "phonetic": lambda xml: xml.replace(b"<t>own</t>", b'<t>own</t><rPh sb="0" eb="1"><t>x</t></rPh>'),
    "wrong size": lambda xml: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1"', xml),
    "styled blanks": lambda xml: xml.replace(b"</row>", b'<c s="0"/><c><v/></c></row>'),
    "empty last row": lambda xml: xml.replace(b"</sheetData>", b'<row r="900" ht="9"/></sheetData>'),
    "stray far cell": lambda xml: xml.replace(
        b"</sheetData>", b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    ),
}


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize("change", ODD_XML.values(), ids=ODD_XML)
def test_odd_but_legal_xml_gives_the_clean_table(tmp_path, change, is_inline):
    assert rows_of(table_of(edited(tmp_path, change, constant_memory=is_inline))) == CLEAN


@pytest.mark.parametrize("form", ["prefixes", "CDATA", "entities", "rich text", "phonetic", "indented"])
def test_odd_shared_strings_are_read(tmp_path, form):
    assert rows_of(table_of(edited(tmp_path, ODD_XML[form], part="xl/sharedStrings.xml"))) == CLEAN


@pytest.mark.parametrize("is_inline", [False, True])
def test_text_that_looks_like_markup_is_text(tmp_path, is_inline):
    rows = [["x", "y"], *([text, 1] for text in [' r="A9" t="e"', "<c>&", "_x0041_", "a\r\nb", "<!--", "😀"])]
    assert open_book(written(tmp_path / "t.xlsx", rows, constant_memory=is_inline)).cells("Loans") == rows


def test_a_strict_workbook_is_read(tmp_path):
    def strict(_, xml):
        for old, new in (("spreadsheetml/2006", "spreadsheetml"), ("officeDocument/2006", "officeDocument")):
            xml = xml.replace(
                f"schemas.openxmlformats.org/{old}".encode(), f"purl.oclc.org/ooxml/{new}".encode()
            )
        return xml.replace(b"><v>45323<", b' t="d"><v>2024-02-01<')

    table = table_of(
        rezip(written(tmp_path / "a.xlsx", [["day", "x"], [45323, "a"]]), tmp_path / "b.xlsx", strict)
    )
    assert (table.columns[0].kind, rows_of(table)) == ("date", [["day", "x"], [45323, "a"]])


def test_dates_of_a_mac_workbook_count_from_1904(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    book.active.append(["day", "amount"])
    book.active.append([dt.date(2024, 2, 1), 5])
    book.active["B2"].number_format = '0 "days";[Red]0'
    book.save(tmp_path / "t.xlsx")
    assert [(c.kind, *values(c)) for c in table_of(tmp_path / "t.xlsx").columns] == [
        ("date", 45323),
        ("number", 5),
    ]


FORMULAS = [HEADER, *([age, f"=A{row}*0", *rest] for row, (age, _, *rest) in enumerate(LOANS, 2))]


def test_formulas_without_values_are_refused_by_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in FORMULAS:
        book.active.append(row)
    book.save(tmp_path / "none.xlsx")
    for path in (tmp_path / "none.xlsx", written(tmp_path / "zeros.xlsx", FORMULAS)):
        with pytest.raises(XlscoreError, match=r"!B2: .*Open the workbook in Excel and save"):
            table_of(path)


def test_zeros_that_excel_calculated_are_values(tmp_path):
    path = edited(tmp_path, lambda xml: xml.replace(b"124519", b"191029"), FORMULAS, "xl/workbook.xml")
    assert values(table_of(path).column("income")) == [0] * 20


def test_a_formula_gives_its_stored_number_text_blank_or_error(tmp_path):
    stored = iter([b"><v>7.5</v>", b' t="str"><v>a &amp; b</v>', b' t="str"><v></v>', b' t="e"><v>#REF!</v>'])

    def store(xml):
        return re.sub(rb"><f>.*?</v>", lambda _: next(stored).replace(b">", b"><f>1</f>", 1), xml)

    table = table_of(edited(tmp_path, store, FORMULAS[:5]))
    assert values(table.column("income")) == [7.5, "a & b", None, None]
    assert '"#REF!" at B5' in notes_of(table)


@pytest.mark.slow
def test_damaged_xml_gives_a_table_or_a_message(tmp_path):
    source, rng = save_workbook(tmp_path / "plain.xlsx", Loans=CLEAN[:5]), random.Random(0)

    def damage(name, xml):
        if rng.random() > (0.8 if name == SHEET else 0.1):
            return xml
        at = rng.randrange(len(xml))
        return (
            xml[:at]
            + rng.choice([b"", b"<", b'"', b"9" * 12, b"Z", b"\xff", b"-"])
            + xml[at + rng.randrange(9) :]
        )

    read = 0
    for _ in range(300):
        with suppress(XlscoreError):
            read += len(table_of(rezip(source, tmp_path / "t.xlsx", damage))) > 0
    assert 0 < read < 300


def changed(folder, change, rows=CLEAN):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "t.xlsx")
    return table_of(folder / "t.xlsx")


def test_a_cell_merged_down_holds_for_each_of_its_rows(tmp_path):
    def merge(sheet):
        for cells in ("C2:C11", "C13:C21", "B2:B3"):
            sheet.merge_cells(cells)

    table = changed(tmp_path, merge)
    assert values(table.column("housing")) == ["own"] * 11 + ["rent"] * 9
    assert values(table.column("income"))[:3] == [1000.5, 1000.5, 1074.5]
    assert [column.name for column in table.columns if column.is_rewritten] == ["income", "housing"]
    assert "each of its rows in income and housing" in notes_of(table)


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [("00000", "02345"), ("000\\-0000", "000-2345"), ("0000", 2345), ("0.00", 2345)],
)
def test_the_zeros_that_a_format_shows_belong_to_the_value(tmp_path, number_format, shown):
    def pad(sheet):
        for cell in sheet["A"]:
            cell.number_format = number_format

    column = changed(tmp_path, pad, [["postcode", "x"], [2345, 1], ["02345", 2]]).column("postcode")
    assert (column.value(0), column.is_rewritten) == (shown, shown != 2345)


def test_hidden_rows_are_included_and_counted(tmp_path):
    def hide(sheet):
        for row in (3, 4, 9, 40):
            sheet.row_dimensions[row].hidden = True

    table = changed(tmp_path, hide)
    assert (rows_of(table), "3 hidden rows are included" in notes_of(table)) == (CLEAN, True)


def test_an_error_that_was_pasted_as_text_is_an_error(tmp_path):
    table = table_of(written(tmp_path / "t.xlsx", [*CLEAN, [50, "#N/A", " #NV", "bad"]]))
    assert rows_of(table)[-1] == [50, None, None, "bad"]
    assert '"#N/A" at B22' in notes_of(table)
