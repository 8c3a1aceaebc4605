"""What may get points, on synthetic loans and on the public tables."""

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import reading_of
from tests.support.reference import reference
from xlscore.errors import InputError, XlscoreWarning
from xlscore.options import resolve
from xlscore.sample.candidates.eligibility import LEAK, MODEL_OUTPUT, find_protected

ROWS = 3000
RNG = np.random.default_rng(0)
BOOK = pd.DataFrame(
    {"bureau": RNG.normal(650, 60, ROWS).round(), "amount": RNG.lognormal(9, 0.6, ROWS).round(-1)}
)
TRUE_PD = 1 / (1 + np.exp(1.9 + (BOOK.bureau.to_numpy() - 650) / 50))
IS_BAD = RNG.random(ROWS) < TRUE_PD
LUCK = RNG.random(ROWS)
BOOK["bad"] = IS_BAD * 1


def left_out(columns, **options):
    found = reading_of(BOOK.assign(**columns), label="bad", **options).left_out
    return {name: why for name, why in found.items() if name != "bad"}


def drawn(values):
    return np.random.default_rng(1).choice(values.split("|") if isinstance(values, str) else values, ROWS)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("CODE_GENDER", [1, 2], "sex"),
        ("custsex", [1, 2], "sex"),
        ("Geschlecht", [0, 1], "sex"),
        ("性别", [0, 1], "sex"),
        ("is_female", [0, 1], "sex"),
        ("x7", "M|F", "sex"),
        ("x7", "H|M", "sex"),
        ("x7", "Mann|Kvinne", "sex"),
        ("x7", "Sr.|Sra.", "sex"),
        ("Giới tính", [1, 2], "sex"),
        ("Rodinný stav", [1, 2, 3], "marital status"),
        ("x7", "Gift|Ogift|Skild", "marital status"),
        ("Medborgarskap", [1, 2, 3], "nationality"),
        ("v2", "Homme|Femme", "sex"),
        ("Title", "Mr|Mrs|Ms|Dr", "sex"),
        ("Attribute9", "A91|A92|A93|A94", "sex"),
        ("personal_status", [1, 2, 3], "marital status"),
        ("MARSTAT", [1, 2, 3], "marital status"),
        ("Estado civil", [1, 2, 3], "marital status"),
        ("NAME_FAMILY_STATUS", [1, 2, 3], "marital status"),
        ("status", "single|married|other", "marital status"),
        ("x3", "ledig|verheiratet|geschieden", "marital status"),
        ("applicant_race_1", [1, 2, 3], "race or ethnic origin"),
        ("group", "White|Black|Asian|Hispanic|Other", "race or ethnic origin"),
        ("black", [0, 1], "race or ethnic origin"),
        ("NAT", [1, 2, 3], "nationality"),
        ("Staatsangehörigkeit", "DE|TR|PL", "nationality"),
        ("x4", "German|Turkish|Greek", "nationality"),
        ("foreign_worker", "yes|no", "nationality"),
        ("Country of birth", "Peru|Chile", "birthplace"),
        ("birth_region", [1, 2, 3], "birthplace"),
        ("origin", "Germany|Turkey|Poland", "nationality"),
        ("x5", "Catholic|Muslim|None", "religion"),
        ("has_disability", "yes|no", "disability or health"),
        ("sexual_orientation", [1, 2, 3], "sexual orientation"),
    ],
)
def test_a_protected_attribute_is_known_by_its_name_or_its_categories(name, values, kind):
    assert left_out({name: drawn(values)}) == {name: f"a protected attribute ({kind})"}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Essex", [0, 1]),
        ("county", "Essex|Sussex|Kent"),
        ("account_age", [1, 5, 30, 70]),
        ("foreign_currency", [0, 1]),
        ("autopay_disabled", [0, 1]),
        ("good_faith_deposit", [0, 1]),
        ("Country of residence", "Germany|France|Spain"),
        ("trace", [0, 1]),
        ("marriage_loan", [0, 1]),
        ("international_transfers", [0, 1, 2]),
        ("application_type", "single|joint"),
        ("property", "Single family|Multi family|Condo"),
        ("payment_frequency", "M|F"),
        ("size", "S|M|L"),
        ("repayment", "M|W"),
        ("term_unit", "M|W|D"),
        ("source", "gift|savings|sale"),
        ("grade", "A|B|C|D|E|F"),
        ("colour", "white|black|red|silver"),
        ("car_origin", "German|Japanese|French"),
        ("guarantor", "none|husband|employer|friend|bank"),
        ("issuer", "American Express|Visa|Mastercard"),
        ("predicted_income", [1000, 2000, 3000]),
        ("model", "Golf|Polo"),
        ("p1", [0.1, 0.5, 0.7]),
        ("credit_score", [500, 600, 700]),
    ],
)
def test_an_innocent_column_stays(name, values):
    assert left_out({name: drawn(values)}) == {}


