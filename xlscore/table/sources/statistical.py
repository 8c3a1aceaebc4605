"""SAS, SPSS and Stata files, with their value labels, their missing-value codes and their dates."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from xlscore.errors import FileError, Place
from xlscore.table.block import Cells, encode
from xlscore.table.cells import MissingCode
from xlscore.table.coding import ValueLabels
from xlscore.table.sources.memory import cells_of
from xlscore.table.sources.package_dates import as_dates
from xlscore.table.sources.typed import TypedBook, from_extra
from xlscore.table.text import key_number, number_text

_READERS = {"SAS": "read_sas7bdat", "SAS transport": "read_xport", "SPSS": "read_sav", "Stata": "read_dta"}
_ICONV_NAMES = {"utf-8-sig": "UTF-8", "mac-roman": "MACINTOSH", "shift_jis": "SHIFT_JIS"}
"""The library decodes with iconv, which knows most encodings by Python's own name with hyphens."""
_SAS = bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf"


Ranges = Sequence[Mapping[str, Any]]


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
        self.path, self.name, self.package = path, path.name, package
        codec = encoding and codecs.lookup(encoding).name
        self._encoding = codec and _ICONV_NAMES.get(
            codec, codec.replace("_", "-").replace("iso8859", "iso-8859")
        )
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
        labels = self._labels()
        # The library has no way to tell a transport file's lettered missing values apart.
        settings = {} if self.package == "SAS transport" else {"user_missing": True}
        # Each part is sought from the start of a compressed file, so they are made few.
        for start in range(0, self.rows, size := 4 * size):
            columns, about = self._read(
                _READERS[self.package],
                self.path,
                row_offset=start,
                row_limit=size,
                disable_datetime_conversion=True,
                **settings,
            )
            yield [
                self._cells(name, columns.pop(name), labels.get(name, {}), about.missing_ranges.get(name, []))
                for name in self.names
            ]

    def _cells(self, name: str, values: Any, labels: Mapping[Any, str], declared: Ranges) -> Cells:
        """``declared`` are the ranges of values that SPSS counts as missing."""
        values = values.tolist() if isinstance(values, np.ndarray) else values
        kind = self._about.readstat_variable_types[name]
        is_numeric = kind != "string"
        codes = {value: code for value in set(values) if (code := _missing_code(value, is_numeric, declared))}
        cells = encode([codes.get(value, value) for value in values] if codes else values)
        if kind == "float":
            cells = replace(cells, numbers=cells_of(cells.numbers.astype(np.float32)).numbers)
        if dates := is_numeric and as_dates(cells, self.package, self._about.original_variable_types[name]):
            return dates
        return _labelled(
            cells,
            {
                code: label
                for code, label in labels.items()
                if label.strip() and not _missing_code(code, is_numeric, declared)
            },
        )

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


def _missing_code(value: Any, is_numeric: bool, declared: Ranges) -> MissingCode | None:
    if value is None or value == "":
        return None
    if is_numeric and isinstance(value, str):
        return MissingCode(f".{value}")
    if any(limits["lo"] <= value <= limits["hi"] for limits in declared):
        return MissingCode(number_text(value) if is_numeric else value)
    return None


def _labelled(cells: Cells, labels: Mapping[Any, str]) -> Cells:
    """R saves a factor of numbers as the codes 1, 2, … with those numbers as labels. They are its values."""
    if not labels:
        return cells
    numbers = [key_number(labels.get(code, "")) for code in range(1, len(labels) + 1)]
    is_coded = ~np.isnan(cells.numbers)
    is_factor = None not in numbers and len(set(numbers)) == len(numbers) > 1
    if not is_factor or not np.isin(cells.numbers[is_coded], list(labels)).all():
        return replace(cells, labels=ValueLabels.of(labels))
    values = cells.numbers.copy()
    values[is_coded] = np.array(numbers)[values[is_coded].astype(np.intp) - 1]
    return replace(cells, numbers=values)


def _format_name(written: str) -> str:
    """Without its width."""
    return written.upper().rstrip(".0123456789")
