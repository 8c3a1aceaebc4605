"""Loans that have only a date, and are too young to judge."""

import numpy as np
import pytest

import xlscore
from tests.support.histories import dated
from xlscore.engine import large
from xlscore.sample.timing.maturity import ByAge

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")

MATURE = {"ripens": (0, 1)}


def young_rows(result):
    return sum(rows for why, rows in result.to_json()["ledger"].items() if why.startswith("Too young"))


@pytest.fixture(scope="module")
def card():
    return xlscore.fit(dated(20_000)[0], date="opened")


@pytest.mark.parametrize("options", [{"date": "opened"}, {}])
def test_young_loans_do_not_lower_the_pd(options):
    table, _ = dated(10_000)
    assert xlscore.fit(table, **options).pd(table).mean() == pytest.approx(0.15, rel=0.12)
    assert xlscore.fit(table, horizon=0, **options).pd(table).mean() < 0.11


def test_ignoring_running_loans_does_not_raise_the_pd():
    table, age = dated(10_000)
    table["bad"] = np.where(table.bad, "Charged Off", np.where(age >= 24, "Fully Paid", "Current"))
    card = xlscore.fit(table, date="opened", bad="Charged Off", ignore="Current")
    assert card.pd(table).mean() == pytest.approx(0.15, rel=0.12)
    assert 24 <= card.record.settings["horizon"] <= 27


BOOKS = {
    "steady": lambda age, rng: 0.12,
    "noisy": lambda age, rng: 0.12 * rng.lognormal(0, 0.3, 36)[age],
    "seasonal": lambda age, rng: 0.12 + 0.06 * np.sin(2 * np.pi * (age / 12 + rng.random())),
    "improving": lambda age, rng: 0.08 + 0.08 * age / 35,
    "worsening": lambda age, rng: 0.2 - 0.15 * age / 35,
    "tightened": lambda age, rng: np.where(age < 10, 0.07, 0.18),
}


@pytest.mark.parametrize("book", BOOKS)
@pytest.mark.parametrize("rows", [1_000, 10_000])
def test_a_mature_book_keeps_its_loans(book, rows):
    rng, found = np.random.default_rng(0), 0
    for _ in range(60):
        age = rng.integers(0, 36, rows)
        is_good = rng.random(rows) >= BOOKS[book](age, rng)
        found += ByAge.of(1.0 * age, 1 * is_good, np.ones(rows)).horizon() is not None
    # In a small book, a sudden fall to 40% can hardly be told from youth.
    assert found < (6 if (book, rows) == ("tightened", 1_000) else 3)


def test_a_given_horizon_counts_back_from_the_latest_loan_of_the_whole_table():
    table, age = dated(3000, **MATURE)
    reading = xlscore.check(table, horizon=12, where='opened < "2024-07-01"').reading
    assert len(reading.sample) == (age >= 12).sum()


def test_only_a_date_of_opening_is_taken_for_one():
    table = dated(3000)[0].rename(columns={"opened": "last payment date"})
    assert len(xlscore.check(table).reading.sample) == len(table)


@pytest.mark.parametrize("name", ["Date", "LoanDate", "contract_dt", "Sanction date"])
def test_a_date_that_names_no_other_event_is_that_of_opening(name):
    table = dated(3000)[0]
    expected = len(xlscore.check(table).reading.sample)
    assert len(xlscore.check(table.rename(columns={"opened": name})).reading.sample) == expected < 1500


def test_later_loans_may_all_be_of_one_month(card):
    assert young_rows(xlscore.validate(card, dated(2000, seed=1, months=1, **MATURE)[0])) == 0


def test_later_loans_are_held_to_the_horizon_unless_they_show_that_they_are_mature(card):
    table, age = dated(seed=1)
    for command in xlscore.validate, xlscore.monitor:
        assert young_rows(command(card, table)) == (age < card.record.settings["horizon"]).sum()
        assert young_rows(command(card, dated(seed=1, months=12, **MATURE)[0])) == 0
    with pytest.raises(xlscore.InputError, match="Shorten the option horizon"):
        xlscore.validate(card, dated(seed=1, months=12)[0])


def test_young_loans_are_found_for_a_card_that_has_no_horizon():
    card = xlscore.fit(dated(**MATURE)[0], date="opened")
    assert "horizon" not in card.record.settings
    found = xlscore.monitor(card, dated(seed=1)[0])
    assert (found.verdict, young_rows(found) > 3000) == ("green", True)


@pytest.mark.parametrize(("speed", "verdict"), [(1, "green"), (2.5, "red")])
def test_monitor_sets_young_loans_beside_those_of_the_development(card, speed, verdict):
    assert xlscore.monitor(card, dated(seed=3, months=12, speed=speed)[0]).verdict == verdict


@pytest.mark.parametrize("command", [xlscore.validate, xlscore.monitor])
def test_an_engine_sets_the_same_loans_aside(card, command, tmp_path, monkeypatch):
    dated(seed=1)[0].to_parquet(path := tmp_path / "later.parquet")
    expected = command(card, path, where="x > -1").to_json()
    monkeypatch.setattr(large, "MOST_ROWS", 1_000)
    found = command(card, path, where="x > -1").to_json()
    assert found["ledger"] == expected["ledger"]
    assert found.get("young") == pytest.approx(expected.get("young"))
