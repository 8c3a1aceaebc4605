"""A seeded sample of a large table, stratified by outcome, with the weights that make it stand for the whole."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from xlscore.arrays import Ints
from xlscore.engine.loans import chosen
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.progress import announce
from xlscore.sample.language.derived import parse_derivations
from xlscore.sample.language.expression import negated
from xlscore.sample.outcome import MOST_STATUSES, outcome_column
from xlscore.sample.reading import require_outcome
from xlscore.sample.recipe import Recipe
from xlscore.sample.weighing.weights import SAMPLING_WEIGHT
from xlscore.table.block import no_codes
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key

SAMPLE_ROWS, SAMPLE_CELLS = 250_000, 20_000_000
_PILOT_ROWS, _UNRATED_ROWS = 20_000, 1_000
_STRATUM = "xlscore_stratum"
# Multiples of the golden ratio fall evenly and in no step with any pattern in the rows (Weyl).
_WHOLE, _GOLDEN = 2**32, 2654435761
_POSITION = {
    "spark": "(monotonically_increasing_id() + 1)",
    "sqlserver": "ROW_NUMBER() OVER (ORDER BY (SELECT NULL))",
}


def drawn(book: DatabaseBook, options: Options) -> Table:
    """The engine counts the rows of each outcome, and returns a share of each."""
    announce(f"Drawing a sample of {book.name}")
    terms = Terms(book, parse_derivations(options.derive))
    if options.where:
        book = chosen(terms, [terms.condition(options.where, "where")])
        if not book.rows:
            raise InputError(f'no row meets the option where, "{options.where}". Widen it, or clear it.')
    stratum = _stratum(book, terms, options)
    counts = terms.distinct(stratum, book, MOST_STATUSES + 2)
    if counts is None:  # No outcome has so many values, as the reading will say.
        stratum, counts = "'all'", {"all": book.rows}
    unrated = {"", *map(category_key, options.ignored_values)}
    quotas = _quotas(counts, min(SAMPLE_ROWS, SAMPLE_CELLS // len(book.names)), unrated)
    table = _draw(book, terms, stratum, {key: quotas[key] / counts[key] for key in counts}, options)
    strata = table.columns[-1].numbers.astype(np.intp)
    table = replace(table, columns=table.columns[:-1], notes=(*book.notes, *table.notes))
    return _weighted(table, strata, counts, options)


def drawn_in_memory(table: Table, options: Options) -> Table:
    """The same of a long table that had to be read whole, to be matched with its other tables."""
    every_age = replace(options, horizon=0)
    recipe = Recipe.of(every_age)
    loans = recipe.apply(recipe.prepared(table), require_outcome(table, every_age)[0], "learning")
    names = [*(loans.outcome.classes if loans.outcome else ()), ""]
    stratum = np.where(loans.is_rated, loans.labels, len(names) - 1)
    members = {name: np.flatnonzero(loans.is_applicant & (stratum == k)) for k, name in enumerate(names)}
    counts = {name: len(rows) for name, rows in members.items() if len(rows)}
    quotas = _quotas(counts, min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns)), {""})
    rng = np.random.default_rng(options.seed)
    rows = np.concatenate([rng.choice(members[name], quota, replace=False) for name, quota in quotas.items()])
    strata = np.repeat(np.arange(len(quotas)), list(quotas.values()))[np.argsort(rows)]
    sample = replace(table.take(np.sort(rows)), row_numbers=np.arange(2, len(rows) + 2))
    return _weighted(sample, strata, counts, options)


def _weighted(table: Table, strata: Ints, counts: Mapping[str, int], options: Options) -> Table:
    """``strata`` are each row's place in ``counts``."""
    seen = np.bincount(strata, minlength=len(counts))
    weight = (np.array(list(counts.values())) / seen.clip(1))[strata]
    columns = [column for column in table.columns if column.name != SAMPLING_WEIGHT]
    if earlier := table.find(SAMPLING_WEIGHT):
        weight *= earlier.numbers
    columns.append(Column(SAMPLING_WEIGHT, len(table.columns) + 1, "number", weight, no_codes(len(table))))
    parts = zip(counts, counts.values(), seen, strict=True)
    listed = ", ".join(f"""{n:,} of {total:,} {f'"{key}"' if key else "blank"}""" for key, total, n in parts)
    message = (
        f"the table has {sum(counts.values()):,} rows{' that meet the option where' * bool(options.where)}, so a "
        f"sample of {len(table):,} was drawn by outcome, with the seed {options.seed}: {listed}. Its weights make it "
        "stand for them all. Row numbers are those of the sample."
    )
    notes = Note(message, Place(table.name), "warning"), *table.notes
    return replace(table, columns=tuple(columns), notes=notes)


def _stratum(book: DatabaseBook, terms: Terms, options: Options) -> str:
    if options.bad_if:
        condition = terms.condition(options.bad_if, "bad_if")
        other = f"CASE WHEN {terms.sql(negated(condition))} THEN 'good' ELSE '' END"
        if options.label:
            other = terms.text(options.label, "for the outcome")
        return f"CASE WHEN {terms.sql(condition)} THEN 'bad' ELSE {other} END"
    if options.label:
        return terms.text(options.label, "for the outcome")
    pilot = _draw(book, terms, "'all'", {"all": _PILOT_ROWS / book.rows}, options)
    return terms.text(outcome_column(replace(pilot, columns=pilot.columns[:-1]), options).name)


def _quotas(counts: Mapping[str, int], size: int, unrated: set[str]) -> dict[str, int]:
    """In proportion, but the rarer outcomes share at least a third of the sample, as far as their rows go."""
    rated = {key: count for key, count in counts.items() if category_key(key) not in unrated}
    least = size // (3 * max(len(rated) - 1, 1))
    quotas = {
        key: min(count, max(least, size * count // sum(rated.values()))) for key, count in rated.items()
    }
    if rated:
        commonest = max(rated, key=lambda key: rated[key])
        quotas[commonest] = min(rated[commonest], max(least, size - sum(quotas.values()) + quotas[commonest]))
    return {key: quotas.get(key, min(count, _UNRATED_ROWS)) for key, count in counts.items()}


def _draw(
    book: DatabaseBook, terms: Terms, stratum: str, shares: Mapping[str, float], options: Options
) -> Table:
    """The last column is each row's stratum, by its place in ``shares``."""
    position = _POSITION.get(book.engine.dialect, "ROW_NUMBER() OVER ()")
    start = int(np.random.default_rng(options.seed).integers(_WHOLE))
    # An odd modulus, or each of Spark's partitions would draw the same places.
    lot = f"({position} % {2**31 - 1} * {_GOLDEN} + {start}) % {_WHOLE}"
    numbers = " ".join(f"WHEN {terms.dialect.literal(key)} THEN {k}" for k, key in enumerate(shares))
    limits = " ".join(f"WHEN {k} THEN {round(min(s, 1) * _WHOLE)}" for k, s in enumerate(shares.values()))
    lots = f"SELECT loans.*, CASE {stratum} {numbers} END AS {_STRATUM}, {lot} AS xlscore_lot FROM {book.source} loans"
    columns = ", ".join(map(book.engine.quoted, book.names))
    select = (
        f"SELECT {columns}, {_STRATUM} FROM ({lots}) lots WHERE xlscore_lot < CASE {_STRATUM} {limits} END"
    )
    return book.selecting(select).whole(options.decimal)
