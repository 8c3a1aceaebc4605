"""A Parquet file as a table, or a folder of them as Spark writes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import dataset

from xlscore.arrays import Floats, Ints
from xlscore.errors import FileError, Place
from xlscore.table.block import Cells
from xlscore.table.sources.memory import cells_of
from xlscore.table.sources.typed import TypedBook
from xlscore.table.text import number_text

BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetBook(TypedBook):
    def __init__(self, path: Path) -> None:
        self.name, self.is_folder = path.absolute().name, path.is_dir()
        if (path / "_delta_log").is_dir():
            raise FileError(
                "this is a Delta table, whose files hold deleted rows too. Pass it as a Spark frame, or export it.",
                Place(self.name),
            )
        # Without INT96's own unit, 9999-12-31 would overflow the nanoseconds and come out as a day in 1816.
        form = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
        with self._reading():
            self._parts = list(dataset.dataset(path, format=form).get_fragments())
            self._rows = sum(part.count_rows() for part in self._parts)
            self.schemas = [part.physical_schema for part in self._parts]
        self._folders = [_partition(path, part.path) if self.is_folder else {} for part in self._parts]
        layouts = [
            [
                name
                for name in dict.fromkeys([*schema.names, *folders])
                if not name.startswith("__index_level_")
            ]
            for schema, folders in zip(self.schemas, self._folders, strict=True)
        ]
        if len(set(map(frozenset, layouts))) > 1:
            raise FileError(
                "the files in this folder have different columns. Name one of them.", Place(self.name)
            )
        self._names = layouts[0] if layouts else []

    @property
    def files(self) -> list[str]:
        return [part.path for part in self._parts]

    @property
    def names(self) -> Sequence[str]:
        """Without the row numbers that pandas stores for a frame that was filtered."""
        return self._names

    @property
    def rows(self) -> int:
        return self._rows

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        """Each file is read in its own types, which may differ from the next one's."""
        with self._reading():
            for part, schema, folders in zip(self._parts, self.schemas, self._folders, strict=True):
                stored = [name for name in self.names if name in schema.names]
                # A scan of the whole file would read ahead without limit.
                for group in part.split_by_row_group():
                    for batch in group.to_batches(schema, stored, batch_size=size):
                        first = np.zeros(len(batch), dtype=np.intp)
                        yield [
                            arrow_cells(batch[name])
                            if name in stored
                            else cells_of([folders[name]]).take(first)
                            for name in self.names
                        ]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise FileError(
                "the Parquet file is truncated, damaged or encrypted. Copy or write it again.",
                Place(self.name),
            ) from error


def _partition(folder: Path, file: str) -> dict[str, str | None]:
    """The values that folders such as ``branch=007`` give a file's rows. They are text, and read as any text is."""
    steps = Path(file).absolute().relative_to(folder.absolute()).parent.parts
    pairs = [tuple(map(unquote, step.split("=", 1))) for step in steps if "=" in step]
    return {name: None if value == BLANK_PARTITION else value for name, value in pairs}


def arrow_cells(column: Any) -> Cells:
    """Each distinct text or decimal passes through Python once."""
    kind = column.type
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_decimal(kind) and kind.bit_width < 128:  # Arrow encodes no narrower ones.
        column = column.cast(pa.decimal128(kind.precision, kind.scale))
    if _fits_numpy(column):
        return cells_of(column.to_numpy(zero_copy_only=False))
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return cells_of(column.to_pylist())
    encoded = column.dictionary_encode()
    values = encoded.dictionary.to_pylist()
    return cells_of([*values, None]).take(encoded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy())


def _fits_numpy(column: Any) -> bool:
    """Integers with gaps become floats there, which would round long identifiers."""
    kind = column.type
    if pa.types.is_integer(kind):
        return all(abs(n or 0) < 1e15 for n in pc.min_max(column).as_py().values())
    return pa.types.is_floating(kind) or pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def arrow_array(numbers: Floats | None, codes: Ints | None, texts: Sequence[str]) -> Any:
    """Numbers where there are no ``codes`` into the texts, and else text."""
    if codes is None:
        return pa.array(numbers, from_pandas=True)
    if numbers is not None and (is_number := (codes < 0) & np.isfinite(numbers)).any():
        distinct, index = np.unique(numbers[is_number], return_inverse=True)
        codes = codes.astype(np.int64)
        codes[is_number] = index + len(texts)
        texts = [*texts, *map(number_text, distinct.tolist())]
    return pa.array(list(texts), pa.string()).take(pa.array(codes, mask=codes < 0))
