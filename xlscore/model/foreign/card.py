"""Reading a card that was made elsewhere: a table of characteristic, bin and points."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from xlscore.errors import InputError, NoTableError, Note, Place
from xlscore.model.bins import Bin, Blank, Characteristic, Range, Values, holds_blanks, ranges
from xlscore.model.foreign.labels import Interval, Label, is_printed, read_label, written_number
from xlscore.model.scorecard import DECIMALS
from xlscore.model.section import Section, plain
from xlscore.table.cells import Cell, Grid
from xlscore.table.table import Table
from xlscore.table.text import category_key, fold, number_text

_HEADERS = (
    ("characteristic", "variable", "feature", "predictor", "field", "name", "attribute"),
    ("bin", "band", "range", "interval", "attribute", "category", "value", "values", "group"),
    ("points", "scorecard points", "score", "pts"),
)
_BASE = ("basepoints", "basescore", "base", "intercept", "constant")


@dataclass(frozen=True)
class CardLine:
    name: str
    text: str
    points: float
    place: Place
    """Of its bin."""
    is_empty: bool = False
    """Whether the table says that no loan fell in it."""
    label: Label = field(default_factory=Label)


@dataclass(frozen=True)
class ForeignCard:
    sections: tuple[Section, ...]
    cutoff: float | None
    notes: tuple[Note, ...]


def card_lines(grid: Grid, sheet: str, decimal: str | None = None) -> list[CardLine]:
    """A characteristic's name may stand in its first row alone. Raises `NoTableError` if the sheet has no card."""
    top, columns = _header(grid, sheet)
    titles = [fold(_text(cell)) for cell in grid[top - 1]] if top else []
    lines, name = [], ""
    for number, row in enumerate(grid[top:], top + 1):
        cells = [row[column] if column < len(row) else None for column in columns]
        named, text, points = map(_text, cells)
        name = named or name
        if _key(named) in (*_BASE, "cutoff") and not points and text:
            points = "0" if written_number(text, decimal) is None else text
        if not (text or points) or [fold(_text(cell)) for cell in row] == titles:
            continue
        place = Place(sheet, number, columns[1] + 1)
        value = written_number(points, None if isinstance(cells[2], float) else decimal)
        if value is None:
            cause = (
                f'the points are "{points}", which is not a number' if points else "this bin has no points"
            )
            raise InputError(
                f"{cause}. Enter a number, or remove the row.", replace(place, column=columns[2] + 1)
            )
        if not name:
            raise InputError(
                "the characteristic is missing. Enter its name.", replace(place, column=columns[0] + 1)
            )
        if not isinstance(cells[1], str | int | float | None):
            raise InputError(
                "this bin has become a date or an error, as 1-5 does when it is typed. Write it as 1 to 5.",
                place,
            )
        is_empty = any(
            title == "count" and _text(cell) == "0" for title, cell in zip(titles, row, strict=False)
        )
        lines.append(CardLine(name, text, round(value, DECIMALS), place, is_empty))
    if not lines:
        raise NoTableError("the card has no rows. Enter a bin and its points in each.", Place(sheet))
    return lines


def read_foreign(
    lines: Sequence[CardLine],
    special: Mapping[str, Sequence[Sequence[str]]],
    decimal: str | None = None,
    loans: Table | None = None,
) -> ForeignCard:
    """``loans`` tell what the card alone cannot: that ``1-5`` or ``own, outright`` is one of a column's categories."""
    is_library = any(is_printed(line.text) or line.name == "basepoints" for line in lines)
    groups: dict[str, list[CardLine]] = {}
    base, cutoff, notes = 0.0, None, list[Note]()
    for line in lines:
        if _key(line.name) in _BASE:
            base += line.points
        elif _key(line.name) == "cutoff":
            cutoff = _cutoff(line, decimal)
        else:
            groups.setdefault(fold(line.name), []).append(line)
    if not groups:
        raise InputError("the card has no characteristics. Add their bins.", Place(lines[0].place.sheet))
    codes = {fold(name): values for name, values in special.items()}
    sections, unknown = [], list[CardLine]()
    for key, group in groups.items():
        column = loans.find(key) if loans else None
        known = set(column.categories.keys) if column and column.kind == "text" else None
        labelled = [replace(line, label=_label(line, is_library, known, decimal)) for line in group]
        if is_library:
            labelled = list(_with_codes(labelled, codes.get(key, ()), unknown))
        else:
            labelled = list(_with_other(labelled, known or (), notes))
        sections.append(_section(labelled, is_library, decimal))
        if len(group) == 1:
            message = (
                f'"{group[0].name}" has only this bin. If it belongs with others, spell its name as they do.'
            )
            notes.append(Note(message, group[0].place, "warning"))
    if unknown:
        message = (
            f"the card does not say which codes are special, so {len(unknown)} such rows are left out. "
            "If it has special codes, give them in the option special."
        )
        notes.append(Note(message, unknown[0].place, "warning"))
    if rounded := next((line for line in lines if re.fullmatch(r"\(-inf, -?\d+\.\d\d\)", line.text)), None):
        message = (
            "optbinning rounds its edges to print them, so an applicant within 0.005 of one may get the next bin's "
            "points. For the very same scores, fit it with show_digits=8."
        )
        notes.append(Note(message, rounded.place))
    if base:
        notes.append(Note(f"the {number_text(base)} base points are spread over the characteristics."))
    share, rest = divmod(base, len(sections))
    sections = [_raised(section, share + rest * (k == 0)) for k, section in enumerate(sections)]
    return ForeignCard(tuple(sections), cutoff, tuple(notes))


