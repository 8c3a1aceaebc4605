"""A characteristic's points as a staircase: any steps of no negative height keep its bins in their order."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.training.bins.classing import Classing, Groups, membership
from xlscore.training.bins.coarse import coarse_groups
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


def staircase(
    full: FullModel,
    j: int,
    wanted: Floats,
    deal: Floats | None,
    charge: float,
    most: int,
    is_wary: bool = False,
) -> Staircase:
    """For the characteristic ``j``, from the weights that are wanted for all fine bins.

    `coarse_groups` explains ``deal``, ``charge`` and ``most``, and `strict_order` explains ``is_wary``.
    """
    places, fine = full.places([j]), full.design.classings[j]
    wanted, mass = wanted[places], full.mass[places]
    if not fine.has_trend:
        wanted[fine.line] = np.average(wanted[fine.line], weights=mass[fine.line] + 1e-9)
    groups, trend = coarse_groups(fine, wanted, mass, charge, most, None if deal is None else deal[places])
    members, coarse = membership(groups), fine.merged(groups, trend)
    weight = (mass + 1e-9) @ members
    means = ((mass + 1e-9) * wanted) @ members / weight
    order = strict_order(coarse, means, weight, is_wary)
    levels = order.pooled(means, weight)[0][0].round(9)
    heights = np.unique(levels)[1:] if fine.support else np.empty(0)
    steps = (levels[:, None] >= heights).astype(np.float64)
    if (blank := order.blank) is not None and order.answers:
        # A blank that stands on the top step would raise it, and with it an answer that is far riskier.
        on_top = weight[levels == levels[blank]].sum()
        if (means[blank] - levels[blank]) * weight[blank] / on_top > MOST_LIFT:
            steps[blank] = np.average(steps[order.answers], axis=0, weights=coarse.size[order.answers])
    return Staircase(groups, coarse, steps)
