"""Roll rates: where the accounts in each state of arrears are a month later, and from which state few come back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlscore.arrays import Floats
from xlscore.options import values
from xlscore.sample import names
from xlscore.sample.expression import Among, Compare, Condition, IsBlank, Name, Number
from xlscore.sample.history import History
from xlscore.sample.outcome import MOST_STATUSES
from xlscore.sample.outcome_column import counts_of
from xlscore.table.table import Column

_DAYS, _MONTHS = (1, 30, 60, 90, 120), (1, 2, 3, 4, 5, 6)
_MOST_NUMBERS = 12
_LEAST_MOVES = 10
_LATE = names.vocabulary("late arrears delinquent overdue grace due collections")
_LOST = names.vocabulary("off chargeoff chargedoff writeoff wo loss")


@dataclass(frozen=True)
class State:
    name: str
    test: Condition
    """It holds in this state, and may hold in a worse one too."""
    depth: float
    """How far in arrears it is. 0 for an account that is up to date or closed."""


def states_of(column: Column) -> list[State]:
    """From the best to the worst. None where the column holds neither statuses nor days or months overdue."""
    statuses = list(counts_of(column))
    if column.kind == "number" and not column.texts and len(statuses) > _MOST_NUMBERS:
        most = np.nanmax(column.numbers)
        if (column.numbers % 1 > 0).any() or most > 10_000:
            return []
        edges = _DAYS if most > 60 else _MONTHS
        labels = [f"{a} to {b - 1}" if b > a + 1 else str(a) for a, b in pairwise(edges)] + [
            f"{edges[-1]} or more"
        ]
        late = (
            State(label, Compare(">=", Name(column.name), Number(edge)), edge)
            for label, edge in zip(labels, edges, strict=True)
        )
        return [State("0", IsBlank(column.name, True), 0), *late]
    if len(statuses) > MOST_STATUSES:
        return []
    depths = {status: _depth(status) for status in statuses}
    least = min(depths.values(), default=0)  # Where the codes begin at 1, that is up to date.
    states = [State(s, Among(column.name, (s,)), 0 if depths[s] == least else depths[s]) for s in statuses]
    return sorted(states, key=lambda state: state.depth)


def _depth(status: str) -> float:
    """By the first number in it, as in 30-59 or DPD90, or else by its words."""
    words = set(names.plain_words(status))
    if number := re.search(r"(?:^-)?\d+", status):
        return max(float(number[0]), 0)
    if names.verdict(status) == "bad" or words & _LOST:
        return 2e6 if words & _LOST else 1e6
    return 0.5 if words & _LATE else 0


@dataclass(frozen=True)
class Definition:
    """Of bad, as the options would give it."""

    column: str
    bad: tuple[str, ...]
    bad_if: str
    reason: str

    def __str__(self) -> str:
        return self.bad_if or f"{self.column} is {' or '.join(self.bad)}"

    @property
    def options(self) -> dict[str, str]:
        return (
            {"bad_if": self.bad_if} if self.bad_if else {"label": self.column, "bad": values.joined(self.bad)}
        )


@dataclass(frozen=True, eq=False)
class RollRates:
    column: str
    states: Sequence[State]
    counts: Floats
    """From the row's state to the column's, over all pairs of months that follow each other."""

    @property
    def rates(self) -> Floats:
        """NaN for a state that no month follows."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return self.counts / np.where(totals > 0, totals, np.nan)

    def by_name(self, figures: Floats) -> dict[str, dict[str, float]]:
        names = [state.name for state in self.states]
        rows = zip(names, figures.tolist(), self.counts.sum(axis=1), strict=True)
        return {name: dict(zip(names, row, strict=True)) for name, row, total in rows if total}

    def worsening(self) -> Floats:
        """Of the accounts that leave each state of arrears, the share that gets worse. NaN where few do."""
        depths = np.array([state.depth for state in self.states])
        worse, better = (
            (self.counts * sign(depths, depths[:, None])).sum(axis=1) for sign in (np.greater, np.less)
        )
        is_told = (depths > 0) & (depths < depths.max()) & (worse + better >= _LEAST_MOVES)
        return worse / np.where(is_told, worse + better, np.nan)

    def definition(self) -> Definition | None:
        """The point of no return: the first state that more accounts leave for a worse one than for a better.

        The same must hold for the next state, or they would only recover a month later.
        """
        late = [k for k, state in enumerate(self.states) if state.depth > 0]
        if not late:
            return None
        worsening = self.worsening()
        first = next((k for k in late if worsening[k] >= 0.5 and not worsening[k + 1] < 0.5), None)
        if first is None:
            first = next((k for k in late if self.states[k].depth >= 90), late[-1])
            reason = "most accounts that leave an earlier state of arrears recover"
            if np.isnan(worsening).all():
                reason = "the history shows too few moves between states of arrears to draw the line earlier"
        else:
            reason = (
                f'{worsening[first]:.0%} of the accounts that leave "{self.states[first].name}" get worse'
            )
            if first - 1 in late and not np.isnan(worsening[first - 1]):
                reason += f', against {worsening[first - 1]:.0%} from "{self.states[first - 1].name}"'
        state = self.states[first]
        if isinstance(state.test, Compare):
            return Definition(
                self.column, (), f"[{self.column.replace(']', ']]')}] >= {state.depth:g}", reason
            )
        return Definition(
            self.column, tuple(s.name for s in self.states if s.depth >= state.depth), "", reason
        )


def roll_rates(column: str, states: Sequence[State], history: History, weight: Floats) -> RollRates:
    """``history`` was reduced by the tests of these states, and each of its accounts has a ``weight``."""
    size = len(states) + 2
    counts = np.zeros(size * size)
    for month in range(history.states.shape[1] - 1):
        moves = history.states[:, month].astype(np.intp) * size + history.states[:, month + 1]
        counts += np.bincount(moves, weight, size * size)
    return RollRates(column, states, counts.reshape(size, size)[2:, 2:])
