"""Drift of new applicants against the training counts that a card stores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note, notes_json
from xlscore.evaluate.figures import Figures
from xlscore.evaluate.ranking import band_edges, band_labels, band_numbers
from xlscore.model.scorecard import ScoreBands, Scorecard
from xlscore.table.table import Table

WATCH, SHIFTED = 0.1, 0.25


@dataclass(frozen=True)
class Drift:
    name: str
    labels: tuple[str, ...]
    expected: tuple[int, ...]
    actual: tuple[int, ...]

    @property
    def psi(self) -> float:
        return float(psi_parts(self.expected, self.actual).sum())

    @property
    def verdict(self) -> str:
        return "stable" if self.psi < WATCH else "watch" if self.psi < SHIFTED else "shifted"


@dataclass(frozen=True)
class Stability:
    table_name: str
    rows: int
    score: Drift
    characteristics: tuple[Drift, ...]
    decisions: dict[str, float]
    """The share of each decision."""
    realised: dict[str, Figures]
    """Of the card and the baselines, on the rows whose outcome is known, if there are any."""
    notes: tuple[Note, ...]

    @property
    def headline(self) -> str:
        moved = [drift.name for drift in self.characteristics if drift.psi >= WATCH]
        others = (
            f"These characteristics have moved: {', '.join(moved)}."
            if moved
            else "Every characteristic is stable."
        )
        return f"The score's PSI is {self.score.psi:.3f}: {self.score.verdict}. {others}"

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "score_psi": self.score.psi,
            "characteristic_psi": {drift.name: drift.psi for drift in self.characteristics},
            "decisions": self.decisions,
            "realised": {
                name.lower().replace(" ", "_"): asdict(figures) for name, figures in self.realised.items()
            },
            **notes_json(self.notes),
        }

    def __str__(self) -> str:
        drifts = [self.score, *sorted(self.characteristics, key=lambda drift: -drift.psi)]
        width = max(len(drift.name) for drift in drifts)
        lines = [f"Population stability (PSI) of {self.rows:,} rows against the training table"]
        lines += [f"  {drift.name:<{width}}  {drift.psi:7.4f}  {drift.verdict}" for drift in drifts]
        lines.append(
            "Decisions: " + ", ".join(f"{share:.1%} {name}" for name, share in self.decisions.items())
        )
        if self.realised:
            costs = ", ".join(
                f"{name.lower()} {figures.mean_cost:,.5g}" for name, figures in self.realised.items()
            )
            lines.append(f"Realised cost per applicant: {costs}")
        return "\n".join(lines)


def psi_parts(expected: Sequence[int], actual: Sequence[int]) -> Floats:
    """Each bin's (a − e)·ln(a/e), of its actual and expected shares.

    A bin that is empty on one side only counts half a row there, but no more than the other side's share.
    """
    e, a = (np.array(counts, dtype=np.float64) / max(sum(counts), 1) for counts in (expected, actual))
    e, a = (
        np.where(mine > 0, mine, np.minimum(0.5 / max(sum(counts), 1), other))
        for mine, other, counts in ((e, a, expected), (a, e, actual))
    )
    return (a - e) * np.log(np.divide(a, e, out=np.ones_like(a), where=e > 0))


def score_bands(score: Floats) -> ScoreBands:
    edges = band_edges(score, 10)
    return ScoreBands(tuple(edges.tolist()), tuple(np.bincount(band_numbers(score, edges)).tolist()))


def score_drift(card: Scorecard, table: Table) -> Drift:
    """On the points as they were fitted, so that an edit by hand does not pass for drift."""
    numbers = band_numbers(card.as_fitted().score(table), np.array(card.bands.edges))
    labels = band_labels(card.bands.edges)
    return Drift(
        "Score", tuple(labels), card.bands.counts, tuple(np.bincount(numbers, minlength=len(labels)).tolist())
    )


def characteristic_drifts(card: Scorecard, table: Table) -> tuple[Drift, ...]:
    return tuple(
        Drift(
            section.name,
            section.labels,
            tuple(np.add(section.good, section.bad).tolist()),
            tuple(np.bincount(section.characteristic.codes(table), minlength=len(section.labels)).tolist()),
        )
        for section in card.as_fitted().sections
    )
