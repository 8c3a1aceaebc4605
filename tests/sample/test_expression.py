import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.loans import table_of
from xlscore.errors import XlscoreError
from xlscore.sample.language.expression import compute

TABLE = table_of({"duration": [12, 24], "Credit amount": [1000, 500], "a-b": [3, 4], "x]": [1, 2]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5", [5, 5]),
        ("credit AMOUNT", [1000, 500]),
        ("a-b", [3, 4]),
        ("0.1*duration/12*[Credit amount]", [100, 100]),
        ("=75% * [Credit amount] - 1e2", [650, 275]),
        ("-2^2 + 2^3^2 - (1 - 4)", [511, 511]),
        ("MIN([Credit amount], 800, 900) + max([x]]], 1.5)", [801.5, 502]),
    ],
)
def test_arithmetic_follows_the_usual_rules(text, expected):
    assert compute(text, TABLE, "gain").values.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "no meaning"),
        ("exp(1)", 'no function "exp"'),
        ("2*durtion", 'Did you mean "duration"'),
        ("2*Credit amount", "brackets"),
        ("0,75*duration", "decimal point"),
        ("(1+2", "not closed"),
        ("(" * 400 + "1" + ")" * 400, "nested"),
        ("1+" * 600 + "1", "longer than"),
    ],
)
def test_what_is_not_arithmetic_is_refused(text, message):
    with pytest.raises(XlscoreError, match=message):
        compute(text, TABLE, "gain")


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from([*"+-*/^(),[]%.e 019", "duration", "min", "9e999", "٣", "²"]) | st.text(max_size=2)
    ).map("".join)
)
def test_any_text_is_computed_or_refused(text):
    with contextlib.suppress(XlscoreError):
        assert compute(text, TABLE, "gain").values.shape == (2,)
