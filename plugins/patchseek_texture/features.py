"""Colour moments for regions, and 54 values for the whole image."""

from __future__ import annotations

import numpy as np
from PIL import Image

from patchseek.bags import Array
from patchseek.label_maps import region_means

HSV_BINS = (8, 3, 2)
# Gives the wavelet energies about as much variance as the histogram, over ordinary collections.
WAVELET_WEIGHT = 4.0


def lab_planes(pixels: Array) -> Array:
    """(3, height, width): L*, a* and b*, each divided by 100."""
    from skimage.color import rgb2lab

    return np.moveaxis(rgb2lab(pixels / np.float32(255)), 2, 0) / np.float32(100)


def colour_moments(labels: Array, lab: Array) -> Array:
    """(regions, 9): the mean, deviation and cube root of the third moment of each channel."""
    colours = np.moveaxis(lab, 0, 2)
    means = region_means(labels, colours)
    gaps = colours - means[labels]
    squares = gaps * gaps
    deviations = np.sqrt(region_means(labels, squares))
    return np.hstack([means, deviations, np.cbrt(region_means(labels, squares * gaps))])


def global_features(pixels: Array) -> Array:
    image = Image.fromarray(pixels)
    energies = wavelet_energies(np.asarray(image.convert("L")) / 255)
    return np.concatenate([hsv_histogram(image), WAVELET_WEIGHT * energies], dtype=np.float32)


def hsv_histogram(image: Image.Image) -> Array:
    bins = np.asarray(image.convert("HSV")).reshape(-1, 3) * np.array(HSV_BINS) // 256
    cells = np.ravel_multi_index(tuple(bins.T), HSV_BINS)
    return np.bincount(cells, minlength=np.prod(HSV_BINS)) / len(cells)


def wavelet_energies(grey: Array) -> Array:
    """The root mean square of the three detail bands at each of two Haar levels."""
    energies = []
    for _ in range(2):
        grey = np.pad(grey, [(0, side % 2) for side in grey.shape], mode="edge")
        a, b, c, d = grey[::2, ::2], grey[::2, 1::2], grey[1::2, ::2], grey[1::2, 1::2]
        for band in (a + b - c - d, a - b + c - d, a - b - c + d):
            energies.append(np.sqrt(np.mean(band * band)) / 2)
        grey = (a + b + c + d) / 2
    return np.array(energies)
