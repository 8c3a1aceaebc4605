"""A card with segments holds still as any other does: through refits, pins and a base."""

import numpy as np
import openpyxl
import pytest

import xlscore
from tests.evaluate.test_screening import yellow_cells
from tests.support.loans import card_cell, save_workbook, setup_cell, text_of
from tests.support.segments import product_loans
from tests.workflow.test_refit import bins, points, points_cell, refit, type_over
from xlscore.errors import InputError
from xlscore.workflow.making import learning

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::xlscore.errors.XlscoreWarning")]

LOANS = product_loans(1500)
IS_CAR = np.equal(LOANS["Product"], "Car")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path = save_workbook(tmp_path_factory.mktemp("first") / "loans.xlsx", Loans=LOANS)
    return xlscore.fit_workbook(path, in_place=True, segment="Product", gain=1, loss=4, folds=3), path


@pytest.fixture
def book(first, tmp_path):
    path = tmp_path / "loans.xlsx"
    path.write_bytes(first[1].read_bytes())
    return path


def but(found, *names):
    return {name: value for name, value in found.items() if name not in names}


def test_a_change_of_policy_learns_nothing_and_keeps_a_typed_reason(first, book, monkeypatch):
    type_over(book, (lambda book: card_cell(book, "Reason", Characteristic="Term [Car]"), "Short term"))
    edited = xlscore.load(book)
    monkeypatch.delattr(learning.Learning, "train")
    again = xlscore.fit_workbook(book, in_place=True, grades=4)
    old, new = first[0].model, again.model
    assert (points(new), new.cutoff, new.parent) == (points(old), old.cutoff, edited.id)
    assert [(x.name, x.reason) for x in new.sections if x.reason] == [("Term [Car]", "Short term")]
    for topic in ("held_out", "segments", "left_out"):
        assert again.to_json()[topic] == first[0].to_json()[topic]
    assert text_of(book, "Characteristics").count("[Cash]") == text_of(first[1], "Characteristics").count(
        "[Cash]"
    )


def test_reclassing_in_one_segment_leaves_all_other_bins(first, book):
    sheets = openpyxl.load_workbook(book)
    *edges, _, _, _ = yellow_cells(sheets, "Term [Car]").values()
    for cell in edges:
        cell.value = "40; 55" if cell is edges[0] else None
    sheets.save(book)
    old, new = bins(first[0].model), xlscore.fit_workbook(book, in_place=True).model
    assert next(x for x in new.characteristics if x.title == "Term [Car]").edges == (40, 55)
    assert but(bins(new), "Term [Car]") == but(old, "Term [Car]")
    everywhere = xlscore.fit(book, edges="Income:3000")
    assert {x.edges for x in everywhere.characteristics if x.name == "Income"} == {(3000,)}
    assert bins(everywhere)["Term [Cash]"] == old["Term [Cash]"]


def test_a_column_leaves_and_joins_one_segment(first, book):
    old = bins(first[0].model)
    without = xlscore.fit_workbook(book, in_place=True, exclude="Income [Cash]", keep="Amount [Car]").model
    assert but(bins(without), "Amount [Car]") == but(old, "Income [Cash]") and "Amount [Car]" in bins(without)
    type_over(book, (lambda book: setup_cell(book, "Income [Cash]", "Role"), None))
    assert bins(xlscore.fit(book)) == bins(without) | {"Income [Cash]": old["Income [Cash]"]}


def test_joining_two_segments_leaves_the_third(first, book):
    card = xlscore.fit(book, groups="Product:Cash, Boat, Van")
    assert [x.label for x in card.segments] == ["Cash, Boat, Van", "Car"]
    assert bins(card)["Term [Car]"] == bins(first[0].model)[
        "Term [Car]"
    ] and "Term [Cash, Boat, Van]" in bins(card)


def test_a_pin_moves_no_score_in_another_segment(first, book):
    old = first[0].model
    label, was = next(iter(points(old)["Term [Car]"].items()))
    type_over(book, (points_cell("Term [Car]", label), was - 40))
    result = xlscore.fit_workbook(book, in_place=True)
    card = result.model
    assert points(card)["Term [Car]"][label] == was - 40
    assert setup_cell(openpyxl.load_workbook(book), "Term [Car]", "Points").value == f"{label}={was - 40}"
    assert card.score(LOANS)[~IS_CAR].tolist() == old.score(LOANS)[~IS_CAR].tolist()
    assert card.pd(LOANS)[IS_CAR].mean() == pytest.approx(old.pd(LOANS)[IS_CAR].mean(), rel=0.03)
    assert xlscore.load(book).id == xlscore.fit(book).id == card.id
    assert xlscore.validate(book, book).to_json()["held_out"] == result.to_json()["held_out"]
    assert points(xlscore.fit(book, edges="Income:3000"))["Term [Car]"][label] == was - 40
    with pytest.raises(InputError, match="that bin is gone, or never was"):
        xlscore.fit(book, points="Term [Cash]:(other segments)=5")


def test_a_base_hands_on_its_segments_and_a_bin_that_fails_is_named_in_its_own(first):
    base, newer = first[0].model, product_loans(4000, seed=1, shift=1.0)
    newer["Term"] = [
        96 - x if kind == "Car" else x for x, kind in zip(newer["Term"], newer["Product"], strict=True)
    ]
    newer["Home"][:40], newer["Product"][:8] = ["tent"] * 40, ["Plane"] * 8
    result = refit(newer, base=base, folds=3)
    assert (bins(result.model), result.model.curve, result.model.parent) == (bins(base), base.curve, base.id)
    failing = [str(note) for note in result.notes if "no longer holds" in str(note)]
    assert any('"Term [Car]"' in note for note in failing)
    assert not any("[Cash]" in note for note in failing)
    is_cash, is_bad = np.equal(newer["Product"], "Cash"), np.equal(newer["Status"], "bad")
    assert result.model.pd(newer)[is_cash].mean() == pytest.approx(is_bad[is_cash].mean(), rel=0.05)
    assert any('no bin for "Plane"' in str(note) for note in result.notes)
    with pytest.raises(InputError, match='has segments by "Product"'):
        xlscore.fit(newer, base=base, segment="Branch")


def test_a_plain_base_gives_its_bins_to_every_segment():
    base = xlscore.fit(LOANS, keep="Term", edges="Term:48")
    card = refit(product_loans(1500, seed=2), base=base, segment="Product", folds=3).model
    assert {x.edges for x in card.characteristics if x.name == "Term"} == {(48,)}
    assert {x.name for x in card.characteristics} == {"Product", *bins(base)}
    assert points(card)["Term [Car]"] != points(card)["Term [Cash]"]
