"""What a column holds is judged from all of its cells, which may come a block at a time."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Place, XlscoreError
from xlscore.table.block import BLANK_WORD, CODE, DATE, EMPTY, ERROR, FORMULA, NUMBER, WORD, Cells, no_codes
from xlscore.table.cells import MissingCode
from xlscore.table.coding import ValueLabels, with_labels
from xlscore.table.numbers import AS_THOUSANDS, CREDIT_OR_DEBIT, MAGNITUDES, TWO_WAYS
from xlscore.table.table import Column
from xlscore.table.text import BOOLEANS, fold
from xlscore.table.wording import SHOWN, quoted, uncached_formula

MARKS = (".", ",")
FEW = 10
"""So many different words may stand among numbers."""
_SPELLINGS = 1000
"""How many of a column's texts are compared for spelling."""

_PLAIN = re.compile(r"-?[0-9]+(?:[.,][0-9]{3})? *|" + "|".join(BOOLEANS), re.IGNORECASE)
_PERHAPS_CODE = re.compile(r"\+[0-9 ]+|[0-9]+[eE][0-9]+")

Example = tuple[int, str]
"""A row's number, and the text in it."""


@dataclass
class Evidence:
    """Of numbers or dates held as text, which of their two readings they allow."""

    only: set[int] = field(default_factory=set)
    unclear: Example | None = None


@dataclass
class Census:
    """What has been seen of one column. It stays small however many rows there are."""

    name: str
    place: Place
    heading: str | None
    is_all_text: bool
    """Whether the source has nothing but text."""
    counts: Ints = field(default_factory=lambda: np.zeros(FORMULA + 1, dtype=np.int64))
    """By the kind of cell."""
    values: set[float] = field(default_factory=set)
    words: dict[str, Example] = field(default_factory=dict)
    """By their spelling."""
    written: dict[int, Example] = field(default_factory=dict)
    """The first text of each kind."""
    cleaned: Example | None = None
    """The first number that was not held as its source holds numbers."""
    date_row: int | None = None
    """The first row that holds a date."""
    days: set[float] = field(default_factory=set)
    sided: Example | None = None
    """The first amount that is marked as a credit or a debit."""
    unit: str = ""
    labels: ValueLabels | None = None
    has_unlabelled: bool = False
    errors: list[Example] = field(default_factory=list)
    evidence: dict[int, Evidence] = field(default_factory=lambda: {NUMBER: Evidence(), DATE: Evidence()})

    def add(self, cells: Cells, rows: Ints) -> None:
        if not self.unit and self.counts[NUMBER] < len(rows):
            self.unit = _shared_unit(cells)
        cells = cells.in_unit(self.unit)
        if cells.labels:
            self.labels, self.has_unlabelled = (
                cells.labels,
                self.has_unlabelled or _has_unlabelled(cells, cells.labels),
            )
        for kind in range(cells.kinds.max(initial=EMPTY) + 1):
            self.counts[kind] += np.count_nonzero(cells.kinds == kind)
        self.evidence[NUMBER].only.update(map(MARKS.index, cells.marks))
        if len(self.values) <= FEW:
            _count_few(self.values, cells.numbers[cells.kinds == NUMBER])
        if self.counts[DATE]:
            self.date_row = self.date_row or int(rows[np.argmax(cells.kinds == DATE)])
            _count_few(self.days, cells.numbers[cells.kinds == DATE])
        if cells.vocabulary.entries and len(texts := np.flatnonzero(cells.codes >= 0)):
            self._add_texts(cells, rows, texts)

    def _add_texts(self, cells: Cells, rows: Ints, texts: Ints) -> None:
        """``texts`` are the cells that hold text."""
        if self.counts[FORMULA]:
            row = int(rows[np.argmax(cells.kinds == FORMULA)])
            raise uncached_formula(Place(self.place.sheet, row, self.place.column))

        def examples(where: Ints) -> list[Example]:
            entries = [cells.vocabulary.entries[code] for code in cells.codes[where]]
            return [
                (int(row), e if isinstance(e, str) else e.text)
                for row, e in zip(rows[where], entries, strict=True)
            ]

        first = np.full(len(cells.vocabulary.entries), len(rows))
        first[cells.codes[texts][::-1]] = texts[::-1]
        first = np.sort(first[first < len(rows)])
        kinds = cells.kinds[first]
        if self.counts[ERROR]:
            self.errors = (self.errors + examples(np.flatnonzero(cells.kinds == ERROR)[:SHOWN]))[:SHOWN]
        for example in examples(first[kinds == WORD][:_SPELLINGS]):
            if len(self.words) < _SPELLINGS:
                self.words.setdefault(example[1], example)
        found = set(kinds.tolist())
        for kind in sorted(found - self.written.keys()):
            self.written[kind] = examples(first[kinds == kind][:1])[0]
        if found.isdisjoint((NUMBER, DATE)):
            return
        readings = cells.vocabulary.readings[cells.codes[first]]
        _count_few(self.values, np.fmin(*readings[kinds == NUMBER].T))
        _count_few(self.days, np.fmin(*readings[kinds == DATE].T))
        numbers = examples(first[kinds == NUMBER][:_SPELLINGS])
        self.sided = self.sided or next((n for n in numbers if CREDIT_OR_DEBIT.fullmatch(n[1].strip())), None)
        if not self.cleaned:
            self.cleaned = next(
                (n for n in numbers if not (self.is_all_text and _PLAIN.fullmatch(n[1]))), None
            )
        for kind, evidence in self.evidence.items():
            possible = ~np.isnan(readings) & (kinds == kind)[:, None]
            evidence.only.update(np.flatnonzero((possible & ~possible[:, ::-1]).any(axis=0)).tolist())
            unclear = first[possible.all(axis=1) & (readings[:, 0] != readings[:, 1])]
            evidence.unclear = evidence.unclear or next(iter(examples(unclear[:1])), None)

    @property
    def needs_all_rows(self) -> bool:
        """Whether further rows could change how these are read."""
        is_mixed = self.kind == "text" and bool({NUMBER, DATE} & self.written.keys())
        is_unclear = any(evidence.unclear for evidence in self.evidence.values())
        return bool(self.labels or self.unit or is_mixed or is_unclear)

    @property
    def is_read_by_labels(self) -> bool:
        """Whether its codes stand for categories. A single value without a label makes it a column of amounts."""
        return bool(self.labels and self.labels.are_categories and not self.has_unlabelled)

    @property
    def kind(self) -> Literal["number", "text", "date", "empty"]:
        if self.is_read_by_labels and self.counts[EMPTY] < self.counts.sum():
            return "text"
        numbers, codes, dates, words = self.counts[[NUMBER, CODE, DATE, WORD]].tolist()
        if dates > numbers + codes + words:
            # A few dates that recur beside words are bands, such as 5-9, that Excel has made dates of.
            are_bands = 10 * words > dates > 5 * len(self.days) and len(self.days) <= FEW
            return "text" if are_bands else "date"
        if not numbers or 50 * codes > numbers:
            return "text" if codes or words or self.counts[BLANK_WORD] else "empty"
        words += dates if DATE in self.written else 0
        are_few = len(set(map(fold, self.words))) <= FEW and (numbers > words or len(self.values) > FEW)
        return "number" if are_few or 20 * words <= numbers else "text"

    def at(self, example: Example) -> Place:
        return Place(self.place.sheet, example[0], self.place.column)


