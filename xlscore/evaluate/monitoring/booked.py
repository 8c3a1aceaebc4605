"""Tables of booked loans, which lack the applicants whom the card refused.

Beside all the training loans such a table looks shifted, in its score and in every characteristic. So like is
compared with like: the loans in it that the card accepts, with the training loans that the card accepts. Overrides
and referrals were booked at somebody's discretion, so they are left out of the drift on both sides.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import Note
from xlscore.evaluate.calibration import training_rows
from xlscore.evaluate.monitoring.counts import Cohorts, Counts, customer_squares, effective
from xlscore.evaluate.monitoring.performance import performance
from xlscore.evaluate.monitoring.verdict import SURE, gini_cause
from xlscore.evaluate.ranking import band_numbers
from xlscore.model.base import Scored
from xlscore.model.decision import ACCEPT, REFER, REJECT
from xlscore.model.scorecard import ScoreBands, Scorecard
from xlscore.sample.sample import Sample

_MOST_OVERRIDES = 0.5
"""A table is of booked loans if it has under this share of the refusals that applicants would bring."""


@dataclass(frozen=True, eq=False)
class Accepted:
    """The training loans that the card accepts."""

    above: float
    """They score above this on the card as it was fitted. It may lie above the cut-off, at the edge of a band."""
    bands: ScoreBands
    bins: tuple[Floats, ...]
    """Each characteristic's accounts by bin. Empty for a card that was saved before these were kept."""
    rows: float
    """How many rows of equal weight would tell as much."""
    refused: float
    """The training accounts that the card rejects."""


def accepted_counts(card: Scorecard, sample: Sample) -> dict[str, Any]:
    """What a card keeps of the training loans that it accepts. It is by band of the score, so that the counts still
    serve when the cut-off is raised."""
    scored = card.apply(sample.table)
    above = _highest_unaccepted(card)
    edges = [edge for edge in card.bands.edges if edge > above]
    band, bands = band_numbers(scored.score, np.array(edges)), len(edges) + 1
    weight = sample.weight * (scored.decision.codes == ACCEPT)
    bins = {}
    for section in card.sections:
        size, codes = len(section.points), section.characteristic.codes(sample.table)
        by_band = np.bincount(band * size + codes, weight, bands * size).reshape(bands, size)
        bins[section.name] = [_written(accounts) for accounts in by_band]
    return {
        "above": [above, *edges],
        "refused": sample.mean(scored.decision.codes == REJECT),
        "cutoff": card.cutoff,
        "squares": _written(np.bincount(band, customer_squares(sample) * (weight > 0), bands)),
        "bins": bins,
    }


def accepted_in_training(card: Scorecard) -> Accepted | None:
    """Those of the training loans that the card accepts, both as it was fitted and with its edits by hand."""
    if not any(card.bands.counts) or card.is_reshaped:
        return None
    # Edits can take this many points from an applicant, so only those who have them to spare are surely accepted.
    lost = sum(
        max(np.subtract(section.fitted_points, section.points).max(), 0)
        for section in card.sections
        if section.fitted_points
    )
    least = _highest_unaccepted(card) + lost
    kept = card.record.figures.get("accepted")
    try:
        return _from_counts(card, kept, least) if kept else _from_bands(card, least)
    except (
        LookupError,
        TypeError,
        ValueError,
    ):  # The record can be typed over, and must not stop the monitoring.
        return _from_bands(card, least)


def accepted_above(card: Scorecard) -> float:
    """The fitted score that a later loan must pass, to be set beside `accepted_in_training`."""
    accepted = accepted_in_training(card)
    return accepted.above if accepted else card.cutoff


def is_accepted(scored: Scored) -> Flags:
    """A loan that is referred for an unseen value counts too, or a column that has gone wrong would hide itself."""
    decision = scored.decision.codes
    return np.asarray((decision == ACCEPT) | ((decision == REFER) & (scored.flags.codes >= 0)))


