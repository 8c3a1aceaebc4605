"""Whether reclassing one characteristic leaves the others' bins as they were, on the eleven sets.

Each set is fitted once. Then each characteristic in turn is reclassed, by merging its first two bins or else by
splitting them, and the card is learned again as a refit learns it. On a set of over 10,000 rows, only its first,
middle and last characteristics are. There is no cross-validation.

    python -m benchmarks.refit [SET ...]
"""

import sys
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.datasets import DATA_SETS, HEADLINE_SETS, DataSet
from xlscore.model.bins import Characteristic, Values
from xlscore.model.scorecard import Scorecard
from xlscore.progress import silent
from xlscore.sample.shaping import shaped
from xlscore.table.sources.opening import open_book
from xlscore.workflow.fit import train_job
from xlscore.workflow.loading import Job
from xlscore.workflow.refit import read_refit, refit_of

LARGE = 10_000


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


if __name__ == "__main__":
    print(
        f"{'Set':<18}{'Characteristics':>16}{'Reclassed':>11}{'Others moved':>14}{'First, s':>11}{'Refit, s':>9}"
    )
    for name in sys.argv[1:] or HEADLINE_SETS:
        print(measure(DATA_SETS[name]), flush=True)
