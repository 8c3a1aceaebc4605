"""The Calculator sheet: a form for one applicant, scored by the formulas that the Scores sheet has."""

import math
from dataclasses import replace

import numpy as np

from xlscore.model.base import Scored
from xlscore.model.bins import Blank, Characteristic, Range
from xlscore.model.compiler import Cells
from xlscore.model.section import Section
from xlscore.report.card import grid
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.card.score_formulas import Addresses, ScoreFormulas
from xlscore.report.card.scored_columns import result_format, result_header, scored_columns
from xlscore.report.layout import page as look
from xlscore.report.layout.page import Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, BulkColumn, DropDown, Formula, Sheet, Value
from xlscore.table.table import Column, Table

_ANSWER, _BIN, _POINTS, _WORKING, _MEMBERS, _CHOICES = 2, 3, 4, 6, 7, 8
_ORDER = ("decision", "score", "risk_score", "pd", "grade", "expected_profit")
_RULED = replace(look.TEXT, line_above=look.RULE)
_ABOUT = (
    "Choose or type an answer in each yellow cell, and leave it empty for a blank. The results follow the answers "
    "and the Scorecard sheet, with no add-in. An answer that the card does not know is referred."
)


def calculator_sheet(name: str, on: CardOnSheet, table: Table) -> Sheet:
    """It opens with each characteristic's commonest answer; a rule's own columns start as the table's first row."""
    card = on.card
    ruled = [table.column(column) for column in card.columns[len(card.score_columns) :]]
    choices = [_choices(item) for item in card.characteristics] + [_rule_choices(column) for column in ruled]
    answers = [_usual(section) for section in card.sections] + [_first(column) for column in ruled]
    names = [*(section.name for section in card.sections), *(column.name for column in ruled)]
    dates = [item.is_date for item in card.characteristics] + [column.kind == "date" for column in ruled]
    applicant = _applicant(card.characteristics, names, answers)
    scored = card.apply(applicant)
    results = scored_columns(scored)
    keys = [*(key for key in _ORDER if key in results), *(key for key in results if key not in _ORDER)]

    widths = [fitting_width(names, 22, 44), fitting_width(map(str, answers), 26, 40), 32, 10, 3, 0, 0, 0]
    page = Page.titled(name, widths, "Calculator", _ABOUT, span=_POINTS)
    page.heading("Result")
    result_rows = {key: row for row, key in enumerate(keys, page.row)}
    page.row += len(keys)
    page.heading("Applicant")
    page.header([("Characteristic", None), ("Answer", None), ("Bin", None), ("Points", look.POINTS)])
    top = page.row
    sources = {name: _cell(row, _ANSWER) for row, name in enumerate(names, top)}
    sources |= _members(page, card.characteristics, applicant, sources)
    at = Addresses(
        lambda column: sources[column.name],
        lambda key: _cell(result_rows[key], _ANSWER),
        lambda section: _cell(top + section, _POINTS),
        lambda index: _cell(index + 1, _WORKING),
    )
    formulas = ScoreFormulas(on, applicant, at)
    drop_downs, listed = [], 0
    for row, (label, answer, own, is_date) in enumerate(
        zip(names, answers, choices, dates, strict=True), top
    ):
        style = replace(
            cell_style(None, _RULED), fill=look.EDITABLE, number_format=_answer_format(is_date, own)
        )
        page.put(row, 1, label, cell_style(None, _RULED))
        page.put(row, _ANSWER, answer, style)
        _put_bin(page, row, row - top, formulas, scored)
        for place, choice in enumerate(own, listed + 1):
            page.put(place, _CHOICES, choice, style)
        if own:
            drop_downs.append(
                DropDown(
                    Area(row, _ANSWER, row, _ANSWER), Area(listed + 1, _CHOICES, listed + len(own), _CHOICES)
                )
            )
        listed += len(own)
    for key, row in result_rows.items():
        base = replace(_RULED, bold=key in _ORDER[:2], fill=look.PALE if key in _ORDER[:2] else None)
        page.put(row, 1, result_header(key), cell_style(None, base))
        style = replace(cell_style(None, base), number_format=result_format(key, scored))
        for column in range(_ANSWER, _POINTS + 1):
            page.put(
                row,
                column,
                _content(results[key], formulas.results[key]) if column == _ANSWER else None,
                style,
            )
        page.merged.append(Area(row, _ANSWER, row, _POINTS))
    for row, (_, working) in enumerate(formulas.working, 1):
        page.put(row, _WORKING, _content(working, working.formula))
    page.row = top + len(names)
    return page.sheet(drop_downs=drop_downs)


