"""Which file a result goes to, and keeping it from replacing what the user would miss."""

import os
from contextlib import suppress
from pathlib import Path

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.report.layout.sheet import Report
from xlscore.saving import check_writable
from xlscore.table.book import MARK, Book
from xlscore.table.sources.opening import open_book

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


def lost_results(target: Path, source: Book, report: Report) -> str:
    """Why to keep even an untouched workbook of ours: it holds a fit's results, and the new one will not."""
    summary = MARK + "summary"
    with suppress(XlscoreError):
        if (
            summary not in {*report.names, *source.defined_names()}
            and summary in open_book(target).defined_names()
        ):
            return "it holds the results of a fit, and the new one does not"
    return ""


def is_same_file(first: Path, second: FilePath | None) -> bool:
    if second is None:
        return False
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return os.path.abspath(first) == os.path.abspath(second)  # noqa: PTH100 - resolve() may raise as well.
