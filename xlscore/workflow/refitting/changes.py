"""What the analyst has changed since a card was fitted, and so how much of it must be learned again."""

from collections.abc import Iterator

import numpy as np

from xlscore.evaluate.overlap import training_share
from xlscore.model.bins import Blank
from xlscore.model.scorecard import Scorecard
from xlscore.options import OPTIONS, Options, as_settings
from xlscore.sample.language.derived import needed_for, parse_derivations
from xlscore.sample.sample import Sample
from xlscore.table.text import fold
from xlscore.workflow.making.record import recorded_options
from xlscore.workflow.refitting.reclassing import Change

TOTALS = "totals"
"""The topic in a card's record that has `totals_of` its loans."""

POLICY = frozenset({"grades", "rule", "reason", "refer_band", "min_approval", "max_bad_rate"})
REPORTED = frozenset(option.name for option in OPTIONS if option.topic == "Validation")
SCALE = frozenset({"base_score", "base_odds", "pdo"})

_COSTS = frozenset({"weight", "bad_rate", *(option.name for option in OPTIONS if option.topic == "Costs")})
_RECIPE = _COSTS | {option.name for option in OPTIONS if option.topic in ("Outcome", "Other tables")}
_LEARNER = SCALE | {"method", "inputs", "svm_c", "resample", "reject_odds", "customer", "weight_kind"}
_BINS = ("edges", "groups", "special", "order", "monotone", "categorical")
_COLUMNS = frozenset(option.name for option in OPTIONS if option.topic == "Columns")
_KEEPS_THE_BINS = (
    POLICY | REPORTED | _LEARNER | _COSTS | _COLUMNS | {"cutoff", "derive", "rejects", "seed", "clusters"}
)
"""A change of any other option, such as the outcome or the shape, starts afresh."""
_SAME_LOANS = 0.75
_CORRECTION = 0.05
"""With up to this share more or fewer of the good loans and of the bad, the table has only been corrected."""


def totals_of(sample: Sample) -> dict[str, list[float]]:
    """They tell whether another run has the same outcomes and costs, however those were put and the rows sorted."""
    amounts = [sample.weight, sample.stake, *(x for x in (sample.gain, sample.loss) if x is not None)]
    sums = (np.nansum(values[rows]) for values in amounts for rows in (sample.is_good, ~sample.is_good))
    return {"loans": [len(sample), int(sample.is_good.sum())], "costs": [float(f"{x:.9g}") for x in sums]}


def changed_options(card: Scorecard, options: Options) -> set[str]:
    """``options`` have their defaults settled, as those in the card's record do."""
    before, after = as_settings(recorded_options(card, None, {})), as_settings(options)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    return changed - (_RECIPE - {"customer", "derive"}) if TOTALS in card.record.figures else changed


def why_afresh(card: Scorecard, sample: Sample, is_same_table: bool, changed: set[str]) -> str:
    """Why the workbook's card cannot be held, or nothing."""
    loans = card.record.figures.get(TOTALS, {}).get("loans")
    if loans is None:
        is_same = is_same_table
    else:
        has_columns = all(map(sample.table.find, card.binned_columns))
        now, then = [(good, count - good) for count, good in (totals_of(sample)["loans"], loans)]
        is_same = np.allclose(now, then, rtol=_CORRECTION, atol=0) and (
            is_same_table or not has_columns or training_share(card, sample.table) >= _SAME_LOANS
        )
    if not is_same:
        return "the loans or their outcomes are not those of the last fit"
    others = sorted(changed - _KEEPS_THE_BINS)
    return f"the option {others[0]} has changed" if others else ""


def change_since(card: Scorecard, sample: Sample, options: Options, changed: set[str]) -> Change:
    """For the workbook's own card, on its own loans."""
    recorded, figures = recorded_options(card, None, {}), card.record.figures
    touched = reclassed_since(card, options)
    on_card = {fold(name) for item in card.characteristics for name in (item.name, item.title)}
    candidates = figures.get("candidates", {}).get("columns")
    new = {fold(p.name) for p in sample.predictors if candidates and not set(p.columns) <= set(candidates)}
    included, blanks = (set(_differing(recorded, options, name)) for name in ("include", "blank"))
    free = _not_kept(sample)
    released, readmitted = (free.intersection(map(fold, x)) for x in (recorded.keep, recorded.exclude))
    offered = (((new | readmitted | touched | included | blanks) - on_card) | released) & free

    totals = totals_of(sample)
    before = figures.get(TOTALS, totals)
    is_corrected = before["loans"] != totals["loans"]
    has_other_costs = bool(changed & _COSTS) or not _are_close(
        before["costs"], totals["costs"], 2 * _CORRECTION if is_corrected else 1e-7
    )
    is_random = options.method != "bayes" or options.resample is not None or options.rejects is not None
    relearns = (
        has_other_costs
        or is_corrected
        or bool(changed & _LEARNER)
        or ("seed" in changed and is_random)
        or bool((touched | included | blanks | released) & on_card)
    )
    return Change(
        frozenset(touched),
        frozenset(offered),
        relearns,
        has_other_costs,
        has_other_limits=bool(changed & {"min_approval", "max_bad_rate"}),
        had_limits=recorded.min_approval is not None or recorded.max_bad_rate is not None,
    )


def _not_kept(sample: Sample) -> set[str]:
    """The folded names of the predictors that must earn their place, and their titles in each segment."""
    named = [(p.name, p) for p in sample.predictors]
    named += [(x.title(p.name), p) for x in sample.segments for p in sample.predictors_in(x)]
    return {fold(name) for name, predictor in named if not predictor.is_kept}


def _are_close(before: list[float], now: list[float], tolerance: float) -> bool:
    return len(before) == len(now) and bool(np.allclose(before, now, rtol=tolerance, atol=0))


def reclassed_since(card: Scorecard, options: Options) -> set[str]:
    """The folded names of the columns whose bins the options now give otherwise, or whose formula has changed."""
    recorded = recorded_options(card, None, {})
    names = {column for name in _BINS for column in _differing(recorded, options, name)}
    without_blanks = {
        fold(name) for x in card.characteristics if Blank() not in x.bins for name in (x.name, x.title)
    }
    names |= without_blanks.intersection(_differing(recorded, options, "blank"))
    before, after = (parse_derivations(x.derive) for x in (recorded, options))
    for name in (derivation.name for derivation in before):
        if [x.formula for x in needed_for([name], before)] != [x.formula for x in needed_for([name], after)]:
            names.add(fold(name))
    return names | {fold(x.title) for x in card.characteristics if fold(x.name) in names}


def _differing(first: Options, second: Options, name: str) -> Iterator[str]:
    before, after = (
        {fold(column): given[column] if isinstance(given, dict) else True for column in given}
        for given in (getattr(first, name), getattr(second, name))
    )
    return (column for column in before | after if before.get(column) != after.get(column))
