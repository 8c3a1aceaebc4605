import dataclasses
import os
import sys
from importlib import metadata
from pathlib import Path

import pytest

from xlscore.errors import XlscoreError
from xlscore.excel.addin.build import read_settings
from xlscore.excel.addin.install import install, remove
from xlscore.excel.addin.machine import Machine

FOLDERS = {
    "win32": "Données d'appli/Microsoft/Excel/XLSTART",
    "darwin": "Library/Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel",
}


@pytest.fixture(params=FOLDERS)
def machine(request, tmp_path):
    home = tmp_path / "Zoë Łoś"
    environment = {**os.environ, "APPDATA": str(home / "Données d'appli")}
    return Machine(request.param, home, environment, home / "my <venv> & co" / "python")


def test_install_puts_the_addin_where_excel_loads_it(machine):
    addin = machine.home / FOLDERS[machine.platform] / "xlscore.xlam"
    assert str(addin) in install(machine)
    assert read_settings(addin)["INTERPRETER_WIN"] == str(machine.interpreter)
    scripts = machine.home.glob("Library/Application Scripts/com.microsoft.Excel/*")
    wanted = [f"xlwings-{metadata.version('xlwings')}.applescript"] if machine.is_mac else []
    assert [script.name for script in scripts] == wanted


def test_installing_again_replaces_it(machine):
    install(machine)
    install(dataclasses.replace(machine, interpreter=Path(sys.executable)))
    assert list(machine.addin.parent.iterdir()) == [machine.addin]
    assert read_settings(machine.addin)["INTERPRETER_WIN"] == sys.executable


def test_remove_takes_only_our_addin(machine):
    install(machine)
    other = machine.addin.with_name("PERSONAL.XLSB")
    other.touch()
    assert remove(machine).startswith("Removed")
    assert list(other.parent.iterdir()) == [other]
    assert remove(machine).startswith("There is no add-in")


def test_a_folder_that_cannot_be_made_is_a_plain_error(machine):
    machine.home.touch()
    with pytest.raises(XlscoreError, match="cannot be changed"):
        install(machine)


def test_a_system_without_excel_is_pointed_to_the_command_line():
    with pytest.raises(XlscoreError, match="xlscore fit"):
        install(Machine("linux"))
