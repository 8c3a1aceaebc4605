"""The model document says what the sheets say, and Word and LibreOffice can read it."""

import io
import re
import subprocess
import zipfile
from dataclasses import replace

import docx
import openpyxl
import pandas as pd
import pytest

import xlscore
from tests.support.loans import awkward_loans, loans
from tests.support.office import convert
from tests.support.validator import faults
from xlscore.report.document.parts import shown


def chapters(path):
    """Each chapter's paragraphs and table rows, by its title."""
    found, lines = {}, []
    for block in docx.Document(path).iter_inner_content():
        if hasattr(block, "rows"):
            lines += ["|".join(cell.text for cell in row.cells) for row in block.rows]
        elif block.style.name == "Heading 1":
            lines = found[block.text.split(maxsplit=1)[1]] = []
        else:
            lines.append(block.text)
    return {title: "\n".join(lines) for title, lines in found.items()}


@pytest.fixture
def tables(tmp_path):
    for name, seed in ("loans", 0), ("later", 1):
        table = pd.DataFrame(loans(500, seed)).rename(columns={"years": "age"})
        table["age"] += 20
        table.to_csv(tmp_path / f"{name}.csv", index=False)


@pytest.mark.slow
def test_the_document_has_every_chapter_with_the_figures_of_the_commands(tables, run):
    policy = ["--grades", "3", "--rule", "reject if amount > 9500: Too large"]
    fitted = run("fit", "loans.csv", *policy, "--model", "card.json", "--json")
    later = run("validate", "card.json", "later.csv", "--json")
    run("report", "card.json", "loans.csv", "--test", "later.csv", "-o", "model.docx")

    text, card = chapters("model.docx"), xlscore.load("card.json")
    assert "In the table|500" in text["Data and exclusions"]
    assert "identifier" in text["Data and exclusions"]
    for section in card.sections:
        for label, points in zip(section.labels[:-1], section.points, strict=False):
            assert re.search(rf"{re.escape(label)}.*\|{points}\|", text["The card"])
    ginis = (f"{result['held_out']['gini']:.3f}" for result in (fitted, later))
    assert "Gini|{}|{}|".format(*ginis) in text["Development and out-of-time results"]
    assert text["Calibration"].count("Mean PD|Bad rate") == 2
    assert "Too large" in text["Grades and policy rules"]
    assert "Marginal bad rate" in text["Cut-off strategy"]
    assert "By age" in text["Fairness"]
    assert text["Edits by hand"].strip() == "None."
    assert "VC bound" in text["Limits"]
    assert "gave the same bins and points" in text["Reproducing the card"]
    assert card.record.data_hash in text["Reproducing the card"]
    assert not re.search("yellow|press Fit", "".join(text.values()))

    with zipfile.ZipFile("model.docx") as package:
        books = [package.read(name) for name in package.namelist() if "embeddings" in name]
    charted = [
        {cell for row in openpyxl.load_workbook(io.BytesIO(b)).active.values for cell in row} for b in books
    ]
    for item in card.characteristics:
        assert any(cells >= set(item.labels) for cells in charted)


@pytest.mark.slow
def test_edits_are_listed_and_another_table_is_not_taken_for_the_training_table(tables, run):
    card = xlscore.fit("loans.csv")
    replace(card, cutoff=card.cutoff + 3, fitted_cutoff=card.cutoff).save("card.json")
    run("report", "card.json", "later.csv")
    text = chapters("later.docx")
    assert f"the cut-off|{card.cutoff:g}|{card.cutoff + 3:g}" in text["Edits by hand"]
    assert "was not tried" in text["Reproducing the card"]


@pytest.mark.slow
def test_the_summary_says_that_reject_inference_raises_the_mean_pd(tables, run):
    later = pd.read_csv("later.csv")
    later.drop(columns=later.columns[-1]).head(150).to_csv("refused.csv", index=False)
    xlscore.fit("loans.csv", rejects="refused.csv", folds=2).save("card.json")
    run("report", "card.json", "loans.csv", "--rejects", "refused.csv")
    assert "Reject inference raises it." in "".join(chapters("loans.docx").values())


@pytest.mark.slow
def test_an_imported_card_is_documented_without_a_pd(tables, run, tmp_path):
    (tmp_path / "typed.csv").write_text("age,<10,1\nage,10+,5\nCut-off,,3\n", encoding="utf-8")
    run("import", "typed.csv", "-o", "card.json")
    run("report", "card.json", "loans.csv", "-o", "model.docx")
    text = chapters("model.docx")
    assert "no PD" in text["Calibration"]
    assert "made elsewhere" in text["Reproducing the card"]


@pytest.mark.office
def test_awkward_text_passes_microsofts_validator_and_opens_in_libreoffice(run, tmp_path):
    table = pd.DataFrame(awkward_loans()).rename(columns={"income": "<income> & \x07co"})
    table.to_csv("loans.csv", index=False)
    run("fit", "loans.csv", "--shape", "free", "--model", "card.json")
    run("report", "card.json", "loans.csv", "-o", "model.docx")
    assert not faults(tmp_path / "model.docx")
    printed = subprocess.check_output(
        ["pdftotext", *convert([tmp_path / "model.docx"], "pdf", tmp_path), "-"]
    )
    assert all(text.encode() in printed for text in ("<income> &", "=1+1", "ROC curve"))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1234567.5, "#,##0", "1,234,568"),
        (0.0625, "0.0%", "6.3%"),
        (-0.0001, "0.00", "0.00"),
        (0.02, "+0.0%;-0.0%;0", "+2.0%"),
        (-0.02, "+0.0%;-0.0%;0", "-2.0%"),
        (42.50, "0.##", "42.5"),
        (100, "0.##", "100"),
        (530.5, "General", "530.5"),
    ],
)
def test_numbers_read_as_a_sheet_shows_them(value, number_format, text):
    assert shown(value, number_format) == text
