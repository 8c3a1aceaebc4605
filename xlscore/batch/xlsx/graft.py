"""Moving the draft's sheets into a workbook's package, and touching as little else as can be."""

import zipfile
from collections.abc import Collection, Sequence

from lxml import etree

from xlscore.batch.xlsx.draft import draft_workbook
from xlscore.batch.xlsx.names import list_titles, set_names
from xlscore.batch.xlsx.objects import check_replaceable, keep_notes, place_charts
from xlscore.batch.xlsx.package import LINK_ID, MAIN, Element, Link, Package, child, is_on, main, whole
from xlscore.batch.xlsx.styles import merge_styles
from xlscore.batch.xlsx.worksheet import finish, outline
from xlscore.errors import FileError, Place
from xlscore.report.layout.sheet import Report

_ORDER = (
    *("fileVersion", "fileSharing", "workbookPr", "workbookProtection", "bookViews", "sheets"),
    *("functionGroups", "externalReferences", "definedNames", "calcPr"),
)
_POSITIONS = (("definedName", "localSheetId"), ("workbookView", "activeTab"), ("workbookView", "firstSheet"))
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_VIEW = f"{main('sheetViews')}/{main('sheetView')}"


class Workbook:
    """A package, seen from its workbook part."""

    def __init__(self, package: Package) -> None:
        link = package.linked("", "officeDocument")
        if link is None:
            raise zipfile.BadZipFile("there is no workbook part")
        self.package = package
        self.part = link.target

    @property
    def root(self) -> Element:
        return self.package.xml(self.part)

    def sheets(self) -> list[Element]:
        """Its entry for each sheet, in order."""
        return self.root.findall(f"{main('sheets')}/{main('sheet')}")

    def link(self, entry: Element) -> Link:
        """Very old macro sheets have no part."""
        return next(iter(self.package.links(self.part, entry.get(LINK_ID, ""))), Link("", "", ""))

    def styles(self) -> Element:
        """An empty style sheet is added if there is none."""
        link = self.package.linked(self.part, "styles")
        if link and link.target in self.package:
            return self.package.xml(link.target)
        if link:
            self.package.unlink(self.part, link)
        part = self.package.add("xl/styles{}.xml", _TYPE.format("styles"), first="")
        self.package.write_xml(part, etree.Element(main("styleSheet"), nsmap={None: MAIN}))
        self.package.link(self.part, "styles", part)
        return self.package.xml(part)

    def add_sheet(self, name: str, index: int) -> Element:
        """Names and windows know a sheet by its position, so those of the later sheets move up."""
        for tag, attribute in _POSITIONS:
            for element in self.root.iter(main(tag)):
                if attribute in element.attrib and index <= whole(element.get(attribute)) < len(
                    self.sheets()
                ):
                    element.set(attribute, str(whole(element.get(attribute)) + 1))
        part = self.package.add("xl/worksheets/sheet{}.xml", _TYPE.format("worksheet"))
        number = max((whole(entry.get("sheetId")) for entry in self.sheets()), default=0) + 1
        link = self.package.link(self.part, "worksheet", part)
        attributes = {"name": name, "sheetId": str(number), LINK_ID: link.id}
        later = self.sheets()[index:]
        entry = etree.SubElement(child(self.root, "sheets", _ORDER), main("sheet"), attributes)
        if later:
            later[0].addprevious(entry)
        return entry

    def clear(self) -> None:
        """Remove its sheets and styles."""
        if styles := self.package.linked(self.part, "styles"):
            self.package.unlink(self.part, styles)
        for entry in self.sheets():
            self.package.unlink(self.part, self.link(entry))
            entry.getparent().remove(entry)