def _put_bin(page: Page, row: int, index: int, formulas: ScoreFormulas, scored: Scored) -> None:
    on, label, points = formulas.on, "(read by a rule)", None
    content: Value | Formula = label
    if index < len(on.card.sections):
        assert scored.points is not None
        found = on.rows_of(section=index)[
            on.card.characteristics[index].answers.codes(formulas.arrays.table)[0]
        ]
        shown = on.sheet.cells[found, on.columns[grid.BIN]][0]
        content = Formula(
            "=" + on.looked_up(Cells("label", index), formulas.answers[index]).format(), str(shown)
        )
        points = Formula(formulas.points[index].format(), float(scored.points[0, index]))
    page.put(row, _BIN, content, cell_style(None, replace(_RULED, colour=look.INK_GREY)))
    page.put(row, _POINTS, points, cell_style(result_format("score", scored), _RULED))


def _members(
    page: Page, items: tuple[Characteristic, ...], applicant: Table, cells: dict[str, str]
) -> dict[str, str]:
    """A 0/1 cell for each column of a group, from the one answer. Any other answer breaks the group."""
    members: dict[str, str] = {}
    for item in (item for item in items if item.kind == "group"):
        rows = range(len(members) + 1, len(members) + len(item.columns) + 1)
        for row, column in zip(rows, item.columns, strict=True):
            chosen = f"EXACT({cells[item.name]},{_cell(row, _CHOICES + 1)})"
            listed = Area(rows[0], _CHOICES + 1, rows[-1], _CHOICES + 1)
            is_known = f"SUMPRODUCT(--EXACT({cells[item.name]},{listed}))>0"
            is_none = f'{cells[item.name]}="{item.labels[-1]}"' if item.has_rest else "FALSE"
            formula = f"=IF({chosen},1,IF(OR({is_known},{is_none}),0,2))"
            page.put(row, _MEMBERS, Formula(formula, applicant.column(column).value(0)))
            page.put(row, _CHOICES + 1, column)
            members[column] = _cell(row, _MEMBERS)
    page.widths[_CHOICES + 1] = 0
    return members


def _choices(item: Characteristic) -> list[Value]:
    """For each answer but the blank, a value that gives it."""
    return [_example(item, code) for code, bin in enumerate(item.answers.bins) if bin != Blank()]


def _usual(section: Section) -> Value:
    item = section.characteristic
    code = max(section.stated or [0], key=lambda code: section.row_counts[code])
    return _example(item, int(np.searchsorted(item.answer_bins, code)))


def _example(item: Characteristic, answer: int) -> Value:
    bin = item.answers.bins[answer]
    if isinstance(bin, Range):
        if math.isfinite(bin.lower):
            return bin.lower
        below = bin.upper - (1 if item.is_whole or abs(bin.upper) > 2 else abs(bin.upper) / 2 or 0.1)
        return below if math.isfinite(below) else max(0.0, item.known.lower)
    return None if bin == Blank() else bin.label if item.kind == "group" else grid.value_cell(bin.label)


def _rule_choices(column: Column) -> list[Value]:
    return (
        [grid.value_cell(label) for label in column.categories.labels[:100]] if column.kind == "text" else []
    )


def _first(column: Column) -> Value:
    if column.kind == "text":
        return (
            None
            if column.is_blank[0]
            else grid.value_cell(column.categories.labels[column.categories.codes[0]])
        )
    return None if np.isnan(column.numbers[0]) else float(column.numbers[0])


def _applicant(items: tuple[Characteristic, ...], names: list[str], answers: list[Value]) -> Table:
    cells = dict(zip(names, answers, strict=True))
    for item in (item for item in items if item.kind == "group"):
        chosen = cells.pop(item.name)
        cells |= {column: float(column == chosen) for column in item.columns}
    columns = [
        Column(name, position, "text", np.array([np.nan]), np.array([0]), (value,))
        if isinstance(value, str)
        else Column(name, position, "number", np.array([value], dtype=np.float64), np.array([-1]))
        for position, (name, value) in enumerate(cells.items(), 1)
    ]
    return Table("Calculator", tuple(columns), np.array([2]))


def _answer_format(is_date: bool, choices: list[Value]) -> str | None:
    """Among words the cell is text, or Excel would make a date of the choice 5-9."""
    return "yyyy-mm-dd" if is_date else "@" if choices and all(isinstance(x, str) for x in choices) else None


def _content(column: BulkColumn, formula: str | None) -> Value | Formula:
    value: Value = ""
    if column.text_codes is not None and column.text_codes[0] >= 0:
        value = column.texts[column.text_codes[0]]
    elif column.numbers is not None and not np.isnan(column.numbers[0]):
        value = float(column.numbers[0])
    return Formula(formula.format(), value) if formula else value


def _cell(row: int, column: int) -> str:
    return str(Area(row, column, row, column))
