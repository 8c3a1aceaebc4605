"""Warnings that the card loses to a rival: to a baseline on the latest loans, or to the incumbent."""

from xlscore.errors import Note, NoteCode
from xlscore.evaluate.figures import baseline_decisions, excess
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.incumbent import Incumbent


def out_of_time_warnings(late: HeldOut) -> list[Note]:
    name = min(late.baselines, key=lambda name: late.baselines[name].mean_cost)
    cost, baseline = late.figures.mean_cost, late.baselines[name].mean_cost
    if not 0 < baseline < cost:
        return []
    is_clear = excess(late.sample, late.decided, baseline_decisions(late.sample)[name])
    message = (
        f"tested out of time, on the latest loans, the model costs {cost / baseline - 1:.1%} more than the rule "
        f"“{name.lower()}”{'' if is_clear else ', which may be chance'}. Test it on newer loans before it is used."
    )
    return [Note(message, level="warning", code=NoteCode.NO_GAIN)]


def incumbent_warnings(incumbent: Incumbent) -> list[Note]:
    rival = incumbent.at_equal_approval
    if incumbent.gini_gain.high >= 0 and rival.gain >= -2 * rival.standard_error:
        return []
    message = f'on held-out rows the model does clearly worse than "{incumbent.column}", which decides today.'
    return [Note(message, level="warning", code=NoteCode.NO_GAIN)]
