import math
import random
from dataclasses import replace

import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import xlscore
from tests.support import databases
from tests.support.deployment import (
    CASES,
    FITTED,
    as_cells,
    category,
    cycled,
    fitted_case,
    make_card,
    number,
    wide_case,
)
from tests.support.policies import assert_agrees, policy_case
from xlscore.errors import XlscoreError
from xlscore.export.sql import DIALECTS, to_sql
from xlscore.model.bins import Blank, Range
from xlscore.table.text import category_key

RESULTS = ["score", "decision", "pd", "risk_score", "reason_1", "reason_2", "reason_3", "reason_4"]


@pytest.fixture(
    scope="module", params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.database)]
)
def database(request):
    with getattr(databases, request.param)() as started:
        yield started


def run(database, card, columns, types):
    """The result's names and its rows, in the order of the applicants."""
    rows = list(range(len(next(iter(columns.values())))))
    database.load({**columns, "row id": rows}, {**types, "row id": "integer"})
    names, result = database.select(to_sql(card, database.dialect))
    return names, sorted(result, key=lambda row: row[-1])


def assert_scores_as_python(database, card, columns, types):
    names, rows = run(database, card, columns, types)
    results = dict(reversed(list(zip(names, zip(*rows, strict=True), strict=True))))
    results |= {name: list(map(float, results[name])) for name in ("score", "risk_score")}
    assert_agrees(results, card.apply(as_cells(columns)))


@pytest.mark.parametrize("seed", range(6))
def test_sql_agrees_with_python_on_a_card_with_rules_and_grades(database, seed):
    assert_scores_as_python(database, *policy_case(seed))


@pytest.mark.parametrize("case", CASES)
def test_sql_gives_pythons_results(database, case):
    assert_scores_as_python(database, *CASES[case])


@pytest.mark.slow
def test_a_card_of_hundreds_of_characteristics_runs(database):
    assert_scores_as_python(database, *wide_case(400))


def test_the_tables_rows_and_columns_follow_the_results_unchanged(database):
    columns = {"Age": [30, 30, None, 20], "note": ["x", "x", None, " Y "], "rate": [0.1, 0.1, None, 1e30]}
    database.load(columns, {"Age": "integer", "rate": "double"})
    names, rows = database.select(to_sql(make_card(number("Age", [25])), database.dialect))
    assert names == [*RESULTS, "Age", "note", "rate"]
    assert [row[len(RESULTS) :] for row in rows] == list(zip(*columns.values(), strict=True))


def test_columns_named_like_the_results_or_the_steps_are_not_mistaken_for_them(database):
    card = make_card(number("score", [600]), category("applicant", "a", "b"), number("age", [25]))
    others = [
        "decision",
        "pd",
        "result",
        "value",
        "texts",
        "unseen",
        "log_odds",
        "age_text",
        "age_number",
        "age_points",
        "score_points",
    ]
    columns = cycled(
        {"score": ["599", "600"], "applicant": ["a", "b", "c"], "age": ["20", "30"]}
        | {x: ["7"] for x in others}
    )
    assert_scores_as_python(database, card, columns, {})
    names, rows = run(database, card, columns, {})
    assert names[:3] == ["score", "decision", "pd"]
    assert [row[len(RESULTS) : -1] for row in rows] == list(zip(*columns.values(), strict=True))


def test_a_missing_column_is_an_error_and_not_a_blank(database):
    database.load({"other": ["1"]}, {})
    with pytest.raises(Exception, match="age"):
        database.select(to_sql(make_card(number("age", [25], Blank())), database.dialect))


def test_a_name_may_hold_a_line_break(database):
    card = make_card(number("loan\namount", [25]))
    database.load({"loan\namount": ["30"]}, {})
    assert database.select(to_sql(card, database.dialect))[1][0][0] == card.sections[0].points[1]


@pytest.mark.parametrize("text", ["1,234.50", "1.234,50", "€ 1200", "1 200", "12%", "(300)", "2024-01-31"])
def test_a_number_that_sql_does_not_read_is_referred(database, text):
    _, [row] = run(database, make_card(number("amount", [1, 100], Blank())), {"amount": [text]}, {})
    assert row[1] == "refer"


def test_the_statement_can_be_a_view_on_a_view_in_another_schema(database):
    card = make_card(number("age", [25]))
    database.execute("ATTACH ':memory:' AS risk" if database.dialect == "sqlite" else "CREATE SCHEMA risk")
    database.load({"age": [20, 30]}, {"age": "integer"}, "risk.loans")
    database.execute('CREATE VIEW risk."New loans 2.0" AS SELECT * FROM risk.loans')
    sql = to_sql(card, database.dialect, "risk.[New loans 2.0]")
    database.execute(f"CREATE TEMPORARY VIEW scored AS {sql}")
    assert database.select("SELECT score FROM scored WHERE age = 30")[1] == [(card.sections[0].points[1],)]


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        ("loans", ["loans"]),
        ("new loans", ["new loans"]),
        ("bank.risk.loans", ["bank", "risk", "loans"]),
        ('"a.b" . [c]]d] . `e``f`', ["a.b", "c]d", "e`f"]),
        ('it\'s; -- "x"', ['it\'s; -- "x"']),
    ],
)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_part_of_the_tables_name_is_quoted(dialect, table, parts):
    tree = parse(to_sql(make_card(number("age", [25])), dialect, table), dialect)
    assert parts in [[part.name for part in found.parts] for found in tree.find_all(sqlglot.exp.Table)]


