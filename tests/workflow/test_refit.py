"""A refit changes only what the analyst changed; pins survive it; and a base card hands on its bins."""

import numpy as np
import openpyxl
import pytest

import xlscore
from tests.support.loans import card_cell, save_workbook, setup_cell, text_of
from xlscore.errors import InputError
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.making import learning
from xlscore.workflow.refitting import planning
from xlscore.workflow.refitting.refit import with_memory

pytestmark = pytest.mark.filterwarnings("ignore::xlscore.errors.XlscoreWarning")


def lending(rows=1500, seed=0, renting=-0.9, level=1.6):
    rng = np.random.default_rng(seed)
    wealth = rng.normal(size=rows)
    income = np.round(3000 * np.exp(0.4 * (0.8 * wealth + 0.6 * rng.normal(size=rows))), -1)
    savings = np.round(5000 * np.exp(0.8 * wealth + 0.6 * rng.normal(size=rows)), -1)
    years, housing = rng.integers(0, 30, rows), rng.choice(["own", "rent", "free", "family"], rows)
    log_odds = level + 1.3 * np.log(income / 3000) + 0.5 * np.log(savings / 5000) + 0.06 * (years - 15)
    log_odds += renting * (housing == "rent")
    is_good = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    columns = {"income": income, "savings": savings, "years": years, "housing": housing}
    columns |= {"shoes": rng.integers(36, 47, rows), "class": np.where(is_good, "good", "bad")}
    return {name: values.tolist() for name, values in columns.items()}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    path = save_workbook(folder / "loans.xlsx", Loans=lending())
    return xlscore.fit_workbook(path, in_place=True, gain=1, loss=4), path


@pytest.fixture
def book(first, tmp_path):
    path = tmp_path / "loans.xlsx"
    path.write_bytes(first[1].read_bytes())
    return path


def refit(path, **options):
    return fit(open_book(path), options)


def bins(card):
    return {section.name: section.characteristic.bins for section in card.sections}


def points(card):
    return {section.name: dict(zip(section.labels, section.points, strict=True)) for section in card.sections}


def type_over(path, *cells):
    book = openpyxl.load_workbook(path)
    for find, value in cells:
        find(book).value = value
    book.save(path)


def points_cell(name, label):
    return lambda book: card_cell(book, "Points", Characteristic=name, Bin=label)


def test_a_change_of_policy_learns_nothing_and_gives_the_same_figures(first, book, monkeypatch):
    monkeypatch.delattr(learning.Learning, "train")
    again = refit(
        book, grades=4, rule="reject if years < 1: New", reason="years:Short tenure", exclude="shoes"
    )
    old, new = first[0].model, again.model
    assert (points(new), new.cutoff, new.curve, new.parent) == (points(old), old.cutoff, old.curve, old.id)
    assert (len(new.policy.grades), len(new.policy.rules), new.sections[2].reason) == (4, 1, "Short tenure")
    assert again.to_json()["held_out"] == first[0].to_json()["held_out"]


def test_a_limit_moves_only_the_cutoff_and_lifting_it_moves_that_back(first, book):
    old, limited = first[0].model, xlscore.fit_workbook(book, in_place=True, min_approval=0.9).model
    assert points(limited) == points(old)
    assert limited.predict(lending()).mean() >= 0.9 > old.predict(lending()).mean()
    type_over(book, (lambda book: setup_cell(book, "min_approval"), None))
    assert xlscore.fit(book).id == old.id


@pytest.mark.parametrize("method", [None, "perceptron"])
def test_reclassing_one_characteristic_leaves_the_other_bins(first, book, method):
    again = xlscore.fit_workbook(book, in_place=True, edges="income:2500; 4000", method=method)
    old, new = first[0].model, again.model
    assert new.sections[0].characteristic.edges == (2500, 4000)
    assert bins(new) == bins(old) | {"income": bins(new)["income"]}
    assert new.curve == old.curve
    assert "income | Other bins." in text_of(book, "Summary")
    assert xlscore.validate(book, book).to_json()["held_out"]["gini"] == again.to_json()["held_out"]["gini"]


