"""The account of a table: which of its rows count, which were set aside and why, and what could not be applied."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

from xlscore.errors import Note, Place

Use = Literal["learning", "testing", "monitoring", "comparing", "inference"]
"""What a table is read for. Reject inference reads the refused applicants, who have no outcomes."""


class Fate(IntEnum):
    """What becomes of a row. It has the first of these that applies."""

    OUT_OF_SCOPE = 0
    IN_DEVELOPMENT = 1
    NO_WEIGHT = 2
    TOO_YOUNG = 3
    NO_OUTCOME = 4
    INDETERMINATE = 5
    RATED = 6

    @property
    def is_applicant(self) -> bool:
        """Whether the row belongs to the population, whatever is known of its outcome."""
        return self >= Fate.TOO_YOUNG


@dataclass(frozen=True)
class SetAside:
    fate: Fate
    heading: str
    cause: str
    rows: int
    place: Place
    """Of the first such row, where that is known."""


@dataclass(frozen=True)
class NotApplied:
    """A part of the recipe that was not applied to this table."""

    option: str
    note: Note


_LAST_HEADINGS = {
    "learning": "Learned from",
    "testing": "Tested on",
    "monitoring": "With an outcome",
    "comparing": "With an outcome",
    "inference": "Learned from",
}


@dataclass(frozen=True)
class Ledger:
    use: Use
    rows: int
    set_aside: tuple[SetAside, ...]
    not_applied: tuple[NotApplied, ...] = ()
    remarks: tuple[Note, ...] = ()

    @property
    def rows_left(self) -> int:
        return self.rows - sum(entry.rows for entry in self.set_aside)

    def __iter__(self) -> Iterator[tuple[str, int]]:
        """The table's rows, then those set aside for each reason, and last those that are left."""
        yield "In the table", self.rows
        yield from ((entry.heading, entry.rows) for entry in self.set_aside)
        yield _LAST_HEADINGS[self.use], self.rows_left

    @property
    def notes(self) -> list[Note]:
        return [*(entry.note for entry in self.not_applied), *self.remarks, *self.set_aside_notes]

    @property
    def set_aside_notes(self) -> list[Note]:
        return [
            Note(self._sentence(entry), entry.place)
            for entry in self.set_aside
            if entry.rows
            < self.rows  # A table of new applicants has no outcomes at all, and is told so once.
            or entry.fate == Fate.TOO_YOUNG
        ]

    def counts_for(self, entry: SetAside) -> str:
        """What these rows still serve, though they have no outcome to go by."""
        purposes = {"monitoring": "drift", "comparing": "swap sets"}
        return purposes.get(self.use, "") if entry.fate.is_applicant else ""

    def _sentence(self, entry: SetAside) -> str:
        if self.use == "learning":
            return f"{entry.cause} in {entry.rows:,} of the rows, which are scored but not learned from."
        if purpose := self.counts_for(entry):
            return f"{entry.rows:,} rows count for {purpose} only, since {entry.cause}."
        return f"{entry.rows:,} rows are not counted, since {entry.cause}."

    def to_json(self) -> dict[str, Any]:
        reasons: dict[str, list[str]] = {}
        for entry in self.not_applied:
            reasons.setdefault(entry.option, []).append(str(entry.note))
        return {
            "ledger": dict(self),
            "not_applied": {option: " ".join(why) for option, why in reasons.items()},
        }
