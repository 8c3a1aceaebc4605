"""Native formulas that read an applicant's cells: each answer's row on the Scorecard sheet, and what rules compare.

They use EXACT where MATCH or SUMIF would read ``A*`` and ``>5`` as patterns. Each comes with the rows whose
cell needed cleaning that a formula cannot do, such as ``€ 1 200`` stored as text.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.export.matching import EMPTIES
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic, Range
from xlscore.report.card import grid
from xlscore.report.card.placed import CardOnSheet, literal
from xlscore.report.layout.sheet import BulkColumn
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number, number_text

AddCell = Callable[[str, BulkColumn], str]
"""Makes a working cell with this title and content, and gives its address."""

_MEMBERS_PER_CELL = 10

# Letters that Excel's LOWER and Python's agree on: most of Latin, and Cyrillic.
_SIMPLE_CASE = re.compile("[\x20-\u012f\u0139-\u017e\u0400-\u045f]*")


@dataclass(frozen=True, eq=False)
class CellReading:
    formula: str
    """A template, without its ``=``."""
    values: BulkColumn
    """What Python reads."""
    is_missed: Flags
    column: Column | None
    """None for a group."""


def bin_reading(
    on: CardOnSheet, section: int, table: Table, source: Callable[[Column], str], add: AddCell
) -> CellReading:
    """The answer's place among the characteristic's rows on the card, from 0."""
    part, item = _Part(on, section), on.card.characteristics[section]
    columns = [table.column(name) for name in item.columns]
    codes = item.answers.codes_within(table)
    card_rows, values, column = np.array(part.all)[codes], BulkColumn(codes.astype(np.float64)), columns[0]
    if item.kind == "group":
        is_missed = np.any([((x.text_codes >= 0) & ~_is_digits(x)) | x.is_rewritten for x in columns], axis=0)
        return CellReading(_group_formula(item, columns, source, add), values, is_missed, None)
    if item.kind == "number":
        blank_words = sorted(BLANK_WORDS - item.keys.keys())
        formula = part.number_formula(column, source(column), blank_words)
    else:
        blank_words, formula = [], part.category_formula(column, source(column))
    is_missed = part.misses(column, item, card_rows, blank_words) | _is_unlike_its_cell(column, item.is_date)
    return CellReading(f"{formula}-{part.first}", values, is_missed, column)


def _group_formula(
    item: Characteristic, columns: list[Column], source: Callable[[Column], str], add: AddCell
) -> str:
    """A 1 counts its place plus the count of columns, so that no two together pass for one.

    A blank counts as a 0, but a row of nothing else is not the group's rest, so each blank adds a small fraction.
    """
    count = len(columns)
    blanks_in_one = 2 ** count.bit_length()
    terms = []
    for place, column in enumerate(columns, count):
        cell, broken = source(column), 2 * count
        stated = f"IFERROR(IF({cell}*1=0,0,IF({cell}*1=1,{place},{broken})),{broken})"
        tests = [column.is_blank, column.numbers == 0, column.numbers == 1]
        values = np.select(tests, [1 / blanks_in_one, 0, place], broken)
        terms.append((f"IF({_is_empty(column, cell)},1/{blanks_in_one},{stated})", values))
    total = _summed(f"{item.name}, flags", terms, add)
    other = f"IF({total}<{count}/{blanks_in_one},{count},{item.unseen})" if item.has_rest else item.unseen
    return f"IF(AND({total}>={count},{total}<{2 * count}),INT({total})-{count},{other})"


def _summed(title: str, terms: list[tuple[str, Floats]], add: AddCell) -> str:
    """The working cell that holds the sum of these formulas, which come with their values."""
    sums = []
    for start in range(0, len(terms), _MEMBERS_PER_CELL):
        formulas, values = zip(*terms[start : start + _MEMBERS_PER_CELL], strict=True)
        total = np.sum(values, axis=0)
        sums.append((add(title, BulkColumn(total, formula="=" + "+".join(formulas))), total))
    return sums[0][0] if len(sums) == 1 else _summed(title, sums, add)


def number_reading(column: Column, cell: str, numbers: Floats) -> CellReading:
    """The number, "" for a blank, or "?" for text. ``numbers`` are Python's."""
    is_word = np.array([*(fold(text) not in BLANK_WORDS for text in column.texts), False])[column.text_codes]
    is_missed = (is_word & ~_is_digits(column)) | _is_unlike_its_cell(column, True)
    number = f"{cell}*1" if column.dates is None else f"IF({cell}*1<1,{cell}*1,INT({cell}*1))"
    formula = _by_type(column, cell, '""', '"?"', number, may_be_thousands=column.kind == "number")
    values = BulkColumn(numbers, np.where((column.text_codes >= 0) & np.isnan(numbers), 0, -1), ["?"])
    return CellReading(formula, values, is_missed, column)


