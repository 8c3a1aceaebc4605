"""From a sample to DIPOL's piecewise model."""

import math

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import Note
from xlscore.learn.dipol import dipol
from xlscore.learn.regions import Regions
from xlscore.learn.resample import resample
from xlscore.model.piecewise import Boundary, Cluster, PiecewiseModel
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.training.dipol_inputs import input_spread, make_encodings
from xlscore.training.trained import Trained

MOST_CELLS = 15_000_000
"""Rows × inputs that are learned from. Of a larger table, a random part is taken."""


def train_dipol(sample: Sample, options: Options) -> Trained:
    notes = []
    encodings = make_encodings(sample, options)
    spread = np.concatenate([input_spread(encoding, sample.table) for encoding in encodings])
    if len(sample) * len(spread) > MOST_CELLS:
        whole, sample = (
            len(sample),
            sample.take(_part(sample.labels, MOST_CELLS // len(spread), options.seed)),
        )
        notes.append(Note(f"DIPOL learned from {len(sample):,} of the {whole:,} rows, drawn at random."))
    cost, matrix = _costs(sample, options)
    regions = dipol(
        np.hstack([encoding.inputs(sample.table) for encoding in encodings]),
        sample.labels,
        cost,
        clusters=options.clusters,
        matrix=matrix,
        spread=spread,
        seed=options.seed,
    )
    classes = ("bad", "good") if sample.outcome.is_binary else sample.outcome.classes
    model = PiecewiseModel(sample.outcome, encodings, _clusters(regions, classes), _boundaries(regions))
    counts = dict(zip(classes, regions.counts + (0,) * len(classes), strict=False))
    tuned = {} if options.clusters else {f"Clusters ({name})": count for name, count in counts.items()}
    return Trained(model, (*notes, *_remarks(model, counts, sample, options)), tuned)


def _part(labels: Ints, rows: int, seed: int) -> Ints:
    """About this many rows, with each class in its share."""
    random = np.random.default_rng(seed)
    by_class = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    drawn = [random.permutation(own)[: math.ceil(len(own) * rows / len(labels))] for own in by_class]
    return np.sort(np.concatenate(drawn))


def _costs(sample: Sample, options: Options) -> tuple[Floats, Floats]:
    """Each row's cost, and the matrix by which it is multiplied."""
    classes = len(sample.outcome.classes)
    plain = 1 - np.eye(classes)
    if options.resample is None:
        return (sample.cost, plain) if sample.matrix is None else (np.ones(len(sample)), sample.matrix)
    # A row drawn n times counts n times. Copies of it would be held out beside each other.
    draws = np.bincount(resample(sample.cost, options.resample, options.seed), minlength=len(sample))
    return np.copysign(draws, sample.cost), plain


def _clusters(regions: Regions, classes: tuple[str, ...]) -> tuple[Cluster, ...]:
    labels = regions.classes.tolist()
    return tuple(
        Cluster(f"{classes[label]} ({i - labels.index(label) + 1})", label, size, tuple(centre))
        for i, (label, size, centre) in enumerate(
            zip(labels, regions.sizes.tolist(), regions.centres.tolist(), strict=True)
        )
    )


def _boundaries(regions: Regions) -> tuple[Boundary, ...]:
    planes = zip(regions.pairs.tolist(), regions.weights.tolist(), regions.offsets.tolist(), strict=True)
    return tuple(Boundary(above, below, tuple(weights), offset) for (above, below), weights, offset in planes)


def _remarks(model: PiecewiseModel, counts: dict[str, int], sample: Sample, options: Options) -> list[Note]:
    notes = []
    wanted = np.broadcast_to(options.clusters or 1, len(counts))
    for (name, count), asked in zip(counts.items(), wanted, strict=True):
        if not count:
            notes.append(
                Note(f'no row of the class "{name}" has a cost, so DIPOL never decides it.', level="warning")
            )
        elif count < asked:
            notes.append(Note(f'the class "{name}" has rows enough for {count} clusters, not {asked}.'))
    decided = np.unique(model.classify(sample.table))
    if len(decided) == 1:
        notes.append(
            Note(
                f'DIPOL takes every training row for "{list(counts)[decided[0]]}": it found no region '
                "where another decision costs less. Check the costs, or try a method that makes a card.",
                level="warning",
            )
        )
    return notes
