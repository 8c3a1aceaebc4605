"""Writing a file so that it is either wholly new or left as it was."""

import errno
import glob
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from xlscore.errors import FileError, Place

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
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A draft that takes the place of ``path`` once the block has ended without an error.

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
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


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
