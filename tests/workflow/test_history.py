"""The outcome from a monthly history, against pandas."""

import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support import databases
from tests.support.histories import END, accounts, as_dates, counts, lender
from xlscore.engine import large
from xlscore.host.buttons import act
from xlscore.progress import silent
from xlscore.table.sources.opening import open_book

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")

LOANS, HISTORY = lender()
RULE = {"bad_if": "dpd >= 90", "horizon": 12}
OPENED = HISTORY.groupby("account").month.min()
ON_BOOK = HISTORY.month - HISTORY.account.map(OPENED)
STATUSES = {0: "Current", 30: "Late 30", 60: "Late 60"}


def read(loans=LOANS, history=HISTORY, **options):
    checked = xlscore.check(loans, history=history, **options)
    if checked.findings.error:
        raise checked.findings.error
    return checked.reading


def counted(reading):
    return len(reading.sample), int((~reading.sample.is_good).sum())


def said(reading):
    return " ".join(map(str, reading.notes))


def with_statuses(history):
    return history.assign(status=history.dpd.map(STATUSES).fillna("Default")).drop(columns="dpd")


@pytest.fixture
def in_the_engine(monkeypatch):
    """The history is then too long to read, and the loans are not."""
    monkeypatch.setattr(large, "MOST_ROWS", 5_000)


@pytest.mark.parametrize("horizon", [6, 12, 24])
def test_a_loan_is_bad_within_the_horizon_and_a_younger_one_is_set_aside_even_if_bad(horizon):
    reading = read(bad_if="dpd >= 90", horizon=horizon)
    assert counted(reading) == counts(HISTORY, horizon)
    young = len(LOANS) - counts(HISTORY, horizon)[0]
    assert dict(reading.ledger)[f"Too young: under {horizon} months"] == young
    assert [item.name for item in reading.sample.predictors] == ["x", "y", "z"]


def test_a_horizon_of_0_keeps_every_loan():
    assert counted(read(bad_if="dpd >= 90", horizon=0)) == (len(LOANS), accounts(HISTORY).turned.count())


