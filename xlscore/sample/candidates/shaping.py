"""What the analyst has fixed of a predictor, and what in its column or its options looks like a slip."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from xlscore.arrays import Flags
from xlscore.errors import InputError, Note, Place
from xlscore.options import Options
from xlscore.sample.sample import BLANK, Kind, Predictor
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, category_key, fold, key_number
from xlscore.table.wording import listed, quoted

MOST_CATEGORIES = 1_000
BY_COLUMN = ("monotone", "edges", "groups", "special", "order", "blank", "reason")
_FEW_CODES = 20
_MISFITS = {
    "group": (("edges", "groups", "special", "order"), "whose 0/1 columns are its bins already"),
    "category": (("edges",), "which holds categories and takes the option groups"),
    "number": (("groups", "order"), "which has edges"),
}


def holds_categories(column: Column) -> bool:
    """Text, but for many different numbers padded with zeros, as a fixed-width export writes amounts."""
    if column.kind != "text":
        return False
    numbers = column.numbers[~column.is_blank]
    return not (np.abs(numbers) < 1e12).all() or len(np.unique(numbers)) <= _FEW_CODES


def shaped(predictor: Predictor, table: Table, options: Options) -> Predictor:
    given: dict[str, Any] = {
        option: value
        for option in BY_COLUMN
        for name, value in getattr(options, option).items()
        if fold(name) == fold(predictor.name)
    }
    column = table.column(predictor.columns[0])
    kind = predictor.kind
    if kind != "group" and not holds_categories(column):
        if "edges" in given:
            kind = "number"
        elif given.keys() & {"groups", "order"}:
            kind = "category"
    _check_options_fit(predictor.name, kind, given, table.place(column))
    if kind == "number":
        column.checked_numbers()
    if kind == "category":
        _check_categories(column, given, table)
    return replace(
        predictor,
        kind=kind,
        trend=given.get("monotone", ""),
        edges=given.get("edges"),
        groups=_with_blanks(given["groups"]) if "groups" in given else None,
        special=tuple(codes for codes in _with_blanks(given.get("special", ())) if codes != (BLANK,)),
        reason=given.get("reason", ""),
        order=given.get("order", ()),
        blank=given.get("blank", ""),
        is_kept=bool(given.keys() & {"monotone", "edges", "groups", "order"})
        or fold(predictor.name) in map(fold, options.keep),
        is_date=predictor.is_date and kind == "number",
        is_code=predictor.is_code and "edges" not in given,
    )


def _check_options_fit(name: str, kind: Kind, given: Mapping[str, Any], place: Place) -> None:
    options, cause = _MISFITS[kind]
    for option in options:
        if option in given:
            raise InputError(
                f'the option {option} does not fit "{name}", {cause}. Clear it for this column.', place
            )


def _check_categories(column: Column, given: Mapping[str, Any], table: Table) -> None:
    keys = column.categories.keys
    if len(keys) > MOST_CATEGORIES:
        raise InputError(
            f'"{column.name}" has {len(keys):,} categories, and the limit is {MOST_CATEGORIES:,}. '
            "Group them in the table, or leave the column out.",
            table.place(column),
        )
    is_unordered = "order" not in given and any(key_number(k) is None and k not in BLANK_WORDS for k in keys)
    if is_unordered and given.get("monotone", "none") != "none":
        raise InputError(
            f'the option monotone does not fit "{column.name}", whose categories have no order. '
            "Give them one with the option order, or clear it for this column.",
            table.place(column),
        )


def _with_blanks(groups: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(BLANK if fold(value) == BLANK else value for value in group) for group in groups)


def oddities(predictor: Predictor, table: Table) -> list[Note]:
    column = table.column(predictor.columns[0])
    name, header = predictor.name, table.place(column)

    def note(is_odd: Flags, message: str) -> list[Note]:
        return [Note(message, table.place(column, int(np.argmax(is_odd))), "warning")] if is_odd.any() else []

    if predictor.kind == "group":
        is_broken = predictor.members(table) == predictor.levels
        return note(
            is_broken,
            f'"{name}" has no 1, or several, in {is_broken.sum():,} of the rows. They are referred and '
            "not learned from. Put one 1 in each.",
        )
    if predictor.groups or predictor.order:
        return [Note(message, header, "warning") for message in _misspelled(predictor, column)]
    if predictor.is_code and predictor.kind == "category":
        message = f'the numbers of "{name}" are codes, and are read as categories. For ranges, set the option include.'
        return [Note(message, header)]
    if predictor.kind == "number" and column.kind == "text":
        return [
            Note(
                f'"{name}" has leading zeros, but is read as numbers. For codes, set the option categorical.',
                header,
            )
        ]
    if predictor.kind != "number" or not column.texts:
        return []
    ignored = BLANK_WORDS | {fold(code) for codes in predictor.special for code in codes}
    is_word = np.array([*(fold(text) not in ignored for text in column.texts), False])[column.text_codes]
    is_word &= np.isnan(column.numbers)
    words = {
        fold(column.texts[code]): quoted(column.texts[code]) for code in np.unique(column.text_codes[is_word])
    }
    return note(
        is_word,
        f'"{name}" has words among its numbers in {is_word.sum():,} of the rows: {listed(list(words.values()))}. '
        "They get bins of their own; correct them if they are slips.",
    )


def _misspelled(predictor: Predictor, column: Column) -> list[str]:
    known = dict(zip(column.categories.keys, column.categories.labels, strict=True))
    named = {
        "groups": [value for group in predictor.groups or () for value in group],
        "order": predictor.order,
    }
    messages = []
    for option, values in named.items():
        strangers = [quoted(v) for v in values if category_key(v) not in known and fold(v) != BLANK]
        if strangers:
            messages.append(
                f"the option {option} names {listed(strangers)}, which no row has. Check the spelling."
            )
    placed = {
        category_key(v) for values in (predictor.order, *predictor.special) for v in values
    } | BLANK_WORDS
    missing = [quoted(label) for key, label in known.items() if key not in placed]
    if predictor.order and missing:
        messages.append(f"the option order leaves out {listed(missing)}, to which no trend applies.")
    return messages
