"""Running a use case on a file, and writing its result."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from xlscore.batch.csv import write_csv
from xlscore.batch.destination import (
    FilePath,
    check_not_input,
    is_same_file,
    lost_lines,
    lost_work,
    target_of,
)
from xlscore.engine.large import is_large
from xlscore.errors import FileError, InputError, Note, Place
from xlscore.model.base import Model
from xlscore.options import resolve
from xlscore.progress import Progress, silent, watched_by
from xlscore.report.layout.placement import Placement
from xlscore.saving import checksum
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, own_sheets
from xlscore.table.sources.connections import is_url
from xlscore.table.sources.csv_file import CsvBook
from xlscore.table.sources.typed import TypedBook
from xlscore.table.table import Table
from xlscore.workflow.cases import CASES, Result
from xlscore.workflow.inputs.loading import (
    Arguments,
    applicants_table,
    load,
    open_data,
    require_card,
    scoring_links,
)
from xlscore.workflow.results.edits import recorded, upset_formulas
from xlscore.workflow.results.scored_rows import ScoreCounts, scored_chunks


@dataclass(frozen=True)
class Written:
    result: Any
    path: Path | None
    notes: tuple[Note, ...] = ()
    """About the file, beyond the result's own."""


def run(
    name: str,
    data: Any,
    arguments: Arguments,
    output: FilePath | None = None,
    model: Model | FilePath | None = None,
    *,
    in_place: bool = False,
    write: bool = False,
    progress: Progress = silent,
) -> Written:
    """Runs a use case by its name. With ``write`` its sheets are saved even if no place is given for them."""
    model_path = _path(model)
    as_read = _checksum_if_updated(data, output, in_place)
    card = model if model is None or isinstance(model, Model) else load(model)
    if card and name == "score":
        arguments = dict(arguments)
        into, replace = arguments.pop("into", None), bool(arguments.pop("replace", False))
        if into or replace:
            progress("Scoring in the database")
            return _score_into(card, data, arguments, into, replace, bool(output or in_place))
        if not in_place and (target := _scores_file(data, arguments, output)):
            with watched_by(progress):
                return Written(_score_to_file(card, data, arguments, target, progress), target)
    use_case = partial(CASES[name].run, arguments=arguments, progress=progress, model=card)
    if name == "diff" and data is None:
        return _without_table(use_case, output, in_place, model_path, _path(arguments.get("replaces")))
    if CASES[name].is_document:
        return _write_document(data, use_case, output, arguments, model_path)
    if name == "import" and output and not in_place and Path(output).suffix.lower() == ".json":
        check_not_input(Path(output), _path(data), _path(arguments.get("data")))
        result = use_case(open_data(data, arguments))
        result.model.save(output)
        return Written(result, Path(output))
    if not (output or in_place or write):
        return Written(use_case(open_data(data, arguments)), None)
    return write_result(
        data,
        use_case,
        output,
        arguments,
        in_place=in_place,
        progress=progress,
        model_path=model_path,
        as_read=as_read,
    )


def write_result(
    data: Any,
    use_case: Callable[[Book], Result],
    output: FilePath | None,
    arguments: Arguments | None = None,
    *,
    in_place: bool = False,
    progress: Progress = silent,
    model_path: Path | None = None,
    as_read: bytes | None = None,
) -> Written:
    """Runs a use case and saves its sheets. What would stop the saving is raised before the work.

    ``as_read`` is the checksum of a workbook that is written in place, if a card has already been read from it.
    """
    from xlscore.batch.xlsx.workbook import check_target, obstacle, save_report, users_formulas

    arguments = arguments or {}
    as_read = as_read or _checksum_if_updated(data, output, in_place)
    book, source = open_data(data, arguments), _path(data)
    reason = obstacle(source) if source else "it is not a file"
    if is_url(data) and not (output or in_place):
        output = _beside(data, book, ".scored.xlsx")
    target = target_of(source, output, in_place, reason, model_path)
    if _replaces_another(target, source):
        check_not_input(target, model_path, *_other_tables(book if output else None, arguments))
    notes = _obstacle_notes(book, source, reason)
    host, host_book = (None, None) if reason else (source, book)
    check_target(host, target)
    result = use_case(book)
    progress(f"Writing {target.name}")
    report = recorded(result.report(Placement(host_book)), host_book)
    if host:
        notes += upset_formulas(book, report, users_formulas(host, own_sheets(book).values()))
    loses = ""
    if is_same_file(target, source):
        loses = lost_lines(book, report)
    elif _replaces_another(target, source):
        loses = lost_work(target, host_book, report)
    save_report(report, host, target, loses, as_read)
    return Written(result, target, tuple(notes))


def _without_table(
    use_case: Callable[[Any], Result], output: FilePath | None, in_place: bool, *inputs: Path | None
) -> Written:
    """For a use case that can do without a book. Its sheets go in a new workbook."""
    from xlscore.batch.xlsx.workbook import check_target, save_report

    if in_place:
        raise InputError(
            "in-place puts the sheets in the table's workbook, and no table is given. Name an output."
        )
    if not output:
        return Written(use_case(None), None)
    check_not_input(target := Path(output), *inputs)
    check_target(None, target)
    result = use_case(None)
    report = recorded(result.report(Placement(None)), None)
    save_report(
        report, None, target, lost_work(target, None, report) if _replaces_another(target, None) else ""
    )
    return Written(result, target)


