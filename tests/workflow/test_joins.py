"""The option join, against pandas' merge."""

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.histories import dated
from xlscore.host.buttons import act
from xlscore.progress import silent
from xlscore.table.sources.opening import open_book

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")

WHOLE = dated(1500, ripens=(0, 1))[0].drop(columns="opened").rename_axis("loan id").reset_index()
LOANS = WHOLE.drop(columns="x")
BUREAU = WHOLE[["loan id", "x"]].sample(frac=0.95, random_state=0)
MERGED = LOANS.merge(BUREAU, how="left")


def joined(loans, *others, **options):
    return xlscore.check(loans, join=list(others), **options).table


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("{}", "{:06}"),
        ("{:05}", "{}"),
        ("{}", "{}.0"),
        ("AB-{}", " ab-{} "),
        ("9{:019}", "09{:019}"),
        ("{}", "{:,}"),
        ("{}", "'{:05}"),
    ],
)
def test_keys_match_as_people_write_them_and_a_loan_without_a_match_gets_blanks(own, theirs, tmp_path):
    for name, table, form in ("loans", LOANS, own), ("bureau", BUREAU, theirs):
        table.assign(**{"loan id": table["loan id"].map(form.format)}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    table = joined(tmp_path / "loans.csv", tmp_path / "bureau.csv")
    np.testing.assert_array_equal(table.column("x").numbers, MERGED.x)
    assert "75 of the 1,500 loans have no row here" in str(table.notes)


def test_rows_are_not_matched_by_the_index_that_pandas_saved():
    loans, bureau = (t.reset_index(drop=True).reset_index(names="Unnamed: 0") for t in (LOANS, BUREAU))
    with pytest.raises(xlscore.InputError, match="shares no identifier"):
        joined(loans, bureau.rename(columns={"loan id": "reference"}))


def test_zeros_count_where_they_alone_tell_two_loans_apart():
    loans = LOANS.assign(**{"loan id": ["07", *map(str, range(1, len(LOANS)))]})
    table = joined(loans, pd.DataFrame({"loan id": ["7", "07"], "x": [1, 2]}))
    assert table.column("x").numbers[[0, 7]].tolist() == [2, 1]


def test_a_key_that_repeats_is_shown():
    bureau = pd.DataFrame({"loan id": ["5", "123", "6", "00123"], "x": [1, 2, 3, 4]})
    with pytest.raises(xlscore.InputError, match='join!A5: the key "00123" is in row 3 too'):
        xlscore.fit(LOANS, join=bureau)


def test_keys_that_never_match_are_shown():
    with pytest.raises(xlscore.InputError, match=r'no key matches.*"0", "1" and "2".*"l\d+"'):
        xlscore.fit(LOANS, join=BUREAU.assign(**{"loan id": "L" + BUREAU["loan id"].astype(str)}))


def test_keys_may_have_other_names_and_each_table_its_own():
    bureau = BUREAU.rename(columns={"loan id": "ref"})
    with pytest.raises(xlscore.InputError, match='option key, such as "loan id=ref"'):
        xlscore.fit(LOANS, join=bureau)
    branches = pd.DataFrame({"branch id": range(3), "y": [10, 20, 30], "staff": 5})
    table = joined(LOANS.assign(**{"branch id": LOANS.index % 3}), bureau, branches, key="loan id=ref")
    np.testing.assert_array_equal(table.column("x").numbers, MERGED.x)
    assert table.column("y (joined)").numbers[:4].tolist() == [10, 20, 30, 10]


@pytest.mark.parametrize("output", ["scores.csv", "scores.xlsx"])
def test_scoring_takes_the_same_join_or_one_table_with_the_columns(output, run):
    LOANS.to_csv("loans.csv", index=False)
    BUREAU.to_csv("bureau.csv", index=False)
    run("fit", "loans.csv", "--join", "bureau.csv", "--model", "card.json")
    card = xlscore.load("card.json")
    assert card.score(MERGED).tolist() == xlscore.fit(MERGED).score(MERGED).tolist()
    assert "75 of the 1,500" in run("score", "card.json", "loans.csv", "--join", "bureau.csv", "-o", output)
    scores = card.score(MERGED).tolist()
    if output.endswith("csv"):
        assert pd.read_csv(output, comment="#").score.tolist() == scores
    else:
        assert [row[1] for row in open_book(output).cells("Scores")[-len(scores) :]] == scores
    assert "input" in run(
        "score", "card.json", "loans.csv", "--join", "bureau.csv", "-o", "bureau.csv", status=2
    )


def test_a_sheet_is_joined_and_the_setup_sheet_remembers_it(run):
    with pd.ExcelWriter("book.xlsx") as writer:
        LOANS.to_excel(writer, sheet_name="Loans", index=False)
        BUREAU.to_excel(writer, sheet_name="Bureau", index=False)
    run("fit", "book.xlsx", "--join", "Bureau", "--in-place")
    book, scores = open_book("book.xlsx"), xlscore.fit(MERGED).score(MERGED).tolist()
    assert "values, not formulas" in str(book.cells("Scores")[:3])
    assert act("fit", book, "Bureau", silent).model.score(MERGED).tolist() == scores
    assert act("score", book, "Loans", silent).scored.score.tolist() == scores
