"""The sheet's own formulas give Python's results, as LibreOffice calculates them."""

from dataclasses import replace

import openpyxl
import pytest

import xlscore
from tests.support.deployment import category, make_card, number
from tests.support.loans import (
    awkward_loans,
    card_cell,
    loans,
    named_cells,
    save_workbook,
    scores_in,
    text_of,
)
from tests.support.office import recalculated, recalculated_all
from tests.support.policies import assert_agrees, policy_case, with_real_dates
from tests.support.reference import WORKBOOKS
from xlscore.model.bins import Blank
from xlscore.report.card import scores_sheet

pytestmark = pytest.mark.office

COSTS = {"gain": "0.2*amount", "loss": "0.6*amount"}
SHAPE = {"special": ["debts:-999", "years:-1"], "groups": {"housing": "own, free"}, "refer_band": 3}


def assert_sheet_has(path, card, data):
    sheet, scored = scores_in(path), card.apply(data)
    assert_agrees({name.lower().replace(" ", "_"): values for name, values in sheet.items()}, scored)
    assert [flag or "" for flag in sheet["Flags"]] == scored.flags.tolist()
    for section, points in zip(card.sections, scored.points.T, strict=True):
        assert sheet[section.name] == points.tolist()
    assert ("Expected profit" in sheet) == (scored.profit is not None)


def strangers():
    """Applicants with cells that training never saw, or saw spelled otherwise."""
    columns = {name: values[:40] for name, values in awkward_loans().items() if name != "class"}
    changes = {
        "housing": [" OWN ", "castle", None, "#N/A", "rent\u00a0", 3, True, "o*", "  "],
        "kind {of} 'job'": [7, "7.0", 1, "a?", "A\u0308rzte", "ÄRZTE", "ab ", "<>", "na", "#DIV/0!"],
        "income": ["2500", "NA", "-", "lots", "#N/A", -5, 1e12, True, " ", "1,234.50"],
        "years": [None, -1, "-1", "?", 2.5],
        "debts": ["UNKNOWN", "-999", "N/A", 0.1 + 0.2, None, "other"],
        "phone": ["TRUE", 1, 0, 2, None, "yes", "1"],
        "band_low": [1, 1, 1, 0, 0, None, "1", 2, "#N/A", True],
    }
    for shift, (name, values) in enumerate(changes.items()):
        columns[name][4 * shift : 4 * shift + len(values)] = values
    return dict(reversed(columns.items()))


@pytest.mark.parametrize("method", ["perceptron", "bayes"])
def test_formulas_give_pythons_results_on_awkward_cells(tmp_path, method):
    source = save_workbook(tmp_path / "in.xlsx", **{"It's {new}": awkward_loans()})
    card = xlscore.fit_workbook(source, tmp_path / "fit.xlsx", method=method, **COSTS, **SHAPE).model
    others = save_workbook(tmp_path / "others.xlsx", New=strangers())
    xlscore.score_file(card, others, tmp_path / "scored.xlsx")

    for path, data in ((tmp_path / "fit.xlsx", source), (tmp_path / "scored.xlsx", others)):
        assert_sheet_has(path, card, data)
        assert_sheet_has(recalculated(path, tmp_path / path.stem), card, data)
    assert "refer" in scores_in(tmp_path / "scored.xlsx")["Decision"]


def test_formulas_follow_an_edited_point_cutoff_reason_and_applicant(tmp_path):
    path = tmp_path / "german.xlsx"
    fitted = xlscore.fit_workbook(WORKBOOKS / "german_credit.xlsx", path).model
    book = openpyxl.load_workbook(path)
    card_cell(book, "Risk points" if fitted.has_deal else "Points", Bin="overdrawn").value += 25
    card_cell(book, "Reason", Characteristic="checking account").value = "State of the current account"
    named_cells(book, "xlscore_cutoff")[0][0].value -= 11
    book["Loans"]["B2"], book["Loans"]["C3"] = "no account", 4
    book.save(path)

    calculated = recalculated(path, tmp_path / "out")
    card = xlscore.load(calculated)
    assert card.cutoff == fitted.cutoff - 11
    assert [edit.now - edit.fitted for edit in card.edits] == [25, -11]
    assert_sheet_has(calculated, card, {row[0]: row[1:] for row in book["Loans"].iter_cols(values_only=True)})
    assert "State of the current account" in scores_in(calculated)["Reason 1"]
    assert "edited by hand" in text_of(calculated, "Summary")
    assert "Edited cells now | 2" in text_of(calculated, "Validation")


def test_scores_point_at_the_users_cells_wherever_the_table_lies(tmp_path):
    columns = loans(60)
    rows = [
        ["Loan book"],
        [],
        [None, *columns],
        *([None, *row] for row in zip(*columns.values(), strict=True)),
    ]
    rows.insert(20, [])
    source = save_workbook(tmp_path / "in.xlsx", Loans=rows)
    card = xlscore.fit_workbook(source, tmp_path / "out.xlsx").model
    calculated = recalculated(tmp_path / "out.xlsx", tmp_path / "out")
    assert_sheet_has(calculated, card, columns)
    assert scores_in(calculated)["id"] == columns["id"]


