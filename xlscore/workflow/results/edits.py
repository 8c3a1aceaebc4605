"""What a report would overwrite or upset in a workbook: cells that the user typed, and formulas that read ours.

Each sheet that we write gets a hidden name that spells a checksum of each of its columns. It holds in any
program that keeps the values, so a button can tell what was typed on a sheet that the command line wrote.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Real

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import Note, Place
from xlscore.report.layout.sheet import Area, Bulk, Formula, Report, Sheet
from xlscore.settings.characteristics_sheet import MARK_COLUMN, yellow_cells
from xlscore.table.book import MARK, Book, own_sheets
from xlscore.table.cells import Grid

RECORD = "xlscore_wrote_"
FORMULA = "="
"""What stands for a formula among a sheet's entries."""

_SUMS, _PRIME = 48, 65_521
"""A name has at most 255 characters, so columns share 48 sums of four hexadecimal digits."""
_REFERENCE = re.compile(r"(?:'((?:[^']|'')+)'|([\w.]+))!\$?[A-Z]{1,3}\$?(\d+)(?::\$?[A-Z]{1,3}\$?(\d+))?")

Entry = tuple[int, int, object]


def recorded(report: Report, book: Book | None) -> Report:
    """The report with the checksums of its sheets, in place of those that ``book`` has for them."""
    sheets, names, retired = {sheet.name: sheet for sheet in report.sheets}, dict(report.names), []
    for mark, (name, _) in report.names.items():
        if mark.startswith(MARK):
            prefix, sheet = f"{RECORD}{mark.removeprefix(MARK)}_", sheets[name]
            sums = (_sums(_cells(sheet)) + (_bulk_sums(sheet.bulk) if sheet.bulk else 0)) % _PRIME
            names[prefix + "".join(f"{n:04x}" for n in np.trim_zeros(sums, "b"))] = name, Area(1, 1, 1, 1)
            retired += [old for old in (book.defined_names() if book else ()) if old.startswith(prefix)]
    retired = [*report.retired_names, *(name for name in retired if name not in names)]
    return replace(report, names=names, retired_names=retired)


def edited_cells(book: Book, report: Report, entries: Callable[[str], Grid]) -> list[Place]:
    """Where the user typed something that the report would overwrite and does not carry over.

    ``entries`` gives a sheet's cells from A1, with `FORMULA` for each formula. A place is a cell, or its column
    where the cell cannot be told from ours.
    """
    sheets, places = {sheet.name: sheet for sheet in report.sheets}, []
    for role, name in own_sheets(book).items():
        if name not in sheets:
            continue
        found = _filled(entries(name))
        is_changed = _sums(found) != _written_sums(book, role)
        suspects = [entry for entry in found if is_changed[(entry[1] - 1) % _SUMS]]
        if role == "characteristics" and MARK + "setup" in report.names:
            suspects = _without_reclassing(suspects, book.cells(name), name)
        if role == "scorecard" and {MARK + "setup", MARK + "previous"} <= report.names.keys():
            # Typed points become pins, round which the others move. The card as it stood is kept too.
            suspects = list(_not_carried_over(suspects, sheets[report.names[MARK + "previous"][0]]))
        lost = defaultdict(list)
        for row, column, _ in _not_carried_over(suspects, sheets[name]):
            lost[column].append(row)
        places += [Place(name, rows[0] if len(rows) == 1 else None, column) for column, rows in lost.items()]
    return places


def _filled(grid: Grid) -> list[Entry]:
    return [
        (row, column, cell)
        for row, cells in enumerate(grid, 1)
        for column, cell in enumerate(cells, 1)
        if cell not in (None, "")
    ]


def _written_sums(book: Book, role: str) -> list[int]:
    """The checksums that `recorded` gave the sheet when we wrote it."""
    prefix = f"{RECORD}{role}_"
    digits = next((name.removeprefix(prefix) for name in book.defined_names() if name.startswith(prefix)), "")
    return [int(part, 16) for part in re.findall("[0-9a-f]{4}", digits.ljust(4 * _SUMS, "0"))][:_SUMS]


def _without_reclassing(entries: list[Entry], grid: Grid, name: str) -> list[Entry]:
    """What is typed in the yellow cells and the marks of the Characteristics sheet moves to Setup, and is not lost."""
    yellow = {(cell.row, cell.column) for cell in yellow_cells(grid, name)}
    return [entry for entry in entries if entry[:2] not in yellow and entry[1] != MARK_COLUMN]


