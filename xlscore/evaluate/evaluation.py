"""All the evidence on one model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from xlscore.errors import Note
from xlscore.evaluate.bootstrap import Bootstrap, bootstrap
from xlscore.evaluate.bounds import Bounds, binomial_bound
from xlscore.evaluate.calibration import training_rows
from xlscore.evaluate.comparison import Comparison
from xlscore.evaluate.fairness import Fairness, GroupRates, fairness_of
from xlscore.evaluate.figures import Figures, savings
from xlscore.evaluate.groups import attributes_to_compare, protected_in
from xlscore.evaluate.holdout import HeldOut, Learner, out_of_time
from xlscore.evaluate.omission import Omissions
from xlscore.evaluate.policy.grades import (
    GradeFigures,
    RuleFigures,
    grade_figures,
    grade_warnings,
    rule_figures,
)
from xlscore.evaluate.policy.incumbent import Incumbent, against_incumbent
from xlscore.evaluate.policy.rivals import incumbent_warnings, out_of_time_warnings
from xlscore.evaluate.policy.through_the_door import ThroughTheDoor
from xlscore.evaluate.policy.waterfall import profit, referred_share, under_rules
from xlscore.evaluate.segments import BySegment, by_segment
from xlscore.evaluate.statistics import Statistics, statistics_of
from xlscore.evaluate.warnings import baseline_warnings, ranking_warnings
from xlscore.model.base import Model
from xlscore.model.decision import Policy
from xlscore.model.scorecard import Scorecard
from xlscore.options import Options
from xlscore.progress import Progress
from xlscore.sample.ledger import Ledger
from xlscore.sample.reading import Reading
from xlscore.sample.sample import Sample
from xlscore.table.table import Table


@dataclass(frozen=True, eq=False)
class Validation:
    """What held-out rows say of a model."""

    model: Model
    options: Options
    held_out: HeldOut
    training: Sample | None
    """The rows that the model was learned from, if they are at hand."""
    out_of_time: HeldOut | None
    fairness: tuple[Fairness, ...]
    """On the column that the option group names, and then on each protected attribute."""
    bootstrap: Bootstrap | None
    grades: tuple[GradeFigures, ...]
    rules: tuple[RuleFigures, ...]
    incumbent: Incumbent | None
    notes: tuple[Note, ...]
    ledger: Ledger | None = None
    """Of the table that the model was tested on. None in a fit's cross-validation, which has the training table's."""
    segments: BySegment | None = field(default=None, kw_only=True)
    omissions: Omissions | None = None

    @property
    def groups(self) -> tuple[GroupRates, ...]:
        """Of the column that the option group names."""
        return self.fairness[0].groups if self.options.group and self.fairness else ()

    @cached_property
    def under_rules(self) -> HeldOut:
        """`held_out` is of the score alone, and this of the whole policy."""
        return under_rules(self.model, self.held_out)

    @cached_property
    def statistics(self) -> Statistics | None:
        """Of a card whose training loans are at hand."""
        return statistics_of(self.omissions, self.training) if self.omissions and self.training else None

    @property
    def test_bound(self) -> float | None:
        """The exact bound on the error rate, which needs a test table."""
        if not self.held_out.is_test_table:
            return None
        figures, sample = self.held_out.figures, self.held_out.sample
        size = figures.rows
        if sample.family is not None:  # As many independent loans as would tell as much.
            size = max(1, round(size / sample.design_effect(self.held_out.decided != sample.labels)))
        return binomial_bound(round(figures.error_rate * size), size, self.options.confidence)

    def to_json(self) -> dict[str, Any]:
        held_out, late, confidence = self.held_out, self.out_of_time, self.options.confidence
        rules = {name.lower().replace(" ", "_"): asdict(rule) for name, rule in held_out.baselines.items()}
        return {
            "held_out": key_figures(held_out, confidence) | {"error_bound": self.test_bound},
            "policy": asdict(self.under_rules.figures)
            | {"profit": profit(self.under_rules), "referred": referred_share(self.model, held_out)},
            "baselines": rules,
            "out_of_time": late and key_figures(late, confidence),
            "groups": [asdict(group) for group in self.groups],
            "fairness": [each.to_json() for each in self.fairness],
            "statistics": self.statistics and self.statistics.to_json(),
            "segments": self.segments and self.segments.to_json(),
            "flip_share": self.bootstrap and self.bootstrap.flip_share,
            "grades": [asdict(grade) for grade in self.grades],
            "rules": [asdict(rule) for rule in self.rules],
            "incumbent": self.incumbent and self.incumbent.to_json(),
        }


def key_figures(held_out: HeldOut, confidence: float) -> dict[str, Any]:
    """What a card keeps of its development, to set beside later results."""
    rows = held_out.sample
    found = asdict(held_out.figures) | {
        "by": held_out.how,
        "accounts": rows.accounts,
        "savings": savings(held_out.figures.mean_cost, held_out.baselines),
        "population_bad_rate": rows.mean(~rows.is_good) if rows.outcome.has_bad else None,
        "mean_pd": None if held_out.pd is None else rows.mean(held_out.pd),
    }
    if ranking := held_out.ranking:
        gini = ranking.gini(confidence)
        found |= {"gini": gini.value, "gini_low": gini.low, "gini_high": gini.high}
        found |= {"gini_error": gini.standard_error, "ks": ranking.ks(confidence).value}
    return found


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model, what it was learned from, and how it fared."""

    reading: Reading
    training: Figures
    validation: Validation
    notes: tuple[Note, ...]
    tuned: Mapping[str, float | int | str] = field(default_factory=dict)
    comparison: Comparison | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Each column that the model does not use, and why."""
    rejects: ThroughTheDoor | None = None
    bounds: Bounds | None = None

    @property
    def model(self) -> Model:
        return self.validation.model


def _attributes(
    held_out: HeldOut, training: Sample | None, table: Table | None, options: Options
) -> dict[str, str | None]:
    """Those to compare approval by. Without the training loans, they are looked for in the later table."""
    if not held_out.sample.outcome.has_bad:
        return {}
    table = table or held_out.sample.table
    return attributes_to_compare(
        table, training.protected if training else protected_in(table, options), options
    )


def gather_evidence(
    learn: Learner,
    model: Model,
    held_out: HeldOut,
    training: Sample | None,
    options: Options,
    progress: Progress,
    table: Table | None = None,
) -> Validation:
    """The out-of-time test and the bootstrap refit the model, so they need its ``training`` sample."""
    progress("Measuring the card")
    notes = [*baseline_warnings(held_out), *ranking_warnings(held_out, options.confidence)]
    late, refits, incumbent = None, None, None
    if options.date and training:
        progress("Testing out of time")
        late = out_of_time(learn, training, options, options.date)
        notes += out_of_time_warnings(late)
    kinds = _attributes(held_out, training, table, options)
    omissions = (
        Omissions(model, held_out.by_row) if isinstance(model, Scorecard) and (kinds or training) else None
    )
    fairness = tuple(fairness_of(held_out.by_row, name, kind, omissions) for name, kind in kinds.items())
    notes += [note for each in fairness for note in each.warnings]
    if options.bootstrap and training and isinstance(model, Scorecard):
        refits = bootstrap(learn, model, training, options, progress)
        model = refits.card
    policy = model.policy if isinstance(model, Scorecard) else Policy()
    grades, rules = grade_figures(policy, held_out, training_rows(model)), rule_figures(policy, held_out)
    notes += grade_warnings(grades)
    if options.incumbent and held_out.ranking and held_out.sample.outcome.is_binary:
        incumbent, remarks = against_incumbent(
            under_rules(model, held_out.by_row), options.incumbent, options.confidence
        )
        notes += [*incumbent_warnings(incumbent), *remarks]
    segments = None
    if isinstance(model, Scorecard) and model.segments:
        segments = by_segment(learn, model, held_out.by_row, training, options, progress)
        notes += segments.notes
    return Validation(
        model,
        options,
        held_out,
        training,
        late,
        fairness,
        refits,
        grades,
        rules,
        incumbent,
        tuple(notes),
        None,
        omissions,
        segments=segments,
    )
