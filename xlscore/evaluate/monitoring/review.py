"""A card and the counts of a table become a review: of the whole table, and of each month or quarter."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import Note, notes_json
from xlscore.evaluate.calibration import training_rows
from xlscore.evaluate.figures import Figures
from xlscore.evaluate.monitoring.booked import Accepted, accepted_in_training, is_booked
from xlscore.evaluate.monitoring.counts import BAD, GOOD, UNDATED, UNKNOWN, Cohorts, Counts, Population
from xlscore.evaluate.monitoring.performance import Performance, performance
from xlscore.evaluate.monitoring.periods import periods_of
from xlscore.evaluate.monitoring.segments import (
    are_out_of_line,
    drift_of,
    segment_causes,
    segment_performance,
)
from xlscore.evaluate.monitoring.verdict import (
    INVESTIGATE,
    RECALIBRATE,
    REFIT,
    VERDICTS,
    Cause,
    drift_causes,
    gini_cause,
    performance_causes,
    worst,
)
from xlscore.evaluate.ranking import band_edges, band_labels, band_numbers
from xlscore.evaluate.stability import SHIFTED, Drift, score_bands, shares
from xlscore.model.decision import DECISIONS
from xlscore.model.scorecard import ScoreBands, Scorecard

RISK_BANDS = 5
_MOST_CAUSES = 4
_ADVICE = {
    RECALIBRATE: "The card still ranks these loans, so keep its points and recalibrate it on them.",
    REFIT: "The card no longer ranks as it did, which new PDs cannot mend. Fit a new card on recent loans.",
    INVESTIGATE: (
        "Check that the data are right. If the applicants have truly changed, recalibrate once their outcomes are "
        "known, which makes them the baseline."
    ),
}
_OUT_OF_LINE = (
    "The segments are no longer on one scale, which recalibrating cannot mend, since it moves them all alike. Learn "
    "the points again on recent loans, with this card as the option base."
)


@dataclass(frozen=True)
class Review:
    table_name: str
    """Or the name of a period."""
    rows: int
    mean_score: float
    decisions: dict[str, float]
    """The share of each decision."""
    score: Drift | None
    characteristics: tuple[Drift, ...]
    """Empty, and ``score`` None, where there is nothing to compare with."""
    performance: Performance | None
    causes: tuple[Cause, ...]
    periods: tuple["Review", ...] = ()
    against: str = ""
    """What the drift is measured against."""
    is_booked: bool = False
    """Whether the table lacks the refused, so that drift is measured among the loans that the card accepts."""
    realised: dict[str, Figures] = field(default_factory=dict)
    """Of the card and the baselines, on the rows whose outcome is known, if there are any."""
    notes: tuple[Note, ...] = ()
    segments: dict[str, Performance] = field(default_factory=dict)
    """Of a segmented card, by each segment's label."""

    @property
    def verdict(self) -> str:
        return worst(self.causes)

    @property
    def headline(self) -> str:
        texts = [str(cause) for cause in self.causes[:_MOST_CAUSES]]
        if more := len(self.causes) - len(texts):
            texts.append(f"and {more} more")
        return f"{self.verdict.capitalize()}: {'; '.join(texts) or self._all_clear()}."

    @property
    def remedy(self) -> str | None:
        """The whole table and the latest period with outcomes decide it, as they do the verdict."""
        if not self.causes:
            return None
        latest = [period.performance for period in self.periods if period.performance][-1:]
        tested = [self.performance, *latest] if self.performance else []
        tested += self.segments.values()
        if any(map(gini_cause, tested)) or are_out_of_line(self.segments):
            return REFIT
        is_ranked = bool(tested) and math.isfinite(tested[0].gini_error)
        misses = (any(performance_causes(found, is_mature=found is self.performance)) for found in tested)
        return RECALIBRATE if is_ranked and any(misses) else INVESTIGATE

    def remedy_for(self, cause: Cause) -> str:
        """New PDs are no remedy where the card needs a refit, or its ranking could not be tested."""
        return (self.remedy or INVESTIGATE) if cause.remedy == RECALIBRATE else cause.remedy

    @property
    def advice(self) -> str:
        if self.remedy == REFIT and are_out_of_line(self.segments):
            return _OUT_OF_LINE
        return _ADVICE[self.remedy] if self.remedy else ""

    def _all_clear(self) -> str:
        found = self.performance
        tested = {
            "the population": any(d.chance < SHIFTED for d in (self.score, *self.characteristics) if d),
            "Gini": found and math.isfinite(found.gini_error),
            "the defaults": found and found.total.expected is not None,
        }
        done, left = ([name for name, was in tested.items() if bool(was) == side] for side in (True, False))
        sentences = []
        if done:
            sentences.append(f"nothing has changed by more than chance or a small amount in {_listed(done)}")
        if left:
            sentences.append(f"{_listed(left)} could not be tested on this table")
        return "; ".join(sentences)

    def to_json(self) -> dict[str, Any]:
        return self._figures() | {
            "remedy": self.remedy,
            "booked": self.is_booked,
            "realised": {
                name.lower().replace(" ", "_"): asdict(rule) for name, rule in self.realised.items()
            },
            "periods": [{"period": period.table_name} | period._figures() for period in self.periods],
            **notes_json(self.notes),
        }

    def _figures(self) -> dict[str, Any]:
        found = self.performance
        return {
            "verdict": self.verdict,
            "causes": [asdict(cause) | {"remedy": self.remedy_for(cause)} for cause in self.causes],
            "rows": self.rows,
            "mean_score": self.mean_score,
            "score_psi": self.score and self.score.psi,
            "characteristic_psi": {drift.name: drift.psi for drift in self.characteristics},
            "points_moved": {drift.name: drift.points_moved for drift in self.characteristics},
            "bins": {drift.name: _bins_json(drift) for drift in self.characteristics},
            "decisions": self.decisions,
            "gini": found and found.gini,
            "expected_gini": found and found.expected_gini,
            "defaults": found and asdict(found.total),
            "bands": [asdict(band) | {"verdict": band.verdict} for band in found.bands] if found else [],
            "segments": {
                name: {"gini": own.gini, "expected_gini": own.expected_gini, "defaults": asdict(own.total)}
                for name, own in self.segments.items()
            },
        }