def key_reading(column: Column, cell: str, spellings: Sequence[str] | None = None) -> CellReading:
    """The `category_key`, as a number where it is one, or "" for a blank. With ``spellings``, text keeps its case."""
    keys, codes = column.categories.keys, column.categories.codes
    numbers = np.array([*map(key_number, keys), None], dtype=np.float64)[codes]
    is_plain = [_is_sure(text) and _simple(text) == category_key(text) for text in column.texts]
    is_missed = ~np.array([*is_plain, True])[column.text_codes] | _is_unlike_its_cell(column, False)
    values = BulkColumn(numbers, np.where(np.isnan(numbers), codes, -1), spellings or keys)
    word = f"LOWER(TRIM({cell}))" if spellings is None else f"TRIM({cell})"
    return CellReading(_by_type(column, cell, '""', word, f"{cell}*1"), values, is_missed, column)


def remembered(title: str, reading: CellReading, cell: str, add: AddCell) -> CellReading:
    """Where Python had to clean a cell, two more cells remember it and its reading, for as long as it is unchanged.

    After an edit or a sort the formula falls back on its own reading.
    """
    values, missed, column = reading.values, reading.is_missed, reading.column
    assert column is not None and values.numbers is not None
    written = BulkColumn(
        np.where(missed, column.numbers, np.nan), np.where(missed, column.text_codes, -1), column.texts
    )
    codes = None if values.text_codes is None else np.where(missed, values.text_codes, -1)
    was = add(f"{title}, as written", written)
    kept = add(f"{title}, as read", BulkColumn(np.where(missed, values.numbers, np.nan), codes, values.texts))
    tests = [f"EXACT(LOWER({cell}),LOWER({was}))"]
    is_spelled_date = missed & (column.text_codes >= 0) & (False if column.dates is None else column.dates)
    if is_spelled_date.any():
        day = add(f"{title}, as a date", BulkColumn(np.where(is_spelled_date, column.numbers, np.nan)))
        tests.append(f'AND({day}<>"",{cell}={day})')
    if column.is_rewritten:  # The cell is merged with one above it, or shows zeros that it does not hold.
        tests += [f'{cell}=""', f'IFERROR({cell}=SUBSTITUTE(SUBSTITUTE({was},"-","")," ","")*1,FALSE)']
    formula = f'IF(IFERROR(AND({kept}<>"",OR({",".join(tests)})),FALSE),{kept},{reading.formula})'
    return replace(reading, formula=formula, is_missed=np.zeros_like(missed))


def is_listed(text: str, words: Sequence[str]) -> str:
    return f'ISNUMBER(FIND("|"&{text}&"|","|{"|".join(words)}|"))'


def _is_empty(column: Column, cell: str) -> str:
    """Error values that were pasted as text are blanks too. Only a column with blanks can hold one."""
    text = f'IFERROR(TRIM({cell}),"")'
    return is_listed(f"LOWER({text})", EMPTIES) if column.is_blank.any() else f'{text}=""'


def is_point_in_doubt(card: Model, column: str) -> bool:
    """Whether text such as 1.234 in this column is ever anything but that decimal number."""
    known = [writing for name, writing in card.writing.items() if fold(name) == fold(column)]
    return any(writing.limits(mark)[1] > 1 for writing in known for mark in ".,")


def _by_type(
    column: Column, cell: str, blank: str, word: str, number: str, may_be_thousands: bool = False
) -> str:
    """With ``may_be_thousands``, text such as 1.234 is a word, since the program would read it by its own locale."""
    is_no_number = f'IFERROR({cell}*1&""<>{cell},TRUE)'
    if may_be_thousands:
        is_no_number = f'OR({is_no_number},ISNUMBER(FIND(LEFT(RIGHT({cell},4),1),".,")))'
    is_word = f"AND(ISTEXT({cell}),{is_no_number})"
    return f"IF({_is_empty(column, cell)},{blank},IF({is_word},{word},{number}))"


def _is_unlike_its_cell(column: Column, takes_dates: bool) -> Flags:
    """A formula sees neither that a number is a date, nor what a merged or formatted cell shows."""
    is_unlike = ~column.is_blank & column.is_rewritten
    return is_unlike if takes_dates or column.dates is None else is_unlike | column.dates


