"""Which of a card's outputs an export gives."""

from xlscore.model.scorecard import Scorecard
from xlscore.program.expressions import Named


def exported_outputs(card: Scorecard) -> dict[str, Named]:
    return {
        name: step for name, step in card.program.outputs.items() if name not in ("flags", "expected_profit")
    }
