"""Rows that are not independent evidence: one customer's loans, and copies of a row.

Together they form a family. It shares a fold, and counts once in standard errors and in the bootstrap.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import Note, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.candidates.identifiers import is_identifier
from xlscore.sample.candidates.roles import EXCLUDED, IDENTIFIER
from xlscore.sample.sample import Predictor, Sample
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold

# Equal rows are copies if a table of independent characteristics would hold such a row less than once in 50 times.
_BY_CHANCE = 0.02
# A larger set of equal rows is a kind of applicant, such as those with no bureau record, or an identifier's filler.
_LARGEST_SHARE, _LARGEST_ROWS = 0.02, 12
# Without an identifier, customers are looked for by so many columns, each in so many pairs of rows.
_MOST_KEYS, _MOST_PAIRS = 6, 2_000
_ALL = slice(None)


def find_families(sample: Sample, identifiers: Sequence[str]) -> tuple[Ints | None, list[Note]]:
    """Each row's family, numbered by its first row, and notes on what was found.

    Customers that the sample has already, from the option customer, stand in place of the ``identifiers``.
    """
    if sample.multiplicity is not None:  # Equal rows are what a table of counts is made of.
        return None, []
    table, alone = sample.table, np.arange(len(sample))
    links, notes = [], []
    if sample.family is not None and (sample.family != alone).any():
        links.append(sample.family)
        notes.append(Note(_belonging(sample.family), Place(table.name)))
    for column in map(table.column, identifiers if sample.family is None else ()):
        first = _small_sets(customers_by(column))
        later = np.flatnonzero(first != alone)
        if len(later):
            links.append(first)
            message = f'"{column.name}" repeats: {_belonging(first)}'
            notes.append(Note(message, table.place(column, int(later[0]))))
    copies = _copies(sample)
    alike = None if links or sample.family is not None else _same_people(sample)
    if alike is not None and (alike != copies).sum() > _LARGEST_SHARE * len(sample):
        links.append(alike)
        message = f"many rows agree in all that describes a person, so it seems that {_belonging(alike)}"
        notes.append(Note(f"{message} The option customer names the column that tells.", Place(table.name)))
    later = np.flatnonzero(copies != alone)
    if len(later):
        links.append(copies)
        message = (
            f"{len(later):,} of the rows repeat an earlier one, as this one does row "
            f"{table.row_numbers[copies[later[0]]]}. Copies count as one row with their joint weight, and are held "
            "out together."
        )
        notes.append(Note(message, Place(table.name, int(table.row_numbers[later[0]]))))
    return _joined(links) if links else None, notes


def named_customers(table: Table) -> Ints | None:
    """The families of a table to test on, by the columns that are named as identifiers."""
    named = (c for c in table.columns if names.is_key(c.name) and is_identifier(c, table))
    links = [_small_sets(customers_by(column)) for column in named]
    links = [first for first in links if (first != np.arange(len(table))).any()]
    return _joined(links) if links else None


def identifiers_of(sample: Sample, left_out: Mapping[str, str], options: Options) -> list[str]:
    """Whatever the analyst has done with them: excluding one does not make a customer's loans independent."""
    table = sample.table
    included = set(map(fold, options.include))

    def is_customers(column: Column) -> bool:
        if left_out.get(column.name) == EXCLUDED:
            return not names.is_nested_code(column.name) and is_identifier(column, table, sample.is_good)
        if fold(column.name) in included:
            return names.is_owner(column.name) and is_identifier(column, table, sample.is_good)
        return left_out.get(column.name) == IDENTIFIER

    return [column.name for column in table.columns if is_customers(column)]


def customers_by(column: Column) -> Ints:
    """The first row of each row's customer. A row with a blank stands alone."""
    is_word = np.array([*(fold(text) in BLANK_WORDS for text in column.texts), False])[column.text_codes]
    values = column.categories.codes if column.texts else _values(column)
    return np.where(column.is_blank | is_word, np.arange(len(values)), _first_alike(values))


def _belonging(first: Ints) -> str:
    customers = np.count_nonzero(first == np.arange(len(first)))
    return (
        f"{len(first):,} rows belong to {customers:,} customers. One customer's loans are held out together, and "
        "customers are what counts as evidence."
    )


