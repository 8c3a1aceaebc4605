"""How a job's model is learned, the same for the whole table and for each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xlscore.model.base import Model
from xlscore.model.bins import Characteristic
from xlscore.options import Options, unused_options
from xlscore.sample.recipe import Loans, rows_of
from xlscore.sample.sample import Sample
from xlscore.training.card import train_card
from xlscore.training.rejects import Inference, train_with_rejects
from xlscore.training.train import train
from xlscore.training.trained import Trained
from xlscore.workflow.making.record import completed


@dataclass(frozen=True, eq=False)
class Learning:
    rejects: Loans | None = None

    def afresh(self) -> "Learning":
        return Learning(self.rejects)

    def train(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> tuple[Trained, Inference | None]:
        if self.rejects and options.method != "dipol":
            unused = unused_options(options, str(options.method))
            refused = rows_of(self.rejects.table, self.rejects.is_applicant)
            trained, inference = train_with_rejects(sample, refused, options, characteristics)
            trained = replace(trained, notes=(*unused, *trained.notes))
        elif characteristics:
            trained, inference = train_card(sample, options, characteristics), None
        else:
            trained, inference = train(sample, options), None
        if not characteristics:
            trained = replace(trained, model=completed(trained.model, sample, options))
        return trained, inference

    def __call__(
        self, sample: Sample, options: Options, characteristics: Sequence[Characteristic] | None = None
    ) -> Model:
        """A model to hold rows out from. Grades and rules are judged on the final card, so it has none."""
        return self.train(
            sample, replace(options, grades=None, rule=(), points={}, cutoff=None, base=None), characteristics
        )[0].model