def test_a_column_that_is_excluded_or_derived_leaves_the_other_bins(first, book):
    old = first[0].model
    assert bins(xlscore.fit(book, exclude="savings")) == {
        k: v for k, v in bins(old).items() if k != "savings"
    }
    assert bins(xlscore.fit(book, derive="twice = 2*shoes")) == bins(old)
    kept = bins(xlscore.fit(book, keep="shoes"))
    assert kept.pop("shoes") and kept == bins(old)


@pytest.mark.parametrize(("rows", "how"), [(20, "has kept its bins"), (500, "learned afresh")])
def test_a_corrected_table_keeps_the_bins_and_other_loans_do_not(first, book, rows, how):
    sheets = openpyxl.load_workbook(book)
    sheets["Loans"].delete_rows(2, rows)
    sheets.save(book)
    result = refit(book)
    assert how in str(result)
    assert (bins(result.model) == bins(first[0].model)) == (rows == 20)
    assert sum(result.model.sections[0].row_counts) == 1500 - rows


def test_base_none_starts_afresh_for_one_fit(book):
    xlscore.fit_workbook(book, in_place=True, edges="income:2500; 4000")
    afresh = xlscore.fit_workbook(book, in_place=True, base="none").model
    assert points(afresh) == points(xlscore.fit(lending(), gain=1, loss=4, edges="income:2500; 4000"))
    assert setup_cell(openpyxl.load_workbook(book), "base").value is None


def test_typed_points_stay_exactly_when_the_policy_changes_and_survive_reclassing(first, book):
    label = first[0].model.sections[0].labels[0]
    type_over(
        book,
        (points_cell("income", label), 77),
        (lambda book: card_cell(book, "Points", Type="cutoff"), 520.5),
    )
    edited = xlscore.load(book)
    graded = xlscore.fit_workbook(book, in_place=True, grades=3)
    assert (points(graded.model), graded.model.cutoff) == (points(edited), 520.5)
    assert not any("edited" in str(note) for note in graded.notes)
    sheets = openpyxl.load_workbook(book)
    assert setup_cell(sheets, "income", "Points").value == f"{label}=77"
    assert setup_cell(sheets, "cutoff").value == 520.5
    assert xlscore.fit(book).id == graded.model.id
    for options in {"edges": "years:10; 20"}, {"exclude": "housing"}:
        card = xlscore.fit(book, **options)
        assert (points(card)["income"][label], card.cutoff) == (77, 520.5)
    released = xlscore.fit(book, points="income:none", cutoff="none")
    assert (points(released), released.cutoff) == (points(first[0].model), first[0].model.cutoff)


def test_other_points_are_learned_round_a_pin_as_a_regression_with_an_offset_would(first, book):
    from scipy.optimize import minimize

    old, loans = first[0].model, lending()
    flat = dict.fromkeys(old.sections[0].labels[:-1], old.sections[0].points[-1])
    result = refit(book, points={"income": flat})
    new = result.model
    assert new.pd(loans).mean() == pytest.approx(old.pd(loans).mean(), rel=0.03)
    assert np.ptp(new.sections[1].points) > np.ptp(old.sections[1].points), "savings stands in for income"

    others, is_good = old.apply(loans).points[:, 1:], np.equal(loans["class"], "good")
    others = (others - others.mean(axis=0)) * np.log(2) / 20

    def deviance(log_odds):
        return 2 * np.logaddexp(0, np.where(is_good, -log_odds, log_odds)).sum()

    best = minimize(lambda x: deviance(x[0] + others @ x[1:]), np.ones(1 + others.shape[1])).fun
    assert deviance(np.log(1 / new.pd(loans) - 1)) < best + 4
    assert [pin["learned"] for pin in result.to_json()["pins"]] == list(old.sections[0].points[:-1])


