"""What `auto` prepares: every image and region of an index as a short 8-bit code."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchseek.bags import Array, BagSet, gather_runs, offsets_of
from patchseek.index import Index, Metric, Prepared
from patchseek.likeness import evenly
from patchseek_auto.space import Recipe, Space, learn_space

WHOLE = Recipe(dimensions=384, floor=2.0, shrinking=1.0, whitening=0.0)
REGION = Recipe(dimensions=128, floor=0.5, shrinking=0.5, whitening=0.1)
SAMPLED_IMAGES, SAMPLED_REGIONS = 4096, 24_000


class Codes(NamedTuple):
    """Bag i owns `regions[offsets[i]:offsets[i + 1]]`, and as many of `prominence`."""

    whole: Array
    regions: Array
    prominence: Array
    offsets: Array

    @classmethod
    def stored_in(cls, prepared: Prepared) -> Codes:
        return cls(*(prepared[name] for name in cls._fields))

    def take(self, rows: Array) -> Codes:
        runs, offsets = gather_runs(self.offsets, rows)
        return Codes(self.whole[rows], self.regions[runs], self.prominence[runs], offsets)

    def joined(self, more: Codes) -> Codes:
        offsets = np.concatenate([self.offsets, more.offsets[1:] + self.offsets[-1]])
        whole, regions, prominence = map(np.concatenate, zip(self[:3], more[:3], strict=True))
        return Codes(whole, regions, prominence, offsets)


class Coder(NamedTuple):
    whole: Space
    region: Space
    metric: Metric

    @classmethod
    def stored_in(cls, prepared: Prepared, metric: Metric) -> Coder:
        whole, region = (
            Space(*(prepared[f"{kind}.{part}"] for part in Space._fields))
            for kind in ("whole", "region")
        )
        return cls(whole, region, metric)

    def arrays(self) -> dict[str, Array]:
        spaces = {"whole": self.whole, "region": self.region}
        return {
            f"{kind}.{part}": array
            for kind, space in spaces.items()
            for part, array in space._asdict().items()
        }

    def encode(self, bags: BagSet) -> Codes:
        """Under the cosine metric, an instance's length says how prominent it is in its image."""
        instances = np.asarray(bags.instances, np.float32)
        prominence = np.ones(len(instances))
        if self.metric == "cosine":
            lengths = np.linalg.norm(instances, axis=1) + 1e-20
            prominence = lengths / np.repeat(bags.best(lengths), np.diff(bags.offsets))
        return Codes(
            self.whole.encode(bags.whole, self.metric),
            self.region.encode(instances, self.metric),
            np.ceil(255 * prominence).astype(np.uint8),
            bags.offsets,
        )


def learn_coder(index: Index) -> Coder:
    rows = evenly(len(index), SAMPLED_IMAGES)
    sample = index.take(rows)
    whole = learn_space(sample.whole, rows, index.metric, WHOLE)
    # A stride through all regions could meet the same position of each bag every time.
    kept = np.random.default_rng(0).permutation(len(sample.instances))[:SAMPLED_REGIONS]
    owners = np.repeat(rows, np.diff(sample.offsets)).astype(np.int32)
    region = learn_space(sample.instances[kept], owners[kept], index.metric, REGION)
    return Coder(whole, region, index.metric)


def prepare_codes(index: Index, previous: Prepared | None) -> Prepared:
    """New images are coded in the old spaces, until the index has outgrown them."""
    if previous is None or _has_outgrown(int(previous["learned_from"][0]), len(index)):
        coder, learned_from, old = learn_coder(index), np.array([len(index)]), None
    else:
        coder, learned_from = Coder.stored_in(previous, index.metric), previous["learned_from"]
        old = Codes.stored_in(previous)

    offsets = offsets_of(np.concatenate([np.diff(shard.offsets) for shard in index.shards]))
    codes = Codes(
        np.empty((len(index), len(coder.whole.lift)), np.int8),
        np.empty((offsets[-1], len(coder.region.lift)), np.int8),
        np.empty(offsets[-1], np.uint8),
        offsets,
    )
    row = _fill(codes, 0, old) if old else 0
    for bags in index.chunks(row, size=512):
        row = _fill(codes, row, coder.encode(bags))
    return codes._asdict() | coder.arrays() | {"learned_from": learned_from}


def _has_outgrown(learned_from: int, rows: int) -> bool:
    """A small index is cheap to code again, and each new image says more about it."""
    return rows > learned_from * (1.05 if rows < 2 * SAMPLED_IMAGES else 2)


def _fill(codes: Codes, row: int, part: Codes) -> int:
    end = row + len(part.whole)
    run = slice(codes.offsets[row], codes.offsets[end])
    codes.whole[row:end], codes.regions[run], codes.prominence[run] = part[:3]
    return end
