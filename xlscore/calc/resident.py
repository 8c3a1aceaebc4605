"""The process that the extension starts. It serves the functions and the menu until LibreOffice ends."""

import os
import sys
from contextlib import suppress
from typing import Any

from xlscore.calc.cells import read_range
from xlscore.calc.extension.channel import Channel
from xlscore.host import functions
from xlscore.host.signatures import SIGNATURES

_FUNCTIONS = {signature.name: getattr(functions, signature.name) for signature in SIGNATURES}


class Lent:
    """An object of LibreOffice's, for the length of one call. There, only properties start with a capital."""

    _channel: Channel
    _number: int

    def __init__(self, channel: Channel, number: int) -> None:
        vars(self).update(_channel=channel, _number=number)

    def __getattr__(self, name: str) -> Any:
        if name[0].isupper():
            return self._channel.ask("get", self, name)
        return lambda *arguments: self._channel.ask("call", self, name, *arguments)

    def __setattr__(self, name: str, value: Any) -> None:
        self._channel.ask("set", self, name, value)


def calculate(name: str, document: Any, *arguments: Any) -> Any:
    given = (read_range(item, document) if isinstance(item, Lent) else item for item in arguments)
    return _FUNCTIONS[name](*given)


def press(*arguments: Any) -> None:
    from xlscore.calc.menu import choose  # The functions start sooner without the use cases.

    choose(*arguments)


def serve() -> None:
    writer = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Nothing that a library prints may reach the pipe.
    channel: Channel = Channel(
        sys.stdin.buffer,
        writer,
        {"calculate": calculate, "press": press},
        lambda item: {"number": item._number} if isinstance(item, Lent) else item.item(),
        lambda lent: Lent(channel, lent["number"]),
    )
    with suppress(EOFError, BrokenPipeError):
        channel.listen()


if __name__ == "__main__":
    serve()
