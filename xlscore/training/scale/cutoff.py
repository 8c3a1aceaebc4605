"""The cut-off with the least cost, within the limits that the analyst sets."""

import math

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError, Note, NoteCode
from xlscore.options import Options
from xlscore.sample.rows import Rows
from xlscore.training.tuning import CHEAPER_Z, PLAIN_CHEAPER_Z

_SLACK = 1e-9


def best_cutoff(
    scores: Floats,
    is_good: Flags,
    cost: Floats,
    min_approval: float | None = None,
    max_bad_rate: float | None = None,
    weight: Floats | None = None,
) -> float:
    """Scores above it are accepted. It lies between two scores, and ends in .5 if all of them are whole.

    Of cut-offs with the same cost, the one that accepts most is taken. ``cost`` is of the whole row, and
    ``weight`` is its accounts.
    """
    values, position = np.unique(scores, return_inverse=True)

    def accepted(amounts: Floats | Flags | None) -> Floats:
        """For each cut-off, from accepting everyone to accepting no one, the total over those accepted."""
        return np.append(np.bincount(position, amounts)[::-1].cumsum()[::-1], 0.0)

    costs = accepted(np.where(is_good, -cost, cost))
    if min_approval is not None or max_bad_rate is not None:
        costs[
            ~_allowed(
                accepted(weight),
                accepted(~is_good if weight is None else np.where(is_good, 0, weight)),
                min_approval,
                max_bad_rate,
            )
        ] = math.inf
    best = int(np.argmax(costs <= costs.min() + 1e-12 * np.abs(cost).sum()))
    return _between(values.astype(np.float64), best)


def chosen_cutoff(scores: Floats, own: float, rows: Rows, options: Options) -> tuple[float, list[Note]]:
    """The learner's ``own``, unless it breaks the analyst's limits or another is clearly cheaper."""
    limits = options.min_approval, options.max_bad_rate
    best = best_cutoff(scores, rows.is_good, rows.stake, *limits, rows.weight)
    accepted = scores > own
    saved = rows.cost_of(accepted) - rows.cost_of(scores > best)
    if not is_within_limits(accepted, rows, options):
        why = "to keep within the limits on the approval rate and the bad rate"
    elif rows.mean(saved) > (
        PLAIN_CHEAPER_Z if options.inputs == "plain" else CHEAPER_Z
    ) * rows.standard_error(saved):
        why = "which costs clearly less on the training rows"
    else:
        return own, []
    return best, [
        Note(f"the cut-off was moved from the learner's {own:,} to {best:,}, {why}.", code=NoteCode.CUTOFF)
    ]


def is_within_limits(accepted: Flags, rows: Rows, options: Options) -> bool:
    count, bad = rows.total(accepted), rows.total(accepted & ~rows.is_good)
    is_enough = count >= (options.min_approval or 0) * rows.accounts - _SLACK
    return is_enough and (options.max_bad_rate is None or bad <= options.max_bad_rate * count + _SLACK)


def _allowed(count: Floats, bad: Floats, min_approval: float | None, max_bad_rate: float | None) -> Flags:
    is_enough = count >= (min_approval or 0) * count[0] - _SLACK
    if max_bad_rate is None:
        return is_enough
    allowed = is_enough & (bad <= max_bad_rate * count + _SLACK)
    if allowed[:-1].any():
        return allowed
    lowest = (bad[:-1] / count[:-1])[is_enough[:-1]].min()
    approval = f" that accepts at least {100 * min_approval:g}% of applicants" if min_approval else ""
    raise InputError(
        f"no cut-off{approval} keeps the bad rate within {100 * max_bad_rate:g}%: the lowest is {lowest:.2%}. "
        f"Raise the option max_bad_rate{', or lower the option min_approval' if min_approval else ''}."
    )


def _between(values: Floats, first_accepted: int) -> float:
    if first_accepted == 0:
        return float(min(values[0] - 0.5, np.nextafter(values[0], -math.inf)))
    if first_accepted == len(values):
        return float(values[-1] + 0.5)
    below, above = values[first_accepted - 1 : first_accepted + 1]
    middle = below / 2 + above / 2
    if (values == np.floor(values)).all():
        middle = math.floor(middle) + 0.5
    return float(middle if middle < above else below)
