"""The card beside the score or the decisions that are used today."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.errors import InputError, Note
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.strategy import Strategy, earnings, levels
from xlscore.evaluate.ranking import Estimate, Ranking, gini_gap
from xlscore.sample.names import words
from xlscore.sample.rows import Rows
from xlscore.table.table import Column

# The beginnings of words for a decision.
_ACCEPTS = ("accept", "approv", "grant", "pass", "fund", "book")
_REJECTS = ("reject", "declin", "refus", "deny", "deni", "fail", "not", "unapprov")
_CURVE_STEPS = 10


@dataclass(frozen=True)
class Lending:
    """Some accounts, such as those that a policy accepts."""

    loans: float
    share: float
    bad_rate: float | None
    profit: float
    """From accepting them, per applicant."""

    @classmethod
    def of(cls, rows: Rows, part: Floats) -> "Lending":
        """``part`` is the share of each row's accounts that is meant."""
        loans = rows.total(part)
        bad_rate = rows.total(part * ~rows.is_good) / loans if loans > 1e-9 else None
        return cls(loans, rows.mean(part), bad_rate, rows.mean(part * earnings(rows)))


@dataclass(frozen=True)
class Challenge:
    """What the card accepts, and gains on the incumbent per applicant."""

    lending: Lending
    gain: float
    standard_error: float


@dataclass(frozen=True)
class Incumbent:
    column: str
    read_as: str
    is_decision: bool
    rows: int
    gini: Estimate
    card_gini: Estimate
    gini_gain: Estimate
    lending: Lending
    """A decision's own approvals, or a score's at the card's approval rate."""
    at_cutoff: Challenge
    at_equal_approval: Challenge
    at_equal_bad_rate: Challenge
    swaps: dict[str, Lending]
    """The accounts by who accepts them, with the card at its cut-off."""
    bad_rates: tuple[tuple[float, float | None, float | None], ...]
    """Approval rates, each with the incumbent's and the card's bad rate."""

    def to_json(self) -> dict[str, Any]:
        swaps = {
            f"{name}{suffix}": value
            for name in ("swap_in", "swap_out")
            for suffix, value in (
                ("", round(self.swaps[name].loans, 6)),
                ("_bad_rate", self.swaps[name].bad_rate),
            )
        }
        return {
            "column": self.column,
            "read_as": self.read_as,
            "rows": self.rows,
            "gini": self.gini.value,
            "card_gini": self.card_gini.value,
            "gini_gain": asdict(self.gini_gain),
            **swaps,
            "lending": asdict(self.lending),
            **{
                name: asdict(getattr(self, name))
                for name in ("at_cutoff", "at_equal_approval", "at_equal_bad_rate")
            },
        }


def swap_sets(new: Floats, present: Floats) -> dict[str, Floats]:
    """From the share of each row that two policies accept, its share in each of the four sets."""
    return {
        "both": new * present,
        "swap_in": new * (1 - present),
        "swap_out": (1 - new) * present,
        "neither": (1 - new) * (1 - present),
    }


