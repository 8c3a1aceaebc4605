import csv
import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.office import convert
from xlscore.batch.csv import write_csv
from xlscore.errors import XlscoreError
from xlscore.report.layout.sheet import BulkColumn


def text_column(texts):
    return BulkColumn(text_codes=np.arange(len(texts)), texts=texts)


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_chunks_follow_each_other_with_whole_numbers_written_whole(tmp_path):
    chunks = [
        [BulkColumn(np.array([1.0, -0.0, 1234567890123456.0])), text_column(["Zoë", "a,b", "007"])],
        [BulkColumn(np.empty(0)), text_column([])],
        [BulkColumn(np.array([-0.25, math.nan, 3]), np.array([-1, -1, 0]), ["x"]), BulkColumn()],
    ]
    write_csv(tmp_path / "out.csv", ["id", "name"], iter(chunks))
    expected = 'id,name\n1,Zoë\n0,"a,b"\n1234567890123456,007\n-0.25,\n,\nx,\n'
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('",\r\n')), min_size=1))
def test_any_text_reads_back_as_it_was_but_for_a_guarding_apostrophe(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(path, ["text"], [[text_column(texts)]])
    for text, [found] in zip(texts, read(path)[1:], strict=True):
        assert found == text or (found == "'" + text and text.strip()[0] in "=+-@")


@pytest.mark.office
def test_text_that_would_run_as_a_formula_is_guarded_and_signed_numbers_are_not(tmp_path):
    formulas, harmless = (
        ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1"],
        ["-5", "+1.5e3", "-", "a=b", "1-5"],
    )
    path = tmp_path / "out.csv"
    write_csv(path, ["=header"], [[text_column(formulas + harmless)]])
    assert [row[0] for row in read(path)] == ["'=header", *("'" + text for text in formulas), *harmless]
    [opened] = convert([path], "xlsx", tmp_path)
    assert "f" not in {cell.data_type for cell in openpyxl.load_workbook(opened).active["A"]}


def test_an_error_in_a_later_chunk_leaves_the_old_file(tmp_path):
    def chunks():
        yield [text_column(["a"])]
        raise XlscoreError("a bad row")

    path = tmp_path / "out.csv"
    path.write_bytes(b"old")
    with pytest.raises(XlscoreError, match="bad row"):
        write_csv(path, ["text"], chunks())
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
