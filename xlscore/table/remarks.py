"""The notes on what was cleaned or guessed in a table's columns: one note for each kind of thing."""

from collections.abc import Iterator, Sequence

from xlscore.errors import Note, Place, column_letters
from xlscore.table.block import BLANK_WORD, DATE, ERROR, NUMBER, WORD
from xlscore.table.columns import MARKS, Example, Reading, Tally
from xlscore.table.text import fold
from xlscore.table.wording import listed, quoted


def remarks(name: str, readings: Sequence[Reading], decimal: str | None) -> Iterator[Note]:
    tallies = [reading.tally for reading in readings]
    if errors := [_cell(tally, example) for tally in tallies for example in tally.errors]:
        total = sum(int(tally.counts[ERROR]) for tally in tallies)
        message = f"error values were read as blanks: {listed(errors, total)}. Mend them if a value is known."
        yield Note(message, Place(name), "warning")

    numeric = [reading.tally for reading in readings if reading.kind == "number"]
    dated = [reading.tally for reading in readings if reading.kind == "date"]
    for tally in (tally for tally in numeric if tally.date_row):
        yield Note(
            f"{quoted(tally.name)} has dates among its numbers, in {tally.counts[DATE]:,} of the rows. "
            "They were read as serial numbers. Correct them: Excel makes a date of an entry such as 1.5 or 1-5.",
            Place(name, tally.date_row, tally.place.column),
            "warning",
        )
    yield from _other_marks(name, numeric, decimal)
    found = {
        "text was read as numbers in": [f"{t.name} ({_cell(t, t.cleaned)})" for t in numeric if t.cleaned],
        "text was read as dates in": _first([tally for tally in dated if not tally.is_all_text], DATE),
        "words for a missing value were read as blanks in": _first(numeric + dated, BLANK_WORD),
        "words stand among the dates of": _first(dated, WORD),
        "spellings that differ in case, spacing or accent encoding are one category in": [
            pair for tally in tallies if (pair := _spellings(tally))
        ],
        "what could be read in two ways was read as in the other columns:": [
            _guess(reading) for reading in readings if reading.is_guess and reading.kind != "text"
        ],
    }
    yield from (Note(f"{what} {listed(where)}.", Place(name)) for what, where in found.items() if where)


def _other_marks(name: str, numeric: Sequence[Tally], decimal: str | None) -> Iterator[Note]:
    """Where a column's cells overrule the option, and that changes a value."""
    for tally in numeric:
        evidence = tally.evidence[NUMBER]
        if decimal and evidence.unclear and evidence.only == {1 - MARKS.index(decimal)}:
            yield Note(
                f'{quoted(evidence.unclear[1])} was read with the decimal mark "{MARKS[min(evidence.only)]}", '
                f"against the option decimal, since other cells of {tally.name} have that mark. Check them.",
                Place(name, evidence.unclear[0], tally.place.column),
                "warning",
            )


def _cell(tally: Tally, example: Example) -> str:
    return f"{quoted(example[1])} at {column_letters(tally.place.column or 1)}{example[0]}"


def _first(tallies: Sequence[Tally], kind: int) -> list[str]:
    return [
        f"{tally.name} ({_cell(tally, tally.written[kind])})" for tally in tallies if kind in tally.written
    ]


def _spellings(tally: Tally) -> str | None:
    seen: dict[str, Example] = {}
    for word, example in tally.words.items():
        if (first := seen.setdefault(fold(word), example)) != example:
            return f"{tally.name} ({_cell(tally, first)}, {_cell(tally, example)})"
    return None


def _guess(reading: Reading) -> str:
    if reading.kind == "date":
        return f"{reading.tally.name} with the {('day', 'month')[reading.choice]} first"
    return f'{reading.tally.name} with the decimal mark "{MARKS[reading.choice]}"'
