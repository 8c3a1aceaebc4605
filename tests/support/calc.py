"""A LibreOffice of its own with the extension installed, for the tests and the benchmark."""

import os
import shutil
import signal
import subprocess
import sys
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support.uno_session import _connect, properties, uno
from xlscore.calc.build import MENU
from xlscore.calc.install import install


@contextmanager
def private_office(folder):
    """Within, LibreOffice keeps all its settings in ``folder``, and a virtual environment there is active."""
    if not shutil.which("unopkg"):
        pytest.skip("LibreOffice is not installed")
    venv.create(prefix := folder / "environment")
    settings = {
        "UserInstallation": (folder / "profile").as_uri(),
        "UNO_SHARED_PACKAGES_CACHE": (folder / "shared").as_uri(),
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.defpath}",
    }
    with patch.dict(os.environ, settings), patch.object(sys, "prefix", str(prefix)):
        yield


@contextmanager
def running_calc(folder, *flags):
    """Without ``flags`` it is headless."""
    local = uno().getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    pipe = f"pipe,name=xlscore-{os.urandom(4).hex()};urp;"
    with private_office(folder):
        install()
        command = ["soffice", "--norestore", f"--accept={pipe}", *(flags or ["--headless"])]
        process = subprocess.Popen(command, start_new_session=True)
    try:
        calc = Calc(_connect(resolver, pipe, process).ServiceManager)
        try:
            yield calc
        finally:
            with suppress(Exception):  # It may hang up before it answers.
                for document in calc.desktop.Components:
                    document.close(True)
                calc.desktop.terminate()
            process.wait(60)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


class Calc:
    def __init__(self, services):
        self.services = services
        self.desktop = services.createInstance("com.sun.star.frame.Desktop")

    def open(self, path):
        return self.desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, ())

    def choose(self, document, name):
        """An entry of the menu, by the address that the menu itself has."""
        frame = document.CurrentController.Frame
        frame.activate()
        helper = self.services.createInstance("com.sun.star.frame.DispatchHelper")
        helper.executeDispatch(frame, f"service:{MENU}?{name}", "", 0, ())

    def save(self, document, path, kind="Calc MS Excel 2007 XML"):
        document.storeToURL(Path(path).as_uri(), properties(FilterName=kind))
        return path
