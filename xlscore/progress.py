"""How long work says where it is. A terminal and Excel's status bar each show it in their own way."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The progress of work that nobody watches."""
