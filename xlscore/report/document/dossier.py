"""All that is known of a card, from which its document is written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from xlscore.errors import Note
from xlscore.evaluate.bounds import Bounds
from xlscore.evaluate.calibration import training_rows
from xlscore.evaluate.evaluation import Evaluation, Validation
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.monitoring.booked import booked_note
from xlscore.evaluate.monitoring.performance import Performance, performance
from xlscore.evaluate.monitoring.review import Review
from xlscore.evaluate.monitoring.verdict import Cause
from xlscore.evaluate.policy.strategy import earnings
from xlscore.evaluate.policy.through_the_door import ThroughTheDoor
from xlscore.evaluate.policy.waterfall import under_rules
from xlscore.evaluate.ranking import Estimate, Ranking, mean_estimate
from xlscore.evaluate.renewal.refit import PinCost
from xlscore.evaluate.renewal.replacement import Replacement
from xlscore.evaluate.roll_rates import RollRates
from xlscore.evaluate.screening import Candidate
from xlscore.evaluate.stability import Drift
from xlscore.evaluate.statistics import Statistics
from xlscore.evaluate.vintage import Curve
from xlscore.evaluate.warnings import overlap_warnings, recalibration_warnings
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.options import Options
from xlscore.report.document.parts import named, sentence, typeset, written
from xlscore.report.layout.page import money
from xlscore.sample.ledger import Ledger
from xlscore.sample.reading import Reading
from xlscore.sample.sample import Sample
from xlscore.sample.timing.maturity import Horizon
from xlscore.sample.weighing.costs import ASSUMED_GAIN, ASSUMED_LOSS
from xlscore.table.table import Table

FOR_THE_ANALYST = re.compile(r"\b(?:[Ss]heet|options?|yellow|[Pp]ress|Setup|Summary)\b")


_ADDRESSES = re.compile(r" (?:at|in) [A-Z]{1,3}\d+\b(?:(?:, | and )(?:[A-Z]{1,3}\d+\b|[\d,]+ more))*")


@dataclass(frozen=True, eq=False)
class Trial:
    """One test of the card on loans with outcomes."""

    name: str
    """It heads a column."""
    where: str
    """As in "on later loans"."""
    card: Scorecard
    held_out: HeldOut
    confidence: float
    validation: Validation | None = None
    """The out-of-time test has none of its own."""
    is_later: bool = False
    """Whether its loans are others than those that the deciding card was learned from, and not folds of them."""
    is_booked: bool = False
    """Whether the loans are only those that the card accepts."""
    is_flattered: bool = False
    """Whether the card was learned from these loans or recalibrated on them."""

    @property
    def opening(self) -> str:
        """`where`, to begin a sentence."""
        return self.where[0].upper() + self.where[1:]

    @property
    def sample(self) -> Sample:
        return self.held_out.sample

    @property
    def bad_rate(self) -> float:
        return self.sample.mean(~self.sample.is_good)

    @cached_property
    def policy(self) -> HeldOut:
        """With the rules that reject, as the Summary counts them. `held_out` is of the score alone."""
        return under_rules(self.card, self.held_out)

    @property
    def profit(self) -> float:
        """Per applicant, as are the next two."""
        return self.sample.mean(earnings(self.sample) * (self.policy.decided > 0))

    @property
    def profit_of_all(self) -> float:
        return self.sample.mean(earnings(self.sample))

    @cached_property
    def gain(self) -> Estimate:
        """On the better of accepting everyone and refusing everyone."""
        change = 1.0 * (self.policy.decided > 0) - (self.profit_of_all > 0)
        return mean_estimate(self.sample, earnings(self.sample) * change, self.confidence)

    @property
    def baseline(self) -> str:
        return "accepting everyone" if self.profit_of_all > 0 else "refusing everyone"

    @property
    def saving(self) -> float | None:
        """The gain, as a share of what the wrong decisions of the better baseline cost."""
        cost = self.policy.figures.mean_cost + self.gain.value
        return self.gain.value / cost if cost > 0 else None

    @cached_property
    def gini(self) -> Estimate | None:
        return self.held_out.ranking.gini(self.confidence) if self.held_out.ranking else None

    @property
    def whole_gini(self) -> float:
        """Of the score with its deal points."""
        return Ranking.of_rows(self.sample, self.held_out.score).gini_value()

    @cached_property
    def performance(self) -> Performance:
        """As monitoring judges it."""
        loans, card = self.held_out.cohorts, self.card
        return performance(loans, loans.grade, (), training_rows(card), card.bin_count - len(card.sections))

    @cached_property
    def drifts(self) -> tuple[Drift, ...]:
        """Of each characteristic, since the card's counts were taken. Booked loans cannot be compared with those."""
        card, sample = self.card, self.sample
        if not (self.validation and self.is_later and card.has_counts) or self.is_booked or self.is_flattered:
            return ()
        noise, found = 1 / training_rows(card) + 1 / sample.loans(), []
        for section, codes in zip(card.sections, card.bins(sample.table).T, strict=True):
            now = np.bincount(codes, sample.weight, len(section.points))
            then = tuple(section.accounts.tolist())
            found.append(
                Drift(section.name, section.labels, then, tuple(now.tolist()), section.points, noise)
            )
        return tuple(sorted(found, key=lambda drift: -drift.psi))


@dataclass(frozen=True, eq=False)
class Vintages:
    about: str
    curve: Curve
    quarters: Sequence[Curve]
    horizon: Horizon | None
    rolls: RollRates | None


