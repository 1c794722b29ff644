"""Keeps an expert's work bounded, however many marks there are and however large their bags."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from patchseek.bags import Array, gather_runs
from patchseek.likeness import evenly
from patchseek_auto.expert import WITNESS_SHARPNESS, Expert, Side, fit_expert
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


def fit_within_bounds(yes: Runs, no: Runs, sharpness: float) -> Expert:
    """From all members if they fit, and otherwise from the telling ones.

    Too many yes members are thinned by an expert that has seen a few of their bags whole.
    """
    negatives = decode(no.codes)

    def fit(kept: Array) -> Expert:
        rivals = _rivals(negatives, decode(yes.codes[kept]))
        return fit_expert(_side(yes, kept), _side(no, rivals), sharpness)

    counts = np.diff(yes.offsets)
    bags = evenly(len(counts), MOST_YES_BAGS)
    if counts.max() * len(bags) <= MOST_MEMBERS:
        return fit(gather_runs(yes.offsets, bags)[0])
    few = evenly(len(counts), max(MOST_MEMBERS // counts.max(), 2))
    scout = fit(_strongest(yes, few, lambda members: yes.priors[members]))

    def promise(members: Array) -> Array:
        scores = scout.scores(decode(yes.codes[members]))
        return np.log(yes.priors[members]) + WITNESS_SHARPNESS * scores

    return fit(_strongest(yes, bags, promise))


def _strongest(runs: Runs, bags: Array, strength: Callable[[Array], Array]) -> Array:
    """An equal share of MOST_MEMBERS from each of these bags."""
    members, offsets = gather_runs(runs.offsets, bags)
    owners = np.repeat(np.arange(len(bags)), np.diff(offsets))
    by_bag = members[np.lexsort((-strength(members), owners))]
    return by_bag[np.arange(len(members)) - offsets[owners] < MOST_MEMBERS // len(bags)]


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
