"""The model document tells the commands' figures and how the card was made, and Word and LibreOffice can read it."""

import re
import subprocess
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

import xlscore
from tests.support.loans import awkward_loans, loans
from tests.support.office import convert
from tests.support.reference import ROOT
from tests.support.segments import product_loans
from tests.support.validator import faults
from xlscore.engine import large, sampling

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::xlscore.XlscoreWarning")]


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
    return {title: "\n".join(lines).replace("−", "-") for title, lines in found.items()}


@pytest.fixture
def documented(run, tmp_path):
    """Writes loans.csv and later.csv, and gives the chapters of a card's document."""
    for name, seed in ("loans", 0), ("later", 1):
        table = pd.DataFrame(loans(500, seed)).rename(columns={"years": "age"})
        table["age"] += 20
        table.to_csv(tmp_path / f"{name}.csv", index=False)

    def documented(card, table="loans.csv", *flags):
        card.save("card.json")
        run("report", "card.json", table, *flags, "-o", "model.docx")
        text = chapters("model.docx")
        assert not re.search(r"\w![A-Z]+\d|\bnan\b|None|yellow|\bsheet\b", "".join(text.values()))
        return text

    return documented


def fit(table="loans.csv", **options):
    return xlscore.fit(table, **{"gain": 1, "loss": 2, "folds": 2} | options)


def test_the_document_has_every_chapter_with_the_figures_of_the_commands(documented, run):
    policy = ["--grades", "3", "--rule", "reject if amount > 9500: Too large"]
    costs = ["--gain", "0.3*amount", "--loss", "0.6*amount"]
    fitted = run("fit", "loans.csv", *policy, *costs, "--model", "card.json", "--json")
    later, card = run("validate", "card.json", "later.csv", "--json"), xlscore.load("card.json")
    text = documented(card, "loans.csv", "--test", "later.csv")

    assert [*text][:2] + [*text][-1:] == ["Findings", "Purpose and scope", "Sign-off"]
    assert "Gini|{:.3f}|{:.3f}".format(*(x["held_out"]["gini"] for x in (fitted, later))) in text["Findings"]
    table = pd.read_csv("later.csv")
    profit = (
        card.predict(table)
        * (table.amount <= 9500)
        * table.amount
        * np.where(table["class"] == "good", 0.3, -0.6)
    ).mean()
    assert re.search(rf"Profit per applicant\|[\d.,]+\|{profit:,.1f}\n", text["Findings"])
    assert "An identifier: id." in text["Data and the definition of bad"]
    assert "A loan is bad if “class” is “bad”." in text["Data and the definition of bad"]
    for section in card.sections:
        for label, points in zip(section.labels[:-1], section.points, strict=False):
            assert re.search(rf"{re.escape(label)}.*\|{points}\|", text["The card"])
    assert "Reject if amount > 9500 (“Too large”)" in text["The card"]
    statistics = text["Statistics of the characteristics"]
    for item in fitted["statistics"]:
        assert f"{item['name']}|{item['coefficient']:.3f}|{item['standard_error']:.3f}|" in statistics
        assert f"{item['name']}|{item['gini_without']:.3f}|" in statistics
    assert "p-values are optimistic" in statistics
    assert "What carries the gap by age" in text["Fairness"]
    assert "62 or over" in text["Method"]
    assert "VC bound" in text["Limits"]
    assert text["Overrides and pins"].startswith("No bin")
    assert "gave the same bins and points" in text["Record"]
    assert card.record.data_hash in text["Record"]
    assert card.id in text["Sign-off"]


def test_a_loss_on_later_loans_is_the_first_finding(documented):
    later = pd.read_csv("later.csv")
    later.assign(**{"class": np.where(later.id % 8, "good", "bad")}).to_csv("later.csv", index=False)
    findings = documented(fit(), "loans.csv", "--test", "later.csv")["Findings"].split("\n")
    assert findings[1].startswith(
        "The most serious finding (high). The card does worse than accepting everyone on later loans."
    )


def test_the_formula_for_the_pd_gives_the_cards_own(documented):
    card = fit(base_score=300, base_odds=10, pdo=30)
    later = pd.read_csv("later.csv")
    later.assign(**{"class": later["class"].where(later.id % 3 > 0, "bad")}).to_csv("worse.csv", index=False)
    renewed = xlscore.recalibrate(card, "worse.csv").model
    text = documented(renewed, "worse.csv")
    odds, at, pdo = map(
        float, re.search(r"odds = (\S+) × 2\^\(\(score - (\S+)\) ÷ (\S+)\)", text["Method"]).groups()
    )
    assert 1 / (1 + odds * 2 ** ((renewed.score(later) - at) / pdo)) == pytest.approx(
        renewed.pd(later), rel=2e-3
    )
    assert "recalibrated on 500 loans of “worse.csv”" in text["Method"]
    assert "A test is not held out" in text["Findings"]
    assert f"It was made from card {card.id}" in text["The version that it replaces"]
    assert "gave the same bins and points" in documented(renewed)["Record"]


