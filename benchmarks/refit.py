"""Whether a card holds still, and honestly: ``python -m benchmarks.refit [PART ...]``.

bins: each of the eleven sets is fitted once. Then each characteristic in turn is reclassed, by merging its first two
bins or else by splitting them, and the card is learned again as a refit learns it. On a set of over 10,000 rows, only
its first, middle and last characteristics are. There is no cross-validation.

noise: twelve columns of noise are kept on the card, and three of them are then reclassed, one in each refit.

segments: synthetic loans are split by product, where the term has opposite effects, and by a branch that is random.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import xlscore
from benchmarks.datasets import DATA_SETS, HEADLINE_SETS, DataSet
from tests.support.segments import product_loans
from xlscore.model.bins import Characteristic, Values
from xlscore.model.scorecard import Scorecard
from xlscore.progress import silent
from xlscore.sample.candidates.shaping import shaped
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import fit
from xlscore.workflow.inputs.loading import Job
from xlscore.workflow.making.final_model import train_job
from xlscore.workflow.refitting.planning import read_refit, refit_of

LARGE, SEEDS = 10_000, range(8)


def reclassing(item: Characteristic, job: Job) -> dict[str, Any]:
    """The options for other bins."""
    if item.kind == "number":
        median = float(np.nanmedian(job.reading.table.column(item.name).numbers))
        return {"edges": {item.name: item.edges[1:] or (median + 0.5,)}}
    first, *others = [bin.values for bin in item.bins if isinstance(bin, Values)]
    groups = ((*first, *others[0]), *others[1:]) if others else tuple((value,) for value in first)
    return {"groups": {item.name: groups}}


def measure(data: DataSet) -> str:
    source = pd.read_csv(data.path, low_memory=False) if data.path.suffix == ".gz" else data.path
    job, learn = read_refit(open_book(source), data.settings)
    start = time.process_time()
    card = train_job(job, learn, silent).trained.model
    assert isinstance(card, Scorecard)
    first, sample = time.process_time() - start, job.reading.sample
    items = [item for item in card.characteristics if item.kind != "group"]
    items = [items[0], items[len(items) // 2], items[-1]] if len(sample) > LARGE else items

    moved, start = 0, time.process_time()
    for item in items:
        options = replace(job.options, **reclassing(item, job))
        predictors = tuple(
            shaped(p, sample.table, options) if p.name == item.name else p for p in sample.predictors
        )
        edited = Job(job.book, options, replace(job.reading, sample=replace(sample, predictors=predictors)))
        again = train_job(edited, refit_of(card, edited), silent).trained.model
        before, after = ([x for x in model.characteristics if x.name != item.name] for model in (card, again))
        moved += before != after
    each = (time.process_time() - start) / len(items)
    return f"{data.name:<18}{len(card.sections):>16}{len(items):>11}{moved:>14}{first:>11.2f}{each:>9.2f}"


def bins(folder: Path) -> Iterator[str]:
    yield f"{'Set':<18}{'Characteristics':>16}{'Reclassed':>11}{'Others moved':>14}{'First, s':>11}{'Refit, s':>9}"
    for name in HEADLINE_SETS:
        yield measure(DATA_SETS[name])


def noise(folder: Path) -> Iterator[str]:
    path, ginis = folder / "noise.xlsx", []
    for seed in SEEDS:
        rng, names = np.random.default_rng(seed), [f"x{k}" for k in range(12)]
        loans = pd.DataFrame(rng.normal(size=(1000, 12)).round(2), columns=names)
        loans["class"] = rng.choice(["good", "bad"], 1000, p=[0.7, 0.3])
        path.unlink(missing_ok=True)
        fits = [xlscore.fit_workbook(loans, path, keep=names)]
        fits += [xlscore.fit_workbook(path, in_place=True, monotone={name: "up"}) for name in names[:3]]
        ginis.append([result.to_json()["held_out"]["gini"] for result in fits])
    errors = np.std(ginis, axis=0, ddof=1) / np.sqrt(len(ginis))
    for refits, (mean, error) in enumerate(zip(np.mean(ginis, axis=0), errors, strict=True)):
        yield f"Held-out Gini on noise after {refits} refits: {mean:+.3f} (standard error {error:.3f})"


def segments(folder: Path) -> Iterator[str]:
    for column in ("Product", "Branch"):
        splits = []
        for seed in SEEDS:
            result = fit(open_book(product_loans(seed=seed)), {"segment": column})
            splits.append(result.to_json()["segments"]["split"])
        gains = [split["gini_gain"]["value"] for split in splits]
        saved = np.mean([split["saving"]["value"] / split["one_card_cost"] for split in splits])
        pays = sum(split["pays"] for split in splits)
        yield (
            f"By {column}: pays in {pays} of {len(splits)} tables, saves {saved:+.1%} "
            f"of the cost, and gains from {min(gains):+.3f} to {max(gains):+.3f} of Gini"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", xlscore.errors.XlscoreWarning)
    parts = {part.__name__: part for part in (bins, noise, segments)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            for line in parts[name](Path(scratch)):
                print(line, flush=True)
