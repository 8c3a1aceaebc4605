"""Recalibrate: the same points, with PDs, a cut-off and a monitoring baseline from later loans."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.engine.history import refuse_loan_months
from xlscore.engine.large import in_engine, is_large
from xlscore.engine.loans import read_in_engine
from xlscore.engine.sampling import drawn
from xlscore.engine.terms import Terms
from xlscore.errors import InputError, Note, Place, notes_json
from xlscore.evaluate.evaluation import Validation, gather_evidence, key_figures
from xlscore.evaluate.figures import figures
from xlscore.evaluate.holdout import HeldOut, on_test_table, spread
from xlscore.evaluate.monitoring.booked import booked_note
from xlscore.evaluate.overlap import sketch
from xlscore.evaluate.policy.grades import grade_figures
from xlscore.evaluate.ranking import Ranking
from xlscore.evaluate.renewal import calibration
from xlscore.evaluate.renewal.baseline import with_baseline, with_booked_baseline, with_figures
from xlscore.evaluate.renewal.calibration import Odds
from xlscore.evaluate.renewal.recalibration import Recalibration
from xlscore.evaluate.warnings import overlap_warnings, sample_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.options import OPTIONS, Options, as_settings
from xlscore.progress import Progress, silent
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.page import money
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.evidence import evidence_sheets
from xlscore.report.sheets.recalibration import before_and_after, headline, recalibration_sheet
from xlscore.sample.later import read_later
from xlscore.sample.ledger import Ledger
from xlscore.sample.recipe import RECIPE_OPTIONS
from xlscore.sample.sample import Sample
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.sample.weighing.costs import ASSUMPTION, with_assumed_costs
from xlscore.sample.weighing.counts import as_loans
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.table.text import fold, number_text
from xlscore.workflow.inputs.loading import Arguments, is_for_engine, later_table, require_card
from xlscore.workflow.making.learning import Learning
from xlscore.workflow.making.policy import with_policy
from xlscore.workflow.making.record import data_hash, recipe_of, recorded_options
from xlscore.workflow.results.previous import outgoing_card
from xlscore.workflow.results.scored_rows import identifier_of
from xlscore.workflow.results.testing import outcome_in, reported_on, tested_on
from xlscore.workflow.score import model_sheets

LEAST_OF_A_CLASS = 10
"""With ten bad loans the level of the odds is known to about a third of itself."""
_CLIFF = 0.25
"""Booked loans have at most this many just below the cut-off, for each one just above it."""
_LIMITS = ("min_approval", "max_bad_rate")
_COSTS = tuple(option.name for option in OPTIONS if option.topic == "Costs")


@dataclass(frozen=True, eq=False, repr=False)
class Recalibrated:
    recalibration: Recalibration
    validation: Validation
    table: Table | None
    """None for one that is too large for a sheet."""
    ledger: Ledger
    notes: tuple[Note, ...]

    @property
    def model(self) -> Scorecard:
        return self.recalibration.new

    @property
    def message(self) -> str:
        return headline(self.recalibration)

    def __repr__(self) -> str:
        rows = [("", "Before", "After"), *(row.texts for row in before_and_after(self.recalibration))]
        width = max(len(row[0]) for row in rows)
        lines = [f"{name:<{width}}  {old:>10}  {new:>10}" for name, old, new in rows]
        return "\n".join(filter(None, [self.message, *lines, pd_meaning(self.model.record.settings)]))

    def to_json(self) -> dict[str, Any]:
        found = self.recalibration

        def standing(card: Scorecard, tested: HeldOut) -> dict[str, Any]:
            grades = [asdict(grade) for grade in grade_figures(card.policy, tested, np.inf)]
            own = {"id": card.id, "cutoff": card.cutoff, "grades": grades}
            return own | key_figures(tested, self.validation.options.confidence)

        return {
            "before": standing(found.old, found.before),
            "after": standing(found.new, found.after),
            "held_out": asdict(found.held_out),
            "level": found.odds.level,
            "slope": found.odds.slope,
            "booked": found.is_booked,
            **self.ledger.to_json(),
            **notes_json(self.notes),
        }

    def report(self, placement: Placement) -> Report:
        card = self.model
        if self.table is None:
            on = scorecard_sheet(placement.name("scorecard"), card)
            shown, names = [on.sheet, *outgoing_card(placement, card)], on.names
        else:
            table = placement.table(self.table)
            shown, names, found = model_sheets(
                placement, card, table, card.apply(table), identifier_of(card, table)
            )
            assert found is not None
            on = found
        first = recalibration_sheet(
            placement.name("recalibration"), self.recalibration, self.ledger, self.notes
        )
        evidence = evidence_sheets(placement.name, self.validation, on)
        return placement.report([first, *shown, *evidence], names, is_new_model=True)


@dataclass(frozen=True, eq=False)
class _Loans:
    """The later loans, and the options that they were read by."""

    table: Table
    sample: Sample
    ledger: Ledger
    options: Options
    has_costs: bool
    notes: tuple[Note, ...]


def recalibrate(model: Model, book: Book, arguments: Arguments, progress: Progress = silent) -> Recalibrated:
    """Beside the options, ``cutoff`` pins the new card's cut-off."""
    old = require_card(model, "recalibrated")
    pinned = _pinned_cutoff(old, arguments)
    loans = _read(old, book, arguments)
    sample, options = loans.sample, loans.options
    _require_evidence(sample)

    progress("Recalibrating")
    before = on_test_table(old, sample)
    is_booked = booked_note(old, before.cohorts) is not None and _stops_at_the_cutoff(old, before)
    is_training = bool(overlap_warnings(old, sample.table))
    log_odds = old.log_odds(old.bins(sample.table)) if old.has_pd else before.risk
    odds = _odds(old, log_odds, before, is_training)
    limits = _limits_among_booked(old, options) if is_booked else options
    cheapest = old.as_fitted().cutoff
    if loans.has_costs:
        cheapest = calibration.renewed_cutoff(before.score, odds.pd(log_odds), sample, cheapest, limits)
    new = _with_cutoff(calibration.with_odds(old, odds), cheapest, pinned)
    new = with_booked_baseline(new, old, sample) if is_booked else with_baseline(new, sample)

    how = f'the table "{sample.table.name}", except that the PDs and the cut-off were set on it'
    after = on_test_table(new, sample, how)
    held_out = after.figures
    if loans.has_costs and pinned is None:
        accepted = calibration.held_out_decisions(
            before.score, log_odds, sample, old.cutoff, limits, is_line=not old.has_pd
        )
        held_out = figures(sample, accepted.astype(np.int8))
    development = None  # Later results are set beside these, so they must be held out, and of all applicants.
    if loans.has_costs and not (is_booked or is_training):
        development = key_figures(after, options.confidence) | asdict(held_out)
    new = _recorded(with_figures(new, development=development), loans, odds, is_booked).made_from(old)
    found = Recalibration(old, new, odds, before, after, held_out, is_booked, is_training)

    reported, unreported = reported_on(loans.table, options)
    validation = gather_evidence(Learning(), new, after, None, reported, progress)
    notes = (
        *_on_the_loans(found),
        *_on_the_cutoff(found, cheapest, loans.has_costs),
        *(_on_the_limits(options) if loans.has_costs and pinned is None else ()),
        *sample_warnings(sample),
        *(() if is_booked else validation.notes),
        *loans.notes,
        *unreported,
    )
    table = None if is_large(book) else loans.table
    return Recalibrated(found, replace(validation, ledger=loans.ledger), table, loans.ledger, notes)


