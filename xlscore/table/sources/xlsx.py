"""An .xlsx or .xlsm workbook, transitional or strict."""

import posixpath
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from xlscore.table.block import Block, join
from xlscore.table.cells import Cell
from xlscore.table.grid import read_block
from xlscore.table.header import Area
from xlscore.table.layout import Hints
from xlscore.table.limits import MAX_ROWS
from xlscore.table.sources.files import check_part, damaged, unzipped
from xlscore.table.sources.sheet_xml import Context, SheetReader
from xlscore.table.sources.strings import shared_strings
from xlscore.table.table import Table

_DATE_FORMATS = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general', re.IGNORECASE)
_DATE_PARTS = re.compile(r"[dy]|mmm", re.IGNORECASE)
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=.([A-Z0-9:]+)")
_AREA = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
_DAYS_TO_1904 = 1462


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


class XlsxBook:
    def __init__(self, path: Path, workbook_part: str) -> None:
        self.path, self.name = path, path.name
        with unzipped(path) as package:
            self._workbook = self._parse(package, workbook_part)
            links = relationships(package, workbook_part.replace("\\", "/"))
            self._parts = dict(links.values())
            self._sheets = {
                sheet.attrib["name"]: links.get(next((v for k, v in sheet.items() if k.endswith("}id")), ""))
                for sheet in self._workbook.iterfind("{*}sheets/{*}sheet")
            }
        if not self._sheets:
            raise damaged(path)

    def sheet_names(self) -> Sequence[str]:
        return list(self._sheets)

    def defined_names(self) -> Mapping[str, str]:
        names = self._workbook.iterfind("{*}definedNames/{*}definedName")
        return {
            name.get("name", ""): (name.text or "").removeprefix("=")
            for name in names
            if "localSheetId" not in name.attrib
        }

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return self._read(sheet, for_table=False)[0].cells()

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        return read_block(sheet, *self._read(sheet, for_table=True), decimal)

    def _read(self, sheet: str, for_table: bool) -> tuple[Block, Hints]:
        if (link := self._sheets[sheet]) is None or link[0] != "worksheet":
            return join(sheet, []), Hints()
        with unzipped(self.path) as package:

            def read(reader: SheetReader) -> Block:
                with package.open(link[1]) as file:
                    return join(sheet, reader.blocks(file, package.getinfo(link[1]).file_size))

            block = read(reader := SheetReader(sheet, self._context))
            if for_table and reader.formula_values == {False} and self._stores_zeros():
                block = read(SheetReader(sheet, replace(self._context, zero_is_uncached=True)))
            if len(block) and block.rows.max() > MAX_ROWS:
                raise damaged(self.path)
            if (np.diff(block.rows) <= 0).any():
                block = block.take(np.argsort(block.rows, kind="stable"))
            merged = [_area(ref.decode()) for ref in _MERGED.findall(reader.tail) if b":" in ref]
            return block, self._with_excel_table(package, link[1], Hints(merged=merged), len(block))

    def _with_excel_table(self, package: zipfile.ZipFile, part: str, hints: Hints, rows: int) -> Hints:
        """The hints, with the sheet's largest Excel Table if that takes up most of its rows."""
        parts = [name for kind, name in relationships(package, part).values() if kind == "table"]
        tables = [self._parse(package, name) for name in parts]
        areas = {_area(table.attrib["ref"]): table for table in tables if ":" in table.attrib["ref"]}
        area = max(areas, key=lambda area: (area[2] - area[0]) * (area[3] - area[1] + 1), default=None)
        if area is None or 2 * (area[2] - area[0] + 1) <= rows:
            return hints
        has_totals = areas[area].get("totalsRowCount", "0") != "0"
        return replace(hints, excel_table=area, totals_row=area[2] if has_totals else None)

    def _stores_zeros(self) -> bool:
        """Whether XlsxWriter wrote it, which stores 0 with every formula and leaves Excel to calculate."""
        is_marked = self._workbook.find("{*}calcPr[@calcId='124519']") is not None
        return is_marked and self._is_set("calcPr", "fullCalcOnLoad")

    def _is_set(self, element: str, attribute: str) -> bool:
        return any(
            found.get(attribute) in ("1", "true") for found in self._workbook.iterfind("{*}" + element)
        )

    def _open(self, package: zipfile.ZipFile, part: str) -> IO[bytes]:
        check_part(self.path, package.getinfo(part))
        return package.open(part)

    def _parse(self, package: zipfile.ZipFile, part: str) -> ElementTree.Element:
        with self._open(package, part) as file:
            return ElementTree.parse(file).getroot()

    @cached_property
    def _context(self) -> Context:
        strings: list[str] = []
        date_styles: list[int] = []
        with unzipped(self.path) as package:
            if part := self._parts.get("sharedStrings"):
                with self._open(package, part) as file:
                    strings = shared_strings(self.name, file.read())
            if part := self._parts.get("styles"):
                date_styles = _date_styles(self._parse(package, part))
        return Context(strings, date_styles, _DAYS_TO_1904 * self._is_set("workbookPr", "date1904"))


def _date_styles(styles: ElementTree.Element) -> list[int]:
    """The styles that show a day. A time of day or a duration is a plain number."""
    is_date = dict.fromkeys(map(str, _DATE_FORMATS), True)
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = _LITERALS.sub("", custom.get("formatCode", ""))
        is_date[custom.get("numFmtId", "")] = bool(_DATE_PARTS.search(code)) and "#" not in code
    formats = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return [style for style, number_format in enumerate(formats) if is_date.get(number_format)]


def _area(reference: str) -> Area:
    if not (match := _AREA.fullmatch(reference.replace("$", ""))):
        raise ValueError(reference)
    left, right = (sum((ord(c) - 64) * 26**i for i, c in enumerate(match[n][::-1])) for n in (1, 3))
    return int(match[2]), left, int(match[4]), right