def test_a_pin_shows_what_it_costs_held_out(first, book):
    result = xlscore.fit_workbook(book, in_place=True, cutoff=400)
    (pin,), free = result.to_json()["pins"], first[0].to_json()["held_out"]["mean_cost"]
    accepting_all = 4 * np.mean(np.equal(lending()["class"], "bad"))
    assert (pin["learned"], pin["cost"]) == (first[0].model.cutoff, pytest.approx(accepting_all - free))
    assert "From the data" in text_of(book, "Summary")
    assert xlscore.validate(book, book).to_json()["held_out"]["mean_cost"] == pytest.approx(accepting_all)


def test_one_category_of_a_bin_can_be_pinned(first, book):
    shared = next(bin.values for bin in bins(first[0].model)["housing"] if len(bin.values) > 1)
    card = xlscore.fit_workbook(book, in_place=True, points=f"housing:{shared[-1].upper()}=3").model
    assert points(card)["housing"][shared[-1]] == 3
    assert sum(card.sections[3].row_counts) == 1500
    assert points(xlscore.fit(book, edges="years:15"))["housing"][shared[-1]] == 3


def test_a_pin_whose_bin_is_gone_is_an_error(first, book):
    label = first[0].model.sections[2].labels[0]
    with pytest.raises(InputError, match=f'"{label}" of "years", but that bin is gone'):
        xlscore.fit(book, points=f"years:{label}=5", edges="years:28")
    with pytest.raises(InputError, match='"years", which is not on the card'):
        xlscore.fit(book, points=f"years:{label}=5", exclude="years")


@pytest.mark.parametrize("option", ["cutoff", "points", "base"])
def test_dipol_refuses_pins_and_a_base(first, option):
    given = {"cutoff": 500, "points": "years:1=5", "base": first[0].model}[option]
    with pytest.raises(InputError, match=f"cannot keep to the option {option}"):
        xlscore.fit(lending(100), method="dipol", **{option: given})


def test_a_base_hands_on_its_bins_scale_and_recipe_and_a_bin_that_fails_is_named(tmp_path):
    base = xlscore.fit(
        lending(4000), gain=1, loss=3, pdo=30, rule="reject if years < 1: New", exclude="shoes"
    )
    base.save(tmp_path / "base.json")
    newer = lending(4000, seed=1, renting=0.9, level=0.8)
    del newer["shoes"]
    result = refit(newer, base=tmp_path / "base.json")
    card = result.model
    assert (bins(card), card.curve, card.parent) == (bins(base), base.curve, base.id)
    assert (card.policy.rules, card.policy.loss) == (base.policy.rules, "3")
    assert card.pd(newer).mean() == pytest.approx(np.mean(np.equal(newer["class"], "bad")), rel=0.03)
    failing = [str(note) for note in result.notes if "no longer holds" in str(note)]
    assert any('"rent" of "housing"' in note for note in failing)
    assert [note for note in failing if '"housing"' not in note] == []


def test_an_imported_card_can_be_a_base():
    rows = [["Characteristic", "Bin", "Points"], ["years", "<10", 100], ["years", "10+", 130]]
    rows += [["housing", "rent", 200], ["housing", "Other", 225]]
    base, newer = xlscore.import_card(rows, cutoff=320), lending(3000, seed=2)
    card = xlscore.fit(newer, base=base)
    assert (bins(card), card.parent) == (bins(base), base.id)
    assert card.score(newer).mean() == pytest.approx(base.score(newer).mean(), abs=3)
    assert card.sections[1].points[0] < card.sections[1].points[-1]
    assert not card.apply(newer).flags.texts


