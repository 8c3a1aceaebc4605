"""The points card: an applicant is accepted when the sum of points is greater than the cut-off."""

import hashlib
import json
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.model.base import Model, Record, Scored, Words, unseen_flags
from xlscore.model.bins import Bin, Characteristic, Values
from xlscore.model.bins_json import characteristic_to_json
from xlscore.model.decision import DECISIONS, MOST_REASONS, decide, reason
from xlscore.model.display import as_html, as_text
from xlscore.model.hosts import Arrays
from xlscore.table.text import fold

OPTIONAL = ("fitted_points", "low", "high")
UNSEEN_LABEL = "(any other value)"


@dataclass(frozen=True)
class BayesTerms:
    """A characteristic's shares of the three additive terms of the Bayes rule, intercepts spread among them."""

    log_odds: tuple[float, ...]
    """Of being good."""
    log_gain: tuple[float, ...]
    log_loss: tuple[float, ...]


@dataclass(frozen=True)
class Section:
    """One characteristic on a card. Each tuple has an entry per bin, and a last one for unseen values."""

    characteristic: Characteristic
    points: tuple[int, ...]
    good: tuple[int, ...]
    """Training counts, as is ``bad``."""
    bad: tuple[int, ...]
    reason: str = ""
    terms: BayesTerms | None = None
    fitted_points: tuple[int, ...] | None = None
    """The learner's points, where some have been edited by hand."""
    low: tuple[int, ...] | None = None
    """With ``high``, the bootstrap interval on the fitted points, if one was asked for."""
    high: tuple[int, ...] | None = None

    @property
    def name(self) -> str:
        return self.characteristic.name

    @property
    def labels(self) -> tuple[str, ...]:
        return (*(bin.label for bin in self.characteristic.bins), UNSEEN_LABEL)

    @property
    def reason_text(self) -> str:
        return self.reason or f"Few points for {self.name}"

    def to_json(self) -> dict[str, Any]:
        data = characteristic_to_json(self.characteristic)
        data["unseen"] = {}
        columns = {"points": self.points, "good": self.good, "bad": self.bad}
        columns |= {name: getattr(self, name) for name in OPTIONAL if getattr(self, name)}
        if self.terms:
            columns |= asdict(self.terms)
        for name, values in columns.items():
            for entry, value in zip([*data["bins"], data["unseen"]], values, strict=True):
                entry[name] = value
        return data | {"reason": self.reason}

    def as_fitted(self) -> "Section":
        """Without its edits: bins that were split by hand are one again."""
        bins: list[Bin] = []
        kept = []
        for code, bin in enumerate(self.characteristic.bins):
            if isinstance(bin, Values) and bin.is_split and bins and isinstance(bins[-1], Values):
                bins[-1] = Values(bins[-1].values + bin.values)
            else:
                bins.append(bin)
                kept.append(code)

        def pick(values: Any) -> Any:
            return values and tuple(values[code] for code in (*kept, -1))

        return Section(
            replace(self.characteristic, bins=tuple(bins)),
            pick(self.fitted_points or self.points),
            pick(self.good),
            pick(self.bad),
            reason=self.reason,
            terms=self.terms and BayesTerms(*map(pick, astuple(self.terms))),
            low=pick(self.low),
            high=pick(self.high),
        )


@dataclass(frozen=True)
class OddsCurve:
    """The log-odds of being good by score: straight between two or more knots, and beyond the outer ones."""

    scores: tuple[float, ...]
    log_odds: tuple[float, ...]

    def at(self, score: Floats) -> Floats:
        x, y = np.array(self.scores), np.array(self.log_odds)
        piece = np.searchsorted(x[1:-1], score, side="right")
        return y[piece] + (score - x[piece]) * (np.diff(y) / np.diff(x))[piece]


@dataclass(frozen=True)
class ScoreBands:
    """The training rows by score: ``counts[k]`` scored above ``edges[k - 1]`` and up to ``edges[k]``."""

    edges: tuple[float, ...] = ()
    counts: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Edit:
    """Points, or the cut-off, changed by hand."""

    what: str
    fitted: float
    now: float

    def __str__(self) -> str:
        return f"{self.what} from {self.fitted:.10g} to {self.now:.10g}"


