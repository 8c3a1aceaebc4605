"""Green, amber or red. A change counts only if it is large enough to matter, and too large to be chance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xlscore.evaluate.calibration import TOO_LOW, Defaults
from xlscore.evaluate.monitoring.performance import Performance
from xlscore.evaluate.stability import Drift

VERDICTS = GREEN, AMBER, RED = "green", "amber", "red"

SURE = 2.58
"""Standard errors. A sound card passes them once in 200 tests."""
MORE_DEFAULTS = {RED: 1.3, AMBER: 1.1}
"""Actual over expected defaults."""
FEWER_DEFAULTS = 0.7
GINI_LOST = {RED: 1 / 3, AMBER: 0.15}
"""As a share of the expected Gini."""
LEAST_GINI = 0.3
"""What is expected of a card that has no PDs."""

RECALIBRATE, REFIT, INVESTIGATE = "recalibrate", "refit", "investigate"


@dataclass(frozen=True)
class Cause:
    level: str
    text: str
    subject: str = ""
    """What has changed. The causes of one subject in different periods are one cause."""
    remedy: str = INVESTIGATE
    since: str | None = None
    """The first of the periods, one after another, in which it has been found."""

    def __str__(self) -> str:
        return (
            f"{self.text}, flagged since {self.since}"
            if self.since and self.since not in self.text
            else self.text
        )


def worst(causes: Iterable[Cause]) -> str:
    return max((cause.level for cause in causes), key=VERDICTS.index, default=GREEN)


def drift_causes(drifts: Iterable[Drift]) -> Iterator[Cause]:
    for drift in sorted(drifts, key=lambda drift: (bool(drift.points), -drift.psi)):
        if drift.verdict == "stable":
            continue
        level, verb = (RED, "shifted") if drift.verdict == "shifted" else (AMBER, "moved")
        text = f"the score has {verb} (PSI {drift.psi:.2f})"
        if drift.points:
            change = f"{drift.points_moved:+.1f} points on the mean score"
            text = f'"{drift.name}" has {verb} (PSI {drift.psi:.2f}, {change})'
        yield Cause(level, text, f'"{drift.name}"' if drift.points else "score")


def gini_cause(found: Performance) -> Cause | None:
    if found.gini is None:
        return None
    expected = LEAST_GINI if found.expected_gini is None else found.expected_gini
    lost = expected - found.optimism - found.gini
    levels = [level for level, share in GINI_LOST.items() if lost >= share * expected]
    if not levels or expected - found.gini <= SURE * found.gini_error:
        return None
    promise = f"at least {expected:.2f}" if found.expected_gini is None else f"{expected:.2f}"
    return Cause(levels[0], f"Gini is {found.gini:.2f}, where {promise} was expected", "Gini", REFIT)


def performance_causes(found: Performance, *, is_mature: bool = True) -> Iterator[Cause]:
    """Loans that are not ``is_mature`` have had less time to default, so few defaults are no sign."""
    if cause := gini_cause(found):
        yield cause
    ratio = found.total.ratio
    if ratio is None:
        return
    levels = [level for level, least in MORE_DEFAULTS.items() if ratio >= least]
    if levels and found.total.sigmas > SURE:
        yield Cause(levels[0], _against(found.total), "defaults", RECALIBRATE)
    elif is_mature and ratio <= FEWER_DEFAULTS and found.total.sigmas < -SURE:
        text = f"{_against(found.total)}: the card is too cautious, or the loans are still young"
        yield Cause(AMBER, text, "defaults", RECALIBRATE)
    elif missed := [f'in "{band.name}", {_against(band)}' for band in found.bands if band.verdict == TOO_LOW]:
        yield Cause(AMBER, "; ".join(missed), "defaults", RECALIBRATE)


def _against(defaults: Defaults) -> str:
    counts = f"{defaults.actual:,.0f} against {defaults.expected:,.0f}"
    return f"defaults are {defaults.ratio:.2f} times those expected ({counts})"
