"""Building ``xlscore.xlam`` from the template in the installed xlwings.

It is built where it is used, since its VBA looks for a DLL or script of exactly that release of xlwings.
"""

import re
import shlex
import tempfile
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from pyopenvba import ExcelFile

from xlscore.errors import InputError, Place
from xlscore.excel.addin import vba
from xlscore.excel.addin.machine import Machine, xlwings_file
from xlscore.excel.addin.ribbon import ribbon_xml
from xlscore.saving import atomic_write
from xlscore.version import __version__

_SETTINGS_PART = "xl/worksheets/sheet1.xml"


def build(target: Path, machine: Machine | None = None, *, is_update: bool = False) -> None:
    """Write an add-in that runs the machine's interpreter: by default, the one that is running."""
    if target.suffix.lower() != ".xlam":
        raise InputError("Excel only loads an add-in named .xlam. Give it that ending.", Place(str(target)))
    parts = _template_with_vba()
    parts["customUI/customUI.xml"] = ribbon_xml()
    rows = _rows(settings_for(machine or Machine()))
    for part, pattern, replacement in (
        (_SETTINGS_PART, "<sheetData>.*</sheetData>", f"<sheetData>{rows}</sheetData>"),
        ("xl/workbook.xml", r"_myaddin\.conf", "xlscore.conf"),
        ("xl/workbook.xml", r' defaultImageDpi="32767"', ""),  # The schema does not allow xlwings' value.
        ("_rels/.rels", r"\d+/relationships/ui/extensibility", "2007/relationships/ui/extensibility"),
        ("docProps/core.xml", "<dc:title ?/>", "<dc:title>xlscore</dc:title>"),
    ):
        before, after = re.split(pattern, parts[part].decode(), flags=re.DOTALL)
        parts[part] = (before + replacement + after).encode()
    with atomic_write(target, is_update=is_update) as file, zipfile.ZipFile(file, "w") as package:
        for name, content in parts.items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def settings_for(machine: Machine) -> dict[str, str]:
    """They are kept in cells, which hold any path, whereas VBA source has only one code page."""
    interpreter = str(machine.interpreter_for_excel)
    return {
        "INTERPRETER_WIN": interpreter,
        "INTERPRETER_MAC": f"{shlex.quote(interpreter)} -P",
        "ADD_WORKBOOK_TO_PYTHONPATH": "false",
        "XLSCORE_VERSION": __version__,
        "XLWINGS_VERSION": metadata.version("xlwings"),
    }


def read_settings(addin: Path) -> dict[str, str]:
    """What an add-in was built for, or nothing if it is damaged."""
    try:
        with zipfile.ZipFile(addin) as package:
            sheet = ElementTree.fromstring(package.read(_SETTINGS_PART))
    except (OSError, KeyError, zipfile.BadZipFile, ElementTree.ParseError):
        return {}
    texts = [element.text or "" for element in sheet.iterfind(".//{*}t")]
    return dict(zip(texts[::2], texts[1::2], strict=False))


def _template_with_vba() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        staged = Path(folder) / "staged.xlam"
        with ExcelFile(xlwings_file("quickstart_addin_ribbon.xlam")) as addin:
            addin.set_module("xlwings", _crlf(vba.adapted_xlwings(addin.get_module("xlwings"))))
            addin.set_module("ThisWorkbook", _crlf(vba.source_of("ThisWorkbook.bas")))
            project = addin.vba_project()
            project.delete_module("RibbonMyAddin")
            for name, source in vba.own_modules().items():
                project.add_module(name, _crlf(source))
            addin.save(staged)
        with zipfile.ZipFile(staged) as package:
            return {name: package.read(name) for name in package.namelist()}


def _crlf(source: str) -> str:
    return source.replace("\n", "\r\n")


def _rows(settings: Mapping[str, str]) -> str:
    cell = '<c r="{}{}" t="inlineStr"><is><t>{}</t></is></c>'
    return "".join(
        f'<row r="{row}">{cell.format("A", row, key)}{cell.format("B", row, escape(value))}</row>'
        for row, (key, value) in enumerate(settings.items(), 1)
    )
