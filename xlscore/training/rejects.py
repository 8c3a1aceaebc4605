"""Reject inference by fuzzy augmentation: each refused applicant is learned from as part good and part bad."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.model.bins import Characteristic
from xlscore.model.scorecard import Scorecard, Section
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.sample.weighing.weights import read_weights
from xlscore.table.coding import missing_apart
from xlscore.table.table import Column, Table
from xlscore.training.card import train_card
from xlscore.training.trained import Trained
from xlscore.training.tuning import DONORS, REFUSED_BLANKS


@dataclass(frozen=True, eq=False)
class Inference:
    known: Sample
    without: Scorecard
    """The card of the known outcomes alone."""
    card: Scorecard
    refused: Table
    """The card's columns, with those that the refused lack filled in."""
    weight: Floats
    pd: Floats
    odds: float
    lacking: tuple[str, ...]


def train_with_rejects(
    sample: Sample, rejects: Table, options: Options, characteristics: Sequence[Characteristic] | None = None
) -> tuple[Trained, Inference]:
    """The known outcomes choose the bins and give the refused a PD; then both give the points and the cut-off.

    The odds of being bad are ``reject_odds`` times those of an accepted customer with the same answers.
    """
    first = train_card(sample, options, characteristics)
    without, rng = first.model, np.random.default_rng(options.seed)
    assert isinstance(without, Scorecard)
    refused, lacking, strange = _filled_in(without, sample, rejects, rng)
    plain = without.pd(refused)
    pd = options.reject_odds * plain / (1 - plain + options.reject_odds * plain)
    weight = read_weights(rejects, options)
    everyone, left_out = _augmented(without, sample, refused, weight, pd, rng), dict(first.left_out)
    second = train_card(everyone, options, without.characteristics)
    if characteristics is None and options.shape != "free" and (idle := _idle(second, sample, without)):
        left_out |= dict.fromkeys(idle, "with the refused applicants it has no points")
        second = train_card(
            everyone, options, [item for item in without.characteristics if item.title not in idle]
        )
    assert isinstance(second.model, Scorecard)
    known = {section.name: section for section in without.sections}
    sections = tuple(_with_counts(section, known[section.name]) for section in second.model.sections)
    card = replace(second.model, sections=sections, dimension=without.dimension)
    notes = [
        Note(
            f'the {len(refused):,} refused applicants of "{rejects.name}" were learned from too, as if their odds of '
            f"being bad were {options.reject_odds:g} times those of accepted customers like them (the option "
            "reject_odds). Held-out figures are of known outcomes only."
        )
    ]
    if lacking:
        names = ", ".join(f'"{name}"' for name in lacking)
        message = (
            f"the refused lack {names}. Each was given the values of an accepted loan of about the same risk."
        )
        notes.append(Note(message, Place(rejects.name), "warning"))
    if strange:
        names = ", ".join(f'"{name}" ({rows:,})' for name, rows in strange.items())
        message = (
            f"some of the refused have a value or a blank that no accepted loan has, in {names}. They were given the "
            "value of an accepted loan of about the same risk. Check that both tables spell the values alike."
        )
        notes.append(Note(message, Place(rejects.name), "warning"))
    trained = replace(
        second,
        model=card,
        notes=(*notes, *second.notes),
        left_out=left_out,
        candidates=first.candidates,
        is_fixed=first.is_fixed,
        is_supported=first.is_supported,
    )
    return trained, Inference(sample, without, card, refused, weight, pd, options.reject_odds, lacking)


def _idle(trained: Trained, sample: Sample, without: Scorecard) -> list[str]:
    """The characteristics that inference has left without points, unless that is all of them."""
    assert isinstance(trained.model, Scorecard)
    kept = {predictor.name for predictor in sample.predictors if predictor.is_kept}
    kept |= {segment.column for segment in without.segments}
    idle = [
        new.name
        for new, old in zip(trained.model.sections, without.sections, strict=True)
        if np.ptp(old.points)
        and not np.ptp(new.points)
        and not new.deal_points
        and new.characteristic.name not in kept
    ]
    return idle if len(idle) < len(without.sections) else []


