"""The notes on what was cleaned or guessed in a table's columns: one note for each kind of thing."""

from collections.abc import Iterator, Sequence

from xlscore.errors import Note, NoteCode, Place, column_letters
from xlscore.table.block import BLANK_WORD, DATE, ERROR, NUMBER, WORD
from xlscore.table.columns import MARKS, Census, ColumnReading, Example
from xlscore.table.dates import DAY_AND_MONTH
from xlscore.table.text import fold
from xlscore.table.wording import listed, quoted


def remarks(name: str, readings: Sequence[ColumnReading], decimal: str | None) -> Iterator[Note]:
    censuses = [reading.census for reading in readings]
    numeric = [reading.census for reading in readings if reading.kind == "number"]
    dated = [reading.census for reading in readings if reading.kind == "date"]
    yield from _errors(name, censuses)
    yield from filter(None, (_stray_dates(reading) for reading in readings if reading.kind != "date"))
    yield from _other_marks(name, numeric, decimal)
    found = _numbers_from_text(numeric) | {
        "text was read as dates in": _first([census for census in dated if not census.is_all_text], DATE),
        "words for a missing value were read as blanks in": _first(numeric + dated, BLANK_WORD),
        "words stand among the dates of": _first(dated, WORD),
        "spellings that differ in case, spacing or accent encoding are one category in": list(
            filter(None, map(_spellings, censuses))
        ),
    }
    yield from (Note(f"{what} {listed(where)}.", Place(name)) for what, where in found.items() if where)
    for kind, code in (("number", NoteCode.DECIMAL_GUESSED), ("date", None)):
        guesses = [_guess(reading) for reading in readings if reading.is_guess and reading.kind == kind]
        if guesses:
            message = f"what could be read in two ways was read as in the other columns: {listed(guesses)}."
            yield Note(message, Place(name), code=code)


def _errors(name: str, censuses: Sequence[Census]) -> Iterator[Note]:
    errors = [_cell(census, example) for census in censuses for example in census.errors]
    if errors:
        total = sum(int(census.counts[ERROR]) for census in censuses)
        message = f"error values were read as blanks: {listed(errors, total)}. Mend them if a value is known."
        yield Note(message, Place(name), "warning")


def _numbers_from_text(numeric: Sequence[Census]) -> dict[str, list[str]]:
    """What was done, and the columns that it was done in."""
    return {
        "text was read as numbers in": [
            f"{t.name} ({_cell(t, t.cleaned)})" for t in numeric if t.cleaned and not (t.unit or t.sided)
        ],
        "numbers were read without the unit that they share in": [
            f"{t.name} ({t.unit})" for t in numeric if t.unit
        ],
        "CR was read as positive and DR as negative in": [
            f"{t.name} ({_cell(t, t.sided)})" for t in numeric if t.sided
        ],
    }


def _stray_dates(reading: ColumnReading) -> Note | None:
    census = reading.census
    rows = [row for row, word in census.words.values() if DAY_AND_MONTH.fullmatch(word.strip())]
    row = min(filter(None, [census.date_row, *rows]), default=None)
    if not row:
        return None
    count = f", in {census.counts[DATE]:,} of the rows" if not rows else ""
    return Note(
        f"{quoted(census.name)} has dates among its {'numbers' if reading.kind == 'number' else 'words'}{count}. "
        "Correct them: Excel makes a date of an entry such as 1.5 or 5-9, unless the cell is formatted as text.",
        census.at((row, "")),
        "warning",
    )


def _other_marks(name: str, numeric: Sequence[Census], decimal: str | None) -> Iterator[Note]:
    """Where a column's cells overrule the option, and that changes a value."""
    for census in numeric:
        evidence = census.evidence[NUMBER]
        if decimal and evidence.unclear and evidence.only == {1 - MARKS.index(decimal)}:
            yield Note(
                f'{quoted(evidence.unclear[1])} was read with the decimal mark "{MARKS[min(evidence.only)]}", '
                f"against the option decimal, since other cells of {census.name} have that mark. Check them.",
                Place(name, evidence.unclear[0], census.place.column),
                "warning",
            )


def _cell(census: Census, example: Example) -> str:
    return f"{quoted(example[1])} at {column_letters(census.place.column or 1)}{example[0]}"


def _first(censuses: Sequence[Census], kind: int) -> list[str]:
    return [
        f"{census.name} ({_cell(census, census.written[kind])})"
        for census in censuses
        if kind in census.written
    ]


def _spellings(census: Census) -> str | None:
    seen: dict[str, Example] = {}
    for word, example in census.words.items():
        first = seen.setdefault(fold(word), example)
        if first != example:
            return f"{census.name} ({_cell(census, first)}, {_cell(census, example)})"
    return None


def _guess(reading: ColumnReading) -> str:
    if reading.kind == "date":
        return f"{reading.census.name} with the {('day', 'month')[reading.choice]} first"
    return f'{reading.census.name} with the decimal mark "{MARKS[reading.choice]}"'
