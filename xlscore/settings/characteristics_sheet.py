"""Reclassing: the cells of the Characteristics sheet that an analyst may change, and the options that they give."""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from typing import Any

from xlscore.errors import InputError, Place
from xlscore.model.bins import Blank, Characteristic, Range, Values
from xlscore.options import parse_arguments, values
from xlscore.sample.sample import BLANK, Predictor
from xlscore.table.cells import Cell, CellError, Grid
from xlscore.table.dates import date_text
from xlscore.table.text import category_key, fold, number_text

MARK_COLUMN = 14
"""Hidden. It says what each yellow cell stands for and held at first, so that only a change becomes an option."""
CHOICES = {
    "monotone": ("up", "down", "peak", "valley", "none"),
    "blank": ("own", "neutral", "worst"),
    "use": ("keep", "exclude"),
}
_LONGEST = 5_000


@dataclass(frozen=True)
class Field:
    name: str
    option: str
    text: str
    siblings: int = 1
    """How many cells make up the option, so that a deleted row is noticed."""
    column: int = 0

    @property
    def mark(self) -> str:
        return json.dumps(astuple(self), ensure_ascii=False)


Entry = tuple[Field, str, Place]
"""A yellow cell: what it stands for, what it holds now, and where it is."""
Change = tuple[str, str, Any, Place]
"""The option, the column, the value and the cell. A value of None undoes the option."""


def bin_fields(item: Characteristic) -> list[Field | None]:
    """One for each bin that can be changed."""
    fields: list[Field | None] = []
    for bin in item.bins:
        if isinstance(bin, Range):
            edge = (
                "" if bin.upper == float("inf") else (date_text if item.is_date else number_text)(bin.upper)
            )
            fields.append(Field(item.name, "edges", edge))
        elif isinstance(bin, Values | Blank):
            listed = (BLANK,) if isinstance(bin, Blank) else (*bin.values, *[BLANK] * bin.with_blank)
            option = "special" if item.kind == "number" else "groups"
            fields.append(Field(item.name, option, str(values.written(values.groups, (listed,)))))
        else:
            fields.append(None)
    if any(field and len(field.text) > _LONGEST for field in fields):
        return [None] * len(fields)
    options = [field.option for field in fields if field]
    return [field and replace(field, siblings=options.count(field.option)) for field in fields]


def setting_fields(predictor: Predictor, trend: str) -> list[tuple[str, Field]]:
    """The other choices on a characteristic, each with its label."""
    name, has_order = predictor.name, predictor.kind == "number" or predictor.order
    return [
        *([("Trend of the points", Field(name, "monotone", predictor.trend or trend))] if has_order else []),
        *(
            [("Points of a blank", Field(name, "blank", predictor.blank))]
            if predictor.kind != "group"
            else []
        ),
        ("Keep or exclude", Field(name, "use", "")),
    ]


def reclassed(grid: Grid, sheet: str) -> Iterator[Change]:
    """What the analyst has changed on the sheet, as options."""
    settings: dict[tuple[str, str], list[Entry]] = {}
    for field, text, place in _cells(grid, sheet):
        settings.setdefault((field.name, field.option), []).append((field, text, place))
    touched = {key for key, cells in settings.items() if _is_touched(cells)}
    # Codes that were found go with new edges, or they would fall into a range.
    touched |= {(name, "special") for name, option in touched if option == "edges"}
    for (name, option), cells in settings.items():
        if (name, option) in touched and (change := _change(name, option, cells)):
            yield change


def _is_touched(cells: list[Entry]) -> bool:
    """Whether one of an option's cells was edited, or a row of them was added or deleted."""
    return len(cells) != cells[0][0].siblings or any(text != field.text for field, text, _ in cells)


def _change(name: str, option: str, cells: list[Entry]) -> Change | None:
    edited = [(text, place) for field, text, place in cells if text != field.text]
    text, place = edited[0] if edited else cells[0][1:]
    if option == "use":
        if fold(text) not in CHOICES["use"]:
            raise InputError(
                f'"{text}" is neither keep nor exclude. Enter one of them, or clear the cell.', place
            )
        return fold(text), name, name, place
    if option in CHOICES:
        return option, name, text or None, place
    if option == "edges":
        return option, name, _edges(name, cells) or None, edited[-1][1] if edited else place
    groups = [group for group in _groups(cells) if option == "groups" or group != [BLANK]]
    return (option, name, groups or None, place) if groups or edited else None


def _edges(name: str, cells: list[Entry]) -> list[str]:
    for field, text, place in cells:
        if text and text != field.text:  # One by one, so that a message names the cell at fault.
            parse_arguments([("edges", {name: values.parted(text)}, place)])
    return [edge for _, text, _ in cells for edge in values.parted(text)]


def yellow_cells(grid: Grid, sheet: str) -> set[Place]:
    """Those whose entries the next run takes over."""
    return {place for _, _, place in _cells(grid, sheet)}


def _groups(cells: list[Entry]) -> list[list[str]]:
    """A category that was typed into another bin leaves the one that had it."""

    def read(text: str, place: Place) -> tuple[tuple[str, ...], ...]:
        return tuple(parse_arguments([("groups", {"": text}, place)])["groups"][""]) if text else ()

    typed = [
        (read(text, place), set(map(category_key, values.items(field.text)))) for field, text, place in cells
    ]
    moved = {
        category_key(v)
        for groups, had in typed
        for group in groups
        for v in group
        if category_key(v) not in had
    }
    kept = (
        [v for v in group if category_key(v) not in moved & had] for groups, had in typed for group in groups
    )
    return [group for group in kept if group]


def _cells(grid: Grid, sheet: str) -> Iterator[Entry]:
    """A row that was inserted under a yellow cell counts as one more of its kind."""
    field: Field | None = None
    for number, row in enumerate(grid, 1):
        at = next((k for k, cell in enumerate(row) if k > 7 and isinstance(cell, str) and _field(cell)), None)
        if at is not None and (field := _field(str(row[at]))):
            # Columns that were inserted have moved the mark, and are taken to lie left of the yellow cells.
            field = replace(field, column=field.column + at + 1 - MARK_COLUMN)
        elif (
            field
            and field.option not in CHOICES
            and len(row) >= field.column
            and row[field.column - 1] is not None
        ):
            field = replace(field, text="")
        else:
            field = None
        if field:
            place = Place(sheet, number, field.column)
            yield field, _text(row[field.column - 1], place), place


def _field(mark: str) -> Field | None:
    try:
        field = Field(*json.loads(mark))
    except (ValueError, TypeError):
        return None
    return field if list(map(type, astuple(field))) == [str, str, str, int, int] else None


def _text(cell: Cell, place: Place) -> str:
    if isinstance(cell, CellError):
        raise InputError(f"this cell is the error {cell.text}. Type it as text, with no = in front.", place)
    return "" if cell is None else values.text(cell)
