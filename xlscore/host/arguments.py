"""Reading the worksheet functions' plain arguments. An empty cell counts as an argument left out."""

import math
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError
from xlscore.host.ranges import CellRange
from xlscore.host.signatures import OUTPUTS
from xlscore.table.cells import Cell

_IS_BAD: dict[Cell, bool] = {1: True, 0: False, "bad": True, "good": False}


def text(value: Any, name: str) -> str | None:
    cell = _single(value, name)
    if cell is not None and not isinstance(cell, str):
        raise InputError(f"the argument {name} is not text. Put it in quotation marks.")
    return (cell or "").strip().lower() or None


def number(value: Any, name: str, default: float | None = None) -> float:
    cell = _single(value, name)
    return _number(default if cell is None else cell, name)


def outcomes(scores: Any, is_bad: Any, costs: Any) -> tuple[Floats, Flags, Floats]:
    """Each loan's score, whether it is good, and its cost. Loans with no score or no outcome are left out."""
    score, outcome, cost = _cells(scores), _cells(is_bad), _cells(costs)
    if all(cell is None for cell in cost):
        cost = [1.0]
    if len(cost) == 1:
        cost *= len(score)
    if not len(score) == len(outcome) == len(cost):
        raise InputError("scores, is_bad and costs differ in length. Give one of each for every loan.")
    loans = [loan for loan in zip(score, outcome, cost, strict=True) if None not in loan[:2]]
    if not loans:
        raise InputError("no loan has both a score and an outcome. Check the ranges.")
    return (
        np.array([_number(loan[0], "scores") for loan in loans]),
        ~np.array([_is_bad(loan[1]) for loan in loans]),
        np.array([_number(loan[2], "costs") for loan in loans]),
    )


def _cells(value: Any) -> list[Cell]:
    return [cell for row in CellRange.of(value).with_blanks() for cell in row]


def _single(value: Any, name: str) -> Cell:
    cells = _cells(value)
    if len(cells) != 1:
        raise InputError(f"the argument {name} has {len(cells)} cells. Give one.")
    return cells[0]


def _number(cell: Cell, name: str) -> float:
    if isinstance(cell, bool) or not isinstance(cell, int | float) or not math.isfinite(cell):
        raise InputError(f"the argument {name} has a cell that is not a number. Enter a number there.")
    return float(cell)


def _is_bad(cell: Cell) -> bool:
    key = cell.strip().lower() if isinstance(cell, str) else cell
    if key not in _IS_BAD:
        raise InputError(
            'is_bad has a cell that is not TRUE, FALSE, 1, 0, "bad" or "good". Enter one of these.'
        )
    return _IS_BAD[key]


def output_name(output: Any) -> str:
    name = text(output, "output") or "score"
    if name not in OUTPUTS:
        raise InputError(f'the argument output is "{name}". Enter one of: {", ".join(OUTPUTS)}.')
    return name
