"""A table and options become a sample, with an account of every row and of how each column was understood."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from xlscore.arrays import Flags, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample.costs import amount_columns, check_costs, copies_of_cost, cost_columns, read_costs
from xlscore.sample.expression import Condition, Junction, check, holds, names, parse_condition, strangers
from xlscore.sample.families import find_families
from xlscore.sample.outcome import IGNORED, UNKNOWN, find_outcome, read_labels
from xlscore.sample.outcome_column import counts_of, listed
from xlscore.sample.roles import IDENTIFIER, check_date, find_roles, role_notes
from xlscore.sample.sample import Outcome, Sample
from xlscore.sample.shaping import oddities
from xlscore.sample.weights import (
    SAMPLING_WEIGHT,
    at_bad_rate,
    has_weights,
    read_weights,
    weight_columns,
    weight_note,
)
from xlscore.table.table import Table
from xlscore.table.text import fold


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table
    """Every row, those that are not learned from too."""
    sample: Sample
    left_out: Mapping[str, str]
    notes: tuple[Note, ...]
    is_learned: Flags
    """Which of the table's rows are the sample."""
    ledger: tuple[tuple[str, int], ...]
    """The table's rows, then those set aside for each reason, and last those that are left to learn from."""
    overruled: Mapping[str, str]
    """The predictors that would be barred from the card but for an option, and why."""

    @property
    def identifier(self) -> str:
        return next((name for name, why in self.left_out.items() if why == IDENTIFIER), "")


def require_outcome(table: Table, options: Options) -> tuple[Outcome, dict[str, str], list[Note]]:
    """The outcome, the columns whose role the options settle, and notes."""
    included = set(map(fold, options.include))
    taken = {name: "a cost" for name in cost_columns(table, options) if fold(name) not in included}
    taken |= dict.fromkeys(weight_columns(table, options), "the weight")
    taken |= {column.name: "the weight"} if (column := table.find(SAMPLING_WEIGHT)) else {}
    for option in ("date", "incumbent"):
        if name := getattr(options, option):
            taken[table.column(name, f"for the option {option}").name] = f"the {option}"
    excluded = {column.name for name in options.exclude if (column := table.find(name))}
    is_chosen, notes = _chosen(table, options)
    outcome, more = find_outcome(_part(table, is_chosen), options, taken.keys() | excluded, table)
    if outcome.condition:
        defining = names(parse_condition(outcome.condition, "bad_if"))
        taken |= {table.column(name).name: "part of the outcome" for name in defining}
    if outcome.column:
        taken[outcome.column] = "the outcome"
    return outcome, taken, notes + more


def read_sample(table: Table, options: Options, on_card: Collection[str] = ()) -> Reading:
    """``on_card`` are the characteristics of a card that exists already, which stay whatever they hold."""
    outcome, taken, notes = require_outcome(table, options)
    notes += check_date(table.column(options.date), table) if options.date else []
    sample, set_aside = _sample(table, outcome, options, _chosen(table, options)[0])
    if missing := [name for label, name in enumerate(outcome.classes) if label not in sample.labels]:
        raise InputError(f'every row with the outcome "{missing[0]}" has a weight of 0. Give them weights.')
    copies = dict.fromkeys(
        copies_of_cost(sample) if options.gain and not options.correct_cost else (),
        "the cost that the gain and the loss give",
    )
    roles = find_roles(
        sample, table, options, copies | taken, amount_columns(table, options), on_card=on_card
    )
    if options.group and fold(options.group) not in map(
        fold, [*roles.left_out, *(p.name for p in roles.predictors)]
    ):
        table.column(options.group, "for the option group")
    sample = replace(sample, predictors=roles.predictors, protected=roles.protected)
    family, repeats = find_families(
        sample, [name for name, why in roles.left_out.items() if why == IDENTIFIER]
    )

    ledger = [("In the table", len(table))]
    for (heading, cause), is_aside in set_aside.items():
        if count := int(is_aside.sum()):
            ledger.append((heading, count))
            row = int(np.argmax(is_aside))
            column = table.find(outcome.column) if "outcome" in cause else None
            place = table.place(column, row) if column else Place(table.name, int(table.row_numbers[row]))
            notes.append(
                Note(f"{cause} in {count:,} of the rows, which are scored but not learned from.", place)
            )
    notes += [weight_note(sample.weight, sample.labels)] if sample.is_weighted and outcome.has_bad else []
    notes += check_costs(table, outcome, sample.labels, sample.cost) + repeats
    notes += role_notes(roles, table, taken)
    for predictor in roles.predictors:
        notes += oddities(predictor, table)
    return Reading(
        table,
        replace(sample, family=family),
        roles.left_out,
        (*table.notes, *notes),
        ~np.logical_or.reduce(list(set_aside.values())),
        (*ledger, ("Learned from", len(sample))),
        {name: why for name, why in roles.barred.items() if name not in roles.left_out},
    )


