"""What a model says of each applicant, as the columns of a sheet or a CSV file."""

import numpy as np

from xlscore.model.base import Scored, Words
from xlscore.report.layout.page import PERCENT, POINTS, RATIO, money_format
from xlscore.report.layout.sheet import BulkColumn
from xlscore.table.table import Table


def identifier_column(table: Table, name: str | None) -> tuple[str, BulkColumn]:
    """The identifier, or for want of one each row's number in its sheet."""
    if name is None:
        return "row", BulkColumn(table.row_numbers.astype(np.float64))
    column = table.column(name)
    return column.name, BulkColumn(column.numbers, column.text_codes if column.texts else None, column.texts)


def scored_columns(scored: Scored) -> dict[str, BulkColumn]:
    columns = {"score": BulkColumn(scored.score), "decision": _words(scored.decision)}
    if scored.classes:
        columns["class"] = _words(scored.classes)
    if scored.pd is not None:
        columns["pd"] = BulkColumn(scored.pd)
    if scored.profit is not None:
        columns["expected_profit"] = BulkColumn(scored.profit)
    columns |= {f"reason_{k}": _words(reason) for k, reason in enumerate(scored.reasons, 1)}
    columns["flags"] = _words(scored.flags)
    if scored.risk_score is not None:
        columns["risk_score"] = BulkColumn(scored.risk_score)
    return columns | ({"grade": _words(scored.grade)} if scored.grade else {})


def result_header(key: str) -> str:
    return "PD" if key == "pd" else key.replace("_", " ").capitalize()


def result_format(key: str, scored: Scored) -> str | None:
    if key in ("score", "risk_score"):
        return RATIO if scored.points is None else "0.00" if (scored.score % 1).any() else POINTS
    if key == "expected_profit" and scored.profit is not None:
        known = np.abs(scored.profit[np.isfinite(scored.profit)])
        return money_format(float(known.mean()) if len(known) else 0.0)
    return PERCENT if key == "pd" else None


def _words(words: Words) -> BulkColumn:
    return BulkColumn(text_codes=words.codes, texts=words.texts)
