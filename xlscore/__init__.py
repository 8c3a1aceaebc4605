"""Cost-sensitive credit scorecards for Excel.

The names in ``__all__`` are public. They are loaded on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xlscore.errors import FileError, InputError, XlscoreError, XlscoreWarning
from xlscore.version import __version__

if TYPE_CHECKING:
    from xlscore.api import (
        check,
        compare,
        diff,
        export_card,
        fit,
        fit_workbook,
        import_card,
        load,
        monitor,
        recalibrate,
        score_file,
        screen,
        validate,
        vintage,
        write_report,
    )
    from xlscore.model.piecewise import PiecewiseModel
    from xlscore.model.scorecard import Scorecard

__all__ = [
    "FileError", "InputError", "PiecewiseModel", "Scorecard", "XlscoreError", "XlscoreWarning", "__version__",
    "check", "compare", "diff", "export_card", "fit", "fit_workbook", "import_card", "load", "monitor", "recalibrate",
    "score_file", "screen", "validate", "vintage", "write_report",
]  # fmt: skip

_MODULES = {"Scorecard": "xlscore.model.scorecard", "PiecewiseModel": "xlscore.model.piecewise"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'xlscore' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "xlscore.api")), name)


def __dir__() -> list[str]:
    return __all__