@pytest.mark.parametrize("prefix", ["status", None])
def test_a_group_of_0_1_columns_is_left_out_whole(prefix):
    flags = pd.get_dummies(drawn("single|married|divorced"), prefix=prefix, dtype=int)
    assert list(left_out(flags).values()) == ["a protected attribute (marital status)"]


@pytest.mark.parametrize(
    "options", [{}, {"shape": "free"}, {"method": "svm"}, {"method": "dipol", "clusters": 1}]
)
def test_no_method_gives_points_for_sex_unless_it_is_included(options):
    table = BOOK.assign(sex=np.where(LUCK < 0.3 + 0.4 * IS_BAD, 1, 2))
    model = xlscore.fit(table, label="bad", categorical=["sex"], **options)
    assert "sex" not in [item.name for item in model.characteristics]
    with pytest.warns(XlscoreWarning, match="as you asked, though it is a protected attribute"):
        model = xlscore.fit(table, label="bad", include=["sex"], **options)
    assert "sex" in [item.name for item in model.characteristics]


def test_the_option_protected_adds_a_column_and_the_sample_keeps_each_kind():
    table = BOOK.assign(district=drawn("north|south"), Age=drawn(range(18, 80)), Sex=drawn("M|F"))
    sample = reading_of(table, label="bad", protected=["District"], exclude=["Sex"]).sample
    assert [predictor.name for predictor in sample.predictors] == ["bureau", "amount", "Age"]
    assert sample.protected == {"district": "as the option protected says", "Age": "age", "Sex": "sex"}
    with pytest.raises(InputError, match='no column "distrct" for the option protected'):
        reading_of(table, label="bad", protected=["distrct"])


def test_a_rule_that_reads_a_protected_attribute_is_named():
    table = BOOK.assign(Sex=drawn("M|F"), Age=drawn(range(17, 80)))
    rules = ["reject if Age < 18", "refer if her = 1"]
    with pytest.warns(XlscoreWarning) as caught:
        xlscore.fit(table, label="bad", derive='her = Sex = "F"', rule=rules)
    [message] = (str(warning.message) for warning in caught)
    assert 'refer if her = 1" reads "Sex"' in message.replace(": Policy: her = 1", "")


def test_a_column_derived_from_a_protected_one_is_protected():
    table = reading_of(BOOK.assign(Sex=drawn("M|F"), cross=LUCK, deeper=LUCK, ratio=LUCK), label="bad").table
    sources = {"cross": ["sex", "amount"], "deeper": ["cross"], "ratio": ["amount"]}
    assert find_protected(table.columns, [], resolve({}), sources) == {
        "Sex": "sex",
        "cross": "sex",
        "deeper": "sex",
    }


@pytest.mark.parametrize(
    "values",
    [
        np.where(IS_BAD, "closed", "open"),
        np.where(IS_BAD & (LUCK < 0.3), "agency", drawn("branch|web|phone")),
        RNG.normal(4 * IS_BAD),
        np.where(IS_BAD & (LUCK < 0.1), LUCK, 0),
        np.where(IS_BAD & (LUCK < 0.2), LUCK, np.nan),
        np.where(IS_BAD & (LUCK < 0.4), np.nan, RNG.normal(size=ROWS)),
        np.where(~IS_BAD & (LUCK < 0.5), RNG.normal(size=ROWS), np.nan),
        (IS_BAD & (LUCK < 0.25)) * 1,
        np.where(IS_BAD, LUCK < 0.8, LUCK < 0.01) * 1,
        np.where(IS_BAD & (LUCK < 0.3), 90 + 900 * LUCK, drawn([0, 0, 30, 60])),
        BOOK.amount * np.where(IS_BAD, RNG.uniform(0.5, 1, ROWS), RNG.uniform(1, 1.3, ROWS)),
    ],
    ids=[
        "status",
        "one status",
        "number",
        "recoveries",
        "filled",
        "blank",
        "filled if good",
        "flag",
        "flag with slips",
        "days past due",
        "repaid",
    ],
)
def test_a_column_that_gives_the_outcome_away_is_left_out_whatever_its_name(values):
    found = left_out({"x": values}, gain="0.1*amount", loss="amount")
    assert list(found) == ["x"]
    assert found["x"].startswith(LEAK)
    assert left_out({"x": values}, include=["x"]) == {}


@pytest.mark.parametrize(
    "values",
    [
        RNG.normal(1.9 * IS_BAD),
        RNG.poisson(np.where(IS_BAD, 2.0, 0.1)),
        np.where(np.where(IS_BAD, 0.66, 0.1) > LUCK, np.nan, RNG.normal(size=ROWS)),
        (LUCK < np.where(IS_BAD, 0.2, 0.01)) * 1,  # noqa: SIM300
    ],
    ids=["score", "arrears", "blank", "bankruptcy"],
)
def test_an_honest_strong_predictor_stays(values):
    assert left_out({"x": values}) == {}


