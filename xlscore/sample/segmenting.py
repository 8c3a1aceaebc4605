"""The option segment: which segments a sample has, and the options that are meant for only one of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.errors import InputError, Note
from xlscore.options import Options
from xlscore.sample.candidates.roles import EXCLUDED, Roles
from xlscore.sample.candidates.shaping import BY_COLUMN, shaped
from xlscore.sample.sample import BLANK, Predictor, Sample
from xlscore.sample.segment import Segment
from xlscore.table.table import Column, Table
from xlscore.table.text import category_key, fold, key_number
from xlscore.table.wording import listed, quoted

LEAST_OF_A_CLASS = 50
"""Bad loans, and good ones. With fewer, a segment is thin."""
MOST_VALUES, MOST_SEGMENTS = 200, 20
_LISTS = ("keep", "exclude")


def find_segments(sample: Sample, options: Options, taken: Mapping[str, str]) -> tuple[Segment, ...]:
    """One for each value, or each of the analyst's groups of values, that has enough loans; and one for all the rest.

    ``taken`` gives the columns whose role is known already, such as the outcome.
    """
    if not options.segment:
        return ()
    table = sample.table
    column = table.column(options.segment, "for the option segment")
    if column.name in taken:
        raise _refusal(
            column, table, f"is {taken[column.name]}. Name a column that is known of each applicant"
        )
    count = len(column.categories.keys)
    if count > MOST_VALUES:
        example = 'Size = if(Amount > 10000, "large", "small")'
        cause = f"has {count:,} different values. Make a few segments of it with the option derive, as in {example}"
        raise _refusal(column, table, cause)
    groups = _groups(column, options)
    if len(groups) < 2:
        raise _refusal(column, table, "puts every loan in the same segment. Name another column, or clear it")
    own, thin = [], []
    for codes in groups:
        is_in = np.isin(column.categories.codes, codes)
        if (
            min(sample.loans(is_in & sample.is_good), sample.loans(is_in & ~sample.is_good))
            >= LEAST_OF_A_CLASS
        ):
            own.append(_segment(column, codes, is_thin=False))
        else:
            thin += codes
    return (*own, *([_segment(column, thin, is_thin=True)] if thin else []))


def _groups(column: Column, options: Options) -> list[list[int]]:
    """The codes of each segment's values, where -1 is a blank. The analyst's groups come first."""
    keys = column.categories.keys
    rising = sorted(keys, key=lambda key: (math.inf if (number := key_number(key)) is None else number, key))
    present = set(np.unique(column.categories.codes).tolist())
    left = {
        key: code
        for key, code in [*((key, keys.index(key)) for key in rising), (BLANK, -1)]
        if code in present
    }
    given = next((groups for name, groups in options.groups.items() if fold(name) == fold(column.name)), ())
    groups = [
        [left.pop(key) for key in (category_key(x) or BLANK for x in group) if key in left] for group in given
    ]
    return [*filter(None, groups), *([code] for code in left.values())]


def _segment(column: Column, codes: Sequence[int], is_thin: bool) -> Segment:
    values = tuple(column.categories.labels[code] for code in codes if code >= 0)
    return Segment(column.name, values, -1 in codes, is_thin)


def _refusal(column: Column, table: Table, cause: str) -> InputError:
    return InputError(f'the option segment names "{column.name}", which {cause}.', table.place(column))


def for_whole_table(options: Options, segments: Sequence[Segment], table: Table) -> Options:
    """Without what is meant for one segment. The segments' column holds categories, even if they are numbers."""
    if not segments:
        return options

    def is_general(name: str) -> bool:
        return bool(table.find(name)) or not any(_column_in(segment, name) for segment in segments)

    general: dict[str, Any] = {x: tuple(filter(is_general, getattr(options, x))) for x in _LISTS}
    for option in BY_COLUMN:
        general[option] = {
            name: value for name, value in getattr(options, option).items() if is_general(name)
        }
    return replace(options, categorical=(*options.categorical, segments[0].column), **general)


def _column_in(segment: Segment, name: str) -> str:
    """The folded name of the column, if this is its title in the segment."""
    ending, name = fold(segment.title("")), fold(name)
    return name.removesuffix(ending).strip() if name.endswith(ending) else ""


def segmented(
    sample: Sample, segments: Sequence[Segment], options: Options, roles: Roles, is_new: bool
) -> Sample:
    """With its segments, and each predictor as the options for one segment shape it.

    The segments of a card that ``is_new`` must be lawful, and have enough loans.
    """
    if not segments:
        return sample
    if is_new:
        _check_column(sample, segments, options, roles)
    shapes: dict[str, Predictor | None] = {}
    for segment in segments:
        shapes |= _shapes(sample, segment, options, roles)
    return replace(sample, segments=tuple(segments), in_segments=shapes)


def _check_column(sample: Sample, segments: Sequence[Segment], options: Options, roles: Roles) -> None:
    table, name = sample.table, segments[0].column
    column = table.column(name)
    if name in roles.protected and fold(name) not in map(fold, options.include):
        cause = (
            f"is a protected attribute ({roles.protected[name]}). Separate points by it are unlawful in most "
            "countries. Name another column or, if you may use it, name it in the option include too"
        )
        raise _refusal(column, table, cause)
    if why := roles.left_out.get(name):
        remedy = (
            "Take it out of the option exclude"
            if why == EXCLUDED
            else "To use it, name it in the option include"
        )
        raise _refusal(column, table, f"is {why}, and so can get no points. {remedy}")
    own = sum(not segment.is_thin for segment in segments)
    if not 0 < own <= MOST_SEGMENTS:
        many = f"gives {own} segments, and the limit is {MOST_SEGMENTS}"
        none = f"has no value with {LEAST_OF_A_CLASS} bad and {LEAST_OF_A_CLASS} good loans, which own points need"
        raise _refusal(
            column, table, f"{many if own else none}. Join values with the option groups, or clear it"
        )


def _shapes(sample: Sample, segment: Segment, options: Options, roles: Roles) -> dict[str, Predictor | None]:
    """By title, the predictors that an option names in this segment. What it says goes before what is said of all."""
    known = set(map(fold, (*roles.left_out, *(predictor.name for predictor in sample.predictors))))
    named: dict[str, dict[str, str]] = {}
    for option in (*_LISTS, *BY_COLUMN):
        titles = (name for name in getattr(options, option) if not sample.table.find(name))
        named[option] = {column: title for title in titles if (column := _column_in(segment, title))}
        for column in named[option].keys() - known:
            sample.table.column(column, f'for the option {option} of "{named[option][column]}"')
    own: dict[str, Any] = {"keep": (*options.keep, *named["keep"])}
    for option in BY_COLUMN:
        given = getattr(options, option)
        own[option] = {**given, **{column: given[title] for column, title in named[option].items()}}
    touched = {column for columns in named.values() for column in columns}
    return {
        segment.title(x.name): None
        if fold(x.name) in named["exclude"]
        else shaped(x, sample.table, replace(options, **own))
        for x in sample.predictors
        if fold(x.name) in touched
    }


def segment_notes(sample: Sample) -> list[Note]:
    notes = []
    for segment in (segment for segment in sample.segments if segment.is_thin):
        message = (
            f'"{segment.column}" has too few loans of {listed([*map(quoted, segment.members)])} for points of their '
            f"own, which need {LEAST_OF_A_CLASS} bad and {LEAST_OF_A_CLASS} good ones. They get the points that are "
            "learned from all segments together. The option groups joins a value to another segment."
        )
        notes.append(Note(message, sample.table.place(sample.table.column(segment.column))))
    return notes