def _pinned_cutoff(card: Scorecard, arguments: Arguments) -> float | None:
    """What the analyst has settled stays: a cut-off given now, or one that was typed over or pinned earlier."""
    given = arguments.get("cutoff")
    if given is None:
        is_pinned = card.fitted_cutoff is not None or card.record.settings.get("cutoff") == card.cutoff
        return card.cutoff if is_pinned else None
    if not isinstance(given, int | float | np.number) or not np.isfinite(given):
        raise InputError(f"the cut-off is {given}. Give a number.")
    return float(given)


def _read(card: Scorecard, book: Book, arguments: Arguments) -> _Loans:
    """A table that is too large to read gives a weighted sample, as it does to a fit."""
    setup = setup_in(book)[1]
    given = {name: value for name, value in arguments.items() if value is not None and name != "cutoff"}
    options = recorded_options(card, book, {name: setup.get(name) for name in _LIMITS} | given)
    notes: list[Note] = []
    # Equal costs are what a fitted card without any was learned by. Of an imported one's, nothing is known.
    has_costs = card.method != IMPORTED or any(getattr(options, name) for name in _COSTS)
    if not has_costs:
        options, notes = with_assumed_costs(options), [ASSUMPTION]

    def knowing_the_outcome(head: Table) -> Options:
        if options.bad or options.bad_if:
            return options
        outcome, found = outcome_in(head, options)
        notes.extend(found)
        return outcome.named_in(options)

    if is_for_engine(book, options):
        with in_engine(book, options.decimal, card.as_known) as large:
            refuse_loan_months(large, options.customer)
            terms = Terms(large)
            card.require_columns(terms.head)
            options = knowing_the_outcome(terms.head)
            chosen = read_in_engine(recipe_of(card, options), terms, "testing").book
            table = drawn(chosen, replace(options, where=None))
    else:
        table = later_table(card, book, given, options, needs_outcome=True)
        options = knowing_the_outcome(table)
    recipe = recipe_of(card, options)
    later = read_later(recipe, card.read(table), "testing")
    tested = tested_on(card, recipe, later)
    options = replace(options, horizon=later.recipe.horizon or options.horizon)
    notes += [*table.notes, *tested.ledger.notes]
    return _Loans(table, as_loans(tested.held_out.sample), tested.ledger, options, has_costs, tuple(notes))


