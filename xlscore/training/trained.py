"""What training returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from xlscore.errors import Note
from xlscore.model.base import Model
from xlscore.model.bins import Characteristic


@dataclass(frozen=True)
class Trained:
    model: Model
    notes: tuple[Note, ...] = ()
    """What the user should know of how the training went, such as that the card was constant."""
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    """The settings that were chosen on the training rows, by a name that an analyst can read."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each predictor that is not on the card is not, in words that follow its name and a colon."""
    candidates: Callable[[], tuple[Characteristic, ...]] = tuple
    """Gives those predictors, each with bins by its own bad rates. A fold has no need of them."""
    is_fixed: bool = False
    """Whether the bins were fixed before the outcomes were seen."""
    is_supported: bool = True
    """False if nothing predicts the outcome beyond chance. A fold still uses such a constant card; a fit refuses it."""
