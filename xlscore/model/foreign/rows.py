"""The rows of a card's table: which columns hold what, and which decimal mark its numbers have."""

import datetime as dt
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from xlscore.errors import InputError, NoTableError, Place
from xlscore.model.foreign.intervals import Interval, interval_between, read_interval, written_number
from xlscore.model.scorecard import DECIMALS
from xlscore.table.cells import Cell, Grid
from xlscore.table.dates import DAY_AND_MONTH
from xlscore.table.limits import MAX_BINS
from xlscore.table.numbers import number_readings
from xlscore.table.text import BLANK_WORDS, fold, number_text

NO_CARD = "no card was found. Give its columns the headers Characteristic, Bin and Points."
BASE = ("basepoints", "basescore", "base", "intercept", "constant", "offset")
CUTOFF = ("cutoff", "cutoffscore", "passmark")
_TOTAL = ("total", "totals", "totalscore", "totalpoints")

# The headers of each column, the likeliest first. Only their letters count, and a plural is the same word.
_HEADERS = {
    "name": "characteristic variable variablename feature featurename predictor field factor column var name attribute",
    "lower": "min minimum minvalue lower lowerlimit lowerbound loweredge low from valuefrom binmin start left above",
    "upper": "max maximum maxvalue upper upperlimit upperbound upperedge high to valueto binmax upto end right below",
    "bin": "bin band range interval attribute category value binning bucket level answer condition label group class",
    "points": "points scorecardpoints scorepoints score pts partialscore",
}
_INCLUDED, _EXCLUDED = re.compile(r"incl|[<>]=|[≤≥]"), re.compile(r"excl|[<>](?!=)|below|above")
_ROWS_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Row:
    name: str
    text: str
    """Its bin, as it is written."""
    points: float
    place: Place
    """Of its bin."""
    decimal: str | None = None
    """The decimal mark of the numbers in ``text``."""
    limits: Interval | None = None
    """Its range, where the table has columns of lower and upper limits."""
    is_empty: bool = False
    """Whether the table says that no loan fell in it."""


@dataclass(frozen=True)
class Layout:
    """Where a sheet has its card."""

    top: int
    """The number of the header's row, or of the rows above a table that has no header."""
    columns: dict[str, int]
    """By what they hold, from 0. Without ``name``, each characteristic is a heading above its bins."""
    titles: tuple[str, ...] = ()

    def cell(self, cells: Sequence[Cell], role: str) -> Cell:
        column = self.columns.get(role, len(cells))
        return cells[column] if column < len(cells) else None

    def place(self, row: Place, *roles: str) -> Place:
        """The cell of the first of these columns that the table has."""
        return replace(row, column=next(self.columns[role] for role in roles if role in self.columns) + 1)

    @property
    def only_limit(self) -> str | None:
        """Which of "lower" and "upper" it has, if it has just one."""
        limits = [role for role in ("lower", "upper") if role in self.columns]
        return limits[0] if len(limits) == 1 else None

    @property
    def is_toads(self) -> bool:
        """Its export has these headers, after pandas' column of row numbers."""
        return self.titles == ("", "name", "value", "score")


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def titled_layout(grid: Grid) -> Layout | None:
    """The columns under headers that we know."""
    for number, cells in enumerate(grid[:_ROWS_ABOVE_HEADER], 1):
        titles = tuple(fold(_text(cell)) for cell in cells)
        words = [letters(re.sub(r"\(.*\)|(?:in|ex)cl\w*", "", title)).removesuffix("s") for title in titles]
        columns: dict[str, int] = {}
        for role, headers in _HEADERS.items():
            known = [header.removesuffix("s") for header in headers.split()]
            free = [words.index(x) for x in known if x in words and words.index(x) not in columns.values()]
            if free:
                columns[role] = free[0]
        if "bin" in columns and not {"lower", "upper"} <= set(columns):
            columns = {role: at for role, at in columns.items() if role not in ("lower", "upper")}
        if {"name", "points"} < set(columns):
            return Layout(number, columns, titles)
        if "points" in columns and len(columns) == 2 and _has_headings(grid[number:], columns):
            return Layout(number, {"bin": min(columns.values()), "points": columns["points"]}, titles)
    return None


def untitled_layout(grid: Grid) -> Layout | None:
    """With other headers or none, there must be just the three columns."""
    filled = [[column for column, cell in enumerate(cells) if _text(cell)] for cells in grid]
    columns = sorted({column for row in filled for column in row})
    if len(columns) != 3 or columns not in filled:
        return None
    first = filled.index(columns)
    has_header = written_number(_text(grid[first][columns[2]])) is None
    return Layout(first + has_header, dict(zip(("name", "bin", "points"), columns, strict=True)))


def _has_headings(body: Grid, columns: dict[str, int]) -> bool:
    """Whether two columns hold all there is, and start with a name that has no points."""
    filled = [{column for column, cell in enumerate(cells) if _text(cell)} for cells in body]
    used = [row for row in filled if row]
    left = min(columns.values())
    return left != columns["points"] and {left} in used[:3] and set().union(*used) == set(columns.values())


