import numpy as np
import pytest

from tests.support.piecewise import loans, trained
from xlscore.errors import XlscoreError
from xlscore.training import dipol

FRESH = loans(seed=1)


def accuracy(model):
    return (model.predict(FRESH) == (np.array(FRESH["outcome"]) == "good")).mean()


def graded(columns):
    """The same loans in three classes: the good ones divided by age."""
    grades = zip(columns["outcome"], columns["age"], strict=True)
    return columns | {
        "outcome": ["late" if o == "bad" else "slow" if age < 45 else "prompt" for o, age in grades]
    }


def test_cluster_numbers_are_chosen_and_reported():
    result = trained(loans(), clusters=None)
    bad, good = np.bincount([cluster.label for cluster in result.model.clusters])
    assert result.tuned == {"Clusters (bad)": bad, "Clusters (good)": good}
    assert accuracy(result.model) > 0.98


def test_given_cluster_numbers_go_bad_first():
    result = trained(loans(), clusters="3; 2")
    assert [cluster.label for cluster in result.model.clusters] == [0, 0, 0, 1, 1]
    assert not result.tuned


def test_centres_are_in_the_columns_own_units():
    clusters = trained(loans()).model.clusters
    centres = sorted(cluster.centre[:2] for cluster in clusters if cluster.label == 1)
    assert np.array(centres) == pytest.approx(np.array([(30, 30_000), (60, 70_000)]), rel=0.05)


def test_a_wild_number_does_not_flatten_its_column():
    columns = loans()
    columns["income"][0] = 1e15
    assert accuracy(trained(columns).model) > 0.98


def test_a_column_that_is_nearly_always_zero_keeps_its_signal():
    arrears = [0] * 995 + [2, 3, 4, 5, 6]
    outcome = ["good", "good", "good", "good", "bad"] * 199 + ["bad"] * 5
    model = trained({"arrears": arrears, "outcome": outcome}, clusters=1, gain=1, loss=1).model
    assert model.predict({"arrears": [0, 4]}).tolist() == [True, False]


def test_blanks_words_and_special_codes_are_inputs_of_their_own():
    columns = loans()
    columns["income"][:45] = [None, "unknown", -999] * 15
    model = trained(columns, special={"income": "-999"}).model
    assert {"income = (blank)", "income = unknown", "income = -999"} < set(model.input_names)
    assert model.encodings[1].neutral[0] == pytest.approx(np.mean(columns["income"][45:]))
    assert not any(model.apply(columns).flags.tolist())


def test_a_group_of_binary_columns_is_one_characteristic_and_a_broken_row_is_referred():
    own = np.arange(200) % 2
    columns = {"own": own, "rent": 1 - own, "outcome": np.where(own, "good", "bad")}
    model = trained(columns, clusters=1).model
    assert model.input_names == ("own", "rent")
    assert model.apply({"own": [1, 0, 1], "rent": [0, 1, 1]}).decision.tolist() == [
        "accept",
        "reject",
        "refer",
    ]


def test_with_several_classes_and_none_bad_the_decision_is_the_class():
    scored = trained(graded(loans()), clusters=None).model.apply(FRESH)
    assert scored.decision.tolist() == scored.classes.tolist()
    assert np.mean(np.array(scored.classes.tolist()) == graded(FRESH)["outcome"]) > 0.98
    assert (scored.score >= 0).all()


def test_with_several_classes_and_a_bad_one_the_others_are_accepted():
    scored = trained(graded(loans()), bad="late").model.apply(FRESH)
    assert set(scored.classes.tolist()) == {"late", "slow", "prompt"}
    assert scored.decision.tolist() == [
        "reject" if c == "late" else "accept" for c in scored.classes.tolist()
    ]
    assert (scored.score > 0).tolist() == [word == "accept" for word in scored.decision.tolist()]


@pytest.mark.parametrize("resample", [None, 20])
def test_a_dear_mistake_of_the_matrix_is_made_less_often(resample):
    labels = np.arange(900) % 3
    columns = {
        "x": np.random.default_rng(0).normal(labels).round(3),
        "outcome": np.array(["a", "b", "c"])[labels],
    }
    plain, dear = (
        trained(columns, clusters=1, cost_matrix=matrix, resample=resample)
        .model.apply(columns)
        .classes.tolist()
        for matrix in (None, "a>b=5; a>c=5")
    )
    assert dear[::3].count("a") > plain[::3].count("a") + 40


def test_resampling_learns_from_the_rows_that_cost_something_and_heeds_their_sign():
    columns = loans(800)
    cost = np.resize([0.0, 0.0, 2.0, -1.0], 800)
    swapped = np.where(np.array(columns["outcome"]) == "good", "bad", "good")
    columns |= {"outcome": np.where(cost > 0, columns["outcome"], swapped), "cost": cost}
    model = trained(columns, cost="cost", resample=0.25).model
    assert sum(cluster.size for cluster in model.clusters) <= 200
    assert accuracy(model) > 0.97


def test_of_too_large_a_table_a_part_is_learned_from_and_that_is_said(monkeypatch):
    monkeypatch.setattr(dipol, "MOST_CELLS", 800)
    result = trained(loans())
    assert "of the 400 rows" in str(result.notes[0])
    assert sum(cluster.size for cluster in result.model.clusters) == pytest.approx(200, abs=2)
    assert accuracy(result.model) > 0.97


def test_too_few_distinct_rows_and_a_constant_rule_are_reported():
    columns = {"home": ["own", "rent"] * 50, "outcome": ["good"] * 80 + ["bad"] * 20}
    *few, constant = trained(columns, clusters=3, gain=1, loss=1).notes
    assert ["2 clusters, not 3" in note.message for note in few] == [True, True]
    assert constant.level == "warning"
    assert 'every training row for "good"' in constant.message


@pytest.mark.parametrize(
    "given",
    [{"monotone": "age:up"}, {"min_approval": 0.5}, {"max_bad_rate": 0.1}, {"max_characteristics": 1}],
)
def test_a_limit_that_only_a_card_can_keep_is_refused(given):
    with pytest.raises(XlscoreError, match=f"cannot keep to the option {next(iter(given))}"):
        trained(loans(), **given)


def test_options_that_only_shape_a_card_are_noted_and_change_nothing():
    result = trained(loans(), pdo=20, edges="age:40")
    assert [note.message.split()[2] for note in result.notes] == ["pdo", "edges"]
    assert result.model == trained(loans()).model
