"""A card as one flat range of cells, which the Scorecard sheet shows and COSTSCORE_FIT spills.

Every row has a type, and columns are known by their headers. docs/deploy.md describes both.
"""

import json
import math
from dataclasses import asdict, dataclass
from itertools import groupby

from xlscore.model.bins import Bin, Member, Outside, Range, Values
from xlscore.model.bins_json import traits
from xlscore.model.scorecard import Scorecard
from xlscore.model.section import UNSEEN_LABEL, Section
from xlscore.report.layout.sheet import Value
from xlscore.table.text import category_key, key_number

NAME, BIN, POINTS, RISK, DEAL = "Characteristic", "Bin", "Points", "Risk points", "Deal points"
GOOD, BAD, ROWS, LOW, HIGH = "Good", "Bad", "Rows", "Low", "High"
TYPE, FROM, BELOW, VALUE, REASON, REFERRED = "Type", "From", "Below", "Value", "Reason", "Referred"
FITTED, FITTED_DEAL = "Fitted points", "Fitted deal points"
LOG_ODDS = "Log-odds"
SAME_BIN = "or "

RANGES, BLANKS = ("range", "range or blank"), ("blank", "or blank", "range or blank")
BIN_TYPES = (*RANGES, "value", "or", "blank", "or blank", "column", "none", "outside", "other")
SETTING_TYPES = ("cutoff", "refer", "bound", "deal")
POLICY_TYPES = ("segment", "derived", "scope", "rule", "grade")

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


def point_columns(card: Scorecard) -> list[str]:
    return [POINTS, RISK, DEAL] if card.has_deal else [POINTS]


def definition_columns(card: Scorecard) -> list[str]:
    has_rows = any(section.rows for section in card.sections)
    had_deal = any(section.deal_points or section.fitted_deal_points for section in card.sections)
    is_needed = {LOG_ODDS: card.has_pd_terms, FITTED_DEAL: had_deal, ROWS: has_rows}
    optional = [header for header in is_needed if is_needed[header]]
    return [TYPE, FROM, BELOW, VALUE, FITTED, REASON, *optional, REFERRED]


def card_grid(card: Scorecard) -> list[list[Value]]:
    """The header and the rows, with None in the empty cells."""
    headers = [NAME, BIN, *point_columns(card), GOOD, BAD, *definition_columns(card)]
    return [[*headers], *([row.cells.get(header) for header in headers] for row in card_rows(card))]


def card_rows(card: Scorecard) -> list[CardRow]:
    def row(name: str, meaning: str | None, type: str, cells: dict[str, Value]) -> CardRow:
        return CardRow({NAME: name, BIN: meaning, TYPE: type} | cells)

    fitted, policy = card.as_fitted(), card.policy
    rows = [
        row("Cut-off", "accept a score above", "cutoff", {POINTS: card.cutoff, FITTED: fitted.cutoff}),
        row(
            "Referral band",
            "refer if nearer than",
            "refer",
            {POINTS: card.refer_band, FITTED: fitted.refer_band},
        ),
        row("VC bound", "on the error rate", "bound", {POINTS: card.vc_bound, FITTED: card.vc_bound}),
    ]
    usual = policy.usual_deal
    if usual is not None:
        cells: dict[str, Value] = {POINTS: usual, FITTED: usual, REASON: policy.deal_reason}
        rows.append(row("Usual deal", "only for the reasons", "deal", cells))
    for segment, sections in groupby(enumerate(card.sections), lambda x: x[1].characteristic.segment):
        if segment:
            whose = "points learned from all segments" if segment.is_thin else "only for this segment"
            rows.append(row(f"{segment.column}: {segment.label}", whose, "segment", {}))
        for index, section in sections:
            rows += _section_rows(index, section, card.has_deal)
    for derivation in card.derivations:
        rows.append(row(f"Derived: {derivation.name}", derivation.formula, "derived", {}))
    for test in policy.scope:
        values = ("not " if test.is_negated else "") + ", ".join(test.values)
        rows.append(row(f"Only for: {test.name}", values, "scope", {}))
    for rule in policy.rules:
        rows.append(row(f"Rule: {rule.verb} if", rule.condition, "rule", {REASON: rule.reason}))
    for grade in policy.grades:
        meaning = f"PD up to {100 * grade.highest_pd:.6g}%"
        rows.append(row(f"Grade {grade.name}", meaning, "grade", {VALUE: grade.highest_pd}))
    for score, log_odds in zip(card.curve.scores, card.curve.log_odds, strict=True) if card.curve else ():
        rows.append(row("Odds curve", "log-odds at a risk score", "odds", {FROM: score, VALUE: log_odds}))
    rows.append(row("Format", None, "format", {VALUE: card.version}))
    record = text_parts(json.dumps(_about(card)))
    return rows + [row("Record", None, "record", {VALUE: part}) for part in record]


