import subprocess
import sys

import duckdb
import pytest

from xlscore.cli.commands import main
from xlscore.errors import FileError
from xlscore.table.sources.database import database_book


@pytest.fixture
def path(tmp_path):
    with duckdb.connect(path := tmp_path / "loans.duckdb") as connection:
        connection.execute("CREATE TABLE a AS SELECT * FROM (VALUES (1, 0.7::FLOAT), (2, NULL)) t(id, ltv)")
    return path


def opened(path):
    return database_book(f"duckdb:///{path.as_posix()}", "a", None)


def test_single_precision_is_read_as_it_is_written(path):
    column = opened(path).whole().column("ltv")
    assert (column.numbers[0], column.is_blank[1]) == (0.7, True)


def test_a_file_that_the_caller_has_open_is_read(path):
    with duckdb.connect(path):
        assert opened(path).rows == 2


@pytest.mark.slow
def test_another_reader_blocks_only_writing(path):
    code = "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert opened(path).rows == 2
        with pytest.raises(FileError, match="open in another program"):
            opened(path).engine.create("b", "SELECT 1", replace=False)
    opened(path).engine.create("b", "SELECT 1", replace=False)
    assert opened(path).engine.tables() == ["a", "b"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "jdbc:postgresql://h/db?password=SEKRET"],
        ["fit", "host=h password=SEKRET"],
        ["fit", "host=h password='a SEKRET' port=1"],
        ["fit", "DRIVER=x;PWD=a SEKRET"],
        ["fit", "DRIVER=x;PWD={a;SEKRET};UID=u"],
        ["fit", "loans.csv", "postgresql://u:SEKRET@h/db"],
        ["postgresql://u:SEKRET@h/db"],
    ],
)
def test_no_message_repeats_a_password(arguments, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    message = capsys.readouterr().err
    assert "***" in message
    assert "SEKRET" not in message
    assert "no such" in message.lower() or "unexpected" in message
