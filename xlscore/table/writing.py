"""How a column's numbers or dates were written in training, and how later cells are read because of that.

``4.200`` is 4.2 or 4,200, ``90%`` is 0.9 or 90, and ``03/04/2024`` is in April or in March. A table that is read by
itself settles this by its other cells. A card must not, since an applicant's result would then depend on who else is
in the batch.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Floats, Ints, has_fractions
from xlscore.errors import Note, NoteCode, Place
from xlscore.table.dates import EITHER_ORDER, date_readings
from xlscore.table.numbers import AS_THOUSANDS, PERCENT, TWO_WAYS
from xlscore.table.table import Column, Table
from xlscore.table.text import fold, number_text
from xlscore.table.wording import quoted

_LARGEST_FRACTION = 1.25
"""A column holds fractions if three quarters of its values are at most this, as loans to value are."""
_FAR = 10
"""A reading of so many times the largest value in training is not what anybody meant."""
_ORDERS = ("day", "month")


@dataclass(frozen=True)
class Writing:
    decimal: str = ""
    """The decimal mark, if the numbers were text that showed it."""
    has_thousands: bool = False
    """Whether the other mark separated thousands in cells such as ``4.200``."""
    has_thousandths: bool = False
    """Whether any number had three decimals or more."""
    takes_percent: bool = False
    """Whether the numbers had percent signs or were fractions, so that ``90%`` means 0.9."""
    least: float = 0.0
    """The smallest size of a number, zeros apart. Like ``most`` it has two digits, and so gives nobody away."""
    most: float = 0.0
    comes_first: str = ""
    """The "day" or the "month", if the dates were text that showed it."""

    @classmethod
    def of(cls, column: Column) -> "Writing | None":
        """None where it has no numbers or dates to go by."""
        if column.kind == "date":
            return cls(comes_first=_order_of(column))
        found = cls.of_numbers(column.numbers) if column.kind == "number" and not column.problem else None
        if found is None or column.forms is None:
            return found and replace(found, decimal=column.decimal)
        two_ways = column.forms[column.forms & (TWO_WAYS["."] | TWO_WAYS[","]) > 0]
        are_thousands = two_ways & AS_THOUSANDS > 0
        return replace(
            found,
            decimal=column.decimal,
            has_thousands=bool(are_thousands.any()),
            has_thousandths=found.has_thousandths or not are_thousands.all(),
            takes_percent=found.takes_percent or bool((column.forms & PERCENT).any()),
        )

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Writing | None":
        """What the values alone tell."""
        sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
        if not len(sizes):
            return None
        small = sizes[sizes < 1e15]  # Larger ones are whole.
        return cls(
            has_thousandths=not np.allclose(small, small.round(2), rtol=1e-12, atol=0),
            takes_percent=bool(has_fractions(sizes) and np.mean(sizes <= _LARGEST_FRACTION) >= 0.75),
            least=float(f"{sizes.min():.2g}"),
            most=float(f"{min(sizes.max(), 1e300):.2g}"),
        )

    def limits(self, mark: str) -> tuple[float, float]:
        """How text such as ``4.200`` is read, by its size with ``mark`` as a decimal mark, here 4.2.

        Below the first limit the mark separates thousands. From the second it is a decimal mark. Between them the
        text could mean either, and has no number.
        """
        is_other_mark = self.decimal not in ("", mark)
        if is_other_mark and (self.has_thousands or (self.most >= 1000 and not self.has_thousandths)):
            return math.inf, math.inf
        too_small = self.least / 2 if self.most >= 1000 else 0.0
        if self.has_thousandths and mark == (self.decimal or "."):
            return 0.0, too_small
        return too_small, math.inf if self.most >= 1000 else _FAR * self.most / 1000

    def _limits_in(self, column: Column, mark: str) -> tuple[float, float]:
        """The option decimal settles it, unless the column contradicts that now as it did in training."""
        if not column.given_decimal or column.given_decimal != column.decimal == self.decimal:
            return self.limits(mark)
        return (0.0, 0.0) if mark == column.given_decimal else (math.inf, math.inf)

    def read(self, column: Column) -> Column:
        """A cell that could be read in two ways becomes a word, which a card refers."""
        return self._read_dates(self._read_numbers(column))

    def _read_dates(self, column: Column) -> Column:
        """So does a date in the other order than training's, or its table's other dates would be misread unnoticed."""
        rows, readings = _in_either_order(column)
        if not len(rows):
            return column
        numbers = column.numbers.copy()
        if self.comes_first:
            numbers[rows] = readings[:, _ORDERS.index(self.comes_first)]
        else:
            numbers[rows] = np.where(np.isnan(readings).any(axis=1), np.fmin(*readings.T), np.nan)
        return replace(column, numbers=numbers, problem=None)

    def _read_numbers(self, column: Column) -> Column:
        if column.forms is None:
            return column
        forms, numbers = column.forms, column.numbers.copy()
        unclear: dict[int, str] = {}
        for mark in TWO_WAYS:
            rows = np.flatnonzero(forms & TWO_WAYS[mark])
            small = np.where(forms[rows] & AS_THOUSANDS, numbers[rows] / 1000, numbers[rows])
            written = np.where(forms[rows] & PERCENT, 100 * small, small)
            thousands_below, decimal_from = self._limits_in(column, mark)
            is_thousands = np.abs(small) < thousands_below
            numbers[rows] = np.where(is_thousands, (1000 * small).round(9), small)
            for k in np.flatnonzero(~is_thousands & (np.abs(small) < decimal_from)).tolist():
                unclear[int(rows[k])] = f"{written[k]:.3f}".replace(".", mark)
        for row in [] if self.takes_percent else np.flatnonzero(forms & PERCENT).tolist():
            unclear[row] = number_text(round(100 * float(numbers[row]), 9)) + "%"
        return _as_words(replace(column, numbers=numbers, forms=None, problem=None), unclear)


def _in_either_order(column: Column) -> tuple[Ints, Floats]:
    """The rows whose date depends on the order, and each one's with the day first and with the month first."""
    if column.dates is None or not column.texts:
        return np.empty(0, dtype=np.intp), np.empty((0, 2))
    found = [(EITHER_ORDER.match(text) and date_readings(text)) or (0.0, 0.0) for text in column.texts]
    readings = np.array([*found, (0.0, 0.0)])[column.text_codes]
    rows = np.flatnonzero(readings[:, 0] != readings[:, 1])
    return rows, readings[rows]


