"""Derived columns, such as ``LTV = Amount/Value``: worked out from others, and then columns like any other."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from xlscore.errors import InputError
from xlscore.program.arrays import Arrays, DerivedColumn
from xlscore.program.decimals import rounded
from xlscore.program.expressions import Named, named
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.expression import check, names
from xlscore.sample.language.parser import parse_derivation
from xlscore.sample.language.tree import Term
from xlscore.table.table import Table
from xlscore.table.text import fold

_DERIVATION = re.compile(
    r"\s*(?:\[(?P<bracketed>(?:[^]]|]])+)]|(?P<bare>[^=<>\[\]]+?))\s*=(?P<formula>.+)", re.S
)


@dataclass(frozen=True)
class Derivation:
    name: str
    formula: str
    tree: Term = field(compare=False, repr=False)

    @classmethod
    def parse(cls, text: str) -> "Derivation":
        found = _DERIVATION.fullmatch(text)
        name = " ".join((found["bare"] or found["bracketed"].replace("]]", "]")).split()) if found else ""
        if not found or not name:
            raise InputError(f'the option derive is "{text}". Write it as "LTV = Amount/Value".')
        return cls(name, found["formula"].strip(), parse_derivation(found["formula"].strip(), "derive"))

    @property
    def reads(self) -> tuple[str, ...]:
        return names(self.tree)

    def compiled(self, compiler: Compiler) -> Named:
        value = compiler.term(self.tree)
        return named(self.name, rounded(value) if value.kind == "number" else value)

    def __str__(self) -> str:
        return f"{self.name} = {self.formula}"


def parse_derivations(texts: Iterable[str]) -> tuple[Derivation, ...]:
    """Each may read those before it."""
    derivations = tuple(map(Derivation.parse, texts))
    places = {fold(derivation.name): place for place, derivation in enumerate(derivations)}
    for place, derivation in enumerate(derivations):
        if places[fold(derivation.name)] != place:
            raise InputError(f'the option derive makes "{derivation.name}" twice. Rename or remove one.')
        for name in derivation.reads:
            if places.get(fold(name), -1) == place:
                raise InputError(f'the derived column "{derivation}" reads itself. Give it a new name.')
            if places.get(fold(name), -1) > place:
                raise InputError(
                    f'the derived column "{derivation}" reads "{name}" before it is made. Put that first.'
                )
    return derivations


def needed_for(columns: Iterable[str], derivations: Sequence[Derivation]) -> tuple[Derivation, ...]:
    """Those that must be worked out to have these columns, in their order."""
    wanted, needed = set(map(fold, columns)), []
    for derivation in reversed(derivations):
        if fold(derivation.name) in wanted:
            needed.append(derivation)
            wanted.update(map(fold, derivation.reads))
    return tuple(reversed(needed))


def raw_columns(columns: Collection[str], derivations: Sequence[Derivation]) -> tuple[str, ...]:
    """The table's own columns that these are or come from, each once."""
    needed = needed_for(columns, derivations)
    derived = {fold(derivation.name) for derivation in needed}
    raw: dict[str, str] = {}
    for name in (*columns, *(name for derivation in needed for name in derivation.reads)):
        if fold(name) not in derived:
            raw.setdefault(fold(name), name)
    return tuple(raw.values())


def possible_in(table: Table, derivations: Sequence[Derivation]) -> tuple[Derivation, ...]:
    """A later table need not have the columns of a derivation that nothing asks of it."""
    return tuple(x for x in derivations if all(map(table.find, raw_columns([x.name], derivations))))


def with_derived(table: Table, derivations: Sequence[Derivation], compiler: Compiler | None = None) -> Table:
    """With each derived column that it lacks and can have. One takes the place of a raw column of its name."""
    lacking = [
        x for x in possible_in(table, derivations) if not isinstance(table.find(x.name), DerivedColumn)
    ]
    if not lacking:
        return table
    compiler = compiler or Compiler()
    return Arrays(table, [derivation.compiled(compiler) for derivation in lacking]).table


def without_derived(table: Table) -> Table:
    """As the user has it, to be copied to a sheet."""
    own = tuple(column for column in table.columns if not isinstance(column, DerivedColumn))
    return table if len(own) == len(table.columns) else replace(table, columns=own)


def check_derivations(table: Table, derivations: Sequence[Derivation]) -> None:
    """On the training table each must be new, and have its columns."""
    for place, derivation in enumerate(derivations):
        column = table.find(derivation.name)
        if column and not isinstance(column, DerivedColumn):
            raise InputError(
                f'the option derive makes "{derivation.name}", but the table has such a column. Give it a new name.',
                table.place(column),
            )
        table = with_derived(table, derivations[:place])
        check(derivation.tree, table, "derive")


def refuse_outcome(derivations: Sequence[Derivation], outcome_columns: Collection[str]) -> None:
    """The outcome may itself be derived, as in bad_if, but no other derived column may read what goes into it."""
    own = {fold(derivation.name) for derivation in needed_for(outcome_columns, derivations)}
    later = own | set(map(fold, raw_columns(outcome_columns, derivations)))
    for derivation in (derivation for derivation in derivations if fold(derivation.name) not in own):
        name = next((name for name in derivation.reads if fold(name) in later), None)
        if name:
            raise InputError(
                f'the derived column "{derivation}" reads "{name}", which gives the outcome and is not known when '
                "someone applies. Remove it, or use another column."
            )