def graft(report: Report, book: Workbook) -> None:
    """Put the report in ``book``."""
    file, drafted = draft_workbook(report.sheets)
    package, draft = book.package, Workbook(Package(file))
    numbers = merge_styles(book.styles(), draft.styles())
    formats = {style: numbers[number] for style, number in drafted.items()}
    existing = {entry.get("name").lower(): entry for entry in book.sheets()}
    replaced = [existing[name] for sheet in report.sheets if (name := sheet.name.lower()) in existing]
    others = [entry for entry in book.sheets() if entry not in replaced]
    # Excel groups the active sheet with every selected one, and then typing goes into all of them.
    may_open_on_ours = not any(_is_selected(book, entry) for entry in others)

    tables = _table_names(book)
    added = {name: book.add_sheet(name, index) for name, index in report.new_tabs([*existing])}
    entries, views = [], []
    for sheet, drawn in zip(report.sheets, draft.sheets(), strict=True):
        drawn_part = draft.link(drawn).target
        root = draft.package.read(drawn_part)
        root.find(_VIEW).attrib.pop("tabSelected", None)
        entry = existing.get(sheet.name.lower())
        if entry is None:
            entry = added[sheet.name]
        else:
            _take_over(book, entry, root)
        part = book.link(entry).target
        place_charts(package, part, root, draft.package, drawn_part)
        package.write(part, finish(root, sheet, formats))  # Runs at saving, so the view can still be set.
        entries.append(entry)
        views.append(root.find(_VIEW))

    for sheet, entry, view in zip(report.sheets, entries, views, strict=True):
        # The sheet in view stays so, unless the workbook will open on another.
        if may_open_on_ours or not is_on(view, "tabSelected"):
            _show_or_hide(entry, sheet.is_hidden)
    positions = [book.sheets().index(entry) for entry in entries]
    if may_open_on_ours and entries[0].get("state", "visible") == "visible":
        _open_on_first(book, positions[0], views)

    by_name = {sheet.name: position for sheet, position in zip(report.sheets, positions, strict=True)}
    set_names(child(book.root, "definedNames", _ORDER), report, by_name, tables)
    _list_added(book, existing.values(), [*added.values()])
    if replaced:
        _recalculate_on_opening(book, {entry.get("sheetId") for entry in replaced})


def _show_or_hide(entry: Element, is_hidden: bool | None) -> None:
    if is_hidden:
        entry.set("state", "hidden")
    elif is_hidden is not None:
        entry.attrib.pop("state", None)


def _table_names(book: Workbook) -> list[str]:
    links = (link for entry in book.sheets() for link in book.package.links(book.link(entry).target))
    parts = [link.target for link in links if link.kind == "table" and link.target in book.package]
    return [book.package.read(part).get("displayName", "") for part in parts]


def _open_on_first(book: Workbook, position: int, views: Sequence[Element]) -> None:
    """Make the sheet at ``position``, which has the first of our ``views``, the one that Excel shows."""
    window = child(child(book.root, "bookViews", _ORDER), "workbookView", ["workbookView"])
    window.set("activeTab", str(position))
    if whole(window.get("firstSheet")) > position:
        window.set("firstSheet", str(position))
    for view in views:
        view.set("tabSelected", "1" if view is views[0] else "0")


def _list_added(book: Workbook, existing: Collection[Element], added: Sequence[Element]) -> None:
    """The document's properties name each worksheet too."""
    properties = book.package.linked("", "extended-properties")
    if properties and properties.target in book.package:
        worksheets = [entry.get("name") for entry in existing if book.link(entry).kind == "worksheet"]
        list_titles(book.package.xml(properties.target), worksheets, [entry.get("name") for entry in added])


def _take_over(book: Workbook, entry: Element, root: Element) -> None:
    """Give a new sheet what must outlive the old one."""
    link, name = book.link(entry), entry.get("name")
    if link.kind != "worksheet":
        raise FileError(
            "xlscore needs this name for a sheet, and this is not a worksheet. Rename it.", Place(name)
        )
    old = outline(book.package, link.target)
    check_replaceable(book.package, link.target, old, name)
    keep_notes(book.package, link.target, old, root)
    if is_on(old.find(_VIEW), "tabSelected"):
        root.find(_VIEW).set("tabSelected", "1")
    properties = old.find(main("sheetPr"))
    if properties is not None:
        if code_name := properties.get("codeName"):  # By which macros know the sheet.
            root.find(main("sheetPr")).set("codeName", code_name)
        colour = properties.find(main("tabColor"))
        if colour is not None:
            own = child(root.find(main("sheetPr")), "tabColor", ["tabColor"])
            own.attrib.clear()
            own.attrib.update(colour.attrib)


def _is_selected(book: Workbook, entry: Element) -> bool:
    part = book.link(entry).target
    return part in book.package and any(
        is_on(view, "tabSelected") for view in outline(book.package, part, only_head=True).iterfind(_VIEW)
    )


def _recalculate_on_opening(book: Workbook, sheet_ids: Collection[str]) -> None:
    """The user's formulas may hold results from the old sheets, and the calculation chain their cells."""
    child(book.root, "calcPr", _ORDER).set("fullCalcOnLoad", "1")
    chain = book.package.linked(book.part, "calcChain")
    if chain and chain.target in book.package:
        with book.package.open(chain.target) as file:
            for _, cell in etree.iterparse(file, tag=main("c"), resolve_entities=False):
                if cell.get("i") in sheet_ids:
                    book.package.unlink(book.part, chain)
                    return
                cell.clear()
