"""The option join: another table's columns, added to the loans by a key."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.sample.joining.keys import KeyPair, Keys, examples, no_match, positions
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

MANY_UNMATCHED = 0.2
"""From this share of the loans on, those without a match are warned of."""


class Join:
    """Another table, ready to be joined to the loans or to each part of them."""

    def __init__(self, other: Table, loans: Table, pair: KeyPair) -> None:
        self.other, self.pair = other, pair
        self.columns = [column for column in other.columns if column is not pair.other]
        self.keys = Keys(pair.own)
        self._theirs = self.keys.of(pair.other)
        self._order = np.argsort(self._theirs, kind="stable")
        self._refuse_repeats()
        # A name that both have stays the loans' own.
        self._names = [f"{c.name} (joined)" if loans.find(c.name) else c.name for c in self.columns]

    def rows_for(self, loans: Table) -> Ints:
        """Each loan's row in the other table, or -1."""
        at = positions(self.keys.of(loans.column(self.pair.own.name)), self._theirs[self._order])
        return np.where(at < 0, -1, self._order[at])

    def onto(self, loans: Table, rows: Ints) -> Table:
        first = max(column.position for column in loans.columns) + 1
        added = tuple(
            replace(_taken(column, rows), name=name, position=position, source=self.other.place(column))
            for position, (column, name) in enumerate(zip(self.columns, self._names, strict=True), first)
        )
        return replace(loans, columns=(*loans.columns, *added))

    def streamed(self, parts: Iterable[Table], tell: Callable[[Note], None]) -> Iterator[Table]:
        unmatched, count = [], 0
        for part in parts:
            rows, count = self.rows_for(part), count + len(part)
            unmatched.append(self.keys.of(part.column(self.pair.own.name))[rows < 0])
            yield self.onto(part, rows)
        tell(self.note(part, np.concatenate(unmatched), count))

    def note(self, loans: Table, unmatched: Floats, rows: int) -> Note:
        """``unmatched`` are the keys that found no row, out of so many ``rows`` of loans."""
        if len(unmatched) == rows:
            raise no_match(self.keys, self._theirs, self.pair, loans, self.other)
        message = f'{len(self.columns):,} columns are joined by "{self.pair.other.name}".'
        if len(unmatched):
            message += (
                f" {len(unmatched):,} of the {rows:,} loans have no row here, such as "
                f"{examples(self.keys, unmatched)}, and get blanks."
            )
        renamed = [f'"{new}"' for c, new in zip(self.columns, self._names, strict=True) if new != c.name]
        if renamed:
            message += f" Those whose name the loans have too are called {', '.join(renamed)}."
        is_many = len(unmatched) >= MANY_UNMATCHED * rows
        return Note(message, self.other.place(self.pair.other), "warning" if is_many else "info")

    def _refuse_repeats(self) -> None:
        repeats = np.flatnonzero(np.diff(self._theirs[self._order]) == 0)
        if not len(repeats):
            return
        at = repeats[self._order[repeats + 1].argmin()]
        first, second = self._order[at : at + 2].tolist()
        column = self.pair.other
        shown = column.categories.labels[column.categories.codes[second]]
        raise InputError(
            f'the key "{shown}" is in row {self.other.row_numbers[first]} too, and {len(repeats):,} of the rows repeat '
            f'an earlier "{column.name}". A joined table needs one row for each key: keep one, or name another column '
            "with the option key. A table with a row for each month goes in the option history.",
            self.other.place(column, second),
        )


def joined(loans: Table, other: Table, pair: KeyPair) -> Table:
    """Loans that have all of the other table's columns already stay as they are."""
    if adds_nothing(loans, other, pair):
        note = Note(
            f'nothing is joined, since "{loans.name}" has all of these columns already.', Place(other.name)
        )
        return replace(loans, notes=(*loans.notes, note))
    join = Join(other, loans, pair)
    rows = join.rows_for(loans)
    note = join.note(loans, join.keys.own[rows < 0], len(loans))
    return replace(join.onto(loans, rows), notes=(*loans.notes, *other.notes, note))


def adds_nothing(loans: Table, other: Table, pair: KeyPair) -> bool:
    own = {fold(column.name) for column in loans.columns}
    return all(fold(column.name) in own for column in other.columns if column is not pair.other)


def _taken(column: Column, rows: Ints) -> Column:
    """Blank where the row is -1."""
    taken, is_blank = column.take(rows.clip(0)), rows < 0
    return replace(
        taken,
        numbers=np.where(is_blank, np.nan, taken.numbers),
        text_codes=np.where(is_blank, -1, taken.text_codes) if taken.texts else taken.text_codes,
        dates=None if taken.dates is None else taken.dates & ~is_blank,
        missing=column.missing and _taken(column.missing, rows),
        is_index=False,
    )
