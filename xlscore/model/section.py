"""One characteristic on a card: its points, its training counts, and the reasons that it can give."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats
from xlscore.model.bins import Bin, Blank, Characteristic, Member, Outside, Range, Values
from xlscore.model.bins_json import characteristic_to_json
from xlscore.sample.segment import Segment

UNSEEN_LABEL = "(any other value)"
AVERAGE_DECIMALS = 2
NUDGE = 1e-9
"""An average that lies half-way between two roundings goes up, in whichever order a host adds."""
BY_BIN = (
    "points",
    "good",
    "bad",
    "fitted_points",
    "low",
    "high",
    "deal_points",
    "rows",
    "fitted_deal_points",
)
"""The fields of a section that have a number for each bin."""


@dataclass(frozen=True)
class Section:
    """Each tuple has an entry per bin, and a last one for unseen values."""

    characteristic: Characteristic
    points: tuple[float, ...]
    """Risk points and deal points together. They are whole, except on an imported card."""
    good: tuple[float, ...]
    """Training accounts, as is ``bad``: rows times their weights."""
    bad: tuple[float, ...]
    reason: str = ""
    """The analyst's words for it as a reason."""
    terms: tuple[float, ...] | None = None
    """Only on a Bayes card of format version 1, whose log-odds of being good are the sum of these."""
    fitted_points: tuple[float, ...] | None = None
    """The learner's points, where some have been edited by hand."""
    low: tuple[float, ...] | None = None
    """With ``high``, the bootstrap interval on the fitted points, if one was asked for."""
    high: tuple[float, ...] | None = None
    deal_points: tuple[float, ...] | None = None
    """The part of the points that is for the gain and the loss at stake, and not for the risk."""
    rows: tuple[float, ...] | None = None
    """The training rows themselves, where they have weights."""
    fitted_deal_points: tuple[float, ...] | None = None
    referred: tuple[int, ...] = ()
    """The codes of the bins that no training row fell in, and that are referred as unseen values are."""

    @property
    def name(self) -> str:
        """No other section of its card has it. On a segmented card it is not the name of a column."""
        return self.characteristic.title

    @property
    def within(self) -> "Section":
        """As it is within its segment, without the bin for the others."""
        if not self.characteristic.segment:
            return self
        by_bin: dict[str, Any] = {
            name: (*values[:-2], values[-1]) for name in BY_BIN if (values := getattr(self, name))
        }
        return replace(self, characteristic=self.characteristic.within, **by_bin)

    def only_for(self, segment: Segment, good: float, bad: float, rows: float) -> "Section":
        """With a bin of no points for the other segments, which have these counts."""
        outside = {"good": good, "bad": bad, "rows": rows}
        by_bin: dict[str, Any] = {
            name: (*values[:-1], outside.get(name, 0), values[-1])
            for name in BY_BIN
            if (values := getattr(self, name))
        }
        return replace(self, characteristic=self.characteristic.only_for(segment), **by_bin)

    @property
    def applies(self) -> Flags:
        """For each bin, whether its applicants are in the characteristic's segment, as all are if it has none."""
        return np.array([not isinstance(bin, Outside) for bin in (*self.characteristic.bins, None)])

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.characteristic.labels, UNSEEN_LABEL)

    @property
    def risk_points(self) -> tuple[float, ...]:
        if not self.deal_points:
            return self.points
        return tuple(points - deal for points, deal in zip(self.points, self.deal_points, strict=True))

    @property
    def row_counts(self) -> tuple[float, ...]:
        return self.rows or tuple(good + bad for good, bad in zip(self.good, self.bad, strict=True))

    @property
    def is_unseen(self) -> Flags:
        item = self.characteristic
        referred = [*self.referred] if item.takes_rest else [*self.referred, item.unseen]
        return np.isin(np.arange(len(self.points)), referred)

    @property
    def stated(self) -> list[int]:
        """The bins of stated answers: not a blank, an unseen value, or a code beside real numbers."""
        bins = [(code, bin) for code, bin in enumerate(self.characteristic.bins) if code not in self.referred]
        return [code for code, bin in bins if isinstance(bin, Range)] or [
            code for code, bin in bins if isinstance(bin, Values | Member)
        ]

    @property
    def accounts(self) -> Floats:
        return np.add(self.good, self.bad, dtype=np.float64)

    def baselines(self, from_average: bool) -> tuple[float, float]:
        """The points and the risk points of the average training account, or else of the best stated answer.

        For a segment's characteristic, the average is that of the segment.
        """
        if self.characteristic.segment:
            return self.within.baselines(from_average)
        both = np.array([self.points, self.risk_points], dtype=np.float64)
        if from_average and self.accounts.any():
            points, risk = (both @ self.accounts / self.accounts.sum() + NUDGE).round(AVERAGE_DECIMALS)
        else:
            points, risk = both[:, self.stated].max(axis=1, initial=-np.inf)
        return float(points), float(risk)

    def shortfalls(self, baselines: tuple[float, float]) -> Floats:
        """How far each bin falls short of the `baselines`, in points and in risk points alike."""
        short = np.minimum(
            np.subtract(baselines[0], self.points), np.subtract(baselines[1], self.risk_points)
        )
        return np.where(self.is_unseen | ~self.applies, 0, np.maximum(short, 0))

    @property
    def reason_text(self) -> str:
        return self.reason or self.characteristic.name

    @property
    def default_wordings(self) -> list[str]:
        """A reason for each of the characteristic's answers, which is true of values that training lacked too."""
        answers = replace(self.characteristic.answers, lowest=None, menu=())
        labels = (
            "not given" if bin == Blank() else x for bin, x in zip(answers.bins, answers.labels, strict=True)
        )
        return [f"{answers.name}: {label}" for label in (*labels, *["other"] * answers.takes_rest)]

    @property
    def wordings(self) -> list[str]:
        """The analyst's words, if any, except for a blank, of which they would not be true."""
        both = zip((*self.characteristic.answers.bins, None), self.default_wordings, strict=False)
        return [self.reason if self.reason and bin != Blank() else default for bin, default in both]

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = characteristic_to_json(self.characteristic) | {"unseen": {}}
        columns = {name: getattr(self, name) for name in BY_BIN if getattr(self, name)}
        for name, values in (columns | ({"log_odds": self.terms} if self.terms else {})).items():
            for entry, value in zip([*data["bins"], data["unseen"]], values, strict=True):
                entry[name] = plain(value)
        for code in self.referred:
            data["bins"][code]["referred"] = True
        return data | {"reason": self.reason}

    def as_fitted(self) -> "Section":
        """Without its edits: bins that were split by hand are one again."""
        bins: list[Bin] = []
        kept = []
        for code, bin in enumerate(self.characteristic.bins):
            if isinstance(bin, Values) and bin.is_split and bins and isinstance(bins[-1], Values):
                bins[-1] = Values(bins[-1].values + bin.values, with_blank=bin.with_blank)
            else:
                bins.append(bin)
                kept.append(code)

        def pick(values: Any) -> Any:
            return values and tuple(values[code] for code in (*kept, -1))

        deal = pick(self.fitted_deal_points or self.deal_points)
        return replace(
            self,
            **{name: pick(getattr(self, name)) for name in ("good", "bad", "low", "high", "rows", "terms")},
            characteristic=replace(self.characteristic, bins=tuple(bins)),
            points=pick(self.fitted_points or self.points),
            deal_points=deal if deal and any(deal) else None,
            fitted_points=None,
            fitted_deal_points=None,
            referred=tuple(kept.index(code) for code in self.referred if code in kept),
        )


def plain(number: float) -> float:
    """A whole number as an ``int``, so that it is written without a decimal point."""
    return int(number) if number == int(number) and abs(number) < 1e15 else float(number)
