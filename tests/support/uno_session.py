"""A private, headless LibreOffice, driven through a named pipe."""

import builtins
import functools
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

_DEBIAN_PACKAGES = "/usr/lib/python3/dist-packages"


@functools.cache
def uno():
    """LibreOffice's module, without the hook that it puts on every later import."""
    with (
        patch.object(sys, "path", [*sys.path, _DEBIAN_PACKAGES]),
        patch.object(builtins, "__import__", builtins.__import__),
    ):
        try:
            return importlib.import_module("uno")
        except ImportError:
            pytest.skip("python3-uno is not installed for this version of Python")


def struct(name, *values, **named):
    return uno().createUnoStruct(f"com.sun.star.{name}", *values, **named)


def properties(**values):
    return tuple(struct("beans.PropertyValue", Name=name, Value=value) for name, value in values.items())


@contextmanager
def desktop():
    program = shutil.which("soffice") or pytest.skip("soffice is not installed")
    local = uno().getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    with tempfile.TemporaryDirectory(prefix="xlscore-", ignore_cleanup_errors=True) as profile:
        pipe = f"pipe,name={Path(profile).name};urp;"
        command = [program, f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", "--norestore"]
        # Its own Python must not be the one of a virtual environment.
        process = subprocess.Popen([*command, f"--accept={pipe}"], env={**os.environ, "PATH": os.defpath})
        try:
            context = _connect(resolver, pipe, process)
            office = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
            try:
                yield office
            finally:
                with suppress(Exception):  # It may hang up before it answers.
                    office.terminate()
                process.wait(60)
        finally:
            process.kill()


def _connect(resolver, pipe, process):
    deadline = time.monotonic() + 180
    while True:
        try:
            return resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
        except uno().getClass("com.sun.star.connection.NoConnectException"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)