def test_a_large_table_gets_values_and_says_so(tmp_path):
    columns = loans(scores_sheet.MOST_FORMULA_ROWS + 1)
    card = xlscore.fit(loans())
    xlscore.score_file(card, {name: columns[name] for name in list(columns)[1:5]}, tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True)
    top = list(book["Scores"].iter_rows(max_row=8, values_only=True))
    assert "values, not formulas" in top[1][0]
    assert [row[1] for row in top[6:]] == card.score(columns)[:2].tolist()


def test_sorting_the_table_never_gives_a_cleaned_cell_another_rows_points(tmp_path):
    columns = loans(80)
    columns["income"] = [value and f"{value:.0f}" for value in columns["income"]]
    columns["amount"] = [f"€ {value}" if k % 4 == 0 else value for k, value in enumerate(columns["amount"])]
    path = save_workbook(tmp_path / "in.xlsx", Loans=columns)
    card = xlscore.fit_workbook(path, in_place=True, method="pocket", keep="amount").model
    assert_sheet_has(recalculated(path, tmp_path / "before"), card, columns)

    book = openpyxl.load_workbook(path)
    reverse = {name: values[::-1] for name, values in columns.items()}
    for cells, values in zip(book["Loans"].iter_cols(min_row=2), reverse.values(), strict=True):
        for cell, value in zip(cells, values, strict=True):
            cell.value = value
    book.save(path)
    sheet = scores_in(recalculated(path, tmp_path / "after"))
    for k, expected in enumerate(card.score(reverse)):
        is_written = isinstance(reverse["amount"][k], str)
        assert sheet["Decision"][k] == "refer" if is_written else sheet["Score"][k] == expected


def test_formulas_agree_with_python_on_cards_with_rules_and_grades(tmp_path):
    cases = {}
    for seed in range(6):
        card, columns, _ = policy_case(seed)
        source = save_workbook(
            tmp_path / f"in{seed}.xlsx", Loans=with_real_dates(columns) if seed % 2 else columns
        )
        xlscore.score_file(card, source, tmp_path / f"{seed}.xlsx")
        cases[tmp_path / f"{seed}.xlsx"] = card, source
    for (path, case), calculated in zip(cases.items(), recalculated_all(list(cases), tmp_path), strict=True):
        assert_sheet_has(path, *case)
        assert_sheet_has(calculated, *case)
        assert xlscore.load(calculated).apply(case[1]).score.tolist() == case[0].score(case[1]).tolist()


def test_formulas_follow_edits_to_each_kind_of_cell_on_a_card_with_deal_points(tmp_path):
    card, columns, _ = policy_case(1, 120)
    card = replace(card, policy=replace(card.policy, rules=card.policy.rules[1:2]))
    source, path = save_workbook(tmp_path / "in.xlsx", Loans=columns), tmp_path / "edited.xlsx"
    xlscore.score_file(card, source, path)
    book = openpyxl.load_workbook(path)
    card_cell(book, "Risk points", Value="boat").value += 7
    card_cell(book, "Deal points", Characteristic="age").value = -4
    card_cell(book, "Points", Characteristic="term").value = 30
    card_cell(book, "Risk points", Type="or blank").value += 1
    card_cell(book, "Referred", Referred="yes").value = None
    card_cell(book, "Below", Characteristic="income", Type="other").value = None
    card_cell(book, "Reason", Type="rule").value = "Our policy"
    card_cell(book, "Value", Type="grade").value = 0.2
    book.save(path)

    uncalculated, calculated = xlscore.load(path), recalculated(path, tmp_path / "out")
    edited = xlscore.load(calculated)
    assert edited.sections == uncalculated.sections
    assert edited.sections[2].labels[-2] == "boat, van, tent, hut"
    assert edited.sections[2].points[-2] == card.sections[2].points[-2] + 7
    assert edited.as_fitted().sections[0] == card.sections[0]
    assert len(edited.edits) == 5
    assert_sheet_has(calculated, edited, source)


def test_an_error_value_pasted_as_text_is_a_blank(tmp_path):
    card = make_card(number("x", [1], Blank()), category("y", "a", Blank()))
    source = save_workbook(tmp_path / "in.xlsx", Loans={"id": [1, 2], "x": [5, 5], "y": ["a", "a"]})
    book = openpyxl.load_workbook(source)
    for cell in book["Loans"][3][1:]:
        cell.value, cell.data_type = "#N/A", "s"
    book.save(source)
    xlscore.score_file(card, source, tmp_path / "out.xlsx")
    assert "refer" not in card.apply(source).decision.tolist()
    assert_sheet_has(recalculated(tmp_path / "out.xlsx", tmp_path), card, source)
