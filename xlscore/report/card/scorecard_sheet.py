"""The Scorecard sheet: the card on one page, and beside it, grouped and hidden, all that defines it.

The sheet is also the card's range, which `reader` reads back. So what a committee need not see is hidden, and never
left out.
"""

from dataclasses import replace
from itertools import groupby

from xlscore.evaluate.evidence import weight_of_evidence, weights_and_grades
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import Section
from xlscore.report.card import grid
from xlscore.report.card.card_columns import (
    BAD_RATE,
    BAR,
    IMPORTANCE,
    IV,
    LEVEL,
    SHARE,
    WOE,
    Column,
    card_cell_style,
    card_columns,
)
from xlscore.report.card.grid import CardRow, card_rows, point_columns
from xlscore.report.card.placed import WORKING, working_cells
from xlscore.report.card.placed import CardOnSheet as CardOnSheet
from xlscore.report.layout.page import HEADER, MID_GREY, QUIET, Page, text_height
from xlscore.report.layout.sheet import Area, Formula, Sheet, Value
from xlscore.report.sentences import METHOD_NAMES
from xlscore.sample.timing.horizon import pd_meaning

MOST_LISTED = 3
"""A bin of more categories is printed as one row."""
_LONGEST_LIST = 600
_LONGEST_BAR = 20
_BLOCK = "█"
_ROW_HEIGHT = 12.75
_MOST_ROWS_ON_A_PAGE = 135
"""A longer card would be too small to read, and takes more pages."""
_FOR_THE_MACHINE = ("outside", "odds", "format", "record")
_SAME_BIN = ("or", "or blank")
"""The rows that go on with the bin above them."""

_Cells = dict[str, Value | Formula]

# By the card's name, for sheets that are not drawn again whenever the card is.
_COLUMN = 'INDEX(xlscore_card,0,MATCH("{}",INDEX(xlscore_card,1,0),0))'
EDIT_COUNT = f"(SUMPRODUCT(--({_COLUMN.format(grid.POINTS)}<>{_COLUMN.format(grid.FITTED)}))-1)"
"""The cells that differ from what was fitted; the headers do too."""
REFER_BAND = f'INDEX({_COLUMN.format(grid.POINTS)},MATCH("refer",{_COLUMN.format(grid.TYPE)},0))'


def scorecard_sheet(name: str, card: Scorecard) -> CardOnSheet:
    """From the left: the printed columns, the reasons, the group that is hidden, and the working columns."""
    rows = card_rows(card)
    columns = card_columns(card, rows)
    printed = sum(column.is_printed for column in columns)
    widths = [*(column.width for column in columns), *[0] * len(WORKING)]
    page = Page.titled(name, widths, "Scorecard", _about(card), span=printed)
    page.gap()
    top = page.row
    _put_header(page, columns)

    headers = [*(column.header for column in columns), *WORKING]
    numbers = {header: number for number, header in enumerate(headers, 1)}
    area = Area(top, 1, top + len(rows), len(columns))
    on = CardOnSheet(card, Sheet(name), area, numbers, dict(enumerate(rows, top + 1)))
    _put_rows(page, on, columns)
    _put_reasons_of_rules(page, on)
    for row, header, content in working_cells(on):
        page.put(row, numbers[header], content)

    page.row = area.bottom + 1
    page.gap()
    page.say(_legend(card), QUIET)
    is_one_page = sum(page.heights[row] > 0 for row in on.rows) <= _MOST_ROWS_ON_A_PAGE
    if is_one_page:
        page.starts.clear()
    grouped = numbers[grid.REASON] + 1, len(columns)
    sheet = page.sheet(frozen=(top, 0), print_header_row=top, grouped=grouped, is_one_page=is_one_page)
    return replace(on, sheet=sheet)


def _about(card: Scorecard) -> str:
    sentences = [
        "Add up an applicant's points, one bin for each characteristic, and accept a score above the cut-off."
    ]
    if card.segments:
        sentences.append(
            f'Start from the points for "{card.segments[0].column}", which are each segment\'s average score, and add '
            "only those of the applicant's own segment."
        )
    sentences.append("A value that the card does not list is referred.")
    return " ".join(sentences)


