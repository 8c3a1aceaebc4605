"""Export: a card as SQL or PMML."""

from xlscore.errors import InputError
from xlscore.model.base import Model
from xlscore.workflow.loading import require_card

FORMATS = ("sql", "pmml")


def export(model: Model, to: str, dialect: str = "sqlite", table: str = "applicants") -> str:
    from xlscore.export.pmml import to_pmml
    from xlscore.export.sql import to_sql

    card = require_card(model, "exported")
    if to not in FORMATS:
        raise InputError(f'a card cannot be exported to "{to}". Use one of: {", ".join(FORMATS)}.')
    return to_sql(card, dialect, table) if to == "sql" else to_pmml(card)
