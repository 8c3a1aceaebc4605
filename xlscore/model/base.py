"""What a scorecard and DIPOL's piecewise model share: deciding, and being saved."""

import json
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Place, XlscoreWarning
from xlscore.model.bins import Characteristic
from xlscore.model.decision import UNSEEN_FLAG
from xlscore.model.identity import short_id
from xlscore.program.arrays import Arrays
from xlscore.program.cells import Words as Words
from xlscore.program.expressions import Named
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.derived import (
    Derivation,
    needed_for,
    parse_derivations,
    possible_in,
    raw_columns,
)
from xlscore.saving import atomic_write
from xlscore.table.book import choose_table
from xlscore.table.coding import ValueLabels
from xlscore.table.table import Table
from xlscore.table.text import fold
from xlscore.table.writing import Writing, as_written

FORMAT_VERSION = 3
_IMPORTED = "imported"


@dataclass(frozen=True, eq=False)
class Scored:
    """All that a model says of some applicants. What it cannot say is None."""

    score: Floats
    """A card's sum of points; for a piecewise model, how far inside a good region the applicant lies."""
    decision: Words
    flags: Words
    """The columns with a value that the model has never seen, or else the rules that cannot be worked out."""
    bins: Ints | None = None
    """Applicants × characteristics, as are ``points``."""
    points: Floats | None = None
    pd: Floats | None = None
    profit: Floats | None = None
    reasons: tuple[Words, ...] = ()
    classes: Words | None = None
    risk_score: Floats | None = None
    grade: Words | None = None
    rules: Flags | None = None
    """Applicants × rules: whom each catches."""


@dataclass(frozen=True)
class Labels:
    """`ValueLabels` as JSON can hold them, whose keys are never numbers."""

    pairs: tuple[tuple[str | float, str], ...]
    are_categories: bool

    @classmethod
    def of(cls, labels: ValueLabels) -> "Labels":
        return cls(tuple(labels.by_code.items()), labels.are_categories)


