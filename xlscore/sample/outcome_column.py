"""Which column is the outcome, where no option names it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.candidates.one_hot import find_groups
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number

_MOST_VALUES = 12


def find_column(table: Table, options: Options, taken: Collection[str]) -> tuple[Column, list[Note]]:
    """The one that is plainly the outcome by its name and values, or else the last. ``taken`` have other roles."""
    if options.label:
        return table.column(options.label, "for the outcome"), []
    others = set(map(fold, taken))
    columns = [column for column in table.columns if fold(column.name) not in others] or list(table.columns)
    last, group_of = columns[-1], _bins_of_groups(columns)
    candidates, hold_the_given = _candidates(
        [column for column in columns if column not in group_of], options
    )
    plainness = _plainness_of(candidates, last)
    likely, plainest = list(plainness), _plainest(plainness)
    if not likely and hold_the_given and len(candidates) == 1:
        plainest = candidates

    if plainest == [last]:
        return last, []
    if last in likely:
        return last, [_several_note(likely, table)]
    if len(plainest) == 1:
        is_rival = last in candidates and len(counts_of(last)) == 2
        return plainest[0], [_passed_over_note(plainest[0], last, table)] if is_rival else []
    _refuse_doubt(likely, last, group_of.get(last), table)
    return last, []


def _bins_of_groups(columns: Sequence[Column]) -> dict[Column, str]:
    """The 0/1 columns that are surely bins of a characteristic, each with its name."""
    groups = [group for group in find_groups(columns) if len(group.columns) > 2 or group.is_named]
    return {member: group.name for group in groups if not group.has_rest for member in group.columns}


def _candidates(columns: Sequence[Column], options: Options) -> tuple[list[Column], bool]:
    """The columns with few values. If some have those of the options bad and ignore, only they, and True."""
    few = list(filter(_has_few_values, columns))
    given = set(map(category_key, (*options.bad_values, *options.ignored_values)))
    holding = [column for column in few if given and given <= set(column.categories.keys)]
    return holding or few, bool(holding)


def _plainness_of(candidates: Sequence[Column], last: Column) -> dict[Column, int]:
    """Of those that may be the outcome. In the last column, a hint in the name is enough."""
    plainness = {column: _plainness(column) for column in candidates}
    if last in candidates and len(counts_of(last)) == 2 and names.hints_at_outcome(last.name):
        plainness[last] = max(plainness[last], 1)
    return {column: own for column, own in plainness.items() if own}


def _plainest(plainness: Mapping[Column, int]) -> list[Column]:
    best = max(plainness.values(), default=0)
    return [column for column, own in plainness.items() if own == best]


def _several(likely: Sequence[Column]) -> str:
    return "several columns look like the outcome: " + ", ".join(f'"{column.name}"' for column in likely)


def _several_note(likely: Sequence[Column], table: Table) -> Note:
    message = f"{_several(likely)}. The last is taken; the option label names another."
    return Note(message, table.place(likely[-1]), "warning")


def _passed_over_note(taken: Column, last: Column, table: Table) -> Note:
    message = f'"{taken.name}" is taken for the outcome. If that is "{last.name}", set the option label.'
    return Note(message, table.place(taken), "warning")


def _refuse_doubt(likely: Sequence[Column], last: Column, its_group: str | None, table: Table) -> None:
    """The last column is no safe guess if others look more like the outcome, or if it is one bin of a group."""
    if likely:
        raise InputError(
            f"{_several(likely)}. Name one with the option label.", Place(table.name, table.header_row)
        )
    if its_group:
        raise InputError(
            f'the last column, "{last.name}", is part of the characteristic "{its_group}", so it is not '
            "the outcome. Name the outcome column with the option label.",
            table.place(last),
        )


def counts_of(column: Column) -> dict[str, int]:
    """The rows with each value. Among numbers, words such as NA are blanks."""
    categories = column.categories
    counts = np.bincount(categories.codes[categories.codes >= 0], minlength=len(categories.keys)).tolist()
    values = [key for key in categories.keys if key not in BLANK_WORDS]
    is_numeric = bool(values) and all(key_number(key) is not None for key in values)
    return {
        label: count
        for label, count in zip(categories.labels, counts, strict=True)
        if not (is_numeric and fold(label) in BLANK_WORDS)
    }


def listed(counts: dict[str, int], most: int = 6) -> str:
    commonest = sorted(counts, key=lambda value: -counts[value])
    text = ", ".join(f'"{value[:40]}" ({counts[value]:,})' for value in commonest[:most])
    return text + (f" and {len(counts) - most:,} more" if len(counts) > most else "")


def _has_few_values(column: Column) -> bool:
    head = column.numbers[:500]
    return (
        len(np.unique(head[~np.isnan(head)])) <= _MOST_VALUES and 2 <= len(counts_of(column)) <= _MOST_VALUES
    )


def _plainness(column: Column) -> int:
    """2 for a column that could be little else, 1 for one that may well be the outcome, and 0 for any other."""
    values = list(counts_of(column))
    verdicts = {names.verdict(value, column.name) for value in values}
    if names.is_outcome(column.name):
        if "bad" in verdicts and (len(values) == 2 or {"good", "open"} & verdicts):
            return 2
        is_flag = all(names.is_yes_or_no(value) or key_number(value) is not None for value in values)
        return 0 if len(values) > 2 or not is_flag else 1 if names.is_vague(column.name) else 2
    # A credit history may be good or bad too, so values alone count for less.
    return int(verdicts == {"good", "bad"} and not names.is_of_the_past(column.name))
