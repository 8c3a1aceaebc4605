"""Functions that a workbook defines as names, with LAMBDA, and how a file spells them.

They are written as Excel shows them: functions in capitals, variables in lower case, and sheets in quotes.
"""

import re
from collections.abc import Mapping

from xlscore.report.layout.sheet import Report

FUNCTION = "CARDSCORE"
SPARE_NAME = "xlscore_cardscore"
"""The function's name in a workbook whose user has taken the other."""
HELPER = "xlscore_function_"
"""How the hidden names begin that the function calls."""

LONGEST_FORMULA = 8_192

_LATER_FUNCTIONS = frozenset(
    {"HSTACK", "ISOMITTED", "LAMBDA", "LET", "MAKEARRAY", "MAP", "NUMBERVALUE", "UNICHAR", "XMATCH"}
)
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\[[a-z_]+\]|[\w.]+""")


def as_stored(formula: str) -> str:
    """With the prefixes that Excel hides: of functions that came after 2007, of variables and of optional arguments."""

    def prefixed(match: re.Match[str]) -> str:
        token = match[0]
        if token in _LATER_FUNCTIONS:
            return f"_xlfn.{token}"
        if token.startswith("["):
            return f"_xlop.{token[1:-1]}"
        return f"_xlpm.{token}" if token[0].islower() and not token.startswith(HELPER) else token

    return _TOKEN.sub(prefixed, formula)


def function_names(report: Report, existing: Mapping[str, str]) -> dict[str, str | None]:
    """The names to set in a workbook, with their formulas, and with None those of an earlier card to remove.

    ``existing`` has the workbook's names. Only the formula of one that is spelled like the function is looked at.
    """
    if "xlscore_card" not in (*report.names, *report.retired_names):
        return {}
    defined = {name: formula for sheet in report.sheets for name, formula in sheet.functions.items()}
    ours = [name for name in existing if name == SPARE_NAME or name.startswith(HELPER)]
    for name, formula in existing.items():
        if name.upper() == FUNCTION and HELPER in formula.lower():
            ours.append(name)
        elif name.upper() == FUNCTION and FUNCTION in defined:
            defined[SPARE_NAME] = defined.pop(FUNCTION)
    return {name: None for name in ours if name not in defined} | defined
