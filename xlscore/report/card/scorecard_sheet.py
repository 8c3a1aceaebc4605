"""The Scorecard sheet: the card's range, with the evidence for each bin beside its points."""

from dataclasses import replace
from functools import cache
from itertools import groupby

from xlscore.evaluate.evidence import weight_of_evidence, weights_and_grades
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import Section
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow, card_rows, definition_columns, point_columns
from xlscore.report.card.placed import WORKING, working_cells
from xlscore.report.card.placed import CardOnSheet as CardOnSheet
from xlscore.report.layout import page as look
from xlscore.report.layout.page import ACCENT, COUNT, MID_GREY, PALE, Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, Formula, Sheet, Style, Value
from xlscore.report.sentences import METHOD_NAMES
from xlscore.sample.horizon import pd_meaning

MOST_LISTED = 3
"""A bin of more categories is printed as one row."""
_LONGEST_LIST = 600

_Cells = dict[str, Value | Formula]

_SHARE, _LEVEL, _IMPORTANCE = "Share", "Level (**)", "Importance (**)"
_COUNTED = {
    _SHARE: look.PERCENT,
    grid.GOOD: COUNT,
    grid.BAD: COUNT,
    "Bad rate": look.PERCENT,
    "WoE": "0.00",
    "IV": look.RATIO,
}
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
    """From the left: the printed columns, those that define the bins, and the hidden working columns."""
    rows, printed = card_rows(card), _printed_formats(card)
    defining = {header: None if header in _TEXTS else "General" for header in definition_columns(card)}
    formats = printed | defining
    widths = [*(_width(header, rows, header in printed) for header in formats), *[0] * len(WORKING)]
    page = Page.titled(name, widths, "Scorecard", _about(card), span=len(printed))
    page.gap()
    top = page.row
    page.header(list(printed.items()))
    page.row = top
    unprinted = [*defining.items(), *((header, None) for header in WORKING)]
    page.header(unprinted, len(printed) + 1, replace(look.HEADER, fill=MID_GREY))

    columns = {header: column for column, header in enumerate([*formats, *WORKING], 1)}
    area = Area(top, 1, top + len(rows), len(formats))
    on = CardOnSheet(card, Sheet(name), area, columns, dict(enumerate(rows, top + 1)))
    contents = _contents(on, page)
    for number, row in on.rows.items():
        is_first = _starts_a_block(row, on.rows.get(number - 1))
        for header, number_format in formats.items():
            style = _style(row.type, header, number_format, is_first, header in printed, card.has_deal)
            page.put(number, columns[header], contents[number].get(header), style)
        _fit_height(page, number, row, str(contents[number].get(grid.BIN)), is_first)
        if is_first and number > top + 1 and on.rows[number - 1].type != "segment":
            page.starts.append(number)
    _print_reasons_of_rules(page, on, len(printed))
    for number, header, content in working_cells(on):
        page.put(number, columns[header], content)
    page.row = area.bottom + 1
    last = max(k for k, row in on.rows.items() if row.type not in ("odds", "format", "record"))
    sheet = page.sheet(frozen=(top, 0), print_header_row=top, print_area=Area(1, 1, last, len(printed)))
    return replace(on, sheet=sheet)


def _printed_formats(card: Scorecard) -> dict[str, str | None]:
    """The number format of each printed column."""
    is_whole = all(points == int(points) for section in card.sections for points in section.points)
    interval = [grid.LOW, grid.HIGH] if card.sections[0].low else []
    formats: dict[str, str | None] = {grid.NAME: None, grid.BIN: None}
    formats |= dict.fromkeys([*point_columns(card), *interval], look.POINTS if is_whole else "0.00")
    if card.has_counts:
        formats |= _COUNTED
    return formats | {_LEVEL: "0.0", _IMPORTANCE: "0.00"}


def _width(header: str, rows: list[CardRow], is_printed: bool) -> float:
    if header not in _WIDTHS:
        return 8 if is_printed else 12
    texts = (
        str(row.cells.get(header) or "") for row in rows if row.type not in ("record", "rule", "derived")
    )
    return fitting_width(texts, *_WIDTHS[header])


def _starts_a_block(row: CardRow, before: CardRow | None) -> bool:
    if before is None or before.section != row.section:
        return True
    return row.type in grid.POLICY_TYPES and before.type != row.type


def _fit_height(page: Page, number: int, row: CardRow, label: str, is_first: bool) -> None:
    """A long name or label is wrapped, and a hidden row stays hidden."""
    title = str(row.cells[grid.NAME])
    if len(title) + 2 > page.widths[1] and (is_first or row.section is None):
        page.put(number, 1, title, replace(page.cells[number, 1][1], wrap=True))
        page.heights.setdefault(number, look.text_height(title, page.widths[1] - 2))
    if row.type in ("record", "outside"):
        page.heights[number] = 0
    elif len(label) + 2 > page.widths[2] and page.heights.get(number) != 0:
        page.heights[number] = max(page.heights.get(number, 0), look.text_height(label, page.widths[2] - 1))


def _print_reasons_of_rules(page: Page, on: CardOnSheet, last_column: int) -> None:
    """Beside each rule, since the column Reason is not printed."""
    for number in on.rows_of("rule"):
        reason = Formula(f'={on.local(grid.REASON, number)}&""', on.rows[number].cells[grid.REASON])
        page.put(number, 4, reason, replace(page.cells[number, 2][1], wrap=False))
        page.merged.append(Area(number, 4, number, last_column))


