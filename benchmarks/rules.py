"""The rules of the strict shape, checked on a finished card and its training rows by other means than training's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.sample.sample import Sample


def breaches(card: Scorecard, sample: Sample) -> list[str]:
    """Each breach, in words."""
    found = [f"{len(card.sections)} characteristics"] * (len(card.sections) > 15)
    found += [f"{card.bin_count} bins"] * (card.bin_count > 100)
    found += [f"{section.name}: {breach}" for section in card.sections for breach in _breaches(section)]
    numbers = [section.name for section in card.sections if section.characteristic.kind == "number"]
    if len(numbers) > 1:
        ranks = (
            pd.DataFrame({name: sample.table.column(name).numbers for name in numbers}).rank().corr().abs()
        )
        found += [f"{a} repeats {b}" for a in numbers for b in numbers if a < b and ranks.loc[a, b] > 0.95]
    return found


def _means_none(rate: np.ndarray, size: np.ndarray, blank: int, stated: list[int]) -> bool:
    """Whether blanks are common, and safer than the answers by more than chance."""
    answered = np.average(rate[stated], weights=size[stated])
    error = np.sqrt(
        rate @ size / size.sum() * (1 - rate @ size / size.sum()) * (1 / size[blank] + 1 / size[stated].sum())
    )
    return size[blank] >= 0.05 * size.sum() and answered - rate[blank] > 2.5 * error


def _breaches(section: Section) -> Iterator[str]:
    item, points = section.characteristic, np.array(section.risk_points[:-1])
    size = np.add(section.good, section.bad)[:-1]
    rate, share, stated = (
        np.array(section.bad[:-1]) / np.maximum(size, 1e-9),
        size / size.sum(),
        section.stated,
    )
    if len(set(section.points)) < 2:
        yield "no points"
    rises = np.sign(np.diff(points[: len(item.edges) + 1]))
    if np.count_nonzero(np.diff(rises[rises != 0])) > 1:
        yield "two turns"
    for codes in (slice(None), stated):
        if (
            np.ptp(points[codes])
            and np.cov(points[codes], rate[codes], aweights=size[codes], bias=True)[0, 1] > 0
        ):
            yield "opposes its bad rates"
    for place, code in enumerate(stated if item.kind != "group" and len(stated) > 1 else ()):
        others = stated[max(place - 1, 0) : place + 2] if item.kind == "number" else stated
        pooled = (rate[code] * size[code] + rate[others] * size[others]) / (size[code] + size[others])
        variance = pooled * (1 - pooled) * (1 / size[code] + 1 / size[others])
        z = np.abs(rate[others] - rate[code]) / np.sqrt(variance + 1e-12)
        if share[code] < 0.01 - 1e-9 or (share[code] < 0.05 - 1e-9 and z.max() < 1.5):
            yield f"{section.labels[code]} is thin"
    is_doubtful = item.blank != item.unseen and stated and not _means_none(rate, size, item.blank, stated)
    for own in (points, np.array(section.points)):
        if is_doubtful and own[item.blank] > own[stated].max():
            yield "a blank beats every answer"
