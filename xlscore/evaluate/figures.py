"""What a set of decisions costs, and the baselines that it stands beside."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Ints
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample


@dataclass(frozen=True)
class Figures:
    rows: int
    mean_cost: float
    """Cost of the wrong decisions, per applicant (Geibel and Wysotzki, equation 5)."""
    standard_error: float
    error_rate: float
    approval_rate: float
    bad_rate: float | None
    """Among the accepted, if there are any."""


def figures(rows: Rows, decided: Ints) -> Figures:
    cost, accepted = rows.cost_of(decided), decided > 0
    return Figures(
        rows=rows.loans(),
        mean_cost=rows.mean(cost),
        standard_error=rows.standard_error(cost),
        error_rate=rows.mean(decided != rows.labels),
        approval_rate=rows.mean(accepted),
        bad_rate=rows.mean(~rows.is_good, accepted) if rows.total(accepted) else None,
    )


def baseline_decisions(sample: Sample) -> dict[str, Ints]:
    """The rules that decide the same for everyone."""
    if sample.outcome.is_binary:
        rules = {"Accept all": 1, "Reject all": 0}
    else:
        rules = {f"Always {name}": label for label, name in enumerate(sample.outcome.classes)}
    return {name: np.full(len(sample), label, dtype=np.int8) for name, label in rules.items()}


def baselines(sample: Sample) -> dict[str, Figures]:
    return {name: figures(sample, decided) for name, decided in baseline_decisions(sample).items()}


def savings(mean_cost: float, beside: dict[str, Figures]) -> float | None:
    """The share saved of what the better baseline costs."""
    cheapest = min(baseline.mean_cost for baseline in beside.values())
    return 1 - mean_cost / cheapest if cheapest > 0 else None


def excess(rows: Rows, decided: Ints, other: Ints) -> float:
    """What one rule costs more than another; 0 within noise, which is two standard errors of the difference."""
    difference = rows.cost_of(decided) - rows.cost_of(other)
    mean = rows.mean(difference)
    return mean if abs(mean) > 2 * rows.standard_error(difference) else 0.0
