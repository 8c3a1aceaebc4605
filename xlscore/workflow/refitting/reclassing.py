"""A card's characteristics after the analyst's changes. Those that no change touches keep their bins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from xlscore.model.bins import Characteristic, segment_bin
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.sample import Predictor, Sample
from xlscore.sample.segment import Segment
from xlscore.table.text import fold
from xlscore.training.bins.binning import characteristic_of
from xlscore.training.segments import loans_of
from xlscore.workflow.making.learning import Learning

Changed = tuple[list[Characteristic], Mapping[str, str]]
"""The characteristics; and why others were not chosen, if there was any choosing."""


@dataclass(frozen=True)
class Change:
    """What the analyst has changed since a card was fitted. Names are folded, and may be a segment's titles."""

    reclassed: frozenset[str] = frozenset()
    """Characteristics whose bins are cut again."""
    offered: frozenset[str] = frozenset()
    """Columns that must earn a place on the card: new ones, and those that are no longer kept."""
    relearns: bool = False
    """Whether the points are learned again even if all the bins stay."""
    has_other_costs: bool = False
    has_other_limits: bool = False
    had_limits: bool = False

    def within(self, segment: Segment, sample: Sample) -> "Change":
        """With the names of the columns in place of their titles in this segment."""
        columns = {fold(segment.title(p.name)): fold(p.name) for p in sample.predictors}
        reclassed, offered = (
            frozenset(columns.get(name, name) for name in names) for names in (self.reclassed, self.offered)
        )
        return replace(self, reclassed=reclassed, offered=offered)


def changed_characteristics(card: Scorecard, change: Change, sample: Sample, options: Options) -> Changed:
    if sample.segments and fold(sample.segments[0].column) in change.reclassed:
        column = sample.segments[0].column
        divider = Characteristic(column, "category", tuple(map(segment_bin, sample.segments)))
        segments = sample.segments
    elif card.divider is not None:
        divider, segments = card.characteristics[card.divider], card.segments
    else:
        return _changed(card.characteristics, change, replace(sample, segments=()), options)

    items = [divider]
    left_out: dict[str, str] = {}
    thin = frozenset().union(*(x.keys for x in sample.segments if x.is_thin))
    for segment in segments:
        own = [x.within for x in card.characteristics if x.segment and x.segment.keys == segment.keys]
        if own and change.relearns and segment.keys <= thin:  # Newer loans have too few of it.
            segment = replace(segment, is_thin=True)
        loans = loans_of(segment, sample)
        within = change.within(segment, loans)
        if not card.segments:
            own = list(card.characteristics)
        elif all(x.keys != segment.keys for x in card.segments):
            within = replace(within, offered=frozenset(fold(p.name) for p in loans.predictors))
        found, reasons = _changed(own, within, loans, options)
        items += [item.only_for(segment) for item in found]
        left_out |= {segment.title(name): why for name, why in reasons.items()}
    return items, left_out


def _changed(before: Sequence[Characteristic], change: Change, sample: Sample, options: Options) -> Changed:
    """Of a plain card, or of one segment."""
    usable = {fold(name) for predictor in sample.predictors for name in predictor.columns}
    items = [
        x for x in before if usable.issuperset(map(fold, x.columns)) and fold(x.name) not in change.offered
    ]
    staying = {fold(item.name) for item in items}
    recut = staying & change.reclassed
    wanted = [
        p for p in sample.predictors if fold(p.name) in recut or (p.is_kept and fold(p.name) not in staying)
    ]
    is_open = change.has_other_costs or any(fold(p.name) in change.offered for p in sample.predictors)
    if is_open or not all(map(_has_bins, wanted)):
        candidates = [p for p in sample.predictors if is_open or p in wanted or fold(p.name) in staying]
        new, left_out = _chosen(wanted, change, replace(sample, predictors=tuple(candidates)), options)
    else:
        new, left_out = [characteristic_of(predictor, sample.table) for predictor in wanted], {}
    return _merged(items, new, change, sample, options), left_out


def _chosen(wanted: list[Predictor], change: Change, sample: Sample, options: Options) -> Changed:
    """The bins that a new card would give the ``wanted``, and those of the offered that would earn a place on it."""
    candidates = tuple(replace(p, is_kept=True) if p in wanted else p for p in sample.predictors)
    options = replace(options, grades=None, rule=(), min_approval=None, max_bad_rate=None)
    afresh = Learning().train(replace(sample, predictors=candidates), options)[0]
    assert isinstance(afresh.model, Scorecard)
    names = {fold(p.name) for p in wanted} | (change.offered if afresh.is_supported else set())
    return [
        section.characteristic
        for section in afresh.model.sections
        if fold(section.name) in names or (change.has_other_costs and section.deal_points)
    ], afresh.left_out


def _has_bins(predictor: Predictor) -> bool:
    """Whether the analyst has said what they are."""
    return predictor.kind == "group" or predictor.edges is not None or predictor.groups is not None


def _merged(
    items: list[Characteristic], new: list[Characteristic], change: Change, sample: Sample, options: Options
) -> list[Characteristic]:
    """A reclassed characteristic keeps its place. Those that join follow, or go by the table where the card does."""
    by_name = {fold(item.name): item for item in new}
    merged = []
    for item in items:
        successor = by_name.pop(fold(item.name), item)
        merged.append(successor if fold(item.name) in change.reclassed else item)
    place = {fold(predictor.name): k for k, predictor in enumerate(sample.predictors)}
    kept = {fold(predictor.name) for predictor in sample.predictors if predictor.is_kept}
    for item in sorted(by_name.values(), key=lambda item: fold(item.name) not in kept):
        if fold(item.name) in kept or len(merged) < (options.max_characteristics or len(merged) + 1):
            own = place.get(fold(item.name), len(place))
            later = (k for k, x in enumerate(merged) if place.get(fold(x.name), 0) > own)
            merged.insert(next(later, len(merged)), item)
    return merged
