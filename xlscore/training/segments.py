"""A card for each segment, joined into one.

Each is learned from its segment's loans as any card is, on the same base score and points to double the odds, so a risk
score means the same odds in all of them. A thin segment's card is learned from all the loans.

To join them, each characteristic's points are moved to average 0 in its segment, and what was taken off goes to one
more characteristic, the segment itself. So that holds each segment's average score, and an unseen segment gets the
average of all and nothing else.

There is one cut-off. Where every good loan gains the same and every bad one loses the same, it lies at the odds at
which a loan breaks even. Otherwise each segment's learner has found a cut-off of its own, and the segment gets the
difference to the common one as deal points, which changes none of its decisions.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError, Note, NoteCode
from xlscore.model.bins import Characteristic, in_segment, segment_bin
from xlscore.model.scorecard import OddsCurve, Scorecard
from xlscore.model.section import Section
from xlscore.model.segments import dividing_section, segments_of
from xlscore.options import Options
from xlscore.sample.rows import Rows
from xlscore.sample.sample import Sample
from xlscore.sample.segment import Segment
from xlscore.sample.segmenting import LEAST_OF_A_CLASS
from xlscore.table.text import category_key
from xlscore.table.wording import listed, quoted
from xlscore.training.remarks import on_decisions
from xlscore.training.scale.cutoff import chosen_cutoff
from xlscore.training.scale.points import BASE_ODDS, BASE_SCORE, PDO, promised_curve
from xlscore.training.sections import recounted
from xlscore.training.trained import Trained

SOLID_SEGMENT = 4 * LEAST_OF_A_CLASS
"""If nothing predicts among this many loans of the rarer class, that is a finding, and no want of loans."""

Given = Sequence[Characteristic] | None
TrainCard = Callable[[Sample, Options, Given], Trained]


@dataclass(frozen=True, eq=False)
class _Part:
    """A segment, and the plain card that was learned for it. It has none if nothing predicts there."""

    segment: Segment
    rows: Flags
    trained: Trained | None
    remark: str = ""

    @property
    def card(self) -> Scorecard | None:
        model = self.trained.model if self.trained and self.trained.is_supported else None
        return model if isinstance(model, Scorecard) else None

    @property
    def sections(self) -> list[Section]:
        return [x for x in self.card.sections if x.name != self.segment.column] if self.card else []


def is_segmented(sample: Sample, given: Given) -> bool:
    return bool(sample.segments) or any(item.segment for item in given or ())


def train_segments(sample: Sample, options: Options, given: Given, train: TrainCard) -> Trained:
    """Characteristics that are ``given`` stay as they are, with their segments. A plain card's go to every segment."""
    scale = replace(
        options,
        base_score=BASE_SCORE if options.base_score is None else options.base_score,
        base_odds=options.base_odds or BASE_ODDS,
        pdo=options.pdo or PDO,
        min_approval=None,
        max_bad_rate=None,
    )
    parts, by = _parts(sample, scale, given, train)
    if not any(part.sections for part in parts):
        whole = train(replace(sample, segments=()), options, None)
        message = "nothing predicts the outcome within any segment, so there is one card for all of them."
        return replace(whole, notes=(Note(message, level="warning"), *whole.notes))
    card, notes = _joined(parts, by, sample, options, promised_curve(scale, 0))
    trained = {part.segment: part.trained for part in parts if part.trained}
    return Trained(
        card,
        (*_notes(parts), *notes),
        {x.title(name): value for x, own in trained.items() for name, value in own.tuned.items()},
        {title: why for part in parts for title, why in _left_out(part)},
        lambda: tuple(
            item.only_for(x)
            for x, own in trained.items()
            for item in own.candidates()
            if item.name != by.name
        ),
    )


def _parts(
    sample: Sample, options: Options, given: Given, train: TrainCard
) -> tuple[list[_Part], Characteristic]:
    """Each segment's card, and the characteristic that tells the segments apart."""
    divider = dividing_section(given or ())
    if given and divider is not None:
        by = given[divider]
        parts = [
            _learned(sample, x, options, [item.within for item in given if item.segment == x], by, train)
            for x in segments_of(given)
        ]
    else:
        common = given and [item for item in given if item.name != sample.segments[0].column]
        parts = [_learned(sample, segment, options, common, None, train) for segment in sample.segments]
        by = _divider(parts)
    return parts, by


