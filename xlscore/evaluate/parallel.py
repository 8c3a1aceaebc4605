"""Refits side by side, where that saves time and does not cost too much memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# On a smaller table the interpreter's lock is held most of the time. Each thread has a copy of the table.
_FEWEST_CELLS = 200_000
_MOST_CELLS_AT_ONCE = 20_000_000


def each(refit: Callable[[int], T], numbers: Iterable[int], cells: int) -> Iterator[T]:
    """The results in order, for a table of so many cells."""
    threads = min(os.cpu_count() or 1, _MOST_CELLS_AT_ONCE // max(cells, 1))
    if cells < _FEWEST_CELLS or threads < 2:
        yield from map(refit, numbers)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(refit, numbers)
