"""Anisotropy, polarity and contrast, each at a scale chosen per pixel, as in Blobworld."""

from __future__ import annotations

import numpy as np
from numba import njit

from patchseek.bags import Array
from patchseek_texture.smoothing import blur, gaussian_taps, mirrored

SCALES = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5)
SETTLED = 0.02
NEGLIGIBLE_CONTRAST = 1e-3


def texture_planes(lightness: Array) -> Array:
    """(3, height, width) from lightness between 0 and 1."""
    padded = mirrored(lightness.astype(np.float32)[None], 1)[0]
    across, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    gradient = np.stack([across, down]) / 2
    products = gradient[[0, 0, 1]] * gradient[[0, 1, 1]]
    by_scale = np.stack([at_scale(gradient, products, sigma) for sigma in SCALES])
    polarities = [blur(at[1], 2 * sigma) for at, sigma in zip(by_scale, SCALES, strict=True)]
    chosen = by_scale[-1]
    for scale in reversed(range(len(SCALES) - 1)):
        settled = np.abs(polarities[scale + 1] - polarities[scale]) <= SETTLED
        chosen = np.where(settled, by_scale[scale], chosen)
    return chosen


def at_scale(gradient: Array, products: Array, sigma: float) -> Array:
    xx, xy, yy = blur(products, sigma)
    half_gap = (xx - yy) / 2
    root = np.sqrt(half_gap * half_gap + xy * xy)
    anisotropy = np.minimum(2 * root / ((xx + yy) / 2 + root + np.float32(1e-20)), 1)
    contrast = 2 * np.sqrt(xx + yy)
    # The leading eigenvector, in whichever of its two forms is longer. Its length cancels.
    wide = half_gap >= 0
    leading = np.stack([np.where(wide, half_gap + root, xy), np.where(wide, xy, root - half_gap)])
    taps = gaussian_taps(sigma, truncate=2)
    polarity = window_polarity(mirrored(gradient, len(taps) // 2), leading, taps)
    return np.stack([anisotropy, polarity, contrast]) * (contrast > NEGLIGIBLE_CONTRAST)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def window_polarity(gradient: Array, leading: Array, taps: Array) -> Array:
    """How far the gradients around each pixel agree in sign along that pixel's own direction."""
    height, width = leading.shape[1:]
    signed = np.zeros((height, width), np.float32)
    for y in range(height):
        unsigned = np.zeros(width, np.float32)
        row, lead_x, lead_y = signed[y], leading[0, y], leading[1, y]
        for dy in range(len(taps)):
            for dx in range(len(taps)):
                weight = taps[dy] * taps[dx]
                across, down = gradient[0, y + dy, dx:], gradient[1, y + dy, dx:]
                for x in range(width):
                    along = weight * (across[x] * lead_x[x] + down[x] * lead_y[x])
                    row[x] += along
                    unsigned[x] += abs(along)
        for x in range(width):
            row[x] = abs(row[x]) / unsigned[x] if unsigned[x] > 0 else 0
    return signed
