"""``xlscore addin``."""

import sys
from pathlib import Path

import click


@click.group()
def addin() -> None:
    """Build, install, remove or diagnose the Excel add-in."""


@addin.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), default="xlscore.xlam", show_default=True)
def build(output: Path) -> None:
    """Write the add-in, set up for this Python."""
    from xlscore.excel.addin.build import build

    build(output)
    click.echo(f"Written to {output}")


@addin.command()
def install() -> None:
    """Put the add-in where Excel loads it from, on Windows or macOS."""
    from xlscore.excel.addin.install import install

    click.echo(install())


@addin.command()
def remove() -> None:
    """Take the add-in out of Excel."""
    from xlscore.excel.addin.install import remove

    click.echo(remove())


@addin.command()
def doctor() -> None:
    """Look for the usual reasons why the add-in fails. Exits with 1 if it finds one."""
    from xlscore.excel.addin.doctor import diagnose

    findings = diagnose()
    for finding in findings:
        click.echo(str(finding))
    sys.exit(any(finding.state == "problem" for finding in findings))
