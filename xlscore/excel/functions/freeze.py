"""Freeze: a workbook that uses the add-in's functions becomes one that needs no add-in.

A cell that is one call of COSTSCORE is pointed at a sheet of native formulas, on the same applicants and a copy of
the card. Any other formula with one of the functions keeps its present value.
"""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from xlscore.errors import InputError, Place, column_letters
from xlscore.excel.functions.calls import (
    SHEET,
    TEXT,
    CellFormula,
    arguments_of,
    evaluate,
    formulas_in,
    needs_addin,
    unquoted,
)
from xlscore.excel.live.book import LiveBook
from xlscore.excel.live.cells import range_of, read_range
from xlscore.excel.live.contents import typed
from xlscore.excel.live.drawing import draw, quiet, refuse_protected
from xlscore.excel.live.native import conditional_formulas, is_mac
from xlscore.host.applicants import Applicants, output_columns
from xlscore.host.arguments import output_name
from xlscore.host.functions import Spill, card_in
from xlscore.host.ranges import CellRange
from xlscore.model.scorecard import Scorecard
from xlscore.progress import Progress
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.card.scores_sheet import scores_sheet
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Area, Sheet, quoted
from xlscore.table.book import own_sheets
from xlscore.table.cells import CellError


@dataclass(frozen=True)
class _Call:
    formula: CellFormula
    area: Area
    applicants: Applicants
    card: Scorecard
    output: str


@dataclass
class FreezePlan:
    """All that will be written. Making it changes nothing."""

    placement: Placement
    sheets: list[Sheet] = field(default_factory=list)
    native: list[tuple[CellFormula, Area, Spill]] = field(default_factory=list)
    values: list[tuple[CellFormula, Area, Spill]] = field(default_factory=list)
    dependents: list[CellFormula] = field(default_factory=list)
    """Formulas that referred to a spill, with its plain address in place of ``#``."""
    names: dict[str, str] = field(default_factory=dict)
    """The same, of defined names."""

    @property
    def question(self) -> str:
        lines = []
        if self.native:
            lines.append(f"{len(self.native):,} of this workbook's formulas will become native formulas.")
        if self.values:
            places = ", ".join(str(formula.place) for formula, _, _ in self.values[:5])
            more = ", …" if len(self.values) > 5 else ""
            lines.append(
                f"{len(self.values):,} will become values, which no longer recalculate: {places}{more}."
            )
        return "\n".join([*lines, "This cannot be undone. Go on?"])


def plan_freeze(book: Any) -> FreezePlan:
    if is_mac():
        raise InputError(
            "Freeze needs Excel for Windows, as the functions do. Here, press Score for native formulas."
        )
    names = {item.name: item.refers_to for item in book.names}
    _refuse_calls_outside_cells(book, names)
    formulas = list(formulas_in(book))
    results = dict(_results(formulas))
    if not results:
        raise InputError("no formula here uses COSTSCORE, so this workbook already works without the add-in.")
    live = LiveBook(book)
    plan, groups = FreezePlan(Placement(live)), dict[object, list[_Call]]()
    argument = functools.cache(lambda text, sheet: evaluate(text, book.sheets[sheet]))
    for formula, area in results.items():
        refuse_protected(formula.sheet)
        values = _present_values(formula, area)
        if call := _scoring_call(formula, area, argument):
            source = call.applicants
            groups.setdefault((id(call.card), source.sheet, source.left, source.header), []).append(call)
        else:
            plan.values.append((formula, area, values))
    numbers = (
        n for n in count(1) if not own_sheets(live).keys() & {f"frozen_card_{n}", f"frozen_scores_{n}"}
    )
    for calls, number in zip(groups.values(), numbers, strict=False):
        _plan_group(plan, calls, number)
    spills = {str(formula.place): area for formula, area in results.items()}
    plan.dependents = list(_dependents(formulas, spills))
    plan.names = {name: new for name, old in names.items() if (new := _unspilled(old, "", spills)) != old}
    return plan


def carry_out(book: Any, plan: FreezePlan, progress: Progress) -> None:
    with quiet(book.app):
        if plan.sheets:
            draw(book, plan.placement.report(plan.sheets), progress)
        for attribute, changes in (("formula", plan.native), ("value", plan.values)):
            for formula, area, rows in changes:
                cells = range_of(formula.sheet, area)
                cells.clear_contents()
                setattr(cells, attribute, rows)
        for formula in plan.dependents:
            formula.sheet.range((formula.row, formula.column)).formula2 = formula.text
        for name, reference in plan.names.items():
            book.names[name].refers_to = reference


