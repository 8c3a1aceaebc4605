"""Scores written as a new table, by the database itself."""

from collections import Counter

from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Place
from xlscore.export.sql import scoring_select
from xlscore.model.decision import MOST_REASONS
from xlscore.model.identity import ID_COLUMN
from xlscore.model.scorecard import Scorecard
from xlscore.table.book import Book
from xlscore.table.sources.database import DatabaseBook, qualified

_OUTPUTS = {
    "score",
    "decision",
    "pd",
    "risk_score",
    "grade",
    "expected_profit",
    ID_COLUMN,
    *(f"reason_{k + 1}" for k in range(MOST_REASONS)),
}


def write_table(card: Scorecard, book: Book, name: str, *, replace: bool) -> Counter[str]:
    """The card's outputs, the table's own columns and the card's identifier. Gives the count of each decision."""
    if not isinstance(book, DatabaseBook):
        raise InputError("the option into writes a table in a database. For a file, name an output.")
    engine, target = book.engine, qualified(book.engine, name)
    if target.casefold() == book.source.casefold():
        raise InputError(
            "this table is the input, and writing to it would lose it. Name another.", Place(name)
        )
    renamed = {column: f"input_{column}" if column.lower() in _OUTPUTS else column for column in book.names}
    columns = ", ".join(f"{engine.quoted(old)} AS {engine.quoted(new)}" for old, new in renamed.items())
    identifier = f"CAST('{card.id}' AS VARCHAR(20)) AS {ID_COLUMN}"
    source = f"(SELECT {columns}, {identifier} FROM {book.source} loans)"
    try:
        engine.create(
            target,
            scoring_select(Terms(book).reading(card, renamed), engine.dialect, source),
            replace=replace,
        )
    except InputError as error:
        if replace or "already" not in error.message:
            raise
        raise InputError("this table exists. Name another, or set the option replace.", Place(name)) from None
    counts = engine.rows(f"SELECT decision, COUNT(*) FROM {target} scores GROUP BY decision")
    return Counter({decision: int(count) for decision, count in counts})
