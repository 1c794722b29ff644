"""Which images are copies of one picture, or frames of one burst.

One key press marks a whole group, so a false fold is a wrong mark, and a missed one only a second
key press. Every test here is on the worst cell and not on the average, which a small object on a
shared background would hardly move.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from patchseek.bags import Array
from patchseek.glimpses import COLOUR_SIDE, SIDE

LARGEST_GROUP, CANDIDATES = 100, 4
# Differences are in levels of 255. A correlation is only a quick first sieve.
COPY_CORRELATION, COPY_LEVELS, COPY_MISFIT, COPY_ASPECT = 0.98, 4, 0.15, 0.02
BURST_CORRELATION, BURST_LEVELS, BURST_MISFIT = 0.85, 5, 0.3
# Shares of an edge's height. More is allowed where a move is not undone: in colour, and at the rim.
ALIGNED_PLAY, UNALIGNED_PLAY = 0.15, 0.5
_PLAY = np.pad(np.full((SIDE - 2, SIDE - 2), ALIGNED_PLAY), 1, constant_values=UNALIGNED_PLAY)
BURST_SECONDS = 2
MOST_GAIN, MOST_BRIGHTENING, NOISE_LEVELS = 1.15, 20, 2


@dataclass(frozen=True)
class Shots:
    """By image. seconds: when it was taken, or NaN. cameras: equal numbers for equal names."""

    glimpses: Array
    sizes: Array
    seconds: Array
    cameras: Array


def group_twins(shots: Shots) -> list[list[int]]:
    """Positions in groups, both in order. Each member resembles the first, so no group drifts."""
    light = shots.glimpses[:, : SIDE**2].astype(np.float32)
    light -= light.mean(1, keepdims=True)
    # The extra value lets two blank pictures correlate.
    light = np.pad(light, ((0, 0), (0, 1)), constant_values=NOISE_LEVELS * SIDE)
    light /= np.linalg.norm(light, axis=1, keepdims=True)
    correlation = light @ light.T
    may_fold = np.tril(correlation > BURST_CORRELATION, -1)

    groups: dict[int, list[int]] = {}
    # Per open group, the first and last moment of its frames.
    is_open, span = np.zeros(len(light), bool), np.stack([shots.seconds] * 2)
    for image in range(len(light)):
        leads = np.flatnonzero(may_fold[image] & is_open)
        lead = _lead_of(shots, image, leads, correlation[image], span) if len(leads) else image
        groups.setdefault(lead, []).append(image)
        is_open[lead] = len(groups[lead]) < LARGEST_GROUP
        moment = shots.seconds[image]
        span[:, lead] = np.fmin(span[0, lead], moment), np.fmax(span[1, lead], moment)
    return list(groups.values())


def _lead_of(shots: Shots, image: int, leads: Array, correlation: Array, span: Array) -> int:
    moment, sizes = shots.seconds[image], shots.sizes
    gap = np.maximum(span[0, leads] - moment, moment - span[1, leads])
    stretch = sizes[leads, 0] / sizes[leads, 1] / (sizes[image, 0] / sizes[image, 1])
    # A fixed camera sees the same scene for months, so shots taken apart are never copies.
    may_copy = ~(gap > BURST_SECONDS) & (np.abs(stretch - 1) <= COPY_ASPECT)
    may_copy &= correlation[leads] > COPY_CORRELATION
    may_burst = (gap <= BURST_SECONDS) & (shots.cameras[leads] == shots.cameras[image])
    may_burst &= (sizes[leads] == sizes[image]).all(1)
    places = np.flatnonzero(may_copy | may_burst)
    for place in places[np.argsort(-correlation[leads[places]], kind="stable")][:CANDIDATES]:
        pair = shots.glimpses[[leads[place], image]].astype(np.float32)
        if (may_copy[place] and _are_copies(pair)) or (may_burst[place] and _are_frames(pair)):
            return int(leads[place])
    return image


def _are_copies(pair: Array) -> bool:
    if np.abs(pair[0, SIDE**2 :] - pair[1, SIDE**2 :]).max() > COPY_LEVELS:
        return False
    light = _evenly_exposed(pair)
    difference = light[0] - light[1]
    return np.abs(difference).max() <= COPY_LEVELS and _misfit(difference, light) <= COPY_MISFIT


def _are_frames(pair: Array) -> bool:
    """Whether a small move of the camera explains the difference, but for some play at edges."""
    light = _evenly_exposed(pair)
    down, across = _slope(light.mean(0)), _slope(light.mean(0).T).T
    y, x = np.indices((SIDE, SIDE), np.float32) / SIDE - 0.5
    moves = np.stack([across, down, x * across + y * down, x * down - y * across]).reshape(4, -1)
    difference = (light[0] - light[1]).ravel()
    move = np.linalg.solve(moves @ moves.T + np.eye(4), moves @ difference)
    rest = (difference - move @ moves).reshape(SIDE, SIDE)
    colour = pair[:, SIDE**2 :].reshape(2, 2, COLOUR_SIDE, COLOUR_SIDE)
    return (
        _misfit(rest, light) <= BURST_MISFIT
        and _is_within_play(rest, light, _PLAY)
        and _is_within_play(colour[0] - colour[1], colour, UNALIGNED_PLAY)
    )


def _slope(grid: Array) -> Array:
    """From row to row, by the five-point formula."""
    rows = grid[np.arange(-2, SIDE + 2).clip(0, SIDE - 1)]
    return (8 * (rows[3:-1] - rows[1:-3]) - (rows[4:] - rows[:-4])) / 12


def _evenly_exposed(pair: Array) -> Array:
    light = pair[:, : SIDE**2].reshape(2, SIDE, SIDE)
    means, spreads = light.mean((1, 2)), light.std((1, 2)) + NOISE_LEVELS / 10
    gain = np.clip(spreads[0] / spreads[1], 1 / MOST_GAIN, MOST_GAIN)
    brightening = np.clip(means[0] - means[1], -MOST_BRIGHTENING, MOST_BRIGHTENING)
    return np.stack([light[0], (light[1] - means[1]) * gain + means[1] + brightening])


def _misfit(difference: Array, light: Array) -> float:
    """The difference's detail as a share of the pictures' own, so that faint specimens count."""

    def detail(grid: Array) -> float:
        return float(np.square(np.diff(grid, axis=0)).sum() + np.square(np.diff(grid)).sum())

    return (detail(difference) / (detail(light.mean(0)) + (NOISE_LEVELS * SIDE) ** 2)) ** 0.5


def _is_within_play(difference: Array, both: Array, play: Array | float) -> bool:
    """Only an edge that both pictures have gives play, and so an object in one alone gives none."""
    side = both.shape[-1]
    near = [(np.arange(side) + step).clip(0, side - 1) for step in (-1, 0, 1)]
    around = np.stack([both[..., rows, :] for rows in near])
    around = np.concatenate([around[..., columns] for columns in near])
    edges = np.ptp(around, axis=0).min(0)
    return bool((np.abs(difference) <= BURST_LEVELS + play * edges).all())