@pytest.mark.parametrize("table", ["", " ", "risk.", ".loans", "a..b"])
def test_a_table_name_with_an_empty_part_is_refused(table):
    with pytest.raises(XlscoreError, match="is not a table's name"):
        to_sql(make_card(number("age", [25])), table=table)


def test_an_unknown_dialect_is_refused_with_those_that_exist():
    with pytest.raises(XlscoreError, match="sqlite, duckdb, postgres, sqlserver, spark"):
        to_sql(make_card(number("age", [25])), "oracle")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dialect", ["sqlserver", "spark"])
def test_sql_parses_as_one_select_that_reads_the_cards_columns(dialect, case):
    card, columns, _ = CASES[case]
    tree = parse(to_sql(card, dialect), dialect)
    assert isinstance(tree, sqlglot.exp.Select)
    read = {column.name for column in tree.find_all(sqlglot.exp.Column) if column.table == "applicant"}
    assert read - {"*"} == set(columns)


def parse(sql, dialect):
    [tree] = sqlglot.parse(sql, read={"sqlserver": "tsql"}.get(dialect, dialect))
    return tree


@pytest.mark.parametrize("file", FITTED)
def test_a_fitted_card_scores_a_plain_csv_import_as_python_does(database, file):
    assert_scores_as_python(database, *fitted_case(file))


@pytest.mark.slow
@settings(max_examples=25)
@given(
    words=st.lists(st.text("aBz 1'\"\\%_[]*?-/$éÉßДд\n", max_size=5), min_size=2, max_size=12),
    numbers=st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 6)), min_size=1, max_size=12, unique=True),
)
def test_any_words_and_edges_score_as_in_python(database, words, numbers):
    words = [f"w{word}" for word in words]
    known = {category_key(word): word for word in words[::2]}.values()
    card = make_card(category("word", *known), number("amount", sorted(numbers)))
    beside = [math.nextafter(x, -math.inf) for x in numbers if x]
    columns = cycled({"word": words + [word.upper() for word in words], "amount": numbers + beside})
    assert_scores_as_python(database, card, columns, {"amount": "double"})


@pytest.mark.parametrize("text", ["1e999", "1e-999", "9" * 400])
def test_a_number_that_no_double_holds_does_not_stop_the_statement(database, text):
    card = make_card(number("amount", [1]))
    _, rows = run(database, card, {"amount": [text, "2"]}, {})
    assert rows[1][0] == card.sections[0].points[1]


def decisions(database, item, values, kind):
    _, rows = run(database, make_card(item, cutoff=-999.5), {item.name: values}, {item.name: kind})
    return [row[1] for row in rows]


def test_text_whose_point_may_separate_thousands_is_referred_among_amounts_only(database):
    amount, ratio = (replace(number("x", [edge]), known=Range(-0.5, 50_000)) for edge in (1000, 0.5))
    texts = ["1.234", "1.23", "0.234", "123.456", "1234"]
    assert decisions(database, amount, texts, "text") == ["refer", *["accept"] * 4]
    assert decisions(database, amount, [1.234], "double") == ["accept"]
    assert decisions(database, ratio, ["1.234"], "text") == ["accept"]


def test_text_written_as_a_double_is_not_that_category(database):
    assert decisions(database, category("x", "25", "a"), ["25", "2.5E+1"], "text") == ["accept", "refer"]


@pytest.mark.parametrize("kind", ["double", "text"])
def test_a_value_on_a_long_edge_falls_in_the_bin_that_starts_there(database, kind):
    edges = sorted({round(random.Random(k).random(), 7) for k in range(40)} | {0.3185451, 0.002877, 0.005754})
    values = edges if kind == "double" else list(map(repr, edges))
    assert_scores_as_python(database, make_card(number("x", edges)), {"x": values}, {"x": kind})


def test_dates_of_the_databases_own_type_are_read(database):
    if database.dialect == "sqlite":
        pytest.skip("SQLite has no such type")
    card = make_card(replace(number("day", [43_831]), is_date=True))
    database.execute("DROP TABLE IF EXISTS days")
    database.execute(
        "CREATE TABLE days AS SELECT TIMESTAMP '2019-12-31 23:30' AS day UNION SELECT DATE '2020-01-01'"
    )
    _, rows = database.select(
        f"SELECT score FROM ({to_sql(card, database.dialect, 'days')}) AS s ORDER BY day"
    )
    assert tuple(row[0] for row in rows) == card.sections[0].points[:2]


@pytest.mark.parametrize("header", ["Loan\namount", "Loan  amount", "Amount "])
def test_a_fitted_card_finds_a_column_under_its_header_as_written(database, header):
    columns = {
        header: [k % 50 * 100 for k in range(200)],
        "class": ["bad" if k % 50 < 5 + k % 37 else "good" for k in range(200)],
    }
    assert_scores_as_python(database, xlscore.fit(columns), columns, {header: "integer"})


@pytest.mark.database
def test_spark_agrees_with_python():
    hard = (
        "numbers as text",
        "codes as text",
        "marks in categories",
        "accents",
        "marks in names",
        "NaN among codes",
    )
    with databases.spark() as database:
        for case in (*map(policy_case, range(4)), *(CASES[name] for name in hard)):
            assert_scores_as_python(database, *case)
