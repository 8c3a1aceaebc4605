import shutil
import zipfile
from pathlib import Path

import pytest
from lxml import etree

from tests.support.deployment import (
    CASES,
    FITTED,
    as_cells,
    category,
    fitted_case,
    make_card,
    number,
    wide_case,
)
from tests.support.policies import assert_agrees, policy_case
from xlscore.errors import XlscoreError
from xlscore.export.pmml import to_pmml

pytestmark = pytest.mark.database


def java_package(name):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    return pytest.importorskip(name, reason=f"{name} is not installed")


@pytest.fixture(scope="module", params=["jpmml_evaluator", "pypmml"])
def load(request):
    """Turns PMML into a function from one applicant to the outputs."""
    package = java_package(request.param)
    if request.param == "pypmml":
        yield lambda pmml: package.Model.fromString(pmml).predict
        package.PMMLContext.shutdown()
    else:
        backend = package.make_backend("py4j")
        yield lambda pmml: package.make_evaluator(pmml.encode(), backend=backend).verify().evaluate
        backend.destroyGateway()


def assert_scores_as_python(load, card, columns):
    evaluate = load(to_pmml(card))
    cells = as_cells(columns)
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    results = [dict(evaluate(dict(row))) for row in rows]
    assert_agrees(
        {name.removeprefix("xlscore_"): [row[name] for row in results] for name in results[0]},
        card.apply(cells),
    )


@pytest.mark.parametrize("seed", range(4))
def test_pmml_agrees_with_python_on_a_card_with_rules_and_grades(load, seed):
    assert_scores_as_python(load, *policy_case(seed, 50)[:2])


@pytest.mark.parametrize("case", CASES)
def test_pmml_gives_pythons_score_decision_and_reasons(load, case):
    card, columns, _ = CASES[case]
    assert_scores_as_python(load, card, columns)


def test_pmml_is_valid_against_the_schema():
    [jar] = Path(java_package("jpmml_evaluator").__file__).parent.glob("*/pmml-model-[0-9]*.jar")
    with zipfile.ZipFile(jar) as archive:
        schema = etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    for card, _, _ in [*CASES.values(), *map(policy_case, range(4))]:
        schema.assertValid(etree.fromstring(to_pmml(card).encode()))


@pytest.mark.parametrize("file", FITTED)
def test_a_fitted_card_scores_real_loans_as_python_does(load, file):
    card, columns, _ = fitted_case(file)
    assert_scores_as_python(load, card, columns)


def test_a_card_of_hundreds_of_characteristics_is_evaluated(load):
    card, columns, _ = wide_case(200)
    assert_scores_as_python(load, card, columns)


def test_an_output_gives_way_to_a_column_of_its_name(load):
    card = make_card(number("score", [600]), category("score (text)", "a"), category("unseen", "a"))
    result = dict(load(to_pmml(card))({"score": 650, "score (text)": "a", "unseen": "b"}))
    assert result["xlscore_score"] == card.score({"score": [650], "score (text)": ["a"], "unseen": ["b"]})[0]
    assert result["decision"] == "refer"


def test_a_character_that_xml_cannot_hold_is_refused_with_its_characteristic():
    with pytest.raises(XlscoreError, match=r"'purpose' holds the character U\+0007"):
        to_pmml(make_card(category("purpose", "car\a")))
