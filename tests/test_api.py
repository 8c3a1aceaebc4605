import doctest
import shutil
import zipfile

import pytest

import xlscore
from tests.support.loans import loans, save_csv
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


@pytest.mark.slow
def test_the_document_is_written_from_python_and_one_that_was_edited_is_kept(tmp_path):
    path = save_csv(tmp_path / "loans.csv", loans(200))
    (tmp_path / "loans.docx").write_bytes(b"the validator's remarks")
    with pytest.warns(xlscore.XlscoreWarning, match="kept as loans.earlier.docx"):
        xlscore.write_report(xlscore.fit(path, folds=2), path)
    assert "word/document.xml" in zipfile.ZipFile(tmp_path / "loans.docx").namelist()


def test_an_edited_parquet_file_is_kept(tmp_path):
    card = xlscore.import_card(
        [["Characteristic", "Bin", "Points"], ["a", "<1", 1], ["a", "1+", 2]], cutoff=1
    )
    (tmp_path / "out.parquet").write_bytes(b"mine")
    for values in [0], [0, 3]:
        xlscore.score_file(card, {"a": values}, tmp_path / "out.parquet")
    assert [path.read_bytes() for path in tmp_path.glob("*earlier*")] == [b"mine"]
