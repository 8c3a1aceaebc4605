"""Where each part of a card lies on its sheet, and the cells there that work out its reasons.

The reasons must follow an edit of the points, so hidden columns repeat in formulas what `Reasons` does in Python:

1. Each characteristic's first row has its baselines: the points of its best answer, and of the average applicant.
2. Each answer's strength is its shortfall from those.
3. The strengths of all answers are ranked together. An applicant's reasons are then the highest ranks among their own
   answers, and each rank leads back to its wording.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from xlscore.model.compiler import Cells
from xlscore.model.reasons import DEAL, MAJOR, RULE, TIER
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import AVERAGE_DECIMALS, NUDGE
from xlscore.report.card import grid
from xlscore.report.card.grid import CardRow
from xlscore.report.layout.sheet import Area, Formula, Sheet, Value
from xlscore.table.text import number_text

DEFAULT, WORDING = "Default reason", "Reason given"
BEST, BEST_RISK, AVERAGE, AVERAGE_RISK = "Best", "Best risk", "Average", "Average risk"
STRENGTH, RANK, UNSEEN = "Strength", "Rank", "Unseen"
WORKING = (DEFAULT, WORDING, BEST, BEST_RISK, AVERAGE, AVERAGE_RISK, STRENGTH, RANK, UNSEEN)
"""Hidden columns. They put the reasons in order as `Reasons` does, and follow edits."""

Content = tuple[int, str, Value | Formula]
"""A working cell's row, header and content."""

_ROWS = 100_000
"""A cell holds a reason's strength times this, less its row, so that of equals the first is the stronger."""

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
    "log_odds": grid.LOG_ODDS,
}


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
            return self.cells(RANK, [self.leading_rows[cells.number]])
        if cells.part == "minor reasons":
            return self.cells(RANK, self.rows_of("format"))
        header, type = _SETTINGS[cells.part]
        return self.cells(header, [self.rows_of(type)[cells.number]])

    def looked_up(self, cells: Cells, index: str) -> str:
        """A template of the formula for one of a program's lookups."""
        if cells.part == "reasons":
            words, ranks = (literal(self.cells(header, self.reason_rows)) for header in (WORDING, RANK))
            return f"IF({index}=0,NA(),INDEX({words},MATCH({index},{ranks},0)))"
        values = self.cells(_BY_ANSWER[cells.part], self.rows_of(section=cells.number))
        return f"INDEX({literal(values)},{index}+1)"

    @property
    def leading_rows(self) -> list[int]:
        """Those of the rules and of the deal."""
        return self.rows_of("rule") + self.rows_of("deal")

    @cached_property
    def reason_rows(self) -> list[int]:
        """All those that may give a reason."""
        return sorted([*self.leading_rows, *(k for k, row in self.rows.items() if row.section is not None)])

    @property
    def names(self) -> dict[str, tuple[str, Area]]:
        cutoff, bound = (self.local(grid.POINTS, row) for row in self.rows_of("cutoff", "bound"))
        areas = {"xlscore_card": self.area, "xlscore_cutoff": cutoff, "xlscore_vc_bound": bound}
        return {name: (self.sheet.name, area) for name, area in areas.items()}


def literal(text: str) -> str:
    """Text that a template leaves as it is."""
    return text.replace("{", "{{").replace("}", "}}")


def working_cells(on: CardOnSheet) -> Iterator[Content]:
    reasons = on.card.reasons
    for row, rank in zip(on.leading_rows, reasons.leading, strict=True):
        strength = (RULE if on.rows[row].type == "rule" else DEAL) * TIER
        yield from _ranked(on, row, str(strength), strength, rank)
        yield row, WORDING, Formula(f'={on.local(grid.REASON, row)}&""', on.rows[row].cells[grid.REASON])
    for index in range(len(on.card.sections)):
        yield from _shortfalls(on, index)
        yield from _wordings(on, index)
        yield from _unseen(on, index)
    strengths = _all_strengths(on)
    minor = f"=SUMPRODUCT(({strengths}>0)*({strengths}<{MAJOR * TIER * _ROWS}))"
    yield on.rows_of("format")[0], RANK, Formula(minor, reasons.minor_count)


def _all_strengths(on: CardOnSheet) -> Area:
    return on.local(STRENGTH, on.reason_rows[0], on.reason_rows[-1])


def _ranked(on: CardOnSheet, row: int, formula: str, strength: int, rank: int) -> Iterator[Content]:
    own, every = on.local(STRENGTH, row), _all_strengths(on)
    value = (strength + 1) * _ROWS - row if strength else 0
    yield row, STRENGTH, Formula(f"=IF({formula}>0,({formula}+1)*{_ROWS}-ROW(),0)", value)
    yield row, RANK, Formula(f"=IF({own}=0,0,RANK({own},{every},1)-COUNTIF({every},0))", rank)


