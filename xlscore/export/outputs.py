"""What an export reads, and which of a card's outputs it gives."""

from xlscore.model.scorecard import Scorecard
from xlscore.program.expressions import Named
from xlscore.sample.language.derived import raw_columns
from xlscore.table.text import fold


def exported(card: Scorecard) -> Scorecard:
    """A statement fails on a missing column, so it gives the profit only if that needs no more than the decision."""
    needed = raw_columns([*card.columns, *(test.name for test in card.policy.scope)], card.derivations)
    return card.for_columns(lambda name: fold(name) in map(fold, needed))


def exported_outputs(card: Scorecard) -> dict[str, Named]:
    return {name: step for name, step in card.program.outputs.items() if name != "flags"}
