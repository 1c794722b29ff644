"""Each image's nearest bags: shortlisted by their sketches, then measured exactly."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from patchseek import BagSet, Index
from patchseek.bags import Array
from patchseek.index import Prepared
from patchseek.likeness import comparable, evenly
from patchseek.neighbours import cell_centres, cells_of, nearest
from patchseek_diffusion.hausdorff import shortlist_distances
from patchseek_diffusion.space import Space

SAMPLE = 2000
# Statistics are taken afresh when the index has grown by this factor, or is quick to build.
REBUILD_GROWTH = 2
QUICK_BUILD, PAIR_OVERHEAD = 2_000_000_000, 5000  # in multiplications
# Multiplications spent on one bag's shortlist, and the bounds on its length.
SHORTLIST_WORK, SHORTLIST_BOUNDS = 4_000_000, (32, 128)
BLOCK_VALUES, BLOCK_ROWS = 16_000_000, 8192
# Near-duplicates differ by less than this share of the collection's spread.
TWIN = 0.02
TWIN_CANDIDATES = 8


@dataclass(frozen=True)
class Graph:
    """Row i is the node `leaders[i]`: itself, or an earlier near-duplicate that stands for it.

    neighbours: (rows, k), with -1 for none. local and overall: the average Hausdorff distance and
    the distance between whole vectors on each of those edges.
    """

    space: Space
    built_on: Array
    twin_limits: Array
    centres: Array
    cells: Array
    sketches: Array
    leaders: Array
    neighbours: Array
    local: Array
    overall: Array

    def arrays(self) -> dict[str, Array]:
        parts = vars(self.space) | vars(self)
        return {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}

    @classmethod
    def of(cls, index: Index, arrays: Prepared) -> Graph:
        space = Space(index.metric, *(arrays[field.name] for field in fields(Space)[1:]))
        return cls(space, *(arrays[field.name] for field in fields(cls)[1:]))


def whole_vectors(index: Index) -> Array:
    return comparable(np.concatenate([shard.whole for shard in index.shards]), index.metric)


def build(index: Index, k: int, previous: Graph | None = None) -> Graph:
    index = _without_label_maps(index)
    wholes = whole_vectors(index)
    work = len(index) * _shortlist_length(index, k) * (_pair_work(index) + PAIR_OVERHEAD)
    if (
        previous is not None
        and previous.neighbours.shape[1] == k
        and len(index) < REBUILD_GROWTH * previous.built_on[0]
        and work > QUICK_BUILD
    ):
        if len(previous.sketches) == len(index):
            return previous
        added = _sketches(index, previous.space, len(previous.sketches))
        return _grow(previous, index, wholes, added)
    sample = evenly(len(index), SAMPLE)
    space = Space.of(index.take(sample), index.metric)
    sketches = _sketches(index, space, 0)
    spreads = [np.sqrt(vectors[sample].var(axis=0).sum()) for vectors in (sketches, wholes)]
    no_rows, no_edges = np.empty(0, np.int32), np.empty((0, k), np.float32)
    empty = Graph(
        space,
        built_on=np.array([len(index)]),
        twin_limits=TWIN * np.array(spreads),
        centres=cell_centres(sketches),
        cells=no_rows,
        sketches=sketches[:0],
        leaders=no_rows,
        neighbours=no_edges.astype(np.int32),
        local=no_edges,
        overall=no_edges,
    )
    return _grow(empty, index, wholes, sketches)


def attach(graph: Graph, index: Index, wholes: Array, bags: BagSet) -> tuple[Array, Array, Array]:
    """`neighbours`, `local` and `overall` for bags from outside the index."""
    index, k = _without_label_maps(index), graph.neighbours.shape[1]
    length = _shortlist_length(index, k)
    lists = nearest(graph.space.sketches(bags), graph.sketches, graph.centres, graph.cells, length)
    neighbours, local = _closest(lists, _measure(graph.space, bags.take, index, lists), k)
    return neighbours, local, _gaps(comparable(bags.whole, index.metric), wholes, neighbours)


def _grow(graph: Graph, index: Index, wholes: Array, added: Array) -> Graph:
    first, k = graph.neighbours.shape
    sketches = np.concatenate([graph.sketches, added])
    cells = np.concatenate([graph.cells, cells_of(added, graph.centres)], dtype=np.int32)
    graph = replace(graph, sketches=sketches, cells=cells)
    leaders = _leaders(graph, wholes)
    cells[leaders != np.arange(len(index))] = -1
    blank = np.full((len(added), k), np.inf, np.float32)
    neighbours = np.concatenate([graph.neighbours, np.full(blank.shape, -1, np.int32)])
    local, overall = np.concatenate([graph.local, blank]), np.concatenate([graph.overall, blank])
    before = neighbours.copy()
    nodes = first + np.flatnonzero(cells[first:] >= 0)
    # In order of cell, so that the shortlists of a block overlap.
    nodes = nodes[np.argsort(cells[nodes], kind="stable")]
    blocks = [nodes[start : start + BLOCK_ROWS] for start in range(0, len(nodes), BLOCK_ROWS)]
    length = _shortlist_length(index, k)

    def connect(rows: Array, lists: Array) -> None:
        distances = _measure(graph.space, lambda places: index.take(rows[places]), index, lists)
        distances[lists == rows[:, None]] = np.inf
        chosen, lengths = _closest(lists, distances, k)
        _offer(neighbours, local, np.broadcast_to(rows[:, None], chosen.shape), chosen, lengths)
        _offer(neighbours, local, lists, np.broadcast_to(rows[:, None], lists.shape), distances)

    for rows in blocks:
        connect(rows, nearest(sketches[rows], sketches, graph.centres, cells, length))
    for rows in blocks if len(index) > length else ():
        connect(rows, _second_neighbours(neighbours, rows, length))
    changed = np.flatnonzero((neighbours != before).any(axis=1))
    overall[changed] = _gaps(wholes[changed], wholes, neighbours[changed])
    return replace(graph, leaders=leaders, neighbours=neighbours, local=local, overall=overall)


def _leaders(graph: Graph, wholes: Array) -> Array:
    """Near-duplicates share one node, or they would use up each other's neighbours."""
    sketches, (sketch_limit, whole_limit) = graph.sketches, graph.twin_limits
    everyone = np.arange(len(sketches), dtype=np.int32)
    rows = everyone[len(graph.leaders) :]
    leaders = np.concatenate([graph.leaders, rows])
    # A row sees only a few of its copies, so the leaders of a large group meet again.
    while len(rows):
        cells = np.where(leaders == everyone, graph.cells, -1)
        near = nearest(sketches[rows], sketches, graph.centres, cells, TWIN_CANDIDATES)
        alike = (near != rows[:, None]) & (_gaps(sketches[rows], sketches, near) <= sketch_limit)
        places = np.flatnonzero(alike.any(axis=1))
        for place in places:
            row, others = rows[place], leaders[near[place, alike[place]]]
            same = np.linalg.norm(sketches[others] - sketches[row], axis=1) <= sketch_limit
            same &= np.linalg.norm(wholes[others] - wholes[row], axis=1) <= whole_limit
            leaders[row] = others[same].min(initial=row)
        leaders, rows = leaders[leaders], rows[places]
        if (leaders[rows] == rows).all():
            break
        rows = rows[leaders[rows] == rows]
    return leaders


