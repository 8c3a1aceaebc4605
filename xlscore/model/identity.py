"""A model's short identifier: a digest of what it decides, and of nothing that merely describes it.

So an edit changes the identifier, while saving and loading do not, and two people who fit the same card get the same
one. Scored files carry it for years, so what goes into the digest must stay as it is for the cards that exist.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from xlscore.model.section import Section
from xlscore.table.text import fold

if TYPE_CHECKING:
    from xlscore.model.scorecard import Scorecard

ID_COLUMN = "model_id"
"""Its name among the results in a scored table."""

# Without vowels, and starting with a letter, no spreadsheet takes it for a number, a date or a word.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_CHARACTERS = _LETTERS + "23456789"
_LENGTH = 8


def short_id(content: object) -> str:
    number = int.from_bytes(hashlib.sha256(json.dumps(_rounded(content)).encode()).digest(), "big")
    characters = []
    for alphabet in (_LETTERS, *[_CHARACTERS] * (_LENGTH - 1)):
        number, place = divmod(number, len(alphabet))
        characters.append(alphabet[place])
    return "".join(characters)


def what_decides(card: "Scorecard") -> dict[str, Any]:
    """All that the score, decision, PD, grade, profit and reasons follow from."""
    policy = card.policy
    return {
        "sections": [_of_section(card, section) for section in card.sections],
        "cutoff": [card.cutoff, card.refer_band],
        "curve": card.curve and [card.curve.scores, card.curve.log_odds],
        "grades": [[grade.name, grade.highest_pd] for grade in policy.grades],
        "rules": [str(rule) for rule in policy.rules],
        "deal": None if policy.usual_deal is None else [policy.usual_deal, policy.deal_reason],
        "scope": [[test.name, test.values, test.is_negated] for test in policy.scope],
        "amounts": [policy.gain, policy.loss],
        "inputs": [asdict(own) for own in policy.inputs or ()],
        "derived": [[derivation.name, derivation.formula] for derivation in card.derivations],
    }


def _of_section(card: "Scorecard", section: Section) -> dict[str, Any]:
    item = section.characteristic
    return {
        "columns": [fold(name) for name in item.columns],
        "segment": item.segment and [fold(item.segment.column), sorted(item.segment.keys)],
        "reading": [item.kind, item.is_date, item.units],
        "bins": [item.edges, item.keys, item.blank, item.known.lower, item.known.upper],
        "points": [section.points, section.risk_points],
        "unseen": section.is_unseen.tolist(),
        "log_odds": section.terms if card.has_pd_terms else None,
        "reason": [section.reason_text, section.baselines(card.reasons_from_average)],
    }


def _rounded(content: object) -> object:
    """Numbers to ten digits, since a spreadsheet may save fewer than it was given. What is empty is left out, so
    that a later release can add a part that most cards lack."""
    if isinstance(content, Mapping):
        return {key: _rounded(value) for key, value in sorted(content.items()) if value not in (None, [], ())}
    if isinstance(content, list | tuple):
        return [_rounded(value) for value in content]
    if isinstance(content, int | float) and not isinstance(content, bool):
        return f"{content + 0.0:.10g}"
    return content
