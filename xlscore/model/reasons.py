"""Every reason that a card can give, in one order of strength."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Ints
from xlscore.model.decision import MOST_REASONS, Policy
from xlscore.model.section import Section


@dataclass(frozen=True, eq=False)
class Reasons:
    """The rules come first, then the deal, then the answers by their shortfall; of equals, the first on the card."""

    texts: list[str]
    """By rank, from the weakest, which has rank 1. Rank 0 is no reason."""
    leading: list[int]
    """The ranks of the rules and of the deal."""
    by_answer: Sequence[Ints]
    """For each section, the rank of each answer and of an unseen value."""

    @classmethod
    def of(cls, sections: Sequence[Section], policy: Policy) -> "Reasons":
        by_answer = [
            np.zeros(len(section.characteristic.answer_bins), dtype=np.int32) for section in sections
        ]
        short = [
            (shortfall, -j, -answer, wording)
            for j, section in enumerate(sections)
            for answer, (shortfall, wording) in enumerate(
                zip(section.shortfalls[section.characteristic.answer_bins], section.wordings, strict=False)
            )
            if shortfall > 0
        ]
        texts = []
        for _, j, answer, wording in sorted(short):
            texts.append(wording)
            by_answer[-j][-answer] = len(texts)
        leading = [rule.reason for rule in policy.rules] + [policy.deal_reason] * (
            policy.usual_deal is not None
        )
        texts += leading[::-1]
        return cls(texts, [len(texts) - k for k in range(len(leading))], by_answer)

    @property
    def count(self) -> int:
        """The most that one applicant can get."""
        return min(MOST_REASONS, len(self.leading) + len(self.by_answer))
