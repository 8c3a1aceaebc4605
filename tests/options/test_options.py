import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from xlscore.errors import XlscoreError
from xlscore.options import OPTIONS, as_settings, parse_arguments, resolve, unused_options, values
from xlscore.options.keywords import MethodKeywords


def setup(**given):
    return parse_arguments((name, value, None) for name, value in given.items())


def test_an_argument_overrides_the_setup_sheet_which_overrides_the_default():
    options = resolve({"method": "svm", "seed": None}, setup(method="pocket", seed=7))
    assert (options.method, options.seed, options.confidence) == ("svm", 7, 0.9)


def test_a_cost_column_displaces_the_setup_sheets_gain_and_loss():
    options = resolve({"cost": "c"}, setup(gain=1, loss=5))
    assert (options.cost, options.gain, options.loss) == ("c", None, None)


def test_column_options_are_overridden_column_by_column():
    options = resolve(
        {"include": "A", "monotone": ["X:down"]}, setup(exclude=["a", "b"], monotone={"x": "up", "y": "up"})
    )
    assert (options.exclude, options.include) == (("b",), ("A",))
    assert options.monotone == {"X": "down", "y": "up"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("svm_c", "inf", math.inf),
        ("confidence", "95%", 0.95),
        ("confidence", "0,95", 0.95),
        ("bad", 1.0, "1"),
        ("method", " SVM ", "svm"),
        ("edges", "a:b:30,10,20", {"a:b": (10, 20, 30)}),
        ("edges", {"x": "0,5; 1,5"}, {"x": (0.5, 1.5)}),
        ("groups", 'job:"a, b", c; d', {"job": (("a, b", "c"), ("d",))}),
        ("reason", "[a:b]:Note: short", {"a:b": "Note: short"}),
        ("cost_matrix", {("bad", "good"): 5}, (("bad", "good", 5),)),
    ],
)
def test_values_are_read_as_people_write_them(name, value, expected):
    assert getattr(resolve({name: value}), name) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methd": "svm"}, 'Did you mean "method"'),
        ({"method": "forest"}, '"pocket"'),
        ({"svm_c": "nan"}, "above 0"),
        ({"svm_c": "1,000"}, "above 0"),
        ({"edges": "x:1,000"}, "semicolons"),
        ({"edges": "x:2,500"}, "semicolons"),
        ({"groups": "x:a, b; B"}, "each category once"),
        ({"cost_matrix": {0: 1, 1: 5}}, "ACTUAL>DECIDED"),
        ({"seed": 1.5}, "whole number"),
        ({"confidence": 90}, "below 1"),
        ({"monotone": "age"}, "COLUMN:up"),
        ({"gain": 1}, "loss is not"),
        ({"gain": 1, "loss": 2, "cost": "c"}, "both set the costs"),
    ],
)
def test_a_wrong_option_says_what_is_expected(arguments, message):
    with pytest.raises(XlscoreError, match=message):
        resolve(arguments)


CATEGORY = st.text('ab ,;"', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.lists(CATEGORY, min_size=1, max_size=3).map(tuple), min_size=1, max_size=3).map(tuple))
def test_groups_survive_being_written_in_a_cell(groups):
    assume(len({item for group in groups for item in group}) == sum(map(len, groups)))
    assert values.groups(values.written(values.groups, groups)) == groups


def test_every_option_is_in_the_reference():
    from tests.support.reference import ROOT

    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [option.flag for option in OPTIONS if f"`{option.flag}" not in page] == []


def test_editors_are_offered_exactly_the_declared_options():
    assert set(MethodKeywords.__annotations__) == {option.name for option in OPTIONS}


def test_an_option_that_the_method_does_not_use_gets_a_warning_and_a_promise_a_refusal():
    options = resolve({"svm_c": 2, "max_bins": 10, "min_approval": 0.5})
    assert unused_options(options, "svm") == []
    [note] = unused_options(options, "bayes")
    assert note.level == "warning" and "svm_c is not used by bayes" in note.message
    with pytest.raises(XlscoreError, match="cannot keep to the option min_approval"):
        unused_options(options, "dipol")


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("separator", "\t", "\t"),
        ("separator", "Tab", "\t"),
        ("grades", "7", 7),
        ("grades", "A:1%; B:0,03; C:1", (("A", 0.01), ("B", 0.03), ("C", 1))),
        ("grades", {"A": 0.1, "B": 1}, (("A", 0.1), ("B", 1))),
        ("rule", ["reject if a < 1: Low", "refer if b > 2"], ("reject if a < 1: Low", "refer if b > 2")),
        ("order", "grade:A1; A2; B1", {"grade": ("A1", "A2", "B1")}),
        ("special", "x:-7, -8; -9", {"x": (("-7", "-8"), ("-9",))}),
        ("special", "x:-7, -8;", {"x": (("-7", "-8"),)}),
        ("special", "x:-7, -8", {"x": (("-7",), ("-8",))}),
        ("special", {"x": [-7, -8]}, {"x": (("-7",), ("-8",))}),
        ("edges", "since:2015-04-06; 2015-04-08", {"since": (42100, 42102)}),
    ],
)
def test_a_value_is_read_and_survives_being_recorded(name, value, expected):
    options = resolve({name: value})
    assert getattr(options, name) == expected
    assert name == "separator" or resolve(as_settings(options)) == options


def test_several_outcomes_are_divided_at_semicolons_only():
    assert resolve({"bad": "Late, 90 days; Lost"}).bad_values == ("Late, 90 days", "Lost")
    assert resolve({"ignore": ["a;b", 2]}).ignored_values == ("a;b", "2")


@pytest.mark.parametrize("name", ["test", "rejects"])
def test_a_second_table_cannot_be_a_connection_and_its_password_is_not_repeated(name):
    with pytest.raises(XlscoreError, match="cannot name a database connection") as error:
        resolve({name: "postgresql://me:hunter2@localhost/loans"})
    assert "hunter2" not in str(error.value)


def test_options_remember_where_each_came_from():
    options = resolve(
        {"seed": 0, "cost": "c", "folds": None, "exclude": ()},
        setup(gain=1, loss=5, folds=3, seed=7, exclude="id"),
        card=setup(where="a > 1", folds=4),
        characteristics=setup(edges={"age": "30"}),
    )
    expected = {
        "seed": "argument",
        "folds": "setup",
        "exclude": "setup",
        "where": "card",
        "edges": "characteristics",
    }
    assert {name: options.origin(name) for name in expected} == expected
    assert options.origin("gain") == options.origin("pdo") == "default"
    assert options.is_argument("seed")
