"""LibreOffice as an independent reader: it recalculates workbooks, saves them again and draws them."""

import atexit
import functools
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from lxml import etree


def recalculated(path, folder):
    """The workbook as LibreOffice saves it in ``folder``, having calculated every formula itself."""
    return recalculated_all([path], folder)[0]


def recalculated_all(paths, folder):
    """The same for several workbooks of different names, in one start of LibreOffice."""
    stripped = Path(folder) / "stripped"
    stripped.mkdir(parents=True, exist_ok=True)
    copies = [_without_results(Path(path), stripped) for path in paths]
    return convert(copies, "xlsx", Path(folder) / "recalculated")


def render(path, folder, dpi=80, pages=40):
    """A PNG in ``folder`` of each printed page, up to ``pages`` of them."""
    [pdf] = convert([path], "pdf", folder)
    for old in _pictures(pdf):
        old.unlink()
    command = [_program("pdftoppm"), "-png", "-r", str(dpi), "-l", str(pages), pdf, pdf.with_suffix("")]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return _pictures(pdf)


def convert(paths, extension, folder):
    """The files as LibreOffice saves them in ``folder``, in the format of that extension."""
    results = [Path(folder) / f"{Path(path).stem}.{extension}" for path in paths]
    for result in results:
        result.unlink(missing_ok=True)
    command = [_program("soffice"), f"-env:UserInstallation={_profile()}", "--headless", "--norestore"]
    command += ["--convert-to", extension, "--outdir", folder, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    missing = [result.name for result in results if not result.exists()]
    assert not missing, f"LibreOffice did not make {missing}: {done.stdout}{done.stderr}"
    return results


def _pictures(pdf):
    return sorted(path for path in pdf.parent.glob("*.png") if path.stem.rpartition("-")[0] == pdf.stem)


def _program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@functools.cache
def _profile():
    """One for each process, since a second LibreOffice on the same profile hands its work to the first."""
    folder = tempfile.mkdtemp(prefix="xlscore-office-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).as_uri()


def _without_results(path, folder):
    """LibreOffice trusts a stored result, so a test that left them in would prove nothing."""
    copy = folder / path.name
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith(".xml") and b"sheetData" in content:
                root = etree.fromstring(content, etree.XMLParser(huge_tree=True))
                for formula in root.iterfind("{*}sheetData/{*}row/{*}c/{*}f"):
                    cell = formula.getparent()
                    cell.attrib.pop("t", None)
                    for result in cell.findall("{*}v"):
                        cell.remove(result)
                content = etree.tostring(root)
            target.writestr(name, content)
    return copy
