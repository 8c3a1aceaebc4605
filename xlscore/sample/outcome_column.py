"""Which column is the outcome, where no option names it."""

from collections.abc import Collection

import numpy as np

from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample import names
from xlscore.sample.one_hot import find_groups
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number

_MOST_VALUES = 12


def find_column(table: Table, options: Options, taken: Collection[str]) -> tuple[Column, list[Note]]:
    """The one that is plainly the outcome by its name and values, or else the last. ``taken`` have other roles."""
    if options.label:
        return table.column(options.label, "for the outcome"), []
    others = set(map(fold, taken))
    columns = [column for column in table.columns if fold(column.name) not in others] or list(table.columns)
    groups = [group for group in find_groups(columns) if len(group.columns) > 2 or group.is_named]
    grouped = {member: group for group in groups if not group.has_rest for member in group.columns}
    given = set(map(category_key, (*options.bad_values, *options.ignored_values)))
    few = [column for column in columns if column not in grouped and _has_few_values(column)]
    if holding := [column for column in few if given and given <= set(column.categories.keys)]:
        few = holding
    ranks = {column: _plainness(column) for column in few}
    last = columns[-1]
    is_rival = last in few and len(counts_of(last)) == 2
    if is_rival and names.hints_at_outcome(last.name):
        ranks[last] = max(ranks[last], 1)
    best = max(ranks.values(), default=0)
    found = [column for column in few if ranks[column] == best > 0]
    if not found and len(holding) == 1 and last not in holding:
        found = holding
    if len(found) == 1 and not (ranks.get(last) and last not in found):
        if is_rival and last not in found:
            message = (
                f'"{found[0].name}" is taken for the outcome. If that is "{last.name}", set the option label.'
            )
            return found[0], [Note(message, table.place(found[0]), "warning")]
        return found[0], []
    named = ", ".join(f'"{column.name}"' for column in few if ranks[column])
    if ranks.get(last):
        message = (
            f"several columns look like the outcome: {named}. The last is taken; the option label names another. "
            "Exclude any other that was not known when the customer applied."
        )
        return last, [Note(message, table.place(last), "warning")]
    if found:
        raise InputError(
            f"several columns look like the outcome: {named}. Name one with the option label.",
            Place(table.name, table.header_row),
        )
    if last in grouped:
        raise InputError(
            f'the last column, "{last.name}", is part of the characteristic "{grouped[last].name}", so it is not '
            "the outcome. Name the outcome column with the option label.",
            table.place(last),
        )
    return last, []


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
