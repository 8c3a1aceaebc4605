"""A card reads a number as training wrote it, or refers it: alone, in any batch, and in every host."""

import functools

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlscore
from tests.support import databases
from tests.support.office import recalculated
from xlscore.export.pmml import to_pmml
from xlscore.export.sql import to_sql

SOUND = {"income": 8000, "balance": 500, "used": 10, "ratio": 0.2, "debt": 900}


def synthetic_loans():
    rng = np.random.default_rng(0)
    loans = pd.DataFrame(
        {
            "income": rng.integers(80, 900, 1500) * 10,
            "balance": rng.integers(0, 40_000, 1500),
            "used": rng.integers(0, 101, 1500),
            "ratio": rng.integers(1, 1500, 1500) / 1000,
            "debt": rng.integers(0, 9000, 1500),
        }
    )
    risk = loans.used / 40 + 2 * loans.ratio - loans.income / 2500 - loans.balance / 12_000 - 1
    return loans.assign(bad=(rng.random(1500) < 1 / (1 + np.exp(-risk))) * 1)


@functools.cache
def card_of(style):
    loans, options = synthetic_loans(), {}
    if style != "numbers":
        loans = loans.map("{:,}".format)
    if style == "German":
        loans, options = loans.map(lambda text: text.translate(str.maketrans(".,", ",."))), {"decimal": ","}
    return xlscore.fit(
        loans, exclude="debt", rule="reject if debt > 4000: In debt", gain=1, loss=1, **options
    )


CASES = [
    ("German", "balance", "4.200", 4200),
    ("German", "balance", "4,200", None),
    ("German", "ratio", "1,250", 1.25),
    ("German", "ratio", "1.250", 1.25),
    ("German", "debt", "4.200", 4200),
    ("English", "balance", "4,200", 4200),
    ("English", "balance", "4.200", None),
    ("English", "income", "4.237", 4237),
    ("numbers", "balance", "4.237", None),
    ("numbers", "balance", "4,200", None),
    ("numbers", "balance", "4.25", 4.25),
    ("numbers", "debt", "4.200", None),
    ("numbers", "income", "4.200", 4200),
    ("numbers", "income", "4,200", 4200),
    ("numbers", "used", "80.000", 80),
    ("numbers", "used", "90%", None),
    ("numbers", "ratio", "90%", 0.9),
]
"""How training was written, a column, its text, and the number that this is, or None if it could be two."""
PLAIN = [case for case in CASES if "." in case[2]]
"""Hosts other than Python refer all text with a comma or a percent sign."""


def result(style, column, number):
    scored = card_of(style).apply([SOUND | {column: "unclear" if number is None else number}])
    assert number is not None or scored.decision.tolist() == ["refer"]
    return scored.score[0], scored.decision.tolist()[0]


@pytest.mark.parametrize(("style", "column", "text", "number"), CASES)
@pytest.mark.parametrize("others", [[], ["0.5"], ["0,5"], ["1,234.50", "1.234,50"]], ids=str)
def test_the_rest_of_the_batch_changes_nothing(tmp_path, style, column, text, number, others):
    batch = pd.DataFrame([SOUND | {column: cell} for cell in (*others, text)])
    batch.to_csv(tmp_path / "commas.csv", index=False)
    batch.to_csv(tmp_path / "semicolons.csv", index=False, sep=";")
    for data in (batch, tmp_path / "commas.csv", tmp_path / "semicolons.csv"):
        scored = card_of(style).apply(data)
        assert (scored.score[-1], scored.decision.tolist()[-1]) == result(style, column, number)


def test_each_style_gives_one_card_that_remembers_it_when_saved(tmp_path):
    assert card_of("German").sections == card_of("English").sections == card_of("numbers").sections
    card_of("German").save(tmp_path / "card.json")
    xlscore.score_file(card_of("German"), [SOUND], tmp_path / "card.xlsx")
    for name in ("card.json", "card.xlsx"):
        assert (
            xlscore.load(tmp_path / name).writing == card_of("German").writing != card_of("English").writing
        )


def test_the_referral_is_explained_and_the_option_decimal_settles_it(run, tmp_path):
    card_of("numbers").save("card.json")
    pd.DataFrame([SOUND | {"balance": "24.200"}]).to_csv("new.csv", index=False)
    tally = xlscore.score_file(card_of("numbers"), "new.csv", "a.csv")
    assert tally.decisions["refer"] == 1
    assert 'new.csv!B2: "24.200" in "balance" could have a decimal mark' in "".join(map(str, tally.notes))
    pd.DataFrame([SOUND | {"balance": text} for text in ("24.200", "0.5")]).to_csv("new.csv", index=False)
    run("score", "card.json", "new.csv", "--decimal", ",", "-o", "b.csv")
    assert pd.read_csv(tmp_path / "b.csv").score[0] == result("numbers", "balance", 24_200)[0]


