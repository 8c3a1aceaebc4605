"""The Screen sheet, which ranks the candidates, and the Characteristics sheet, which charts their bins."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from xlscore.errors import Note
from xlscore.evaluate.screening import Candidate, Screening
from xlscore.report.layout import page as look
from xlscore.report.layout.page import COUNT, PERCENT, POINTS, RATIO, Content, Page, plotted
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Area, DropDown, Series, Sheet
from xlscore.settings.characteristics_sheet import CHOICES, MARK_COLUMN, Field, bin_fields, setting_fields

# Charts take time to draw. Screen draws more of them than a fit, which is about the card.
_MOST_CHARTS, _MOST_AFTER_FIT = 250, 25
_STRENGTHS = ((0.5, "very strong"), (0.3, "strong"), (0.1, "medium"), (0.02, "weak"), (0, "very weak"))
_TRENDS = {
    "up": "falls",
    "down": "rises",
    "peak": "falls, then rises",
    "valley": "rises, then falls",
    "none": "zigzags",
}
_CHART_ROWS, _ROW_HEIGHT = 14, 15
_RULED = replace(look.TEXT, line_above=look.RULE)
_INPUT = replace(look.cell_style(None, _RULED), fill=look.EDITABLE, number_format="@")

Listed = tuple[str, str | None, Iterable[Content]]


def screen_sheets(placement: Placement, screening: Screening, notes: Sequence[Note] = ()) -> list[Sheet]:
    return [
        _ranking(placement.name("screen"), screening, notes),
        _bins(placement.name("characteristics"), screening),
    ]


def _strength(iv: float) -> str:
    return next(word for least, word in _STRENGTHS if iv >= least)


def _figures(items: Sequence[Candidate], wide: float) -> list[tuple[float, Listed]]:
    """The columns that every Screen sheet has, each with its width."""
    return [
        (wide, ("Characteristic", None, [item.name for item in items])),
        (8, ("IV", RATIO, [item.counts.iv for item in items])),
        (13, ("Strength", None, [_strength(item.counts.iv) for item in items])),
        (8, ("Gini", RATIO, [item.counts.gini for item in items])),
        (8, ("Blanks", PERCENT, [item.blank_share for item in items])),
        (20, ("Risk, as the value rises", None, [_TRENDS.get(item.trend) for item in items])),
        (wide, ("Closest correlate", None, [item.correlate and item.correlate[0] for item in items])),
        (11, ("Correlation", "0.00", [item.correlate and item.correlate[1] for item in items])),
    ]


def _ranking(name: str, screening: Screening, notes: Sequence[Note]) -> Sheet:
    items, reading = screening.candidates, screening.reading
    wide = look.fitting_width([*(item.name for item in items), *reading.left_out], 18, 36)
    columns = _figures(items, wide)
    about = (
        "Each candidate on its own, by its information value (IV) on the rows that are learned from. Under 0.02 it "
        "tells little; above 0.5, make sure that it is known when a customer applies."
    )
    if screening.late:
        columns.append((9, ("Latest: PSI", RATIO, [item.psi for item in items])))
        columns.append((9, ("Latest: IV", RATIO, [item.late_iv for item in items])))
        about += f" The latest loans are {screening.late}; a PSI above 0.1 says that they fall in other bins."
    columns.append((26, ("Look out", None, ["; ".join(item.cautions) or None for item in items])))
    if screening.held_out:
        verdicts = [f"no: {item.why_dropped}" if item.points is None else "yes" for item in items]
        columns.append((54, ("On the card", None, verdicts)))
    page = Page.titled(name, [width for width, _ in columns], "Characteristic analysis", about)
    page.gap()
    header = page.row
    page.listing(*(column for _, column in columns))
    page.heading("Columns that are no candidates")
    for column, why in reading.left_out.items():
        page.fact(column, why)
    page.notes(notes)
    return page.sheet(landscape=True, frozen=(header, 1), print_header_row=header)


def _bins(name: str, screening: Screening) -> Sheet:
    held_out = screening.held_out
    items = sorted(screening.candidates, key=lambda item: item.points is None)
    on_card = sum(item.points is not None for item in items)
    shown = items[: max(on_card, _MOST_AFTER_FIT) if held_out else _MOST_CHARTS]
    about = (
        "To reclass, change the yellow cells and press Fit. A range's cell holds where the next starts: clear it to "
        "join the two, or type 30; 35 to split the range. Type a category into another bin's cell to move it there. "
        "WoE is the weight of evidence: above 0, a bin is safer than average."
    )
    if held_out:
        about += f" The held-out PD is the bad rate that was forecast for a bin's loans, by {held_out.how}."
    if len(shown) < len(items):
        about += f" These are the first {len(shown)} of {len(items):,}" + (
            "; Screen charts more." if held_out else "."
        )
    figures = len(_columns(shown[0], screening)) - 1
    page = Page.titled(name, [28, *[10.5] * figures, 34, 2, 80], "Characteristics", about)
    page.widths[MARK_COLUMN] = 0
    drop_downs, lists = [], {}
    for column, (option, choices) in enumerate(CHOICES.items(), MARK_COLUMN + 1):
        page.widths[column], lists[option] = 0, Area(1, column, len(choices), column)
        for row, choice in enumerate(choices, 1):
            page.put(row, column, choice)
    for item in shown:
        drop_downs += [
            DropDown(cell, lists[option]) for option, cell in _block(page, item, screening).items()
        ]
    return page.sheet(landscape=True, drop_downs=drop_downs)


def _columns(item: Candidate, screening: Screening) -> list[Listed]:
    counts, held_out = item.counts, screening.held_out
    nothing = [None] * len(counts.good)
    columns: list[Listed] = [
        (
            "Bin",
            None,
            [label if len(label) <= 44 else f"{label[:40]}…" for label in item.characteristic.labels],
        ),
        ("Accounts", COUNT, counts.accounts.tolist()),
        ("Share", PERCENT, (counts.accounts / counts.accounts.sum()).tolist()),
        ("Bad rate", PERCENT, counts.bad_rate.tolist()),
        ("WoE", "0.00", counts.woe.tolist()),
    ]
    if not held_out:
        return [*columns, ("IV", RATIO, counts.iv_parts.tolist())]
    rates = {"Held-out bad rate": item.held_out_bad_rate} if held_out.is_test_table else {}
    for header, rate in (rates | {"Held-out PD": item.held_out_pd}).items():
        columns.append((header, PERCENT, nothing if rate is None else rate.tolist()))
    return [*columns, ("Risk points", POINTS, item.points or nothing)]


def _block(page: Page, item: Candidate, screening: Screening) -> dict[str, Area]:
    """Returns the cells that offer choices, by their option."""
    facts = [
        f"IV {item.counts.iv:.3f} ({_strength(item.counts.iv)})",
        f"Gini {item.counts.gini:.3f}",
        *item.cautions,
    ]
    dropped = f" Not on the card: {item.why_dropped}." if item.why_dropped else ""
    page.heading(item.name, f"{', '.join(facts)}.{dropped}")
    top, columns = page.row, _columns(item, screening)
    edit = len(columns) + 1
    fields = bin_fields(item.characteristic)
    header = {"number": "The next bin starts at, or codes", "category": "Categories in the bin", "group": ""}
    table = page.listing(*columns, (header[item.characteristic.kind], None, [None] * len(fields)))
    for row, field in enumerate(fields, table.top):
        if field:
            _put_field(page, row, edit, field)
    page.row += 1
    cells = {}
    for label, field in setting_fields(item.predictor, item.trend):
        page.put(page.row, edit - 1, label, replace(look.QUIET, align="right"))
        _put_field(page, page.row, edit, field)
        cells[field.option] = Area(page.row, edit, page.row, edit)
        page.row += 1
    page.row = max(page.row, top + _CHART_ROWS)
    page.heights |= {row: page.heights.get(row, _ROW_HEIGHT) for row in range(top, page.row)}
    series: list[Series] = [
        plotted("Share", table, 1, 3, "B4C7DC"),
        plotted("Bad rate", table, 1, 4, look.ALERT, markers=True, is_second=True),
    ]
    if (item.held_out_pd is not None) and screening.held_out:
        name = "Held-out bad rate" if screening.held_out.is_test_table else "Held-out PD"
        series.append(plotted(name, table, 1, 6, line="dashed", markers=True, is_second=True))
    over = Area(top, page.span, min(page.row - 1, top + 2 * _CHART_ROWS), page.span)
    axes = {"y_format": "0%", "second_title": "Bad rate", "second_format": "0%"}
    page.chart("column", (item.name, "Bin", "Share of accounts"), over, *series, **axes)
    return cells


def _put_field(page: Page, row: int, column: int, field: Field) -> None:
    page.put(row, column, field.text or None, replace(_INPUT, wrap=True))
    if len(field.text) + 8 > page.widths[column]:
        page.heights[row] = max(
            page.heights.get(row, 0), look.text_height(field.text, page.widths[column] - 6)
        )
    page.put(row, MARK_COLUMN, replace(field, column=column).mark)