def _require_evidence(sample: Sample) -> None:
    if not (sample.outcome.has_bad and sample.outcome.is_binary):
        raise InputError("a PD needs to know which outcome is the bad one. Set the option bad.")
    bad, good = sample.loans(~sample.is_good), sample.loans(sample.is_good)
    if min(bad, good) < LEAST_OF_A_CLASS:
        raise InputError(
            f"these loans are {bad:,} bad and {good:,} good, and new PDs need at least {LEAST_OF_A_CLASS} of each. "
            "Add loans of more months.",
            Place(sample.table.name),
        )


def _stops_at_the_cutoff(card: Scorecard, loans: HeldOut) -> bool:
    """Better applicants bring few refusals too, but their scores thin out gradually, and booked loans' at a cliff."""
    margin = loans.score - card.cutoff
    is_near = np.abs(margin) <= card.refer_band + spread(loans.sample, loans.score) / 2
    below, above = (loans.sample.total(is_near & side) for side in (margin <= 0, margin > 0))
    return below <= _CLIFF * above


def _odds(card: Scorecard, log_odds: Floats, before: HeldOut, is_training: bool) -> Odds:
    """On its own training loans a card looks sharper than it is, so there the slope stays."""
    sample = before.sample
    if not card.has_pd:
        odds = calibration.level_and_slope(log_odds, sample)
    elif is_training:
        return calibration.level_only(log_odds, sample)
    else:
        odds = calibration.renewed_odds(log_odds, sample)
    gini = Ranking.of_rows(sample, before.risk).gini(0.9)
    if (odds.slope != 1 and gini.low <= 0) or odds.slope <= 0:
        raise InputError(
            f"the card does not rank these loans: its Gini is {gini.value:z.2f}, where 0 is chance. New PDs cannot "
            "mend that. Check the options label and bad, and the table's columns; or else fit a new card.",
            Place(sample.table.name),
        )
    return odds


def _limits_among_booked(card: Scorecard, options: Options) -> Options:
    """The lowest approval rate is of applicants, of whom booked loans are only the accepted share."""
    if not options.min_approval:
        return options
    refused = card.record.figures.get("accepted", {}).get("refused", 0)
    return replace(options, min_approval=min(1.0, options.min_approval / (1 - refused)))


def _with_cutoff(card: Scorecard, cheapest: float, pinned: float | None) -> Scorecard:
    """A pin stands as an edit of the cheapest cut-off. The VC bound was of the errors at the old one."""
    cutoff = cheapest if pinned is None else pinned
    return replace(
        card,
        cutoff=cutoff,
        fitted_cutoff=None if cutoff == cheapest else cheapest,
        vc_bound=card.vc_bound if cutoff == card.cutoff else None,
    )


