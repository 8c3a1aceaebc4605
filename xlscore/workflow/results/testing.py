"""A finished model is tested on another table: that of the option test, or one given to validate."""

from dataclasses import dataclass, replace

from xlscore.errors import Note, Place
from xlscore.evaluate.groups import has_groups
from xlscore.evaluate.holdout import HeldOut, on_test_table
from xlscore.evaluate.overlap import copies_of_training
from xlscore.evaluate.warnings import overlap_warnings, recalibration_warnings
from xlscore.model.base import Model
from xlscore.options import Options
from xlscore.sample.later import read_later, window_of
from xlscore.sample.ledger import Fate, Ledger, SetAside
from xlscore.sample.reading import require_outcome
from xlscore.sample.recipe import RECIPE_OPTIONS, Loans, Recipe
from xlscore.sample.sample import Outcome, Sample
from xlscore.table.table import Table


@dataclass(frozen=True, eq=False)
class Tested:
    held_out: HeldOut
    ledger: Ledger
    notes: tuple[Note, ...]


def tested_on(model: Model, recipe: Recipe, loans: Loans, training: Sample | None = None) -> Tested:
    """``loans`` are what `read_later` made of the ``recipe``.

    If they hold the training loans too, those are set aside: by the dates in the recipe's filter, or else by
    comparing them with the ``training`` sample, if it is at hand.
    """
    sample = loans.sample()
    overlap = overlap_warnings(model, sample.table)
    if overlap and window_of(recipe, loans.table):
        outside = read_later(recipe, loans.table, "testing", "outside", loans.outcome)
        if outside.is_rated.any():
            loans, sample = outside, outside.sample()
            overlap = overlap_warnings(model, sample.table)
    ledger = loans.ledger
    if overlap and training:
        is_copy = copies_of_training(training, sample.table)
        if is_copy.any() and not is_copy.all():
            place = Place(sample.table.name, int(sample.table.row_numbers[is_copy.argmax()]))
            copies = SetAside(
                Fate.IN_DEVELOPMENT,
                "In the training table too",
                "the card was learned from them",
                is_copy.sum().item(),
                place,
            )
            sample, ledger = sample.take(~is_copy), replace(ledger, set_aside=(*ledger.set_aside, copies))
            overlap = overlap_warnings(model, sample.table)
    notes = (*overlap, *recalibration_warnings(model, sample.table), *ledger.notes)
    return Tested(on_test_table(model, sample), ledger, notes)


def outcome_in(table: Table, options: Options) -> tuple[Outcome, list[Note]]:
    """Of a later table, for a card that does not know it or a run that names another column.

    The search goes without what the card has recorded of the recipe, since the table may lack those columns.
    """
    unneeded = [name for name in (*RECIPE_OPTIONS, "incumbent") if name not in ("label", "ignore")]
    cleared = {name: getattr(Options(), name) for name in unneeded if not options.is_argument(name)}
    outcome, _, notes = require_outcome(table, replace(options, **cleared))
    return outcome, notes


def reported_on(table: Table, options: Options, *, is_recorded: bool = False) -> tuple[Options, list[Note]]:
    """Without the groups and the incumbent that a later table has no column for, unless they were asked for now."""
    notes = []
    for option in ("group", "incumbent"):
        name = getattr(options, option)
        if name and not has_groups(table, name) and (is_recorded or not options.is_argument(option)):
            options = replace(options, **{option: None})  # type: ignore[arg-type]
            notes.append(
                Note(
                    f'the table has no column "{name}", so the option {option} is not used.',
                    Place(table.name),
                )
            )
    return options, notes
