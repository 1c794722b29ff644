"""Diverse Density's objective, and L-BFGS to minimise it.

`columns` is (dimensions, instances), so that the inner loops are long whatever the generator.
A concept is flat: for each of its points, the point and then its scales.
"""

from __future__ import annotations

import math

import numpy as np
from numba import njit

from patchseek.bags import Array

FAST = {"reassoc", "contract", "nsz"}
CERTAINTY = 1 - 1e-10  # No match is certain, or a negative bag could cost infinity.
NEGLIGIBLE = 30.0  # exp(-30) is lost beside 1.
MEMORY = 10
TOLERANCE = 1e-6
LANES = 32


def as_columns(instances: Array) -> Array:
    """Transposed, and padded so that a vectorised loop has no slow remainder."""
    columns = np.zeros((instances.shape[1], -(-len(instances) // LANES) * LANES), np.float32)
    columns[:, : len(instances)] = instances.T
    return columns


@njit(cache=True, nogil=True, fastmath={"contract"}, inline="always")
def _decay(distance: float) -> float:
    """exp(-distance) to five digits or more, or else 0. Unlike a call to `exp`, it vectorises."""
    x = min(distance, 2 * NEGLIGIBLE) * (-1 / 256)
    x = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(8):
        x *= x
    return x if distance < 2 * NEGLIGIBLE else 0.0


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def noisy_or(distances: Array, offsets: Array, positives: int, slopes: Array) -> float:
    """The negative log-likelihood of the bags' labels. `slopes` gets its gradient."""
    chances = np.empty(len(distances))
    for j in range(len(distances)):
        chances[j] = CERTAINTY * _decay(np.float64(distances[j]))
        slopes[j] = np.float32(chances[j]) / np.float32(1 - chances[j])
    # Likelihoods are multiplied up, and moved to the loss only before they would underflow.
    loss, likelihood = 0.0, 1.0
    for bag in range(len(offsets) - 1):
        start, stop = np.uintp(offsets[bag]), np.uintp(offsets[bag + 1])
        factor = -1.0
        if bag < positives:
            hit, miss = 0.0, 1.0
            for j in range(start, stop):
                hit += chances[j] * miss
                miss *= 1 - chances[j]
            if hit < math.exp(-NEGLIGIBLE):
                # So distant that its chances simply add: take them relative to the best one.
                nearest, hit = np.inf, 0.0
                for j in range(start, stop):
                    nearest = min(nearest, distances[j])
                for j in range(start, stop):
                    slopes[j] = _decay(distances[j] - nearest)
                    hit += slopes[j]
                loss += nearest
            factor, likelihood = miss / hit, likelihood * hit
        for j in range(start, stop):
            if bag >= positives:
                likelihood *= 1 - chances[j]
            if not 1e-200 < likelihood < 1e200:
                loss, likelihood = loss - math.log(likelihood), 1.0
            slope = slopes[j] * factor
            slopes[j] = slope if abs(slope) > 1e-20 else 0
    for padding in range(offsets[-1], len(slopes)):
        slopes[padding] = 0
    return loss - math.log(likelihood)


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def objective(
    concept: Array, columns: Array, offsets: Array, positives: int, gradient: Array
) -> float:
    """The loss of `concept`, where an instance answers to its nearest point. Fills `gradient`."""
    size, count = columns.shape
    points = len(concept) // (2 * size)
    distances = np.zeros((points + 3, count), np.float32)
    nearest, slopes, own = distances[points], distances[points + 1], distances[points + 2]
    for point in range(points):
        row = distances[point]
        for k in range(size):
            centre = np.float32(concept[2 * point * size + k])
            scale = np.float32(concept[(2 * point + 1) * size + k])
            for j in range(count):
                gap = (columns[k, j] - centre) * scale
                row[j] += gap * gap
        for j in range(count):
            nearest[j] = row[j] if point == 0 else min(nearest[j], row[j])
    loss = noisy_or(nearest, offsets, positives, slopes)
    for point in range(points):
        for j in range(count):
            own[j] = slopes[j] if distances[point, j] == nearest[j] else np.float32(0)
            slopes[j] -= own[j]
        for k in range(size):
            at = 2 * point * size + k
            centre = np.float32(concept[at])
            first, second = np.float32(0), np.float32(0)
            for j in range(count):
                gap = columns[k, j] - centre
                first += own[j] * gap
                second += own[j] * gap * gap
            gradient[at] = -2 * concept[at + size] * concept[at + size] * first
            gradient[at + size] = 2 * concept[at + size] * second
    return loss


@njit(cache=True, nogil=True, fastmath=FAST)
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@njit(cache=True, nogil=True, fastmath=FAST)
def _combine(out: Array, base: Array, factor: float, other: Array) -> None:
    for k in range(len(out)):
        out[k] = base[k] + factor * other[k]


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _direction(
    out: Array, gradient: Array, moves: Array, changes: Array, curvatures: Array, stored: int
) -> None:
    """L-BFGS's two loops: the gradient times the estimated inverse Hessian."""
    for k in range(len(out)):
        out[k] = gradient[k]
    shares = np.empty(MEMORY)
    for age in range(stored - 1, max(stored - MEMORY, 0) - 1, -1):
        slot = age % MEMORY
        shares[slot] = _dot(moves[slot], out) / curvatures[slot]
        for k in range(len(out)):
            out[k] -= shares[slot] * changes[slot, k]
    if stored:
        slot = (stored - 1) % MEMORY
        length = curvatures[slot] / _dot(changes[slot], changes[slot])
    else:
        length = 1 / max(math.sqrt(_dot(gradient, gradient)), 1.0)
    for k in range(len(out)):
        out[k] *= length
    for age in range(max(stored - MEMORY, 0), stored):
        slot = age % MEMORY
        share = shares[slot] - _dot(changes[slot], out) / curvatures[slot]
        for k in range(len(out)):
            out[k] += share * moves[slot, k]


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def minimise(
    concept: Array, free: Array, columns: Array, offsets: Array, positives: int, iterations: int
) -> float:
    """Improve `concept` in place where `free` is 1, and return its loss."""
    size = len(concept)
    gradient, direction = np.empty(size), np.empty(size)
    trial, trial_gradient = np.empty(size), np.empty(size)
    moves, changes = np.empty((MEMORY, size)), np.empty((MEMORY, size))
    curvatures = np.empty(MEMORY)
    loss = objective(concept, columns, offsets, positives, gradient)
    for k in range(size):
        gradient[k] *= free[k]
    stored = 0
    for _ in range(iterations):
        _direction(direction, gradient, moves, changes, curvatures, stored)
        descent, step, trial_loss = _dot(gradient, direction), 1.0, np.inf
        if not descent > 1e-12:
            break
        while step > 1e-12:
            _combine(trial, concept, -step, direction)
            trial_loss = objective(trial, columns, offsets, positives, trial_gradient)
            if trial_loss <= loss - 1e-4 * step * descent:
                break
            step *= 0.3
        if not trial_loss < loss:
            break
        curvature = 0.0
        for k in range(size):
            trial_gradient[k] *= free[k]
            curvature += (trial[k] - concept[k]) * (trial_gradient[k] - gradient[k])
        if curvature > 1e-12:
            _combine(moves[stored % MEMORY], trial, -1.0, concept)
            _combine(changes[stored % MEMORY], trial_gradient, -1.0, gradient)
            curvatures[stored % MEMORY] = curvature
            stored += 1
        else:
            stored = 0
        for k in range(size):
            concept[k], gradient[k] = trial[k], trial_gradient[k]
        gain, loss = loss - trial_loss, trial_loss
        if gain < TOLERANCE * max(loss, 1.0):
            break
    return loss
