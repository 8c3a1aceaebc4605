"""The rows that are learned from, with their outcomes and costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from xlscore.arrays import Flags, Ints
from xlscore.options import Options, values
from xlscore.sample.candidates.age import Seniors
from xlscore.sample.candidates.one_hot import is_binary, member_codes
from xlscore.sample.rows import Rows
from xlscore.sample.segment import Segment
from xlscore.table.table import Table

Kind = Literal["number", "category", "group"]

BLANK = "(blank)"
"""Stands for blank cells among a predictor's groups and special codes."""


@dataclass(frozen=True)
class Predictor:
    """A characteristic before it has bins, with what the analyst has fixed of it."""

    name: str
    kind: Kind
    columns: tuple[str, ...]
    """A group's 0/1 columns, or else the one column. A lone 0/1 column is a category."""
    trend: str = ""
    """Of the points: up, down, peak, valley, none, or "" to find it. The order is that of the ranges, of a group's
    columns, of ``order``, or of categories that are all numbers."""
    edges: tuple[float, ...] | None = None
    groups: tuple[tuple[str, ...], ...] | None = None
    """Categories that share a bin. Any other category has a bin of its own."""
    special: tuple[tuple[str, ...], ...] = ()
    """The codes of each special bin."""
    reason: str = ""
    order: tuple[str, ...] = ()
    blank: str = ""
    """The points of a blank: own, neutral, worst, or "" for its own up to those of the best answer."""
    is_kept: bool = False
    is_date: bool = False
    is_code: bool = False
    """Whether its numbers are codes. They are categories then, unless they are many, as postcodes are."""
    has_rest: bool = False
    """Whether a group has one more level than columns: the rows with no 1."""
    seniors: Seniors | None = None
    """Of the applicant's age, the values that mean 62 or over. None if the option include names it."""

    @property
    def is_age(self) -> bool:
        """Whether Regulation B's rule for age holds for it."""
        return self.seniors is not None

    @property
    def levels(self) -> int:
        """Of a group."""
        return len(self.columns) + self.has_rest

    def members(self, table: Table) -> Ints:
        """Of a group, each row's level; `levels` where the row is broken."""
        return member_codes([table.column(name) for name in self.columns], self.has_rest)


@dataclass(frozen=True)
class Outcome:
    column: str
    """Empty where a condition alone gives the outcome."""
    classes: tuple[str, ...]
    """With two classes, the bad one and then the good one. With more, the bad one is first if it is known."""
    has_bad: bool = True
    bad: tuple[str, ...] = ()
    """With ``good`` and ``ignored``, the column's values as the table spells them."""
    good: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    condition: str = ""
    """A row is bad where this holds."""
    over_time: str = ""
    """What makes a loan bad, in words, where a history gives the outcome. See `sample.horizon`."""
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The options that say so, as they were found: the horizon, and those that name the history's columns."""

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def name(self) -> str:
        return self.over_time or self.condition or self.column

    @property
    def rated(self) -> tuple[str, ...]:
        """The values that were learned from, for a card to record."""
        return (*self.bad, *self.good) or self.classes

    def named_in(self, options: Options) -> Options:
        """The options with the outcome column and its bad values as they were found."""
        if self.over_time:
            return replace(options, **self.settings)
        return replace(options, label=self.column or None, bad=values.joined(self.bad) or None)


@dataclass(frozen=True, eq=False)
class Sample(Rows):
    table: Table
    predictors: tuple[Predictor, ...]
    outcome: Outcome
    protected: Mapping[str, str] = field(default_factory=dict)
    """Each column or group of 0/1 columns that holds a protected attribute, and which: ``sex``, ``age`` and so on."""
    segments: tuple[Segment, ...] = ()
    """Those that get points of their own. Their column is among the predictors."""
    in_segments: Mapping[str, Predictor | None] = field(default_factory=dict)
    """By its title, each predictor that an option shapes for one segment. None where it is excluded there."""

    def predictors_in(self, segment: Segment | None) -> tuple[Predictor, ...]:
        if segment is None:
            return self.predictors
        return tuple(filter(None, (self.in_segments.get(segment.title(x.name), x) for x in self.predictors)))

    def predictor_of(self, name: str, segment: Segment | None) -> Predictor | None:
        return next((x for x in self.predictors_in(segment) if x.name == name), None)

    @property
    def has_only_attributes(self) -> bool:
        """Whether it is a table of 0/1 attributes, as Falkowski and Clausen's is."""
        return all(
            item.kind == "group" or (item.kind == "category" and is_binary(self.table.column(item.name)))
            for item in self.predictors
        )

    def take(self, rows: Ints | Flags) -> Self:
        return replace(super().take(rows), table=self.table.take(rows))