def _order_of(column: Column) -> str:
    rows, readings = _in_either_order(column)
    fits = (readings == column.numbers[rows, None]).all(axis=0)
    return _ORDERS[int(fits.argmax())] if fits.sum() == 1 and not column.problem else ""


def as_written(table: Table, writings: Mapping[str, Writing]) -> Table:
    """The table as a card reads it that knows these columns, with a note on the first unclear cell of each."""
    by_name = {fold(name): writing for name, writing in writings.items()}
    columns, notes = [], []
    for column in table.columns:
        writing = by_name.get(fold(column.name))
        columns.append(read := writing.read(column) if writing else column)
        if read is not column and len(
            rows := np.flatnonzero(np.isnan(read.numbers) > np.isnan(column.numbers))
        ):
            notes.append(_unclear(str(read.value(rows[0])), column.name, table.place(column, rows[0])))
    if all(new is old for new, old in zip(columns, table.columns, strict=True)):
        return table
    notes += [note for note in table.notes if note.code != NoteCode.DECIMAL_GUESSED]
    return replace(table, columns=tuple(columns), notes=tuple(notes))


def _unclear(text: str, name: str, place: Place) -> Note:
    if "%" in text:
        cause = "has a percent sign, which training did not have. Remove the sign"
    elif EITHER_ORDER.match(text):
        cause = "does not tell the day from the month as training did. Write all the dates as 2024-01-31"
    else:
        cause = 'could have a decimal mark or thousands. Give the decimal mark, "." or ",", with the option decimal'
    return Note(
        f"{quoted(text)} in {quoted(name)} {cause}; until then such rows are referred.", place, "warning"
    )


def _as_words(column: Column, words: dict[int, str]) -> Column:
    """These rows without their numbers. One that has kept its text keeps it."""
    if not words:
        return column
    numbers, codes = column.numbers.copy(), column.text_codes.copy()
    added: dict[str, int] = {}
    for row, word in words.items():
        numbers[row] = np.nan
        if codes[row] < 0:
            codes[row] = added.setdefault(word, len(column.texts) + len(added))
    return replace(column, numbers=numbers, text_codes=codes, texts=(*column.texts, *added))
