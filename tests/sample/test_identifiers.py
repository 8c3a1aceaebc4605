"""Identifiers, codes and copies get no points, and related rows share a fold."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import loans, reading_of
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit

RNG = np.random.default_rng(0)
SIX_DIGITS = RNG.choice(np.arange(10**5, 10**6), 600, replace=False)
IS_GOOD = np.array(loans(600)["class"]) == "good"


def with_column(name, values):
    columns = loans(600)
    del columns["id"]
    return {"income": columns.pop("income"), name: np.asarray(values).tolist()} | columns


def notes_of(reading):
    return "\n".join(map(str, reading.notes))


def predictor_of(reading, name):
    return next(predictor for predictor in reading.sample.predictors if predictor.name == name)


@pytest.mark.parametrize("loans_each", [1, 3])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Kundennummer", SIX_DIGITS),
        ("asiakas", SIX_DIGITS),
        ("顧客番号", RNG.permutation(9000)[:600]),
        ("ID", RNG.permutation(5000)[:600]),
        ("borrower", RNG.permutation(900)[:600]),
        ("ügyfél", np.arange(600)),
        ("müşteri", [f"TR-{number}" for number in SIX_DIGITS]),
        ("SSN", [f"{n // 1000}-{n % 90 + 10}-{n % 10_000:04}" for n in SIX_DIGITS]),
        ("CPF", [f"{n // 1000}.{n % 1000:03}.{n % 997:03}-{n % 97:02}" for n in SIX_DIGITS]),
        ("contact", [f"+44 (20) 79{n}" for n in SIX_DIGITS]),
        ("login", [f"{n}@example.org" for n in SIX_DIGITS]),
        ("hesap", 20_190_000_000 + SIX_DIGITS**2 // 10**4),
    ],
)
def test_an_identifier_is_left_out_anywhere_and_its_loans_share_a_fold(name, values, loans_each):
    column = np.random.default_rng(1).permutation(np.repeat(values, loans_each)[:600])
    reading = reading_of(with_column(name, column))
    assert reading.identifier == name
    folds = pd.Series(reading.sample.folds(5, 0))
    assert (folds.groupby(column).nunique() == 1).all()
    assert folds.value_counts().between(110, 130).all()
    assert ("600 rows belong to" in notes_of(reading)) == (loans_each > 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Annual income", SIX_DIGITS),
        ("customer_balance", SIX_DIGITS),
        ("tulot", RNG.lognormal(10.5, 0.5, 600).round()),
        ("hinta", RNG.normal(450_000, 80_000, 600).round()),
        ("palkka", SIX_DIGITS // 2 + 200_000 * IS_GOOD + 100_000),
        ("summa", SIX_DIGITS.round(-2)),
        ("pisteet", RNG.integers(300, 851, 600)),
        ("Number of accounts", RNG.poisson(25, 600)),
        ("x", RNG.uniform(-1, 1, 600) * 1.7e308),
        ("accounts", RNG.poisson(25, 600)),
        ("num_account", RNG.poisson(25, 600)),
        ("Job", RNG.integers(200, 1500, 600)),
        ("LOAN", SIX_DIGITS),
        ("transactions_num", RNG.geometric(0.02, 600)),
    ],
)
def test_amounts_and_counts_are_no_identifiers(name, values):
    assert predictor_of(reading_of(with_column(name, values)), name).kind == "number"


def test_short_numbers_that_never_meet_are_an_identifier():
    assert reading_of(with_column("tunnus", RNG.permutation(9000)[:600])).identifier == "tunnus"


def test_a_frames_index_is_the_identifier_unless_it_is_included():
    frame = pd.DataFrame(with_column("k", np.arange(600) ** 2)).sample(frac=1, random_state=0)
    assert reading_of(frame.set_index("k")).identifier == "k"
    assert predictor_of(reading_of(frame.set_index("k"), include="k"), "k").kind == "number"


@pytest.mark.slow
def test_copies_of_noise_are_reported_and_earn_no_gini():
    rng = np.random.default_rng(0)
    noise = (
        pd.DataFrame(rng.normal(size=(500, 12)).round(3)).add_prefix("x").assign(bad=rng.random(500) < 0.4)
    )
    tripled = pd.concat([noise] * 3, ignore_index=True)
    reading = reading_of(tripled)
    assert "row 502: 1,000 of the rows repeat an earlier one, as this one does row 2" in notes_of(reading)
    assert reading.sample.folds(5, 0).tolist() == reading_of(noise).sample.folds(5, 0).tolist() * 3
    partly = pd.concat([noise, noise[:200], noise[:200]], ignore_index=True)
    fitted = fit(open_book(partly), {"keep": list(noise.columns[:12])})
    assert fitted.validation.held_out.ranking.gini_value() < 0.15


def test_rows_that_coincide_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    for count in (3, 9):
        flags = {f"{'abcdefghi'[k]}": (rng.random(800) < 0.4).tolist() for k in range(count)}
        reading = reading_of(flags | {"bad": flags["a"]} | {"a": (rng.random(800) < 0.5).tolist()})
        assert reading.sample.family is None


def test_rows_that_meet_because_their_columns_are_related_are_no_copies():
    rng = np.random.default_rng(0)
    grade = rng.integers(0, 400, 1000)
    related = {name: (grade // step % 20).tolist() for name, step in zip("abcd", (1, 3, 7, 20), strict=True)}
    assert reading_of(related | {"bad": (rng.random(1000) < 0.3).tolist()}).sample.family is None


def test_identical_columns_count_once():
    columns = loans(600)
    twins = {"years again": columns["years"], "home": columns["housing"], "sum": columns["amount"]}
    reading = reading_of(columns | twins, gain="0.1*sum", loss="sum")
    assert [reading.left_out[name] for name in ("years again", "home", "amount")] == [
        'a copy of "years"', 'a copy of "housing"', 'a copy of "sum"',
    ]  # fmt: skip


def test_numbers_that_are_codes_are_named_as_such():
    codes = RNG.choice([11, 12, 40, 73], 600)
    for name in ("Region", "purpose_code", "branch_id"):
        reading = reading_of(with_column(name, codes))
        assert predictor_of(reading, name).kind == "category"
        assert f'the numbers of "{name}" are codes' in notes_of(reading)
    assert predictor_of(reading_of(with_column("Years in job", codes)), "Years in job").kind == "number"
    assert predictor_of(reading_of(with_column("Region", codes), include="Region"), "Region").kind == "number"


def test_postcodes_are_categories_where_each_is_common_and_else_left_out():
    assert "too many to learn" in reading_of(with_column("ZIP", 90_000 + SIX_DIGITS % 3000)).left_out["ZIP"]
    predictors = reading_of(with_column("ZIP", 90_000 + SIX_DIGITS % 25)).sample.predictors
    assert {p.name: p.kind for p in predictors}["ZIP"] == "category"


def test_dummies_with_a_dropped_level_are_one_characteristic():
    frame = pd.DataFrame(loans(600)).assign(phone=RNG.random(600) < 0.5, car=RNG.random(600) < 0.3)
    dummies = pd.get_dummies(frame, columns=["housing"], drop_first=True)
    predictor = predictor_of(reading_of(dummies), "housing")
    assert predictor.columns == ("housing_own", "housing_rent")
    levels = predictor.members(reading_of(dummies).table)
    assert levels.tolist() == frame["housing"].map({"own": 0, "rent": 1, "free": 2}).tolist()
    assert predictor_of(reading_of(dummies), "phone").kind == "category"


def labels_of(columns, name, **options):
    section = next(s for s in xlscore.fit(columns, keep=name, **options).sections if s.name == name)
    return dict(zip(section.labels, np.add(section.good, section.bad).tolist(), strict=True))


def test_a_blank_among_the_special_codes_is_the_one_blank_bin():
    labels = labels_of(loans(600), "income", special="income:(Blank)")
    assert {label: rows for label, rows in labels.items() if "blank" in label.lower()} == {"(blank)": 35}


def test_special_codes_and_blanks_can_be_grouped():
    columns = loans(600)
    columns["years"][:90] = [-7, -8, -9] * 30
    labels = labels_of(columns, "years", special="years:-7, -8; -9")
    assert (labels["-7, -8"], labels["-9"]) == (60, 30)
    columns["housing"][:50] = [None] * 50
    labels = labels_of(columns, "housing", groups="housing:own; rent, (blank)")
    assert labels["rent, or blank"] == columns["housing"].count("rent") + 50
    assert "no row has" not in notes_of(reading_of(columns, groups="housing:own; rent, (blank)"))


def test_dates_are_cut_at_dates():
    since = [dt.date(2015, 1, 1) + dt.timedelta(5 * k) for k in range(600)]
    labels = labels_of(loans(600) | {"since": since}, "since", edges="since:2017-01-01; 2020-01-01")
    assert list(labels.values())[:3] == [147, 219, 234]
    assert "2017-01-01" in next(iter(labels))


def test_an_order_lets_a_trend_apply_to_categories():
    reading = reading_of(loans(600), order="housing:rent; own; hotel", monotone="housing:up")
    predictor = predictor_of(reading, "housing")
    assert (predictor.order, predictor.trend, predictor.is_kept) == (("rent", "own", "hotel"), "up", True)
    assert 'names "hotel", which no row has' in notes_of(reading)
    assert 'leaves out "free"' in notes_of(reading)
