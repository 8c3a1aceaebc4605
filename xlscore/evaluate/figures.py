"""What a set of decisions costs, and the baselines that it stands beside."""

import math
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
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


def figures(sample: Sample, decided: Ints) -> Figures:
    cost, accepted = sample.cost_of(decided), decided > 0
    return Figures(
        rows=len(sample),
        mean_cost=float(cost.mean()),
        standard_error=standard_error(cost),
        error_rate=float(np.mean(decided != sample.labels)),
        approval_rate=float(accepted.mean()),
        bad_rate=float(np.mean(~sample.is_good[accepted])) if accepted.any() else None,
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


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def is_within_noise(cost: Floats, other_cost: Floats) -> bool:
    """Whether two rules' costs on the same rows differ by at most two standard errors of their difference."""
    difference = cost - other_cost
    return bool(abs(difference.mean()) <= 2 * standard_error(difference))
