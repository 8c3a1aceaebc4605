"""What the user put on one of our sheets is kept, or the run is refused."""

import copy
import re

import openpyxl
import pytest
from lxml import etree

from tests.support import user_workbooks as users
from tests.support.office import convert
from tests.support.packages import RELATIONS, add_part, faults, parts, rewrite, xml
from tests.support.reports import example_report
from xlscore.batch.xlsx.workbook import save_report
from xlscore.errors import XlscoreError
from xlscore.report.layout.sheet import Report, Sheet

DRAWING = "xl/drawings/drawing1.xml"


def chart_titles(path):
    charts = [xml(path, name) for name in parts(path) if re.fullmatch(r"xl/charts/chart\d+.xml", name)]
    return sorted(chart.findtext(".//{*}t") for chart in charts)


@pytest.fixture
def decorated(tmp_path):
    path = tmp_path / "decorated.xlsx"
    with users.user_workbook(path) as (workbook, _):
        card = workbook.add_worksheet("Card")
        card.write_comment("B2", "Approved")
        card.insert_image("K1", "logo.png", users.picture())
        card.insert_textbox("K5", "Confidential")
        card.insert_chart("K15", users.own_chart(workbook))
    return path


def test_notes_pictures_shapes_and_the_users_charts_stay_while_ours_are_replaced(decorated):
    before = parts(decorated)
    anchors = [etree.tostring(anchor) for anchor in xml(decorated, DRAWING)]
    for points in 10, 20:
        save_report(example_report(points), decorated, decorated)

    assert not faults(decorated)
    for name in (
        "xl/comments1.xml",
        "xl/drawings/vmlDrawing1.vml",
        "xl/media/image1.png",
        "xl/charts/chart1.xml",
    ):
        assert parts(decorated)[name] == before[name]
    assert [etree.tostring(anchor) for anchor in xml(decorated, DRAWING)][3:] == anchors
    assert chart_titles(decorated) == [
        "My own chart",
        "Points by band",
        "Points up to 20",
        "Weight of each band",
    ]
    assert xml(decorated, "xl/worksheets/sheet2.xml").find("{*}legacyDrawing") is not None
    assert openpyxl.load_workbook(decorated)["Card"]["B2"].comment.text == "Approved"


@pytest.mark.office
def test_they_stay_after_libreoffice_has_saved_the_workbook(decorated, tmp_path):
    save_report(example_report(10), decorated, decorated)
    [path] = convert([decorated], "xlsx", tmp_path / "again")
    save_report(example_report(20), path, path)
    assert chart_titles(path) == ["My own chart", "Points by band", "Points up to 20", "Weight of each band"]
    assert b"Confidential" in parts(path)[DRAWING]
    assert openpyxl.load_workbook(path)["Card"]["B2"].comment.text == "Approved"


def test_a_sheet_that_no_longer_has_charts_leaves_no_parts_behind(tmp_path):
    path = tmp_path / "book.xlsx"
    save_report(example_report(), None, path)
    save_report(Report([Sheet("Card")]), path, path)
    assert not [name for name in parts(path) if "chart" in name or "drawing" in name]
    assert not faults(path)


def test_the_users_copy_of_one_of_our_charts_is_theirs(tmp_path):
    path = tmp_path / "book.xlsx"
    save_report(example_report(10), None, path)
    add_part(
        path,
        "xl/drawings/_rels/drawing1.xml.rels",
        f"{RELATIONS}/chart",
        "xl/charts/chart9.xml",
        parts(path)["xl/charts/chart1.xml"],
    )
    drawing = xml(path, DRAWING)
    drawing.append(pasted := copy.deepcopy(drawing[0]))
    pasted.find(".//{*}cNvPr").set("id", "9")
    pasted.find(".//{*}chart").set(
        f"{{{RELATIONS}}}id", xml(path, "xl/drawings/_rels/drawing1.xml.rels")[-1].get("Id")
    )
    rewrite(path, {DRAWING: etree.tostring(drawing)})

    for points in 20, 30:
        save_report(example_report(points), path, path)

    assert chart_titles(path) == [
        "Points by band",
        "Points up to 10",
        "Points up to 30",
        "Weight of each band",
    ]
    assert not faults(path)


@pytest.mark.parametrize(
    ("add", "thing"),
    [
        (lambda sheet: sheet.add_table("K1:L4"), "an Excel table"),
        (lambda sheet: sheet.write_url("K1", "https://example.com/"), "a hyperlink"),
        (lambda sheet: sheet.write_url("K1", "internal:Loans!A1"), "a hyperlink"),
        (lambda sheet: sheet.add_sparkline("K1", {"range": "B2:B4"}), "a sparkline"),
        (
            lambda sheet: sheet.set_background(users.picture()["image_data"]),
            "a background",
        ),
        (
            lambda sheet: sheet.set_header(
                "&L&G", {"image_left": "a.png", "image_data_left": users.picture()["image_data"]}
            ),
            "its header",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused_with_a_remedy(add, thing, tmp_path):
    path = tmp_path / "book.xlsx"
    with users.user_workbook(path) as (workbook, _):
        card = workbook.add_worksheet("Card")
        card.write_column("A1", range(60_000 if thing == "a sparkline" else 1))  # Objects follow the cells.
        add(card)
    before = path.read_bytes()
    with pytest.raises(XlscoreError, match=f"^Card: .*{thing}.*Move that to another sheet"):
        save_report(example_report(), path, path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_pivot_table_on_our_sheet_is_refused(decorated):
    links = "xl/worksheets/_rels/sheet2.xml.rels"
    add_part(decorated, links, f"{RELATIONS}/pivotTable", "xl/pivotTables/pivotTable1.xml", "<pivot/>")
    with pytest.raises(XlscoreError, match="a pivot table"):
        save_report(example_report(), decorated, decorated)


def test_a_sheet_that_the_user_protected_is_not_replaced(tmp_path):
    path = tmp_path / "book.xlsx"
    with users.user_workbook(path) as (workbook, _):
        workbook.add_worksheet("Card").protect()
    with pytest.raises(XlscoreError, match="Unprotect it"):
        save_report(example_report(), path, path)
