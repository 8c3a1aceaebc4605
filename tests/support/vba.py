"""The built add-in's VBA, run by pyopenvba's interpreter on its model of Excel.

Replaced are only the things outside VBA: the DLL that reaches Python, the shell, and the file system.
"""

import datetime as dt
import re
from decimal import Decimal

from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.interpreter import (
    EMPTY,
    MISSING,
    NOTHING,
    VBAArray,
    VBACurrency,
    VBADate,
    VBAErrorValue,
    VBAInt,
    VBAObject,
    VBARuntimeError,
    method,
)
from pyopenvba.interpreter._preprocess import strip_directives

from tests.support.windows import ERROR_BASE, MISSING_ARGUMENT, ComTime, range_interface
from xlscore.excel.live.contents import typed

PLATFORMS = {
    "Win32": {"VBA7": True, "Win64": False, "Mac": False},
    "Win64": {"VBA7": True, "Win64": True, "Mac": False},
    "Mac": {"VBA7": True, "Win64": True, "Mac": True, "MAC_OFFICE_VERSION": 16},
}
_OUTSIDE = {
    r"(?m)^\s*(?:Private )?Declare .*": "",
    r"(?ms)^Function XLPy\(\).*?^End Function": "Function XLPy()\nSet XLPy = Outside.Python\nEnd Function",
    r"Attr = GetAttr\(FileSpec\)": "Attr = 0",
    r"Kill LOG_FILE": "",
    r"\bEnviron\(": "Outside.Variable(",
    r"\bAppleScriptTask\(": "Outside.AppleScript(",
    r"\bLog = ReadFile\(LOG_FILE\)": "",
    r"Application\.(Hwnd|Caller|ActiveProtectedViewWindow|MacroOptions)": r"Outside.\1",
}


class Outside(VBAObject):
    def __init__(self, server):
        self.server, self.commands, self.help, self.caller = server, [], {}, VBAErrorValue(2023)

    @method
    def Python(self):
        if self.server is None:
            raise VBARuntimeError(53, "File not found")
        return self

    @method
    def CallUDF(self, module, name, arguments):
        try:
            return to_vba(self.server.CallUDF(module, name, to_com(arguments)))
        except Exception as error:  # COM turns any exception into an error of VBA's.
            self.failure = error
            raise VBARuntimeError(-2147467259, str(error)) from error

    @method
    def Run(self, command, style, wait):
        self.commands.append(command)
        return VBAInt(0, "Long")

    @method
    def AppleScript(self, script, handler, parameters):
        self.commands.append(f"{script}|{parameters}")
        return "0"

    @method
    def MacroOptions(self, Macro, Category, Description, ArgumentDescriptions):
        self.help[Macro] = Description, ArgumentDescriptions.elements()

    @method
    def Variable(self, name):
        return name

    @method
    def Hwnd(self):
        return VBAInt(1, "Long")

    @method
    def Caller(self):
        return self.caller

    @method
    def ActiveProtectedViewWindow(self):
        return NOTHING


def excel_with(addin, platform="Win64", server=None):
    """An Excel with the add-in loaded and a blank workbook active, and what lies outside it."""
    excel, outside = ExcelApplication.open(addin, with_vba=False), Outside(server)
    excel.application._this_workbook = excel.workbook
    excel.interpreter.host.create = lambda name: outside
    with ExcelFile(addin) as file:
        for name in file.module_names():
            if name.lower().startswith(("xlwings", "xlscore")):
                excel.add_module(_runnable(file.get_module(name), platform), name=name)
    excel.add_module('Function Outside()\nSet Outside = CreateObject("Outside")\nEnd Function', name="Rig")
    excel.add_workbook()
    return excel, outside


def _runnable(source, platform):
    source = re.sub(r"(?m)^(\s*#[^'\n]*)'.*", r"\1", source.replace("\r\n", "\n"))
    source = strip_directives(source, constants=PLATFORMS[platform])
    for pattern, replacement in _OUTSIDE.items():
        source = re.sub(pattern, replacement, source)
    return source


class Com:
    """One of pyopenvba's objects as pywin32 would present it."""

    _oleobj_ = range_interface()

    def __init__(self, target):
        self.target = target

    def __getattr__(self, name):
        if name == "Hwnd":
            return 1
        if name == "Range":
            return lambda *corners: to_com(self.target.vba_get(name, [to_vba(corner) for corner in corners]))
        if not name[0].isupper():
            raise AttributeError(name)
        return to_com(self.target.vba_get(name))

    def __call__(self, *arguments):
        return to_com(self.target.vba_get("Item", [to_vba(argument) for argument in arguments]))


def to_com(value):
    if isinstance(value, VBAArray):
        if value.dimensions == 1:
            return tuple(map(to_com, value.elements()))
        rows, columns = (range(first, last + 1) for first, last in value.bounds)
        return tuple(tuple(to_com(value.get([row, column])) for column in columns) for row in rows)
    for kind, convert in (
        (VBAObject, Com),
        (VBAErrorValue, lambda error: ERROR_BASE + error.number),
        (VBADate, lambda date: ComTime(*date.to_datetime().timetuple()[:6], tzinfo=dt.UTC)),
        (VBACurrency, Decimal),
        (VBAInt, int),
    ):
        if isinstance(value, kind):
            return convert(value)
    return MISSING_ARGUMENT if value is MISSING else None if value is EMPTY else value


def to_vba(value):
    if isinstance(value, Com):
        return value.target
    if isinstance(value, list | tuple):
        if not isinstance(value[0], list | tuple):
            return VBAArray([(0, len(value) - 1)], items=list(map(to_vba, value)))
        items = [to_vba(item) for column in zip(*value, strict=True) for item in column]
        return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=items)
    assert type(value) in (float, int, str, bool, type(None)), f"COM cannot carry {value!r}"
    return VBAInt(value, "Long") if type(value) is int else EMPTY if value is None else value


def put(excel, corner, rows):
    cells = excel.evaluate(f'Range("{corner}").Resize({len(rows)}, {len(rows[0])})')
    cells.vba_set("Value", to_vba([list(map(typed, row)) for row in rows]))
