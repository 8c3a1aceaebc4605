"""Characteristic analysis: how well each candidate tells good from bad on its own, and what to look out for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.evidence import weight_of_evidence
from xlscore.evaluate.holdout import HeldOut, last_early_date
from xlscore.evaluate.ranking import Ranking
from xlscore.evaluate.stability import psi_parts
from xlscore.model.bins import Characteristic, Range, Values, in_segment
from xlscore.model.known import as_seen
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.candidates.roles import DATE
from xlscore.sample.reading import Reading
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Predictor
from xlscore.sample.segment import Segment
from xlscore.table.dates import date_text
from xlscore.table.table import Column

_ROWS_TO_CORRELATE = 5_000


@dataclass(frozen=True, eq=False)
class BinCounts:
    """The good and the bad accounts in each bin."""

    good: Floats
    bad: Floats

    @classmethod
    def of(cls, rows: Rows, codes: Ints, size: int) -> "BinCounts":
        good, bad = rows.counts(codes, size)
        return cls(good[:size], bad[:size])

    @property
    def accounts(self) -> Floats:
        return self.good + self.bad

    @property
    def bad_rate(self) -> Floats:
        return _ratio(self.bad, self.accounts)

    @property
    def woe(self) -> Floats:
        return weight_of_evidence(self.good.tolist(), self.bad.tolist())[0]

    @property
    def iv_parts(self) -> Floats:
        return weight_of_evidence(self.good.tolist(), self.bad.tolist())[1]

    @property
    def iv(self) -> float:
        return float(self.iv_parts.sum())

    @property
    def gini(self) -> float:
        """Of the bins in the order of their bad rates."""
        order = np.argsort(-self.bad_rate)
        ranking = Ranking(self.good[order], self.bad[order])
        return max(0.0, ranking.gini_value()) if ranking.has_both_classes else 0.0


@dataclass(frozen=True, eq=False)
class Candidate:
    predictor: Predictor
    characteristic: Characteristic
    counts: BinCounts
    blank_share: float
    trend: str
    """Of the points as the value rises, in the words of the option monotone; "" where the bins have no order."""
    cautions: tuple[str, ...]
    correlate: tuple[str, float] | None = None
    psi: float | None = None
    """With ``late_iv``, of the latest quarter of the loans."""
    late_iv: float | None = None
    points: Sequence[float] | None = None
    """Its risk points, if it is on the card."""
    why_dropped: str = ""
    held_out_bad_rate: Floats | None = None
    held_out_pd: Floats | None = None

    @property
    def name(self) -> str:
        return self.characteristic.name

    def to_json(self) -> dict[str, Any]:
        counts = self.counts
        bins = zip(
            self.characteristic.labels,
            counts.good.tolist(),
            counts.bad.tolist(),
            counts.woe.tolist(),
            strict=True,
        )
        return {
            "name": self.name,
            "iv": counts.iv,
            "gini": counts.gini,
            "blank_share": self.blank_share,
            "trend": self.trend or None,
            "correlate": self.correlate and dict(zip(("name", "correlation"), self.correlate, strict=True)),
            "psi": self.psi,
            "late_iv": self.late_iv,
            "cautions": list(self.cautions),
            "edges": list(self.characteristic.edges),
            "bins": [dict(zip(("label", "good", "bad", "woe"), row, strict=True)) for row in bins],
        }


@dataclass(frozen=True, eq=False)
class Screening:
    reading: Reading
    candidates: tuple[Candidate, ...]
    """From the highest information value."""
    late: str = ""
    """Which loans are the latest quarter, if there is a date."""
    held_out: HeldOut | None = None
    """After a fit."""


def screen(reading: Reading, options: Options, characteristics: Sequence[Characteristic]) -> Screening:
    sample = reading.sample
    predictors = {predictor.name: predictor for predictor in sample.predictors}
    is_late, late = _latest_quarter(reading, options)
    some = np.random.default_rng(0).permutation(len(sample))[:_ROWS_TO_CORRELATE]
    evidence = np.empty((len(characteristics), len(some)))
    candidates, part = [], sample.table.take(some)
    for k, item in enumerate(characteristics):
        if item.known is None:  # For the labels that a card would give these bins.
            item = replace(as_seen(item, part), known=None)
        predictor, codes = predictors[item.name], item.codes(sample.table)
        counts = BinCounts.of(sample, codes, item.unseen)
        evidence[k] = np.r_[counts.woe, 0.0][codes[some]]
        column = sample.table.column(predictor.columns[0])
        blanks = 0.0 if item.kind == "group" else sample.mean(_is_blank(column, item))
        trend = _trend(predictor, item, counts.woe.tolist(), counts)
        candidate = Candidate(predictor, item, counts, blanks, trend, _cautions(reading, predictor, item))
        if is_late is not None:
            candidate = _over_time(candidate, sample, codes, is_late)
        candidates.append(candidate)
    candidates = _with_correlates(candidates, evidence, sample.weight[some])
    return Screening(reading, tuple(sorted(candidates, key=lambda candidate: -candidate.counts.iv)), late)


def _cautions(reading: Reading, predictor: Predictor, item: Characteristic) -> tuple[str, ...]:
    cautions = []
    if item.name in reading.overruled:
        cautions.append(reading.overruled[item.name])
    if predictor.is_code:
        cautions.append("a code")
    elif item.kind != predictor.kind:
        cautions.append("may be a code")
    if predictor.is_age:
        cautions.append("age: 62 or over gets no fewer points")
    return tuple(cautions)


def _over_time(candidate: Candidate, rows: Rows, codes: Ints, is_late: Flags) -> Candidate:
    """With the PSI of the latest loans against the earlier ones, and its information value among the latest."""
    size = candidate.characteristic.unseen + 1
    # One pass counts both periods: the late loans' bins are numbered after the early ones'.
    both = BinCounts.of(rows, np.where(is_late, codes.astype(np.intp) + size, codes), 2 * size)
    early, late = both.accounts.reshape(2, -1).tolist()
    latest = BinCounts(both.good[size:-1], both.bad[size:-1])  # Without the bin for unseen values.
    return replace(candidate, psi=float(psi_parts(early, late).sum()), late_iv=latest.iv)


def screen_card(
    reading: Reading,
    options: Options,
    card: Scorecard,
    held_out: HeldOut,
    left_out: Mapping[str, str],
    candidates: Sequence[Characteristic] = (),
) -> Screening:
    """The card's own bins, and those of the ``candidates`` that it has dropped for the reasons in ``left_out``."""
    if card.segments:
        return _by_segment(reading, options, card, held_out, left_out, candidates)
    sections = {section.name: section for section in card.sections}
    dropped = [item for item in candidates if item.name not in sections]
    screening = screen(reading, options, [*card.characteristics, *dropped])

    def after_fit(candidate: Candidate) -> Candidate:
        if candidate.name not in sections:
            return replace(candidate, why_dropped=left_out.get(candidate.name, "not chosen"))
        item, rows = candidate.characteristic, held_out.sample
        points, codes = sections[candidate.name].risk_points[:-1], item.codes(rows.table)
        tested = BinCounts.of(rows, codes, item.unseen)
        expected = None if held_out.pd is None else np.bincount(codes, held_out.pd * rows.weight, item.unseen)
        return replace(
            candidate,
            points=points,
            trend=_trend(candidate.predictor, item, points, candidate.counts),
            held_out_bad_rate=tested.bad_rate if held_out.is_test_table else None,
            held_out_pd=None if expected is None else _ratio(expected[: item.unseen], tested.accounts),
        )

    return replace(screening, candidates=tuple(map(after_fit, screening.candidates)), held_out=held_out)