def test_a_rare_flag_that_is_named_for_a_later_event_is_a_leak():
    flag = np.where(IS_BAD & (LUCK < 0.045), "Y", "N")
    assert left_out({"debt_settlement_flag": flag})["debt_settlement_flag"].startswith(LEAK)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "values", [np.sign(LUCK - 0.5) * 1.7e308 * LUCK**0.1, np.where(LUCK < 0.5, 5e-324, LUCK)]
)
def test_the_largest_and_the_smallest_numbers_do_not_overflow(values):
    assert left_out({"x": values}) == {}


@pytest.mark.parametrize("repeats", [1, 100])
def test_a_teaching_table_fits_as_it_is(repeats):
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "class": ["bad"] * 3 + ["good"]})
    assert len(reading_of(pd.concat([table] * repeats, ignore_index=True)).sample.predictors) == 2


@pytest.mark.parametrize(
    "columns",
    [
        {"predicted_probability": TRUE_PD, "predicted_class": (TRUE_PD > 0.3) * 1},
        {"P_BAD1": TRUE_PD, "I_BAD": (TRUE_PD > 0.5) * 1},
        {"PD": 100 * TRUE_PD, "old_model_score": (500 - 100 * TRUE_PD).round()},
        {"Scored Labels": np.where(TRUE_PD > 0.3, "bad", "good")},
        {"EM_EVENTPROBABILITY": TRUE_PD},
        {"PRE_1": TRUE_PD},
        {"$LP-bad": 1 - TRUE_PD},
        {"scorecard_points": (500 - 100 * TRUE_PD).round()},
        {"x1": TRUE_PD, "x2": np.where(TRUE_PD > 0.3, "a", "b")},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_another_models_output_is_offered_as_the_incumbent(columns):
    assert left_out(columns) == dict.fromkeys(columns, MODEL_OUTPUT)


@pytest.mark.parametrize("source", [IS_BAD * LUCK * 50, TRUE_PD], ids=["leak", "PD"])
def test_a_derived_column_does_not_bring_a_barred_one_back(source):
    name = "PD" if source is TRUE_PD else "x"
    found = left_out(
        {name: source}, derive=[f"mix = amount + {name}", "deeper = mix * 2", "half = amount / 2"]
    )
    assert list(found) == [name, "mix", "deeper"]
    assert found["mix"] == f'worked out from "{name}", which is {found[name]}'


def test_a_derived_leak_is_left_out_and_not_the_amount_that_it_is_set_beside():
    found = left_out({"x": IS_BAD * 5000}, exclude=["x"], derive=["mix = amount / (1 + x / 5000)"])
    assert list(found) == ["mix", "x"] and found["mix"].startswith(LEAK)


DAYS = pd.Timestamp("2022-01-01") + pd.to_timedelta(RNG.permutation(ROWS) // 3, "D")
IS_LATE = np.asarray(DAYS > DAYS.sort_values()[-300])  # noqa: SIM300


@pytest.mark.parametrize(
    "values",
    [
        np.where(IS_LATE, np.nan, LUCK),
        np.where(IS_LATE & (np.arange(ROWS) % 100 > 0), 0, LUCK),
        np.where(IS_LATE, "n/a", drawn("a|b|c")),
        np.where(IS_LATE, 0, drawn([0, 1])),
    ],
    ids=["blank", "nearly all 0", "filler", "flag"],
)
def test_a_field_that_is_no_longer_in_use_is_left_out(values):
    assert left_out({"when": DAYS, "x": values}, date="when")["x"].startswith("no longer")
    assert left_out({"application_date": DAYS, "x": values})["x"].startswith("no longer")
    assert left_out({"x": values}) == {}


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("APP_DT", DAYS),
        ("Auszahlungsdatum", DAYS),
        ("fecha_alta", DAYS),
        ("created_at", DAYS),
        ("vintage", DAYS.to_period("Q").astype(str)),
        ("issue_month", DAYS.month * 10_000 + DAYS.year),
    ],
)
def test_the_latest_loans_are_known_by_any_date_of_their_start(name, dates):
    columns = {name: dates, "x": np.where(DAYS >= "2024-04-01", np.nan, LUCK)}
    assert left_out(columns, horizon=0)["x"].startswith("no longer")


def test_a_new_field_a_rare_one_and_a_season_are_alive():
    columns = {"new": np.where(IS_LATE, LUCK, np.nan), "rare": (LUCK < 0.01) * 1, "season": DAYS.quarter}
    assert left_out({"when": DAYS, **columns}, date="when") == {"when": "the date"}


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("german", {"label": "class"}, {"personal_status_sex", "foreign_worker", "cost"}),
        ("hmeq", {"label": "BAD"}, set()),
        ("taiwan", {}, {"SEX", "MARRIAGE"}),
        ("gmsc", {"label": "SeriousDlqin2yrs", "cost": "cost"}, set()),
        ("lending_club", {"label": "loan_status", "cost": "cost"}, {"total_payment"}),
    ],
)
def test_real_tables_lose_only_what_may_not_get_points(name, options, expected):
    found = reading_of(reference(f"data/{name}.csv"), **options).left_out
    assert {name for name, why in found.items() if why.startswith((LEAK, "a protected"))} == expected
