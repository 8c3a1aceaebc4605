"""The formulas of the Scores sheet. Hidden columns find each bin's row on the card, and the rest follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from xlscore.errors import column_letters
from xlscore.model.decision import decide, reason
from xlscore.model.hosts import Infix
from xlscore.model.scorecard import Scorecard
from xlscore.report.card import grid
from xlscore.report.card.bin_formulas import literal
from xlscore.report.card.scorecard_sheet import CardOnSheet

RANK = 1000
"""A shortfall of points times this, plus the characteristic's place from the end, sorts as reasons do."""


class Formulas(Infix):
    def first(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        return "".join(f"IF({test},{value}," for test, value in cases) + otherwise + ")" * len(cases)

    def word(self, words: Sequence[str], code: int) -> str:
        return f'"{words[code]}"'


@dataclass(frozen=True)
class ScoreFormulas:
    card: Scorecard
    on: CardOnSheet
    results: list[str]
    """The keys of the first columns, the identifier's among them. The points follow, and then the bins."""
    header_row: int
    """Above it lie each characteristic's reason, and above those its ranked best points."""

    def result(self, key: str) -> str:
        if key.startswith("reason_"):
            return self._reason(int(key.removeprefix("reason_")))
        score, points = self._cell("score"), self._span(0, "{row}")
        if key == "score":
            return f"=SUM({points})"
        if key == "decision":
            cutoff, band = literal(self.on.setting("cutoff")), literal(self.on.setting("refer"))
            return "=" + decide(Formulas(), score, f'{self._cell("flags")}<>""', cutoff, band)
        if key == "pd":
            log_odds = self._term("Log-odds") if self.card.has_terms else self._curve(score)
            return f"=1/(1+EXP(MAX(-50,MIN(50,{log_odds}))))"
        if key == "expected_profit":
            pd = self._cell("pd")
            return f"=(1-{pd})*EXP({self._term('Log-gain')})-{pd}*EXP({self._term('Log-loss')})"
        names = (
            f'IF({self._bin(j)}=0,"; "&{self._letters(j)}${self.header_row},"")' for j in range(self._count)
        )
        return f'=IF(COUNTIF({self._span(self._count, "{row}")},0)=0,"","unseen: "&MID({"&".join(names)},3,32000))'

    def points(self, section: int) -> str:
        return "=" + self._looked_up(grid.POINTS, section)

    def ranked_best(self, section: int) -> str:
        return f"=MAX({self.on.cells(grid.POINTS, self.on.rows_of(section=section))})*{RANK}+{RANK - 1 - section}"

    def reason_text(self, section: int) -> str:
        return f'={self.on.cells(grid.REASON, self.on.rows_of(section=section)[:1])}&""'

    def _reason(self, rank: int) -> str:
        best, texts = (self._span(0, f"${self.header_row - above}") for above in (2, 1))
        key = f"SUMPRODUCT(LARGE({best}-{RANK}*{self._span(0, '{row}')},{rank}))"
        words = f'IF({key}<{RANK},"",INDEX({texts},{RANK}-MOD({key},{RANK})))'
        return "=" + reason(Formulas(), self._cell("decision"), words, '""')

    def _curve(self, score: str) -> str:
        formula = ""
        for low, high in reversed(list(pairwise(self.on.rows_of("odds")))):
            ys, xs, end = (
                literal(self.on.cells(*at))
                for at in ((grid.VALUE, [low, high]), (grid.FROM, [low, high]), (grid.FROM, [high]))
            )
            piece = f"FORECAST({score},{ys},{xs})"
            formula = f"IF({score}<{end},{piece},{formula})" if formula else piece
        return formula

    def _term(self, header: str) -> str:
        return "+".join(self._looked_up(header, j) for j in range(self._count))

    def _looked_up(self, header: str, section: int) -> str:
        unseen = self.on.rows_of("other", section=section)
        column, other = self.on.cells(header, [1, *unseen]), self.on.cells(header, unseen)
        bin = self._bin(section)
        return f"IF({bin}=0,{literal(other)},INDEX({literal(column)},{bin}))"

    @property
    def _count(self) -> int:
        return len(self.card.sections)

    def _cell(self, key: str) -> str:
        return f"${column_letters(self.results.index(key) + 1)}{{row}}"

    def _letters(self, offset: int) -> str:
        return "$" + column_letters(len(self.results) + 1 + offset)

    def _bin(self, section: int) -> str:
        return f"{self._letters(self._count + section)}{{row}}"

    def _span(self, offset: int, row: str) -> str:
        return f"{self._letters(offset)}{row}:{self._letters(offset + self._count - 1)}{row}"
