"""The one rule by which a recipe meets a table other than the one that it was made for.

- What was given for this very run must apply, and is an error if it cannot.
- What the card recorded applies as far as the table has its columns.
- What only described the development sample is lifted: the dates in ``where``, which would hide the later loans, and
  ``bad_rate``, which would hide a rise in defaults. So is a part of ``where`` that no row meets, like Sample = "train".
- The card's horizon holds, unless the table's latest loans show that they are old enough.
- An outcome that training never saw is neither good nor bad.

Whatever is not applied goes into the ledger. The rule needs only the table's first rows and a few counts, so it serves
a table in a database as well.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from xlscore.errors import InputError, Note, NoteCode, Place, XlscoreError
from xlscore.sample.language.expression import (
    Among,
    Condition,
    IsBlank,
    Junction,
    Number,
    check,
    holds,
    names,
    parse_condition,
)
from xlscore.sample.language.tree import nodes
from xlscore.sample.ledger import NotApplied, Use
from xlscore.sample.names import is_time
from xlscore.sample.outcome import read_labels, recorded_outcome
from xlscore.sample.outcome_column import counts_of, listed
from xlscore.sample.recipe import Loans, Recipe, rows_of
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.horizon import has_history
from xlscore.sample.weighing.weights import weight_columns
from xlscore.table.table import Table
from xlscore.table.text import category_key

Window = Literal["lift", "keep", "outside"]
"""What becomes of the dates in a recorded ``where``. They are kept for more rows of the development, such as the
refused applicants. The rows outside them are those to test on, in a table that holds the training loans too."""

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:\d\d){0,2}(?!\d)")


def read_later(
    recipe: Recipe, table: Table, use: Use, window: Window = "lift", outcome: Outcome | None = None
) -> Loans:
    """``outcome`` is that of the training table, if it is at hand. Only testing cannot do without outcomes."""
    table = recipe.prepared(table)
    recipe = for_later(recipe, table, lambda condition: bool(holds(condition, table).any()), window)
    if use == "inference":
        return recipe.apply(table, None, use)
    if has_history(table, recipe.options, recipe.given):
        outcome, notes = recipe.outcome_over_time(table)
        return replace(recipe, remarks=tuple(notes)).apply(table, outcome, use)
    outcome = None if outcome and outcome.over_time else outcome
    chosen = rows_of(table, recipe.chosen(table))
    recipe, outcome = later_outcome(recipe, table, use, lambda: (chosen, None), outcome)
    return recipe.apply(table, outcome, use)


def for_later(
    recipe: Recipe, head: Table, is_met: Callable[[Condition], bool], window: Window = "lift"
) -> Recipe:
    """The recipe as it applies to a table that starts with ``head``. ``is_met`` says if any row meets a condition."""
    recipe = _later_where(recipe, head, is_met, window)
    if window == "keep":  # The development's own rows count as they did.
        recipe = replace(recipe, horizon=recipe.horizon or 0)
    else:
        recipe = replace(recipe, is_later="horizon" not in recipe.given)
    if recipe.weight:
        try:
            weight_columns(head, recipe.options)
        except XlscoreError as error:
            lack = f'the table lacks the weight "{recipe.weight}", so each of its rows counts as one account.'
            recipe = without(recipe, "weight", Note(lack, Place(head.name)), error)
    for option, result in (
        ("date", "nothing is given by period"),
        ("customer", "each of its loans counts as another customer's"),
    ):
        name = getattr(recipe, option)
        if name and option in recipe.given:
            head.column(name, f"for the option {option}")
        elif name and not head.find(name):
            lack = f'the table has no column "{name}", so {result}. Name another with the option {option}.'
            recipe = without(recipe, option, Note(lack, Place(head.name)))
    if recipe.bad_rate and "bad_rate" not in recipe.given and window != "keep":
        message = (
            f"the development's bad rate of {recipe.bad_rate:.1%} is not imposed on these loans. If they are a sample "
            f"with extra bad loans, give their population's rate (--bad-rate {recipe.bad_rate:g})."
        )
        recipe = without(recipe, "bad_rate", Note(message))
    return recipe


def later_outcome(
    recipe: Recipe,
    head: Table,
    use: Use,
    values: Callable[[], tuple[Table, Mapping[str, int] | None]],
    outcome: Outcome | None = None,
) -> tuple[Recipe, Outcome | None]:
    """``values`` gives the rows to read the outcome from; or its distinct values, and how many rows have each."""
    needed = names(parse_condition(recipe.bad_if, "bad_if")) if recipe.bad_if else (recipe.label or "",)
    must_apply = use == "testing" or bool(recipe.given & {"label", "bad_if"})
    if not must_apply and not all(map(head.find, needed)):  # New applicants have none yet, which is no fault.
        lack = f'the table has no outcomes under "{needed[0]}"' if needed[0] else "no outcome column is named"
        if recipe.month:
            lack += ", and the option history gives none"
        message = f"Gini, defaults and the realised cost are not measured, since {lack}."
        return noted(recipe, "label", Note(message, code=NoteCode.OUTCOMES_ABSENT)), None
    if recipe.month and not all(map(head.find, needed)):
        raise InputError(
            "the card's outcome comes from a monthly history. Give that of these loans with the option history, or "
            "name a column of outcomes with the option label.",
            Place(head.name),
        )
    for name in filter(None, needed):
        head.column(name, "for the outcome")
    rows = None
    try:
        table, rows = values()
        outcome = outcome or recorded_outcome(table, recipe.options, recipe.rated)
        recipe, outcome = _with_new_values(recipe, outcome, table, rows)
        read_labels(table, outcome)
    except XlscoreError as error:
        place = Place(head.name) if rows else error.place  # The rows of distinct values are not the table's.
        if use == "testing":
            raise InputError(error.message, place) from None
        note = Note(
            f"the outcomes cannot be used: {error.message}", place, "warning", NoteCode.OUTCOMES_UNUSABLE
        )
        return noted(recipe, "label", note), None
    return recipe, outcome


def without_costs(recipe: Recipe, error: XlscoreError) -> Recipe:
    """Monitoring goes on where the costs cannot be worked out, since only the realised cost needs them."""
    note = Note(
        f"there is no realised cost: {error.message}", error.place, "warning", NoteCode.COSTS_UNUSABLE
    )
    return noted(recipe, "cost", note)


def without(recipe: Recipe, option: str, note: Note, error: XlscoreError | None = None) -> Recipe:
    """With an option lifted and entered in the ledger. If it was given for this run, the ``error`` is raised."""
    if error and option in recipe.given:
        raise error
    return noted(replace(recipe, **{option: None}), option, note)  # type: ignore[arg-type]


def noted(recipe: Recipe, option: str, note: Note) -> Recipe:
    return replace(recipe, not_applied=(*recipe.not_applied, NotApplied(option, note)))


def window_of(recipe: Recipe, head: Table) -> tuple[Condition, ...]:
    """The parts of a recorded ``where`` that chose the development's period, if the table has their columns."""
    if "where" in recipe.given:
        return ()
    parts = (part for part in recipe.conditions if all(map(head.find, names(part))))
    return tuple(part for part in parts if _is_on_dates(part, head, recipe.date))


