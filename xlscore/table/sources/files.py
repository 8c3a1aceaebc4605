"""What kind of file a path holds, whatever its name says, and what to say when it cannot be read."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal, cast
from xml.etree import ElementTree

from xlscore.errors import FileError, Place, XlscoreError
from xlscore.table.limits import MAX_COMPRESSION, MAX_PART_BYTES, MAX_ROW_BYTES, MAX_UNZIPPED_BYTES

_SIGNATURES: dict[bytes, Literal["zip", "compound"]] = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\xd0\xcf\x11\xe0": "compound",
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the system's errors into ours."""
    try:
        yield
    except FileNotFoundError:
        raise FileError("there is no such file. Check its name and folder.", Place(str(path))) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise FileError(
            "the file is truncated or damaged. Copy or download it again.", Place(path.name)
        ) from None
    except OSError as error:
        raise FileError(
            f"the file cannot be read ({error.strerror or error}). "
            "Close it in other programs, and check that you may open it.",
            Place(str(path)),
        ) from None


@contextmanager
def unzipped(path: Path) -> Iterator[zipfile.ZipFile]:
    """The package, for as long as it is read. Whatever is malformed in it is reported as damage."""
    with reading(path), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as package:
                yield package
        except XlscoreError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            ElementTree.ParseError,
            EOFError,
            LookupError,
            NotImplementedError,
            OSError,
            ValueError,
        ) as error:
            raise damaged(path) from error


def open_bytes(path: Path) -> BinaryIO:
    """What a text file holds, be it compressed with gzip or not."""
    with path.open("rb") as file:
        is_compressed = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if is_compressed else path.open("rb")


def container(path: Path) -> Literal["zip", "compound", "text"]:
    """A compound file is an .xls workbook, or a newer one that has been encrypted."""
    with reading(path):
        if path.is_dir():
            raise FileError("this is a folder. Name a workbook or a CSV file in it.", Place(str(path)))
        if path.exists() and not path.is_file():
            raise FileError("this is a pipe or a device. Save the table as a file first.", Place(str(path)))
        with path.open("rb") as file:
            return _SIGNATURES.get(file.read(4), "text")


def damaged(path: Path) -> FileError:
    return FileError(
        "the workbook is truncated or damaged. Copy or download it again, or repair it in Excel and save it.",
        Place(path.name),
    )


def protected(path: Path) -> FileError:
    return FileError(
        "the workbook is protected by a password. Open it in Excel and save a copy without one.",
        Place(path.name),
    )


def check_unzipped(path: Path, package: zipfile.ZipFile) -> None:
    """Judges by the sizes that the package declares, past which `zipfile` reads nothing."""
    parts = package.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise protected(path)
    size = sum(part.file_size for part in parts)
    if size > MAX_UNZIPPED_BYTES:
        raise _too_large(path, f"{size // 2**20:,} MB, and the limit is {MAX_UNZIPPED_BYTES // 2**20:,} MB")
    for part in parts:
        if part.file_size > max(MAX_ROW_BYTES, MAX_COMPRESSION * part.compress_size):
            raise _too_large(path, f"over {MAX_COMPRESSION} times its size, which is the limit")


def check_part(path: Path, part: zipfile.ZipInfo) -> None:
    """For a part that is to be held in memory."""
    if part.file_size > MAX_PART_BYTES:
        raise _too_large(path, f"a part of over {MAX_PART_BYTES // 2**20} MB, which is the limit")


def _too_large(path: Path, size: str) -> FileError:
    return FileError(f"the workbook unzips to {size}. Save the table alone, as a CSV file.", Place(path.name))
