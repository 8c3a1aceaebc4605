"""When two pieces of text are the same header, or the same category."""

import unicodedata

# Among numbers these mean "no value". Among words they are categories like any other.
BLANK_WORDS = frozenset({"na", "n/a", "?", ".", "-", "nan", "null"})


def fold(text: str) -> str:
    """Text without the differences that people do not mean: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def number_text(number: float) -> str:
    """The shortest text that reads back as this number, with no ``.0`` on a whole one."""
    return str(int(number)) if number == int(number) and abs(number) < 1e15 else repr(float(number))


def category_key(value: str | float) -> str:
    """One key for all spellings of a category: ``Own`` and `` own``; ``3``, ``3.0`` and ``"3"``.

    It depends on the value alone, so an applicant gets the same key alone as in a batch.
    """
    if not isinstance(value, str):
        return number_text(value)
    return fold(value)
