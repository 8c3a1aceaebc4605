"""Native formulas that find an applicant's bin: its row on the Scorecard sheet, or 0 for an unseen value.

They use EXACT where MATCH or SUMIF would read ``A*`` and ``>5`` as patterns. Each comes with the rows whose
cell needed cleaning that a formula cannot do, such as ``€ 1 200`` stored as text.
"""

import re
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.errors import column_letters
from xlscore.model.bins import Characteristic
from xlscore.report.card import grid
from xlscore.report.card.scorecard_sheet import CardOnSheet
from xlscore.report.layout.sheet import quoted
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, number_text

LONGEST_FORMULA = 7_500

# Letters that Excel's LOWER and Python's agree on: most of Latin, and Cyrillic.
_SIMPLE_CASE = re.compile("[\x20-\u012f\u0139-\u017e\u0400-\u045f]*")


@dataclass(frozen=True, eq=False)
class BinFormula:
    template: str | None
    """None where it would be too long for Excel."""
    card_rows: Ints
    is_missed: Flags


def source_cell(table: Table, column: Column) -> str:
    return literal(quoted(table.name)) + f"!{column_letters(column.position)}{{source}}"


def literal(text: str) -> str:
    """Text that a template leaves as it is."""
    return text.replace("{", "{{").replace("}", "}}")


def bin_formula(on: CardOnSheet, section: int, item: Characteristic, table: Table, codes: Ints) -> BinFormula:
    part = _Part(on, section)
    columns = [table.column(name) for name in item.columns]
    cells = [source_cell(table, column) for column in columns]
    first_rows = {on.rows[k].code: k for k in reversed(on.rows_of(section=section))}
    card_rows = np.array([*(first_rows[code] for code in range(item.unseen)), 0])[codes]
    if item.kind == "group":
        template = part.group_formula(cells)
        is_missed = np.any([(column.text_codes >= 0) & ~_is_digits(column) for column in columns], axis=0)
    else:
        is_number = item.kind == "number"
        blank_words = sorted(BLANK_WORDS - item.keys.keys()) if is_number else []
        template = (
            part.number_formula(cells[0], blank_words) if is_number else part.category_formula(cells[0])
        )
        if on.rows_of("or", section=section):
            card_rows = part.own_rows(columns[0], card_rows)
        is_missed = part.misses(columns[0], item, card_rows, blank_words)
    return BinFormula(template if len(template) < LONGEST_FORMULA else None, card_rows, is_missed)


class _Part:
    """One characteristic's rows on the card."""

    def __init__(self, on: CardOnSheet, section: int) -> None:
        self.on = on
        self.all, self.ranges, self.blanks, self.values = (
            on.rows_of(*types, section=section) for types in ((), ("range",), ("blank",), ("value", "or"))
        )
        self.blank = self._row(self.blanks) if self.blanks else "0"
        self.listed = {k: value for k in self.values if (value := on.rows[k].cells[grid.VALUE]) is not None}

    def category_formula(self, cell: str) -> str:
        has_numbers = any(not isinstance(value, str) for value in self.listed.values())
        value = f"IF(ISTEXT({cell}),{cell},{cell}*1)" if has_numbers else cell
        return f'=IF(IFERROR(TRIM({cell}),"")="",{self.blank},{self._match(value)})'

    def number_formula(self, cell: str, blank_words: list[str]) -> str:
        number = self._row(self.ranges)
        if len(self.ranges) > 1:
            number += f"+IFERROR(MATCH({cell}*1,{self._cells(grid.FROM, self.ranges[1:])},1),0)"
        if self.values:
            special = f"{self._row(self.values)}-1+MATCH({cell}*1,{self._cells(grid.VALUE, self.values)},0)"
            number = f"IFERROR({special},{number})"
        word = self._match(cell)
        if self.blanks:
            word = f'IF(ISNUMBER(FIND("|"&LOWER(TRIM({cell}))&"|","|{"|".join(blank_words)}|")),{self.blank},{word})'
        is_word = f'AND(ISTEXT({cell}),IFERROR({cell}*1&""<>{cell},TRUE))'
        return f'=IF(IFERROR(TRIM({cell}),"")="",{self.blank},IF({is_word},{word},{number}))'

    def group_formula(self, cells: list[str]) -> str:
        ones = [f"IFERROR({cell}*1,0)" for cell in cells]
        is_whole = f"AND({'+'.join(f'ABS({one})' for one in ones)}=1,MAX({','.join(ones)})=1)"
        offset = "".join(f"+{k}*{one}" for k, one in enumerate(ones) if k)
        return f"=IF({is_whole},{self._row(self.all)}{offset},0)"

    def own_rows(self, column: Column, bin_rows: Ints) -> Ints:
        """The row of each cell's own category, since the categories of one bin have a row each."""
        by_key = {category_key(value): k for k, value in self.listed.items()}
        own = np.array([*(by_key.get(key, 0) for key in column.categories.keys), 0])[column.categories.codes]
        return np.where(own > 0, own, bin_rows)

    def misses(self, column: Column, item: Characteristic, card_rows: Ints, blank_words: list[str]) -> Flags:
        """Where the formula would not give the right row, or not in every program and locale."""
        by_text = {_simple(v) if isinstance(v, str) else number_text(v): k for k, v in self.listed.items()}
        by_text |= dict.fromkeys(blank_words, self.blanks[0] if self.blanks else 0)
        spelled = set(self.listed.values())

        def found(text: str) -> int:
            is_sure = text in spelled or (
                _SIMPLE_CASE.fullmatch(text) and not re.search(r"\d[.,]\d|\|", text)
            )
            return by_text.get(_simple(text), 0) if is_sure else -1

        is_text = column.text_codes >= 0
        misses = is_text & (np.array([*map(found, column.texts), 0])[column.text_codes] != card_rows)
        if item.kind == "number":
            # Text that a formula takes for a number must be one that Python reads alike.
            misses = (misses | (is_text & ~np.isnan(column.numbers))) & ~_is_digits(column)
        else:
            misses |= ~is_text & np.isin(
                column.numbers, list(item.written_numbers.keys() - item.special_numbers.keys())
            )
        for mark in (*item.edges, *item.special_numbers):
            # Spreadsheets compare to 15 digits.
            misses |= (column.numbers != mark) & np.isclose(column.numbers, mark, rtol=1e-13, atol=0)
        return misses

    def _match(self, value: str) -> str:
        if not self.values:
            return "0"
        values = self._cells(grid.VALUE, self.values)
        return f"SUMPRODUCT(EXACT(LOWER(TRIM({values})),LOWER(TRIM({value})))*ROW({values}))"

    def _row(self, rows: list[int]) -> str:
        return f"ROW({self._cells(grid.POINTS, rows[:1])})"

    def _cells(self, header: str, rows: list[int]) -> str:
        return literal(self.on.cells(header, rows))


def _is_digits(column: Column) -> Flags:
    """Text that is the same whole number in every locale."""
    return np.array([*(bool(re.fullmatch("0|-?[1-9][0-9]{0,9}", text)) for text in column.texts), False])[
        column.text_codes
    ]


def _simple(text: str) -> str:
    """What LOWER(TRIM()) makes of it."""
    return re.sub(" +", " ", text).strip(" ").lower()