def _by_segment(
    reading: Reading,
    options: Options,
    card: Scorecard,
    held_out: HeldOut,
    left_out: Mapping[str, str],
    candidates: Sequence[Characteristic],
) -> Screening:
    """Each segment's candidates, on the loans that it was learned from. They bear the titles that options take."""
    common = replace(card, sections=tuple(x for x in card.sections if not x.characteristic.segment))
    whole = screen_card(reading, options, common, held_out, {})
    found = list(whole.candidates)
    for segment in card.segments:
        sample = replace(reading.sample, predictors=reading.sample.predictors_in(segment))
        tested = held_out
        if not segment.is_thin:
            sample = sample.take(in_segment(segment, sample.table))
            tested = held_out.among(in_segment(segment, held_out.sample.table))
        own = replace(
            card, sections=tuple(x.within for x in card.sections if x.characteristic.segment == segment)
        )
        dropped = [item.within for item in candidates if item.segment == segment]
        if not len(sample) or not (own.sections or dropped):
            continue
        why = {
            item.name: left_out[title] for item in dropped if (title := segment.title(item.name)) in left_out
        }
        part = screen_card(replace(reading, sample=sample), options, own, tested, why, dropped)
        found += [_titled(candidate, segment) for candidate in part.candidates]
    return replace(whole, candidates=tuple(found))


