"""A card as one flat range of cells, which the Scorecard sheet shows and COSTSCORE_FIT spills.

Every row has a type, and columns are known by their headers. docs/deploy.md describes both.
"""

import json
import math
from dataclasses import asdict, dataclass

from xlscore.model.base import FORMAT_VERSION
from xlscore.model.bins import Member, Range, Values
from xlscore.model.scorecard import UNSEEN_LABEL, Scorecard, Section
from xlscore.report.layout.sheet import Value
from xlscore.table.text import category_key, key_number

NAME, BIN, POINTS, GOOD, BAD = "Characteristic", "Bin", "Points", "Good", "Bad"
TYPE, FROM, BELOW, VALUE, FITTED, REASON = "Type", "From", "Below", "Value", "Fitted points", "Reason"
LOW, HIGH = "Low", "High"
TERMS = {"Log-odds": "log_odds", "Log-gain": "log_gain", "Log-loss": "log_loss"}
SAME_BIN = "or "

# Excel cannot pass longer text in an array that a function returns.
_RECORD_CHARACTERS = 250


@dataclass(frozen=True)
class CardRow:
    cells: dict[str, Value]
    section: int | None = None
    code: int | None = None
    """The bin, on rows that belong to a section."""

    @property
    def type(self) -> str:
        return str(self.cells[TYPE])


def definition_columns(card: Scorecard) -> list[str]:
    return [TYPE, FROM, BELOW, VALUE, FITTED, REASON, *(TERMS if card.has_terms else ())]


def card_grid(card: Scorecard) -> list[list[Value]]:
    """The header and the rows, with None in the empty cells."""
    headers = [NAME, BIN, POINTS, GOOD, BAD, *definition_columns(card)]
    return [[*headers], *([row.cells.get(header) for header in headers] for row in card_rows(card))]


def card_rows(card: Scorecard) -> list[CardRow]:
    def setting(name: str, meaning: str, type: str, value: Value, fitted: Value) -> CardRow:
        return CardRow({NAME: name, BIN: meaning, POINTS: value, TYPE: type, FITTED: fitted})

    rows = [
        setting("Cut-off", "accept a score above", "cutoff", card.cutoff, card.as_fitted().cutoff),
        setting(
            "Referral band", "refer if nearer than", "refer", card.refer_band, card.as_fitted().refer_band
        ),
        setting("VC bound", "on the error rate", "bound", card.vc_bound, card.vc_bound),
    ]
    for index, section in enumerate(card.sections):
        rows += _section_rows(index, section)
    rows += [
        CardRow({NAME: "Odds curve", BIN: "log-odds at a score", TYPE: "odds", FROM: score, VALUE: log_odds})
        for score, log_odds in zip(card.curve.scores, card.curve.log_odds, strict=True)
    ]
    rows.append(CardRow({NAME: "Format", TYPE: "format", VALUE: FORMAT_VERSION}))
    about = {
        "method": card.method,
        "dimension": card.dimension,
        "bands": asdict(card.bands),
        "record": asdict(card.record),
    }
    return rows + [
        CardRow({NAME: "Record", TYPE: "record", VALUE: part}) for part in text_parts(json.dumps(about))
    ]


def text_parts(text: str, size: int = _RECORD_CHARACTERS) -> list[str]:
    """Long text over several cells, each between bars so that no program trims it or takes it for a number."""
    return [f"|{text[start : start + size]}|" for start in range(0, len(text), size)]


def value_cell(value: str) -> str | float:
    """A category that is a number is held as one, so that formulas match it in every locale."""
    number = key_number(category_key(value))
    return value if number is None else number


def _section_rows(index: int, section: Section) -> list[CardRow]:
    rows = []
    for code, bin in enumerate((*section.characteristic.bins, None)):
        entries: list[dict[str, Value]]
        match bin:
            case Range(lower, upper):
                edges: dict[str, Value] = {
                    k: v for k, v in ((FROM, lower), (BELOW, upper)) if math.isfinite(v)
                }
                entries = [{BIN: bin.label, TYPE: "range", **edges}]
            case Values(values, is_split):
                entries = [{BIN: SAME_BIN + value, TYPE: "or", VALUE: value_cell(value)} for value in values]
                if not is_split:
                    entries[0] |= {BIN: values[0], TYPE: "value"}
            case Member(column):
                entries = [{BIN: column, TYPE: "column", VALUE: column}]
            case None:
                entries = [{BIN: UNSEEN_LABEL, TYPE: "other"}]
            case _:
                entries = [{BIN: bin.label, TYPE: "blank"}]
        entries[0] |= {GOOD: section.good[code], BAD: section.bad[code]}
        if section.low and section.high:
            entries[0] |= {LOW: section.low[code], HIGH: section.high[code]}
        common: dict[str, Value] = {
            NAME: section.name,
            POINTS: section.points[code],
            FITTED: (section.fitted_points or section.points)[code],
        }
        if section.terms:
            common |= {header: getattr(section.terms, name)[code] for header, name in TERMS.items()}
        rows += [CardRow(entry | common, index, code) for entry in entries]
    rows[0].cells[REASON] = section.reason_text
    return rows
