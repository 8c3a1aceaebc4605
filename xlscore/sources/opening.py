"""Whatever the user passes as data becomes a `Book`."""

import csv
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlscore.table.book import Book
from xlscore.table.cells import Cell
from xlscore.table.grid import read_grid
from xlscore.table.table import Table


@dataclass
class _Sheets:
    name: str
    sheets: dict[str, Any]
    names: dict[str, str]

    def sheet_names(self) -> Sequence[str]:
        return list(self.sheets)

    def defined_names(self) -> Mapping[str, str]:
        return self.names

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return [[None if cell == "" else cell for cell in row] for row in self.sheets[sheet]]

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        return read_grid(sheet, self.sheets[sheet], decimal=decimal)


def open_book(data: Any) -> Book:
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        if path.suffix == ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                return _Sheets(path.name, {path.name: list(csv.reader(file))}, {})
        import openpyxl
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_path(path)
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
        names = openpyxl.load_workbook(path, read_only=True).defined_names
        return _Sheets(path.name, sheets, {key: name.attr_text for key, name in names.items()})
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        keys = list(getattr(data, "columns", data))
        data = [keys, *zip(*(np_list(data[key]) for key in keys), strict=True)]
    return _Sheets("data", {"data": data}, {})


def np_list(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)
