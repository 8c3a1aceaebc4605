"""The error values of an .xls, .xlsb or .ods sheet, which python-calamine gives as empty cells."""

import html
import io
import re
import struct
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from xlscore.table.cells import CellError
from xlscore.table.sources.files import container, reading, unzipped
from xlscore.table.sources.xlsx import relationships

ErrorCell = tuple[int, int, CellError]
"""With its row and column, from 1."""

_CODES = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}

# Record types of [MS-XLSB].
_ROW, _CELL_ERROR, _FORMULA_ERROR, _SHEET = 0, 3, 11, 156
_PERHAPS_ERROR = re.compile(rb"(?:\x03\x09|\x0b[\x80-\xff]?[\x01-\x7f]).[\0-\x3f]\0\0...[\0\1]", re.DOTALL)

_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([ /][^>]*)?>")
_ODS_REPEAT = re.compile(rb'-repeated="(\d+)"')
_ODS_TEXT = re.compile(rb"\s*<text:p>([^<]*)")


def error_cells(path: Path, sheet: str, index: int) -> Iterator[ErrorCell]:
    if container(path) == "compound":
        yield from _xls_errors(path, sheet)
        return
    with unzipped(path) as package:
        is_ods = "content.xml" in package.namelist()
        yield from _ods_errors(package.read("content.xml"), index) if is_ods else _xlsb_errors(package, sheet)


def _error(code: int) -> CellError:
    return CellError(_CODES.get(code, "#N/A"))


def _xls_errors(path: Path, name: str) -> Iterator[ErrorCell]:
    import xlrd

    with reading(path):
        content = path.read_bytes()
    try:
        book = xlrd.open_workbook(
            file_contents=content, logfile=io.StringIO(), on_demand=True, ignore_workbook_corruption=True
        )
        sheet = book.sheet_by_name(name)
    except Exception:  # Of any class. The values have been read, and an error value is a blank either way.
        return
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                yield row + 1, column + 1, _error(sheet.cell_value(row, column))


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each has its type and its length in seven bits a byte, and then its content."""
    at = 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while data[at] > 127 and shift < 21:
            value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
        at += 1
        return value | data[at - 1] << shift

    while at < len(data):
        kind, length = number(), number()
        yield kind, data[at : at + length]
        at += length


def _xlsb_part(package: zipfile.ZipFile, name: str) -> str | None:
    workbook = dict(relationships(package, "").values())["officeDocument"]
    for kind, record in _records(package.read(workbook)):
        if kind == _SHEET:
            end = 12 + 2 * int.from_bytes(record[8:12], "little")
            if record[end + 4 :].decode("utf-16-le") == name:
                return relationships(package, workbook)[record[12:end].decode("utf-16-le")][1]
    return None


def _xlsb_errors(package: zipfile.ZipFile, name: str) -> Iterator[ErrorCell]:
    if not (part := _xlsb_part(package, name)) or not _PERHAPS_ERROR.search(data := package.read(part)):
        return
    row = 0
    for kind, record in _records(data):
        if kind == _ROW:
            row = int.from_bytes(record[:4], "little")
        elif kind in (_CELL_ERROR, _FORMULA_ERROR) and len(record) > 8:
            column, code = struct.unpack_from("<I4xB", record)
            yield row + 1, column + 1, _error(code)


def ods_values(xml: bytes) -> Iterator[tuple[int, range, range, re.Match[bytes]]]:
    """Each cell that has a value: its sheet's index, the rows and columns that it fills, and its tag."""
    sheet, rows, columns = -1, range(1), range(1)
    for tag in _ODS_TAG.finditer(xml):
        attributes = tag[2] or b""
        repeats = int(found[1]) if (found := _ODS_REPEAT.search(attributes)) else 1
        if tag[1] == b"table":
            sheet, rows = sheet + 1, range(1)
        elif tag[1] == b"table-row":
            rows, columns = range(rows.stop, rows.stop + repeats), range(1)
        else:
            columns = range(columns.stop, columns.stop + repeats)
            if b"value-type" in attributes:
                yield sheet, rows, columns, tag


def _ods_errors(xml: bytes, index: int) -> Iterator[ErrorCell]:
    is_error = b'value-type="error"'
    for sheet, rows, columns, tag in ods_values(xml) if is_error in xml else ():
        if sheet == index and is_error in tag[0]:
            text = _ODS_TEXT.match(xml, tag.end())
            error = CellError(html.unescape(text[1].decode()) if text else "#N/A")
            yield from ((row, column, error) for row, column in product(rows, columns))