def _unseen(on: CardOnSheet, index: int) -> Iterator[Content]:
    section, (*rows, other) = on.card.sections[index], on.rows_of(section=index)
    for row in rows:
        is_referred = on.rows[row].code in section.referred
        yield row, UNSEEN, Formula(f'=IF({on.local(grid.REFERRED, row)}="",0,1)', int(is_referred))
    yield other, UNSEEN, int(not section.characteristic.takes_rest)


def _shortfalls(on: CardOnSheet, index: int) -> Iterator[Content]:
    card, section, rows = on.card, on.card.sections[index], on.rows_of(section=index)
    best = average = list(_best(on, index)) if section.stated else []
    yield from best
    if card.reasons_from_average and section.within.accounts.any():
        average = list(_averages(on, index))
        yield from average

    def shortfall(row: int, baselines: list[Content]) -> str:
        if not baselines:
            return "0"
        gaps = (
            f"{on.local(header, rows[0])}-{points}"
            for (_, header, _), points in zip(baselines, _points(on, row, row), strict=True)
        )
        return f"MIN({TIER - 1},ROUND({card.shortfall_unit}*MIN({','.join(gaps)}),0))"

    for row, strength, rank in zip(
        rows, card.reasons.strengths[index], card.reasons.by_answer[index], strict=True
    ):
        major, minor = shortfall(row, average), shortfall(row, best)
        either = minor if index == card.divider else f"IF({major}>0,{MAJOR * TIER}+{major},{minor})"
        formula = "0" if on.rows[row].type == "outside" else f"IF({on.local(UNSEEN, row)}=1,0,{either})"
        yield from _ranked(on, row, formula, int(strength), int(rank))


def _points(on: CardOnSheet, top: int, bottom: int) -> list[str]:
    """The points of these rows, and their risk points if the card has deal points."""
    points = str(on.local(grid.POINTS, top, bottom))
    return [points, f"({points}-{on.local(grid.DEAL, top, bottom)})"] if on.card.has_deal else [points]


def _best(on: CardOnSheet, index: int) -> Iterator[Content]:
    """Of the stated answers: the ranges if there are any, and never a blank or a referred bin."""
    section = on.card.sections[index]
    rows = [row for row in on.rows_of(section=index) if on.rows[row].type not in ("outside", "other")]
    ranges = on.rows_of(*grid.RANGES, section=index)
    among = ranges if any(on.rows[row].code in section.stated for row in ranges) else rows
    types, referred = (on.local(header, among[0], among[-1]) for header in (grid.TYPE, grid.REFERRED))
    # Excel 2007 has no MAXIFS, so the rows that must not count are pushed far below the others.
    barred = f'1E+10*(({referred}<>"")+({types}="blank")+({types}="or blank"))'
    parts = (BEST, BEST_RISK), _points(on, among[0], among[-1]), section.baselines(from_average=False)
    for header, points, value in zip(*parts, strict=False):
        yield rows[0], header, Formula(f"=SUMPRODUCT(MAX({points}-{barred}))", value)


def _averages(on: CardOnSheet, index: int) -> Iterator[Content]:
    section, (top, *_, bottom) = on.card.sections[index], on.rows_of(section=index)
    good, bad = (on.local(header, top, bottom) for header in (grid.GOOD, grid.BAD))
    parts = (AVERAGE, AVERAGE_RISK), _points(on, top, bottom), section.baselines(from_average=True)
    for header, points, value in zip(*parts, strict=False):
        mean = f"SUMPRODUCT({points}*({good}+{bad}))/SUM({good},{bad})"
        yield top, header, Formula(f"=ROUND({mean}+{NUDGE:.9f},{AVERAGE_DECIMALS})", value)


def _wordings(on: CardOnSheet, index: int) -> Iterator[Content]:
    section, rows, at = on.card.sections[index], on.rows_of(section=index), on.local
    reason, defaults = at(grid.REASON, rows[0]), section.default_wordings
    for row, default, wording in zip(rows, defaults, section.wordings, strict=False):
        cells, words = on.rows[row].cells, str(at(DEFAULT, row))
        edges = [(header, cells.get(header)) for header in (grid.FROM, grid.BELOW)]
        same = [
            f"{at(header, row)}={number_text(edge)}"
            for header, edge in edges
            if isinstance(edge, int | float)
        ]
        if same:
            # Once an edge has been moved by hand, the label is no longer true.
            words = f"IF(AND({','.join(same)}),{words},{at(grid.NAME, row)})"
        if on.rows[row].type not in ("blank", "or blank"):
            words = f'IF(TRIM({reason})="",{words},{reason}&"")'
        yield row, DEFAULT, default
        yield row, WORDING, Formula(f"={words}", wording)
