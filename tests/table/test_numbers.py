"""Numbers and dates as people write them."""

import datetime as dt
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import to_excel

from xlscore.table.dates import date_readings
from xlscore.table.numbers import number_readings, read_number

WRITTEN = {
    "1,234.50": 1234.5,
    "1.234,50": 1234.5,
    "1'234.50": 1234.5,
    "12,34,567": 1234567,
    "8,27,505": 827505,
    "1,250.50 CR": 1250.5,
    "300.00DR": -300,
    "Dr. 45": -45,
    "₹ 1,00,000 (Dr)": -100000,
    "1.250,50 S": -1250.5,
    "Rs. 5,00,000/-": 500000,
    "Wahr": 1,
    "ЛОЖЬ": 0,
    "€ 1 200": 1200,
    "1\u202f200\xa0€": 1200,
    "EUR 5": 5,
    "-$5": -5,
    "$ (5.25)": -5.25,
    "$ -": 0,
    "12%": 0.12,
    "12,5 %": 0.125,
    "(300)": -300,
    "300-": -300,
    "\u22123": -3,
    "+.5": 0.5,
    "0,123": 0.123,
    "1.234E+05": 123400,
    "\u200b\uff11\uff12": 12,
    " TRUE ": 1,
}


@pytest.mark.parametrize(("text", "number"), WRITTEN.items())
def test_a_written_number_has_its_value(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize(
    "text",
    [
        "3+",
        "1-5",
        "<0",
        "1.2.3",
        "1,23,4",
        "12 34",
        "--3",
        "(3",
        "1e999",
        "inf",
        "2 D",
        "1.50 h",
        "45 dB",
        "1_0",
        "",
    ],
)
def test_what_only_resembles_a_number_is_none(text):
    assert number_readings(text) is None


def test_a_mark_before_three_digits_has_two_readings():
    assert number_readings("1,200") == (1200, 1.2)
    assert read_number("1,200") is None


@given(
    st.integers(-(10**13), 10**13),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "€ {}", "{} kr"]),
)
def test_a_formatted_amount_reads_back(cents, marks, form):
    assert (
        read_number(form.format(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)))) == cents / 100
    )


@pytest.mark.slow
@settings(max_examples=1000)
@given(st.text("0123456789.,'-+() %€eE/:jan\u0663²") | st.text())
def test_any_text_has_finite_readings_or_none(text):
    for readings in (number_readings(text), date_readings(text)):
        assert readings is None or (any(map(math.isfinite, readings)) and not any(map(math.isinf, readings)))


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%Y-%m-%dT00:00:00Z"]
)
def test_a_written_date_is_its_serial(form):
    day = dt.date(2024, 2, 3)
    assert date_readings(day.strftime(form)) == (to_excel(day), to_excel(day))
