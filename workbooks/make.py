"""Makes the example workbooks: ``python -m workbooks.make [PATH/TO/credit-g.arff]``.

German Credit is made only from that file, which is in Debian's weka package, under /usr/share/doc/weka/examples.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbooks import lender
from xlscore.batch.jobs import write_result
from xlscore.batch.xlsx.workbook import save_report
from xlscore.report.layout.page import HEADER, Page, fitting_width
from xlscore.report.layout.sheet import Report, Sheet, Style
from xlscore.workflow.setup import set_up

HERE = Path(__file__).parent

GERMAN_COLUMNS = [
    "checking account", "duration", "credit history", "purpose", "amount", "savings", "employed", "instalment rate",
    "personal status", "other debtors", "years at address", "property", "age", "other instalment plans", "housing",
    "existing credits", "job", "dependants", "telephone", "foreign worker", "class",
]  # fmt: skip
PLAIN_WORDS = {
    "<0": "overdrawn",
    "0<=X<200": "0 to 199 DM",
    ">=200": "200 DM or more",
    "no checking": "no account",
    "no credits/all paid": "no credits, or all paid",
    "all paid": "all paid at this bank",
    "existing paid": "paid duly so far",
    "delayed previously": "delays in the past",
    "critical/other existing credit": "critical, or credits elsewhere",
    "furniture/equipment": "furniture or equipment",
    "radio/tv": "radio or television",
    "<100": "under 100 DM",
    "100<=X<500": "100 to 499 DM",
    "500<=X<1000": "500 to 999 DM",
    ">=1000": "1000 DM or more",
    "no known savings": "none known",
    "<1": "under 1 year",
    "1<=X<4": "1 to 3 years",
    "4<=X<7": "4 to 6 years",
    ">=7": "7 years or more",
    "male div/sep": "male, divorced or separated",
    "female div/dep/mar": "female, not single",
    "male single": "male, single",
    "male mar/wid": "male, married or widowed",
    "co applicant": "co-applicant",
    "no known property": "none known",
    "unemp/unskilled non res": "unemployed, or unskilled non-resident",
    "high qualif/self emp/mgmt": "highly qualified or self-employed",
}
GERMAN_ABOUT = {
    "Loans": "1,000 real loans of a German bank: 700 good and 300 bad. Amounts are in DM and durations in months.",
    "Applicants": "Synthetic applicants to score, put together from values in the Loans sheet.",
    "Setup": "The costs of Geibel and Wysotzki (2003): a good loan gains 10% a year, and a bad one loses 75%.",
    "Credit": "Statlog (German Credit Data), by Hans Hofmann, UCI Machine Learning Repository. Licence: CC BY 4.0.",
    "Changes": "Taken from Weka's credit-g.arff. The loans are numbered, and headers and categories are reworded.",
}

# Bins per characteristic: 44 attributes of 14 characteristics, as in Falkowski and Clausen's table.
BINARY_SHAPE = {
    "age": 5, "income": 5, "employed": 4, "assets": 4, "liabilities": 4, "housing": 3, "job": 3, "account": 3,
    "term": 3, "purpose": 2, "guarantor": 2, "savings": 2, "arrears": 2, "telephone": 2,
}  # fmt: skip
BINARY_ABOUT = {
    "Synthetic": "Every row is generated. None is a real customer, and the names of the attributes are only labels.",
    "Shape": "That of Falkowski and Clausen's table: a number, 44 attributes of 14 characteristics, and a rating "
    "(1 good, 0 bad). Their bank's data is not public.",
    "Learn, Test": "200 rows each, 160 good and 40 bad. A hidden points card rates them, so both are separable.",
}


def table_sheet(name: str, rows: list[list[Any]], formats: dict[str, str] | None = None) -> Sheet:
    cells: dict[tuple[int, int], tuple[Any, Style]] = {}
    for c, (header, *values) in enumerate(zip(*rows, strict=True), 1):
        is_text = any(isinstance(value, str) for value in values)
        style = Style((formats or {}).get(header), align="left" if is_text else "right", indent=1)
        cells[1, c] = header, replace(HEADER, align=style.align, wrap=False, indent=1)
        cells |= {(r, c): (value, style) for r, value in enumerate(values, 2) if value is not None}
    widths = {
        c: fitting_width(map(str, column), 8, 40) + 1 for c, column in enumerate(zip(*rows, strict=True), 1)
    }
    return Sheet(
        name, cells, widths=widths, frozen=(1, 1), gridlines=True, landscape=True, print_header_row=1
    )


def about_sheet(title: str, facts: dict[str, str]) -> Sheet:
    page = Page.titled("About", [14, 90], title, "An example workbook of xlscore.")
    for label, text in facts.items():
        page.fact(label, text)
    return page.sheet()


def save(name: str, sheets: list[Sheet], **options: Any) -> None:
    path = HERE / name
    path.unlink(missing_ok=True)
    save_report(Report(sheets), None, path)
    write_result(path, lambda book: set_up(book, options), None, in_place=True)


def german_credit(arff: Path) -> None:
    lines = arff.read_text(encoding="utf-8").partition("@data")[2].split("\n")
    records = csv.reader((line for line in lines if line.strip() and not line.startswith("%")), quotechar="'")
    loans = [
        [int(value) if value.isdigit() else PLAIN_WORDS.get(value, value) for value in row] for row in records
    ]
    rng = np.random.default_rng(0)
    applicants = [[loans[rng.integers(len(loans))][column] for column in range(20)] for _ in range(8)]
    sheets = [
        table_sheet("Loans", [["loan", *GERMAN_COLUMNS], *([k, *row] for k, row in enumerate(loans, 1))]),
        table_sheet(
            "Applicants",
            [["loan", *GERMAN_COLUMNS[:-1]], *([k, *row] for k, row in enumerate(applicants, 1001))],
        ),
        about_sheet("German Credit", GERMAN_ABOUT),
    ]
    save("german_credit.xlsx", sheets, sheet="Loans", gain="0.1*duration/12*amount", loss="0.75*amount")


def loan_book() -> None:
    sheets = [table_sheet(name, rows, lender.FORMATS) for name, rows in lender.tables().items()]
    save("loan_book.xlsx", [*sheets, about_sheet("A synthetic loan book", lender.ABOUT)], **lender.SETUP)


def binary_table() -> None:
    rng = np.random.default_rng(0)
    sizes = list(BINARY_SHAPE.values())
    bins = np.column_stack([rng.choice(size, 2000, p=rng.dirichlet([6] * size)) for size in sizes])
    score = sum(rng.normal(size=size)[bins[:, j]] for j, size in enumerate(sizes))
    cutoff, gap = np.quantile(score, 0.2), 0.05 * score.std()
    good, bad = np.flatnonzero(score > cutoff + gap), np.flatnonzero(score < cutoff - gap)
    attributes = np.hstack([np.eye(size, dtype=int)[bins[:, j]] for j, size in enumerate(sizes)])
    header = [
        "number",
        *(f"{name}_{k + 1}" for name, size in BINARY_SHAPE.items() for k in range(size)),
        "rating",
    ]
    sheets = []
    for half, name in enumerate(("Learn", "Test")):
        rows = rng.permutation(np.concatenate([good[half::2][:160], bad[half::2][:40]]))
        body = [
            [200 * half + k, *attributes[row].tolist(), int(score[row] > cutoff)]
            for k, row in enumerate(rows, 1)
        ]
        sheets.append(table_sheet(name, [header, *body]))
    save(
        "binary_table.xlsx",
        [*sheets, about_sheet("A synthetic binary table", BINARY_ABOUT)],
        sheet="Learn",
        test="Test",
    )


if __name__ == "__main__":
    for arff in sys.argv[1:]:
        german_credit(Path(arff))
    loan_book()
    binary_table()