SPELLINGS = {
    "dates": as_dates,
    "month ends": lambda m: as_dates(m) + pd.offsets.MonthEnd(0),
    "202401": lambda m: m // 12 * 100 + m % 12 + 1,
    "2401": lambda m: m // 12 % 100 * 100 + m % 12 + 1,
    "2024.01": lambda m: m // 12 + (m % 12 + 1) / 100,
    "negative": lambda m: m - END,
    "M7": lambda m: "M" + (m - m.min() + 5).astype(str),
    "days since 1960": lambda m: (as_dates(m) - pd.Timestamp("1960")).dt.days,
    "Okt 2024": lambda m: as_dates(m).dt.strftime("%b %Y").replace({"Oct": "Okt", "Mar": "Mär"}, regex=True),
    "dates and 202401": lambda m: (
        as_dates(m).dt.strftime("%Y%m").where(m.index % 2 == 0, as_dates(m).astype(str))
    ),
    **{
        form: lambda m, form=form: as_dates(m).dt.strftime(form)
        for form in (
            "%Y-%m",
            "%YM%m",
            "%b-%y",
            "%m/%Y",
            "%m%Y",
            "%Y%m%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%B %Y",
            "%b%Y",
            "%b%y",
            "%Y-%b",
            "%b '%y",
            "%m/%y",
            "%y-%m",
            "%m.%Y",
            "%d%m%Y",
            "%m%d%Y",
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_months_may_be_written_in_any_usual_way(spelling, tmp_path):
    history = HISTORY.assign(month=SPELLINGS[spelling](HISTORY.month)).rename(columns={"month": "as at"})
    history.to_csv(tmp_path / "history.csv", index=False)
    assert counted(read(history=tmp_path / "history.csv", **RULE)) == counts(HISTORY, 12)


@pytest.mark.parametrize("most_rows", [large.MOST_ROWS, 5_000])
@pytest.mark.parametrize(
    "months",
    [
        {"report year": HISTORY.month // 12, "report month": HISTORY.month % 12 + 1},
        {"months ago": END - HISTORY.month},
        {"mob": ON_BOOK, "period": HISTORY.month - END},
        {"as at": as_dates(HISTORY.month).dt.strftime("%d/%m/%Y")},
        {"as at": as_dates(HISTORY.month).dt.strftime("%m/%d/%Y")},
    ],
)
def test_the_calendar_is_found_in_memory_and_in_the_engine(months, most_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", most_rows)
    HISTORY.drop(columns="month").assign(**months).to_csv(tmp_path / "history.csv", index=False)
    assert counted(read(history=tmp_path / "history.csv", **RULE)) == counts(HISTORY, 12)


def test_blank_months_before_an_account_opened_are_not_its_age():
    stacked = HISTORY.pivot_table("dpd", "account", "month").melt(ignore_index=False, value_name="dpd")
    assert counted(read(history=stacked.reset_index(), **RULE)) == counts(HISTORY, 12)


def test_a_blank_may_mean_that_nothing_is_overdue():
    one_cohort = HISTORY[HISTORY.account.map(OPENED) < END - 24].assign(month=ON_BOOK + 500)
    for history in HISTORY, one_cohort:
        blank = history.assign(dpd=history.dpd.where(history.dpd > 0))
        assert counted(read(history=blank, **RULE)) == counts(history, 12)
        with_zeros, with_blanks = (xlscore.vintage(LOANS, history=h).to_json() for h in (history, blank))
        assert with_blanks["roll_counts"] == with_zeros["roll_counts"]
        assert with_blanks["definition"] == {"bad_if": "[dpd] >= 90"}


@pytest.mark.parametrize("word", ["120+", "Written off"])
def test_a_word_among_the_days_overdue_does_not_pass_for_good(word):
    history = HISTORY.assign(dpd=HISTORY.dpd.astype(str).where(HISTORY.dpd < 120, word).replace("0", "C"))
    with pytest.raises(xlscore.InputError, match="is no number and so does not meet"):
        read(history=history, **RULE)
    assert counted(read(history=history, bad_if=f'dpd >= 90 or dpd = "{word}"', horizon=12)) == counts(
        HISTORY, 12
    )


@pytest.mark.parametrize("name", ["Unnamed: 0", "id"])
def test_a_number_that_each_table_gives_its_rows_is_no_key(name):
    loans, history = (table.reset_index(names=name) for table in (LOANS, HISTORY))
    assert counted(read(loans, history, **RULE)) == counts(HISTORY, 12)


def test_month_0_is_the_opening_and_not_its_quarter_or_the_application():
    opened = LOANS.account.map(OPENED)
    history = HISTORY.assign(month=as_dates(HISTORY.month))
    quarters = LOANS.assign(vintage=as_dates(opened).dt.to_period("Q").astype(str))
    applied = LOANS.assign(application_date=as_dates(opened - 1), opened=as_dates(opened))
    assert counted(read(quarters, history, **RULE)) == counts(HISTORY, 12)
    assert counted(read(applied, history, **RULE)) == counts(HISTORY, 12)


def test_the_date_of_the_extract_is_no_date_of_opening():
    loans, history = (
        LOANS.assign(date=pd.Timestamp("2024-12-31")),
        HISTORY.assign(month=as_dates(HISTORY.month)),
    )
    assert counted(read(loans, history, **RULE)) == counts(HISTORY, 12)


def test_a_numbered_month_of_opening_counts_only_if_the_history_counts_alike():
    history, opened = HISTORY.assign(month=HISTORY.month - END), LOANS.account.map(OPENED) - END
    assert counted(read(LOANS.assign(open_month=opened), history[ON_BOOK > 0], **RULE)) == counts(HISTORY, 12)
    assert counted(read(LOANS.assign(open_month=opened % 12 + 1), history, **RULE)) == counts(HISTORY, 12)


def test_months_on_book_without_a_date_show_young_loans_where_bad_ones_stop_at_every_age_too():
    history = HISTORY.assign(month=ON_BOOK)
    old = history[history.groupby("account").month.transform("max") >= 12]
    assert counted(read(history=history, **RULE)) == counts(old, 12)
    written_off = history[(HISTORY.account.map(OPENED) < END - 12) & (history.dpd <= 90)]
    assert counted(read(history=written_off, **RULE)) == counts(written_off, 12)


def test_months_may_have_gaps():
    history = HISTORY.sample(frac=0.7, random_state=1)
    assert counted(read(history=history, **RULE)) == counts(history, 12)


def test_a_word_among_the_months_is_shown():
    history = HISTORY.astype({"month": object})
    history.loc[7, "month"] = "soon"
    with pytest.raises(xlscore.InputError, match='history!B9: "month" has "soon"'):
        read(history=history, month="month", **RULE)


def test_a_stray_month_does_not_make_young_loans_old():
    stray = pd.DataFrame({"account": [1000], "month": [END + 120], "dpd": [0]})
    assert counted(read(history=pd.concat([HISTORY, stray]), **RULE)) == counts(HISTORY, 12)


def test_a_loan_that_was_indeterminate_and_never_bad_is_not_learned_from():
    reading = read(history=with_statuses(HISTORY), bad="Default", ignore="Late 60", horizon=12)
    table = accounts(HISTORY).assign(late=accounts(HISTORY, HISTORY.dpd == 60).turned).query("age >= 12")
    indeterminate = ((table.late <= 12) & ~(table.turned <= 12)).sum()
    assert dict(reading.ledger)['Indeterminate: "Late 60"'] == indeterminate > 0
    assert counted(reading) == (len(table) - indeterminate, counts(HISTORY, 12)[1])


def test_repeated_months_and_accounts_of_only_one_table_are_counted():
    history = HISTORY[HISTORY.account >= 1007]
    again = history[history.dpd >= 90].head(5).assign(dpd=0)
    reading = read(LOANS.head(-3), pd.concat([history, again]), **RULE)
    assert counted(reading) == counts(history[history.account < 2497], 12)
    for words in (
        "7 loans have no row",
        "3 accounts are not among the loans",
        "5 rows give an account's month twice",
    ):
        assert words in said(reading)
    assert dict(reading.ledger)["With no outcome"] == 7


def test_a_date_of_opening_is_month_0():
    opened = HISTORY.groupby("account").month.min()
    loans = LOANS.assign(Opened=as_dates(LOANS.account.map(opened)))
    later = HISTORY[HISTORY.month >= HISTORY.account.map(opened) + 2]
    before = pd.DataFrame({"account": opened.index, "month": opened.to_numpy() - 1, "dpd": 120})
    history = pd.concat([later, before], ignore_index=True).assign(month=lambda t: as_dates(t.month))
    stayed = HISTORY[HISTORY.account.isin(later.account)]
    assert counted(read(loans, history, **RULE)) == counts(stayed, 12)


def test_months_on_book_are_placed_by_the_date_of_opening():
    opened = HISTORY.groupby("account").month.min()
    history = HISTORY.assign(month=HISTORY.month - HISTORY.account.map(opened))
    loans = LOANS.assign(began=as_dates(LOANS.account.map(opened)))
    assert counted(read(loans, history, date="began", **RULE)) == counts(HISTORY, 12)
    assert "months on book" in said(read(LOANS, history, **RULE))


def test_the_horizon_is_found_where_the_curve_flattens_and_the_card_keeps_it():
    assert xlscore.fit(LOANS, history=HISTORY, bad_if="dpd >= 90").record.settings["horizon"] == 12
    slow = HISTORY.assign(month=2 * (HISTORY.month - END))
    assert read(history=slow, bad_if="dpd >= 90").loans.recipe.horizon == 24


def test_the_card_and_its_exports_say_the_horizon():
    card = xlscore.fit(LOANS, history=HISTORY, **RULE)
    texts = [repr(card), repr(xlscore.recalibrate(card, LOANS, history=HISTORY))]
    for text in *texts, xlscore.export_card(card, "sql"), xlscore.export_card(card, "pmml"):
        assert "within 12 months of opening" in text


def test_a_table_of_loan_months_is_read_as_a_history():
    panel = HISTORY.merge(LOANS).assign(
        balance=lambda t: 5000 - t.month % 97, default=lambda t: 1 * (t.dpd >= 90)
    )
    reading = read(panel, None)
    assert counted(reading) == counts(HISTORY, 12)
    assert [item.name for item in reading.sample.predictors] == ["x", "y", "z"]


PANELS = {
    "a key of any name": lambda t: t.rename(columns={"account": "unit"}).iloc[:, ::-1],
    "many gaps": lambda t: t.sample(frac=0.55, random_state=0),
    "half years": lambda t: t[t.month.dt.month % 6 == 0],
    "several rows a month": lambda t: pd.concat([t, t.assign(month=t.month + pd.Timedelta(days=14))]),
    "years apart": lambda t: t.assign(year=t.month.dt.year, month=t.month.dt.month),
}


@pytest.mark.parametrize("form", PANELS)
def test_loan_months_are_never_taken_for_loans(form):
    panel = PANELS[form](HISTORY.merge(LOANS).assign(month=lambda t: as_dates(t.month)))
    assert len(read(panel, None, **RULE).table) == len(panel[["x", "y", "z"]].drop_duplicates())


def test_a_final_outcome_in_every_month_is_that_of_the_loan():
    rng = np.random.default_rng(0)
    loans = LOANS.assign(bad=1 * (rng.random(len(LOANS)) < 0.2))
    months = np.where(loans.bad, rng.integers(4, 25, len(loans)), rng.integers(6, 37, len(loans)))
    panel = loans.loc[loans.index.repeat(months)]
    reading = read(panel.assign(month=panel.groupby("account").cumcount()).reset_index(drop=True), None)
    assert counted(reading) == (len(loans), loans.bad.sum())
    assert reading.loans.recipe.horizon == 0


def test_columns_named_for_months_and_years_do_not_make_a_history():
    loans = LOANS.assign(
        enquiries_month=LOANS.index % 4, enquiries_year=LOANS.index % 9, amount=LOANS.index % 70
    )
    assert len(read(loans.assign(bad=1 * (LOANS.x > 1)), None).table) == len(LOANS)


def test_a_running_number_is_no_month():
    loans = LOANS.assign(account=LOANS.account // 20, serial=LOANS.account, bad=1 * (LOANS.index % 5 == 0))
    assert len(read(loans, None).table) == len(LOANS)


def test_a_customer_s_several_loans_are_no_history():
    rng = np.random.default_rng(0)
    loans = LOANS.assign(account=LOANS.account // 5, bad=1 * (rng.random(len(LOANS)) < 0.2))
    scattered = loans.assign(opened=as_dates(pd.Series(END - rng.integers(0, 24, len(loans)))))
    monthly = loans.rename(columns={"account": "customer"}).assign(opened=as_dates(END - LOANS.account % 5))
    for table, options in (
        (scattered, {}),
        (monthly.assign(loan_id=LOANS.account), {}),
        (monthly, {"customer": "customer"}),
    ):
        assert len(read(table, None, **options).table) == len(LOANS)


@pytest.mark.usefixtures("in_the_engine")
def test_a_large_table_of_loan_months_is_refused(tmp_path):
    HISTORY.merge(LOANS).to_parquet(tmp_path / "panel.parquet")
    with pytest.raises(xlscore.InputError, match="its rows are no loans"):
        xlscore.fit(tmp_path / "panel.parquet", bad_if="dpd >= 90")


def _long_history():
    """Over more months than one mask holds, with a month twice, a blank key, and keys written in two ways."""
    loans, history = lender(months=70)
    history = with_statuses(pd.concat([history, history.head(4)], ignore_index=True))
    written = np.where(history.month % 2, history.account.astype(str), "00" + history.account.astype(str))
    history = history.assign(account=written, month=as_dates(history.month).dt.strftime("%b-%y"))
    history.loc[len(history)] = [None, "Jan-24", "Current"]
    return loans, history


@pytest.mark.usefixtures("in_the_engine")
@pytest.mark.parametrize(
    "where", ["csv", "parquet", "sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.database)]
)
def test_an_engine_gives_the_card_and_the_vintages_that_memory_does(where, tmp_path):
    loans, history = _long_history()

    def results(data, **options):
        options |= {"bad": "Default", "ignore": "Late 60"}
        curves, reading = xlscore.vintage(data, **options).to_json(), read(data, **options)
        assert "4 rows give an account's month twice" in said(reading)
        assert "1 rows have no key" in said(reading)
        card = xlscore.fit(data, **options)
        return card.score(loans).tolist(), card.record.data_hash, curves["vintages"], curves["roll_counts"]

    expected = results(loans, history=history)
    if where in ("csv", "parquet"):
        getattr(history, f"to_{where}")(tmp_path / "history", index=False)
        assert results(loans, history=tmp_path / "history") == expected
        return
    with getattr(databases, where)() as database:
        database.load(loans.to_dict("list"), {"account": "integer"} | dict.fromkeys("xyz", "double"), "loans")
        database.load(history.astype(object).where(history.notna(), None).to_dict("list"), {}, "months")
        assert results(database.connection, table="loans", history="months") == expected


@pytest.mark.usefixtures("in_the_engine")
def test_an_engine_works_out_a_condition_on_one_column_or_several(tmp_path):
    history = HISTORY.assign(
        balance=HISTORY.account % 7,
        month=as_dates(HISTORY.month) + pd.to_timedelta(HISTORY.account % 28, "D"),
    )
    history.to_parquet(tmp_path / "history.parquet")
    reading = read(history=tmp_path / "history.parquet", bad_if="dpd >= 90 and balance > 1", horizon=12)
    assert counted(reading) == counts(HISTORY, 12, (HISTORY.dpd >= 90) & (history.balance > 1))
    assert counted(read(history=tmp_path / "history.parquet", **RULE)) == counts(HISTORY, 12)


def test_later_loans_are_held_to_the_card_s_horizon():
    card = xlscore.fit(LOANS, history=HISTORY, **RULE)
    loans, history = lender(seed=1, months=20, first=9000)
    for result in (
        xlscore.validate(card, loans, history=history),
        xlscore.monitor(card, loans, history=history),
    ):
        ledger = list(result.to_json()["ledger"].values())
        assert ledger[1:] == [len(loans) - counts(history, 12)[0], counts(history, 12)[0]]
    assert "within 12 months" in str(xlscore.validate(card, loans, history=history))
    with pytest.raises(xlscore.InputError, match="option history"):
        xlscore.validate(card, loans)


@pytest.mark.parametrize(("speed", "verdict"), [(1, "green"), (2.2, "red")])
def test_monitor_warns_early_of_young_loans_that_turn_bad_too_fast(speed, verdict):
    loans, history = lender(6000)
    card = xlscore.fit(loans, history=history, **RULE)
    loans, history = lender(4000, months=9, seed=2, speed=speed, first=9000)
    found = xlscore.monitor(card, loans, history=history).to_json()
    assert (found["verdict"], found["young"]["actual"]) == (verdict, accounts(history).turned.count())


def test_the_workbook_of_a_fit_can_be_fitted_validated_and_documented_again(run, tmp_path):
    LOANS.drop(columns="z").to_csv("loans.csv", index=False)
    LOANS[["account", "z"]].to_csv("bureau.csv", index=False)
    with_statuses(HISTORY).to_csv("history.csv", index=False)
    flags = "--history", "history.csv", "--join", "bureau.csv", "--bad", "Default"
    first = run("fit", "loans.csv", *flags, "-o", "card.xlsx", "--json")
    assert (first["rows"], first["bad_rows"], first["horizon"]) == (*counts(HISTORY, 12), 12)
    assert "within 12 months" in str(open_book("card.xlsx").cells("Scorecard"))
    assert "Vintages" in run("report", "card.xlsx", "card.xlsx", "--json")["chapters"]
    (tmp_path / "history.csv").unlink()
    assert run("validate", "card.xlsx", "card.xlsx", "--json")["ledger"]["Tested on"] == first["rows"]
    again = run("fit", "card.xlsx", "--in-place", "--json")
    assert (again["rows"], again["cutoff"], again["characteristics"]) == (
        first["rows"],
        first["cutoff"],
        first["characteristics"],
    )


def test_vintage_curves_and_roll_rates_are_those_of_pandas():
    found, table = xlscore.vintage(LOANS, history=HISTORY, bad_if="dpd >= 90").to_json(), accounts(HISTORY)
    expected = [(table.turned[table.age >= month] <= month).mean() for month in range(36)]
    assert [point["bad_rate"] for point in found["curve"]] == pytest.approx(expected)
    assert xlscore.vintage(HISTORY, bad_if="dpd >= 90").to_json()["curve"] == found["curve"]
    pairs = HISTORY.merge(HISTORY.assign(month=HISTORY.month - 1), on=["account", "month"])
    rolls = pd.crosstab(pairs.dpd_x.astype(str), pairs.dpd_y.astype(str), normalize="index")
    assert found["roll_rates"] == {state: pytest.approx(row.to_dict()) for state, row in rolls.iterrows()}


def test_vintage_has_a_curve_for_each_quarter_and_suggests_what_is_bad(run):
    with_statuses(HISTORY).assign(month=as_dates(HISTORY.month)).to_csv("history.csv", index=False)
    found = run("vintage", "history.csv", "-o", "vintage.xlsx", "--json")
    assert (found["horizon"], found["definition"]) == (12, {"label": "status", "bad": "Default"})
    quarter = accounts(HISTORY).query("21 <= age <= 23")
    curve = next(each["curve"] for each in found["vintages"] if each["opened"] == "2023 Q1")
    assert (len(curve), curve[9]["bad_rate"]) == (22, pytest.approx((quarter.turned <= 9).mean()))
    assert "2023 Q1" in str(open_book("vintage.xlsx").cells("Vintage"))


@pytest.mark.slow
def test_the_buttons_take_the_history_from_the_setup_sheet(run):
    loans, history = lender(800, months=20)
    with pd.ExcelWriter("book.xlsx") as writer:
        history.to_excel(writer, sheet_name="Months", index=False)
        loans.to_excel(writer, sheet_name="Loans", index=False)
    run("setup", "book.xlsx", "--history", "Months", "--bad-if", "dpd >= 120", "--horizon", "9", "--in-place")
    book, expected = open_book("book.xlsx"), counts(history, 9, history.dpd >= 120)
    curve = act("vintage", book, "Loans", silent).curve
    assert (curve.loans[9], curve.bad[9]) == expected
    fitted = act("fit", book, "Loans", silent).to_json()
    assert (fitted["rows"], fitted["bad_rows"]) == expected
