"""The commands."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from xlscore.cli.addin import addin
from xlscore.cli.terminal import option_flags, progress_line, show, show_json
from xlscore.errors import Note, XlscoreError
from xlscore.progress import Progress
from xlscore.version import __version__

_FILE = click.Path(path_type=Path, readable=False)
_table = click.argument("table", type=_FILE)
_model = click.argument("model", type=_FILE)
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_in_place = click.option("--in-place", is_flag=True, help="Put the result sheets in TABLE itself.")


def _output(help: str) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=_FILE, metavar="FILE", help=help)


_workbook = _output("The workbook to write. Default: NAME.scored.xlsx beside TABLE.")
_optional_workbook = _output("Also write a copy of the workbook, with a sheet of the result.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="xlscore")
def xlscore() -> None:
    """Learn a credit scorecard from a table of past loans, and write it back into Excel."""


xlscore.add_command(addin)


@xlscore.command()
@_table
@_workbook
@_in_place
@click.option("--model", "model_path", type=_FILE, metavar="CARD.json", help="Also save the card as JSON.")
@_json
@option_flags()
def fit(
    table: Path, output: Path | None, in_place: bool, model_path: Path | None, as_json: bool, **options: Any
) -> None:
    """Learn a card from TABLE, and write the result sheets."""
    from xlscore.batch.destination import check_text_output
    from xlscore.workflow import fit

    if model_path:
        check_text_output(model_path, table, output, options["test"])
    result, notes, path = _run(
        table,
        lambda book, progress: fit.fit(book, options, progress),
        output,
        in_place,
        always_write=True,
        test=options["test"],
    )
    if model_path:
        result.model.save(model_path)
    _print(result, notes, path, as_json)


@xlscore.command()
@_model
@_table
@_output("A workbook or a .csv file. Default: NAME.scored.xlsx beside TABLE.")
@_in_place
@option_flags("sheet", "decimal")
def score(model: Path, table: Path, output: Path | None, in_place: bool, **options: Any) -> None:
    """Score the applicants in TABLE. MODEL is a .json file, or a workbook with a card."""
    from xlscore.batch.jobs import write_scores
    from xlscore.workflow.loading import load

    card = load(model)
    with progress_line() as progress:
        written = write_scores(
            card, table, options, output, in_place=in_place, progress=progress, model_path=model
        )
    show(written.result.message, [*written.result.notes, *written.notes], written.path)


@xlscore.command()
@_table
@_workbook
@_in_place
@_json
@option_flags()
def compare(table: Path, output: Path | None, in_place: bool, as_json: bool, **options: Any) -> None:
    """Try every method on the same folds of TABLE."""
    from xlscore.workflow.compare import compare

    _print(
        *_run(
            table,
            lambda book, progress: compare(book, options, progress),
            output,
            in_place,
            always_write=True,
            test=options["test"],
        ),
        as_json,
    )


@xlscore.command()
@_table
@_optional_workbook
@_json
@option_flags()
def check(table: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Show how TABLE is read, and what looks wrong."""
    from xlscore.workflow.setup import check

    result, notes, path = _run(table, lambda book, _: check(book, options), output, in_place=False)
    _print(result, notes, path, as_json)
    if result.findings.error:
        raise result.findings.error


@xlscore.command()
@_table
@_workbook
@_in_place
@option_flags()
def setup(table: Path, output: Path | None, in_place: bool, **options: Any) -> None:
    """Write a Setup sheet for TABLE, to fill in before a fit."""
    from xlscore.workflow.setup import set_up

    result, notes, path = _run(
        table, lambda book, _: set_up(book, options), output, in_place, always_write=True
    )
    show(result.message, notes, path)
    click.echo(f'Then run: xlscore fit "{path}" --in-place')


@xlscore.command()
@_model
@_table
@_optional_workbook
@_in_place
@_json
@option_flags("Table", "Outcome", "Costs", "date", "group", "bootstrap", "confidence")
def validate(
    model: Path, table: Path, output: Path | None, in_place: bool, as_json: bool, **options: Any
) -> None:
    """Test a card, with its edits by hand, on its training table or on a later one."""
    from xlscore.workflow.loading import load
    from xlscore.workflow.validate import validate

    card = load(model)
    _print(
        *_run(table, lambda book, progress: validate(card, book, options, progress), output, in_place, model),
        as_json,
    )


@xlscore.command()
@_model
@_table
@_optional_workbook
@_in_place
@_json
@option_flags("Table", "Outcome", "Costs")
def monitor(
    model: Path, table: Path, output: Path | None, in_place: bool, as_json: bool, **options: Any
) -> None:
    """Measure the drift of TABLE against the card's training population."""
    from xlscore.workflow.loading import load
    from xlscore.workflow.monitor import monitor

    card = load(model)
    _print(*_run(table, lambda book, _: monitor(card, book, options), output, in_place, model), as_json)


@xlscore.command()
@_model
@click.option("--to", required=True, metavar="sql|pmml", help="What to write.")
@click.option(
    "--dialect", default="sqlite", show_default=True, help="sqlite, duckdb, postgres, sqlserver or spark."
)
@click.option("--table", default="applicants", show_default=True, help="The table that the SQL reads.")
@_output("The file to write. Default: standard output.")
def export(model: Path, to: str, dialect: str, table: str, output: Path | None) -> None:
    """Write a card as one SQL SELECT, or as a PMML Scorecard."""
    from xlscore.batch.destination import check_text_output
    from xlscore.saving import atomic_write
    from xlscore.workflow.export import export
    from xlscore.workflow.loading import load

    content = export(load(model), to.lower(), dialect.lower(), table).encode()
    if output is None:
        click.echo(content, nl=False)
        return
    check_text_output(output, model)
    with atomic_write(output) as file:
        file.write(content)


def _run(
    table: Path,
    use_case: Callable[[Any, Progress], Any],
    output: Path | None,
    in_place: bool,
    model: Path | None = None,
    *,
    always_write: bool = False,
    test: str | None = None,
) -> tuple[Any, list[Note], Path | None]:
    """The result, all notes, and the workbook if one was written."""
    from xlscore.batch.jobs import write_result
    from xlscore.table.sources.opening import open_book

    with progress_line() as progress:
        if not (output or in_place or always_write):
            result = use_case(open_book(table), progress)
            return result, list(result.notes), None
        written = write_result(
            table,
            lambda book: use_case(book, progress),
            output,
            in_place=in_place,
            progress=progress,
            model_path=model,
            test=test,
        )
    return written.result, [*written.result.notes, *written.notes], written.path


def _print(result: Any, notes: list[Note], path: Path | None, as_json: bool) -> None:
    if as_json:
        show_json(result.to_json(), notes, path)
    else:
        show(str(result), notes, path)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, or with 2 and one message for a problem with the input."""
    # The matrices are small, so BLAS's threads only cost time; and loading modules makes no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor need the last collection visit them.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows console or pipe may lack a character of the user's.
            stream.reconfigure(errors="backslashreplace")
    try:
        xlscore.main(arguments, prog_name="xlscore")
    except XlscoreError as error:
        click.echo(str(error), err=True)
        sys.exit(2)
    except MemoryError:
        click.echo(
            "The table does not fit in memory. Learn from a sample of its rows, or leave columns out.",
            err=True,
        )
        sys.exit(2)
