"""The computer that the add-in is for, and where its Excel keeps things."""

import ctypes
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from xlscore.errors import FileError


def xlwings_file(name: str) -> Path:
    """Found without importing xlwings, which fails where pywin32 is broken."""
    return Path(str(metadata.distribution("xlwings").locate_file(f"xlwings/{name}")))


def script_name() -> str:
    """The AppleScript through which Excel for Mac starts Python."""
    return f"xlwings-{metadata.version('xlwings')}.applescript"


def read_registry(key: str, name: str) -> object:
    """A value under a key such as ``HKEY_CURRENT_USER\\Software``, or None."""
    if sys.platform == "win32":
        import winreg

        root, _, path = key.partition("\\")
        try:
            with winreg.OpenKey(getattr(winreg, root), path) as opened:
                return winreg.QueryValueEx(opened, name)[0]
        except OSError:
            return None
    return None


def is_ansi(text: str) -> bool:
    """Whether Windows' functions that do not speak Unicode can be given it."""
    return sys.platform != "win32" or text.encode("mbcs", "replace").decode("mbcs") == text


@dataclass(frozen=True)
class Machine:
    platform: str = field(default_factory=lambda: sys.platform)
    home: Path = field(default_factory=Path.home)
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    interpreter: Path = field(default_factory=lambda: Path(sys.executable))
    """Not resolved: behind a virtual environment's link is a Python without xlscore."""

    @property
    def is_mac(self) -> bool:
        return self.platform == "darwin"

    @property
    def interpreter_for_excel(self) -> Path:
        """xlwings loads its DLL and starts its server by ANSI calls. The folder's short name suits those."""
        if sys.platform == "win32" and not is_ansi(str(self.interpreter)):
            short = ctypes.create_unicode_buffer(32_768)
            if ctypes.windll.kernel32.GetShortPathNameW(str(self.interpreter.parent), short, len(short)):
                return Path(short.value, self.interpreter.name)
        return self.interpreter

    @property
    def addin(self) -> Path:
        """In the folder whose files Excel opens when it starts."""
        if self.is_mac:
            office = self.home / "Library/Group Containers/UBF8T346G9.Office"
            return office / "User Content.localized/Startup.localized/Excel/xlscore.xlam"
        if self.platform == "win32":
            roaming = self.environment.get("APPDATA") or self.home / "AppData/Roaming"
            return Path(roaming) / "Microsoft/Excel/XLSTART/xlscore.xlam"
        raise FileError(
            "the add-in needs Excel for Windows or macOS. On this system, use xlscore fit: "
            "its workbooks score by their own formulas."
        )

    @property
    def script(self) -> Path:
        return self.home / "Library/Application Scripts/com.microsoft.Excel" / script_name()
