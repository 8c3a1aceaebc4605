"""Writing a file so that it is either wholly new or left as it was, and so that nothing of the user's is lost.

The checksum of each file that we write is noted in the user's folder of settings, not beside the file. A file
that does not match its note is copied before it is replaced, so losing the notes costs a copy and nothing more.
"""

import errno
import glob
import hashlib
import os
import shutil
import stat
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import BinaryIO, TypeVar

import click

from xlscore.errors import FileError, Note, Place, XlscoreWarning

_COPIES: ContextVar[list[Note]] = ContextVar("copies")
_T = TypeVar("_T")
_ABANDONED_AFTER_SECONDS = 3600
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
"""Seconds between tries on a file that another program holds."""
_LONGEST_TURN_SECONDS = 10
_UPDATED = b" updated"
"""Follows the checksum in the note on a file of ours that has been worked on in place."""
_SAVED_MEANWHILE = (
    "another program or command has saved it in the meantime, and that work would be lost. Run this again"
)
_FULL = "the disk is full. Free some space, or save to another disk"
_IN_USE = "it is read-only, or open in another program. Close it, or save under another name"
_OPEN_IN_OFFICE = (
    "it is open in Excel or LibreOffice. Close it, or save under another name. "
    'If it is not open, delete the leftover file "{}" beside it'
)
_FOLDER_IS_READ_ONLY = "you may not write in its folder. Save to another folder"
_CAUSES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "it would be larger than the disk or your account allows. Save to another disk",
    errno.EROFS: _FOLDER_IS_READ_ONLY,
    errno.EACCES: _IN_USE,
    errno.EPERM: _IN_USE,
    errno.EBUSY: _IN_USE,
    errno.EAGAIN: _IN_USE,
}


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], *, is_update: bool = False, loses: str = "", as_read: bytes | None = None
) -> Iterator[BinaryIO]:
    """A draft that takes the place of ``path`` once the block has ended without an error.

    The old file is first kept as a copy, unless it is ours and unchanged, or the new one ``is_update`` of it and
    carries on what it holds. ``loses`` says what would be lost even so, and then there is always a copy.

    An update is refused if the file has changed since it was read: since the block began, or since its
    `checksum` was ``as_read``.

    A symbolic link is followed, and a file that is replaced hands on its permissions. Windows cannot replace
    an open file, so a block that reads ``path`` must close it.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    prefix = f".{target.name[:50]}."
    draft = target.with_name(f"{prefix}{os.urandom(4).hex()}.xlscore-draft")
    _sweep(target.parent, f"{glob.escape(prefix)}*.xlscore-draft")
    try:
        with _explained(path):
            if is_update and as_read is None:
                as_read = checksum(target)
            with draft.open("xb") as file:
                _inherit_permissions(draft, target)
                yield file
                file.flush()
                os.fsync(file.fileno())
            check_writable(path)
            new, stamp = checksum(draft), _stamp(target)
            old = checksum(target)
            if is_update and old != as_read:
                raise _refusal(path, _SAVED_MEANWHILE)
            noted = _noted(target)
            if old and old != new and (why := loses or _why_keep(old, noted, is_update)):
                _keep(target, why)
            with _turn(target.with_name(f"{prefix}xlscore-lock")):
                if not _patiently(lambda: _replace_if_unchanged(draft, target, stamp)):
                    raise _refusal(path, _SAVED_MEANWHILE)
        if not (is_update and old):
            _note(target, new)
        elif noted.startswith(old):  # An update of the user's file is still the user's.
            _note(target, new + _UPDATED)
    finally:
        with suppress(OSError):
            draft.unlink()


def _why_keep(old: bytes, noted: bytes, is_update: bool) -> str:
    if is_update or noted == old:
        return ""
    if noted == old + _UPDATED:
        return "it has been worked on in place, and the new one does not hold that work"
    return "it is not as xlscore last wrote it"


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """What any save changes, and is quick enough to compare in the moment before a file is replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _replace_if_unchanged(draft: Path, target: Path, stamp: tuple[int, int, int] | None) -> bool:
    if _stamp(target) != stamp:
        return False
    draft.replace(target)
    return True


