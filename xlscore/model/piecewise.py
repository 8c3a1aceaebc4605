"""DIPOL's model: hyperplanes that divide applicants into regions, each of one class. It has no points."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.learn.regions import class_depths, cluster_depths
from xlscore.model.base import FORMAT_VERSION, Model, Record, Scored, Words, unseen_flags
from xlscore.model.bins import Characteristic
from xlscore.model.bins_json import characteristic_from_json, characteristic_to_json, finite, whole
from xlscore.model.decision import DECISIONS, REFER
from xlscore.model.encoding import Encoding
from xlscore.sample.sample import Outcome

BLOCK_CELLS = 200_000
"""Applicants are scored in blocks of about this many distances."""


@dataclass(frozen=True)
class Cluster:
    name: str
    label: int
    """Its class, as an index into the outcome's classes."""
    size: int
    """Training rows."""
    centre: tuple[float, ...]
    """The mean of each input; of an indicator, that is a share."""


@dataclass(frozen=True)
class Boundary:
    """The hyperplane between two clusters. Weights × inputs + offset is the signed distance from it."""

    above: int
    """The cluster on the positive side, as an index into the model's clusters."""
    below: int
    weights: tuple[float, ...]
    """Per unit of each input, as the table holds it."""
    offset: float


@dataclass(frozen=True, repr=False)
class PiecewiseModel(Model):
    """An applicant belongs to the cluster whose worst signed distance is largest, and so to its class."""

    outcome: Outcome
    encodings: tuple[Encoding, ...]
    clusters: tuple[Cluster, ...]
    boundaries: tuple[Boundary, ...]
    method: str = "dipol"
    record: Record = field(default_factory=Record)
    version: int = FORMAT_VERSION

    @property
    def characteristics(self) -> tuple[Characteristic, ...]:
        return tuple(encoding.characteristic for encoding in self.encodings)

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(name for encoding in self.encodings for name in encoding.input_names)

    def score(self, applicants: Any) -> Floats:
        """A signed margin, not points: positive in a good region, and in standard deviations of the inputs.

        Where none of several classes is the bad one, it is the decided class's lead over the next.
        """
        return self._margin(self._depths(applicants)[0])

    def classify(self, applicants: Any) -> Ints:
        return self._depths(applicants)[0].argmax(axis=1)

    def apply(self, applicants: Any) -> Scored:
        depths, is_unseen = self._depths(applicants)
        labels = depths.argmax(axis=1)
        flags = unseen_flags([item.name for item in self.characteristics], is_unseen)
        names = self.outcome.classes
        if self.outcome.has_bad:
            decision = Words(np.where(flags.codes >= 0, REFER, labels > 0), DECISIONS)
        else:
            decision = Words(np.where(flags.codes >= 0, len(names), labels), (*names, DECISIONS[REFER]))
        classes = None if self.outcome.is_binary else Words(labels, names)
        return Scored(self._margin(depths), decision, flags, classes=classes)

    def _margin(self, depths: Floats) -> Floats:
        if self.outcome.has_bad or self.outcome.is_binary:
            return (depths[:, 1:].max(axis=1) - depths[:, 0]) / 2
        ordered = np.sort(depths, axis=1)
        return (ordered[:, -1] - ordered[:, -2]) / 2

    def _depths(self, applicants: Any) -> tuple[Floats, Flags]:
        """Each applicant's depth in each class, and whether each of their values is unseen."""
        table = self.read(applicants)
        cells = [encoding.read(table) for encoding in self.encodings]
        starts = np.cumsum([len(encoding.neutral) for encoding in self.encodings])[:-1]
        weights = np.split(np.array([boundary.weights for boundary in self.boundaries]).T, starts)
        by_bin = [encoding.indicators() @ own for encoding, own in zip(self.encodings, weights, strict=True)]
        offsets = np.array([boundary.offset for boundary in self.boundaries])
        pairs = np.array([(boundary.above, boundary.below) for boundary in self.boundaries])
        labels = np.array([cluster.label for cluster in self.clusters])

        depths = np.empty((len(table), labels.max() + 1))
        step = BLOCK_CELLS // len(offsets) + 1
        for start in range(0, len(table), step):
            block = slice(start, start + step)
            # Summed term by term: a matrix product would round an applicant differently in another batch.
            distances = np.tile(offsets, (len(depths[block]), 1))
            for (codes, numbers), own, terms in zip(cells, weights, by_bin, strict=True):
                distances += terms[codes[block]]
                if numbers is not None:
                    distances += numbers[block, None] * own[0]
            depths[block] = class_depths(labels, cluster_depths(pairs, distances))
        unseen = [codes == item.unseen for (codes, _), item in zip(cells, self.characteristics, strict=True)]
        return depths, np.column_stack(unseen)

    def to_json(self) -> dict[str, Any]:
        """All but the record, which `save` adds."""
        encodings = [
            characteristic_to_json(item.characteristic) | {"neutral": item.neutral, "limits": item.limits}
            for item in self.encodings
        ]
        parts = {name: list(map(asdict, getattr(self, name))) for name in ("clusters", "boundaries")}
        outcome = asdict(self.outcome)
        del outcome["over_time"], outcome["settings"]  # The record has them, among its settings.
        head = {"kind": "piecewise", "method": self.method, "outcome": outcome}
        return head | {"encodings": encodings} | parts

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "PiecewiseModel":
        """The reverse of `to_json`. A damaged document raises KeyError, TypeError or ValueError."""
        outcome = saved["outcome"]
        model = cls(
            Outcome(
                str(outcome["column"]),
                has_bad=bool(outcome["has_bad"]),
                condition=str(outcome.get("condition", "")),
                classes=tuple(map(str, outcome.get("classes", ()))),
                bad=tuple(map(str, outcome.get("bad", ()))),
                good=tuple(map(str, outcome.get("good", ()))),
                ignored=tuple(map(str, outcome.get("ignored", ()))),
            ),
            tuple(
                Encoding(characteristic_from_json(item), _numbers(item["neutral"]), _limits(item["limits"]))
                for item in saved["encodings"]
            ),
            tuple(
                Cluster(
                    str(item["name"]), whole(item["label"]), whole(item["size"]), _numbers(item["centre"])
                )
                for item in saved["clusters"]
            ),
            tuple(
                Boundary(whole(x["above"]), whole(x["below"]), _numbers(x["weights"]), finite(x["offset"]))
                for x in saved["boundaries"]
            ),
        )
        model._check()
        return model

    def _check(self) -> None:
        for item in self.encodings:
            is_number = item.characteristic.kind == "number"
            if len(item.neutral) != len(item.characteristic.bins) or is_number == (item.limits is None):
                raise ValueError(f"the inputs of {item.characteristic.name} do not match its bins")
        widths = {len(item.centre) for item in self.clusters} | {
            len(item.weights) for item in self.boundaries
        }
        if not self.encodings or widths != {len(self.input_names)}:
            raise ValueError("the weights and centres do not match the inputs")
        labels = [cluster.label for cluster in self.clusters]
        pairs = [(i, j) for i, a in enumerate(labels) for j, b in enumerate(labels) if a > b]
        if not pairs or sorted((item.above, item.below) for item in self.boundaries) != pairs:
            raise ValueError("there is not one hyperplane for each two clusters of different classes")
        if not set(labels) <= set(range(len(self.outcome.classes))):
            raise ValueError("a cluster has no class")

    def __repr__(self) -> str:
        width = max(len(cluster.name) for cluster in self.clusters)
        rows = max(len(f"{cluster.size:,}") for cluster in self.clusters)
        planes = len(self.boundaries)
        return "\n".join([
            f"DIPOL model of {self.outcome.column}: {len(self.clusters)} clusters, "
            f"{planes} hyperplane{'s' * (planes > 1)}, no points and no cut-off",
            *(f"  {cluster.name:<{width}}  {cluster.size:>{rows},} rows" for cluster in self.clusters),
            "Reads: " + ", ".join(item.name for item in self.characteristics),
        ])  # fmt: skip


def _numbers(saved: Any) -> tuple[float, ...]:
    return tuple(map(finite, saved))


def _limits(saved: Any) -> tuple[float, float] | None:
    return None if saved is None else (min(_numbers(saved)), max(_numbers(saved)))