def _legend(card: Scorecard) -> str:
    """Under the card, so that the frozen rows above it stay few."""
    learner = METHOD_NAMES.get(card.method, card.method)
    if card.inputs == "guided":
        learner += ", on guided inputs"
    sentences = [
        f"Card {card.id}, made from {card.parent}." if card.parent else f"Card {card.id}.",
        "Imported." if card.method == IMPORTED else f"Learned by {learner}.",
    ]
    if card.has_deal:
        sentences.append(
            "Points are risk points plus deal points. Risk points follow the bad rate and give the PD; deal points "
            "weigh what the loan can earn against what it can lose. Usual deal is an average loan's deal points: the "
            "deal is given as a reason where those would have passed."
        )
    elif card.inputs == "plain" and card.record.settings.keys() & {"cost", "gain"}:
        sentences.append("Points weigh gain against loss, so they need not follow the bad rate.")
    if card.has_pd:
        sentences.append(pd_meaning(card.record.settings))
    if card.segments:
        sentences.append("Shares and bad rates are within the segment.")
    if card.sections[0].low:
        sentences.append("Low and High are the bootstrap interval on the points.")
    sentences.append(
        "Edit a yellow cell and the scores follow; the next run then gives the card a new identifier. On screen, the "
        "reasons stand to the right of the card, and the + above them shows each bin's edges, counts and weight of "
        "evidence."
    )
    return " ".join(filter(None, sentences))


def _put_header(page: Page, columns: list[Column]) -> None:
    top = page.row
    titles = [(column.header, column.number_format) for column in columns]
    page.header(titles[: page.span])
    page.row = top
    unprinted = [*titles[page.span :], *((header, None) for header in WORKING)]
    page.header(unprinted, page.span + 1, replace(HEADER, fill=MID_GREY))


def _put_rows(page: Page, on: CardOnSheet, columns: list[Column]) -> None:
    contents, folded = _contents(on)
    before = None
    for number, row in on.rows.items():
        is_first = _starts_a_block(row, before)
        for column in columns:
            style = card_cell_style(column, row.type, is_first, on.card.has_deal)
            if row.type in _SAME_BIN and column.header in (grid.POINTS, grid.RISK, grid.DEAL):
                style = replace(style, bold=False, colour=MID_GREY)
            page.put(number, on.columns[column.header], contents[number].get(column.header), style)
        if number in folded or _is_hidden(on.card, row):
            page.heights[number] = 0
        else:
            page.heights[number] = _height(page, contents[number], shows_name=is_first or row.section is None)
        if is_first and before and before.type != "segment":
            page.starts.append(number)
        before = row


def _starts_a_block(row: CardRow, before: CardRow | None) -> bool:
    if before is None or before.section != row.section:
        return True
    return row.type in grid.POLICY_TYPES and before.type != row.type


def _is_hidden(card: Scorecard, row: CardRow) -> bool:
    """The row for unseen values is shown only where they are an answer, or their points were typed."""
    if row.type == "other" and row.section is not None:
        is_edited = row.cells[grid.POINTS] != row.cells[grid.FITTED]
        return not (is_edited or card.characteristics[row.section].takes_rest)
    return row.type in _FOR_THE_MACHINE


def _height(page: Page, cells: _Cells, shows_name: bool) -> float:
    """A long name or label is wrapped."""
    name = str(cells[grid.NAME]) if shows_name else ""
    texts = (name, page.widths[1]), (str(cells[grid.BIN]), page.widths[2])
    wrapped = [text_height(text, width - 1) for text, width in texts if len(text) + 2 > width]
    return max([_ROW_HEIGHT, *wrapped])


