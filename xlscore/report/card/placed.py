"""Where each part of a card lies on its sheet, and the cells there that work out its reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from xlscore.model.compiler import Cells
from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import SHORTFALL_DECIMALS
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow
from xlscore.report.layout.sheet import Area, Formula, Sheet, Value
from xlscore.table.text import number_text

DEFAULT, WORDING, BEST, BEST_RISK = "Default reason", "Reason given", "Best", "Best risk"
STRENGTH, RANK, UNSEEN = "Strength", "Rank", "Unseen"
WORKING = (DEFAULT, WORDING, BEST, BEST_RISK, STRENGTH, RANK, UNSEEN)

_ROWS = 100_000
"""A reason's strength is its shortfall times this, less its row, so of equals the first is the stronger."""
_LEADING = 10**8
"""What stands for the shortfall of the deal. A rule's is one more, and an answer's less."""

_SETTINGS = {
    "cutoff": (grid.POINTS, "cutoff"),
    "refer band": (grid.POINTS, "refer"),
    "usual deal": (grid.POINTS, "deal"),
    "grade": (grid.VALUE, "grade"),
    "knot score": (grid.FROM, "odds"),
    "knot log-odds": (grid.VALUE, "odds"),
}
"""The column and the type of row of each of a program's constants."""
_BY_ANSWER = {
    "points": grid.POINTS,
    "deal points": grid.DEAL,
    "unseen": UNSEEN,
    "rank": RANK,
    "label": grid.BIN,
} | {part: header for header, part in grid.TERMS.items()}


@dataclass(frozen=True)
class CardOnSheet:
    card: Scorecard
    sheet: Sheet
    area: Area
    columns: dict[str, int]
    rows: dict[int, CardRow]

    @cached_property
    def _by_section(self) -> dict[int | None, list[int]]:
        found: dict[int | None, list[int]] = {}
        for number, row in self.rows.items():
            found.setdefault(row.section, []).append(number)
        return found

    def rows_of(self, *types: str, section: int | None = None) -> list[int]:
        return [k for k in self._by_section[section] if not types or self.rows[k].type in types]

    def cells(self, header: str, rows: list[int]) -> str:
        """The address, with the sheet, of a column's cells from the first of these rows to the last."""
        return self.local(header, rows[0], rows[-1]).on(self.sheet.name)

    def local(self, header: str, top: int, bottom: int = 0) -> Area:
        return Area(top, self.columns[header], bottom or top, self.columns[header])

    def setting(self, type: str) -> str:
        return self.cells(grid.POINTS, self.rows_of(type))

    def address(self, cells: Cells) -> str:
        """Of one of a program's constants."""
        if cells.part == "leading rank":
            return self.cells(RANK, [self.leading_rows[cells.index]])
        header, type = _SETTINGS[cells.part]
        return self.cells(header, [self.rows_of(type)[cells.index]])

    def looked_up(self, cells: Cells, index: str) -> str:
        """A template of the formula for one of a program's lookups."""
        if cells.part == "reasons":
            words, ranks = (literal(self.cells(header, list(self.rows))) for header in (WORDING, RANK))
            return f"IF({index}=0,NA(),INDEX({words},MATCH({index},{ranks},0)))"
        values = self.cells(_BY_ANSWER[cells.part], self.rows_of(section=cells.index))
        return f"INDEX({literal(values)},{index}+1)"

    @property
    def leading_rows(self) -> list[int]:
        """Those of the rules and of the deal."""
        return self.rows_of("rule") + self.rows_of("deal")

    @property
    def names(self) -> dict[str, tuple[str, Area]]:
        cutoff, bound = (self.local(grid.POINTS, row) for row in self.rows_of("cutoff", "bound"))
        areas = {"xlscore_card": self.area, "xlscore_cutoff": cutoff, "xlscore_vc_bound": bound}
        return {name: (self.sheet.name, area) for name, area in areas.items()}


def literal(text: str) -> str:
    """Text that a template leaves as it is."""
    return text.replace("{", "{{").replace("}", "}}")


