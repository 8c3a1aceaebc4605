"""The points card: an applicant is accepted when the sum of points is greater than the cut-off."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError
from xlscore.model.base import FORMAT_VERSION, Model, Record, Scored
from xlscore.model.bins import Characteristic
from xlscore.model.compiler import CardProgram, compile_card
from xlscore.model.decision import MOST_LOG_ODDS, Policy
from xlscore.model.display import as_html, as_text
from xlscore.model.identity import what_decides
from xlscore.model.inputs import InputCompiler
from xlscore.model.reasons import Reasons
from xlscore.model.section import Section as Section
from xlscore.model.segments import dividing_section, segments_of
from xlscore.program.arrays import Arrays
from xlscore.sample.language.compiler import Compiler
from xlscore.sample.language.derived import Derivation, needed_for, raw_columns
from xlscore.sample.language.expression import Name
from xlscore.sample.language.tree import nodes
from xlscore.sample.segment import Segment
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.sample.weighing.deal_ratio import RATIO, ratio_of
from xlscore.table.table import Table
from xlscore.table.text import fold

IMPORTED = "imported"
DECIMALS = 10
"""Of a score, where points have fractions."""


@dataclass(frozen=True)
class OddsCurve:
    """The log-odds of being good by risk score: straight between two or more knots, and beyond the outer ones."""

    scores: tuple[float, ...]
    log_odds: tuple[float, ...]

    def at(self, score: Floats) -> Floats:
        x, y = np.array(self.scores), np.array(self.log_odds)
        piece = np.searchsorted(x[1:-1], score, side="right")
        return y[piece] + (score - x[piece]) * (np.diff(y) / np.diff(x))[piece]


@dataclass(frozen=True)
class ScoreBands:
    """The training accounts by score: ``counts[k]`` scored above ``edges[k - 1]`` and up to ``edges[k]``."""

    edges: tuple[float, ...] = ()
    counts: tuple[float, ...] = (0,)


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
    curve: OddsCurve | None
    """An imported card may have none, and then gives no PD."""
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
    inputs: str = ""
    """What a learner of the papers was fed: plain or guided."""
    policy: Policy = field(default_factory=Policy)
    version: int = FORMAT_VERSION

    @property
    def characteristics(self) -> tuple[Characteristic, ...]:
        return tuple(section.characteristic for section in self.sections)

    @cached_property
    def divider(self) -> int | None:
        """Of a segmented card, the place of the section for the segment itself."""
        return dividing_section(self.characteristics)

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        return segments_of(self.characteristics)

    @property
    def uses(self) -> tuple[str, ...]:
        return *super().uses, *self.policy.columns, *self._optional_uses

    def _known_derivations(self) -> tuple[Derivation, ...]:
        """The recipe's, and the ratio of the policy's gain to its loss."""
        own = super()._known_derivations()
        if RATIO not in self.binned_columns or not self.policy.gain or any(x.name == RATIO for x in own):
            return own
        return *own, ratio_of(self.policy.gain, self.policy.loss)

    @property
    def _optional_uses(self) -> tuple[str, ...]:
        return *(test.name for test in self.policy.scope), *self.policy.amount_columns

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return raw_columns((*self.score_columns, *self.policy.columns), self.derivations)

    @cached_property
    def optional_columns(self) -> tuple[str, ...]:
        return raw_columns((*self.columns, *self._optional_uses), self.derivations)[len(self.columns) :]

    @property
    def number_inputs(self) -> tuple[str, ...]:
        """The columns that are calculated with, are no characteristic, and had no words. A word in one is unseen."""
        binned = self.binned_columns
        derivations = needed_for((*binned, *self.policy.columns), self.derivations)
        trees = [rule.tree for rule in self.policy.rules] + [derivation.tree for derivation in derivations]
        numbers = {fold(x.name): x.name for tree in trees for x in nodes(tree) if isinstance(x, Name)}
        worded = [own.name for own in self.policy.inputs or () if own.holds_words]
        others = set(map(fold, (*binned, *worded, *(derivation.name for derivation in derivations))))
        return tuple(name for key, name in numbers.items() if key not in others)

    def compiler(self) -> Compiler:
        return InputCompiler(
            self.characteristics, self.policy.inputs, self.derivations, self.record.value_labels
        )

    def for_columns(self, has: Callable[[str], object]) -> "Scorecard":
        """For a table that lacks some `optional_columns`: their scope goes untested, and their profit unsaid."""
        absent = frozenset(fold(name) for name in self.optional_columns if not has(name))
        if not absent:
            return self
        if absent not in self._narrowed:

            def are_there(*columns: str) -> bool:
                return absent.isdisjoint(map(fold, raw_columns(columns, self.derivations)))

            policy = replace(
                self.policy, scope=tuple(test for test in self.policy.scope if are_there(test.name))
            )
            if not are_there(*policy.amount_columns):
                policy = replace(policy, gain="", loss="")
            self._narrowed[absent] = replace(self, policy=policy)
        return self._narrowed[absent]

    @cached_property
    def _narrowed(self) -> dict[frozenset[str], "Scorecard"]:
        return {}

    @property
    def method_name(self) -> str:
        return method_name(self.method, self.inputs)

    @property
    def has_deal(self) -> bool:
        return any(section.deal_points for section in self.sections)

    @property
    def has_counts(self) -> bool:
        return any(any(section.row_counts) for section in self.sections)

    @property
    def has_pd(self) -> bool:
        return self.curve is not None

    @property
    def has_profit(self) -> bool:
        return self.has_pd and bool(self.policy.gain)

    @property
    def has_pd_terms(self) -> bool:
        """Whether the PD is from the sections' log-odds, and not from the curve."""
        return self.version == 1 and all(section.terms for section in self.sections)

    @property
    def mean_score(self) -> float:
        """Of the training accounts."""
        counts = [np.add(section.good, section.bad) for section in self.sections]
        return float(sum(n @ s.points / (n.sum() or 1) for n, s in zip(counts, self.sections, strict=True)))

    @property
    def edits(self) -> tuple[Edit, ...]:
        edits = [edit for section in self.sections for edit in _edited_points(section)]
        fitted = self.as_fitted()
        if fitted.cutoff != self.cutoff:
            edits.append(Edit("the cut-off", fitted.cutoff, self.cutoff))
        if fitted.refer_band != self.refer_band:
            edits.append(Edit("the referral band", fitted.refer_band, self.refer_band))
        return tuple(edits)

    @property
    def shape(self) -> str:
        """A digest of which cell falls in which bin."""
        bins = [
            (
                c.kind,
                [*map(fold, c.columns), *(sorted(c.segment.keys) if c.segment else ())],
                c.edges,
                c.keys,
                c.blank,
            )
            for c in self.characteristics
        ]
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
        """Each applicant's sum of points, which decides."""
        return self._sum(self.bins(applicants), [section.points for section in self.sections])

    def risk_score(self, applicants: Any) -> Floats:
        """Each applicant's sum of risk points, which ranks them and gives the PD."""
        return self._sum(self.bins(applicants), [section.risk_points for section in self.sections])

    def classify(self, applicants: Any) -> Ints:
        return (self.score(applicants) > self.cutoff).astype(np.int8)

    def bins(self, applicants: Any) -> Ints:
        """Applicants × characteristics: the bin that each falls in."""
        table = self.read(applicants, self.score_columns)
        return np.array([item.codes(table) for item in self.characteristics]).T

    def pd(self, applicants: Any) -> Floats:
        """Each applicant's probability of default."""
        return _pd(self.log_odds(self.bins(applicants)))

    def pd_at(self, risk_score: Floats) -> Floats:
        return _pd(self._curve.at(risk_score))

    def log_odds(self, bins: Ints) -> Floats:
        """Of being good, for applicants in these `bins`."""
        if self.has_pd_terms:
            return self._sum(bins, [section.terms or () for section in self.sections])
        return self._curve.at(self._sum(bins, [section.risk_points for section in self.sections]))

    @property
    def _curve(self) -> OddsCurve:
        if not self.curve:
            raise InputError("this card was imported without loans, so it gives no PD. Import it with some.")
        return self.curve

    @property
    def tie(self) -> float:
        """Sums that differ by less are equal, since hosts round fractions of points differently."""
        return 0.5 * 10.0**-DECIMALS if self.method == IMPORTED else 0

    @property
    def reasons_from_average(self) -> bool:
        """An older card's are from the best answer, as the formulas in its workbooks have them."""
        return self.version >= 3 and self.has_counts

    @property
    def shortfall_unit(self) -> int:
        return 10_000 if self.method == IMPORTED else 100

    @cached_property
    def reasons(self) -> Reasons:
        return Reasons.of(
            self.sections, self.policy, self.reasons_from_average, self.shortfall_unit, self.divider
        )

    @cached_property
    def program(self) -> CardProgram:
        return compile_card(self)

    def program_for(self, table: Table) -> CardProgram:
        return self.for_columns(table.find).program

    def apply(self, applicants: Any) -> Scored:
        table = self.read(applicants)
        program = self.program_for(table)
        arrays = Arrays(table)
        points = np.empty((len(self.sections), len(table)))
        for row, step in zip(points, program.points, strict=True):
            row[:], arrays.known[step] = arrays.values(step), row  # So that they are held only once.
        results = {name: arrays.values(step) for name, step in program.outputs.items()}
        answers = map(arrays.values, program.answers)
        catches = np.array([*map(arrays.values, program.catches)], dtype=bool)
        profit = results["expected_profit"] if "expected_profit" in results else np.full(len(table), np.nan)
        return Scored(
            score=results["score"].round(DECIMALS),
            decision=results["decision"],
            flags=results["flags"],
            bins=np.array(
                [x.answer_bins.take(own) for x, own in zip(self.characteristics, answers, strict=True)]
            ).T,
            points=points.T,
            pd=results.get("pd"),
            profit=profit if self.has_profit else None,
            reasons=tuple(words for name, words in results.items() if name.startswith("reason_")),
            risk_score=results["risk_score"].round(DECIMALS),
            grade=results.get("grade"),
            rules=catches.reshape(-1, len(arrays.table)).T,
        )

    def _sum(self, bins: Ints, by_bin: list[tuple[float, ...]]) -> Floats:
        total = np.zeros(len(bins))
        for codes, values in zip(bins.T, by_bin, strict=True):
            total += np.array(values, dtype=np.float64)[codes]
        return total.round(DECIMALS) if self.method == IMPORTED else total

    def _what_decides(self) -> object:
        return what_decides(self)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "scorecard",
            "method": self.method,
            "inputs": self.inputs,
            "cutoff": self.cutoff,
            "fitted_cutoff": self.fitted_cutoff,
            "refer_band": self.refer_band,
            "dimension": self.dimension,
            "vc_bound": self.vc_bound,
            "odds_curve": self.curve and asdict(self.curve),
            "score_bands": asdict(self.bands),
            "policy": asdict(self.policy),
            "characteristics": [section.to_json() for section in self.sections],
        }

    def _printed(self) -> tuple[str, list[tuple[str, ...]]]:
        parts = ("risk_points", "deal_points", "points") if self.has_deal else ("points",)
        rows = [("Characteristic", "Bin", *(part.replace("_", " ").capitalize() for part in parts))]
        for section in self.sections:
            within = section.within
            for code, label in enumerate(within.labels):
                points = (f"{own[code]:.7g}" if (own := getattr(within, part)) else "" for part in parts)
                rows.append(("" if code else section.name, label, *points))
        caption = f"Scorecard ({self.method_name}): accept above the cut-off of {self.cutoff:.10g} points"
        meaning = pd_meaning(self.record.settings) if self.has_pd else ""
        return "\n".join(filter(None, [caption, meaning, *map(str, self.policy.rules)])), rows

    def __repr__(self) -> str:
        return as_text(*self._printed())

    def _repr_html_(self) -> str:
        return as_html(*self._printed())


def _edited_points(section: Section) -> Iterator[Edit]:
    deal_points = section.deal_points or [0] * len(section.points)
    for part, before, after in (
        ("", section.fitted_points, section.points),
        (" (deal points)", section.fitted_deal_points, deal_points),
    ):
        for label, fitted, now in zip(section.labels, before or (), after, strict=False):
            if fitted != now:
                yield Edit(f"{section.name}: {label}{part}", fitted, now)


def _pd(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(np.clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS)))


def method_name(method: str, inputs: str | None) -> str:
    """A guided learner is not the papers' own, so it is called guided wherever it is named."""
    return f"{method}, guided" if inputs == "guided" else method
