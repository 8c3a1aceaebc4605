"""One zip for a Windows computer that has no Python, no network and no administrator."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from xlscore.errors import FileError, InputError, Place
from xlscore.progress import Progress, silent
from xlscore.saving import atomic_write, check_writable
from xlscore.workflow.example import EXAMPLES, example_path

_FETCHED_PYTHON = "python=3.12"
_RUNTIME = ("python.exe", "pythonw.exe", "*.dll", "DLLs/*", "Lib/**/*.py", "Library/bin/*.dll")
"""What it takes to run, of a Python from python.org or from conda-forge. `_wmi` is optional, and ends Wine."""
_UNNEEDED = {"site-packages", "test", "tests", "idlelib", "_wmi.pyd"}
_SITE = "Python/Lib/site-packages"
_UNSTATED = {"cvxopt": "GPL-3.0-or-later"}
"""The licence of a package whose metadata give its text, and not its name."""
_LICENCE_NAMES = ("licen", "copying", "notice")

Member = tuple[str, Path | str]
"""A name in the zip, and the file or the text that it holds."""


def bundle(target: Path, python: Path | None = None, progress: Progress = silent) -> None:
    """``python`` is the folder of a 64-bit Windows Python: by default this one, or elsewhere conda-forge's."""
    if target.suffix.lower() != ".zip":
        raise InputError("the bundle is a zip file. Give it the ending .zip.", Place(str(target)))
    if not find_spec("uv"):
        raise FileError("uv is needed to collect the wheels for Windows. Run: pip install uv")
    check_writable(target)
    with tempfile.TemporaryDirectory(prefix="xlscore-") as scratch:
        progress("Collecting Python")
        python = python or _own_or_fetched_python(Path(scratch, "python"))
        digits, site = _version_digits(python), Path(scratch, "site")
        progress("Collecting the wheels")
        _install_wheels(site, f"3.{digits[1:]}")
        members = [*_runtime(python, digits), *_packages(site), *_licences(python, site), *_scripts()]
        progress(f"Writing {target.name}")
        with (
            atomic_write(target) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        ):
            for name, content in dict(members).items():
                if isinstance(content, Path):
                    archive.write(content, f"xlscore/{name}")
                else:
                    archive.writestr(f"xlscore/{name}", content.replace("\n", "\r\n"))


def _own_or_fetched_python(folder: Path) -> Path:
    if sys.platform == "win32":
        return Path(sys.base_prefix)
    if not shutil.which("micromamba"):
        raise FileError(
            "a Python for Windows is needed. Run this on Windows, or name the folder of one with --python, "
            "or install micromamba, which then fetches one from conda-forge."
        )
    source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge", _FETCHED_PYTHON]
    _run("Python", "micromamba", "create", "--yes", "--quiet", "--prefix", folder, *source)
    return folder


def _version_digits(python: Path) -> str:
    library = next(python.glob("python3[0-9][0-9].dll"), None)
    if not library or not all((python / name).is_file() for name in ("python.exe", "Lib/os.py")):
        raise InputError(
            "this is no whole Python for Windows. Name the folder that holds python.exe, its DLL and Lib.",
            Place(str(python)),
        )
    header = (python / "python.exe").read_bytes()
    if b"PE\0\0\x64\x86" not in header[:1024]:
        raise InputError("this Python is not for 64-bit Intel or AMD. Name one that is.", Place(str(python)))
    return library.stem.removeprefix("python")


def _install_wheels(site: Path, version: str) -> None:
    """By uv, since pip chooses the dependencies for the system that it runs on."""
    wanted = [item for item in metadata.requires("xlscore") or () if "extra ==" not in item]
    system = ["--python-platform", "windows", "--python-version", version, "--only-binary", ":all:"]
    _run(
        "The wheels",
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        site,
        *system,
        *wanted,
    )


def _run(subject: str, *command: str | os.PathLike[str]) -> None:
    run = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if run.returncode:
        reason = " ".join(run.stderr.split())[-500:]
        raise FileError(
            f"{subject} for Windows could not be fetched. Check the network, and try again. {reason}"
        )


def _files(folder: Path, *patterns: str) -> Iterator[tuple[str, Path]]:
    for pattern in patterns:
        for path in sorted(folder.glob(pattern)):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(folder).as_posix(), path


def _runtime(python: Path, digits: str) -> Iterator[Member]:
    for name, path in _files(python, *_RUNTIME):
        if (
            _UNNEEDED.isdisjoint(name.split("/"))
            and not name.endswith(".pdb")
            and not name.startswith("xlwings")
        ):
            # Beside python.exe, conda-forge's libraries are found with no environment to activate.
            yield f"Python/{name.removeprefix('Library/bin/')}", path
    # With this file, Python ignores the registry, the environment and the user's own packages.
    yield f"Python/python{digits}._pth", ".\nDLLs\nLib\nLib\\site-packages\nimport site\n"


def _packages(site: Path) -> Iterator[Member]:
    for name, path in _files(site, "**/*"):
        if name.startswith("xlwings") and "/" not in name:
            yield f"Python/{name}", path  # The add-in looks for these DLLs beside Python.
        elif "tests" not in name.split("/") and not name.startswith(("bin/", ".")):
            yield f"{_SITE}/{name}", path
    yield from (
        (f"{_SITE}/xlscore/{name}", path) for name, path in _files(Path(str(files("xlscore"))), "**/*")
    )
    yield from ((f"{_SITE}/xlscore/workflow/{path.name}", path) for path in map(example_path, EXAMPLES))


def _licences(python: Path, site: Path) -> Iterator[Member]:
    """Each package's own files, and a list of them all."""
    index = ["Python: PSF-2.0"]
    yield from ((f"Licences/Python/{name}", path) for name, path in _files(python, "LICENSE*"))
    for record in sorted(python.glob("conda-meta/*.json")):
        about = json.loads(record.read_bytes())
        if any(name.endswith(".dll") for name in about["files"]):
            index.append(f"{about['name']} {about['version']}: {about.get('license', 'see its folder')}")
            texts = _files(Path(about["extracted_package_dir"], "info/licenses"), "**/*")
            yield from ((f"Licences/{about['name']}/{name}", path) for name, path in texts)
    for package in (metadata.distribution("xlscore"), *metadata.distributions(path=[str(site)])):
        index.append(f"{package.name} {package.version}: {_licence_name(package)}")
        yield from _licence_files(package)
    yield "Licences/List.txt", "".join(f"{line}\n" for line in sorted(index, key=str.lower))


def _licence_name(package: metadata.Distribution) -> str:
    """As the package states it. Where that is the licence's whole text, its classifiers name it."""
    stated = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or [""]
    if 0 < len(stated[0]) < 80:
        return str(stated[0])
    classifiers = package.metadata.get_all("Classifier") or ()
    names = [
        classifier.rpartition(":: ")[2] for classifier in classifiers if classifier.startswith("License")
    ]
    return ", ".join(names) or _UNSTATED.get(package.name, "see its folder")


def _licence_files(package: metadata.Distribution) -> Iterator[Member]:
    for item in package.files or ():
        is_licence = any(word in part.lower() for part in item.parts for word in _LICENCE_NAMES)
        if is_licence and item.suffix not in (".py", ".pyc"):
            short = "-".join(part for part in item.parts[1:] if part != "licenses") or item.name
            yield f"Licences/{package.name}/{short[-80:]}", Path(item.locate())


def _scripts() -> Iterator[Member]:
    for item in (files(__package__) / "bundled").iterdir():
        yield item.name, item.read_text(encoding="ascii")
