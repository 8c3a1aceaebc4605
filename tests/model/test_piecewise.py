import json
from dataclasses import replace

import numpy as np
import pytest

from tests.support.piecewise import loans, table_of, trained
from xlscore.errors import XlscoreError
from xlscore.model.base import Record
from xlscore.model.load import load_model


@pytest.fixture(scope="module")
def columns():
    columns = loans()
    columns["income"][:12] = [None, "unknown", -999] * 4
    return columns


@pytest.fixture(scope="module")
def model(columns):
    return trained(columns, special={"income": "-999"}).model


def test_the_printed_weights_and_the_region_rule_give_the_score(model):
    applicant = {"age": 33.0, "income": 61_000.0, "home = rent": 1.0}
    inputs = [applicant.get(name, 0.0) for name in model.input_names]
    worst = [np.inf] * len(model.clusters)
    for boundary in model.boundaries:
        distance = np.dot(boundary.weights, inputs) + boundary.offset
        worst[boundary.above] = min(worst[boundary.above], distance)
        worst[boundary.below] = min(worst[boundary.below], -distance)
    assert [cluster.label for cluster in model.clusters] == [0, 0, 1, 1]
    score = model.score({"age": [33], "income": [61_000], "home": ["rent"]})
    assert score == pytest.approx([(max(worst[2:]) - max(worst[:2])) / 2])


def test_scores_classes_and_decisions_agree(model, columns):
    scored = model.apply(columns)
    assert np.array_equal(scored.score > 0, model.predict(columns))
    assert scored.decision.tolist() == ["accept" if label else "reject" for label in model.classify(columns)]
    assert scored.points is scored.classes is None
    assert not hasattr(model, "cutoff")


def test_an_applicant_scores_exactly_the_same_alone_as_in_a_batch(model, columns):
    alone = [model.score({name: [cells[row]] for name, cells in columns.items()})[0] for row in range(40)]
    assert alone == model.score(columns)[:40].tolist()


def test_a_batch_of_several_blocks_scores_as_its_parts(model, columns):
    table, rows = table_of(columns), np.arange(120_000) % 400
    assert np.array_equal(model.score(table.take(rows)), model.score(table)[rows])


def test_an_unseen_value_is_neutral_flagged_and_referred(model):
    mean_age = model.encodings[0].neutral[0]
    scored = model.apply(
        {"age": [None, mean_age, 30, 30, 30], "income": [3e4] * 5, "home": ["own"] * 3 + ["rent", "boat"]}
    )
    assert scored.flags.tolist() == ["unseen: age", "", "", "", "unseen: home"]
    assert [word == "refer" for word in scored.decision.tolist()] == [True, False, False, False, True]
    assert scored.score[0] == scored.score[1]
    assert min(scored.score[2:4]) <= scored.score[4] <= max(scored.score[2:4])


def test_a_missing_column_is_named(model):
    with pytest.raises(XlscoreError, match='no column "home"'):
        model.score({"age": [30], "income": [30_000]})


def test_a_saved_model_loads_equal(model, tmp_path):
    recorded = replace(model, record=Record("1.0", "abc", "id", {"seed": 3}))
    recorded.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json") == recorded


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["boundaries"].pop(),
        lambda saved: saved["boundaries"][0]["weights"].pop(),
        lambda saved: saved["boundaries"][0].update(offset=float("nan")),
        lambda saved: saved["boundaries"][0].update(above=9),
        lambda saved: saved["clusters"][3].update(label=-1),
        lambda saved: saved["outcome"]["classes"].pop(),
        lambda saved: saved["encodings"][0].update(limits=None),
        lambda saved: saved["encodings"][1]["neutral"].pop(),
        lambda saved: saved.update(encodings="age"),
        lambda saved: saved.update(clusters=[]),
    ],
)
def test_a_damaged_file_gets_a_message(model, tmp_path, damage):
    path = tmp_path / "model.json"
    model.save(path)
    saved = json.loads(path.read_text(encoding="utf-8"))
    damage(saved)
    path.write_text(json.dumps(saved), encoding="utf-8")
    with pytest.raises(XlscoreError, match="damaged"):
        load_model(path)


def test_it_prints_its_clusters_and_says_that_it_has_no_points(model):
    lines = repr(model).splitlines()
    assert "4 clusters, 4 hyperplanes, no points" in lines[0]
    assert lines[1].split() == ["bad", "(1)", str(model.clusters[0].size), "rows"]
    assert lines[-1] == "Reads: age, income, home"
