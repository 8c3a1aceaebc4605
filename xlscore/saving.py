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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import BinaryIO

import click

from xlscore.errors import FileError, Note, Place, XlscoreWarning

_COPIES: ContextVar[list[Note]] = ContextVar("copies")
_ABANDONED_AFTER_SECONDS = 3600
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
    path: str | os.PathLike[str], *, is_update: bool = False, loses: str = ""
) -> Iterator[BinaryIO]:
    """A draft that takes the place of ``path`` once the block has ended without an error.

    The old file is first kept as a copy, unless it is ours and unchanged, or the new one ``is_update`` of it and
    carries on what it holds. ``loses`` says what would be lost even so, and then there is always a copy.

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
            with draft.open("xb") as file:
                _inherit_permissions(draft, target)
                yield file
                file.flush()
                os.fsync(file.fileno())
            check_writable(path)
            new, old = _checksum(draft), _checksum(target) if target.exists() else None
            is_ours = old is None or old == _noted(target)
            if old not in (None, new) and (loses or not (is_ours or is_update)):
                _keep(target, loses or "it is not as xlscore last wrote it")
            draft.replace(target)
        # An update of the user's file is still the user's.
        if is_ours or not is_update:
            with suppress(OSError):
                _note_of(target).parent.mkdir(parents=True, exist_ok=True)
                _note_of(target).write_bytes(new)
    finally:
        with suppress(OSError):
            draft.unlink()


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


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _note_of(target: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.normcase(target))).hexdigest()[:32]
    return Path(click.get_app_dir("xlscore", roaming=False)) / "written" / name


def _noted(target: Path) -> bytes | None:
    with suppress(OSError):
        return _note_of(target).read_bytes()
    return None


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
        with target.open("r+b") as file:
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
