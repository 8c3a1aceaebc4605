"""The values that a cell can hold, whichever host it came from."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CellError:
    """An error value, such as ``#N/A``."""

    text: str


class MissingCode(str):
    """A blank that says why: a lettered missing value such as ``.a``, or one that was declared, such as ``-99``."""


Cell = None | bool | int | float | str | dt.date | dt.datetime | dt.time | dt.timedelta | CellError

_ERROR_NAMES = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! "
    "#NV #WERT! #BEZUG! #ZAHL! #N/D #N/B #VALEUR! #VALORE! #VALOR! #¡VALOR! #¡DIV/0! #Н/Д"
)
ERRORS = {text: CellError(text) for text in _ERROR_NAMES.split()}
"""Error values as they are spelled in a CSV file, or after they were pasted as text."""

UNCACHED = CellError("a formula without a value")

Grid = Sequence[Sequence[Cell]]

Span = tuple[int, int, int, int]
"""First row, first column, last row and last column, from 1."""
