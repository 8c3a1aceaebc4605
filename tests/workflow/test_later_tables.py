"""A card meets a later table, in memory and in an engine."""

import datetime as dt

import pandas as pd
import pytest

import xlscore
from tests.support.loans import loans, save_csv, text_of
from xlscore.engine import large
from xlscore.errors import InputError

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


FRAME = pd.DataFrame(loans(1200)).assign(opened=pd.date_range("2021-01-01", periods=1200))
FRAME = FRAME.assign(year=FRAME.opened.dt.year, vintage=FRAME.opened.dt.to_period("Q").astype(str))
OLD, NEW = FRAME[FRAME.year < 2023].assign(part="train"), FRAME[700:].assign(part="test")
LEFT_OUT = {"label": "class", "exclude": ["opened", "year", "vintage", "part"], "folds": 2}


def fitted(run, tmp_path, *flags, training=OLD):
    training.to_csv(tmp_path / "old.csv", index=False)
    excluded = [word for name in LEFT_OUT["exclude"] for word in ("--exclude", name)]
    return run("fit", "old.csv", "--label", "class", *excluded, *flags, "--model", "card.json", "--json")


@pytest.mark.parametrize(
    "where",
    ["opened < 2023-01-01", "year <= 2022", 'vintage in ("2021Q1", "2022Q1", "2022Q4")', 'part = "train"'],
)
def test_the_scope_of_a_fit_thins_no_later_table(run, tmp_path, where):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    found = fitted(run, tmp_path, "--where", f"{where} and years > 1", "--test", "new.csv")
    validated = run("validate", "card.json", "new.csv", "--json")
    monitored = run("monitor", "card.json", "new.csv", "--json")
    assert found["held_out"]["rows"] == monitored["rows"] == (NEW.years > 1).sum()
    assert found["held_out"] == validated["held_out"]
    assert found["test_table"] == {key: validated[key] for key in ("ledger", "not_applied")}
    assert list(validated["not_applied"]) == list(monitored["not_applied"]) == ["where"]


def test_a_table_that_holds_the_training_loans_too_is_tested_on_the_others(run, tmp_path):
    FRAME.assign(part="all").to_csv(tmp_path / "all.csv", index=False)
    found = fitted(run, tmp_path, "--where", "opened < 2023-01-01", "--test", "all.csv")
    validated = run("validate", "card.json", "all.csv", "--json")
    assert validated["ledger"] == {"In the table": 1200, "In the development window": 730, "Tested on": 470}
    assert found["held_out"] == validated["held_out"]
    assert "truly held out" not in str(found["warnings"])


def test_the_refused_are_of_the_development_and_what_they_lack_is_said(run, tmp_path):
    FRAME[500:].drop(columns=["class", "amount"]).to_csv(tmp_path / "refused.csv", index=False)
    flags = (
        "--where",
        "opened < 2023-01-01 and amount > 600",
        "--weight",
        "amount/1000",
        "--exclude",
        "amount",
    )
    found = fitted(run, tmp_path, *flags, "--rejects", "refused.csv")["rejects_table"]
    assert found["ledger"]["Learned from"] == 230
    assert set(found["not_applied"]) == {"where", "weight"}


@pytest.fixture(scope="module")
def whole_recipe():
    options = {"where": "amount > 600", "weight": "n", "date": "opened", "customer": "id", "bad_rate": 0.1}
    return xlscore.fit(
        OLD.assign(n=2), **LEFT_OUT | {"exclude": ["amount", "year", "vintage", "part"]}, **options
    )


@pytest.mark.parametrize("case", [xlscore.monitor, xlscore.validate])
@pytest.mark.parametrize("size", ["small", pytest.param("large", marks=pytest.mark.slow)])
def test_whatever_a_later_table_lacks_is_in_its_ledger(whole_recipe, case, size, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 100 if size == "large" else 1000)
    later = pd.DataFrame(loans(500, seed=1)).drop(columns=["amount", "id"])
    later.loc[:4, "class"] = ["fraud", "fraud", None, None, None]
    later.to_csv(tmp_path / "new.csv", index=False)
    found = case(whole_recipe, tmp_path / "new.csv", tmp_path / "out.xlsx").to_json()
    assert set(found["not_applied"]) == {"where", "weight", "date", "customer", "bad_rate", "label"}
    assert all(reason in found["notes"] + found["warnings"] for reason in found["not_applied"].values())
    assert list(found["ledger"].values()) == [500, 3, 2, 495]
    sheet = "Monitor" if case is xlscore.monitor else "Validation"
    assert "Not applied: weight" in text_of(tmp_path / "out.xlsx", sheet)


@pytest.mark.parametrize("case", [xlscore.monitor, xlscore.validate])
@pytest.mark.parametrize("option", ["weight", "date", "customer", "label"])
def test_what_is_given_for_the_run_must_apply(whole_recipe, case, option):
    with pytest.raises(InputError, match='no column "absent"'):
        case(whole_recipe, loans(300, seed=1), **{option: "absent"})


def test_dates_as_serial_numbers_give_the_same_periods_and_undated_rows_are_said(whole_recipe):
    later = NEW.assign(n=1, opened=NEW.opened.where(NEW.index % 50 > 0))
    serials = later.assign(opened=(later.opened - pd.Timestamp("1899-12-30")).dt.days)
    found, expected = (xlscore.monitor(whole_recipe, table).to_json() for table in (serials, later))
    assert found["periods"] == expected["periods"] != []
    assert 'rows have no date under "opened"' in str(found["notes"])
    assert "are of one month" in str(xlscore.monitor(whole_recipe, later[1:20]).notes)
    by_year = xlscore.monitor(whole_recipe, later.assign(opened=later.year)).to_json()
    assert "holds no dates" in by_year["not_applied"]["date"]


def test_booked_loans_draw_no_warning_in_a_validation():
    card, later = xlscore.fit(loans(3000), gain=1, loss=3, grades=5), pd.DataFrame(loans(4000, seed=1))
    found = xlscore.validate(card, later[card.predict(later)]).to_json()
    assert found["warnings"] == []
    assert "look like booked loans" in found["notes"][0]
