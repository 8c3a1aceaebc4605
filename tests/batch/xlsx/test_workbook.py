"""Which files can take our sheets, and where a workbook can be saved."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import user_workbooks as users
from tests.support.packages import add_part, faults, parts, rewrite
from tests.support.reports import example_report
from xlscore.batch.xlsx.workbook import obstacle, save_report
from xlscore.errors import XlscoreError
from xlscore.report.layout.sheet import Report, Sheet

PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"


def edit(part, old, new):
    return lambda path: rewrite(path, {part: (old, new)})


def link(links, kind, part):
    return lambda path: add_part(path, links, kind, part, b"")


def make_binary(path):
    rewrite(path, {"_rels/.rels": (b"workbook.xml", b"workbook.bin"), "xl/workbook.bin": b"\x83\x01"})


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (link("_rels/.rels", f"{PACKAGE}/digital-signature/origin", "sign/origin.sigs"), "digitally signed"),
        (
            edit("xl/workbook.xml", b"<bookViews>", b'<workbookProtection lockStructure="true"/><bookViews>'),
            "structure is protected",
        ),
        (edit("xl/workbook.xml", users.MAIN.encode(), STRICT), "Strict Open XML"),
        (link(users.WORKBOOK_LINKS, f"{users.RELATIONS}/revisionHeaders", "xl/revisions.xml"), "shared"),
        (edit("xl/styles.xml", b"</cellXfs>", b"<xf/>" * 65_000 + b"</cellXfs>"), "cell formats"),
        (make_binary, ".xlsb"),
        (lambda path: rewrite(path, {"mimetype": b"application/vnd.oasis.opendocument"}), "OpenDocument"),
        (lambda path: path.write_text("amount,outcome\n1,good\n", encoding="utf-8"), "not a workbook"),
        (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "password"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "damaged"),
        (edit("xl/styles.xml", b"</fonts>", b""), "damaged"),
        (lambda path: rewrite(path, {"xl/workbook.xml": None}), "damaged"),
        (lambda path: path.unlink(), "cannot be opened"),
    ],
)
def test_a_file_that_cannot_take_sheets_says_why_and_is_refused(spoil, reason, tmp_path):
    path = users.made(users.plain, tmp_path)
    spoil(path)
    assert reason in obstacle(path)
    with pytest.raises(XlscoreError, match=f"{reason}.*new workbook"):
        save_report(example_report(), path, tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


@pytest.mark.parametrize("name", ["loans.csv", "loans.xls", "loans.xlsb", "loans.ods", "loans"])
def test_other_formats_cannot_take_sheets(name, tmp_path):
    assert obstacle(tmp_path / name) == "it is not an .xlsx or .xlsm workbook"


def test_protected_sheets_and_windows_are_no_obstacle(tmp_path):
    path = tmp_path / "LOANS.XLSX"
    with users.user_workbook(path) as (_, loans):
        loans.protect("secret")
    edit("xl/workbook.xml", b"<bookViews>", b'<workbookProtection lockWindows="1"/><bookViews>')(path)
    assert obstacle(path) is None


def test_macros_are_not_saved_under_a_name_that_excel_would_refuse(tmp_path):
    with pytest.raises(XlscoreError, match=r"End the name in \.xlsm"):
        save_report(example_report(), users.made(users.with_macros, tmp_path), tmp_path / "out.xlsx")


def test_the_kind_of_workbook_follows_its_name(tmp_path):
    save_report(example_report(), users.made(users.plain, tmp_path), tmp_path / "out.xlsm")
    assert b"macroEnabled" in parts(tmp_path / "out.xlsm")["[Content_Types].xml"]
    with pytest.raises(XlscoreError, match=r"must end in \.xlsx or \.xlsm"):
        save_report(example_report(), None, tmp_path / "out.xls")


def test_a_chart_sheet_is_never_replaced(tmp_path):
    path = users.made(users.full_of_features, tmp_path)
    with pytest.raises(XlscoreError, match="not a worksheet"):
        save_report(Report([Sheet("Picture")]), path, path)


def test_parts_past_the_limit_of_plain_zip_are_written_and_copied_as_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 5_000)
    path = tmp_path / "book.xlsx"
    save_report(example_report(rows=500), None, path)
    save_report(Report([Sheet("More")]), path, path)
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("xl/worksheets/sheet2.xml").extract_version == zipfile.ZIP64_VERSION
    assert not faults(path)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = users.made(users.plain, tmp_path_factory.mktemp("damage"))
    save_report(example_report(), path, path)
    return path


@given(st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_is_refused_or_saved_and_never_crashes(sound, where, junk):
    data = bytearray(sound.read_bytes())
    start = int(where * len(data))
    data[start : start + len(junk)] = junk
    path = sound.with_name("damaged.xlsx")
    path.write_bytes(data)
    try:
        save_report(Report([Sheet("Card")]), path, path)
    except XlscoreError:
        assert path.read_bytes() == data
    else:
        assert zipfile.is_zipfile(path)
