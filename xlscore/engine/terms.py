"""A table's columns, and the options that name them, in its engine's SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlscore.engine.large import dialect_of
from xlscore.export.sql import expression
from xlscore.model.base import Labels
from xlscore.model.scorecard import Scorecard
from xlscore.sample.language.derived import Derivation, possible_in, with_derived
from xlscore.sample.language.expression import Condition, Name, Term, check, compute, parse_condition
from xlscore.sample.language.parser import parse_arithmetic
from xlscore.table.sources.database import DatabaseBook
from xlscore.table.text import fold

_HEAD_ROWS = 1_000


class Terms:
    """Expressions over a row called ``loans``. Names are looked up in the first rows, as in any table."""

    def __init__(self, book: DatabaseBook, derivations: Sequence[Derivation] = ()) -> None:
        self.book, self.dialect = book, dialect_of(book)
        self.head = book.selecting(self.limited(f"SELECT * FROM {book.source} loans", _HEAD_ROWS)).whole()
        self.headers = {fold(column.name): book.names[column.position - 1] for column in self.head.columns}
        self.derivations = possible_in(self.head, derivations)
        self.head = with_derived(self.head, self.derivations)

    def column(self, name: str, purpose: str = "") -> str:
        for derivation in self.derivations:
            if fold(derivation.name) == fold(name):
                return self.sql(derivation.tree)
        return f"loans.{self.dialect.name(self.headers[fold(self.head.column(name, purpose).name)])}"

    def text(self, name: str, purpose: str = "") -> str:
        return f"COALESCE({self.dialect.text(self.column(name, purpose), [])}, '')"

    def sql(self, node: Term | Condition) -> str:
        return expression(
            node,
            self.book.engine.dialect,
            headers=self.headers,
            derivations=self.derivations,
            labels=self.book.labels,
        )

    def number(self, text: str, option: str) -> str:
        compute(text, self.head, option)
        return self.sql(Name(text) if self.head.find(text) else parse_arithmetic(text, option))

    def condition(self, text: str, option: str) -> Condition:
        check(condition := parse_condition(text, option), self.head, option)
        return condition

    def double(self, sql: str) -> str:
        return f"CAST({sql} AS {self.dialect.double})"

    def reading(self, card: Scorecard, renamed: Mapping[str, str] | None = None) -> Scorecard:
        """The card, with its columns spelled as this table does, or as they have been ``renamed``."""
        card.require_columns(self.head)
        card = card.for_columns(self.head.find)
        names = (*card.columns, *card.optional_columns)
        headers = {name: self.headers[fold(self.head.column(name).name)] for name in names}
        headers = {name: (renamed or {}).get(header, header) for name, header in headers.items()}
        labels = {name: Labels.of(own) for name, own in self.book.labels.items()}
        return replace(
            card, record=replace(card.record, headers=headers, labels={**card.record.labels, **labels})
        )

    def first(self, select: str) -> object:
        """The first value of a result, if it has one."""
        return next((row[0] for row in self.book.engine.rows(self.limited(select, 1))), None)

    def distinct(self, text: str, book: DatabaseBook, most: int) -> dict[str, int] | None:
        """How many rows have each text. None if there are more than ``most`` texts."""
        texts = f"(SELECT {text} AS written FROM {book.source} loans) texts"
        rows = book.engine.rows(
            self.limited(f"SELECT written, COUNT(*) FROM {texts} GROUP BY written", most + 1)
        )
        return dict(sorted((key, int(count)) for key, count in rows)) if len(rows) <= most else None

    def limited(self, select: str, rows: int) -> str:
        if self.book.engine.dialect == "sqlserver":
            return select.replace("SELECT", f"SELECT TOP {rows}", 1)
        return f"{select} LIMIT {rows}"