def test_a_protected_attribute_does_not_survive_on_a_card_that_is_held():
    loans = lending() | {"sex": ["male", "female", "male"] * 500}
    rows = [["Characteristic", "Bin", "Points"], ["years", "<10", 100], ["years", "10+", 130]]
    base = xlscore.import_card([*rows, ["sex", "male", 1], ["sex", "female", 9]], cutoff=120)
    with pytest.warns(xlscore.errors.XlscoreWarning, match='"sex" was on the card and has left it'):
        assert list(bins(xlscore.fit(loans, base=base))) == ["years"]


def test_a_recalibrated_card_stays_so_when_the_policy_changes(book, tmp_path):
    later = lending(2000, seed=3, level=0.8)
    sheets = openpyxl.load_workbook(book)
    sheet = sheets.create_sheet("Later")
    for row in [list(later), *zip(*later.values(), strict=True)]:
        sheet.append(row)
    sheets.save(book)
    renewed = xlscore.recalibrate(book, book, tmp_path / "renewed.xlsx", sheet="Later").model
    card = refit(tmp_path / "renewed.xlsx", grades=3).model
    assert (card.sections, card.curve, card.cutoff) == (renewed.sections, renewed.curve, renewed.cutoff)
    assert card.record.recalibration == renewed.record.recalibration


def test_a_cutoff_that_a_recalibration_has_released_is_not_pinned_again(book, tmp_path):
    xlscore.fit_workbook(book, in_place=True, cutoff=480)
    later = lending(2000, seed=3, level=0.8)
    cheapest = xlscore.recalibrate(book, book).model.fitted_cutoff
    renewed = xlscore.recalibrate(book, book, tmp_path / "renewed.xlsx", cutoff=cheapest).model
    assert xlscore.fit(tmp_path / "renewed.xlsx", grades=3).cutoff == cheapest != 480
    assert xlscore.recalibrate(renewed, later).model.cutoff > cheapest


def test_with_the_refused_a_change_of_policy_learns_no_fold_again(book, monkeypatch):
    refused = {name: values for name, values in lending(400, seed=4).items() if name != "class"}
    first = xlscore.fit_workbook(book, in_place=True, rejects=refused)
    learned, train = [], learning.Learning.train
    monkeypatch.setattr(
        learning.Learning, "train", lambda *given: learned.append(len(given[1])) or train(*given)
    )
    again = refit(book, rejects=refused, grades=3)
    assert learned == [1500], "only the sheet on the refused needs it"
    assert points(again.model) == points(first.model)
    assert again.to_json()["rejects"] == first.to_json()["rejects"]


def test_folds_of_a_table_that_is_sorted_by_outcome_keep_cards_of_their_own():
    loans = lending(500)
    result = refit({name: [values[k] for k in np.argsort(loans["class"])] for name, values in loans.items()})
    assert len(result.memory.parts) == 5


def test_holding_still_does_not_flatter_noise(monkeypatch):
    """Over five tables the mean held-out Gini has a standard error of about 0.02."""
    held, own, shown = [], [], {}
    monkeypatch.setattr(planning, "find_model", lambda book: shown.get("card"))
    for seed in range(5):
        rng, names = np.random.default_rng(seed), [f"x{k}" for k in range(12)]
        loans = {name: rng.normal(size=800).round(2).tolist() for name in names}
        loans["class"] = rng.choice(["good", "bad"], 800, p=[0.7, 0.3]).tolist()
        shown.clear()
        edges = {}
        for name in (None, *names[:3]):
            edges |= {name: [0]} if name else {}
            result = refit(loans, keep=names, shape="free", edges=edges)
            shown["card"] = with_memory(result.model, result.memory)
        assert "did not change has kept" in str(result)
        held.append(result.to_json()["held_out"]["gini"])
        risk, is_good = result.model.risk_score(loans), np.equal(loans["class"], "good")
        own.append(np.sign(risk[is_good, None] - risk[~is_good]).mean())
    assert abs(np.mean(held)) < 0.06 < np.mean(own)
