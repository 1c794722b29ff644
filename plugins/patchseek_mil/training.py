"""Examples as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchseek import Example
from patchseek.bags import Array, offsets_of
from patchseek.index import Metric
from patchseek.likeness import bags_meant, comparable


@dataclass(frozen=True)
class Training:
    """Bag i owns `instances[offsets[i]:offsets[i + 1]]`. The first `positives` are positive."""

    instances: Array
    offsets: Array
    positives: int

    @classmethod
    def of(cls, examples: Sequence[Example], metric: Metric) -> Training:
        positives = bags_meant(examples, True)
        bags = [bag.instances for bag in positives + bags_meant(examples, False)]
        offsets = offsets_of([len(bag) for bag in bags])
        return cls(comparable(np.concatenate(bags), metric), offsets, len(positives))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def has_negatives(self) -> bool:
        return len(self) > self.positives

    @property
    def positive_instances(self) -> Array:
        return self.instances[: self.offsets[self.positives]]

    @property
    def spread(self) -> float:
        """The mean squared distance between two instances; 1 if they are all alike."""
        spread = 2 * float(self.instances.var(axis=0, dtype=np.float64).sum())
        return spread if spread > 1e-20 else 1.0

    def least(self, values: Array) -> Array:
        """The position of each bag's first instance with its lowest value."""
        lowest = np.repeat(np.minimum.reduceat(values, self.offsets[:-1]), np.diff(self.offsets))
        positions = np.flatnonzero(values == lowest)
        return positions[positions.searchsorted(self.offsets[:-1])]
