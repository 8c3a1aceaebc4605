"""The Calculator sheet: a form for one applicant, scored by the formulas that the Scores sheet has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xlscore.model.base import Scored
from xlscore.model.bins import Blank, Characteristic, Outside, Range
from xlscore.model.compiler import Cells
from xlscore.model.scorecard import Scorecard
from xlscore.report.card import grid
from xlscore.report.card.placed import CardOnSheet
from xlscore.report.card.score_formulas import Addresses, ScoreFormulas
from xlscore.report.card.scored_columns import result_format, result_header, scored_columns
from xlscore.report.layout import page as look
from xlscore.report.layout.page import Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, BulkColumn, DropDown, Formula, Sheet, Style, Value
from xlscore.table.table import Column, Table
from xlscore.table.text import fold

_ANSWER, _BIN, _POINTS, _WORKING, _MEMBERS, _CHOICES, _BY_SEGMENT = 2, 3, 4, 6, 7, 8, 10
_ROWS_LOOKED_AT = 1_000
_ORDER = ("decision", "score", "risk_score", "pd", "grade", "expected_profit")
_RULED = replace(look.TEXT, line_above=look.RULE)
_ABOUT = (
    "Choose or type an answer in each yellow cell, and leave it empty for a blank. The results follow the answers "
    "and the Scorecard sheet, with no add-in. An answer that the card does not know is referred. To score "
    "rows on any sheet in Excel 365 or 2024, enter =CARDSCORE(applicants, headers)."
)


@dataclass(frozen=True)
class _Question:
    """A row of the form."""

    name: str
    answer: Value = None
    choices: Sequence[Value] = ()
    is_date: bool = False
    is_derived: bool = False
    """Whether the form works the answer out."""
    use: str = ""
    """What it is for, where it gets no points."""
    sections: tuple[int, ...] = ()
    """Those that give it points: on a segmented card, one for each segment that asks it."""


def calculator_sheet(name: str, on: CardOnSheet, table: Table, of_table: Scored) -> Sheet:
    """It opens with the answers of a typical row of the table, whose results are ``of_table``."""
    card = on.card.for_columns(table.find)
    questions = _questions(card, table, _typical_row(card, table, of_table))
    applicant = _applicant(
        card.characteristics, [question for question in questions if not question.is_derived]
    )
    scored = card.apply(applicant)
    results = scored_columns(scored)
    keys = [*(key for key in _ORDER if key in results), *(key for key in results if key not in _ORDER)]

    names = fitting_width((question.name for question in questions), 22, 44)
    answers = fitting_width((str(question.answer) for question in questions), 26, 40)
    page = Page.titled(name, [names, answers, 32, 10, 3, 0, 0, 0], "Calculator", _ABOUT, span=_POINTS)
    page.heading("Result")
    result_rows = {key: row for row, key in enumerate(keys, page.row)}
    page.row += len(keys)
    page.heading("Applicant")
    page.header([("Characteristic", None), ("Answer", None), ("Bin", None), ("Points", look.POINTS)])
    top = page.row
    sources = {question.name: _cell(row, _ANSWER) for row, question in enumerate(questions, top)}
    sources |= _members(page, card.characteristics, applicant, sources)
    points = _points_cells(page, top, card, questions)
    at = Addresses(
        lambda column: sources[column.name],
        lambda key: _cell(result_rows[key], _ANSWER),
        lambda section: points[section],
        lambda index: _cell(index + 1, _WORKING),
    )
    formulas = ScoreFormulas(on, applicant, at)
    for index, question in enumerate(questions):
        _put_answer(page, top + index, question, formulas)
        _put_bin(page, top + index, question, formulas, scored)
    for key, row in result_rows.items():
        _put_result(page, row, key, _content(results[key], formulas.results[key]), scored)
    for row, (_, working) in enumerate(formulas.working, 1):
        page.put(row, _WORKING, _content(working, working.formula))
    page.row = top + len(questions)
    return page.sheet(drop_downs=_drop_downs(page, top, questions))


def _questions(card: Scorecard, table: Table, row: int) -> list[_Question]:
    """The characteristics, then the other columns that the card reads, then its other derived columns."""
    derived = {fold(derivation.name) for derivation in card.derivations}
    head, typical = table.take(np.arange(min(len(table), _ROWS_LOOKED_AT))), table.take(np.array([row]))
    by_name: dict[str, list[int]] = {}
    for j, item in enumerate(card.characteristics):
        by_name.setdefault(item.name, []).append(j)
    questions = [
        _Question(name, is_derived=True, sections=tuple(own))
        if fold(name) in derived
        else _scored_question(card, own, head, typical)
        for name, own in by_name.items()
    ]
    binned = {fold(name) for item in card.characteristics for name in item.columns}
    others = [table.column(x) for x in (*card.columns, *card.optional_columns) if fold(x) not in binned]
    for column in others:
        answer, choices = _value(column, row), _other_choices(column)
        questions.append(
            _Question(column.name, answer, choices, column.kind == "date", use=_use(card, column.name))
        )
    unbinned = (x.name for x in card.derivations if fold(x.name) not in binned)
    return questions + [_Question(name, is_derived=True, use=_use(card, name)) for name in unbinned]


def _scored_question(card: Scorecard, sections: list[int], head: Table, own: Table) -> _Question:
    """It opens with the answer of the row ``own``, or else with the commonest. Its choices come from ``head``."""
    within = [card.sections[j].within for j in sections]
    largest = max(within, key=lambda section: sum(section.row_counts))
    item = largest.characteristic
    choices = list(dict.fromkeys(choice for x in within for choice in _choices(x.characteristic, head)))
    if len(within) > 1 and all(isinstance(choice, int | float) for choice in choices):
        choices.sort(key=lambda choice: choice or 0)
    answer = int(item.answers.codes(own)[0])
    if answer == item.answers.unseen or item.answer_bins[answer] in largest.referred:
        commonest = max(largest.stated or [0], key=lambda code: largest.row_counts[code])
        own, answer = head, int(np.searchsorted(item.answer_bins, commonest))
    return _Question(
        largest.name, _example(item, answer, own), choices, item.is_date, sections=tuple(sections)
    )


def _points_cells(page: Page, top: int, card: Scorecard, questions: list[_Question]) -> dict[int, str]:
    """The cell of each section's points. Those of a segment's section are hidden, and the form shows their sum."""
    cells = {}
    for row, question in enumerate(questions, top):
        for j in question.sections:
            cells[j] = _cell(j + 1, _BY_SEGMENT) if card.characteristics[j].segment else _cell(row, _POINTS)
    if card.segments:
        page.widths[_BY_SEGMENT] = 0
    return cells


def _typical_row(card: Scorecard, table: Table, scored: Scored) -> int:
    """Among the first rows: one that is not flagged or referred, is accepted, has few blanks and a middling score."""
    first = slice(_ROWS_LOOKED_AT)
    score, decision = scored.score[first], np.array(scored.decision.texts)[scored.decision.codes[first]]
    blanks = np.sum(
        [table.column(x).is_blank[first] for x in (*card.columns, *card.optional_columns)], axis=0
    )
    is_in_doubt = (scored.flags.codes[first] >= 0) | (decision == "refer")
    return int(np.lexsort((np.abs(score - np.median(score)), blanks, decision != "accept", is_in_doubt))[0])


def _use(card: Scorecard, column: str) -> str:
    uses = {
        "(read by a rule)": card.policy.columns,
        "(for a derived column)": [name for derivation in card.derivations for name in derivation.reads],
        "(for the expected profit)": card.policy.amount_columns,
    }
    return next(
        (use for use, names in uses.items() if fold(column) in map(fold, names)), "(what the card is for)"
    )


def _answer_style(question: _Question) -> Style:
    number_format = _answer_format(question.is_date, question.choices)
    fill = None if question.is_derived else look.EDITABLE
    return replace(cell_style(None, _RULED), fill=fill, number_format=number_format)


def _put_answer(page: Page, row: int, question: _Question, formulas: ScoreFormulas) -> None:
    answer: Value | Formula = question.answer
    if question.is_derived:
        value = formulas.arrays.table.column(question.name).value(0)
        answer = Formula(f"={formulas.derived[fold(question.name)]}", "" if value is None else value)
    page.put(row, 1, question.name, cell_style(None, _RULED))
    page.put(row, _ANSWER, answer, _answer_style(question))


def _label(sections: Sequence[int], formulas: ScoreFormulas) -> Formula:
    """Of the answer's bin, in the one of these sections that applies."""
    on = formulas.on
    formula, shown = f'"{Outside.label}"', Outside.label
    for j in sections:
        answers, cell = on.card.characteristics[j].answers, formulas.answers[j]
        answer, label = answers.codes(formulas.arrays.table)[0], on.looked_up(Cells("label", j), cell)
        formula = f"IF({cell}={answers.unseen - 1},{formula},{label})" if answers.segment else label
        if on.rows[(row := on.rows_of(section=j)[answer])].type != "outside":
            shown = str(on.sheet.cells[row, on.columns[grid.BIN]][0])
    # A bin's later rows begin with "or", which makes no sense without the rows above them.
    alone = f'MID(SUBSTITUTE("|"&{formula.format()},"|{grid.SAME_BIN}","|",1),2,999)'
    return Formula("=" + alone, shown.removeprefix(grid.SAME_BIN))


