"""When two pieces of text are the same header, or the same category."""

import math
import re
import unicodedata

# Among numbers these mean "no value". Among words they are categories like any other.
BLANK_WORDS = frozenset({"na", "n/a", "?", ".", "-", "nan", "null"})

_TRUE = "true wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz doğru истина"
_FALSE = "false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş ложь"
BOOLEANS = dict.fromkeys(_TRUE.split(), 1) | dict.fromkeys(_FALSE.split(), 0)
"""As Excel spells them in its languages, in lower case."""

INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
"""What copying from a web page, or joining files, leaves in a name or a number."""

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")


def fold(text: str) -> str:
    """Text without the differences that people do not mean: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def number_text(number: float) -> str:
    """The shortest text that reads back as this number, with no ``.0`` on a whole one."""
    return str(int(number)) if abs(number) < 1e15 and number == int(number) else repr(float(number))


def category_key(value: str | float) -> str:
    """One key for all spellings of a category: ``Own`` and `` own``; ``3``, ``3.0`` and ``"3"``.

    Text is folded. Then the `BOOLEANS` are 1 and 0, and a plain decimal number (perhaps a minus, at most
    15 digits with no leading zero, perhaps a point and more digits) is that number. Other text is itself.
    The key depends on the value alone, so an applicant gets the same key alone as in a batch.
    """
    if not isinstance(value, str):
        return number_text(value)
    text = fold(value)
    if text in BOOLEANS:
        return number_text(BOOLEANS[text])
    return number_text(float(text)) if _PLAIN_NUMBER.fullmatch(text) else text


def key_number(key: str) -> float | None:
    """The number that a `category_key` stands for, if it stands for one."""
    try:
        number = float(key)
    except ValueError:
        return None
    return number if math.isfinite(number) and number_text(number) == key else None
