"""Text stays text, and formulas stay within Excel's limits."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.support.office import recalculated
from tests.support.reports import PLAIN
from xlscore.batch.xlsx.cell_text import check_formula, stored_text
from xlscore.batch.xlsx.workbook import save_report
from xlscore.report.layout.sheet import Bulk, BulkColumn, Report, Sheet

AWKWARD = [
    *("=1+1", "+1", "@x", "#N/A", "TRUE", "007", "1-5", "1e5", "'quoted", "O'Neil", '"', "{row}"),
    *("<0", "a & b", "]]>", "&amp;", "</sheetData>", " edges ", "\u00a0", "two\nlines", "a\tb", "Zoë 😀 貸"),
    *("bell\x07", "_x000D_", "_x005F_", "_x0041__x0042_"),
]


def saved_both_ways(texts, path):
    cells = {(row, 1): (text, PLAIN) for row, text in enumerate(texts, 1)}
    bulk = Bulk(1, len(texts), [BulkColumn(text_codes=np.arange(len(texts)), texts=texts)])
    save_report(Report([Sheet("Cells", cells), Sheet("Bulk", bulk=bulk)]), None, path)
    return path


def read_both(path):
    with CalamineWorkbook.from_path(path) as workbook:
        return [
            [row[0] for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()]
            for name in ("Cells", "Bulk")
        ]


def test_awkward_text_reads_back_as_it_was(tmp_path):
    texts = [*AWKWARD, "_x0041\x01", "a\r\nb", "\0", " ", "x" * 32_767, "\x01" * 32_767]
    assert read_both(saved_both_ways(texts, tmp_path / "text.xlsx")) == [texts, texts]


@pytest.mark.office
def test_libreoffice_reads_awkward_text_as_text(tmp_path):
    path = recalculated(saved_both_ways(AWKWARD, tmp_path / "text.xlsx"), tmp_path)
    assert read_both(path) == [AWKWARD, AWKWARD]


def test_text_too_long_for_a_cell_is_visibly_cut_between_characters(tmp_path):
    cut = ["x" * 32_766 + "…", "x" + "😀" * 16_382 + "…"]
    assert read_both(saved_both_ways(["x" * 40_000, "x" + "😀" * 20_000], tmp_path / "long.xlsx")) == [
        cut,
        cut,
    ]


@given(
    st.lists(st.sampled_from(["_", "x", "_x0041", "_x005F_", "\x01", "\ud800", "\uffff"]) | st.text()).map(
        "".join
    )
)
def test_stored_text_is_valid_xml_and_unescapes_to_the_original(text):
    stored = stored_text(text)
    assert not re.search("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", stored)
    assert re.sub("_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), stored) == text


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        (lambda n: "=1" + " " * (n - 2), 8192),
        (lambda n: '="' + '""' * n + '"', 255),
        (lambda n: "=" + "ABS((" * n + "1" + "))" * n, 64),
        (lambda n: "=SUM({1,2},\"a,(\",'b,)'!A1" + ",1" * (n - 3) + ")", 255),
    ],
)
def test_a_formula_may_reach_each_of_excels_limits_but_not_pass_it(formula, limit):
    check_formula(formula(limit))
    with pytest.raises(ValueError, match=f"over {limit:,}"):
        check_formula(formula(limit + 1))