def _put_bin(page: Page, row: int, question: _Question, formulas: ScoreFormulas, scored: Scored) -> None:
    assert scored.points is not None
    label: Value | Formula = _label(question.sections, formulas) if question.sections else question.use
    points = None
    for j in question.sections:
        points = Formula(formulas.points[j].format(), float(scored.points[0, j]))
        if formulas.on.card.characteristics[j].segment:
            page.put(j + 1, _BY_SEGMENT, points)
            cells = "+".join(map(formulas.at.points, question.sections))
            points = Formula(f"={cells}", float(scored.points[0, list(question.sections)].sum()))
    page.put(row, _BIN, label, cell_style(None, replace(_RULED, colour=look.INK_GREY)))
    page.put(row, _POINTS, points, cell_style(result_format("score", scored), _RULED))


def _put_result(page: Page, row: int, key: str, content: Value | Formula, scored: Scored) -> None:
    base = replace(_RULED, bold=True, fill=look.PALE) if key in _ORDER[:2] else _RULED
    style = replace(cell_style(None, base), number_format=result_format(key, scored))
    page.put(row, 1, result_header(key), cell_style(None, base))
    for column in range(_ANSWER, _POINTS + 1):
        page.put(row, column, content if column == _ANSWER else None, style)
    page.merged.append(Area(row, _ANSWER, row, _POINTS))


