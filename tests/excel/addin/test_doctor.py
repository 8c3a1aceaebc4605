"""On a Mac's folders. Windows has its own tests, in tests/windows."""

import dataclasses
import os
import sys

import pytest

from xlscore.excel.addin.doctor import diagnose
from xlscore.excel.addin.install import install
from xlscore.excel.addin.machine import Machine

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")]


def healthy(folder, python="exit 0"):
    """A Mac with the add-in installed, whose interpreter is the given shell command."""
    interpreter = folder / "venv" / "bin" / "python"
    interpreter.parent.mkdir(parents=True)
    interpreter.write_text(f"#!/bin/sh\n{python}\n", encoding="utf-8")
    interpreter.chmod(0o755)
    machine = Machine("darwin", folder, {}, interpreter)
    install(machine)
    return machine


def problems(machine):
    return {item.subject: item.text for item in diagnose(machine) if item.state == "problem"}


def test_a_fresh_installation_has_no_problem(tmp_path):
    assert problems(healthy(tmp_path)) == {}


def test_this_python_can_import_the_macros(tmp_path):
    states = {item.subject: item.state for item in diagnose(Machine("darwin", tmp_path, os.environ))}
    assert (states["Python"], states["Add-in"], states["AppleScript"]) == ("ok", "problem", "problem")


def test_a_damaged_addin_is_found(tmp_path):
    machine = healthy(tmp_path)
    machine.addin.write_bytes(b"half a file")
    assert "damaged" in problems(machine)["Add-in"]


def test_an_interpreter_that_has_moved_is_found(tmp_path):
    machine = dataclasses.replace(healthy(tmp_path), interpreter=tmp_path / "elsewhere")
    assert problems(machine).keys() == {"Interpreter", "Python", "appscript"}


def test_a_python_in_onedrive_draws_a_note(tmp_path):
    findings = diagnose(healthy(tmp_path / "OneDrive - Bank"))
    assert [item.state for item in findings if item.subject == "OneDrive"] == ["note"]


def test_a_system_without_excel_is_one_finding():
    assert list(problems(Machine("linux"))) == ["System"]
