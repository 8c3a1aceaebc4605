"""The package of an .xlsx or .xlsm workbook: its sheets' parts, names, Excel Tables and number formats."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree

from xlscore.table.cells import Span
from xlscore.table.layout import Hints
from xlscore.table.numbers import shown_digits
from xlscore.table.sources.files import check_part, damaged, unzipped
from xlscore.table.sources.sheet_check import SheetCheck, column_number, whole_rows

_BY_XLSXWRITER = "{*}calcPr[@calcId='124519'][@fullCalcOnLoad]"
"""It stores 0 with every formula, and leaves Excel to calculate."""


def relationships(package: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By identifier, the kind and the name of each part that this one refers to. The root is ``""``."""
    folder, name = posixpath.split(part)
    names = {name.replace("\\", "/").lower(): name for name in package.namelist()}
    listing = names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
    if not listing:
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
        self._parts = dict(links.values())
        if strings := self._parts.get("sharedStrings"):
            check_part(path, package.getinfo(strings))

    def defined_names(self) -> dict[str, str]:
        names = self._workbook.iterfind("{*}definedNames/{*}definedName")
        return {
            n.get("name", ""): (n.text or "").removeprefix("=")
            for n in names
            if n.get("localSheetId") is None
        }

    def checked(self, sheet: str, for_table: bool) -> tuple[IO[bytes] | None, Hints]:
        """A copy of the workbook for calamine, if it needs one, and what the sheet says beyond its values."""
        part = self.sheets[sheet] or ""
        with unzipped(self.path) as package:

            def pieces() -> Iterator[bytes]:
                with package.open(part) as file:
                    yield from whole_rows(sheet, file, package.getinfo(part).file_size)

            stores_zeros = for_table and self._workbook.find(_BY_XLSXWRITER) is not None
            check = SheetCheck(sheet, pieces(), self._padded(package) if for_table else {}, stores_zeros)
            copy = self._copy(package, part, map(check.rewrite, pieces())) if check.needs_copy else None
            hints = self._excel_table(package, part, check.rows)
        return copy, replace(
            hints, notes=check.notes, hidden_rows=check.hidden_rows, rewritten=check.rewritten
        )

    def _padded(self, package: zipfile.ZipFile) -> dict[bytes, str]:
        """The formats that show leading zeros, by the number of their style."""
        if "styles" not in self._parts:
            return {}
        styles = self._parse(package, self._parts["styles"])
        codes = {
            found.get("numFmtId"): found.get("formatCode", "") for found in styles.iterfind("{*}numFmts/*")
        }
        formats = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {b"%d" % style: code for style, code in enumerate(formats) if shown_digits(0, code)}

    def _copy(self, package: zipfile.ZipFile, part: str, pieces: Iterator[bytes]) -> IO[bytes]:
        """The workbook with this one worksheet."""
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for name in set(package.namelist()) - set(self.sheets.values()):
                if name.lower().endswith((".xml", ".rels")) and "pivotCache" not in name:
                    check_part(self.path, package.getinfo(name))
                    target.writestr(name, package.read(name))
            with target.open(part, "w", force_zip64=True) as file:
                file.writelines(pieces)
        copy.seek(0)
        return copy

    def _excel_table(self, package: zipfile.ZipFile, part: str, rows: int) -> Hints:
        """The sheet's largest Excel Table, if that takes up most of its rows."""
        tables = [
            self._parse(package, name)
            for kind, name in relationships(package, part).values()
            if kind == "table"
        ]
        spans = {_span(table.attrib["ref"]): table for table in tables if ":" in table.attrib["ref"]}
        span = max(spans, key=lambda span: (span[2] - span[0]) * (span[3] - span[1] + 1), default=None)
        if span is None or 2 * (span[2] - span[0] + 1) <= rows:
            return Hints()
        has_totals = spans[span].get("totalsRowCount", "0") != "0"
        return Hints(excel_table=span, totals_row=span[2] if has_totals else None)

    def _parse(self, package: zipfile.ZipFile, part: str) -> ElementTree.Element:
        check_part(self.path, package.getinfo(part))
        return ElementTree.fromstring(package.read(part))


def _span(reference: str) -> Span:
    (left, top), (right, bottom) = re.findall(rb"([A-Z]+)\$?(\d+)", reference.encode())
    return int(top), column_number(left), int(bottom), column_number(right)