def _drop_downs(page: Page, top: int, questions: list[_Question]) -> list[DropDown]:
    """Their choices lie one below the other in a hidden column."""
    drop_downs, listed = [], 0
    for row, question in enumerate(questions, top):
        for place, choice in enumerate(question.choices, listed + 1):
            page.put(place, _CHOICES, choice, _answer_style(question))
        if question.choices:
            choices = Area(listed + 1, _CHOICES, listed + len(question.choices), _CHOICES)
            drop_downs.append(DropDown(Area(row, _ANSWER, row, _ANSWER), choices))
        listed += len(question.choices)
    return drop_downs


def _groups(items: Sequence[Characteristic]) -> list[Characteristic]:
    """Each once, however many segments have it."""
    return list({item.name: item.within for item in items if item.kind == "group"}.values())


def _members(
    page: Page, items: tuple[Characteristic, ...], applicant: Table, cells: dict[str, str]
) -> dict[str, str]:
    """A 0/1 cell for each column of a group, from the one answer. Any other answer breaks the group."""
    members: dict[str, str] = {}
    for item in _groups(items):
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


def _choices(item: Characteristic, table: Table) -> list[Value]:
    """For each answer but the blank, a value that gives it."""
    return [_example(item, code, table) for code, bin in enumerate(item.answers.bins) if bin != Blank()]


def _example(item: Characteristic, answer: int, table: Table) -> Value:
    """For a range, the middle one of the values that the table or training has in it, or else an edge."""
    bin = item.answers.bins[answer]
    if isinstance(bin, Range):
        numbers = item.numbers(item.read(table.column(item.name)))[item.answers.codes(table) == answer]
        on_menu = [value for value in item.menu if bin.lower <= value < bin.upper]
        if occurring := sorted(numbers[~np.isnan(numbers)].tolist()) or on_menu:
            return float(occurring[len(occurring) // 2])
        if math.isfinite(bin.lower):
            return bin.lower
        below = bin.upper - (1 if item.is_whole or abs(bin.upper) > 2 else abs(bin.upper) / 2 or 0.1)
        return below if math.isfinite(below) else max(0.0, item.known.lower)
    return None if bin == Blank() else bin.label if item.kind == "group" else grid.value_cell(bin.label)


def _other_choices(column: Column) -> list[Value]:
    return (
        [grid.value_cell(label) for label in column.categories.labels[:100]] if column.kind == "text" else []
    )


def _value(column: Column, row: int) -> Value:
    if column.kind == "text":
        return (
            None
            if column.is_blank[row]
            else grid.value_cell(column.categories.labels[column.categories.codes[row]])
        )
    return None if np.isnan(column.numbers[row]) else float(column.numbers[row])


def _applicant(items: tuple[Characteristic, ...], questions: list[_Question]) -> Table:
    cells = {question.name: question.answer for question in questions}
    for item in _groups(items):
        chosen = cells.pop(item.name)
        cells |= {column: float(column == chosen) for column in item.columns}
    columns = [
        Column(name, position, "text", np.array([np.nan]), np.array([0]), (value,))
        if isinstance(value, str)
        else Column(name, position, "number", np.array([value], dtype=np.float64), np.array([-1]))
        for position, (name, value) in enumerate(cells.items(), 1)
    ]
    return Table("Calculator", tuple(columns), np.array([2]))


def _answer_format(is_date: bool, choices: Sequence[Value]) -> str | None:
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