def _about(card: Scorecard) -> dict[str, object]:
    """What the card needs beyond its cells."""
    policy = card.policy
    about: dict[str, object] = {
        "id": card.id,
        "method": card.method,
        "inputs": card.inputs,
        "dimension": card.dimension,
        "bands": asdict(card.bands),
        "traits": {item.title: own for item in card.characteristics if (own := traits(item))},
        "grades": [grade.name for grade in policy.grades],
        "rules": [asdict(rule) for rule in policy.rules],
        "policy": {name: asdict(policy)[name] for name in ("scope", "gain", "loss", "inputs")},
        "record": asdict(card.record),
    }
    if card.segments:
        about["segments"] = [*map(asdict, card.segments)]
        about["outside"] = {x.name: _outside(card, x) for x in card.sections if x.characteristic.segment}
    return about


def _outside(card: Scorecard, section: Section) -> dict[str, object]:
    """The other segments' counts are kept off the section's rows, whose sums are then those of its own segment."""
    item = section.characteristic
    counts = {GOOD: section.good, BAD: section.bad, ROWS: section.rows}
    outside = {header: values[item.unseen - 1] for header, values in counts.items() if values}
    return {"column": item.name, "segment": card.segments.index(item.segment), "counts": outside}


def text_parts(text: str, size: int = _RECORD_CHARACTERS) -> list[str]:
    """Long text over several cells, each between bars so that no program trims it or takes it for a number."""
    return [f"|{text[start : start + size]}|" for start in range(0, len(text), size)]


def value_cell(value: str) -> str | float:
    """A category that is a number is held as one, so that formulas match it in every locale."""
    number = key_number(category_key(value))
    return value if number is None else number


def _section_rows(index: int, section: Section, has_deal: bool) -> list[CardRow]:
    """A row for each of the characteristic's answers, and one for unseen values."""
    item, rows = section.characteristic, []
    unseen: dict[str, Value] = {BIN: UNSEEN_LABEL, TYPE: "other", **_edges(item.known)}
    own = {GOOD: section.good, BAD: section.bad, ROWS: section.rows, LOW: section.low, HIGH: section.high}
    common = {
        POINTS: section.points,
        RISK: section.risk_points if has_deal else None,
        DEAL: section.deal_points,
        FITTED: section.fitted_points or section.points,
        FITTED_DEAL: section.fitted_deal_points or section.deal_points,
        LOG_ODDS: section.terms,
    }
    for code, entries in enumerate([*map(_entries, item.bins, item.labels), [unseen]]):
        if section.applies[code]:
            entries[0] |= {header: values[code] for header, values in own.items() if values}
        shared: dict[str, Value] = {header: values[code] for header, values in common.items() if values}
        shared |= {NAME: section.name, REFERRED: "yes" if code in section.referred else None}
        rows += [CardRow(entry | shared, index, code) for entry in entries]
    rows[0].cells[REASON] = section.reason or None
    return rows


def _entries(bin: Bin, label: str) -> list[dict[str, Value]]:
    match bin:
        case Range():
            return [{BIN: label, TYPE: RANGES[bin.with_blank], **_edges(bin)}]
        case Values(values, is_split, with_blank):
            entries: list[dict[str, Value]] = [
                {BIN: SAME_BIN + x, TYPE: "or", VALUE: value_cell(x)} for x in values
            ]
            if not is_split:
                entries[0] |= {BIN: values[0], TYPE: "value"}
            return [*entries, {BIN: f"{SAME_BIN}(blank)", TYPE: "or blank"}] if with_blank else entries
        case Member(column):
            return [{BIN: label, TYPE: "column" if column else "none", VALUE: column or None}]
        case Outside():
            return [{BIN: label, TYPE: "outside"}]
    return [{BIN: label, TYPE: "blank"}]


def _edges(bin: Range) -> dict[str, Value]:
    return {header: edge for header, edge in ((FROM, bin.lower), (BELOW, bin.upper)) if math.isfinite(edge)}
