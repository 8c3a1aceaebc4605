"""Conditions, against SQLite's reading of the same text."""

import contextlib
import datetime as dt
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.loans import table_of
from xlscore.errors import XlscoreError
from xlscore.sample.language.expression import check, holds, names, negated, parse_condition

COLUMNS = {
    "dpd": [0, 30, 90, None, 120, 90],
    "debt": [5.5, None, 100, 20, 0, 45],
    "job": ["clerk", "self", None, "self", "it's", "clerk"],
}
OPENED = [dt.date(2020 + k, 1, 31) for k in range(6)]
TABLE = table_of(COLUMNS | {"Date opened": OPENED, "is lost": [True, False] * 3})

LEAVES = st.sampled_from(
    [
        "dpd >= 90", "dpd < 30", "dpd <> 90", "debt * 2 = dpd", "(debt + 10) / 2 > dpd - 60", "-debt <= -20",
        "job = 'self'", "job != 'clerk'", "job in ('self', 'it''s')", "job not in ('self')", "dpd in (0, 90)",
        "dpd is null", "job is not null",
    ]
)  # fmt: skip
CONDITIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "OR"]), inner)
        | st.builds("not {}".format, inner)
        | st.builds("({})".format, inner)
    ),
    max_leaves=6,
)


def rows_where(text):
    condition = parse_condition(text, "where")
    check(condition, TABLE, "where")
    return holds(condition, TABLE).nonzero()[0].tolist()


@settings(max_examples=150, derandomize=True)
@given(CONDITIONS)
def test_a_condition_is_true_false_or_open_where_it_is_in_sql(text):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table t (dpd real, debt real, job text)")
        database.executemany("insert into t values (?, ?, ?)", zip(*COLUMNS.values(), strict=True))
        expected = [truth for (truth,) in database.execute(f"select {text} from t")]
    condition = parse_condition(text, "where")
    assert holds(condition, TABLE).tolist() == [truth == 1 for truth in expected]
    assert holds(negated(condition), TABLE).tolist() == [truth == 0 for truth in expected]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("[Date opened] >= 2023-01-31", [3, 4, 5]),
        ('[date opened] < "31.01.2022"', [0, 1]),
        ('JOB == " Self" and debt is blank', [1]),
        ('job = ""', [2]),
        ("[is lost]", [0, 2, 4]),
        ("[is lost] = FALSE and dpd ≥ 90", [5]),
        ("dpd / debt > 0", [2, 5]),
    ],
)
def test_dates_text_and_flags_are_compared_as_people_write_them(text, rows):
    assert rows_where(text) == rows


def test_a_condition_names_its_columns_once():
    assert names(parse_condition('dpd > debt or job = "x" or dpd is blank', "rule")) == ("dpd", "debt", "job")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dpd >=", "ends too early"),
        ("dpd => 90", '">" is out of place'),
        ("dpdd > 1", 'Did you mean "dpd"'),
        ("job = self", 'Put text in quotes: "self"'),
        ("job > 3", 'C2: .*"job" for a number'),
        ('dpd > "high"', '"high" is no number'),
        ("dpd + 1", "a comparison is missing"),
        ("1 < dpd < 90", '"<" is out of place'),
        ("[Date opened] > 01/02/2021", "no date such as"),
        ('job = "self', "no meaning"),
        ("not " * 3 + "(" * 99 + "dpd > 1" + ")" * 99, "nested"),
    ],
)
def test_a_faulty_condition_is_refused_with_the_word_at_fault(text, message):
    with pytest.raises(XlscoreError, match=message):
        rows_where(text)


WORDS = [
    "dpd",
    "job",
    "and",
    "or",
    "not",
    "in",
    "is",
    "blank",
    "min",
    "'a'",
    '""',
    "1",
    "2020-01-01",
    *"()<=,-*",
]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_any_words_are_a_condition_or_refused(text):
    with contextlib.suppress(XlscoreError):
        assert set(rows_where(text)) <= set(range(6))
