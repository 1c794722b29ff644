"""Kernel regression on bags: a no bag's members are all 0, and a yes bag has a witness that is 1.

With one member a bag, this is an ordinary Gaussian process.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from patchseek.bags import Array

NOISE = 0.1
WITNESS_STEPS, WITNESS_SHARPNESS = 4, 6.0
# Members this much weaker than the strongest are left out of the score.
WEAKEST_SUPPORT = 0.01


class Side(NamedTuple):
    """Bags of one label, padded alike. members: (bags, size, dimensions) of unit length.

    priors: (bags, size), how likely each member is to be what the label is about. Padding is 0
    in both.
    """

    members: Array
    priors: Array


@dataclass(frozen=True)
class Expert:
    """`separation` and `agreement` say how well it explains the marks.

    separation: how far yes bags outscore no bags, each scored without its own label, in standard
    deviations; None if marks are too few. agreement: the mean share of a yes bag's witness that
    one member has.
    """

    support: Array
    weights: Array
    sharpness: float
    direction: Array
    separation: float | None
    agreement: float

    def scores(self, vectors: Array) -> Array:
        return kernel(vectors, self.support, self.sharpness) @ self.weights


def kernel(left: Array, right: Array, sharpness: float) -> Array:
    exponents = left @ (sharpness * right).T
    exponents -= sharpness
    return np.exp(exponents, out=exponents)


def fit_expert(yes: Side, no: Side, sharpness: float) -> Expert:
    positives, negatives = yes.members.reshape(yes.priors.size, -1), no.members[no.priors > 0]
    # First condition on the negatives, which no choice of witnesses changes.
    across = kernel(negatives, positives, sharpness)
    negative_inverse = _inverse(kernel(negatives, negatives, sharpness))
    cancelling = negative_inverse @ across
    remainder = kernel(positives, positives, sharpness) - across.T @ cancelling

    shares, inverse, held_out = _find_witnesses(remainder, yes.priors)
    positive_weights = (shares * inverse.sum(axis=1, keepdims=True)).ravel()
    negative_weights = -cancelling @ positive_weights

    separation = None
    if len(shares) > 1 and len(negatives):
        coupling = _by_witness(cancelling, shares)
        negative_inverse += coupling @ inverse @ coupling.T
        held_out_no = _held_out_zeros(negative_inverse, negative_weights, no.priors > 0)
        separation = _separation(_best(held_out, yes.priors), _best(held_out_no, no.priors))

    support = np.concatenate([positives, negatives])
    weights = np.concatenate([positive_weights, negative_weights])
    kept = np.abs(weights) >= WEAKEST_SUPPORT * np.abs(weights).max()
    agreement = float(shares.max(axis=1).mean())
    return Expert(support[kept], weights[kept], sharpness, weights @ support, separation, agreement)


def _find_witnesses(covariance: Array, priors: Array) -> tuple[Array, Array, Array]:
    """Each member's share of its bag's witness, their inverse kernel, and held-out scores.

    A member is judged by the other bags alone. Otherwise the first guess would confirm itself.
    """
    count, size = priors.shape
    held_out = np.zeros_like(priors)
    for _ in range(1 + WITNESS_STEPS * (count > 1 and size > 1)):
        shares = priors * np.exp(WITNESS_SHARPNESS * held_out.clip(-3, 3))
        shares /= shares.sum(axis=1, keepdims=True)
        to_witnesses = _by_witness(covariance, shares).reshape(count, size, count)
        inverse = _inverse(np.einsum("bmw,bm->bw", to_witnesses, shares))
        weights = inverse.sum(axis=1)
        without_own = weights - inverse * (weights / inverse.diagonal())[:, None]
        held_out = np.einsum("bmw,bw->bm", to_witnesses, without_own)
    return shares, inverse, held_out


def _held_out_zeros(inverse: Array, weights: Array, is_real: Array) -> Array:
    """Leaving a block B out of a Gaussian process predicts y_B - inv(inv(K)_BB) @ weights_B."""
    members = is_real.cumsum().reshape(is_real.shape) - 1
    blocks = inverse[members[:, :, None], members[:, None]]
    blocks = np.where(is_real[:, :, None] & is_real[:, None], blocks, np.eye(is_real.shape[1]))
    return -np.linalg.solve(blocks, weights[members, None])[..., 0]


def _by_witness(columns: Array, shares: Array) -> Array:
    """From a column for each member of the yes bags to one for each witness."""
    return np.einsum("ibm,bm->ib", columns.reshape(len(columns), *shares.shape), shares)


def _inverse(covariance: Array) -> Array:
    if not len(covariance):
        return covariance
    noisy = covariance + NOISE * np.eye(len(covariance), dtype=np.float32)
    lower = lapack.spotri(lapack.spotrf(noisy.T, lower=True, overwrite_a=True)[0], lower=True)[0]
    return lower + np.tril(lower, -1).T


def _best(scores: Array, priors: Array) -> Array:
    return np.where(priors > 0, scores, -np.inf).max(axis=1)


def _separation(yes: Array, no: Array) -> float:
    squares = yes.var() * len(yes) + no.var() * len(no) + 0.01
    return float((yes.mean() - no.mean()) / np.sqrt(squares / (len(yes) + len(no))))
