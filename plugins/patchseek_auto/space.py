"""A linear map, learned without labels, under which like images lie close together.

Nearest neighbours mostly show the same kind of thing, so the ways in which they differ are
nuisance. Shrinking those directions gives what diffusion over a neighbour graph gives, with no
graph to store or to solve.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchseek.bags import Array
from patchseek.index import Metric
from patchseek.likeness import comparable, evenly

NEIGHBOURS = 3
MOST_QUERIES, QUERIES_AT_ONCE = 3072, 256
MOST_COMPONENTS = 384
# Copies and bursts would hide how different images of one kind differ.
COPY_LIKENESS = 0.98
# Among fewer, neighbours are often of other kinds, so their differences are trusted less.
FEW_IMAGES = 200
CODE_SCALE = 127


class Recipe(NamedTuple):
    """A direction's weight is (nuisance + floor) ** -shrinking, then variance ** -whitening."""

    dimensions: int
    floor: float
    shrinking: float
    whitening: float


class Space(NamedTuple):
    """`lift` is a constant last coordinate. With it, angles follow Euclidean distances."""

    centre: Array
    matrix: Array
    lift: Array

    def encode(self, vectors: Array, metric: Metric) -> Array:
        """Unit vectors, as int8 multiples of 1 / CODE_SCALE."""
        mapped = (comparable(vectors, metric) - self.centre) @ self.matrix + self.lift
        return np.rint(comparable(mapped, "cosine") * CODE_SCALE).astype(np.int8)


def decode(codes: Array) -> Array:
    return np.multiply(codes, np.float32(1 / CODE_SCALE), dtype=np.float32)


def learn_space(vectors: Array, owners: Array, metric: Metric, recipe: Recipe) -> Space:
    """`owners` numbers each vector's image: a neighbour has to come from another."""
    vectors = comparable(vectors, metric)
    centre = vectors.mean(axis=0)
    size = np.abs(vectors - centre).max() or np.float32(1)
    centred = (vectors - centre) / size
    matrix = _weighted_axes(centred, 0)[:, :MOST_COMPONENTS]
    points = centred @ matrix
    nuisance = _neighbour_differences(points, owners, recipe.dimensions)
    floor = recipe.floor * (1 + (FEW_IMAGES / len(np.unique(owners))) ** 2)
    shrinking = _weighted_axes(nuisance, recipe.shrinking, floor)
    points = points @ shrinking
    has_lift = metric == "euclidean"
    final = _weighted_axes(points, recipe.whitening)[:, : recipe.dimensions - has_lift]
    radius = np.sqrt(np.square(points @ final).sum(axis=1).mean()) or np.float32(1)
    matrix = np.pad(matrix @ shrinking @ final / (size * radius), [(0, 0), (0, has_lift)])
    lift = np.zeros(matrix.shape[1], np.float32)
    lift[-1] = has_lift
    return Space(centre, matrix.astype(np.float32), lift)


def _weighted_axes(points: Array, power: float, floor: float = 0.01) -> Array:
    """Principal axes as columns, strongest first, each times its relative variance ** -power."""
    variances, axes = np.linalg.eigh(points.T @ points)
    relative = variances.clip(0) / max(variances.mean(), 1e-20)
    return (axes * (relative + floor) ** -power)[:, ::-1].astype(np.float32)


def _neighbour_differences(points: Array, owners: Array, dimensions: int) -> Array:
    directions = comparable(points @ _weighted_axes(points, 0.25)[:, :dimensions], "cosine")
    queries, differences = evenly(len(points), MOST_QUERIES), []
    for some in np.split(queries, range(QUERIES_AT_ONCE, len(queries), QUERIES_AT_ONCE)):
        likeness = directions[some] @ directions.T
        likeness[(likeness > COPY_LIKENESS) | (owners[some, None] == owners)] = -np.inf
        for _ in range(NEIGHBOURS):
            nearest = np.arange(len(some)), likeness.argmax(axis=1)
            found = np.isfinite(likeness[nearest])
            differences.append((points[some] - points[nearest[1]])[found])
            likeness[nearest] = -np.inf
    return np.concatenate(differences)
