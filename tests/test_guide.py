"""The guide's commands take the example from a raw loan book to a monitored policy."""

import re
import shlex
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest

from tests.support.loans import named_cells, text_of
from tests.support.reference import ROOT, WORKBOOKS
from workbooks import lender


@pytest.mark.slow
def test_the_guide_takes_the_example_to_a_monitored_policy(run, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide.md").read_text(encoding="utf-8"), re.DOTALL)
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        _, *arguments = shlex.split(line)
        if arguments[0] == "validate":
            book = openpyxl.load_workbook("project.xlsx")
            named_cells(book, "xlscore_cutoff")[0][0].value += 5
            book.save("project.xlsx")
        run(*arguments)

    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_excel("loan_book.xlsx", "Applicants").to_sql("applicants", database)
        deployed = pd.read_sql((tmp_path / "card.sql").read_text(encoding="utf-8"), database)
    scored = pd.read_csv("scored.csv")
    for output in ("score", "decision", "grade"):
        assert deployed[output].tolist() == scored[output].tolist()
    assert {"accept", "reject"} <= set(scored["decision"])
    assert "the cut-off from" in text_of("project.xlsx", "Revalidation")
    assert "Card utilisation" in "".join(text_of("project.xlsx", "Monitor").splitlines()[:8])
    assert (tmp_path / "model.docx").exists()


@pytest.mark.slow
def test_the_example_is_what_its_script_generates():
    header, *rows = lender.tables()["Loans"]
    saved = pd.read_excel(WORKBOOKS / "loan_book.xlsx", "Loans", engine="calamine").drop(columns="Opened")
    generated = pd.DataFrame(rows, columns=header).drop(columns="Opened")
    pd.testing.assert_frame_equal(saved, generated, check_dtype=False)
