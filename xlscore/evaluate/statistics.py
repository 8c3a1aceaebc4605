"""The figures that a validator asks for on each characteristic."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlscore.evaluate.omission import Omission, Omissions
from xlscore.evaluate.regression import Coefficient, Regression, evidence_of, regress
from xlscore.sample.sample import Sample

HIGH_INFLATION = 5.0
HIGH_CORRELATION = 0.7
SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class CharacteristicStatistics:
    name: str
    coefficient: Coefficient | None
    vif: float | None
    correlations: dict[str, float | None]
    without: Omission

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a validator would query."""
        found, coefficient = [], self.coefficient
        if coefficient is None:
            found.append("no coefficient: it is constant, repeats others, or separates good from bad")
        elif coefficient.p_value > SIGNIFICANCE:
            found.append(f"not significant at {SIGNIFICANCE:.0%}")
        elif coefficient.value < 0:
            found.append("beside the others its evidence is reversed")
        if self.vif is not None and self.vif > HIGH_INFLATION:
            found.append(f"VIF over {HIGH_INFLATION:g}")
        return tuple(found)

    def to_json(self) -> dict[str, Any]:
        coefficient, without = self.coefficient, self.without
        return {
            "name": self.name,
            "coefficient": coefficient and coefficient.value,
            "standard_error": coefficient and coefficient.standard_error,
            "p_value": coefficient and coefficient.p_value,
            "vif": self.vif,
            "gini_without": without.gini,
            "cost_without": without.mean_cost,
            "extra_cost": without.extra_cost,
            "extra_cost_error": without.extra_cost_error,
            "folds": without.folds,
            "correlations": self.correlations,
            "cautions": list(self.cautions),
        }


@dataclass(frozen=True, eq=False)
class Statistics:
    characteristics: tuple[CharacteristicStatistics, ...]
    regression: Regression
    loans: int
    """In the regression."""
    candidates: int
    """How many columns the card's characteristics were chosen from."""

    @property
    def optimism(self) -> str:
        """Why the p-values are too small, in words."""
        count, offered = len(self.characteristics), self.candidates
        chosen = (
            f", and these {count:,} characteristics were chosen from {offered:,}" if offered > count else ""
        )
        return (
            f"The p-values are optimistic. The bins and their weights of evidence come from the same loans{chosen}, "
            "which the test does not allow for. That matters most for a weak characteristic with many bins. A large "
            "p-value is a finding, but a small one is no proof: for that, see the held-out figures without it."
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [item.to_json() for item in self.characteristics]


def statistics_of(omissions: Omissions, training: Sample) -> Statistics:
    """The regression is on the ``training`` loans, and the figures without each characteristic are held out."""
    names = [section.name for section in omissions.card.sections]
    is_same = training.table is omissions.held_out.sample.table
    bins = omissions.bins if is_same else omissions.card.bins(training.table)
    regression = regress(training, evidence_of(omissions.card, bins))
    correlations = [
        {name: None if np.isnan(value) else value for name, value in zip(names, row, strict=True)}
        for row in regression.correlations.tolist()
    ]
    columns = zip(names, regression.coefficients, regression.inflation, correlations, omissions, strict=True)
    characteristics = tuple(CharacteristicStatistics(*each) for each in columns)
    return Statistics(characteristics, regression, training.loans(), len(training.predictors))
