"""How a system other than Python can tell which bin a value falls in."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from xlscore.model.bins import Characteristic, Range, Values
from xlscore.program.cells import NumberIn
from xlscore.table.cells import ERRORS
from xlscore.table.text import BLANK_WORDS, BOOLEANS, category_key, key_number

NUMBER_PATTERN = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]{1,3})?$"
# Among categories these are codes and not numbers: 007, +3, .5, 3. and 1E3.
CODE_PATTERN = "^[+]|^-?(0[0-9]|[.]|[0-9]+e[0-9])|[.]$"
CODE_WILDCARDS = ("[+.]*", "-.*", "0[0-9]*", "-0[0-9]*", "*.", "*e[0-9]*")
DATE_PATTERN = "^[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([ t].*)?$"
EMPTIES = ("", *map(str.lower, ERRORS))
BLANKS = ("", *sorted(BLANK_WORDS), *EMPTIES[1:])


@dataclass(frozen=True)
class Match:
    """What falls in the bin ``code``. Words are trimmed and in lower case, and the empty word is a blank."""

    code: int
    numbers: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    range: Range | None = None


def matches(characteristic: Characteristic) -> list[Match]:
    """The bins of a number or a category, in an order in which the first that fits a value is its bin."""
    by_number, by_word = [], []
    for code, bin in enumerate(characteristic.bins):
        if isinstance(bin, Values):
            keys = {key: key_number(key) for key in map(category_key, bin.values)}
            by_number.append(Match(code, tuple(number for number in keys.values() if number is not None)))
            by_word.append(Match(code, words=_spellings([key for key in keys if keys[key] is None])))
    if characteristic.blank != characteristic.unseen:
        by_word.append(Match(characteristic.blank, words=blank_words(characteristic)))
    known = characteristic.known
    outside = [bin for bin in (Range(upper=known.lower), Range(known.upper)) if bin.lower < bin.upper]
    by_number += [Match(characteristic.unseen, range=bin) for bin in outside]
    by_number += [
        Match(code, range=bin) for code, bin in enumerate(characteristic.bins) if isinstance(bin, Range)
    ]
    return [match for match in by_number + by_word if match.numbers or match.words or match.range]


def blank_words(characteristic: Characteristic) -> tuple[str, ...]:
    return tuple(
        x for x in (BLANKS if characteristic.kind == "number" else EMPTIES) if x not in characteristic.keys
    )


def listed(column: str, values: Sequence[str]) -> Characteristic:
    """The categories that a rule lists, as the one bin of a characteristic."""
    return Characteristic(column, "category", (Values(tuple(values)),))


def number_reader(node: NumberIn) -> Characteristic:
    """What is known of a column of numbers. One of which nothing is known may hold dates."""
    if isinstance(node.reader, Characteristic):
        return node.reader
    return Characteristic(node.column, "number", (), is_date=True)


def booleans(value: float) -> list[str]:
    return [word for word in BOOLEANS if BOOLEANS[word] == value]


def _spellings(keys: list[str]) -> tuple[str, ...]:
    """Each key with its accents composed and decomposed, and with the one sigma that most databases give."""
    keys = keys + [key.replace("ς", "σ") for key in keys]
    return tuple(dict.fromkeys(unicodedata.normalize(form, key) for key in keys for form in ("NFC", "NFD")))
