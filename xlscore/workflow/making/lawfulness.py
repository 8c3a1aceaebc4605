"""Where what somebody wrote, a rule or a card from elsewhere, does what a learned card would not be allowed."""

from collections.abc import Iterator

import numpy as np

from xlscore.errors import Note
from xlscore.model.bins import Characteristic, Values
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import Section
from xlscore.options import Options
from xlscore.sample.candidates import age
from xlscore.sample.candidates.eligibility import UNCLEAR_AGE, find_protected, why_protected
from xlscore.sample.candidates.protected import AGE
from xlscore.sample.language.derived import raw_columns
from xlscore.sample.language.expression import names
from xlscore.table.sources.memory import MemoryBook
from xlscore.table.table import Table


def unlawful_points(card: Scorecard, options: Options) -> Iterator[Note]:
    """The card is its author's and stays as it is, so these are warnings."""
    for section in (section.within for section in card.sections if section.characteristic.kind != "group"):
        item = section.characteristic
        answers = _answers(item)
        kind = find_protected(answers.columns, (), options, {}).get(answers.columns[0].name)
        if kind == AGE and _slights_the_elderly(section, answers):
            cause = (
                "gives fewer points at 62 or over than at a younger age, which the US Regulation B forbids"
            )
        elif kind and kind != AGE and np.ptp(section.risk_points[:-1]):
            cause = f"gets points, though it is {why_protected(kind)}"
        else:
            continue
        yield Note(f'"{item.name}" {cause}. Check that the card is lawful where you lend.', level="warning")


def unlawful_rules(card: Scorecard, table: Table, options: Options) -> Iterator[Note]:
    """A rule on age is usual, since minors cannot borrow."""
    for rule in card.policy.rules:
        columns = [table.column(name) for name in raw_columns(names(rule.tree), card.derivations)]
        for name, kind in find_protected(columns, (), options, {}).items():
            if kind not in (AGE, UNCLEAR_AGE):
                cause = f'the rule "{rule}" reads "{name}", which is {why_protected(kind)}'
                yield Note(f"{cause}. Check that it is lawful where you lend.", level="warning")


def _answers(item: Characteristic) -> Table:
    """A table with each category, or with each edge and a number just below it."""
    values: list[object] = [value for bin in item.bins if isinstance(bin, Values) for value in bin.values]
    if item.kind == "number":
        values = [*item.edges, *(edge - 0.01 for edge in item.edges)]
    return MemoryBook({item.name: values or [0]}, "card").table("card")


def _slights_the_elderly(section: Section, answers: Table) -> bool:
    item, column = section.characteristic, answers.columns[0]
    points = np.array(section.risk_points, dtype=np.float64)
    if item.kind == "category":
        seniors = age.seniors_among_categories(column)
        old = [code for key, code in item.keys.items() if key in seniors.levels]
        young = [code for key, code in item.keys.items() if key not in seniors.levels - seniors.mixed]
        return bool(points[old].min(initial=np.inf) < points[young].max(initial=-np.inf))
    by_range, found = points[: len(item.edges) + 1], age.seniors_among_numbers(column)
    if found is None or found.edge is None:
        return bool(found and (np.diff(by_range) > 0).any())
    below = by_range[: np.searchsorted(item.edges, found.edge, "left") + 1]
    above = by_range[np.searchsorted(item.edges, found.edge, "right") :]
    return bool(above.min() < below.max() if found.are_above else below.min() < above.max())