def _same_people(sample: Sample) -> Ints | None:
    """Where no column says whose loan a row is: the first row that describes the same person, if many rows do.

    Rows that share a value of a finely graded column, such as an income, are compared. Most such pairs must agree
    in most predictors, far beyond chance. The predictors in which they agree are then what describes a person.
    """
    if len(sample.predictors) < 4 or len(sample) < 100:
        return None
    some = np.arange(0, len(sample), 1 + len(sample) // 5_000)
    of_some = (_values_of(predictor, sample.table, some) for predictor in sample.predictors)
    shares = [np.unique(own, return_counts=True)[1] / len(some) for own in of_some]
    chance = np.array([share @ share for share in shares])  # That two unrelated rows agree in each predictor.
    for key in np.argsort(chance, kind="stable")[:_MOST_KEYS].tolist():
        values = _values_of(sample.predictors[key], sample.table)
        pairs = np.flatnonzero(np.diff(np.sort(values)) == 0)
        if chance[key] > _BY_CHANCE or len(pairs) < 0.1 * len(sample):
            continue
        order, pairs = np.argsort(values, kind="stable"), pairs[:: 1 + len(pairs) // _MOST_PAIRS]
        both = np.concatenate([order[pairs], order[pairs + 1]])
        agree = np.array(
            [np.equal(*_values_of(x, sample.table, both).reshape(2, -1)) for x in sample.predictors]
        )
        surprise = -np.log(chance) * (np.arange(len(chance)) != key)
        # Agreeing in a predictor is evidence of −ln(chance). A pair needs half of all that there could be, and so much
        # that no unrelated pair in a table of this size is likely to have it.
        is_same = surprise @ agree > max(0.5 * surprise.sum(), np.log(10 * len(sample)))
        if is_same.mean() >= 0.3:
            personal = np.flatnonzero(agree[:, is_same].mean(axis=1) >= 0.95)
            described = np.column_stack([_values_of(sample.predictors[k], sample.table) for k in personal])
            people = np.unique(described, axis=0, return_inverse=True)[1]
            return _small_sets(_first_alike(people.ravel()))
    return None


def _copies(sample: Sample) -> Ints:
    """The first row that each is a copy of, or itself. Equal rows are no copies where chance explains them."""
    copies = np.arange(len(sample))
    rows, hashes = _equal_rows(sample)
    if not len(rows):
        return copies
    first = _first_alike(hashes)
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


def _equal_rows(sample: Sample) -> tuple[Ints, Ints]:
    """The rows that equal another in all predictors, and for each a 64-bit hash of those values."""
    rng = np.random.default_rng(0)
    rows, hashes = np.arange(len(sample)), np.zeros(len(sample), dtype=np.uint64)
    for count, predictor in enumerate(sample.predictors, 1):
        mixed = hashes ^ _values_of(predictor, sample.table, rows).view(np.uint64)
        odd_multiplier = rng.integers(2**63, dtype=np.uint64) | 1
        hashes = (mixed ^ (mixed >> np.uint64(32))) * odd_multiplier
        if count % 8 == 0 or count == len(sample.predictors):  # Rows that differ already need no more work.
            _, same, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
            is_repeated = sizes[same] > 1
            rows, hashes = rows[is_repeated], hashes[is_repeated]
            if not len(rows):
                break
    return rows, hashes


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


def _values_of(predictor: Predictor, table: Table, rows: Ints | slice = _ALL) -> Floats:
    if predictor.kind == "group":
        return predictor.members(table)[rows].astype(np.float64)
    return _values(table.column(predictor.name), rows)


def _values(column: Column, rows: Ints | slice = _ALL) -> Floats:
    """A number for each cell, equal where the cells are."""
    if column.kind == "text":
        return column.categories.codes[rows].astype(np.float64)
    numbers = column.numbers[rows]
    return np.where(np.isnan(numbers), -1e300 * (2 + column.text_codes[rows]), numbers + 0.0)


def _first_alike(values: Floats | Ints) -> Ints:
    """For each row, the first row that has the same value."""
    _, first, same = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(first[same])


def _small_sets(first: Ints) -> Ints:
    """The rows of a set that is too large to be one customer's each stand alone again."""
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