def _header(grid: Grid, sheet: str) -> tuple[int, list[int]]:
    """The header's row, or 0, and the three columns. With other headers or none, there must be just three."""
    for number, row in enumerate(grid[:50], 1):
        titles, columns = [fold(_text(cell)) for cell in row], list[int]()
        for words in _HEADERS:
            columns += [
                titles.index(word) for word in words if word in titles and titles.index(word) not in columns
            ][:1]
        if len(columns) == 3:
            return number, columns
    filled = [[column for column, cell in enumerate(row) if _text(cell)] for row in grid]
    columns = sorted({column for row in filled for column in row})
    if len(columns) != 3 or columns not in filled:
        raise NoTableError(
            "no card was found. Give its columns the headers Characteristic, Bin and Points.", Place(sheet)
        )
    first = filled.index(columns)
    return first + (written_number(_text(grid[first][columns[2]])) is None), columns


def _text(cell: Cell) -> str:
    if isinstance(cell, float) and math.isfinite(cell):
        return number_text(cell)
    return "" if cell is None else str(cell).strip()


def _key(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _cutoff(line: CardLine, decimal: str | None) -> float:
    """A score above it is accepted, unless its row says ``>= 600``."""
    interval = read_label(line.text, False, True, decimal).interval
    if not interval or interval.upper < math.inf:
        return line.points
    return interval.lower - 10.0**-6 * interval.has_lower


def _label(line: CardLine, is_library: bool, categories: set[str] | None, decimal: str | None) -> Label:
    if not line.text:
        raise InputError("the bin is empty. Enter its values, or Missing for blanks.", line.place)
    if categories and category_key(line.text) in categories and not (is_library and line.text == "Missing"):
        return Label(values=(line.text,))
    label = read_label(line.text, is_library, categories is None, decimal)
    if "..." in label.values:
        raise InputError("this list was cut short when it was printed. Write all of its values.", line.place)
    return label


def _with_other(
    lines: Sequence[CardLine], categories: Collection[str], notes: list[Note]
) -> Iterator[CardLine]:
    """A row "Other" is the catch-all, unless another row is, or the loans have a category of that name."""
    has_rest = any(line.label.is_rest for line in lines)
    for line in lines:
        if fold(line.text) not in ("other", "others"):
            yield line
            continue
        is_rest = not has_rest and category_key(line.text) not in categories
        has_rest |= is_rest
        reading = (
            "any value that has no row, and nobody in it is referred. For one category, put it in double quotes"
            if is_rest
            else "one category of that name. Only a row All other takes any value that has no row"
        )
        notes.append(Note(f'"{line.text}" of "{line.name}" is read as {reading}.', line.place))
        yield replace(line, label=Label(is_rest=True)) if is_rest else line


def _with_codes(
    lines: Sequence[CardLine], groups: Sequence[Sequence[str]], unknown: list[CardLine]
) -> Iterator[CardLine]:
    """optbinning prints "Special", or the name of each group of codes, and never the codes themselves."""
    is_number = any(line.label.interval for line in lines)
    named = [
        line
        for line in lines
        if line.label.values == (line.text,)
        and (
            written_number(line.text) is None
            if is_number
            else line.text == "Special" and lines[-1].text == "Missing"
        )
    ]
    if len(named) == 1 and groups:
        groups = [[code for group in groups for code in group]]
    if groups and named and len(groups) != len(named):
        raise InputError(
            f'"{named[0].name}" has {len(named)} special bins, and the option special {len(groups)} groups of codes. '
            "Give one for each, in order.",
            named[0].place,
        )
    for line in lines:
        if line not in named:
            yield line
        elif groups:
            yield replace(line, label=Label(values=tuple(groups[named.index(line)])))
        elif not line.is_empty:
            unknown.append(line)


def _section(lines: Sequence[CardLine], is_library: bool, decimal: str | None) -> Section:
    _refuse_repeats(lines)
    chain = _chain(lines, is_library, decimal)
    steps = [below.steps_to(above) for (_, below), (_, above) in pairwise(chain)]
    edges = [interval.start for _, interval in chain[1:]]
    bins: list[tuple[Bin, float]] = [
        (replace(bin, with_blank=line.label.has_blank), line.points)
        for bin, (line, _) in zip(ranges(edges), chain, strict=False)
    ]
    for line in lines:
        label, is_range = line.label, any(line is other for other, _ in chain)
        if values := label.values if label.interval or not is_range else ():
            if chain:
                values = tuple(
                    v if (n := written_number(v, decimal)) is None else number_text(n) for v in values
                )
            bins.append((Values(values, with_blank=label.has_blank and not is_range), line.points))
        elif label.has_blank and not is_range:
            bins.append((Blank(), line.points))
    if not any(isinstance(bin, Range | Values) for bin, _ in bins):
        raise InputError(f'"{lines[0].name}" has no bin with values. Add some, or remove it.', lines[0].place)
    bins.sort(key=lambda entry: isinstance(entry[0], Blank))
    item = Characteristic(lines[0].name, "number" if chain else "category", tuple(bin for bin, _ in bins))
    if chain:
        is_whole = any(steps) and all(i.lower % 1 == 0 for _, i in chain[1:])
        item = replace(item, is_whole=is_whole, known=Range(chain[0][1].start, chain[-1][1].stop))
    others = [line.points for line in lines if line.label.is_rest]
    item = replace(item, takes_rest=bool(others))
    others += [points for bin, points in bins if holds_blanks(bin) and is_library]
    points = [points for _, points in bins]
    nothing = (0,) * (len(bins) + 1)
    return Section(item, (*points, others[0] if others else min(points)), nothing, nothing)


def _refuse_repeats(lines: Sequence[CardLine]) -> None:
    seen: dict[str, CardLine] = {}
    for line in lines:
        label = line.label
        for value in dict.fromkeys(
            (*label.values, *["(blank)"] * label.has_blank, *[line.text] * label.is_rest)
        ):
            if (first := seen.setdefault(category_key(value), line)) is not line:
                raise InputError(
                    f'"{value}" of "{line.name}" overlaps with row {first.place.row}. Keep it in one bin.',
                    line.place,
                )


def _chain(
    lines: Sequence[CardLine], is_library: bool, decimal: str | None
) -> list[tuple[CardLine, Interval]]:
    """The ranges in order. A lone number is one if it adjoins them or stands between them, and else a code."""
    chain = [(line, line.label.interval) for line in lines if line.label.interval]
    if not chain:
        return []
    for line, interval in chain:
        if not interval.start < interval.stop:
            raise InputError(f'the range "{line.text}" holds no number. Put its lower end first.', line.place)
    low, high = min(i.lower for _, i in chain), max(i.upper for _, i in chain)
    outside = []
    for line in () if is_library else lines:
        numbers = [n for value in line.label.values if (n := written_number(value, decimal)) is not None]
        if line.label.interval or not numbers or max(numbers) - min(numbers) != len(line.label.values) - 1:
            continue
        lone = Interval(min(numbers), max(numbers))
        open_ends = (i for _, i in chain if math.isinf(i.upper - i.lower))
        if not any(i.lower < lone.lower < i.upper for i in open_ends):
            outside.append((line, lone))
    chain += [entry for entry in outside if low <= entry[1].lower <= high]
    chain.sort(key=lambda entry: entry[1].start)
    for entry in sorted(
        outside, key=lambda entry: min(abs(entry[1].lower - low), abs(entry[1].lower - high))
    ):
        if entry[1].upper < low and entry[1].steps_to(chain[0][1]):
            chain.insert(0, entry)
        elif entry[1].lower > high and chain[-1][1].steps_to(entry[1]):
            chain.append(entry)
    for (earlier, below), (line, above) in pairwise(chain):
        pair = f'"{earlier.text}" in row {earlier.place.row} and "{line.text}" of "{line.name}"'
        if below.stop > above.start:
            raise InputError(
                f"{pair} overlap. Let each number fall in one bin, as in 25-39 and 40+.", line.place
            )
        if below.stop < above.start and not below.steps_to(above):
            raise InputError(f"there is a gap between {pair}. Widen one of them, or add a bin.", line.place)
    return chain


def _raised(section: Section, by: float) -> Section:
    return replace(section, points=tuple(plain(round(points + by, DECIMALS)) for points in section.points))
