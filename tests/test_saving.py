"""Whatever goes wrong while saving, the old file stays whole."""

import errno
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import user_workbooks as users
from tests.support.reference import ROOT
from xlscore.errors import XlscoreError
from xlscore.saving import atomic_write

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions, links or limits")

SAVE_IN_PLACE = """
import sys
from pathlib import Path
from tests.support.reports import example_report
from xlscore.batch.xlsx.workbook import save_report
from xlscore.errors import XlscoreError
{before}
try:
    save_report(example_report(rows={rows}), Path(sys.argv[1]), Path(sys.argv[1]))
except XlscoreError as error:
    print(error)
"""


def start(script, path):
    command = [sys.executable, "-c", script, path]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def save(path):
    with atomic_write(path, is_update=True) as file:
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "loans [2].xlsx"
    path.write_bytes(b"old")
    return path


def test_the_file_changes_only_when_the_block_ends(old):
    with atomic_write(old, is_update=True) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"new", [old])


def test_an_update_does_not_replace_a_save_that_lands_while_it_is_written(old):
    with pytest.raises(XlscoreError, match="in the meantime"), atomic_write(old, is_update=True) as file:
        file.write(b"ours")
        old.write_bytes(b"theirs")
    assert old.read_bytes() == b"theirs" and list(old.parent.iterdir()) == [old]


def test_of_many_updates_at_once_each_survives_or_is_refused(old):
    def append(mark):
        try:
            with atomic_write(old, is_update=True) as file:
                file.write(old.read_bytes() + mark)
        except XlscoreError:
            return None
        return mark

    with ThreadPoolExecutor(8) as threads:
        written = [mark for mark in threads.map(append, [b"<%d>" % n for n in range(200)]) if mark]
    assert written and all(mark in old.read_bytes() for mark in written)


def hold(monkeypatch, times, meanwhile=lambda: None):
    """As Windows answers while a virus scanner has the file."""
    replace, answers = Path.replace, iter([5, 32] * times)

    def held(draft, target):
        if code := next(answers, None):
            meanwhile()
            raise PermissionError(errno.EACCES, f"Windows error {code}")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def test_a_file_that_is_held_briefly_is_replaced_when_it_is_free(old, monkeypatch):
    hold(monkeypatch, 2)
    with atomic_write(old, is_update=True) as file:
        file.write(b"new")
    assert old.read_bytes() == b"new" and list(old.parent.iterdir()) == [old]


def test_a_file_that_stays_held_is_refused(old, monkeypatch):
    hold(monkeypatch, 100)
    before = old.read_bytes()
    with (
        pytest.raises(XlscoreError, match="open in another program"),
        atomic_write(old, is_update=True) as file,
    ):
        file.write(b"new")
    assert old.read_bytes() == before and list(old.parent.iterdir()) == [old]


def test_a_file_that_was_held_to_be_saved_is_not_replaced(old, monkeypatch):
    hold(monkeypatch, 1, lambda: old.write_bytes(b"saved by another"))
    with pytest.raises(XlscoreError, match="in the meantime"), atomic_write(old, is_update=True) as file:
        file.write(b"new")
    assert old.read_bytes() == b"saved by another"


def test_an_interruption_leaves_the_old_file_and_no_draft(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old):
        raise KeyboardInterrupt
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_run_killed_while_saving_leaves_the_old_workbook_and_its_draft_is_swept_later(tmp_path):
    path = users.made(users.full_of_features, tmp_path)
    before = path.read_bytes()
    with start(SAVE_IN_PLACE.format(before="", rows=1_000_000), path) as run:
        while not (drafts := [draft for draft in tmp_path.glob(".*") if draft.stat().st_size]):
            assert run.poll() is None, run.communicate()
        run.kill()
    assert path.read_bytes() == before

    save(path)
    assert drafts[0].exists()  # For all we know, another run is still writing it.
    os.utime(drafts[0], (0, 0))
    save(path)
    assert list(tmp_path.iterdir()) == [path]


@posix_only
@pytest.mark.parametrize("room", [500, 12_000, 60_000])
def test_running_out_of_room_leaves_the_old_workbook(room, tmp_path):
    path = users.made(users.full_of_features, tmp_path)
    before = path.read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    message, errors = start(SAVE_IN_PLACE.format(before=limit, rows=20_000), path).communicate()
    assert "Save to another disk. Nothing was changed." in message
    assert not errors
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_full_disk_is_named_as_the_cause(old):
    with pytest.raises(XlscoreError, match=r"the disk is full\. Free some space"), atomic_write(old):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert old.read_bytes() == b"old"


def test_a_missing_folder_and_a_folders_name_are_explained(tmp_path):
    with pytest.raises(XlscoreError, match=r"there is no folder .*absent"):
        save(tmp_path / "absent" / "out.xlsx")
    with pytest.raises(XlscoreError, match="name of a folder"):
        save(tmp_path)


def test_a_read_only_file_is_not_replaced(old):
    old.chmod(0o444)
    with pytest.raises(XlscoreError, match="it is read-only"):
        save(old)
    assert old.read_bytes() == b"old"


@posix_only
def test_a_read_only_folder_is_explained():
    script = """
import os, sys
from xlscore.saving import atomic_write
if os.getuid() == 0:  # Who may write anywhere.
    os.setuid(65534)
with atomic_write(sys.argv[1]):
    pass
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        assert "you may not write in its folder" in start(script, Path(folder) / "out.xlsx").communicate()[1]


@posix_only
@pytest.mark.parametrize("pattern", ["~${}", ".~lock.{}#"])
def test_a_workbook_that_is_opened_meanwhile_in_excel_or_libreoffice_is_not_replaced(old, pattern):
    with pytest.raises(XlscoreError, match="open in Excel or LibreOffice"), atomic_write(old):
        old.with_name(pattern.format(old.name)).touch()
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("lock", ["flock", "lockf"])
def test_a_file_that_another_program_holds_is_not_replaced(old, lock):
    script = f"""
import sys, time
file = open(sys.argv[1], "r+b")
if sys.platform != "win32":
    import fcntl
    fcntl.{lock}(file, fcntl.LOCK_EX)
print(flush=True)
time.sleep(60)
"""
    with start(script, old) as holder:
        try:
            holder.stdout.readline()
            with pytest.raises(XlscoreError, match=r"open in another program\. Close it"):
                save(old)
        finally:
            holder.kill()
    assert old.read_bytes() == b"old"


@posix_only
def test_a_link_is_followed_and_permissions_are_kept(old):
    old.chmod(0o640)
    link = old.with_name("link.xlsx")
    link.symlink_to(old)
    save(link)
    assert link.is_symlink()
    assert (old.read_bytes(), old.stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_new_file_has_the_usual_permissions_and_may_have_a_long_name(old):
    path = old.with_name("貸" * 80 + ".xlsx")
    save(path)
    assert path.stat().st_mode == old.stat().st_mode
