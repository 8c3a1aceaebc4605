"""Synthetic loans of several products, and random cards that are split by segment."""

import random
from dataclasses import replace

import numpy as np

from tests.support.deployment import category
from tests.support.random_cards import random_case
from xlscore.model.bins import Values
from xlscore.model.scorecard import Section
from xlscore.sample.segment import Segment


def product_loans(rows=4000, seed=0, shift=0.0):
    """Synthetic. A long term is safe for cars and risky for cash, and only cars have an age. Boats and vans are few.

    The branch means nothing. ``shift`` is added to the log-odds that a cash loan turns bad.
    """
    draw = np.random.default_rng(seed)
    product = draw.choice(["Car", "Cash", "Boat", "Van"], rows, p=[0.5, 0.48, 0.01, 0.01])
    is_car, is_cash = product == "Car", product == "Cash"
    income, term, wear = draw.normal(size=(3, rows))
    home = draw.choice(["own", "rent", "parents"], rows)
    log_odds = (
        -2
        - 0.8 * income
        + 0.7 * (home == "rent")
        + is_car * (0.7 * wear - term)
        + is_cash * (0.5 + shift + term)
    )
    return {
        "Product": product.tolist(),
        "Branch": draw.choice(["North", "South"], rows).tolist(),
        "Income": (3000 * np.exp(0.3 * income)).round(-1).tolist(),
        "Term": (48 + 10 * term).round().clip(6).tolist(),
        "Mileage": [
            round(90_000 + 20_000 * x, -2) if has else None for x, has in zip(wear, is_car, strict=True)
        ],
        "Home": home.tolist(),
        "Amount": draw.integers(10, 200, rows).astype(float).tolist(),
        "Status": np.where(draw.random(rows) < 1 / (1 + np.exp(-log_odds)), "bad", "good").tolist(),
    }


def random_segmented_case(seed, rows=60):
    """A `random_case` whose characteristics go to three segments, each with other points. A fourth has none."""
    card, columns, types = random_case(seed, rows)
    draw = random.Random(seed)
    segments = [
        Segment("line", ("Car",)),
        Segment("line", ("7", "it's [new]"), with_blank=True),
        Segment("line", ("Boat", "Van"), is_thin=True),
    ]
    by = category("line", "Car", Values(("7", "it's [new]"), with_blank=True), "Boat", "Van", "Staff")
    sections = [Section(by, (3, -2, 0, 5, 9, 2), (9, 7, 5, 3, 1, 0), (2, 2, 1, 1, 1, 0))]
    for segment in segments:
        for section in draw.sample(card.sections, len(card.sections) - 1):
            points = tuple(x + draw.randrange(-3, 4) for x in section.points)
            sections.append(replace(section, points=points, terms=None).only_for(segment, 50, 9, 59))
    lines = ["Car", "car ", "7", "7.0", "it's [new]", None, "Boat", "Van", "Staff", "Plane"]
    columns = columns | {"line": [draw.choice(lines) for _ in range(rows)]}
    return replace(card, sections=tuple(sections)), columns, types | {"line": "text"}