def read_rows(grid: Grid, layout: Layout, sheet: str, decimal: str | None = None) -> list[Row]:
    """A characteristic's name may stand in its first row alone."""
    body = [
        (Place(sheet, number), cells)
        for number, cells in enumerate(grid[layout.top :], layout.top + 1)
        if any(map(_text, cells)) and tuple(fold(_text(cell)) for cell in cells) != layout.titles
    ]
    if len(body) > 4 * MAX_BINS:  # Headings and special rows are no bins, so the card is counted again later.
        raise too_many_bins(len(body), sheet)
    points_mark, bins_mark = (decimal, decimal) if decimal else _decimal_marks(body, layout)
    rows, name = [], ""
    for place, cells in body:
        named, text = _text(layout.cell(cells, "name")), _text(layout.cell(cells, "bin"))
        points = _text(layout.cell(cells, "points"))
        if "name" not in layout.columns and (not points or letters(text) in (*BASE, *CUTOFF)):
            named, text = text, ""
        if _is_total(named, text) or _is_unused(named, text, points):
            continue
        name = named or name
        row = _bin(Row(name, text, 0, place, bins_mark), cells, layout)
        if row.text or points:
            rows.append(replace(row, points=_points(row, cells, layout, points_mark)))
    if not rows:
        raise NoTableError("the card has no rows. Enter a bin and its points in each.", Place(sheet))
    if not rows[0].name:
        raise InputError(
            "the characteristic is missing. Enter its name.", layout.place(rows[0].place, "name", "bin")
        )
    return _closed_by_neighbours(rows, layout.only_limit) if layout.only_limit else rows


def _closed_by_neighbours(rows: list[Row], limit: str) -> list[Row]:
    """With one column of limits, as in a lookup table, each range reaches to where its neighbour begins."""
    by_name: dict[str, list[tuple[Interval, int]]] = {}
    for at, row in enumerate(rows):
        if row.limits:
            by_name.setdefault(fold(row.name), []).append((row.limits, at))
    for ranges in by_name.values():
        ranges.sort(key=lambda entry: (entry[0].lower, entry[0].upper))
        for (below, first), (above, second) in pairwise(ranges):
            if limit == "lower":
                closed = replace(below, upper=above.lower, has_upper=not above.has_lower)
                rows[first] = replace(rows[first], limits=closed)
            else:
                closed = replace(above, lower=below.upper, has_lower=not below.has_upper)
                rows[second] = replace(rows[second], limits=closed)
    return rows


def too_many_bins(count: int, sheet: str) -> InputError:
    message = (
        f"the card has {count:,} bins, and the limit is {MAX_BINS:,}. Join bins that have the same points."
    )
    return InputError(message, Place(sheet))


def _is_total(name: str, text: str) -> bool:
    return letters(text or name) in _TOTAL and not (name and text)


def _is_unused(name: str, text: str, points: str) -> bool:
    """MATLAB's row for blanks where it has none, and the rows of our own sheet that are not about points."""
    if (text, points.lower()) in (("<missing>", "nan"), ("<missing>", "")):
        return True
    return name in ("VC bound", "Usual deal", "Odds curve", "Format", "Record") or (
        name.startswith("Grade ") and text.startswith("PD up to")
    )


def _bin(row: Row, cells: Sequence[Cell], layout: Layout) -> Row:
    """The row with its bin, from the columns of limits if they are filled."""
    row = replace(row, place=layout.place(row.place, "bin", "lower", "upper"))
    cell = layout.cell(cells, "bin")
    if not isinstance(cell, str | int | float | None) or DAY_AND_MONTH.fullmatch(row.text):
        raise InputError(
            "this bin has become a date or an error, as 1-5 does when it is typed. Write it as 1 to 5.",
            row.place,
        )
    if "count" in layout.titles:
        count = cells[layout.titles.index("count") :][:1]
        row = replace(row, is_empty=[*map(_text, count)] == ["0"])
    if layout.columns.keys() & {"lower", "upper"} and (limited := _with_limits(row, cells, layout)):
        return limited
    return replace(row, decimal=".") if isinstance(cell, float) else row


def _with_limits(row: Row, cells: Sequence[Cell], layout: Layout) -> Row | None:
    lower, upper = (_limit(layout.cell(cells, role), row.decimal) for role in ("lower", "upper"))
    if not (lower or upper):
        return _without_limits(row, cells, layout)
    place = layout.place(row.place, "lower" if lower else "upper")
    if lower == upper or not (limits := interval_between(lower, upper, row.decimal)):
        # One value, or a category, or limits that have their own signs.
        text = lower if lower == upper else " to ".join(filter(None, (lower, upper)))
        if lower and upper and lower != upper and not read_interval(text, row.decimal):
            raise InputError(f'the limits "{lower}" and "{upper}" are not numbers. Enter two numbers.', place)
        return replace(row, text=text, place=place)
    text = f"{lower} to {upper}" if lower and upper else f"from {lower}" if lower else f"up to {upper}"
    return replace(row, text=text, limits=_as_titled(limits, layout), place=place)


