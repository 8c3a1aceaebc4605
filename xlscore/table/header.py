"""Which row holds the column names."""

import datetime as dt
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.table.block import CODE, DATE, EMPTY, FORMULA, NUMBER, WORD, Block
from xlscore.table.cells import Cell, CellError, Span
from xlscore.table.text import INVISIBLE, fold, number_text

_SEARCHED = 200
"""How many rows are tried as the header."""

_NO_ANSWER = frozenset(
    {"unknown", "none", "missing", "n.a.", "n/k", "tbc", "tbd", "not known", "inf", "-inf"}
    | {"refused", "withheld", "declined", "not stated", "not given", "no data"}
)
_BAND = re.compile(r"[<>≤≥]=? ?\d.*|\d[\d.,]*k? ?(?:\+|[-–] ?\d.*)")
_VISIBLE = str.maketrans("", "", INVISIBLE)
_PLACEHOLDER = re.compile(r"(?:[a-z]|var|col|column|field|attr|attribute|feature|unnamed:)[ _]?\d+")
_UNIT = re.compile(
    r"[(\[].*[)\]]|\W+|in .+|.*0/1.*|y/n|yes/no|eur|usd|gbp|chf|dm|k?[$€£]k?|years?|yrs|months?|days?"
    r"|int(eger|64)?|float(64)?|double|numeric|number|text|str(ing)?|object|bool(ean)?"
)


def cell_text(cell: Cell) -> str:
    """A cell as a column's name."""
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        cell = cell.date()
    if cell is None or isinstance(cell, CellError):
        return ""
    return number_text(cell) if isinstance(cell, float) else " ".join(str(cell).translate(_VISIBLE).split())


def is_value(kinds: Ints) -> Flags:
    """Whether cells hold what a column of numbers or dates does."""
    return (kinds == NUMBER) | (kinds == CODE) | (kinds == DATE) | (kinds == FORMULA)


