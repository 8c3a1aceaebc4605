"""The Scorecard sheet: the card's range, with the evidence for each bin beside its points."""

from dataclasses import replace
from functools import cache
from itertools import groupby

from xlscore.evaluate.evidence import weight_of_evidence, weights_and_grades
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.report.card import grid
from xlscore.report.card.grid import card_rows, definition_columns, point_columns
from xlscore.report.card.placed import WORKING, working_cells
from xlscore.report.card.placed import CardOnSheet as CardOnSheet
from xlscore.report.layout import page as look
from xlscore.report.layout.page import ACCENT, COUNT, MID_GREY, PALE, Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, Formula, Sheet, Style, Value
from xlscore.report.sentences import METHOD_NAMES

MOST_LISTED = 3
"""A bin of more categories is printed as one row."""
_LONGEST_LIST = 600

_SHARE, _LEVEL, _IMPORTANCE = "Share", "Level (**)", "Importance (**)"
_COUNTED = {_SHARE: look.PERCENT, grid.GOOD: COUNT, grid.BAD: COUNT, "Bad rate": look.PERCENT, "WoE": "0.00"}
_SETTING_FORMATS = {"cutoff": "General", "bound": look.RATIO}
_TEXTS = (grid.NAME, grid.BIN, grid.TYPE, grid.VALUE, grid.REASON, grid.REFERRED)
_WIDTHS = {
    grid.NAME: (18, 32),
    grid.BIN: (24, 34),
    grid.VALUE: (12, 30),
    grid.REASON: (30, 50),
    _IMPORTANCE: (11, 11),
    grid.RISK: (7, 7),
    grid.DEAL: (7, 7),
    _LEVEL: (9, 9),
}

# By the card's name, for sheets that are not drawn again whenever the card is.
_COLUMN = 'INDEX(xlscore_card,0,MATCH("{}",INDEX(xlscore_card,1,0),0))'
EDIT_COUNT = f"(SUMPRODUCT(--({_COLUMN.format(grid.POINTS)}<>{_COLUMN.format(grid.FITTED)}))-1)"
"""The cells that differ from what was fitted; the headers do too."""
REFER_BAND = f'INDEX({_COLUMN.format(grid.POINTS)},MATCH("refer",{_COLUMN.format(grid.TYPE)},0))'


def scorecard_sheet(name: str, card: Scorecard) -> CardOnSheet:
    rows = card_rows(card)
    is_whole = all(points == int(points) for section in card.sections for points in section.points)
    points = [*point_columns(card), *([grid.LOW, grid.HIGH] if card.sections[0].low else [])]
    printed = {grid.NAME: None, grid.BIN: None} | dict.fromkeys(points, look.POINTS if is_whole else "0.00")
    printed |= (_COUNTED | {"IV": look.RATIO} if card.has_counts else {}) | {
        _LEVEL: "0.0",
        _IMPORTANCE: "0.00",
    }
    formats = printed | {
        header: None if header in _TEXTS else "General" for header in definition_columns(card)
    }
    shown = [row for row in rows if row.type not in ("record", "rule")]
    widths = [
        fitting_width((str(row.cells.get(header) or "") for row in shown), *_WIDTHS[header])
        if header in _WIDTHS
        else (8 if header in printed else 12)
        for header in formats
    ]
    page = Page.titled(name, [*widths, *[0] * len(WORKING)], "Scorecard", _about(card), span=len(printed))
    page.gap()
    top = page.row
    page.header(list(printed.items()))
    page.row = top
    unprinted = [*list(formats.items())[len(printed) :], *((header, None) for header in WORKING)]
    page.header(unprinted, len(printed) + 1, replace(look.HEADER, fill=MID_GREY))

    columns = {header: column for column, header in enumerate([*formats, *WORKING], 1)}
    area = Area(top, 1, top + len(rows), len(formats))
    on = CardOnSheet(card, Sheet(name), area, columns, dict(enumerate(rows, top + 1)))
    contents = _contents(on, page)
    for number, row in on.rows.items():
        before = on.rows.get(number - 1)
        is_first = (
            not before
            or before.section != row.section
            or (row.type in ("rule", "grade") and before.type != row.type)
        )
        for header, number_format in formats.items():
            style = _style(row.type, header, number_format, is_first, header in printed, card.has_deal)
            page.put(number, columns[header], contents[number].get(header), style)
        if len(title := str(row.cells[grid.NAME])) + 2 > page.widths[1] and (is_first or row.section is None):
            page.put(number, 1, title, replace(page.cells[number, 1][1], wrap=True))
            page.heights.setdefault(number, look.text_height(title, page.widths[1] - 2))
        if is_first and before:
            page.starts.append(number)
        if row.type == "record":
            page.heights[number] = 0
        elif len(label := str(contents[number].get(grid.BIN))) + 2 > page.widths[2]:
            height = max(page.heights.get(number, 1), look.text_height(label, page.widths[2] - 1))
            page.heights[number] = page.heights.get(number, 1) and height
    for number in on.rows_of("rule"):
        reason = Formula(f'={on.local(grid.REASON, number)}&""', on.rows[number].cells[grid.REASON])
        page.put(number, 4, reason, replace(page.cells[number, 2][1], wrap=False))
        page.merged.append(Area(number, 4, number, len(printed)))
    for number, header, content in working_cells(on):
        page.put(number, columns[header], content)
    page.row = area.bottom + 1
    last = max(k for k, row in on.rows.items() if row.type not in ("odds", "format", "record"))
    return replace(
        on, sheet=page.sheet(frozen=(top, 0), print_header_row=top, print_area=Area(1, 1, last, len(printed)))
    )