def _not_carried_over(entries: list[Entry], new: Sheet) -> Iterator[Entry]:
    """A value is carried over if its column will have it in any row, and a formula if its cell will hold one."""
    values = {(column, _plain(value)) for _, column, value in _cells(new) if value != FORMULA}
    formulas = {(row, column) for row, column, value in _cells(new) if value == FORMULA}
    if bulk := new.bulk:
        live = {number for number, column in enumerate(bulk.columns, 1) if column.formula}
        formulas |= {(row, column) for row, column, _ in entries if row >= bulk.top and column in live}
    for row, column, value in entries:
        is_carried = (row, column) in formulas if value == FORMULA else (column, _plain(value)) in values
        if not is_carried:
            yield row, column, value


def upset_formulas(book: Book, report: Report, formulas: Iterable[tuple[Place, str]]) -> list[Note]:
    """A warning of the user's formulas that read rows of our sheets which will be about something else."""
    ours = own_sheets(book)
    sheets = {s.name.lower(): s for s in report.sheets if s.name in ours.values() and not s.bulk}
    if not sheets:
        return []
    moved: dict[str, set[int]] = {}
    named = (
        (Place(f"the name {n}"), text)
        for n, text in book.defined_names().items()
        if not n.startswith("xlscore_")
    )
    upset = {}
    for place, text in (*formulas, *named):
        for match in _REFERENCE.finditer(text):
            if sheet := sheets.get((match[2] or match[1].replace("''", "'")).lower()):
                if sheet.name not in moved:
                    moved[sheet.name] = _moved_rows(
                        book.cells(sheet.name), sheet, sheet.name == ours.get("scorecard")
                    )
                if any(int(match[3]) <= row <= int(match[4] or match[3]) for row in moved[sheet.name]):
                    upset[place] = match[0]
    if not upset:
        return []
    (place, read), *others = upset.items()
    also = ""
    if others:
        more = " and more" if len(others) > 5 else ""
        also = f" So it is with {', '.join(str(p) for p, _ in others[:5])}{more}."
    message = (
        f"this formula reads {read}, where another bin or figure now stands. Point it at the right row.{also}"
    )
    return [Note(message, place, "warning")]


def _moved_rows(old: Grid, sheet: Sheet, is_card: bool) -> set[int]:
    """A row of the card is known by its first words, the characteristic and the bin; another by its first cell."""

    def label(cells: Iterable[object]) -> list[str]:
        filled = [c for c in cells if c not in (None, "") and (isinstance(c, str) or not is_card)]
        return list(map(_plain, filled[: 2 if is_card else 1]))

    new = defaultdict(list)
    for (row, _), (content, _) in sorted(sheet.cells.items()):
        new[row].append(content.value if isinstance(content, Formula) else content)
    return {row for row, cells in enumerate(old, 1) if label(cells) != label(new[row])}


def _cells(sheet: Sheet) -> Iterator[Entry]:
    for (row, column), (content, _) in sheet.cells.items():
        if content not in (None, ""):
            yield row, column, FORMULA if isinstance(content, Formula) else content


def _plain(value: object) -> str:
    """As it would be written again: we tidy spaces and case in what the user types."""
    return f"{float(value):.10g}" if isinstance(value, Real) else "".join(str(value).lower().split())


def _sums(entries: Iterable[Entry]) -> Ints:
    sums = np.zeros(_SUMS, dtype=np.int64)
    numbers = []
    for row, column, value in entries:
        if isinstance(value, Real):
            numbers.append((row, column, float(value)))
        else:
            sums[(column - 1) % _SUMS] += _text_key(str(value)) * row
    rows, columns, values = np.array(numbers).reshape(-1, 3).T
    np.add.at(sums, (columns.astype(np.int64) - 1) % _SUMS, _number_keys(values) * rows.astype(np.int64))
    return sums % _PRIME


def _bulk_sums(bulk: Bulk) -> Ints:
    sums, rows = np.zeros(_SUMS, dtype=np.int64), np.arange(bulk.top, bulk.top + bulk.rows)
    for index, column in enumerate(bulk.columns):
        keys = np.zeros_like(rows) if column.numbers is None else _number_keys(column.numbers[: bulk.rows])
        if column.text_codes is not None:
            codes = column.text_codes[: bulk.rows]
            keys = np.where(codes >= 0, np.array([*map(_text_key, column.texts), 0])[codes], keys)
        if column.formula:
            keys = np.where(False if column.is_fixed is None else column.is_fixed, keys, _text_key(FORMULA))
        sums[index % _SUMS] += keys @ rows % _PRIME
    return sums


def _text_key(text: str) -> int:
    return 1 + zlib.crc32("".join(text.split()).encode(errors="replace")) % (_PRIME - 1) if text else 0


def _number_keys(numbers: Floats) -> Ints:
    """Of about ten digits, since a spreadsheet may save fewer than it was given."""
    bits = (np.asarray(numbers, dtype=np.float64) + 0.0).view(np.int64)
    return np.where(np.isnan(numbers), 0, 1 + ((bits + 2**19) >> 20) % (_PRIME - 2))
