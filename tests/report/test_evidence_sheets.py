"""The Summary, Validation and Cut-off sheets, as `fit` and `validate` write them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import roc_auc_score

import xlscore
from tests.support.loans import loans, save_workbook, text_of
from tests.support.office import recalculated
from xlscore.model.base import Record
from xlscore.report.layout.placement import Placement
from xlscore.report.sheets.evidence import evidence_sheets
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.validate import validate

COSTS = {"gain": "0.2*amount", "loss": "0.7*amount"}


def rows_under(sheet, *headers):
    """The rows of the table that starts with these headers, up to the first that is empty."""
    rows = list(sheet.iter_rows(min_col=1, max_col=12, values_only=True))
    top = next(k for k, row in enumerate(rows) if tuple(row[: len(headers)]) == headers)
    end = next((k for k in range(top, len(rows)) if rows[k][0] is None), len(rows))
    return [dict(zip(rows[top][::-1], row[::-1], strict=True)) for row in rows[top + 1 : end]]


def numbers_on(sheet):
    return {place: value for place, (value, _) in sheet.cells.items() if isinstance(value, float)}


def said(columns, sheet, **options):
    sheets = fit(open_book(columns), options).report(Placement(None)).sheets
    cells = next(each for each in sheets if each.name == sheet).cells
    return " | ".join(str(content) for _, (content, _) in sorted(cells.items()) if content is not None)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    source = save_workbook(folder / "loans.xlsx", Loans=loans(2000), Later=loans(600, seed=9))
    return folder / "card.xlsx", xlscore.fit_workbook(
        source, folder / "card.xlsx", sheet="Loans", pdo=40, **COSTS
    )


def test_the_strategy_table_steps_by_about_two_percent_through_the_cards_figures(fitted):
    path, result = fitted
    rows = rows_under(
        openpyxl.load_workbook(path, read_only=True)["Cut-off"], "Cut-off", "Cost per applicant"
    )
    rates = [row["Approval rate"] for row in rows]
    assert (rates[0], rates[-1]) == (1, 0)
    assert max(-np.diff(rates)) < 0.04
    assert np.median(-np.diff(rates)) == pytest.approx(0.02, abs=0.003)
    own = next(row for row in rows if row["Cut-off"] == result.model.cutoff)
    assert own["Cost per applicant"] == pytest.approx(result.to_json()["held_out"]["mean_cost"])
    assert rows[0]["Amount lent (amount)"] == sum(loans(2000)["amount"])


@pytest.mark.office
@pytest.mark.parametrize(("moved", "wanted"), [(7.5, 0.63), (-10_000, 1.5)])
def test_libreoffice_answers_a_typed_cutoff_and_approval_rate(fitted, tmp_path, moved, wanted):
    path, result = fitted
    book, held_out = openpyxl.load_workbook(path), result.validation.held_out
    for row in book["Cut-off"].iter_rows(max_col=2):
        if row[0].value in ("Cut-off", "Approval") and isinstance(row[1].value, int | float):
            row[1].value = wanted if row[0].value == "Approval" else result.model.cutoff + moved
    book.save(tmp_path / "typed.xlsx")
    sheet = openpyxl.load_workbook(recalculated(tmp_path / "typed.xlsx", tmp_path), data_only=True)["Cut-off"]
    by_cutoff, by_rate = rows_under(sheet, "Given", "Typed")
    accepted = held_out.score > result.model.cutoff + moved
    assert by_cutoff["Accepted"] == accepted.sum()
    assert by_cutoff["Cost per applicant"] == pytest.approx(held_out.sample.cost_of(accepted).mean())
    assert by_rate["Approval rate"] == pytest.approx(np.mean(held_out.score > by_rate["Cut-off"]))
    lowest_accepted = held_out.score[held_out.score > by_rate["Cut-off"]].min()
    assert np.mean(held_out.score > lowest_accepted) < min(wanted, 1) <= by_rate["Approval rate"]


def test_the_gains_bands_do_not_overlap(fitted):
    rows = rows_under(openpyxl.load_workbook(fitted[0], read_only=True)["Validation"], "Risk scores")
    ends = [[int(end.replace(",", "")) for end in row["Risk scores"].split(" to ")] for row in rows]
    assert all(low[-1] < high[0] for low, high in pairwise(ends))
    assert sum(row["Loans"] for row in rows) == 2000


@pytest.mark.slow
def test_later_results_stand_beside_the_developments_which_stay(fitted, tmp_path):
    path, result = fitted
    later = xlscore.validate(path, path, tmp_path / "both.xlsx", sheet="Later").to_json()
    before, after = open_book(path), open_book(tmp_path / "both.xlsx")
    for name in ("Summary", "Validation", "Cut-off", "Scores"):
        assert after.cells(name) == before.cells(name)
    rows = rows_under(
        openpyxl.load_workbook(tmp_path / "both.xlsx", read_only=True)["Later validation"], "Figure"
    )
    gini, columns = next(row for row in rows if row["Figure"] == "Gini"), loans(600, seed=9)
    assert gini["Development"] == pytest.approx(result.to_json()["held_out"]["gini"], rel=1e-5)
    auc = roc_auc_score(np.array(columns["class"]) == "good", result.model.risk_score(columns))
    assert gini["Now"] == later["held_out"]["gini"] == pytest.approx(2 * auc - 1)


@pytest.mark.slow
def test_a_card_with_no_counts_no_pd_and_no_record_is_validated(fitted, tmp_path):
    card, columns = fitted[1].model, loans(300, seed=4)
    sections = tuple(
        replace(s, good=(0,) * len(s.good), bad=(0,) * len(s.bad), rows=None, terms=None, deal_points=None)
        for s in card.sections
    )
    foreign = replace(card, sections=sections, curve=None, method="imported", record=Record())
    result = xlscore.validate(foreign, columns, tmp_path / "foreign.xlsx").to_json()
    is_good = np.array(columns["class"]) == "good"
    assert result["held_out"]["error_rate"] == pytest.approx(np.mean(card.predict(columns) != is_good))
    assert "Bad accepted | Amount lent (amount) | Profit" in text_of(tmp_path / "foreign.xlsx", "Cut-off")
    assert "Gains table" in text_of(tmp_path / "foreign.xlsx", "Validation")


def test_the_summary_accounts_for_every_row_and_column():
    columns = {"noise": np.random.default_rng(5).random(400).tolist()} | loans()
    columns["class"][:30] = [None] * 10 + ["open"] * 20
    text = said(columns, "Summary", method="perceptron", ignore="open", max_characteristics=2)
    assert "the cost perceptron on guided inputs" in text
    assert "In the table | 400" in text
    assert all(f"Set aside | {count}" in text for count in (10, 20))
    assert "Learned from | 370" in text
    assert all(f"| {name} |" in text for name in ("id", "noise", "amount"))


@pytest.mark.slow
def test_the_copy_of_a_large_table_keeps_only_the_columns_in_use(monkeypatch, tmp_path):
    monkeypatch.setattr("xlscore.workflow.fit._MOST_CELLS_COPIED", 1000)
    rng = np.random.default_rng(5)
    columns = {name: rng.random(400).tolist() for name in ("x1", "x10")} | loans()
    options = {"max_characteristics": 2, "rule": "refer if X10 > 0.9: High", **COSTS}
    xlscore.fit_workbook(columns, tmp_path / "card.xlsx", **options)
    assert "lacks 2 columns" in text_of(tmp_path / "card.xlsx", "Summary")
    assert xlscore.fit(tmp_path / "card.xlsx").policy.rules[0].reason == "High"


def test_a_card_that_hardly_ranks_is_called_so():
    columns = loans(1500)
    assert "hardly ranks" not in said(columns, "Summary")
    np.random.default_rng(0).shuffle(columns["class"])
    assert "hardly ranks" in said(columns, "Summary", keep=["years"])


def test_whole_weights_give_the_figures_of_repeated_rows_but_no_more_certainty():
    columns, weight = loans(800), np.random.default_rng(2).integers(1, 4, 800)
    repeated = {
        name: np.repeat(np.array(values, dtype=object), weight).tolist() for name, values in columns.items()
    }
    card = xlscore.fit(loans(1000, seed=3), grades=4, rule="reject if years < 3: New", **COSTS)
    once = validate(card, open_book({"w": weight.tolist()} | columns), {"weight": "w", "incumbent": "id"})
    # Each repeat is another customer's loan.
    repeated["borrower"] = list(range(weight.sum()))
    often = validate(card, open_book(repeated), {"incumbent": "id", "customer": "borrower"})
    for name in ("accounts", "mean_cost", "approval_rate", "bad_rate", "mean_pd", "gini", "ks"):
        assert once.to_json()["held_out"][name] == pytest.approx(often.to_json()["held_out"][name])
    for name in ("gini", "swap_in", "swap_out_bad_rate"):
        assert once.to_json()["incumbent"][name] == pytest.approx(often.to_json()["incumbent"][name])
    assert once.validation.held_out.figures.standard_error > often.validation.held_out.figures.standard_error
    weighted, plain = (numbers_on(evidence_sheets(str, each.validation)[1]) for each in (once, often))
    assert weighted == pytest.approx(plain)
