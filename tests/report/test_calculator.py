"""The Calculator's own formulas give Python's results for whatever is typed, as LibreOffice calculates them."""

import openpyxl
import pytest

import xlscore
from tests.support.deployment import as_cells
from tests.support.office import recalculated_all
from tests.support.policies import assert_agrees, policy_case, with_real_dates


def form(sheet):
    """The cell beside each label."""
    return {label.value: cell for label, cell in sheet.iter_rows(max_col=2) if label.value}


def results(path):
    cells = form(openpyxl.load_workbook(path, data_only=True)["Calculator"])
    return {label.lower().replace(" ", "_"): [cell.value] for label, cell in cells.items()}


@pytest.mark.office
@pytest.mark.parametrize("seed", [1, 2])
def test_the_form_agrees_with_python_as_it_opens_and_on_typed_answers(tmp_path, seed):
    card, columns, _ = policy_case(seed, 8)
    columns = with_real_dates(columns) | {
        "term": [12, 36, 60, 999] * 2,
        "Loan amount": columns["Loan\namount"],
    }
    del columns["Loan\namount"]
    xlscore.score_file(card, columns, tmp_path / "new.xlsx")
    paths = [tmp_path / f"{k}.xlsx" for k in range(8)]
    cars = {(1, 0): "own", (0, 1): "lease", (None, 1): "lease", (0, 0): "(none of these)", (1, 1): "both"}
    book = openpyxl.load_workbook(tmp_path / "new.xlsx")
    for k, path in enumerate(paths):
        answers = {name: values[k] for name, values in columns.items()}
        answers["car"] = cars[answers["own"], answers["lease"]]
        for label, cell in form(book["Calculator"]).items():
            if label in answers:
                cell.value = answers[label]
        book.save(path)

    opened, *typed = recalculated_all([tmp_path / "new.xlsx", *paths], tmp_path)
    for name, [stored] in results(tmp_path / "new.xlsx").items():
        assert (results(opened)[name][0] or "") == (
            pytest.approx(stored or 0) if isinstance(stored, float) else stored or ""
        ), name
    for k, path in enumerate(typed):
        scored = card.apply(as_cells({name: [values[k]] for name, values in columns.items()}))
        assert_agrees(results(path), scored)
        assert (results(path)["flags"][0] or "") == scored.flags.tolist()[0]


def test_each_drop_down_offers_a_value_for_every_answer(tmp_path):
    card, columns, _ = policy_case(0, 8)
    xlscore.score_file(card, columns, tmp_path / "new.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "new.xlsx")["Calculator"]
    lists = {str(rule.sqref): rule.formula1.lstrip("=") for rule in sheet.data_validations.dataValidation}
    offered = {
        label: [row[0].value for row in sheet[lists[x.coordinate]]]
        for label, x in form(sheet).items()
        if x.coordinate in lists
    }
    assert offered["home"] == ["own", "rent", "5-9", "boat", "van", "tent", "hut"]
    low, middle, high, *codes = offered["income"]
    assert low < 1000 <= middle < 2500 <= high
    assert {low, middle} <= set(columns["income"])
    assert codes == [-7, -8, -9]
    assert offered["car"] == ["own", "lease", "(none of these)"]