@contextmanager
def _turn(lock: Path) -> Iterator[None]:
    """Commands take turns at replacing a file. The lock is a folder, which only one can create, on any disk."""
    deadline = time.monotonic() + _LONGEST_TURN_SECONDS
    while time.monotonic() < deadline:  # After that, the lock is one that a killed run left behind.
        try:
            lock.mkdir()
            break
        except (
            FileExistsError,
            PermissionError,
        ):  # Windows gives the second while the folder is being removed.
            time.sleep(0.02)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()


def _patiently(action: Callable[[], _T]) -> _T:
    """Tries for about three seconds, since a virus scanner or OneDrive holds a new file briefly.

    Python raises Windows' errors 5 (access denied) and 32 (in use by another process) as `PermissionError`.
    """
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


@contextmanager
def copies_kept() -> Iterator[list[Note]]:
    """Gathers the notes on the copies that are made in the block. Outside of one, each is an `XlscoreWarning`."""
    token = _COPIES.set([])
    try:
        yield _COPIES.get()
    finally:
        _COPIES.reset(token)


def _keep(target: Path, why: str) -> None:
    for number in count(1):
        copy = target.with_stem(f"{target.stem[:200]}.earlier{number if number > 1 else ''}")
        with suppress(FileExistsError):
            copy.touch(0o600, exist_ok=False)
            break
    try:
        with copy.open("wb") as file, target.open("rb") as original:
            shutil.copyfileobj(original, file)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        copy.unlink()
        raise
    _inherit_permissions(copy, target)
    note = Note(f"{why}, so the old file is kept as {copy.name}.", Place(target.name), "warning")
    if (notes := _COPIES.get(None)) is None:
        warnings.warn(str(note), XlscoreWarning, stacklevel=5)
    else:
        notes.append(note)


def checksum(path: Path) -> bytes:
    """Empty if there is no such file."""
    with _explained(path), suppress(FileNotFoundError), _patiently(lambda: path.open("rb")) as file:
        return hashlib.file_digest(file, "sha256").digest()
    return b""


def _note_of(target: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.normcase(target))).hexdigest()[:32]
    return Path(click.get_app_dir("xlscore", roaming=False)) / "written" / name


def _noted(target: Path) -> bytes:
    with suppress(OSError):
        return _note_of(target).read_bytes()
    return b""


def _note(target: Path, content: bytes) -> None:
    with suppress(OSError):
        _note_of(target).parent.mkdir(parents=True, exist_ok=True)
        _note_of(target).write_bytes(content)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what saving to ``path`` would raise later, as far as that can be told."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise _refusal(path, f'there is no folder "{target.parent}". Create it, or save to another')
        if not os.access(target.parent, os.W_OK):
            raise _refusal(path, _FOLDER_IS_READ_ONLY)
        if not target.exists():
            return
        if not target.is_file():
            raise _refusal(path, "that is the name of a folder or a device. Give the name of a file")
        if not target.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise _refusal(path, "it is read-only. Make it writable, or save under another name")
        # On Windows this fails while Excel has the file. Elsewhere nothing stops us, so we look for signs.
        with _patiently(lambda: target.open("r+b")) as file:
            if sys.platform != "win32":
                import fcntl

                for name in (f"~${target.name}", f".~lock.{target.name}#"):
                    if os.path.lexists(target.with_name(name)):
                        raise _refusal(path, _OPEN_IN_OFFICE.format(name))
                for lock in fcntl.flock, fcntl.lockf:
                    try:
                        lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        lock(file, fcntl.LOCK_UN)
                    except OSError as error:
                        if _CAUSES.get(error.errno or 0) == _IN_USE:  # Else the disk has no locks.
                            raise


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        other = f'the system says "{error.strerror or error}". Save under another name, or to another folder'
        raise _refusal(path, _CAUSES.get(error.errno or 0, other)) from error


def _refusal(path: str | os.PathLike[str], cause: str) -> FileError:
    return FileError(f"cannot be saved, because {cause}. Nothing was changed.", Place(os.fspath(path)))


def _inherit_permissions(draft: Path, target: Path) -> None:
    """As far as the disk and the user's rights allow."""
    with suppress(OSError):
        old = target.stat()
        draft.chmod(stat.S_IMODE(old.st_mode))
        if sys.platform != "win32":
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)


def _sweep(folder: Path, pattern: str) -> None:
    """Delete the drafts that killed runs left behind."""
    with suppress(OSError):
        for draft in folder.glob(pattern):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()
