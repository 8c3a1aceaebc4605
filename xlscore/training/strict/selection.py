"""Which characteristics go on the card, and why each of the others does not."""

import numpy as np

from xlscore.arrays import Floats
from xlscore.learn.nonnegative import nonnegative_minimum
from xlscore.training import tuning
from xlscore.training.bins.classing import Classing
from xlscore.training.bins.order import agreement
from xlscore.training.strict.full import FullModel, block_diagonal
from xlscore.training.strict.steps import staircase

ADDS_LITTLE = "it adds too little to the characteristics on the card"
OPPOSES = "beside the others, its points would oppose its own bad rates"
LATE_REPEATS = 8
"""Of two that repeat each other, one goes only when the card is this near its length, and their worth is clear."""


def choose_deal(full: FullModel, most: int) -> tuple[list[int], Floats]:
    """The few characteristics that set the gain against the loss, by forward selection, and their weights."""
    wanted = full.deal.weights
    total, least = (
        float(wanted @ full.gram @ wanted),
        max(tuning.LEAST_DEAL_CHI_SHARE * full.chi_squared, 1e-6),
    )
    chosen: list[int] = []
    weights, kept = np.zeros(len(wanted)), 0.0
    while len(chosen) < min(most, tuning.MOST_DEAL_CHARACTERISTICS) and total - kept > least:
        missed = full.design.split((full.gram @ (wanted - weights)) ** 2 / (full.mass + 1e-9))
        taken = {*chosen, *np.flatnonzero(full.repeats[chosen].any(axis=0)).tolist()}
        likely = [j for j in np.argsort([-part.sum() for part in missed]).tolist() if j not in taken]
        tried = {j: full.nearest(wanted, [*chosen, j]) for j in likely[: tuning.DEAL_SHORTLIST]}
        best = max(tried, key=lambda j: tried[j][1], default=None)
        if best is None or tried[best][1] - kept < max(least, tuning.LEAST_DEAL_SHARE * kept):
            break
        chosen.append(best)
        weights, kept = tried[best]
    return chosen, weights


def choose(full: FullModel, deal: list[int], most: int, most_bins: int) -> tuple[list[int], dict[str, str]]:
    """Backward elimination: the one whose loss the others can best make up for goes first."""
    classings, wanted, repeats = full.design.classings, full.odds.plane.weights, full.repeats
    pull = full.gram @ wanted
    # Any of them may come to stand in for others, so its bins also follow what it tells alone.
    either = wanted + 0.3 * pull / (full.mass + 1e-9)
    charge = tuning.BIN_CHI_SHARE * full.chi_squared / 4
    stairs = [staircase(full, j, either, None, charge, most_bins).fine_steps for j in range(len(classings))]
    owner, steps = np.repeat(range(len(stairs)), [x.shape[1] for x in stairs]), block_diagonal(stairs)
    square, linear = steps.T @ full.gram @ steps + tuning.STEP_RIDGE * np.eye(len(owner)), steps.T @ pull
    least = max(tuning.LEAST_CHI, tuning.LEAST_CHI_SHARE * full.chi_squared)
    chosen, heights = list(range(len(classings))), np.ones(len(owner))
    crowded_out = set()
    while len(chosen) > 1 and (
        free := [j for j in chosen if j not in deal and not classings[j].predictor.is_kept]
    ):
        used = np.flatnonzero(np.isin(owner, chosen))
        heights[used] = nonnegative_minimum(square[np.ix_(used, used)], linear[used], heights[used] > 0)
        used = used[heights[used] > 0]
        inverse = np.linalg.inv(square[np.ix_(used, used)])
        worth = dict.fromkeys(free, 0.0)
        for j in free:
            if len(own := np.flatnonzero(owner[used] == j)):
                steps_up = heights[used[own]]
                worth[j] = float(steps_up @ np.linalg.solve(inverse[np.ix_(own, own)], steps_up))
            if not classings[j].reliability:
                worth[j] -= tuning.DOUBT * full.chi_squared
        twins = [j for j in free if repeats[j, chosen].any()] if len(chosen) <= most + LATE_REPEATS else []
        weakest = min(twins or free, key=worth.__getitem__)
        if not twins and worth[weakest] >= least:
            if len(chosen) <= most:
                break
            crowded_out.add(weakest)
        chosen.remove(weakest)

    why = {}
    for j in set(range(len(classings))) - set(chosen):
        if twin := [k for k in chosen if repeats[j, k]]:
            why[classings[j].name] = f'it repeats "{classings[twin[0]].name}"'
        elif j in crowded_out:
            why[classings[j].name] = f"the card has its {most} characteristics, and each of them adds more"
        else:
            why[classings[j].name] = why_not(
                classings[j], wanted[full.places([j])], full.mass[full.places([j])]
            )
    return chosen, why


def why_not(classing: Classing, wanted: Floats | None = None, mass: Floats | None = None) -> str:
    """For one that would add nothing. ``wanted`` is its weights in the full model, if it was there."""
    if np.sort(classing.shares.min(axis=0))[:-1].sum() < tuning.LEAST_SHARE:
        return f"under {tuning.LEAST_SHARE:.0%} of the accounts differ from the rest in it"
    if classing.has_safe_blanks:
        return (
            "it tells mainly that a blank is safe, and a blank earns no prize unless the option blank is own"
        )
    if not classing.reliability:
        return "its bad rates differ no more than chance would make them"
    if wanted is None or mass is None or np.cov(wanted, aweights=mass + 1e-9, bias=True) * mass.sum() < 1:
        return ADDS_LITTLE
    return OPPOSES if agreement(classing, wanted) < 0 else ADDS_LITTLE