def _about(card: Scorecard) -> str:
    learner = METHOD_NAMES.get(card.method, card.method) + (
        ", on guided inputs" if card.inputs == "guided" else ""
    )
    about = f"Card {card.id}" + (f", made from {card.parent}. " if card.parent else ". ")
    about += "Imported. " if card.method == IMPORTED else f"Learned by {learner}. "
    about += "Add up an applicant's points, one bin for each characteristic, and accept a score above the cut-off. "
    if card.segments:
        about += (
            f'Start from the points for "{card.segments[0].column}", which are each segment\'s average score, and add '
            "only those of the applicant's own segment. Its shares and its evidence are within that segment. "
        )
    if card.has_deal:
        about += (
            "Points are risk points plus deal points. Risk points follow the bad rate and give the PD; deal points "
            "weigh what the loan can earn against what it can lose. "
        )
    elif card.inputs == "plain" and card.record.settings.keys() & {"cost", "gain"}:
        about += "Points weigh gain against loss, so they need not follow the bad rate. "
    if card.has_pd and (meaning := pd_meaning(card.record.settings)):
        about += f"{meaning} "
    about += "Edit a yellow cell and the scores follow; the next run then gives the card a new identifier. "
    if card.has_counts:
        about += "WoE is a bin's weight of evidence, and IV a characteristic's information value. "
    if card.sections[0].low:
        about += "Low and High are the bootstrap interval on the points. "
    return about + (
        "(**) is Falkowski and Clausen's form: before any edit, points = importance × level + the "
        "characteristic's lowest points."
    )


def _contents(on: CardOnSheet, page: Page) -> dict[int, _Cells]:
    """Each row's cells, with the evidence beside the first row of each bin."""
    contents: dict[int, _Cells] = {k: dict(row.cells) for k, row in on.rows.items()}
    importances, levels = weights_and_grades(on.card)
    for j, section in enumerate(on.card.sections):
        woe, information = weight_of_evidence(section.applies * section.good, section.applies * section.bad)
        rows = on.rows_of(section=j)
        contents[rows[0]] |= {"IV": float(information.sum()), _IMPORTANCE: float(importances[j])}
        if on.card.has_deal:
            for row in rows:
                both = f"={on.local(grid.RISK, row)}+{on.local(grid.DEAL, row)}".replace("$", "")
                contents[row][grid.POINTS] = Formula(both, on.rows[row].cells[grid.POINTS])
        for code, (_, same_bin) in enumerate(groupby(rows, lambda row: on.rows[row].code)):
            first, *others = same_bin
            contents[first] |= {_LEVEL: float(levels[j][code]), **_evidence(section, code, float(woe[code]))}
            is_listed = contents[first][grid.BIN] == _spelling(on.rows[first].cells.get(grid.VALUE))
            if len(others) >= MOST_LISTED and is_listed:
                contents[first][grid.BIN] = _shortened(section.labels[code], len(others) + 1)
                for row in others:
                    page.heights[row] = 0
                    contents[row] |= _following(on, row, first)
    return contents


def _evidence(section: Section, code: int, woe: float) -> _Cells:
    size = section.good[code] + section.bad[code]
    if size and section.applies[code]:
        return {
            _SHARE: size / float(section.accounts @ section.applies),
            "Bad rate": section.bad[code] / size,
            "WoE": woe,
        }
    return {_SHARE: "referred", grid.GOOD: None, grid.BAD: None} if section.is_unseen[code] else {}


def _following(on: CardOnSheet, row: int, first: int) -> _Cells:
    """The points of a hidden row of a long bin, which follow those of its first row."""
    return {
        header: Formula(f"=N({on.local(header, first)})", on.rows[row].cells.get(header) or 0)
        for header in point_columns(on.card)
    }


def _shortened(label: str, count: int) -> str:
    if len(label) <= _LONGEST_LIST:
        return label
    return f"{label[:_LONGEST_LIST].rpartition(', ')[0]}, … ({count:,} in all)"


def _spelling(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


@cache
def _style(
    type: str, header: str, number_format: str | None, is_first: bool, is_printed: bool, has_deal: bool
) -> Style:
    base = replace(look.TEXT, line_above=MID_GREY if is_first else None, wrap=header == grid.BIN)
    if header == grid.POINTS and type in grid.SETTING_TYPES:
        fill = PALE if type == "bound" else look.EDITABLE
        return cell_style(_SETTING_FORMATS.get(type, look.POINTS), replace(base, bold=True, fill=fill))
    if type in grid.BIN_TYPES:
        base = _bin_style(base, header, is_first, has_deal, is_printed and type != "other", is_printed)
    elif header == grid.REASON and type in ("rule", "deal"):
        base = replace(base, fill=look.EDITABLE)
    elif type in (*grid.SETTING_TYPES, *grid.POLICY_TYPES) and is_printed:
        base = replace(base, fill=PALE, bold=header == grid.NAME, colour=ACCENT)
    else:
        base = _grey(base, is_printed)
    return cell_style(number_format, replace(base, bold=base.bold or header in ("IV", _IMPORTANCE)))


def _bin_style(
    base: Style, header: str, is_first: bool, has_deal: bool, is_black: bool, is_printed: bool
) -> Style:
    if header == grid.POINTS:
        return replace(base, bold=True, fill=None if has_deal else look.EDITABLE)
    if header in (grid.RISK, grid.DEAL) or (header == grid.REASON and is_first):
        return replace(base, fill=look.EDITABLE)
    if header == grid.NAME:
        return replace(base, bold=True, colour=ACCENT) if is_first else replace(base, colour="BFBFBF")
    return base if is_black else _grey(base, is_printed)


def _grey(base: Style, is_printed: bool) -> Style:
    return replace(base, colour=MID_GREY if is_printed else look.INK_GREY)
