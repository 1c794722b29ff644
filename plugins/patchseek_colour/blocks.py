"""ImaBag's steps 3 to 5: from a map of pixel clusters to a few connected blocks."""

from __future__ import annotations

import heapq

import numpy as np
from numba import njit

from patchseek.bags import Array


@njit(cache=True, nogil=True)
def absorb_isolated(labels: Array, units: int, reach: int) -> None:
    """Give a pixel whose label is alone in its window the window's commonest label, in place.

    One pass leaves none: nobody in the window relied on the label that is replaced.
    """
    height, width = labels.shape
    votes = np.empty(units, np.int32)
    for y in range(height):
        for x in range(width):
            if x > 0 and labels[y, x - 1] == labels[y, x]:
                continue
            for label in range(units):
                votes[label] = 0
            for row in range(max(y - reach, 0), min(y + reach + 1, height)):
                for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                    votes[labels[row, column]] += 1
            votes[labels[y, x]] -= 1
            if votes[labels[y, x]] == 0:
                for label in range(units - 1, -1, -1):
                    if votes[label] > 0 and votes[label] >= votes[labels[y, x]]:
                        labels[y, x] = label


@njit(cache=True, nogil=True)
def _root(parents: Array, block: int | np.int64) -> int:
    while parents[block] != block:
        parents[block] = parents[parents[block]]
        block = parents[block]
    return int(block)


@njit(cache=True, nogil=True)
def _renumber(blocks: Array, parents: Array) -> int:
    """Replace each block by the rank of its root, in place, and count the roots."""
    numbers = np.empty(len(parents), np.int32)
    count = 0
    for block in range(len(parents)):
        numbers[block] = count
        count += parents[block] == block
    for block in range(len(parents)):
        numbers[block] = numbers[_root(parents, block)]
    for y in range(blocks.shape[0]):
        for x in range(blocks.shape[1]):
            blocks[y, x] = numbers[blocks[y, x]]
    return count


@njit(cache=True, nogil=True)
def connected_blocks(labels: Array) -> tuple[Array, int]:
    """8-connected areas of one label, numbered in raster order, and their count."""
    height, width = labels.shape
    blocks = np.empty((height, width), np.int32)
    parents = np.empty(height * width, np.int64)
    runs = 0
    for y in range(height):
        for x in range(width):
            starts_run = x == 0 or labels[y, x - 1] != labels[y, x]
            if starts_run:
                parents[runs] = runs
                runs += 1
            blocks[y, x] = runs - 1
            if y == 0:
                continue
            for column in range(max(x - 1, 0) if starts_run else x + 1, min(x + 2, width)):
                is_new = starts_run or labels[y - 1, column - 1] != labels[y, x]
                if is_new and labels[y - 1, column] == labels[y, x]:
                    one = _root(parents, runs - 1)
                    other = _root(parents, np.int64(blocks[y - 1, column]))
                    parents[max(one, other)] = min(one, other)
    return blocks, _renumber(blocks, parents[:runs])


@njit(cache=True, nogil=True)
def _contacts(blocks: Array, count: int) -> tuple[Array, Array]:
    """Who touches whom: a ring of (block, next) links per block, entered at the block's number."""
    height, width = blocks.shape
    touched = np.empty(count + 8 * height * width, np.int32)
    following = np.empty(len(touched), np.int32)
    for block in range(count):
        touched[block] = following[block] = block
    used = count
    for y in range(height):
        for x in range(width):
            for row, column in ((y, x + 1), (y + 1, x - 1), (y + 1, x), (y + 1, x + 1)):
                if row < height and 0 <= column < width:
                    one, other = blocks[y, x], blocks[row, column]
                    if one != other and touched[following[one]] != other:
                        touched[used], touched[used + 1] = other, one
                        following[used], following[used + 1] = following[one], following[other]
                        following[one], following[other] = used, used + 1
                        used += 2
    return touched, following


@njit(cache=True, nogil=True)
def block_totals(blocks: Array, count: int, pixels: Array) -> Array:
    """Each block's pixel count and its sums of R, G and B."""
    totals = np.zeros((count, 4), np.int64)
    for y in range(blocks.shape[0]):
        for x in range(blocks.shape[1]):
            totals[blocks[y, x], 0] += 1
            for channel in range(3):
                totals[blocks[y, x], 1 + channel] += pixels[y, x, channel]
    return totals


@njit(cache=True, nogil=True)
def _colour_gap(totals: Array, one: int, other: int) -> float:
    gap = 0.0
    for channel in range(1, 4):
        step = totals[one, channel] / totals[one, 0] - totals[other, channel] / totals[other, 0]
        gap += step * step
    return gap


@njit(cache=True, nogil=True)
def _partner(
    block: int, by_colour: np.bool_, totals: Array, parents: Array, touched: Array, following: Array
) -> tuple[float, int]:
    """The neighbour nearest in colour, or else the largest, with its cost. Lowest number wins."""
    least, partner = np.inf, block
    link = following[block]
    while link != block:
        other = _root(parents, np.int64(touched[link]))
        if other != block:
            cost = _colour_gap(totals, block, other) if by_colour else -float(totals[other, 0])
            if cost < least or (cost == least and other < partner):
                least, partner = cost, other
        link = following[link]
    return least, partner


@njit(cache=True, nogil=True)
def _merge(block: int, into: int, totals: Array, parents: Array, following: Array) -> None:
    parents[block] = into
    for column in range(4):
        totals[into, column] += totals[block, column]
    following[block], following[into] = following[into], following[block]


@njit(cache=True, nogil=True)
def merge_smallest(blocks: Array, totals: Array, wanted: int) -> int:
    """Merge the smallest block into its largest neighbour, in place, until `wanted` remain."""
    count = len(totals)
    touched, following = _contacts(blocks, count)
    parents = np.arange(count)
    queue = [totals[block, 0] * count + block for block in range(count)]
    heapq.heapify(queue)
    remaining = count
    while remaining > wanted:
        size, block = divmod(heapq.heappop(queue), count)
        if size == totals[block, 0]:
            into = _partner(block, np.bool_(False), totals, parents, touched, following)[1]
            _merge(block, into, totals, parents, following)
            remaining -= 1
        else:
            heapq.heappush(queue, totals[block, 0] * count + block)
    return _renumber(blocks, parents)


@njit(cache=True, nogil=True)
def merge_by_colour(blocks: Array, totals: Array, wanted: int, darkest: bool) -> int:
    """Merge the darkest block, or else the best matched, into its neighbour nearest in colour."""
    count = len(totals)
    touched, following = _contacts(blocks, count)
    parents = np.arange(count)
    for _ in range(count - wanted):
        least, chosen, into = np.inf, 0, 0
        for block in range(count):
            if parents[block] == block:
                cost, partner = _partner(block, np.bool_(True), totals, parents, touched, following)
                if darkest:
                    cost = (totals[block, 1] + totals[block, 2] + totals[block, 3]) / totals[
                        block, 0
                    ]
                if cost < least:
                    least, chosen, into = cost, block, partner
        _merge(chosen, into, totals, parents, following)
    return _renumber(blocks, parents)
