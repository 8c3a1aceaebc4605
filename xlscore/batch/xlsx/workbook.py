"""Saving a report as a workbook: a new one, or the user's own with our sheets grafted in."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from lxml import etree

from xlscore.batch.destination import is_same_file
from xlscore.batch.xlsx.draft import draft_workbook
from xlscore.batch.xlsx.graft import Workbook, graft
from xlscore.batch.xlsx.package import Package, is_on, main
from xlscore.batch.xlsx.worksheet import formulas, is_as_written
from xlscore.errors import FileError, Place
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.saving import atomic_write, check_writable

_CONTENT_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_MACROS = {"vbaProject", "xlMacrosheet", "xlIntlMacrosheet"}
_MAX_CELL_FORMATS = 65_000
"""Excel holds 65,490, and ours need room."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, etree.XMLSyntaxError)
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def obstacle(path: Path) -> str | None:
    """Why sheets cannot be added to this file, as words to follow "because", or None if they can."""
    if path.suffix.lower() not in _CONTENT_TYPES:
        return "it is not an .xlsx or .xlsm workbook"
    try:
        with path.open("rb") as file:
            start = file.read(4)
            if start == _OLE_SIGNATURE:
                return "it has a password, or is in the old .xls format"
            if not start.startswith(b"PK"):
                return f"it is not a workbook, although it is named {path.suffix}"
            return _obstacle_in(Package(file))
    except OSError:
        return "it cannot be opened"
    except _DAMAGE:
        return "it is damaged"


def check_target(source: Path | None, target: Path) -> None:
    """Raise now, before any long work, what `save_report` would raise about ``target``."""
    suffix = target.suffix.lower()
    if suffix not in _CONTENT_TYPES:
        raise FileError("a workbook's name must end in .xlsx or .xlsm. Choose another.", Place(str(target)))
    check_writable(target)
    if source and suffix == ".xlsx":
        with _opened(source) as book:
            if any(link.kind in _MACROS for link in book.package.links(book.part)):
                raise FileError(
                    f"an .xlsx file cannot hold the macros of {source.name}. End the name in .xlsm.",
                    Place(str(target)),
                )


def save_report(
    report: Report, source: Path | None, target: Path, loses: str = "", as_read: bytes | None = None
) -> None:
    """Save ``source`` with the report in it, or else the report alone. The rest is as for `atomic_write`.

    ``target`` may be ``source``. Then it is kept as a copy if a sheet is replaced that is not as we wrote it.
    """
    if source and (reason := obstacle(source)):
        raise FileError(
            f"sheets cannot be added, because {reason}. Save the results as a new workbook.",
            Place(source.name),
        )
    check_target(source, target)
    if in_place := is_same_file(target, source):
        with _opened(source) as book:
            parts = _worksheets(book)
            replaced = [sheet.name for sheet in report.sheets if sheet.name in parts]
            changed = [name for name in replaced if not is_as_written(book.package, parts[name])]
        if changed:
            loses = f'the sheet "{changed[0]}" is written anew, and may hold changes of yours'
    # The source is closed before the target is replaced.
    with (
        atomic_write(target, is_update=in_place, loses=loses, as_read=as_read) as file,
        _opened(source) as book,
    ):
        graft(report, book)
        book.package.set_content_type(book.part, _CONTENT_TYPES[target.suffix.lower()])
        book.package.save(file)


def users_formulas(source: Path, ours: Collection[str]) -> Iterator[tuple[Place, str]]:
    """The formulas that refer to another sheet, on all sheets but ``ours``."""
    with _opened(source) as book:
        for name, part in _worksheets(book).items():
            if name not in ours:
                yield from formulas(book.package, part, name)


def _worksheets(book: Workbook) -> dict[str, str]:
    links = {entry.get("name"): book.link(entry) for entry in book.sheets()}
    return {
        name: link.target
        for name, link in links.items()
        if link.kind == "worksheet" and link.target in book.package
    }


@contextmanager
def _opened(source: Path | None) -> Iterator[Workbook]:
    if source is None:
        book = Workbook(Package(draft_workbook([Sheet("Sheet")])[0]))
        book.clear()
        yield book
        return
    try:
        with source.open("rb") as file:
            yield Workbook(Package(file))
    except _DAMAGE as error:
        raise FileError(
            "the workbook is damaged. Open it in Excel, save it, and try again.", Place(source.name)
        ) from error


def _obstacle_in(package: Package) -> str | None:
    if "mimetype" in package:
        return "it is an OpenDocument file"
    book = Workbook(package)
    if book.part.lower().endswith(".bin"):
        return "it is a binary (.xlsb) workbook"
    if book.root.tag != main("workbook"):
        is_strict = "purl.oclc.org/ooxml/spreadsheetml" in book.root.tag
        return "it is saved as Strict Open XML" if is_strict else "it is not a workbook"
    if package.linked("", "origin") or "_xmlsignatures/origin.sigs" in package:
        return "it is digitally signed"
    if is_on(book.root.find(main("workbookProtection")), "lockStructure"):
        return "its structure is protected"
    if package.linked(book.part, "revisionHeaders"):
        return "it is a shared workbook that tracks changes"
    if len(book.styles().findall(f"{main('cellXfs')}/*")) > _MAX_CELL_FORMATS:
        return "it has as many cell formats as Excel allows"
    package.check()
    return None if all(entry.get("name") for entry in book.sheets()) else "it is damaged"
