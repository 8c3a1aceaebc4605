"""The option segment: points of their own for each segment, on one scale, as one card."""

import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import xlscore
from tests.support.loans import save_workbook
from tests.support.segments import product_loans
from xlscore.errors import InputError, Place
from xlscore.model.load import model_from_text
from xlscore.report.card.grid import card_grid
from xlscore.report.card.reader import read_card
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.making.learning import Learning

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.errors.XlscoreWarning")

LOANS, LATER = product_loans(), product_loans(20_000, seed=1)
IS_BAD = np.array(LATER["Status"]) == "bad"
APPLICANT = {"Product": "Car", "Income": 3000, "Term": 48, "Mileage": 90_000, "Home": "own", "Amount": 50}


def fitted(loans=LOANS, **options):
    return fit(open_book(loans), {"segment": "Product", "folds": 3} | options)


@pytest.fixture(scope="module")
def result():
    return fitted()


@pytest.fixture(scope="module")
def card(result):
    return result.model


def section(card, name):
    return next(x for x in card.sections if x.name == name)


def scored(card, **answers):
    return card.apply({name: [value] for name, value in (APPLICANT | answers).items()})


def test_with_opposite_effects_the_split_wins_clearly(result):
    split = result.to_json()["segments"]["split"]
    assert split["pays"]
    assert split["gini_gain"]["low"] > 0.1
    assert split["saving"]["low"] > 0
    assert any('the split by "Product" pays' in note.message for note in result.notes)


def test_a_random_split_does_not_pay():
    cars = [k for k, product in enumerate(LATER["Product"][:8000]) if product == "Car"]
    found = fitted({name: [values[k] for k in cars] for name, values in LATER.items()}, segment="Branch")
    assert not found.to_json()["segments"]["split"]["pays"]
    assert any("does not pay" in note.message and note.level == "warning" for note in found.notes)


def test_each_segment_has_its_own_characteristics_and_points(card):
    names = [x.name for x in card.sections]
    assert names[0] == "Product"
    assert "Mileage [Car]" in names
    assert "Mileage [Cash]" not in names
    cars, cash = (section(card, f"Term [{product}]").within.points[:-1] for product in ("Car", "Cash"))
    assert list(cars) == sorted(cars)
    assert list(cash) == sorted(cash, reverse=True)


@pytest.mark.parametrize("method", ["bayes", "perceptron", "pocket", "svm"])
def test_a_score_means_the_same_odds_in_each_segment(method):
    card = xlscore.fit(LOANS, segment="Product", method=method)
    pd, score = card.pd(LATER), card.score(LATER)
    for product in ("Car", "Cash"):
        for side in (score > card.cutoff, score < card.cutoff):
            rows = (np.array(LATER["Product"]) == product) & side
            assert pd[rows].mean() == pytest.approx(IS_BAD[rows].mean(), rel=0.25)


def test_with_costs_that_differ_by_segment_each_breaks_even_at_its_own_odds():
    card = xlscore.fit(
        LOANS, segment="Product", gain='if(Product = "Cash", 3, 1) * Amount', loss="6 * Amount"
    )
    pd, is_accepted = card.pd(LATER), card.classify(LATER) > 0
    for product, break_even in (("Car", 1 / 7), ("Cash", 1 / 3)):
        rows = np.array(LATER["Product"]) == product
        assert pd[rows & is_accepted].max() == pytest.approx(break_even, rel=0.3)


def test_a_limit_on_approval_holds_for_all_segments_together():
    card = xlscore.fit(LOANS, segment="Product", min_approval=0.85)
    assert 0.85 <= card.classify(LOANS).mean() < 0.88


def test_a_thin_segment_is_scored_as_one_card_for_all_scores_it(card):
    one = xlscore.fit(LOANS, pdo=20)
    is_thin = np.isin(LATER["Product"], ["Boat", "Van"])
    assert [x.label for x in card.segments if x.is_thin] == ["Boat, Van"]
    assert np.array_equal(card.score(LATER)[is_thin], one.score(LATER)[is_thin])


