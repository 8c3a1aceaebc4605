"""A card before and after its recalibration, on the loans that it was recalibrated on."""

from dataclasses import dataclass

import numpy as np

from xlscore.evaluate.figures import Figures
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.renewal.calibration import Odds
from xlscore.model.scorecard import Scorecard


@dataclass(frozen=True, eq=False)
class Recalibration:
    old: Scorecard
    new: Scorecard
    odds: Odds
    before: HeldOut
    after: HeldOut
    held_out: Figures
    """Of the new cut-off, where each fold of the loans is decided by a recalibration on the others."""
    is_booked: bool
    is_training: bool
    """Whether the points were learned from some of these loans."""

    @property
    def odds_factor(self) -> float | None:
        """How many times greater the odds of default now are, for the average loan."""
        if self.before.pd is None or self.after.pd is None:
            return None
        old, new = (np.clip(pd, 1e-12, 1 - 1e-12) for pd in (self.before.pd, self.after.pd))
        return float(np.exp(self.after.sample.mean(np.log(new / (1 - new)) - np.log(old / (1 - old)))))
