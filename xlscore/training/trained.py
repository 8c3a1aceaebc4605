"""What training returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xlscore.errors import Note
from xlscore.model.base import Model


@dataclass(frozen=True)
class Trained:
    model: Model
    notes: tuple[Note, ...] = ()
    """What the user should know of how the training went, such as that the card was constant."""
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    """The settings that were chosen on the training rows, by a name that an analyst can read."""
