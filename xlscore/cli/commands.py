"""The commands."""

import atexit
import codecs
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from xlscore.cli.addin import addin
from xlscore.cli.terminal import Command, Commands, option_flags, progress_line, show, show_json
from xlscore.errors import XlscoreError, masked
from xlscore.saving import atomic_write, copies_kept
from xlscore.version import __version__
from xlscore.workflow.cases import CASES, UseCase
from xlscore.workflow.example import EXAMPLES, example_path

_FILE = click.Path(path_type=Path, readable=False)
_MODEL_IS = " MODEL is a .json file, or a workbook with a card."
_MODELS_ARE = " OLD and NEW are .json files, or workbooks with a card."
_model = click.argument("model", type=_FILE)
_OUTPUTS = {
    "score": "workbook, .csv or .parquet file",
    "import": "workbook or .json file",
    "report": "Word file",
}
_in_place = click.option("--in-place", is_flag=True, help="Put the result sheets in TABLE itself.")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def _output(help: str) -> Callable[[Any], Any]:
    return click.option("-o", "--output", type=_FILE, metavar="FILE", help=help)


@contextmanager
def _without_passwords() -> Iterator[None]:
    """Click repeats the arguments that it cannot place."""
    try:
        yield
    except click.UsageError as error:
        vars(error)["message"] = masked(error.message)
        raise


class _Discreet(Commands):
    def invoke(self, ctx: click.Context) -> Any:
        with _without_passwords():
            return super().invoke(ctx)


@click.group(
    cls=_Discreet, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120}
)
@click.version_option(__version__, prog_name="xlscore")
def xlscore() -> None:
    """Learn a credit scorecard from a table of past loans, and write it back into Excel."""


def _arguments(case: UseCase) -> list[Callable[[Any], Any]]:
    if case.name == "diff":
        return [
            click.argument("replaces", type=_FILE, metavar="OLD"),
            click.argument("model", type=_FILE, metavar="NEW"),
            click.argument("source", metavar="[TABLE]", required=False),
        ]
    table = click.argument("source", metavar="CARD_TABLE" if case.name == "import" else "TABLE")
    return [_model, table] if case.needs_model else [table]


def _add_command(case: UseCase, name: str, *more: Callable[[Any], Any]) -> None:
    """``more`` are flags beyond those that every use case has."""

    def command(
        source: str,
        output: Path | None,
        in_place: bool = False,
        model: Path | None = None,
        card_path: Path | None = None,
        as_json: bool = False,
        **options: Any,
    ) -> None:
        from xlscore.batch.destination import check_text_output
        from xlscore.batch.jobs import run

        gc.freeze()  # No collection need visit what has been loaded.
        if card_path:
            check_text_output(card_path, source, output, model, options.get("test"))
        with copies_kept() as copies, progress_line() as progress:
            done = run(
                case.name,
                source,
                options,
                output,
                model,
                in_place=in_place,
                write=case.always_writes,
                progress=progress,
            )
            if card_path:
                done.result.model.save(card_path)
        notes = [*done.result.notes, *done.notes, *copies]
        if as_json:
            show_json(done.result.to_json(), notes, done.path)
        else:
            show(done.result.message if name in ("setup", "score") else str(done.result), notes, done.path)
        if (name == "setup" and done.result.table is not None) or (
            name == "screen" and not (as_json or getattr(done.result, "is_large", False))
        ):
            click.echo(f'Edit its yellow cells, and then run: xlscore fit "{done.path}" --in-place')
        if name == "check" and done.result.findings.error:
            raise done.result.findings.error

    kind = _OUTPUTS.get(name, "workbook")
    default = (
        "none"
        if not case.always_writes
        else f"NAME.{'docx' if case.is_document else 'scored.xlsx'} beside TABLE"
    )
    decorators: list[Callable[[Any], Any]] = [
        xlscore.command(
            name,
            Command,
            help=case.help + (_MODELS_ARE if name == "diff" else _MODEL_IS * case.needs_model),
            short_help=case.help,
        ),
        *_arguments(case),
        _output(f"The {kind} to write. Default: {default}."),
        *([] if case.is_document else [_in_place]),
        *more,
        option_flags(*case.options),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)


_save_card = click.option(
    "--model", "card_path", type=_FILE, metavar="CARD.json", help="Also save the card as JSON."
)
_cutoff = click.option(
    "--cutoff", type=float, metavar="POINTS", help="Accept above this. Default: the row Cut-off."
)
_pinned_cutoff = click.option(
    "--cutoff",
    type=float,
    metavar="POINTS",
    help="Accept above this. Default: the cheapest, unless it was set by hand.",
)
_data = click.option(
    "--data", metavar="TABLE", help="Past loans, which give the card its PD and monitoring baseline."
)
_into = click.option("--into", metavar="NAME", help="Write the scores as a new table in TABLE's database.")
_replace = click.option("--replace", is_flag=True, help="Replace that table if it exists.")
_FLAGS = {
    "fit": [_save_card, _json],
    "import": [_cutoff, _data, _save_card, _json],
    "recalibrate": [_pinned_cutoff, _save_card, _json],
    "set_up": [],
    "score": [_into, _replace],
}
for _case in CASES.values():
    if _case.name != "export":
        _add_command(_case, _case.name.replace("_", ""), *_FLAGS.get(_case.name, [_json]))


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
    from xlscore.workflow.export import export
    from xlscore.workflow.inputs.loading import load

    content = export(load(model), to.lower(), dialect.lower(), table).encode()
    if output is None:
        click.echo(content, nl=False)
        return
    check_text_output(output, model)
    with atomic_write(output) as file:
        if (to.lower(), dialect.lower()) == ("sql", "sqlserver"):
            file.write(
                codecs.BOM_UTF8
            )  # Without it, SQL Server's tools read the file in the system's code page.
        file.write(content)


@xlscore.command()
@click.argument("name", type=click.Choice(EXAMPLES), default=EXAMPLES[0])
@_output("The workbook to write. Default: NAME.xlsx in this folder.")
def example(name: str, output: Path | None) -> None:
    """Write an example workbook to try the commands on."""
    with atomic_write(output := output or Path(f"{name}.xlsx")) as file:
        file.write(example_path(name).read_bytes())
    click.echo(f"Written to {output}")


xlscore.add_command(addin)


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
        with copies_kept() as copies:
            try:
                xlscore.main(arguments, prog_name="xlscore")
            finally:
                for note in copies:
                    click.echo(f"Warning: {note}")
    except XlscoreError as error:
        click.echo(str(error), err=True)
        sys.exit(2)
    except MemoryError:
        click.echo(
            "The table does not fit in memory. Learn from a sample of its rows, or leave columns out.",
            err=True,
        )
        sys.exit(2)
