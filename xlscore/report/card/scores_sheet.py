"""The Scores sheet: one row for each row of the user's table."""

from dataclasses import replace

from xlscore.errors import column_letters
from xlscore.model.base import Model, Scored
from xlscore.model.scorecard import Scorecard
from xlscore.report.card.placed import CardOnSheet, literal
from xlscore.report.card.score_formulas import Addresses, ScoreFormulas
from xlscore.report.card.scored_columns import identifier_column, result_format, result_header, scored_columns
from xlscore.report.layout.page import TEXT, Page, cell_style, fitting_width
from xlscore.report.layout.sheet import SHEET_ROWS, Area, Bulk, BulkColumn, Sheet, quoted
from xlscore.sample.timing.horizon import pd_meaning
from xlscore.table.table import Column, Table

MOST_FORMULA_ROWS = 20_000
MOST_FORMULA_CHARACTERISTICS = 200
MOST_FORMULA_CELLS = 1_500_000

_HEADER_ROW = 6
_IDENTIFIER = "identifier"


def scores_sheet(
    name: str, model: Model, on: CardOnSheet | None, table: Table, scored: Scored, identifier: str | None
) -> tuple[Sheet, Area]:
    """The sheet, and its column of scores."""
    id_header, id_column = identifier_column(table, identifier)
    results = {_IDENTIFIER: id_column, **scored_columns(scored)}
    columns = [(result_header(key), result_format(key, scored)) for key in results]
    columns[0] = (id_header if identifier else "Row", None)
    widths = [
        fitting_width([header, *_some_texts(column)], 11, 64)
        for (header, _), column in zip(columns, results.values(), strict=True)
    ]
    bulk = list(results.values())
    if scored.points is not None:
        columns += [(item.title, columns[1][1]) for item in model.characteristics]
        widths += [fitting_width([item.title], 10, 26) for item in model.characteristics]
        bulk += [BulkColumn(points) for points in scored.points.T]

    is_live = on is not None and _fits_formulas(len(table), on.card) and not _joined(table, model)
    page = Page.titled(
        name, widths, "Scores", _about(table, model, on is not None, is_live), span=len(results)
    )
    page.gap()
    page.heights |= dict.fromkeys(range(page.row, _HEADER_ROW), 0)
    page.row = _HEADER_ROW
    if len(table) > SHEET_ROWS - _HEADER_ROW:  # A full sheet leaves room for the header alone.
        page = Page(name, page.widths, page.span)
    page.header(columns)
    bulk = [
        replace(column, style=cell_style(form, TEXT)) for column, (_, form) in zip(bulk, columns, strict=True)
    ]
    bulk[1] = replace(bulk[1], style=replace(bulk[1].style, bold=True))
    if is_live and on:
        bulk = _with_formulas(page, bulk, on, list(results), table)
        if identifier:
            cell = _source_cell(table, table.column(identifier))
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


def _fits_formulas(rows: int, card: Scorecard) -> bool:
    characteristics, formulas = len(card.sections), (*card.program.derived, *card.program.catches)
    cells = rows * (
        (4 if card.segments else 3) * characteristics
        + 12
        + sum(2 + len(step.earlier_steps) for step in formulas)
    )
    return (
        rows <= MOST_FORMULA_ROWS
        and characteristics <= MOST_FORMULA_CHARACTERISTICS
        and cells <= MOST_FORMULA_CELLS
    )


def _about(table: Table, model: Model, is_card: bool, is_live: bool) -> str:
    about = f'One row for each of the {len(table):,} rows of "{table.name}", scored by {model.id}'
    about += " and any later edits to it. " if is_live else ". "
    if not is_card:
        return (
            about
            + "The score is a distance from the regions' border, not points. These are values, not formulas."
        )
    about += pd_meaning(model.record.settings) or "PD is the probability of default."
    about += " The points by characteristic are on the right. "
    if is_live:
        return about + "These are formulas: they follow that table and the Scorecard sheet, with no add-in."
    if joined := _joined(table, model):
        return about + (
            f'"{joined}" is joined from another table, so these are values, not formulas: after editing the card, '
            "score the table again."
        )
    return about + (
        f"Past {MOST_FORMULA_ROWS:,} rows, {MOST_FORMULA_CHARACTERISTICS} characteristics or {MOST_FORMULA_CELLS:,} "
        "cells these are values, not formulas: after editing the card, score the table again."
    )


def _joined(table: Table, model: Model) -> str:
    """A column that the model reads, and that the table's sheet has no cells for."""
    columns = filter(None, map(table.find, (*model.columns, *model.optional_columns)))
    return next((column.name for column in columns if column.source), "")


def _some_texts(column: BulkColumn) -> list[str]:
    return (
        []
        if column.text_codes is None
        else [column.texts[k] for k in column.text_codes[:200].tolist() if k >= 0]
    )


def _source_cell(table: Table, column: Column) -> str:
    return literal(quoted(table.name)) + f"!{column_letters(column.position)}{{source}}"


def _with_formulas(
    page: Page, bulk: list[BulkColumn], on: CardOnSheet, results: list[str], table: Table
) -> list[BulkColumn]:
    """The results, the points by characteristic, and then the working cells, which are hidden."""

    def cell(index: int) -> str:
        return f"${column_letters(index + 1)}{{row}}"

    at = Addresses(
        lambda column: _source_cell(table, column),
        lambda key: cell(results.index(key)),
        lambda section: cell(len(results) + section),
        lambda index: cell(len(bulk) + index),
    )
    formulas = ScoreFormulas(on, table, at)
    templates = [None, *(formulas.results.get(key) for key in results[1:]), *formulas.points]
    for column, (title, _) in enumerate(formulas.working, len(bulk) + 1):
        page.put(_HEADER_ROW, column, title)
        page.widths[column] = 0
    live = [replace(column, formula=template) for column, template in zip(bulk, templates, strict=True)]
    return live + [column for _, column in formulas.working]
