"""Keeps an expert's work bounded, however many marks there are and however large their bags."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchseek.bags import Array
from patchseek.likeness import evenly
from patchseek_auto.expert import Side
from patchseek_auto.space import decode

MOST_YES_BAGS = 320
# Of each label.
MOST_MEMBERS = 640
MOST_REFERENCES, RIVALS_EACH = 160, 6


class Runs(NamedTuple):
    """Bags of one label: bag i owns `codes[offsets[i]:offsets[i + 1]]`."""

    codes: Array
    priors: Array
    offsets: Array


def select_sides(yes: Runs, no: Runs) -> tuple[Side, Side]:
    """All members if they fit, and otherwise the telling ones."""
    positives, negatives = decode(yes.codes), decode(no.codes)
    kept_yes = _promising(positives, yes.offsets, negatives)
    kept_no = _rivals(negatives, positives[kept_yes])
    return _side(yes, kept_yes), _side(no, kept_no)


def _promising(positives: Array, offsets: Array, negatives: Array) -> Array:
    """Bags are kept evenly, to cover all that is meant, with the members that score best.

    The scores are a ridge regression to 1 for each yes bag's mean, and to 0 for each no member.
    """
    counts = np.diff(offsets)
    bags = evenly(len(counts), MOST_YES_BAGS)
    size = MOST_MEMBERS // len(bags)
    if len(bags) == len(counts) and counts.max() <= size:
        return np.arange(len(positives))
    means = np.add.reduceat(positives, offsets[:-1]) / counts[:, None].astype(np.float32)
    scatter = means.T @ means + negatives.T @ negatives + np.eye(means.shape[1], dtype=np.float32)
    scores = positives @ np.linalg.solve(scatter, means.sum(axis=0))
    by_bag = np.lexsort((-scores, np.repeat(np.arange(len(counts)), counts)))
    places = np.arange(size)
    return by_bag[(offsets[bags, None] + places)[places < counts[bags, None]]]


def _rivals(negatives: Array, positives: Array) -> Array:
    """Each yes member needs the no members nearest to it.

    One that nothing contradicts, such as a common background, would pass for what is meant.
    """
    if len(negatives) <= MOST_MEMBERS:
        return np.arange(len(negatives))
    references = np.random.default_rng(0).permutation(positives)[:MOST_REFERENCES]
    likeness = references @ negatives.T
    need = likeness.max(axis=0)
    for place in range(RIVALS_EACH):
        nearest = likeness.argmax(axis=1)
        need[nearest] = np.maximum(need[nearest], 2 + RIVALS_EACH - place)
        likeness[np.arange(len(references)), nearest] = -np.inf
    return np.sort(np.argsort(-need, kind="stable")[:MOST_MEMBERS])


def _side(runs: Runs, kept: Array) -> Side:
    """`kept` lists members bag by bag."""
    owners = runs.offsets.searchsorted(kept, "right")
    _, starts, bags = np.unique(owners, return_index=True, return_inverse=True)
    places = np.arange(len(kept)) - starts[bags]
    priors = np.zeros((len(starts), places.max(initial=0) + 1), np.float32)
    members = np.zeros((*priors.shape, runs.codes.shape[1]), np.float32)
    members[bags, places], priors[bags, places] = decode(runs.codes[kept]), runs.priors[kept]
    return Side(members, priors)