def against_incumbent(held_out: HeldOut, name: str, confidence: float) -> tuple[Incumbent, list[Note]]:
    """On the held-out rows that have an incumbent's value. Accounts that tie at a cut-off are accepted in part."""
    table = held_out.sample.table
    column = table.column(name, "for the option incumbent")
    theirs, is_decision, read_as = _read(column, held_out.sample)
    is_known = ~np.isnan(theirs)
    rows, theirs = Rows.take(held_out.sample, is_known), theirs[is_known]
    if not (rows.total(rows.is_good) and rows.total(~rows.is_good)):
        raise InputError(
            f'"{column.name}" must have a score or a decision for some good and some bad loans. Fill it in, or '
            "clear the option incumbent.",
            table.place(column),
        )
    ours: Floats = held_out.decided[is_known].astype(float)
    score, risk = held_out.score[is_known], held_out.risk[is_known]
    present = theirs if is_decision else _best(rows, theirs, rows.total(ours))
    lending = Lending.of(rows, present)

    def challenge(accepted: Floats) -> Challenge:
        gain = (accepted - present) * earnings(rows)
        return Challenge(Lending.of(rows, accepted), rows.mean(gain), rows.standard_error(gain))

    def bad_rates(approval: float) -> tuple[float, float | None, float | None]:
        first, second = (Lending.of(rows, _best(rows, s, approval * rows.accounts)) for s in (theirs, score))
        return approval, first.bad_rate, second.bad_rate

    steps = Strategy.of(rows, score, levels(rows, score))
    as_safe = steps.accepted[steps.bad_rate <= (lending.bad_rate or 0) + 1e-12].max(initial=0)
    incumbent = Incumbent(
        column.name, read_as, is_decision, len(rows),
        Ranking.of_rows(rows, theirs).gini(confidence),
        Ranking.of_rows(rows, risk).gini(confidence),
        gini_gap(rows, risk, theirs, confidence),
        lending, challenge(ours), challenge(_best(rows, score, lending.loans)), challenge(_best(rows, score, as_safe)),
        {who: Lending.of(rows, part) for who, part in swap_sets(ours, present).items()},
        tuple(bad_rates(step / _CURVE_STEPS) for step in range(1, _CURVE_STEPS + 1)),
    )  # fmt: skip
    if is_known.all():
        return incumbent, []
    message = (
        f'"{column.name}" has no score or decision in {np.count_nonzero(~is_known):,} of the rows, which are left '
        "out of the comparison with it."
    )
    return incumbent, [Note(message, table.place(column, int(np.argmin(is_known))))]


def _read(column: Column, rows: Rows) -> tuple[Floats, bool, str]:
    """Values of which the higher are better, NaN for none; whether they are decisions; and that in words."""
    codes, labels = column.categories.codes, column.categories.labels
    if column.kind == "text":
        said = np.array([*map(_decision, labels), np.nan])  # The last is for blanks.
        if not np.isnan(said).all():
            if len(labels) == 2:  # Beside a word that is understood, the only other one is its opposite.
                said[:2] = np.where(np.isnan(said[:2]), 1 - said[1::-1], said[:2])
            accepts = ", ".join(
                f'"{label}"' for label, value in zip(labels, said, strict=False) if value == 1
            )
            return said[codes], True, f"a decision, which accepts {accepts or 'nobody'}"
    values = np.where(codes < 0, np.nan, codes) if column.kind == "text" else column.checked_numbers()
    is_known: Flags = ~np.isnan(values)
    ranking = Ranking.of(values[is_known], rows.is_good[is_known], rows.weight[is_known])
    rises = not ranking.has_both_classes or ranking.gini_value() >= 0
    values = values if rises else -values
    if 0 < len(ranking.good) <= 2:
        best = int(np.nanargmax(values))
        decided = np.where(is_known, values == values[best], np.nan)
        return decided, True, f'a decision, which accepts "{labels[codes[best]]}"'
    if column.kind == "text":
        from_best = labels[::-1] if rises else labels
        first, last = (from_best[0], from_best[-1]) if labels else ("", "")
        return values, False, f'grades in alphabetical order, from the best "{first}" to the worst "{last}"'
    return values, False, f"a score on which {'higher' if rises else 'lower'} is better"


def _decision(label: str) -> float:
    """1 for a word of acceptance, 0 for one of refusal, and NaN for any other, such as "refer"."""
    for value, beginnings in ((0.0, _REJECTS), (1.0, _ACCEPTS)):
        if any(word.startswith(beginnings) for word in words(label)):
            return value
    return np.nan


def _best(rows: Rows, score: Floats, accounts: float) -> Floats:
    """The share of each row that is among so many accounts of the highest scores."""
    _, rank = np.unique(-score, return_inverse=True)
    tied = np.bincount(rank, rows.weight)
    return np.clip((accounts - tied.cumsum() + tied) / np.maximum(tied, 1e-300), 0, 1).round(9)[rank]
