"""The add-in and the menu. They pass every call to xlscore's Python, and lend it Calc's objects meanwhile."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from functools import partialmethod
from pathlib import Path
from typing import Any

import uno
import unohelper
from com.sun.star.task import XJobExecutor
from com.sun.star.uno import RuntimeException
from org.xlscore import XFunctions  # type: ignore[import-not-found]
from xlscore_channel import Channel  # type: ignore[import-not-found]

# Written by `xlscore addin install`. Nothing in a workbook has a say in what is started.
SETTINGS = json.loads(Path(__file__).with_name("settings.json").read_text(encoding="utf-8"))


class Resident:
    """Started at the first call, and again if it has died. It ends when LibreOffice closes its pipe."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.lent: list[Any] = []
        self.lock = threading.RLock()

    def ask(self, name: str, *arguments: Any) -> Any:
        with self.lock:
            if self.process is None or self.process.poll() is not None:
                self.start()
            before = len(self.lent)
            try:
                return self.channel.ask(name, *arguments)
            finally:
                del self.lent[before:]

    def start(self) -> None:
        # LibreOffice points these at its own Python and libraries.
        own = ("PYTHON", "LD_LIBRARY_PATH")
        environment = {key: value for key, value in os.environ.items() if not key.startswith(own)}
        self.process = process = subprocess.Popen(
            SETTINGS["command"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**environment, **SETTINGS["environment"]},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        offered: dict[str, Any] = {
            "get": getattr,
            "set": setattr,
            "call": lambda owner, name, *arguments: getattr(owner, name)(*arguments),
        }
        self.channel = Channel(
            process.stdout, process.stdin, offered, self.lend, lambda lent: self.lent[lent["number"]]
        )

    def lend(self, thing: Any) -> dict[str, int]:
        self.lent.append(thing)
        return {"number": len(self.lent) - 1}


resident = Resident()


class Functions(unohelper.Base, XFunctions):  # type: ignore[misc]
    """Calc takes the names and the help from the extension's configuration."""

    def __init__(self, context: Any) -> None:
        pass

    def calculate(self, name: str, *arguments: Any) -> tuple[Any, ...]:
        try:
            return tuple(map(tuple, resident.ask("calculate", name, *arguments)))
        except Exception as error:  # Calc shows #VALUE!.
            raise RuntimeException(str(error), self) from None


for function in SETTINGS["functions"]:
    setattr(Functions, function, partialmethod(Functions.calculate, function))


class Menu(unohelper.Base, XJobExecutor):  # type: ignore[misc]
    def __init__(self, context: Any) -> None:
        self.services = context.ServiceManager

    def trigger(self, name: str) -> None:
        document = self.services.createInstance("com.sun.star.frame.Desktop").CurrentComponent
        try:
            resident.ask("press", name, document, self.services, uno)
        except (OSError, EOFError):
            window = document.CurrentController.Frame.ContainerWindow
            text = f'{SETTINGS["command"][0]} did not answer. Run "xlscore addin doctor --libreoffice".'
            window.Toolkit.createMessageBox(window, "ERRORBOX", 1, "xlscore", text).execute()


g_ImplementationHelper = unohelper.ImplementationHelper()
for kind in Functions, Menu:
    service = SETTINGS["services"][kind.__name__]
    g_ImplementationHelper.addImplementation(kind, service, (service,))
