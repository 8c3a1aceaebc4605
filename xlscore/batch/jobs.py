"""Where a result goes among files, and writing it there."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

from xlscore.batch.csv_writer import write_csv
from xlscore.errors import Note, Place, XlscoreError
from xlscore.model.base import Model
from xlscore.options import resolve
from xlscore.progress import Progress, silent
from xlscore.report.placement import Placement
from xlscore.saving import check_writable
from xlscore.sources.opening import open_book
from xlscore.sources.streaming import is_text_table, stream_tables
from xlscore.table.book import Book
from xlscore.table.table import Table
from xlscore.workflow.loading import Arguments, applicants_table
from xlscore.workflow.result import Result
from xlscore.workflow.score import Tally, score, scored_chunks

FilePath = str | os.PathLike[str]


R = TypeVar("R", bound=Result)
T = TypeVar("T")


@dataclass(frozen=True)
class Written(Generic[T]):
    result: T
    path: Path
    notes: tuple[Note, ...] = ()
    """About the file, beyond the result's own."""


def write_result(
    data: Any,
    use_case: Callable[[Book], R],
    output: FilePath | None,
    *,
    in_place: bool = False,
    progress: Progress = silent,
    model_path: Path | None = None,
) -> Written[R]:
    """Runs a use case and saves its sheets. What would stop the saving is raised before the work."""
    from xlscore.batch.workbook import check_target, obstacle, save_report

    book, source = open_book(data), _path(data)
    reason = obstacle(source) if source else "it is not a file"
    target = _target(source, output, in_place, reason)
    if model_path and not (source and _is_same_file(source, target)):
        check_not_input(target, model_path)
    notes = []
    if reason and source and source.suffix.lower() not in (".csv", ".tsv", ".txt"):
        message = f"the results are in a new workbook with a copy of the table, because {reason}."
        notes.append(Note(message, Place(source.name), "warning"))
    host = None if reason else source
    check_target(host, target)
    result = use_case(book)
    progress(f"Writing {target.name}")
    save_report(result.report(Placement(book if host else None)), host, target)
    return Written(result, target, tuple(notes))


def write_scores(
    model: Model,
    data: Any,
    arguments: Arguments,
    output: FilePath | None,
    *,
    in_place: bool = False,
    progress: Progress = silent,
    model_path: Path | None = None,
) -> Written[Tally]:
    if output and not in_place and Path(output).suffix.lower() == ".csv":
        return Written(_score_to_csv(model, data, arguments, Path(output), progress), Path(output))
    written = write_result(
        data,
        lambda book: score(model, book, arguments),
        output,
        in_place=in_place,
        progress=progress,
        model_path=model_path,
    )
    return Written(written.result.tally, written.path, written.notes)


def _target(source: Path | None, output: FilePath | None, in_place: bool, obstacle: str | None) -> Path:
    if in_place and output:
        raise XlscoreError("both an output and in-place are asked for. Keep one of them.")
    if source is None:
        if not output:
            raise XlscoreError(
                "the data is not a file, so there is no folder for the result. Name an output."
            )
        return Path(output)
    suffix = ".xlsm" if source.suffix.lower() == ".xlsm" and not obstacle else ".xlsx"
    target = source if in_place else Path(output or source.with_name(f"{source.stem}.scored{suffix}"))
    if obstacle and _is_same_file(source, target):
        raise XlscoreError(
            f"the results cannot go in this file, because {obstacle}. Name a new .xlsx file as the output.",
            Place(source.name),
        )
    return target


def _score_to_csv(model: Model, data: Any, arguments: Arguments, target: Path, progress: Progress) -> Tally:
    """A CSV file is read, scored and written a part at a time, so it may be of any length."""
    source = _path(data)
    check_not_input(target, source)
    options, tally = resolve(arguments), Tally()
    tables: Iterable[Table]
    if source and is_text_table(source):
        tables = stream_tables(source, options.decimal)
    else:
        tables = [applicants_table(model, open_book(data), arguments)]

    def watched() -> Iterable[Table]:
        for table in tables:
            progress(f"Scoring row {tally.decisions.total() + len(table):,}")
            yield table

    chunks = scored_chunks(model, watched(), tally)
    header, first = next(chunks)
    write_csv(target, header, chain([first], (columns for _, columns in chunks)))
    return tally


def check_model_path(path: Path, table: Path, output: Path | None) -> None:
    if path.suffix.lower().startswith((".xls", ".csv", ".ods")):
        raise XlscoreError(
            "a card is saved as JSON, which would replace this table. End its name in .json.",
            Place(str(path)),
        )
    check_not_input(path, table, output)


def check_not_input(target: Path, *inputs: Path | None) -> None:
    """For outputs that would replace a file, and not add to it."""
    if any(path and _is_same_file(path, target) for path in inputs):
        raise XlscoreError(
            "this is an input, and writing to it would lose it. Choose another name.", Place(str(target))
        )
    check_writable(target)


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.abspath(first) == os.path.abspath(second)  # noqa: PTH100 - resolve() may raise as well.


def _path(data: Any) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) else None
