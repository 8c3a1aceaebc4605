"""The worksheet functions. Each argument is a `CellRange`, rows, one value, or None where it was left out.

They return rows of plain values, or raise `XlscoreError`, which the add-in's VBA turns into #VALUE!.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from xlscore.errors import InputError, XlscoreError
from xlscore.evaluate.bounds import vc_bound
from xlscore.host.applicants import Applicants, output_columns
from xlscore.host.arguments import number, outcomes, output_name, text
from xlscore.host.ranges import CellRange
from xlscore.host.transpose import collector_paused
from xlscore.model.scorecard import Scorecard
from xlscore.options import resolve
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card
from xlscore.report.layout.sheet import BulkColumn
from xlscore.settings.setup_sheet import read_settings
from xlscore.table.book import MARK
from xlscore.table.cells import Cell
from xlscore.table.grid import read_grid
from xlscore.table.table import Table
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.workflow.fit import fit_model

Spill = list[list[Any]]
T = TypeVar("T")

_LONGEST_TEXT = 255
"""VBA cannot hand Excel longer text in an array."""
_REMEMBERED = 32
_CONTINUED = "+"
_WITH_RULES = ("decision", "reasons", "flags")
"""The other outputs do not need the columns that only the policy's rules read."""
_PROBLEM = "xlscore: "
_SETTINGS = "[settings]"
_fits: dict[bytes, Scorecard] = {}
_cards: dict[bytes, Scorecard] = {}


def COSTSCORE(applicants: Any, card: Any, output: Any = None, headers: Any = None) -> Spill:
    """One row for each applicant, and none for the header. An empty row gives an empty result."""
    wanted = output_name(output)
    try:
        model = card_in(CellRange.of(card))
        if wanted not in _WITH_RULES:
            model = replace(model, policy=replace(model.policy, rules=()))
        given = Applicants.of(CellRange.of(applicants), CellRange.of(headers))
        table = given.table(model)
        if wanted == "score":
            columns = [BulkColumn(model.score(table))]
        else:
            columns = list(output_columns(model.apply(table), wanted).values())
    except XlscoreError as error:
        if wanted == "flags":
            return _reason(error)
        raise
    result = np.full((len(given.rows), len(columns)), "", dtype=object)
    for j, column in enumerate(columns):
        words = np.array([*(_start(word) for word in column.texts), ""], dtype=object)
        result[table.row_numbers - given.top, j] = (
            column.numbers if column.text_codes is None else words[column.text_codes]
        )
    with collector_paused():
        return result.tolist()


def COSTSCORE_FIT(table: Any, method: Any = None, settings: Any = None) -> Spill:
    """The card's range, or one cell that says why there is none."""
    try:
        card = fitted_card(CellRange.of(table), text(method, "method"), CellRange.of(settings))
    except XlscoreError as error:
        return _reason(error)
    return _with_short_texts([["" if cell is None else cell for cell in row] for row in card_grid(card)])


def COSTSCORE_CUTOFF(scores: Any, is_bad: Any, costs: Any = None) -> Spill:
    return [[best_cutoff(*outcomes(scores, is_bad, costs))]]


def COSTSCORE_RISK(scores: Any, is_bad: Any, cutoff: Any, costs: Any = None) -> Spill:
    score, is_good, cost = outcomes(scores, is_bad, costs)
    is_wrong = (score > number(cutoff, "cutoff")) != is_good
    return [[float(np.mean(cost * is_wrong))]]


def COSTSCORE_VCBOUND(rows: Any, dimension: Any, error_rate: Any = None, confidence: Any = None) -> Spill:
    count, size = number(rows, "rows"), number(dimension, "dimension")
    rate = number(error_rate, "error_rate", 0.0)
    level = number(confidence, "confidence", resolve({}).confidence)
    if not (count >= 1 and size >= 1 and 0 <= rate <= 1 and 0 < level < 1):
        raise InputError("enter at least 1 for rows and dimension, and shares between 0 and 1 for the rest.")
    return [[vc_bound(count, size, rate, level)]]


