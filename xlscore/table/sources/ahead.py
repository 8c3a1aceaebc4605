"""Making the next piece of a stream on a second thread, while the caller works on the last."""

from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def one_ahead(pieces: Iterator[T]) -> Iterator[T]:
    """The same pieces, none of which may be None. It pays where either side works outside the interpreter's lock."""
    from concurrent.futures import ThreadPoolExecutor

    def following() -> T | None:
        return next(pieces, None)

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(following)
        while (piece := coming.result()) is not None:
            coming = thread.submit(following)
            yield piece