def numeric_columns(kinds: Ints) -> Flags:
    """The columns whose lower half, which is clear of titles and headers, is mostly numbers or dates."""
    numeric = np.zeros(kinds.shape[1], dtype=bool)
    for i, column in enumerate(kinds.T):
        values = is_value(column)
        values = values[values | (column == WORD)]
        numeric[i] = len(values) > 1 and values[len(values) // 2 :].mean() >= 0.5
    return numeric


def reads_as_names(kinds: Ints, numeric: Flags) -> Flags:
    """The rows that fill most columns, and have words in most of those that hold numbers."""
    words = (kinds[:, numeric] == WORD).sum(axis=1)
    return (2 * words > numeric.sum()) & (2 * (kinds != EMPTY).sum(axis=1) > kinds.shape[1])


class HeaderSearch:
    """Judges the rows of a block, none of which is empty, by the columns at ``positions``."""

    def __init__(self, block: Block, positions: Sequence[int], merged: Sequence[Span] = ()) -> None:
        self.block, self.positions, self.merged = block, positions, merged
        self.kinds = block.kinds(positions)
        self.numeric = numeric_columns(self.kinds)
        self.wordy = reads_as_names(self.kinds, self.numeric)

    @cached_property
    def fill(self) -> Ints:
        return (self.kinds != EMPTY).sum(axis=1)

    def texts(self, row: int) -> list[str]:
        return [fold(cell_text(self.block.columns[position].cell(row))) for position in self.positions]

    def names_row(self, cursor_row: int | None) -> int:
        starts = self._table_starts()
        if not starts:
            row = self._first_full_row()
        elif cursor_row is None:
            row = starts[int(np.argmax(np.add.reduceat(self.fill, starts)))]
        else:
            row = max((start for start in starts if self.block.rows[start] <= cursor_row), default=starts[0])
        while row + 2 < len(self.block) and self._names_are_below(row):
            row += 1
        return row

    def is_second_header(self, row: int) -> bool:
        """Whether this row, just below the names, holds units or descriptions."""
        if row + 1 >= len(self.block) or is_value(self.kinds[row]).any() or self._recurs(row):
            return False
        words = self._words_over_numbers(row)
        # A dash stands for "no unit", in a row that lacks the words which the loans have.
        is_dashed = (
            set(self.texts(row)) == {"-", ""}
            and (self.kinds[row + 1, self.kinds[row] == EMPTY] == WORD).any()
        )
        return bool(is_dashed or count_names(words) > 1 or (words and self._is_units(row)))

    def is_data(self, row: int) -> bool:
        """Whether the best row for names is a loan like the others, so that the table has no header."""
        values = is_value(self.kinds[row]) & (self.kinds[row] != FORMULA)
        if not values.any() or self._words_over_numbers(row):
            return False
        if self._recurs(row):
            return True
        if (self.kinds[row, values] == DATE).sum() > 1 or (row and self.fill[row - 1] > 1):
            return False
        numbers = np.array([self.block.columns[position].numbers[row] for position in self.positions])[values]
        with np.errstate(over="ignore"):
            steps = np.diff(numbers)
        if len(numbers) < 3:
            return bool(2 * len(numbers) >= len(values) and not (len(steps) and steps[0] == 1))
        return not (steps[0] > 0 and (steps == steps[0]).all())

    def _table_starts(self) -> list[int]:
        """The first row of names, and other such rows that come soon after an empty one."""
        starts: list[int] = []
        for row in np.flatnonzero(self.wordy)[:_SEARCHED].tolist():
            if self._recurs(row) or len(self._words_over_numbers(row)) < min(2, self.numeric.sum()):
                continue
            if not starts:
                if row < _SEARCHED or self._follows_gap(row, 0):
                    starts.append(row)
            elif self._follows_gap(row, starts[-1]) and self._is_another_header(row, starts[-1]):
                starts.append(row)
        return starts

    def _follows_gap(self, row: int, start: int) -> bool:
        """Whether an empty row lies above, with at most a title between."""
        while row > start and self.block.rows[row] == self.block.rows[row - 1] + 1:
            row -= 1
            if 2 * self.fill[row] > len(self.positions):
                return False
        return row > start

    def _is_another_header(self, row: int, header: int) -> bool:
        is_wider = self.fill[row] > self.fill[header]
        is_clear = (is_wider and not is_value(self.kinds[row]).any()) or count_names(
            self._words_over_numbers(row)
        ) > 1
        return bool(is_clear and self.texts(row) != self.texts(header))

    def _first_full_row(self) -> int:
        fill = self.fill[:_SEARCHED]
        lacks_only_first = (fill == fill.max() - 1) & (fill > 1) & (self.kinds[:_SEARCHED, 0] == EMPTY)
        return int(np.argmax((fill >= 0.75 * fill.max()) | lacks_only_first))

    def _names_are_below(self, row: int) -> bool:
        upper, lower = self.texts(row), self.texts(row + 1)
        if self._splits_merged_cell(row, lower):
            return True
        if self._recurs(row + 1) or self._is_units(row + 1) or _are_placeholders(lower):
            return False
        if not self.numeric.any():
            has_groups = any(left == right != "" for left, right in pairwise(upper))
            is_distinct = len(set(lower)) == len(lower) and all(lower)
            return (_are_placeholders(upper) or has_groups) and is_distinct and row + 10 < len(self.block)
        if not self.wordy[row + 1] or not (words := self._words_over_numbers(row + 1)):
            return False
        above = len(set(upper) - {""})
        below = len({low or up for up, low in zip(upper, lower, strict=True)} - {""})
        is_partial = not all(upper[1:]) or above < sum(map(bool, upper))
        return _are_placeholders(upper) or is_partial or (below >= above and count_names(words) > 1)

    def _splits_merged_cell(self, row: int, lower: list[str]) -> bool:
        """Whether a cell of this row spans columns that the next row names one by one."""
        for top, left, bottom, right in self.merged:
            if top == bottom == self.block.rows[row]:
                names = {text for at, text in zip(self.positions, lower, strict=True) if left <= at <= right}
                if len(names - {""}) == right - left + 1 > 1 and not self._recurs(row + 1):
                    return True
        return False

    def _words_over_numbers(self, row: int) -> set[str]:
        texts = self.texts(row)
        return {texts[i] for i in np.flatnonzero(self.numeric & (self.kinds[row] == WORD))} - _NO_ANSWER

    def _recurs(self, row: int) -> bool:
        """Whether most of the row's categories come again in their columns, as those of a loan do."""
        again = []
        for i in np.flatnonzero(~self.numeric & (self.kinds[row] == WORD)).tolist():
            codes = self.block.columns[self.positions[i]].codes
            others = (codes == codes[row]) & ~self.wordy
            others[row] = False
            again.append(others.any())
        return 2 * sum(again) >= max(len(again), 1)

    def _is_units(self, row: int) -> bool:
        texts = [text for text in self.texts(row) if text]
        return 2 * sum(bool(_UNIT.fullmatch(text)) for text in texts) > len(texts)


def count_names(words: set[str]) -> int:
    """Those that no applicant would give for a number, as one might ``3+`` or ``18-25``."""
    return sum(not _BAND.fullmatch(word) for word in words - _NO_ANSWER)


def _are_placeholders(texts: Sequence[str]) -> bool:
    """Such as ``X1, X2, …, Y``."""
    count = sum(bool(_PLACEHOLDER.fullmatch(text)) for text in texts)
    return count > 1 and count >= max(len(texts) - 2, 0.6 * len(texts))
