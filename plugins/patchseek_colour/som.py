"""A chain-shaped self-organising map over one image's pixels."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numba import njit

from patchseek.bags import Array

FIRST_RATE, LAST_WIDTH = 0.5, 0.1


def cluster_pixels(pixels: Array, units: int, updates: int, last_rate: float, seed: int) -> Array:
    """Each pixel's winning unit, after training on (x, y, R, G, B) scaled to [0, 1]."""
    points = pixel_points(pixels)
    draws, pulls = schedule(units, updates, last_rate, seed)
    picks = (draws * points.shape[1]).astype(np.intp)
    return winners(points, train(points, picks, pulls)).reshape(pixels.shape[:2])


@lru_cache(maxsize=16)
def schedule(units: int, updates: int, last_rate: float, seed: int) -> tuple[Array, Array]:
    """Draws in [0, 1) for the start and each update, and the pull at each step along the chain."""
    rates = np.geomspace(FIRST_RATE, last_rate, updates)[:, None]
    widths = np.geomspace(units / 2, LAST_WIDTH, updates)[:, None]
    pulls = rates * np.exp(-0.5 * (np.arange(units) / widths) ** 2)
    pulls[pulls < 1e-12] = 0  # Subnormal numbers are slow.
    return np.random.default_rng(seed).random(units + updates), pulls.astype(np.float32)


@njit(cache=True, nogil=True)
def pixel_points(pixels: Array) -> Array:
    """(5, pixels)."""
    height, width = pixels.shape[:2]
    points = np.empty((5, height * width), np.float32)
    across, down = 1 / max(width - 1, 1), 1 / max(height - 1, 1)
    for y in range(height):
        for x in range(width):
            points[0, y * width + x] = x * across
            points[1, y * width + x] = y * down
            for channel in range(3):
                points[2 + channel, y * width + x] = pixels[y, x, channel] * (1 / 255)
    return points


@njit(cache=True, nogil=True)
def train(points: Array, picks: Array, pulls: Array) -> Array:
    updates, units = pulls.shape
    weights = np.empty((units, 5), np.float32)
    for unit in range(units):
        for axis in range(5):
            weights[unit, axis] = points[axis, picks[unit]]
    for step in range(updates):
        pick = picks[units + step]
        point = points[0, pick], points[1, pick], points[2, pick], points[3, pick], points[4, pick]
        winner, least = 0, np.float32(np.inf)
        for unit in range(units):
            distance = np.float32(0)
            for axis in range(5):
                gap = point[axis] - weights[unit, axis]
                distance += gap * gap
            if distance < least:
                winner, least = unit, distance
        for unit in range(units):
            pull = pulls[step, abs(unit - winner)]
            for axis in range(5):
                weights[unit, axis] += pull * (point[axis] - weights[unit, axis])
    return weights


@njit(cache=True, nogil=True)
def winners(points: Array, weights: Array) -> Array:
    count = points.shape[1]
    labels = np.empty(count, np.int32)
    least = np.empty(count, np.float32)
    for unit in range(len(weights)):
        for pixel in range(count):
            distance = np.float32(0)
            for axis in range(5):
                gap = points[axis, pixel] - weights[unit, axis]
                distance += gap * gap
            if unit == 0 or distance < least[pixel]:
                labels[pixel], least[pixel] = unit, distance
    return labels
