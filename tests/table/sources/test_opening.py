"""Every kind of file and frame gives the same table, or a message that says what is wrong."""

import datetime as dt
import gzip
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

import xlscore
from tests.support.loans import as_rows, awkward_loans, save_csv, save_workbook, table_of
from tests.support.office import convert
from tests.support.tables import CLEAN, HEADER, LOANS, csv_text, rows_of, save_text, save_xlsb
from xlscore.errors import FileError, Place, XlscoreError
from xlscore.table.sources.opening import open_book

COLUMNS = dict(zip(HEADER, map(list, zip(*LOANS, strict=True)), strict=True))


@pytest.mark.office
@pytest.mark.parametrize("extension", ["xls", "ods", "xlsm"])
def test_other_formats_give_the_table_and_its_addresses(tmp_path, extension):
    rows = [[], [], *([None, *row] for row in [*CLEAN, [50, "#DIV/0!", "own", "bad"]])]
    [path] = convert([save_workbook(tmp_path / "t.xlsx", Loans=rows)], extension, tmp_path)
    table = table_of(path)
    assert rows_of(table) == [*CLEAN, [50, None, "own", "bad"]]
    assert table.place(table.column("income"), 20) == Place("Loans", 24, 3)
    assert rows_of(table_of(path.rename(tmp_path / "misnamed.csv"))) == rows_of(table)
    path.write_bytes((tmp_path / "misnamed.csv").read_bytes()[:3000])
    with pytest.raises(XlscoreError, match="truncated"):
        table_of(path)


@pytest.mark.office
def test_merged_cells_are_read_alike_in_every_format(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Loans")
    loans = [
        ["North" if k == 0 else "South" if k == 12 else None, k % 2, 1 - k % 2, 30 + k, k % 3]
        for k in range(20)
    ]
    for row in [[], ["branch", "Age", None, None, None], [None, "18-25", "26-40", "income", "cards"], *loans]:
        sheet.append(row)
    for cells in ("A2:A3", "B2:C2", "A4:A15", "A16:A23"):
        sheet.merge_cells(cells)
    book.save(saved := tmp_path / "t.xlsx")
    for path in [saved, *convert([saved], "ods", tmp_path), *convert([saved], "xls", tmp_path)]:
        table = open_book(path).table("Loans")
        assert [column.heading for column in table.columns] == [None, "Age", "Age", None, None]
        assert [row[0] for row in rows_of(table)] == ["branch", *["North"] * 12, *["South"] * 8]


def test_a_binary_workbook_gives_the_table_and_its_addresses(tmp_path):
    table = table_of(save_xlsb(tmp_path / "t.xlsb", [*CLEAN, [50, b"\x07", "own", "bad"]], top=2, left=1))
    assert rows_of(table) == [*CLEAN, [50, None, "own", "bad"]]
    assert table.place(table.column("income"), 20) == Place("Sheet1", 24, 3)


def test_a_csv_file_named_as_a_workbook_is_read(tmp_path):
    assert rows_of(table_of(save_text(tmp_path, csv_text(CLEAN), name="t.xlsx"))) == CLEAN


def test_a_file_that_cannot_be_read_says_why(tmp_path):
    plain = save_workbook(tmp_path / "plain.xlsx", Loans=CLEAN)
    with plain.open("rb") as source, (tmp_path / "password").open("wb") as target:
        OOXMLFile(source).encrypt("secret", target)
    (tmp_path / "truncated").write_bytes(plain.read_bytes()[:-200])
    (tmp_path / "empty").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "neither").write_bytes(bytes(range(1, 99)))
    with zipfile.ZipFile(tmp_path / "zip archive", "w") as archive:
        archive.writestr("t.csv", "a,b")
    for cause in ("password", "truncated", "empty", "folder", "neither", "zip archive", "no such file"):
        with pytest.raises(XlscoreError) as raised:
            table_of(tmp_path / cause)
        assert cause in raised.value.message


IN_MEMORY = {
    "columns": COLUMNS,
    "rows": CLEAN,
    "records": [dict(zip(HEADER, row, strict=True)) for row in LOANS],
    "pandas": pd.DataFrame(COLUMNS),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas categories": pd.DataFrame(COLUMNS).astype("category"),
    "pandas text": pd.DataFrame(COLUMNS).astype(str),
    "pandas index": pd.DataFrame(COLUMNS).set_index("age"),
    "numpy records": pd.DataFrame(COLUMNS).to_records(index=False),
    "arrow": pl.DataFrame(COLUMNS).to_arrow(),
    "polars": pl.DataFrame(COLUMNS),
    "polars lazy": pl.LazyFrame(COLUMNS).cast({"housing": pl.Categorical, "income": pl.Decimal(9, 2)}),
}


@pytest.mark.parametrize("data", IN_MEMORY.values(), ids=IN_MEMORY)
def test_data_in_memory_gives_the_clean_table(data):
    assert rows_of(table_of(data)) == CLEAN


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes(), pl.DataFrame, pa.table]
)
def test_a_frame_keeps_every_row_and_each_kind_of_blank(frame):
    columns = {"n": [1, None], "b": [True, None], "t": ["Total", None], "d": [dt.datetime(2024, 2, 1), None]}
    table = table_of(frame(columns | {"m": [Decimal("0.5"), None]}))
    assert rows_of(table)[1:] == [[1, 1, "Total", 45323, 0.5], [None] * 5]


