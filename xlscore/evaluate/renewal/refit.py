"""What a fit did to the card before it, and what the analyst's pins cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.renewal.differences import Differences, differences
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.text import number_text
from xlscore.table.wording import listed, quoted
from xlscore.training.holding.labels import Pin, located
from xlscore.training.holding.pins import PINS, unpinned, with_pins

CUTOFF = "Cut-off"


@dataclass(frozen=True)
class PinCost:
    characteristic: str
    """Or `CUTOFF`, which has no bin."""
    bin: str
    pinned: float
    learned: float
    """What the data would have given."""
    cost: float
    """Held out and per applicant: that of the card, less that of the card without this one pin."""
    standard_error: float

    def __str__(self) -> str:
        what = f'"{self.characteristic}: {self.bin}"' if self.bin else "The cut-off"
        return (
            f"{what} is pinned at {number_text(self.pinned)}, where the data give {number_text(self.learned)}. "
            f"Held out, that costs {self.cost:+.3g} per applicant (standard error {self.standard_error:.2g})."
        )


@dataclass(frozen=True, eq=False)
class Succession:
    earlier: Scorecard
    card: Scorecard
    how: str
    """What was kept and what was learned again, in a sentence."""
    reversed_share: float | None
    """Of these loans, those whom the score now puts on the other side of the cut-off."""

    @cached_property
    def differences(self) -> Differences:
        return differences(self.earlier, self.card)

    def __str__(self) -> str:
        by_change: dict[str, list[str]] = {}
        for item in self.differences.changed:
            by_change.setdefault(item.change, []).append(quoted(item.name))
        moved = [f"{change.capitalize()}: {listed(names)}." for change, names in by_change.items()]
        if self.earlier.cutoff != self.card.cutoff:
            moved.append(f"The cut-off was {number_text(self.earlier.cutoff)}.")
        return " ".join([self.how, *moved])

    def to_json(self) -> dict[str, Any]:
        about = {"earlier": self.earlier.id, "how": self.how, "reversed_share": self.reversed_share}
        return about | self.differences.to_json()


@dataclass(frozen=True, eq=False)
class Refitted:
    succession: Succession | None = None
    pins: tuple[PinCost, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [str(part) for part in (self.succession, *self.pins) if part]

    def to_json(self) -> dict[str, Any]:
        return {
            "since_last_fit": self.succession and self.succession.to_json(),
            "pins": [asdict(pin) for pin in self.pins],
        }


def pin_costs(
    card: Scorecard, options: Options, sample: Sample, held_out_of: Callable[[Scorecard], HeldOut]
) -> Iterator[PinCost]:
    """``sample`` is the training loans, and ``held_out_of`` judges a variant of the card."""
    if PINS not in card.record.figures:
        return
    free, pins = located(unpinned(card), options, sample, None)
    is_learned_round, held_out = card.record.figures[PINS]["is_learned_round"], held_out_of(card)

    def cost_beside(others: Sequence[Pin], cutoff: float | None) -> tuple[float, float]:
        variant = with_pins(free, others, sample, is_learned_round)
        variant = variant if cutoff is None else replace(variant, cutoff=cutoff)
        rows = held_out.sample
        more = rows.cost_of(held_out.decided) - rows.cost_of(held_out_of(variant).decided)
        return rows.mean(more), rows.standard_error(more)

    for pin in pins:
        section = free.sections[pin.section]
        cost = cost_beside([other for other in pins if other != pin], options.cutoff)
        yield PinCost(section.name, section.labels[pin.code], pin.points, section.points[pin.code], *cost)
    if options.cutoff is not None:
        learned = with_pins(free, pins, sample, is_learned_round).cutoff
        yield PinCost(CUTOFF, "", options.cutoff, learned, *cost_beside(pins, None))
