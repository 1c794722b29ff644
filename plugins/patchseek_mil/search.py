"""Searches for the concept of greatest diverse density, from many starts.

A concept is (points, 2, dimensions): each point, and its scales.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from patchseek.bags import Array
from patchseek.likeness import evenly, squared_distances
from patchseek_mil import noisy_or
from patchseek_mil.training import Training

# Starts times instance values, at 20 iterations. The papers' largest case, 10p10n on Yang's
# bags, fits with every start.
WORK = 21_000_000
SCREENED = 256
PAIRED = 48
EM_ROUNDS = 10

Solution = tuple[float, Array]


def distances_to(concept: Array, instances: Array) -> Array:
    """Each instance's scaled squared distance to the concept's nearest point."""
    points = concept.astype(np.float32)
    return np.min([np.square(instances - point) @ scales**2 for point, scales in points], axis=0)


def best_of(solutions: Iterable[Solution]) -> Solution:
    return min(solutions, key=lambda solution: solution[0])


class Search:
    """Works in units where two instances are 1 apart on average, whatever the generator."""

    def __init__(self, training: Training, scale: float, learn_scales: bool, iterations: int):
        self.training, self.scale, self.iterations = training, scale, iterations
        self.unit = np.sqrt(training.spread)
        self.instances = training.instances / np.float32(self.unit)
        self.columns = noisy_or.as_columns(self.instances)
        # Without a negative, scales of zero would be optimal.
        self.learn_scales = learn_scales and training.has_negatives

    def in_original_units(self, concept: Array) -> Array:
        return concept * [[self.unit], [1 / self.unit]]

    def starts(self, most: int) -> list[Array]:
        """Every positive instance, or where those are too many, the most promising."""
        points = self.instances[: len(self.training.positive_instances)]
        most = min(most, max(WORK * 20 // (self.instances.size * max(self.iterations, 20)), 2))
        if len(points) > most:
            points = points[evenly(len(points), max(SCREENED, 2 * most))]
            table = squared_distances(points, self.instances) * np.float32(self.scale**2)
            points = points[np.argsort(list(map(self._loss, table)), kind="stable")[:most]]
        concepts = np.full((len(points), 1, 2, len(self.columns)), self.scale, np.float64)
        concepts[:, 0, 0] = points
        return list(concepts)

    def climb(self, start: Array) -> Solution:
        return self._minimise(start, self.columns, self.training.offsets)

    def climb_in_pairs(self, starts: list[Array]) -> Solution:
        """The disjunctive form, from the most promising pairs of starts and of their solutions.

        Where two concepts are needed, a single solution often lies between them.
        """
        singles = sorted(map(self.climb, starts), key=lambda single: single[0])
        solved = [concept for _, concept in singles[:PAIRED]]
        unsolved = [starts[place] for place in evenly(len(starts), PAIRED)]
        pairs = [*self._best_pairs(solved), *self._best_pairs(unsolved)]
        return best_of([singles[0], *map(self.climb, pairs)])

    def _best_pairs(self, concepts: list[Array]) -> list[Array]:
        table = [distances_to(concept, self.instances) for concept in concepts]
        pairs = sorted(
            combinations(range(len(concepts)), 2),
            key=lambda pair: self._loss(np.minimum(table[pair[0]], table[pair[1]])),
        )
        return [
            np.concatenate([concepts[a], concepts[b]]) for a, b in pairs[: len(concepts) // 4 + 1]
        ]

    def alternate(self, start: Array) -> Solution:
        """EM-DD: let each bag's nearest instance stand for it, fit those alone, and repeat."""
        alone = np.arange(len(self.training) + 1)
        best: Solution = (np.inf, start)
        concept, distances = start, distances_to(start, self.instances)
        for _ in range(EM_ROUNDS):
            columns = noisy_or.as_columns(self.instances[self.training.least(distances)])
            concept = self._minimise(concept, columns, alone)[1]
            distances = distances_to(concept, self.instances)
            loss = self._loss(np.minimum.reduceat(distances, self.training.offsets[:-1]), alone)
            gain = best[0] - loss
            best = best_of([best, (loss, concept)])
            if gain < 0.01 * loss:
                break
        return best

    def _loss(self, distances: Array, offsets: Array | None = None) -> float:
        offsets = self.training.offsets if offsets is None else offsets
        slopes = np.empty_like(distances)
        return noisy_or.noisy_or(distances, offsets, self.training.positives, slopes)

    def _minimise(self, start: Array, columns: Array, offsets: Array) -> Solution:
        concept, free = start.copy(), np.ones_like(start)
        free[:, 1] = self.learn_scales
        positives = self.training.positives
        flat = concept.reshape(-1)
        loss = noisy_or.minimise(flat, free.ravel(), columns, offsets, positives, self.iterations)
        return loss, concept
