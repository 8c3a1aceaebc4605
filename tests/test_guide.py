"""The guide's commands take the example from a raw loan book to a monitored policy."""

import re
import shlex
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import xlscore
from tests.support.reference import ROOT, WORKBOOKS
from workbooks import lender
from xlscore.table.sources.opening import open_book


@pytest.mark.slow
def test_the_guide_takes_the_example_to_a_monitored_policy(run, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide.md").read_text(encoding="utf-8"), re.DOTALL)
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        _, *arguments = shlex.split(line)
        run(*arguments)

    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_excel("loan_book.xlsx", "Applicants", engine="calamine").to_sql("applicants", database)
        deployed = pd.read_sql((tmp_path / "card.sql").read_text(encoding="utf-8"), database)
    scored = pd.read_csv("scored.csv")
    for output in ("score", "decision", "grade"):
        assert deployed[output].tolist() == scored[output].tolist()
    assert {"accept", "reject"} <= set(scored["decision"])
    book = open_book("project.xlsx")
    assert {"Screen", "Reject inference", "Incumbent", "Policy", "Calculator"} <= set(book.sheet_names())
    assert "Card utilisation" in str(book.cells("Monitor")[:8])
    assert (tmp_path / "model.docx").exists()
    assert run("monitor", "renewed.xlsx", "renewed.xlsx", "--sheet", "Recent", "--json")["verdict"] == "green"
    assert "(worse)" in str(open_book("challenger.xlsx").cells("Diff")[:5]).partition("Gini goes")[2]
    card, pinned, relearned = (xlscore.load(f"{name}.xlsx") for name in ("project", "pinned", "relearned"))
    assert (pinned.cutoff, pinned.parent, relearned.parent) == (540, card.id, card.id)
    assert [x.bins for x in relearned.characteristics] == [x.bins for x in card.characteristics]
    assert "rejects" in card.record.figures.keys() - relearned.record.figures.keys()
    assert "does not pay" in str(open_book("by_product.xlsx").cells("Summary"))


@pytest.mark.slow
def test_the_example_is_what_its_script_generates():
    header, *rows = lender.tables()["Loans"]
    saved = pd.read_excel(WORKBOOKS / "loan_book.xlsx", "Loans", engine="calamine").drop(columns="Opened")
    generated = pd.DataFrame(rows, columns=header).drop(columns="Opened")
    pd.testing.assert_frame_equal(saved, generated, check_dtype=False)
