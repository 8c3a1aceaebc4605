"""The models, and how they score."""

from collections.abc import Callable
from typing import Any

open_book: Callable[[Any], Any]
"""Makes a `Book` of a path or a data frame. `xlscore` plugs the readers in here, so a model knows no file format."""
