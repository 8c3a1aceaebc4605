"""What xlscore tells its user: errors that stop the work, and notes that do not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

_PASSWORD = re.compile(
    r"""(?ix) ( (;\s*)? (?:pwd|passw(?:or)?d|secret|token) \s*=\s* ) (?! \*\*\*(?:\W|$) )
    (?: \{(?:[^}]|}})*} | '(?:[^'\\]|\\.)*' | "[^"]*" | (?(2) [^;\n]+ | [^&\s]+ ) )"""
)
"""Quoted, or else up to the next semicolon (ODBC) or the next space or ampersand."""


def column_letters(column: int) -> str:
    """The letters of a sheet's column, counted from 1."""
    letters = ""
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return letters


@dataclass(frozen=True)
class Place:
    """A sheet or file, and perhaps a row, a column or a cell in it. Both count from 1."""

    sheet: str
    row: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        if self.row and self.column:
            return f"{self.sheet}!{column_letters(self.column)}{self.row}"
        if self.column:
            return f"{self.sheet}, column {column_letters(self.column)}"
        if self.row:
            return f"{self.sheet}, row {self.row}"
        return self.sheet


class XlscoreError(ValueError):
    """A problem that the user can mend. The message gives its place, its cause and the remedy."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        message, place = masked(message), place and replace(place, sheet=masked(place.sheet))
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return _located(self.message, self.place)


class InputError(XlscoreError):
    """Something is wrong with what a table, an option or a card holds."""


class FileError(XlscoreError):
    """A file cannot be read or written: it is missing, locked, damaged or of an unknown kind, or the disk is full."""


class XlscoreWarning(UserWarning):
    """How `xlscore.fit` tells of a note at the level "warning"."""


class NoTableError(InputError):
    """A sheet holds nothing that looks like a table."""


class InseparableError(InputError):
    """A hard margin was asked for, and no hyperplane separates the two classes."""


class NoteCode(Enum):
    """The kinds of note that code acts on. It goes by these, never by a note's words, which may change."""

    OUTCOMES_ABSENT = auto()
    OUTCOMES_UNUSABLE = auto()
    COSTS_UNUSABLE = auto()
    DECIMAL_GUESSED = auto()
    COSTS_ASSUMED = auto()
    CUTOFF = auto()
    NO_GAIN = auto()
    """The card does no better than some rival, which is the worst that can be said of it."""
    LEFT_OUT = auto()


@dataclass(frozen=True)
class Note:
    """Something that was skipped, cleaned or guessed ("info"), or that looks wrong ("warning")."""

    message: str
    place: Place | None = None
    level: Literal["info", "warning"] = "info"
    code: NoteCode | None = None

    def __str__(self) -> str:
        return _located(self.message, self.place)


def worst_first(notes: Iterable[Note]) -> list[Note]:
    """Each note once, with the warnings before the others."""
    return sorted(
        dict.fromkeys(notes), key=lambda note: (note.level != "warning", note.code != NoteCode.NO_GAIN)
    )


def notes_json(notes: Sequence[Note]) -> dict[str, list[str]]:
    return {
        key: [str(note) for note in notes if note.level == level]
        for key, level in (("warnings", "warning"), ("notes", "info"))
    }


def _located(message: str, place: Place | None) -> str:
    return masked(f"{place}: {message}" if place else message[:1].upper() + message[1:])


def masked(text: str) -> str:
    """Without the password of a URL or a connection string, which may have been typed where a file's name belongs."""
    text = _PASSWORD.sub(r"\1***", text)
    return re.sub(r"(\w\w:(?:/{1,2}|\\)[^:/\\\s]*:)\S*@", r"\1***@", text)
