"""A workbook's defined names, and the list of sheets and names among its document properties."""

from collections.abc import Iterable, Mapping, Sequence

from lxml import etree

from xlscore.batch.xlsx.cell_text import check_formula, stored_text
from xlscore.batch.xlsx.package import Element, main, whole
from xlscore.report.layout.functions import HELPER, as_stored, function_names
from xlscore.report.layout.sheet import Report, quoted
from xlscore.table.book import MARK
from xlscore.workflow.results.edits import RECORD

_PRINT_AREA, _PRINT_TITLES, _FILTER = "_xlnm.Print_Area", "_xlnm.Print_Titles", "_xlnm._FilterDatabase"


def set_names(names: Element, report: Report, positions: Mapping[str, int], tables: Iterable[str]) -> None:
    """``positions`` has the place of each of the report's sheets among the workbook's, from 0.

    ``tables`` are the names of its Excel Tables, which no other name may share.
    """
    # By name and the sheet that it is local to. A name that refers to nothing is removed.
    wanted: dict[tuple[str, str | None], str | None] = {(name, None): None for name in report.retired_names}
    wanted |= {(name, None): area.on(sheet) for name, (sheet, area) in report.names.items()}
    existing = {x.get("name", ""): x.text or "" for x in names.findall("*") if x.get("localSheetId") is None}
    for name, formula in function_names(report, existing | dict.fromkeys(tables, "")).items():
        wanted[name, None] = formula and _stored(formula)
    for sheet in report.sheets:
        scope, header = str(positions[sheet.name]), sheet.print_header_row
        wanted[_PRINT_AREA, scope] = sheet.print_area.on(sheet.name) if sheet.print_area else None
        wanted[_PRINT_TITLES, scope] = f"{quoted(sheet.name)}!${header}:${header}" if header else None
        wanted[_FILTER, scope] = None

    replaced = {(name.lower(), scope) for name, scope in wanted}
    for entry in names.findall("*"):
        if (entry.get("name", "").lower(), entry.get("localSheetId")) in replaced:
            names.remove(entry)
    for (name, local_to), reference in wanted.items():
        if reference:
            entry = etree.SubElement(names, main("definedName"), name=name)
            entry.text = reference
            if local_to:
                entry.set("localSheetId", local_to)
            if name.startswith((MARK, RECORD, HELPER)):
                entry.set("hidden", "1")
    if not len(names):
        names.getparent().remove(names)


def _stored(formula: str) -> str:
    check_formula("=" + (stored := as_stored(formula)))
    return stored_text(stored)


def list_titles(properties: Element, old_sheets: Sequence[str], new_sheets: Sequence[str]) -> None:
    """Add to the worksheets that the properties list, if they do.

    The titles are one vector, which another divides into groups by pairs of a heading and a count. Headings
    are in the language of whoever saved the file, so the worksheets' group is known by its titles.
    """
    titles = properties.find("{*}TitlesOfParts/{*}vector")
    if titles is None or not new_sheets:
        return
    end = 0
    for count in properties.iterfind("{*}HeadingPairs/{*}vector/{*}variant/{*}i4"):
        start, end = end, end + whole(count.text)
        if any(title.text in old_sheets for title in titles[start:end]):
            for position, name in enumerate(new_sheets, end):
                title = etree.SubElement(titles, titles.tag.replace("}vector", "}lpstr"))
                title.text = name
                titles.insert(position, title)
            count.text = str(end - start + len(new_sheets))
            titles.set("size", str(len(titles)))
            return