def is_booked(accepted: Accepted, counts: Counts, months: Flags) -> bool:
    """Whether the loans of these months stop short at the cut-off.

    Better applicants bring fewer refusals too, but they also thin out the scores just above the cut-off. So the
    refusals are measured against the lower half of the accepted, and must be too few to be chance.
    """
    before = np.array(accepted.bands.counts)
    lower_half = int(np.searchsorted(before.cumsum(), before.sum() / 2)) + 1
    scores = counts.accepted.scores
    now = np.bincount(
        band_numbers(scores.values, np.array(accepted.bands.edges)), scores.within(months), len(before)
    )
    decisions = counts.decisions.within(months)
    refused, marginal = decisions[REJECT], now[:lower_half].sum()
    if not accepted.refused or not refused + marginal:
        return False
    odds = accepted.refused / before[:lower_half].sum()
    expected, observed = odds / (1 + odds), refused / (refused + marginal)
    rows = counts.everyone.seen(months) * (refused + marginal) / decisions.sum()
    sigmas = (expected - observed) * math.sqrt(rows / (expected * (1 - expected)))
    return bool(refused < _MOST_OVERRIDES * odds * marginal and sigmas > SURE)


def booked_note(card: Scorecard, loans: Cohorts) -> tuple[Note, bool] | None:
    """For a validation on booked loans, what to expect of it; and whether the card ranks them as well as that."""
    accepted = accepted_in_training(card)
    expected = 1 - card.record.figures.get("development", {}).get("approval_rate", 1)
    if accepted and not expected:
        expected = accepted.refused / sum(card.bands.counts)
    if not 0 < expected < 1:
        return None
    refused = loans.mean(~loans.is_accepted)
    sigmas = (expected - refused) * math.sqrt(loans.rows.sum() / (expected * (1 - expected)))
    if refused >= _MOST_OVERRIDES * expected or sigmas <= SURE:
        return None
    message = (
        f"these look like booked loans: the card refuses {refused:.0%} of them, against {expected:.0%} in development. "
        "What it saved by refusing cannot be seen here, and Gini is lower among the accepted."
    )
    found = performance(loans, loans.grade, (), training_rows(card), card.bin_count - len(card.sections))
    if found.expected_gini is not None:
        message += f" If every PD were right, it would be {found.expected_gini:.2f}."
    return Note(message), gini_cause(found) is None


def _from_counts(card: Scorecard, kept: Mapping[str, Any], least: float) -> Accepted | None:
    first = int(np.searchsorted(kept["above"], least))
    sections = card.as_fitted().sections
    by_band = [
        _read(kept["bins"][section.name])[first:].reshape(-1, len(section.points)) for section in sections
    ]
    accounts = by_band[0].sum(axis=1)
    if not accounts.any():
        return None
    above, *edges = kept["above"][first:]
    moved = _share_up_to(card, card.cutoff) - _share_up_to(card, kept["cutoff"])
    return Accepted(
        float(above),
        ScoreBands(tuple(edges), tuple(accounts.tolist())),
        tuple(counts.sum(axis=0) for counts in by_band),
        effective(accounts.sum(), _read([kept["squares"]])[0, first:].sum()),
        max(kept["refused"] + moved, 0.0) * sum(card.bands.counts),
    )


def _from_bands(card: Scorecard, least: float) -> Accepted | None:
    """For a card without `accepted_counts`: its bands of the score that lie wholly above the cut-off."""
    edges, accounts = card.bands.edges, sum(card.bands.counts)
    first = int(np.searchsorted(edges, least))
    if first == len(edges):
        return None
    bands = ScoreBands(edges[first + 1 :], card.bands.counts[first + 1 :])
    rows = sum(card.sections[0].row_counts) * sum(bands.counts) / accounts
    return Accepted(edges[first], bands, (), rows, _share_up_to(card, card.cutoff) * accounts)


def _highest_unaccepted(card: Scorecard) -> float:
    """A score at the very end of the referral band is accepted."""
    return card.cutoff + max(card.refer_band - 1e-6, 0)


def _share_up_to(card: Scorecard, score: float) -> float:
    """Of the training accounts, taken as evenly spread within each band."""
    lowest, highest = (sum(end(section.points) for section in card.sections) for end in (min, max))
    edges = card.bands.edges
    knots = [min([lowest, *edges]) - 1, *edges, max([highest, *edges]) + 1]
    return float(np.interp(score, knots, np.cumsum([0, *card.bands.counts]) / sum(card.bands.counts)))


def _written(numbers: Iterable[float]) -> str:
    """On one line of the card's file, to six digits so that they are the same on every machine."""
    return " ".join(f"{number:.6g}" for number in numbers)


def _read(lines: list[str]) -> Floats:
    return np.array([line.split() for line in lines], dtype=np.float64)
