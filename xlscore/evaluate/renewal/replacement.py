"""All that a committee needs to decide whether a new card replaces an old one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xlscore.evaluate.renewal.differences import Differences
from xlscore.evaluate.renewal.impact import Impact
from xlscore.model.scorecard import Scorecard

LEARNED, CALIBRATED = "its points were learned from", "its PDs and cut-off were set on"


@dataclass(frozen=True, eq=False)
class Replacement:
    old: Scorecard
    new: Scorecard
    differences: Differences
    impact: Impact | None = None
    """On a table, if one was given."""
    table_name: str = ""
    confidence: float = 0.9
    not_held_out: Mapping[str, str] = field(default_factory=dict)
    """For "old" or "new", if that card has seen loans of the table: `LEARNED` or `CALIBRATED`."""
