"""How long work says where it is. A terminal and Excel's status bar each show it in their own way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The progress of work that nobody watches."""


_watcher: ContextVar[Progress] = ContextVar("watcher", default=silent)


@contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    """What this thread `announce`s meanwhile goes to ``progress``."""
    token = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(token)


def announce(message: str) -> None:
    """For work far below a use case, such as reading a file, which is handed no `Progress`."""
    _watcher.get()(message)
