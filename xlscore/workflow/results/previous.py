"""When a workbook gets another card, the one that it had is kept on a sheet, for Diff to compare with."""

from contextlib import suppress
from dataclasses import replace

from xlscore.errors import XlscoreError
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.report.card.reader import read_card
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.page import text_height
from xlscore.report.layout.placement import TITLES, Placement
from xlscore.report.layout.sheet import Sheet
from xlscore.table.book import Book, own_sheets
from xlscore.workflow.inputs.loading import find_model


def outgoing_card(placement: Placement, successor: Model) -> list[Sheet]:
    """The sheet Previous card, if the ``successor`` takes the place of a card that decides otherwise."""
    card = None
    with suppress(XlscoreError):  # A damaged card must not stand in the way of a new one.
        card = find_model(placement.book) if placement.book else None
    if not isinstance(card, Scorecard) or card.id == successor.id:
        return []
    sheet = scorecard_sheet(placement.name("previous"), card).sheet
    about = (
        f"Card {card.id}, as it stood when {successor.id} took its place. Nothing is scored by this sheet. Diff "
        "compares the workbook's card with it, and the next new card overwrites it."
    )
    texts = {(1, 1): TITLES["previous"], (2, 1): about}
    cells = {**sheet.cells, **{at: (text, sheet.cells[at][1]) for at, text in texts.items()}}
    return [replace(sheet, cells=cells, heights={**sheet.heights, 2: text_height(about, 80)})]


def previous_card(book: Book) -> Scorecard | None:
    name = own_sheets(book).get("previous")
    return read_card(book.cells(name), name) if name else None
