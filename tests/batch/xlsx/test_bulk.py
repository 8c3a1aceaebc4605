"""Streamed rows are the cells that openpyxl would have written."""

import math
import tracemalloc

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.support.office import convert
from tests.support.packages import faults
from tests.support.reports import HEADER, PLAIN, TOTAL
from xlscore.batch.columns import spell, spell_number
from xlscore.batch.xlsx.bulk import bulk_rows
from xlscore.batch.xlsx.workbook import save_report
from xlscore.report.layout.sheet import Bulk, BulkColumn, Formula, Report, Sheet

TEXTS = ["accept", "a < b & c", " 007 ", "Zoë", ""]


def mixed_bulk(rows):
    random = np.random.default_rng(0)
    whole = random.integers(-5, 5, rows).astype(float)
    gaps = np.where(random.random(rows) < 0.2, math.nan, random.normal(size=rows).round(9) * 1024)
    codes = random.integers(-3, len(TEXTS), rows)
    formula = "=IF('My loans'!A{source}<A{row},\"<{{&\",SUM({{1,2}}))"
    columns = [
        BulkColumn(whole, style=TOTAL),
        BulkColumn(gaps),
        BulkColumn(text_codes=codes, texts=TEXTS, style=HEADER),
        BulkColumn(gaps, codes, TEXTS),
        BulkColumn(),
        BulkColumn(whole, formula="=A{row}", style=TOTAL),
        BulkColumn(gaps, codes, TEXTS, formula=formula, is_fixed=random.random(rows) < 0.3),
    ]
    return Bulk(3, rows, columns, source_rows=np.arange(rows) * 2 + 7)


def one_by_one(bulk):
    """Each cell's place, its value or formula, and its style."""
    for index in range(bulk.rows):
        for number, column in enumerate(bulk.columns, 1):
            value = None
            if column.text_codes is not None and column.text_codes[index] >= 0:
                value = column.texts[column.text_codes[index]] or None
            elif column.numbers is not None and not math.isnan(column.numbers[index]):
                value = float(column.numbers[index])
            if column.formula and not (column.is_fixed is not None and column.is_fixed[index]):
                value = Formula(
                    column.formula.format(row=bulk.top + index, source=bulk.source_rows[index]), value
                )
            yield (bulk.top + index, number), (value, column.style)


def test_streamed_rows_have_the_cells_that_plain_openpyxl_writes(tmp_path):
    bulk, plain = mixed_bulk(200), openpyxl.Workbook()
    for place, (content, _) in one_by_one(bulk):
        plain.active.cell(*place, content.text if isinstance(content, Formula) else content)
    plain.save(tmp_path / "plain.xlsx")
    save_report(Report([Sheet("Sheet", bulk=bulk)]), None, tmp_path / "streamed.xlsx")

    expected, found = (
        openpyxl.load_workbook(tmp_path / name).active for name in ("plain.xlsx", "streamed.xlsx")
    )
    assert list(found.values) == list(expected.values)


@pytest.mark.parametrize("results", [False, True])
def test_streamed_rows_have_the_types_styles_and_results_of_cells_drawn_one_by_one(results, tmp_path):
    bulk, header = mixed_bulk(100), {(1, 1): ("Header", HEADER)}
    sheets = [Sheet("Streamed", header, bulk), Sheet("Drawn", header | dict(one_by_one(bulk)))]
    save_report(Report(sheets), None, tmp_path / "both.xlsx")

    streamed, drawn = (
        [(cell.coordinate, cell.value, cell.data_type, cell.style_id) for row in sheet for cell in row]
        for sheet in openpyxl.load_workbook(tmp_path / "both.xlsx", data_only=results)
    )
    assert streamed == drawn
    assert not faults(tmp_path / "both.xlsx")


@pytest.mark.office
def test_a_large_sheet_without_cell_addresses_is_read_by_calamine_and_libreoffice(tmp_path):
    rows = 26_000
    numbers = np.arange(rows, dtype=float)
    columns = [BulkColumn(numbers), *[BulkColumn()] * 17, BulkColumn(None, np.arange(rows) % 2, ["a", "b"])]
    bulk = Bulk(2, rows, [*columns, BulkColumn(-numbers / 4)])
    assert b"<c r=" not in next(bulk_rows(bulk, ["1"] * 20))
    path = tmp_path / "large.xlsx"
    save_report(Report([Sheet("Large", {(1, 1): ("Row", PLAIN)}, bulk)]), None, path)

    expected = [[row, *[""] * 17, "ab"[row % 2], -row / 4] for row in range(rows)]
    for file in path, *convert([path], "xlsx", tmp_path / "again"):
        assert (
            CalamineWorkbook.from_path(file).get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
            == expected
        )


def test_a_bulk_of_no_rows_leaves_only_the_header(tmp_path):
    sheet = Sheet("Empty", {(1, 1): ("Row", PLAIN)}, Bulk(2, 0, [BulkColumn(np.empty(0))]))
    save_report(Report([sheet]), None, tmp_path / "empty.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "empty.xlsx").active.values) == [("Row",)]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(rows):
        report = Report([Sheet("Large", bulk=Bulk(1, rows, [BulkColumn(np.arange(rows) % 7.0)] * 20))])
        tracemalloc.start()
        save_report(report, None, tmp_path / "large.xlsx")
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(300_000) < 1.5 * peak(30_000)


@given(
    st.lists(
        st.floats() | st.integers(-3, 3).map(float) | st.integers(2**53 - 2, 2**53 + 4).map(float), min_size=1
    )
)
def test_every_number_is_spelled_so_that_it_reads_back_the_same(numbers):
    spelled = spell(BulkColumn(np.array(numbers)), slice(0, len(numbers)), lambda text: text or "nan")
    np.testing.assert_array_equal([float(text) for text in spelled], numbers)


@given(st.lists(st.integers(-30_000, 30_000) | st.integers(-(10**16), 10**16) | st.none(), min_size=1))
def test_short_decimals_are_spelled_as_python_spells_them(steps):
    numbers = np.array(steps, dtype=float) / 10_000
    spelled = spell(BulkColumn(numbers), slice(0, len(numbers)), lambda text: text or "blank", "<", ">")
    assert spelled.tolist() == ["blank" if np.isnan(x) else f"<{spell_number(x)}>" for x in numbers.tolist()]
