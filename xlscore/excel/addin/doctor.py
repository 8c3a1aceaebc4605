"""Checks for the usual reasons why an xlwings add-in fails, each with its remedy."""

import subprocess
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from xlscore.errors import XlscoreError
from xlscore.excel.addin.build import read_settings, settings_for
from xlscore.excel.addin.machine import Machine, is_ansi, read_registry
from xlscore.host.findings import Finding

_INSTALL = 'Close Excel and run "xlscore addin install".'
_SHARING = "Without the add-in, a colleague sees a path in place of COSTSCORE. Press Freeze before you share."
_EXCEL_PATH = r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
_SECURITY = (
    r"HKEY_CURRENT_USER\Software\Policies\Microsoft\Office\16.0\Excel\Security",
    r"HKEY_CURRENT_USER\Software\Microsoft\Office\16.0\Excel\Security",
)
_DEFENDER_RULES = (
    r"HKEY_LOCAL_MACHINE\SOFTWARE\Policies\Microsoft\Windows Defender"
    r"\Windows Defender Exploit Guard\ASR\Rules"
)
# Each is a key, a value's name, the settings that stop the add-in, and what they do.
_POLICIES = (
    *((key, "DisableAllAddins", ("1",), "Excel disables all add-ins") for key in _SECURITY),
    *((key, "RequireAddinSig", ("1",), "Excel loads only signed add-ins") for key in _SECURITY),
    *(
        (rf"{key}\Trusted Locations", "AllLocationsDisabled", ("1",), "Excel distrusts its start-up folder")
        for key in _SECURITY
    ),
    (r"HKEY_CURRENT_USER\Software\Policies\Microsoft\Office\16.0\Common", "VBAOff", ("1",), "VBA is off"),
    (r"HKEY_CURRENT_USER\Software\Policies\Microsoft\Windows\System", "DisableCMD", ("1", "2"),
     "the command prompt, through which Excel starts Python, is disabled"),
    (_DEFENDER_RULES, "d4f940ab-401b-4efc-aadc-ad5f3c50688a", ("1",),
     "Microsoft Defender stops Office from starting other programs"),
)  # fmt: skip


def diagnose(machine: Machine | None = None) -> list[Finding]:
    machine = machine or Machine()
    try:
        addin = machine.addin
    except XlscoreError as error:
        return [Finding("System", "problem", str(error))]
    return [
        *_addin(addin, machine),
        _imports(machine, "Python", "xlscore.excel.macros", "Reinstall xlscore with pip in this Python."),
        *(_mac(machine) if machine.is_mac else _windows(machine)),
        _synced_folder(machine),
        Finding("Sharing", "note", _SHARING),
    ]


def _addin(addin: Path, machine: Machine) -> Iterator[Finding]:
    built, wanted = read_settings(addin), settings_for(machine)
    is_whole = built.keys() == wanted.keys()
    fault = "is damaged" if addin.exists() else "is missing"
    yield Finding.of("Add-in", is_whole, str(addin), f"{addin} {fault}. {_INSTALL}")
    if not is_whole:
        return
    for subject, key, effect in (
        ("xlwings", "XLWINGS_VERSION", ", which gives run-time error 53"),
        ("xlscore", "XLSCORE_VERSION", ""),
        ("Interpreter", "INTERPRETER_WIN", ""),
    ):
        problem = f"The add-in was built for {built[key]}, but this is {wanted[key]}{effect}. {_INSTALL}"
        yield Finding.of(subject, built[key] == wanted[key], built[key], problem)


def _imports(machine: Machine, subject: str, modules: str, remedy: str) -> Finding:
    """Whether the interpreter, started as Excel starts it, can import the modules."""
    environment = {key: value for key, value in machine.environment.items() if key != "PYTHONPATH"}
    command = [str(machine.interpreter), "-P", "-c", f"import {modules}"]
    # Not a pipe: that stays open as long as any program that the child has started, such as Wine's desktop.
    with tempfile.TemporaryFile() as log:
        try:
            run = subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, timeout=120
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return Finding(subject, "problem", f"{machine.interpreter} does not start ({error}). {_INSTALL}")
        log.seek(0)
        reason = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    return Finding.of(subject, run.returncode == 0, f"imports {modules}", f"{reason}. {remedy}")


def _windows(machine: Machine) -> Iterator[Finding]:
    yield _imports(
        machine, "pywin32", "pythoncom, win32com.client", "Run: pip install --force-reinstall pywin32"
    )

    yield Finding.of(
        "Path",
        is_ansi(str(machine.interpreter_for_excel)),
        "xlwings can spell Python's",
        f"{machine.interpreter} has letters outside this computer's code page, and no short name, so the "
        r"worksheet functions give #N/A. Install xlscore in a folder such as C:\xlscore.",
    )

    version = metadata.version("xlwings")
    folders = machine.interpreter.parents[:2]
    dlls = [f"xlwings{bits}-{version}.dll" for bits in (32, 64)]
    missing = [dll for dll in dlls if not any((folder / dll).exists() for folder in folders)]
    yield Finding.of(
        "DLL",
        not missing,
        " and ".join(dlls),
        f"{machine.interpreter.parent} lacks {' and '.join(missing)}, so the worksheet functions give #N/A. "
        f"In a virtual environment, run: pip install --force-reinstall --no-deps xlwings=={version}",
    )

    excel = str(read_registry(_EXCEL_PATH, "") or "")
    local = Path(machine.environment.get("LOCALAPPDATA") or machine.home / "AppData/Local")
    if "WindowsApps" in excel or (not excel and any(local.glob("Packages/Microsoft.Office.Desktop*"))):
        store = (
            "This is the Microsoft Store edition, which may not start the server of the worksheet functions."
        )
        yield Finding("Excel", "problem", f"{store} Install Office from its own installer.")
    else:
        yield Finding.of(
            "Excel", bool(excel), excel, "No desktop Excel was found. Install it, or use xlscore fit."
        )

    blocks = {effect for key, name, stops, effect in _POLICIES if str(read_registry(key, name)) in stops}
    yield Finding.of(
        "Policy",
        not blocks,
        "none that is known to stop the add-in",
        f"On this computer {'; '.join(sorted(blocks))}. Ask your administrator for an exception, "
        "or use xlscore fit, which needs no macros.",
    )
    yield Finding(
        "Antivirus",
        "note",
        'If a button reports "Permission denied", ask your administrator to let Excel start '
        f"cmd.exe and {machine.interpreter}.",
    )


def _mac(machine: Machine) -> Iterator[Finding]:
    yield _imports(
        machine, "appscript", "appscript, psutil", "Run: pip install --force-reinstall appscript psutil"
    )
    script = machine.script
    yield Finding.of("AppleScript", script.exists(), str(script), f"{script} is missing. {_INSTALL}")
    yield Finding(
        "Permission",
        "note",
        "macOS asks once whether Python may control Excel. If that was refused (error -1743), allow it in "
        "System Settings > Privacy & Security > Automation.",
    )
    yield Finding("Functions", "note", "COSTSCORE and its kin need Windows. The buttons work on a Mac.")


def _synced_folder(machine: Machine) -> Finding:
    if any(part.startswith("OneDrive") for part in machine.interpreter.parts):
        text = (
            "Python is in it, and may be taken off the disk. If the buttons stop, install xlscore elsewhere."
        )
        return Finding("OneDrive", "note", text)
    return Finding("OneDrive", "ok", "Python is outside it, and the add-in never uses a workbook's path")
