"""The regions into which DIPOL's hyperplanes divide the space, and the rule that decides among them."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints

FAR = 1e6
"""The distance of a hyperplane that gives every row to one side."""

Counts = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Regions:
    """Clusters, and the hyperplanes that divide the space among them, in the inputs' own units."""

    classes: Ints
    """Each cluster's class, in rising order. ``sizes`` and ``centres`` have an entry per cluster too."""
    sizes: Ints
    centres: Floats
    pairs: Ints
    """Hyperplanes × 2: the cluster on the positive side, which is of the higher class, and the other."""
    weights: Floats
    """Hyperplanes × inputs. With ``offsets`` they give the signed distance among standardised inputs."""
    offsets: Floats

    @property
    def counts(self) -> Counts:
        """The number of clusters of each class."""
        return tuple(np.bincount(self.classes).tolist())

    def depths(self, inputs: Floats) -> Floats:
        """Rows × classes: see `class_depths`."""
        return class_depths(self.classes, cluster_depths(self.pairs, inputs @ self.weights.T + self.offsets))

    def classify(self, inputs: Floats) -> Ints:
        return self.depths(inputs).argmax(axis=1)


def cluster_depths(pairs: Ints, distances: Floats) -> Floats:
    """Rows × clusters: the worst signed distance to the cluster's hyperplanes, positive in its region."""
    depths = np.full((pairs.max() + 1, len(distances)), np.inf)
    for (above, below), distance in zip(pairs, distances.T, strict=True):
        np.minimum(depths[above], distance, out=depths[above])
        np.minimum(depths[below], -distance, out=depths[below])
    return depths.T


def class_depths(classes: Ints, depths: Floats) -> Floats:
    """Rows × classes: the depth in the class's best cluster. The deepest class is decided.

    That is the class whose region the row lies in, and it settles the places that are in no region too.
    """
    return np.column_stack(
        [depths[:, classes == label].max(axis=1, initial=-FAR) for label in range(classes.max() + 1)]
    )
