"""From a sample to DIPOL's piecewise model."""

import math
from dataclasses import replace

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.learn.dipol import dipol
from xlscore.learn.regions import Regions
from xlscore.learn.resample import resample
from xlscore.model.bins import Characteristic
from xlscore.model.encoding import Encoding
from xlscore.model.piecewise import Boundary, Cluster, PiecewiseModel
from xlscore.options import Options
from xlscore.sample.sample import Sample
from xlscore.table.table import Table
from xlscore.training.bins.binning import make_characteristics
from xlscore.training.trained import Trained

MOST_CELLS = 15_000_000
"""Rows × inputs that are learned from. Of a larger table, a random part is taken."""
TAIL, LARGEST = 0.01, 1e100
INDICATOR_SPREAD = 0.5
"""The same for all. Standardised, a rare category would lie far out and draw a cluster to itself."""
NO_RULE_FOR_AGE = "DIPOL has no points by which to keep Regulation B's rule for age"


def train_dipol(sample: Sample, options: Options) -> Trained:
    notes = []
    ages = {item.name: NO_RULE_FOR_AGE for item in sample.predictors if item.is_age}
    sample = _without_ages(sample)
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
        customers=sample.family,
        seed=options.seed,
    )
    classes = ("bad", "good") if sample.outcome.is_binary else sample.outcome.classes
    model = PiecewiseModel(sample.outcome, encodings, _clusters(regions, classes), _boundaries(regions))
    counts = dict(zip(classes, regions.counts + (0,) * len(classes), strict=False))
    tuned = {} if options.clusters else {f"Clusters ({name})": count for name, count in counts.items()}
    return Trained(model, (*notes, *_remarks(model, counts, sample, options)), tuned, ages)


def _without_ages(sample: Sample) -> Sample:
    predictors = tuple(item for item in sample.predictors if not item.is_age)
    if not predictors:
        raise InputError(
            f'the only predictor is "{sample.predictors[0].name}", and {NO_RULE_FOR_AGE}. Use a method that makes a '
            "card, or name the column in the option include.",
            Place(sample.table.name),
        )
    return replace(sample, predictors=predictors)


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
        return (sample.stake, plain) if sample.matrix is None else (sample.weight, sample.matrix)
    # A row drawn n times counts n times. Copies of it would be held out beside each other.
    draws = np.bincount(resample(sample.stake, options.resample, options.seed), minlength=len(sample))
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


def make_encodings(sample: Sample, options: Options) -> tuple[Encoding, ...]:
    """Categories, words, blanks and special codes get the bins that a card has; numbers stay uncut."""
    uncut = tuple(replace(item, edges=()) if item.kind == "number" else item for item in sample.predictors)
    characteristics = make_characteristics(replace(sample, predictors=uncut), options)
    return tuple(_encoding(characteristic, sample.table) for characteristic in characteristics)


def _encoding(characteristic: Characteristic, table: Table) -> Encoding:
    codes = characteristic.codes(table)
    counts = np.bincount(codes, minlength=characteristic.unseen + 1)[:-1]
    shares = tuple((counts / max(counts.sum(), 1)).tolist())
    if characteristic.kind != "number":
        return Encoding(characteristic, shares)
    numbers = table.column(characteristic.name).numbers[codes == 0] if counts[0] else np.zeros(1)
    limits = _limits(np.clip(numbers, -LARGEST, LARGEST))
    return Encoding(characteristic, (float(np.clip(numbers, *limits).mean()), *shares[1:]), limits)


def input_spread(encoding: Encoding, table: Table) -> Floats:
    """What each input is divided by to standardise it."""
    spread = np.full(len(encoding.neutral), INDICATOR_SPREAD)
    if (numbers := encoding.read(table)[1]) is not None:
        spread[0] = numbers.std()
    return spread


def _limits(numbers: Floats) -> tuple[float, float]:
    """Tukey's far fences, widened to hold all but the outer `TAIL` of each side and at least two values."""
    low, first, third, high = np.quantile(numbers, [TAIL, 0.25, 0.75, 1 - TAIL], method="nearest")
    if low == high:
        below, above = numbers[numbers < low], numbers[numbers > high]
        return float(below.max() if len(below) else low), float(above.min() if len(above) else high)
    reach = 3 * (third - first)
    return float(min(low, first - reach)), float(max(high, third + reach))
