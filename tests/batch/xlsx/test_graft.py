"""Our sheets go into the user's workbook, and nothing of theirs is lost."""

import re
import shutil
from dataclasses import replace

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from tests.support import user_workbooks as users
from tests.support.office import convert, recalculated, recalculated_all
from tests.support.packages import RELATIONS, add_part, assert_nothing_lost, faults, parts, rewrite, xml
from tests.support.reference import reference
from tests.support.reports import example_report
from xlscore.batch.xlsx.workbook import obstacle, save_report
from xlscore.report.layout.sheet import Report, Sheet


def run_twice(source, folder):
    """The result of a run into a copy and then of another in place, whose scores are 20, 40 and so on."""
    result = folder / f"scored-{source.name}"
    save_report(example_report(10), source, result)
    first = parts(result)
    save_report(example_report(20), result, result)
    assert parts(result).keys() == first.keys()
    assert parts(result)["xl/styles.xml"] == first["xl/styles.xml"]
    return result


def assert_libreoffice_recalculates(results, folder):
    for path in recalculated_all(results, folder):
        with CalamineWorkbook.from_path(path) as workbook:
            scores = workbook.get_sheet_by_name("Scores", load_merged_cells=False).to_python()
        assert [row[1] for row in scores] == ["Score", 20, 40, 60, 80, 100], path.name


def selected_sheets(path):
    workbook = openpyxl.load_workbook(path)
    return workbook.active.title, [sheet.title for sheet in workbook if sheet.sheet_view.tabSelected]


@pytest.mark.filterwarnings("ignore:Sparkline")
@pytest.mark.parametrize("maker", users.MAKERS)
def test_two_runs_leave_every_part_of_the_users_as_it_was(maker, tmp_path):
    source = users.made(maker, tmp_path)
    original = source.read_bytes()
    assert obstacle(source) is None

    result = run_twice(source, tmp_path)

    assert source.read_bytes() == original
    assert_nothing_lost(source, result)
    workbook = openpyxl.load_workbook(result, data_only=True)
    assert workbook.sheetnames[-2:] == ["Card", "Scores"]
    header, total = workbook["Card"]["A1"], workbook["Card"]["B8"]
    assert (header.font.b, header.fill.fgColor.rgb) == (True, "FF1F4E79")
    assert (total.value, total.number_format, total.fill.patternType) == (22, "#,##0.000", None)
    assert not workbook["Loans"]["A2"].font.b


@pytest.mark.office
def test_libreoffice_recalculates_our_sheets_in_every_kind_of_workbook(tmp_path):
    results = [run_twice(users.made(maker, tmp_path), tmp_path) for maker in users.MAKERS]
    assert_libreoffice_recalculates(results, tmp_path)


@pytest.mark.office
def test_workbooks_saved_by_excel_lose_nothing_and_recalculate(tmp_path):
    sources = sorted(reference("workbooks").rglob("*.xlsx"))
    assert sources
    results = [run_twice(source, tmp_path) for source in sources]
    for source, result in zip(sources, results, strict=True):
        assert_nothing_lost(source, result)
    assert_libreoffice_recalculates(results, tmp_path)


def test_our_charts_do_not_land_on_a_sheet_that_links_to_a_drawing_never_written(tmp_path):
    source = users.made(users.with_a_dangling_link, tmp_path)
    result = run_twice(source, tmp_path)
    assert_nothing_lost(source, result)
    assert "xl/drawings/drawing1.xml" not in parts(result)


def test_the_same_run_again_gives_the_same_file(tmp_path):
    result = run_twice(users.made(users.full_of_features, tmp_path), tmp_path)
    before = result.read_bytes()
    save_report(example_report(20), result, result)
    assert result.read_bytes() == before


@pytest.fixture
def referring(tmp_path):
    """A workbook whose own formulas refer to a sheet of ours that lies between two of the user's."""
    path = tmp_path / "referring.xlsx"
    with users.user_workbook(path) as (workbook, loans):
        card = workbook.add_worksheet("CARD")
        card.write_formula("B8", "=1+1", None, 2)
        card.set_vba_name("CardSheet")
        card.set_tab_color("#FF0000")
        card.autofilter("A1:B4")
        card.repeat_rows(0)
        workbook.add_worksheet("Last").print_area("A1:C3")
        workbook.define_name("xlscore_cutoff", "=CARD!$B$2")
        workbook.define_name("xlscore_old", "=CARD!$B$3")
        workbook.define_name("CARD!Mine", "=CARD!$B$4")
        loans.write_formula("F1", "=2*CARD!B8", None, 4)
        loans.write_formula("F2", "=xlscore_cutoff", None, 0)
    rewrite(path, {"xl/workbook.xml": (b' fullCalcOnLoad="1"', b"")})
    return path


def test_a_replaced_sheet_keeps_its_place_number_name_and_colour(referring):
    before = [dict(entry.attrib) for entry in xml(referring, "xl/workbook.xml").find("{*}sheets")]
    save_report(example_report(), referring, referring)

    assert [dict(entry.attrib) for entry in xml(referring, "xl/workbook.xml").find("{*}sheets")][:3] == before
    properties = openpyxl.load_workbook(referring)["CARD"].sheet_properties
    assert (properties.codeName, properties.tabColor.rgb) == ("CardSheet", "FFFF0000")
    assert not faults(referring)


@pytest.mark.office
def test_the_users_formulas_follow_a_replaced_sheet(referring, tmp_path):
    save_report(example_report(30), referring, referring)

    assert xml(referring, "xl/workbook.xml").find("{*}calcPr").get("fullCalcOnLoad") == "1"
    loans = openpyxl.load_workbook(recalculated(referring, tmp_path), data_only=True)["Loans"]
    assert (loans["F1"].value, loans["F2"].value) == (64, 32)


