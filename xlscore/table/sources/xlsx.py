"""What calamine does not tell of an .xlsx or .xlsm workbook.

It gives a blank both for an error and for a formula with no stored value, and holds a sheet as one rectangle, which
a single far cell makes enormous. Where a sheet has such cells, it is given a copy in which they are marked or gone.
"""

import html
import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from xml.etree import ElementTree

from xlscore.errors import InputError, Note, Place, column_letters
from xlscore.table.cells import UNCACHED, CellError, Span
from xlscore.table.layout import Hints
from xlscore.table.limits import MAX_CELLS, MAX_ROW_BYTES, check_extent, too_many_cells
from xlscore.table.sources.files import check_part, damaged, unzipped

_MARK = "\ue0ff"
"""Before a text that stands for an error value. It is a character for private use."""
_FAR = 1000
"""Past so many empty rows or columns, cells are no part of the table."""

_CELL = re.compile(rb"<((?:\w+:)?)c(\s[^>]*)?(?<!/)>(.*?)</\1c\s*>", re.DOTALL)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Z]{1,3})(\d+)""")
_LAST_ADDRESS = re.compile(rb".*" + _ADDRESS.pattern + rb"[^>]*(?<!/)>", re.DOTALL)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_ERROR = re.compile(rb"""t=["']e["']""")
_FORMULA_END = rb"(?:f>|f\s[^<>]*/>|<f/>)\s*"
_NO_VALUE = re.compile(_FORMULA_END + rb"(?:<(?:\w+:)?v\s*/>|<v></v>|</(?:\w+:)?c>)")
_ZERO, _NOT_ZERO = re.compile(_FORMULA_END + rb"<v>0<"), re.compile(_FORMULA_END + rb"<v>(?!0?<)")


def relationships(package: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By identifier, the kind and the name of each part that this one refers to. The root is ``""``."""
    folder, name = posixpath.split(part)
    names = {name.replace("\\", "/").lower(): name for name in package.namelist()}
    if not (listing := names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())):
        return {}
    found = {}
    for link in ElementTree.fromstring(package.read(listing)):
        target = posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"])).lstrip("/").lower()
        if name_in_zip := names.get(target) or names.get(unquote(target)):
            found[link.attrib["Id"]] = (link.attrib["Type"].rpartition("/")[2], name_in_zip)
    return found


class Xlsx:
    def __init__(self, path: Path, package: zipfile.ZipFile, workbook_part: str) -> None:
        self.path = path
        self._workbook = self._parse(package, workbook_part)
        links = relationships(package, workbook_part.replace("\\", "/"))
        self.sheets: dict[str, str | None] = {}
        """Each sheet's part, if it is a worksheet."""
        for sheet in self._workbook.iterfind("{*}sheets/{*}sheet"):
            kind, part = links.get(next((v for k, v in sheet.items() if k.endswith("}id")), ""), ("", ""))
            self.sheets[sheet.attrib["name"]] = part if kind == "worksheet" else None
        if not self.sheets:
            raise damaged(path)
        for kind, part in links.values():
            if kind in ("sharedStrings", "styles"):
                check_part(path, package.getinfo(part))

    def defined_names(self) -> dict[str, str]:
        names = self._workbook.iterfind("{*}definedNames/{*}definedName")
        return {
            n.get("name", ""): (n.text or "").removeprefix("=")
            for n in names
            if n.get("localSheetId") is None
        }

    def checked(self, sheet: str, for_table: bool) -> tuple[IO[bytes] | None, Hints]:
        """A copy of the workbook for calamine, if it needs one, and what the sheet says beyond its values."""
        part, ends = self.sheets[sheet] or "", []
        # XlsxWriter stores 0 with every formula, and leaves Excel to calculate.
        stores_zeros = (
            for_table and self._workbook.find("{*}calcPr[@calcId='124519'][@fullCalcOnLoad]") is not None
        )
        needs_marks = has_zeros = False
        with unzipped(self.path) as package:
            for xml in _whole_rows(sheet, package, part):
                ends += [found.groups() for found in map(_LAST_ADDRESS.match, xml.split(b"row>")) if found]
                needs_marks = needs_marks or bool(
                    _ERROR.search(xml) or _CDATA.search(xml) or (b"f" in xml and _NO_VALUE.search(xml))
                )
                if stores_zeros and b"<f" in xml:
                    stores_zeros, has_zeros = not _NOT_ZERO.search(xml), has_zeros or bool(_ZERO.search(xml))
            rows, columns = (
                [int(row) for _, row in ends],
                list(map(_column, {letters for letters, _ in ends})),
            )
            bottom, right = corner = max(rows, default=0), max(columns, default=0)
            if bottom * right > max(2**20, package.getinfo(part).file_size):
                bottom, right = _before_gap(rows), _before_gap(columns)
            check_extent(sheet, bottom * right, MAX_CELLS)
            hints = self._excel_table(package, part, len(rows), *_far_notes(sheet, corner, bottom, right))
            if not (needs_marks or hints.notes or (stores_zeros and has_zeros)):
                return None, hints
            return self._copy(package, sheet, lambda cell: _marked(cell, bottom, right, stores_zeros)), hints

    def _copy(
        self, package: zipfile.ZipFile, sheet: str, change: Callable[[re.Match[bytes]], bytes]
    ) -> IO[bytes]:
        part = self.sheets[sheet] or ""
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for name in set(package.namelist()) - set(self.sheets.values()):
                if name.lower().endswith((".xml", ".rels")) and "pivotCache" not in name:
                    check_part(self.path, package.getinfo(name))
                    target.writestr(name, package.read(name))
            with target.open(part, "w", force_zip64=True) as file:
                file.writelines(_CELL.sub(change, xml) for xml in _whole_rows(sheet, package, part))
        copy.seek(0)
        return copy

    def _excel_table(self, package: zipfile.ZipFile, part: str, rows: int, *notes: Note) -> Hints:
        """The sheet's largest Excel Table, if that takes up most of its rows."""
        tables = [
            self._parse(package, name)
            for kind, name in relationships(package, part).values()
            if kind == "table"
        ]
        spans = {_span(table.attrib["ref"]): table for table in tables if ":" in table.attrib["ref"]}
        span = max(spans, key=lambda span: (span[2] - span[0]) * (span[3] - span[1] + 1), default=None)
        if span is None or 2 * (span[2] - span[0] + 1) <= rows:
            return Hints(notes=notes)
        has_totals = spans[span].get("totalsRowCount", "0") != "0"
        return Hints(excel_table=span, totals_row=span[2] if has_totals else None, notes=notes)

    def _parse(self, package: zipfile.ZipFile, part: str) -> ElementTree.Element:
        check_part(self.path, package.getinfo(part))
        return ElementTree.fromstring(package.read(part))


def _whole_rows(sheet: str, package: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end where a row does. Too many cells are foreseen from its start."""
    size, rest = package.getinfo(part).file_size, b""
    with package.open(part) as file:
        while chunk := file.read(MAX_ROW_BYTES // 4):
            if (
                file.tell() == len(chunk)
                and (cells := chunk.count(b"</v>") * size // len(chunk)) > 1.2 * MAX_CELLS
            ):
                raise too_many_cells(sheet, f"about {round(cells, -6):,}")
            rows, end, rest = (rest + chunk).rpartition(b"row>")
            if len(rest) > MAX_ROW_BYTES:
                message = f"a row takes more than {MAX_ROW_BYTES // 2**20} MB, which is the limit. Shorten its cells."
                raise InputError(message, Place(sheet))
            yield rows + end
    yield rest


def _before_gap(numbers: list[int]) -> int:
    ordered = sorted(numbers)
    return next((n for n, following in pairwise(ordered) if following - n > _FAR), ordered[-1])


def _far_notes(sheet: str, corner: tuple[int, int], bottom: int, right: int) -> list[Note]:
    message = f"cells far beyond {column_letters(right)}{bottom} were left out. Move them nearer to use them."
    return [Note(message, Place(sheet), "warning")] * (corner != (bottom, right))


def _marked(cell: re.Match[bytes], bottom: int, right: int, zero_is_uncached: bool) -> bytes:
    address = _ADDRESS.search(attributes := cell[2] or b"")
    if address and (int(address[2]) > bottom or _column(address[1]) > right):
        return b""
    if _ERROR.search(attributes):
        text = b"".join(re.findall(rb"v>(#[^<]*)", cell[3])) or b"#N/A"
    elif (b"str" not in attributes and _NO_VALUE.search(cell[0])) or (
        zero_is_uncached and _ZERO.search(cell[0])
    ):
        text = UNCACHED.text.encode()
    else:
        return _CDATA.sub(lambda text: html.escape(text[1].decode()).encode(), cell[0])
    return b'<c%b t="str"><v>%b</v></c>' % (
        b' r="%b%b"' % address.groups() if address else b"",
        _MARK.encode() + text,
    )


def unmarked(cell: Any, uncached: CellError | None = UNCACHED) -> Any:
    if not isinstance(cell, str) or not cell.startswith(_MARK):
        return cell
    return uncached if cell[1:] == UNCACHED.text else CellError(cell[1:])


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _span(reference: str) -> Span:
    (left, top), (right, bottom) = re.findall(rb"([A-Z]+)\$?(\d+)", reference.encode())
    return int(top), _column(left), int(bottom), _column(right)
