"""What is refused. tests/windows/test_wine.py builds a bundle, and runs it."""

import sys

import pytest

from xlscore.errors import XlscoreError
from xlscore.excel.addin.bundle import bundle


def test_a_target_that_is_no_zip_is_refused(tmp_path):
    with pytest.raises(XlscoreError, match=r"ending \.zip"):
        bundle(tmp_path / "bundle.exe")


def test_a_folder_without_a_windows_python_is_refused(tmp_path):
    with pytest.raises(XlscoreError, match="no whole Python for Windows"):
        bundle(tmp_path / "bundle.zip", tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows bundles its own Python")
def test_without_micromamba_the_other_ways_to_a_python_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(XlscoreError, match="--python"):
        bundle(tmp_path / "bundle.zip")
