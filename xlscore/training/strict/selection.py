"""Which characteristics get risk points, and why each of the others does not.

The aim is the few characteristics that come nearest to the full model's log-odds. Each enters as a staircase that
keeps the card's rules, and the heights h ≥ 0 of the steps minimise

    (w − S·h)ᵀ · G · (w − S·h),

where w is the full model's weights, G its Gram matrix, and S the steps. Backward elimination then removes, one at a
time, the characteristic whose loss the others can best make up for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.training import tuning
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.order import agreement
from xlscore.training.strict.full import FullModel, block_diagonal
from xlscore.training.strict.steps import Stairs

BY_CHANCE = "its bad rates differ no more than chance would make them, among this many columns"
ADDS_LITTLE = "it adds too little to the characteristics on the card"
OPPOSES = "beside the others, its points would oppose its own bad rates"


@dataclass(frozen=True)
class Selection:
    chosen: list[int]
    left_out: dict[str, str]


def choose(full: FullModel, deal: Sequence[int], most: int, most_bins: int) -> Selection:
    """At most ``most`` characteristics, among them those that the analyst keeps and those that have ``deal`` points."""
    classings = full.design.classings
    fixed = {*deal, *(j for j, classing in enumerate(classings) if classing.predictor.is_kept)}
    importance = _importance(full)
    chosen, crowded_out = _without_repeats(full, fixed, importance), set()
    problem = _LeastSquares(full, chosen, most_bins)
    least = max(tuning.LEAST_CHI, tuning.LEAST_CHI_SHARE * full.chi_squared)
    while len(chosen) > 1 and set(chosen) - fixed:
        # Of two that add the same, the one with more bins goes: rounding errors must not decide.
        added = {
            j: round(chi * classings[j].support, 6) - 1e-9 * len(classings[j].size)
            for j, chi in problem.added_by_each(chosen).items()
            if j not in fixed
        }
        weakest = min(added, key=added.__getitem__)
        if added[weakest] >= least:
            if len(chosen) <= most:
                break
            weakest = min(added, key=lambda j: added[j] * importance[j] ** tuning.IMPORTANCE_POWER)
            crowded_out.add(weakest)
        chosen.remove(weakest)

    left_out = {}
    for j in (j for j in range(len(classings)) if j not in chosen):
        twins = [k for k in chosen if full.repeats[j, k]]
        if twins:
            why = f'it repeats "{classings[twins[0]].name}"'
        elif j in crowded_out:
            why = f"the card has its {most} characteristics, and each of them adds more"
        else:
            why = why_not(classings[j], is_opposed=_is_opposed(full, j))
        left_out[classings[j].name] = why
    return Selection(chosen, left_out)


def why_not(classing: Classing, is_opposed: bool = False) -> str:
    """For a characteristic that would add nothing."""
    if np.sort(classing.shares.min(axis=0))[:-1].sum() < tuning.LEAST_SHARE:
        return f"under {tuning.LEAST_SHARE:.0%} of the accounts differ from the rest in it"
    if not classing.support:
        return BY_CHANCE
    if classing.predictor.is_age and classing.fits["none"] > 2 * classing.fits[classing.own_trend]:
        return "it would give older applicants fewer points, which Regulation B does not allow"
    if classing.has_safe_blanks and not classing.predictor.blank:
        return "it tells mainly that a few blanks are safe, and a rare blank earns no prize"
    return OPPOSES if is_opposed else ADDS_LITTLE


def _importance(full: FullModel) -> Floats:
    """Pratt's measure, as a share of the largest: a characteristic's weights times its covariance with the score."""
    weights = full.odds.plane.weights
    parts = np.array([part.sum() for part in full.design.split(weights * (full.gram @ weights))])
    return np.maximum(parts, 0) / max(parts.max(), 1e-9) + 1e-3


def _without_repeats(full: FullModel, fixed: set[int], importance: Floats) -> list[int]:
    """Of characteristics that repeat each other, only the most important; of equals, the one with fewest bins."""
    chosen, bins = sorted(fixed), np.diff(full.design.codes.starts)
    for j in np.lexsort([bins, -importance.round(6)]).tolist():
        if j not in fixed and not full.repeats[j, chosen].any():
            chosen.append(j)
    return sorted(chosen)


def _is_opposed(full: FullModel, j: int) -> bool:
    """Whether the full model gives it an effect of some size, and against its own bad rates."""
    places = full.places([j])
    weights = full.odds.plane.weights[places]
    chi_squared = weights @ full.gram[np.ix_(places, places)] @ weights
    return bool(chi_squared >= 1 and agreement(full.design.classings[j], weights) < 0)


def _target_log_odds(full: FullModel) -> Floats:
    """The log-odds that each characteristic's bins are cut to while the choice is made.

    Mostly the full model's weights. A share of the marginal effect is added, because a characteristic that survives
    selection takes over the signal of the correlated ones that do not.
    """
    weights = full.odds.plane.weights
    marginal_effect = full.gram @ weights / (full.mass + 1e-9)
    return weights + tuning.MARGINAL_SHARE * marginal_effect


class _LeastSquares:
    """The problem in this module's docstring, for any subset of the characteristics."""

    def __init__(self, full: FullModel, candidates: Sequence[int], most_bins: int) -> None:
        # Finer bins than the card will have, so that their edges decide little here.
        target, charge = _target_log_odds(full), tuning.BIN_CHI_SHARE * full.chi_squared / 4
        makers = (Stairs(full, j, target) for j in candidates)
        stairs = [x.over(x.merging.groups(charge, most_bins)).fine_steps for x in makers]
        steps, places = block_diagonal(stairs), full.places(candidates)
        pull = steps.T @ full.gram[places]
        self.square = pull[:, places] @ steps + tuning.STEP_RIDGE * np.eye(len(pull))
        self.linear = pull @ full.odds.plane.weights
        self.owner = np.repeat(candidates, [own.shape[1] for own in stairs])
        self.heights = np.ones(len(pull))

    def added_by_each(self, chosen: Sequence[int]) -> dict[int, float]:
        """The χ² that would be lost without each one: the Wald statistic of its steps."""
        used = np.flatnonzero(np.isin(self.owner, chosen))
        square, guess = self.square[np.ix_(used, used)], self.heights[used] > 0
        self.heights[used] = nonnegative_minimum(square, self.linear[used], guess)
        used = used[self.heights[used] > 0]
        covariance = np.linalg.inv(self.square[np.ix_(used, used)])
        added = dict.fromkeys(chosen, 0.0)
        for j in np.unique(self.owner[used]).tolist():
            own = np.flatnonzero(self.owner[used] == j)
            heights = self.heights[used[own]]
            added[j] = float(heights @ np.linalg.solve(covariance[np.ix_(own, own)], heights))
        return added
