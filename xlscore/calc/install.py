"""Putting the extension into LibreOffice, taking it out and checking it, through LibreOffice's own unopkg."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from xlscore.calc.build import IDENTIFIER, build
from xlscore.errors import FileError, XlscoreError
from xlscore.host.findings import Finding
from xlscore.version import __version__

_INSTALL = 'Close LibreOffice and run "xlscore addin install --libreoffice".'
_BRIDGE = ("uno.py", "unohelper.py")
_PROBE = """<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet><table:table>
<table:table-row><table:table-cell table:formula="of:=COSTSCORE_RISK(1;1;0;7000)"/></table:table-row>
</table:table></office:spreadsheet></office:body></office:document>"""


def install() -> str:
    with tempfile.TemporaryDirectory(prefix="xlscore-") as folder:
        build(extension := Path(folder) / "xlscore.oxt")
        _unopkg("add", "--force", str(extension))
    for link, target in _bridge().items():
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    return (
        f"Installed the extension for LibreOffice Calc, which runs {sys.executable}.\n"
        "Restart LibreOffice, open a spreadsheet, and choose Example in the xlscore menu."
    )


def remove() -> str:
    if not _installed_version():
        return "LibreOffice has no xlscore extension."
    _unopkg("remove", IDENTIFIER)
    for link in filter(Path.is_symlink, _bridge()):
        link.unlink()
    return "Removed the extension. The xlscore menu goes when LibreOffice is next started."


def diagnose() -> list[Finding]:
    try:
        found = Finding("LibreOffice", "ok", str(program("soffice")))
        version = _installed_version()
    except XlscoreError as error:
        return [Finding("LibreOffice", "problem", str(error))]
    fault = f"It is of xlscore {version}, but this is {__version__}" if version else "It is not installed"
    extension = Finding.of("Extension", version == __version__, version, f"{fault}. {_INSTALL}")
    return [found, extension, _calculation()] if version else [found, extension]


def program(name: str) -> Path:
    """One of LibreOffice's programs: on the path, or else where its installers put it."""
    windows = [os.environ[key] for key in ("PROGRAMFILES", "PROGRAMFILES(X86)") if key in os.environ]
    folders = [
        *os.get_exec_path(),
        *(Path(root) / "LibreOffice" / "program" for root in windows),
        *(root / "Applications/LibreOffice.app/Contents/MacOS" for root in (Path("/"), Path.home())),
        *sorted(Path("/opt").glob("libreoffice*/program"), reverse=True),
    ]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        raise FileError(
            f"LibreOffice was not found. Install it, or put the folder of its {name} on the path."
        )
    return Path(found)


def _installed_version() -> str:
    found = re.search(rf"{re.escape(IDENTIFIER)}\s+Version: (\S+)", _unopkg("list"))
    return found[1] if found else ""


def _unopkg(command: str, *arguments: str) -> str:
    """For root, unopkg knows only an installation for all users."""
    shared = ["--shared"] if sys.platform != "win32" and os.geteuid() == 0 else []
    done = _run("unopkg", command, *shared, *arguments)
    if done.returncode:
        said = " ".join(f"{done.stdout} {done.stderr}".split())
        raise FileError(f'LibreOffice refused: "{said}" Close LibreOffice, and try again.')
    return done.stdout


def _run(name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            [program(name), *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=300
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FileError(
            f"LibreOffice's {name} did not run ({error}). Close LibreOffice, and try again."
        ) from None
    # On Windows, unopkg writes UTF-16.
    texts = (output.replace(b"\0", b"").decode(errors="replace") for output in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(done.args, done.returncode, *texts)


def _calculation() -> Finding:
    """The whole chain: Calc converts a sheet with one of the functions."""
    with tempfile.TemporaryDirectory(prefix="xlscore-") as folder:
        probe, result = Path(folder) / "probe.fods", Path(folder) / "probe.csv"
        probe.write_text(f'<?xml version="1.0"?>{_PROBE}', encoding="utf-8")
        _run("soffice", "--headless", "--convert-to", "csv", "--outdir", folder, str(probe))
        shown = result.read_text(encoding="utf-8", errors="replace").strip() if result.exists() else "nothing"
    problem = (
        f"Calc gave {shown} for a test formula. LibreOffice needs its Python support (python3-uno on Debian), "
        f"and must not be started from another virtual environment. If Python has moved: {_INSTALL}"
    )
    return Finding.of("Functions", shown == "7000", "Calc calculated a test formula", problem)


def _bridge() -> dict[Path, Path]:
    """The links that let LibreOffice run Python at all when it is started from this virtual environment.

    A Linux distribution's LibreOffice uses the system's Python, which takes the active environment for its own, and
    then looks there for the two modules that connect it to LibreOffice.
    """
    if sys.platform != "linux" or sys.prefix == "/usr" or not os.access(sys.prefix, os.W_OK):
        return {}
    question = "import sysconfig, unohelper; print(sysconfig.get_python_version(), unohelper.__file__)"
    python = shutil.which("python3", path=os.defpath)
    if not python:
        return {}
    answer = subprocess.run([python, "-I", "-c", question], capture_output=True, text=True).stdout
    version, _, helper = answer.strip().partition(" ")
    packages = Path(sys.prefix) / "lib" / f"python{version}" / "site-packages"
    return {packages / name: Path(helper).with_name(name) for name in _BRIDGE if helper}
