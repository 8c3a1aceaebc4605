"""Every reason that a card can give, in one order of strength.

A reason is an answer whose points fall short of the average applicant's, which is one of the two methods in the
official commentary on the US Regulation B (12 CFR 1002.9(b)(2), comment 5). Where the cut-off is high, someone may be
refused who is below the average on nothing. They get one minor reason: the answer that is furthest from the best.

On a segmented card the average is that of the applicant's own segment. The segment itself is only ever a minor reason:
it is given to someone whose answers are no worse than their segment's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xlscore.arrays import Ints
from xlscore.model.decision import MOST_REASONS, Policy
from xlscore.model.section import Section

TIER = 10**9
"""A strength is a tier times this, plus a shortfall in small units. The tiers are minor, major, deal and rule."""
MINOR, MAJOR, DEAL, RULE = range(4)


class _Answer(NamedTuple):
    strength: int
    section: int
    answer: int
    wording: str


@dataclass(frozen=True, eq=False)
class Reasons:
    """The rules come first, then the deal, then the answers by their shortfall; of equals, the first on the card."""

    texts: list[str]
    """By rank, from the weakest, which has rank 1. Rank 0 is no reason."""
    leading: list[int]
    """The ranks of the rules and of the deal."""
    by_answer: Sequence[Ints]
    """For each section, the rank of each answer and of an unseen value."""
    strengths: Sequence[Ints]
    """The same for their strengths."""
    minor_count: int

    @classmethod
    def of(
        cls,
        sections: Sequence[Section],
        policy: Policy,
        from_average: bool,
        unit: int,
        divider: int | None = None,
    ) -> "Reasons":
        """Shortfalls are counted in parts of a point, of which there are ``unit``. The section ``divider`` is for
        the segment itself."""
        strengths = [
            _strengths(x, from_average, unit, is_minor=j == divider)[x.characteristic.answer_bins]
            for j, x in enumerate(sections)
        ]
        answers = [
            _Answer(int(strengths[j][answer]), j, answer, wording)
            for j, section in enumerate(sections)
            for answer, wording in enumerate(section.wordings)
            if strengths[j][answer]
        ]
        answers.sort(key=lambda x: (x.strength, -x.section, -x.answer))
        by_answer = [np.zeros(len(own), dtype=np.int32) for own in strengths]
        for rank, own in enumerate(answers, 1):
            by_answer[own.section][own.answer] = rank
        leading = [rule.reason for rule in policy.rules]
        if policy.usual_deal is not None:
            leading.append(policy.deal_reason)
        texts = [own.wording for own in answers] + leading[::-1]
        minor_count = sum(own.strength < MAJOR * TIER for own in answers)
        return cls(texts, [len(texts) - k for k in range(len(leading))], by_answer, strengths, minor_count)

    @property
    def count(self) -> int:
        """The most that one applicant can get."""
        return min(MOST_REASONS, len(self.leading) + len(self.by_answer))


def _strengths(section: Section, from_average: bool, unit: int, is_minor: bool) -> Ints:
    def in_units(baselines: tuple[float, float]) -> Ints:
        return np.minimum(np.round(unit * section.shortfalls(baselines)), TIER - 1).astype(np.int64)

    major, minor = in_units(section.baselines(from_average)), in_units(section.baselines(from_average=False))
    return minor if is_minor else np.where(major > 0, MAJOR * TIER + major, minor)
