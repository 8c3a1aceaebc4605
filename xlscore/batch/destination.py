"""Which file a result goes to, and keeping it from replacing what the user would miss."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.options import OPTIONS
from xlscore.report.layout.sheet import Report
from xlscore.saving import check_writable
from xlscore.settings.setup_sheet import read_settings, setup_in
from xlscore.table.book import MARK, Book
from xlscore.table.sources.opening import open_book
from xlscore.table.text import fold
from xlscore.table.wording import listed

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


def lost_work(target: Path, source: Book | None, report: Report) -> str:
    """Why to keep even an untouched workbook of ours, if the new one will lack a fit's results or its settings.

    ``source`` is the workbook that the report is added to.
    """
    names = {*report.names, *(source.defined_names() if source else ())}
    with suppress(XlscoreError):
        old = open_book(target)
        if MARK + "summary" in set(old.defined_names()) - names:
            return "it holds the results of a fit, and the new one does not"
        return _lacking(_decisions(setup_in(old)[1]) - _decisions(_next_settings(source, report)))
    return ""


def lost_lines(book: Book, report: Report) -> str:
    """Why to keep a copy of a workbook that is written in place: a flag replaces all the rules that Setup lists."""
    lists = {option.name for option in OPTIONS if option.form == "lines"}
    with suppress(XlscoreError):
        lost = _decisions(setup_in(book)[1]) - _decisions(_next_settings(book, report))
        return _lacking({(name, line) for name, line in lost if name in lists})
    return ""


def _lacking(lost: set[tuple[str, str]]) -> str:
    names = sorted({name for name, _ in lost})
    return f"its Setup sheet holds settings that the new one lacks ({listed(names)})" if names else ""


def _next_settings(source: Book | None, report: Report) -> dict[str, Any]:
    """Those of the Setup sheet that the new workbook will have."""
    name = report.names.get(MARK + "setup", [None])[0]
    sheet = next((sheet for sheet in report.sheets if sheet.name == name), None)
    if not sheet:
        return setup_in(source)[1] if source else {}
    height, width = map(max, zip(*sheet.cells, strict=True))
    grid: list[list[Any]] = [[None] * width for _ in range(height)]
    for (row, column), (value, _) in sheet.cells.items():
        grid[row - 1][column - 1] = value
    return read_settings(grid, sheet.name)


def _decisions(settings: Mapping[str, Any]) -> set[tuple[str, str]]:
    """What an analyst has settled: each option that is set, with each of its rules or columns.

    How to read the table, learn and validate is left out, since people try one after another of those.
    """
    decisions = set()
    for option in OPTIONS:
        value = settings.get(option.name, option.default)
        is_tried = option.topic in ("Table", "Learner", "Validation") or option.name in ("label", "bad")
        if value != option.default and not is_tried:
            decisions |= {(option.name, fold(item)) for item in ([""] if option.form == "single" else value)}
    return decisions


def is_same_file(first: Path, second: FilePath | None) -> bool:
    if second is None:
        return False
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return os.path.abspath(first) == os.path.abspath(second)  # noqa: PTH100 - resolve() may raise as well.
