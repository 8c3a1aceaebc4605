"""Running a use case on a file, and writing its result."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

from xlscore.batch.csv import write_csv
from xlscore.batch.destination import FilePath, check_not_input, is_same_file, keep_earlier_work, target_of
from xlscore.errors import Note, Place
from xlscore.model.base import Model
from xlscore.options import resolve
from xlscore.progress import Progress, silent
from xlscore.report.layout.placement import Placement
from xlscore.report.sheets.setup_reader import setup_in
from xlscore.table.book import Book
from xlscore.table.sources.opening import open_book
from xlscore.table.sources.streaming import is_text_table, stream_tables
from xlscore.table.table import Table
from xlscore.workflow.loading import Arguments, applicants_table
from xlscore.workflow.result import Result
from xlscore.workflow.score import Tally, score, scored_chunks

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
    test: FilePath | None = None,
) -> Written[R]:
    """Runs a use case and saves its sheets. What would stop the saving is raised before the work."""
    from xlscore.batch.xlsx.workbook import check_target, obstacle, save_report

    book, source = open_book(data), _path(data)
    reason = obstacle(source) if source else "it is not a file"
    target = target_of(source, output, in_place, reason, model_path)
    replaces = os.path.exists(target) and not is_same_file(target, source)  # noqa: PTH110 - It never raises.
    if replaces:
        check_not_input(target, model_path, test or (setup_in(book)[1].get("test") if output else None))
    notes = []
    if reason and source and source.suffix.lower() not in (".csv", ".tsv", ".txt"):
        message = f"the results are in a new workbook with a copy of the table, because {reason}."
        notes.append(Note(message, Place(source.name), "warning"))
    host = None if reason else source
    check_target(host, target)
    result = use_case(book)
    progress(f"Writing {target.name}")
    report = result.report(Placement(book if host else None))
    if replaces:
        notes += keep_earlier_work(target, book, report)
    save_report(report, host, target)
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


def _path(data: Any) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) else None
