"""What a card method returns, before its weights become whole points."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xlscore.errors import Note
from xlscore.learn.inputs import Hyperplane


@dataclass(frozen=True, eq=False)
class Learned:
    plane: Hyperplane
    terms: tuple[Hyperplane, Hyperplane, Hyperplane] | None = None
    """The Bayes rule's log-odds, log gain and log loss."""
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
