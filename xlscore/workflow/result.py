"""What a use case gives a host."""

from collections.abc import Sequence
from typing import Protocol

from xlscore.errors import Note
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report


class Result(Protocol):
    @property
    def message(self) -> str:
        """The outcome in a sentence or two."""

    @property
    def notes(self) -> Sequence[Note]: ...

    def report(self, placement: Placement) -> Report: ...
