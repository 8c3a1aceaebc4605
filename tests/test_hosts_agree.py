"""Random cards, rules and derived columns give the same results in every host."""

from collections import Counter
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import xlscore
from tests.export.test_pmml import assert_scores_as_python as assert_pmml_agrees
from tests.export.test_pmml import load  # noqa: F401 - a fixture
from tests.export.test_sql import assert_scores_as_python as assert_sql_agrees
from tests.report.test_calculator import form, results
from tests.report.test_scores_sheet import assert_sheet_has
from tests.support import databases
from tests.support.deployment import as_cells, make_card, number
from tests.support.loans import save_workbook
from tests.support.office import recalculated_all
from tests.support.policies import assert_agrees, with_real_dates
from tests.support.random_cards import random_case
from tests.support.segments import product_loans, random_segmented_case
from xlscore.errors import Place
from xlscore.model.decision import Policy, Rule
from xlscore.model.load import model_from_text
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card


def random_cases(plain, segmented, rows=60):
    yield from (random_case(seed, rows) for seed in range(plain))
    yield from (random_segmented_case(seed, rows) for seed in range(segmented))


def large_case():
    """Seventy rules, among them one that is as long, and one that is as deep, as a rule may be."""
    conditions = [
        " or ".join(f"x/y={k}" for k in range(100, 165)),
        "+".join(["x"] * 490) + " = 1470",
        "if(x > 0, " * 13 + "y" + ", 1)" * 13 + " = 7",
        "w in (" + ",".join(f"'{k}a'" for k in range(155)) + ")",
        *(f"x = {k}" for k in range(20, 86)),
    ]
    verbs = ["reject", "refer", "refer always"]
    rules = tuple(Rule.parse(f"{verbs[k % 3]} if {text}: Rule {k}") for k, text in enumerate(conditions))
    columns = {
        "x": [1, 3, 328, 85, 5, 5, 20, 9],
        "y": [1, 1, 2, 1, 7, 0, 7, 1],
        "w": [*"bbbbbbb", "154a"],
    }
    card = make_card(number("x", [4]), cutoff=-99.5, policy=Policy(rules=rules))
    return card, columns, {"x": "integer", "y": "integer"}


def test_the_random_cards_reach_every_kind_of_result():
    seen = Counter()
    for seed in range(12):
        card, columns, _ = random_case(seed)
        scored = card.apply(as_cells(columns))
        seen.update(scored.decision.tolist())
        seen.update(flag.partition(":")[0] for flag in scored.flags.tolist())
    assert min(seen[kind] for kind in ("accept", "refer", "reject", "unseen", "cannot be worked out")) >= 20


def test_the_large_policy_decides_as_worked_out_by_hand():
    card, columns, _ = large_case()
    scored = card.apply(columns)
    assert scored.decision.tolist() == [
        "accept",
        "refer",
        "reject",
        "reject",
        "refer",
        "refer",
        "refer",
        "reject",
    ]
    assert scored.reasons[0].tolist() == ["", "Rule 1", "Rule 0", "Rule 69", "Rule 2", "", "Rule 2", "Rule 3"]


@pytest.mark.parametrize("seed", range(3))
def test_a_segmented_card_scores_each_segment_as_a_plain_card_of_its_characteristics_does(seed):
    card, columns, _ = random_segmented_case(seed)
    cells = as_cells(columns)
    scored, lines = (
        card.apply(cells),
        [str(line).strip().lower().removesuffix(".0") for line in columns["line"]],
    )
    members = [{"car"}, {"7", "it's [new]", "none"}, {"boat", "van"}, {"staff", "plane"}]
    for segment, own in zip(card.segments, members, strict=True):
        sections = (
            card.sections[0],
            *(x.within for x in card.sections if x.characteristic.segment == segment),
        )
        plain, rows = replace(card, sections=sections).apply(cells), np.isin(lines, list(own))
        assert rows.any()
        assert np.array_equal(scored.score[rows], plain.score[rows])
    assert np.array_equal(scored.score, card.score(cells))


@pytest.mark.parametrize("make", [random_case, random_segmented_case])
@pytest.mark.parametrize("seed", range(6))
def test_a_random_card_is_the_same_after_json_and_its_range(make, seed):
    card = make(seed)[0]
    assert model_from_text(card.to_text(), Place("card.json")) == card
    assert read_card(card_grid(card)) == card


