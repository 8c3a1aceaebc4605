"""A Parquet file as a table, or a folder of them as Spark writes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


class ParquetBook(TypedBook):
    def __init__(self, path: Path) -> None:
        self.name, self.is_folder = path.absolute().name, path.is_dir()
        if (path / "_delta_log").is_dir():
            raise FileError(
                "this is a Delta table, whose files hold deleted rows too. Pass it as a Spark frame, or export it.",
                Place(self.name),
            )
        with self._reading():
            self._data = dataset.dataset(path, format="parquet", partitioning="hive")
            self._rows = self._data.count_rows()
            layouts = {frozenset(file.physical_schema.names) for file in self._data.get_fragments()}
        if len(layouts) > 1:
            raise FileError(
                "the files in this folder have different columns. Name one of them.", Place(self.name)
            )

    @property
    def files(self) -> list[str]:
        return self._data.files

    @property
    def names(self) -> Sequence[str]:
        """Without the row numbers that pandas stores for a frame that was filtered."""
        return [name for name in self._data.schema.names if not name.startswith("__index_level_")]

    @property
    def zones(self) -> dict[str, str]:
        """The time zone of each column that has one."""
        return {field.name: field.type.tz for field in self._data.schema if getattr(field.type, "tz", None)}

    @property
    def rows(self) -> int:
        return self._rows

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        # A scan of the whole file would read ahead without limit.
        with self._reading():
            for file in self._data.get_fragments():
                for group in file.split_by_row_group():
                    for batch in group.to_batches(self._data.schema, list(self.names), batch_size=size):
                        yield [arrow_cells(column) for column in batch.columns]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise FileError(
                "the Parquet file is truncated, damaged or encrypted. Copy or write it again.",
                Place(self.name),
            ) from error


def arrow_cells(column: Any) -> Cells:
    """Each distinct text or decimal passes through Python once."""
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    is_short = pa.types.is_integer(kind) and all(
        abs(n or 0) < 1e15 for n in pc.min_max(column).as_py().values()
    )
    if is_short or pa.types.is_floating(kind) or pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return cells_of(column.to_numpy(zero_copy_only=False))
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return cells_of(column.to_pylist())
    encoded = column.dictionary_encode()
    values = encoded.dictionary.to_pylist()
    return cells_of([*values, None]).take(encoded.indices.cast(pa.int32()).fill_null(len(values)).to_numpy())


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
