"""SAS, SPSS and Stata files: a value is read as its label, and whatever they count as missing is blank."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from xlscore.errors import FileError, Place
from xlscore.table.block import Cells
from xlscore.table.sources.memory import cells_of
from xlscore.table.sources.typed import TypedBook, from_extra

_READERS = {"SAS": "read_sas7bdat", "SAS transport": "read_xport", "SPSS": "read_sav", "Stata": "read_dta"}
# Stata's months, quarters and half-years are counted from 1960, and the library leaves them as numbers.
_MONTHS_A_STEP = {"%tm": 1, "%tq": 3, "%th": 6}
# The formats of days in SAS and SPSS, of which the library knows only the commonest.
_DAYS = re.compile(r"DATE(?!TIME|AMPM)|DDMMYY|MMDDYY|MMYY|MONYY|YYM|YYQ|W[EO]..DAT|[BE]8601DA|MOYR|QYR")
_SAS = bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf"


def package_of(head: bytes) -> str | None:
    """Which package wrote a file that starts with these bytes."""
    if head.startswith(_SAS):
        return "SAS"
    if head.startswith((b"HEADER RECORD*******LIBRARY", b"HEADER RECORD*******LIBV8")):
        return "SAS transport"
    if head.startswith((b"$FL2@(#)", b"$FL3@(#)")):
        return "SPSS"
    is_early_stata = head[1:3] in (b"\x01\x01", b"\x02\x01") and 104 <= head[0] <= 115
    return "Stata" if is_early_stata or head.startswith(b"<stata_dta>") else None


class StatisticalBook(TypedBook):
    def __init__(self, path: Path, package: str, encoding: str | None = None) -> None:
        self.path, self.name, self.package, self._encoding = path, path.name, package, encoding
        self._library = from_extra("pyreadstat", f"reading a {package} file")
        self._about = self._read(_READERS[package], path, metadataonly=True)[1]
        if package == "SAS transport" and path.stat().st_size % 80:  # It is made of lines of 80 bytes.
            raise FileError("the SAS transport file is truncated. Copy or save it again.", Place(self.name))

    @property
    def names(self) -> Sequence[str]:
        return self._about.column_names

    @cached_property
    def rows(self) -> int:
        """A transport file does not state it."""
        if (self._about.number_rows or 0) > 0:
            return self._about.number_rows
        return sum(
            map(len, self._read(_READERS[self.package], self.path, usecols=self.names[:1])[0].values())
        )

    def parts(self, size: int) -> Iterator[Sequence[Cells]]:
        labels, formats = self._labels(), filter(None, self._about.original_variable_types.values())
        days = [spelled for name in formats if _DAYS.match(name) for spelled in (name, name.rstrip("."))]
        # Each part is sought from the start of a compressed file, so they are made few.
        for start in range(0, self.rows, size := 4 * size):
            columns, _ = self._read(
                _READERS[self.package], self.path, row_offset=start, row_limit=size, extra_date_formats=days
            )
            yield [self._cells(name, columns.pop(name), labels.get(name)) for name in self.names]

    def _cells(self, name: str, values: Any, labels: Mapping[Any, str] | None) -> Cells:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if labels:
            return cells_of([labels.get(value) or value for value in values])
        if step := _MONTHS_A_STEP.get((self._about.original_variable_types[name] or "")[:3]):
            return cells_of(np.datetime64("1960-01") + (step * np.array(values, dtype=float)).astype("m8[M]"))
        is_single = self._about.readstat_variable_types[name] == "float"
        if is_single and set(map(type, values)) <= {float, type(None)}:
            return cells_of(np.array(values, dtype=np.float32))
        return cells_of(values)

    def _labels(self) -> Mapping[str, Mapping[Any, str]]:
        """SAS keeps its formats in a catalogue, which is looked for beside the file."""
        beside = self.path.with_suffix(".sas7bcat"), self.path.with_name("formats.sas7bcat")
        catalogue = next((path for path in beside if path.is_file()), None)
        if not (catalogue and self.package.startswith("SAS")):
            return self._about.variable_value_labels
        formats = self._read("read_sas7bcat", catalogue)[1].value_labels
        labels = {_format_name(name): by_value for name, by_value in formats.items()}
        named = self._about.original_variable_types
        return {name: labels.get(_format_name(named[name] or ""), {}) for name in self.names}

    def _read(self, reader: str, path: Path, **settings: Any) -> tuple[dict[str, Any], Any]:
        library = self._library
        try:
            return getattr(library, reader)(
                str(path), encoding=self._encoding, output_format="dict", **settings
            )
        except (library.ReadstatError, library.PyreadstatError, UnicodeError, OverflowError) as error:
            raise FileError(
                f"the {self.package} file cannot be read ({error}). Copy or save it again; "
                "if its text is at fault, set the option encoding.",
                Place(path.name),
            ) from error


def _format_name(written: str) -> str:
    """Without its width."""
    return written.upper().rstrip(".0123456789")
