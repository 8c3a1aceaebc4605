"""Writing columns to a Parquet file, a chunk at a time."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from xlscore.errors import InputError, Place
from xlscore.report.layout.sheet import BulkColumn
from xlscore.saving import atomic_write
from xlscore.table.sources.parquet import arrow_array


def write_parquet(path: Path, header: Sequence[str], chunks: Iterable[Sequence[BulkColumn]]) -> None:
    """The first column names the rows, and is written as integers if it starts with whole numbers."""
    parts = ([arrow_array(c.numbers, c.text_codes, c.texts) for c in columns] for columns in chunks)
    first = next(parts)
    types = [_identifier_type(first[0]), *(array.type for array in first[1:])]
    schema = pa.schema(list(zip(header, types, strict=True)))
    with atomic_write(path) as file, parquet.ParquetWriter(file, schema) as writer:
        for arrays in chain([first], parts):
            try:
                writer.write_table(pa.Table.from_arrays(arrays, list(header)).cast(schema))
            except pa.ArrowInvalid:
                raise InputError(
                    f'"{header[0]}" starts with whole numbers and has other values later, which one column of '
                    "Parquet cannot hold. Write the scores to a .csv file.",
                    Place(path.name),
                ) from None


def _identifier_type(array: Any) -> Any:
    is_whole = pa.types.is_floating(array.type) and not np.any(array.drop_null().to_numpy() % 1)
    return pa.int64() if is_whole else array.type
