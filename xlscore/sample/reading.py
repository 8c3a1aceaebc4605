"""A table and options become a sample, with an account of how each column was understood."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample.costs import check_costs, copies_of_cost, cost_columns, read_costs
from xlscore.sample.outcome import UNKNOWN, find_outcome, read_labels
from xlscore.sample.roles import EXCLUDED, IDENTIFIER, find_roles
from xlscore.sample.sample import Outcome, Predictor, Sample
from xlscore.table.table import Table
from xlscore.table.text import BLANK_WORDS, category_key, fold


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table
    """Every row, those without an outcome too."""
    sample: Sample
    left_out: Mapping[str, str]
    notes: tuple[Note, ...]

    @property
    def identifier(self) -> str:
        return next((name for name, why in self.left_out.items() if why == IDENTIFIER), "")


def require_outcome(table: Table, options: Options) -> tuple[Outcome, dict[str, str], list[Note]]:
    """The outcome, the columns whose role the options settle, and notes."""
    included = set(map(fold, options.include))
    taken = {name: "a cost" for name in cost_columns(table, options) if fold(name) not in included}
    if options.date:
        taken[table.column(options.date, "for the option date").name] = "the date"
    excluded = {column.name for name in options.exclude if (column := table.find(name))}
    outcome, notes = find_outcome(table, options, taken.keys() | excluded)
    return outcome, taken | {outcome.column: "the outcome"}, notes


def read_sample(table: Table, options: Options) -> Reading:
    outcome, taken, notes = require_outcome(table, options)
    labels = read_labels(table, outcome)
    sample = _sample(table, outcome, labels, options)
    copies = dict.fromkeys(
        copies_of_cost(sample) if options.gain and not options.correct_cost else (),
        "the cost that the gain and the loss give",
    )
    roles = find_roles(sample.table, options, copies | taken)
    if options.group and fold(options.group) not in {fold(predictor.name) for predictor in roles.predictors}:
        table.column(options.group, "for the option group")

    if len(blank := np.flatnonzero(labels == UNKNOWN)):
        place = table.place(table.column(outcome.column), int(blank[0]))
        message = (
            f"the outcome is blank in {len(blank):,} of the rows, which are scored but not learned from."
        )
        notes.append(Note(message, place))
    notes += check_costs(table, outcome, sample.labels, sample.cost)
    for name, why in roles.left_out.items():
        if name not in taken and why != EXCLUDED:
            notes.append(Note(f'"{name}" is left out: it is {why}.', table.place(table.column(name))))
    for predictor in roles.predictors:
        notes += _oddities(predictor, table)
    return Reading(
        table, replace(sample, predictors=roles.predictors), roles.left_out, (*table.notes, *notes)
    )


def read_test_sample(table: Table, outcome: Outcome, options: Options) -> Sample:
    """The rows of another table whose outcome is known, with their costs. It has no predictors of its own."""
    sample = _sample(table, outcome, read_labels(table, outcome), options)
    if not len(sample):
        raise InputError(
            f'the outcome "{outcome.column}" is blank in every row. Enter the outcomes to test against.',
            Place(table.name),
        )
    return sample


def _sample(table: Table, outcome: Outcome, labels: Ints, options: Options) -> Sample:
    if not (is_known := labels != UNKNOWN).all():
        table, labels = table.take(is_known), labels[is_known]
    costs = read_costs(table, outcome, labels, options)
    return Sample(table, (), outcome, labels=labels, weight=np.ones(len(labels)), **vars(costs))


def _oddities(predictor: Predictor, table: Table) -> list[Note]:
    column = table.column(predictor.columns[0])

    def note(is_odd: Flags, message: str) -> list[Note]:
        return [Note(message, table.place(column, int(np.argmax(is_odd))), "warning")] if is_odd.any() else []

    if predictor.kind == "group":
        is_broken = predictor.members(table) == len(predictor.columns)
        return note(
            is_broken,
            f'"{predictor.name}" has no 1, or several, in {is_broken.sum():,} of the rows. They are referred and '
            "not learned from. Put one 1 in each.",
        )
    if predictor.groups:
        known = {*column.categories.keys}
        strangers = [
            f'"{value}"' for group in predictor.groups for value in group if category_key(value) not in known
        ]
        message = f"the option groups names {', '.join(strangers)}, which no row has. Check the spelling."
        return [Note(message, table.place(column), "warning")] if strangers else []
    if predictor.kind == "number" and column.kind == "text":
        message = f'"{column.name}" has leading zeros, but is read as numbers. For codes, set the option categorical.'
        return [Note(message, table.place(column))]
    if predictor.kind != "number" or not column.texts:
        return []
    ignored = BLANK_WORDS | set(map(fold, predictor.special))
    is_word = np.array([*(fold(text) not in ignored for text in column.texts), False])[column.text_codes]
    is_word &= np.isnan(column.numbers)
    words = {
        fold(column.texts[code]): column.texts[code].strip() for code in np.unique(column.text_codes[is_word])
    }
    listed = ", ".join(f'"{word}"' for word in list(words.values())[:6]) + (", …" if len(words) > 6 else "")
    return note(
        is_word,
        f'"{column.name}" has words among its numbers in {is_word.sum():,} of the rows: {listed}. '
        "They get bins of their own; correct them if they are slips.",
    )
