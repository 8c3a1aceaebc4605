"""Workbooks as users have them, written by XlsxWriter and then edited into the forms of other programs."""

import io
import re
import struct
import zipfile
import zlib
from contextlib import contextmanager

import xlsxwriter
from lxml import etree

from tests.support.packages import RELATIONS, add_part, parts, rewrite

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
MICROSOFT = "http://schemas.microsoft.com/office/2007/relationships"
WORKBOOK_LINKS = "xl/_rels/workbook.xml.rels"


@contextmanager
def user_workbook(path, **options):
    """An XlsxWriter workbook and its first sheet, Loans, which has a formula and its result."""
    with xlsxwriter.Workbook(path, options) as workbook:
        loans = workbook.add_worksheet("Loans")
        money = workbook.add_format({"num_format": "#,##0.00 [$€-407]", "bg_color": "#FFEEDD"})
        loans.write_row("A1", ["Amount", "Outcome"], workbook.add_format({"bold": True}))
        loans.write_column("A2", [100, 250, 400], money)
        loans.write_column("B2", ["good", "bad", "good"])
        loans.write_formula("D1", "=SUM(A2:A4)", money, 750)
        yield workbook, loans


def picture():
    """One grey pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    data = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0\x80")) + chunk(b"IEND", b"")
    return {"image_data": io.BytesIO(data)}


def own_chart(workbook):
    chart = workbook.add_chart({"type": "column"})
    chart.add_series({"values": "=Loans!$A$2:$A$4"})
    chart.set_title({"name": "My own chart"})
    return chart


def plain(path):
    with user_workbook(path):
        pass


def full_of_features(path):
    with user_workbook(path) as (workbook, loans):
        loans.add_table("A1:B4", {"columns": [{"header": "Amount"}, {"header": "Outcome"}]})
        loans.insert_textbox("F2", "A shape")
        loans.insert_image("F12", "logo.png", picture())
        loans.insert_chart("J2", own_chart(workbook))
        loans.write_comment("A2", "A note")
        loans.write_url("D3", "https://example.com/")
        loans.write_formula("D4", "=1/0", None, "#DIV/0!")
        loans.write_dynamic_array_formula("E1:E3", "=LEN(B2:B4)", None, 4)
        loans.add_sparkline("D2", {"range": "A2:A4"})
        low = workbook.add_format({"num_format": "0.0000"})
        loans.conditional_format("A2:A4", {"type": "cell", "criteria": "<", "value": 200, "format": low})
        loans.data_validation("B2:B4", {"validate": "list", "source": "=Lists!$A$1:$A$2"})
        loans.print_area("A1:B4")
        workbook.add_chartsheet("Picture").set_chart(own_chart(workbook))
        workbook.add_worksheet("Lists").very_hidden()
        workbook.define_name("Limit", "=Loans!$A$4")
        workbook.define_name("Lists!xlscore_cutoff", "=Lists!$A$1")
        workbook.set_custom_property("Checked", True)


def with_parts_we_do_not_know(path):
    """As slicers, connections and Power Query are."""
    plain(path)
    add_part(
        path,
        WORKBOOK_LINKS,
        f"{RELATIONS}/connections",
        "xl/connections.xml",
        f'<connections xmlns="{MAIN}"/>',
    )
    add_part(
        path, WORKBOOK_LINKS, f"{RELATIONS}/customXml", "customXml/item1.xml", "<query/>".encode("utf-16")
    )
    add_part(path, WORKBOOK_LINKS, f"{MICROSOFT}/slicerCache", "xl/slicerCaches/slicerCache1.xml", "<cache/>")
    extension = b'<extLst><ext uri="{0}" xmlns:x14="urn:x14"><x14:slicerCaches/></ext></extLst></workbook>'
    rewrite(path, {"xl/workbook.xml": (b"</workbook>", extension)})


def with_macros(path):
    with user_workbook(path) as (workbook, _):
        workbook.add_vba_project(io.BytesIO(b"stands for a VBA project"), is_stream=True)


def with_1904_dates(path):
    with user_workbook(path, date_1904=True) as (workbook, loans):
        loans.write("C2", 43_000, workbook.add_format({"num_format": "yyyy-mm-dd"}))


def with_prefixes(path):
    """As the Open XML SDK writes: ``<x:workbook>``, a byte order mark, and links from the root."""
    plain(path)
    changes = {WORKBOOK_LINKS: parts(path)[WORKBOOK_LINKS].replace(b'Target="', b'Target="/xl/')}
    for name in "xl/workbook.xml", "xl/styles.xml", "xl/worksheets/sheet1.xml":
        prefixed = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", parts(path)[name]).replace(b"xmlns=", b"xmlns:x=")
        changes[name] = b"\xef\xbb\xbf" + prefixed.replace(b"xmlns:r=", b"xmlns:rel=").replace(
            b" r:id", b" rel:id"
        )
    rewrite(path, changes)


def bare(path):
    """Only what the standard requires: no styles, views, calculation settings or properties."""
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("Loans").write_column("A2", [100, 250, 400])
    changes = dict.fromkeys(["xl/styles.xml", "xl/theme/theme1.xml", "docProps/app.xml", "docProps/core.xml"])
    for name in "[Content_Types].xml", "_rels/.rels", WORKBOOK_LINKS:
        changes[name] = re.sub(rb"<[^<]*(styles.xml|theme1|docProps)[^>]*>", b"", parts(path)[name])
    for name in "xl/workbook.xml", "xl/worksheets/sheet1.xml":
        root = etree.fromstring(parts(path)[name])
        root[:] = root.iterchildren("{*}sheets", "{*}sheetData")
        changes[name] = etree.tostring(root)
    rewrite(path, changes)


def with_empty_styles(path):
    bare(path)
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"
    styles = f'<styleSheet xmlns="{MAIN}"><fills><fill><patternFill/></fill></fills><dxfs/></styleSheet>'
    add_part(path, WORKBOOK_LINKS, f"{RELATIONS}/styles", "xl/styles.xml", styles, content_type)


def with_a_dangling_link(path):
    """As R's openxlsx writes: a sheet links to a drawing that was never written."""
    with user_workbook(path) as (_, loans):
        loans.write_url("D3", "https://example.com/")
    links = "xl/worksheets/_rels/sheet1.xml.rels"
    add_part(path, links, f"{RELATIONS}/drawing", "xl/drawings/drawing1.xml", None)


def streamed(path):
    """As Java and Google Sheets write, with sizes after the data. Some of it is not compressed."""

    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    plain(path)
    with zipfile.ZipFile(pipe := Pipe(), "w") as archive:
        for index, (name, content) in enumerate(parts(path).items()):
            archive.writestr(name, content, zipfile.ZIP_DEFLATED if index % 2 else zipfile.ZIP_STORED)
    path.write_bytes(pipe.getvalue())


MAKERS = [
    plain,
    full_of_features,
    with_parts_we_do_not_know,
    with_macros,
    with_1904_dates,
    with_prefixes,
    bare,
    with_empty_styles,
    streamed,
]


def made(maker, folder):
    path = folder / f"{maker.__name__}.{'xlsm' if maker is with_macros else 'xlsx'}"
    maker(path)
    return path
