"""The Scores sheet: one row for each row of the user's table."""

from dataclasses import replace

import numpy as np

from xlscore.errors import column_letters
from xlscore.model.base import Model, Scored
from xlscore.model.scorecard import Scorecard
from xlscore.report.card.bin_formulas import LONGEST_FORMULA, BinFormula, bin_formula, source_cell
from xlscore.report.card.score_formulas import RANK, ScoreFormulas
from xlscore.report.card.scorecard_sheet import CardOnSheet
from xlscore.report.card.scored_columns import identifier_column, scored_columns
from xlscore.report.layout import page as look
from xlscore.report.layout.page import POINTS, Page, cell_style, fitting_width, money_format
from xlscore.report.layout.sheet import SHEET_ROWS, Area, Bulk, BulkColumn, Formula, Sheet
from xlscore.table.table import Column, Table

MOST_FORMULA_ROWS = 20_000
MOST_FORMULA_CHARACTERISTICS = 200
MOST_FORMULA_CELLS = 1_000_000

_HEADER_ROW = 6
_IDENTIFIER = "identifier"


def scores_sheet(
    name: str, model: Model, on: CardOnSheet | None, table: Table, scored: Scored, identifier: str | None
) -> tuple[Sheet, Area]:
    """The sheet, and its column of scores."""
    id_header, id_column = identifier_column(table, identifier)
    results = {_IDENTIFIER: id_column, **scored_columns(scored)}
    formats = {"score": POINTS if on else look.RATIO, "pd": look.PERCENT}
    if scored.profit is not None:
        formats["expected_profit"] = money_format(float(np.abs(scored.profit).mean()))
    headers = {_IDENTIFIER: id_header if identifier else "Row", "pd": "PD"}
    columns = [(headers.get(key, key.replace("_", " ").capitalize()), formats.get(key)) for key in results]
    widths = [
        fitting_width([header, *column.texts[:200]], 11, 42)
        for (header, _), column in zip(columns, results.values(), strict=True)
    ]
    bulk = list(results.values())
    if scored.points is not None:
        columns += [(item.name, POINTS) for item in model.characteristics]
        widths += [fitting_width([item.name], 10, 26) for item in model.characteristics]
        bulk += [BulkColumn(points.astype(np.float64)) for points in scored.points.T]

    is_live = bool(on) and _fits_formulas(len(table), len(model.characteristics))
    page = Page.titled(name, widths, "Scores", _about(table, on is not None, is_live), span=len(results))
    page.gap()
    page.heights |= dict.fromkeys(range(page.row, _HEADER_ROW), 0)
    page.row = _HEADER_ROW
    if len(table) > SHEET_ROWS - _HEADER_ROW:  # A full sheet leaves room for the header alone.
        page = Page(name, page.widths, page.span)
    page.header(columns)
    bulk = [
        replace(column, style=cell_style(form, look.TEXT))
        for column, (_, form) in zip(bulk, columns, strict=True)
    ]
    bulk[1] = replace(bulk[1], style=replace(bulk[1].style, bold=True))
    if is_live and on and isinstance(model, Scorecard):
        bulk = _with_formulas(page, bulk, ScoreFormulas(model, on, list(results), _HEADER_ROW), table, scored)
        if identifier:
            cell = source_cell(table, table.column(identifier))
            bulk[0] = replace(bulk[0], formula=f'=IFERROR(IF({cell}="","",{cell}),"")')
    elif scored.pd is not None:
        # Further digits of a probability mean nothing, and are slow to write a million times.
        at = list(results).index("pd")
        bulk[at] = replace(bulk[at], numbers=scored.pd.round(6))

    top, last = page.row, page.row + len(table) - 1
    sheet = page.sheet(
        bulk=Bulk(top, len(table), bulk, table.row_numbers),
        frozen=(top - 1, 0),
        landscape=True,
        print_header_row=top - 1,
        print_area=Area(1, 1, last, len(results)),
    )
    return sheet, Area(top, 2, last, 2)


def _fits_formulas(rows: int, characteristics: int) -> bool:
    cells = rows * (2 * characteristics + 10)
    return (
        rows <= MOST_FORMULA_ROWS
        and characteristics <= MOST_FORMULA_CHARACTERISTICS
        and cells <= MOST_FORMULA_CELLS
    )


def _about(table: Table, is_card: bool, is_live: bool) -> str:
    about = f'One row for each of the {len(table):,} rows of "{table.name}". '
    if not is_card:
        return (
            about
            + "The score is a distance from the regions' border, not points. These are values, not formulas."
        )
    about += "PD is the probability of default; the points by characteristic are on the right. "
    if is_live:
        return about + "These are formulas: they follow that table and the Scorecard sheet, with no add-in."
    return about + (
        f"Past {MOST_FORMULA_ROWS:,} rows, {MOST_FORMULA_CHARACTERISTICS} characteristics or {MOST_FORMULA_CELLS:,} "
        "cells these are values, not formulas: after editing the card, score the table again."
    )


def _with_formulas(
    page: Page, bulk: list[BulkColumn], formulas: ScoreFormulas, table: Table, scored: Scored
) -> list[BulkColumn]:
    assert scored.bins is not None
    sections, first = formulas.card.sections, len(formulas.results) + 1
    templates = [
        None,
        *map(formulas.result, formulas.results[1:]),
        *map(formulas.points, range(len(sections))),
    ]
    live = [
        replace(column, formula=template if template and len(template) < LONGEST_FORMULA else None)
        for column, template in zip(bulk, templates, strict=True)
    ]
    cleaned: list[BulkColumn] = []
    for j, section in enumerate(sections):
        best = max(section.points) * RANK + RANK - 1 - j
        page.put(_HEADER_ROW - 2, first + j, Formula(formulas.ranked_best(j), best))
        page.put(_HEADER_ROW - 1, first + j, Formula(formulas.reason_text(j), section.reason_text))
        page.put(_HEADER_ROW, len(live) + 1, f"Card row of {section.name}")
        found = bin_formula(formulas.on, j, section.characteristic, table, scored.bins[:, j])
        rows = BulkColumn(found.card_rows.astype(np.float64), formula=found.template)
        if found.template and found.is_missed.any():
            if section.characteristic.kind == "group":
                rows = replace(rows, is_fixed=found.is_missed)
            else:
                at = first + 2 * len(sections) + len(cleaned)
                formula, kept = _remembered(found, table, table.column(section.name), at)
                rows = replace(rows, formula=formula)
                cleaned += kept
        live.append(rows)
    page.widths |= dict.fromkeys(range(first + len(sections), len(live) + len(cleaned) + 1), 0)
    return live + cleaned


def _remembered(found: BinFormula, table: Table, column: Column, at: int) -> tuple[str, list[BulkColumn]]:
    """Two columns from ``at``, of each cell that Python had to clean and its row on the card, and a formula that
    trusts them only while the cell is unchanged. After an edit or a sort it falls back on its own reading."""
    was, row = (f"${column_letters(k)}{{row}}" for k in (at, at + 1))
    is_unchanged = f"IFERROR(AND(ISNUMBER({row}),EXACT({source_cell(table, column)},{was})),FALSE)"
    missed = found.is_missed
    cells = BulkColumn(
        np.where(missed, column.numbers, np.nan), np.where(missed, column.text_codes, -1), column.texts
    )
    rows = BulkColumn(np.where(missed, found.card_rows, np.nan))
    return f"=IF({is_unchanged},{row},{str(found.template).removeprefix('=')})", [cells, rows]
