"""The few characteristics that get deal points: those that tell a loan's gain against its loss."""

from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.deal_ratio import log_ratios
from xlscore.training import tuning
from xlscore.training.bins.classing import Classing
from xlscore.training.strict.full import FullModel
from xlscore.training.strict.relevance import log_bayes_factor
from xlscore.training.weights.design import some_rows


def choose_deal(full: FullModel, most: int) -> tuple[list[int], Floats]:
    """The characteristics and their weights, by forward selection toward the full model's log gain − log loss."""
    wanted = full.deal.weights
    total = float(wanted @ full.gram @ wanted)
    least = max(tuning.LEAST_DEAL_CHI_SHARE * full.chi_squared, 1e-6)
    chosen: list[int] = []
    weights, explained = np.zeros(len(wanted)), 0.0
    while len(chosen) < min(most, tuning.MOST_DEAL_CHARACTERISTICS) and total - explained > least:
        tried = {j: full.nearest(wanted, [*chosen, j]) for j in _promising(full, wanted - weights, chosen)}
        best = max(tried, key=lambda j: tried[j][1], default=None)
        if best is None or tried[best][1] - explained < max(least, tuning.LEAST_DEAL_SHARE * explained):
            break
        chosen.append(best)
        weights, explained = tried[best]
    return chosen, weights


def _promising(full: FullModel, residual: Floats, chosen: list[int]) -> list[int]:
    """Those that would each explain most of the residual alone. Age never gets deal points."""
    explained = [part.sum() for part in full.design.split((full.gram @ residual) ** 2 / (full.mass + 1e-9))]
    is_barred = full.repeats[chosen].any(axis=0) | np.array(
        [x.predictor.is_age for x in full.design.classings]
    )
    ranked = np.argsort(explained)[::-1].tolist()
    return [j for j in ranked if j not in chosen and not is_barred[j]][: tuning.DEAL_SHORTLIST]


def telling_of_costs(sample: Sample, classings: Sequence[Classing]) -> list[int]:
    """The candidates that best explain the ratio of gain to loss, or the size of the costs, and beyond chance."""
    rows = some_rows(len(sample), tuning.SHORTLIST_ROWS)

    def logs(amounts: Floats) -> Floats:
        amounts = np.abs(np.nan_to_num(amounts[rows]))
        return np.log(amounts + 0.01 * (amounts.mean() or 1.0))

    if sample.gain is None or sample.loss is None:
        classes = (sample.is_good[rows], ~sample.is_good[rows])
        targets = [(rows[own], logs(sample.cost)[own]) for own in classes if own.any()]
    else:
        targets = [(rows, logs(sample.gain) - logs(sample.loss)), (rows, logs(sample.loss))]
    return list(dict.fromkeys(j for own, values in targets for j in _explaining(classings, own, values)[0]))


def is_ratio_explained(sample: Sample, classings: Sequence[Classing]) -> bool:
    """Whether these candidates tell most of how the ratio of gain to loss varies, or what they leave is small."""
    rows = some_rows(len(sample), tuning.SHORTLIST_ROWS)
    logs = log_ratios(sample)[rows]
    rows, logs = rows[np.isfinite(logs)], logs[np.isfinite(logs)]
    left = _explaining(classings, rows, logs)[1].var()
    return bool(left < max(tuning.UNEXPLAINED_SHARE * logs.var(), tuning.UNEXPLAINED_SPREAD**2))


def _explaining(classings: Sequence[Classing], rows: Ints, values: Floats) -> tuple[list[int], Floats]:
    """The choices and the residual of a forward stagewise regression of the values on the bins.

    Each choice needs a Bayes factor that outweighs the number of candidates.
    """
    residual, chosen = values - values.mean(), list[int]()
    while len(chosen) < tuning.DEAL_SHORTLIST // 2 and residual.std() > 1e-3:
        sums = [np.bincount(x.codes[rows], residual, x.item.unseen + 1) for x in classings]
        counts = [np.bincount(x.codes[rows], minlength=x.item.unseen + 1) for x in classings]
        means = [total / (count + 1) for total, count in zip(sums, counts, strict=True)]
        j = int(np.argmax([mean @ total for mean, total in zip(means, sums, strict=True)]))
        factor = log_bayes_factor(
            classings[j], sums[j][:-1] / residual.std(), counts[j][:-1].astype(np.float64)
        )
        if factor < np.log(tuning.LEAST_COST_FACTOR * len(classings)):
            break
        chosen.append(j)
        residual = residual - means[j][classings[j].codes[rows]]
    return chosen, residual
