"""The recipe's step for time: the outcome within the horizon, and the loans that are too young to have one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import Note, Place
from xlscore.options import Options
from xlscore.sample.language.expression import names, parse_condition
from xlscore.sample.names import is_outcome, is_vague
from xlscore.sample.outcome import IGNORED, MOST_STATUSES, UNKNOWN
from xlscore.sample.sample import Outcome
from xlscore.sample.timing.history import AGE, COLUMNS, TURNED_BAD, TURNED_INDETERMINATE, HistoryColumn
from xlscore.sample.timing.maturity import ByAge, Horizon, horizon_by_history
from xlscore.sample.timing.months import last_month, opening_column, opening_months
from xlscore.table.table import Table


@dataclass(frozen=True, eq=False)
class Ages:
    """Of every row of a table."""

    months: Floats
    """From the opening to the end of the data; NaN where that is not known."""
    is_bad: Flags
    """By then, whatever the horizon."""
    turned_bad: Floats | None = None
    """The month, which only a history tells."""


def has_history(table: Table, options: Options, given: frozenset[str] = frozenset()) -> bool:
    """A copy of the loans keeps the history's columns. They give the outcome, unless this run names another."""
    if not all(map(table.find, COLUMNS)):
        return False
    if isinstance(table.find(AGE), HistoryColumn) or not given & {"label", "bad_if"}:
        return True
    named = names(parse_condition(options.bad_if, "bad_if")) if options.bad_if else (options.label or "",)
    return not all(map(table.find, named))


def history_outcome(
    table: Table, options: Options, is_chosen: Flags, weight: Floats
) -> tuple[Outcome, list[Note]]:
    """Of a table that `has_history`, within the horizon of the options or else one that is found."""
    age, place = table.column(AGE), table.place(table.column(AGE))
    settings = dict(age.settings) if isinstance(age, HistoryColumn) else {}
    horizon, notes = options.horizon, []
    is_told = is_chosen & ~np.isnan(age.numbers) & (weight > 0)
    if horizon is None and is_told.any():
        found = horizon_by_history(
            age.numbers[is_told], table.column(TURNED_BAD).numbers[is_told], weight[is_told]
        )
        horizon, notes = found.months, [found_note(found, place)]
    if not settings:
        message = (
            f'the outcome is read from "{TURNED_BAD}", which a history gave. To change what is bad, give that again '
            "with the option history."
        )
        notes.append(Note(message, place))
    defined = replace(options, **settings)  # type: ignore[arg-type]
    causes = [defined.bad_if] if defined.bad_if else []
    if defined.bad:
        causes.append(f"{defined.label} is {' or '.join(defined.bad_values)}")
    when = f"within {months_text(horizon)}" if horizon else "in any month"
    outcome = Outcome(
        "", ("bad", "good"), ignored=defined.ignored_values,
        over_time=f"{', or '.join(causes) or 'bad'} {when}", settings={**settings, "horizon": horizon or 0},
    )  # fmt: skip
    return outcome, notes


def outcome_like(table: Table, options: Options) -> list[str]:
    """The loans' own columns that tell how they ended, or that are named as one that the history's outcome reads."""
    read = names(parse_condition(options.bad_if, "bad_if")) if options.bad_if else ()
    same = [column.name for name in (*read, options.label or "") if (column := table.find(name))]
    named = (c for c in table.columns if is_outcome(c.name) and not is_vague(c.name))
    return [*same, *(column.name for column in named if len(column.categories.keys) <= MOST_STATUSES)]


def history_labels(table: Table, horizon: int) -> Ints:
    """As `read_labels`. An account whose history stops early was closed, and is good if it never was bad."""
    age, bad, indeterminate = (table.column(name).numbers for name in (AGE, TURNED_BAD, TURNED_INDETERMINATE))
    last = horizon or np.inf
    tests = [np.isnan(age), bad <= last, indeterminate <= last]
    return np.select(tests, [UNKNOWN, 0, IGNORED], 1).astype(np.int8)


def history_ages(table: Table) -> Ages:
    turned_bad = table.column(TURNED_BAD).numbers
    return Ages(table.column(AGE).numbers, ~np.isnan(turned_bad), turned_bad)


def dated_ages(table: Table, date: str | None, labels: Ints) -> Ages | None:
    """The data are taken to end with the latest opening, since nothing else says when they do."""
    column = opening_column(table, date)
    opened = opening_months(table, column) if column else None
    if opened is None or np.isnan(opened).all():
        return None
    return Ages((last_month(opened) - opened).clip(0), labels == 0)


def dated_horizon(
    by_age: ByAge | None, horizon: int | None, place: Place, *, is_later: bool
) -> tuple[int | None, list[Note]]:
    """The horizon that loans with only a date are held to, and why, where no option said so.

    A card's own horizon meets a table that ``is_later``. That may have been drawn long after its latest loan.
    """
    if by_age is None:
        if horizon and is_later:
            message = (
                f"the card's horizon is {months_text(horizon)}, but these loans have no date of opening, so all are "
                "taken to be that old. Name it with the option date."
            )
            return 0, [Note(message, place)]
        return horizon, []
    if horizon is None:
        found = by_age.horizon()
        return (found.months, [found_note(found, place)]) if found else (None, [])
    if horizon and is_later and by_age.looks_mature(horizon):
        message = (
            f"the latest loans turn bad as the others do, so all are taken to have had the card's horizon. To count "
            f"only those that were opened {months_text(horizon)} before the latest, set the option horizon."
        )
        return 0, [Note(message, place)]
    return horizon, []


def found_note(found: Horizon, place: Place) -> Note:
    if not found.months:
        return Note(f"no horizon is set, since {found.reason}. The option horizon sets one.", place)
    message = (
        f"the horizon is {months_text(found.months)}, since {found.reason}. The option horizon sets another, and 0 "
        "keeps every loan."
    )
    return Note(message, place, "warning" if found.is_doubtful else "info")


def pd_meaning(settings: Mapping[str, Any]) -> str:
    """A sentence on the horizon of a card that has these settings. Empty if it has none."""
    horizon = settings.get("horizon")
    if not horizon:
        return ""
    return f"PD is the probability of turning bad within {months_text(int(horizon))} of opening."


def months_text(months: int) -> str:
    return f"{months} month{'s' * (months != 1)}"
