"""A sheet's XML: finishing one from the draft, and looking at one in the user's workbook."""

import re
import zlib
from collections.abc import Iterator, Mapping
from itertools import chain

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple

from xlscore.batch.xlsx.bulk import bulk_rows
from xlscore.batch.xlsx.package import Element, Package, child, main, parse, serialise
from xlscore.batch.xlsx.rows import drawn_rows
from xlscore.errors import Place, column_letters
from xlscore.report.layout.sheet import Sheet, Style

ORDER = (
    *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "mergeCells"),
    *("dataValidations", "printOptions", "pageMargins", "pageSetup", "headerFooter", "rowBreaks"),
    *("ignoredErrors", "drawing", "legacyDrawing"),
)
"""The elements that our sheets can have."""

_SEAL = b"<!--xlscore %08x-->"
_BLOCK = 1 << 16
_CELLS_START = re.compile(rb"<((?:[\w.-]+:)?sheetData)\s*(/?)>")


def finish(root: Element, sheet: Sheet, formats: Mapping[Style, str]) -> Iterator[bytes]:
    """The draft's sheet with its rows. ``formats`` has each style's number in the workbook."""
    streamed: Iterator[bytes] = iter(())
    bottom = max((row for row, _ in sheet.cells), default=1)
    right = max((column for _, column in sheet.cells), default=1)
    bulk = sheet.bulk
    if bulk and bulk.columns:
        streamed = bulk_rows(bulk, [formats[column.style] for column in bulk.columns])
        bottom, right = max(bottom, bulk.top + bulk.rows - 1), max(right, len(bulk.columns))
    extent = f"A1:{column_letters(right)}{bottom}"
    root.find(main("dimension")).set("ref", extent)
    # Text that looks like a number is meant as text, and needs no green corner.
    ignored = child(root, "ignoredErrors", ORDER)
    etree.SubElement(ignored, main("ignoredError"), sqref=extent, numberStoredAsText="1")

    root.find(main("sheetData")).text = ""  # So that there is an end tag.
    head, end, tail = serialise(root).partition(b"</sheetData>")
    checksum = 0
    for chunk in chain([head, drawn_rows(sheet, formats)], streamed, [end + tail]):
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    yield _SEAL % checksum


def is_as_written(package: Package, part: str) -> bool:
    """Whether a sheet still ends in the checksum that `finish` gave it. No other program saves that."""
    checksum, rest, size = 0, b"", len(_SEAL % 0)
    with package.open(part) as file:
        while block := file.read(_BLOCK * 16):
            rest += block
            checksum, rest = zlib.crc32(rest[:-size], checksum), rest[-size:]
    return rest == _SEAL % checksum


def formulas(package: Package, part: str, name: str) -> Iterator[tuple[Place, str]]:
    """The formulas that refer to other sheets."""
    with package.open(part) as file:
        blocks = iter(lambda: file.read(_BLOCK * 16), b"")
        if not any(b"!" in block and block.count(b"!") > block.count(b"<!") for block in blocks):
            return
    with package.open(part) as file:
        for _, row in etree.iterparse(file, tag=main("row"), resolve_entities=False, huge_tree=True):
            for formula in row.iter(main("f")):
                if "!" in (formula.text or ""):
                    address = formula.getparent().get("r")
                    yield Place(name, *(coordinate_to_tuple(address) if address else ())), formula.text
            row.clear()


def outline(package: Package, part: str, *, only_head: bool = False) -> Element:
    """A sheet without its cells, which may be far too many to parse, or only what comes before them."""
    with package.open(part) as file:
        head = file.read(_BLOCK * 32)
        start = _CELLS_START.search(head)
        if not start:
            return package.read(part)  # A chart sheet, or an unusual encoding.
        if only_head:
            parser = etree.XMLPullParser(["start"], resolve_entities=False)
            parser.feed(head[: start.end()])
            return next(parser.read_events())[1]
        head, rest = head[: start.end()], head[start.end() :]
        if start[2]:
            return parse(head + rest + file.read())
        end = b"</" + start[1]
        while (position := rest.find(end)) < 0 and (block := file.read(_BLOCK)):
            rest = rest[-len(end) :] + block
        return parse(head + rest[position:] + file.read())
