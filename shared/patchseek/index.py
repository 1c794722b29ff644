"""What a learner sees of a collection."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from patchseek.bags import Array, Bag, BagSet, offsets_of

Metric = Literal["cosine", "euclidean"]
Prepared = Mapping[str, Array]


@dataclass(frozen=True)
class Index:
    """Raw bags by row, and what the learner's `prepare` made of them.

    Rows are only ever appended. The arrays are read-only and may be mapped from disk.
    """

    shards: Sequence[BagSet]
    metric: Metric = "euclidean"
    prepared: Prepared = field(default_factory=dict)

    @classmethod
    def of(cls, bags: Sequence[Bag], metric: Metric = "euclidean") -> Index:
        return cls([BagSet.of(bags)], metric)

    @cached_property
    def _starts(self) -> Array:
        return offsets_of([len(shard) for shard in self.shards])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, row: int) -> Bag:
        shard = int(self._starts.searchsorted(row, "right")) - 1
        return self.shards[shard][row - self._starts[shard]]

    def take(self, rows: Sequence[int] | Array) -> BagSet:
        """A copy of these bags, in this order and in their stored precision."""
        wanted = np.asarray(rows, np.int64)
        homes = self._starts.searchsorted(wanted, "right") - 1
        parts = [
            self.shards[home].take(wanted[homes == home] - self._starts[home])
            for home in np.unique(homes)
        ]
        if len(parts) <= 1:
            return parts[0] if parts else self.shards[0].take(wanted)
        return BagSet.join(parts).take(np.argsort(np.argsort(homes, kind="stable")))

    def chunks(self, start: int = 0, size: int = 2048) -> Iterator[BagSet]:
        """Every bag from row `start` on, in order, a few at a time and as float32."""
        for shard, first in zip(self.shards, self._starts, strict=False):
            for low in range(max(start - first, 0), len(shard), size):
                chunk = shard.between(low, min(low + size, len(shard)))
                yield replace(chunk, instances=np.asarray(chunk.instances, np.float32))