def _titled(candidate: Candidate, segment: Segment) -> Candidate:
    title = segment.title(candidate.name)
    predictor, item = replace(candidate.predictor, name=title), replace(candidate.characteristic, name=title)
    return replace(candidate, predictor=predictor, characteristic=item)


def _ratio(above: Any, below: Floats) -> Floats:
    return np.asarray(np.divide(above, below, out=np.full(len(below), np.nan), where=below > 0))


def _is_blank(column: Column, item: Characteristic) -> Flags:
    """Among numbers, words such as NA count too."""
    return np.isnan(column.numbers) if item.kind == "number" and not item.keys else column.is_blank


def _trend(predictor: Predictor, item: Characteristic, heights: Sequence[float], counts: BinCounts) -> str:
    if item.kind != "number" and not predictor.order:
        return ""
    ordered = Range if item.kind == "number" else Values
    rows = zip(item.bins, heights, counts.accounts, strict=True)
    steps = np.sign(
        np.diff([height for bin, height, accounts in rows if accounts and isinstance(bin, ordered)])
    )
    turns = tuple(int(sign) for sign, _ in groupby(steps[steps != 0]))
    return {(): "", (1,): "up", (-1,): "down", (1, -1): "peak", (-1, 1): "valley"}.get(turns, "none")


def _with_correlates(candidates: list[Candidate], evidence: Floats, weight: Floats) -> list[Candidate]:
    """By the correlation of their weights of evidence, which serves numbers and categories alike."""
    centred = (evidence - (evidence @ weight / weight.sum())[:, None]) * np.sqrt(weight)
    centred[np.ptp(evidence, axis=1) == 0] = 0
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
    correlations = centred @ centred.T
    np.fill_diagonal(correlations, 0)
    closest = np.abs(correlations).argmax(axis=1).tolist()
    return [
        replace(candidate, correlate=(candidates[k].name, float(row[k].clip(-1, 1)))) if row[k] else candidate
        for candidate, row, k in zip(candidates, correlations, closest, strict=True)
    ]


def _latest_quarter(reading: Reading, options: Options) -> tuple[Flags | None, str]:
    """By the option date, or else by the table's first date that is no birthday."""
    sample = reading.sample
    dated = (name for name, why in reading.left_out.items() if why == DATE and name not in sample.protected)
    name = options.date or next(dated, None)
    if not name:
        return None, ""
    column = sample.table.column(name)
    is_dated = ~np.isnan(column.numbers)
    dates, weight = column.numbers[is_dated], sample.weight[is_dated]
    if not len(dates) or not np.ptp(dates):
        return None, ""
    last = last_early_date(dates, weight)
    when = date_text(last) if column.kind == "date" else f"{last:.10g}"
    return column.numbers > last, f'those with "{column.name}" after {when}'
