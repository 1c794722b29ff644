"""Exact average Hausdorff distances from each bag to a shortlist of its own."""

from __future__ import annotations

import numpy as np
from numba import njit

from patchseek.bags import Array

# Multiplications from which a matrix product is worth its call.
LARGE_PAIR = 2000


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def shortlist_distances(
    queries: Array, query_offsets: Array, instances: Array, offsets: Array, shortlists: Array
) -> Array:
    """Like `shortlists`, whose row i lists the bags to compare query i with."""
    distances = np.empty(shortlists.shape, np.float32)
    size = instances.shape[1]
    lengths = np.zeros(len(instances), np.float32)
    for j in range(len(instances)):
        for k in range(size):
            lengths[j] += instances[j, k] * instances[j, k]
    for query in range(len(shortlists)):
        bag = queries[query_offsets[query] : query_offsets[query + 1]]
        own_lengths, nearest = np.zeros(len(bag), np.float32), np.empty(len(bag), np.float32)
        for i in range(len(bag)):
            for k in range(size):
                own_lengths[i] += bag[i, k] * bag[i, k]
        products = np.empty((0, 0), np.float32)
        for place in range(shortlists.shape[1]):
            start, stop = offsets[shortlists[query, place]], offsets[shortlists[query, place] + 1]
            large = len(bag) * (stop - start) * size >= LARGE_PAIR
            if large:
                products = np.dot(instances[start:stop], bag.T)
            for i in range(len(bag)):
                nearest[i] = np.inf
            total = 0.0
            for j in range(start, stop):
                least = np.float32(np.inf)
                for i in range(len(bag)):
                    squared = np.float32(0)
                    if large:
                        product = products[j - start, i]
                        squared = max(lengths[j] + own_lengths[i] - product - product, squared)
                    else:
                        for k in range(size):
                            squared += (bag[i, k] - instances[j, k]) * (bag[i, k] - instances[j, k])
                    least, nearest[i] = min(least, squared), min(nearest[i], squared)
                total += np.sqrt(least)
            for i in range(len(bag)):
                total += np.sqrt(nearest[i])
            distances[query, place] = total / (len(bag) + stop - start)
    return distances