def working_cells(on: CardOnSheet) -> Iterator[tuple[int, str, Value | Formula]]:
    """The row, the header and the content of each. They order the reasons as `Reasons` does, and follow edits."""
    for row, rank in zip(on.leading_rows, on.card.reasons.leading, strict=True):
        strength = (_LEADING + (on.rows[row].type == "rule") + 1) * _ROWS
        yield row, STRENGTH, Formula(f"={strength}-ROW()", strength - row)
        yield row, RANK, _rank(on, row, rank)
        yield row, WORDING, Formula(f'={on.local(grid.REASON, row)}&""', on.rows[row].cells[grid.REASON])
    for index in range(len(on.card.sections)):
        yield from _ranks(on, index)
        yield from _wordings(on, index)
        yield from _unseen(on, index)


def _rank(on: CardOnSheet, row: int, rank: int) -> Formula:
    own, every = on.local(STRENGTH, row), on.local(STRENGTH, on.area.top + 1, on.area.bottom)
    return Formula(f"=IF({own}=0,0,RANK({own},{every},1)-COUNTIF({every},0))", rank)


def _unseen(on: CardOnSheet, index: int) -> Iterator[tuple[int, str, Value | Formula]]:
    section, (*rows, other) = on.card.sections[index], on.rows_of(section=index)
    for row in rows:
        is_referred = on.rows[row].code in section.referred
        yield row, UNSEEN, Formula(f'=IF({on.local(grid.REFERRED, row)}="",0,1)', int(is_referred))
    yield other, UNSEEN, int(not section.characteristic.takes_rest)


def _ranks(on: CardOnSheet, index: int) -> Iterator[tuple[int, str, Value | Formula]]:
    section, (*rows, other), at = on.card.sections[index], on.rows_of(section=index), on.local
    stated = [row for row in rows if on.rows[row].code in section.stated]
    if not stated:
        yield from ((row, RANK, 0) for row in (*rows, other))
        return
    ranges = on.rows_of(*grid.RANGES, section=index)
    top, *_, bottom = (ranges if stated[0] in ranges else rows) * 2
    types = at(grid.TYPE, top, bottom)
    barred = f'1E+10*(({at(grid.REFERRED, top, bottom)}<>"")+({types}="blank")+({types}="or blank"))'
    parts = {BEST: ([grid.POINTS], section.points)}
    if on.card.has_deal:
        parts[BEST_RISK] = [grid.POINTS, grid.DEAL], section.risk_points
    for best, (headers, points) in parts.items():
        formula = f"=SUMPRODUCT(MAX({'-'.join(str(at(header, top, bottom)) for header in headers)}-{barred}))"
        yield rows[0], best, Formula(formula, max(points[code] for code in section.stated))
    unit, shortfalls = 10**SHORTFALL_DECIMALS if on.card.method == IMPORTED else 1, section.shortfalls
    takes_rest = section.characteristic.takes_rest
    for row in (*rows, *[other] * takes_rest):
        gaps = (
            f"{at(best, rows[0])}-({'-'.join(str(at(x, row)) for x in own)})"
            for best, (own, _) in parts.items()
        )
        strength = f"MIN({_LEADING - 1},ROUND({unit}*MIN({','.join(gaps)}),0))"
        formula = f'=IF(AND({at(grid.REFERRED, row)}="",{strength}>0),({strength}+1)*{_ROWS}-ROW(),0)'
        value = min(_LEADING - 1, round(unit * float(shortfalls[on.rows[row].code])))
        yield row, STRENGTH, Formula(formula, value and (value + 1) * _ROWS - row)
        yield row, RANK, _rank(on, row, int(on.card.reasons.by_answer[index][row - rows[0]]))
    if not takes_rest:
        yield other, RANK, 0


def _wordings(on: CardOnSheet, index: int) -> Iterator[tuple[int, str, Value | Formula]]:
    section, rows, at = on.card.sections[index], on.rows_of(section=index), on.local
    reason, defaults = at(grid.REASON, rows[0]), section.default_wordings
    for row, default, wording in zip(rows, defaults, section.wordings, strict=False):
        cells, words = on.rows[row].cells, str(at(DEFAULT, row))
        edges = [(header, cells.get(header)) for header in (grid.FROM, grid.BELOW)]
        if same := [
            f"{at(header, row)}={number_text(edge)}"
            for header, edge in edges
            if isinstance(edge, int | float)
        ]:
            # Once an edge has been moved by hand, the label is no longer true.
            words = f"IF(AND({','.join(same)}),{words},{at(grid.NAME, row)})"
        if on.rows[row].type not in ("blank", "or blank"):
            words = f'IF(TRIM({reason})="",{words},{reason}&"")'
        yield row, DEFAULT, default
        yield row, WORDING, Formula(f"={words}", wording)
