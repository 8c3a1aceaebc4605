"""A card's identifier follows from what it decides, and goes wherever its scores go."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

import xlscore
from tests.support.loans import card_cell, loans, read_csv, text_of
from tests.support.random_cards import random_case
from tests.support.reference import ROOT
from xlscore.model.decision import Grade, Rule
from xlscore.model.scorecard import OddsCurve
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card

STORED = ROOT / "tests/formats"


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(loans(), gain=1, loss=5)


@pytest.mark.parametrize("seed", range(12))
def test_saving_and_loading_keep_the_identifier(seed, tmp_path):
    card = random_case(seed)[0]
    card.save(tmp_path / "card.json")
    shortened = [[float(f"{x:.15g}") if isinstance(x, float) else x for x in row] for row in card_grid(card)]
    for loaded in (xlscore.load(tmp_path / "card.json"), read_card(shortened)):
        assert (loaded.id, loaded.parent) == (card.id, "")
    assert re.fullmatch("[a-z][a-z2-9]{7}", card.id)


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("version*/*.json")), ids=lambda x: f"{x.parent.name}/{x.stem}"
)
def test_a_stored_model_has_one_identifier_in_its_file_and_its_workbook(path):
    assert xlscore.load(path).id == xlscore.load(path.with_suffix(".xlsx")).id


def test_identifiers_stay_as_they_are_from_release_to_release():
    assert xlscore.load(STORED / "version2/bayes.json").id == "gfc38zf5"


def test_each_change_to_what_a_card_decides_changes_its_identifier(card):
    first, *others = card.sections
    changes = [
        {"cutoff": card.cutoff + 1},
        {"refer_band": 3},
        {"curve": OddsCurve((0, 1), (0, 1))},
        {"sections": (replace(first, points=(first.points[0] + 1, *first.points[1:])), *others)},
        {"sections": (replace(first, reason="Too little"), *others)},
        {"policy": replace(card.policy, rules=(Rule.parse("reject if age < 21"),))},
        {"policy": replace(card.policy, grades=(Grade("A", 0.1), Grade("B", 1)))},
    ]
    assert len({card.id, *(replace(card, **change).id for change in changes)}) == len(changes) + 1
    assert replace(card, vc_bound=0.9, record=replace(card.record, data_hash="other")).id == card.id


def test_an_edited_card_came_from_the_one_that_was_saved(card, tmp_path):
    saved = json.loads(card.to_text())
    (tmp_path / "card.json").write_text(json.dumps(saved | {"cutoff": card.cutoff + 5}), encoding="utf-8")
    xlscore.score_file(card, loans(), tmp_path / "card.xlsx")
    assert card.id in text_of(tmp_path / "card.xlsx", "Scores")
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    card_cell(book, "Points", Type="cutoff").value = card.cutoff + 5
    book.save(tmp_path / "card.xlsx")
    from_file, from_sheet = xlscore.load(tmp_path / "card.json"), xlscore.load(tmp_path / "card.xlsx")
    assert from_file.id == from_sheet.id != card.id
    from_sheet.save(tmp_path / "again.json")
    assert from_file.parent == from_sheet.parent == xlscore.load(tmp_path / "again.json").parent == card.id


def test_scored_files_and_exports_name_the_card_even_without_the_columns_for_its_profit(card, tmp_path):
    card, table = replace(card, policy=replace(card.policy, gain="Interest", loss="Exposure")), loans(20)
    xlscore.score_file(card, table, tmp_path / "scored.csv")
    assert {row["model_id"] for row in read_csv(tmp_path / "scored.csv")} == {card.id}
    with closing(sqlite3.connect(tmp_path / "loans.db")) as database:
        pd.DataFrame(table).assign(model_id="theirs").to_sql("loans", database, index=False)
        xlscore.score_file(card, f"sqlite:///{tmp_path / 'loans.db'}", into="scores", table="loans")
        found = database.execute("SELECT DISTINCT model_id, input_model_id FROM scores").fetchall()
    assert found == [(card.id, "theirs")]
    assert f"/* xlscore card {card.id} */" in xlscore.export_card(card)
    assert re.search(f'(?s)name="model_id".*>{card.id}<', xlscore.export_card(card, "pmml"))