def test_only_adding_sheets_does_not_make_excel_recalculate_everything(referring):
    save_report(Report([Sheet("New")]), referring, referring)
    assert xml(referring, "xl/workbook.xml").find("{*}calcPr").get("fullCalcOnLoad") is None


def test_our_names_are_set_or_retired_and_the_users_stay(referring):
    save_report(replace(example_report(), retired_names=["XLSCORE_OLD", "absent"]), referring, referring)
    names = xml(referring, "xl/workbook.xml").find("{*}definedNames")
    assert {
        (name.get("name"), name.get("localSheetId"), name.get("hidden"), name.text) for name in names
    } == {
        ("Mine", "1", None, "CARD!$B$4"),
        ("_xlnm.Print_Area", "2", None, "Last!$A$1:$C$3"),
        ("_xlnm.Print_Area", "1", None, "'Card'!$A$1:$H$57"),
        ("_xlnm.Print_Titles", "3", None, "'Scores'!$1:$1"),
        ("xlscore_cutoff", None, None, "'Card'!$B$8"),
        ("xlscore_sheet_card", None, "1", "'Card'!$A$1"),
        ("xlscore_sheet_scores", None, "1", "'Scores'!$A$1"),
    }


@pytest.mark.parametrize(("cells", "is_kept"), [('<c r="D1" i="1"/>', True), ('<c r="B8" i="2"/>', False)])
def test_the_calculation_chain_goes_only_if_it_lists_a_replaced_cell(referring, cells, is_kept):
    chain = f'<calcChain xmlns="{users.MAIN}"><c r="F1" i="1"/>{cells}</calcChain>'
    add_part(referring, users.WORKBOOK_LINKS, f"{RELATIONS}/calcChain", "xl/calcChain.xml", chain)
    save_report(example_report(), referring, referring)
    assert ("xl/calcChain.xml" in parts(referring)) == is_kept
    assert not faults(referring)


def test_the_document_properties_list_our_sheets_in_any_language(tmp_path):
    source = users.made(users.full_of_features, tmp_path)
    rewrite(source, {"docProps/app.xml": (b"Worksheets", "Arbeitsblätter".encode())})
    before = [title.text for title in xml(source, "docProps/app.xml").find("{*}TitlesOfParts/*")]

    properties = xml(run_twice(source, tmp_path), "docProps/app.xml")

    titles = properties.find("{*}TitlesOfParts/*")
    counts = [int(count.text) for count in properties.iter("{*}i4")]
    assert [title.text for title in titles if title.text not in ("Card", "Scores")] == before
    assert [title.text for title in titles][counts[0] - 2 : counts[0]] == ["Card", "Scores"]
    assert sum(counts) == int(titles.get("size")) == len(titles)


def test_the_users_selected_sheet_stays_on_top_and_is_not_grouped_with_ours(tmp_path):
    assert selected_sheets(run_twice(users.made(users.plain, tmp_path), tmp_path)) == ("Loans", ["Loans"])


def test_a_workbook_opens_on_our_first_sheet_if_none_of_the_users_is_selected(tmp_path):
    path = tmp_path / "book.xlsx"
    with users.user_workbook(path) as (workbook, _):
        workbook.add_worksheet("Scores").activate()
    save_report(example_report(), path, path)
    assert selected_sheets(path) == ("Card", ["Card"])


def test_a_sheet_of_ours_that_the_user_hid_stays_hidden(tmp_path):
    path = tmp_path / "book.xlsx"
    with users.user_workbook(path) as (workbook, _):
        workbook.add_worksheet("Scores").activate()
        workbook.add_worksheet("Card").hide()
    save_report(example_report(), path, path)
    assert openpyxl.load_workbook(path)["Card"].sheet_state == "hidden"
    assert selected_sheets(path) == ("Scores", ["Scores"])


def by_libreoffice(path):
    shutil.copy(convert([path], "xlsx", path.parent / "again")[0], path)


def by_openpyxl(path):
    openpyxl.load_workbook(path).save(path)


def as_excel_does(path):
    """It gives each chart a style and colours, and a sheet the printer's settings."""
    links = "xl/charts/_rels/chart1.xml.rels"
    rewrite(path, {links: re.sub(rb"<Relationship [^>]*>", b"", parts(path)["_rels/.rels"])})
    add_part(path, links, f"{users.MICROSOFT}/chartStyle", "xl/charts/style1.xml", "<style/>")
    add_part(path, links, f"{users.MICROSOFT}/chartColorStyle", "xl/charts/colors1.xml", "<colours/>")
    links = "xl/worksheets/_rels/sheet2.xml.rels"
    add_part(path, links, f"{RELATIONS}/printerSettings", "xl/printerSettings/printerSettings1.bin", b"\0")


@pytest.mark.parametrize(
    "save_again", [pytest.param(by_libreoffice, marks=pytest.mark.office), by_openpyxl, as_excel_does]
)
def test_our_sheets_are_replaced_cleanly_after_another_program_saved_them(save_again, tmp_path):
    path = users.made(users.plain, tmp_path)
    save_report(example_report(10), path, path)
    save_again(path)
    known_faults, loans = faults(path), parts(path)["xl/worksheets/sheet1.xml"]

    save_report(example_report(20), path, path)

    assert faults(path) <= known_faults
    assert parts(path)["xl/worksheets/sheet1.xml"] == loans
    assert len([name for name in parts(path) if re.match("xl/(charts|printer)", name)]) == 3
    workbook = openpyxl.load_workbook(path, data_only=True)
    assert (workbook.sheetnames, workbook["Card"]["B8"].value) == (["Loans", "Card", "Scores"], 22)