def test_narrow_floats_and_long_integers_keep_their_digits():
    table = table_of({"x": np.float32([0.1, 0.7]), "id": pl.Series([2**60 + 1, None])})
    assert rows_of(table)[1:] == [[0.1, str(2**60 + 1)], [0.7, None]]


@pytest.mark.parametrize(
    ("data", "cause"), [({"a": [1, 2], "b": [1]}, "one value for each"), (7, "is no table")]
)
def test_other_data_is_refused_with_its_cause(data, cause):
    with pytest.raises(XlscoreError, match=cause):
        table_of(data)


HOSTS = {
    "csv": lambda columns, folder: save_csv(folder / "t.csv", columns),
    "xlsx": lambda columns, folder: save_workbook(folder / "t.xlsx", Loans=columns),
    "rows": lambda columns, _: as_rows(columns),
    "pandas": lambda columns, _: pd.DataFrame(columns),
    "polars": lambda columns, _: pl.DataFrame(columns, strict=False),
}


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
@pytest.mark.slow
def test_every_host_gives_one_card_and_an_applicant_scores_alone_as_in_a_batch(tmp_path, host):
    columns = awkward_loans()
    odd = ["12%", "1,5", "none", "TRUE", "Total", "2020-01-01", "$5", "1E3"]
    columns["plan"] = [odd[k % 5 + 3 * (label == "bad")] for k, label in enumerate(columns["class"])]
    columns["class"] = columns.pop("class")
    card = xlscore.fit(columns, method="bayes")
    batch = card.apply(columns).score.tolist()
    assert xlscore.fit(host(columns, tmp_path), method="bayes").apply(columns).score.tolist() == batch
    assert card.apply(host(columns, tmp_path)).score.tolist() == batch
    for row in range(48):
        alone = {name: cells[row : row + 1] for name, cells in reversed(columns.items()) if name != "class"}
        assert card.apply(host(alone, tmp_path)).score.tolist() == [batch[row]], alone


OTHER_FILES = {
    "HTML": b'<html xmlns:x="urn:schemas-microsoft-com:office:excel"><table>',
    "HTML in UTF-16": '<?xml version="1.0"?>\n<!DOCTYPE html><html>'.encode("utf-16"),
    "XML": b'<?xml version="1.0"?><loans>',
    "JSON": b'[{"age": 30}]',
    "PDF": b"%PDF-1.7\n",
    "picture": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
}


@pytest.mark.parametrize("content", OTHER_FILES.values(), ids=OTHER_FILES)
def test_a_file_of_another_kind_is_refused(tmp_path, content):
    (tmp_path / "t.xls").write_bytes(content)
    with pytest.raises(FileError, match="neither a workbook nor a CSV file"):
        table_of(tmp_path / "t.xls")


def test_a_truncated_compressed_file_is_refused(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(csv_text(CLEAN).encode())[:-20])
    with pytest.raises(FileError, match="truncated"):
        table_of(tmp_path / "t.gz")


def test_a_compressed_csv_file_is_read(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(csv_text(CLEAN).encode()))
    assert rows_of(table_of(tmp_path / "t.csv.gz")) == CLEAN


def test_the_index_of_a_frame_is_known_as_such():
    table = table_of(pd.DataFrame(COLUMNS).set_index("age"))
    assert [column.name for column in table.columns if column.is_index] == ["age"]


@pytest.mark.parametrize("url", ["postgresql://ann:s3cret@db/loans", "postgresql:/ann:s3cret@db/loans"])
def test_a_password_in_the_place_of_a_file_stays_out_of_the_message(url):
    error = FileError(f"cannot write {url}.", Place(url))
    assert "s3cret" not in f"{error} {error!r} {error.place} {error.message}"


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame,
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda frame: frame.astype("category"),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    ],
    ids=["pandas", "Arrow", "polars", "pandas categories", "pandas on Arrow"],
)
def test_a_moment_keeps_its_local_day(frame):
    moments = pd.DataFrame({"opened": pd.to_datetime(["2024-02-01 06:00", None]).tz_localize("Asia/Tokyo")})
    assert rows_of(table_of(frame(moments)))[1:] == [[45323.25], [None]]


def test_bands_of_pandas_are_the_same_categories_however_it_spells_them():
    rng = np.random.default_rng(0)
    score = pd.Series(rng.integers(1, 999, 900)).mask(rng.random(900) < 0.1)
    bands = pd.cut(score, [0, 300, 600, 999])
    frame = pd.DataFrame({"band": bands, "bad": (rng.random(900) < score.fillna(500) / 1500) * 1})
    assert table_of(frame).column("band").categories.labels == ("(0, 300]", "(300, 600]", "(600, 999]")
    as_floats = frame.assign(
        band=bands.cat.rename_categories(lambda b: f"({b.left:.1f}, {b.right:.1f}]").astype(object)
    )
    for card in (xlscore.fit(frame), xlscore.fit(as_floats)):
        expected = card.score(frame)[score.notna()].tolist()
        assert len(set(expected)) == 3
        assert (
            card.score(frame[score.notna()]).tolist() == card.score(as_floats.dropna()).tolist() == expected
        )
