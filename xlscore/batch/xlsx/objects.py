"""What lies on a sheet besides its cells. Our charts are replaced, and what the user put there is kept."""

import re

from lxml import etree

from xlscore.batch.xlsx.package import (
    LINK_ID,
    Element,
    Link,
    Package,
    child,
    is_on,
    local_name,
    main,
    serialise,
    whole,
)
from xlscore.batch.xlsx.worksheet import ORDER
from xlscore.errors import FileError, Place

_CHART_NAME = "xlscore chart "
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"
_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
_CHART_TYPE = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml"

_OR_COPY = "or make a copy of this sheet and delete the original. Nothing was changed."
_KEPT_LINKS = {"drawing", "comments", "threadedComment", "vmlDrawing"}
_DROPPED_LINKS = {"printerSettings"}
_CANNOT_BE_KEPT = {
    "pivotTable": "a pivot table",
    "table": "an Excel table",
    "queryTable": "a query",
    "slicer": "a slicer",
    "timeline": "a timeline",
    "hyperlink": "a hyperlink",
    "control": "a control",
    "ctrlProp": "a control",
    "oleObject": "an embedded object",
    "package": "an embedded object",
    "image": "a background or an embedded picture",
    "legacyDrawingHF": "a picture in its header or footer",
    "sparkline": "a sparkline",
    "scenario": "a scenario",
}
"""By the kind of link or the element that shows it. Most are bound to cells that will mean something else."""


def check_replaceable(package: Package, part: str, old: Element, name: str) -> None:
    """Refuse a sheet of ours that has something of the user's which would be lost."""
    kinds = {link.kind for link in package.links(part)} - _KEPT_LINKS - _DROPPED_LINKS
    kinds |= {local_name(element) for element in old.iter("*")} & _CANNOT_BE_KEPT.keys()
    if kinds:
        things = " and ".join(sorted({_CANNOT_BE_KEPT.get(kind, "an object") for kind in kinds}))
        raise FileError(
            f"xlscore rewrites this sheet, but it now has {things} of yours, which would be lost. "
            f"Move that to another sheet, {_OR_COPY}",
            Place(name),
        )
    if is_on(old.find(main("sheetProtection")), "sheet"):
        raise FileError(
            f"xlscore rewrites this sheet, but you have protected it. Unprotect it, {_OR_COPY}", Place(name)
        )


def keep_notes(package: Package, part: str, old: Element, new: Element) -> None:
    """Notes and comments are parts of their own, and stay if the sheet still leads to their boxes."""
    boxes = old.find(main("legacyDrawing"))
    if boxes is not None:
        child(new, "legacyDrawing", ORDER).set(LINK_ID, boxes.get(LINK_ID, ""))
    for link in package.links(part):
        if link.kind in _DROPPED_LINKS:
            package.unlink(part, link)


def place_charts(package: Package, part: str, root: Element, draft: Package, draft_part: str) -> None:
    """Put the charts of the draft's sheet on the sheet ``part``, whose XML is to be ``root``."""
    drawn = draft.linked(draft_part, "drawing")
    charts = _charts(draft, drawn.target) if drawn else []
    link = package.linked(part, "drawing")
    if link:
        if link.target in package:
            _remove_our_charts(package, link.target, [_titles(draft, chart) for _, chart in charts])
        if link.target not in package or not len(package.xml(link.target)):
            package.unlink(part, link)
            link = None
    if charts and not link:
        link = package.link(part, "drawing", package.add("xl/drawings/drawing{}.xml", _DRAWING_TYPE))
        package.write_xml(link.target, etree.Element(f"{{{_DRAWING}}}wsDr", nsmap={"xdr": _DRAWING}))
    if not link:
        return

    child(root, "drawing", ORDER).set(LINK_ID, link.id)
    drawing = package.xml(link.target)
    last_id = max((whole(label.get("id")) for label in drawing.iter("{*}cNvPr")), default=1)
    for number, (anchor, chart) in enumerate(charts, 1):
        copied = package.add("xl/charts/chart{}.xml", _CHART_TYPE)
        package.write(copied, [serialise(draft.xml(chart.target))])
        anchor.find(".//{*}chart").set(LINK_ID, package.link(link.target, "chart", copied).id)
        description = draft.xml(chart.target).findtext(".//{*}t", "")
        label = {"id": str(last_id + number), "name": f"{_CHART_NAME}{number}", "descr": description}
        anchor.find(".//{*}cNvPr").attrib.update(label)
        drawing.insert(number - 1, anchor)  # Beneath whatever the user drew.


def _charts(package: Package, drawing: str) -> list[tuple[Element, Link]]:
    """The anchor and link of each chart that is not in a group."""
    links = {link.id: link for link in package.links(drawing) if link.target in package}
    return [
        (anchor, links[chart.get(LINK_ID)])
        for anchor in package.xml(drawing).iterchildren("*")
        for chart in anchor.iterfind("{*}graphicFrame/{*}graphic/{*}graphicData/{*}chart")
        if chart.get(LINK_ID) in links
    ]


def _remove_our_charts(package: Package, drawing: str, new_titles: list[list[str]]) -> None:
    """They are known by name or, since some programs rename charts, by title. Copies are the user's."""
    charts = _charts(package, drawing)
    names = [anchor.xpath("string(.//*[local-name()='cNvPr']/@name)") for anchor, _ in charts]
    ours = {names.index(name) for name in names if name.startswith(_CHART_NAME)}
    if not ours:
        titles = [_titles(package, link) for _, link in charts]
        for wanted in new_titles:
            alike = [index for index, found in enumerate(titles) if found == wanted and index not in ours]
            ours.update(alike[:1])
    for index in ours:
        anchor, link = charts[index]
        if not package.linked(link.target, "chartUserShapes"):  # Else the user has drawn inside it.
            anchor.getparent().remove(anchor)
            package.unlink(drawing, link)


def _titles(package: Package, chart: Link) -> list[str]:
    """Of the chart and its axes, without the figures that change from run to run."""
    titles = package.xml(chart.target).iter("{*}title")
    return sorted(re.sub(r"[\W\d]", "", "".join(title.itertext("{*}t"))) for title in titles)
