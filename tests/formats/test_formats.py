"""Files that earlier releases wrote still open, whole, and score the same. They are never made again."""

from pathlib import Path

import pytest

import xlscore
from tests.support import databases
from tests.support.loans import read_csv, scores_in
from tests.support.office import recalculated

FOLDERS = sorted(path for path in Path(__file__).parent.glob("version*") if path.is_dir())
MODELS = [path for folder in FOLDERS for path in sorted(folder.glob("*.json"))]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_and_its_workbook_score_as_they_did(path):
    model, workbook = xlscore.load(path), path.with_suffix(".xlsx")
    assert xlscore.load(workbook) == model
    scored, expected = model.apply(path.with_name("applicants.csv")), read_csv(path.with_suffix(".csv"))
    assert scored.score.tolist() == pytest.approx([float(row["score"]) for row in expected], abs=1e-12)
    assert scored.decision.tolist() == [row["decision"] for row in expected]
    assert scored.flags.tolist() == [row["flags"] for row in expected]
    assert model.score(workbook).tolist() == pytest.approx(scores_in(workbook)["Score"], abs=1e-12)
    if isinstance(model, xlscore.Scorecard):
        assert scored.pd.tolist() == pytest.approx([float(row["pd"]) for row in expected])
        if model.version > 1:
            assert scored.risk_score.tolist() == [float(row["risk_score"]) for row in expected]
            assert scored.grade.tolist() == [row["grade"] for row in expected]
            for k, reasons in enumerate(scored.reasons, 1):
                assert reasons.tolist() == [row[f"reason_{k}"] for row in expected]
        if model.version > 2:
            profits = [float(row["expected_profit"] or "nan") for row in expected]
            assert scored.profit.tolist() == pytest.approx(profits, nan_ok=True)
            assert {row["model_id"] for row in expected} == {model.id}
        assert model.changes == ""
        assert xlscore.monitor(model, workbook).to_json()["score_psi"] == 0


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_a_stored_workbook_can_be_fitted_again_by_its_setup_sheet(folder, tmp_path):
    stored = xlscore.load(folder / "bayes.xlsx")
    again = xlscore.fit_workbook(folder / "bayes.xlsx", tmp_path / "again.xlsx").model
    assert again.record.data_hash == stored.record.data_hash
    assert again.record.settings.items() >= stored.record.settings.items()


@pytest.mark.office
def test_a_first_version_bayes_card_keeps_its_pds_in_every_file_that_is_made_from_it(tmp_path):
    card, applicants = xlscore.load(FOLDERS[0] / "bayes.json"), FOLDERS[0] / "applicants.csv"
    expected = pytest.approx([float(row["pd"]) for row in read_csv(FOLDERS[0] / "bayes.csv")])
    card.save(tmp_path / "card.json")
    xlscore.score_file(card, applicants, tmp_path / "scored.xlsx")
    assert xlscore.load(tmp_path / "card.json") == xlscore.load(tmp_path / "scored.xlsx") == card
    assert scores_in(recalculated(tmp_path / "scored.xlsx", tmp_path))["PD"] == expected
    rows = read_csv(applicants)
    with databases.sqlite() as database:
        database.load({name: [row[name] for row in rows] for name in rows[0]}, {})
        assert [row[2] for row in database.select(xlscore.export_card(card))[1]] == expected
