"""Windows programs under Wine, in the folder that ``.ci/wine`` has set up."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

fcntl = pytest.importorskip("fcntl", reason="this is Windows itself")

# numpy needs Microsoft's C runtime, which comes with this Python. The rest would open windows.
_OVERRIDES = "ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d;winemenubuilder.exe=d"
_NOT_FOR_WINDOWS = ("PYTHON", "PYTEST", "XDG_", "DISPLAY", "VIRTUAL_ENV")


def wine_folder():
    return Path(
        os.environ.get("XLSCORE_WINE") or pytest.skip("Windows Python is not installed: see .ci/wine")
    )


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@dataclass(frozen=True)
class Wine:
    prefix: Path

    def boot(self, folder):
        self.run("wineboot", "--init")
        self.run("winecfg", "-v", "win10")
        shutil.copy(folder / "bcryptprimitives.dll", self.prefix / "drive_c/windows/system32")
        return self

    def run(self, *command, cwd=None, status=0, timeout=480):
        """Its output. Python needs a pipe, whose end is not awaited, since Wine's services inherit it."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with (
            self._alone(),
            subprocess.Popen(["wine", *command], cwd=cwd, env=self.environment, **streams) as process,
        ):
            os.set_blocking(process.stdout.fileno(), False)
            said, deadline = b"", time.monotonic() + timeout
            while process.poll() is None and time.monotonic() < deadline:
                said += process.stdout.read() or b""
                time.sleep(0.05)
            process.kill()
            output = (said + (process.stdout.read() or b"")).decode("cp1252", "replace")
        assert process.returncode == status, output
        return output

    @contextmanager
    def _alone(self):
        """A program that starts while Wine is closing down gets no COM. So each has the prefix from start to end."""
        with self.prefix.with_suffix(".lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield
            finally:
                for order in ("--kill", "--wait"):
                    subprocess.run(["wineserver", order], env=self.environment, timeout=120)

    def remove(self):
        shutil.rmtree(self.prefix)

    @property
    def environment(self):
        kept = {key: value for key, value in os.environ.items() if not key.startswith(_NOT_FOR_WINDOWS)}
        wine = {"WINEPREFIX": str(self.prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": _OVERRIDES}
        return kept | wine | {"LC_ALL": "C.UTF-8"}


if __name__ == "__main__":
    Wine(Path(sys.argv[1], "prefix")).boot(Path(sys.argv[1]))
