"""Keeps an expert's work bounded, however many marks there are and however large their bags."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchseek.bags import Array
from patchseek.likeness import evenly
from patchseek_auto.expert import NOISE, Side
from patchseek_auto.space import decode

# For each label.
MOST_BAGS, MOST_MEMBERS = 320, 640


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
    """All members if they fit. Otherwise a linear model of all marks picks the telling ones."""
    if yes.fits() and no.fits():
        direction = np.zeros(yes.codes.shape[1], np.float32)
    else:
        direction = _linear_direction(yes, no)
    return _side(yes, direction, is_yes=True), _side(no, direction, is_yes=False)


def _linear_direction(yes: Runs, no: Runs) -> Array:
    positives, negatives = decode(yes.codes), decode(no.codes)
    scatter = negatives.T @ negatives + 10 * NOISE * np.eye(positives.shape[1], dtype=np.float32)
    witnesses = np.add.reduceat(positives, yes.offsets[:-1]) / np.diff(yes.offsets)[:, None]
    return np.linalg.solve(scatter + witnesses.T @ witnesses, witnesses.sum(axis=0)).astype("f4")


def _side(runs: Runs, direction: Array, is_yes: bool) -> Side:
    """Yes bags are kept evenly, to cover all that is meant. Of no bags, the most deceptive are."""
    if not len(runs.codes):
        return Side(np.empty((0, 1, len(direction)), np.float32), np.empty((0, 1), np.float32))
    positions = runs.offsets[:-1, None] + np.arange(runs.size())
    is_real = positions < runs.offsets[1:, None]
    positions[~is_real] = 0
    scores = np.where(is_real, (decode(runs.codes) @ direction)[positions], -np.inf)
    if is_yes:
        bags = evenly(len(scores), MOST_BAGS)
    else:
        bags = np.argsort(-scores.max(axis=1), kind="stable")[:MOST_BAGS]
    strongest = np.argsort(-scores[bags], axis=1, kind="stable")[:, : MOST_MEMBERS // len(bags)]
    positions, is_real = positions[bags[:, None], strongest], is_real[bags[:, None], strongest]
    members = decode(runs.codes[positions]) * is_real[..., None]
    return Side(members, (runs.priors[positions] * is_real).astype(np.float32))