@dataclass(frozen=True, repr=False)
class Scorecard(Model):
    sections: tuple[Section, ...]
    cutoff: float
    curve: OddsCurve
    method: str
    refer_band: int = 0
    """Scores less than this far from the cut-off are referred."""
    dimension: int = 0
    """The VC dimension of the cards that the learner chose from: bins offered − characteristics + 1."""
    vc_bound: float | None = None
    fitted_cutoff: float | None = None
    """The learner's cut-off, where it has been edited by hand."""
    bands: ScoreBands = field(default_factory=ScoreBands)
    record: Record = field(default_factory=Record)

    @property
    def characteristics(self) -> tuple[Characteristic, ...]:
        return tuple(section.characteristic for section in self.sections)

    @property
    def mean_score(self) -> float:
        """Of the training rows."""
        return float(sum(np.average(s.points, weights=np.add(s.good, s.bad)) for s in self.sections))

    @property
    def edits(self) -> tuple[Edit, ...]:
        edits = [
            Edit(f"{section.name}: {label}", fitted, now)
            for section in self.sections
            for label, fitted, now in zip(
                section.labels, section.fitted_points or (), section.points, strict=False
            )
            if fitted != now
        ]
        fitted = self.as_fitted()
        both = (
            ("the cut-off", fitted.cutoff, self.cutoff),
            ("the referral band", fitted.refer_band, self.refer_band),
        )
        return (*edits, *(Edit(*setting) for setting in both if setting[1] != setting[2]))

    @property
    def shape(self) -> str:
        """A digest of which cell falls in which bin."""
        bins = [(c.kind, [*map(fold, c.columns)], c.edges, c.keys, c.blank) for c in self.characteristics]
        return hashlib.sha256(json.dumps(sorted(bins, key=lambda item: item[1])).encode()).hexdigest()[:16]

    @property
    def is_reshaped(self) -> bool:
        """Whether bins or characteristics were changed, added or removed by hand."""
        return bool(self.record.shape) and self.as_fitted().shape != self.record.shape

    @property
    def changes(self) -> str:
        """All that was edited by hand, in words."""
        return "; ".join(
            [*(["the bins or the characteristics"] if self.is_reshaped else []), *map(str, self.edits)]
        )

    def as_fitted(self) -> "Scorecard":
        """The card without its edits to points, the cut-off and the referral band."""
        band = self.record.settings.get("refer_band")
        return replace(
            self,
            sections=tuple(section.as_fitted() for section in self.sections),
            cutoff=self.cutoff if self.fitted_cutoff is None else self.fitted_cutoff,
            fitted_cutoff=None,
            refer_band=band if isinstance(band, int) else self.refer_band,
        )

    def score(self, applicants: Any) -> Floats:
        """Each applicant's sum of points."""
        table = self.read(applicants)
        total = np.zeros(len(table))
        for section in self.sections:
            total += np.array(section.points, dtype=np.float64)[section.characteristic.codes(table)]
        return total

    def classify(self, applicants: Any) -> Ints:
        return (self.score(applicants) > self.cutoff).astype(np.int8)

    def bins(self, applicants: Any) -> Ints:
        """Applicants × characteristics: the bin that each falls in."""
        table = self.read(applicants)
        return np.array([item.codes(table) for item in self.characteristics]).T

    def pd(self, applicants: Any) -> Floats:
        """Each applicant's probability of default."""
        bins = self.bins(applicants)
        return self._pd(bins, self._points(bins).sum(axis=1, dtype=np.float64))

    def apply(self, applicants: Any) -> Scored:
        bins = self.bins(applicants)
        points = self._points(bins)
        score = points.sum(axis=1, dtype=np.float64)
        is_unseen = bins == np.array([item.unseen for item in self.characteristics])
        flags = unseen_flags([section.name for section in self.sections], is_unseen)
        decision = decide(Arrays(), score, flags.codes >= 0, self.cutoff, self.refer_band)
        pd = self._pd(bins, score)
        profit = None
        if self.has_terms:
            gain, loss = (
                np.exp(np.minimum(self._term(bins, name), 700)) for name in ("log_gain", "log_loss")
            )
            profit = (1 - pd) * gain - pd * loss
        reasons = self._reasons(points, np.flatnonzero(reason(Arrays(), decision, 1, 0)))
        return Scored(score, Words(decision, DECISIONS), flags, bins, points, pd, profit, reasons)

    @property
    def has_terms(self) -> bool:
        return all(section.terms for section in self.sections)

    def _points(self, bins: Ints) -> Ints:
        return np.array(
            [np.array(s.points, dtype=np.int32)[bins[:, j]] for j, s in enumerate(self.sections)]
        ).T

    def _term(self, bins: Ints, name: str) -> Floats:
        total = np.zeros(len(bins))
        for j, section in enumerate(self.sections):
            total += np.array(getattr(section.terms, name))[bins[:, j]]
        return total

    def _pd(self, bins: Ints, score: Floats) -> Floats:
        log_odds = self._term(bins, "log_odds") if self.has_terms else self.curve.at(score)
        return 1 / (1 + np.exp(np.clip(log_odds, -50, 50)))

    def _reasons(self, points: Ints, rejected: Ints) -> tuple[Words, ...]:
        """The characteristics that fall furthest short of their best points; of equals, the first on the card."""
        shortfall = (
            np.array([max(section.points) for section in self.sections], dtype=np.int32) - points[rejected]
        )
        texts = [section.reason_text for section in self.sections]
        rows = np.arange(len(rejected))
        reasons = []
        for _ in range(min(MOST_REASONS, len(texts))):
            largest = shortfall.argmax(axis=1)
            codes = np.full(len(points), -1, dtype=np.int32)
            codes[rejected] = np.where(shortfall[rows, largest] > 0, largest, -1)
            shortfall[rows, largest] = 0
            reasons.append(Words(codes, texts))
        return tuple(reasons)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "scorecard",
            "method": self.method,
            "cutoff": self.cutoff,
            "fitted_cutoff": self.fitted_cutoff,
            "refer_band": self.refer_band,
            "dimension": self.dimension,
            "vc_bound": self.vc_bound,
            "odds_curve": asdict(self.curve),
            "score_bands": asdict(self.bands),
            "characteristics": [section.to_json() for section in self.sections],
        }

    def _printed(self) -> tuple[str, list[tuple[str, str, str]]]:
        return f"Scorecard ({self.method}): accept above the cut-off of {self.cutoff:.10g} points", [
            (section.name if k == 0 else "", label, str(points))
            for section in self.sections
            for k, (label, points) in enumerate(zip(section.labels, section.points, strict=True))
        ]

    def __repr__(self) -> str:
        return as_text(*self._printed())

    def _repr_html_(self) -> str:
        return as_html(*self._printed())