def _has_unlabelled(cells: Cells, labels: ValueLabels) -> bool:
    filled = cells.kinds != EMPTY
    numbers = np.unique(cells.numbers[filled & (cells.codes < 0)]).tolist()
    texts = [cells.vocabulary.entries[code] for code in np.unique(cells.codes[filled & (cells.codes >= 0)])]
    return not labels.by_code.keys() >= {*numbers, *texts}


def _count_few(seen: set[float], numbers: Floats) -> None:
    for part in (numbers[:100], numbers[100:]):
        if len(seen) <= FEW and len(part):
            seen.update(np.unique(part[~np.isnan(part)])[: FEW + 1].tolist())


def _shared_unit(cells: Cells) -> str:
    """The unit of most of the cells that hold a number, if it has several values. ``0 good`` is a label."""
    if len(cells.vocabulary.entries) < 2 or not (words := cells.codes[cells.kinds == WORD]).size:
        return ""
    units = [unit for _, unit in cells.vocabulary.measures]
    rows: Counter[str] = Counter()
    for unit, count in zip(units, np.bincount(words, minlength=len(units)).tolist(), strict=True):
        rows[unit] += count * bool(unit)
    [(unit, count)], bare = rows.most_common(1), np.count_nonzero(cells.kinds == NUMBER)
    is_shared = 2 * count > rows.total() + bare and units.count(unit) > 1
    return unit if is_shared and not (bare and unit in MAGNITUDES) else ""


