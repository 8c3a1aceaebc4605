import dataclasses
import os
import sys
import zipfile
from importlib import metadata

import pytest

from xlscore.excel.addin.doctor import diagnose
from xlscore.excel.addin.install import install
from xlscore.excel.addin.machine import Machine

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the interpreter here is a shell script")

VERSION = metadata.version("xlwings")
EXCEL = r"C:\Program Files\Microsoft Office\root\Office16\EXCEL.EXE"


def healthy(folder, platform, python="exit 0", **registry):
    """A machine with the add-in installed, whose interpreter is the given shell command."""
    interpreter = folder / "venv" / "Scripts" / "python"
    interpreter.parent.mkdir(parents=True)
    interpreter.write_text(f"#!/bin/sh\n{python}\n", encoding="utf-8")
    interpreter.chmod(0o755)
    for bits in (32, 64):
        (folder / "venv" / f"xlwings{bits}-{VERSION}.dll").touch()
    values = {"excel": EXCEL, **registry}
    machine = Machine(platform, folder, {}, interpreter, lambda key, name: values.get(name or "excel"))
    install(machine)
    return machine


def problems(machine):
    return {item.subject: item.text for item in diagnose(machine) if item.state == "problem"}


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_a_fresh_installation_has_no_problem(tmp_path, platform):
    assert problems(healthy(tmp_path, platform)) == {}


def test_this_python_can_import_the_macros(tmp_path):
    states = {item.subject: item.state for item in diagnose(Machine("darwin", tmp_path, os.environ))}
    assert (states["Python"], states["Add-in"], states["AppleScript"]) == ("ok", "problem", "problem")


def test_an_upgraded_xlwings_is_named_as_the_cause_of_error_53(tmp_path):
    machine = healthy(tmp_path, "win32")
    with zipfile.ZipFile(machine.addin) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    with zipfile.ZipFile(machine.addin, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content.replace(VERSION.encode(), b"0.30.0"))
    assert "error 53" in problems(machine)["xlwings"]


def test_a_damaged_addin_and_a_missing_dll_are_found(tmp_path):
    machine = healthy(tmp_path, "win32")
    machine.addin.write_bytes(b"half a file")
    (tmp_path / "venv" / f"xlwings64-{VERSION}.dll").unlink()
    found = problems(machine)
    assert found.keys() == {"Add-in", "DLL"}
    assert "damaged" in found["Add-in"]


def test_an_interpreter_that_has_moved_is_found(tmp_path):
    machine = dataclasses.replace(healthy(tmp_path, "darwin"), interpreter=tmp_path / "elsewhere")
    assert problems(machine).keys() == {"Interpreter", "Python", "appscript"}


def test_a_broken_pywin32_is_quoted_with_its_remedy(tmp_path):
    python = 'case "$*" in *pythoncom*) echo "ImportError: DLL load failed" >&2; exit 1;; esac'
    assert problems(healthy(tmp_path, "win32", python)) == {
        "pywin32": "ImportError: DLL load failed. Run: pip install --force-reinstall pywin32"
    }


@pytest.mark.parametrize(
    ("registry", "subject", "cause"),
    [
        ({"excel": None}, "Excel", "No desktop Excel"),
        ({"excel": r"C:\Program Files\WindowsApps\Office\EXCEL.exe"}, "Excel", "Store"),
        ({"RequireAddinSig": 1}, "Policy", "signed"),
        ({"DisableCMD": 2}, "Policy", "command prompt"),
        ({"d4f940ab-401b-4efc-aadc-ad5f3c50688a": "1"}, "Policy", "Defender"),
    ],
)
def test_editions_and_policies_that_stop_the_addin_are_found(tmp_path, registry, subject, cause):
    [(found, text)] = problems(healthy(tmp_path, "win32", **registry)).items()
    assert found == subject
    assert cause in text


def test_a_python_in_onedrive_draws_a_note(tmp_path):
    findings = diagnose(healthy(tmp_path / "OneDrive - Bank", "win32"))
    assert [item.state for item in findings if item.subject == "OneDrive"] == ["note"]


def test_a_system_without_excel_is_one_finding():
    assert list(problems(Machine("linux"))) == ["System"]
