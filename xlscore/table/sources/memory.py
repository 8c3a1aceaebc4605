"""Data in memory: a data frame, an array, a mapping of columns, records, or rows with a header."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from xlscore.errors import InputError, Place
from xlscore.table.block import (
    NATIVE_DATE,
    Block,
    Cells,
    as_cell,
    check_lengths,
    encode,
    no_codes,
)
from xlscore.table.book import OneSheet
from xlscore.table.cells import Cell
from xlscore.table.dates import EPOCH
from xlscore.table.grid import read_grid, survey
from xlscore.table.header import cell_text
from xlscore.table.layout import known_layout
from xlscore.table.limits import check_size
from xlscore.table.table import Table

Named = list[tuple[Any, Any]]
"""Each column's name and values."""
_FACTORIZED = 100
"""From this many values, pandas finds the distinct texts faster than Python does."""


class MemoryBook(OneSheet):
    """One sheet. Where the columns come with names, every row is kept, so that scores line up with the data."""

    def __init__(self, data: Any, name: str = "data") -> None:
        self.name, self._index = name, _index_levels(data)
        self._rows: list[Sequence[Any]] = []
        self._columns = _named_columns(data)
        if self._columns is None:
            rows = _rows(data)
            if rows and all(isinstance(row, Mapping) for row in rows):
                names = dict.fromkeys(name for row in rows for name in row)
                self._columns = [(name, [row.get(name) for row in rows]) for name in names]
            elif _has_blank_applicant(rows):
                self._columns = [(name, values) for name, *values in zip_longest(*rows)]
            else:
                self._rows = rows

    def cells(self, sheet: str) -> Sequence[Sequence[Cell]]:
        rows = self._rows or zip_longest(*([name, *values] for name, values in self._columns or ()))
        return [list(map(as_cell, row)) for row in rows]

    def table(self, sheet: str, decimal: str | None = None) -> Table:
        if self._columns is None:
            return read_grid(self.name, self._rows, decimal=decimal)
        layout = known_layout(self.name, [name for name, _ in self._columns])
        lengths = {at: len(self._columns[at - 1][1]) for at in layout.names}
        first, rows = next(iter(lengths.items()))
        for position, length in lengths.items():
            if length != rows:
                raise InputError(
                    f'the column "{layout.names[position]}" has {length:,} values and "{layout.names[first]}" '
                    f"has {rows:,}. Give every column one value for each loan.",
                    Place(self.name, column=position),
                )
        check_size(self.name, rows, len(lengths))
        block = Block(np.arange(2, rows + 2), {at: cells_of(self._columns[at - 1][1]) for at in lengths})
        check_lengths(self.name, block)
        table = survey(self.name, layout, [block], decimal).table(block)
        columns = tuple(
            replace(x, is_index=True) if x.position <= len(self._index) else x for x in table.columns
        )
        return replace(table, columns=columns)


def _is_sequence(values: Any) -> bool:
    is_scalar = isinstance(values, str | bytes) or getattr(values, "ndim", None) == 0
    return hasattr(values, "__len__") and not is_scalar


def _index_levels(data: Any) -> list[Any]:
    """The index of a frame of pandas counts where it has a name."""
    names = data.index.names if hasattr(data, "iloc") and hasattr(data, "columns") else ()
    return [name for name in names if name is not None and name not in data.columns]


def _named_columns(data: Any) -> Named | None:
    if hasattr(data, "collect") and hasattr(data, "collect_schema"):  # A lazy frame of polars.
        data = data.collect()
    if hasattr(data, "get_columns"):
        return [(column.name, column) for column in data.get_columns()]
    if hasattr(data, "column_names"):  # A table of Arrow.
        return list(zip(data.column_names, data.columns, strict=True))
    if isinstance(data, np.ndarray):
        return _array_columns(data)
    return _item_columns(data) if hasattr(data, "items") else None


def _array_columns(array: Any) -> Named | None:
    if array.dtype.names:
        return [(name, np.atleast_1d(array[name])) for name in array.dtype.names]
    if array.ndim == 2 and array.dtype.kind in "biuf":
        return [(f"x{i}", column) for i, column in enumerate(array.T, 1)]
    return None


