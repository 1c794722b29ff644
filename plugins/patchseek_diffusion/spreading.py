"""Edge weights, and the spread of labels over them."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from patchseek.bags import Array

LEAST_BANDWIDTH = 1e-9
TOLERANCE = 1e-6


def bandwidths_of(neighbours: Array, local: Array, overall: Array) -> Array:
    """The mean of each kind of distance over the edges."""
    real = neighbours >= 0
    sums = np.array([local[real].sum(dtype=np.float64), overall[real].sum(dtype=np.float64)])
    return np.maximum(sums / max(real.sum(), 1), LEAST_BANDWIDTH)


def edge_weights(
    neighbours: Array, local: Array, overall: Array, bandwidths: Array, nodes: int
) -> sparse.csr_array:
    """(rows, nodes): the local weight times the global one, from each row to its neighbours."""
    rows, places = np.nonzero(neighbours >= 0)
    exponents = local[rows, places] / bandwidths[0] + overall[rows, places] / bandwidths[1]
    # An outlier keeps a faint edge, which the normalisation then strengthens.
    weights = np.exp(-np.minimum(exponents, 200))
    return sparse.csr_array((weights, (rows, neighbours[rows, places])), (len(neighbours), nodes))


def with_guests(weights: sparse.csr_array, guests: sparse.csr_array) -> sparse.csr_array:
    """The graph with one more node for each row of `guests`."""
    return sparse.block_array([[weights, guests.T], [guests, None]], format="csr")


def spread(weights: sparse.csr_array, labels: Array, alpha: float) -> Array:
    """(I - alpha S)^-1 labels, where S = D^-1/2 W D^-1/2, by conjugate gradients."""
    degrees = weights.sum(axis=1)
    scales = np.divide(1, np.sqrt(degrees), out=np.zeros(len(degrees)), where=degrees > 0)
    system = LinearOperator(
        weights.shape, lambda x: x - alpha * scales * (weights @ (scales * x)), dtype=np.float64
    )
    return cg(system, labels, rtol=TOLERANCE)[0]
