"""A card meets a later table, in memory and in an engine."""

import datetime as dt

import pytest

import xlscore
from tests.support.loans import loans, save_csv
from xlscore.engine import large

ROWS = 600
BOOK = loans(ROWS) | {"opened": [dt.date(2023, 1, 1) + dt.timedelta(day) for day in range(ROWS)]}
BOOK["class"][300:] = ["bad" if k % 3 else "good" for k in range(300)]


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(BOOK, label="class", where="opened < 2023-10-28 and years > 1", exclude="opened")


@pytest.fixture(params=["memory", pytest.param("engine", marks=pytest.mark.slow)])
def watched(request, card, tmp_path, monkeypatch):
    def watch(columns, **options):
        if request.param == "engine":
            monkeypatch.setattr(large, "MOST_ROWS", 100)
        save_csv(tmp_path / "book.csv", columns)
        return xlscore.monitor(card, tmp_path / "book.csv", **options).to_json()

    return watch


def counted(start=0):
    return sum(years > 1 for years in BOOK["years"][start:])


def test_the_development_window_hides_no_later_loan(watched):
    found = watched(BOOK)
    assert (found["verdict"], found["rows"]) == ("red", counted())
    assert f"{ROWS - counted()} rows are not counted" in str(found["notes"])
    assert watched(BOOK, where="")["rows"] == ROWS
    assert watched(BOOK, where="opened < 2023-10-28")["rows"] == 300


def test_validate_tests_later_loans_and_reports_what_it_drops(card):
    found = xlscore.validate(card, {name: values[280:] for name, values in BOOK.items()})
    assert found.to_json()["held_out"]["rows"] == counted(280)
    assert f"{320 - counted(280)} rows are not counted" in str(found.notes)
    assert "To test later loans" in str(xlscore.validate(card, BOOK, folds=2).notes)
    found = xlscore.validate(card, BOOK, where="opened >= 2023-10-28")
    assert (found.training, found.to_json()["held_out"]["rows"]) == (None, 300)


def test_a_new_status_is_unknown_and_the_rest_are_judged(watched):
    found = watched(BOOK | {"class": ["fraud"] * 2 + BOOK["class"][2:]}, where="")
    assert (found["verdict"], found["defaults"]["actual"]) == ("red", BOOK["class"][2:].count("bad"))
    assert '"fraud" (2)' in str(found["warnings"])


def test_outcomes_that_cannot_be_used_are_amber(watched):
    found = watched(BOOK | {"class": ["x", "y"] * 300})
    assert found["verdict"] == "amber"
    assert "outcomes cannot be used" in found["causes"][0]["text"]


def test_an_alarm_on_an_oversampled_table_names_the_bad_rate():
    card, sample = xlscore.fit(loans(ROWS), bad_rate=0.05), {k: v[1:] for k, v in loans(ROWS).items()}
    assert "--bad-rate 0.05" in str(xlscore.monitor(card, sample).notes)
    assert xlscore.monitor(card, sample, bad_rate=0.05).verdict == "green"