class _Part:
    """One characteristic's rows on the card."""

    def __init__(self, on: CardOnSheet, section: int) -> None:
        self.on = on
        self.all, self.ranges, self.blanks, self.values = (
            on.rows_of(*types, section=section) for types in ((), grid.RANGES, grid.BLANKS, ("value", "or"))
        )
        self.first, self.other = self._row(self.all), self._row(self.all[-1:])
        self.blank = self._row(self.blanks) if self.blanks else self.other
        self.listed = {k: value for k in self.values if (value := on.rows[k].cells[grid.VALUE]) is not None}

    def category_formula(self, column: Column, cell: str) -> str:
        has_numbers = any(not isinstance(value, str) for value in self.listed.values())
        value = f"IF(ISTEXT({cell}),{cell},{cell}*1)" if has_numbers else cell
        return f"IF({_is_empty(column, cell)},{self.blank},{self._match(value)})"

    def number_formula(self, column: Column, cell: str, blank_words: list[str]) -> str:
        number = self._row(self.ranges)
        if len(self.ranges) > 1:
            number += f"+IFERROR(MATCH({cell}*1,{self._cells(grid.FROM, self.ranges[1:])},1),0)"
        if self.on.card.version > 1:
            lower, upper = (self._cells(header, self.all[-1:]) for header in (grid.FROM, grid.BELOW))
            is_far = f"OR(AND(ISNUMBER({lower}),{cell}*1<{lower}),AND(ISNUMBER({upper}),{cell}*1>={upper}))"
            number = f"IF({is_far},{self.other},{number})"
        if self.values:
            special = f"{self._row(self.values)}-1+MATCH({cell}*1,{self._cells(grid.VALUE, self.values)},0)"
            number = f"IFERROR({special},{number})"
        word = self._match(cell)
        if self.blanks:
            word = f"IF({is_listed(f'LOWER(TRIM({cell}))', blank_words)},{self.blank},{word})"
        return _by_type(column, cell, self.blank, word, number, is_point_in_doubt(self.on.card, column.name))

    def misses(self, column: Column, item: Characteristic, card_rows: Ints, blank_words: list[str]) -> Flags:
        """Where the formula would not give the right row, or not in every program and locale."""
        by_text = {_simple(v) if isinstance(v, str) else number_text(v): k for k, v in self.listed.items()}
        by_text |= dict.fromkeys(blank_words, (self.blanks or self.all)[-1])
        spelled = set(self.listed.values())

        def found(text: str) -> int:
            return by_text.get(_simple(text), self.all[-1]) if text in spelled or _is_sure(text) else -1

        is_text = column.text_codes >= 0
        misses = is_text & (np.array([*map(found, column.texts), 0])[column.text_codes] != card_rows)
        if item.kind == "number":
            # Text that a formula takes for a number must be one that Python reads alike.
            misses = (misses | (is_text & ~np.isnan(column.numbers))) & ~_is_digits(column)
        else:
            misses |= ~is_text & np.isin(
                column.numbers, list(item.written_numbers.keys() - item.special_numbers.keys())
            )
        known = (item.known.lower, item.known.upper) if item.known != Range() else ()
        for mark in (*item.edges, *item.special_numbers, *known):
            # Spreadsheets compare to 15 digits.
            misses |= (column.numbers != mark) & (np.abs(column.numbers / 2 - mark / 2) < abs(mark) * 5e-14)
        return misses

    def _match(self, value: str) -> str:
        if not self.values:
            return self.other
        values = self._cells(grid.VALUE, self.values)
        is_same = f"EXACT(LOWER(TRIM({values})),LOWER(TRIM({value})))"
        return f"{self.other}+SUMPRODUCT({is_same}*(ROW({values})-{self.other}))"

    def _row(self, rows: list[int]) -> str:
        return f"ROW({self._cells(grid.POINTS, rows[:1])})"

    def _cells(self, header: str, rows: list[int]) -> str:
        return literal(self.on.cells(header, rows))


def _is_digits(column: Column) -> Flags:
    """Text that is the same whole number in every locale."""
    return np.array([*(bool(re.fullmatch("0|-?[1-9][0-9]{0,9}", text)) for text in column.texts), False])[
        column.text_codes
    ]


def _is_sure(text: str) -> bool:
    """Whether every program and locale makes the same of it."""
    return bool(_SIMPLE_CASE.fullmatch(text)) and not re.search(r"\d[.,]\d|\|", text)


def _simple(text: str) -> str:
    """What LOWER(TRIM()) makes of it."""
    return re.sub(" +", " ", text).strip(" ").lower()
