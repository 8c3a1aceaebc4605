"""Monitoring within segments. One that has gone wrong would be diluted in the whole, or offset by another."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.evaluate.calibration import Defaults, training_rows
from xlscore.evaluate.monitoring.counts import Cohorts
from xlscore.evaluate.monitoring.performance import Performance, performance
from xlscore.evaluate.monitoring.verdict import MORE_DEFAULTS, RED, SURE, Cause, performance_causes
from xlscore.evaluate.stability import Drift
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.model.segments import answers_in


def segment_numbers(card: Scorecard, bins: Ints) -> Ints:
    """For these bins of its divider, the place among the card's segments. An unseen segment comes after them."""
    assert card.divider is not None
    item = card.characteristics[card.divider]
    by_bin = np.full(item.unseen + 1, len(card.segments))
    for place, segment in enumerate(card.segments):
        by_bin[item.answer_bins[answers_in(segment, item)]] = place
    return by_bin[bins]


def drift_of(section: Section, before: Floats, after: Floats, rows: tuple[float, float]) -> Drift:
    """A segment's characteristic is compared among that segment's loans, so that a change of the mix shows only once.

    ``rows`` is how many rows were seen before, and now, in all segments.
    """
    own, within = section.applies, section.within
    seen = [n * side[own].sum() / (side.sum() or 1) for n, side in zip(rows, (before, after), strict=True)]
    noise = sum(1 / n for n in seen if n)
    expected, actual = (tuple(side[own].tolist()) for side in (before, after))
    return Drift(section.name, within.labels, expected, actual, within.points, noise)


def segment_performance(card: Scorecard, cohorts: Cohorts) -> dict[str, Performance]:
    """By the label of each segment that has loans with an outcome."""
    if card.divider is None or cohorts.segment is None:
        return {}
    divider = card.sections[card.divider]
    trained = np.bincount(segment_numbers(card, np.arange(len(divider.points))), divider.accounts)
    found = {}
    for place, segment in enumerate(card.segments):
        loans = cohorts.take(cohorts.segment == place)
        if not loans.accounts:
            continue
        freedom = sum(len(item.within.bins) - 1 for item in card.characteristics if item.segment == segment)
        rows = max(training_rows(card) * trained[place] / (trained.sum() or 1), 1.0)
        found[segment.label] = performance(loans, loans.grade, (), rows, 0 if segment.is_thin else freedom)
    return found


def are_out_of_line(segments: Mapping[str, Performance]) -> bool:
    """Whether two segments miss their PDs by clearly different factors on the odds, which no common shift can mend."""
    misses = [miss for found in segments.values() if (miss := _log_odds_ratio(found.total))]
    return any(
        abs(first - second) > max(math.log(MORE_DEFAULTS[RED]), SURE * math.sqrt(one + other))
        for (first, one), (second, other) in combinations(misses, 2)
    )


def _log_odds_ratio(total: Defaults) -> tuple[float, float] | None:
    """Of the actual defaults to the expected, with Woolf's variance by the rows that were seen."""
    bad, good = total.actual, total.accounts - total.actual
    if not total.expected or min(bad, good, total.accounts - total.expected) <= 0:
        return None
    ratio = bad / good * (total.accounts - total.expected) / total.expected
    return math.log(ratio), (1 / bad + 1 / good) * total.accounts / total.rows


def segment_causes(segments: Mapping[str, Performance], *, is_mature: bool) -> Iterator[Cause]:
    for name, found in segments.items():
        for cause in performance_causes(found, is_mature=is_mature):
            yield replace(
                cause, text=f'in the segment "{name}", {cause.text}', subject=f"{name}: {cause.subject}"
            )