def test_an_imported_card_goes_by_its_edges(tmp_path):
    rows = ["characteristic,bin,points", "used,<50,20", "used,50+,0", "income,<3000,0", "income,3000+,20"]
    (tmp_path / "card.csv").write_text("\n".join(rows), encoding="utf-8")
    card = xlscore.import_card(tmp_path / "card.csv", cutoff=5)
    scored = card.apply({"used": ["90%", "10", "10"], "income": ["4200", "4.200", "4200.5"]})
    assert scored.decision.tolist() == ["refer", "refer", "accept"]


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.database)])
def database(request):
    with getattr(databases, request.param)() as started:
        yield started


@pytest.mark.slow
def test_sql_reads_text_as_python_does(database):
    for style, column, text, number in PLAIN:
        database.load({name: [str(cell)] for name, cell in (SOUND | {column: text}).items()}, {})
        [row] = database.select(to_sql(card_of(style), database.dialect))[1]
        assert row[:2] == result(style, column, number), (style, column, text)


@pytest.mark.database
def test_pmml_reads_text_as_python_does():
    package = pytest.importorskip("jpmml_evaluator", reason="jpmml_evaluator is not installed")
    backend = package.make_backend("py4j")
    try:
        for style, column, text, number in PLAIN:
            evaluator = package.make_evaluator(to_pmml(card_of(style)).encode(), backend=backend)
            found = evaluator.evaluate({name: str(cell) for name, cell in (SOUND | {column: text}).items()})
            assert (found["score"], found["decision"]) == result(style, column, number), (style, column, text)
    finally:
        backend.destroyGateway()


@pytest.mark.office
def test_the_sheets_read_text_as_python_does_and_refer_what_is_typed_later(tmp_path):
    cases = [case for case in CASES if case[0] == "numbers"]
    batch = pd.DataFrame([*(SOUND | {column: text} for _, column, text, _ in cases), SOUND, SOUND])
    batch.to_excel(tmp_path / "new.xlsx", sheet_name="New", index=False)
    xlscore.score_file(card_of("numbers"), tmp_path / "new.xlsx", tmp_path / "scored.xlsx")
    book = openpyxl.load_workbook(tmp_path / "scored.xlsx")
    book["New"].cell(len(cases) + 2, 2).value = book["New"].cell(len(cases) + 3, 5).value = "4.237"
    book.save(tmp_path / "typed.xlsx")
    scores = openpyxl.load_workbook(recalculated(tmp_path / "typed.xlsx", tmp_path), data_only=True)["Scores"]
    expected = [result(style, column, number) for style, column, _, number in cases]
    expected += [result("numbers", "balance", None), result("numbers", "debt", None)]
    assert list(scores.iter_rows(min_row=7, min_col=2, max_col=3, values_only=True)) == expected


@functools.cache
def card_with_dates(form):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(1500) % 400, "D")
    loans = synthetic_loans().assign(since=days.strftime(form) if form else days)
    return xlscore.fit(loans, rule="reject if since > 2024-03-31: Too new", gain=1, loss=1)


@pytest.mark.parametrize(
    "others", [[], ["25/12/2023"], ["12/25/2023"], ["25/12/2023", "12/25/2023"]], ids=str
)
@pytest.mark.parametrize(
    ("form", "text", "decision"),
    [
        ("%d/%m/%Y", "03/04/2024", "reject"),
        ("%m/%d/%Y", "03/04/2024", "accept"),
        ("%m/%d/%Y", "25/01/2024", "refer"),
        ("%Y-%m-%d", "03/04/2024", "refer"),
        ("", "03/04/2024", "refer"),
        ("", "04/04/2024", "reject"),
        ("", "25/01/2024", "accept"),
    ],
)
def test_a_date_is_read_in_the_order_of_training_whoever_else_is_in_the_batch(
    tmp_path, form, text, decision, others
):
    card_with_dates(form).save(tmp_path / "card.json")
    batch = [SOUND | {"since": cell} for cell in (*others, text)]
    assert xlscore.load(tmp_path / "card.json").apply(batch).decision.tolist()[-1] == decision
