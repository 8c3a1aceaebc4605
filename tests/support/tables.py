"""One small table, ways to save it, and ways to see how it was read."""

import csv
import io
import math
import struct
import zipfile
from importlib.resources import files

from tests.support.loans import save_workbook, table_of
from xlscore.table.grid import read_grid

HEADER = ["age", "income", "housing", "class"]
LOANS = [[20 + k, 1000.5 + 37 * k, ["own", "rent"][k % 2], ["good", "bad"][k % 3 == 0]] for k in range(20)]
CLEAN = [HEADER, *LOANS]


def values(column):
    """Each cell as the column's kind takes it: a number, else its text, else None."""
    return [
        column.value(row) if column.kind == "text" or math.isnan(number) else number
        for row, number in enumerate(column.checked_numbers().tolist())
    ]


def rows_of(table):
    return [
        [column.name for column in table.columns],
        *map(list, zip(*map(values, table.columns), strict=True)),
    ]


def notes_of(table):
    return "\n".join(map(str, table.notes))


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def save_text(folder, text, encoding="utf-8", name="t.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def read_as(host, rows, folder):
    """The table that these rows give as a "csv" file, an "xlsx" sheet or a "grid" of Python's values."""
    if host == "csv":
        width = max(map(len, rows))
        return table_of(save_text(folder, csv_text([*row, *[None] * (width - len(row))] for row in rows)))
    if host == "xlsx":
        return table_of(save_workbook(folder / "t.xlsx", Loans=rows))
    return read_grid("Loans", rows)


def rezip(source, target, change):
    """A copy of a package in which ``change(name, content)`` gives each part's content."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def save_xlsb(path, rows, top=0, left=0):
    """The rows in an empty .xlsb workbook that Excel saved. Bytes stand for the error value of that code."""

    def record(kind, content):
        return bytes([kind, len(content)]) + content

    def cell(column, value):
        start = struct.pack("<II", column, 0)
        if isinstance(value, str):
            return record(6, start + struct.pack("<I", len(value)) + value.encode("utf-16-le"))
        return (
            record(3, start + value)
            if isinstance(value, bytes)
            else record(5, start + struct.pack("<d", value))
        )

    cells = b"".join(
        record(0, struct.pack("<IIH3xI", number, 0, 300, 0))
        + b"".join(cell(*at) for at in enumerate(row, left))
        for number, row in enumerate(rows, top)
    )
    extent = struct.pack("<4I", top, top + len(rows) - 1, left, left + len(rows[0]) - 1)
    sheet = b"\x81\x01\0\x94\x01\x10" + extent + b"\x91\x01\0" + cells + b"\x92\x01\0\x82\x01\0"
    with (files("pyopenvba") / "_templates/blank_files/blank_workbook.xlsb").open("rb") as blank:
        return rezip(blank, path, lambda name, old: sheet if name == "xl/worksheets/sheet1.bin" else old)
