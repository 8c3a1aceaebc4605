"""Which file a result goes to, and keeping it from replacing what the user would miss."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from xlscore.errors import InputError, Note, Place, XlscoreError
from xlscore.model.scorecard import Scorecard
from xlscore.options import resolve
from xlscore.report.layout.sheet import Report
from xlscore.report.sheets.setup_reader import setup_in
from xlscore.saving import atomic_write, check_writable
from xlscore.table.book import Book, own_sheets
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.opening import open_book
from xlscore.workflow.loading import find_model
from xlscore.workflow.record import differs_from_record

FilePath = str | os.PathLike[str]


def target_of(
    source: Path | None, output: FilePath | None, in_place: bool, obstacle: str | None, model: Path | None
) -> Path:
    """``obstacle`` is why sheets cannot be added to ``source``; ``model`` is the file that the card came from."""
    if in_place and output:
        raise InputError("both an output and in-place are asked for. Keep one of them.")
    if output:
        target = Path(output)
    elif source is None:
        raise InputError("the data is not a file, so there is no folder for the result. Name an output.")
    elif in_place:
        target = source
    else:
        suffix = ".xlsm" if source.suffix.lower() == ".xlsm" and not obstacle else ".xlsx"
        target = source.with_name(f"{source.stem}.scored{suffix}")
        if is_same_file(target, model):
            target = source.with_name(f"{source.stem}.scored.2{suffix}")
    if obstacle and source and is_same_file(target, source):
        raise InputError(
            f"the results cannot go in this file, because {obstacle}. Name a new .xlsx file as the output.",
            Place(source.name),
        )
    return target


def check_not_input(target: Path, *inputs: FilePath | None) -> None:
    """For outputs that would replace a file, and not add to it."""
    if any(is_same_file(target, path) for path in inputs):
        raise InputError(
            "this is an input, and writing to it would lose it. Name another output.", Place(str(target))
        )
    check_writable(target)


def check_text_output(target: Path, *inputs: FilePath | None) -> None:
    """For JSON, SQL and PMML."""
    if target.suffix.lower().startswith((".xls", ".csv", ".ods")):
        raise InputError(
            "this output is not a table, and must not replace one. End its name in .json, .sql or .pmml.",
            Place(str(target)),
        )
    check_not_input(target, *inputs)


def keep_earlier_work(target: Path, source: Book, report: Report) -> list[Note]:
    """Copies a workbook that is about to be replaced, if it holds what the new one will not."""
    work = None
    with suppress(XlscoreError):
        work = _work_in(open_book(target), source, report) if target.is_file() else None
    if work is None:
        return []
    names = (target.with_stem(f"{target.stem}.earlier{number if number > 1 else ''}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    with atomic_write(kept) as copy, target.open("rb") as original:
        shutil.copyfileobj(original, copy)
    return [Note(f"it held {work}, so it is kept as {kept.name}.", Place(target.name), "warning")]


def _work_in(earlier: Book, source: Book, report: Report) -> str | None:
    if isinstance(earlier, CsvBook):
        return None
    ours, model, setup = own_sheets(earlier), find_model(earlier), setup_in(earlier)[1]
    lasting = {*ours.values(), *source.sheet_names(), *(sheet.name for sheet in report.sheets)}
    if others := [name for name in earlier.sheet_names() if name not in lasting]:
        return f'the sheet "{others[0]}"'
    if model is None:
        return "a Setup sheet" if setup and setup != setup_in(source)[1] else None
    if isinstance(model, Scorecard) and model.changes:
        return "a card that was edited by hand"
    if "xlscore_scores" not in report.names:
        return "a card"
    is_edited = setup and setup != setup_in(source)[1] and differs_from_record(resolve({}, setup), model)
    return "an edited Setup sheet" if is_edited else None


def is_same_file(first: Path, second: FilePath | None) -> bool:
    if second is None:
        return False
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return os.path.abspath(first) == os.path.abspath(second)  # noqa: PTH100 - resolve() may raise as well.