@pytest.mark.parametrize("make", [random_case, random_segmented_case])
@pytest.mark.parametrize("seed", range(6))
def test_nobodys_result_depends_on_the_batch(make, seed):
    card, columns, _ = make(seed, 15)
    cells = as_cells(columns)
    scored = card.apply(cells)
    for row in range(15):
        alone = card.apply({name: [values[row]] for name, values in cells.items()})
        assert alone.score[0] == scored.score[row]
        assert alone.decision.tolist()[0] == scored.decision.tolist()[row]
        assert alone.flags.tolist()[0] == scored.flags.tolist()[row]


@pytest.mark.parametrize(
    ("engine", "cards"),
    [
        ("sqlite", 30),
        ("duckdb", 10),
        pytest.param("postgres", 6, marks=pytest.mark.database),
        pytest.param("spark", 2, marks=pytest.mark.database),
    ],
)
def test_databases_agree_with_python(engine, cards):
    with getattr(databases, engine)() as database:
        for case in random_cases(cards, 1 + cards // 5):
            assert_sql_agrees(database, *case)


@pytest.mark.parametrize("engine", ["sqlite", pytest.param("duckdb", marks=pytest.mark.slow)])
def test_databases_run_a_large_policy(engine):
    with getattr(databases, engine)() as database:
        assert_sql_agrees(database, *large_case())


@pytest.mark.database
def test_pmml_agrees_with_python(load):  # noqa: F811
    for card, columns, _ in random_cases(4, 2, rows=30):
        assert_pmml_agrees(load, card, columns)


@pytest.mark.office
def test_the_sheets_agree_with_python(tmp_path):
    cases = {}
    for k, (card, columns, _) in enumerate([*random_cases(4, 2, rows=30), large_case()]):
        source = save_workbook(
            tmp_path / f"in{k}.xlsx", Loans=with_real_dates(columns) if k in (1, 2) else columns
        )
        xlscore.score_file(card, source, tmp_path / f"{k}.xlsx")
        cases[tmp_path / f"{k}.xlsx"] = card, source
    for (path, case), calculated in zip(cases.items(), recalculated_all(list(cases), tmp_path), strict=True):
        assert_sheet_has(path, *case)
        assert_sheet_has(calculated, *case)


@pytest.mark.office
def test_the_calculator_works_out_derived_columns_and_long_rules_from_what_is_typed(tmp_path):
    large = large_case()[0]
    sections = (*large.sections, *make_card(number("ratio", [2.5, 164])).sections)
    card = replace(
        large, sections=sections, record=replace(large.record, settings={"derive": ["ratio = x / y"]})
    )
    xlscore.score_file(card, {"x": [1], "y": [1], "w": ["b"]}, tmp_path / "new.xlsx")
    book, typed = openpyxl.load_workbook(tmp_path / "new.xlsx"), [{"x": 328, "y": 2}, {"x": 5, "y": 0}]
    formulas = [cell.value for row in book["Calculator"].iter_rows() for cell in row if cell.data_type == "f"]
    assert max(map(len, formulas)) < 8_192
    paths = [tmp_path / f"{k}.xlsx" for k in range(len(typed))]
    for answers, path in zip(typed, paths, strict=True):
        for name, answer in answers.items():
            form(book["Calculator"])[name].value = answer
        book.save(path)
    for answers, path in zip(typed, recalculated_all(paths, tmp_path), strict=True):
        assert_agrees(results(path), card.apply({name: [x] for name, x in (answers | {"w": "b"}).items()}))


@pytest.mark.office
def test_the_calculator_asks_each_question_once_and_adds_only_the_chosen_segments_points(tmp_path):
    card = xlscore.fit(product_loans(), segment="Product")
    xlscore.score_file(card, product_loans(5), tmp_path / "new.xlsx")
    book, lines = openpyxl.load_workbook(tmp_path / "new.xlsx"), ["Car", "Cash", "Van", "Plane"]
    assert [row[0].value for row in book["Calculator"].iter_rows()].count("Term") == 1
    answers = {"Income": 2100, "Term": 60, "Mileage": 120_000, "Home": "rent"}
    for line in lines:
        for name, answer in (answers | {"Product": line}).items():
            form(book["Calculator"])[name].value = answer
        book.save(tmp_path / f"{line}.xlsx")
    paths = recalculated_all([tmp_path / f"{line}.xlsx" for line in lines], tmp_path)
    for line, path in zip(lines, paths, strict=True):
        assert_agrees(
            results(path), card.apply({name: [x] for name, x in (answers | {"Product": line}).items()})
        )