def _checksum_if_updated(data: Any, output: FilePath | None, in_place: bool) -> bytes | None:
    """Taken before a workbook is read, so that a save that lands while we work is noticed."""
    source = _path(data)
    if source and (in_place or is_same_file(source, output)):
        with suppress(FileError):  # Reading it will fail too, and say why.
            return checksum(source)
    return None


def _replaces_another(target: Path, source: Path | None) -> bool:
    return os.path.exists(target) and not is_same_file(target, source)  # noqa: PTH110 - It never raises.


def _other_tables(book: Book | None, arguments: Arguments) -> list[Path | None]:
    """The files that the arguments name, or the book's Setup sheet."""
    given = {name: value for name, value in arguments.items() if value is not None}
    settings = (setup_in(book)[1] if book else {}) | given
    joined = resolve({"join": settings.get("join")}).join
    return [
        *(_path(settings.get(name)) for name in ("test", "rejects", "data", "replaces", "base", "history")),
        *map(_path, joined),
    ]


def _obstacle_notes(book: Book, source: Path | None, reason: str | None) -> list[Note]:
    """Only of a workbook would anyone expect that the sheets go in a copy of it."""
    if (
        not (reason and source)
        or source.suffix.lower() in (".csv", ".tsv", ".txt", ".gz")
        or isinstance(book, TypedBook)
    ):
        return []
    message = f"the results are in a new workbook with a copy of the table, because {reason}."
    return [Note(message, Place(source.name), "warning")]


def _write_document(
    data: Any,
    use_case: Callable[[Book], Any],
    output: FilePath | None,
    arguments: Arguments,
    model: Path | None,
) -> Written:
    from xlscore.batch.word import save_document

    book = open_data(data, arguments)
    target = Path(output) if output else _beside(data, book, ".docx")
    if target.suffix.lower() != ".docx":
        raise InputError("a document's name must end in .docx. Choose another.", Place(str(target)))
    check_not_input(target, _path(data), model)
    document = use_case(book)
    save_document(document, target)
    return Written(document, target)


def _score_into(
    model: Model, data: Any, arguments: Arguments, table: str | None, replace: bool, has_output: bool
) -> Written:
    from xlscore.engine.writing import write_table

    if not table:
        raise InputError(
            "the option replace is for the table that the option into names. Set both, or neither."
        )
    if resolve({"join": arguments.get("join")}).join:
        raise InputError("the option into scores one table. Write the join in the option query.")
    if has_output:
        raise InputError("both an output and the option into are asked for. Keep one of them.")
    book = open_data(data, arguments)
    decisions = write_table(require_card(model, "run in a database"), book, table, replace=replace)
    return Written(ScoreCounts(decisions), None, (Note(f"the scores are in the table {table}."),))


def _scores_file(data: Any, arguments: Arguments, output: FilePath | None) -> Path | None:
    """Where the scores go, unless to a workbook. Those of a table too large for one go to Parquet."""
    if output:
        return Path(output) if Path(output).suffix.lower() in (".csv", ".parquet") else None
    is_workbook = (source := _path(data)) and source.suffix.lower().startswith(".xls")
    if is_workbook or not is_large(book := open_data(data, arguments)):
        return None
    if source is None:
        raise InputError(
            "the table is too large for a workbook. Name a table for the scores with the option into, or a "
            ".parquet or .csv file as the output.",
            Place(book.name),
        )
    return _beside(data, book, ".scored.parquet")


def _score_to_file(
    model: Model, data: Any, arguments: Arguments, target: Path, progress: Progress
) -> ScoreCounts:
    """All but a workbook is read, scored and written a part at a time, so it may be of any length."""
    check_not_input(target, _path(data), *_other_tables(None, arguments))
    options, tally = resolve(arguments), ScoreCounts()
    tables: Iterable[Table]
    book = open_data(data, arguments)
    if isinstance(book, CsvBook | TypedBook):
        needed = [*model.columns, *model.optional_columns, model.record.identifier]
        tables = book.stream(options.decimal, None if options.join else needed)
        if options.join:
            tables = scoring_links(model, book, arguments).streamed(tables, tally.table_notes.setdefault)
    else:
        tables = [applicants_table(model, book, arguments)]

    def watched() -> Iterable[Table]:
        for table in tables:
            progress(f"Scoring row {tally.decisions.total() + len(table):,}")
            yield table

    chunks = scored_chunks(model, watched(), tally)
    header, first = next(chunks)
    write = (
        write_csv if target.suffix.lower() == ".csv" else resolve_name("xlscore.batch.parquet:write_parquet")
    )
    write(target, header, chain([first], (columns for _, columns in chunks)))
    return tally


def _beside(data: Any, book: Book, ending: str) -> Path:
    """A file beside the data's, or for a database one in this folder that is named after the table."""
    source = _path(data)
    return (
        source.with_name(source.stem + ending)
        if source
        else Path(re.sub(r"[^\w -]", "_", book.name) + ending)
    )


def _path(data: Any) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) and not is_url(data) else None
