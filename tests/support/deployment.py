"""Synthetic cards and applicants that are hard to score outside Python."""

import csv
import functools
import math
import unicodedata
from dataclasses import replace
from decimal import Decimal

import numpy as np

import xlscore
from tests.support.reference import reference
from xlscore.model.bins import Blank, Characteristic, Member, Values, ranges
from xlscore.model.scorecard import OddsCurve, Scorecard, Section


def number(name, edges, *others):
    return Characteristic(name, "number", (*ranges(edges), *others))


def category(name, *bins):
    return Characteristic(name, "category", tuple(Values((x,)) if isinstance(x, str) else x for x in bins))


def group(name, *columns):
    return Characteristic(name, "group", tuple(map(Member, columns)))


def make_card(*characteristics, bayes=False, **changes):
    """A card on which no two bins of a characteristic have the same points."""
    random = np.random.default_rng(0)
    sections = []
    for item in characteristics:
        size = len(item.bins) + 1
        points = tuple((random.permutation(size) * 7 - 3 * size).tolist())
        terms = tuple(random.normal(size=(3, size))[0].tolist()) if bayes else None
        sections.append(Section(item, points, (1,) * size, (1,) * size, terms=terms))
    curve = OddsCurve((-20.0, 0.0, 30.0), (-2.1, 0.3, 1.7))
    return replace(Scorecard(tuple(sections), 0.5, curve, "perceptron"), **changes)


def cycled(columns):
    """The columns at one length, the shorter ones repeated."""
    rows = max(map(len, columns.values()))
    return {name: [values[i % len(values)] for i in range(rows)] for name, values in columns.items()}


EDGES = [-1.5, 0.0, 1e-05, 0.1, 0.1 + 0.2, 0.7, 1.0, 2.0001, 2.0002, 25.0, 123456789.125, 1e16]
ON_EDGES = [
    x
    for edge in EDGES
    for x in (math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf))
    if x == 0 or abs(x) > 1e-99
]
AMOUNT = number("amount", EDGES, Values(("-999", "9.5")), Values(("unknown", "3+", "not known")), Blank())
CODE = category("code", "1", Values(("0", "2.5")), "3", "007", "-4", "x", Blank())
MARKS = [
    *("O'Neil", 'say "no"', "back\\slash", "ends\\", "[a]", "a]]b", "100%", "%s", "a_b", "A*", "a?", "=1+1"),
    *(
        "@x",
        "<0",
        "a&b",
        "1-5",
        "-- note",
        "/* note */",
        "*/",
        "a;b",
        "`tick`",
        "${x}",
        "$1",
        ":x",
        "two\nlines",
    ),
]
ACCENTED = ["École", "Straße", "Москва", "ΟΔΟΣ", "İzmir", "Crédit [é*?]", "東京", "Đà Nẵng"]
WORDS = category("word", "own", "for free", "None", "NA", "NaN", *MARKS, *ACCENTED, Blank())
NAMES = [
    "it's",
    'a "b"',
    "a]b[",
    "back\\",
    "100%",
    "a`b",
    "-- x",
    "/* x",
    "x */",
    "a.b",
    "select",
    "Größe",
    "年齢",
    "1st",
    "<a&b>",
    "a b",
    "a_b",
]
GROUP = group("home", "own", "rent", "free")
HOMES = [
    (1, 0, 0),
    (0, 1, 0),
    (0, 0, 1),
    (0, 0, 0),
    (1, 1, 0),
    (1, None, None),
    (None, None, None),
    (2, 0, 0),
    (1, 2, 0),
    (1, 1, -1),
]


def _spellings(word):
    forms = [word, word.lower(), word.upper(), word.title(), word.swapcase(), f" {word}\u00a0"]
    return forms + [unicodedata.normalize("NFD", form) for form in forms]


def _homes(convert):
    return {name: [convert(row[j]) for row in HOMES] for j, name in enumerate(GROUP.columns)}


def _case(card, columns, kind="text"):
    return card, cycled(columns), dict.fromkeys(columns, kind)


