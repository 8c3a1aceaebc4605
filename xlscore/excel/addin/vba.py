"""The add-in's VBA: our own modules, and the changes to xlwings' module."""

import re
from importlib.resources import files

from xlscore.errors import FileError
from xlscore.excel.addin import ribbon
from xlscore.host.signatures import SIGNATURES, Signature

# Each pattern must occur, so that a change in xlwings stops the build instead of undoing a safeguard.
_CHANGES = (
    (r'(PROJECT_NAME As String = )"myaddin"', r'\1"xlscore"'),
    # Settings come from the add-in's own sheet alone.
    (
        r"(?ms)^(Function GetConfig\(.*?\n).*?^End Function",
        r"\1    GetConfig = XlscoreSetting(configKey, default)\nEnd Function",
    ),
    (r'GetConfig\("[A-Z ]+", False\)( = True)?', "False"),
    # Nothing joins the Python path: no folder, no part of a workbook's name, not the working directory.
    (r"PYTHONPATH = AddExcelDir & .*", 'PYTHONPATH = "false"'),
    (r"ToPosixPath\(\w+Workbook\.FullName\)", '""'),
    # Python may keep its bytecode, without which each press would compile numpy and the rest again.
    (r'" -B -c ', '" -P -c '),
    # A sheet named like a Python file is not code.
    (r'Right\$\(sht\.Name, 3\) = "\.py"', "False"),
    # The setting is already quoted for the shell.
    (r"ToPosixPath\(PYTHON_MAC\)", "PYTHON_MAC"),
    (r"please run 'xlwings runpython install'", "please run 'xlscore addin install'"),
    (r'"Could not find Interpreter!"', '''"Python has moved. Run 'xlscore addin install' in a terminal."'''),
    # A formula can call any function of an add-in, and these start programs and touch files. Only the four
    # that the worksheet functions need are left open to it.
    (
        r"(?m)^(?:Public )?Function (?!(?:XLPy|XLPyCommand|GetConfig|ParentFolder)\()(?:.* _\n)*.*\n",
        r"\g<0>    If XlscoreCalledFromCell() Then Exit Function\n",
    ),
    (r'(?m)^Attribute VB_Name = "xlwings"\n', r"\g<0>Option Private Module\n"),
)


def adapted_xlwings(source: str) -> str:
    """xlwings' module, changed so that no workbook can choose what Python runs."""
    source = source.replace("\r\n", "\n")
    for pattern, replacement in _CHANGES:
        source, count = re.subn(pattern, replacement, source)
        if not count:
            raise FileError(
                "the installed xlwings has VBA that xlscore does not know. "
                'Install a release that it does: pip install "xlwings==0.37.8".'
            )
    return source


def own_modules() -> dict[str, str]:
    return {
        "XlscoreRuntime": source_of("XlscoreRuntime.bas"),
        ribbon.MODULE: ribbon.callbacks_vba(),
        "XlscoreFunctions": "Option Explicit\n" + "".join(map(_wrapper, SIGNATURES)),
        "XlscoreHelp": (
            "Option Explicit\nOption Private Module\n\nPublic Sub XlscoreDescribeFunctions()\n"
            f"    #If Mac Then\n    #Else\n{''.join(map(_description, SIGNATURES))}    #End If\nEnd Sub\n"
        ),
    }


def source_of(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="ascii")


def _wrapper(function: Signature) -> str:
    name = function.name
    parameters = [*function.required, *(f"Optional {argument}" for argument in function.optional)]
    return (
        f"\nPublic Function {name}({', '.join(parameters)})\n"
        f'    {name} = XlscoreCall("{name}", Array({", ".join(function.arguments)}))\n'
        "End Function\n"
    )


def _description(function: Signature) -> str:
    arguments = ", _\n".join(" " * 16 + _literal(text) for text in function.arguments.values())
    return (
        f'        Application.MacroOptions Macro:="{function.name}", Category:="xlscore", _\n'
        f"            Description:={_literal(function.help)}, _\n"
        f"            ArgumentDescriptions:=Array( _\n{arguments})\n"
    )


def _literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
