"""An earlier card's bins on other loans: the values that they have no place for, and the bins that no longer hold."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note
from xlscore.model.bins import Blank, Characteristic, Range, Values, in_segment
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import BY_BIN, Section
from xlscore.sample.sample import Sample
from xlscore.table.text import fold
from xlscore.table.wording import listed, quoted

MOVED_Z, MOVED_LOG_ODDS = 3.5, 0.25
"""A bin's weight of evidence has moved if by this many standard errors, and by this much.

It takes many, since a card has some 50 bins, whose edges were cut where the base loans happened to differ most.
"""
REVERSED_Z = 2.5
THIN_SHARE, THIN_EXPECTED = 0.005, 10
"""A bin has emptied if it has less than this share, where its old share would have given it so many rows."""


def with_spare_bin(item: Characteristic, sample: Sample) -> Characteristic:
    """With one more bin for the values that have none, so that their loans are learned from too.

    The range of known numbers is lifted, since it will be that of these loans.
    """
    plain, table = replace(item.within, known=Range()), item.training_rows(sample.table)
    if item.kind != "group" and (is_unseen := plain.codes(table) == plain.unseen).any():
        column = plain.read(table.column(item.name)).take(is_unseen)
        values, has_blanks = tuple(column.categories.labels), bool(column.is_blank.any())
        plain = replace(
            plain, bins=(*plain.bins, Values(values, with_blank=has_blanks) if values else Blank())
        )
    return plain.only_for(item.segment) if item.segment else plain


def without_spare_bin(section: Section, item: Characteristic) -> Section:
    """Its loans count as unseen again. They keep its points only if the card gives points to any other value."""
    if len(section.characteristic.bins) == len(item.bins):
        return section
    counts, code, bins = ("good", "bad", "rows"), len(item.within.bins), section.characteristic.bins

    def folded(name: str, values: tuple[float, ...]) -> tuple[float, ...]:
        *own, unseen = values
        spare = own.pop(code)
        return *own, spare + unseen if name in counts else spare if item.takes_rest else unseen

    by_bin: dict[str, Any] = {
        name: folded(name, values) for name in BY_BIN if (values := getattr(section, name))
    }
    return replace(
        section,
        **by_bin,
        characteristic=replace(section.characteristic, bins=(*bins[:code], *bins[code + 1 :])),
    )


def bins_that_fail(base: Scorecard, card: Scorecard, loans: Sample) -> Iterator[Note]:
    """A warning for each of the base's bins that these loans do not bear out."""
    before = {fold(section.name): section for section in base.sections}
    for whole in card.sections:
        earlier, segment = before.get(fold(whole.name)), whole.characteristic.segment
        if not earlier or earlier.within.characteristic.bins != whole.within.characteristic.bins:
            continue
        old, section = earlier.within, whole.within
        sample = loans.take(in_segment(segment, loans.table)) if segment else loans
        name, column = quoted(whole.name), sample.table.column(section.characteristic.columns[0])
        causes = (
            dict(_reversed(old, section, sample)) | dict(_moved(old, section)) | dict(_thin(old, section))
        )
        for code, cause in sorted(causes.items()):
            message = (
                f"the bin {quoted(section.labels[code])} of {name} no longer holds: {cause}. Reclass it."
            )
            yield Note(message, sample.table.place(column), "warning")
        if np.ptp(old.points) and not np.ptp(section.points):
            message = f"{name} no longer holds: on these loans all its bins get the same points. Consider excluding it."
            yield Note(message, sample.table.place(column), "warning")
        if section.row_counts[-1] and section.is_unseen[-1] and section.characteristic.kind == "category":
            strange = column.take(section.characteristic.codes(sample.table) == section.characteristic.unseen)
            values = [*map(quoted, strange.categories.labels), *["a blank"] * bool(strange.is_blank.any())]
            message = (
                f"{name} has no bin for {listed(values)}, in {section.row_counts[-1]:,.0f} of these loans. Such an "
                "applicant is referred. To give them a bin, set the option groups."
            )
            yield Note(message, sample.table.place(column), "warning")


def _evidence(section: Section) -> tuple[Floats, Floats]:
    """Each bin's log-odds against those of all other loans, and its variance by the rows that were seen."""
    good, bad = np.array(section.good, dtype=np.float64), np.array(section.bad, dtype=np.float64)
    cells = np.array([good, bad, good.sum() - good, bad.sum() - bad])
    cells = cells * sum(section.row_counts) / section.accounts.sum() + 0.5
    return np.log(cells[0] * cells[3] / (cells[1] * cells[2])), (1 / cells).sum(axis=0)


def _bad_rate(section: Section, code: int) -> str:
    return f"{section.bad[code] / section.accounts[code]:.1%}"


def _moved(old: Section, new: Section) -> Iterator[tuple[int, str]]:
    """Its risk, beside that of the other bins, is not what it was. A rise in all defaults moves none."""
    if not (old.accounts.any() and new.accounts.any()):
        return
    (before, first), (after, second) = _evidence(old), _evidence(new)
    gap = after - before
    has_moved = (np.abs(gap) > MOVED_Z * np.sqrt(first + second)) & (np.abs(gap) > MOVED_LOG_ODDS)
    then, now = (sum(section.bad) / section.accounts.sum() for section in (old, new))
    for code in np.flatnonzero((has_moved & (old.accounts > 0) & (new.accounts > 0))[:-1]).tolist():
        cause = f"its bad rate is {_bad_rate(new, code)} where all loans have {now:.1%}"
        yield code, f"{cause}, and was {_bad_rate(old, code)} where they had {then:.1%}"


def _reversed(old: Section, new: Section, sample: Sample) -> Iterator[tuple[int, str]]:
    """It had more points than the next bin down, and is now clearly riskier. This needs no counts of the base's."""
    good, bad = sample.seen(new.characteristic.codes(sample.table), len(new.points))
    log_odds, variance = np.log((good + 0.5) / (bad + 0.5)), 1 / (good + 0.5) + 1 / (bad + 0.5)
    ranked = sorted((code for code in old.stated if new.accounts[code]), key=old.risk_points.__getitem__)
    for low, high in pairwise(ranked):
        is_riskier = log_odds[low] - log_odds[high] > REVERSED_Z * np.sqrt(variance[low] + variance[high])
        if is_riskier and old.risk_points[high] > old.risk_points[low]:
            cause = f"it had more points than {quoted(new.labels[low])}, but its bad rate is {_bad_rate(new, high)}"
            yield high, f"{cause} against {_bad_rate(new, low)}"


def _thin(old: Section, new: Section) -> Iterator[tuple[int, str]]:
    before, after = (section.accounts / (section.accounts.sum() or 1.0) for section in (old, new))
    was_solid = (before > 4 * THIN_SHARE) & (before * sum(new.row_counts) >= THIN_EXPECTED)
    for code in np.flatnonzero((was_solid & (after < THIN_SHARE))[:-1]).tolist():
        yield code, f"it has {after[code]:.1%} of these loans, and had {before[code]:.1%}"
