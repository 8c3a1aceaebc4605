"""Every method on the same folds, beside the baselines and beside itself with less knowledge of the costs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Ints
from xlscore.errors import Note, XlscoreError
from xlscore.evaluate.figures import Figures, baseline_decisions, baselines, excess, savings
from xlscore.evaluate.holdout import HeldOut, Learner, cross_validate, on_test_table
from xlscore.model.scorecard import method_name
from xlscore.options import CARD_METHODS, Options, applies
from xlscore.progress import Progress
from xlscore.sample.sample import Sample
from xlscore.table.wording import money
from xlscore.training.train import settled

AS_GIVEN, CLASS_MEANS, NO_COSTS = "as given", "class means", "none"


@dataclass(frozen=True)
class Entry:
    method: str
    costs: str
    """The costs that the learner was given; every entry is charged the real ones. Empty for a baseline."""
    figures: Figures
    savings: float | None
    gini: float | None
    seconds: float | None
    verdict: str
    inputs: str | None = None

    @property
    def name(self) -> str:
        return method_name(self.method, self.inputs)


@dataclass(frozen=True)
class Comparison:
    how: str
    entries: tuple[Entry, ...]
    """The methods from the cheapest, then their variants, then the baselines."""
    notes: tuple[Note, ...]
    held_out: Mapping[str, HeldOut]
    """Of each method with the costs as given, from the cheapest."""

    @property
    def best_card(self) -> str | None:
        return next((method for method in self.held_out if method in CARD_METHODS), None)

    @property
    def as_shown(self) -> list[Entry]:
        """The best card first, and beside it DIPOL, which is no card. The others keep their order."""
        leading = [(self.best_card, AS_GIVEN), ("dipol", AS_GIVEN)]
        first = [entry for key in leading for entry in self.entries if (entry.method, entry.costs) == key]
        return [*first, *(entry for entry in self.entries if entry not in first)]

    @property
    def headline(self) -> str:
        best, second, *_ = self.as_shown
        cost = f"{money(best.figures.mean_cost)} per applicant on held-out loans"
        if not self.best_card:
            return f"Only DIPOL, which makes no card, could be used. It costs {cost}."
        sentence = f"The best card is that of {best.name}, whose wrong decisions cost {cost}."
        if second.method == "dipol":
            sentence += f" DIPOL's cost {money(second.figures.mean_cost)}, but it has no points and cannot be exported."
        return sentence

    def to_json(self) -> dict[str, Any]:
        def flat(*costs: str) -> list[dict[str, Any]]:
            entries = (asdict(entry) for entry in self.entries if entry.costs in costs)
            return [entry.pop("figures") | entry for entry in entries]

        return {
            "held_out_by": self.how,
            "best": self.entries[0].method,
            "best_card": self.best_card,
            "methods": flat(AS_GIVEN),
            "variants": flat(CLASS_MEANS, NO_COSTS),
            "baselines": flat(""),
        }

    def __str__(self) -> str:
        header = f"{'Method':<20}{'Costs':<13}{'Cost':>11}{'s.e.':>10}{'Savings':>9}{'Errors':>8}{'Gini':>7}"
        lines = [self.headline, f"Held out by {self.how}", f"{header}{'Approved':>10}{'Seconds':>9}  Verdict"]
        for e in self.as_shown:
            saved, gini, seconds = (
                "" if value is None else format(value, spec)
                for value, spec in ((e.savings, ".1%"), (e.gini, ".3f"), (e.seconds, ".2f"))
            )
            lines.append(
                f"{e.name:<20}{e.costs:<13}{e.figures.mean_cost:>11.5g}{e.figures.standard_error:>10.3g}{saved:>9}"
                f"{e.figures.error_rate:>8.1%}{gini:>7}{e.figures.approval_rate:>10.1%}{seconds:>9}  {e.verdict}"
            )
        return "\n".join(lines)


def compare_methods(
    learn: Learner,
    sample: Sample,
    options: Options,
    methods: Sequence[str],
    test: Sample | None,
    progress: Progress,
    *,
    variants: bool,
) -> Comparison:
    lessons = _lessons(sample) if variants else {AS_GIVEN: sample}
    runs: dict[tuple[str, str], tuple[HeldOut, float, str | None]] = {}
    notes = []
    for method in methods:
        for costs, lesson in lessons.items():
            chosen, start = with_method(sample, options, method), time.perf_counter()
            progress(f"Comparing {method}, costs {costs}")
            try:
                if test is None:
                    held_out = cross_validate(learn, sample, chosen, lesson)
                else:
                    held_out = on_test_table(learn(lesson, chosen), test)
            except XlscoreError as error:
                if not runs and method == methods[-1]:
                    raise
                message = f"the method {method} is left out of the comparison: {error.message}"
                notes.append(Note(message, error.place, "warning"))
                break
            runs[method, costs] = held_out, time.perf_counter() - start, chosen.inputs

    judged = sample if test is None else test
    beside = baselines(judged)
    as_given = [(method, held_out) for (method, costs), (held_out, *_) in runs.items() if costs == AS_GIVEN]
    ranked = dict(sorted(as_given, key=lambda run: run[1].figures.mean_cost))
    winner = next((method for method in ranked if method in CARD_METHODS), next(iter(ranked)))
    best = ranked[winner]
    entries = []
    for method, costs in sorted(runs, key=lambda key: (key[1] != AS_GIVEN, list(ranked).index(key[0]))):
        held_out, seconds, inputs = runs[method, costs]
        rival, name = (best, winner) if costs == AS_GIVEN else (ranked[method], "with the costs as given")
        verdict = _verdict(held_out.decided, rival, name)
        if held_out is best:
            verdict = "Lowest cost" if winner == next(iter(ranked)) else "Lowest cost of a card"
        gini = held_out.ranking.gini_value() if held_out.ranking else None
        saved = savings(held_out.figures.mean_cost, beside)
        entries.append(Entry(method, costs, held_out.figures, saved, gini, seconds, verdict, inputs))
    for name, decided in baseline_decisions(judged).items():
        saved = savings(beside[name].mean_cost, beside)
        entries.append(Entry(name, "", beside[name], saved, None, None, _verdict(decided, best, winner)))
    return Comparison(best.how, tuple(entries), tuple(notes), ranked)


def with_method(sample: Sample, options: Options, method: str) -> Options:
    """The option inputs is then meant for those of the methods that have it."""
    inputs = options.inputs if applies("inputs", method) else None
    return settled(sample, replace(options, method=method, inputs=inputs))


def _lessons(sample: Sample) -> dict[str, Sample]:
    """The sample with its costs, with class means, and with none, as far as those differ."""
    means = (np.bincount(sample.labels, sample.stake) / np.bincount(sample.labels, sample.weight))[
        sample.labels
    ]
    lessons = {AS_GIVEN: sample}
    if not np.allclose(means, sample.cost, atol=0) and (means > 0).all():
        lessons[CLASS_MEANS] = sample.with_cost(means)
    if np.ptp(sample.cost) or sample.matrix is not None:
        lessons[NO_COSTS] = sample.with_cost(np.ones(len(sample)))
    return lessons


def _verdict(decided: Ints, rival: HeldOut, name: str) -> str:
    if more := excess(rival.sample, decided, rival.decided):
        return f"Costs {'more' if more > 0 else 'less'} than {name}"
    return f"Within noise of {name.removeprefix('with ')}"
