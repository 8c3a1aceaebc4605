"""Every method on the same folds, beside the baselines and beside itself with less knowledge of the costs."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import Note, XlscoreError
from xlscore.evaluate.figures import Figures, baseline_decisions, baselines, is_within_noise, savings
from xlscore.evaluate.holdout import HeldOut, cross_validate, on_test_table
from xlscore.options import CARD_METHODS, Options
from xlscore.progress import Progress
from xlscore.sample.sample import Sample
from xlscore.training.train import train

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


@dataclass(frozen=True)
class Comparison:
    how: str
    entries: tuple[Entry, ...]
    """The methods from the cheapest, then their variants, then the baselines."""
    notes: tuple[Note, ...]

    @property
    def best_card(self) -> str | None:
        return next(
            (e.method for e in self.entries if e.costs == AS_GIVEN and e.method in CARD_METHODS), None
        )

    def to_json(self) -> dict[str, Any]:
        def flat(entry: Entry) -> dict[str, Any]:
            return {name: value for name, value in asdict(entry).items() if name != "figures"} | asdict(
                entry.figures
            )

        return {
            "held_out_by": self.how,
            "best": self.entries[0].method,
            "best_card": self.best_card,
            "methods": [flat(entry) for entry in self.entries if entry.costs == AS_GIVEN],
            "variants": [flat(entry) for entry in self.entries if entry.costs in (CLASS_MEANS, NO_COSTS)],
            "baselines": [flat(entry) for entry in self.entries if not entry.costs],
        }

    def __str__(self) -> str:
        header = f"{'Method':<12}{'Costs':<13}{'Cost':>11}{'s.e.':>10}{'Savings':>9}{'Errors':>8}{'Gini':>7}"
        lines = [f"Held out by {self.how}", f"{header}{'Approved':>10}{'Seconds':>9}  Verdict"]
        for e in self.entries:
            saved, gini, seconds = (
                "" if value is None else format(value, spec)
                for value, spec in ((e.savings, ".1%"), (e.gini, ".3f"), (e.seconds, ".2f"))
            )
            lines.append(
                f"{e.method:<12}{e.costs:<13}{e.figures.mean_cost:>11.5g}{e.figures.standard_error:>10.3g}{saved:>9}"
                f"{e.figures.error_rate:>8.1%}{gini:>7}{e.figures.approval_rate:>10.1%}{seconds:>9}  {e.verdict}"
            )
        return "\n".join(lines)


def compare(
    sample: Sample,
    options: Options,
    methods: Sequence[str],
    test: Sample | None,
    progress: Progress,
    *,
    variants: bool,
) -> Comparison:
    lessons = _lessons(sample) if variants else {AS_GIVEN: sample}
    runs: dict[tuple[str, str], tuple[HeldOut, float]] = {}
    notes = []
    for method in methods:
        for costs, lesson in lessons.items():
            chosen, start = replace(options, method=method), time.perf_counter()
            progress(f"Comparing {method}, costs {costs}")
            try:
                if test is None:
                    held_out = cross_validate(sample, chosen, learn_from=lesson)
                else:
                    held_out = on_test_table(train(lesson, chosen).model, test)
            except XlscoreError as error:
                if not runs and method == methods[-1]:
                    raise
                notes.append(
                    Note(f"{method} is left out of the comparison: {error.message}", error.place, "warning")
                )
                break
            runs[method, costs] = held_out, time.perf_counter() - start

    judged = sample if test is None else test
    beside = baselines(judged)
    cost = {key: judged.cost_of(held_out.decided) for key, (held_out, _) in runs.items()}
    ranked = sorted(
        (method for method, costs in runs if costs == AS_GIVEN), key=lambda m: cost[m, AS_GIVEN].mean()
    )
    best = cost[ranked[0], AS_GIVEN]
    entries = []
    for method, costs in sorted(runs, key=lambda key: (key[1] != AS_GIVEN, ranked.index(key[0]))):
        held_out, seconds = runs[method, costs]
        if costs != AS_GIVEN:
            verdict = _verdict(cost[method, costs], cost[method, AS_GIVEN], "with the costs as given")
        else:
            verdict = "Lowest cost" if method == ranked[0] else _verdict(cost[method, costs], best, ranked[0])
        gini = held_out.ranking.gini_value() if held_out.ranking else None
        saved = savings(held_out.figures.mean_cost, beside)
        entries.append(Entry(method, costs, held_out.figures, saved, gini, seconds, verdict))
    for name, decided in baseline_decisions(judged).items():
        verdict = _verdict(judged.cost_of(decided), best, ranked[0])
        entries.append(
            Entry(name, "", beside[name], savings(beside[name].mean_cost, beside), None, None, verdict)
        )
    return Comparison(runs[ranked[0], AS_GIVEN][0].how, tuple(entries), tuple(notes))


def _lessons(sample: Sample) -> dict[str, Sample]:
    """The sample with its costs, with class means, and with none, as far as those differ."""
    means = (np.bincount(sample.labels, sample.cost) / np.bincount(sample.labels))[sample.labels]
    lessons = {AS_GIVEN: sample}
    if not np.allclose(means, sample.cost, atol=0) and (means > 0).all():
        lessons[CLASS_MEANS] = sample.with_cost(means)
    if np.ptp(sample.cost) or sample.matrix is not None:
        lessons[NO_COSTS] = sample.with_cost(np.ones(len(sample)))
    return lessons


def _verdict(cost: Floats, other_cost: Floats, other: str) -> str:
    if is_within_noise(cost, other_cost):
        return f"Within noise of {other.removeprefix('with ')}"
    return f"Costs {'more' if cost.mean() > other_cost.mean() else 'less'} than {other}"