@dataclass(frozen=True)
class Record:
    """Where a model came from."""

    version: str = ""
    data_hash: str = ""
    identifier: str = ""
    """The training table's identifier column."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The options that were used, the outcome column and its bad value among them, as `resolve` takes them."""
    classes: tuple[str, ...] = ()
    """The outcome's values, the bad one first."""
    sketch: tuple[int, ...] = ()
    """Hashes of a few training rows, by which those rows are known again."""
    shape: str = ""
    """A digest of a card's bins as they were fitted."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The training table's spelling of each column whose name was tidied, for exports."""
    figures: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What was measured in development, to set beside later results."""
    writing: Mapping[str, Writing] = field(default_factory=dict, compare=False)
    """How training wrote each column of numbers or dates that the model reads. Cards before version 3 do not say."""
    parent: str = field(default="", compare=False)
    """The `Model.id` of the model that this one was made from, if any."""
    recalibration: str = ""
    """The hash of the later table that gave a card its PDs, cut-off and counts, if it was recalibrated."""
    labels: Mapping[str, Labels] = field(default_factory=dict, compare=False)
    """The value labels that training had for the columns that rules and formulas read."""

    @property
    def value_labels(self) -> dict[str, ValueLabels]:
        return {name: ValueLabels(dict(own.pairs), own.are_categories) for name, own in self.labels.items()}


class Model(ABC):
    method: str
    record: Record
    version: int
    """Of the format. A model keeps the version that it was made in, and with it its way to the PD."""

    @property
    @abstractmethod
    def characteristics(self) -> tuple[Characteristic, ...]: ...

    @abstractmethod
    def classify(self, applicants: Any) -> Ints:
        """Each applicant's class as `Sample.labels` has it: with two classes, 1 to accept and 0 to reject."""

    @abstractmethod
    def apply(self, applicants: Any) -> Scored:
        """Scores, decisions and flags, and whatever else this model can say."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @cached_property
    def id(self) -> str:
        """Eight characters that follow from what the model decides. An edit changes them, and saving does not."""
        return short_id(self._what_decides())

    def _what_decides(self) -> object:
        return [self.to_json(), [str(derivation) for derivation in self.derivations]]

    @property
    def parent(self) -> str:
        """The `id` of the model that this one was made from, or empty text."""
        return self.record.parent

    def made_from(self, earlier: "Model | str") -> Self:
        """With the earlier model, or its `id`, as its parent. If both decide alike they are one, with one parent."""
        parent = earlier if isinstance(earlier, str) else earlier.id
        if parent == self.id:
            parent = "" if isinstance(earlier, str) else earlier.parent
        if not parent:
            return self
        return replace(self, record=replace(self.record, parent=parent))  # type: ignore[type-var]

    @property
    def bin_count(self) -> int:
        return sum(len(item.within.bins) for item in self.characteristics)

    @property
    def binned_columns(self) -> tuple[str, ...]:
        return tuple(name for item in self.characteristics for name in item.columns)

    @property
    def uses(self) -> tuple[str, ...]:
        """The columns that it names, some of which may be derived."""
        return self.binned_columns

    @cached_property
    def derivations(self) -> tuple[Derivation, ...]:
        """Those that it needs."""
        return needed_for(self.uses, self._known_derivations())

    def _known_derivations(self) -> tuple[Derivation, ...]:
        return parse_derivations(self.record.settings.get("derive", ()))

    @cached_property
    def score_columns(self) -> tuple[str, ...]:
        """The applicant's columns that the score needs."""
        return raw_columns(self.binned_columns, self.derivations)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The applicant's columns that `apply` needs."""
        return self.score_columns

    @cached_property
    def optional_columns(self) -> tuple[str, ...]:
        """Those that it reads as well where a table has them."""
        return ()

    def compiler(self) -> Compiler:
        return Compiler()

    def predict(self, applicants: Any) -> Flags:
        """True for each applicant whom the model takes for good."""
        return self.classify(applicants) > 0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file that `xlscore.load` reads."""
        with atomic_write(Path(path)) as file:
            file.write((self.to_text() + "\n").encode("utf-8", "backslashreplace"))

    def to_text(self, indent: int | None = 1) -> str:
        data = {"format": "xlscore", "format_version": self.version, "id": self.id, **self.to_json()}
        data["record"] = asdict(self.record)
        return json.dumps(data, indent=indent, ensure_ascii=False, allow_nan=False)

    def require_columns(self, table: Table, names: Sequence[str] = ()) -> None:
        missing = [name for name in names or self.columns if table.find(name) is None]
        if len(missing) == 1:
            table.column(missing[0], "for the card to score")
        if missing:
            listed = ", ".join(f'"{name}"' for name in missing[:12]) + (", …" if len(missing) > 12 else "")
            raise InputError(
                f"{len(missing)} columns that the card scores are missing: {listed}. Add them under these headers.",
                Place(table.name, table.header_row),
            )

    def read(self, applicants: Any, columns: Sequence[str] = ()) -> Table:
        """The applicants' table, from a path, a data frame, a mapping of columns, or rows with a header."""
        if isinstance(applicants, Table):
            self.require_columns(applicants, columns)
            return self._with_derived(self.as_known(applicants))
        # Imported here, so that loading a model does not load every reader of files.
        from xlscore.table.sources.opening import open_book

        table = choose_table(
            open_book(applicants), None, None, lambda table: self.require_columns(table, columns)
        )
        if skipped := int(table.row_numbers[-1] - table.row_numbers[0]) + 1 - len(table):
            causes = " ".join(map(str, table.notes))
            message = (
                f"The results pass over {skipped:,} of the rows, so they do not line up with them. {causes}"
            )
            warnings.warn(message, XlscoreWarning, stacklevel=3)
        return self._with_derived(self.as_known(table))

    def _with_derived(self, table: Table) -> Table:
        """They are always worked out anew, from the columns as the model reads them."""
        if not self.derivations:
            return table
        return Arrays(table, [self._derived_steps[x] for x in possible_in(table, self.derivations)]).table

    @cached_property
    def _derived_steps(self) -> dict[Derivation, Named]:
        compiler = self.compiler()
        return {derivation: derivation.compiled(compiler) for derivation in self.derivations}

    @cached_property
    def writing(self) -> Mapping[str, Writing]:
        """A card that was made elsewhere has no training table, and goes by the edges of its ranges."""
        if self.record.writing or self.version < 3 or self.method != _IMPORTED:
            return self.record.writing
        numeric = (item for item in self.characteristics if not item.is_date)
        found = {item.name: Writing.of_numbers(np.array(item.edges, dtype=np.float64)) for item in numeric}
        dates = {item.name: Writing() for item in self.characteristics if item.is_date}
        return {name: replace(known, least=0.0) for name, known in found.items() if known} | dates

    def as_known(self, table: Table) -> Table:
        """With numbers, labels and missing-value codes read as they were in training, each cell by itself."""
        table = as_written(table, self.writing)
        if not any(column.labels or column.missing for column in table.columns):
            return table
        items = {fold(item.name): item for item in self.characteristics if item.kind != "group"}
        columns = (items[fold(x.name)].read(x) if fold(x.name) in items else x for x in table.columns)
        return replace(table, columns=tuple(columns))


def unseen_flags(names: Sequence[str], is_unseen: Flags) -> Words:
    """For each row of applicants × characteristics, the names of those with an unseen value."""
    codes = np.full(len(is_unseen), -1, dtype=np.int32)
    flagged = is_unseen.any(axis=1)
    patterns, inverse = np.unique(is_unseen[flagged], axis=0, return_inverse=True)
    codes[flagged] = inverse.ravel()
    return Words(codes, [UNSEEN_FLAG + "; ".join(compress(names, row)) for row in patterns])
