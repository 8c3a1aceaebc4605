"""A small report that uses everything a sheet can have."""

import numpy as np

from xlscore.report.layout.sheet import (
    Area,
    Bulk,
    BulkColumn,
    Chart,
    DropDown,
    Formula,
    Report,
    Series,
    Sheet,
    Style,
)
from xlscore.table.book import MARK

PLAIN = Style()
HEADER = Style(bold=True, colour="FFFFFF", fill="1F4E79", align="right", vertical="center", wrap=True)
TOTAL = Style(number_format="#,##0.000", italic=True, size=12, indent=1, line_above="808080")


def example_report(points=10, rows=5):
    """Its scores are ``points`` times the row's number, and Card!B8 is ``points`` plus 2."""
    cells = {(1, column): (title, HEADER) for column, title in enumerate(["Band", "Points", "Rate"], 1)}
    for row, (band, value) in enumerate([("low", points), ("middle", -3), ("high", 5)], 2):
        cells[row, 1], cells[row, 2], cells[row, 3] = (band, PLAIN), (value, PLAIN), (row / 10, Style("0%"))
    cells[8, 2] = Formula("=SUM(B2:B4)", points + 2), TOTAL
    bands, values, rates = (Area(2, column, 4, column) for column in (1, 2, 3))
    bars = [Series("Points", bands, values, "1F4E79")]
    lines = [
        Series("Card", rates, values, "1F4E79", markers=True),
        Series("Chance", rates, rates, "999999", line="dashed"),
    ]
    card = Sheet(
        "Card",
        cells,
        widths={1: 20, 9: 0},
        heights={1: 30, 6: 0},
        merged=[Area(9, 1, 9, 3)],
        frozen=(1, 1),
        charts=[
            Chart("scatter", f"Points up to {points}", "Rate", "Points", lines, Area(10, 1, 25, 8), "0%"),
            Chart("column", "Points by band", "Band", "Points", bars, Area(27, 1, 41, 8), y_range=(-5, 25)),
            Chart("bar", "Weight of each band", "Band", "Points", bars, Area(43, 1, 56, 8)),
        ],
        drop_downs=[DropDown(Area(7, 1, 7, 1), bands)],
        print_area=Area(1, 1, 57, 8),
        page_breaks=[42],
    )
    numbers = np.arange(1.0, rows + 1)
    columns = [BulkColumn(numbers), BulkColumn(numbers * points, style=TOTAL, formula="=A{row}*Card!$B$2")]
    scores = Sheet(
        "Scores",
        {(1, 1): ("Row", HEADER), (1, 2): ("Score", HEADER)},
        Bulk(2, rows, columns),
        widths={2: 12},
        gridlines=True,
        landscape=True,
        print_header_row=1,
    )
    names = {
        f"{MARK}card": ("Card", Area(1, 1, 1, 1)),
        f"{MARK}scores": ("Scores", Area(1, 1, 1, 1)),
        "xlscore_cutoff": ("Card", Area(8, 2, 8, 2)),
    }
    return Report([card, scores], names)