@pytest.mark.parametrize(
    ("options", "told", "untold"),
    [
        ({}, ["Bayes factor", "Backward elimination"], ["The learner", "Pins", "Refit"]),
        ({"shape": "free"}, ["free shape", "logistic regression"], ["Bayes factor", "shorter model"]),
        ({"method": "svm"}, ["support vector", "guided", "pilot card"], ["perceptron"]),
        (
            {"method": "perceptron", "inputs": "plain"},
            ["cost perceptron", "small scale"],
            ["guided", "Bayes rule"],
        ),
        ({"method": "pocket", "resample": 2}, ["Gallant", "2 times as many"], ["support vector"]),
    ],
)
def test_the_method_is_the_one_that_made_the_card(options, told, untold, documented):
    text = documented(fit(**options))
    assert [words for words in told + untold if words in text["Method"]] == told
    assert "gave the same bins and points" in text["Record"]


def test_pins_and_edits_are_listed_with_what_the_data_gave(documented):
    free = fit(keep="housing")
    section = next(section for section in free.sections if section.name == "housing")
    learned = section.points[section.labels.index("rent")]
    card = fit(keep="housing", points={"housing": f"rent={learned + 40}"}, cutoff=free.cutoff + 5)
    text = documented(replace(card, cutoff=card.cutoff + 3, fitted_cutoff=card.cutoff))
    assert f"housing: rent|{learned + 40}|{learned}|" in text["Overrides and pins"]
    assert f"The cut-off|{card.cutoff:g}|{card.cutoff + 3:g}" in text["Overrides and pins"]
    assert "housing|Kept on the card" in text["Overrides and pins"]
    assert all(
        words in text["Method"] for words in ("make up for the pins", "the analyst pinned it", "by hand")
    )
    assert "gave the same bins and points" in text["Record"]


def test_a_based_card_says_whose_bins_it_has_and_is_compared_with_the_card_in_use(documented):
    base = fit("later.csv")
    base.save("old.json")
    text = documented(fit(base="old.json"), "loans.csv", "--replaces", "old.json")
    assert "those of a base card" in text["Method"]
    assert "Bayes factor" not in text["Method"]
    assert f"What differs from card {base.id}" in text["The version that it replaces"]
    assert "gave the same bins and points" in text["Record"]


def test_a_segmented_card_has_each_segments_points_and_figures(documented):
    pd.DataFrame(product_loans(1500)).to_csv("products.csv", index=False)
    text = documented(fit("products.csv", segment="Product"), "products.csv")
    assert "split by “Product”" in text["Method"]
    assert "Term [Car]" in text["The card"]
    assert "Against one card for all segments" in text["Evidence"]
    assert "gave the same bins and points" in text["Record"]


def test_reject_inference_is_in_the_method_and_the_evidence(documented):
    pd.read_csv("later.csv").drop(columns="class").head(150).to_csv("refused.csv", index=False)
    text = documented(fit(rejects="refused.csv"), "loans.csv", "--rejects", "refused.csv")
    assert "The 150 refused applicants" in text["Method"]
    assert "With inference|" in text["Evidence"]


def test_a_protected_attribute_on_the_card_is_a_finding(documented):
    table = pd.read_csv("loans.csv")
    table.assign(gender=np.where(table.housing == "rent", "F", "M")).drop(columns="housing").to_csv(
        "g.csv", index=False
    )
    assert "“gender” gets points." in documented(fit("g.csv", include="gender"), "g.csv")["Findings"]


def test_a_warning_about_the_table_is_a_finding_that_names_no_cell(documented):
    table = pd.read_csv("loans.csv").astype({"income": object})
    table.loc[[3, 8], "income"] = "#N/A"
    table.to_csv("loans.csv", index=False)
    findings = documented(fit())["Findings"]
    assert "#N/A" in findings
    assert not re.search(r"\bB\d", findings)


def test_large_tables_are_documented_by_samples_of_them(documented, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 1000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 500)
    for name, seed in ("large", 0), ("larger", 1):
        pd.DataFrame(loans(1500 + 500 * seed, seed)).to_parquet(f"{name}.parquet")
    text = documented(fit("large.parquet"), "large.parquet", "--test", "larger.parquet")
    assert "stand for 1,500 accounts" in text["Data and the definition of bad"]
    assert "stand for 2,000 accounts" in text["Data and the definition of bad"]


def test_another_table_is_not_taken_for_the_training_table(documented):
    text = documented(fit(), "later.csv")
    assert "which is not its training table" in text["Data and the definition of bad"]
    assert "was not tried" in text["Record"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_card_of_an_earlier_release_is_not_credited_with_todays_method(version, documented):
    folder = ROOT / "tests" / "formats" / f"version{version}"
    card, table = xlscore.load(folder / "bayes.json"), folder / "bayes.xlsx"
    text = documented(card, table, "--sheet", "Synthetic loans")
    assert "earlier release" in text["Method"]
    assert "Bayes factor" not in text["Method"]
    assert "was not tried" in text["Record"]


def test_an_imported_card_claims_no_method_and_no_pd(documented):
    card = xlscore.import_card(
        [["Characteristic", "Bin", "Points"], ["age", "<30", 1], ["age", "30+", 5]], cutoff=3
    )
    text = documented(card)
    assert "made elsewhere" in text["Method"]
    assert "no PD" in text["Method"]
    assert "Calibration" not in text["Evidence"]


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
    assert b"The most serious finding" in printed.split(b"\f")[0]