def _item_columns(data: Any) -> Named:
    """Of a frame of pandas, or a mapping."""
    columns = list(data.items())
    if not any(_is_sequence(values) for _, values in columns):  # One applicant.
        return [(name, [value]) for name, value in columns]
    if hasattr(data, "columns"):
        return [(name, data.index.get_level_values(name)) for name in _index_levels(data)] + columns
    columns = [(name, list(v.values()) if isinstance(v, Mapping) else v) for name, v in columns]
    return [(name, values if _is_sequence(values) else [values]) for name, values in columns]


def _rows(data: Any) -> list[Any]:
    rows = list(data) if isinstance(data, Iterable) and getattr(data, "ndim", None) != 0 else [data]
    if rows and all(hasattr(row, "_asdict") for row in rows):
        return [row._asdict() for row in rows]
    are_records = {isinstance(row, Mapping) for row in rows}
    if len(are_records) > 1 or not all(map(_is_sequence, rows)):
        raise InputError(
            f"data of the type {type(data).__name__} is no table. Pass the path of a file, a data frame, "
            "a mapping of columns, or a list of rows with a header."
        )
    return rows


def _has_blank_applicant(rows: list[Sequence[Any]]) -> bool:
    """Whether a plain header has an empty row below it, which on a sheet would be skipped."""
    if not rows or len(rows[0]) != max(map(len, rows)) or not all(isinstance(n, str) and n for n in rows[0]):
        return False
    return any(len(row) and all(not cell_text(as_cell(value)) for value in row) for row in rows[1:])


def cells_of(values: Any) -> Cells:
    """A column of numpy, pandas, polars or Arrow, or any sequence."""
    dtype = getattr(values, "dtype", None)
    if type(values).__module__.startswith("pyarrow"):
        from xlscore.table.sources.parquet import arrow_cells

        return arrow_cells(values)
    if getattr(dtype, "time_zone", None):  # polars would hand it over in UTC.
        values = values.dt.replace_time_zone(None)
    if getattr(dtype, "name", None) == "category":
        # By its categories, since a blank would make pandas spell the band (0, 600] as (0.0, 600.0].
        coded = getattr(values, "array", values)
        return cells_of([*coded.categories.to_numpy(), None]).take(coded.codes)
    if getattr(dtype, "name", None) in ("str", "string") and hasattr(values, "factorize"):
        if len(values) < _FACTORIZED:
            return encode(values.tolist())
        codes, texts = getattr(values, "array", values).factorize()
        return encode([*texts.tolist(), None]).take(codes)
    if hasattr(values, "__array__") and not isinstance(values, np.ma.MaskedArray):
        array = np.asarray(values)
        if array.ndim == 1 and (cells := _array_cells(array)):
            return cells
        # Polars and pandas turn integers with gaps into floats, which would round long identifiers.
        values = getattr(values, "to_pylist", getattr(values, "to_list", array.tolist))()
    return encode(values.tolist() if isinstance(values, np.ndarray) else list(values))


def _array_cells(array: Any) -> Cells | None:
    """For an array of dates, or of numbers that a cell holds as they are."""
    if array.dtype.kind in "mM":
        is_date = array.dtype.kind == "M"
        elapsed = array.astype("M8[us]") - np.datetime64(EPOCH) if is_date else array.astype("m8[us]")
        codes = np.broadcast_to(np.int32(NATIVE_DATE), len(array)) if is_date else no_codes(len(array))
        return Cells(elapsed / np.timedelta64(1, "D"), codes)
    if array.dtype.kind not in "biuf":
        return None
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        # By way of its text, so that 0.1 stays 0.1 and falls on the same side of an edge.
        distinct, index = np.unique(array, return_inverse=True)
        array = distinct.astype(str).astype(np.float64)[index]
    numbers = array.astype(np.float64)
    return None if (np.abs(numbers) >= 1e15).any() else Cells(numbers, no_codes(len(numbers)))