def _recorded(card: Scorecard, loans: _Loans, odds: Odds, is_booked: bool) -> Scorecard:
    """With the outcome, costs and limits of this run. Which applicants the card is for stays as it was."""
    record, sample = card.record, loans.sample
    renewed = {*RECIPE_OPTIONS, *_LIMITS} - {"where", "derive", *(() if loans.has_costs else _COSTS)}
    settings = {name: value for name, value in record.settings.items() if name not in renewed}
    settings |= {name: value for name, value in as_settings(loans.options).items() if name in renewed}

    def is_new(*names: str) -> bool:
        return any(settings.get(name) != record.settings.get(name) for name in names)

    if is_new(*_COSTS):
        card = _with_amounts(card, loans)
    classes = sample.outcome.rated if is_new("label", "bad", "bad_if", "ignore") else record.classes
    record = replace(record, settings=settings, classes=classes, recalibration=data_hash(loans.table))
    about = {"table": sample.table.name, "loans": sample.loans(), "sketch": [*sketch(card, sample.table)]}
    about["is_baseline"] = not is_booked or record.figures.get("recalibration", {}).get("is_baseline", False)
    effective_loans = len(sample) / sample.design_effect(sample.is_good)
    return with_figures(
        replace(card, record=record),
        recalibration=about | {name: float(f"{value:.6g}") for name, value in asdict(odds).items()},
        evidence={"effective_loans": float(f"{effective_loans:.6g}")},
    )


def _with_amounts(card: Scorecard, loans: _Loans) -> Scorecard:
    """The expected profit follows costs that were given anew."""
    bare = replace(loans.options, where=None, rule=(), grades=None)
    asked, inputs = with_policy(card, bare, loans.sample).policy, card.policy.inputs
    if inputs is not None:
        known = {fold(own.name) for own in inputs}
        inputs += tuple(own for own in asked.inputs or () if fold(own.name) not in known)
    return replace(card, policy=replace(card.policy, gain=asked.gain, loss=asked.loss, inputs=inputs))


def _on_the_loans(found: Recalibration) -> list[Note]:
    place, notes = Place(found.after.sample.table.name), []
    if found.is_training:
        message = (
            "the card's points were learned from loans in this table, which flatter it. So only the level of the odds "
            "is moved, and no figure here is held out. Recalibrate on later loans alone, with the option where."
        )
        notes.append(Note(message, place, "warning"))
    if found.is_booked:
        message = (
            "these look like booked loans, so the rates and costs are of those, and not of all applicants. PDs below "
            "the old cut-off are extrapolated, and applicants are still monitored against the old baseline."
        )
        notes.append(Note(message, place))
    if "rejects" in found.old.record.figures:
        message = (
            "the points allow for refused applicants, but the new PDs rest on known outcomes alone. If these loans "
            "were picked from the applicants, give the applicants' bad rate with the option bad_rate."
        )
        notes.append(Note(message, place, "warning"))
    return notes


def _on_the_limits(options: Options) -> list[Note]:
    limits = ((name, getattr(options, name)) for name in _LIMITS)
    return [Note(f"the cut-off keeps to the option {name}, {share:.1%}.") for name, share in limits if share]


def _on_the_cutoff(found: Recalibration, cheapest: float, has_costs: bool) -> list[Note]:
    after, cutoff = found.after, found.new.cutoff
    if not has_costs:
        return [
            Note(
                "the card has no costs to find a cut-off by. To renew that too, set the options gain and loss."
            )
        ]
    if cutoff != cheapest:
        cost = after.figures_of((after.score > cheapest).astype(np.int8)).mean_cost
        message = (
            f"the cut-off was set by hand, so it is {number_text(cutoff)}, which costs "
            f"{money(after.figures.mean_cost)} per applicant. The new PDs would put it at {number_text(cheapest)}, "
            f"which costs {money(cost)}. To take that, type it on the Scorecard sheet or give the option cutoff."
        )
        return [Note(message, level="warning")]
    if not after.figures.approval_rate:
        message = "at these PDs no score is worth accepting, so the card rejects every loan. Check the costs."
        return [Note(message, level="warning")]
    return []