def _offer(neighbours: Array, local: Array, rows: Array, others: Array, distances: Array) -> None:
    """Let each row keep the nearest of its neighbours and of the others offered, in place."""
    k = neighbours.shape[1]
    better = distances < local[:, -1][rows]
    touched = np.unique(rows[better])
    rows = np.concatenate([np.repeat(touched, k), rows[better]])
    others = np.concatenate([neighbours[touched].ravel(), others[better]])
    distances = np.concatenate([local[touched].ravel(), distances[better]])
    once = np.unique(rows.astype(np.int64) * (len(local) + 1) + others + 1, return_index=True)[1]
    order = once[np.lexsort((distances[once], rows[once]))]
    rows, others, distances = rows[order], others[order], distances[order]
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    kept = places < k
    neighbours[rows[kept], places[kept]] = others[kept]
    local[rows[kept], places[kept]] = distances[kept]


def _measure(space: Space, take: Callable[[Array], BagSet], index: Index, lists: Array) -> Array:
    """The distance from each query, which `take` fetches by position, to its shortlist."""
    bag_values = _mean_bag_size(index) * len(space.centre)
    fits = len(index) * bag_values <= BLOCK_VALUES
    step = len(lists) if fits else max(int(BLOCK_VALUES / (bag_values * lists.shape[1])), 1)
    distances = np.empty(lists.shape, np.float32)
    for block in np.split(np.arange(len(lists)), range(step, len(lists), step)):
        wanted = np.zeros(len(index), bool)
        wanted[lists[block]] = True
        queries, others = take(block), index.take(np.flatnonzero(wanted))
        distances[block] = shortlist_distances(
            space.instances(queries),
            queries.offsets,
            space.instances(others),
            others.offsets,
            (np.cumsum(wanted) - 1)[lists[block]],
        )
    return distances


def _second_neighbours(neighbours: Array, rows: Array, most: int) -> Array:
    """Neighbours' neighbours, which the sketches may have missed. The row itself fills gaps."""
    own = rows[:, None]
    near = np.where(neighbours[rows] < 0, own, neighbours[rows])[:, : int(np.sqrt(most)) + 1]
    lists = np.sort(neighbours[near, : near.shape[1]].reshape(len(rows), -1), axis=1)
    return np.where(np.diff(lists, axis=1, prepend=-1) == 0, own, lists)


def _closest(lists: Array, distances: Array, k: int) -> tuple[Array, Array]:
    order = np.argpartition(distances, min(k, lists.shape[1]) - 1, axis=1)[:, :k]
    return np.take_along_axis(lists, order, 1), np.take_along_axis(distances, order, 1)


def _gaps(queries: Array, vectors: Array, lists: Array) -> Array:
    return np.stack([np.linalg.norm(vectors[rows] - queries, axis=1) for rows in lists.T], axis=1)


def _sketches(index: Index, space: Space, start: int) -> Array:
    return np.concatenate([space.sketches(bags) for bags in index.chunks(start, size=512)])


def _mean_bag_size(index: Index) -> float:
    return sum(len(shard.instances) for shard in index.shards) / len(index)


def _pair_work(index: Index) -> float:
    return _mean_bag_size(index) ** 2 * index.shards[0].instances.shape[1]


def _shortlist_length(index: Index, k: int) -> int:
    return max(int(np.clip(SHORTLIST_WORK / _pair_work(index), *SHORTLIST_BOUNDS)), 2 * k)


def _without_label_maps(index: Index) -> Index:
    """They are most of a bag's bytes, and `take` would copy them."""
    shards = [
        replace(shard, labels=shard.labels[:0], label_offsets=np.zeros(len(shard) + 1, np.int64))
        for shard in index.shards
    ]
    return replace(index, shards=shards)
