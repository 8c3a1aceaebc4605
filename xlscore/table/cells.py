"""The values that a cell can hold, whichever host it came from."""

import datetime as dt
from dataclasses import dataclass


@dataclass(frozen=True)
class CellError:
    """An error value, such as ``#N/A``."""

    text: str


Cell = None | bool | int | float | str | dt.date | dt.datetime | dt.time | dt.timedelta | CellError
