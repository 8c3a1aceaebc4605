"""The add-in on Windows' own registry, folders, DLL and COM. These change the registry, so only under Wine."""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from pyopenvba.interpreter import NOTHING, VBAErrorValue

import xlscore
from tests.support.com_server import start_server
from tests.support.small_loans import small_loans
from tests.support.vba import excel_with, put
from xlscore.excel.addin.doctor import diagnose
from xlscore.excel.addin.install import install
from xlscore.excel.addin.machine import Machine

if sys.platform != "win32" or "XLSCORE_WINE" not in os.environ:
    pytest.skip("test_wine.py runs these in Windows Python", allow_module_level=True)

import winreg

pytestmark = pytest.mark.windows

VERSION = metadata.version("xlwings")
EXCEL = r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
OFFICE = r"HKEY_CURRENT_USER\Software\Policies\Microsoft\Office\16.0"
DEFENDER = r"HKEY_LOCAL_MACHINE\SOFTWARE\Policies\Microsoft\Windows Defender\Windows Defender Exploit Guard"


@pytest.fixture
def register():
    """Sets values in the registry, for one test."""
    written = set()

    def write(key, name, value):
        root, _, path = key.partition("\\")
        with winreg.CreateKey(getattr(winreg, root), path) as opened:
            winreg.SetValueEx(
                opened, name, 0, winreg.REG_SZ if isinstance(value, str) else winreg.REG_DWORD, value
            )
        written.add((getattr(winreg, root), path))

    write(EXCEL, "", r"C:\Program Files\Microsoft Office\root\Office16\EXCEL.EXE")
    yield write
    for root, path in written:
        winreg.DeleteKey(root, path)


@pytest.fixture(autouse=True)
def roaming(tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(tmp_path / "Zoë Łoś" / "Roaming"))


def problems(machine=None):
    return {item.subject: item.text for item in diagnose(machine) if item.state == "problem"}


def test_install_doctor_and_remove(run, register):
    addin = Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", "xlscore.xlam")
    run("addin", "install")
    run("addin", "install")
    assert list(addin.parent.iterdir()) == [addin]
    assert "EXCEL.EXE" in run("addin", "doctor")
    with addin.open("rb"):
        assert "Close" in run("addin", "install", status=2)
        assert "Close Excel" in run("addin", "remove", status=2)
    run("addin", "remove")
    assert not addin.exists()
    assert "is missing" in problems()["Add-in"]


def test_doctor_finds_the_store_edition_policies_and_an_upgraded_xlwings(register):
    install()
    addin = Machine().addin
    with zipfile.ZipFile(addin) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    with zipfile.ZipFile(addin, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content.replace(VERSION.encode(), b"0.30.0"))
    register(EXCEL, "", r"C:\Program Files\WindowsApps\Office\EXCEL.exe")
    register(rf"{OFFICE}\Excel\Security", "RequireAddinSig", 1)
    register(r"HKEY_CURRENT_USER\Software\Policies\Microsoft\Windows\System", "DisableCMD", 2)
    register(rf"{DEFENDER}\ASR\Rules", "d4f940ab-401b-4efc-aadc-ad5f3c50688a", "1")
    found = problems()
    assert found.keys() == {"xlwings", "Excel", "Policy"}
    assert "error 53" in found["xlwings"]
    assert "Store" in found["Excel"]
    assert all(cause in found["Policy"] for cause in ("signed", "command prompt", "Defender"))


def virtual_environment(folder):
    """One that sees this Python's packages, with xlwings' DLLs where pip puts them."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder], check=True
    )
    for library in Path(sys.executable).parent.glob("xlwings*.dll"):
        shutil.copy(library, folder)
    return Machine(interpreter=folder / "Scripts" / "python.exe")


def test_doctor_finds_a_missing_dll_a_broken_pywin32_and_no_excel(tmp_path):
    machine = virtual_environment(tmp_path / "venv")
    install(machine)
    (tmp_path / "venv" / f"xlwings64-{VERSION}.dll").unlink()
    (tmp_path / "venv/Lib/site-packages/pythoncom.py").write_text(
        "raise ImportError('DLL load failed')", encoding="ascii"
    )
    found = problems(machine)
    assert {"DLL", "pywin32", "Excel"} <= found.keys()
    assert found["pywin32"] == "ImportError: DLL load failed. Run: pip install --force-reinstall pywin32"


def test_all_five_functions_come_through_the_real_server_from_a_folder_outside_the_code_page(tmp_path):
    machine = virtual_environment(tmp_path / "Łódź 信用")
    install(machine)
    excel, outside = excel_with(machine.addin)
    outside.server = start_server(excel.evaluate("XLPyCommand()"))

    _, *rows = loans = small_loans()
    card = xlscore.fit(loans, cost="Stake")
    scores = card.score(loans).tolist()
    put(excel, "A1", loans)
    put(excel, "H1", [["cost", "Stake"]])
    # Only Excel can make a range for COM, so these are the ranges' values.
    table, outcomes, costs = (f'Range("{cells}").Value' for cells in ("A1:F81", "F2:F81", "E2:E81"))
    fit = f'COSTSCORE_FIT({table}, , Range("H1:I1").Value)'
    scored = f"COSTSCORE({table}, {fit})"

    def risk(cutoff):
        wrong = [
            row[4] for score, row in zip(scores, rows, strict=True) if (score > cutoff) == (row[5] == "bad")
        ]
        return sum(wrong) / len(rows)

    assert {row[0]: row[2] for row in excel.evaluate(fit)}["Cut-off"] == card.cutoff
    assert excel.evaluate(scored) == [[score] for score in scores]
    best = excel.evaluate(f"COSTSCORE_CUTOFF({scored}, {outcomes}, {costs})")
    assert risk(best) == min(map(risk, [-1e9, *scores]))
    assert excel.evaluate(f"COSTSCORE_RISK({scored}, {outcomes}, {best}, {costs})") == pytest.approx(
        risk(best)
    )
    # Twice the bound that Falkowski and Clausen publish for 200 rows and 14 characteristics.
    assert excel.evaluate("COSTSCORE_VCBOUND(200, 15)") == pytest.approx(2 * 0.679, abs=1e-3)
    assert excel.evaluate("COSTSCORE_VCBOUND(0, 15)") == VBAErrorValue(2015)


def test_a_buttons_command_starts_python_and_gets_as_far_as_looking_for_excel(tmp_path):
    install()
    excel, outside = excel_with(Machine().addin)
    excel.run("XlscoreFit", NOTHING)
    (tmp_path / "Temp").mkdir()
    subprocess.run(outside.commands[0].replace('"Temp\\', f'"{tmp_path}\\Temp\\'), timeout=120)
    [log] = (tmp_path / "Temp").iterdir()
    assert "xlwings.Book.caller()" in log.read_text(encoding="mbcs")
