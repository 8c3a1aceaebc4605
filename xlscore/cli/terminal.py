"""Flags from the options' declaration, and what the terminal shows."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from xlscore.errors import Note, notes_json, worst_first
from xlscore.options import OPTIONS
from xlscore.progress import Progress, silent

F = TypeVar("F", bound=Callable[..., Any])


class Command(click.Command):
    """Its help lists the options by topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics = {option.name: option.topic for option in OPTIONS}
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := isinstance(parameter, click.Option) and parameter.get_help_record(ctx):
                sections.setdefault(topics.get(parameter.name or "", "Options"), []).append(record)
        for topic, records in sections.items():
            with formatter.section(topic):
                formatter.write_dl(records, col_max=24)


class Commands(click.Group):
    """Its help lists the commands in the order of the work."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def option_flags(*only: str) -> Callable[[F], F]:
    """A flag for every option, or for those whose name or topic is given."""

    def decorate(command: F) -> F:
        for option in reversed(OPTIONS):
            if not only or option.name in only or option.topic in only:
                is_repeated = option.form != "single"
                metavar = "|".join(option.choices) if option.choices and not is_repeated else option.metavar
                default = f" Default: {option.default:g}." if option.default is not None else ""
                text = option.help + default + (" Repeatable." if is_repeated else "")
                command = click.option(option.flag, metavar=metavar, multiple=is_repeated, help=text)(command)
        return command

    return decorate


@contextmanager
def progress_line() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda message: status.update(Text(message))


def show(text: str, notes: Sequence[Note], path: Path | None) -> None:
    click.echo(text)
    # A note is said once, and a fit's text opens with that on the assumed costs.
    for note in worst_first(note for note in notes if str(note) not in text):
        click.echo(f"{'Warning' if note.level == 'warning' else 'Note'}: {note}")
    if path:
        click.echo(f"Written to {path}")


def show_json(data: dict[str, Any], notes: Sequence[Note], path: Path | None) -> None:
    click.echo(json.dumps(data | notes_json(notes) | {"output": path and str(path)}, indent=2))
