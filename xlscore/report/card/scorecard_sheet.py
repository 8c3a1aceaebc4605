"""The Scorecard sheet: the card's range, with the evidence for each bin beside its points."""

from dataclasses import dataclass, replace
from functools import cache

from xlscore.evaluate.evidence import weight_of_evidence, weights_and_grades
from xlscore.model.scorecard import Scorecard
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow, card_rows, definition_columns
from xlscore.report.layout import page as look
from xlscore.report.layout.page import ACCENT, COUNT, MID_GREY, PALE, POINTS, Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, Sheet, Style, Value
from xlscore.report.sentences import METHOD_NAMES

_EVIDENCE = {
    grid.GOOD: COUNT,
    grid.BAD: COUNT,
    "Bad rate": look.PERCENT,
    "WoE": "0.00",
    "IV": look.RATIO,
    "Grade": "0.0",
    "Weight": "0.00",
}
_SETTING_FORMATS = {"cutoff": look.CUTOFF, "bound": look.RATIO}

# By the card's name, for sheets that are not drawn again whenever the card is.
_COLUMN = 'INDEX(xlscore_card,0,MATCH("{}",INDEX(xlscore_card,1,0),0))'
EDIT_COUNT = f"(SUMPRODUCT(--({_COLUMN.format(grid.POINTS)}<>{_COLUMN.format(grid.FITTED)}))-1)"
"""The cells that differ from what was fitted; the headers do too."""
REFER_BAND = f'INDEX({_COLUMN.format(grid.POINTS)},MATCH("refer",{_COLUMN.format(grid.TYPE)},0))'


@dataclass(frozen=True)
class CardOnSheet:
    """Where each part of a card lies, for the formulas of other sheets."""

    sheet: Sheet
    area: Area
    columns: dict[str, int]
    rows: dict[int, CardRow]

    def rows_of(self, *types: str, section: int | None = None) -> list[int]:
        return [
            k for k, row in self.rows.items() if row.section == section and (not types or row.type in types)
        ]

    def cells(self, header: str, rows: list[int]) -> str:
        """The address, with the sheet, of a column's cells from the first of these rows to the last."""
        return Area(rows[0], self.columns[header], rows[-1], self.columns[header]).on(self.sheet.name)

    def setting(self, type: str) -> str:
        return self.cells(grid.POINTS, self.rows_of(type))

    @property
    def names(self) -> dict[str, tuple[str, Area]]:
        column = self.columns[grid.POINTS]
        cutoff, bound = (Area(row, column, row, column) for row in self.rows_of("cutoff", "bound"))
        areas = {"xlscore_card": self.area, "xlscore_cutoff": cutoff, "xlscore_vc_bound": bound}
        return {name: (self.sheet.name, area) for name, area in areas.items()}


def scorecard_sheet(name: str, card: Scorecard) -> CardOnSheet:
    rows = card_rows(card)
    printed = {grid.NAME: None, grid.BIN: None} | dict.fromkeys((grid.POINTS, grid.LOW, grid.HIGH), POINTS)
    printed |= _EVIDENCE
    is_text = (grid.TYPE, grid.VALUE, grid.REASON)
    formats = printed | {
        header: None if header in is_text else "General" for header in definition_columns(card)
    }
    wide = {grid.NAME: (18, 44), grid.BIN: (22, 48), grid.VALUE: (12, 30), grid.REASON: (20, 50)}
    shown = [row for row in rows if row.type != "record"]
    widths = [
        fitting_width((str(row.cells.get(header) or "") for row in shown), *wide[header])
        if header in wide
        else (8 if header in printed else 12)
        for header in formats
    ]
    about = (
        f"Learned by {METHOD_NAMES.get(card.method, card.method)}. Add up an applicant's points, one bin for each "
        "characteristic, and accept a score above the cut-off. Edit a yellow cell and the scores follow. "
        "WoE is the weight of evidence and IV its part of the information value. Before any edit, points are "
        "weight × grade + the characteristic's lowest points, so the weight shows what matters."
    )
    if card.record.settings.keys() & {"cost", "gain"}:
        about += " Points weigh gain against loss, so they need not follow the bad rate."
    if card.sections[0].low:
        about += " Low and High are the bootstrap interval on the points."
    else:
        widths[3:5] = [0, 0]
    page = Page.titled(name, widths, "Scorecard", about, span=len(printed))
    page.gap()
    top = page.row
    page.header(list(printed.items()))
    page.row = top
    page.header(list(formats.items())[len(printed) :], len(printed) + 1, replace(look.HEADER, fill=MID_GREY))

    evidence = _evidence(card)
    placed: dict[int, CardRow] = {}
    for row in rows:
        is_first = not placed or placed[page.row - 1].section != row.section
        cells = row.cells | (evidence[row.section, row.code] if grid.GOOD in row.cells else {})
        for column, (header, number_format) in enumerate(formats.items(), 1):
            style = _style(
                row.type, row.section is not None, header, number_format, is_first, header in printed
            )
            page.put(page.row, column, cells.get(header), style)
        if is_first and row.section:
            page.starts.append(page.row)
        if row.type == "record":
            page.heights[page.row] = 0
        placed[page.row] = row
        page.row += 1
    last = max(k for k, row in placed.items() if row.section is not None)
    sheet = page.sheet(frozen=(top, 0), print_header_row=top, print_area=Area(1, 1, last, len(printed)))
    columns = {header: column for column, header in enumerate(formats, 1)}
    return CardOnSheet(sheet, Area(top, 1, page.row - 1, len(formats)), columns, placed)


def _evidence(card: Scorecard) -> dict[tuple[int | None, int | None], dict[str, Value]]:
    weights, grades = weights_and_grades(card)
    evidence: dict[tuple[int | None, int | None], dict[str, Value]] = {}
    for j, section in enumerate(card.sections):
        woe, information = weight_of_evidence(section.good, section.bad)
        for code, (good, bad) in enumerate(zip(section.good, section.bad, strict=True)):
            cells = evidence[j, code] = {"Grade": float(grades[j][code])}
            if good + bad:
                cells |= {
                    "Bad rate": bad / (good + bad),
                    "WoE": float(woe[code]),
                    "IV": float(information[code]),
                }
        evidence[j, 0]["Weight"] = float(weights[j])
    return evidence


@cache
def _style(
    type: str, is_bin: bool, header: str, number_format: str | None, is_first: bool, is_printed: bool
) -> Style:
    is_setting = type in ("cutoff", "refer", "bound")
    base = replace(look.TEXT, line_above=MID_GREY if is_first else None)
    if header == grid.POINTS and (is_bin or is_setting):
        fill = PALE if type == "bound" else look.EDITABLE
        return cell_style(_SETTING_FORMATS.get(type, POINTS), replace(base, bold=True, fill=fill))
    if header == grid.REASON and is_first and is_bin:
        base = replace(base, fill=look.EDITABLE)
    elif is_setting and is_printed:
        base = replace(base, fill=PALE, bold=header == grid.NAME, colour=ACCENT)
    elif header == grid.NAME and is_bin:
        base = replace(base, bold=True, colour=ACCENT) if is_first else replace(base, colour="BFBFBF")
    elif type == "other" or not is_bin or not is_printed:
        base = replace(base, colour=MID_GREY if is_printed else look.INK_GREY)
    return cell_style(number_format, replace(base, bold=base.bold or header == "Weight"))
