"""Putting the add-in where Excel loads it, and taking it away. Each returns what to tell the user."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xlscore.errors import FileError, Place
from xlscore.excel.addin.build import build
from xlscore.excel.addin.machine import Machine, script_name, xlwings_file


def install(machine: Machine | None = None) -> str:
    machine = machine or Machine()
    with _changing(machine.addin):
        machine.addin.parent.mkdir(parents=True, exist_ok=True)
        build(machine.addin, machine, is_update=True)
    if machine.is_mac:
        with _changing(machine.script):
            machine.script.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(xlwings_file(script_name()), machine.script)
    return (
        f"Installed {machine.addin}, which runs {machine.interpreter}.\n"
        "Restart Excel, open a workbook, and press Self-test on the xlscore tab."
    )


def remove(machine: Machine | None = None) -> str:
    """On a Mac the AppleScript stays, since every xlwings add-in uses the same one."""
    addin = (machine or Machine()).addin
    if not addin.exists():
        return f"There is no add-in at {addin}."
    with _changing(addin):
        addin.unlink()
    return f"Removed {addin}. The xlscore tab goes when Excel is next started."


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(
            f"this cannot be changed ({error.strerror}). Close Excel, check that you may write to the folder, "
            "and try again.",
            Place(str(path)),
        ) from None
