"""A workbook of any kind, through python-calamine."""

import re
import struct
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from xlscore.table.block import Vocabulary, join
from xlscore.table.cells import Cell, Span
from xlscore.table.grid import blocks_of, read_block
from xlscore.table.layout import Hints
from xlscore.table.limits import check_extent
from xlscore.table.sources import ods
from xlscore.table.sources.files import check_part, damaged, protected, reading, unzipped
from xlscore.table.sources.sheet_check import unmarked
from xlscore.table.sources.xlsx import Xlsx
from xlscore.table.table import Table

_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)


class WorkbookFile:
    def __init__(self, path: Path, xlsx: Xlsx | None = None) -> None:
        self.path, self.name, self._xlsx = path, path.name, xlsx
        self._is_ods = False
        if xlsx:
            self._sheets = list(xlsx.sheets)
            return
        if zipfile.is_zipfile(path):
            with unzipped(path) as package:
                self._is_ods = ods.CONTENT in package.namelist()
                for part in package.infolist():
                    check_part(path, part)
                    check_extent(self.name, _extent(package, part.filename))
        with self._open(None) as workbook:
            self._sheets = workbook.sheet_names

    def sheet_names(self) -> Sequence[str]:
        return self._sheets

    def defined_names(self) -> Mapping[str, str]:
        return self._xlsx.defined_names() if self._xlsx else {}

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        found, _ = self._sheet(sheet, for_table=False)
        rows = found.to_python(skip_empty_area=False) if found else []
        return [[unmarked(cell, uncached=None) if cell != "" else None for cell in row] for row in rows]

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        found, hints = self._sheet(sheet, for_table=True)
        if not found or not found.start:
            return read_block(sheet, join(sheet, []), hints, decimal)
        block = join(sheet, blocks_of(sheet, found.iter_rows(), 1, found.start[1] + 1))
        columns = {
            at: replace(cells, vocabulary=Vocabulary(list(map(unmarked, cells.vocabulary.entries))))
            for at, cells in block.columns.items()
        }
        merged = self._merged_cells(sheet, found)
        return read_block(sheet, replace(block, columns=columns), replace(hints, merged=merged), decimal)

    def _merged_cells(self, sheet: str, found: CalamineSheet) -> list[Span]:
        if not self._is_ods:
            return [(a + 1, b + 1, c + 1, d + 1) for (a, b), (c, d) in found.merged_cell_ranges]
        with unzipped(self.path) as package:
            return ods.merged_cells(package.read(ods.CONTENT), self._sheets.index(sheet))

    def _sheet(self, sheet: str, for_table: bool) -> tuple[CalamineSheet | None, Hints]:
        if self._xlsx and not self._xlsx.sheets[sheet]:
            return None, Hints()
        copy, hints = self._xlsx.checked(sheet, for_table) if self._xlsx else (None, Hints())
        with self._open(copy) as workbook:
            return workbook.get_sheet_by_name(sheet, load_merged_cells=for_table and not self._is_ods), hints

    @contextmanager
    def _open(self, copy: IO[bytes] | None) -> Iterator[CalamineWorkbook]:
        """From the content, since a path would be read as its suffix says."""
        with reading(self.path), copy or self.path.open("rb") as file:
            try:
                with CalamineWorkbook.from_filelike(file) as workbook:
                    yield workbook
            except PasswordError:
                raise protected(self.path) from None
            except BaseException as error:
                # A panic of the Rust library is no Exception, and its class cannot be imported.
                if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
                    raise
                file.seek(0)
                is_encrypted = "EncryptedPackage".encode("utf-16-le") in file.read()
                raise (protected if is_encrypted else damaged)(self.path) from None


def _extent(package: zipfile.ZipFile, part: str) -> int:
    """The cells of an .xlsb sheet's used range, or those from A1 to the last value of every .ods sheet."""
    if part.startswith("xl/worksheets/") and part.endswith(".bin"):
        with package.open(part) as file:
            found = _XLSB_EXTENT.search(file.read(1024))
        top, bottom, left, right = struct.unpack("<4I", found[1] if found else bytes(16))
        return (bottom - top + 1) * (right - left + 1)
    return ods.extent(package.read(part)) if part == ods.CONTENT else 0
