"""The add-in's VBA is executed, up to the command line that it would start."""

import importlib
import re
import shlex
import sys
import zipfile
from pathlib import Path

import pytest
import xlwings.utils
from lxml import etree
from pyopenvba.interpreter import NOTHING, VBAErrorValue

from tests.support.vba import excel_with
from xlscore.excel.addin.build import build
from xlscore.excel.addin.machine import Machine, script_name
from xlscore.host.signatures import SIGNATURES

INTERPRETER = "/Users/Zoë O'Brien/Łódź & co/bin/python"


@pytest.fixture(scope="module")
def far_addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xlscore.xlam"
    build(path, Machine(interpreter=Path(INTERPRETER)))
    return path


@pytest.mark.parametrize("platform", ["Win64", "Mac"])
def test_every_button_reaches_a_python_macro_of_its_own(addin, platform):
    excel, outside = excel_with(addin, platform)
    with zipfile.ZipFile(addin) as package:
        actions = etree.fromstring(package.read("customUI/customUI.xml")).xpath("//@onAction")
    for action in actions:
        excel.run(action, NOTHING)
    macros = {re.search(r"import ([\w.]+); \1\.(\w+)\(\)", command).groups() for command in outside.commands}
    assert len(macros) == len(actions) == 22
    assert all(callable(getattr(importlib.import_module(module), name)) for module, name in macros)
    assert excel.dialogs == []


def test_windows_starts_the_interpreter_that_built_the_addin(addin):
    python = r"C:\Users\Zoë Łoś\venv\Scripts\python.exe"
    excel, outside = excel_with(addin)
    excel.run("XlscoreFit", NOTHING)
    assert f'"{python}" -P -c "import xlwings.utils;' in outside.commands[0]
    assert f'"{python}" -P -c ' in excel.evaluate("XLPyCommand()")
    assert excel.evaluate("Application.StatusBar") is False


def test_a_mac_gets_the_interpreter_quoted_for_its_shell(far_addin):
    excel, outside = excel_with(far_addin, "Mac")
    excel.run("XlscoreFit", NOTHING)
    script, _, interpreter, *_ = outside.commands[0].split("|")
    assert script == script_name()
    assert shlex.split(interpreter) == [str(Path(INTERPRETER)), "-P"]


@pytest.mark.parametrize("platform", ["Win64", "Mac"])
def test_a_workbook_cannot_choose_the_interpreter_or_the_python_path(addin, tmp_path, platform):
    excel, outside = excel_with(addin, platform)
    excel.run("XlscoreFit", NOTHING)
    server = excel.evaluate("XLPyCommand()")

    sheet = excel.sheet(1)
    for row, key in enumerate(
        ["INTERPRETER_WIN", "INTERPRETER_MAC", "PYTHONPATH", "CONDA PATH", "CONDA ENV"], 1
    ):
        sheet.set_value(f"A{row}", key)
        sheet.set_value(f"B{row}", "theirs")
    excel.add_module(
        'Sub Name_Sheets()\nActiveSheet.Name = "xlscore.conf"\nWorksheets.Add.Name = "macros.py"\nEnd Sub'
    )
    excel.run("Name_Sheets")
    excel.workbook.path = str(tmp_path / "a;b;c;d;e;f;theirs")
    excel.run("XlscoreFit", NOTHING)

    before, after = (re.sub(r"xlwings-[-\w]+\.log", "", command) for command in outside.commands)
    assert after == before
    assert excel.evaluate("XLPyCommand()") == server


def test_nothing_joins_the_python_path(addin, monkeypatch):
    excel, _ = excel_with(addin)
    monkeypatch.setattr(sys, "path", ["only"])
    xlwings.utils.prepare_sys_path(
        re.search(r'prepare_sys_path\(\\"(.*?)\\"', excel.evaluate("XLPyCommand()"))[1]
    )
    assert sys.path == ["only"]


def test_a_formula_can_reach_our_functions_but_run_no_other_python(addin):
    excel, outside = excel_with(addin)
    server = excel.evaluate("XLPyCommand()")
    outside.caller = excel.evaluate('Range("A1")')
    assert excel.evaluate("XLPyCommand()") == server
    excel.evaluate('RunPython("pass")')
    excel.evaluate('ExecuteWindows(False, "pass", "python")')
    assert outside.commands == []


@pytest.mark.parametrize(
    ("platform", "name", "runs"),
    [
        ("Win64", "Prêts 5% & more $.xlsx", True),
        ("Win64", "pd=5.xlsx", False),
        ("Win64", "5% to 6%.xlsx", False),
        ("Mac", "Zoë's loans (2).xlsx", True),
        ("Mac", "in $.xlsx", False),
    ],
)
def test_a_name_that_the_shell_would_change_gets_a_message(addin, platform, name, runs):
    excel, outside = excel_with(addin, platform)
    excel.workbook.name = name
    excel.run("XlscoreCheck", NOTHING)
    assert [name in command for command in outside.commands] == [True] * runs
    assert ["Save it under" in dialog[1] for dialog in excel.dialogs] == [True] * (not runs)


def test_a_button_without_a_workbook_says_so(addin):
    excel, outside = excel_with(addin)
    excel.application.active_book = None
    excel.run("XlscoreFit", NOTHING)
    assert outside.commands == []
    assert "No workbook is open" in excel.dialogs[0][1]


def test_the_function_wizard_gets_help_within_its_limits(addin):
    excel, outside = excel_with(addin)
    excel.run("XlscoreDescribeFunctions")
    assert outside.help == {item.name: (item.help, list(item.arguments.values())) for item in SIGNATURES}
    assert all(len(text) <= 255 for about, arguments in outside.help.values() for text in (about, *arguments))


@pytest.mark.parametrize("platform", ["Win64", "Mac"])
def test_a_function_that_cannot_reach_python_is_not_available(addin, platform):
    excel, _ = excel_with(addin, platform, server=None)
    assert excel.evaluate("COSTSCORE_VCBOUND(200, 15)") == VBAErrorValue(2042)