@dataclass(frozen=True, eq=False)
class _Reference:
    """The population that drift is measured against."""

    name: str
    rows: float
    bins: Sequence[Floats]
    bands: ScoreBands | None
    compared: Population
    """The loans of the later table that are set beside it."""


def review(card: Scorecard, counts: Counts, table_name: str) -> Review:
    fitted, notes = card.as_fitted(), []
    is_training = _is_training(fitted, counts)
    if is_training:
        counts = _as_learned(fitted, counts)
        table = "table of the recalibration" if _is_renewed(card) else "training table"
        notes.append(Note(f"this is the {table}, so only the rows that were learned from are counted."))
    is_counted = counts.decisions.accounts.sum(axis=(1, 2)) > 0
    months = periods_of(np.where(is_counted, counts.months, UNDATED), counts.rows.sum(axis=1))
    accepted = None if is_training else _accepted_if_booked(card, counts, is_counted, months)
    reference: _Reference | None
    if accepted:
        loans = "loans of its recalibration" if card.record.recalibration else "training loans"
        name = f"the {loans} that the card accepts"
        reference = _Reference(name, accepted.rows, accepted.bins, accepted.bands, counts.accepted)
        notes += _booked_notes(accepted, counts, is_counted)
    else:
        reference = _reference(fitted, counts, months)
    bands = risk_bands(card, counts.cohorts)
    whole = _reviewed(table_name, fitted, counts, is_counted, reference, bands, is_mature=True)
    parts = tuple(
        _reviewed(name, fitted, counts, chosen, reference, bands, is_mature=False)
        for name, chosen in months.items()
        if len(months) > 1
    )
    # The training table is the yardstick, and only an edit by hand can make a card fail on it.
    causes = _each_once(whole, parts) if card.edits or not is_training else []
    if reference is None:
        message = (
            "the card has no training counts, so drift is not measured. With the option date, it is measured"
        )
        notes.append(Note(f"{message} against the first month or quarter."))
    return replace(
        whole,
        causes=tuple(sorted(causes, key=lambda cause: -VERDICTS.index(cause.level))),
        periods=parts,
        against=reference.name if reference else "",
        is_booked=accepted is not None,
        realised=realised(counts.cohorts),
        notes=tuple(notes),
    )