_BLANKS = [None, "", "  ", "NA", "n/a", "?", ".", "-", "NaN", "NULL", "#N/A", "#DIV/0!"]
_GRID = {"a": [i // 6 for i in range(36)], "b": [i % 6 for i in range(36)], "c": [0, 1, 2, 3, None]}
_SMALL = [number("a", [1, 2, 3, 4, 5]), number("b", [1, 2, 3, 4, 5]), category("c", "0", "1", "2", Blank())]

# Each is a card, its applicants' columns, and the columns' types.
CASES = {
    "doubles on and beside edges": _case(
        make_card(AMOUNT), {"amount": [*ON_EDGES, -999.0, 9.5, -0.0, 1e300, 1e-300, None, math.nan]}, "double"
    ),
    "integers": _case(make_card(AMOUNT), {"amount": [-999, -2, 0, 1, 24, 25, 10**16, None]}, "integer"),
    "decimals": _case(
        make_card(AMOUNT),
        {"amount": [*map(Decimal, ["-999", "9.5", "0.1", "0.7", "0.6999", "2.0001", "2.0002"]), None]},
        "decimal",
    ),
    "booleans": _case(
        make_card(AMOUNT, CODE), {"amount": [True, False, None], "code": [False, None, True]}, "boolean"
    ),
    "numbers as text": _case(
        make_card(AMOUNT),
        {
            "amount": [
                *map(repr, ON_EDGES),
                " 25 ",
                "+25",
                "25.",
                ".7",
                "2.5E1",
                "025",
                "-999.0",
                "TRUE",
                "false",
            ]
        },
    ),
    "words among numbers": _case(
        make_card(AMOUNT),
        {
            "amount": [
                *_BLANKS,
                "Unknown ",
                "3+",
                "NOT  known",
                "tbc",
                "4+",
                "1-5",
                "1e",
                "0x10",
                "1_0",
                "5d",
                "inf",
                "3",
            ]
        },
    ),
    "blanks that training never saw": _case(
        make_card(number("amount", [1.0])), {"amount": [*_BLANKS, "0", "1"]}
    ),
    "a number with one bin": _case(make_card(number("amount", [], Blank())), {"amount": ["1", None, "x"]}),
    "codes as text": _case(
        make_card(CODE),
        {
            "code": [
                "1",
                "TRUE",
                "false",
                "3",
                "3.0",
                " 3",
                "03",
                "+3",
                "3.",
                "3e0",
                "007",
                "7",
                "2.50",
                "-4",
                "X",
                "8",
                "",
                None,
            ]
        },
    ),
    "codes as integers": _case(make_card(CODE), {"code": [1, 0, 3, 7, -4, None]}, "integer"),
    "codes as doubles": _case(make_card(CODE), {"code": [1.0, 0.0, 2.5, 3.0, 7.0, None]}, "double"),
    "codes as decimals": _case(
        make_card(CODE), {"code": [Decimal(3), Decimal("2.5"), Decimal(7)]}, "decimal"
    ),
    "NaN among codes": _case(make_card(CODE), {"code": [1.0, math.nan]}, "double"),
    "spaces and case": _case(
        make_card(WORDS),
        {
            "word": [
                *_BLANKS,
                *_spellings("own"),
                "\town\r\n",
                "FOR   free",
                "for\u00a0free",
                "forfree",
                "none",
                "new",
            ]
        },
    ),
    "marks in categories": _case(
        make_card(WORDS), {"word": [*MARKS, "ONeil", "a", "ab", "axb", "1000", "backslash", "two lines"]}
    ),
    "accents": _case(
        make_card(WORDS), {"word": [x for word in ACCENTED for x in _spellings(word)] + ["Ecole", "Crédit é"]}
    ),
    "marks in names": _case(
        make_card(*(category(name, "a", "b") for name in NAMES)),
        {name: ["a", "b", "a", "b"][: 2 + j % 3] + ["c"] * (j == 0) for j, name in enumerate(NAMES)},
    ),
    "a group of integers": _case(make_card(GROUP), _homes(lambda x: x), "integer"),
    "a group of booleans": _case(
        make_card(GROUP), _homes(lambda x: None if x is None else x == 1), "boolean"
    ),
    "a group as text": _case(
        make_card(GROUP), _homes(lambda x: {None: " ", 2: "two", 1: "1.0", 0: "FALSE"}.get(x, str(x)))
    ),
    "scores on the cut-off": _case(make_card(*_SMALL, cutoff=2.0), _GRID, "integer"),
    "a referral band": _case(make_card(*_SMALL, cutoff=-5.0, refer_band=14), _GRID, "integer"),
    "a Bayes card": _case(make_card(*_SMALL, bayes=True), _GRID, "integer"),
}


def as_cells(columns):
    """The columns as Python is given them, with an identifier so that no row is empty."""
    rows = range(len(next(iter(columns.values()))))
    cells = {name: [float(x) if isinstance(x, Decimal) else x for x in xs] for name, xs in columns.items()}
    return {"row id": list(rows), **cells}


def wide_case(count):
    """A card of many numbers and categories, and one group of many columns."""
    random = np.random.default_rng(1)
    members = [f"member {j}" for j in range(60)]
    items = [
        number(f"x{j}", [1, 2], Blank()) if j % 2 else category(f"x{j}", "0", "1", "2", Blank())
        for j in range(count)
    ]
    columns = {item.name: random.choice([0, 1, 2, None], 8).tolist() for item in items}
    columns["x0"][0] = 9
    columns |= {name: [int(j == 8 * row) for row in range(8)] for j, name in enumerate(members)}
    return _case(make_card(*items, group("members", *members), bayes=True), columns, "integer")


FITTED = {
    "german.csv": {"method": "perceptron", "label": "class", "bad": "2", "cost": "cost"},
    "hmeq.csv": {"method": "bayes", "label": "BAD", "bad": "1", "gain": "0.15*LOAN", "loss": "0.75*LOAN"},
    "lending_club.csv": {"method": "bayes", "label": "loan_status", "bad": "Charged Off", "cost": "cost"},
}


@functools.cache
def fitted_case(file):
    """A card fitted on some rows of a public data set, and other rows as the text that its file holds."""
    path = reference(f"data/{file}")
    with path.open(encoding="utf-8", newline="") as lines:
        header, *rows = csv.reader(lines)
    rows = [rows[i] for i in np.random.default_rng(2).permutation(len(rows))]
    card = xlscore.fit([header, *rows[:600]], **FITTED[file], grades=5)
    return _case(
        replace(card, refer_band=5),
        dict(zip(header, map(list, zip(*rows[600:850], strict=True)), strict=True)),
    )
