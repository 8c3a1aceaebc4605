"""A sheet's formulas as a host. Working cells find each answer's row on the card, and the rest follows.

The Scores sheet and the Calculator lay the same cells out differently.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlscore.model.base import Scored
from xlscore.model.hosts import Arrays, constant, rendered
from xlscore.report.card import grid
from xlscore.report.card.bin_formulas import (
    LONGEST_FORMULA,
    CellReading,
    bin_reading,
    is_listed,
    key_reading,
    literal,
    number_reading,
)
from xlscore.report.card.placed import RANK, ROW_RANKS, WORDING, CardOnSheet
from xlscore.report.layout.sheet import BulkColumn, Formula
from xlscore.table.table import Column, Table
from xlscore.table.text import BLANK_WORDS, fold, key_number, number_text


@dataclass(frozen=True)
class Addresses:
    """Each is a template, as `BulkColumn.formula` is."""

    source: Callable[[Column], str]
    result: Callable[[str], str]
    """By the name of a scored table's column."""
    points: Callable[[int], str]
    """By the section. They are adjacent, as the working cells are."""
    working: Callable[[int], str]


class ScoreFormulas:
    def __init__(self, on: CardOnSheet, table: Table, scored: Scored, at: Addresses) -> None:
        self.card, self.on, self.table, self.scored, self.at = on.card, on, table, scored, at
        self.working: list[tuple[str, BulkColumn]] = []
        """The title, the values and the formula of each working cell."""
        self._readings: dict[tuple[str, bool], str] = {}
        policy = self.card.policy
        self.decider = replace(
            self.card.decider(self),
            cutoff=self._card(grid.POINTS, on.rows_of("cutoff")),
            band=self._card(grid.POINTS, on.rows_of("refer")),
            usual_deal=None if policy.usual_deal is None else self._card(grid.POINTS, on.rows_of("deal")),
            highest_pds=[self._card(grid.VALUE, [row]) for row in on.rows_of("grade")],
        )
        readings = [bin_reading(on, j, table, at.source) for j in range(len(self.card.sections))]
        self.rows = [
            self._read(f"Card row of {x.name}", own)
            for x, own in zip(self.card.sections, readings, strict=True)
        ]
        self.catches = [
            self._add(
                f"Rule {k}", BulkColumn(caught.astype(np.float64)), f"IF({rendered(self, rule.tree)},1,0)"
            )
            + "=1"
            for k, (rule, caught) in enumerate(zip(policy.rules, np.asarray(scored.rules).T, strict=True), 1)
        ]
        self.unseen_numbers = {name: self._reading(name, True) for name in self.card.rule_numbers}
        self.log_odds = self._add_log_odds() if self.card.curve else ""
        self.ranks = self._add_ranks([reading.values.numbers for reading in readings])

    def call(self, function: str, *arguments: Any) -> Any:
        if (value := constant(function, arguments)) is not None:
            return value
        parts = [_value(argument) for argument in arguments]
        return f"{function}({','.join(parts)})" if function.isalpha() else f"({function.join(parts)})"

    def first(self, cases: Sequence[tuple[str, Any]], otherwise: Any) -> str:
        return (
            "".join(f"IF({test},{_value(value)}," for test, value in cases)
            + _value(otherwise)
            + ")" * len(cases)
        )

    def word(self, words: Sequence[str], code: int) -> str:
        return _text(words[code])

    def number(self, column: str) -> str:
        cell = self._reading(column, True)
        return f"IF(ISNUMBER({cell}),{cell},NA())"

    def is_empty(self, column: str) -> str:
        return f'{self._reading(column, False)}=""'

    def is_blank(self, column: str) -> str:
        return is_listed(self._reading(column, False), ["", *sorted(BLANK_WORDS)])

    def is_among(self, column: str, keys: Sequence[str]) -> str:
        cell = self._reading(column, False)
        tests = (
            f"EXACT({cell},{_text(key)})" if key_number(key) is None else f"{cell}={key}" for key in keys
        )
        return f"OR({','.join(tests)})"

    def surely(self, comparison: str) -> str:
        return f"IFERROR({comparison},FALSE)"

    def result(self, key: str) -> str | None:
        """The formula of a scored table's column, unless it is too long for Excel."""
        return _formula(self._result(key))

    def points(self, section: int) -> str:
        return "=" + self.looked_up(grid.POINTS, section)

    def looked_up(self, header: str, section: int) -> str:
        last = self.on.rows_of(section=section)[-1]
        return f"INDEX({self._card(header, [1, last])},{self.rows[section]})"

    def _result(self, key: str) -> str:
        card, decider, cell, on = self.card, self.decider, self.at.result, self.on
        if key == "score":
            return f"SUM({self.at.points(0)}:{self.at.points(len(card.sections) - 1)})"
        if key == "risk_score":
            return cell("score") + (f"-({self._sum(grid.DEAL)})" if card.has_deal else "")
        if key == "decision":
            return decider.decision(cell("score"), f'{cell("flags")}<>""', self.catches)
        if key == "pd":
            return decider.pd(self.log_odds)
        if key == "grade":
            return decider.grade(cell("pd"))
        if key == "expected_profit":
            return f"(1-{cell('pd')})*EXP({self._sum('Log-gain')})-{cell('pd')}*EXP({self._sum('Log-loss')})"
        if key == "flags":
            return self._flags()
        rank, words = (
            f"LARGE({self.ranks},{key.removeprefix('reason_')})",
            self._card(WORDING, [1, on.area.bottom]),
        )
        return f'IF({rank}=0,"",INDEX({words},{ROW_RANKS}-MOD({rank},{ROW_RANKS})))'

    def _flags(self) -> str:
        tests = {}
        for j, section in enumerate(self.card.sections):
            is_other = f"{self.rows[j]}=ROW({self._card(grid.TYPE, self.on.rows_of('other', section=j))})"
            is_other = "FALSE" if section.characteristic.takes_rest else is_other
            tests[section.name] = (
                f'OR({is_other},{self.looked_up(grid.REFERRED, j)}<>"")' if section.referred else is_other
            )
        tests |= {name: f'{cell}="?"' for name, cell in self.unseen_numbers.items()}
        names = self._add_names([f'IF({test},{_text("; " + name)},"")' for name, test in tests.items()])
        return f'IF({names}="","","unseen: "&MID({names},3,32000))'

    def _add_names(self, parts: list[str]) -> str:
        """The names of the unseen, over as many cells as the limit on a formula's length needs."""
        flags, size = self.scored.flags, max(1, LONGEST_FORMULA // (max(map(len, parts)) + 1))
        names = [*(section.name for section in self.card.sections), *self.unseen_numbers]
        cells = []
        for start in range(0, len(parts), size):
            own = names[start : start + size]
            texts = [
                "".join(f"; {name}" for name in own if f"; {name};" in f"; {x[8:]};") for x in flags.texts
            ]
            values = BulkColumn(text_codes=flags.codes, texts=texts)
            cells.append(self._add("Unseen", values, "&".join(parts[start : start + size])))
        return "&".join(cells)

    def _add_log_odds(self) -> str:
        card, scored = self.card, self.scored
        assert card.curve and scored.bins is not None
        scores, log_odds = (
            [self._card(x, [row]) for row in self.on.rows_of("odds")] for x in (grid.FROM, grid.VALUE)
        )
        formula = self.decider.log_odds(self.at.result("risk_score"), scores, log_odds)
        values = BulkColumn(card.log_odds(scored.bins))
        return self._add("Log-odds", values, self._sum("Log-odds") if card.has_pd_terms else formula)

    def _add_ranks(self, card_rows: list[Any]) -> str:
        on, scored, cell = self.on, self.scored, self.at.result
        by_row = np.zeros(on.area.bottom + 1)
        for row in on.rows:
            content, _ = on.sheet.cells.get((row, on.columns[RANK]), (0, None))
            by_row[row] = content.value if isinstance(content, Formula) else 0
        ranks = [*by_row[on.leading_rows], *(by_row[rows.astype(np.intp)] for rows in card_rows)]
        values = self.card.decider(Arrays()).reason_ranks(
            scored.decision.codes, scored.score, scored.risk_score, list(np.asarray(scored.rules).T), ranks
        )
        cells = [self._card(RANK, [row]) for row in on.leading_rows]
        cells += [self.looked_up(RANK, j) for j in range(len(card_rows))]
        formulas = self.decider.reason_ranks(
            cell("decision"), cell("score"), cell("risk_score"), self.catches, cells
        )
        added = [
            self._add("Rank", BulkColumn(own), formula) for own, formula in zip(values, formulas, strict=True)
        ]
        return f"{added[0]}:{added[-1]}"

    def _sum(self, header: str) -> str:
        return "+".join(self.looked_up(header, j) for j in range(len(self.rows)))

    def _card(self, header: str, rows: list[int]) -> str:
        return literal(self.on.cells(header, rows))

    def _reading(self, name: str, is_number: bool) -> str:
        if (key := (fold(name), is_number)) not in self._readings:
            column, read = self.table.column(name), number_reading if is_number else key_reading
            self._readings[key] = self._read(f"{name}, for the rules", read(column, self.at.source(column)))
        return self._readings[key]

    def _read(self, title: str, reading: CellReading) -> str:
        """Where Python had to clean a cell, two more cells remember it and its reading, for as long as it is unchanged.

        After an edit or a sort the formula falls back on its own reading.
        """
        values, missed, column = reading.values, reading.is_missed, reading.column
        if not missed.any():
            return self._add(title, values, reading.formula)
        if column is None:
            return self._add(title, replace(values, is_fixed=missed), reading.formula)
        written = BulkColumn(
            np.where(missed, column.numbers, np.nan), np.where(missed, column.text_codes, -1), column.texts
        )
        codes = None if values.text_codes is None else np.where(missed, values.text_codes, -1)
        cell, was = self.at.source(column), self._add(f"{title}, as written", written)
        kept = self._add(
            f"{title}, as read",
            BulkColumn(np.where(missed, np.asarray(values.numbers), np.nan), codes, values.texts),
        )
        is_same = f"EXACT({cell},{was})"
        if (
            column.dates is not None
            and (is_spelled := missed & column.dates & (column.text_codes >= 0)).any()
        ):
            day = self._add(f"{title}, as a date", BulkColumn(np.where(is_spelled, column.numbers, np.nan)))
            is_same = f'OR({is_same},AND({day}<>"",{cell}={day}))'
        if column.is_rewritten:  # The cell is merged with one above it, or shows zeros that it does not hold.
            is_same = (
                f'OR({is_same},{cell}="",IFERROR({cell}=SUBSTITUTE(SUBSTITUTE({was},"-","")," ","")*1,FALSE))'
            )
        return self._add(
            title, values, f'IF(IFERROR(AND({kept}<>"",{is_same}),FALSE),{kept},{reading.formula})'
        )

    def _add(self, title: str, values: BulkColumn, formula: str = "") -> str:
        self.working.append((title, replace(values, formula=_formula(formula))))
        return self.at.working(len(self.working) - 1)


def _formula(text: str) -> str | None:
    return f"={text}" if 0 < len(text) <= LONGEST_FORMULA else None


def _value(value: str | float) -> str:
    return value if isinstance(value, str) else f"({number_text(value)})" if value < 0 else number_text(value)


def _text(text: str) -> str:
    """Excel takes at most 255 characters between quotes."""
    parts = (text[start : start + 120].replace('"', '""') for start in range(0, len(text) or 1, 120))
    return literal("&".join(f'"{part}"' for part in parts))
