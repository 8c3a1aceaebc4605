import contextlib
import copy
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlscore
from tests.support.loans import AWKWARD, awkward_loans
from xlscore.errors import Place, XlscoreError
from xlscore.model.load import model_from_text
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card
from xlscore.table.cells import CellError

CARD = xlscore.fit(
    awkward_loans(), method="bayes", gain=1, loss=3, special="debts:-999", groups={"housing": "own, free"}
)
GRID = card_grid(CARD)
JUNK = st.one_of(
    st.none(), st.booleans(), st.floats(), st.integers(), st.text(max_size=5), st.just(CellError("#REF!")),
    st.sampled_from(["range", "or", "other", "cutoff", "odds", "record", "blank", "column", "format"]),
)  # fmt: skip


def edited(header, value, **where):
    grid = copy.deepcopy(GRID)
    row = next(row for row in grid if all(row[GRID[0].index(k)] == v for k, v in where.items()))
    row[GRID[0].index(header)] = value
    return grid


def test_a_card_is_the_same_after_its_range():
    assert read_card(GRID) == CARD
    assert read_card([["" if cell is None else cell for cell in row] for row in GRID]) == CARD


def test_one_category_of_a_bin_can_be_given_points_of_its_own():
    card = read_card(edited("Points", 999, Characteristic="housing", Type="or"))
    housing = next(section for section in card.sections if section.name == "housing")
    assert sorted(housing.labels) == ["(any other value)", "free", "own", "rent"]
    assert housing.points.count(999) == 1


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (edited("Points", 1.5, Type="range"), r"Card!C\d+: .*1\.5.* whole number"),
        (edited("Points", "many", Type="cutoff"), r"Card!C2: .*many.* Enter a number"),
        (edited("Below", -1e9, Type="range"), "without a gap or an overlap"),
        (edited("Type", "rnge", Type="range"), "no known type"),
        (edited("Value", 99, Type="format"), "Upgrade xlscore"),
        (GRID[:10], "whole range"),
        (GRID[1:], "hold no card"),
    ],
)
def test_a_damaged_card_gets_its_place_and_a_remedy(grid, message):
    with pytest.raises(XlscoreError, match=message):
        read_card(grid, "Card")


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, len(GRID) - 1), st.integers(0, len(GRID[0]) - 1), JUNK), max_size=4),
    st.data(),
)
def test_a_scrambled_range_is_read_or_refused(changes, data):
    grid = copy.deepcopy(GRID)
    for row, column, value in changes:
        grid[row][column] = value
    gone = data.draw(st.integers(0, 3 * len(grid)))
    del grid[gone : gone + 1]
    with contextlib.suppress(XlscoreError):
        assert np.isfinite(read_card(grid).apply(awkward_loans(30)).score).all()


@settings(max_examples=300)
@given(
    st.data(), st.one_of(st.none(), st.floats(), st.integers(), st.text(max_size=3), st.just([]), st.just({}))
)
def test_a_scrambled_file_is_read_or_refused(data, junk):
    document = node = json.loads(CARD.to_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    node[key] = junk
    with contextlib.suppress(XlscoreError):
        assert np.isfinite(
            model_from_text(json.dumps(document), Place("card.json")).apply(awkward_loans(30)).score
        ).all()


WORDS = st.one_of(
    st.none(),
    st.sampled_from([*AWKWARD, " own ", "TRUE", "3.0", "or x", "_x000D_", "12%"]),
    st.text(max_size=6),
)
NUMBERS = st.one_of(
    st.none(), st.sampled_from(["NA", "unknown"]), *[st.floats(-1e9, 1e9), st.integers(-3, 3)] * 4
)


@settings(max_examples=25)
@given(
    st.lists(WORDS, min_size=2, max_size=6), st.lists(NUMBERS, min_size=4, max_size=12), st.integers(0, 99)
)
def test_a_card_scores_the_same_from_json_and_from_its_sheet_alone_or_in_a_batch(
    tmp_path_factory, words, numbers, seed
):
    rng = np.random.default_rng(seed)
    columns = {
        "id": list(range(80)),
        "word": [words[k] for k in rng.integers(len(words), size=80)],
        "=number": [numbers[k] for k in rng.integers(len(numbers), size=80)],
        "noise": rng.normal(size=80).tolist(),
        "class": ["good", "bad"] * 40,
    }
    folder = tmp_path_factory.mktemp("round")
    card = xlscore.fit(columns, method="bayes", label="class")
    card.save(folder / "card.json")
    xlscore.score_file(card, columns, folder / "card.xlsx")
    expected = card.score(columns).tolist()
    assert xlscore.load(folder / "card.json") == card
    assert xlscore.load(folder / "card.xlsx").score(columns).tolist() == expected
    for k in range(0, 80, 9):
        assert card.score({name: [values[k]] for name, values in columns.items()}).tolist() == [expected[k]]


def test_a_note_some_rows_under_the_card_is_passed_over():
    assert read_card([*GRID, [None] * len(GRID[0]), [], ["Approved by committee"]]) == CARD