def _later_where(recipe: Recipe, head: Table, is_met: Callable[[Condition], bool], window: Window) -> Recipe:
    where, place, dates = recipe.where, Place(head.name), window_of(recipe, head)
    if "where" in recipe.given:
        check(whole := parse_condition(str(where), "where"), head, "where")
        if not is_met(whole):
            raise InputError(f'no row meets the option where, "{where}". Widen it, or clear it.', place)
        return recipe
    notes: dict[Condition, Note] = {}
    for part in recipe.conditions:
        columns = " and ".join(f'"{name}"' for name in names(part))
        lifted = f"the fit's filter, {where}, is not applied to {columns}"
        missing = [name for name in names(part) if not head.find(name)]
        if missing:
            notes[part] = Note(f'{lifted}, since the table has no column "{missing[0]}".', place)
        elif part in dates and window == "outside":
            notes[part] = Note(
                f"the dates in the fit's filter, {where}, tell which loans are held out.", place
            )
        elif part in dates and (window == "lift" or not is_met(part)):
            message = (
                f"the dates in the fit's filter, {where}, are not applied: loans of every date are counted."
            )
            notes[part] = Note(message, place)
        elif not is_met(part):
            message = (
                f"{lifted}, since no row would be left. Check that these are loans that the card is for."
            )
            notes[part] = Note(message, place, "warning")
    for note in dict.fromkeys(notes.values()):
        recipe = noted(recipe, "where", note)
    development = Junction("and", dates) if dates and window == "outside" else None
    return replace(recipe, lifted=tuple(notes), development=development)


def _is_on_dates(part: Condition, head: Table, date: str | None) -> bool:
    """By a date in it, a column of dates, or a column such as Year or Vintage beside values such as 2022 or 202206."""
    if isinstance(part, IsBlank):
        return False
    numbers = [node for node in nodes(part) if isinstance(node, Number)]
    columns = [head.column(name) for name in names(part)]
    if any(number.is_date for number in numbers):
        return True
    if any(column.kind == "date" or column is head.find(date or "") for column in columns):
        return True
    texts = [f"{number.value:.0f}" for number in numbers]
    texts += [value for node in nodes(part) if isinstance(node, Among) for value in node.values]
    return any(is_time(column.name) for column in columns) and any(map(_YEAR.search, texts))


def _with_new_values(
    recipe: Recipe, outcome: Outcome, table: Table, rows: Mapping[str, int] | None
) -> tuple[Recipe, Outcome]:
    """Values that training never saw are set aside, unless no other is left."""
    if outcome.condition:
        return recipe, outcome
    column = table.column(outcome.column, "for the outcome")
    counts = counts_of(column)
    known = set(map(category_key, (*outcome.bad, *outcome.good, *outcome.ignored)))
    new = {value: count for value, count in counts.items() if category_key(value) not in known}
    if len(new) in (0, len(counts)):
        return recipe, outcome
    first = column.categories.keys.index(category_key(next(iter(new))))
    place = table.place(column, int(np.argmax(column.categories.codes == first)))
    if rows:
        new = {v: sum(n for text, n in rows.items() if category_key(text) == category_key(v)) for v in new}
        place = Place(table.name)
    message = (
        f'"{outcome.column}" has values that training never saw: {listed(new)}. Those outcomes count as unknown. '
        "Name them in the option bad or ignore."
    )
    recipe = noted(recipe, "label", Note(message, place, "warning"))
    return recipe, replace(outcome, ignored=(*outcome.ignored, *new))
