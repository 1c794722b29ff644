"""Keeps an expert's work bounded, however many marks there are and however large their bags."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchseek.bags import Array
from patchseek.likeness import evenly
from patchseek_auto.expert import Side
from patchseek_auto.space import decode

# For each label.
MOST_BAGS, MOST_MEMBERS = 320, 640
MOST_REFERENCES = 128


class Runs(NamedTuple):
    """Bags of one label: bag i owns `codes[offsets[i]:offsets[i + 1]]`."""

    codes: Array
    priors: Array
    offsets: Array

    def size(self) -> int:
        return int(np.diff(self.offsets).max(initial=1))

    def fits(self) -> bool:
        count = len(self.offsets) - 1
        return count <= MOST_BAGS and count * self.size() <= MOST_MEMBERS


def select_sides(yes: Runs, no: Runs) -> tuple[Side, Side]:
    """All members if they fit, and otherwise the telling ones.

    Yes bags are kept evenly, to cover all that is meant, with the members that a linear model
    of all marks likes best. Each yes member then needs the no members nearest to it: one that
    nothing contradicts, such as a plain background, would pass for what is meant.
    """
    positives, negatives = decode(yes.codes), decode(no.codes)
    promise, likeness = np.zeros(len(positives)), np.zeros(len(negatives))
    if not yes.fits():
        promise = positives @ _linear_direction(positives, yes.offsets, negatives)
    kept = _strongest(yes, promise, evenly(len(yes.offsets) - 1, MOST_BAGS))
    if not len(negatives):
        return kept, Side(kept.members[:0], kept.priors[:0])
    if not no.fits():
        references = np.random.default_rng(0).permutation(kept.members[kept.priors > 0])
        products = references[:MOST_REFERENCES] @ negatives.T
        products -= products.max(axis=1, keepdims=True)
        likeness = products.max(axis=0)
    hardest = np.argsort(-np.maximum.reduceat(likeness, no.offsets[:-1]), kind="stable")
    return kept, _strongest(no, likeness, hardest[:MOST_BAGS])


def _linear_direction(positives: Array, offsets: Array, negatives: Array) -> Array:
    """Ridge regression to 1 for the mean of each yes bag, and to 0 for each no member."""
    means = np.add.reduceat(positives, offsets[:-1]) / np.diff(offsets)[:, None]
    scatter = means.T @ means + negatives.T @ negatives + np.eye(means.shape[1])
    return np.linalg.solve(scatter, means.sum(axis=0)).astype(np.float32)


def _strongest(runs: Runs, strengths: Array, bags: Array) -> Side:
    positions = runs.offsets[bags, None] + np.arange(runs.size())
    is_real = positions < runs.offsets[bags + 1, None]
    positions[~is_real] = 0
    order = np.argsort(np.where(is_real, -strengths[positions], np.inf), axis=1, kind="stable")
    chosen = np.arange(len(bags))[:, None], order[:, : MOST_MEMBERS // len(bags)]
    positions, is_real = positions[chosen], is_real[chosen]
    members = decode(runs.codes[positions]) * is_real[..., None]
    return Side(members, (runs.priors[positions] * is_real).astype(np.float32))