def _put_reasons_of_rules(page: Page, on: CardOnSheet) -> None:
    """Beside each rule, since the column Reason is not printed."""
    left = on.columns[grid.POINTS] + 1
    for number in on.rows_of("rule"):
        reason = Formula(f'={on.local(grid.REASON, number)}&""', on.rows[number].cells[grid.REASON])
        page.put(number, left, reason, replace(page.cells[number, 2][1], wrap=False))
        if left < page.span:
            page.merged.append(Area(number, left, number, page.span))


def _contents(on: CardOnSheet) -> tuple[dict[int, _Cells], set[int]]:
    """Each row's cells, with the evidence beside the first row of each bin; and the rows folded into their first."""
    contents: dict[int, _Cells] = {number: dict(row.cells) for number, row in on.rows.items()}
    folded: set[int] = set()
    importances, levels = weights_and_grades(on.card)
    widest = max(max(x.within.points) - min(x.within.points) for x in on.card.sections)
    for j, section in enumerate(on.card.sections):
        good, bad = ((section.applies * counts).tolist() for counts in (section.good, section.bad))
        woe, information = weight_of_evidence(good, bad)
        rows = on.rows_of(section=j)
        contents[rows[0]] |= {IV: float(information.sum()), IMPORTANCE: float(importances[j])}
        for row, bar in _bars(on, j, (widest or 1) / _LONGEST_BAR).items():
            contents[row][BAR] = bar
        for row in rows if on.card.has_deal else ():
            contents[row][grid.POINTS] = _risk_plus_deal(on, row)
        for code, (_, same_bin) in enumerate(groupby(rows, lambda row: on.rows[row].code)):
            first, *others = same_bin
            contents[first] |= {LEVEL: float(levels[j][code]), **_evidence(section, code, float(woe[code]))}
            if len(others) >= MOST_LISTED and _is_labelled_by_its_value(on.rows[first]):
                contents[first][grid.BIN] = _shortened(section.labels[code], len(others) + 1)
                folded.update(others)
                for row in others:
                    contents[row] |= _following(on, row, first)
    return contents, folded


def _bars(on: CardOnSheet, section: int, points_per_block: float) -> dict[int, Formula]:
    """By row, a bar as long as its points lie above the characteristic's lowest. It follows edits."""
    rows = [row for row in on.rows_of(section=section) if not _is_hidden(on.card, on.rows[row])]
    points = {row: float(on.rows[row].cells[grid.POINTS] or 0) for row in rows}
    unit, lowest = float(f"{points_per_block:.6g}"), min(points.values())
    # The hidden row for other segments may lie before the last row, and its 0 is no answer's points.
    among = f"{on.local(grid.POINTS, rows[0], rows[max(len(rows) - 2, 0)])},{on.local(grid.POINTS, rows[-1])}"
    bars = {}
    for row in (row for row in rows if on.rows[row].type not in _SAME_BIN):
        blocks = f"MIN({2 * _LONGEST_BAR},0.5+({on.local(grid.POINTS, row)}-MIN({among}))/{unit})"
        shown = _BLOCK * int(0.5 + (points[row] - lowest) / unit)
        bars[row] = Formula(f'=IFERROR(REPT("{_BLOCK}",{blocks}),"")', shown)
    return bars


def _risk_plus_deal(on: CardOnSheet, row: int) -> Formula:
    both = f"={on.local(grid.RISK, row)}+{on.local(grid.DEAL, row)}".replace("$", "")
    return Formula(both, on.rows[row].cells[grid.POINTS])


def _evidence(section: Section, code: int, woe: float) -> _Cells:
    size = section.good[code] + section.bad[code]
    if size and section.applies[code]:
        share = size / float(section.accounts @ section.applies)
        return {SHARE: share, BAD_RATE: section.bad[code] / size, WOE: woe}
    return {SHARE: "referred", grid.GOOD: None, grid.BAD: None} if section.is_unseen[code] else {}


def _is_labelled_by_its_value(row: CardRow) -> bool:
    """Else its label keeps the spelling of a category that is held as a number, and must stay."""
    value = row.cells.get(grid.VALUE)
    return row.cells[grid.BIN] == (f"{value:.15g}" if isinstance(value, float) else str(value))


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
