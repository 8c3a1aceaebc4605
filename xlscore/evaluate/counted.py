"""Held-out evidence from a table that its engine has counted. It serves every figure and sheet as rows would."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from xlscore.arrays import Flags, Floats, Ints
from xlscore.evaluate.figures import Figures
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.monitoring.counts import Cohorts
from xlscore.evaluate.ranking import Ranking
from xlscore.model.decision import Policy, Rule
from xlscore.sample.sample import Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class CountedSample(Sample):
    """Its table has only the columns that are averaged over each cohort."""

    counted: Cohorts

    def standard_error(self, values: Floats) -> float:
        return self.counted.standard_error(values)


@dataclass(frozen=True, eq=False, kw_only=True)
class CountedHeldOut(HeldOut):
    """Each row of its sample is a cohort: all the loans that share their scores, outcome and rules.

    Counts and means follow the weights, and so need nothing new. What is overridden here goes by the rows seen.
    """

    counted: Cohorts
    caught: Mapping[Rule, Flags]
    draw: Callable[[], HeldOut]
    """Tests the card on a sample of the rows themselves, which is drawn once."""

    @cached_property
    def cohorts(self) -> Cohorts:
        return self.counted

    @property
    def by_row(self) -> HeldOut:
        return self.draw()

    @cached_property
    def ranking(self) -> Ranking | None:
        ranking = self.counted.ranking()
        return ranking if ranking.has_both_classes else None

    def figures_of(self, decided: Ints) -> Figures:
        return self.counted.figures_of(decided)

    def catches(self, policy: Policy, rule: Rule) -> Flags:
        return self.caught[rule]