def _as_learned(card: Scorecard, counts: Counts) -> Counts:
    """The training table without the rows that have no outcome, and at the bad rate that the card was fitted at."""
    learned = np.array([sum(card.sections[0].bad), sum(card.sections[0].good), 0.0])
    counts = counts.scaled(learned / np.where(learned > 0, counts.by_outcome, 1))
    return replace(counts, rows=counts.rows * (np.arange(3) != UNKNOWN))


def _accepted_if_booked(
    card: Scorecard, counts: Counts, whole: Flags, periods: dict[str, Flags]
) -> Accepted | None:
    """A book that began before the card was in use is known by its latest period."""
    accepted = accepted_in_training(card)
    parts = [whole, *list(periods.values())[-1:]]
    return accepted if accepted and any(is_booked(accepted, counts, part) for part in parts) else None


def _booked_notes(accepted: Accepted, counts: Counts, months: Flags) -> list[Note]:
    share = counts.accepted.scores.within(months).sum() / counts.everyone.scores.within(months).sum()
    message = (
        "these are booked loans, since few of them are ones that the card refuses. Drift is measured on the "
        f"{share:.0%} that it clearly accepts, against the training loans that it accepts. Defaults and Gini count "
        "them all, overrides and referrals too."
    )
    older = (
        "this card does not keep the characteristics of the training loans that it accepts, so only the score's "
        "drift is measured. Fit it again to measure theirs too."
    )
    return [Note(message)] if accepted.bins else [Note(message), Note(older)]


def realised(cohorts: Cohorts) -> dict[str, Figures]:
    if not len(cohorts) or np.isnan(cohorts.cost).any():
        return {}
    accept, reject = (np.full(len(cohorts), label, dtype=np.int8) for label in (GOOD, BAD))
    rules = {"Card": cohorts.is_accepted.astype(np.int8), "Accept all": accept, "Reject all": reject}
    return {name: cohorts.figures_of(decided) for name, decided in rules.items()}


def risk_bands(card: Scorecard, cohorts: Cohorts) -> tuple[Ints, list[str]]:
    """Each cohort's grade, or for want of grades its band of the risk score; and their names, the safest first."""
    if card.policy.grades or not len(cohorts):
        return cohorts.grade, [f"Grade {grade.name}" for grade in card.policy.grades]
    edges = band_edges(cohorts.risk, RISK_BANDS, cohorts.weight)
    names = [f"Risk score {label}" for label in band_labels(edges.tolist())]
    return len(edges) - band_numbers(cohorts.risk, edges), names[::-1]


def _is_training(card: Scorecard, counts: Counts) -> bool:
    """Whether each class is spread over the bins exactly as in training."""
    return card.has_counts and all(
        np.allclose(
            shares(learned), shares(spread.accounts[:, label].sum(axis=0).tolist()), rtol=0, atol=1e-7
        )
        for section, spread in zip(card.sections, counts.everyone.bins, strict=True)
        for label, learned in ((BAD, section.bad), (GOOD, section.good))
    )


def _reference(card: Scorecard, counts: Counts, periods: dict[str, Flags]) -> _Reference | None:
    everyone = counts.everyone
    if card.has_counts:
        bins = [np.add(section.good, section.bad) for section in card.sections]
        bands = card.bands if any(card.bands.counts) else None
        name = "the loans that the card was recalibrated on" if _is_renewed(card) else "the training table"
        return _Reference(name, training_rows(card), bins, bands, everyone)
    if len(periods) < 2:
        return None
    name, first = next(iter(periods.items()))
    accounts = everyone.scores.within(first)
    bands = score_bands(everyone.scores.values[accounts > 0], accounts[accounts > 0])
    bins = [spread.within(first) for spread in everyone.bins]
    return _Reference(name, everyone.seen(first), bins, bands, everyone)


