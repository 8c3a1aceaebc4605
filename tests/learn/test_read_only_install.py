"""numba keeps its machine code beside the source or in the user's cache, and neither may be writable."""

import subprocess
import sys

import pytest

FIT = """
import tempfile
def refuse(*_, **__):
    raise PermissionError(13, "Read-only file system")
tempfile.TemporaryFile = refuse  # How numba tries a folder. File modes would not stop an administrator.
import xlscore
from tests.support.loans import loans
print(len(xlscore.fit(loans(200), method="perceptron").sections), "xlscore.learn.kernels" in __import__("sys").modules)
"""


@pytest.mark.slow
def test_the_first_fit_runs_where_no_cache_can_be_written(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", FIT], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    sections, is_compiled = done.stdout.split()
    assert (int(sections) > 0, is_compiled) == (True, "True")
