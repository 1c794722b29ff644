"""Approximate nearest neighbours in n^1.5 time: k-means cells, searched a few at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from patchseek.bags import Array, gather_runs, offsets_of
from patchseek.likeness import evenly, squared_distances

# Up to this many vectors, the search is exact.
POOL = 3000
POOL_CELLS = 16
VOTES = 8
BLOCK = 512


def cell_centres(vectors: Array) -> Array:
    """About 2 sqrt(n) centres. Keep them, and vectors added later need only `cells_of`."""
    count = 1 if len(vectors) <= POOL else int(2 * np.sqrt(len(vectors)))
    sample = vectors[evenly(len(vectors), 24 * count)]
    centres = sample[evenly(len(sample), count)].astype(np.float32)
    for _ in range(5):
        cells = cells_of(sample, centres)
        sums, sizes = np.zeros_like(centres), np.bincount(cells, minlength=count)[:, None]
        np.add.at(sums, cells, sample)
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres).astype(np.float32)
    return centres


def cells_of(vectors: Array, centres: Array) -> Array:
    blocks = np.split(vectors, range(BLOCK, len(vectors), BLOCK))
    return np.concatenate([squared_distances(block, centres).argmin(axis=1) for block in blocks])


def nearest(queries: Array, vectors: Array, centres: Array, cells: Array, count: int) -> Array:
    """(queries, count) rows of `vectors`, in no order; fewer columns if there are fewer vectors.

    `cells` is `cells_of(vectors, centres)`. A vector whose cell is -1 is left out.
    """
    members = np.argsort(cells, kind="stable")[np.count_nonzero(cells < 0) :]
    offsets = offsets_of(np.bincount(cells[members], minlength=len(centres)))
    count = min(count, len(members))
    pool_size = max(POOL, 4 * count, POOL_CELLS * len(members) // len(centres))
    found = np.empty((len(queries), count), np.int32)
    for group in _groups(cells_of(queries, centres)):
        order = _cells_by_promise(queries[group], centres)
        needed = np.cumsum(np.diff(offsets)[order]).searchsorted(pool_size) + 1
        # Copies of one vector cannot be split into cells, so one cell may be huge.
        pool = members[gather_runs(offsets, order[:needed])[0][: 3 * pool_size]]
        distances = squared_distances(queries[group], vectors[pool])
        found[group] = pool[np.argpartition(distances, count - 1, axis=1)[:, :count]]
    return found


def _groups(cells: Array) -> Iterator[Array]:
    order = np.argsort(cells, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        for start in range(0, len(group), BLOCK):
            yield group[start : start + BLOCK]


def _cells_by_promise(queries: Array, centres: Array) -> Array:
    """Cells that many of the queries put near the top come first, then the nearest on average."""
    distances = squared_distances(queries, centres)
    favourites = np.argsort(distances, axis=1, kind="stable")[:, :VOTES]
    weights = np.broadcast_to(1 / np.arange(1, favourites.shape[1] + 1), favourites.shape)
    votes = np.bincount(favourites.ravel(), weights.ravel(), len(centres))
    return np.lexsort((distances.mean(axis=0), -votes))