def _learned(
    sample: Sample,
    segment: Segment,
    options: Options,
    given: Given,
    by: Characteristic | None,
    train: TrainCard,
) -> _Part:
    rows = in_segment(segment, sample.table)
    if given is not None and not given:
        return _Part(segment, rows, None)
    everyone = replace(sample, predictors=sample.predictors_in(segment), segments=())
    fewest = min(sample.loans(rows & sample.is_good), sample.loans(rows & ~sample.is_good))
    if fewest and not segment.is_thin:
        own = _without_constants(everyone.take(rows), segment.column)
        try:
            trained = train(own, options, given) if given or own.predictors else None
        except InputError as error:
            raise InputError(f'in the segment "{segment.label}", {error.message}', error.place) from None
        if trained and trained.is_supported:
            return _Part(segment, rows, trained)
        if fewest >= SOLID_SEGMENT:
            return _Part(
                segment, rows, trained, "nothing predicts the outcome, so everybody gets the same score."
            )
    shared = train(everyone, options, [*given, by] if given and by else given)
    if segment.is_thin:
        return _Part(segment, rows, shared)
    remark = "the loans bear out no points of its own, so it gets those that are learned from all segments."
    return _Part(segment if by else replace(segment, is_thin=True), rows, shared, remark)


def loans_of(segment: Segment, sample: Sample) -> Sample:
    """Those that a segment's characteristics are learned from, with its own predictors."""
    predictors = tuple(x for x in sample.predictors_in(segment) if x.name != segment.column)
    everyone, rows = replace(sample, predictors=predictors, segments=()), in_segment(segment, sample.table)
    if segment.is_thin or len(np.unique(sample.is_good[rows])) < 2:
        return everyone
    return _without_constants(everyone.take(rows), segment.column)


def _without_constants(sample: Sample, column: str) -> Sample:
    """A column may be filled in only for another segment, as a car's age is for car loans."""

    def varies(name: str) -> bool:
        cells = sample.table.column(name)
        numbers = np.nan_to_num(cells.numbers, nan=-np.inf)
        return bool((numbers != numbers[0]).any() or np.ptp(cells.text_codes))

    predictors = (x for x in sample.predictors if x.name != column and any(map(varies, x.columns)))
    return replace(sample, predictors=tuple(predictors))


def _divider(parts: Sequence[_Part]) -> Characteristic:
    """A bin for each segment. The values of a thin one stay apart where the card of all the loans tells them apart."""
    bins = []
    for part in parts:
        segment = part.segment
        items = part.card.characteristics if part.card else ()
        item = next((x for x in items if x.name == segment.column), Characteristic("", "category", ()))
        alike: dict[int, list[str]] = {}
        for value in segment.values:
            alike.setdefault(item.keys.get(category_key(value), item.unseen), []).append(value)
        if segment.with_blank:
            alike.setdefault(item.blank, [])
        for code, values in alike.items():
            with_blank = segment.with_blank and code == item.blank
            bins.append(segment_bin(Segment(segment.column, tuple(values), with_blank)))
    return Characteristic(parts[0].segment.column, "category", tuple(bins))


def _joined(
    parts: Sequence[_Part], by: Characteristic, sample: Sample, options: Options, curve: OddsCurve
) -> tuple[Scorecard, list[Note]]:
    """The segments' characteristics, centred, after one for the segment that makes up what centring took off.

    For each loan, ``level`` is the risk points that it then lacks, and ``deal`` the deal points that it needs to stand
    as far from the common cut-off as it did from its segment's own.
    """
    cutoffs = [_own_cutoff(part, sample, curve) for part in parts]
    cutoff = math.floor(np.average(cutoffs, weights=[sample.total(part.rows) for part in parts])) + 0.5
    sections, level, deal = [], np.zeros(len(sample)), np.zeros(len(sample))
    for part, own_cutoff in zip(parts, cutoffs, strict=True):
        centred = [_centred(section, part, sample) for section in part.sections]
        sections += centred
        if not part.rows.any():
            continue
        loans = sample.take(part.rows)
        score, risk = _scores(part, loans, curve)
        level[part.rows] = risk - _sum([x.within for x in centred], loans, "risk_points")
        rest = score - _sum([x.within for x in centred], loans, "points") - level[part.rows]
        deal[part.rows] = rest + cutoff - own_cutoff
    is_known = np.any([part.rows for part in parts], axis=0)
    reason = next((x.reason for x in sample.predictors if x.name == by.name), "")
    sections.insert(0, _dividing_section(by, reason, sample, level, deal, is_known))
    scores = _sum(sections, sample, "points")
    cutoff, moved = chosen_cutoff(scores, cutoff, sample, options)
    cards = [part.card for part in parts if part.card]
    dimension = sum(card.dimension for card in cards)
    card = replace(cards[0], sections=tuple(sections), cutoff=cutoff, curve=curve, dimension=dimension)
    return card, [*moved, *on_decisions(scores > cutoff)]


