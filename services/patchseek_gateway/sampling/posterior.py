"""How many matches each stratum holds, given the marks on a sample of it.

A few marks say little of a stratum of thousands, so neighbours share their evidence: the log-odds
of a match walk from stratum to stratum, mostly downwards. How steeply is learned from the marks,
and a ranking no better than chance is among the possibilities. The walk is a hidden Markov chain
on a grid, so its posterior is sampled exactly: filter forwards, then draw backwards.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from patchseek.bags import Array

STEP = 0.25
LOG_ODDS = np.arange(-18, 6 + STEP, STEP)
RATES = 1 / (1 + np.exp(-LOG_ODDS))
# A step is noise of this spread and, with this chance, an exponential fall.
JITTER, FALL_CHANCE = 0.3, 0.5
FIRST_SPREAD, TAIL_RATE = 2.0, 0.1
DRAWS = 2000


class Kind(NamedTuple):
    """A kind of ranking: its log-odds at the top, and their mean fall from stratum to stratum."""

    prior: float
    first: float
    fall: float
    fall_in_tail: float


KINDS = (
    Kind(prior=0.15, first=-3.0, fall=0.02, fall_in_tail=0.02),
    Kind(prior=0.3, first=-1.5, fall=0.2, fall_in_tail=0.15),
    Kind(prior=0.4, first=1.0, fall=0.5, fall_in_tail=0.3),
    Kind(prior=0.15, first=3.0, fall=0.8, fall_in_tail=0.6),
)


def unseen_matches(asked: Array, hits: Array, unseen: Array) -> Array:
    """(DRAWS, strata) plausible counts of matches among each stratum's `unseen` images."""
    rng = np.random.default_rng(0)
    log_fit = hits[:, None] * np.log(RATES) + (asked - hits)[:, None] * np.log1p(-RATES)
    fit = np.exp(log_fit - log_fit.max(1, keepdims=True))
    filtered = [_filter(fit, kind) for kind in KINDS]
    evidence = np.array([log_evidence for _, log_evidence in filtered])
    weights = np.exp(evidence - evidence.max()) * [kind.prior for kind in KINDS]
    counts = rng.multinomial(DRAWS, _as_chances(weights))
    paths = [
        _draw_backwards(beliefs, _steps(kind), count, rng)
        for kind, (beliefs, _), count in zip(KINDS, filtered, counts, strict=True)
    ]
    return rng.binomial(unseen, RATES[np.concatenate(paths)])


@cache
def _steps(kind: Kind) -> Array:
    """[from, to]: the chance of each step on the grid."""
    drop = LOG_ODDS[:, None] - LOG_ODDS
    noise = _as_chances(np.exp(-0.5 * (drop / JITTER) ** 2))
    mean_fall = np.where(RATES < TAIL_RATE, kind.fall_in_tail, kind.fall)[:, None]
    further = mean_fall / (mean_fall + FALL_CHANCE * STEP)
    falls = _as_chances(np.tril(further ** np.abs(drop / STEP)))
    # No step is impossible, so that marks which contradict the ranking still count.
    return ((1 - FALL_CHANCE) * noise + FALL_CHANCE * falls @ noise) + 1e-9 * np.exp(-np.abs(drop))


def _as_chances(weights: Array) -> Array:
    return weights / weights.sum(-1, keepdims=True)


def _filter(fit: Array, kind: Kind) -> tuple[Array, float]:
    belief = _as_chances(np.exp(-0.5 * ((LOG_ODDS - kind.first) / FIRST_SPREAD) ** 2))
    beliefs, log_evidence = np.empty_like(fit), 0.0
    for stratum, likelihood in enumerate(fit):
        joint = belief * likelihood
        log_evidence += np.log(joint.sum())
        beliefs[stratum] = _as_chances(joint)
        belief = beliefs[stratum] @ _steps(kind)
    return beliefs, log_evidence


def _draw_backwards(beliefs: Array, steps: Array, count: int, rng: np.random.Generator) -> Array:
    paths = np.empty((count, len(beliefs)), np.intp)
    paths[:, -1] = rng.choice(len(LOG_ODDS), count, p=beliefs[-1])
    for stratum in range(len(beliefs) - 2, -1, -1):
        below = _as_chances(steps.T * beliefs[stratum]).cumsum(1)[:, :-1]
        paths[:, stratum] = (below[paths[:, stratum + 1]] < rng.random((count, 1))).sum(1)
    return paths