def read_test_sample(table: Table, outcome: Outcome, options: Options) -> Sample:
    """The rows of another table whose outcome is known, with their costs. It has no predictors of its own."""
    sample, _ = _sample(table, outcome, options, chosen_later(table, options))
    if not len(sample):
        raise InputError(
            f'the outcome "{outcome.name}" is blank{" or set aside" * bool(options.where or outcome.ignored)} in '
            "every row. Enter the outcomes to test against.",
            Place(table.name),
        )
    return sample


def chosen_later(table: Table, options: Options) -> Flags:
    """The option where on another table, which may lack some of its columns, or be of a later period."""
    is_chosen = np.ones(len(table), dtype=bool)
    if not options.where:
        return is_chosen
    whole = parse_condition(options.where, "where")
    parts = whole.parts if isinstance(whole, Junction) and whole.word == "and" else (whole,)
    for part in parts:
        columns = [table.find(name) for name in names(part)]
        if all(columns):
            is_met = holds(part, table)
            is_period = any(c and (c.kind == "date" or c is table.find(options.date or "")) for c in columns)
            is_chosen &= is_met | (is_period and not is_met.any())
    return is_chosen


def _chosen(table: Table, options: Options) -> tuple[Flags, list[Note]]:
    """The rows that meet the option where."""
    if not options.where:
        return np.ones(len(table), dtype=bool), []
    condition: Condition = parse_condition(options.where, "where")
    check(condition, table, "where")
    notes = [
        Note(
            f'the option where has "{value}", but "{column.name}" holds {listed(counts_of(column))}. '
            "Check the spelling.",
            table.place(column),
            "warning",
        )
        for column, value in strangers(condition, table)
    ]
    if (is_chosen := holds(condition, table)).any():
        return is_chosen, notes
    if notes:
        raise InputError(notes[0].message, notes[0].place)
    raise InputError(
        f'no row meets the option where, "{options.where}". Widen it, or clear it.', Place(table.name)
    )


def _part(table: Table, rows: Flags) -> Table:
    return table if rows.all() else table.take(rows)


def _sample(
    table: Table, outcome: Outcome, options: Options, is_chosen: Flags
) -> tuple[Sample, dict[tuple[str, str], Flags]]:
    """Also the rows that are set aside, by a heading and a cause. Each row has the first that applies."""
    labels: Ints = np.zeros(len(table), dtype=np.int8)
    labels[is_chosen] = read_labels(_part(table, is_chosen), outcome)
    is_rated = is_chosen & (labels >= 0)
    weight = np.ones(len(table))
    if has_weights(table, options) or table.find(SAMPLING_WEIGHT):
        weight[is_rated] = read_weights(_part(table, is_rated), options)
    ignored = " or ".join(f'"{value}"' for value in outcome.ignored)
    set_aside = {
        (f"Not meeting {options.where}", "the option where is not met"): ~is_chosen,
        ("With no outcome", "the outcome is blank"): labels == UNKNOWN,
        (f"Indeterminate: {ignored}", f"the outcome is {ignored}"): labels == IGNORED,
        ("With a weight of 0", "the weight is 0"): weight == 0,
    }
    is_used = is_rated & (weight > 0)
    table, labels, weight = _part(table, is_used), labels[is_used], weight[is_used]
    if options.bad_rate:
        if not outcome.has_bad:
            raise InputError("the option bad_rate needs to know the bad outcome. Set the option bad.")
        weight = at_bad_rate(weight, labels, options.bad_rate)
    costs = read_costs(table, outcome, labels, options)
    return Sample(table, (), outcome, labels=labels, weight=weight, **vars(costs)), set_aside
