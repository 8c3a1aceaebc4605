"""Vintage: how loans turn bad as they age, and from that a horizon and a definition of bad."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.engine.history import MonthlyInEngine, loan_months_in, unclear_dates_as_text
from xlscore.engine.large import in_engine, is_large
from xlscore.errors import InputError, Note, Place, XlscoreError, notes_json
from xlscore.evaluate.roll_rates import Definition, RollRates, roll_rates, states_of
from xlscore.evaluate.vintage import Curve, cross_section, cumulative_curve, curves_by_quarter
from xlscore.options import Options, resolve
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.report.sheets.vintage import vintage_sheet
from xlscore.sample.joining.keys import KeyPair, Keys, NoMatchError, positions
from xlscore.sample.language.expression import names, parse_condition
from xlscore.sample.reading import require_outcome
from xlscore.sample.recipe import Loans, Recipe
from xlscore.sample.timing.history import AGE, HistoryColumn, Monthly, MonthlyInMemory
from xlscore.sample.timing.horizon import dated_ages, has_history, history_ages, months_text
from xlscore.sample.timing.maturity import ByAge, Horizon, horizon_by_history
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, choose_table, find_sheet, own_sheets
from xlscore.table.table import Table
from xlscore.workflow.inputs.linking import Layout, Links
from xlscore.workflow.inputs.loading import Arguments, learning_table, read_options


@dataclass(frozen=True, eq=False, repr=False)
class Vintage:
    about: str
    curve: Curve
    quarters: tuple[Curve, ...]
    horizon: Horizon | None
    notes: tuple[Note, ...]
    rolls: RollRates | None = None

    @property
    def definition(self) -> Definition | None:
        return self.rolls.definition() if self.rolls else None

    @property
    def advice(self) -> list[str]:
        sentences = ["No horizon is needed: the latest loans turn bad as the others do."]
        if self.horizon and self.horizon.months:
            sentences = [
                f"Suggested horizon: {months_text(self.horizon.months)}, since {self.horizon.reason}."
            ]
        if definition := self.definition:
            sentences.append(f"Suggested definition of bad: {definition}, since {definition.reason}.")
        return sentences

    @property
    def message(self) -> str:
        return " ".join(self.advice)

    def __repr__(self) -> str:
        rates = self.curve.bad_rates
        ages = [
            age for age in (3, 6, 9, 12, 18, 24, 36, 48, 60) if age < len(rates) and self.curve.loans[age]
        ]
        lines = [self.about, "Months on book      Loans  Bad rate"]
        lines += [f"{age:14}  {self.curve.loans[age]:9,.0f}  {rates[age]:8.2%}" for age in ages]
        if self.rolls:
            width = max(6, *(len(state.name) for state in self.rolls.states)) + 2
            lines.append(
                "From".ljust(width) + "".join(state.name.rjust(width) for state in self.rolls.states)
            )
            for name, row in self.rolls.by_name(self.rolls.rates).items():
                lines.append(name.ljust(width) + "".join(f"{rate:{width}.1%}" for rate in row.values()))
        return "\n".join([*self.advice, *lines])

    def to_json(self) -> dict[str, Any]:
        rolls, definition = self.rolls, self.definition
        return {
            "curve": _points(self.curve),
            "vintages": [{"opened": curve.name, "curve": _points(curve)} for curve in self.quarters],
            "roll_rates": rolls.by_name(rolls.rates) if rolls else {},
            "roll_counts": rolls.by_name(rolls.counts) if rolls else {},
            "horizon": self.horizon and self.horizon.months,
            "definition": definition and definition.options,
            "advice": self.advice,
            **notes_json(self.notes),
        }

    def sheet(self, name: str) -> Sheet:
        return vintage_sheet(name, self.about, self.advice, self.curve, self.quarters, self.rolls, self.notes)

    def report(self, placement: Placement) -> Report:
        return placement.report([self.sheet(placement.name("vintage"))])


def _points(curve: Curve) -> list[dict[str, float]]:
    rows = enumerate(zip(curve.loans.tolist(), curve.bad.tolist(), strict=True))
    return [{"months": age, "loans": n, "bad": bad, "bad_rate": bad / n} for age, (n, bad) in rows if n]


def vintage(book: Book, arguments: Arguments, progress: Progress = silent) -> Vintage:
    options, notes = read_options(book, arguments)
    found = vintage_of(book, options, progress)
    return replace(found, notes=(*notes, *found.notes))


def vintage_of(book: Book, options: Options, progress: Progress = silent) -> Vintage:
    """Of loans and their history, of a history by itself, or of loans that have only a date and an outcome."""
    progress("Reading the history")
    links = Links(book, options)
    if options.history is not None:
        loans = replace(links, needs_history=False).chosen(options.sheet, lambda table: None)
        with links.history(loans) as monthly:
            return _of_history(links, loans, monthly, links.layout(loans, monthly))
    if is_large(book):
        with in_engine(book, options.decimal, unclear_dates_as_text) as large:
            if found := loan_months_in(large, None):
                monthly = MonthlyInEngine(large)
                loans = monthly.accounts(found[0])
                pair = KeyPair(loans.columns[0], monthly.head.column(found[0]))
                return _of_history(links, loans, monthly, Layout(pair, options.month or found[1]))
    elif result := _of_history_in(links):
        return result
    return _of_loans(learning_table(book, options), options)


def _of_history_in(links: Links) -> Vintage | None:
    """No option need name the history, if it is the table itself or another sheet of the workbook."""
    book, options = links.book, links.options
    named = choose_table(book, options.sheet, options.decimal, bool) if options.sheet else None
    others = (name for name in book.sheet_names() if name not in own_sheets(book).values())
    for sheet in dict.fromkeys([*([named.name] if named else []), *others]):
        try:
            table = named if named and sheet == named.name else book.table(sheet, options.decimal)
        except XlscoreError:
            if len(book.sheet_names()) == 1:
                raise
            continue
        layout = links.own_layout(table)
        if not layout:
            continue
        monthly = MonthlyInMemory(table)
        of_loans = (
            named.name
            if named and named is not table
            else find_sheet(book, setup_in(book)[1].get("sheet", ""))
        )
        if of_loans and of_loans != sheet:
            with suppress(NoMatchError):
                loans = links.with_joins(book.table(of_loans, options.decimal))
                return _of_history(links, loans, monthly, links.layout(loans, monthly))
        if not named or named is table:
            loans = links.loans_of(table, layout.key.own, table.column(layout.month), ())
            pair = KeyPair(loans.column(layout.key.own.name), layout.key.other)
            return _of_history(links, replace(loans, notes=table.notes), monthly, replace(layout, key=pair))
    return None


def _of_history(links: Links, table: Table, monthly: Monthly, layout: Layout) -> Vintage:
    options, notes = links.options, []
    rolls = _rolls(links, table, monthly, layout)
    try:
        outcome = links.outcome(monthly, layout)
    except XlscoreError:
        definition = rolls and rolls.definition()
        if options.bad or options.bad_if or not definition:
            raise
        suggested = resolve(definition.options)
        options = replace(options, label=suggested.label, bad=suggested.bad, bad_if=suggested.bad_if)
        outcome = replace(links, options=options).outcome(monthly, layout)
        notes.append(Note("no option says what is bad, so the curves go by the suggested definition."))
    found = _of_loans(links.with_outcomes(table, monthly, layout, outcome), options)
    return replace(found, rolls=rolls, notes=(*notes, *found.notes))


def _rolls(links: Links, table: Table, monthly: Monthly, layout: Layout) -> RollRates | None:
    options = links.options
    read = names(parse_condition(options.bad_if, "bad_if")) if options.bad_if and not options.label else ()
    column = (
        monthly.head.column(read[0], "for the option bad_if")
        if read
        else links.status_column(monthly, layout)
    )
    states = states_of(monthly.values(column.name).column(column.name))
    if len(states) < 2:
        return None
    keys, recipe = Keys(layout.key.own), Recipe.of(options)
    history = monthly.reduced(keys, layout.key.other.name, layout.month, [state.test for state in states])
    loans = recipe.apply(recipe.prepared(table), None, "monitoring")
    account = positions(keys.own, history.accounts)
    is_counted = loans.is_applicant & (account >= 0)
    weight = np.bincount(account[is_counted], loans.weight[is_counted], len(history.accounts))
    return roll_rates(column.name, states, history, weight.astype(np.float64))


def _of_loans(table: Table, options: Options) -> Vintage:
    """The curves count every loan, however young."""
    options = replace(options, horizon=0)
    recipe = Recipe.of(options)
    loans = recipe.apply(recipe.prepared(table), require_outcome(table, options)[0], "learning")
    if has_history(table, options, recipe.given):
        return _cumulative(loans)
    ages = dated_ages(loans.table, options.date, loans.labels)
    if not ages or not loans.outcome:
        raise InputError(
            "these loans have no history and no date of opening. Give a table with a row for each account and month in "
            "the option history, or name the date with the option date.",
            Place(table.name),
        )
    rows = loans.is_applicant & ~np.isnan(ages.months)
    age, weight = ages.months[rows], loans.weight[rows]
    about = (
        f'The {rows.sum():,} loans of "{table.name}", by the months from their opening to the latest one. Roll rates '
        "need the option history."
    )
    horizon = ByAge.of(age, loans.labels[rows], weight).horizon()
    return Vintage(about, cross_section(age, ages.is_bad[rows], weight), (), horizon, table.notes)


def _cumulative(loans: Loans) -> Vintage:
    table, ages = loans.table, history_ages(loans.table)
    assert loans.outcome is not None
    assert ages.turned_bad is not None
    rows = loans.is_applicant & ~np.isnan(ages.months)
    if not rows.any():
        raise InputError("no loan that meets the option where has a history. Widen it.", Place(table.name))
    figures = ages.months[rows], ages.turned_bad[rows], loans.weight[rows]
    made = table.column(AGE)
    end = (made.end, made.is_calendar) if isinstance(made, HistoryColumn) else (0, False)
    weighted = f", weighted to {figures[2].sum():,.0f}" if (figures[2] != 1).any() else ""
    about = (
        f'The {rows.sum():,} loans of "{table.name}" that have a history{weighted}. '
        f"A loan is bad if {loans.outcome.name}."
    )
    quarters = tuple(curves_by_quarter(*figures, *end))
    return Vintage(
        about, cumulative_curve("All loans", *figures), quarters, horizon_by_history(*figures), table.notes
    )
