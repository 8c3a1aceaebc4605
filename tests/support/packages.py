"""Looking into workbook files, and editing them, with none of xlscore's code."""

import posixpath
import zipfile
from urllib.parse import unquote

from lxml import etree

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

MAY_CHANGE = {
    "[Content_Types].xml",
    "docProps/app.xml",
    "xl/_rels/workbook.xml.rels",
    "xl/styles.xml",
    "xl/workbook.xml",
}

# From ECMA-376, part 1: CT_Workbook, CT_Worksheet and CT_Stylesheet.
SCHEMA_ORDER = {
    "workbook": """fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups
        externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr
        smartTagTypes webPublishing fileRecoveryPr webPublishObjects extLst""",
    "worksheet": """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection
        protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr
        conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter
        rowBreaks colBreaks customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing
        legacyDrawingHF drawingHF picture oleObjects controls webPublishItems tableParts extLst""",
    "styleSheet": """numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors
        extLst""",
}


def parts(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        assert len({name.lower() for name in names}) == len(names)
        return {name: archive.read(name) for name in names}


def xml(path, part):
    return etree.fromstring(parts(path)[part])


def rewrite(path, changes):
    """Each change is a part's new content, a pair of old and new bytes in it, or None to remove it."""
    contents = parts(path)
    for name, change in changes.items():
        if isinstance(change, tuple):
            assert change[0] in contents[name], f"{name} has no {change[0]}"
            change = contents[name].replace(*change, 1)
        contents[name] = change
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            if content is not None:
                archive.writestr(name, content)


def add_link(path, links, kind, target):
    """``links`` is a list of relationships that exists, and ``kind`` a whole address."""
    entry = f'<Relationship Id="added{len(target)}" Type="{kind}" Target="{target}"/></Relationships>'
    rewrite(path, {links: (b"</Relationships>", entry.encode())})


def add_part(path, links, kind, part, content, content_type="application/xml"):
    entry = f'<Override PartName="/{part}" ContentType="{content_type}"/></Types>'
    rewrite(path, {part: content, "[Content_Types].xml": (b"</Types>", entry.encode())})
    add_link(path, links, kind, "/" + part)


def faults(path):
    """What Excel would offer to repair, as far as the package shows it."""
    contents = parts(path)
    trees = {
        name: etree.fromstring(data) for name, data in contents.items() if name.endswith((".xml", ".rels"))
    }
    return {*_link_faults(contents, trees), *_type_faults(contents, trees), *_content_faults(trees)}


def assert_nothing_lost(before, after):
    """``before`` and ``after`` are the user's workbook without and with our sheets."""
    old, new = parts(before), parts(after)
    assert [name for name in old if name not in MAY_CHANGE and new.get(name) != old[name]] == []
    assert faults(after) <= faults(before)
    for name in MAY_CHANGE & old.keys() - {"docProps/app.xml"}:
        _assert_only_added_to(etree.fromstring(old[name]), etree.fromstring(new[name]), name)


def _assert_only_added_to(old, new, where):
    kept = {key: value for key, value in old.items() if key not in ("count", "activeTab", "fullCalcOnLoad")}
    assert kept.items() <= dict(new.items()).items(), (where, old.tag)
    assert (old.text or "").strip() == (new.text or "").strip(), (where, old.tag)
    for tag in {element.tag for element in old.iterchildren("*")}:
        assert len(new.findall(tag)) >= len(old.findall(tag)), (where, tag)
        for pair in zip(old.findall(tag), new.findall(tag), strict=False):
            _assert_only_added_to(*pair, where)


def _link_faults(contents, trees):
    reached, known = set(), {name.lower() for name in contents}
    for name, tree in trees.items():
        folder, file = posixpath.split(name)
        if name.endswith(".rels"):
            if len({link.get("Id") for link in tree}) < len(tree):
                yield f"{name} repeats an id"
            if file != ".rels" and posixpath.join(posixpath.dirname(folder), file[:-5]) not in contents:
                yield f"{name} belongs to no part"
            for link in tree:
                if link.get("TargetMode") != "External" and not link.get("Target").startswith("#"):
                    target = posixpath.join("/", posixpath.dirname(folder), unquote(link.get("Target")))
                    reached.add(target := posixpath.normpath(target).lstrip("/").lower())
                    if target not in known:
                        yield f"{name} leads to the missing {target}"
        else:
            ids = {link.get("Id") for link in trees.get(posixpath.join(folder, "_rels", file + ".rels"), ())}
            for used in set(tree.xpath("//@r:*", namespaces={"r": RELATIONS})) - ids - {""}:
                yield f"{name} uses the missing link {used}"
    for name in known - reached - {"[content_types].xml"}:
        if not name.endswith((".rels", "/")):
            yield f"nothing leads to {name}"


def _type_faults(contents, trees):
    types = trees["[Content_Types].xml"]
    overridden = [entry.get("PartName")[1:] for entry in types.iter("{*}Override")]
    extensions = {entry.get("Extension").lower() for entry in types.iter("{*}Default")} - {"xml"}
    yield from (f"{name} has a type, and no part" for name in overridden if name not in contents)
    yield from (f"{name} has two types" for name in overridden if overridden.count(name) > 1)
    for name in contents.keys() - {*overridden, "[Content_Types].xml"}:
        if name.rpartition(".")[2].lower() not in extensions:
            yield f"{name} has no type"


def _content_faults(trees):
    formats = sum(len(tree.findall("{*}cellXfs/*")) for tree in trees.values())
    for name, tree in trees.items():
        kind = etree.QName(tree).localname
        order = SCHEMA_ORDER.get(kind, "").split()
        ranks = [
            order.index(tag)
            for child in tree.iterchildren("*")
            if (tag := etree.QName(child).localname) in order
        ]
        if ranks != sorted(ranks):
            yield f"{name} is out of order"
        if any(int(cell.get("s", -1)) >= formats for cell in tree.iterfind("{*}sheetData/*/*")):
            yield f"{name} uses a missing format"
        if kind == "styleSheet" and any(int(box.get("count", len(box))) != len(box) for box in tree):
            yield f"{name} miscounts"
        if any(not len(box) for box in tree.iterchildren("{*}definedNames")):
            yield f"{name} has an empty list of names"
        for path, keys in ("{*}sheets/*", ["sheetId"]), ("{*}definedNames/*", ["name", "localSheetId"]):
            found = [tuple(entry.get(key, "").lower() for key in keys) for entry in tree.iterfind(path)]
            if len(set(found)) < len(found):
                yield f"{name} repeats a {keys[0]}"
        if len(ids := [label.get("id") for label in tree.iter("{*}cNvPr")]) > len(set(ids)):
            yield f"{name} repeats an object's id"
