"""The key by which another table's rows are matched to the loans."""

import re
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Place
from xlscore.sample import names
from xlscore.sample.candidates.identifiers import is_identifier
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, number_text
from xlscore.table.wording import listed

_WHOLE_NUMBER = re.compile(r"'?0*([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+)(?:\.0+)?")
_OTHER_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_ROW_NUMBER = re.compile(r"unnamed\d*|index|level\d|row(?:id|no|num|number)?|obs|n")
_EXACT_DIGITS = 15
_FIRST_WORD = -4e15
"""Keys that are no numbers are numbered down from here, where a double is still exact and no number is a key."""


class Keys:
    """Gives every key a number, which is the same however it is written: ``00123`` and 123, ``ab1`` and `` AB1``.

    Leading zeros count only if the loans' own keys differ in nothing else.
    """

    def __init__(self, column: Column) -> None:
        self._words: dict[str, int] = {}
        spellings = {fold(text) for text in column.texts}
        if column.texts:
            numbers = column.numbers[(column.text_codes < 0) & ~np.isnan(column.numbers)]
            spellings.update(map(number_text, numbers.tolist()))
        self._keeps_zeros = len(set(map(_without_zeros, spellings))) < len(spellings)
        self.own = self.of(column)

    def of(self, column: Column) -> Floats:
        """NaN where the key is blank."""
        if not column.texts:
            return column.numbers
        by_text = np.array([*map(self._number, column.texts), np.nan])
        return np.where(column.text_codes < 0, column.numbers, by_text[column.text_codes])

    def text(self, key: float) -> str:
        return list(self._words)[int(_FIRST_WORD - key)] if key <= _FIRST_WORD else number_text(key)

    def _number(self, text: str) -> float:
        text = fold(text) if self._keeps_zeros else _without_zeros(fold(text))
        if text in BLANK_WORDS:
            return np.nan
        if len(text) <= _EXACT_DIGITS and _OTHER_NUMBER.fullmatch(text) and number_text(float(text)) == text:
            return float(text)
        return _FIRST_WORD - self._words.setdefault(text, len(self._words))


def _without_zeros(text: str) -> str:
    return match[1].replace(",", "") if (match := _WHOLE_NUMBER.fullmatch(text)) else text


def positions(wanted: Floats, among: Floats) -> Ints:
    """Where each is in ``among``, which is sorted, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    at = np.searchsorted(among, wanted).clip(max=len(among) - 1)
    return np.where(among[at] == wanted, at, -1)


@dataclass(frozen=True)
class KeyPair:
    own: Column
    other: Column

    @property
    def option(self) -> str:
        is_same = fold(self.own.name) == fold(self.other.name)
        return self.own.name if is_same else f"{self.own.name}={self.other.name}"


def key_pair(loans: Table, other: Table, key: str | None, *, must_apply: bool = True) -> KeyPair:
    """By the option key. Where several tables are linked it need not apply to each, and the others share a name."""
    if key:
        own, _, theirs = (part.strip() for part in key.partition("="))
        own, theirs = (key, key) if loans.find(key) or not theirs else (own, theirs)
        if must_apply or (loans.find(own) and other.find(theirs)):
            return KeyPair(*(t.column(n, "for the option key") for t, n in ((loans, own), (other, theirs))))
    if pair := _shared_identifier(loans, other):
        return pair
    example = "=".join(
        next((c.name for c in table.columns if names.is_key(c.name)), table.columns[0].name)
        for table in (loans, other)
    )
    raise NoMatchError(
        f'this table shares no identifier with "{loans.name}". Name the columns that match with the option key, '
        f'such as "{example}".',
        Place(other.name, other.header_row),
    )


def _shared_identifier(loans: Table, other: Table) -> KeyPair | None:
    spelled = {_letters(column.name): column for column in other.columns}
    shared = [KeyPair(c, spelled[_letters(c.name)]) for c in loans.columns if _letters(c.name) in spelled]
    shared = [pair for pair in shared if not _numbers_rows(pair)]
    if len(shared) == 1:
        return shared[0]
    likely = [pair for pair in shared if names.is_key(pair.own.name) or is_identifier(pair.own, loans)]
    if len(likely) <= 1:
        return likely[0] if likely else None
    # An account's number tells more rows apart than its customer's does.
    return max(likely, key=lambda pair: (not _are_own_counts(pair), len(pair.own.categories.keys)))


def _numbers_rows(pair: KeyPair) -> bool:
    """Such as the index that pandas saves. To match by it would pair rows that merely stand in the same place."""
    return bool(_ROW_NUMBER.fullmatch(_letters(pair.other.name))) and _counts_up(pair.other)


def _are_own_counts(pair: KeyPair) -> bool:
    """As where each table of a database has its own id, beside the key that they share."""
    return _counts_up(pair.other) and len(pair.other.numbers) > 2 * len(pair.own.numbers)


def _counts_up(column: Column) -> bool:
    return bool(column.numbers[0] in (0, 1) and (np.diff(column.numbers) == 1).all())


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def examples(keys: Keys, some: Floats) -> str:
    return listed([f'"{keys.text(key)}"' for key in some[~np.isnan(some)][:3].tolist()]) or "only blanks"


class NoMatchError(InputError):
    """The other table has none of the loans' keys."""


def no_match(keys: Keys, theirs: Floats, pair: KeyPair, loans: Table, other: Table) -> NoMatchError:
    return NoMatchError(
        f'no key matches: "{pair.own.name}" of "{loans.name}" has {examples(keys, keys.own)}, and '
        f'"{pair.other.name}" here has {examples(keys, theirs)}. Write them alike, or name another column with the '
        "option key.",
        other.place(pair.other),
    )