@dataclass(frozen=True)
class ColumnReading:
    """How one column's text is turned into values."""

    census: Census
    kind: Literal["number", "text", "date", "empty"]
    choice: int
    """Which of the two readings a cell gets where it allows both."""
    is_guess: bool
    problem: XlscoreError | None
    option: str | None = None
    """The decimal mark that the user gave."""

    def column(self, cells: Cells, keep_text: bool) -> Column:
        """With ``keep_text``, a number held as text stays text as well, as a formula would find it."""
        census = self.census
        cells = cells.in_unit(unit := census.unit if self.kind == "number" else "")
        numbers, codes = cells.numbers, no_codes(len(cells.numbers))
        texts: tuple[str, ...] = ()
        if cells.vocabulary.entries and len(rows := np.flatnonzero(cells.codes >= 0)):
            kinds, readings = cells.vocabulary.kinds, cells.vocabulary.readings
            values = np.where(
                np.isnan(readings[:, self.choice]), readings[:, 1 - self.choice], readings[:, self.choice]
            )
            numbers = numbers.copy()
            numbers[rows] = values[cells.codes[rows]]
            stays = (kinds != EMPTY) & (kinds != ERROR)
            if not keep_text and self.kind == "number" and not self.problem and not unit:
                entries = cells.vocabulary.entries
                stays &= (kinds != NUMBER) | [bool(_PERHAPS_CODE.fullmatch(str(entry))) for entry in entries]
            codes, texts = _texts(cells, stays)
        position = census.place.column or 1
        dates = cells.kinds == DATE if census.counts[DATE] else None
        column = Column(
            census.name,
            position,
            self.kind,
            numbers,
            codes,
            texts,
            census.heading,
            self.problem,
            dates=dates,
            unit=unit,
            forms=self._forms(cells),
            decimal=self._decimal,
            given_decimal=self.option or "",
            labels=census.labels.by_code if census.labels else {},
        )
        if missing := _missing(cells, column):
            column = replace(column, missing=missing)
        return with_labels(column) if census.is_read_by_labels else column

    @property
    def _decimal(self) -> str:
        evidence = self.census.evidence[NUMBER]
        if self.kind == "number" and not self.problem and (len(evidence.only) == 1 or evidence.unclear):
            return MARKS[self.choice]
        return self.option or ""

    def _forms(self, cells: Cells) -> Ints | None:
        if not self.census.counts[NUMBER] or not cells.vocabulary.entries or not cells.vocabulary.forms.any():
            return cells.forms
        forms = cells.vocabulary.forms.copy()
        forms[forms & TWO_WAYS[MARKS[1 - self.choice]] > 0] |= AS_THOUSANDS
        by_row = np.zeros(len(cells.codes), dtype=np.int8) if cells.forms is None else cells.forms.copy()
        rows = np.flatnonzero(cells.codes >= 0)
        by_row[rows] = forms[cells.codes[rows]]
        return by_row


def _missing(cells: Cells, column: Column) -> Column | None:
    is_code = [isinstance(entry, MissingCode) for entry in cells.vocabulary.entries]
    if not any(is_code):
        return None
    codes, texts = _texts(cells, np.array(is_code))
    return Column(column.name, column.position, "text", np.broadcast_to(np.nan, len(codes)), codes, texts)


def _texts(cells: Cells, stays: Flags) -> tuple[Ints, tuple[str, ...]]:
    used = np.flatnonzero(stays & (np.bincount(cells.codes[cells.codes >= 0], minlength=len(stays)) > 0))
    if not len(used):
        return no_codes(len(cells.codes)), ()
    recode = np.full(len(stays) + 1, -1, dtype=np.int32)
    recode[used] = np.arange(len(used))
    return recode[np.maximum(cells.codes, -1)], tuple(
        str(cells.vocabulary.entries[code]) for code in used.tolist()
    )


def settle(censuses: Iterable[Census], decimal: str | None, usual_mark: str | None) -> list[ColumnReading]:
    """A column's own cells say how to read it; failing that ``decimal`` does, and then the other columns.

    ``usual_mark`` is the decimal mark wherever it occurs and nothing speaks against it.
    """
    kinds = [(census, census.kind) for census in censuses]
    elsewhere = {
        held: set().union(*(census.evidence[held].only for census, kind in kinds if kind == wanted))
        for held, wanted in ((NUMBER, "number"), (DATE, "date"))
    }
    readings = []
    for census, kind in kinds:
        held = DATE if kind == "date" else NUMBER
        marks = (decimal, usual_mark) if held == NUMBER else (None, None)
        choices, is_guess = _choices(census.evidence[held], elsewhere[held], *marks)
        unclear = census.evidence[held].unclear
        problem = _unclear(census, unclear, held) if unclear and len(choices) != 1 else None
        readings.append(
            ColumnReading(census, kind, min(choices, default=0), is_guess and not problem, problem, decimal)
        )
    return readings


def _choices(
    own: Evidence, elsewhere: set[int], decimal: str | None, usual_mark: str | None
) -> tuple[set[int], bool]:
    """The readings that remain for a column, and whether they are a guess."""
    if len(own.only) == 1:
        return own.only, False
    if not own.unclear:
        return {0}, False
    if decimal:
        return {MARKS.index(decimal)}, False
    if usual_mark and usual_mark in own.unclear[1] and not own.only and elsewhere <= {0}:
        return {MARKS.index(usual_mark)}, False
    return own.only or elsewhere, True


def _unclear(census: Census, example: Example, held: int) -> InputError:
    cell = f"{quoted(example[1])} in the column {quoted(census.name)}"
    if held == DATE:
        message = f"{cell} could have the day or the month first. Write the dates as 2024-01-31."
    else:
        mark = "comma" if "," in example[1] else "point"
        message = (
            f"the {mark} of {cell} could be a decimal mark or separate thousands. "
            'Give the decimal mark, "." or ",", with the option decimal.'
        )
    return InputError(message, census.at(example))