@pytest.mark.parametrize("product", ["Plane", None])
def test_an_unseen_segment_gets_the_average_score_and_is_referred(card, product):
    found = scored(card, Product=product)
    assert (found.decision.tolist(), found.flags.tolist()) == (["refer"], ["unseen: Product"])
    assert found.score[0] == pytest.approx(card.score(LOANS).mean(), abs=3)


def test_only_the_applicants_own_segment_can_find_a_value_unseen(card):
    assert scored(card, Product="Cash", Mileage="unknown").flags.tolist() == [""]
    assert scored(card, Mileage=None).flags.tolist() == ["unseen: Mileage"]


def test_a_reason_is_an_answer_below_the_average_of_the_applicants_segment(card):
    found, products = card.apply(LOANS), np.array(LOANS["Product"])
    place = {x.name: j for j, x in enumerate(card.sections)}
    checked = 0
    for product in ("Car", "Cash"):
        rows = products == product
        mean = found.points[rows].mean(axis=0)
        for reasons in found.reasons:
            for row, reason in enumerate(reasons.tolist()):
                if reason and rows[row]:
                    j = place[f"{reason.partition(':')[0]} [{product}]"]
                    assert found.points[row, j] < mean[j]
                    checked += 1
    assert checked > 1000


def test_the_segment_is_a_reason_only_where_no_answer_is(card):
    strict = replace(card, cutoff=900.5)
    best = {"Product": "Cash", "Income": 6500, "Term": 20}
    assert [x.tolist()[0] for x in scored(strict, **best).reasons] == ["Product: Cash", "", "", ""]
    reasons = [x.tolist()[0] for x in scored(strict, **best | {"Home": "rent"}).reasons]
    assert reasons == ["Home: rent", "", "", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segment": "Status"}, "is the outcome"),
        ({"segment": "Income"}, "different values.*option derive"),
        ({"segment": "Amount"}, "no value with 50 bad"),
        ({"segment": "Prodct"}, "option segment"),
        ({"exclude": "Product"}, "is excluded"),
        ({"where": 'Product = "Car"'}, "same segment"),
        ({"method": "dipol"}, "cannot keep to the option segment"),
        ({"edges": "Incme [Car]:2000"}, "Incme \\[Car\\]"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        xlscore.fit(LOANS, **{"segment": "Product"} | options)


def test_a_protected_attribute_is_the_segment_only_with_include():
    loans = LOANS | {"Sex": ["female" if x == "North" else "male" for x in LOANS["Branch"]]}
    del loans["Branch"]
    for options in ({"segment": "Sex"}, {"segment": "Kind", "derive": 'Kind = Sex & "/" & Product'}):
        with pytest.raises(InputError, match=r"protected attribute \(sex\)"):
            xlscore.fit(loans, **options)
    assert [x.label for x in xlscore.fit(loans, segment="Sex", include="Sex").segments] == ["female", "male"]


def test_options_can_be_for_one_segment_and_groups_make_segments():
    card = xlscore.fit(
        LOANS,
        segment="Product",
        groups={"Product": [["Car", "Van", "Boat"]]},
        edges={"Income": [3000], "Income [Cash]": [2500, 3500]},
        exclude=["Home [Cash]"],
    )
    assert [x.label for x in card.segments] == ["Car, Van, Boat", "Cash"]
    assert section(card, "Income [Car, Van, Boat]").characteristic.edges == (3000,)
    assert section(card, "Income [Cash]").characteristic.edges == (2500, 3500)
    assert [x.name for x in card.sections if x.name.startswith("Home")] == ["Home [Car, Van, Boat]"]


def test_a_derived_column_can_be_the_segment():
    card = xlscore.fit(LOANS, segment="Secured", derive='Secured = if(Product = "Cash", 0, 1)')
    assert [x.label for x in card.segments] == ["0", "1"]
    assert scored(card).flags.tolist() == [""]


def test_given_characteristics_keep_their_segments_and_bins(result, card):
    sample = replace(result.job.reading.sample, segments=())
    again = Learning()(sample, result.validation.options, card.characteristics)
    assert [(x.name, x.characteristic.bins) for x in again.sections] == [
        (x.name, x.characteristic.bins) for x in card.sections
    ]
    assert np.corrcoef(again.score(LATER), card.score(LATER))[0, 1] > 0.99


def test_the_refused_are_inferred_within_their_segments():
    refused = {name: values[:800] for name, values in LATER.items() if name != "Status"}
    card = xlscore.fit(LOANS, segment="Product", rejects=refused)
    assert card.pd(LATER).mean() > IS_BAD.mean()
    assert "Mileage [Car]" in [x.name for x in card.sections]
    del refused["Product"]
    with pytest.raises(InputError, match="their segments are not known"):
        xlscore.fit(LOANS, segment="Product", rejects=refused)


def test_the_card_is_the_same_after_json_and_its_range(card):
    for again in (model_from_text(card.to_text(), Place("card.json")), read_card(card_grid(card))):
        assert again.sections == card.sections
        assert again.id == card.id


def test_a_file_that_gives_other_segments_points_is_refused(card):
    data = json.loads(card.to_text())
    data["characteristics"][1]["bins"][-1]["points"] = 5
    with pytest.raises(InputError, match="must give the other segments 0 points"):
        model_from_text(json.dumps(data), Place("card.json"))


def test_an_edit_on_the_sheet_moves_only_that_segments_scores(tmp_path):
    path = save_workbook(tmp_path / "loans.xlsx", Loans=product_loans(1500))
    xlscore.fit_workbook(path, path, segment="Product", folds=2)
    before, book = xlscore.load(path), openpyxl.load_workbook(path)
    row = next(row for row in book["Scorecard"].iter_rows() if row[0].value == "Term [Cash]")
    row[2].value += 30
    book.save(path)
    after = xlscore.load(path)
    moved = after.score(LATER) - before.score(LATER)
    assert set(np.array(LATER["Product"])[moved != 0]) == {"Cash"}
    assert (after.id != before.id, after.parent) == (True, before.id)
    assert xlscore.diff(before, after).to_json()["changed"] == ["Term [Cash]"]
    assert xlscore.validate(after, path).to_json()["segments"]["split"]["pays"]


def test_validation_on_later_loans_has_each_segments_figures(card):
    from sklearn.metrics import roc_auc_score

    found = {x["name"]: x for x in xlscore.validate(card, LATER).to_json()["segments"]["segments"]}
    rows = np.array(LATER["Product"]) == "Cash"
    assert found["Cash"]["loans"] == rows.sum()
    assert found["Cash"]["gini"] == pytest.approx(
        2 * roc_auc_score(IS_BAD[rows], -card.score(LATER)[rows]) - 1
    )


def test_monitoring_names_the_segment_that_has_gone_wrong(card):
    assert xlscore.monitor(card, product_loans(3000, seed=2)).verdict == "green"
    found = xlscore.monitor(card, product_loans(3000, seed=2, shift=1.5)).to_json()
    texts = [cause["text"] for cause in found["causes"]]
    assert any('"Cash", defaults' in text for text in texts)
    assert not any('"Car"' in text for text in texts)
    assert found["remedy"] == "refit"


def test_a_change_of_the_mix_is_drift_of_the_segment_alone(card):
    cash = [k for k, product in enumerate(LATER["Product"]) if product == "Cash"]
    psi = xlscore.monitor(card, {name: [x[k] for k in cash] for name, x in LATER.items()}).to_json()[
        "characteristic_psi"
    ]
    assert psi.pop("Product") > 0.25
    assert max(psi.values()) < 0.05


def test_recalibrating_keeps_every_segments_points(card):
    renewed = xlscore.recalibrate(card, LATER).model
    assert np.array_equal(renewed.score(LATER), card.score(LATER))
    assert renewed.pd(LATER).mean() == pytest.approx(IS_BAD.mean(), rel=0.02)
    assert renewed.segments == card.segments
