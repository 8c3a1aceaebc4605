"""A characteristic's points as a staircase: any steps of no negative height keep its bins in their order."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.training.bins.classing import Classing, Groups, membership
from xlscore.training.bins.coarse import Merging
from xlscore.training.bins.order import strict_order
from xlscore.training.strict.full import FullModel
from xlscore.training.tuning import MOST_LIFT


@dataclass(frozen=True, eq=False)
class Staircase:
    groups: Groups
    coarse: Classing
    steps: Floats
    """Coarse bins × steps, with a 1 for each step that a bin stands on."""

    @property
    def fine_steps(self) -> Floats:
        return membership(self.groups) @ self.steps


class Stairs:
    """Makes the staircases of the characteristic ``j``, from the weights that are wanted for all fine bins."""

    def __init__(self, full: FullModel, j: int, wanted: Floats, deal: Floats | None = None) -> None:
        places, self.fine = full.places([j]), full.design.classings[j]
        self.wanted, self.mass = wanted[places], full.mass[places] + 1e-9
        if not self.fine.has_trend:
            line = self.fine.line
            self.wanted[line] = np.average(self.wanted[line], weights=self.mass[line])
        self.merging = Merging(
            self.fine, self.wanted, full.mass[places], None if deal is None else deal[places]
        )

    def over(self, groups: Groups, is_wary: bool = False) -> Staircase:
        """On these coarse bins. `strict_order` explains ``is_wary``."""
        members, coarse = membership(groups), self.fine.merged(groups, self.merging.trend)
        weight = self.mass @ members
        means = (self.mass * self.wanted) @ members / weight
        order = strict_order(coarse, means, weight, is_wary)
        levels = order.pooled(means, weight)[0][0].round(9)
        heights = np.unique(levels)[1:] if self.fine.support else np.empty(0)
        steps = (levels[:, None] >= heights).astype(np.float64)
        blank = order.blank
        if blank is not None and order.answers:
            # A blank that stands on the top step would raise it, and with it an answer that is far riskier.
            on_top = weight[levels == levels[blank]].sum()
            if (means[blank] - levels[blank]) * weight[blank] / on_top > MOST_LIFT:
                steps[blank] = np.average(steps[order.answers], axis=0, weights=coarse.size[order.answers])
        return Staircase(groups, coarse, steps)