def _scores(part: _Part, loans: Sample, curve: OddsCurve) -> tuple[Floats, Floats]:
    """The scores and the risk scores of a segment's loans on its own card, or else at the odds of all of them."""
    if part.card:
        return _sum(part.card.sections, loans, "points"), _sum(part.card.sections, loans, "risk_points")
    half = 0.5 * loans.accounts / len(loans)
    odds = (loans.total(loans.is_good) + half) / (loans.total(~loans.is_good) + half)
    score = np.full(len(loans), float(round(_score_at(odds, curve))))
    return score, score


def _sum(sections: Sequence[Section], loans: Sample, kind: str) -> Floats:
    each = (
        np.array(getattr(x, kind), dtype=np.float64)[x.characteristic.codes(loans.table)] for x in sections
    )
    return sum(each, np.zeros(len(loans)))


def _score_at(odds: float, curve: OddsCurve) -> float:
    """The curve's first two knots lie one doubling of the odds apart."""
    points_to_double = curve.scores[1] - curve.scores[0]
    return curve.scores[0] + points_to_double * (math.log(odds) - curve.log_odds[0]) / math.log(2)


def _own_cutoff(part: _Part, sample: Sample, curve: OddsCurve) -> float:
    is_flat = all(len(np.unique(sample.cost[side])) == 1 for side in (sample.is_good, ~sample.is_good))
    if part.card and not is_flat:
        return part.card.cutoff
    odds = _break_even(sample, part.rows) or _break_even(sample, np.ones(len(sample), dtype=bool)) or 1.0
    return math.floor(_score_at(odds, curve)) + 0.5


def _break_even(rows: Rows, among: Flags) -> float | None:
    """The odds of being good at which the mean gain and the mean loss cancel."""
    gain, loss = (rows.mean(rows.cost, among & side) for side in (rows.is_good, ~rows.is_good))
    return loss / gain if gain > 0 and loss > 0 else None


def _centred(section: Section, part: _Part, sample: Sample) -> Section:
    """With the counts of the segment's own loans, among which its risk points average 0."""
    section = recounted(section.only_for(part.segment, 0, 0, 0), sample)
    own = section.accounts * section.applies
    mean = round(float(own @ section.risk_points / own.sum()) if own.any() else section.risk_points[-1])
    points = (x - mean if applies else 0 for x, applies in zip(section.points, section.applies, strict=True))
    return replace(section, points=tuple(points))


def _dividing_section(
    by: Characteristic, reason: str, sample: Sample, level: Floats, deal: Floats, is_known: Flags
) -> Section:
    """``level`` and ``deal`` are the risk points and the deal points that each row still lacks."""
    codes = by.codes(sample.table)
    bins = [(codes == code) & is_known for code in range(by.unseen + 1)]
    risk, deals = (
        tuple(round(sample.mean(values, rows if sample.total(rows) else is_known)) for rows in bins)
        for values in (level, deal)
    )
    points = tuple(map(sum, zip(risk, deals, strict=True)))
    return recounted(Section(by, points, (), (), reason, deal_points=deals if any(deals) else None), sample)


def _left_out(part: _Part) -> Iterator[tuple[str, str]]:
    reasons = dict(part.trained.left_out) if part.trained else {}
    if part.trained and not part.card:
        reasons |= dict.fromkeys(
            (x.name for x in part.trained.model.characteristics), "its effect could be chance"
        )
    return ((part.segment.title(name), why) for name, why in reasons.items() if name != part.segment.column)


def _notes(parts: Sequence[_Part]) -> Iterator[Note]:
    """Each once, with the segments that it is about. Those on a segment's own cut-off no longer hold."""
    found: dict[Note, list[str]] = {}
    for part in parts:
        notes = list(part.trained.notes) if part.trained and part.card else []
        if part.remark:
            notes.append(Note(part.remark, level="warning"))
        for note in (note for note in notes if note.code is not NoteCode.CUTOFF):
            found.setdefault(note, []).append(quoted(part.segment.label))
    for note, names in found.items():
        if len(names) == len(parts):
            yield note
        else:
            segments = "segments" if len(names) > 1 else "segment"
            yield replace(note, message=f"in the {segments} {listed(names)}, {note.message}")
