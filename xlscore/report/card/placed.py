"""Where each part of a card lies on its sheet, and the cells there that work out its reasons."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from xlscore.model.scorecard import IMPORTED, Scorecard
from xlscore.model.section import SHORTFALL_DECIMALS
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow
from xlscore.report.layout.sheet import Area, Formula, Sheet, Value
from xlscore.table.text import number_text

DEFAULT, WORDING, BEST, BEST_RISK, RANK = "Default reason", "Reason given", "Best", "Best risk", "Rank"
WORKING = (DEFAULT, WORDING, BEST, BEST_RISK, RANK)

ROW_RANKS = 100_000
"""A reason's rank is its strength times this, plus how far its row is above this one."""
_LEADING = 10**8
"""The strength of the deal as a reason. A rule's is one more, and a shortfall's less."""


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

    @property
    def leading_rows(self) -> list[int]:
        """Those of the rules and of the deal."""
        return self.rows_of("rule") + self.rows_of("deal")

    @property
    def names(self) -> dict[str, tuple[str, Area]]:
        cutoff, bound = (self.local(grid.POINTS, row) for row in self.rows_of("cutoff", "bound"))
        areas = {"xlscore_card": self.area, "xlscore_cutoff": cutoff, "xlscore_vc_bound": bound}
        return {name: (self.sheet.name, area) for name, area in areas.items()}


def working_cells(on: CardOnSheet) -> Iterator[tuple[int, str, Value | Formula]]:
    """The row, the header and the content of each. They order the reasons as `Reasons` does, and follow edits."""
    for row in on.leading_rows:
        strength = (_LEADING + (on.rows[row].type == "rule") + 1) * ROW_RANKS
        yield row, RANK, Formula(f"={strength}-ROW()", strength - row)
        yield row, WORDING, Formula(f'={on.local(grid.REASON, row)}&""', on.rows[row].cells[grid.REASON])
    for index in range(len(on.card.sections)):
        yield from _ranks(on, index)
        yield from _wordings(on, index)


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
        formula = f'=IF(AND({at(grid.REFERRED, row)}="",{strength}>0),({strength}+1)*{ROW_RANKS}-ROW(),0)'
        value = min(_LEADING - 1, round(unit * float(shortfalls[on.rows[row].code])))
        yield row, RANK, Formula(formula, value and (value + 1) * ROW_RANKS - row)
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
