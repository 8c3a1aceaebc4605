"""Rows that are not independent, and so must share a fold: copies of a row, and one customer's loans."""

from collections.abc import Sequence

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import Note, Place
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Column, Table

# Equal rows are copies if a table of independent characteristics would hold such a row less than once in 50 times.
_BY_CHANCE = 0.02
# A larger set of equal rows is a kind of applicant, such as those with no bureau record, or an identifier's filler.
_LARGEST_SHARE, _LARGEST_ROWS = 0.02, 12


def find_families(sample: Sample, identifiers: Sequence[str]) -> tuple[Ints | None, list[Note]]:
    """Each row's family, numbered by its first row, and notes on what was found."""
    table, alone = sample.table, np.arange(len(sample))
    links, notes = [], []
    if len(later := np.flatnonzero((copies := _copies(sample)) != alone)):
        links.append(copies)
        original = table.row_numbers[copies[later[0]]]
        message = (
            f"{len(later):,} of the rows repeat an earlier one, as this one does row {original}. "
            "Copies count as one row with their joint weight, and are held out together. "
            "Remove them if they are not separate loans."
        )
        place = Place(table.name, int(table.row_numbers[later[0]]))
        notes.append(Note(message, place, "warning" if len(later) > 0.05 * len(sample) else "info"))
    for column in map(table.column, identifiers):
        first = _small_sets(np.where(column.is_blank, alone, _first_alike(_values(column))))
        if len(later := np.flatnonzero(first != alone)):
            links.append(first)
            message = (
                f'"{column.name}" repeats: {len(sample):,} rows belong to {len(sample) - len(later):,} customers. '
                "One customer's loans are held out together."
            )
            notes.append(Note(message, table.place(column, int(later[0]))))
    return _joined(links) if links else None, notes


def _copies(sample: Sample) -> Ints:
    """The first row that each is a copy of, or itself."""
    rng = np.random.default_rng(0)
    rows, marks = np.arange(len(sample)), np.zeros(len(sample), dtype=np.uint64)
    copies = rows.copy()
    for count, predictor in enumerate(sample.predictors, 1):
        values = _values_of(predictor, sample.table)[rows].view(np.uint64)
        marks = ((marks ^ values) ^ ((marks ^ values) >> np.uint64(32))) * (
            rng.integers(2**63, dtype=np.uint64) | 1
        )
        if count % 8 == 0 or count == len(sample.predictors):  # Rows that differ already need no more work.
            _, same, sizes = np.unique(marks, return_inverse=True, return_counts=True)
            rows, marks = rows[sizes[same] > 1], marks[sizes[same] > 1]
            if not len(rows):
                return copies
    first = _first_alike(marks)
    sizes = np.bincount(first)[first]
    if len(rows) == len(sample) and np.gcd.reduce(sizes) > 1 and len(np.unique(first)) > 20:
        is_copy = np.ones(len(rows), dtype=bool)  # The whole table was repeated.
    else:
        is_mixed = np.isin(first, first[sample.labels[rows] != sample.labels[rows[first]]])
        is_rare = _expected(sample, rows) < _BY_CHANCE
        # Related characteristics make rare rows meet more often. Such rows, unlike copies, differ in their outcomes.
        differing = 1 - np.sum((np.bincount(sample.labels) / len(sample)) ** 2)
        is_copy = is_rare & ~is_mixed & (np.sum(is_rare & is_mixed) <= differing / 2 * is_rare.sum())
    copies[rows[is_copy]] = rows[first[is_copy]]
    return _small_sets(copies)


def _expected(sample: Sample, rows: Ints) -> Floats:
    """How many rows like each of these there would be if the characteristics were independent."""
    expected = np.full(len(rows), float(len(sample)))
    for predictor in sample.predictors:
        values = _values_of(predictor, sample.table)
        ordered, own = np.sort(values), values[rows]
        expected *= (np.searchsorted(ordered, own, "right") - np.searchsorted(ordered, own)) / len(sample)
        if expected.max() < _BY_CHANCE:
            break
    return expected


def _values_of(predictor: Predictor, table: Table) -> Floats:
    if predictor.kind == "group":
        return predictor.members(table).astype(np.float64)
    return _values(table.column(predictor.name))


def _values(column: Column) -> Floats:
    """A number for each cell, equal where the cells are."""
    if column.kind == "text":
        return column.categories.codes.astype(np.float64)
    return np.where(np.isnan(column.numbers), -1e300 * (2 + column.text_codes), column.numbers + 0.0)


def _first_alike(values: Floats | Ints) -> Ints:
    _, first, same = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(first[same])


def _small_sets(first: Ints) -> Ints:
    is_small = np.bincount(first)[first] <= max(_LARGEST_ROWS, _LARGEST_SHARE * len(first))
    return np.where(is_small, first, np.arange(len(first)))


def _joined(links: list[Ints]) -> Ints:
    """Rows that any chain of links connects get the number of the first."""
    family = np.arange(len(links[0]))
    while True:
        before = family
        for first in links:
            least = family.copy()
            np.minimum.at(least, first, family)
            family = family[least[first]]
        if (family == before).all():
            return family
