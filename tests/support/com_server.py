"""On Windows: xlwings' own DLL starts the server of the worksheet functions, as it does for the add-in's VBA."""

import ctypes
import sys
from importlib import metadata
from pathlib import Path


def start_server(command):
    """The command names the interpreter in its first quotation. The DLL is beside that, or a folder above."""
    import pythoncom
    import win32com.client

    name, load = f"xlwings64-{metadata.version('xlwings')}.dll", ctypes.windll.kernel32.LoadLibraryA
    load.restype = ctypes.c_void_p
    # VBA gives a DLL its text in the ANSI code page.
    paths = [
        str(folder / name).encode("mbcs", "replace") for folder in Path(command.split('"')[2]).parents[:2]
    ]
    handle = load(paths[0]) or load(paths[1])
    assert handle, f"neither of {paths} can be loaded"
    variant = (ctypes.c_uint64 * 3)()
    activate = ctypes.WinDLL(name, handle=handle).XLPyDLLActivateAuto
    failed = activate(ctypes.byref(variant), command.encode("mbcs", "replace"), 1)
    assert not failed, ctypes.wstring_at(variant[1])
    return win32com.client.Dispatch(pythoncom.ObjectFromAddress(variant[1], pythoncom.IID_IDispatch))


if __name__ == "__main__":
    server = start_server(Path(sys.argv[1]).read_text(encoding="utf-8"))
    print(server.CallUDF("xlscore.excel.udfs", "COSTSCORE_VCBOUND", (10_000.0, 31.0, 0.2, 0.9)))
