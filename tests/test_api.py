import doctest
import shutil

import pytest

import xlscore
from xlscore import api
from xlscore.workflow.example import example_path


@pytest.mark.slow
def test_the_examples_in_the_docstrings_run(tmp_path, monkeypatch):
    shutil.copy(example_path(), tmp_path)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(api)
    assert attempted and not failed


def test_an_error_of_input_is_told_from_an_error_of_a_file(tmp_path):
    with pytest.raises(xlscore.InputError):
        xlscore.fit(example_path(), folds=1)
    with pytest.raises(xlscore.FileError):
        xlscore.fit_workbook(example_path(), tmp_path / "missing" / "result.xlsx")
