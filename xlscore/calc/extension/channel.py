"""Calls in both directions over a pair of pipes, one line of JSON each. Both ends use this module."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import IO, Any


class FarError(Exception):
    """The other end could not do what was asked."""


class Channel:
    """``offered`` is all that the other end may call. ``pack`` and ``unpack`` carry what JSON cannot."""

    def __init__(
        self,
        reader: IO[bytes],
        writer: IO[bytes],
        offered: Mapping[str, Callable[..., Any]],
        pack: Callable[[Any], Any],
        unpack: Callable[[dict[str, Any]], Any],
    ) -> None:
        self._reader, self._writer, self._offered = reader, writer, offered
        self._pack, self._unpack = pack, unpack

    def ask(self, name: str, *arguments: Any) -> Any:
        self._send(name, *arguments)
        return self.listen()

    def listen(self) -> Any:
        """Serves the other end's calls until it gives an answer. Raises `EOFError` once it has gone."""
        while line := self._reader.readline():
            name, *arguments = json.loads(line, object_hook=self._unpack)
            if name == "done":
                return arguments[0]
            if name == "failed":
                raise FarError(arguments[0])
            try:
                self._send("done", self._offered[name](*arguments))
            except Exception as error:
                self._send("failed", str(error) or type(error).__name__)
        raise EOFError

    def _send(self, *message: Any) -> None:
        self._writer.write(json.dumps(message, default=self._pack).encode() + b"\n")
        self._writer.flush()