def _without_limits(row: Row, cells: Sequence[Cell], layout: Layout) -> Row | None:
    is_missing = any(_text(layout.cell(cells, role)) for role in ("lower", "upper"))  # NA in both.
    if is_missing and not row.text:
        return replace(row, text="Missing")
    is_open = (
        layout.only_limit
        and _text(layout.cell(cells, "points"))
        and letters(row.name) not in (*BASE, *CUTOFF)
    )
    return replace(row, text="the open range", limits=Interval(-math.inf, math.inf)) if is_open else None


def _as_titled(limits: Interval, layout: Layout) -> Interval:
    """Both limits are included, unless a header says otherwise, as "Below" or "Min (exclusive)" does."""
    lower, upper = (
        layout.titles[layout.columns[x]] if x in layout.columns else "" for x in ("lower", "upper")
    )
    return replace(
        limits,
        has_lower=not _EXCLUDED.search(lower),
        has_upper=not _EXCLUDED.search(upper),
        keeps_upper=bool(_INCLUDED.search(upper) and not _INCLUDED.search(lower)),
        is_loose=True,
    )


def _limit(cell: Cell, decimal: str | None) -> str:
    """As it would be typed with this decimal mark, or empty for an open end."""
    if isinstance(cell, dt.date):
        return cell.strftime("%Y-%m-%d")
    if isinstance(cell, float) and decimal == ",":
        return _text(cell).replace(".", ",")
    return "" if fold(_text(cell)) in BLANK_WORDS else _text(cell)


def _points(row: Row, cells: Sequence[Cell], layout: Layout, decimal: str | None) -> float:
    cell = layout.cell(cells, "points")
    text, place = _text(cell), layout.place(row.place, "points")
    if not text and (letters(row.name) in (*BASE, *CUTOFF) or row.name.startswith("Rule: ")):
        return _setting(row)
    points = written_number(text, "." if isinstance(cell, float) else decimal)
    if points is None:
        cause = f'the points are "{text}", which is not a number' if text else "this bin has no points"
        raise InputError(f"{cause}. Enter a number, or remove the row.", place)
    return round(points, DECIMALS)


def _setting(row: Row) -> float:
    """Base points or a cut-off may stand in the column of bins, or of limits."""
    if row.limits:
        return next(filter(math.isfinite, (row.limits.lower, row.limits.upper)), 0)
    return written_number(row.text, row.decimal) or 0


def _decimal_marks(
    body: Sequence[tuple[Place, Sequence[Cell]]], layout: Layout
) -> tuple[str | None, str | None]:
    """Those of the points and of the bins. Each goes by its own numbers first, and then by the other's."""

    def typed(*roles: str) -> list[tuple[str, Place]]:
        cells = ((layout.cell(row, role), place, role) for place, row in body for role in roles)
        return [(cell, layout.place(place, role)) for cell, place, role in cells if isinstance(cell, str)]

    points = typed("points")
    edges = typed("lower", "upper")
    edges += [(number, place) for text, place in typed("bin") for number in _edges_in(text)]
    of_points, of_edges = _shown_mark(text for text, _ in points), _shown_mark(text for text, _ in edges)
    if not (of_points or of_edges):
        # 12.345 is surely a fraction and the edge 2,000 surely is not. But 1.200 and the points 12,345 are unclear.
        _refuse_unclear(points, r"\.\d\d0|,\d{3}")
        _refuse_unclear(edges, r"\.\d00")
    return of_points or of_edges, of_edges or of_points


def _edges_in(text: str) -> list[str]:
    """The numbers in a range, unless a comma may stand between them, as in [0,5)."""
    if not re.search(r"\d[.,]\d", text) or not read_interval(text):
        return []
    if text.strip()[0] in "[(]" and not re.search("[;~]|, ", text):
        return ["0.5"] if "." in text else []
    return re.findall(r"\d+(?:[.,]\d+)+", text)


def _shown_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the first number that can be read in only one way."""
    for text in texts:
        with_point, with_comma = number_readings(text) or (0, 0)
        if math.isnan(with_point) != math.isnan(with_comma):
            return "," if math.isnan(with_point) else "."
    return None


def _refuse_unclear(numbers: Sequence[tuple[str, Place]], ending: str) -> None:
    doubtful = [(text, place) for text, place in numbers if len(set(number_readings(text) or ())) == 2]
    if doubtful and all(re.search(rf"(?:{ending})\D*$", text) for text, _ in doubtful):
        text, place = doubtful[0]
        smaller, larger = map(number_text, sorted(number_readings(text) or (), key=abs))
        raise InputError(
            f'"{text}" could be {smaller} or {larger}. Give the decimal mark, . or , in the option decimal.',
            place,
        )


def _text(cell: Cell) -> str:
    if isinstance(cell, float) and math.isfinite(cell):
        return number_text(cell)
    return "" if cell is None else str(cell).strip()