def _filled_in(
    card: Scorecard, sample: Sample, rejects: Table, rng: np.random.Generator
) -> tuple[Table, tuple[str, ...], dict[str, int]]:
    """Also the columns that the refused lack, and how many of them have a value that nothing is known of."""

    def has(name: str) -> bool:
        column = rejects.find(name)
        blanks = sample.table.column(name).is_blank.mean()
        return column is not None and bool(column.is_blank.mean() <= blanks + REFUSED_BLANKS)

    present = tuple(s for s in card.sections if all(map(has, s.characteristic.columns)))
    if not present:
        raise InputError(
            f"the refused applicants have none of the card's columns ({', '.join(s.name for s in card.sections)}). "
            "Give them under the same headers, or clear the option rejects.",
            Place(rejects.name, rejects.header_row),
        )
    if card.divider is not None and card.sections[card.divider] not in present:
        raise InputError(
            f'the refused applicants lack "{card.segments[0].column}", so their segments are not known. Add that '
            "column, or clear the option rejects or the option segment.",
            Place(rejects.name, rejects.header_row),
        )
    part = replace(card, sections=present)
    donors = _donors(part.risk_score(sample.table), sample.weight, part.risk_score(rejects), rng)
    columns: list[Column] = []
    lacking: list[str] = []
    strange = {}
    for item in {item.name: item for item in card.characteristics}.values():
        sections = [
            x for x in present if x.characteristic.name == item.name
        ]  # One for each segment that has it.
        if not sections:
            lacking += item.columns
            columns += [sample.table.column(name).take(donors) for name in item.columns]
            continue
        is_strange = np.any([_is_strange(section, rejects) for section in sections], axis=0)
        rows = np.where(is_strange, donors, len(sample) + np.arange(len(rejects)))
        columns += [
            _stacked(sample.table.column(name), rejects.column(name)).take(rows) for name in item.columns
        ]
        if is_strange.any():
            strange[item.name] = int(is_strange.sum())
    return replace(rejects, columns=tuple(columns)), tuple(lacking), strange


def _is_strange(section: Section, rejects: Table) -> Flags:
    item, codes = section.characteristic, section.characteristic.codes(rejects)
    return np.asarray(
        (codes == item.unseen) | ((codes == item.blank) & (np.array(section.row_counts)[codes] == 0))
    )


def _augmented(
    card: Scorecard, sample: Sample, refused: Table, weight: Floats, pd: Floats, rng: np.random.Generator
) -> Sample:
    """The known rows, then the refused as bad, then as good, with the costs of known loans of a like deal."""
    known, wanted = (card.score(table) - card.risk_score(table) for table in (sample.table, refused))
    lenders = [np.arange(len(sample))]
    for label in (0, 1):
        rows = np.flatnonzero(sample.labels == label)
        lenders.append(rows[_donors(known[rows], sample.weight[rows], wanted, rng)])
    columns = tuple(_stacked(sample.table.column(column.name), column) for column in refused.columns)
    own = replace(sample.table, columns=tuple(sample.table.column(column.name) for column in columns))
    numbers = np.r_[sample.table.row_numbers, refused.row_numbers, refused.row_numbers]
    family = lenders[0] if sample.family is None else sample.family
    twins = family.max() + 1 + np.arange(len(refused))
    names = {item.name for item in card.characteristics}
    return replace(
        replace(sample, table=own).take(np.concatenate(lenders)),
        table=replace(own, columns=columns, row_numbers=numbers),
        predictors=tuple(predictor for predictor in sample.predictors if predictor.name in names),
        weight=np.r_[sample.weight, weight * pd, weight * (1 - pd)],
        family=np.r_[family, twins, twins],
    )


def _donors(values: Floats, weight: Floats, wanted: Floats, rng: np.random.Generator) -> Ints:
    """For each wanted value, a row with about that value, drawn in proportion to its weight."""
    order = np.lexsort((rng.random(len(values)), values))
    reached = np.r_[0, weight[order].cumsum()]
    first = np.maximum(np.searchsorted(values[order], wanted, "left") - DONORS, 0)
    last = np.minimum(np.searchsorted(values[order], wanted, "right") + DONORS, len(values))
    drawn = np.searchsorted(reached, rng.uniform(reached[first], reached[last]), "right") - 1
    return order[drawn.clip(max=len(values) - 1)]


def _stacked(known: Column, refused: Column) -> Column:
    known, refused = missing_apart(known), missing_apart(refused)
    codes = np.where(refused.text_codes < 0, -1, refused.text_codes + len(known.texts))
    numbers = np.r_[known.numbers, refused.numbers, refused.numbers]
    codes, texts = np.r_[known.text_codes, codes, codes], known.texts + refused.texts
    return Column(known.name, known.position, known.kind, numbers, codes, texts)


def _with_counts(section: Section, known: Section) -> Section:
    """A card counts the outcomes that were seen, and none that were inferred."""
    return replace(section, good=known.good, bad=known.bad, rows=known.rows)
