"""xlwings' real Windows code on any system. Only pywin32 is stubbed, and only while the code is imported."""

import ctypes
import datetime as dt
import functools
import importlib
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import pytest
import xlwings

from xlscore.excel.live import native

MISSING_ARGUMENT = -2147352572
ERROR_BASE = -2146828288
_RANGE_INTERFACE = "{00020846-0000-0000-C000-000000000046}"
_PYWIN32 = (
    "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com "
    "win32com.client win32com.server win32com.server.dispatcher win32com.server.policy win32com.server.util"
)


class ComError(Exception):
    hresult = -2147352567


class ComTime(dt.datetime):
    """COM's dates carry a time zone that means nothing."""


def range_interface():
    """What xlwings asks of an argument to learn whether it is a range."""
    attributes = SimpleNamespace(iid=_RANGE_INTERFACE)
    return SimpleNamespace(GetTypeInfo=lambda: SimpleNamespace(GetTypeAttr=lambda: attributes))


@contextmanager
def on_windows():
    """Within, xlwings has its Windows engine. Gives its modules, and the message boxes that it showed."""
    if sys.platform == "win32":
        pytest.skip("on Windows, the Self-test button does this with the real pywin32")
    modules = _modules()
    engine = xlwings.Engine(impl=modules.engine.engine)
    alerts = []

    def message_box(window, text, title, style):
        alerts.append(text)
        return 1

    with (
        patch.multiple(xlwings.engines, engines=[engine], engines_by_name={"excel": engine}, active=engine),
        patch.object(modules.engine.win32api, "MessageBox", message_box),
        patch.object(modules.engine, "BOOK_CALLER", None),
        patch.object(native, "is_mac", lambda: False),
    ):
        yield SimpleNamespace(engine=modules.engine, server=modules.server.XLPython(), alerts=alerts)


@functools.cache
def _modules():
    stubs = {name: MagicMock(name=name) for name in _PYWIN32.split()}
    for name, stub in stubs.items():
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(stubs[parent], child, stub)
    stubs["pywintypes"].configure_mock(TimeType=ComTime, com_error=ComError, IID=str)
    stubs["pythoncom"].configure_mock(com_error=ComError, __file__="pythoncom.dll")
    stubs["win32process"].GetWindowThreadProcessId = lambda window: (1, 1)
    stubs["win32com.server.util"].unwrap.side_effect = ValueError
    for name in ("CDispatch", "CoClassBaseClass", "DispatchBaseClass"):
        setattr(stubs["win32com.client"], name, type(name, (), {}))

    sys.modules.update(stubs)
    try:
        with patch.multiple(ctypes, create=True, oledll=MagicMock(), windll=MagicMock(), PyDLL=MagicMock()):
            engine, udfs, server = (
                importlib.import_module(f"xlwings.{name}") for name in ("_xlwindows", "udfs", "com_server")
            )
    finally:
        for name in stubs:
            del sys.modules[name]
    with patch.multiple(xlwings, func=udfs.xlfunc, arg=udfs.xlarg, ret=udfs.xlret):
        importlib.reload(importlib.import_module("xlscore.excel.udfs"))
    return SimpleNamespace(engine=engine, server=server)
