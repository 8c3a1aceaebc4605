"""Synthetic tables of loans, and ways to look into a result."""

import csv

import numpy as np
import openpyxl

from xlscore.options import resolve
from xlscore.sample.reading import read_sample
from xlscore.table.sources.opening import open_book

AWKWARD = [
    "=1+1",
    "@x",
    "A*",
    "Ab",
    "<0",
    "O'Neil",
    "1-5",
    "007",
    "7",
    "?",
    "~",
    'say "hi"',
    "Ärzte",
    "{x}",
    "a|b",
    "NA",
]


def loans(rows=400, seed=0):
    """Columns of a table with a real signal, costs, and a few blanks."""
    rng = np.random.default_rng(seed)
    income = np.round(rng.lognormal(8, 0.5, rows))
    years = rng.integers(0, 30, rows)
    housing = rng.choice(["own", "rent", "free"], rows, p=[0.5, 0.4, 0.1])
    log_odds = 0.2 + 2 * (np.log(income) - 8) + 0.08 * years - 1.2 * (housing == "rent")
    is_good = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    return {
        "id": list(range(1, rows + 1)),
        "income": [None if k % 17 == 5 else value for k, value in enumerate(income.tolist())],
        "years": years.tolist(),
        "housing": housing.tolist(),
        "amount": (100 * rng.integers(5, 100, rows)).tolist(),
        "class": np.where(is_good, "good", "bad").tolist(),
    }


def awkward_loans(rows=320):
    """Every kind of cell and of characteristic, each with a bearing on the outcome."""
    rng = np.random.default_rng(1)
    columns = loans(rows)
    is_good = np.array(columns.pop("class")) == "good"
    word = (rng.integers(0, 10, rows) + 6 * is_good).tolist()
    band = np.where(rng.random(rows) < 0.5, is_good * 2, rng.integers(0, 3, rows))
    columns["kind {of} 'job'"] = [None if k % 23 == 0 else AWKWARD[w] for k, w in enumerate(word)]
    columns["debts"] = [
        ["unknown", -999, "n/a", 0.3][k % 4] if k % 5 == 0 else round(v, 1)
        for k, v in enumerate(rng.random(rows) + 0.3 * ~is_good)
    ]
    columns["phone"] = (rng.random(rows) < 0.3 + 0.4 * is_good).tolist()
    columns |= {
        f"band_{name}": (band == k).astype(int).tolist() for k, name in enumerate(["low", "mid", "high"])
    }
    return columns | {"class": np.where(is_good, "good", "bad").tolist()}


def as_rows(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def table_of(data):
    book = open_book(data)
    return book.table(book.sheet_names()[0])


def reading_of(data, **options):
    return read_sample(table_of(data), resolve(options))


def save_csv(path, columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(as_rows(columns))
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def save_workbook(path, **sheets):
    """Each sheet from columns or rows. Text stays text, but for error values."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for row in as_rows(content) if isinstance(content, dict) else content:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path


def named_cells(book, name):
    """The cells of a workbook name, as rows."""
    ((sheet, address),) = book.defined_names[name].destinations
    cells = book[sheet.replace("''", "'")][address]
    return cells if isinstance(cells, tuple) else ((cells,),)


def scores_in(path):
    """The Scores sheet's stored values, by header."""
    book = openpyxl.load_workbook(path, data_only=True)
    cells = named_cells(book, "xlscore_scores")
    sheet, top, bottom = cells[0][0].parent, cells[0][0].row, cells[-1][0].row
    return {
        column[0]: list(column[1:])
        for column in sheet.iter_cols(min_row=top - 1, max_row=bottom, values_only=True)
    }


def card_cell(book, header, **where):
    """The cell under a header of the card, in the first row that has the given values."""
    headers, *rows = named_cells(book, "xlscore_card")
    index = {cell.value: k for k, cell in enumerate(headers)}
    return next(row[index[header]] for row in rows if all(row[index[k]].value == v for k, v in where.items()))


def setup_cell(book, label, header=None):
    """The Setup sheet's value of an option, or a column's cell under a header."""
    rows = list(book["Setup"].iter_rows())
    if header is None:
        return next(row[1] for row in rows if row[0].value == label)
    top = next(k for k, row in enumerate(rows) if row[0].value == "Column")
    column = [cell.value for cell in rows[top]].index(header)
    return next(row[column] for row in rows[top + 1 :] if row[0].value == label)


def text_of(path, sheet):
    cells = openpyxl.load_workbook(path, data_only=True)[sheet].iter_rows(values_only=True)
    return "\n".join(" | ".join(str(cell) for cell in row if cell is not None) for row in cells)
