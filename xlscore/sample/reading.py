"""A table and options become a sample, with an account of every row and of how each column was understood."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.progress import announce
from xlscore.sample.candidates.roles import IDENTIFIER, Roles, check_date, find_roles, role_notes
from xlscore.sample.candidates.shaping import oddities
from xlscore.sample.language.derived import (
    check_derivations,
    needed_for,
    raw_columns,
    refuse_outcome,
    with_derived,
    without_derived,
)
from xlscore.sample.language.expression import check, names, parse_condition, strangers
from xlscore.sample.ledger import Fate, Ledger
from xlscore.sample.outcome import find_outcome
from xlscore.sample.outcome_column import counts_of, listed
from xlscore.sample.recipe import Loans, Recipe, no_outcomes, rows_of
from xlscore.sample.sample import Outcome, Sample
from xlscore.sample.segmenting import find_segments, for_whole_table, segment_notes, segmented
from xlscore.sample.timing.history import COLUMNS as HISTORY_COLUMNS
from xlscore.sample.timing.horizon import has_history, outcome_like
from xlscore.sample.weighing.costs import (
    ASSUMPTION,
    amount_columns,
    check_costs,
    copies_of_cost,
    cost_columns,
    needs_assumed_costs,
    read_costs,
    with_assumed_costs,
)
from xlscore.sample.weighing.counts import as_loans, kind_notes
from xlscore.sample.weighing.deal_ratio import offered_ratio, without_ratio_on_plain_inputs
from xlscore.sample.weighing.families import find_families, identifiers_of
from xlscore.sample.weighing.weights import (
    SAMPLING_WEIGHT,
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
    loans: Loans
    """What became of each row. Those of a table of counts are many rows of the sample each."""
    ledger: Ledger
    overruled: Mapping[str, str]
    """The predictors that would be barred from the card but for an option, and why."""
    assumes_costs: bool

    def settled(self, options: Options) -> Options:
        """With the outcome and the horizon as they were found and the costs that were assumed, for a card to record."""
        options = replace(self.sample.outcome.named_in(options), horizon=self.loans.recipe.horizon)
        return with_assumed_costs(options) if self.assumes_costs else options

    @property
    def identifier(self) -> str:
        naming = (
            name
            for role in (IDENTIFIER, "the customer")
            for name, why in self.left_out.items()
            if why == role and without_derived(self.table).find(name)
        )
        return next(naming, "")


def require_outcome(table: Table, options: Options) -> tuple[Outcome, dict[str, str], list[Note]]:
    """The outcome, the columns whose role the options settle, and notes."""
    recipe = Recipe.of(options)
    check_derivations(table, recipe.derivations)
    table, included = recipe.prepared(table), set(map(fold, options.include))
    taken = {name: "a cost" for name in cost_columns(table, options) if fold(name) not in included}
    taken |= dict.fromkeys(weight_columns(table, options), "the weight")
    if column := table.find(SAMPLING_WEIGHT):
        taken[column.name] = "the weight"
    for option in ("date", "incumbent", "customer"):
        if name := getattr(options, option):
            taken[table.column(name, f"for the option {option}").name] = f"the {option}"
    excluded = {column.name for name in options.exclude if (column := table.find(name))}
    notes = _check_where(table, recipe)
    taken |= {name: "part of the history" for name in HISTORY_COLUMNS if table.find(name)}
    if has_history(table, options, recipe.given):
        outcome, more = recipe.outcome_over_time(table)
        refuse_outcome(recipe.derivations, HISTORY_COLUMNS)
        others = (
            name for name in outcome_like(table, outcome.named_in(options)) if fold(name) not in included
        )
        return outcome, dict.fromkeys(others, "another outcome") | taken, notes + more
    outcome, more = find_outcome(
        rows_of(table, recipe.chosen(table)), options, taken.keys() | excluded, table
    )
    defining = [*names(parse_condition(outcome.condition, "bad_if"))] if outcome.condition else []
    if outcome.column:
        defining.append(outcome.column)
    refuse_outcome(recipe.derivations, defining)
    derived = [derivation.name for derivation in needed_for(defining, recipe.derivations)]
    for name in (*defining, *derived, *raw_columns(defining, recipe.derivations)):
        taken[table.column(name).name] = "part of the outcome"
    if outcome.column:
        taken[outcome.column] = "the outcome"
    return outcome, taken, notes + more


def read_sample(table: Table, options: Options, on_card: Collection[str] = ()) -> Reading:
    """``on_card`` are the characteristics of a card that exists already, which stay whatever they hold."""
    announce(f"Examining {len(table.columns):,} columns")
    recipe = Recipe.of(options)
    check_derivations(table, recipe.derivations)
    table = recipe.prepared(table)
    outcome, taken, notes = require_outcome(table, options)
    if options.date:
        notes += check_date(table.column(options.date), table)
    loans = recipe.apply(table, outcome, "learning")
    _require_each_class(loans, outcome)
    sample = loans.sample()
    copies = _copies_of_cost(sample, options)
    ratio = offered_ratio(sample, options)
    derivations = (*recipe.derivations, ratio) if ratio else recipe.derivations
    if ratio:
        table = with_derived(table, [ratio])
        sample = replace(sample, table=with_derived(sample.table, [ratio]))
    sources = {derivation.name: derivation.reads for derivation in derivations}
    segments = find_segments(sample, options, taken)
    roles = find_roles(
        sample,
        table,
        for_whole_table(options, segments, table),
        copies | taken,
        amount_columns(table, options),
        sources,
        on_card,
    )
    _require_group(table, options, roles)
    sample = replace(sample, predictors=roles.predictors, protected=roles.protected)
    sample = without_ratio_on_plain_inputs(sample, options)
    sample = segmented(sample, segments, options, roles, is_new=not on_card)
    family, repeats = find_families(sample, identifiers_of(sample, roles.left_out, options))
    # A card that exists already has recorded its costs. If it has none, they were equal.
    assumes_costs = not on_card and needs_assumed_costs(sample, options)
    if assumes_costs:
        notes.insert(0, ASSUMPTION)
        sample = replace(
            sample, **vars(read_costs(sample.table, outcome, sample.labels, with_assumed_costs(options)))
        )

    notes += loans.ledger.notes
    notes += kind_notes(sample, options)
    if sample.is_weighted and outcome.has_bad and sample.multiplicity is None:
        notes.append(weight_note(sample.weight, sample.labels))
    notes += check_costs(table, outcome, sample.labels, sample.cost) + repeats
    notes += role_notes(roles, table, taken) + segment_notes(sample)
    for predictor in roles.predictors:
        notes += oddities(predictor, table)
    return Reading(
        table,
        as_loans(replace(sample, family=family)),
        roles.left_out,
        (*table.notes, *notes),
        loans,
        loans.ledger,
        {name: why for name, why in roles.barred.items() if name not in roles.left_out},
        assumes_costs,
    )


def _require_each_class(loans: Loans, outcome: Outcome) -> None:
    if not loans.is_rated.any() and (loans.fate == Fate.TOO_YOUNG).any():
        raise no_outcomes(outcome, loans.ledger, loans.table.name)
    for label, name in enumerate(outcome.classes):
        if label not in loans.labels:
            raise InputError(
                f'no loan that is old enough is "{name}". Change the option horizon, or what is bad: {outcome.name}.',
                Place(loans.table.name),
            )
        if label not in loans.labels[loans.is_rated]:
            raise InputError(f'every row with the outcome "{name}" has a weight of 0. Give them weights.')


def _copies_of_cost(sample: Sample, options: Options) -> dict[str, str]:
    copies = copies_of_cost(sample) if options.gain and not options.correct_cost else ()
    return dict.fromkeys(copies, "the cost that the gain and the loss give")


def _require_group(table: Table, options: Options, roles: Roles) -> None:
    """The option group names a column, or a group of 0/1 columns."""
    known = [*roles.left_out, *(predictor.name for predictor in roles.predictors)]
    if options.group and fold(options.group) not in map(fold, known):
        table.column(options.group, "for the option group")


def _check_where(table: Table, recipe: Recipe) -> list[Note]:
    """On the training table all of the option where must apply, and leave some rows."""
    if not recipe.where:
        return []
    condition = parse_condition(recipe.where, "where")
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
    if recipe.chosen(table).any():
        return notes
    if notes:
        raise InputError(notes[0].message, notes[0].place)
    raise InputError(
        f'no row meets the option where, "{recipe.where}". Widen it, or clear it.', Place(table.name)
    )
