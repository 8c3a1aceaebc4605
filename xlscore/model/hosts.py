"""The host that computes on arrays, and the base of those whose expressions are text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xlscore.table.text import number_text

_FUNCTIONS = {"-": np.subtract, "<": np.less, ">": np.greater, "=": np.equal, "ABS": np.abs}


class Arrays:
    """A word is its code."""

    def call(self, function: str, *arguments: Any) -> Any:
        return _FUNCTIONS[function](*arguments)

    def first(self, cases: Sequence[tuple[Any, Any]], otherwise: Any) -> Any:
        return np.select([test for test, _ in cases], [value for _, value in cases], otherwise)

    def word(self, words: Sequence[str], code: int) -> int:
        return code


class Infix:
    def call(self, function: str, *arguments: Any) -> str:
        parts = [part if isinstance(part, str) else number_text(part) for part in arguments]
        return f"{function}({', '.join(parts)})" if function.isalpha() else f"({f' {function} '.join(parts)})"
