"""A card with and without reject inference, on all who applied."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags
from xlscore.evaluate.holdout import HeldOut
from xlscore.model.scorecard import Scorecard
from xlscore.sample.recipe import Loans
from xlscore.table.table import Table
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
    unknown: int
    """The approved who have no outcome: they did not take the loan up, or it is indeterminate."""

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": len(self.inference.refused),
            "approved_without_outcome": self.unknown,
            "reject_odds": self.inference.odds,
            "lacking": list(self.inference.lacking),
            "known_bad_rate": self.known_bad_rate,
            "inferred_bad_rate": self.inferred_bad_rate,
            **{name.lower().replace(" ", "_"): asdict(rates) for name, rates in self.rates.items()},
        }


def _accepts_of_refused(card: Scorecard, refused: Table) -> Flags:
    """Their table has only the columns that are binned, filled in. So a derived one is not worked out again."""
    table = card.as_known(refused)
    points = [np.array(section.points)[section.characteristic.codes(table)] for section in card.sections]
    return np.sum(points, axis=0) > card.cutoff


def through_the_door(
    inference: Inference, approved: Loans, without: HeldOut, with_them: HeldOut
) -> ThroughTheDoor:
    """The booked loans count with their own outcomes, and the refused with those that were inferred.

    Those who were approved and have no outcome applied too. They count with the PD of booked loans like them.
    """
    known, weight, pd = inference.known, inference.weight, inference.pd
    is_unknown = approved.is_applicant & ~approved.is_rated
    unknown, unknown_weight = approved.table.take(is_unknown), approved.weight[is_unknown]
    unknown_pd = inference.without.pd(unknown) if len(unknown) else np.empty(0)
    applicants = known.accounts + float(unknown_weight.sum() + weight.sum())

    def rates(booked: Flags, others: Flags, refused: Flags, held_out: HeldOut | None = None) -> DoorRates:
        """Given whom a policy accepts of the booked, of the others who were approved, and of the refused."""
        loans = known.total(booked) + float(unknown_weight @ others + weight @ refused)
        bad = known.total(booked & ~known.is_good) + float(
            unknown_weight * unknown_pd @ others + weight * pd @ refused
        )
        return DoorRates(
            loans / applicants,
            bad / loans if loans else None,
            float(np.average(refused, weights=weight)),
            held_out.figures.mean_cost if held_out else None,
            held_out.ranking.gini_value() if held_out and held_out.ranking else None,
        )

    booked, others, refused = (np.ones(size, dtype=bool) for size in (len(known), len(unknown), len(weight)))
    found = {"Accept all": rates(booked, others, refused), "Lending so far": rates(booked, others, ~refused)}
    for name, card, held_out in (
        ("Without inference", inference.without, without),
        ("With inference", inference.card, with_them),
    ):
        decided = card.classify(known.table) if held_out.is_test_table else held_out.decided
        accepted = card.predict(unknown) if len(unknown) else others
        found[name] = rates(decided > 0, accepted, _accepts_of_refused(card, inference.refused), held_out)
    inferred_bad_rate = float(np.average(pd, weights=weight))
    return ThroughTheDoor(inference, known.mean(~known.is_good), inferred_bad_rate, found, len(unknown))