@dataclass(frozen=True, eq=False)
class Making:
    """What only the training table can tell."""

    left_out: Mapping[str, str] = field(default_factory=dict)
    """Each column that is not on the card, and why."""
    candidates: Sequence[Candidate] = ()
    is_reproduced: bool | None = None
    """Whether learning again gave the card's points. None if that was not tried."""
    bounds: Bounds | None = None
    door: ThroughTheDoor | None = None
    pins: Sequence[PinCost] = ()
    vintages: Vintages | None = None


@dataclass(frozen=True, eq=False)
class Dossier:
    card: Scorecard
    recorded: Options
    """Those that the card was made with."""
    source: str
    """The table that it is documented on, in words."""
    ledger: Ledger | None
    trials: Sequence[Trial]
    """That on the document's own table is the first."""
    making: Making | None
    """None unless that is the training table."""
    statistics: Statistics | None
    overruled: Mapping[str, str]
    """The characteristics that would be barred from a card, and why."""
    is_held: bool
    """Whether its characteristics and bins were kept from an earlier card."""
    is_based: bool
    """Whether that card's bins were cut on other loans."""
    replacement: Replacement | None
    remarks: Sequence[Note]
    """Notes that no chapter tells in its own words, as `on_paper` gives them."""
    monitored: Review | None = None
    """What monitoring makes of the last trial's loans, where their drift can be measured."""

    @property
    def first(self) -> Trial:
        return self.trials[0]

    @property
    def validation(self) -> Validation:
        assert self.first.validation
        return self.first.validation

    @property
    def validated(self) -> list[tuple[Trial, Validation]]:
        return [(trial, trial.validation) for trial in self.trials if trial.validation]

    @property
    def is_imported(self) -> bool:
        return self.card.method == IMPORTED

    @property
    def is_tested_later(self) -> bool:
        return any(trial.is_later and not trial.is_flattered for trial in self.trials)

    @property
    def has_flat_costs(self) -> bool:
        """Whether they are those that are assumed where none are given."""
        options = self.validation.options
        return (options.gain, options.loss) == (ASSUMED_GAIN, ASSUMED_LOSS)

    @property
    def has_no_costs(self) -> bool:
        options = self.validation.options
        return not (options.gain or options.cost or options.cost_matrix)

    def drift_flagged(self, trial: Trial) -> list[Cause]:
        """The characteristics that monitoring flags in the trial's loans, in all of them or in a period."""
        if not (self.monitored and trial is self.trials[-1]):
            return []
        subjects = {f'"{drift.name}"' for drift in trial.drifts}
        return [cause for cause in self.monitored.causes if cause.subject in subjects]

    def kept(self, topic: str) -> Mapping[str, Any]:
        """What the card's record has on a topic."""
        return dict(self.card.record.figures.get(topic, {}))

    def money(self, amount: float | None, sign: str = "") -> str:
        """An amount per applicant. All of them have the same decimals."""
        return written(amount, f"{sign},.{self._decimals}f")

    @cached_property
    def _decimals(self) -> int:
        return len(money(self.first.held_out.figures.mean_cost).partition(".")[2])


def trials_of(card: Scorecard, validation: Validation, *, is_latest: bool) -> Iterator[Trial]:
    """A table goes by its own name, unless it is the last and is known to be new to the card."""
    held_out, confidence = validation.held_out, validation.options.confidence
    if held_out.is_test_table:
        table = held_out.sample.table
        is_flattered = bool(overlap_warnings(card, table) or recalibration_warnings(card, table))
        is_new = is_latest and card.record.data_hash and not is_flattered
        yield Trial(
            *(("Later loans", "on later loans") if is_new else (table.name, f"on {named(table.name)}")),
            card,
            held_out,
            confidence,
            validation,
            is_later=True,
            is_booked=booked_note(card, held_out.cohorts) is not None,
            is_flattered=is_flattered,
        )
    else:
        yield Trial("Development", "in development", card, held_out, confidence, validation)
    if late := validation.out_of_time:
        yield Trial("Out of time", "out of time", card, late, confidence, is_later=True)


def overruled_on(card: Scorecard, reading: Reading | None) -> dict[str, str]:
    barred = reading.overruled if reading else {}
    return {item.name: barred[item.name] for item in card.characteristics if item.name in barred}


def dossier_of_fit(card: Scorecard, evaluation: Evaluation, remarks: Sequence[Note]) -> Dossier:
    """As much as the findings need and a fit has at hand, so nothing is learned again."""
    validation, reading = evaluation.validation, evaluation.reading
    return Dossier(
        card,
        validation.options,
        named(reading.table.name),
        reading.ledger,
        [*trials_of(card, validation, is_latest=False)],
        making=None,
        statistics=validation.statistics,
        overruled=overruled_on(card, reading),
        is_held=False,
        is_based=False,
        replacement=None,
        remarks=remarks,
    )


def on_paper(note: Note, table: Table) -> Note:
    """With its column's name in place of an address, and without the advice on what to type or press."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", _ADDRESSES.sub("", note.message))
    text = " ".join([first, *(text for text in others if not FOR_THE_ANALYST.search(text))])
    if place := note.place:
        is_here = place.sheet == table.name
        column = next((x.name for x in table.columns if is_here and x.position == place.column), None)
        if column and column not in text:
            text = f"in {named(column)}, {text}"
        elif not is_here and place.sheet not in text:
            text = f"in {named(place.sheet)}, {text}"
    return Note(sentence(typeset(text)), None, note.level, note.code)
