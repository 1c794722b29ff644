"""Cuts a ranking into strata, and draws from them."""

from __future__ import annotations

import numpy as np

from patchseek.bags import Array

# Stored samples rest on these two: changing them needs a migration.
SMALLEST_STRATUM, GROWTH = 4, 1.3
# A stratum's share of the sample goes with its size to this power. At 1 the sample is uniform;
# matches thin out down the ranking, so a large, late stratum earns less.
SIZE_POWER = 0.5


def stratum_edges(population: int) -> Array:
    """The rank at which each stratum starts, and the population."""
    edges = [0]
    while edges[-1] < population:
        edges.append(max(edges[-1] + SMALLEST_STRATUM, round(edges[-1] * GROWTH)))
    return np.minimum(edges, population)


def tally(edges: Array, ranks: Array) -> Array:
    """How many of these ranks each stratum holds."""
    return np.bincount(edges.searchsorted(ranks, "right") - 1, minlength=len(edges) - 1)


def draw_more(population: int, drawn: Array, count: int, rng: np.random.Generator) -> Array:
    """Up to `count` new ranks, shuffled. No label has a say in it."""
    edges = stratum_edges(population)
    sizes, before = np.diff(edges), tally(edges, drawn)
    after = before.copy()
    for _ in range(min(count, population - len(drawn))):
        after[np.where(after < sizes, sizes**SIZE_POWER / (after + 0.5), 0).argmax()] += 1
    is_free = np.ones(population, bool)
    is_free[drawn] = False
    new = [
        start + rng.choice(np.flatnonzero(is_free[start : start + size]), more, replace=False)
        for start, size, more in zip(edges, sizes, after - before, strict=False)
    ]
    return rng.permutation(np.concatenate(new))
