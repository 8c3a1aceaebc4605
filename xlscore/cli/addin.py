"""``xlscore addin``."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from xlscore.cli.terminal import progress_line
from xlscore.errors import InputError

_FILE = click.Path(path_type=Path)
_libreoffice = click.option("--libreoffice", is_flag=True, help="For LibreOffice Calc, and not Excel.")


@click.group()
def addin() -> None:
    """Manage the add-in for Excel or LibreOffice Calc."""


@addin.command()
@click.option("-o", "--output", type=_FILE, default="xlscore.xlam", show_default=True)
def build(output: Path) -> None:
    """Write Excel's add-in, set up for this Python."""
    from xlscore.excel.addin.build import build

    build(output)
    click.echo(f"Written to {output}")


@addin.command()
@click.option("-o", "--output", type=_FILE, default="xlscore-windows.zip", show_default=True)
@click.option(
    "--python",
    type=_FILE,
    help="The folder of a Python for Windows. Default: on Windows this one; elsewhere conda-forge's, by micromamba.",
)
def bundle(output: Path, python: Path | None) -> None:
    """Write one zip with Python and xlscore, for a Windows computer that has neither."""
    from xlscore.excel.addin.bundle import bundle

    with progress_line() as progress:
        bundle(output, python, progress)
    click.echo(f"Written to {output}")


@addin.command()
@_libreoffice
def install(libreoffice: bool) -> None:
    """Put the add-in where Excel or Calc loads it from."""
    if not (libreoffice or _has_excel()):
        raise InputError(
            "Excel runs only on Windows and macOS. For Calc, run: xlscore addin install --libreoffice"
        )
    click.echo(_call("install", "install", libreoffice))


@addin.command()
@_libreoffice
def remove(libreoffice: bool) -> None:
    """Take the add-in out of Excel or Calc."""
    click.echo(_call("install", "remove", libreoffice))


@addin.command()
@_libreoffice
def doctor(libreoffice: bool) -> None:
    """Look for the usual reasons why the add-in fails. Exits with 1 if it finds one."""
    findings = _call("doctor", "diagnose", libreoffice)
    for finding in findings:
        click.echo(str(finding))
    sys.exit(any(finding.state == "problem" for finding in findings))


def _has_excel() -> bool:
    return sys.platform in ("win32", "darwin")


def _call(excel_module: str, function: str, libreoffice: bool) -> Any:
    module = f"excel.addin.{excel_module}" if _has_excel() and not libreoffice else "calc.install"
    return resolve_name(f"xlscore.{module}:{function}")()
