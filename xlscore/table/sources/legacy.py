"""An .xls, .xlsb or .ods workbook, through python-calamine."""

import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from xlscore.errors import InputError, Place
from xlscore.table.cells import Cell
from xlscore.table.grid import read_grid
from xlscore.table.limits import MAX_DENSE_CELLS
from xlscore.table.sources.files import check_part, container, damaged, protected, reading, unzipped
from xlscore.table.sources.legacy_errors import error_cells, ods_values
from xlscore.table.table import Table

_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)


class LegacyBook:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        if container(path) == "zip":
            with unzipped(path) as package:
                _check_extent(path, package)
        with self._open() as workbook:
            self._sheets = workbook.sheet_names

    def sheet_names(self) -> Sequence[str]:
        return self._sheets

    def defined_names(self) -> Mapping[str, str]:
        return {}

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        rows = self._rows(self._sheet(sheet))
        return [[None if cell == "" else cell for cell in row] for row in rows]

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        found = self._sheet(sheet)
        merged = [(a + 1, b + 1, c + 1, d + 1) for (a, b), (c, d) in found.merged_cell_ranges or ()]
        return read_grid(sheet, self._rows(found), decimal=decimal, merged=merged)

    def _rows(self, sheet: CalamineSheet) -> Iterator[list[Cell]]:
        """From A1. The library's rows start at the first column that holds anything."""
        if not sheet.start:
            return
        errors = defaultdict(list)
        for number, column, error in error_cells(self.path, sheet.name, self._sheets.index(sheet.name)):
            errors[number].append((column, error))
        margin: list[Cell] = [None] * sheet.start[1]
        for number, values in enumerate(sheet.iter_rows(), 1):
            row = [*margin, *values]
            for column, error in errors.get(number, ()):
                if column <= len(row):
                    row[column - 1] = error
            yield row

    def _sheet(self, sheet: str) -> CalamineSheet:
        with self._open() as workbook:
            return workbook.get_sheet_by_name(sheet)

    @contextmanager
    def _open(self) -> Iterator[CalamineWorkbook]:
        """From the content, since a path would be read as its suffix says."""
        with reading(self.path), self.path.open("rb") as file:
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


def _check_extent(path: Path, package: zipfile.ZipFile) -> None:
    """The library holds a sheet as one rectangle, and ends the process if that does not fit in memory."""
    for part in package.infolist():
        check_part(path, part)
        cells = 0
        if part.filename == "content.xml":
            cells = _ods_extent(package.read(part))
        elif part.filename.startswith("xl/worksheets/") and part.filename.endswith(".bin"):
            with package.open(part) as file:
                if extent := _XLSB_EXTENT.search(file.read(1024)):
                    top, bottom, left, right = struct.unpack("<4I", extent[1])
                    cells = (bottom - top + 1) * (right - left + 1)
        if cells > MAX_DENSE_CELLS:
            raise InputError(
                f"a sheet spans more than {MAX_DENSE_CELLS:,} cells, which is the limit for this kind of file. "
                "Clear any cell far from the table, or save the workbook as .xlsx.",
                Place(path.name),
            )


def _ods_extent(xml: bytes) -> int:
    """The sheets' cells from A1 to their last values, which are all loaded at once."""
    extents: dict[int, tuple[int, int]] = {}
    for sheet, rows, columns, _ in ods_values(xml):
        extents[sheet] = rows.stop - 1, max(extents.get(sheet, (0, 0))[1], columns.stop - 1)
    return sum(height * width for height, width in extents.values())
