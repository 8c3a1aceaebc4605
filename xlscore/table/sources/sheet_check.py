"""What calamine does not tell of a sheet of an .xlsx or .xlsm workbook.

It gives a blank both for an error and for a formula with no stored value, ignores the zeros that a format shows,
and holds a sheet as one rectangle, which a single far cell makes enormous. Where a sheet has such cells, calamine
is given a copy in which they are text, or gone.
"""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import IO, Any

from xlscore.errors import InputError, Note, Place, column_letters
from xlscore.table.cells import UNCACHED, CellError
from xlscore.table.limits import MAX_CELLS, MAX_ROW_BYTES, check_extent, too_many_cells
from xlscore.table.numbers import shown_digits

_MARK = "\ue0ff"
"""Before a text that stands for an error value. It is a character for private use."""
_FAR = 1000
"""Past so many empty rows or columns, cells are no part of the table."""
_FORESIGHT = 1.2
"""By how much an estimate from a sheet's start must pass the limit."""

_CELL = re.compile(rb"<((?:\w+:)?)c(\s[^>]*)?(?<!/)>(.*?)</\1c\s*>", re.DOTALL)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Z]{1,3})(\d+)""")
_LAST_ADDRESS = re.compile(rb".*" + _ADDRESS.pattern + rb"[^>]*(?<!/)>", re.DOTALL)
_HIDDEN_ROW = re.compile(rb"""row(?=[^>]*\shidden=["'][1t])[^>]*?\sr=["'](\d+)""")
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_ERROR = re.compile(rb"""t=["']e["']""")
_STYLE = re.compile(rb"""s=["'](\d+)""")
_WHOLE_NUMBER = re.compile(rb"v>(\d{1,15})(?:\.0)?<")
_FORMULA_END = rb"f(?:>|\s[^<>]*/>|/>)\s*"
_NO_VALUE = re.compile(_FORMULA_END + rb"(<(?:\w+:)?v\s*/>|<v></v>)")
_ENDS_AT_FORMULA = re.compile(_FORMULA_END + rb"</(?:\w+:)?c>")
_ZERO, _NOT_ZERO = re.compile(_FORMULA_END + rb"<v>0<"), re.compile(_FORMULA_END + rb"<v>(?!0?<)")


class SheetCheck:
    """``padded`` has the formats such as 00000, by style. ``stores_zeros`` says that the workbook's writer
    stores 0 with a formula that it has not calculated.
    """

    def __init__(
        self, name: str, pieces: Iterable[bytes], padded: Mapping[bytes, str], stores_zeros: bool
    ) -> None:
        self.padded, self.needs_copy = padded, False
        self.hidden_rows: list[int] = []
        self.rewritten: set[int] = set()
        rows: list[int] = []
        columns: list[int] = []
        size, has_zeros = 0, False
        for xml in pieces:
            size += len(xml)
            last_cells = [*filter(None, map(_LAST_ADDRESS.match, xml.split(b"row>")))]
            rows += [int(found[2]) for found in last_cells]
            columns += [column_number(found[1]) for found in last_cells]
            if b"h" in xml and b"hidden" in xml:
                self.hidden_rows += map(int, _HIDDEN_ROW.findall(xml))
            self.needs_copy = self.needs_copy or self._has_odd_cells(xml)
            if stores_zeros and b"f" in xml and b"f>" in xml:
                stores_zeros, has_zeros = not _NOT_ZERO.search(xml), has_zeros or bool(_ZERO.search(xml))
        self.rows, self.zero_is_uncached = len(rows), stores_zeros and has_zeros
        self.bottom, self.right = corner = max(rows, default=0), max(columns, default=0)
        if self.bottom * self.right > max(2**20, size):
            self.bottom, self.right = _before_gap(rows), _before_gap(columns)
        check_extent(name, self.bottom * self.right, MAX_CELLS)
        last = f"{column_letters(self.right)}{self.bottom}"
        far = Note(f"cells far beyond {last} were left out. Move them nearer to use them.", Place(name))
        self.notes = [far] if corner != (self.bottom, self.right) else []
        self.needs_copy |= self.zero_is_uncached or bool(self.notes)

    def _has_odd_cells(self, xml: bytes) -> bool:
        # Looking for one byte is far quicker than for a pattern.
        patterns = [
            _ERROR,
            *([_CDATA] if b"!" in xml else []),
            *([_NO_VALUE, _ENDS_AT_FORMULA] if b"f" in xml else []),
        ]
        is_padded = self.padded and not self.padded.keys().isdisjoint(_STYLE.findall(xml))
        return bool(is_padded) or any(pattern.search(xml) for pattern in patterns)

    def rewrite(self, xml: bytes) -> bytes:
        return (
            _CELL.sub(self._cell, xml)
            if self.notes or self.zero_is_uncached or self._has_odd_cells(xml)
            else xml
        )

    def _cell(self, cell: re.Match[bytes]) -> bytes:
        address = _ADDRESS.search(attributes := cell[2] or b"")
        if address and (int(address[2]) > self.bottom or column_number(address[1]) > self.right):
            return b""
        if _ERROR.search(attributes):
            text = _MARK + (b"".join(re.findall(rb"v>(#[^<]*)", cell[3])).decode() or "#N/A")
        elif b"f" in cell[3] and self._is_uncached(cell[0], is_text=b"str" in attributes):
            text = _MARK + UNCACHED.text
        elif address and (shown := self._shown(attributes, cell[3])):
            text = shown
            self.rewritten.add(column_number(address[1]))
        else:
            return _CDATA.sub(lambda found: html.escape(found[1].decode()).encode(), cell[0])
        place = b' r="%b%b"' % address.groups() if address else b""
        return b'<c%b t="str"><v>%b</v></c>' % (place, text.encode())

    def _is_uncached(self, cell: bytes, is_text: bool) -> bool:
        is_empty = _ENDS_AT_FORMULA.search(cell) or (not is_text and _NO_VALUE.search(cell))
        return bool(is_empty or (self.zero_is_uncached and _ZERO.search(cell)))

    def _shown(self, attributes: bytes, content: bytes) -> str | None:
        if not self.padded or not (style := _STYLE.search(attributes)) or style[1] not in self.padded:
            return None
        number = not re.search(rb"""t=["'][^n]""", attributes) and _WHOLE_NUMBER.search(content)
        return shown_digits(int(number[1]), self.padded[style[1]]) if number else None


def whole_rows(name: str, file: IO[bytes], size: int) -> Iterator[bytes]:
    """A sheet's XML in pieces that end where a row does. Too many cells are foreseen from its start."""
    rest = b""
    while chunk := file.read(MAX_ROW_BYTES // 8):
        if file.tell() == len(chunk):
            cells = (chunk.count(b"v>") + chunk.count(b"is>")) // 2 * size // len(chunk)
            if cells > _FORESIGHT * MAX_CELLS:
                raise too_many_cells(name, f"about {round(cells, -6):,}")
        rows, end, rest = (rest + chunk).rpartition(b"row>")
        if len(rest) > MAX_ROW_BYTES:
            message = (
                f"a row takes more than {MAX_ROW_BYTES // 2**20} MB, which is the limit. Shorten its cells."
            )
            raise InputError(message, Place(name))
        yield rows + end
    yield rest


def _before_gap(numbers: list[int]) -> int:
    upper = sorted(numbers)[(len(numbers) - 1) // 2 :]
    return next((number for number, following in pairwise(upper) if following - number > _FAR), upper[-1])


def unmarked(cell: Any, uncached: CellError | None = UNCACHED) -> Any:
    """The error value that a text of the copy stands for, or else the cell itself."""
    if not isinstance(cell, str) or not cell.startswith(_MARK):
        return cell
    return uncached if cell[1:] == UNCACHED.text else CellError(cell[1:])


@cache
def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
