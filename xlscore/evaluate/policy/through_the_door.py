"""A card with and without reject inference, on all who applied."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.evaluate.holdout import HeldOut
from xlscore.training.rejects import Inference


@dataclass(frozen=True)
class DoorRates:
    approval_rate: float
    bad_rate: float | None
    """Among the accepted, with the inferred outcomes of the refused."""
    refused_accepted: float
    mean_cost: float | None = None
    """Held out, on the loans whose outcome is known, as is ``gini``."""
    gini: float | None = None


@dataclass(frozen=True, eq=False)
class ThroughTheDoor:
    inference: Inference
    known_bad_rate: float
    inferred_bad_rate: float
    rates: dict[str, DoorRates]

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": len(self.inference.refused),
            "reject_odds": self.inference.odds,
            "lacking": list(self.inference.lacking),
            "known_bad_rate": self.known_bad_rate,
            "inferred_bad_rate": self.inferred_bad_rate,
            **{name.lower().replace(" ", "_"): asdict(rates) for name, rates in self.rates.items()},
        }


def through_the_door(inference: Inference, without: HeldOut, with_them: HeldOut) -> ThroughTheDoor:
    """The accepted count with their own outcomes, and the refused with those that were inferred."""
    known, weight, pd = inference.known, inference.weight, inference.pd

    def rates(accepted: Flags | Ints, refused: Flags, held_out: HeldOut | None = None) -> DoorRates:
        accepted = accepted > 0
        loans = known.total(accepted) + float(weight @ refused)
        bad = known.total(accepted & ~known.is_good) + float(weight * pd @ refused)
        return DoorRates(
            loans / (known.accounts + float(weight.sum())),
            bad / loans if loans else None,
            float(np.average(refused, weights=weight)),
            held_out.figures.mean_cost if held_out else None,
            held_out.ranking.gini_value() if held_out and held_out.ranking else None,
        )

    everyone, nobody = np.ones(len(known), dtype=bool), np.zeros(len(weight), dtype=bool)
    found = {"Accept all": rates(everyone, ~nobody), "Lending so far": rates(everyone, nobody)}
    for name, card, held_out in (
        ("Without inference", inference.without, without),
        ("With inference", inference.card, with_them),
    ):
        accepted = card.classify(known.table) if held_out.is_test_table else held_out.decided
        found[name] = rates(accepted, card.predict(inference.refused), held_out)
    return ThroughTheDoor(inference, known.mean(~known.is_good), float(np.average(pd, weights=weight)), found)
