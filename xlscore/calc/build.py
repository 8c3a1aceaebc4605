"""Building the extension, an .oxt file, for this Python."""

import json
import sys
import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from xlscore.host.buttons import GROUPS
from xlscore.host.signatures import SIGNATURES, Signature
from xlscore.version import __version__

IDENTIFIER = "org.xlscore.calc"
FUNCTIONS = "_xludf"
"""Calc saves a function under its service's name, and this is what Excel puts before a user-defined one."""
MENU = "org.xlscore.Menu"
EXAMPLE = "example"
_TABLES = ("applicants", "table")
"""Passed as ranges and not as values, which would lose their dates and fail on one error among them."""
_LIBRARY = (
    '<library:library xmlns:library="http://openoffice.org/2000/library" library:name="xlscore" '
    'library:readonly="true">{}</library:library>'
)
_MEDIA_TYPES = {
    "functions.idl": "uno-typelibrary;type=RDB",
    "xlscore.components": "uno-components",
    "xlscore/": "basic-library",
    **dict.fromkeys(("CalcAddIns.xcu", "Addons.xcu", "Events.xcu"), "configuration-data"),
}


def settings() -> dict[str, Any]:
    """With ``-P``, a module beside a workbook is never imported."""
    return {
        "version": __version__,
        "command": [sys.executable, "-P", "-m", "xlscore.calc.resident"],
        "environment": {"PYTHONPATH": str(Path(__file__).parents[2])},
        "services": {"Functions": FUNCTIONS, "Menu": MENU},
        "functions": [signature.name for signature in SIGNATURES],
    }


def build(path: Path) -> None:
    entries = "".join(
        f'<m:file-entry m:full-path="{name}" m:media-type="application/vnd.sun.star.{kind}"/>'
        for name, kind in _MEDIA_TYPES.items()
    )
    # Listed as com.sun.star.sheet.AddIn, the component would be loaded with every workbook.
    services = "".join(
        f'<implementation name="{name}"><service name="{name}"/></implementation>'
        for name in (FUNCTIONS, MENU)
    )
    opened = "vnd.sun.star.script:xlscore.Opening.Opened?language=Basic&location=application"
    parts = {
        "META-INF/manifest.xml": f'<m:manifest xmlns:m="http://openoffice.org/2001/manifest">{entries}</m:manifest>',
        "description.xml": '<description xmlns="http://openoffice.org/extensions/description/2006">'
        f'<identifier value="{IDENTIFIER}"/><version value="{__version__}"/>'
        '<display-name><name lang="en">xlscore</name></display-name></description>',
        "settings.json": json.dumps(settings(), indent=1),
        "component.py": _source("component.py"),
        "pythonpath/xlscore_channel.py": _source("channel.py"),
        "xlscore.components": '<components xmlns="http://openoffice.org/2010/uno-components">'
        f'<component loader="com.sun.star.loader.Python" uri="./component.py">{services}</component></components>',
        "functions.idl": "module org { module xlscore { interface XFunctions {\n"
        + "".join(map(_declaration, SIGNATURES))
        + "}; }; };\n",
        "xlscore/script.xlb": _LIBRARY.format('<library:element library:name="Opening"/>'),
        "xlscore/dialog.xlb": _LIBRARY.format(""),  # Without it, an error is shown at every start.
        "xlscore/Opening.xba": '<script:module xmlns:script="http://openoffice.org/2000/script" '
        f'script:name="Opening" script:language="StarBasic">{escape(_source("Opening.bas"))}</script:module>',
        "CalcAddIns.xcu": _configuration("CalcAddIns", "AddInInfo", _functions()),
        "Addons.xcu": _configuration("Addons", "AddonUI", _group("OfficeMenuBar", _menu())),
        "Events.xcu": _configuration(
            "Events", "ApplicationEvents", _group("Bindings", _item("OnLoadFinished", BindingURL=opened))
        ),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(name, text)


def _source(name: str) -> str:
    return files("xlscore.calc.extension").joinpath(name).read_text(encoding="utf-8")


def _declaration(signature: Signature) -> str:
    """Calc passes the document unasked, and lets an argument of the type ``any`` be left out."""
    arguments = ", ".join(
        f"[in] {'com::sun::star::table::XCellRange' if name in _TABLES else 'any'} argument{number}"
        for number, name in enumerate(signature.arguments)
    )
    document = "[in] com::sun::star::beans::XPropertySet document"
    return f"sequence<sequence<any> > {signature.name}({document}, {arguments});\n"


def _functions() -> str:
    functions = []
    for signature in SIGNATURES:
        name, arguments = signature.name, enumerate(signature.arguments.items())
        parameters = [
            _item(f"p{n}", DisplayName=argument, Description=text) for n, (argument, text) in arguments
        ]
        texts = {"DisplayName": name, "CompatibilityName": name, "Description": signature.help}
        functions.append(_item(name, _group("Parameters", *parameters), Category="Financial", **texts))
    return _item(FUNCTIONS, _group("AddInFunctions", *functions))


def _menu() -> str:
    """A line parts the groups that the ribbon has."""
    entries = []
    for buttons in GROUPS.values():
        entries += [{"URL": f"service:{MENU}?{button.name}", "Title": button.label} for button in buttons]
        entries.append({"URL": "private:separator"})
    entries.append({"URL": f"service:{MENU}?{EXAMPLE}", "Title": "Example"})
    items = (_item(f"m{number:02}", **entry) for number, entry in enumerate(entries))
    context = "com.sun.star.sheet.SpreadsheetDocument"
    return _item(IDENTIFIER, _group("Submenu", *items), Title="xlscore", Context=context)


def _configuration(name: str, group: str, content: str) -> str:
    return (
        '<oor:component-data xmlns:oor="http://openoffice.org/2001/registry" '
        f'oor:package="org.openoffice.Office" oor:name="{name}">{_group(group, content)}</oor:component-data>'
    )


def _group(name: str, *items: str) -> str:
    return f'<node oor:name="{name}">{"".join(items)}</node>'


def _item(name: str, content: str = "", **properties: str) -> str:
    values = ""
    for key, value in properties.items():
        language = ' xml:lang="en-US"' * key.endswith(("Name", "Description", "Title"))
        values += f'<prop oor:name="{key}"><value{language}>{escape(value)}</value></prop>'
    return f'<node oor:name="{name}" oor:op="replace">{values}{content}</node>'