def card_in(block: CellRange) -> Scorecard:
    """Remembered, since a formula that is filled down passes the same card in every row."""
    first = block.rows[0][0]
    if isinstance(first, str) and first.startswith(_PROBLEM):
        raise InputError(first.removeprefix(_PROBLEM))
    return _remembered(
        _cards,
        block.rows,
        lambda: read_card(_with_whole_texts(block.with_blanks()), block.sheet, block.top, block.left),
    )


def fitted_card(table: CellRange, method: str | None, settings: CellRange) -> Scorecard:
    def fit() -> Scorecard:
        given = read_settings(settings.rows, settings.sheet, settings.top, settings.left)
        if not given and len(settings.rows[0]) < 2 and any(any(row) for row in settings.rows):
            raise InputError("the settings need two columns: options, and their values.", settings.place())
        if resolve({"method": method}, given).method == "dipol":
            raise InputError("DIPOL makes no card. Use its button, or another method.")
        if given.get("rejects") is not None:
            raise InputError(
                "a function sees only its arguments, so it takes no rejects. Use the Fit button."
            )
        model, _ = fit_model(_ArgumentsBook(table, settings), {"method": method, "sheet": table.sheet})
        assert isinstance(model, Scorecard)
        return model

    return _remembered(_fits, (table.rows, method, settings.rows), fit)


@dataclass(frozen=True)
class _ArgumentsBook:
    """A table and settings, as a workbook with a Setup sheet."""

    loans: CellRange
    settings: CellRange
    name: str = "COSTSCORE_FIT"

    def sheet_names(self) -> Sequence[str]:
        return [self.loans.sheet, _SETTINGS]

    def defined_names(self) -> Mapping[str, str]:
        return {f"{MARK}setup": f"'{_SETTINGS}'!$A$1"}

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        return (self.settings if sheet == _SETTINGS else self.loans).with_blanks()

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        loans = self.loans
        return read_grid(sheet, loans.with_blanks(), top=loans.top, left=loans.left, decimal=decimal)


def _remembered(memory: dict[bytes, T], content: object, make: Callable[[], T]) -> T:
    """``make()``, unless it was lately called for the same content."""
    key = hashlib.blake2b(ascii(content).encode()).digest()
    memory[key] = memory.pop(key) if key in memory else make()
    if len(memory) > _REMEMBERED:
        del memory[next(iter(memory))]
    return memory[key]


def _reason(error: XlscoreError) -> Spill:
    return [[_start(f"{_PROBLEM}{error}")]]


def _start(text: str) -> str:
    """As much as fits, in Excel's own units."""
    return text.encode("utf-16-le", "ignore")[: 2 * _LONGEST_TEXT].decode("utf-16-le", "ignore")


def _with_short_texts(grid: Spill) -> Spill:
    """What does not fit in a cell goes on in a further column, after a bar that keeps it text."""
    for column, header in enumerate(grid[0]):  # It also visits the columns that are added.
        texts = {i: cell for i, row in enumerate(grid) if isinstance(cell := row[column], str)}
        if long := {i: cell for i, cell in texts.items() if _start(cell) != cell}:
            for i, row in enumerate(grid):
                if i in long:
                    row[column] = _start(long[i])
                row.append(f"|{long[i][len(row[column]) :]}" if i in long else "")
            grid[0][-1] = header + _CONTINUED
    return grid


def _with_whole_texts(grid: Spill) -> Spill:
    headers = grid[0]
    for column, header in reversed(list(enumerate(headers))):
        earlier = str(header).removesuffix(_CONTINUED)
        if earlier != header and earlier in headers:
            for row in grid[1:]:
                if row[column]:
                    row[headers.index(earlier)] = f"{row[headers.index(earlier)]}{str(row[column])[1:]}"
    return grid