def _about(card: Scorecard) -> str:
    learner = METHOD_NAMES.get(card.method, card.method) + (
        ", on guided inputs" if card.inputs == "guided" else ""
    )
    about = "Imported. " if card.method == IMPORTED else f"Learned by {learner}. "
    about += "Add up an applicant's points, one bin for each characteristic, and accept a score above the cut-off. "
    if card.has_deal:
        about += (
            "Points are risk points plus deal points. Risk points follow the bad rate and give the PD; deal points "
            "weigh what the loan can earn against what it can lose. "
        )
    elif card.inputs == "plain" and card.record.settings.keys() & {"cost", "gain"}:
        about += "Points weigh gain against loss, so they need not follow the bad rate. "
    about += "Edit a yellow cell and the scores follow. "
    if card.has_counts:
        about += "WoE is a bin's weight of evidence, and IV a characteristic's information value. "
    if card.sections[0].low:
        about += "Low and High are the bootstrap interval on the points. "
    return about + (
        "(**) is Falkowski and Clausen's form: before any edit, points = importance × level + the "
        "characteristic's lowest points."
    )


def _contents(on: CardOnSheet, page: Page) -> dict[int, dict[str, Value | Formula]]:
    """Each row's cells, with the evidence. The later rows of a long bin are hidden, and follow its first."""
    contents: dict[int, dict[str, Value | Formula]] = {k: dict(row.cells) for k, row in on.rows.items()}
    importances, levels = weights_and_grades(on.card)
    for j, section in enumerate(on.card.sections):
        woe, information = weight_of_evidence(section.good, section.bad)
        rows, accounts = on.rows_of(section=j), sum(section.good) + sum(section.bad)
        contents[rows[0]] |= {"IV": float(information.sum()), _IMPORTANCE: float(importances[j])}
        for row in rows if on.card.has_deal else ():
            both = f"={on.local(grid.RISK, row)}+{on.local(grid.DEAL, row)}".replace("$", "")
            contents[row][grid.POINTS] = Formula(both, on.rows[row].cells[grid.POINTS])
        for code, (_, same) in enumerate(groupby(rows, lambda row: on.rows[row].code)):
            first, *others = same
            contents[first][_LEVEL] = float(levels[j][code])
            if size := section.good[code] + section.bad[code]:
                contents[first] |= {
                    _SHARE: size / accounts,
                    "Bad rate": section.bad[code] / size,
                    "WoE": float(woe[code]),
                }
            elif section.is_unseen[code]:
                contents[first] |= {_SHARE: "referred", grid.GOOD: None, grid.BAD: None}
            if len(others) >= MOST_LISTED and contents[first][grid.BIN] == _spelling(
                on.rows[first].cells[grid.VALUE]
            ):
                label = section.labels[code]
                if len(label) > _LONGEST_LIST:
                    label = f"{label[:_LONGEST_LIST].rpartition(', ')[0]}, … ({len(others) + 1:,} in all)"
                contents[first][grid.BIN] = label
                for row in others:
                    page.heights[row] = 0
                    for header in point_columns(on.card):
                        own = on.rows[row].cells.get(header) or 0
                        contents[row][header] = Formula(f"=N({on.local(header, first)})", own)
    return contents


def _spelling(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


@cache
def _style(
    type: str, header: str, number_format: str | None, is_first: bool, is_printed: bool, has_deal: bool
) -> Style:
    is_setting, is_bin, is_policy = (
        type in grid.SETTING_TYPES,
        type in grid.BIN_TYPES,
        type in ("rule", "grade"),
    )
    base = replace(look.TEXT, line_above=MID_GREY if is_first else None, wrap=header == grid.BIN)
    if header == grid.POINTS and is_setting:
        fill = PALE if type == "bound" else look.EDITABLE
        return cell_style(_SETTING_FORMATS.get(type, look.POINTS), replace(base, bold=True, fill=fill))
    if header in (grid.POINTS, grid.RISK, grid.DEAL) and is_bin:
        is_total = header == grid.POINTS
        base = replace(base, bold=is_total, fill=None if is_total and has_deal else look.EDITABLE)
    elif header == grid.REASON and ((is_first and is_bin) or type in ("rule", "deal")):
        base = replace(base, fill=look.EDITABLE)
    elif (is_setting or is_policy) and is_printed:
        base = replace(base, fill=PALE, bold=header == grid.NAME, colour=ACCENT)
    elif header == grid.NAME and is_bin:
        base = replace(base, bold=True, colour=ACCENT) if is_first else replace(base, colour="BFBFBF")
    elif type == "other" or not is_bin or not is_printed:
        base = replace(base, colour=MID_GREY if is_printed else look.INK_GREY)
    return cell_style(number_format, replace(base, bold=base.bold or header in ("IV", _IMPORTANCE)))
