"""How a characteristic becomes DIPOL's inputs: a number as itself, everything else as 0/1 indicators."""

from dataclasses import dataclass

import numpy as np

from xlscore.arrays import Floats, Ints
from xlscore.model.bins import Characteristic, Member, Range
from xlscore.table.table import Table


@dataclass(frozen=True)
class Encoding:
    """One input per bin. A "number" has a single range, and its input is the number itself."""

    characteristic: Characteristic
    neutral: tuple[float, ...]
    """Each input's training mean. It stands in for an unseen value, and for a number that is not given."""
    limits: tuple[float, float] | None = None
    """A number below or above these counts as the limit, so that no outlier outweighs all else."""

    @property
    def input_names(self) -> tuple[str, ...]:
        name = self.characteristic.name
        return tuple(
            name
            if isinstance(bin, Range)
            else bin.column
            if isinstance(bin, Member) and bin.column
            else f"{name} = {bin.label}"
            for bin in self.characteristic.bins
        )

    def read(self, table: Table) -> tuple[Ints, Floats | None]:
        """Each row's bin, and for a "number" its first input."""
        codes = self.characteristic.codes(table)
        if self.limits is None:
            return codes, None
        numbers = np.clip(self.characteristic.numbers(table.column(self.characteristic.name)), *self.limits)
        return codes, np.where(codes == 0, numbers, self.neutral[0])

    def indicators(self) -> Floats:
        """Bin codes × inputs, the unseen code last. The input that holds the number is left at 0."""
        rows = np.vstack([np.eye(len(self.neutral)), self.neutral])
        if self.limits is not None:
            rows[:, 0] = 0
        return rows

    def inputs(self, table: Table) -> Floats:
        """Rows × inputs."""
        codes, numbers = self.read(table)
        inputs = self.indicators()[codes]
        if numbers is not None:
            inputs[:, 0] = numbers
        return inputs
