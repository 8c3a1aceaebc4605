"""How a column's numbers were written in training, and how later cells are read because of that.

``4.200`` is 4.2 or 4,200, and ``90%`` is 0.9 or 90. A table that is read by itself settles this by its other cells.
A card must not, since an applicant's result would then depend on who else is in the batch.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlscore.table.numbers import AS_THOUSANDS, PERCENT, TWO_WAYS
from xlscore.table.table import Column
from xlscore.table.text import number_text

_LARGEST_FRACTION = 1.25
"""A column holds fractions if three quarters of its values are at most this, as loans to value are."""
_FAR = 10
"""A reading of so many times the largest value in training is not what anybody meant."""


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
    """The smallest size of a number, zeros apart."""
    most: float = 0.0

    @classmethod
    def of(cls, column: Column) -> "Writing | None":
        """None where it has no numbers to go by."""
        sizes = np.abs(column.numbers[np.isfinite(column.numbers) & (column.numbers != 0)])
        if column.kind != "number" or column.problem or not len(sizes):
            return None
        forms = [] if column.forms is None else np.unique(column.forms).tolist()
        two_ways = [form for form in forms if form & (TWO_WAYS["."] | TWO_WAYS[","])]
        has_thousandths = not np.allclose(sizes, sizes.round(2), rtol=1e-12, atol=0)
        are_fractions = (sizes % 1).any() and np.quantile(sizes, 0.75) <= _LARGEST_FRACTION
        return cls(
            decimal=column.decimal,
            has_thousands=any(form & AS_THOUSANDS for form in two_ways),
            has_thousandths=has_thousandths or any(not form & AS_THOUSANDS for form in two_ways),
            takes_percent=bool(are_fractions) or any(form & PERCENT for form in forms),
            least=float(sizes.min()),
            most=float(sizes.max()),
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
            return too_small, too_small
        return too_small, math.inf if self.most >= 1000 else _FAR * self.most / 1000

    def read(self, column: Column) -> Column:
        """A cell that could be read in two ways becomes a word, which a card refers."""
        if column.forms is None:
            return column
        forms, numbers = column.forms, column.numbers.copy()
        unclear: dict[int, str] = {}
        for mark, flag in () if column.is_decimal_given else TWO_WAYS.items():
            rows = np.flatnonzero(forms & flag)
            small = np.where(forms[rows] & AS_THOUSANDS, numbers[rows] / 1000, numbers[rows])
            written = np.where(forms[rows] & PERCENT, 100 * small, small)
            thousands_below, decimal_from = self.limits(mark)
            is_thousands = np.abs(small) < thousands_below
            numbers[rows] = np.where(is_thousands, (1000 * small).round(9), small)
            for k in np.flatnonzero(~is_thousands & (np.abs(small) < decimal_from)).tolist():
                unclear[int(rows[k])] = f"{written[k]:.3f}".replace(".", mark)
        for row in [] if self.takes_percent else np.flatnonzero(forms & PERCENT).tolist():
            unclear[row] = number_text(round(100 * float(numbers[row]), 9)) + "%"
        problem = column.problem if column.kind == "date" else None
        return _as_words(replace(column, numbers=numbers, forms=None, problem=problem), unclear)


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
