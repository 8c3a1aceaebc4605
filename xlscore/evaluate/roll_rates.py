"""Roll rates: where the accounts in each state of arrears are a month later, and from which state few come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlscore.arrays import Floats
from xlscore.options import values
from xlscore.sample.language.expression import Among, Compare, Condition, IsBlank, Junction, Name, Number
from xlscore.sample.outcome import MOST_STATUSES
from xlscore.sample.outcome_column import counts_of
from xlscore.sample.timing.history import History, arrears_in
from xlscore.table.table import Column

_DAYS, _MONTHS = (1, 30, 60, 90, 120), (1, 2, 3, 4, 5, 6)
_MOST_NUMBERS = 12
_LEAST_MOVES = 10


@dataclass(frozen=True)
class State:
    name: str
    test: Condition
    """It holds in this state, and may hold in a worse one too."""
    depth: float
    """How far in arrears it is. 0 for an account that is up to date or closed."""


def states_of(column: Column) -> list[State]:
    """From the best to the worst. None where the column holds neither statuses nor days or months overdue."""
    statuses, name = list(counts_of(column)), column.name
    is_numeric = column.kind == "number" and not np.isnan(column.numbers[~column.is_blank]).any()
    # Where most cells are blank and none is 0, a blank says that nothing is overdue.
    is_blank_zero = is_numeric and np.nanmin(column.numbers) > 0 and column.is_blank.mean() > 0.5
    is_filled = IsBlank(name, True)
    current = State("0", Junction("or", (is_filled, IsBlank(name))) if is_blank_zero else is_filled, 0)
    if is_numeric and len(statuses) > _MOST_NUMBERS:
        return [current, *bands] if (bands := _bands(column)) else []
    if len(statuses) > MOST_STATUSES:
        return []
    depths = {status: arrears_in(status) for status in statuses}
    # Where the codes begin at 1, that is up to date.
    least = 0 if is_blank_zero else min(depths.values(), default=0)
    states = [State(s, Among(name, (s,)), 0 if depths[s] == least else depths[s]) for s in statuses]
    return [current] * int(is_blank_zero) + sorted(states, key=lambda state: state.depth)


def _bands(column: Column) -> list[State]:
    """Of days or of months overdue. None for amounts."""
    most = np.nanmax(column.numbers)
    if (column.numbers % 1 > 0).any() or most > 10_000:
        return []
    edges = _DAYS if most > 60 else _MONTHS
    labels = [f"{a} to {b - 1}" if b > a + 1 else str(a) for a, b in pairwise(edges)]
    return [
        State(label, Compare(">=", Name(column.name), Number(edge)), edge)
        for label, edge in zip([*labels, f"{edges[-1]} or more"], edges, strict=True)
    ]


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
        # A limit also holds for a longer delay than this history has.
        is_counted = len(self.states) > 2 and all(each.name.lstrip("-").isdigit() for each in self.states)
        if isinstance(state.test, Compare) or is_counted:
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