def _is_renewed(card: Scorecard) -> bool:
    """Whether its counts of all applicants are from a recalibration. Booked loans do not renew those."""
    return bool(card.record.figures.get("recalibration", {}).get("is_baseline"))


def _reviewed(
    name: str,
    card: Scorecard,
    counts: Counts,
    months: Flags,
    reference: _Reference | None,
    bands: tuple[Ints, list[str]],
    *,
    is_mature: bool,
) -> Review:
    score, characteristics = _drifts(card, months, reference) if reference else (None, ())
    causes, found = list(drift_causes([score, *characteristics] if score else characteristics)), None
    segments = {}
    chosen = np.isin(counts.cohorts.month, counts.months[months])
    if chosen.any():
        freedom = card.bin_count - len(card.sections)
        found = performance(
            counts.cohorts.take(chosen), bands[0][chosen], bands[1], training_rows(card), freedom
        )
        segments = segment_performance(card, counts.cohorts.take(chosen))
        causes = [
            *performance_causes(found, is_mature=is_mature),
            *segment_causes(segments, is_mature=is_mature),
            *causes,
        ]
    decisions = shares(counts.decisions.within(months).tolist()).tolist()
    return Review(
        name,
        int(counts.rows[months].sum()),
        float(np.average(counts.everyone.scores.values, weights=counts.everyone.scores.within(months))),
        dict(sorted(zip(DECISIONS, decisions, strict=True))),
        score,
        characteristics,
        found,
        tuple(causes),
        segments=segments,
    )


def _drifts(card: Scorecard, months: Flags, reference: _Reference) -> tuple[Drift | None, tuple[Drift, ...]]:
    now = reference.compared
    if not now.seen(months):
        return None, ()
    noise = 1 / reference.rows + 1 / now.seen(months)
    characteristics = tuple(
        drift_of(s, before, after.within(months), (reference.rows, now.seen(months)))
        for s, before, after in zip(card.sections, reference.bins, now.bins, strict=False)
    )
    bands = reference.bands
    if bands is None:
        return None, characteristics
    numbers = band_numbers(now.scores.values, np.array(bands.edges))
    actual = np.bincount(numbers, now.scores.within(months), len(bands.counts))
    labels = tuple(band_labels(bands.edges))
    return Drift("Score", labels, bands.counts, tuple(actual.tolist()), noise=noise), characteristics


def _each_once(whole: Review, periods: Sequence[Review]) -> list[Cause]:
    """The causes of the whole table and of the latest period: of each subject the worst, and since when it has held.

    A recent change is diluted in the whole. Outcomes lag, so the last period that has some counts as well.
    """
    rated = [period for period in periods if period.performance]
    recent = [
        replace(cause, text=f"in {period.table_name}, {cause.text}")
        for period in (*periods[-1:], *rated[-1:])
        for cause in period.causes
    ]
    by_subject: dict[str, Cause] = {}
    for cause in sorted([*whole.causes, *recent], key=lambda cause: -VERDICTS.index(cause.level)):
        by_subject.setdefault(cause.subject, cause)
    return [
        replace(cause, since=_since(subject, periods if cause.remedy == INVESTIGATE else rated))
        for subject, cause in by_subject.items()
    ]


def _since(subject: str, periods: Sequence[Review]) -> str | None:
    since = None
    for period in reversed(periods):
        if all(cause.subject != subject for cause in period.causes):
            break
        since = period.table_name
    return since


def _bins_json(drift: Drift) -> list[dict[str, Any]]:
    columns = shares(drift.expected).tolist(), shares(drift.actual).tolist(), drift.moves.tolist()
    keys = "bin", "share_before", "share", "points_moved"
    return [dict(zip(keys, row, strict=True)) for row in zip(drift.labels, *columns, strict=True)]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
