"""Later loans become the population that a card is monitored against."""

from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.evaluate.monitoring.booked import accepted_counts, accepted_in_training
from xlscore.evaluate.stability import score_bands
from xlscore.model.bins import Values
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section, plain
from xlscore.sample.sample import Sample


def with_baseline(card: Scorecard, sample: Sample) -> Scorecard:
    """With these loans' counts by bin and by score. Like those of training, they go by the card as it was fitted."""
    sections = tuple(_counted(section, sample) for section in card.sections)
    bands = score_bands(card.as_fitted().score(sample.table), sample.weight)
    card = replace(card, sections=sections, bands=bands)
    return with_figures(card, accepted=accepted_counts(_unedited(card, card.cutoff), sample))


def with_booked_baseline(card: Scorecard, before: Scorecard, sample: Sample) -> Scorecard:
    """Booked loans say nothing of the refused, so they renew only what later booked loans are set beside.

    They are scaled to the training accounts that both cut-offs accept, which keeps the share of refusals as it was.
    """
    cutoff = max(card.cutoff, before.cutoff)
    trained = accepted_in_training(_unedited(before, cutoff))
    if trained is None:
        return card
    unedited = _unedited(card, cutoff)
    found = sample.total(unedited.score(sample.table) > trained.above)
    if not found:
        return card
    scaled = replace(sample, weight=sample.weight * sum(trained.bands.counts) / found)
    refused = trained.refused / sum(card.bands.counts)
    return with_figures(card, accepted=accepted_counts(unedited, scaled) | {"refused": refused})


def with_figures(card: Scorecard, **topics: Any) -> Scorecard:
    """A topic that is None is removed."""
    figures = {name: kept for name, kept in {**card.record.figures, **topics}.items() if kept is not None}
    return replace(card, record=replace(card.record, figures=figures))


def _unedited(card: Scorecard, cutoff: float) -> Scorecard:
    return replace(card.as_fitted(), cutoff=cutoff, refer_band=card.refer_band)


def _counted(section: Section, sample: Sample) -> Section:
    """The loans of a bin that was split by hand are counted in its first part."""
    fitted, size = section.as_fitted(), len(section.points)
    bins = (*section.characteristic.bins, None)
    first_parts = np.flatnonzero([not (isinstance(bin, Values) and bin.is_split) for bin in bins])
    codes = first_parts[fitted.characteristic.codes(sample.table)]

    def stored(counts: Floats) -> tuple[float, ...]:
        return tuple(map(plain, counts.tolist()))

    good, bad = sample.counts(codes, size)
    rows = stored(np.add(*sample.seen(codes, size))) if sample.is_weighted else None
    return replace(section, good=stored(good), bad=stored(bad), rows=rows)