def _refuse_calls_outside_cells(book: Any, names: dict[str, str]) -> None:
    """They have no cell whose value could be kept."""
    uses = [(f'the name "{name}"', Place(book.name), text) for name, text in names.items()]
    for sheet in book.sheets:
        for cells, text in conditional_formulas(sheet):
            uses.append((f"the conditional format of {cells.replace('$', '')}", Place(sheet.name), text))
    for use, place, text in uses:
        if needs_addin(text):
            raise InputError(
                f"{use} calls the add-in, so nothing was frozen. Put that call in a cell, and refer to the cell.",
                place,
            )


def _results(formulas: list[CellFormula]) -> Iterator[tuple[CellFormula, Area]]:
    """Every cell of an array formula shows the formula, and only the first of them counts."""
    for formula in formulas:
        if needs_addin(formula.text) and not formula.is_text:
            area = formula.result_area()
            if (area.top, area.left) == (formula.row, formula.column):
                yield formula, area


def _present_values(formula: CellFormula, area: Area) -> Spill:
    rows: Any = read_range(range_of(formula.sheet, area)).rows
    error = next((cell for row in rows for cell in row if isinstance(cell, CellError)), None)
    if error:
        raise InputError(
            f"this formula gives {error.text}, so nothing was frozen. Mend it first.", formula.place
        )
    return [list(map(typed, row)) for row in rows]


def _scoring_call(
    formula: CellFormula, area: Area, argument: Callable[[str, str], CellRange | None]
) -> _Call | None:
    texts = arguments_of(formula.text, "COSTSCORE") or []
    blocks = [block for text in [*texts, "", ""][:4] if (block := argument(text, formula.sheet.name))]
    if len(blocks) < 4 or blocks[0].sheet == CellRange([]).sheet:
        return None
    applicants, card, output, headers = blocks
    return _Call(formula, area, Applicants.of(applicants, headers), card_in(card), output_name(output))


def _plan_group(plan: FreezePlan, calls: list[_Call], number: int) -> None:
    """Calls with the same card and columns, such as a formula that is filled down, share two sheets."""
    card, source = calls[0].card, calls[0].applicants
    given = {n: row for call in calls for n, row in enumerate(call.applicants.rows, call.applicants.top)}
    rows = [given.get(n) or [None] * len(source.header) for n in range(min(given), max(given) + 1)]
    table = replace(source, rows=rows, top=min(given)).table(card)
    scored = card.apply(table)
    on = scorecard_sheet(plan.placement.name(f"frozen_card_{number}", "Frozen card"), card)
    name = plan.placement.name(f"frozen_scores_{number}", "Frozen scores")
    scores, area = scores_sheet(name, card, on, table, scored, None)
    plan.sheets += [on.sheet, scores]

    row_on_scores = {row: area.top + i for i, row in enumerate(table.row_numbers.tolist())}
    columns = functools.cache(lambda output: list(map(column_letters, output_columns(scored, output))))
    for call in calls:
        height, width = call.area.bottom - call.area.top + 1, call.area.right - call.area.left + 1
        found = (row_on_scores.get(call.applicants.top + i) for i in range(height))
        as_text = (
            '&""' if call.output in ("reasons", "flags", "grade") else ""
        )  # Else a link to an empty cell shows 0.
        link, letters = f"={quoted(scores.name)}!", columns(call.output)[:width]
        links = [[f"{link}{letter}{row}{as_text}" if row else None for letter in letters] for row in found]
        plan.native.append((call.formula, call.area, links))


def _dependents(formulas: list[CellFormula], spills: dict[str, Area]) -> Iterator[CellFormula]:
    for formula in formulas:
        if "#" in formula.text and not needs_addin(formula.text):
            text = _unspilled(formula.text, formula.sheet.name, spills)
            if text != formula.text and not formula.is_text:
                refuse_protected(formula.sheet)
                yield replace(formula, text=text)


def _unspilled(formula: str, sheet: str, spills: dict[str, Area]) -> str:
    def plain(match: re.Match[str]) -> str:
        home = unquoted(match[1]) if match[1] else sheet
        area = match[2] and spills.get(f"{home}!{match[2].replace('$', '')}")
        return match[0].removesuffix(f"{match[2]}#") + str(area) if area else match[0]

    return re.sub(rf"{TEXT}|(?:({SHEET})!)?(\$?[A-Z]+\$?\d+)#", plain, formula)
