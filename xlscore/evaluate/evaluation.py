"""All the evidence on one model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from xlscore.errors import Note
from xlscore.evaluate.bootstrap import Bootstrap, bootstrap
from xlscore.evaluate.bounds import Bounds, binomial_bound, card_bounds
from xlscore.evaluate.comparison import Comparison
from xlscore.evaluate.fairness import GroupRates, disparity_warnings, group_rates
from xlscore.evaluate.figures import Figures, savings
from xlscore.evaluate.holdout import HeldOut, out_of_time
from xlscore.evaluate.warnings import baseline_warnings
from xlscore.model.base import Model
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress
from xlscore.sample.reading import Reading
from xlscore.sample.sample import Sample


@dataclass(frozen=True, eq=False)
class Validation:
    """What held-out rows say of a model."""

    model: Model
    options: Options
    held_out: HeldOut
    out_of_time: HeldOut | None
    groups: tuple[GroupRates, ...]
    bootstrap: Bootstrap | None
    notes: tuple[Note, ...]

    @property
    def test_bound(self) -> float | None:
        """The exact bound on the error rate, which needs a test table."""
        if not self.held_out.is_test_table:
            return None
        figures = self.held_out.figures
        return binomial_bound(round(figures.error_rate * figures.rows), figures.rows, self.options.confidence)

    def to_json(self) -> dict[str, Any]:
        held_out = self.held_out
        held = asdict(held_out.figures) | {"by": held_out.how, "error_bound": self.test_bound}
        held["savings"] = savings(held_out.figures.mean_cost, held_out.baselines)
        if ranking := held_out.ranking:
            held |= {"gini": ranking.gini_value(), "ks": ranking.ks(self.options.confidence).value}
        rules = {name.lower().replace(" ", "_"): asdict(rule) for name, rule in held_out.baselines.items()}
        return {
            "held_out": held,
            "baselines": rules,
            "out_of_time": self.out_of_time and asdict(self.out_of_time.figures),
            "groups": [asdict(group) for group in self.groups],
            "flip_share": self.bootstrap and self.bootstrap.flip_share,
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model, what it was learned from, and how it fared."""

    reading: Reading
    training: Figures
    validation: Validation
    notes: tuple[Note, ...]
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    comparison: Comparison | None = None

    @property
    def model(self) -> Model:
        return self.validation.model

    @property
    def bounds(self) -> Bounds | None:
        return bounds_of(self.model, self.training, self.validation.options)


def bounds_of(card: Model, training: Figures, options: Options) -> Bounds | None:
    if not isinstance(card, Scorecard):
        return None
    size = card.dimension, len(card.sections)
    return card_bounds(training.rows, *size, training.error_rate, options.confidence)


def gather_evidence(
    model: Model, held_out: HeldOut, training: Sample | None, options: Options, progress: Progress
) -> Validation:
    """The out-of-time test and the bootstrap refit the model, so they need its ``training`` sample."""
    notes = baseline_warnings(held_out)
    late, refits = None, None
    if options.date and training:
        progress("Testing out of time")
        late = out_of_time(training, options, options.date)
    rates: tuple[GroupRates, ...] = ()
    if options.group and held_out.sample.outcome.has_bad:
        rates = group_rates(held_out, options.group)
        notes += disparity_warnings(options.group, rates)
    if options.bootstrap and training and isinstance(model, Scorecard):
        refits = bootstrap(model, training, options, progress)
        model = refits.card
    return Validation(model, options, held_out, late, rates, refits, tuple(notes))
